//! A request as JSON. Its keys are the flags' names, so reading it back takes the same path as flags.

use serde_json::{Map, Value, json};
use smc_core::{Inputs, Learner};

use super::Request;
use super::options::{KEYS, Options};
use crate::rows::c_choice;
use crate::table::Cell;
use crate::{Error, Result};

impl Request {
    /// Every parameter, defaults included. Those that do not apply are null.
    pub fn to_json(&self, command: &str) -> Value {
        let (model, kernel) = (&self.model, self.model.kernel());
        let number = |value: f64| Cell::from(value).to_json();
        let learner = crate::rows::learner_name(self.learners[0]);
        let has_loss = learner == "smc";
        let c = |&learner: &Learner| {
            if let Learner::Soft(c) = learner { number(c) } else { json!(c_choice(learner)) }
        };
        let blocks = match model.inputs() {
            Inputs::Anisotropic(spectrum) => Some(
                spectrum
                    .blocks()
                    .iter()
                    .map(|block| [block.size(), block.trace(), block.share()].map(number))
                    .collect::<Vec<_>>(),
            ),
            _ => None,
        };
        json!({
            "command": command,
            "rule": model.rule().to_string(),
            "learner": learner,
            "loss": has_loss.then(|| model.loss().to_string()),
            "k": model.loss().exponent().filter(|_| has_loss),
            "C": has_loss.then(|| self.learners.iter().map(c).collect::<Vec<_>>()),
            "alpha": (!self.alphas.is_empty()).then_some(&self.alphas),
            "noise": model.noise(),
            "gap": model.gap(),
            "bias": model.has_bias(),
            "block": blocks,
            "kernel": kernel.map(|kernel| kernel.coefficients()),
            "teacher": kernel.map(|kernel| kernel.teacher()),
            "scale": kernel.map(|kernel| kernel.scale()),
            "N": (!self.dimensions.is_empty()).then_some(&self.dimensions),
            "trials": self.sampling.map(|sampling| sampling.trials),
            "seed": self.sampling.map(|sampling| sampling.seed),
            "solver": self.sampling.map(|sampling| sampling.solver.to_string()),
        })
    }

    /// The request of a saved `simulate` run.
    pub fn from_json(saved: &Value) -> Result<Self> {
        if saved["command"] != "simulate" {
            return Err(Error::Input("it is not the result of `smc simulate`".into()));
        }
        let mut options = Options::default();
        for key in KEYS {
            match &saved[key] {
                Value::Null => {}
                // The default may be saved where it has no effect.
                Value::String(solver) if key == "solver" && solver == "auto" => {}
                Value::Array(items) => options.set(key, items.iter().map(as_typed).collect()),
                single => options.set(key, vec![as_typed(single)]),
            }
        }
        // A saved request holds its spectrum as blocks, and never names a file.
        options.refuse(&["spectrum"], "in a saved request")?;
        Self::simulation(&mut options, "")
    }

    /// The first parameter in which the two differ, with both values.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let [ours, theirs] =
            [self, other].map(|request| request.to_json("").as_object().cloned().unwrap_or_else(Map::new));
        let short = |value: &Value| as_typed(value).chars().take(60).collect::<String>();
        let (key, value) = ours.iter().find(|(key, value)| theirs.get(*key) != Some(value))?;
        Some(format!("{} {} there, {} here", super::options::flag(key), short(value), short(&theirs[key])))
    }
}

fn as_typed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_typed).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
