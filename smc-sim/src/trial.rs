//! One trial: draws a training set, trains every learner on it, and measures each.

use smc_core::{Error, Learner, Loss, Observable, Observables, Result};

use crate::data::{Assessment, Rng, Sample, Source, Streams};
use crate::portrait::Detail;
use crate::selection::{Selection, count_errors};
use crate::solver::{Design, Failure, Fit, Settings, Solved};

/// What one learner made of one training set.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// Empty if there is no classifier: the solve failed, or the hard margin doesn't exist.
    pub observables: Observables,
    /// The relative duality gap; after a failure, the one that was reached.
    pub gap: f64,
    /// The C that was chosen from the data, if it was.
    pub chosen_c: Option<f64>,
    /// Whether the set is separable. Known only for the hard margin and C = ∞.
    pub is_separable: Option<bool>,
    /// For a kernel, the part of R from each order, from order 0.
    pub overlap_by_order: Vec<f64>,
    /// Why the solver could not certify a classifier, if it could not.
    pub failure: Option<String>,
    /// For a classifier that was trained on part of a data set.
    pub held_out: Option<HeldOut>,
}

/// How a classifier did on the rows of a data set that it was not trained on.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct HeldOut {
    /// Whether its weights are zero.
    pub is_constant: bool,
    /// The rows that it got wrong, in order, if they were [asked for](crate::Resampling::listing_errors).
    pub misclassified: Vec<u32>,
}

impl Outcome {
    /// Whether the weights are zero. Such a classifier has no direction, and so no R.
    pub fn is_constant(&self) -> bool {
        let has = |observable| self.observables.get(observable).is_some();
        self.held_out.as_ref().map_or(has(Observable::EpsG) && !has(Observable::R), |own| own.is_constant)
    }

    pub(crate) fn without_classifier(failure: Failure) -> Result<Self> {
        match failure {
            Failure::NotSeparable => Ok(Self { is_separable: Some(false), ..Self::default() }),
            Failure::NotConverged { gap, cause } => {
                Ok(Self { gap, failure: Some(Error::NotConverged(cause).to_string()), ..Self::default() })
            }
            Failure::Cancelled => Err(Error::Cancelled),
        }
    }
}

/// What is trained on each set.
pub struct Learning<'a> {
    pub loss: Loss,
    pub settings: Settings,
    pub learners: &'a [Learner],
}

pub type Trained = Solved<(Fit, Option<f64>)>;

impl Learning<'_> {
    /// In order of rising C, so that each solve starts from the one before.
    pub fn train(&self, design: &Design, shuffler: &Rng) -> Vec<Trained> {
        let rank = |i: &usize| self.learners[*i].given_c().unwrap_or(f64::INFINITY);
        let mut order: Vec<usize> = (0..self.learners.len()).collect();
        order.sort_by(|i, j| rank(i).total_cmp(&rank(j)));
        let mut selection = Selection::new(design, self.loss, &self.settings, shuffler.clone());
        let mut trained: Vec<(usize, Trained)> =
            order.into_iter().map(|i| (i, selection.train(self.learners[i]))).collect();
        trained.sort_by_key(|entry| entry.0);
        trained.into_iter().map(|entry| entry.1).collect()
    }

    /// What can be said of a classifier without testing it.
    pub fn outcome(&self, learner: Learner, fit: &Fit, c: Option<f64>, has_weights: bool) -> Outcome {
        let count = fit.fields.len() as f64;
        // Without weights, a whole class lies on the hinge's margin, and any part of it can be the support.
        let is_kinked = self.loss == Loss::HINGE || learner == Learner::Msp;
        let has_support = if is_kinked { has_weights } else { self.loss.exponent().is_some() };
        let support = fit.duals.iter().filter(|&&a| a != 0.0).count() as f64 / count;
        let observables = Observables::default()
            .with(Observable::EpsT, count_errors(&fit.fields) as f64 / count)
            .with(Observable::SvFraction, has_support.then_some(support));
        let chosen_c = c.filter(|_| learner.chooses_c());
        Outcome { observables, gap: fit.gap, chosen_c, is_separable: fit.is_separable, ..Outcome::default() }
    }
}

pub struct Trial<'a> {
    pub source: &'a dyn Source,
    pub count: usize,
    /// N, or Nᴸ, by which the cost is divided.
    pub unit: f64,
    pub learning: Learning<'a>,
}

impl Trial<'_> {
    /// Each learner's outcome, with the stabilities of its training patterns.
    pub fn run(&self, mut streams: Streams) -> Result<Vec<(Outcome, Vec<f64>)>> {
        let sample = self.source.draw(self.count, &mut streams)?;
        let stabilities = |(outcome, detail): (Outcome, Detail)| (outcome, detail.stabilities);
        Ok(self.run_on(&*sample, streams)?.into_iter().map(stabilities).collect())
    }

    pub fn run_on(&self, sample: &dyn Sample, mut streams: Streams) -> Result<Vec<(Outcome, Detail)>> {
        let trained = self.learning.train(sample.design(), &streams.folds);
        let fits: Vec<_> = trained.iter().flatten().map(|(fit, _)| fit).collect();
        let mut assessments = sample.assess(&fits, &mut streams.inputs)?.into_iter();
        let outcome = |(trained, &learner): (Trained, &Learner)| match trained {
            Ok((fit, c)) => Ok(self.measure(
                sample.design(),
                learner,
                fit,
                c,
                assessments.next().ok_or(Error::Cancelled)?,
            )),
            Err(failure) => Ok((Outcome::without_classifier(failure)?, Detail::default())),
        };
        trained.into_iter().zip(self.learning.learners).map(outcome).collect()
    }

    fn measure(
        &self,
        design: &Design,
        learner: Learner,
        fit: Fit,
        c: Option<f64>,
        student: Assessment,
    ) -> (Outcome, Detail) {
        let norm = student.m.hypot(student.sigma);
        let stretched = |value: f64| if value == 0.0 { 0.0 } else { value * fit.stretch };
        let untested = self.learning.outcome(learner, &fit, c, norm > 0.0);
        let [loss, slack, cost] = fit.costs(design, self.learning.loss, c);
        // A student that is 0 everywhere guesses, on its own patterns too.
        let eps_t = if norm == 0.0 && fit.bias == 0.0 {
            Some(0.5)
        } else {
            untested.observables.get(Observable::EpsT)
        };
        let observables = untested
            .observables
            .with_errors(student.errors)
            .with_costs([loss, slack, cost / self.unit])
            .with(Observable::EpsT, eps_t)
            .with(Observable::Nonzero, (design.l1 > 0.0).then(|| fit.nonzero()))
            .with(Observable::R, student.m / norm)
            .with(Observable::Q, stretched(norm).powi(2))
            .with(Observable::B, stretched(student.bias))
            .with(Observable::Kappa, 1.0 / stretched(norm));
        let overlap_by_order =
            student.m_by_order.iter().map(|part| if norm > 0.0 { part / norm } else { 0.0 }).collect();
        let stabilities = fit.fields.iter().map(|h| h / norm).collect();
        (
            Outcome { observables, overlap_by_order, ..untested },
            Detail { stabilities, offset: fit.bias / norm, duals: fit.duals },
        )
    }
}
