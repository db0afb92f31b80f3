//! How `loss`, `k` and the widths of a regression's losses make one loss.

use smc_core::loss::{NAMED, REGRESSION};
use smc_core::{Formula, Loss, Role};

use super::formulas::{self, with_suggestion};
use super::value::Value;
use crate::Result;

/// As a `loss`, the slack to the power `k`.
pub const ANY_SLACK: &str = "slack";
/// The one other loss that takes `k`.
pub const INSENSITIVE: &str = "insensitive";

/// A classifier's losses, and then those that only a regression has.
pub const NAMES: [&str; NAMED.len() + REGRESSION.len() - 1] = {
    let (mut names, mut i) = ([""; _], 0);
    while i < names.len() {
        names[i] = if i < NAMED.len() { NAMED[i].name } else { REGRESSION[i - NAMED.len() + 1].name };
        i += 1;
    }
    names
};

pub fn named(name: &str) -> Result<Loss> {
    name.parse().map_err(|error| with_suggestion(error, name, &NAMES))
}

/// Whether some of these losses can only be a regression's.
pub fn has_one_for_residuals_alone(losses: &Value) -> bool {
    let is_one = |text: &String| match formulas::is_name(text) {
        true => named(text).is_ok_and(|loss| !loss.classifies()),
        false => {
            formulas::mentions(text, Role::RegressionLoss)
                && Formula::parameters_of(text, Role::RegressionLoss).is_ok()
        }
    };
    formulas::items(losses).iter().any(is_one)
}

/// Its name without a regression's widths, which have columns of their own.
pub fn name_of(loss: Loss) -> String {
    let name = loss.to_string();
    if loss.classifies() || loss.as_formula().is_some() { name } else { name.split(':').take(1).collect() }
}

pub fn exponent_of(loss: Loss) -> Option<f64> {
    if let Loss::Insensitive { k, .. } = loss { Some(k) } else { loss.exponent() }
}

pub fn with_exponent(loss: Loss, k: f64) -> Result<Loss> {
    Ok(if let Loss::Insensitive { tube, .. } = loss { Loss::insensitive(tube, k) } else { Loss::slack(k) }?)
}

/// The value of `huber`, `tube` or `quantile` in this loss.
pub fn width_of(loss: Loss, parameter: &str) -> Option<f64> {
    match (parameter, loss) {
        ("huber", Loss::Huber { width, .. }) => Some(width),
        ("tube", Loss::Insensitive { tube, .. }) => Some(tube),
        ("quantile", Loss::Pinball { quantile, .. }) => Some(quantile),
        _ => None,
    }
}

pub fn with_width(loss: Loss, width: f64) -> Result<Loss> {
    Ok(match loss {
        Loss::Huber { .. } => Loss::huber(width)?,
        Loss::Insensitive { k, .. } => Loss::insensitive(width, k)?,
        Loss::Pinball { .. } => Loss::pinball(width)?,
        other => other,
    })
}
