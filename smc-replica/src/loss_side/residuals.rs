//! The loss side of a regression. A pattern's deficit is its residual before training, ρ = y − m·s − σ·η − b.
//!
//! For one kind of labels on a straight target, ρ is normal, and E[sf] = (B·g′ − m)·E f′. On any other target, it is normal
//! at each s, over which the averages are then integrated.

use smc_core::Target;
use smc_core::numeric::{Slab, normal_means};

use super::quadrature::{Moments, Node, Wanted, for_each_node};
use super::{Averages, Fields, INF, Response, Trained, moments};

/// Stands in for a deviation of 0.
const LEAST_DEVIATION: f64 = 1e-100;

/// For each kind of labels: its share, dρ/ds if that is constant, and the means of the `terms`.
///
/// Those take s, and the mean and the deviation of ρ there. On a straight target they take the whole law of ρ at once.
fn by_kind<const K: usize>(
    target: &Target,
    fields: &Fields,
    terms: impl Fn(f64, f64, f64) -> [f64; K],
) -> impl Iterator<Item = (f64, Option<f64>, [f64; K])> {
    let (formula, straight) = (target.formula(), target.moments());
    target.kinds().map(move |kind| {
        let variance = fields.sigma.powi(2) + fields.blur.powi(2) + kind.noise.powi(2);
        if target.is_linear() {
            let slope = (kind.gain - 1.0) * straight.slope + fields.m_missing;
            let deviation = (variance + slope * slope).sqrt().max(LEAST_DEVIATION);
            return (
                kind.share,
                Some(slope),
                terms(0.0, kind.gain * straight.mean + fields.majority_slack, deviation),
            );
        }
        let mean = |s: f64| kind.gain * formula.value(s) - fields.m * s + fields.majority_slack;
        let deviation = variance.sqrt().max(LEAST_DEVIATION);
        (kind.share, None, normal_means(formula.knots(), |s| terms(s, mean(s), deviation)))
    })
}

pub fn averages(target: &Target, response: &Response, fields: &Fields) -> Averages {
    let terms = |s: f64, mean: f64, deviation: f64| {
        let Moments { dual, square, slope } = moments(response, mean, deviation, fields.v);
        [dual, square, slope, s * dual]
    };
    let mut total = Averages::default();
    for (share, slope_in_s, [dual, square, slope, along]) in by_kind(target, fields, terms) {
        let along = share * slope_in_s.map_or(along, |slope_in_s| slope_in_s * slope);
        total.toward_teacher += along.max(0.0);
        total.away_from_teacher -= along.min(0.0);
        total.dual += share * dual;
        total.square += share * square;
        total.slope += share * slope;
    }
    Averages { magnitude: total.square.sqrt(), ..total }
}

pub fn trained(target: &Target, response: &Response, fields: &Fields) -> Trained {
    let terms = |_, mean: f64, deviation: f64| {
        let (slab, mut sums) = (Slab::new(-INF, INF, mean, 0.0, deviation), [0.0; 2]);
        for_each_node(
            &slab,
            response,
            fields.v,
            Wanted::Within(-INF, INF),
            |Node { mass, slack, loss, .. }| {
                sums = [sums[0] + mass * loss, sums[1] + mass * slack * slack];
            },
        );
        sums
    };
    let mut total = Trained::default();
    for (share, _, [loss, square]) in by_kind(target, fields, terms) {
        total.loss += share * loss;
        total.square_slack += share * square;
    }
    // The trained field is m·s + σ·η + b + V·f. Its product with f follows by parts, since E f = 0 or b = 0.
    let sums = averages(target, response, fields);
    let dual_times_field =
        fields.m * sums.along_teacher() - fields.sigma.powi(2) * sums.slope + fields.v * sums.square;
    Trained { weighted_loss: total.loss, dual_times_field, ..total }
}
