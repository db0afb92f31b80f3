use super::{Arguments, Host, Record, Status, Study, Table, WarningKind, grid};
use crate::wording::rounded;
use crate::{Check, Claim, Comparison, Error, Observable, Result};

/// The observables that `judge` names, in the order of their columns.
pub fn take_judged(arguments: &mut Arguments) -> Result<Vec<Observable>> {
    let Some(text) = arguments.take_text("judge") else { return Ok(Vec::new()) };
    let named = |name: &str| {
        let found = Observable::TRAILING.iter().find(|own| own.name() == name.replace('-', "_"));
        Ok(vec![*found.ok_or_else(|| {
            Error::invalid("judge", name, "eps_pos, eps_neg, nonzero, train_loss, slack or cost")
        })?])
    };
    let asked = grid::list("judge", &text, named)?;
    Ok(Observable::TRAILING.iter().copied().filter(|own| asked.contains(own)).collect())
}

pub fn run(study: &Study, host: &dyn Host) -> Result<Table> {
    let mut checks = Vec::new();
    for (variant, sampling) in study.sweep.variants().zip(study.sampling.into_iter().cycle()) {
        let variant = variant?;
        let check = Check::new(&variant.model, study.learners(&variant), &study.alphas)
            .dimensions(&study.dimensions)
            .also_judging(&study.also_judged)
            .trials(sampling.trials)
            .seed(sampling.seed)
            .solver(sampling.solver)
            .memory_limit(host.memory_limit())
            .hosted(host.threads(), host.cancellation());
        checks.push((check.ladders()?, check, variant));
    }
    host.expect(checks.iter().map(|(ladders, ..)| 3 * ladders.len() as u64 * study.trials() as u64).sum());
    let (mut table, mut at_finite_size) = (study.empty_table(), Vec::new());
    for (ladders, check, variant) in checks {
        let (columns, is_finite) =
            (study.sweep.columns(&variant, &[]), variant.model.has_finite_size_theory());
        for comparison in check.climb(&ladders, study.row_count() as usize, &|| host.advance())? {
            table.push(row(&comparison, study.trials(), is_finite).followed_by(&columns));
            at_finite_size
                .extend((is_finite && comparison.observable == Observable::EpsG).then_some(comparison));
        }
    }
    if !at_finite_size.is_empty() {
        let differences = |name: &str, other: fn(&Comparison) -> Option<f64>| {
            let largest = at_finite_size
                .iter()
                .filter_map(|comparison| Some((comparison.theory? - other(comparison)?).abs()))
                .reduce(f64::max);
            largest
                .map_or(String::new(), |size| format!("; its eps_g is within {} of {name}", rounded(size, 2)))
        };
        let from_limit = differences("the limit N -> inf", |comparison| comparison.theory_limit);
        let from_mean = differences("the simulation", |comparison| Some(comparison.simulated?.mean));
        table.warn(WarningKind::Approximate, format!("judged against the finite-N spectrum, which is an approximation at small N{from_limit}{from_mean}"));
    }
    Ok(table)
}

fn row(comparison: &Comparison, trials: usize, is_finite: bool) -> Record {
    let Comparison { theory, simulated, drift, extrapolated, .. } = *comparison;
    let mut row = Record::default()
        .with("alpha", comparison.alpha)
        .with("C", comparison.c)
        .with("N", comparison.dimension)
        .with("M", comparison.patterns)
        .with("trials", trials)
        .with("observable", comparison.observable.name())
        .with("theory", theory)
        .with_error(
            "mean",
            simulated.map(|estimate| estimate.mean),
            simulated.and_then(|estimate| estimate.se),
        )
        .with_error("drift", drift.map(|drift| drift.0), drift.map(|drift| drift.1))
        .with_error("extrapolated", extrapolated.map(|value| value.0), extrapolated.map(|value| value.1))
        .with("z", extrapolated.zip(theory).map(|((value, se), theory)| (value - theory) / se))
        .with("verdict", comparison.verdict)
        .with("judged_against", if is_finite { "finite-N" } else { "limit" });
    if is_finite {
        let difference = theory.zip(comparison.theory_limit).map(|(finite, limit)| finite - limit);
        row = row.with("theory_limit", comparison.theory_limit).with("approximation", difference);
    }
    let status = comparison.status.map_or(Status::NotSeparable, Status::Solved);
    let row = row.with("status", if comparison.has_failed { Status::NotConverged } else { status });
    row.with_learner(comparison.learner).with("note", comparison.note.clone())
}

pub fn claims() -> Result<Table> {
    let mut table = Table::default();
    for Claim { place, statement, printed, ours, tolerance, verdict, evidence } in crate::claims()? {
        let row = Record::default().with("place", place).with("claim", statement).with("printed", printed);
        table.push(
            row.with("ours", ours)
                .with("verdict", verdict)
                .with("tolerance", tolerance)
                .with("evidence", evidence),
        );
    }
    Ok(table)
}
