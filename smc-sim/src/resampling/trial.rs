//! One trial on a data set: trains each learner's classifiers on a subset, and scores every row.

use smc_core::linalg::{dot, vectorized};
use smc_core::{Dataset, Learner, Objective, Observable, Result};

use super::Resampling;
use super::features::FeatureMap;
use super::testing::Test;
use crate::Outcome;
use crate::data::{Centring, Rng, Streams};
use crate::multiclass::{Multiclass, Subproblem, Tally, classes_among};
use crate::selection::best;
use crate::shared_c::SharedC;
use crate::solver::{SharedFactors, Solved};
use crate::trial::Trainer;

/// So many rows stay in the cache while the classifiers pass by.
const BLOCK: usize = 128;
/// Stands for the factors 0 and ∞ on weights that are only a direction, so that classes can still be compared.
pub const EXTREME_SCALE: f64 = 1e100;

/// One subproblem's field: coefficients·features + bias.
struct Function {
    coefficients: Vec<f64>,
    bias: f64,
}

/// What one learner has trained so far.
#[derive(Default)]
struct Trained {
    functions: Vec<Function>,
    /// What can be said of each that took a solve, without testing it.
    outcomes: Vec<Outcome>,
}

/// The training set, as the solvers see it.
struct Subset<'a> {
    data: &'a Dataset,
    rows: &'a [usize],
    centring: &'a Centring,
    map: Option<&'a FeatureMap>,
}

/// What the trials at one size share.
pub struct Trials<'a> {
    resampling: &'a Resampling,
    patterns: usize,
    learners: &'a [Learner],
    classes: Vec<u32>,
    /// As the objective has it, and with a bias. Unused if each trial has features of its own.
    centrings: [Centring; 2],
}

impl<'a> Trials<'a> {
    pub fn new(resampling: &'a Resampling, patterns: usize, learners: &'a [Learner]) -> Self {
        let (data, objective) = (&resampling.data, resampling.runner.objective);
        let rows: Vec<usize> = (0..data.shape().0).collect();
        let centrings =
            [objective.bias, true].map(|bias| Centring::new(data, &rows, Objective { bias, ..objective }));
        Self { resampling, patterns, learners, classes: data.classes(), centrings }
    }

    pub fn run(&self, trainer: &Trainer, trial: u64) -> Result<Vec<Outcome>> {
        let Resampling { data, runner, scales_subsets, rbf_gamma, cancellation, .. } = self.resampling;
        let rows = Resampling::subset(runner.seed, data.shape().0, self.patterns, trial);
        let (folds, is_trained) = (
            Streams::new(runner.seed, data.shape().0, self.patterns, trial).folds,
            classes_among(data, &rows),
        );
        // One class is fitted by its bias alone, whether or not the others may have one.
        let has_one_class = is_trained.iter().filter(|&&is_there| is_there).count() == 1;
        let (own, all, centring);
        let subset = if *scales_subsets || rbf_gamma.is_some() {
            (own, all) = (
                FeatureMap::new(data.subset(&rows), *scales_subsets, *rbf_gamma, cancellation)?,
                Vec::from_iter(0..rows.len()),
            );
            centring = Centring::new(
                &own.1,
                &all,
                Objective { bias: runner.objective.bias || has_one_class, ..runner.objective },
            );
            Subset { data: &own.1, rows: &all, centring: &centring, map: Some(&own.0) }
        } else {
            Subset { data, rows: &rows, centring: &self.centrings[usize::from(has_one_class)], map: None }
        };
        let trained = self.train(trainer, &subset, &folds);
        let tallies = self.tallies(&trained, subset.map)?;
        let test = Test::new(self.resampling, &self.classes, &rows, subset.data.target_unit());
        let outcome = |(trained, tally): (Solved<Trained>, Tally)| match trained {
            Ok(trained) => Ok(test.outcome(combined(trained.outcomes), tally, &is_trained)),
            Err(failure) => Outcome::without_classifier(failure),
        };
        trained.into_iter().zip(tallies).map(outcome).collect()
    }

    /// Each learner's functions, in the order of the subproblems.
    fn train(&self, trainer: &Trainer, subset: &Subset, folds: &Rng) -> Vec<Solved<Trained>> {
        let (&Subset { data, rows, centring, map }, multiclass) = (subset, self.resampling.multiclass);
        let has_several = data.class_count() > 2;
        // The fields of several classifiers can be compared only at one C.
        let with_shared_c = |&learner: &Learner| match has_several && learner.chooses_c() {
            true => SharedC { data, rows, centring, multiclass, trainer }
                .errors_by_c(learner, folds)
                .map(best)
                .map(Learner::Soft),
            false => Ok(learner),
        };
        let learners: Vec<Solved<Learner>> = self.learners.iter().map(with_shared_c).collect();
        let mut trained: Vec<Solved<Trained>> =
            learners.iter().map(|learner| learner.clone().map(|_| Trained::default())).collect();
        let mut factors = (has_several && multiclass == Multiclass::Rest).then(SharedFactors::default);
        for subproblem in multiclass.subproblems(data.class_count()) {
            let (own, labels) = subproblem.labelled(data, rows);
            if let Some(bias) = Subproblem::foregone_field(&labels).filter(|_| has_several) {
                trained
                    .iter_mut()
                    .flatten()
                    .for_each(|so_far| so_far.functions.push(Function { coefficients: Vec::new(), bias }));
                continue;
            }
            let going: Vec<usize> = (0..trained.len()).filter(|&i| trained[i].is_ok()).collect();
            let asked: Vec<Learner> = going.iter().flat_map(|&i| learners[i].clone()).collect();
            let design = centring.design(data, &own, labels);
            for (i, student) in
                going.into_iter().zip(trainer.train_sharing(&design, &asked, folds, factors.as_mut()))
            {
                match (student, &mut trained[i]) {
                    (Ok(student), Ok(so_far)) => {
                        let (mut outcome, mut fit) =
                            (student.untested(&design, student.fit.has_weights()), student.fit);
                        outcome.chosen_c = student.c.filter(|_| self.learners[i].chooses_c());
                        outcome.held_out.get_or_insert_default().is_constant = !fit.has_weights();
                        // A regression keeps its constant as its weights vanish.
                        let scale = fit.scale.clamp(EXTREME_SCALE.recip(), EXTREME_SCALE);
                        fit.weights.iter_mut().for_each(|weight| *weight *= scale);
                        fit.bias *= if data.is_regression() { 1.0 } else { scale };
                        let bias = centring.bias_of(&fit);
                        let coefficients =
                            map.into_iter().fold(fit.weights, |weights, map| map.coefficients(weights));
                        so_far.functions.push(Function { coefficients, bias });
                        so_far.outcomes.push(outcome);
                    }
                    (student, so_far) => *so_far = student.map(|_| Trained::default()),
                }
            }
        }
        trained
    }

    /// Each learner's fields on all rows.
    fn tallies(&self, trained: &[Solved<Trained>], map: Option<&FeatureMap>) -> Result<Vec<Tally>> {
        let (data, (rows, width)) = (&self.resampling.data, self.resampling.data.shape());
        let subproblems = self.resampling.multiclass.subproblems(data.class_count());
        let (mut tallies, mut mapped, mut fields) =
            (vec![Tally::new(data.class_count(), rows); trained.len()], Vec::new(), [0.0; BLOCK]);
        for (block, patterns) in data.inputs().chunks(BLOCK * width).enumerate() {
            self.resampling.cancellation.check()?;
            let (count, mut features) = (patterns.len() / width, patterns);
            if let Some(map) = map {
                mapped.clear();
                patterns.chunks(width).for_each(|pattern| map.append(pattern, &mut mapped));
                features = &mapped;
            }
            for (trained, tally) in trained.iter().zip(&mut tallies) {
                for (&subproblem, Function { coefficients, bias }) in
                    subproblems.iter().zip(trained.iter().flat_map(|own| &own.functions))
                {
                    vectorized(
                        #[inline(always)]
                        || {
                            for (field, row) in
                                fields.iter_mut().zip(features.chunks_exact(features.len() / count))
                            {
                                *field = dot(coefficients, row) + bias;
                            }
                        },
                    );
                    tally.add(subproblem, block * BLOCK, &fields[..count]);
                }
            }
        }
        Ok(tallies)
    }
}

/// The outcomes of the subproblems as one: the worst gap, and the mean share of nonzero weights.
fn combined(mut outcomes: Vec<Outcome>) -> Outcome {
    if outcomes.len() == 1 {
        return outcomes.swap_remove(0);
    }
    let nonzero: Option<f64> =
        outcomes.iter().map(|outcome| outcome.observables.get(Observable::Nonzero)).sum();
    let mut all =
        Outcome { chosen_c: outcomes.first().and_then(|first| first.chosen_c), ..Outcome::default() };
    all.observables =
        all.observables.with(Observable::Nonzero, nonzero.map(|sum| sum / outcomes.len() as f64));
    all.gap = outcomes.iter().map(|outcome| outcome.gap).fold(0.0, f64::max);
    all.is_separable = outcomes.iter().filter_map(|outcome| outcome.is_separable).min();
    let held_out = all.held_out.get_or_insert_default();
    held_out.is_constant = outcomes.iter().all(Outcome::is_constant);
    held_out.has_constant_class = outcomes.iter().any(Outcome::is_constant);
    all
}
