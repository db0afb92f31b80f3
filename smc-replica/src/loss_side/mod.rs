//! The loss side of the saddle point: averages of the response f over the patterns.
//!
//! A pattern's *deficit* is u = 1 − z, by which its field would miss the margin were it not trained on.
//! Its *pull* is f, the force −ℓ′(h) with which it then draws the student.

mod normal;
mod response;
mod smooth;

pub use normal::{Moments, moments};
pub use response::Response;
use response::Shape;
use smc_core::Model;
use smc_core::numeric::{Cell, Population, Slab, legendre};

use crate::numerics::scalar::{Tangent, newton_root};

/// The law of a pattern's aligned field, z = τ(m·s + σ·η + b), and what training does to it.
#[derive(Debug, Clone, Copy)]
pub struct Fields {
    pub m: f64,
    pub sigma: f64,
    pub v: f64,
    /// The field that the loss aims for: 1, except in problems without a scale.
    pub margin: f64,
    /// margin − |b|, the larger class's slack at w = 0. The hinge drives this to 0, where b itself would round.
    pub majority_slack: f64,
    pub response: Response,
}

impl Fields {
    pub fn norm(&self) -> f64 {
        self.m.hypot(self.sigma)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Averages {
    /// E[τf] for the larger class's τ = +1, or E[f] for folded classes.
    pub pull: f64,
    /// E|f|.
    pub magnitude: f64,
    /// E[f²].
    pub square: f64,
    /// −E[f′(z)].
    pub slope: f64,
    /// E[τsf] is the first less the second. Each sums the cells of one sign.
    pub toward_teacher: f64,
    pub away_from_teacher: f64,
}

impl Averages {
    #[inline]
    fn add_node(&mut self, (mass, teacher_moment): (f64, f64), weight: f64, pull: f64, slope: f64) {
        let mass = weight * mass;
        self.pull += mass * pull;
        self.magnitude += mass * pull.abs();
        self.square += mass * pull * pull;
        self.slope += mass * slope;
        self.toward_teacher += weight * teacher_moment * pull;
    }

    /// E[τsf].
    pub fn along_teacher(&self) -> f64 {
        self.toward_teacher - self.away_from_teacher
    }
}

#[derive(Debug, Clone)]
pub struct LossSide {
    pub population: Population,
    /// The label of the larger class, or 0 if b = 0 and the classes are folded.
    majority: f64,
    /// ln of the larger class's share over the smaller's.
    pub log_odds: f64,
}

impl LossSide {
    pub fn new(model: &Model) -> Self {
        if !model.has_bias() || Population::is_symmetric(model) {
            return Self { population: Population::folded(model), majority: 0.0, log_odds: 0.0 };
        }
        let population = Population::by_label(model);
        let log_odds = (population.class_share(1.0) / population.class_share(-1.0)).ln();
        Self { population, majority: log_odds.signum(), log_odds: log_odds.abs() }
    }

    pub fn solves_for_bias(&self) -> bool {
        self.majority != 0.0
    }

    pub fn has_unequal_classes(&self) -> bool {
        self.log_odds > 1e-13
    }

    pub fn majority(&self) -> f64 {
        self.majority
    }

    pub fn bias(&self, fields: &Fields) -> f64 {
        self.majority * (fields.margin - fields.majority_slack)
    }

    /// For each cell, the law of the deficit u = margin − z.
    pub fn slabs(&self, fields: &Fields) -> impl Iterator<Item = (&Cell, Slab)> {
        let (fields, majority) = (*fields, self.majority);
        self.population.cells.iter().map(move |cell| {
            let centre = if cell.label == majority {
                fields.majority_slack
            } else {
                2.0 * fields.margin - fields.majority_slack
            };
            (cell, Slab::new(cell.lo, cell.hi, centre, -fields.m, fields.sigma))
        })
    }

    /// P(from < u < to).
    pub fn probability(&self, fields: &Fields, from: f64, to: f64) -> f64 {
        self.slabs(fields).map(|(cell, slab)| cell.weight * slab.probability(from, to)).sum::<f64>().min(1.0)
    }

    pub fn averages(&self, fields: &Fields) -> Averages {
        // Since E[τf] = 0, s may be measured from the student's boundary, where nothing cancels.
        let pivot = -self.bias(fields) * fields.m / (fields.margin.powi(2) + fields.norm().powi(2));
        let mut total = Averages::default();
        for (cell, slab) in self.slabs(fields) {
            let sums = average_over(&slab, fields.response, fields.v);
            let along = cell.weight * (sums.toward_teacher - cell.label * pivot * sums.pull);
            total.toward_teacher += along.max(0.0);
            total.away_from_teacher -= along.min(0.0);
            total.pull += cell.weight * if cell.label == self.majority { sums.pull } else { -sums.pull };
            total.magnitude += cell.weight * sums.magnitude;
            total.square += cell.weight * sums.square;
            total.slope += cell.weight * sums.slope;
        }
        total
    }

    /// The averages once the bias, if there is one, is moved to where E[τf] = 0.
    pub fn balanced_averages(&self, fields: &mut Fields) -> Option<Averages> {
        if !self.solves_for_bias() {
            return Some(self.averages(fields));
        }
        // With equal classes the equation can be flat, and then b = 0 is the natural answer.
        let start = if self.has_unequal_classes() { fields.majority_slack } else { fields.margin };
        let mut sums = Averages::default();
        let tangent = |majority_slack: f64| {
            sums = self.averages(&Fields { majority_slack, ..*fields });
            Tangent { value: sums.pull, slope: sums.slope, noise: 1e-14 * sums.magnitude }
        };
        fields.majority_slack = newton_root(tangent, start, fields.norm())?;
        Some(sums)
    }
}

fn average_over(slab: &Slab, response: Response, v: f64) -> Averages {
    let (gain, from, to) = match response.shape(v) {
        Shape::Ramp { gain, from, to } => (gain, from, to),
        Shape::Power(k) => return smooth::average(&smooth::Power { k, v }, slab),
        Shape::Logistic => return smooth::average(&smooth::Logistic { v }, slab),
    };
    let mut sums = Averages::default();
    for (from, to, level, gain) in [(from, to, 0.0, gain), (to, f64::INFINITY, 1.0, 0.0)] {
        slab.panels(from, to, Slab::DEPTH, |panel| {
            for &(node, weight) in legendre(panel.nodes + 5.0) {
                let offset = node * panel.width;
                let pull = level + gain * (panel.x + offset * slab.norm());
                sums.add_node(slab.density(panel.t + offset), weight * panel.width, pull, gain);
            }
        });
    }
    sums
}

#[cfg(test)]
mod tests {
    use smc_core::Loss;
    use smc_core::numeric::normal;

    use super::*;

    /// E[f], E[f²] and E[τsf] for the linear rule, with f from bisection on ℓ and a plain fine grid.
    fn brute_force(loss: Loss, fields: &Fields) -> [f64; 3] {
        let (norm, mut sums) = (fields.norm(), [0.0; 3]);
        let (overlap, spread) = (fields.m / norm, fields.sigma / norm);
        // z = 1 ± y⁴ crowds the nodes at the kink.
        for (side, i) in [-1.0, 1.0].into_iter().flat_map(|side| (0..400).map(move |i| (side, i))) {
            for &(node, weight) in legendre(8.0) {
                let y = 3.0 * (f64::from(i) + node) / 400.0;
                let z = 1.0 + side * y.powi(4);
                let (mut lo, mut hi) = (z - 200.0, z + 200.0);
                for _ in 0..70 {
                    let h = 0.5 * (lo + hi);
                    *(if h - z < fields.v * loss.pull(h) { &mut lo } else { &mut hi }) = h;
                }
                let (f, t) = ((lo - z) / fields.v, z / norm);
                let weight = 2.0 * weight * 0.03 * y.powi(3) * normal::density(t) / norm;
                let mass = normal::tail(-overlap * t / spread);
                let moment = overlap * t * mass + spread * normal::density(overlap * t / spread);
                sums = [
                    sums[0] + weight * mass * f,
                    sums[1] + weight * mass * f * f,
                    sums[2] + weight * moment * f,
                ];
            }
        }
        sums
    }

    #[test]
    fn averages_match_a_brute_force_integral() {
        let side = LossSide::new(&Model::default());
        let powers = [1.3, 2.0, 2.2, 5.0, 30.0].map(|k| Loss::slack(k).unwrap());
        for loss in powers.into_iter().chain([Loss::Logistic, Loss::Square]) {
            for (m, sigma, v) in [(0.8, 0.5, 0.7), (6.0, 0.9, 0.02), (-1.0, 3.0, 40.0)] {
                let fields =
                    Fields { m, sigma, v, margin: 1.0, majority_slack: 1.0, response: Response::of(loss) };
                let sums = side.averages(&fields);
                let expected = brute_force(loss, &fields);
                for (found, expected) in
                    [sums.pull, sums.square, sums.along_teacher()].into_iter().zip(expected)
                {
                    assert!(
                        (found / expected - 1.0).abs() < 1e-10,
                        "{loss} at m = {m}: {found} against {expected}"
                    );
                }
                let shifted = |by: f64| side.averages(&Fields { majority_slack: 1.0 + by, ..fields }).pull;
                assert!(
                    ((shifted(1e-5) - shifted(-1e-5)) / 2e-5 / sums.slope - 1.0).abs() < 1e-7,
                    "{loss} at m = {m}"
                );
            }
        }
    }
}
