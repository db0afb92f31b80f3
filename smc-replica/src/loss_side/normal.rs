//! Averages of the response over one normal field, quickly enough for every row of a data set.

use smc_core::numeric::{Slab, legendre, normal};

use super::response::Shape;
use super::smooth::{self, Curve};
use super::{EVERYWHERE, NEGLIGIBLE, Response, Wanted};

/// Nothing counts beyond this many deviations.
const REACH: f64 = 8.0;
/// Past this many nodes, the graded panels of `smooth` are the quicker.
const MAX_NODES: f64 = 400.0;

/// E f, E f² and S = −E f′.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moments {
    pub pull: f64,
    pub square: f64,
    pub slope: f64,
}

impl Moments {
    fn add(&mut self, mass: f64, pull: f64, slope: f64) {
        self.pull += mass * pull;
        self.square += mass * pull * pull;
        self.slope += mass * slope;
    }
}

/// For a deficit with this mean and deviation, to about 1e-9.
pub fn moments(response: Response, mean: f64, deviation: f64, v: f64) -> Moments {
    let deviation = deviation.max(1e-100);
    match response.shape(v) {
        Shape::Ramp { gain, from, to, .. } => of_ramp(gain, from, to, mean, deviation),
        Shape::Power(_) if mean < -REACH * deviation => Moments::default(),
        Shape::Power(k) => by_panels(&smooth::Power { k, v }, mean, deviation),
        Shape::Logistic => of_logistic(&smooth::Logistic { v }, mean, deviation),
    }
}

fn of_ramp(gain: f64, from: f64, to: f64, mean: f64, deviation: f64) -> Moments {
    let (lo, hi) = ((from - mean) / deviation, (to - mean) / deviation);
    if lo > REACH || hi < -REACH {
        let pull = f64::from(hi < 0.0);
        return Moments { pull, square: pull, slope: 0.0 };
    }
    let above = if hi > REACH { 0.0 } else { normal::tail(hi) };
    let (mut sums, width) = (Moments { pull: above, square: above, slope: 0.0 }, (to - from) / deviation);
    if width < 0.1 {
        // The closed form cancels on so narrow a ramp.
        for &(node, weight) in legendre(5.0) {
            sums.add(
                weight * width * normal::density(lo + node * width),
                gain * (from + node * (to - from)),
                gain,
            );
        }
        return sums;
    }
    let edge = |t: f64| if t.is_finite() { (normal::density(t), t) } else { (0.0, 0.0) };
    let ((at_lo, t_lo), (at_hi, t_hi), mass) = (edge(lo), edge(hi), normal::between(lo, hi));
    let (first, second) =
        (deviation * (at_lo - at_hi), deviation.powi(2) * (mass + t_lo * at_lo - t_hi * at_hi));
    sums.pull += gain * (mean * mass + first);
    sums.square += gain * gain * (mean * mean * mass + 2.0 * mean * first + second);
    Moments { slope: gain * mass, ..sums }
}

/// The trapezoidal rule in p = −h, where the response is explicit and the rule converges exponentially.
fn of_logistic(curve: &smooth::Logistic, mean: f64, deviation: f64) -> Moments {
    let mut sums = Moments::default();
    if deviation < 1e-6 {
        let point = curve.at(curve.parameter(mean));
        sums.add(1.0, point.pull, point.pull_slope / point.deficit_slope);
        return sums;
    }
    let [lo, hi] = [-7.0, 7.0].map(|side| curve.parameter(mean + side * deviation));
    let steepest = curve.at(lo.max(hi.min(0.0))).deficit_slope;
    let step = (0.9 * deviation / steepest).min(if curve.v < 1.0 { 0.4 } else { 0.25 });
    if (hi - lo) / step > MAX_NODES || lo.abs() > 500.0 {
        return by_panels(curve, mean, deviation);
    }
    let (mut odds, growth) = (lo.exp(), step.exp());
    for node in 0..=((hi - lo) / step) as usize {
        let rest = (1.0 + odds).recip();
        let (pull, pull_slope) = (odds * rest, odds * rest * rest);
        let deficit = 1.0 + lo + node as f64 * step + curve.v * pull;
        let weight = step / deviation * normal::density((deficit - mean) / deviation);
        sums.add(weight * (1.0 + curve.v * pull_slope), pull, 0.0);
        sums.slope += weight * pull_slope;
        odds *= growth;
    }
    sums
}

fn by_panels(curve: &impl Curve, mean: f64, deviation: f64) -> Moments {
    let (slab, mut sums) = (Slab::new(EVERYWHERE.0, EVERYWHERE.1, mean, 0.0, deviation), Moments::default());
    smooth::for_each_node(curve, &slab, Wanted::PullsTo(NEGLIGIBLE), |node| {
        sums.add(node.mass, node.pull, node.slope)
    });
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_averages_match_the_careful_ones() {
        let grid = [-9.0, -1.0, 0.01, 2.5].into_iter().flat_map(|mean| {
            [1e-7, 1e-3, 0.3, 2.0, 20.0]
                .into_iter()
                .flat_map(move |s| [1e-4, 0.9, 8.0, 1e4].map(|v| (mean, s, v)))
        });
        for (mean, deviation, v) in grid {
            for response in [Response::Hinge, Response::SquaredHinge, Response::Square, Response::Logistic] {
                let slab = Slab::new(f64::NEG_INFINITY, f64::INFINITY, mean, 0.0, deviation);
                let (quick, careful) = (
                    moments(response, mean, deviation, v),
                    super::super::average_over(&slab, response, v, NEGLIGIBLE),
                );
                let pairs = [
                    (quick.pull, careful.pull),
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
