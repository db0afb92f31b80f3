//! Averages of the response f over one normal deficit u, quickly enough for every row of a data set.

use smc_core::linalg::{LANES, dot, vectorized};
use smc_core::loss::{Pass, ScalarLoss, Tail};
use smc_core::numeric::{Slab, decay, legendre, normal};

use super::line::{Line, Ramp};
use super::quadrature::{Curve, Moments, NEGLIGIBLE, Wanted, for_each_node};
use super::response::Response;
use super::smooth::{SmoothCurve, SmoothPiece};

/// Nothing counts beyond this many deviations: the mass there is 6e-16.
pub const REACH: f64 = 8.0;
/// On a ramp narrower than this many deviations, the closed form cancels.
const NARROW_RAMP: f64 = 0.1;
/// Below this deviation, a smooth f is its value at the mean to 1e-12.
const POINT_LIKE: f64 = 1e-6;
/// The deviations that the trapezoidal rule spans on a side where f is bounded, and on one where it grows.
const SPANS: (f64, f64) = (7.0, 10.0);
/// Its largest step in deviations, at which it integrates the density to 5e-11.
const DENSITY_STEP: f64 = 0.9;
/// Its largest step in the scale of the loss, for V below 1 and above. A large V sharpens the bends of u.
const LOSS_STEPS: (f64, f64) = (0.22, 0.14);
/// Both steps for a formula, whose factor may make any V a large one, and whose f may be steepest in the density's middle.
const FORMULA_STEPS: (f64, f64) = (0.7, 0.1);
/// It is trusted if it gives the whole mass to this error, and a growing f² adds no more than this at its ends.
const MASS_ERROR: f64 = 1e-9;
/// Past this many nodes, Gauss rules on panels are the quicker.
const MAX_NODES: f64 = 400.0;
/// The nodes of one vector loop. Most rules have fewer.
const BATCH: usize = 64;

/// For a deficit with this mean and deviation, to about 1e-9.
pub fn moments(response: &Response, mean: f64, deviation: f64, v: f64) -> Moments {
    let deviation = deviation.max(1e-100);
    let mut sums = Moments::default();
    let quick = match response {
        Response::Quadratic(quadratic) => {
            quadratic.for_each_line(|line| add_line(&mut sums, line, mean, deviation, v));
            Some(sums)
        }
        Response::Power(_) => (mean < -REACH * deviation).then(Moments::default),
        Response::Piecewise(parts) => match (&parts.lines[..], &parts.curves[..]) {
            (lines, []) => {
                lines
                    .iter()
                    .filter(|line| !line.is_flat())
                    .for_each(|line| add_line(&mut sums, line, mean, deviation, v));
                Some(sums)
            }
            ([], [smooth]) => parts.loss.dispatch(Trapezoid { smooth, mean, deviation, v }),
            _ => None,
        },
    };
    quick.unwrap_or_else(|| by_panels(response, mean, deviation, v))
}

fn by_panels(response: &Response, mean: f64, deviation: f64, v: f64) -> Moments {
    let (slab, mut sums) =
        (Slab::new(f64::NEG_INFINITY, f64::INFINITY, mean, 0.0, deviation), Moments::default());
    for_each_node(&slab, response, v, Wanted::MomentsTo(NEGLIGIBLE), |node| {
        sums.add(node.mass, node.dual, node.slope)
    });
    sums
}

#[inline]
fn add_line(sums: &mut Moments, line: &Line, mean: f64, deviation: f64, v: f64) {
    let Ramp { from, to, width, origin, gain, .. } = line.ramp(v);
    let (lo, hi, width) = ((from - mean) / deviation, (to - mean) / deviation, width / deviation);
    if lo > REACH || hi < -REACH {
        return;
    }
    let mass = || match (lo < -REACH, hi > REACH) {
        (true, true) => 1.0,
        (true, false) => normal::tail(-hi),
        (false, true) => normal::tail(lo),
        (false, false) => normal::between(lo, hi),
    };
    if gain == 0.0 {
        return sums.add(mass(), line.dual, 0.0);
    } else if width < NARROW_RAMP {
        for &(node, weight) in legendre(5.0) {
            let dual = line.dual + line.rise * (line.span.0 + node * (line.span.1 - line.span.0));
            sums.add(weight * width * normal::density(lo + node * width), dual, gain);
        }
        return;
    }
    let edge = |t: f64| if t.abs() <= REACH { (normal::density(t), t) } else { (0.0, 0.0) };
    let ((at_lo, t_lo), (at_hi, t_hi), mass) = (edge(lo), edge(hi), mass());
    // f = centre + spread·t.
    let (centre, spread) = (line.dual + gain * (mean - origin), gain * deviation);
    let (first, second) = (at_lo - at_hi, mass + t_lo * at_lo - t_hi * at_hi);
    sums.dual += centre * mass + spread * first;
    sums.square += centre * (centre * mass + 2.0 * spread * first) + spread * spread * second;
    sums.slope += gain * mass;
}

/// The trapezoidal rule in the slack, which converges exponentially for a smooth loss. `None` where it doesn't serve.
struct Trapezoid<'a> {
    smooth: &'a SmoothPiece,
    mean: f64,
    deviation: f64,
    v: f64,
}

impl Pass for Trapezoid<'_> {
    type Output = Option<Moments>;

    fn run<L: ScalarLoss + Copy>(self, loss: L) -> Option<Moments> {
        let Self { smooth, mean, deviation, v } = self;
        let (curve, (lower, upper)) = (SmoothCurve { smooth, loss, v }, loss.properties().dual_range);
        if deviation < POINT_LIKE * smooth.scale.min(1.0) {
            let point = curve.at(curve.parameter(mean));
            let slope = point.dual_slope / point.deficit_slope;
            return Some(Moments {
                dual: point.dual,
                square: point.dual.powi(2) + (slope * deviation).powi(2),
                slope,
            });
        }
        let span = |limit: f64| deviation * if limit.is_finite() { SPANS.0 } else { SPANS.1 };
        let (lo, hi) = (curve.parameter(mean - span(lower)), curve.parameter(mean + span(upper)));
        let steepest = curve.at(smooth.most_curved.max(lo).min(hi)).deficit_slope;
        let (density_step, loss_step) = match loss.properties().tail {
            Tail::Unknown => FORMULA_STEPS,
            _ => (DENSITY_STEP, if v < 1.0 { LOSS_STEPS.0 } else { LOSS_STEPS.1 }),
        };
        let step = (density_step * deviation / steepest).min(loss_step * smooth.scale);
        let nodes = Some((hi - lo) / step).filter(|&nodes| nodes <= MAX_NODES)?;
        let (mut sums, sharpness) = ([0.0; 4], deviation.recip());
        // Whole vectors: a few more nodes past `hi` do no harm.
        let count = (nodes as usize + 1).next_multiple_of(LANES);
        vectorized(
            #[inline(always)]
            || {
                let mut terms = [[0.0; BATCH]; 4];
                for first in (0..count).step_by(BATCH) {
                    let (length, start) = ((count - first).min(BATCH), lo + first as f64 * step);
                    let [masses, duals, squares, slopes] = &mut terms;
                    for i in 0..length {
                        let point = curve.at(start + f64::from(i as i32) * step);
                        let density = decay(0.5 * ((point.deficit - mean) * sharpness).powi(2));
                        masses[i] = density * point.deficit_slope;
                        duals[i] = masses[i] * point.dual;
                        squares[i] = duals[i] * point.dual;
                        slopes[i] = density * point.dual_slope;
                    }
                    for (sum, terms) in sums.iter_mut().zip(&terms) {
                        *sum += dot(&terms[..length], &[1.0; BATCH]);
                    }
                }
            },
        );
        let weight = step * sharpness / std::f64::consts::TAU.sqrt();
        let [mass, dual, square, slope] = sums.map(|sum| weight * sum);
        let is_cut_off = |(limit, end): (f64, f64)| {
            limit.is_infinite() && curve.at(end).dual.powi(2) * normal::density(SPANS.1) > MASS_ERROR * square
        };
        ((mass - 1.0).abs() < MASS_ERROR && ![(lower, lo), (upper, hi)].into_iter().any(is_cut_off))
            .then_some(Moments { dual, square, slope })
    }
}

#[cfg(test)]
mod tests {
    use smc_core::loss::{NAMED, REGRESSION};

    use super::*;

    #[test]
    fn the_quick_averages_match_the_careful_ones() {
        let grid = [-9.0, -1.0, 0.01, 2.5].into_iter().flat_map(|mean| {
            [1e-7, 1e-3, 0.3, 2.0, 20.0]
                .into_iter()
                .flat_map(move |s| [1e-4, 0.9, 8.0, 1e4].map(|v| (mean, s, v)))
        });
        let formulas = ["max(0,1-h,1-3*h)", "pos(1-h)^2-pos(-1-h)^2", "log(cosh(r))", "softplus(9*(1-h))"];
        let named = NAMED.iter().chain(REGRESSION).map(|named| named.loss);
        for response in
            named.chain(formulas.map(|text| text.parse().unwrap())).map(|loss| Response::of(loss).unwrap())
        {
            for (mean, deviation, v) in grid.clone() {
                let [quick, careful] = [moments, by_panels].map(|by| by(&response, mean, deviation, v));
                let pairs = [
                    (quick.dual, careful.dual),
                    (quick.square, careful.square),
                    (quick.slope, careful.slope),
                ];
                assert!(
                    pairs.iter().all(|(a, b)| (a - b).abs() < 1e-8 * b.abs() + 1e-11),
                    "{response:?} at {mean}, {deviation}, {v}: {pairs:?}"
                );
            }
        }
    }
}
