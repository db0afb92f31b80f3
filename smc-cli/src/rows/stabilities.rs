use smc_core::{Error as ModelError, Learner, Observable};
use smc_replica::Theory;
use smc_sim::Simulation;

use super::{Host, NOT_CONVERGED, given_c, status, with_learner};
use crate::request::Request;
use crate::table::{Row, Table};
use crate::{Error, Result};

/// A stability within this relative distance of the margin lies on it, to the solver's tolerance.
const ON_MARGIN: f64 = 1e-5;
/// The width of the bin around a single value of γ.
const LONE_BIN: f64 = 0.1;

pub fn stabilities(request: &Request, gammas: &[f64], host: &dyn Host) -> Result<Table> {
    request.check_rows(gammas.len())?;
    for &gamma in gammas {
        ModelError::require("gamma", gamma, gamma.abs() <= 1e30, "finite numbers")?;
    }
    if request.learners == [Learner::Bayes] {
        return Err(Error::Input("--learner bayes has no weights, and so no stabilities".into()));
    }
    let dimensions: Vec<Option<usize>> = if request.sampling.is_some() {
        request.dimensions.iter().copied().map(Some).collect()
    } else {
        vec![None]
    };
    let mut table = Table::default();
    for dimension in dimensions {
        let theory = Theory::new(
            &dimension
                .map_or(Ok(request.model.clone()), |dimension| request.model.at_dimension(dimension))?,
        )?;
        let true_alpha = |&alpha: &f64| {
            dimension
                .map_or(Ok(alpha), |n| Ok(request.simulation_at(n, alpha, &[], host.memory_limit())?.alpha()))
        };
        let alphas = request.alphas.iter().map(true_alpha).collect::<Result<Vec<_>>>()?;
        for &learner in &request.learners {
            for (solved, &alpha) in theory.curve(learner, &alphas)?.into_iter().zip(&alphas) {
                let mut status = status(&solved, &mut table);
                let c = solved.as_ref().map_or(given_c(learner), |prediction| prediction.c);
                let law = solved.as_ref().ok().and_then(|prediction| prediction.stabilities.as_ref());
                let atom = law.and_then(|law| law.atom());
                let mut histogram = None;
                if let Some(dimension) = dimension {
                    let simulation = request.simulation_at(
                        dimension,
                        alpha,
                        &[c.map_or(learner, Learner::Soft)],
                        host.memory_limit(),
                    )?;
                    let counted =
                        Histogram::of(&simulation, request.sampling().trials, gammas, atom.is_some(), host)?;
                    if let Some(failure) = &counted.failure {
                        table.warn(failure);
                        status = NOT_CONVERGED;
                    }
                    histogram = Some(counted);
                }
                for &gamma in gammas {
                    let row = Row::default()
                        .with("alpha", alpha)
                        .with("C", c)
                        .with("gamma", gamma)
                        .with("density", law.map(|law| law.density(gamma)))
                        .with("cdf", law.map(|law| law.cdf(gamma)))
                        .with("atom_at", atom.map(|atom| atom.0))
                        .with("atom_weight", atom.map(|atom| atom.1));
                    let row = if let Some(histogram) = &histogram {
                        histogram.extend(row.with("N", dimension), gamma)
                    } else {
                        row
                    };
                    table.rows.push(with_learner(row.with("status", status), learner));
                }
            }
        }
    }
    Ok(table)
}

/// A count and its square, summed over trials. Whole numbers make the order of trials irrelevant.
#[derive(Clone, Copy, Default)]
struct Tally(u128, u128);

impl Tally {
    fn add(&mut self, count: usize) {
        *self = Self(self.0 + count as u128, self.1 + (count as u128).pow(2));
    }
}

/// Bins centred on the grid. Patterns on the margin are counted apart, like the theory's atom.
struct Histogram {
    centres: Vec<f64>,
    edges: Vec<f64>,
    bins: Vec<Tally>,
    below: Vec<Tally>,
    atom: Option<Tally>,
    sets: usize,
    patterns: usize,
    failure: Option<String>,
}

impl Histogram {
    fn of(
        simulation: &Simulation,
        trials: usize,
        gammas: &[f64],
        has_atom: bool,
        host: &dyn Host,
    ) -> Result<Self> {
        let mut centres = gammas.to_vec();
        centres.sort_by(f64::total_cmp);
        centres.dedup();
        let mut edges: Vec<f64> = centres.windows(2).map(|pair| 0.5 * (pair[0] + pair[1])).collect();
        let (first, last) = (centres[0], centres[centres.len() - 1]);
        let top = edges.last().map_or(last + 0.5 * LONE_BIN, |edge| 2.0 * last - edge);
        edges.insert(0, edges.first().map_or(first - 0.5 * LONE_BIN, |edge| 2.0 * first - edge));
        edges.push(top);
        let empty = vec![Tally::default(); centres.len()];
        let atom = has_atom.then(Tally::default);
        let mut histogram = Self {
            centres,
            edges,
            bins: empty.clone(),
            below: empty,
            atom,
            sets: 0,
            patterns: simulation.patterns(),
            failure: None,
        };

        host.expect(trials as u64);
        simulation.run_with_stabilities(
            &(0..trials as u64).collect::<Vec<_>>(),
            |_, found| -> Result<()> {
                for (outcome, stabilities) in found {
                    histogram.failure = histogram.failure.take().or(outcome.failure);
                    // A set without a hard margin, or a student without weights, has no stabilities.
                    if let Some(margin) =
                        outcome.observables.get(Observable::R).and(outcome.observables.get(Observable::Kappa))
                    {
                        histogram.add(stabilities, margin);
                    }
                }
                host.advance();
                Ok(())
            },
        )?;
        Ok(histogram)
    }

    fn add(&mut self, mut stabilities: Vec<f64>, margin: f64) {
        stabilities.sort_by(f64::total_cmp);
        for (tally, centre) in self.below.iter_mut().zip(&self.centres) {
            tally.add(stabilities.partition_point(|gamma| gamma <= centre));
        }
        if let Some(atom) = &mut self.atom {
            stabilities.retain(|gamma| (gamma / margin - 1.0).abs() > ON_MARGIN);
            atom.add(self.patterns - stabilities.len());
        }
        for (tally, bin) in self.bins.iter_mut().zip(self.edges.windows(2)) {
            tally.add(
                stabilities.partition_point(|&gamma| gamma < bin[1])
                    - stabilities.partition_point(|&gamma| gamma < bin[0]),
            );
        }
        self.sets += 1;
    }

    fn extend(&self, row: Row, gamma: f64) -> Row {
        let i = self.centres.partition_point(|&centre| centre < gamma);
        let with_share = |row: Row, column: &str, tally: Option<Tally>, width: f64| {
            let (sets, unit) = (self.sets as f64, self.patterns as f64 * width);
            let tally = tally.filter(|_| self.failure.is_none());
            let variance = tally.map(|Tally(sum, square)| {
                (square * self.sets as u128 - sum * sum) as f64 / (sets * sets * (sets - 1.0))
            });
            row.with_error(
                column,
                tally.map(|tally| tally.0 as f64 / sets / unit),
                variance.map(|variance| variance.sqrt() / unit),
            )
        };
        let row = with_share(
            row.with("trials", self.sets),
            "sim_density",
            Some(self.bins[i]),
            self.edges[i + 1] - self.edges[i],
        );
        with_share(with_share(row, "sim_cdf", Some(self.below[i]), 1.0), "sim_atom_weight", self.atom, 1.0)
    }
}
