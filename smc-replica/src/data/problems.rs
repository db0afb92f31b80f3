//! The cavity theory of a whole data set: one problem for two classes or a regression, or one for each class against the rest.

use smc_core::{Dataset, Objective, Observable, Observables, Result};

use super::accuracy::Accuracy;
use super::averages::{Averages, Averaging};
use super::cavity::Cavity;
use super::draws::Draws;
use super::equations::{Continuation, Point, Purpose, Solve};
use super::geometry::{Geometry, Workers};
use super::site::{Site, Units};
use super::summary::Summary;
use super::{DataPrediction, RowPrediction};
use crate::Status;
use crate::loss_side::Response;

/// What either theory is asked about.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// With features that are no more than the rows.
    pub data: &'a Dataset,
    /// What is taken off each pattern.
    pub centre: &'a [f64],
    /// N, as the data had it at first.
    pub features: usize,
    pub objective: Objective,
    pub response: &'a Response,
    pub units: Units,
    /// The first is that of the choice of C.
    pub measures: &'a [Observable],
    pub is_detailed: bool,
    pub on_step: &'a dyn Fn(),
}

impl Task<'_> {
    pub fn accuracy(&self) -> Accuracy {
        let rows = self.data.shape().0;
        let shares = self.data.class_sizes().into_iter().map(|size| size as f64 / rows as f64).collect();
        Accuracy { rows, shares, variations: [0.0; 2] }
    }
}

pub struct Problems<'a> {
    task: Task<'a>,
    geometry: Geometry,
    problems: Vec<Continuation<'a, Cavity<'a>>>,
    classes: Vec<u32>,
    /// What a bias takes off a regression's targets.
    level: f64,
}

impl<'a> Problems<'a> {
    pub fn new(task: Task<'a>, workers: Workers) -> Self {
        let Task { data, centre, objective, .. } = task;
        let geometry = Geometry::new(data.shape(), objective.bias, workers, |i, row| {
            let entries = data.pattern(i).iter().zip(centre).map(|(x, centre)| x - centre).chain([1.0]);
            row.iter_mut().zip(entries).for_each(|(z, x)| *z = x);
        });
        let level = if data.is_regression() && objective.bias { data.target_moments().0 } else { 0.0 };
        let site = |row: usize, positive: usize| match data.is_regression() {
            true => {
                Site::new(1.0, data.labels()[row] - level, Site::of_row(data, row, 1.0, objective).weight)
            }
            false => {
                Site::of_row(data, row, if data.class_of(row) == positive { 1.0 } else { -1.0 }, objective)
            }
        };
        let problem = |positive: usize| {
            let sites = (0..data.shape().0).map(|row| site(row, positive)).collect();
            Continuation::new(Cavity::new(sites, task.response, task.units), task.on_step)
        };
        let positives = if data.class_count() > 2 { 0..data.class_count() } else { 1..2 };
        Self { task, geometry, problems: positives.map(problem).collect(), classes: data.classes(), level }
    }

    /// The largest residual.
    fn converge(&mut self, point: Point, tolerance: f64) -> Result<f64> {
        let is_quadratic = self.task.objective.loss.properties().is_quadratic();
        let can_diverge = self.task.objective.bias && !is_quadratic && !self.task.data.is_regression();
        let (mut shared, mut residual) = (None, 0f64);
        for problem in &mut self.problems {
            problem.equations.shares_curvature = shared.is_some();
            problem.equations.curvature.clone_from(&shared);
            problem.equations.is_rare = can_diverge && problem.equations.mostly_lacks_a_class(point);
            if !problem.equations.is_rare {
                residual = residual.max(problem.converge(&mut self.geometry, point, tolerance)?);
            } else if let Some(own) = problem.try_briefly(&mut self.geometry, point, tolerance)? {
                residual = residual.max(own);
            } else {
                problem.equations.become_constant();
            }
            shared = problem.equations.curvature.clone().filter(|_| is_quadratic);
        }
        Ok(residual)
    }

    fn sites(&self, problem: usize) -> &[Site] {
        &self.problems[problem].equations.sites
    }

    /// An answer for each problem.
    fn each<T>(&self, point: Point, question: impl Fn(&Summary) -> T) -> Vec<T> {
        let (Task { objective, features, .. }, share) =
            (self.task, point.patterns / self.classes.len() as f64);
        let answer = |problem| {
            question(&Summary { sites: self.sites(problem), patterns: &|_| share, objective, features })
        };
        (0..self.problems.len()).map(answer).collect()
    }

    fn averages(&self, point: Point, measures: &[Observable], purpose: Purpose) -> Result<Averages> {
        let Task { data, objective, response, is_detailed, .. } = self.task;
        let tied = self.each(point, |summary| summary.tied_score());
        let solved = self
            .problems
            .iter()
            .zip(tied)
            .filter_map(|(own, tied)| Some((&own.equations, own.equations.curvature.as_ref()?, tied)));
        let draws = Draws::new(
            &self.geometry,
            solved,
            (objective.loss, response.has_kink()),
            &self.classes,
            point.patterns as usize,
        )?;
        let (classes, class_count, accuracy) = (&self.classes, data.class_count(), &self.task.accuracy());
        Averaging { classes, class_count, measures, accuracy, is_detailed }.run(draws, purpose)
    }

    fn of_regression(&self, point: Point, summary: &Summary, residual: f64) -> DataPrediction {
        let (unit, sites, deviation) =
            (self.task.data.target_unit(), self.sites(0), self.task.data.target_moments().1);
        let (errors, status) = summary.regression(deviation);
        let variations = [0, 1].map(|kind| {
            let mean = |power| {
                sites.iter().map(|site| site.residuals()[kind].powi(power)).sum::<f64>() / sites.len() as f64
            };
            (mean(2) / mean(1).powi(2) - 1.0).max(0.0).sqrt()
        });
        let accuracy = Accuracy { variations, ..self.task.accuracy() };
        let found = DataPrediction::new(point, unit.restored_errors(errors), (residual, status), accuracy);
        let explained = errors.get(Observable::TrainMse).map(|mse| 1.0 - mse / deviation.powi(2));
        let row = |site: &Site| RowPrediction {
            score: unit.restored(self.level + site.mean),
            deviation: unit.scale * site.deviation,
            taken_for: None,
        };
        let by_row = sites.iter().filter(|_| self.task.is_detailed).map(row).collect();
        DataPrediction { trained: found.trained.with(Observable::R2, explained), by_row, ..found }
    }

    /// Only `auc` and `f1` need draws, and a forecast's measures on the training set.
    fn of_two_classes(
        &self,
        point: Point,
        summary: &Summary,
        residual: f64,
        purpose: Purpose,
    ) -> Result<DataPrediction> {
        let measures = self.measures(purpose);
        let drawn: Vec<Observable> =
            measures.iter().copied().filter(|own| matches!(own, Observable::Auc | Observable::F1)).collect();
        let only_drawn = |all: Observables| {
            drawn.iter().fold(Observables::default(), |some, &own| some.with(own, all.get(own)))
        };
        let needs_training =
            purpose == Purpose::Forecast && measures.iter().any(|&own| own != Observable::EpsG);
        let averages = (!drawn.is_empty() || needs_training)
            .then(|| self.averages(point, measures, purpose))
            .transpose()?;
        let [means, standard_errors, trained] = averages.map_or_else(Default::default, |own| {
            [only_drawn(own.means), only_drawn(own.standard_errors), own.trained]
        });
        let observables = summary.classifier(measures).with_all(means);
        let found =
            DataPrediction::new(point, observables, (residual, summary.status()), self.task.accuracy());
        let row = |site: &Site| RowPrediction {
            score: site.label * site.mean,
            deviation: site.deviation,
            taken_for: None,
        };
        Ok(DataPrediction {
            standard_errors,
            trained: trained.with_all(found.trained),
            confusion: Some(summary.confusion()),
            error_by_row: self.sites(0).iter().map(Site::error).collect(),
            by_row: self.sites(0).iter().filter(|_| self.task.is_detailed).map(row).collect(),
            ..found
        })
    }

    fn of_several_classes(&self, point: Point, residual: f64, purpose: Purpose) -> Result<DataPrediction> {
        let mut measures = self.measures(purpose).to_vec();
        measures.extend((!matches!(purpose, Purpose::Search(_))).then_some(Observable::EpsG));
        let Averages { means, standard_errors, trained, confusion, chances } =
            self.averages(point, &measures, purpose)?;
        // One class without a plane of its own leaves the others to decide.
        let statuses = self.each(point, |summary| summary.status());
        let count = |status| statuses.iter().filter(|&&own| own == status).count();
        let status = match (count(Status::Constant), count(Status::Ok)) {
            (constant, _) if constant == statuses.len() => Status::Constant,
            (_, solved) if 2 * solved < statuses.len() && count(Status::BiasUndetermined) > 0 => {
                Status::BiasUndetermined
            }
            _ => Status::Ok,
        };
        let (rows, listed) = (self.classes.len(), chances.len() / statuses.len());
        let row = |i: usize| {
            let (site, own) =
                (&self.sites(self.classes[i] as usize)[i], chances[i..].iter().step_by(rows).enumerate());
            let taken_for = own.rev().max_by(|a, b| a.1.total_cmp(b.1)).map(|most| most.0);
            RowPrediction { score: site.mean, deviation: site.deviation, taken_for }
        };
        Ok(DataPrediction {
            standard_errors,
            trained,
            confusion: Some(confusion),
            constant_classes: self.each(point, |summary| summary.tied_score()).into_iter().flatten().count(),
            error_by_row: (0..listed).map(|i| 1.0 - chances[self.classes[i] as usize * rows + i]).collect(),
            by_row: (0..listed).map(row).collect(),
            ..DataPrediction::new(point, means, (residual, status), self.task.accuracy())
        })
    }

    fn measures(&self, purpose: Purpose) -> &'a [Observable] {
        if let Purpose::Search(_) = purpose { &self.task.measures[..1] } else { self.task.measures }
    }
}

impl Solve for Problems<'_> {
    fn solve(&mut self, point: Point, purpose: Purpose) -> Result<DataPrediction> {
        let residual = self.converge(point, purpose.tolerance())?;
        match self.task.data.class_count() {
            0 => Ok(self.each(point, |summary| self.of_regression(point, summary, residual)).swap_remove(0)),
            2 => self
                .each(point, |summary| self.of_two_classes(point, summary, residual, purpose))
                .swap_remove(0),
            _ => self.of_several_classes(point, residual, purpose),
        }
    }

    fn forget(&mut self) {
        self.problems.iter_mut().for_each(|problem| problem.last = None);
    }
}
