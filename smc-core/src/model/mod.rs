//! How the data are made, and which loss the student minimises.

mod attack;
mod channel;
mod combinations;
mod features;
mod kernel;
mod objective;
mod orders;
mod rule;
mod spectrum;
mod target;

pub use attack::AttackNorm;
pub use channel::Channel;
pub use features::{Activation, RandomFeatures};
pub use kernel::Kernel;
pub use objective::Objective;
pub use rule::Rule;
pub use spectrum::{Block, Spectrum};
pub use target::{LabelKind, NormalMoments, Target};

use crate::numeric::Population;
use crate::{Error, Learner, Loss, Observable, Observables, Result};

/// The distribution of the inputs, and the features that the student sees.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub enum Inputs {
    /// Independent Gaussian components of variance 1/N.
    #[default]
    Isotropic,
    /// Independent Gaussian components whose variances differ from block to block.
    Anisotropic(Spectrum),
    /// Uniform on {−1, 1}ᴺ, seen through a kernel.
    Kernel(Kernel),
    /// Isotropic, and seen through random features.
    Features(RandomFeatures),
}

/// A validated learning problem. The default is the linear rule with the hinge loss.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    rule: Rule,
    objective: Objective,
    noise: f64,
    gap: f64,
    inputs: Inputs,
    channel: Channel,
    sparsity: f64,
    target: Option<Target>,
    test_attack: Option<f64>,
    is_calibrated: bool,
}

impl Default for Model {
    fn default() -> Self {
        Self {
            rule: Rule::default(),
            objective: Objective::default(),
            noise: 0.0,
            gap: 0.0,
            inputs: Inputs::default(),
            channel: Channel::default(),
            sparsity: 1.0,
            target: None,
            test_attack: None,
            is_calibrated: false,
        }
    }
}

impl Model {
    /// The widest gap. It rejects 99.9% of the inputs.
    pub const MAX_GAP: f64 = 3.29;
    /// The largest class weight, and one over the least.
    pub const MAX_WEIGHT: f64 = 1e6;
    /// The least share of a teacher's weights that may be other than zero.
    pub const MIN_SPARSITY: f64 = 1e-6;

    /// Starts from the default model.
    pub fn builder() -> ModelBuilder {
        Self::default().to_builder()
    }

    /// Starts from this model.
    pub fn to_builder(&self) -> ModelBuilder {
        ModelBuilder(self.clone())
    }

    /// The teacher's rule.
    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    /// The student's loss.
    pub fn loss(&self) -> Loss {
        self.objective.loss
    }

    /// What the student minimises.
    #[doc(hidden)]
    pub fn objective(&self) -> Objective {
        self.objective
    }

    /// The probability that a label is flipped, in training and in testing.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    /// Inputs whose teacher field has |s| below this never occur.
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// Whether the student has a bias.
    pub fn has_bias(&self) -> bool {
        self.objective.bias
    }

    /// The inputs.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// How the label goes with the teacher's field.
    pub fn channel(&self) -> Channel {
        self.channel
    }

    /// The factor on the loss of a pattern with this label: W for +1, and otherwise 1.
    pub fn class_weight(&self, label: f64) -> f64 {
        self.objective.class_weight(label)
    }

    /// θ in the penalty θ|w|₁ + ½(1 − θ)|w|².
    pub fn l1(&self) -> f64 {
        self.objective.l1
    }

    /// F, the share of the teacher's weights that are not zero.
    pub fn sparsity(&self) -> f64 {
        self.sparsity
    }

    /// The labels, if this is a regression.
    pub fn target(&self) -> Option<&Target> {
        self.target.as_ref()
    }

    /// E, the strength of the attack on the training inputs.
    pub fn attack(&self) -> f64 {
        self.objective.attack
    }

    /// The strength of the attack under which `eps_adv` is measured, if it is.
    pub fn test_attack(&self) -> Option<f64> {
        self.test_attack.or((self.attack() > 0.0).then_some(self.attack()))
    }

    /// The norm of both attacks.
    pub fn attack_norm(&self) -> AttackNorm {
        self.objective.attack_norm
    }

    /// What the choice of C minimises, if that is not ε_g, or a regression's `excess`.
    pub fn measure(&self) -> Option<Observable> {
        self.objective.measure
    }

    /// Whether `log_loss` and `brier` are reported.
    pub fn has_calibration(&self) -> bool {
        self.is_calibrated || matches!(self.measure(), Some(Observable::LogLoss | Observable::Brier))
    }

    /// The kernel, if there is one.
    pub fn kernel(&self) -> Option<&Kernel> {
        match &self.inputs {
            Inputs::Kernel(kernel) => Some(kernel),
            Inputs::Isotropic | Inputs::Anisotropic(_) | Inputs::Features(_) => None,
        }
    }

    /// Whether the theory has a form for each finite N, beside the limit N → ∞.
    pub fn has_finite_size_theory(&self) -> bool {
        match self.inputs {
            Inputs::Kernel(_) => true,
            Inputs::Isotropic | Inputs::Anisotropic(_) | Inputs::Features(_) => false,
        }
    }

    /// L in M = αNᴸ.
    pub fn scale(&self) -> usize {
        match &self.inputs {
            Inputs::Kernel(kernel) => kernel.scale(),
            Inputs::Isotropic | Inputs::Anisotropic(_) | Inputs::Features(_) => 1,
        }
    }

    /// Into how many orders the overlap is split, from order 0. Only a kernel has any.
    pub fn orders(&self) -> usize {
        match &self.inputs {
            Inputs::Kernel(kernel) => kernel.orders(),
            Inputs::Isotropic | Inputs::Anisotropic(_) | Inputs::Features(_) => 0,
        }
    }

    /// Fails, with the reason, if this learner does not combine with the model.
    pub fn admits(&self, learner: Learner) -> Result<()> {
        combinations::check(self, Some(learner))
    }

    /// The model as it is realised in `dimension` dimensions.
    ///
    /// A kernel gets its finite-N spectrum. Random features, a sparse teacher's weights and blocks come in whole numbers, and a block
    /// that is too small for a feature of its own joins its neighbour.
    pub fn at_dimension(&self, dimension: usize) -> Result<Self> {
        if dimension == 0 {
            return Err(Error::invalid("N", 0, "a whole number, 1 or more"));
        }
        let inputs = match &self.inputs {
            Inputs::Isotropic => Inputs::Isotropic,
            Inputs::Anisotropic(spectrum) => Inputs::Anisotropic(spectrum.at_dimension(dimension)?),
            Inputs::Kernel(kernel) => Inputs::Kernel(kernel.at_dimension(dimension)?),
            Inputs::Features(features) => Inputs::Features(features.at_dimension(dimension)?),
        };
        let teachers = (self.sparsity * dimension as f64).round();
        let allowed = format!("enough for one weight at N = {dimension}");
        Error::require("sparsity", self.sparsity, teachers >= 1.0, &allowed)?;
        Ok(Self { inputs, sparsity: teachers / dimension as f64, ..self.clone() })
    }

    /// The blocks of features. A kernel has one for each order, from order 0.
    pub fn blocks(&self) -> Result<Vec<Block>> {
        match &self.inputs {
            Inputs::Isotropic => Ok(vec![Block::new(1.0, 1.0, 1.0)?]),
            Inputs::Anisotropic(spectrum) => Ok(spectrum.blocks().to_vec()),
            Inputs::Kernel(kernel) => kernel.blocks(),
            Inputs::Features(features) => features.blocks(),
        }
    }

    /// The number of patterns that α = 1 stands for: N, or Nᴸ for a kernel at scale L.
    pub fn patterns_per_alpha(&self, dimension: usize) -> f64 {
        (dimension as f64).powi(self.scale() as i32)
    }

    /// ⟨γ⟩ = E(sτ), the mean stability of the teacher's own direction.
    pub fn mean_stability(&self) -> f64 {
        Population::folded(self).mean_stability()
    }

    /// ε_g of a student whose field is m·s + σ·η + b, for the teacher's field s and a normal η.
    ///
    /// For an overlap R, take m = R and σ = √(1 − R²). Small values keep their relative accuracy.
    /// The result is NaN if an argument is not finite, and for a regression.
    pub fn generalization_error(&self, m: f64, sigma: f64, b: f64) -> f64 {
        if !(m.is_finite() && sigma.is_finite() && b.is_finite()) || self.target.is_some() {
            return f64::NAN;
        }
        let population = if b == 0.0 { Population::folded(self) } else { Population::by_label(self) };
        population.error(m, sigma.abs(), b)
    }

    /// What the same student is worth on fresh inputs: a classifier's errors and any calibration, or a regression's errors.
    pub fn on_fresh_inputs(&self, m: f64, sigma: f64, b: f64) -> Observables {
        let sigma = sigma.abs();
        match &self.target {
            _ if !(m.is_finite() && sigma.is_finite() && b.is_finite()) => Observables::default(),
            Some(target) => target
                .square_errors(target.moments().slope - m, sigma, b)
                .with(Observable::Mae, target.absolute_error(m, sigma, b)),
            None => {
                let population = Population::for_errors(self, b != 0.0);
                let errors = Observables::default().with_errors(population.errors(m, sigma, b));
                if self.has_calibration() {
                    errors.with_calibration(population.calibration(m, sigma, b))
                } else {
                    errors
                }
            }
        }
    }
}

/// Collects the parts of a [`Model`], and checks that they fit together.
#[derive(Debug, Clone)]
#[must_use]
pub struct ModelBuilder(Model);

impl ModelBuilder {
    /// Sets the teacher's rule.
    pub fn rule(self, rule: Rule) -> Self {
        Self(Model { rule, ..self.0 })
    }

    /// Sets the loss, the penalty, the bias and the class weight at once.
    #[doc(hidden)]
    pub fn objective(self, objective: Objective) -> Self {
        Self(Model { objective, ..self.0 })
    }

    /// Sets the student's loss.
    pub fn loss(self, loss: Loss) -> Self {
        let objective = Objective { loss, ..self.0.objective };
        self.objective(objective)
    }

    /// Flips each label with this probability, up to ½, where the labels are random.
    pub fn noise(self, noise: f64) -> Self {
        Self(Model { noise, ..self.0 })
    }

    /// Removes the inputs whose teacher field has |s| below `gap`.
    pub fn gap(self, gap: f64) -> Self {
        Self(Model { gap, ..self.0 })
    }

    /// Gives the student a bias, which is not regularised.
    pub fn bias(self, bias: bool) -> Self {
        let objective = Objective { bias, ..self.0.objective };
        self.objective(objective)
    }

    /// Sets the inputs.
    pub fn inputs(self, inputs: Inputs) -> Self {
        Self(Model { inputs, ..self.0 })
    }

    /// Makes the teacher soft, or replaces its rule by two clusters.
    pub fn channel(self, channel: Channel) -> Self {
        Self(Model { channel, ..self.0 })
    }

    /// Multiplies the loss of the patterns that are labelled +1.
    pub fn weight(self, weight: f64) -> Self {
        let objective = Objective { weight, ..self.0.objective };
        self.objective(objective)
    }

    /// Makes the penalty θ|w|₁ + ½(1 − θ)|w|², for a θ from 0 to 1.
    pub fn l1(self, l1: f64) -> Self {
        let objective = Objective { l1, ..self.0.objective };
        self.objective(objective)
    }

    /// Leaves this share of the teacher's weights other than zero. Only an L1 penalty can make use of that.
    pub fn sparsity(self, sparsity: f64) -> Self {
        Self(Model { sparsity, ..self.0 })
    }

    /// Makes it a regression on these labels. Its loss must then be one for residuals, such as [`Loss::Square`].
    pub fn target(self, target: impl Into<Option<Target>>) -> Self {
        Self(Model { target: target.into(), ..self.0 })
    }

    /// Trains against an adversary of this strength.
    pub fn attack(self, attack: f64) -> Self {
        let objective = Objective { attack, ..self.0.objective };
        self.objective(objective)
    }

    /// Measures `eps_adv` under an attack of this strength. By default it is that of the training.
    pub fn test_attack(self, strength: impl Into<Option<f64>>) -> Self {
        Self(Model { test_attack: strength.into(), ..self.0 })
    }

    /// Sets the norm of both attacks.
    pub fn attack_norm(self, attack_norm: AttackNorm) -> Self {
        let objective = Objective { attack_norm, ..self.0.objective };
        self.objective(objective)
    }

    /// Makes C_opt, and a C that is chosen from the data, minimise `balanced_error`, `log_loss` or `brier`.
    pub fn measure(self, measure: impl Into<Option<Observable>>) -> Self {
        let objective = Objective { measure: measure.into(), ..self.0.objective };
        self.objective(objective)
    }

    /// Reports `log_loss` and `brier`, which need the logistic loss.
    pub fn calibration(self, is_calibrated: bool) -> Self {
        Self(Model { is_calibrated, ..self.0 })
    }

    /// Validates the model.
    pub fn build(self) -> Result<Model> {
        let model = self.0;
        Error::require(
            "noise",
            model.noise,
            (0.0..=0.5).contains(&model.noise),
            "a probability from 0 to 0.5",
        )?;
        let allowed =
            format!("a number from 0 to {}; a wider gap rejects over 99.9% of the inputs", Model::MAX_GAP);
        Error::require("gap", model.gap, (0.0..=Model::MAX_GAP).contains(&model.gap), &allowed)?;
        model.channel.validated()?;
        model.objective.validated()?;
        Error::within("sparsity", model.sparsity, Model::MIN_SPARSITY, 1.0)?;
        Error::within("test-attack", model.test_attack.unwrap_or(0.0), 0.0, AttackNorm::MAX_STRENGTH)?;
        combinations::check(&model, None)?;
        if model.is_calibrated {
            model.objective.require_chances()?;
        }
        Ok(model)
    }
}
