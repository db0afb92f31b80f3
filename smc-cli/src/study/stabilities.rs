//! `stabilities`: their distribution in theory, and a simulated histogram.

use smc_core::{Learner, Observable};

use crate::Result;
use crate::cell::{Record, Status};
use crate::host::{Host, for_each_job, with_threads};
use crate::parameters::Plan;
use crate::subject::{self, Setting};
use crate::table::Table;
use crate::warning::WarningKind;

/// A stability within this relative distance of the margin lies on it, to the solver's tolerance.
const ON_MARGIN: f64 = 1e-5;
/// The width of the bin around a single value of γ.
const LONE_BIN: f64 = 0.1;

pub fn run(plan: &Plan, host: &dyn Host) -> Result<Table> {
    if let Some(method) = plan.sweep.methods().iter().find(|method| method.is_inferred()) {
        refuse!("learner", "⟨learner⟩ {} is not trained, and so has no stabilities", method.name());
    }
    let mut table = Table::for_plan(plan);
    let job = |index| {
        let mut part = Table::default();
        for dimension in plan.dimensions_or_limit() {
            add_rows(&Setting::new(plan, index, dimension, host)?, &mut part)?;
        }
        Ok(part)
    };
    if plan.sampling.is_some() {
        host.expect(plan.point_count() as u64 * plan.trials() as u64);
        with_threads(host, || {
            (0..plan.sweep.len()).try_for_each(|index| job(index).map(|part| table.append(part)))
        })?;
    } else {
        for_each_job(host, plan.sweep.len(), job, |part| table.append(part))?;
    }
    Ok(table)
}

fn add_rows(setting: &Setting, table: &mut Table) -> Result<()> {
    let Setting { plan, dimension, host, .. } = *setting;
    let (theory, columns) = (setting.theory()?, setting.model_columns());
    let alphas = plan.alphas.iter().map(|&alpha| setting.true_alpha(alpha)).collect::<Result<Vec<_>>>()?;
    for &learner in setting.learners() {
        for (solved, &alpha) in theory.curve(learner, &alphas)?.into_iter().zip(&alphas) {
            host.cancellation().check()?;
            let mut status = subject::status(solved.as_ref().map(|found| found.status), table);
            let c = solved.as_ref().map_or(learner.given_c(), |prediction| prediction.c);
            let law = solved.as_ref().ok().and_then(|prediction| prediction.stabilities.as_ref());
            if solved.is_ok() && law.is_none() {
                let message = format!("alpha = {alpha}: the student has no direction, and so no stabilities");
                table.warn(WarningKind::LeftOut, message);
            }
            let atoms = law.map_or(Vec::new(), |law| law.atoms());
            let margin = solved.as_ref().ok().and_then(|prediction| prediction.get(Observable::Kappa));
            let kinks = || atoms.iter().map(|atom| atom.0 / margin.unwrap_or(atom.0)).collect();
            let count = |_| Histogram::of(setting, alpha, c.map_or(learner, Learner::Soft), kinks());
            let histogram = plan.sampling.map(count).transpose()?;
            if let Some(failure) = histogram.as_ref().and_then(|histogram| histogram.failure.as_ref()) {
                table.warn(WarningKind::NotConverged, failure);
                status = Status::NotConverged;
            } else if let Some(sets) =
                histogram.as_ref().map(|of| of.sets).filter(|&sets| sets < plan.trials())
            {
                let why = "the other sets have no hard margin, or a constant classifier";
                let subset = format!("the histogram is over {sets} of {} sets", plan.trials());
                table.warn(WarningKind::Subset, format!("alpha = {alpha}: {subset}; {why}"));
            }
            for &gamma in &plan.abscissae {
                // A formula's loss may have several kinks, and a row has room for the nearest.
                let distance = |i: &usize| (atoms[*i].0 - gamma).abs();
                let nearest = (0..atoms.len()).min_by(|i, j| distance(i).total_cmp(&distance(j)));
                let atom = nearest.map(|i| atoms[i]);
                let mut row = Record::default()
                    .with("alpha", alpha)
                    .with("C", c)
                    .with("gamma", gamma)
                    .with("density", law.map(|law| law.density(gamma)))
                    .with("cdf", law.map(|law| law.cdf(gamma)))
                    .with("atom_at", atom.map(|atom| atom.0))
                    .with("atom_weight", atom.map(|atom| atom.1));
                if let Some(histogram) = &histogram {
                    row = histogram.extend(row.with("N", dimension), gamma, nearest);
                }
                table.push(row.with("status", status).with_learner(learner).followed_by(&columns));
            }
        }
    }
    Ok(())
}

/// A count and its square, summed over trials. Whole numbers make the order of trials irrelevant.
#[derive(Clone, Copy, Default)]
struct Tally(u128, u128);

impl Tally {
    fn add(&mut self, count: usize) {
        *self = Self(self.0 + count as u128, self.1 + (count as u128).pow(2));
    }
}

/// Bins centred on the grid. Patterns on a kink of the loss are counted apart, like the theory's atoms.
#[derive(Default)]
struct Histogram {
    centres: Vec<f64>,
    edges: Vec<f64>,
    bins: Vec<Tally>,
    below: Vec<Tally>,
    /// Each kink's stability over the margin, and the patterns on it.
    atoms: Vec<(f64, Tally)>,
    sets: usize,
    patterns: usize,
    failure: Option<String>,
}

impl Histogram {
    fn of(setting: &Setting, alpha: f64, learner: Learner, kinks: Vec<f64>) -> Result<Self> {
        let (simulation, mut centres) =
            (setting.simulation(alpha, &[learner])?, setting.plan.abscissae.clone());
        centres.sort_by(f64::total_cmp);
        centres.dedup();
        let mut edges: Vec<f64> = centres.windows(2).map(|pair| 0.5 * (pair[0] + pair[1])).collect();
        let (first, last) = (centres[0], centres[centres.len() - 1]);
        let top = edges.last().map_or(last + 0.5 * LONE_BIN, |edge| 2.0 * last - edge);
        edges.insert(0, edges.first().map_or(first - 0.5 * LONE_BIN, |edge| 2.0 * first - edge));
        edges.push(top);
        let bins = vec![Tally::default(); centres.len()];
        let atoms = kinks.into_iter().map(|kink| (kink, Tally::default())).collect();
        let (below, patterns) = (bins.clone(), simulation.patterns());
        let mut histogram = Self { centres, edges, bins, below, atoms, patterns, ..Self::default() };

        let trials: Vec<u64> = (0..setting.plan.trials() as u64).collect();
        simulation.run_with_stabilities(&trials, |_, found| -> Result<()> {
            for (outcome, stabilities) in found {
                let [overlap, margin] =
                    [Observable::R, Observable::Kappa].map(|of| outcome.observables.get(of));
                histogram.failure = histogram.failure.take().or(outcome.failure);
                // A set without a hard margin, or a student without weights, has no stabilities.
                if let Some(margin) = overlap.and(margin) {
                    histogram.add(stabilities, margin);
                }
            }
            setting.host.advance();
            Ok(())
        })?;
        Ok(histogram)
    }

    fn add(&mut self, mut stabilities: Vec<f64>, margin: f64) {
        stabilities.sort_by(f64::total_cmp);
        for (tally, centre) in self.below.iter_mut().zip(&self.centres) {
            tally.add(stabilities.partition_point(|gamma| gamma <= centre));
        }
        for (kink, tally) in &mut self.atoms {
            tally.add(
                stabilities.extract_if(.., |gamma| (*gamma / margin - *kink).abs() <= ON_MARGIN).count(),
            );
        }
        let below = |edge: f64| stabilities.partition_point(|&gamma| gamma < edge);
        for (tally, bin) in self.bins.iter_mut().zip(self.edges.windows(2)) {
            tally.add(below(bin[1]) - below(bin[0]));
        }
        self.sets += 1;
    }

    fn extend(&self, row: Record, gamma: f64, atom: Option<usize>) -> Record {
        let i = self.centres.partition_point(|&centre| centre < gamma);
        let with_share = |row: Record, column: &str, tally: Option<Tally>, width: f64| {
            let (sets, unit) = (self.sets as f64, self.patterns as f64 * width);
            let tally = tally.filter(|_| self.failure.is_none());
            let variance = tally.map(|Tally(sum, square)| {
                (square * self.sets as u128 - sum * sum) as f64 / (sets * sets * (sets - 1.0))
            });
            let mean = tally.map(|tally| tally.0 as f64 / sets / unit);
            row.with_error(column, mean, variance.map(|variance| variance.sqrt() / unit))
        };
        let width = self.edges[i + 1] - self.edges[i];
        let row = with_share(row.with("trials", self.sets), "sim_density", Some(self.bins[i]), width);
        with_share(
            with_share(row, "sim_cdf", Some(self.below[i]), 1.0),
            "sim_atom_weight",
            atom.map(|i| self.atoms[i].1),
            1.0,
        )
    }
}
