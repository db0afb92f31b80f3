//! What the theory of a data set says at one size.

use smc_core::{Confusion, Observable, Observables};

use super::accuracy::Accuracy;
use super::equations::Point;
use super::forecast::Forecast;
use crate::Status;

/// The mean outcome of training on M rows of a data set.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DataPrediction {
    /// M.
    pub patterns: usize,
    /// The C used, which is C_opt if that was asked for. A forecast has no C_opt.
    pub c: Option<f64>,
    /// The errors, the measures that were asked for, and the share of support vectors. A forecast has only its [`forecasts`](Self::forecasts).
    pub observables: Observables,
    /// The standard errors of those that are means over draws.
    pub standard_errors: Observables,
    /// How far each may be from the mean of resampling, since the theory is an approximation.
    pub allowances: Observables,
    /// How far each may be from its value in the population that the rows were drawn from.
    pub half_widths: Observables,
    /// Each row's chance of being misclassified when it is left out. Only the cavity theory has them: for
    /// several classes, if it is [detailed](super::DataTheory::detailed).
    pub error_by_row: Vec<f64>,
    /// What else it says of each row, if it is detailed.
    pub by_row: Vec<RowPrediction>,
    /// What a classifier takes each class for.
    pub confusion: Option<Confusion>,
    /// How many of several classes get a constant classifier, as the hinge gives one that no plane separates from the rest.
    pub constant_classes: usize,
    /// The least and the greatest likely ε_g of a forecast.
    pub band: Option<[f64; 2]>,
    /// Past the data: each measure that can be forecast.
    pub forecasts: Vec<Forecast>,
    /// What a forecast is made from: the prediction at 0.8 times the rows.
    pub base: Option<Box<DataPrediction>>,
    /// How many rows it was solved on, if those were a stratified subset of a large data set. The `half_widths` are then those of
    /// the subset, and are part of the `allowances`. It has nothing for each row, unless it is asked to be detailed.
    pub subset: Option<usize>,
    /// The relative change that one more step would make in the unknowns.
    pub residual: f64,
    /// What kind of solution this is.
    pub status: Status,
    /// The measures on the training set, as far as a forecast needs them.
    pub(super) trained: Observables,
    pub(super) accuracy: Accuracy,
}

/// One row, when it is left out.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RowPrediction {
    /// The mean of its field w·x + b; with several classes, in the classifier of its own class. In a regression
    /// that is the prediction, in the targets' first unit.
    pub score: f64,
    /// The deviation of that field between training sets.
    pub deviation: f64,
    /// Of several classes, the one that is most often predicted.
    pub taken_for: Option<usize>,
}

impl DataPrediction {
    pub(super) fn new(
        point: Point,
        observables: Observables,
        (residual, status): (f64, Status),
        accuracy: Accuracy,
    ) -> Self {
        Self {
            patterns: point.patterns as usize,
            c: Some(point.c),
            observables,
            standard_errors: Observables::default(),
            allowances: accuracy.allowances(observables, point.patterns as usize),
            half_widths: accuracy.half_widths(observables),
            error_by_row: Vec::new(),
            by_row: Vec::new(),
            confusion: None,
            constant_classes: 0,
            band: None,
            forecasts: Vec::new(),
            base: None,
            subset: None,
            residual,
            status,
            trained: Observables::default()
                .with(Observable::EpsG, observables.get(Observable::EpsT))
                .with(Observable::Mse, observables.get(Observable::TrainMse)),
            accuracy,
        }
    }

    /// One observable, if it exists.
    pub fn get(&self, observable: Observable) -> Option<f64> {
        self.observables.get(observable)
    }

    /// The error on the rows left out, which every classifier has. For a regression it is NaN.
    pub fn eps_g(&self) -> f64 {
        self.get(Observable::EpsG).unwrap_or(f64::NAN)
    }

    pub(super) fn of_subset(self) -> Self {
        let widened = |all: Observables, &own: &Observable| {
            all.with(own, self.allowances.get(own).zip(self.half_widths.get(own)).map(|(a, b)| a + b))
        };
        let allowances = Observable::ALL.iter().fold(Observables::default(), widened);
        Self { subset: Some(self.accuracy.rows), allowances, ..self.without_rows() }
    }

    pub(super) fn without_rows(self) -> Self {
        Self { error_by_row: Vec::new(), by_row: Vec::new(), ..self }
    }
}
