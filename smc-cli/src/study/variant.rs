//! One model with its kind of learner, and how the parameters build it.

use smc_core::kinds::{InputKind, LearnerKind};
use smc_core::numeric::compact;
use smc_core::{Block, Inputs, Kernel, Learner, Loss, Model, ModelBuilder, Rule, Spectrum};
use smc_replica::Approximation;

use super::arguments::parse;
use super::data::DataModel;
use super::parameters::{number, numbers};
use super::table::Record;
use super::{Parameter, Value};
use crate::{Error, Result};

/// The rules whose width may come from `delta`.
const FAMILIES: [&str; 3] = ["shifted", "sandwich", "wedge"];
/// As a `loss`, the slack to the power `k`.
pub const ANY_SLACK: &str = "slack";

/// A value of `learner`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    SoftMargin,
    Hebb,
    Msp,
    Bayes,
}

impl Method {
    pub fn of(learner: Learner) -> Self {
        match learner.kind() {
            LearnerKind::Msp => Self::Msp,
            LearnerKind::Bayes => Self::Bayes,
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
        }
    }

    /// The learners that it stands for, given the grid of C.
    pub fn learners(self, by_c: &[Learner]) -> &[Learner] {
        match self {
            Self::SoftMargin => by_c,
            Self::Hebb => &[Learner::Soft(0.0)],
            Self::Msp => &[Learner::Msp],
            Self::Bayes => &[Learner::Bayes],
        }
    }

    pub fn has_no_loss(self) -> Option<&'static str> {
        match self {
            Self::SoftMargin | Self::Hebb => None,
            Self::Msp => Some("with ⟨learner⟩ msp, which has no loss to weigh"),
            Self::Bayes => Some("with ⟨learner⟩ bayes, which has no loss to weigh"),
        }
    }
}

/// How C came about, in the words of `C`.
pub fn c_choice(learner: Learner) -> Option<String> {
    match learner.kind() {
        LearnerKind::Soft(_) => Some("given".into()),
        LearnerKind::Optimal => Some("opt".into()),
        LearnerKind::CrossValidated(folds) => Some(format!("cv:{folds}")),
        LearnerKind::LeaveOneOut => Some("loo".into()),
        LearnerKind::Msp | LearnerKind::Bayes => None,
    }
}

impl Record {
    #[must_use]
    pub fn with_learner(self, learner: Learner) -> Self {
        self.with("learner", Method::of(learner).name()).with("C_choice", c_choice(learner))
    }
}

/// One combination of the model's parameters.
#[derive(Debug, Clone, PartialEq)]
pub struct Variant {
    pub model: Model,
    pub learner: Method,
    pub spectrum_name: Option<String>,
    /// With this, only the loss and the bias of `model` mean anything.
    pub data: Option<DataModel>,
    /// The linear rule, as the point δ = 0 of a sweep.
    is_shifted_by_zero: bool,
}

impl Variant {
    /// The model, unless a data set has taken the place of its teacher and its inputs.
    pub fn with_teacher(&self) -> Option<&Model> {
        self.data.is_none().then_some(&self.model)
    }

    pub fn kernel(&self) -> Option<Value> {
        match &self.data {
            Some(data) => Some(format!("rbf:{}", compact(data.rbf_gamma?)).into()),
            None => Some(self.model.kernel()?.coefficients().into()),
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
            InputKind::Isotropic | InputKind::Kernel(_) => None,
        }
    }

    /// The N that a spectrum fixes.
    pub fn fixed_dimension(&self) -> Option<usize> {
        self.spectrum_name.as_ref().and(self.model.blocks().ok()).map(|blocks| blocks.len())
    }
}

/// A variant with only some of its parameters set.
#[derive(Debug, Clone)]
pub struct Draft {
    model: ModelBuilder,
    learner: Method,
    /// A rule that still waits for its width.
    family: Option<&'static str>,
    is_shifted_by_zero: bool,
    takes_exponent: bool,
    kernel: Option<Kernel>,
    /// Whether the kernel is `rbf`, and still waits for its G.
    lacks_gamma: bool,
    data: Option<DataModel>,
    spectrum_name: Option<String>,
}

impl Draft {
    pub fn new() -> Self {
        Self {
            model: Model::builder(),
            learner: Method::SoftMargin,
            family: None,
            is_shifted_by_zero: false,
            takes_exponent: true,
            kernel: None,
            lacks_gamma: false,
            data: None,
            spectrum_name: None,
        }
    }

    pub fn finish(self) -> Result<Variant> {
        if let Some(family) = self.family {
            return Err(Error::about(
                "rule",
                format!("⟨rule⟩ {family} needs a width: {family}:D, or a grid in ⟨delta⟩"),
            ));
        }
        if self.lacks_gamma {
            return Err(Error::about("kernel", "⟨kernel⟩ rbf needs its G: rbf:G, or a grid in ⟨rbf-gamma⟩"));
        } else if self.data.is_some() && self.learner == Method::Bayes {
            return Err(Error::about("learner", "⟨learner⟩ bayes needs a teacher, which ⟨dataset⟩ lacks"));
        }
        let model = self
            .kernel
            .into_iter()
            .fold(self.model, |model, kernel| model.inputs(Inputs::Kernel(kernel)))
            .build()?;
        self.learner.learners(&[]).iter().try_for_each(|&learner| model.admits(learner))?;
        Ok(Variant {
            model,
            learner: self.learner,
            spectrum_name: self.spectrum_name,
            data: self.data,
            is_shifted_by_zero: self.is_shifted_by_zero,
        })
    }

    pub fn try_change(&mut self, change: impl FnOnce(ModelBuilder) -> Result<ModelBuilder>) -> Result<()> {
        self.model = change(self.model.clone())?;
        Ok(())
    }

    pub fn change_kernel(&mut self, change: impl FnOnce(Kernel) -> Result<Kernel>) -> Result<()> {
        self.kernel = self.kernel.take().map(change).transpose()?;
        Ok(())
    }

    pub fn has_no_use_for_width(&self) -> Option<&'static str> {
        self.family
            .is_none()
            .then_some("unless ⟨rule⟩ is shifted, sandwich or wedge, without a width of its own")
    }

    pub fn has_no_loss(&self) -> Option<&'static str> {
        self.learner.has_no_loss()
    }

    pub fn has_no_exponent(&self) -> Option<&'static str> {
        self.has_no_loss().or((!self.takes_exponent).then_some("on a loss that is no power of the slack"))
    }

    pub fn has_no_kernel(&self) -> Option<&'static str> {
        self.has_data().or(self.kernel.is_none().then_some("without ⟨kernel⟩"))
    }

    pub fn has_data(&self) -> Option<&'static str> {
        self.data.is_some().then_some("with ⟨dataset⟩, which takes the place of the rule and the inputs")
    }

    pub fn has_no_use_for_gamma(&self) -> Option<&'static str> {
        (!self.lacks_gamma).then_some("unless ⟨kernel⟩ is rbf, without a G of its own")
    }

    pub fn set_rule(&mut self, name: &Value) -> Result<()> {
        let name = name.to_string();
        self.family = FAMILIES.into_iter().find(|family| *family == name);
        if self.family.is_some() {
            return Ok(());
        }
        let rule: Rule = name.parse()?;
        self.is_shifted_by_zero = rule.is_linear() && name.starts_with("shifted");
        self.try_change(|model| Ok(model.rule(rule)))
    }

    pub fn set_width(&mut self, width: &Value) -> Result<()> {
        let (family, width) = (self.family.unwrap_or_default(), compact(number(width)));
        self.set_rule(&format!("{family}:{width}").into()).map_err(|error| match error {
            Error::Model(smc_core::Error::Invalid { allowed, .. }) => {
                smc_core::Error::invalid("delta", width, allowed).into()
            }
            other => other,
        })
    }

    pub fn set_learner(&mut self, name: &Value) -> Result<()> {
        let (name, mut methods) =
            (name.to_string(), [Method::SoftMargin, Method::Hebb, Method::Msp, Method::Bayes].into_iter());
        let method = methods.find(|method| method.name() == name);
        self.learner = method.ok_or_else(|| Error::invalid("learner", &name, "smc, msp, bayes or hebb"))?;
        Ok(())
    }

    pub fn set_loss(&mut self, name: &Value) -> Result<()> {
        let name = name.to_string();
        self.takes_exponent = name == ANY_SLACK;
        if self.takes_exponent { Ok(()) } else { self.try_change(|model| Ok(model.loss(name.parse()?))) }
    }

    pub fn set_blocks(&mut self, blocks: &Value) -> Result<()> {
        let block = |triple: &Value| match numbers(triple)[..] {
            [size, trace, share] => Ok(Block::new(size, trace, share)?),
            _ => Err(Error::invalid("block", &triple.to_string(), "three numbers: N,TRACE,SHARE")),
        };
        let triples = if let Value::List(triples) = blocks { &triples[..] } else { &[] };
        let spectrum = Spectrum::from_blocks(&triples.iter().map(block).collect::<Result<Vec<_>>>()?)?;
        self.try_change(|model| Ok(model.inputs(Inputs::Anisotropic(spectrum))))
    }

    pub fn set_spectrum(&mut self, value: &Value) -> Result<()> {
        let Value::Spectrum(name, spectrum) = value else {
            return Err(Error::invalid(
                "spectrum",
                &value.to_string(),
                "a spectrum that has been read already",
            ));
        };
        self.spectrum_name = Some(name.clone());
        self.try_change(|model| Ok(model.inputs(Inputs::Anisotropic(Spectrum::clone(spectrum)))))
    }

    pub fn set_kernel(&mut self, kernel: &Value) -> Result<()> {
        let text = kernel.to_string();
        match (self.data.is_some(), text.strip_prefix("rbf"), kernel) {
            (false, _, Value::List(_)) => self.kernel = Some(Kernel::new(&numbers(kernel))?),
            (false, Some(_), _) => return Err(Error::about("kernel", "⟨kernel⟩ rbf needs ⟨dataset⟩")),
            (false, None, _) => return Err(Error::invalid("kernel", &text, "numbers separated by commas")),
            (true, Some(""), _) => self.lacks_gamma = true,
            (true, rest, _) => {
                let allowed = "rbf:G with G from 1e-30 to 1e30, which is the one kernel of a data set";
                let gamma = rest.and_then(|rest| rest.strip_prefix(':')).unwrap_or("none");
                let set =
                    parse::<f64>("kernel", gamma, allowed).and_then(|gamma| self.set_gamma(&gamma.into()));
                set.map_err(|_| Error::invalid("kernel", &text, allowed))?;
            }
        }
        Ok(())
    }

    pub fn set_data(&mut self, value: &Value) -> Result<()> {
        let Value::Examples(examples) = value else {
            return Err(Error::invalid("dataset", &value.to_string(), "a data set that has been prepared"));
        };
        self.data = Some(DataModel::new(examples.clone()));
        self.try_change(|model| Ok(model.bias(true)))
    }

    pub fn set_gamma(&mut self, gamma: &Value) -> Result<()> {
        let gamma = within_limits("rbf-gamma", gamma)?;
        self.lacks_gamma = false;
        self.data.iter_mut().for_each(|data| data.rbf_gamma = Some(gamma));
        Ok(())
    }

    pub fn set_weight(&mut self, weight: &Value) -> Result<()> {
        let weight = within_limits("weight", weight)?;
        self.data.iter_mut().for_each(|data| data.weight = Some(weight));
        Ok(())
    }

    pub fn set_approximation(&mut self, name: &Value) -> Result<()> {
        let found = [Approximation::Cavity, Approximation::Gaussian]
            .into_iter()
            .find(|own| own.name() == name.to_string());
        let found =
            found.ok_or_else(|| Error::invalid("approximation", &name.to_string(), "cavity or gaussian"))?;
        self.data.iter_mut().for_each(|data| data.approximation = Some(found));
        Ok(())
    }
}

fn within_limits(name: &'static str, value: &Value) -> Result<f64> {
    Parameter::named(name).map_or(Ok(number(value)), |parameter| parameter.checked(number(value)))
}
