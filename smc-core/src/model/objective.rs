//! What a student minimises, whatever its data: θ|w|₁ + ½(1 − θ)|w|² + C·Σ W·ℓ(h). C is the learner's.
//!
//! Under an attack, each h is lowered by E times a norm of w. In a regression, ℓ takes the residual.

use crate::{AttackNorm, Error, Loss, Model, Observable, Result, Target};

/// The objective of a trial, of the estimator and of both theories.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Objective {
    /// ℓ.
    pub loss: Loss,
    /// θ, from 0 to 1.
    pub l1: f64,
    /// Whether the field has a bias b, which is not penalised.
    pub bias: bool,
    /// W for the label +1. For the other it is 1.
    pub weight: f64,
    /// E, the strength of the attack on the training inputs; 0 for none.
    pub attack: f64,
    /// The norm that limits it.
    pub attack_norm: AttackNorm,
    /// What the choice of C minimises, if that is not the error (a regression's `excess` in theory, or its `mse` on data).
    pub measure: Option<Observable>,
}

impl Default for Objective {
    fn default() -> Self {
        Self::of(Loss::default())
    }
}

impl Objective {
    /// This loss with the ridge penalty, no bias and equal classes.
    pub fn of(loss: Loss) -> Self {
        Self {
            loss,
            l1: 0.0,
            bias: false,
            weight: 1.0,
            attack: 0.0,
            attack_norm: AttackNorm::Two,
            measure: None,
        }
    }

    /// Fails if a part is out of its range, or the measure is none that a model has.
    pub fn validated(self) -> Result<Self> {
        match self.measure {
            None | Some(Observable::BalancedError) => {}
            Some(Observable::LogLoss | Observable::Brier) => self.require_chances()?,
            Some(other) => {
                let allowed = "balanced_error, log_loss or brier; the others are for a data set";
                return Err(Error::invalid("measure", other.name(), allowed));
            }
        }
        Ok(Self {
            loss: self.loss.validated()?,
            weight: Error::within("weight", self.weight, Model::MAX_WEIGHT.recip(), Model::MAX_WEIGHT)?,
            l1: Error::within("l1", self.l1, 0.0, 1.0)?,
            attack: Error::within("attack", self.attack, 0.0, AttackNorm::MAX_STRENGTH)?,
            ..self
        })
    }

    /// Fails unless the measures and the class weight apply to a data set of so many classes. A regression has none.
    pub fn admit_on_data(self, measures: &[Observable], classes: usize) -> Result<()> {
        let (known, task): (&[_], _) = match classes {
            0 => (&Observable::REGRESSION_MEASURES, "a regression"),
            _ => (&Observable::CLASSIFIER_MEASURES, "a classifier"),
        };
        for measure in self.measure.iter().chain(measures) {
            if !known.contains(measure) {
                let names: Vec<_> = known.iter().map(|known| known.name()).collect();
                return Err(Error::invalid(
                    "measure",
                    measure.name(),
                    format!("any of {}, for {task}", names.join(", ")),
                ));
            } else if matches!(measure, Observable::LogLoss | Observable::Brier) {
                self.require_chances()?;
            }
        }
        let allowed = "1 or balanced, since several classes have no positive one";
        Error::require("weight", self.weight, classes <= 2 || self.weight == 1.0, allowed)?;
        let target = (classes == 0).then(Target::linear);
        Model::builder().objective(Self { measure: None, ..self }).target(target).build().map(drop)
    }

    /// Fails unless the student's field is the log-odds of the label +1.
    pub fn require_chances(self) -> Result<()> {
        let reason =
            "log_loss and brier need the logistic loss, since no other makes the field a label's log-odds";
        if self.loss == Loss::Logistic { Ok(()) } else { Err(Error::Unsupported(reason.into())) }
    }

    /// W for a pattern with this label.
    pub fn class_weight(self, label: f64) -> f64 {
        if label > 0.0 { self.weight } else { 1.0 }
    }
}
