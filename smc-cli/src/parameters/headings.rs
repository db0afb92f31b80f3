//! The headings that smc's own columns have, and those that are left for the parameters of formulas.

use smc_core::{Formula, Observable};

use super::parameter::Parameter;
use crate::Result;
use crate::wording::excerpt;

/// Those that are neither a parameter nor an observable. A test runs every command to find any that are missing.
const OTHERS: &str = "x residual status C_choice trial max_gap not_separable constant C_opt observable theory mean \
    drift extrapolated z verdict judged_against judged_as note theory_limit difference allowance line value mixup \
    p_error score taken_for class error predicted predicted_sd density cdf atom_at atom_weight mean_stability alpha_msp decay prefactor exponent rate \
    root_rate";
/// What a column that is derived from another ends with.
const ENDINGS: [&str; 9] = ["gain", "se", "std", "count", "lost", "low", "high", "best", "limit"];

/// Whether it is one of a kernel's `R_0`, `R_1` and so on, or a statistic of one.
pub fn is_order(heading: &str) -> bool {
    heading.strip_prefix("R_").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

fn is_taken(name: &str) -> bool {
    let is_derived =
        name.rsplit_once('_').is_some_and(|(base, end)| ENDINGS.contains(&end) && is_taken(base));
    is_derived
        || is_order(name)
        || name.strip_prefix("sim_").or(name.strip_prefix("from_")).is_some_and(is_taken)
        || OTHERS.split(' ').any(|other| other == name)
        || Observable::named(name).is_some()
        || Parameter::named(name).or(Parameter::of_column(name)).is_some()
}

/// Whether a formula's parameter can have this name, which is that of its column too.
pub fn is_free(name: &str) -> bool {
    !is_taken(name) && Formula::is_parameter_name(name)
}

pub fn require_free(name: &str) -> Result<()> {
    let shown = excerpt(name);
    if is_taken(name) {
        refuse!(
            "set",
            "⟨set⟩ cannot name `{shown}`, which is one of smc's own columns or parameters; call it {shown}0"
        );
    } else if !Formula::is_parameter_name(name) {
        let allowed = "a word of letters, digits and _ that is no function, and none of h, r, s and pi";
        refuse!("set", "⟨set⟩ cannot name `{shown}`: expected {allowed}");
    }
    Ok(())
}
