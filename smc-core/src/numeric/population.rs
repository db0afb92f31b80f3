//! The joint law of the label τ and the aligned teacher field τs, as cells. Every channel is a list of them.

use std::sync::Arc;

use super::{Profile, Slab, SoftTeacher, legendre, normal};
use crate::Model;
use crate::kinds::ChannelKind;

/// Patterns with this label and τs = shift + clarity·y + blur·η, where y has `weight` times the normal density on
/// lo < y < hi, and η is standard normal.
///
/// y is what the rule sees, in units of its deviation. So a sharp teacher has no blur, and a cluster no clarity.
/// A teacher that is neither sharp nor a probit has one cell over all y, whose density has a `profile` too.
#[derive(Debug, Clone)]
pub struct Cell {
    pub lo: f64,
    pub hi: f64,
    /// ±1, or 0 where both classes are folded together.
    pub label: f64,
    pub weight: f64,
    pub shift: f64,
    /// Their squares add up to 1.
    pub clarity: f64,
    pub blur: f64,
    pub profile: Option<Arc<Profile>>,
}

impl Cell {
    fn sharp(lo: f64, hi: f64, label: f64, weight: f64) -> Self {
        Self { lo, hi, label, weight, shift: 0.0, clarity: 1.0, blur: 0.0, profile: None }
    }

    pub fn mass(&self) -> f64 {
        self.weight
            * self
                .profile
                .as_ref()
                .map_or_else(|| normal::between(self.lo, self.hi), |profile| profile.moments()[0])
    }

    /// E[τs] over this cell, times its mass.
    pub fn stability(&self) -> f64 {
        if let Some(profile) = &self.profile {
            return self.weight * profile.moments()[1];
        }
        self.weight * self.clarity * (normal::density(self.lo) - normal::density(self.hi))
            + self.shift * self.mass()
    }

    /// centre + m·τs + σ·η, as its mean, its slope in y, and the deviation that is left.
    #[inline]
    fn field(&self, centre: f64, m: f64, sigma: f64) -> (f64, f64, f64) {
        let noise = if self.blur == 0.0 { sigma } else { sigma.hypot(m * self.blur) };
        (centre + m * self.shift, m * self.clarity, noise)
    }

    /// The law of centre + m·τs + σ·η.
    #[inline]
    pub fn slab(&self, centre: f64, m: f64, sigma: f64) -> Slab<'_> {
        let (centre, slope, sigma) = self.field(centre, m, sigma);
        Slab::new(self.lo, self.hi, centre, slope, sigma).weighted_by(self.profile.as_deref())
    }

    /// The mass with z < 0, for z = centre + m·τs + σ·η. A student whose field is always 0 guesses.
    fn error(&self, centre: f64, m: f64, sigma: f64) -> f64 {
        let (mean, slope, noise) = self.field(centre, m, sigma);
        if slope == 0.0 {
            return self.mass() * if mean == 0.0 { 0.5 } else { normal::tail(mean / noise) };
        }
        self.weight
            * if noise > 1e-100 * slope.abs() || self.profile.is_some() {
                self.blurred_slab(centre, m, sigma).probability(f64::NEG_INFINITY, 0.0)
            } else if slope > 0.0 {
                normal::between(self.lo, self.hi.min(-mean / slope))
            } else {
                normal::between(self.lo.max(-mean / slope), self.hi)
            }
    }

    /// As [`slab`](Self::slab), where σ may be 0. A profile's panels cannot be narrower than the rounding of y.
    fn blurred_slab(&self, centre: f64, m: f64, sigma: f64) -> Slab<'_> {
        let least = if self.profile.is_some() { 1e-14 } else { 1e-100 };
        self.slab(centre, m, sigma.max(least * m.abs()).max(1e-150))
    }

    /// The sums of ln(1 + e⁻ᶻ) and of 1/(1 + eᶻ)² over it, for the same z.
    fn calibration(&self, centre: f64, m: f64, sigma: f64) -> [f64; 2] {
        /// Both are close to polynomials between these |z|, for their poles at ±iπ.
        const CUTS: [f64; 7] = [0.0, 2.0, 5.0, 10.0, 20.0, 40.0, f64::INFINITY];
        /// The nodes that they need there.
        const NODES: f64 = 12.0;
        let (slab, mut sums) = (self.blurred_slab(centre, m, sigma), [0.0; 2]);
        for (from, to) in CUTS.windows(2).flat_map(|pair| [(pair[0], pair[1]), (-pair[1], -pair[0])]) {
            slab.panels(from, to, Slab::DEPTH, |panel| {
                for &(node, weight) in legendre(panel.nodes + NODES) {
                    let mass =
                        self.weight * weight * panel.width * slab.density(panel.t + node * panel.width).0;
                    let terms = crate::loss::calibration_of(panel.x + node * panel.width * slab.norm());
                    sums = [sums[0] + mass * terms[0], sums[1] + mass * terms[1]];
                }
            });
        }
        sums
    }
}

#[derive(Debug, Clone)]
pub struct Population {
    pub cells: Vec<Cell>,
}

impl Population {
    /// Both classes together, which is all that a student without a bias can tell.
    pub fn folded(model: &Model) -> Self {
        Self { cells: cells(model, &[1.0, -1.0], 0.0) }
    }

    pub fn by_label(model: &Model) -> Self {
        Self { cells: [cells(model, &[1.0], 1.0), cells(model, &[-1.0], -1.0)].concat() }
    }

    /// As few cells as can tell the errors on the two classes, with or without a bias.
    pub fn for_errors(model: &Model, has_bias: bool) -> Self {
        if !has_bias && Self::is_symmetric(model) { Self::folded(model) } else { Self::by_label(model) }
    }

    /// Whether the two classes have the same law of τs.
    pub fn is_symmetric(model: &Model) -> bool {
        if let Some(teacher) = model.soft_teacher() {
            return teacher.is_symmetric();
        }
        let law = |class: f64| {
            cells(model, &[class], 0.0).into_iter().map(|cell| [cell.lo, cell.hi, cell.weight, cell.shift])
        };
        law(1.0).eq(law(-1.0))
    }

    pub fn mean_stability(&self) -> f64 {
        self.cells.iter().map(Cell::stability).sum()
    }

    /// The sum over the cells of one class.
    pub fn of_class(&self, label: f64, term: impl Fn(&Cell) -> f64) -> f64 {
        self.cells.iter().filter(|cell| cell.label == label).map(term).sum::<f64>() + 0.0
    }

    pub fn class_share(&self, label: f64) -> f64 {
        self.of_class(label, Cell::mass)
    }

    /// ε_g of the student whose field is m·s + σ·η + b.
    pub fn error(&self, m: f64, sigma: f64, b: f64) -> f64 {
        self.attacked_error(m, sigma, b, 0.0)
    }

    /// The same where an attack lowers every aligned field by `loss_of_field`.
    pub fn attacked_error(&self, m: f64, sigma: f64, b: f64, loss_of_field: f64) -> f64 {
        self.cells
            .iter()
            .map(|cell| cell.error(cell.label * b - loss_of_field, m, sigma))
            .sum::<f64>()
            .min(1.0)
    }

    /// Its `log_loss` and `brier`, if it gives the label +1 the chance sigmoid(field).
    pub fn calibration(&self, m: f64, sigma: f64, b: f64) -> [f64; 2] {
        let of_cells = self.cells.iter().map(|cell| cell.calibration(cell.label * b, m, sigma));
        of_cells.fold([0.0; 2], |sums, more| [sums[0] + more[0], sums[1] + more[1]])
    }

    /// ε_g, and the errors on the classes +1 and −1, which are NaN for an empty one. Folded classes are alike.
    pub fn errors(&self, m: f64, sigma: f64, b: f64) -> [f64; 3] {
        if self.cells.iter().all(|cell| cell.label == 0.0) {
            return [self.error(m, sigma, b); 3];
        }
        let [positive, negative] =
            [1.0, -1.0].map(|label| self.of_class(label, |cell| cell.error(label * b, m, sigma)));
        [positive + negative, positive / self.class_share(1.0), negative / self.class_share(-1.0)]
            .map(|error| error.clamp(0.0, 1.0))
    }
}

impl Model {
    /// The teacher, if its chances vary smoothly with s and are no probit's.
    #[doc(hidden)]
    pub fn soft_teacher(&self) -> Option<SoftTeacher> {
        match self.channel_kind() {
            ChannelKind::Logit(slope) => Some(SoftTeacher::Logit(self.rule().clone(), slope)),
            ChannelKind::Probability(formula) => Some(SoftTeacher::Formula(formula)),
            ChannelKind::Sharp | ChannelKind::Probit(_) | ChannelKind::Clusters { .. } => None,
        }
    }
}

/// The cells of the given classes taken together, each marked with `label`.
fn cells(model: &Model, classes: &[f64], label: f64) -> Vec<Cell> {
    const INF: f64 = f64::INFINITY;
    match model.channel_kind() {
        ChannelKind::Clusters { separation, balance } => {
            // A pattern lies on its label's side, unless that was flipped.
            let cell = |(side, chance): (f64, f64)| {
                let shares =
                    classes.iter().map(|class| if class * side > 0.0 { balance } else { 1.0 - balance });
                let (weight, shift) = (chance * shares.sum::<f64>(), side * separation);
                Cell { shift, clarity: 0.0, blur: 1.0, ..Cell::sharp(-INF, INF, label, weight) }
            };
            let sides = [(1.0, 1.0 - model.noise()), (-1.0, model.noise())];
            sides.into_iter().map(cell).filter(|cell| cell.weight > 0.0).collect()
        }
        ChannelKind::Sharp => cells_of_rule(model, classes, label),
        ChannelKind::Probit(deviation) => {
            let clarity = deviation.hypot(1.0).recip();
            let blurred = |cell: Cell| Cell {
                lo: clarity * cell.lo,
                hi: clarity * cell.hi,
                clarity,
                blur: clarity * deviation,
                ..cell
            };
            cells_of_rule(model, classes, label).into_iter().map(blurred).collect()
        }
        ChannelKind::Probability(formula) if formula.is_piecewise_constant() => {
            let teacher = SoftTeacher::Formula(formula);
            sharp_cells(model, classes, label, formula.knots(), |class, s| teacher.chance(class, s))
        }
        ChannelKind::Logit(_) | ChannelKind::Probability(_) => {
            let profile =
                model.soft_teacher().and_then(|teacher| Profile::new(teacher, classes, model.noise()));
            let profile = Some(Arc::new(profile.expect("a model's teacher was resolved when it was built")));
            vec![Cell { profile, ..Cell::sharp(-INF, INF, label, classes.len() as f64) }]
        }
    }
}

fn cells_of_rule(model: &Model, classes: &[f64], label: f64) -> Vec<Cell> {
    let rule = model.rule();
    sharp_cells(model, classes, label, rule.roots(), |class, s| f64::from(rule.label(s) == class))
}

/// For a teacher whose `chance` of a class at s, before any noise, changes only at the `steps`.
fn sharp_cells(
    model: &Model,
    classes: &[f64],
    label: f64,
    steps: &[f64],
    chance: impl Fn(f64, f64) -> f64,
) -> Vec<Cell> {
    let (gap, noise) = (model.gap(), model.noise());
    let steps = steps.iter().filter(|step| step.abs() < 1e3);
    let mut edges: Vec<f64> = steps.chain([&gap, &f64::INFINITY]).flat_map(|&e| [0.0 - e, e]).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let kept = 2.0 * normal::tail(gap);
    let mut cells: Vec<Cell> = Vec::new();
    for pair in edges.windows(2) {
        let (lo, hi) = (pair[0], pair[1]);
        // No step lies that far, so this is inside an unbounded cell too.
        let inside = 0.5 * (lo.max(-1e3) + hi.min(1e3));
        let noisy = |clean: f64| clean * (1.0 - noise) + (1.0 - clean) * noise;
        let weight = classes.iter().map(|class| noisy(chance(*class, class * inside))).sum::<f64>() / kept;
        if weight == 0.0 || inside.abs() < gap {
            continue;
        }
        match cells.last_mut() {
            Some(last) if last.hi == lo && last.weight == weight => last.hi = hi,
            _ => cells.push(Cell::sharp(lo, hi, label, weight)),
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_keeps_the_mass_and_the_error() {
        for rule in ["linear", "shifted:-0.3", "sandwich:2", "wedge:0.3", "roots:-1,0.2,0.5,1.5"] {
            let model = Model::builder().rule(rule.parse().unwrap()).noise(0.1).gap(0.25).build().unwrap();
            let (folded, by_label) = (Population::folded(&model), Population::by_label(&model));
            assert!((folded.class_share(0.0) - 1.0).abs() < 1e-15, "{rule}");
            assert!((folded.error(0.7, 0.2, 0.0) - by_label.error(0.7, 0.2, 0.0)).abs() < 1e-14, "{rule}");
            assert!(
                (by_label.error(-0.7, 0.0, 0.1) - by_label.error(-0.7, 1e-12, 0.1)).abs() < 1e-11,
                "{rule}"
            );
        }
    }
}
