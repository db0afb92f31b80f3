use super::variant::{Method, c_choice};
use super::{Arguments, Command, Parameter, Study, Value};
use crate::wording::excerpt;
use crate::{Error, Result};

/// Every parameter of a study, defaults included, as a result saves them.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    command: Command,
    values: Vec<(&'static str, Option<Value>)>,
}

impl Request {
    pub(super) fn of(study: &Study) -> Result<Self> {
        let list = |values: Vec<Value>| (!values.is_empty()).then_some(Value::List(values));
        let numbers = |values: &[f64]| list(values.iter().copied().map(Value::from).collect());
        let c = |&learner: &smc_core::Learner| {
            learner.given_c().map(Value::from).or(c_choice(learner).map(Value::from))
        };
        let (sampling, first) = (study.sampling, study.sweep.variant(0)?);
        let value = |parameter: &Parameter| match parameter.name() {
            // A spectrum is saved as its blocks, so that a result never depends on another file.
            "block" => first.blocks(),
            "N" => list(study.dimensions.iter().copied().map(Value::from).collect()),
            "C" if study.sweep.methods().contains(&Method::SoftMargin) => {
                list(study.by_c.iter().filter_map(c).collect())
            }
            "alpha" => numbers(&study.alphas),
            "gamma" | "R" => numbers(&study.abscissae).filter(|_| parameter.applies_to(study.command)),
            "trials" => sampling.map(|sampling| sampling.trials.into()),
            "seed" => sampling.map(|sampling| sampling.seed.into()),
            "solver" => sampling.map(|sampling| sampling.solver.to_string().into()),
            "per-trial" => parameter.applies_to(study.command).then(|| study.is_per_trial.into()),
            "data" => study.audit.as_ref().map(|audit| audit.name.clone().into()),
            "tolerance" => study.audit.as_ref().and_then(|audit| audit.tolerance).map(Value::from),
            name if study.audit.as_ref().is_some_and(|audit| audit.varies(parameter)) => {
                study.sweep.saved(name).filter(|value| matches!(value, Value::List(_)))
            }
            name => study.sweep.saved(name),
        };
        let values = Parameter::all().iter().map(|parameter| (parameter.name(), value(parameter))).collect();
        Ok(Self { command: study.command, values })
    }

    /// A request as a file has it. Nothing is checked until it becomes a study.
    pub(crate) fn saved(command: Command, mut value: impl FnMut(&str) -> Option<Value>) -> Self {
        Self {
            command,
            values: Parameter::all()
                .iter()
                .map(|parameter| (parameter.name(), value(parameter.name())))
                .collect(),
        }
    }

    /// What was asked for.
    pub fn command(&self) -> Command {
        self.command
    }

    /// Each parameter's name, and its value if it applies. One that isn't swept is not a list, but for
    /// `alpha`, `C`, `N` and `gamma`.
    pub fn values(&self) -> impl Iterator<Item = (&'static str, Option<&Value>)> {
        self.values.iter().map(|(name, value)| (*name, value.as_ref()))
    }

    /// One parameter's value.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values().find(|entry| entry.0 == name)?.1
    }

    /// The arguments that make the same study again. A table that was checked must be added to them.
    pub fn arguments(&self) -> Result<Arguments> {
        let mut arguments = Arguments::new();
        for (name, value) in self.values().filter(|entry| entry.0 != "data") {
            value.into_iter().for_each(|value| arguments.set(name, value.clone(), true));
        }
        if let Some(name) = arguments.take_text("spectrum") {
            let blocks =
                arguments.take("block").ok_or_else(|| Error::Input("its spectrum has no blocks".into()))?;
            let model =
                super::sweep::Sweep::new(&mut Arguments::new().with("block", blocks))?.variant(0)?.model;
            let spectrum = smc_core::Spectrum::from_blocks(&model.blocks()?)?;
            arguments.set("spectrum", Value::Spectrum(name, spectrum.into()), true);
        }
        Ok(arguments)
    }

    /// The first parameter in which the two would draw or train differently, with both values.
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        let short = |value: Option<&Value>| value.map_or("none".into(), |value| excerpt(&value.to_string()));
        let differs = |entry: &(&str, Option<&Value>)| {
            !["spectrum", "per-trial"].contains(&entry.0) && other.get(entry.0) != entry.1
        };
        let (name, value) = self.values().find(differs)?;
        Some(format!("⟨{name}⟩ {} there, {} here", short(value), short(other.get(name))))
    }
}
