use smc_core::Error as ModelError;
use smc_replica::{Decay, Theory};

use super::{NOT_CONVERGED, given_c};
use crate::Result;
use crate::request::Request;
use crate::table::{Row, Table, round_to_digits};

/// What a rule implies for a student, at each C.
pub fn rule(request: &Request) -> Result<Table> {
    let theory = Theory::new(&request.model)?;
    let (best_overlap, best_error) = theory.best_overlap();
    let mut table = Table::default();
    for &learner in &request.learners {
        let c = given_c(learner)
            .ok_or_else(|| ModelError::invalid("C", "chosen or optimised", "a finite number above 0"))?;
        let (alpha_msp, asymptote) = (theory.alpha_msp(), theory.asymptote(c));
        let failure = alpha_msp.as_ref().err().or(asymptote.as_ref().err()).cloned();
        match &failure {
            Some(error @ ModelError::NotConverged(_)) => table.warn(error.to_string()),
            Some(error) => return Err(error.clone().into()),
            None => {}
        }
        let asymptote = asymptote.ok();
        let decay = asymptote.and_then(|asymptote| asymptote.decay);
        let is_unresolved = decay.is_none() && asymptote.is_some_and(|asymptote| asymptote.overlap != 0.0);
        if is_unresolved {
            table.warn(
                "the decay law sets in only at an alpha too large to resolve, so its constants are left out",
            );
        }
        let row = Row::default()
            .with("rule", request.model.rule().to_string())
            .with("C", c)
            .with("mean_stability", request.model.mean_stability())
            .with("alpha_msp", alpha_msp.ok())
            .with("R_best", best_overlap)
            .with("eps_g_best", best_error)
            .with("R_limit", asymptote.map(|asymptote| asymptote.overlap))
            .with("eps_g_limit", asymptote.map(|asymptote| asymptote.eps_g))
            .with(
                "decay",
                asymptote.map(|_| decay.map_or(if is_unresolved { "unresolved" } else { "none" }, law)),
            )
            // These are extrapolated, and carry only the digits that this settles.
            .with(
                "prefactor",
                decay.map(|decay| round_to_digits(decay.prefactor, if decay.rate > 0.0 { 3 } else { 7 })),
            )
            .with("exponent", decay.map(|decay| decay.exponent))
            .with("rate", decay.map(|decay| round_to_digits(decay.rate, 8)))
            .with("root_rate", decay.map(|decay| round_to_digits(decay.root_rate, 5)))
            .with("status", if failure.is_some() { NOT_CONVERGED } else { "ok" });
        table.rows.push(row);
    }
    Ok(table)
}

fn law(decay: Decay) -> &'static str {
    if decay.rate > 0.0 { "exponential" } else { "power" }
}

/// ε_g against R, which is pure geometry.
pub fn errors_by_overlap(request: &Request, overlaps: &[f64]) -> Result<Table> {
    let row = |&overlap: &f64| {
        ModelError::require("R", overlap, overlap.abs() <= 1.0, "overlaps from -1 to 1")?;
        let eps_g = request.model.generalization_error(overlap, (1.0 - overlap * overlap).sqrt(), 0.0);
        Ok(Row::default().with("R", overlap).with("eps_g", eps_g))
    };
    Ok(Table { rows: overlaps.iter().map(row).collect::<Result<_>>()?, ..Table::default() })
}
