//! The usual reasons for which a correct program disagrees with the theory's conventions.

use smc_core::{Learner, Loss, Model};

use super::points::Point;
use super::{Allowance, THEORY_ACCURACY, miss, predict};
use crate::agreement::DEFAULT_DIMENSION;

/// The C that was really used, from (C, N, M).
type Rescaling = fn(f64, f64, f64) -> f64;

const RESCALINGS: [(&str, Rescaling); 10] = [
    ("1/C in place of C (a regularisation strength, not a cost)", |c, _, _| 1.0 / c),
    ("2C in place of C (a factor of 2, as when a loss is taken to have a 1/2 before it)", |c, _, _| 2.0 * c),
    ("C/2 in place of C (a factor of 2, as with |w|^2 for |w|^2/2, or a 1/2 before the loss)", |c, _, _| {
        0.5 * c
    }),
    ("1/(2C) in place of C (a strength lambda on |w|^2, with its factor of 2)", |c, _, _| 0.5 / c),
    ("C*N in place of C (inputs of variance 1, not 1/N)", |c, n, _| c * n),
    ("C/N in place of C (a loss divided by N)", |c, n, _| c / n),
    ("C*M in place of C (a ridge divided by M)", |c, _, m| c * m),
    ("C/M in place of C (the mean of the losses, not their sum)", |c, _, m| c / m),
    ("C*N/M = C/alpha in place of C (the mean of the losses, on inputs of variance 1)", |c, n, m| c * n / m),
    ("C*M/N = C*alpha in place of C", |c, n, m| c * m / n),
];

/// The mix-up under which the table fits best, if it fits under any.
///
/// `allowances` has an entry for each number of the table, `None` where it was not judged.
pub fn fitting(model: &Model, points: &[Point], allowances: &[Option<Allowance>]) -> Option<String> {
    let mut candidates: Vec<(String, Loss, Rescaling)> =
        RESCALINGS.iter().map(|&(name, rescaling)| (name.into(), model.loss(), rescaling)).collect();
    for (k, loss) in
        [(1, Loss::HINGE), (2, Loss::SQUARED_HINGE)].into_iter().filter(|other| other.1 != model.loss())
    {
        candidates.push((
            format!("k = {k} (the {loss} loss) in place of the {} loss", model.loss()),
            loss,
            |c, _, _| c,
        ));
    }
    let misfit = |loss: Loss, rescaling: Rescaling| {
        let model = model.to_builder().loss(loss).build().ok()?;
        let setting = |point: &Point| {
            let dimension = point.dimension.unwrap_or(DEFAULT_DIMENSION);
            let learner = match point.learner {
                Learner::Soft(c) => Learner::Soft(rescaling(
                    c,
                    dimension as f64,
                    point.alpha * model.patterns_per_alpha(dimension),
                )),
                other => other,
            };
            Ok((point.model(&model)?, learner))
        };
        let solved = predict(points, setting).ok()?;
        let data = points
            .iter()
            .zip(&solved)
            .flat_map(|(point, solved)| point.data.iter().map(move |datum| (point, datum, solved)));
        let mut worst = 0f64;
        for ((point, datum, solved), allowance) in
            data.zip(allowances).filter_map(|(entry, allowance)| Some((entry, (*allowance)?)))
        {
            let theory = datum.quantity.of(solved.as_ref().ok()?)?;
            // The drift was measured under the other convention, so only its usual size is known.
            let drift = allowance
                .drift
                .zip(point.dimension)
                .map_or(0.0, |(_, dimension)| (0.1 + 3.0 * theory.abs()) / dimension as f64);
            let room = allowance.tolerance + drift + THEORY_ACCURACY * theory.abs();
            worst = worst.max(miss(datum, theory, Allowance::default()) / room);
        }
        (worst <= 1.0).then_some(worst)
    };
    let fits =
        candidates.into_iter().filter_map(|(name, loss, rescaling)| Some((misfit(loss, rescaling)?, name)));
    let mut fits: Vec<(f64, String)> = fits.collect();
    fits.sort_by(|a, b| a.0.total_cmp(&b.0));
    // At one C, two mix-ups can be the same number, and then either may be the cause.
    let best = fits.first()?.0;
    Some(
        fits.into_iter()
            .take_while(|fit| fit.0 <= best + 1e-6)
            .map(|fit| fit.1)
            .collect::<Vec<_>>()
            .join(", or with "),
    )
}
