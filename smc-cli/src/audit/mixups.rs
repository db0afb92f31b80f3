//! The usual reasons for which a correct program disagrees with the theory's conventions.

use smc_core::loss::{NAMED, REGRESSION};
use smc_core::{Learner, Loss, Observable};

use super::entries::{Allowance, Entry, THEORY_ACCURACY, miss, predict};
use crate::agreement::DEFAULT_DIMENSION;
use crate::host::Host;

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

/// What the table's program did in place of what it says.
#[derive(Clone, Copy)]
struct Mixup {
    loss: Option<Loss>,
    rescaling: Rescaling,
    /// Its Q is ours times N to this power.
    power_of_n: i32,
}

const NONE: Mixup = Mixup { loss: None, rescaling: |c, _, _| c, power_of_n: 0 };

fn candidates(stated: Loss) -> impl Iterator<Item = (String, Mixup)> {
    let of_c = RESCALINGS.into_iter().map(|(name, rescaling)| (name.into(), Mixup { rescaling, ..NONE }));
    let of_loss = NAMED.iter().chain(&REGRESSION[1..]).map(|named| named.loss).map(move |loss| {
        let name =
            loss.exponent().map_or(format!("the {loss} loss"), |k| format!("k = {k} (the {loss} loss)"));
        (format!("{name} in place of the {stated} loss"), Mixup { loss: Some(loss), ..NONE })
    });
    let of_q = [
        ("Q*N in place of Q (|w|^2 itself, not over N)", 1),
        ("Q/N in place of Q (divided by N once too often)", -1),
    ];
    of_c.chain(of_loss).chain(of_q.map(|(name, power_of_n)| (name.into(), Mixup { power_of_n, ..NONE })))
}

/// The mix-up under which the table fits best, if it fits under any.
///
/// `allowances` has an entry for each number of the table, `None` where it was not judged.
pub fn fitting(entries: &[Entry], allowances: &[Option<Allowance>], host: &dyn Host) -> Option<String> {
    // A mix-up that changes nothing here, as 1/C at C = 1, explains nothing.
    let to_beat = misfit(NONE, entries, allowances, host).map_or(1.0, |as_it_is| (0.9 * as_it_is).min(1.0));
    let fits = candidates(entries[0].setting.variant.model.loss()).filter_map(|(name, mixup)| {
        Some((misfit(mixup, entries, allowances, host).filter(|&fit| fit <= to_beat)?, name))
    });
    let fits: Vec<(f64, String)> = fits.collect();
    // At one C, two mix-ups can be the same number, and then either may be the cause.
    let best = fits.iter().map(|fit| fit.0).reduce(f64::min)?;
    let names: Vec<String> = fits.into_iter().filter(|fit| fit.0 <= best + 1e-6).map(|fit| fit.1).collect();
    Some(names.join(", or with "))
}

/// The worst miss under a mix-up, over what is allowed.
fn misfit(mixup: Mixup, entries: &[Entry], allowances: &[Option<Allowance>], host: &dyn Host) -> Option<f64> {
    let setting = |entry: &Entry| {
        let (model, dimension) = (entry.model()?, entry.dimension.unwrap_or(DEFAULT_DIMENSION));
        let patterns = entry.alpha * model.patterns_per_alpha(dimension);
        let c = entry.learner.given_c().map(|c| (mixup.rescaling)(c, dimension as f64, patterns));
        let model = model.to_builder().loss(mixup.loss.unwrap_or(model.loss())).build()?;
        Ok((model, c.map_or(entry.learner, Learner::Soft)))
    };
    let solved = predict(entries, setting, host).ok()?;
    let data = entries.iter().zip(&solved).flat_map(|pair| std::iter::repeat(pair).zip(&pair.0.data));
    let (mut worst, mut implied_dimension) = (0f64, None);
    for (((entry, solved), datum), allowance) in data.zip(allowances) {
        let Some(allowance) = allowance else { continue };
        // Near a transition a simulation's losses drift by many times their size, and would rule out the true cause.
        let observable = datum.quantity.observable();
        let is_loss =
            matches!(observable, Some(Observable::TrainLoss | Observable::Slack | Observable::Cost));
        if is_loss && datum.is_simulated && entry.data.len() > 3 {
            continue;
        }
        let theory = datum.quantity.of(solved.as_ref().ok()?)?;
        let power = match observable {
            Some(Observable::Q) => f64::from(mixup.power_of_n),
            Some(Observable::Kappa) => -0.5 * f64::from(mixup.power_of_n),
            _ => 0.0,
        };
        let mut factor = 1.0;
        if power != 0.0 && theory.is_normal() {
            // A table without an N shows it in its first value.
            let implied = || (datum.value / theory).powf(1.0 / power).round().max(5.0);
            let given = entry.dimension.map(|n| n as f64);
            factor = given.unwrap_or_else(|| *implied_dimension.get_or_insert_with(implied)).powf(-power);
        }
        // The drift was measured under the other convention, so only its usual size is known.
        let drift =
            allowance.drift.zip(entry.dimension).map_or(0.0, |(_, n)| (0.1 + 3.0 * theory.abs()) / n as f64);
        // Digits scale with the value. A simulation's tolerance is partly in our units, and partly in the table's.
        let tolerance = match (datum.is_simulated, datum.se) {
            (false, _) => factor * allowance.tolerance,
            (true, Some(_)) => factor.min(1.0) * allowance.tolerance,
            (true, None) => allowance.tolerance,
        };
        let room = tolerance + drift + THEORY_ACCURACY * theory.abs();
        worst = worst.max(miss(factor * datum.value, theory, Allowance::default()) / room);
    }
    Some(worst)
}
