//! Coordinate ascent on the dual (Hsieh and others, 2008), for any loss: each step is that loss's proximal step.
//!
//! It keeps w = Zᵀa. A bias asks for Στa = 0, which the method of multipliers brings about: the fields have the bias
//! b + ρ·Στa, and after each pass b takes that value.

use rand::{Rng as _, SeedableRng};
use smc_core::linalg::dot;
use smc_core::loss::{Pass, ScalarLoss};

use super::super::Solved;
use super::super::certificate::{Iterate, Problem, WEIGHT_ALLOWANCE};
use super::super::hessian::Hessian;
use super::SignedRows;
use crate::data::Rng;

/// ρ, as a part of the mean |x|². A larger one slows every step, and a smaller one the bias.
const BALANCE_PENALTY: f64 = 0.05;
/// The gap is estimated from every so many rows of a pass.
const SAMPLING: usize = 4;
/// Rows that were left out are looked at again whenever the estimate has fallen by this factor.
const RECHECK: f64 = 1e-3;
/// A row is left out if its dual variable would stay over this many times the typical move of a field.
const SHRINKING_RADIUS: f64 = 4.0;
/// The rate of convergence is judged over so many passes. Newton's method takes over if they would come to more than the
/// next number, which is about what it costs. Both are for a loss that keeps every row, and for one with support vectors.
const PATIENCE: [(usize, f64); 2] = [(3, 30.0), (15, 400.0)];
const MAX_PASSES: usize = 3000;

/// What a step needs of a row, in one cache line.
#[derive(Clone, Copy)]
struct Pattern {
    index: u32,
    a: f64,
    weight: f64,
    /// The slack at w = 0.
    margin: f64,
    /// How far the field moves with a: W(|x|² + ρ).
    reach: f64,
}

struct Ascent<'a> {
    rows: &'a SignedRows,
    c: f64,
    penalty: f64,
    /// The active ones come first.
    patterns: Vec<Pattern>,
    active: usize,
    w: Vec<f64>,
    /// b − `Problem::base`, and Στa.
    bias: f64,
    imbalance: f64,
    radius: f64,
    /// The loss of the rows that are left out.
    settled_loss: f64,
    rng: Rng,
}

/// One pass over the active rows, in a random order. It gives estimates of the loss and of the gap.
impl Pass for &mut Ascent<'_> {
    type Output = [f64; 2];

    fn run<L: ScalarLoss + Copy>(self, loss: L) -> [f64; 2] {
        let (rows, c, radius, w) = (self.rows, self.c, self.radius, &mut self.w[..]);
        let (patterns, mut sums, mut moved) = (&mut self.patterns[..self.active], [0.0; 2], (0.0, 0.0));
        for last in (1..patterns.len()).rev() {
            patterns.swap(last, ((u64::from(self.rng.next_u32()) * (last as u64 + 1)) >> 32) as usize);
        }
        let (mut kept, mut imbalance) = (0, self.imbalance);
        let sampling = if patterns.len() < 100 * SAMPLING { 1 } else { SAMPLING };
        for place in 0..patterns.len() {
            patterns.get(place + 2).into_iter().for_each(|later| rows.row(later.index as usize).0.prefetch());
            let Pattern { index, a, weight, margin, reach } = patterns[place];
            let (row, label) = rows.row(index as usize);
            let slack = margin - label * (row.dot(w) + self.bias + self.penalty * imbalance);
            let dual_at = |slack: f64| loss.proximal(c, reach.recip(), slack + reach * a).dual;
            let next = dual_at(slack);
            if next == a && dual_at(slack - radius) == a && dual_at(slack + radius) == a {
                self.settled_loss += weight * c * loss.at_slack(slack);
                continue;
            }
            if place % sampling == 0 {
                let (cost, gap) = loss.cost_and_gap(c, a, slack);
                sums = [sums[0] + weight * cost, sums[1] + weight * gap];
            }
            if next != a {
                row.add_to(w, label * weight * (next - a));
                imbalance += label * weight * (next - a);
                moved = (moved.0 + (reach * (next - a)).powi(2), moved.1 + 1.0);
            }
            patterns[place].a = next;
            patterns.swap(kept, place);
            kept += 1;
        }
        (self.active, self.imbalance, self.bias) = (kept, imbalance, self.bias + self.penalty * imbalance);
        self.radius = SHRINKING_RADIUS * (moved.0 / f64::max(moved.1, 1.0)).sqrt();
        sums.map(|sum| sampling as f64 * sum)
    }
}

impl Ascent<'_> {
    /// The weights with the bias, and the dual variables.
    fn point(&self) -> (Vec<f64>, Vec<f64>) {
        let (mut w, mut a) = (self.w.clone(), vec![0.0; self.patterns.len()]);
        self.patterns.iter().for_each(|pattern| a[pattern.index as usize] = pattern.a);
        if self.penalty > 0.0 {
            w[self.rows.features()] = self.bias / self.rows.bias_unit;
        }
        (w, a)
    }

    fn activate_all(&mut self) {
        (self.active, self.settled_loss) = (self.patterns.len(), 0.0);
    }
}

/// The solution; or else the point that was reached before the steps grew slow.
pub fn ascend(
    problem: &Problem,
    rows: &SignedRows,
    start: Option<&Iterate>,
) -> Solved<Result<Iterate, Iterate>> {
    let Problem { design, settings, cost, .. } = *problem;
    let (count, features) = (design.count(), design.features());
    let penalty = design.bias_column().map_or(0.0, |_| BALANCE_PENALTY * design.scales.row_square);
    let a =
        start.map_or_else(|| vec![0.0; count], |start| start.a.iter().map(|&a| cost.clamped(a)).collect());
    let (margins, weighted) = (problem.slacks(&vec![0.0; count]), design.weighted(&a));
    let pattern = |i: usize| {
        // A row of zeros moves no field, and takes any step.
        let reach = design.weights[i]
            * (rows.row(i).0.square() + penalty).max(f64::EPSILON * design.scales.row_square);
        Pattern { index: i as u32, a: a[i], weight: design.weights[i], margin: margins[i], reach }
    };
    let mut w = rows.combination(&weighted);
    w[features] = 0.0;
    let mut ascent = Ascent {
        rows,
        c: cost.c,
        penalty,
        patterns: (0..count).map(pattern).collect(),
        active: count,
        w,
        bias: start.map_or(-problem.base * f64::from(!design.is_regression), |start| {
            start.w[features] * rows.bias_unit
        }),
        imbalance: dot(&weighted, &design.labels),
        radius: f64::INFINITY,
        settled_loss: 0.0,
        rng: Rng::seed_from_u64(0),
    };
    let (mut history, mut check_below, mut recheck_below) = (Vec::<f64>::new(), 1f64, f64::INFINITY);
    for _ in 0..settings.steps(MAX_PASSES) {
        settings.check_cancellation()?;
        let [loss, gap] = cost.loss.dispatch(&mut ascent);
        let square = dot(&ascent.w, &ascent.w);
        let primal = loss + ascent.settled_loss + 0.5 * square;
        let excess = gap / (settings.precision.tolerance * primal.min(WEIGHT_ALLOWANCE * square));
        // The estimate is of the fields before their steps, and this pass has gained about what the last one did.
        let expected = excess * history.last().map_or(1.0, |last| f64::min(excess / last, 1.0));
        if expected <= check_below {
            let (w, a) = ascent.point();
            match problem.certify(w, a, &mut Hessian::default()) {
                Ok(solution) => return Ok(Ok(solution)),
                // If the rows that were left out are to blame, the next estimate shows it.
                Err(found) => {
                    check_below = (expected / found.excess).max(0.25 * check_below).min(check_below)
                }
            }
            ascent.activate_all();
        } else if excess < recheck_below {
            recheck_below = RECHECK * excess;
            ascent.activate_all();
        }
        history.push(excess.max(check_below));
        let (window, most) =
            PATIENCE[usize::from(problem.is_singular || cost.properties().has_support_vectors())];
        if let Some(first) = history.len().checked_sub(2 * window) {
            let level =
                |first: usize| history[first..][..window].iter().map(|x| x.ln()).sum::<f64>() / window as f64;
            let (before, now) = (level(first), level(first + window));
            let most_left = (most - history.len() as f64).max(0.2 * most);
            let is_quick = (now - check_below.ln()) * window as f64 <= most_left * (before - now);
            if !is_quick {
                break;
            }
        }
    }
    let (w, a) = ascent.point();
    Ok(Err(Iterate { fields: rows.fields(&w), w, a, gap: 1.0 }))
}
