//! Trains any learner. Those that choose C take the candidate with the fewest errors in a cross-validation, or left out.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use smc_core::kinds::LearnerKind;
use smc_core::loss::error_of;
use smc_core::{Learner, Loss, Objective};

use crate::data::Rng;
use crate::measure::Measure;
use crate::solver::{Design, Failure, Fit, Path, Rotation, Settings, Solved, Units};

/// How many candidates cover one scale of features: from 10⁻³ to 10⁴, for rows of unit length.
const CANDIDATES: usize = 15;
/// The most decades by which the smallest feature can lengthen that list.
const MAX_EXTRA_DECADES: f64 = 40.0;
/// A C that cannot be certified also rules out those within this factor below it, since each failure takes long.
const RETREAT: f64 = 20.0;

/// The candidates for C, in half decades. They go on until C is large for the smallest features too.
pub fn grid_of_c(design: &Design, loss: Loss) -> Vec<f64> {
    // The nearest power of ten, so that the grid does not wander from one training set to the next.
    let unit = (design.heaviest() * design.scales.row_square).log10().round()
        + Units::of(design, loss).curvature.log10().round();
    let extra =
        (design.scales.row_square / design.scales.least).log10().floor().clamp(0.0, MAX_EXTRA_DECADES);
    (0..CANDIDATES + 2 * extra as usize).map(|i| 10f64.powf(0.5 * i as f64 - 3.0 - unit)).collect()
}

/// One learner, from a cold start.
pub fn fit_once(design: &Design, loss: Loss, settings: &Settings, learner: Learner) -> Solved<Fit> {
    let mut selection = Selection::new(design, Objective::of(loss), settings, Rng::seed_from_u64(0));
    selection.train_at(selection.c_of(learner)?)
}

/// Trains several learners on one set, and shares the work between them.
pub struct Selection<'a> {
    design: &'a Design,
    objective: Objective,
    settings: &'a Settings,
    shuffler: Rng,
    path: Path<'a>,
}

impl<'a> Selection<'a> {
    pub fn new(design: &'a Design, objective: Objective, settings: &'a Settings, shuffler: Rng) -> Self {
        Self { design, objective, settings, shuffler, path: Path::new(design, objective.loss, settings) }
    }

    /// `None` for the hard margin.
    pub fn c_of(&self, learner: Learner) -> Solved<Option<f64>> {
        Ok(match learner.kind() {
            LearnerKind::Soft(c) => Some(c),
            LearnerKind::CrossValidated(_) | LearnerKind::LeaveOneOut => {
                Some(best(self.errors_by_c(learner)?))
            }
            LearnerKind::Msp => None,
            LearnerKind::Optimal | LearnerKind::Bayes | LearnerKind::Gibbs => {
                unreachable!("the runner refuses what only theory has")
            }
        })
    }

    pub fn train_at(&mut self, c: Option<f64>) -> Solved<Fit> {
        match c {
            Some(c) => self.path.soft_margin(c),
            None => self.path.hard_margin(),
        }
    }

    /// Each candidate for C, with its errors, or another [`Measure`], on the held-out folds, or else left out.
    pub fn errors_by_c(&self, learner: Learner) -> Solved<Vec<(f64, f64)>> {
        // So many solves repay the rotation, which leaves only as many features as patterns.
        let stays_sparse = self.design.sparse().is_some() && learner != Learner::LeaveOneOut;
        let rotation = (self.design.is_wide() && self.design.can_rotate() && !stays_sparse)
            .then(|| Rotation::new(self.design, self.settings))
            .transpose()?;
        let design = rotation.as_ref().map_or(self.design, |rotation| &rotation.design);
        let mut candidates: Vec<(f64, f64)> =
            grid_of_c(self.design, self.objective.loss).into_iter().map(|c| (c, 0.0)).collect();
        let measure = Measure::new(self.design, self.objective.measure);
        if let Learner::CrossValidated(folds) = learner {
            for (held_out, kept) in stratified(&design.labels, folds, self.shuffler.clone()) {
                let part = design.subset(&kept);
                let mut path = Path::new(&part, self.objective.loss, self.settings);
                add_errors(&mut candidates, |c| {
                    Ok(measure.of(fields_of(&path.soft_margin(c)?, design, &held_out), &held_out))
                })?;
            }
        } else {
            let (mut path, all) =
                (Path::new(design, self.objective.loss, self.settings), design.rows().indices());
            add_errors(&mut candidates, |c| Ok(measure.of(path.fields_left_out(c)?, &all)))?;
        }
        Ok(candidates)
    }
}

/// The candidate with the fewest errors. Of several, the smallest.
pub fn best(candidates: Vec<(f64, f64)>) -> f64 {
    candidates.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1.0, |best| best.0)
}

/// Trains at the [`best`] candidate that can be certified on the whole set.
///
/// Without noise, a regression's errors fall with C for ever, and a kernel's expansion cannot follow it so far.
pub fn best_certified<T>(
    mut candidates: Vec<(f64, f64)>,
    mut train: impl FnMut(f64) -> Solved<T>,
) -> Solved<T> {
    loop {
        let c = best(candidates.clone());
        candidates.retain(|candidate| candidate.0 < c / RETREAT);
        match train(c) {
            Err(Failure::NotConverged { .. }) if !candidates.is_empty() => {}
            other => return other,
        }
    }
}

/// Adds to each candidate's errors. Past the usual ones, the first that cannot be certified ends the list.
pub fn add_errors(
    candidates: &mut Vec<(f64, f64)>,
    mut errors: impl FnMut(f64) -> Solved<f64>,
) -> Solved<()> {
    for i in 0..candidates.len() {
        match errors(candidates[i].0) {
            Err(Failure::NotConverged { .. }) if i >= CANDIDATES => {
                candidates.truncate(i);
                break;
            }
            other => candidates[i].1 += other?,
        }
    }
    Ok(())
}

/// For each fold, the patterns held out and those kept. Each class is shuffled, and dealt out in turn.
pub fn stratified(
    labels: &[f64],
    folds: usize,
    mut shuffler: Rng,
) -> impl Iterator<Item = (Vec<u32>, Vec<u32>)> {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.shuffle(&mut shuffler);
    order.sort_by(|&i, &j| labels[i].total_cmp(&labels[j]));
    let mut fold_of = vec![0; labels.len()];
    order.into_iter().enumerate().for_each(|(place, i)| fold_of[i] = place % folds);
    (0..folds).map(move |fold| (0..fold_of.len() as u32).partition(|&i| fold_of[i as usize] == fold))
}

/// The aligned fields of some patterns that `fit` was not trained on.
pub fn fields_of(fit: &Fit, design: &Design, which: &[u32]) -> Vec<f64> {
    let field = |i: usize| design.product(i, &fit.weights) + design.labels[i] * fit.bias;
    which.iter().map(|&i| field(i as usize)).collect()
}

/// The share of errors among these aligned fields.
pub fn mean_error(fields: &[f64]) -> f64 {
    fields.iter().map(|&h| error_of(h)).sum::<f64>() / fields.len() as f64
}

#[cfg(test)]
mod tests {
    use smc_core::{AttackNorm, Model};

    use super::*;
    use crate::data::{Streams, inputs_of};

    #[test]
    fn folds_share_out_each_class_and_follow_the_seed() {
        let labels: Vec<f64> = (0..40).map(|i| if i % 4 == 0 { 1.0 } else { -1.0 }).collect();
        let folds = |seed| stratified(&labels, 2, Rng::seed_from_u64(seed)).collect::<Vec<_>>();
        for (held_out, kept) in folds(1) {
            let positives = held_out.iter().filter(|&&i| labels[i as usize] > 0.0).count();
            assert_eq!((positives, held_out.len(), kept.len()), (5, 20, 20));
        }
        assert!(folds(1) == folds(1) && folds(1) != folds(2));
    }

    #[test]
    fn the_estimate_follows_true_leave_one_out() {
        let losses =
            [Loss::Square, Loss::Logistic, Loss::SQUARED_HINGE, Loss::slack(1.5).unwrap(), Loss::HINGE];
        for (loss, has_bias) in losses.into_iter().flat_map(|loss| [(loss, false), (loss, true)]) {
            let model = Model::builder().loss(loss).bias(has_bias).noise(0.05).build().unwrap();
            let (mut same_verdict, mut excess_errors, mut worst) = (0, 0, 0f64);
            for trial in 0..6 {
                let source = inputs_of(&model, 40).unwrap().source().unwrap();
                let sample = source.draw(100, &mut Streams::new(1, 40, 100, trial)).unwrap();
                let design = sample.design();
                let estimates = Path::new(design, loss, &Settings::default()).fields_left_out(2.0).unwrap();
                for (i, estimate) in (0..100).zip(estimates) {
                    let rest = design.subset(&(0..100).filter(|&j| j != i).collect::<Vec<_>>());
                    let fit = fit_once(&rest, loss, &Settings::default(), Learner::Soft(2.0)).unwrap();
                    let exact = fields_of(&fit, design, &[i])[0];
                    same_verdict += usize::from((estimate > 0.0) == (exact > 0.0));
                    excess_errors += i32::from(estimate <= 0.0) - i32::from(exact <= 0.0);
                    worst = worst.max((estimate - exact).abs());
                }
            }
            // Of 600 patterns. The hinge's margin set is small, so its estimate is the roughest.
            let (least_same, most_excess) = if loss == Loss::HINGE { (540, 24) } else { (582, 12) };
            assert!(
                same_verdict >= least_same && excess_errors.abs() <= most_excess,
                "{loss}: {same_verdict}, {excess_errors}"
            );
            assert!(
                loss != Loss::Square || worst < 1e-4,
                "the estimate is exact for the square loss, not off by {worst}"
            );
        }
    }

    #[test]
    fn the_estimate_follows_true_leave_one_out_under_attack() {
        for (norm, has_bias) in
            [(AttackNorm::Two, false), (AttackNorm::Two, true), (AttackNorm::Infinity, true)]
        {
            let (loss, settings) = (Loss::Logistic, Settings::default());
            let model =
                Model::builder().loss(loss).bias(has_bias).attack(0.3).attack_norm(norm).build().unwrap();
            let source = inputs_of(&model, 30).unwrap().source().unwrap();
            let sample = source.draw(90, &mut Streams::new(1, 30, 90, 0)).unwrap();
            let (design, mut path) = (sample.design(), Path::new(sample.design(), loss, &settings));
            let (trained, estimates) =
                (path.soft_margin(3.0).unwrap().fields, path.fields_left_out(3.0).unwrap());
            let (mut missed, mut moved) = (0.0, 0.0);
            for i in 0..90 {
                let rest = design.subset(&(0..90).filter(|&j| j != i).collect::<Vec<_>>());
                let exact =
                    fields_of(&fit_once(&rest, loss, &settings, Learner::Soft(3.0)).unwrap(), design, &[i])
                        [0];
                missed += (estimates[i as usize] - exact).abs();
                moved += (trained[i as usize] - exact).abs();
            }
            // One step cannot know which weights would come to 0, or leave it.
            let allowed = if norm == AttackNorm::Two { 0.05 } else { 0.1 };
            assert!(missed < allowed * moved, "{norm}: {missed} of {moved}");
        }
    }
}
