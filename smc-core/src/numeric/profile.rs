//! A soft teacher: the chance w(y) of a label at the aligned teacher field y, and its mean under any normal law.
//!
//! w is cut into panels on which it is close to a polynomial. A mean is a Gauss rule on those that the normal reaches, each
//! divided until it is a few deviations wide. The rule's values of w are kept for each such width.
//! Where w is smooth throughout, the trapezoidal rule needs fewer nodes.

use std::sync::OnceLock;

use super::smoothing::{Smoother, SmoothingRule, WINDOW};
use super::{adaptive, legendre, normal};
use crate::{Formula, Rule};

/// A polynomial of degree 16 is this close to w on each panel, so that a Gauss rule of 16 nodes has all digits.
const RESOLUTION: f64 = 1e-8;
const NODES: usize = 16;
/// That rule also integrates a normal density over this many deviations.
const PANEL_IN_DEVIATIONS: f64 = 4.5;
/// The trapezoidal rule has all digits with steps of this many deviations, and of this part of the narrowest panel.
const EVEN_STEPS: (f64, f64) = (0.78, 0.125);
/// With steps below this many deviations, it would take more nodes than the Gauss rules.
const LEAST_EVEN_STEP: f64 = 0.08;
/// Rules are kept for this many widths, each 1/√2 of the one before. A narrower normal gets nodes of its own.
const LEVELS: usize = 18;
/// Over this part of a panel, a polynomial of degree 9 has all digits of w.
const NARROW: f64 = 0.05;
/// Where neighbouring panels differ in width by more than this, the wider one says nothing of the other's scale.
const ABRUPT: f64 = 2.5;
/// Chances that differ by less are equal but for rounding.
const ROUNDING: f64 = 1e-15;

/// The chance of each label at the teacher's field s.
#[derive(Debug, Clone)]
pub enum SoftTeacher {
    /// The rule sees s plus a logistic noise of this slope.
    Logit(Rule, f64),
    /// The chance of +1.
    Formula(Formula),
}

impl SoftTeacher {
    /// Before any noise.
    pub fn chance(&self, label: f64, s: f64) -> f64 {
        match self {
            Self::Formula(formula) => {
                let positive = formula.value(s).clamp(0.0, 1.0);
                if label > 0.0 { positive } else { 1.0 - positive }
            }
            Self::Logit(rule, slope) => {
                let sigmoid = |x: f64| (1.0 + (-slope * x).exp()).recip();
                let (mut total, mut from, mut its_label) =
                    (0.0, f64::NEG_INFINITY, rule.label(f64::NEG_INFINITY));
                for &to in rule.roots().iter().chain([&f64::INFINITY]) {
                    if its_label == label {
                        // sigmoid(to − s) − sigmoid(from − s), without the cancellation.
                        total -= sigmoid(to - s) * sigmoid(s - from) * (slope * (from - to)).exp_m1();
                    }
                    (from, its_label) = (to, -its_label);
                }
                total
            }
        }
    }

    /// The fields at which the chances may change abruptly.
    fn landmarks(&self) -> &[f64] {
        match self {
            Self::Formula(formula) => formula.knots(),
            Self::Logit(rule, _) => rule.roots(),
        }
    }

    /// Whether the label +1 at s is as likely as −1 at −s.
    pub fn is_symmetric(&self) -> bool {
        match self {
            Self::Logit(rule, _) => {
                let mirrored = rule.roots().iter().rev().map(|root| -root);
                rule.roots().len() % 2 == 1 && mirrored.eq(rule.roots().iter().copied())
            }
            Self::Formula(formula) => {
                let points = (0..=formula.knots().len()).flat_map(|piece| formula.scan(piece));
                let is_knot =
                    |s: f64| formula.knots().iter().any(|knot| (knot.abs() - s.abs()).abs() < ROUNDING);
                points
                    .filter(|&s| !is_knot(s))
                    .all(|s| (self.chance(1.0, s) - self.chance(-1.0, -s)).abs() < ROUNDING)
            }
        }
    }
}

/// w(y): the mean over some classes τ of the chance of the label τ at s = τy.
#[derive(Debug)]
pub struct Profile {
    teacher: SoftTeacher,
    classes: Vec<f64>,
    noise: f64,
    /// Of the panels, ascending. w counts as 0 outside of them.
    edges: Vec<f64>,
    /// The edges across which w may not be smooth.
    knots: Vec<f64>,
    levels: [OnceLock<SmoothingRule>; LEVELS],
}

impl Profile {
    /// `noise` is the chance that a label is flipped. `None` if w varies too fast to be resolved.
    pub fn new(teacher: SoftTeacher, classes: &[f64], noise: f64) -> Option<Self> {
        let marks =
            classes.iter().flat_map(|class| teacher.landmarks().iter().map(move |mark| class * mark + 0.0));
        let (marks, is_logit): (Vec<f64>, _) = (marks.collect(), matches!(teacher, SoftTeacher::Logit(..)));
        // A rare class lies beyond a far root.
        let reach = normal::REACH
            + marks.iter().filter(|_| is_logit).fold(0.0, |most: f64, mark| most.max(mark.abs()));
        let mut edges: Vec<f64> =
            marks.iter().copied().filter(|mark| mark.abs() < reach).chain([-reach, 0.0, reach]).collect();
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        let levels = [const { OnceLock::new() }; LEVELS];
        let mut profile =
            Self { teacher, classes: classes.into(), noise, edges: Vec::new(), knots: Vec::new(), levels };
        profile.edges = adaptive::resolve(&edges, RESOLUTION, |y| profile.value(y))?;
        let is_knot = |around: &&[f64]| {
            let ratio = (around[2] - around[1]) / (around[1] - around[0]);
            ratio.max(ratio.recip()) > ABRUPT || (!is_logit && marks.contains(&around[1]))
        };
        profile.knots = profile.edges.windows(3).filter(is_knot).map(|around| around[1]).collect();
        Some(profile)
    }

    pub fn value(&self, y: f64) -> f64 {
        let clean = self.classes.iter().map(|class| self.teacher.chance(*class, class * y));
        self.noise + (1.0 - 2.0 * self.noise) * clean.sum::<f64>() / self.classes.len() as f64
    }

    /// The nodes y and the weights of a rule for `from` < y < `to`, on panels of at most this `width`, less `origin`.
    fn for_each_node(
        &self,
        origin: f64,
        (from, to): (f64, f64),
        width: f64,
        mut visit: impl FnMut(f64, f64),
    ) {
        let first = self.edges.partition_point(|edge| edge - origin <= from).saturating_sub(1);
        for pair in self.edges[first..].windows(2).take_while(|pair| pair[0] - origin < to) {
            let (start, end) = ((pair[0] - origin).max(from), (pair[1] - origin).min(to));
            let parts = ((end - start) / width).ceil();
            for part in 0..parts as usize {
                for (node, weight) in legendre(NODES as f64 - 1.0) {
                    let offset = start + (part as f64 + node) * (end - start) / parts;
                    visit(offset, weight * (end - start) / parts * self.value(origin + offset));
                }
            }
        }
    }

    /// E w(y) and E x·w(y), for y = mean + deviation·x with a standard normal x. The deviation is at most 1.
    #[inline]
    pub fn smoothed(&self, mean: f64, deviation: f64) -> [f64; 2] {
        let window = WINDOW * deviation;
        if let Some(smoother) = self.smoother(deviation) {
            return smoother.at(mean);
        } else if self.is_smooth_within(window, mean) {
            // The Gauss–Hermite rule of five nodes.
            let root = 10f64.sqrt();
            let mut sums = [8.0 / 15.0 * self.value(mean), 0.0];
            for (x, weight) in [root, -root].map(|root| ((5.0 - root).sqrt(), (7.0 + 2.0 * root) / 60.0)) {
                let [above, below] = [x, -x].map(|x| self.value(mean + deviation * x));
                sums = [sums[0] + weight * (above + below), sums[1] + weight * x * (above - below)];
            }
            return sums;
        }
        let mut sums = [0.0; 2];
        self.for_each_node(mean, (-window, window), PANEL_IN_DEVIATIONS * deviation, |offset, weight| {
            let mass = weight / deviation * normal::density(offset / deviation);
            sums = [sums[0] + mass, sums[1] + mass * offset / deviation];
        });
        sums
    }

    /// Does the same for many means, unless the deviation is too small for any rule that is kept.
    pub fn smoother(&self, deviation: f64) -> Option<Smoother<'_>> {
        let level = (-2.0 * deviation.log2()).ceil() as usize;
        (level < LEVELS).then(|| self.rule(level).smoother(deviation))
    }

    /// The same for a standard normal y, with the digits of a rare class.
    pub fn moments(&self) -> [f64; 2] {
        self.rule(0).mean_within(f64::INFINITY, 0.0, 1.0)
    }

    /// The rule for deviations down to 2^(−level/2).
    #[inline]
    fn rule(&self, level: usize) -> &SmoothingRule {
        self.levels[level].get_or_init(|| {
            let deviation = (-0.5 * level as f64).exp2();
            let narrowest = self.edges.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
            // The frequencies of w and of the normal density add in their squares.
            let step = (EVEN_STEPS.0 * deviation).recip().hypot((EVEN_STEPS.1 * narrowest).recip()).recip();
            let has_knots =
                matches!(self.teacher, SoftTeacher::Formula(formula) if !formula.knots().is_empty());
            if step > LEAST_EVEN_STEP * deviation && !has_knots {
                return SmoothingRule::even(self.edges[self.edges.len() - 1], step, |y| self.value(y));
            }
            let (mut nodes, everywhere) = (Vec::new(), (f64::NEG_INFINITY, f64::INFINITY));
            self.for_each_node(0.0, everywhere, PANEL_IN_DEVIATIONS * deviation, |y, weight| {
                nodes.push((y, weight))
            });
            SmoothingRule::uneven(nodes)
        })
    }

    /// Whether this distance from y reaches no knot, and is a small part of y's panel.
    fn is_smooth_within(&self, distance: f64, y: f64) -> bool {
        let after = self.edges.partition_point(|&edge| edge < y).clamp(1, self.edges.len() - 1);
        let (from, to) = (self.edges[after - 1], self.edges[after]);
        (from..=to).contains(&y)
            && distance < NARROW * (to - from)
            && self.knots.iter().all(|knot| (knot - y).abs() > distance)
    }

    /// Where a stretch that starts at y must end, on which w is close to a polynomial even once it is smoothed over `margin`.
    ///
    /// It goes up for a positive `direction`, and else down. There is none within that margin of a knot.
    pub fn polynomial_until(&self, y: f64, direction: f64, margin: f64) -> f64 {
        let ahead = |marks: &[f64], from: f64| {
            let distances = marks.iter().map(|mark| direction * (mark - from));
            distances.filter(|&distance| distance > 0.0).fold(f64::INFINITY, f64::min)
        };
        let to_knot = ahead(&self.knots, y - direction * margin) - 2.0 * margin;
        y + direction * ahead(&self.edges, y).min(to_knot).max(0.0)
    }
}
