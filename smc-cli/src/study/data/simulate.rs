//! `simulate` on a data set. Its points go by model, then M.

use smc_core::{Dataset, Learner, Observable};
use smc_sim::{Outcome, Resampling, Summary, TrainingSet};

use super::theory::heads;
use crate::Result;
use crate::study::experiment::Ledger;
use crate::study::report::Report;
use crate::study::variant::Variant;
use crate::study::{Host, Study, Table};

fn resampling(study: &Study, variant: &Variant, data: &Dataset, host: &dyn Host) -> Result<Resampling> {
    let sampling = study.sampling()?;
    Ok(variant
        .resampling_of(data, host)
        .seed(sampling.seed)
        .solver(sampling.solver)
        .listing_errors(study.is_per_row))
}

/// Refuses what cannot be trained, before the first trial. A merge trains nothing, and has no data.
pub fn admit(study: &Study, host: &dyn Host) -> Result<()> {
    for variant in study.sweep.variants() {
        let variant = variant?;
        let Ok(data) = variant.weighted() else { continue };
        variant.data_model()?.check_kernel(host)?;
        let any_c =
            |&learner: &Learner| if learner == Learner::Optimal { Learner::Soft(1.0) } else { learner };
        let learners: Vec<Learner> = study.learners(&variant).iter().map(any_c).collect();
        let resampling = resampling(study, &variant, &data, host)?;
        study.sizes().into_iter().try_for_each(|size| resampling.admits(size, &learners).map(drop))?;
    }
    Ok(())
}

/// The rows that one trial trains on, before any kernel.
pub fn training_set(study: &Study, trial: u64) -> Result<TrainingSet> {
    let (data, size) = (study.sweep.variant(0)?.weighted()?, study.sizes()[0]);
    Ok(Resampling::new(&data, smc_core::Loss::HINGE)
        .seed(study.sampling()?.seed)
        .training_set(size, trial)?)
}

pub fn run(study: &Study, ledger: &mut Ledger, host: &dyn Host) -> Result<Table> {
    let (mut table, sizes) = (study.table_with_warnings(), study.sizes());
    for (curve, variant) in study.sweep.variants().enumerate() {
        let variant = variant?;
        let (asked, columns) = (study.learners(&variant), study.sweep.columns(&variant, &[]));
        let (mut by_learner, mut features) = (vec![Table::default(); asked.len()], None);
        for (i, &size) in sizes.iter().enumerate() {
            let outcomes = ledger.complete(curve * sizes.len() + i, |trials, keep| {
                let features = match &features {
                    Some(features) => features,
                    None => features.insert(variant.features(host)?),
                };
                let best = || -> Result<_> {
                    Ok(variant.theory_of(features, host)?.predict(Learner::Optimal, size)?.c)
                };
                let c_opt = if asked.contains(&Learner::Optimal) { best()? } else { None };
                let resolve = |&learner: &Learner| {
                    c_opt.filter(|_| learner == Learner::Optimal).map_or(learner, Learner::Soft)
                };
                let learners: Vec<Learner> = asked.iter().map(resolve).collect();
                resampling(study, &variant, features, host)?.run_each(
                    size,
                    &learners,
                    trials,
                    |trial, mut found| {
                        // Each trial keeps C_opt, so that shards merge without the data.
                        let optimal = found.iter_mut().zip(asked).filter(|pair| *pair.1 == Learner::Optimal);
                        optimal.for_each(|(outcome, _)| outcome.chosen_c = c_opt);
                        keep(trial, found)
                    },
                )
            })?;
            for (index, (&learner, rows)) in asked.iter().zip(&mut by_learner).enumerate() {
                let c_opt = outcomes
                    .first()
                    .and_then(|trial| trial[index].chosen_c)
                    .filter(|_| learner == Learner::Optimal);
                let head = |c: Option<f64>| heads(study, size, c).next().unwrap_or_default();
                let report = Report {
                    head: &head,
                    index,
                    learner,
                    c: learner.given_c().or(c_opt),
                    reference: None,
                    observables: Observable::OF_DATA,
                    trailing: if study.sweep.values("l1").is_empty() { &[] } else { &[Observable::Nonzero] },
                    orders: 0,
                    is_bias_undetermined: false,
                    columns: &columns,
                    place: format!("{}M = {size}", study.sweep.describe(&variant)),
                    has_rivals: asked.len() > 1,
                };
                if study.is_per_row {
                    add_by_row(study, &report, size, ledger.wanted, &outcomes, rows)?;
                } else {
                    report.add_all(&outcomes, ledger.wanted, study.is_per_trial, rows);
                }
            }
        }
        by_learner.into_iter().for_each(|rows| table.append(rows));
    }
    Ok(table)
}

/// How often each row was misclassified, in the `trials` that left it out.
fn add_by_row(
    study: &Study,
    report: &Report,
    size: usize,
    trials: &[u64],
    outcomes: &[Vec<Outcome>],
    table: &mut Table,
) -> Result<()> {
    let (seed, rows) = (study.sampling()?.seed, study.examples.as_ref().map_or(0, |own| own.provenance.rows));
    let own = || outcomes.iter().map(|trial| &trial[report.index]);
    let (mut trained, mut wrong, mut classifiers) = (vec![0; rows], vec![0usize; rows], 0usize);
    for (&trial, held_out) in
        trials.iter().zip(own()).filter_map(|(trial, outcome)| Some((trial, outcome.held_out.as_ref()?)))
    {
        Resampling::subset(seed, rows, size, trial).into_iter().for_each(|row| trained[row] += 1);
        held_out.misclassified.iter().for_each(|&row| wrong[row as usize] += 1);
        classifiers += 1;
    }
    let summary = Summary::of(own());
    let tail = report.tail(&summary, false, table);
    for ((head, trained), wrong) in heads(study, size, report.c_of(&summary)).zip(trained).zip(wrong) {
        let tests = classifiers - trained;
        let share = summary.failure.is_none().then(|| wrong as f64 / tests as f64);
        let se =
            share.filter(|_| tests > 1).map(|share| (share * (1.0 - share) / (tests as f64 - 1.0)).sqrt());
        table.push(head.with_error("p_error", share, se).with("trials", tests).followed_by(&tail));
    }
    Ok(())
}
