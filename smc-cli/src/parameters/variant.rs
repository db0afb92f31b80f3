//! One model with its kind of learner.

use std::sync::Arc;

use smc_core::kinds::{ChannelKind, InputKind, LearnerKind};
use smc_core::numeric::compact;
use smc_core::{
    Block, Formula, LabelKind, Learner, Loss, Model, Objective, Observable, RandomFeatures, Target,
};
use smc_replica::Approximation;
use smc_sim::Multiclass;

use super::formulas::assignment;
use super::losses;
use super::value::{Examples, Value};
use crate::cell::Record;

/// As a `weight`, the same total for each class.
pub const BALANCED: &str = "balanced";

/// A value of `learner`.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Method {
    #[default]
    SoftMargin,
    Hebb,
    Msp,
    Bayes,
    Gibbs,
}

impl Method {
    const ALL: [Self; 5] = [Self::SoftMargin, Self::Hebb, Self::Msp, Self::Bayes, Self::Gibbs];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|method| method.name() == name)
    }

    pub fn of(learner: Learner) -> Self {
        match learner.kind() {
            LearnerKind::Msp => Self::Msp,
            LearnerKind::Bayes => Self::Bayes,
            LearnerKind::Gibbs => Self::Gibbs,
            LearnerKind::Soft(_)
            | LearnerKind::Optimal
            | LearnerKind::CrossValidated(_)
            | LearnerKind::LeaveOneOut => Self::SoftMargin,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::SoftMargin => "smc",
            Self::Hebb => "hebb",
            Self::Msp => "msp",
            Self::Bayes => "bayes",
            Self::Gibbs => "gibbs",
        }
    }

    /// The learners that it stands for, given the grid of C.
    pub fn learners(self, by_c: &[Learner]) -> &[Learner] {
        match self {
            Self::SoftMargin => by_c,
            Self::Hebb => &[Learner::Soft(0.0)],
            Self::Msp => &[Learner::Msp],
            Self::Bayes => &[Learner::Bayes],
            Self::Gibbs => &[Learner::Gibbs],
        }
    }

    pub fn has_no_loss(self) -> Option<&'static str> {
        match self {
            Self::SoftMargin | Self::Hebb => None,
            Self::Msp => Some("with ⟨learner⟩ msp, which has no loss to weigh"),
            Self::Bayes => Some("with ⟨learner⟩ bayes, which has no loss to weigh"),
            Self::Gibbs => Some("with ⟨learner⟩ gibbs, which has no loss to weigh"),
        }
    }

    /// Whether it comes from the posterior of a teacher, and is not trained.
    pub fn is_inferred(self) -> bool {
        matches!(self, Self::Bayes | Self::Gibbs)
    }
}

/// How C came about, in the words of `C`.
pub fn c_choice(learner: Learner) -> Option<String> {
    match learner.kind() {
        LearnerKind::Soft(_) => Some("given".into()),
        LearnerKind::Optimal => Some("opt".into()),
        LearnerKind::CrossValidated(folds) => Some(format!("cv:{folds}")),
        LearnerKind::LeaveOneOut => Some("loo".into()),
        LearnerKind::Msp | LearnerKind::Bayes | LearnerKind::Gibbs => None,
    }
}

impl Record {
    #[must_use]
    pub fn with_learner(self, learner: Learner) -> Self {
        self.with("learner", Method::of(learner).name()).with("C_choice", c_choice(learner))
    }
}

/// The part of a variant that only a data set has.
#[derive(Debug, Clone, PartialEq)]
pub struct DataModel {
    pub examples: Arc<Examples>,
    pub rbf_gamma: Option<f64>,
    /// Whether that only holds the place of the best G.
    pub seeks_gamma: bool,
    pub approximation: Option<Approximation>,
    pub multiclass: Option<Multiclass>,
    /// Whether each class has the same total weight.
    pub is_balanced: bool,
}

/// One combination of the model's parameters.
#[derive(Debug, Clone, PartialEq)]
pub struct Variant {
    pub model: Model,
    pub learner: Method,
    pub spectrum_name: Option<String>,
    /// With this, only the loss, the penalty, the class weight and the bias of `model` mean anything.
    pub data: Option<DataModel>,
    /// The linear rule, as the point δ = 0 of a sweep.
    pub is_shifted_by_zero: bool,
    /// The parameters that have a column only if they were given.
    pub given: Vec<&'static str>,
    pub measures: Vec<Observable>,
    /// The parameters of its formulas.
    pub assigned: Vec<(String, f64)>,
}

impl Variant {
    /// The model, if its labels are the classes that a teacher gives.
    pub fn with_classes(&self) -> Option<&Model> {
        (self.data.is_none() && self.model.target().is_none()).then_some(&self.model)
    }

    /// That of a model's regression. A data set has its own targets.
    pub fn target(&self) -> Option<&Target> {
        self.model.target().filter(|_| self.data.is_none())
    }

    /// What is trained, with what its C is chosen by.
    pub fn objective(&self) -> Objective {
        let Some(data) = &self.data else { return self.model.objective() };
        // Without a measure, cv and loo would count each error with its weight.
        Objective {
            measure: self.measures.first().copied().or(data.is_balanced.then_some(Observable::EpsG)),
            ..self.model.objective()
        }
    }

    /// What C_opt is the best by, and what a plot draws unless it is told.
    pub fn criterion(&self) -> Observable {
        let is_of_targets = self.data.is_some() && self.model.target().is_some();
        self.measures.first().copied().unwrap_or(if is_of_targets {
            Observable::Mse
        } else {
            self.model.criterion()
        })
    }

    pub fn class_weight(&self) -> Option<Value> {
        let is_balanced = self.data.as_ref().is_some_and(|data| data.is_balanced);
        is_balanced.then(|| BALANCED.into()).or(self.if_given("weight", self.model.class_weight(1.0)))
    }

    pub fn has_rule(&self) -> bool {
        self.with_classes().is_some() && self.clusters().is_none() && self.probability().is_none()
    }

    pub fn probability(&self) -> Option<Formula> {
        if let ChannelKind::Probability(formula) = self.model.channel_kind() { Some(formula) } else { None }
    }

    pub fn outliers(&self) -> Option<LabelKind> {
        Some(self.target()?.outliers())
    }

    pub fn loss_width(&self, parameter: &str) -> Option<Value> {
        Some(losses::width_of(self.loss()?, parameter)?.into())
    }

    pub fn measure_names(&self) -> Option<Value> {
        let names: Vec<_> = self.measures.iter().map(|measure| measure.name()).collect();
        (!names.is_empty()).then(|| names.into())
    }

    /// The value of one of its formulas' parameters.
    pub fn assigned(&self, name: &str) -> Option<f64> {
        self.assigned.iter().find(|own| own.0 == name).map(|own| own.1)
    }

    pub fn assignments(&self) -> Option<Value> {
        let all: Vec<_> =
            self.assigned.iter().map(|(name, value)| assignment(name, compact(*value))).collect();
        (!all.is_empty()).then_some(Value::List(all))
    }

    /// D and P.
    pub fn clusters(&self) -> Option<(f64, f64)> {
        match self.model.channel_kind() {
            ChannelKind::Clusters { separation, balance } => Some((separation, balance)),
            ChannelKind::Sharp
            | ChannelKind::Probit(_)
            | ChannelKind::Logit(_)
            | ChannelKind::Probability(_) => None,
        }
    }

    pub fn random_features(&self) -> Option<RandomFeatures> {
        if let InputKind::Features(features) = self.model.input_kind() { Some(features) } else { None }
    }

    pub fn if_given(&self, name: &str, value: f64) -> Option<Value> {
        self.given.contains(&name).then(|| value.into())
    }

    pub fn kernel(&self) -> Option<Value> {
        match (&self.data, self.model.kernel()) {
            (Some(data), _) if data.seeks_gamma => Some("rbf".into()),
            (Some(data), _) => Some(format!("rbf:{}", compact(data.rbf_gamma?)).into()),
            (None, kernel) => Some(kernel?.name().map_or(kernel?.coefficients().into(), Value::from)),
        }
    }

    pub fn rbf_gamma(&self) -> Option<Value> {
        match &self.data {
            Some(data) if data.seeks_gamma => Some("opt".into()),
            Some(data) => data.rbf_gamma.map(Value::from),
            None => self.model.kernel()?.rbf_gamma().map(Value::from),
        }
    }

    pub fn rule_name(&self) -> String {
        if self.is_shifted_by_zero { "shifted:0".into() } else { self.model.rule().to_string() }
    }

    pub fn width(&self) -> Option<f64> {
        self.model.rule().width().or(self.is_shifted_by_zero.then_some(0.0))
    }

    pub fn loss(&self) -> Option<Loss> {
        self.learner.has_no_loss().is_none().then(|| self.model.loss())
    }

    pub fn blocks(&self) -> Option<Value> {
        match self.model.input_kind() {
            InputKind::Anisotropic(spectrum) => {
                let triple = |block: &Block| [block.size(), block.trace(), block.share()];
                Some(spectrum.blocks().iter().map(triple).collect::<Vec<_>>().into())
            }
            InputKind::Isotropic | InputKind::Kernel(_) | InputKind::Features(_) => None,
        }
    }

    /// The N that a spectrum fixes.
    pub fn fixed_dimension(&self) -> Option<usize> {
        self.spectrum_name.as_ref().and(self.model.blocks().ok()).map(|blocks| blocks.len())
    }
}
