//! What a front end with controls needs of a study. Not public API: it may change in any release.

use smc_sim::Portrait;

use super::Study;
use super::simulate::{Experiment, Trials};
use crate::agreement::with_c_resolved;
use crate::host::Host;
use crate::parameters::{Arguments, Command, Kind, Method, Parameter};
use crate::table::Table;
use crate::{Error, Result, Spelling, Theory};

/// A study, with the parameters that had an effect on it, as they were given.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct Chosen {
    pub study: Study,
    pub given: Vec<(&'static Parameter, String)>,
}

impl Chosen {
    /// Sets aside what has no effect, since a control keeps its value while it is hidden.
    pub fn new(command: Command, mut arguments: Arguments) -> Result<Self> {
        arguments.make_optional();
        let given: Vec<_> = Parameter::all()
            .iter()
            .filter_map(|own| Some((own, arguments.get(own.name())?.to_string())))
            .collect();
        let study = Study::taking(command, &mut arguments)?;
        let has_effect =
            |(own, _): &(&Parameter, String)| !arguments.was_set_aside(own.name()) && study.uses(own);
        Ok(Self { given: given.into_iter().filter(has_effect).collect(), study })
    }

    /// The command line that gives the same numbers, for a POSIX shell.
    pub fn command_line(&self) -> String {
        let flag = |(parameter, value): &(&Parameter, String)| {
            let (flag, is_plain) = (Spelling::Flag.of(parameter.name()), |c: char| {
                c.is_ascii_alphanumeric() || ".,:+-_/".contains(c)
            });
            let quoted = if value.chars().all(is_plain) {
                value.clone()
            } else {
                format!("'{}'", value.replace('\'', "'\\''"))
            };
            match parameter.kind() {
                Kind::Switch if value == "true" => format!(" {flag}"),
                Kind::Switch if self.study.examples().is_some() => {
                    let opposite = Parameter::named(&format!("no-{}", parameter.name()));
                    opposite.map_or(String::new(), |own| format!(" {}", Spelling::Flag.of(own.name())))
                }
                Kind::Switch => String::new(),
                _ if value.starts_with('-') => format!(" {flag}={quoted}"),
                _ => format!(" {flag} {quoted}"),
            }
        };
        format!("smc {}{}", self.study.command().name(), self.given.iter().map(flag).collect::<String>())
    }

    /// The same in Python, after `import softmargin as smc`.
    pub fn python_call(&self) -> String {
        let keyword = |(parameter, value): &(&Parameter, String)| {
            let value = match (parameter.kind(), value.parse::<f64>()) {
                (Kind::Switch, _) => if value == "true" { "True" } else { "False" }.into(),
                (_, Ok(number))
                    if number.is_finite() && !parameter.takes_file() && number.to_string() == *value =>
                {
                    value.clone()
                }
                _ => format!(
                    "\"{}\"",
                    value.replace('\\', "\\\\").replace('"', "\\\"").replace(['\n', '\r'], " ")
                ),
            };
            format!("{}={value}", Spelling::Keyword.of(parameter.name()))
        };
        format!(
            "smc.{}({})",
            self.study.command().name(),
            self.given.iter().map(keyword).collect::<Vec<_>>().join(", ")
        )
    }
}

impl Study {
    /// Whether a value of this parameter would have an effect, given the others.
    #[doc(hidden)]
    pub fn uses(&self, parameter: &Parameter) -> bool {
        let has_data = self.plan.examples.is_some();
        parameter.applies_to(self.plan.command)
            && (has_data || !parameter.needs_data_set())
            && match parameter.name() {
                "C" => self.plan.sweep.methods().contains(&Method::SoftMargin),
                "N" => {
                    !has_data
                        && (self.plan.sampling.is_some()
                            || self.plan.sweep.variant(0).is_ok_and(|own| own.model.has_finite_size_theory()))
                }
                name => self.plan.sweep.uses(name),
            }
    }

    /// How many rows it will have.
    #[doc(hidden)]
    pub fn planned_rows(&self) -> f64 {
        self.plan.row_count()
    }

    /// Runs a simulation a few trials at a time, and reports the rows so far. No trial is run twice.
    #[doc(hidden)]
    pub fn run_in_stages(&self, host: &dyn Host, mut on_stage: impl FnMut(&Table)) -> Result<Table> {
        let host = &self.plan.budgeted(
            host,
            self.plan.point_count() * self.trials() as f64 * 2.0 * self.plan.outcome_bytes(),
        )?;
        let (experiment, mut finished, mut done) = (Experiment::new(&self.plan, host)?, Trials::new(), 0);
        loop {
            done = (done + 2 + done / 6).min(self.trials());
            let (wanted, earlier): (Vec<u64>, _) = ((0..done as u64).collect(), finished.clone());
            let table = experiment.run(&wanted, earlier, host, |point, trial, outcomes| {
                finished.insert((point, trial), outcomes.to_vec());
                Ok(())
            })?;
            if done == self.trials() {
                return Ok(table);
            }
            on_stage(&table);
        }
    }

    /// The classifier of trial 0, with the roots of its teacher. The study must simulate one classifier.
    #[doc(hidden)]
    pub fn portrait(&self, most_patterns: usize, host: &dyn Host) -> Result<(Portrait, Vec<f64>)> {
        let variant = self.plan.sweep.variant(0)?;
        let (&[dimension], &[alpha], &[learner], 1) = (
            &self.plan.dimensions[..],
            &self.plan.alphas[..],
            self.plan.learners(&variant),
            self.plan.sweep.len(),
        ) else {
            return Err(Error::Input("one classifier needs one value of every parameter".into()));
        };
        let simulation =
            |learners| self.plan.sampling()?.simulation(&variant.model, (dimension, alpha), learners, host);
        let untrained = simulation(&[])?;
        if untrained.patterns() > most_patterns {
            let message = format!(
                "{} patterns are too many to draw, and {most_patterns} the most; lower ⟨alpha⟩ or ⟨N⟩",
                untrained.patterns()
            );
            return Err(Error::about("alpha", message));
        }
        let learner = [with_c_resolved(
            &Theory::new(&variant.model.at_dimension(dimension)?)?,
            learner,
            untrained.alpha(),
        )?];
        let roots = if variant.has_rule() { variant.model.rule().roots().to_vec() } else { Vec::new() };
        Ok((simulation(&learner)?.portrait(0)?, roots))
    }
}
