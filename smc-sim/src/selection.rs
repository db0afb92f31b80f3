//! Trains any learner, among them those that choose C from the data.

use smc_core::{Error, Learner, Loss, Result};

use crate::solver::{Design, Fit, Solver, Trainer};

/// The candidates for C, in half decades from 10⁻³ to 10⁴, for rows of unit length.
fn candidates(design: &Design) -> Vec<f64> {
    // The nearest power of ten, so that the grid does not wander from one training set to the next.
    let unit = design.row_square().log10().round();
    (-6..=8).map(|i| 10f64.powf(0.5 * f64::from(i) - unit)).collect()
}

/// Refuses a learner that cannot be trained on `count` patterns.
pub fn check(learner: Learner, loss: Loss, solver: Solver, count: usize) -> Result<()> {
    match learner.validated()? {
        Learner::Msp => Ok(()),
        Learner::CrossValidated(folds) if folds > count => Err(Error::invalid(
            "C",
            format!("cv:{folds}"),
            format!("at most one fold for each of the {count} patterns"),
        )),
        Learner::Soft(_) | Learner::CrossValidated(_) | Learner::LeaveOneOut => solver.check(loss),
        Learner::Optimal => {
            Err(Error::Unsupported("C_opt comes from theory: compute it first, and pass the number".into()))
        }
        _ => Err(Error::Unsupported(
            "the Bayes optimum exists in theory only; there is nothing to train".into(),
        )),
    }
}

/// Trains several learners on one set, and shares the work between them.
pub struct Tutor<'a> {
    design: &'a Design,
    loss: Loss,
    solver: Solver,
    trainer: Trainer<'a>,
}

impl<'a> Tutor<'a> {
    pub fn new(design: &'a Design, loss: Loss, solver: Solver) -> Self {
        Self { design, loss, solver, trainer: Trainer::new(design, loss, solver) }
    }

    /// The classifier, and its C unless it is the hard margin.
    pub fn train(&mut self, learner: Learner) -> Result<(Fit, Option<f64>)> {
        let c = match learner {
            Learner::Soft(c) => c,
            Learner::CrossValidated(folds) => self.fewest(&self.held_out_errors(folds)?),
            Learner::LeaveOneOut => self.fewest(&self.left_out_errors()?),
            _ => return Ok((self.trainer.hard_margin()?, None)),
        };
        Ok((self.trainer.soft_margin(c)?, Some(c)))
    }

    /// The candidate with the fewest errors. Of several, the smallest.
    fn fewest(&self, errors: &[usize]) -> f64 {
        candidates(self.design)
            .into_iter()
            .zip(errors)
            .min_by_key(|candidate| candidate.1)
            .map_or(1.0, |best| best.0)
    }

    fn held_out_errors(&self, folds: usize) -> Result<Vec<usize>> {
        let (rows, candidates) = (self.design.rows(), candidates(self.design));
        let mut errors = vec![0; candidates.len()];
        for fold in 0..folds {
            let (held_out, kept): (Vec<u32>, Vec<u32>) =
                rows.indices().iter().partition(|&&i| i as usize % folds == fold);
            let part =
                Design::Features { rows: rows.subset(&kept), has_bias: self.design.bias_column().is_some() };
            let mut trainer = Trainer::new(&part, self.loss, self.solver);
            let mut fields = vec![0.0; held_out.len()];
            for (errors, &c) in errors.iter_mut().zip(&candidates) {
                rows.project(&held_out, &trainer.soft_margin(c)?.point.w, &mut fields);
                *errors += count_errors(&fields);
            }
        }
        Ok(errors)
    }

    fn left_out_errors(&self) -> Result<Vec<usize>> {
        let mut trainer = Trainer::new(self.design, self.loss, self.solver);
        let errors = |c: f64| {
            let point = trainer.soft_margin(c)?.point;
            Ok(count_errors(&trainer.fields_left_out(c, &point)))
        };
        candidates(self.design).into_iter().map(errors).collect()
    }
}

/// A field of exactly zero counts as an error.
pub fn count_errors(fields: &[f64]) -> usize {
    fields.iter().filter(|&&h| h <= 0.0).count()
}

#[cfg(test)]
mod tests {
    use smc_core::Model;

    use super::*;
    use crate::data::{GaussianSource, Streams};

    #[test]
    fn the_estimate_follows_true_leave_one_out() {
        let losses =
            [Loss::Square, Loss::Logistic, Loss::SQUARED_HINGE, Loss::slack(1.5).unwrap(), Loss::HINGE];
        for (loss, has_bias) in losses.into_iter().flat_map(|loss| [(loss, false), (loss, true)]) {
            let model = Model::builder().loss(loss).bias(has_bias).noise(0.05).build().unwrap();
            let (mut same_verdict, mut excess_errors, mut worst) = (0, 0, 0f64);
            for trial in 0..6 {
                let design =
                    GaussianSource::new(&model, 40).unwrap().draw(100, &mut Streams::new(1, 40, 100, trial));
                let mut trainer = Trainer::new(&design, loss, Solver::Auto);
                let point = trainer.soft_margin(2.0).unwrap().point;
                for (i, estimate) in trainer.fields_left_out(2.0, &point).into_iter().enumerate() {
                    let others: Vec<u32> = (0..100).filter(|&j| j != i as u32).collect();
                    let rest = Design::Features { rows: design.rows().subset(&others), has_bias };
                    let w = Trainer::new(&rest, loss, Solver::Auto).soft_margin(2.0).unwrap().point.w;
                    let exact = design.fields(&w)[i];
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
}
