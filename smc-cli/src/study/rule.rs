//! `rule`: what a rule implies for any student, and `overlap`: its geometry.

use smc_core::{Error as ModelError, Inputs};
use smc_replica::{Decay, Theory};

use crate::Result;
use crate::cell::{Record, Status};
use crate::host::{Host, for_each_job};
use crate::parameters::{Plan, Variant};
use crate::table::Table;
use crate::warning::WarningKind;
use crate::wording::round_to_digits;

pub fn run(plan: &Plan, host: &dyn Host) -> Result<Table> {
    host.expect(plan.point_count() as u64);
    let mut table = Table::for_plan(plan);
    let job = |index| implications(plan, &plan.sweep.variant(index)?, host);
    for_each_job(host, plan.sweep.len(), job, |part| table.append(part))?;
    Ok(table)
}

/// What a rule implies for a student, at each C.
fn implications(plan: &Plan, variant: &Variant, host: &dyn Host) -> Result<Table> {
    let (model, theory) = (&variant.model, Theory::new(&variant.model)?);
    let (best_overlap, best_error) = theory.best_student()?;
    // Only a named loss, with a sharp teacher on isotropic inputs and no bias, has a known law of decay.
    let has_law = !model.has_bias()
        && *model.inputs() == Inputs::Isotropic
        && model.channel().is_sharp()
        && model.loss().as_formula().is_none();
    let mut table = Table::default();
    for learner in &plan.by_c {
        host.cancellation().check()?;
        let not_given = || ModelError::invalid("C", "chosen or optimised", "a finite number above 0");
        let c = learner.given_c().ok_or_else(not_given)?;
        let (alpha_msp, asymptote) = (theory.alpha_msp(), theory.asymptote(c));
        let is_too_far = !model.channel().is_sharp() && matches!(asymptote, Err(ModelError::NotConverged(_)));
        if is_too_far {
            let message =
                "the bias settles only at an alpha too large to resolve, so the limits are left out";
            table.warn(WarningKind::LeftOut, message);
        }
        let failure = alpha_msp.as_ref().err().or(asymptote.as_ref().err().filter(|_| !is_too_far)).cloned();
        match &failure {
            Some(error @ ModelError::NotConverged(_)) => {
                table.warn(WarningKind::NotConverged, error.to_string())
            }
            Some(error) => return Err(error.clone().into()),
            None => {}
        }
        let asymptote = asymptote.ok();
        let decay = asymptote.and_then(|asymptote| asymptote.decay);
        let is_unresolved =
            has_law && decay.is_none() && asymptote.is_some_and(|asymptote| asymptote.overlap != 0.0);
        if is_unresolved {
            let message =
                "the decay law sets in only at an alpha too large to resolve, so its constants are left out";
            table.warn(WarningKind::LeftOut, message);
        }
        let law = decay.map_or(if is_unresolved { "unresolved" } else { "none" }, law);
        let prefactor = |decay: Decay| round_to_digits(decay.prefactor, if decay.rate > 0.0 { 3 } else { 7 });
        let row = Record::default()
            .with("rule", variant.has_rule().then(|| variant.rule_name()))
            .with("C", c)
            .with("mean_stability", model.mean_stability())
            .with("alpha_msp", alpha_msp.ok())
            .with("R_best", best_overlap)
            .with("eps_g_best", best_error)
            .with("R_limit", asymptote.map(|asymptote| asymptote.overlap))
            .with("eps_g_limit", asymptote.map(|asymptote| asymptote.eps_g))
            .with("decay", asymptote.filter(|_| has_law).map(|_| law))
            // These are extrapolated, and carry only the digits that this settles.
            .with("prefactor", decay.map(prefactor))
            .with("exponent", decay.map(|decay| decay.exponent))
            .with("rate", decay.map(|decay| round_to_digits(decay.rate, 8)))
            .with("root_rate", decay.map(|decay| round_to_digits(decay.root_rate, 5)))
            .with("status", if failure.is_some() { Status::NotConverged } else { Status::OK });
        table.push(row.followed_by(&plan.sweep.columns(variant, &["rule"])));
        host.advance();
    }
    Ok(table)
}

fn law(decay: Decay) -> &'static str {
    if decay.rate > 0.0 { "exponential" } else { "power" }
}

/// ε_g against R, which is pure geometry.
pub fn errors_by_overlap(plan: &Plan) -> Result<Table> {
    let mut table = Table::for_plan(plan);
    for variant in plan.sweep.variants() {
        let variant = variant?;
        let columns = plan.sweep.columns(&variant, &["loss", "k", "bias"]);
        for &overlap in &plan.abscissae {
            let eps_g = variant.model.generalization_error(overlap, (1.0 - overlap * overlap).sqrt(), 0.0);
            table.push(Record::default().with("R", overlap).with("eps_g", eps_g).followed_by(&columns));
        }
    }
    Ok(table)
}
