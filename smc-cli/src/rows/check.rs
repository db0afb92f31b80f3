use super::{Host, NOT_CONVERGED, with_learner};
use crate::request::Request;
use crate::table::{Row, Table, rounded};
use crate::{Check, Comparison, Observable, Result};

pub fn check(request: &Request, host: &dyn Host) -> Result<Table> {
    request.check_rows(4)?;
    let sampling = request.sampling();
    let check = Check::new(&request.model, &request.learners, &request.alphas)
        .dimensions(&request.dimensions)
        .trials(sampling.trials)
        .seed(sampling.seed)
        .solver(sampling.solver)
        .memory_limit(host.memory_limit());
    host.expect(check.total_trials());
    let comparisons = check.run_with_progress(&|| host.advance())?;
    let is_kernel = request.model.kernel().is_some();
    let mut table = Table {
        rows: comparisons.iter().map(|comparison| row(comparison, sampling.trials, is_kernel)).collect(),
        ..Table::default()
    };
    if is_kernel {
        let differences = |name: &str, other: fn(&Comparison) -> Option<f64>| {
            let of_error = comparisons.iter().filter(|comparison| comparison.observable == Observable::EpsG);
            let largest = of_error
                .filter_map(|comparison| Some((comparison.theory? - other(comparison)?).abs()))
                .reduce(f64::max);
            largest
                .map_or(String::new(), |size| format!("; its eps_g is within {} of {name}", rounded(size, 2)))
        };
        let from_limit = differences("the limit N -> inf", |comparison| comparison.theory_limit);
        let from_mean = differences("the simulation", |comparison| Some(comparison.simulated?.mean));
        table.warn(format!("judged against the finite-N spectrum, which is an approximation at small N{from_limit}{from_mean}"));
    }
    Ok(table)
}

fn row(comparison: &Comparison, trials: usize, is_kernel: bool) -> Row {
    let Comparison { theory, simulated, drift, extrapolated, .. } = *comparison;
    let mut row = Row::default()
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
        .with("verdict", comparison.verdict.name())
        .with("judged_against", if is_kernel { "finite-N" } else { "limit" });
    if is_kernel {
        let difference = theory.zip(comparison.theory_limit).map(|(finite, limit)| finite - limit);
        row = row.with("theory_limit", comparison.theory_limit).with("approximation", difference);
    }
    let status = comparison.status.map_or("not-separable", |status| status.name());
    let row = row.with("status", if comparison.has_failed { NOT_CONVERGED } else { status });
    with_learner(row, comparison.learner).with("note", comparison.note.clone())
}
