//! `simulate` on a model. Its points go by model, then N, then α.

use smc_core::{Learner, Loss, Observable};
use smc_replica::{Status as Regime, Theory};
use smc_sim::Simulation;

use super::experiment::Ledger;
use super::report::Report;
use super::{Host, Record, Study, Table};
use crate::Result;
use crate::agreement::with_c_resolved;

/// The simulation of one point.
pub struct Plan {
    variant: usize,
    simulation: Simulation,
    /// As trained: C_opt is a number here. If C is chosen from the data, C_opt comes last, for reference.
    pub learners: Vec<Learner>,
    /// For each learner, whether theory says that a sample's imbalance decides the bias.
    is_bias_undetermined: Vec<bool>,
}

pub fn plans(study: &Study, host: &dyn Host) -> Result<Vec<Plan>> {
    let (sampling, mut plans, cancellation) = (study.sampling()?, Vec::new(), host.cancellation());
    for (index, variant) in study.sweep.variants().enumerate() {
        let variant = variant?;
        let (model, asked) = (&variant.model, study.learners(&variant));
        let reference = asked.iter().any(|learner| learner.chooses_c()).then_some(&Learner::Optimal);
        for &dimension in &study.dimensions {
            let theory = Theory::new(&model.at_dimension(dimension)?)?;
            for &alpha in &study.alphas {
                cancellation.check()?;
                let true_alpha = Simulation::new(model, dimension, alpha, &[])?.alpha();
                let resolve = |&learner: &Learner| with_c_resolved(&theory, learner, true_alpha);
                let learners = asked.iter().chain(reference).map(resolve).collect::<Result<Vec<_>>>()?;
                let is_undetermined = |&learner: &Learner| {
                    model.has_bias()
                        && theory
                            .predict(learner, true_alpha)
                            .is_ok_and(|p| p.status == Regime::BiasUndetermined)
                };
                plans.push(Plan {
                    variant: index,
                    simulation: sampling.simulation(model, (dimension, alpha), &learners, host)?,
                    is_bias_undetermined: learners.iter().map(is_undetermined).collect(),
                    learners,
                });
            }
        }
    }
    Ok(plans)
}

pub fn run(study: &Study, plans: &[Plan], ledger: &mut Ledger) -> Result<Table> {
    let mut table = study.empty_table();
    for (curve, plans) in plans.chunks(study.alphas.len()).enumerate() {
        let variant = study.sweep.variant(plans[0].variant)?;
        let (asked, columns) = (study.learners(&variant), study.sweep.columns(&variant, &[]));
        // Rows go by learner and then α, as those of `theory` do.
        let mut by_learner = vec![Table::default(); asked.len()];
        for (i, Plan { simulation, learners, is_bias_undetermined, .. }) in plans.iter().enumerate() {
            let mut outcomes =
                ledger.complete(curve * plans.len() + i, |trials, keep| simulation.run_each(trials, keep))?;
            if variant.model.loss() == Loss::HINGE {
                // Older files give a constant classifier the share that their solver happened on.
                for outcome in outcomes.iter_mut().flatten().filter(|outcome| outcome.is_constant()) {
                    outcome.observables = outcome.observables.with(Observable::SvFraction, None);
                }
            }
            let (dimension, alpha) = (simulation.dimension(), simulation.alpha());
            let head = |c: Option<f64>| {
                Record::default()
                    .with("alpha", alpha)
                    .with("C", c)
                    .with("N", dimension)
                    .with("M", simulation.patterns())
            };
            for (index, (&learner, rows)) in asked.iter().zip(&mut by_learner).enumerate() {
                let report = Report {
                    head: &head,
                    index,
                    learner,
                    c: learners[index].given_c(),
                    reference: learners.get(asked.len()).copied(),
                    observables: Observable::LEADING,
                    trailing: Observable::TRAILING,
                    orders: variant.model.orders(),
                    is_bias_undetermined: is_bias_undetermined[index],
                    columns: &columns,
                    place: format!("{}N = {dimension}, alpha = {alpha}", study.sweep.describe(&variant)),
                    has_rivals: asked.len() > 1,
                };
                report.add_all(&outcomes, ledger.wanted, study.is_per_trial, rows);
            }
        }
        by_learner.into_iter().for_each(|rows| table.append(rows));
    }
    Ok(table)
}
