//! Sweeps of coordinate descent on the hinge's dual, as in LIBLINEAR: the dual variable aᵢ of the row zᵢ with the slack uᵢ
//! becomes aᵢ + uᵢ/|zᵢ|², clipped to [0, C]. Patterns that stay on a bound leave the active set (shrinking).
//!
//! While C is small or the patterns are few, they solve the problem, or sort most patterns onto their bounds,
//! for less than Newton's steps cost. Eight patterns move at once, unless they are so alike that this overshoots.

use pulp::{Arch, Simd, WithSimd};
use rand::{Rng as _, SeedableRng};
use smc_core::linalg::{Rows, dot};

use super::Solved;
use super::certificate::{Gap, Iterate, Problem, WEIGHT_ALLOWANCE};
use super::hessian::Hessian;
use crate::data::Rng;

/// Sweeps pay up to this C·|x|², and at any C up to this many patterns per feature.
const PAYS_UP_TO: (f64, f64) = (3.0, 1.2);
/// With fewer features, eight patterns are too far from orthogonal to move at once.
const FEATURES_FOR_GROUPS: usize = 32;
/// A pattern on a bound drops out if its slack is above this part of the last sweep's worst.
const SHRINKING_RADIUS: f64 = 0.3;
/// While most patterns are active, reading them in order saves more than shuffling would, for so many sweeps.
const ORDERLY_SWEEPS: usize = 3;
/// After the first sweeps, and then after every so many, their rate is weighed against Newton's steps.
const ROUND: (usize, usize) = (18, 6);
/// A pattern on a bound becomes active again if its slack is within this of 0.
const NEAR_MARGIN: f64 = 0.003;
/// A dual objective that falls by this part shows that moving eight patterns at once has overshot.
const DUAL_ROUNDING: f64 = 1e-9;
/// The features count as equally large while |x|² is within this factor of the median feature's.
const EVEN_FEATURES: f64 = 2.0;

/// Where the sweeps end, and its gap. `None` where they would not pay: they cannot keep the balance that a bias
/// needs, and are slowed by the features' units. At a large C, a start from a smaller one is better.
pub fn run(problem: Problem, hessian: &mut Hessian, has_start: bool) -> Solved<Option<(Iterate, Gap)>> {
    let Problem { design, cost, .. } = problem;
    let (scales, count, features) = (&design.scales, design.count() as f64, design.features() as f64);
    let pays = cost.c * scales.row_square <= PAYS_UP_TO.0
        || (!has_start
            && count <= PAYS_UP_TO.1 * features
            && scales.row_square < EVEN_FEATURES * scales.typical);
    let is_linear = cost.as_box().is_some_and(|dual| dual.diagonal == 0.0 && dual.upper == cost.c);
    if !pays || !is_linear || cost.is_hard() || design.bias_column().is_some() {
        return Ok(None);
    }
    let mut sweeps = Sweeps::new(problem, design.features() >= FEATURES_FOR_GROUPS);
    loop {
        let has_converged = sweeps.converge()?;
        let (point, gap) = problem.examine(sweeps.w.row(0).to_vec(), sweeps.a.clone(), hessian);
        if gap.is_small() || !has_converged {
            return Ok(gap.relative.is_finite().then_some((point, gap)));
        }
        sweeps.reactivate(&problem.slacks(&point.fields));
    }
}

#[derive(Clone, Copy)]
struct Pattern {
    index: u32,
    /// One over its curvature. Rounding that costs no accuracy.
    rate: f32,
    a: f64,
}

struct Sweeps<'a> {
    problem: Problem<'a>,
    /// One row, so that it starts on a cache line.
    w: Rows,
    a: Vec<f64>,
    /// Σa.
    total: f64,
    active: Vec<Pattern>,
    /// Infinite until the active patterns have their rates.
    radius: f64,
    is_grouped: bool,
    /// How many more times a pattern may be looked at.
    visits_left: f64,
    /// How many more sweeps may go in the order of the rows.
    orderly_sweeps: usize,
    rng: Rng,
}

/// The slacks that moved a pattern in one sweep.
#[derive(Default)]
pub struct Moves {
    worst: f64,
    sum: f64,
}

impl<'a> Sweeps<'a> {
    fn new(problem: Problem<'a>, is_grouped: bool) -> Self {
        let rows = problem.design.rows();
        Self {
            problem,
            w: Rows::zeros(1, rows.width()),
            a: vec![0.0; rows.count()],
            total: 0.0,
            active: (0..rows.count() as u32).map(|index| Pattern { index, rate: 0.0, a: 0.0 }).collect(),
            radius: f64::INFINITY,
            is_grouped,
            visits_left: problem.settings.steps(3 * Self::cost_of_newton(rows)) as f64,
            orderly_sweeps: ORDERLY_SWEEPS,
            rng: Rng::seed_from_u64(0),
        }
    }

    /// What Newton's steps would take to finish from here, in visits.
    fn cost_of_newton(rows: &Rows) -> usize {
        4 * rows.count() + 20 * rows.width()
    }

    /// Sweeps until the active patterns are solved, and then returns true, or until Newton's steps would be quicker.
    fn converge(&mut self) -> Solved<bool> {
        let Problem { design, settings, cost, .. } = self.problem;
        let (mut earlier, mut best_dual) = (f64::INFINITY, 0.0);
        for sweep in 1.. {
            settings.check_cancellation()?;
            self.visits_left -= self.active.len() as f64 + 8.0;
            let moves = Arch::new().dispatch(&mut *self);
            let square = dot(self.w.row(0), self.w.row(0));
            let dual = self.total - 0.5 * square;
            if self.is_grouped && (dual.is_nan() || dual < (1.0 - DUAL_ROUNDING) * best_dual) {
                *self = Self::new(self.problem, false);
                return self.converge();
            }
            best_dual = dual;
            // A free pattern adds about ½C·|u| to the gap.
            let allowed = settings.precision.tolerance * dual.min(WEIGHT_ALLOWANCE * square);
            let excess = 0.5 * cost.c * moves.sum / allowed;
            if excess <= 1.0 || !excess.is_finite() || self.visits_left < 0.0 {
                return Ok(excess <= 1.0 && self.visits_left >= 0.0);
            }
            if sweep % ROUND.1 == 0 {
                let rounds_left = excess.ln() / (earlier / excess).ln().max(1e-9);
                let visits = rounds_left * (ROUND.1 * self.active.len()) as f64;
                if sweep >= ROUND.0 && visits > Self::cost_of_newton(design.rows()) as f64 {
                    break;
                }
                earlier = excess;
            }
        }
        Ok(false)
    }

    /// Brings back the patterns that dropped out too early, and those that nearly did.
    fn reactivate(&mut self, slacks: &[f64]) {
        self.active.clear();
        for (i, (&a, &slack)) in self.a.iter().zip(slacks).enumerate() {
            if !((a == 0.0 && slack < -NEAR_MARGIN) || (a == self.problem.cost.c && slack > NEAR_MARGIN)) {
                self.active.push(Pattern { index: i as u32, rate: 0.0, a });
            }
        }
        self.visits_left -= slacks.len() as f64;
        self.radius = f64::INFINITY;
    }

    fn shuffle(&mut self) {
        for j in 1..self.active.len() {
            let other = ((self.rng.next_u64() >> 32) * (j as u64 + 1)) >> 32;
            self.active.swap(j, other as usize);
        }
    }

    /// Moves `K` patterns at a time, from the `next` one. Those that stay active are gathered before `kept`.
    #[inline(always)]
    fn pass<S: Simd, const K: usize>(&mut self, simd: S, [next, kept]: &mut [usize; 2], moves: &mut Moves) {
        let Problem { design, cost, .. } = self.problem;
        let (rows, weights, radius) = (design.rows().view_from(0), &design.weights[..], self.radius);
        let (w, duals, active) = (self.w.row_mut(0), &mut self.a[..weights.len()], &mut self.active[..]);
        let mut gained = 0.0;
        while let Some(&(mut group)) = active[*next..].first_chunk::<K>() {
            let (mut which, mut changes) = ([0; K], [0.0; K]);
            for k in 0..K {
                which[k] = group[k].index as usize;
            }
            let picked = rows.pick(which, w.len());
            let fields = picked.dots(simd, w);
            if radius.is_infinite() {
                for (k, square) in picked.squares(simd).into_iter().enumerate() {
                    group[k].rate = (weights[which[k]] * square).recip().min(1e30) as f32;
                }
            }
            for k in 0..K {
                let (Pattern { a, rate, .. }, weight, slack) = (group[k], weights[which[k]], 1.0 - fields[k]);
                let unclipped = a + slack * f64::from(rate);
                let floored = if unclipped > 0.0 { unclipped } else { 0.0 };
                let new = if floored < cost.c { floored } else { cost.c };
                let moving = if new != a { slack.abs() } else { 0.0 };
                (changes[k], duals[which[k]]) = (weight * (new - a), new);
                moves.worst = if moving > moves.worst { moving } else { moves.worst };
                moves.sum += weight * moving;
                gained += changes[k];
                active[*kept] = Pattern { a: new, ..group[k] };
                *kept += usize::from((new != a) | (slack.abs() <= radius));
            }
            picked.add_to(simd, changes, w);
            *next += K;
        }
        self.total += gained;
    }
}

/// One sweep.
impl WithSimd for &mut Sweeps<'_> {
    type Output = Moves;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Moves {
        if self.orderly_sweeps > 0 && 2 * self.active.len() >= self.a.len() {
            self.orderly_sweeps -= 1;
        } else {
            self.shuffle();
        }
        let (mut places, mut moves) = ([0, 0], Moves::default());
        if self.is_grouped {
            self.pass::<S, 8>(simd, &mut places, &mut moves);
        }
        self.pass::<S, 1>(simd, &mut places, &mut moves);
        self.active.truncate(places[1]);
        self.radius = SHRINKING_RADIUS * moves.worst;
        moves
    }
}
