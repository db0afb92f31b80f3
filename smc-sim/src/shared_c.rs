//! The choice of one C for all the classifiers of several classes, by a measure of their joint prediction.

use smc_core::{Dataset, Learner, Observable, Scores};

use crate::data::{Centring, Rng};
use crate::multiclass::{Multiclass, Subproblem, Tally, classes_among};
use crate::selection::{add_errors, grid_of_c, stratified};
use crate::solver::{Path, Solved};
use crate::trial::Trainer;

/// Sums over the folds are rounded to this part of the total weight, so that equal counts of errors tie.
const RESOLUTION: f64 = 1e-12;

/// The `rows` of a data set, all with a weight above 0.
#[derive(Clone, Copy)]
pub struct SharedC<'a> {
    pub data: &'a Dataset,
    pub rows: &'a [usize],
    pub centring: &'a Centring,
    pub multiclass: Multiclass,
    pub trainer: &'a Trainer,
}

impl SharedC<'_> {
    /// Each candidate for C, with the measure's shortfall on the held-out folds, or else left out.
    pub fn errors_by_c(&self, learner: Learner, shuffler: &Rng) -> Solved<Vec<(f64, f64)>> {
        let Self { data, rows, centring, .. } = *self;
        let (_, labels) = Subproblem { positive: 0, negative: None }.labelled(data, rows);
        let grid = grid_of_c(&centring.design(data, rows, labels), self.trainer.objective.loss);
        let mut candidates: Vec<(f64, f64)> = grid.into_iter().map(|c| (c, 0.0)).collect();
        if let Learner::CrossValidated(folds) = learner {
            let pick =
                |places: Vec<u32>| places.into_iter().map(|place| rows[place as usize]).collect::<Vec<_>>();
            let classes: Vec<f64> = rows.iter().map(|&row| data.labels()[row]).collect();
            for (held_out, kept) in stratified(&classes, folds, shuffler.clone()) {
                self.add_fold(&mut candidates, &pick(kept), &pick(held_out))?;
            }
        } else {
            self.add_fold(&mut candidates, rows, rows)?;
        }
        let unit = RESOLUTION * rows.iter().map(|&row| self.weight_in_test(row)).sum::<f64>();
        Ok(candidates.into_iter().map(|(c, errors)| (c, (errors / unit).round())).collect())
    }

    /// A class weight shapes the training, and is no part of a measure.
    fn weight_in_test(&self, row: usize) -> f64 {
        self.data
            .weights()
            .map_or(1.0, |weights| weights[row] / self.data.class_weight(self.data.class_of(row)))
    }

    /// Trains on `kept`, and measures on `tested`. A row that is in both has its field as if it were left out.
    fn add_fold(&self, candidates: &mut Vec<(f64, f64)>, kept: &[usize], tested: &[usize]) -> Solved<()> {
        let (Self { data, centring, trainer, .. }, class_count) = (*self, self.data.class_count());
        let mut tallies = vec![Tally::new(class_count, tested.len()); candidates.len()];
        for subproblem in self.multiclass.subproblems(class_count) {
            let (own, labels) = subproblem.labelled(data, kept);
            if let Some(field) = Subproblem::foregone_field(&labels) {
                tallies.iter_mut().for_each(|tally| tally.add(subproblem, 0, &vec![field; tested.len()]));
                continue;
            }
            let design = centring.design(data, &own, labels);
            let (mut path, mut tallies) =
                (Path::new(&design, trainer.objective.loss, &trainer.settings), tallies.iter_mut());
            add_errors(candidates, |c| {
                let fit = path.soft_margin(c)?;
                let bias = centring.bias_of(&fit);
                let mut fields = vec![0.0; tested.len()];
                data.products(tested.iter().copied(), &fit.weights, &mut fields);
                fields.iter_mut().for_each(|field| *field += bias);
                if kept == tested {
                    for ((row, field), label) in own.iter().zip(path.fields_left_out(c)?).zip(&design.labels)
                    {
                        fields[tested.partition_point(|other| other < row)] = label * field;
                    }
                }
                tallies.next().into_iter().for_each(|tally| tally.add(subproblem, 0, &fields));
                Ok(0.0)
            })?;
        }
        let (classes, weights): (Vec<u32>, Vec<f64>) =
            tested.iter().map(|&row| (data.class_of(row) as u32, self.weight_in_test(row))).unzip();
        let (all, is_trained) = (Vec::from_iter(0..tested.len() as u32), classes_among(data, kept));
        let measure = trainer.objective.measure.unwrap_or(Observable::EpsG);
        for (candidate, tally) in candidates.iter_mut().zip(tallies) {
            let scores = Scores {
                classes: &classes,
                class_count,
                values: &tally.into_scores(&is_trained),
                weights: Some(&weights),
            };
            let found = scores.measured(&all, &[measure]).0.get(measure);
            candidate.1 += found.map_or(0.0, |value| measure.shortfall(value) * weights.iter().sum::<f64>());
        }
        Ok(())
    }
}
