//! Studies of a user's data set, which takes the place of the rule and the inputs.

mod check;
mod examples;
mod own_curve;
mod reading;
mod self_test;
mod simulate;
mod theory;

use std::sync::Arc;

pub use check::run as check;
pub use examples::{Examples, Provenance};
pub use own_curve::OwnCurve;
pub use reading::READING;
pub use simulate::{admit, run as simulate, training_set};
use smc_core::numeric::compact;
use smc_core::{Dataset, memory};
use smc_replica::{Approximation, DataTheory};
use smc_sim::Resampling;
pub use theory::run as theory;

use super::variant::Variant;
use super::{Arguments, Command, Host, Study, Table, WarningKind, grid};
use crate::{Error, Result};

/// The part of a variant that only a data set has.
#[derive(Debug, Clone, PartialEq)]
pub struct DataModel {
    pub examples: Arc<Examples>,
    pub rbf_gamma: Option<f64>,
    pub approximation: Option<Approximation>,
}

impl DataModel {
    pub fn new(examples: Arc<Examples>) -> Self {
        Self { examples, rbf_gamma: None, approximation: None }
    }

    /// Refuses a kernel whose matrix would not fit.
    fn check_kernel(&self, host: &dyn Host) -> Result<()> {
        let rows = self.examples.provenance.rows;
        let needed = self.rbf_gamma.map_or(Ok(0.0), |_| Dataset::gram_memory(rows))?;
        Ok(memory::check(needed, host.memory_limit() as f64, || format!("the kernel of {rows} rows"))?)
    }
}

impl Variant {
    fn data_model(&self) -> Result<&DataModel> {
        self.data.as_ref().ok_or_else(|| Error::Input("the study has no data set".into()))
    }

    /// The rows with their weights, before any kernel.
    fn weighted(&self) -> Result<Dataset> {
        let data = self.data_model()?.examples.data()?.clone();
        if self.model.class_weight(1.0) == 1.0 {
            return Ok(data);
        }
        let weights: Vec<f64> = data.labels().iter().map(|&label| self.model.class_weight(label)).collect();
        Ok(data.with_weights(&weights)?)
    }

    /// The rows as the student sees them.
    fn features(&self, host: &dyn Host) -> Result<Dataset> {
        self.data_model()?.check_kernel(host)?;
        let data = self.weighted()?;
        Ok(self
            .rbf_gamma()
            .map_or(Ok(data.clone()), |gamma| data.rbf_features(gamma, &host.cancellation()))?)
    }

    /// `features` are its own.
    fn theory_of(&self, features: &Dataset, host: &dyn Host) -> Result<DataTheory> {
        Ok(DataTheory::new(features, self.model.loss())
            .bias(self.model.has_bias())
            .approximation(self.data_model()?.approximation.unwrap_or_default())
            .parallel(host.threads() > 1)
            .cancellation(host.cancellation())
            .memory_limit(host.memory_limit()))
    }

    /// The training that this theory predicts.
    fn resampling_of(&self, features: &Dataset, host: &dyn Host) -> Resampling {
        Resampling::new(features, self.model.loss())
            .bias(self.model.has_bias())
            .l1(self.model.l1())
            .threads(host.threads())
            .cancellation(host.cancellation())
            .memory_limit(host.memory_limit())
    }
}

/// Refuses `N`, and turns `no-bias` and the default approximation into values of the model.
pub fn settle_defaults(command: Command, arguments: &mut Arguments) -> Result<()> {
    arguments.refuse(&["N"], "with ⟨dataset⟩, whose features are N")?;
    arguments.refuse(&["judge"], "with ⟨dataset⟩, whose errors are all judged anyway")?;
    if arguments.take_switch("no-bias")? {
        if arguments.take_switch("bias")? {
            return Err(Error::about("no-bias", "⟨bias⟩ contradicts ⟨no-bias⟩; give one of them"));
        }
        arguments.set("bias", false.into(), false);
    }
    if command == Command::Theory && !arguments.has("approximation") {
        arguments.set("approximation", Approximation::default().name().into(), true);
    }
    Ok(())
}

/// `count` sizes in equal ratios, less those that round alike.
fn log_sizes(first: f64, last: f64, count: u32) -> Vec<usize> {
    let size = |i: u32| (first * (last / first).powf(f64::from(i) / f64::from(count - 1))).round() as usize;
    let mut sizes: Vec<usize> = (0..count).map(size).collect();
    sizes.dedup();
    sizes
}

impl Study {
    /// Takes `M` or `alpha`, and refuses the sizes and the learners that the command has no answer for.
    pub(super) fn take_sizes(&mut self, examples: &Examples, arguments: &mut Arguments) -> Result<()> {
        let (rows, features) = (examples.provenance.rows, examples.provenance.features as f64);
        if arguments.has("M") {
            arguments.refuse(&["alpha"], "beside ⟨M⟩")?;
        }
        let (name, unit) = if arguments.has("alpha") { ("alpha", features) } else { ("M", 1.0) };
        let size = |value: f64| match (value * unit).round() {
            size if (1.0..=1e9).contains(&size) => Ok(size as usize),
            _ => Err(Error::invalid(name, &compact(value), "a size that rounds to 1 pattern or more")),
        };
        let (last, least) = (DataTheory::forecast_base(rows) as f64, (0.25 * rows as f64).max(2.0));
        let mut sizes = match (arguments.take_text(name), self.command) {
            (Some(text), _) => {
                grid::numbers(name, &text)?.into_iter().map(size).collect::<Result<Vec<_>>>()?
            }
            (None, Command::Theory) => log_sizes(least.min(10.0), last, 16),
            (None, _) => log_sizes(least.min(20.0), last, 6),
        };
        sizes.dedup();
        let beyond = sizes.iter().find(|&&size| size >= rows);
        if let Some(size) = beyond.filter(|_| self.command != Command::Theory || self.is_per_row) {
            let why = if self.is_per_row {
                "⟨per-row⟩ is about rows that are left out"
            } else {
                "some are needed for the test; only `theory` forecasts past them"
            };
            return Err(Error::about(
                name,
                format!("⟨{name}⟩ asks for {size} of the {rows} rows, and {why}"),
            ));
        }
        for variant in self.sweep.variants() {
            let (variant, is_simulated) = (variant?, self.command == Command::Simulate);
            if variant.model.l1() > 0.0 && (!is_simulated || self.by_c.contains(&smc_core::Learner::Optimal))
            {
                return Err(Error::about(
                    "l1",
                    "⟨l1⟩ has no theory on a data set; simulate it, with a number for ⟨C⟩, or with cv or loo",
                ));
            } else if is_simulated {
                continue;
            }
            let approximation = variant.data_model()?.approximation.unwrap_or_default();
            if self.is_per_row && approximation != Approximation::Cavity {
                return Err(Error::about(
                    "per-row",
                    "⟨per-row⟩ needs the cavity theory, since a Gaussian has no rows",
                ));
            }
            for &learner in self.learners(&variant) {
                DataTheory::admits(approximation, learner, &sizes, rows)?;
            }
        }
        if self.command == Command::Check && self.trials() == 1 {
            return Err(Error::about(
                "trials",
                "⟨trials⟩ must be 2 or more, since a verdict needs a standard error",
            ));
        }
        self.set_sizes(&sizes);
        Ok(())
    }

    fn set_sizes(&mut self, sizes: &[usize]) {
        self.alphas = sizes.iter().map(|&size| size as f64 / self.feature_count() as f64).collect();
    }

    fn feature_count(&self) -> usize {
        self.examples.as_ref().map_or(1, |examples| examples.provenance.features)
    }

    /// The values of M.
    pub(super) fn sizes(&self) -> Vec<usize> {
        self.alphas.iter().map(|alpha| (alpha * self.feature_count() as f64).round() as usize).collect()
    }

    /// The same models and sizes, in theory.
    fn in_theory(&self) -> Self {
        Self { command: Command::Theory, sampling: None, ..self.clone() }
    }

    /// The curves that a plot of a check draws through its points, unless they would take long.
    pub(super) fn cavity_curves(&self, x: &str, host: &dyn Host) -> Result<Table> {
        let (sizes, cells) = (self.sizes(), self.examples.as_ref().map_or(0.0, |own| own.bytes() / 8.0));
        let ends = sizes.iter().min().zip(sizes.iter().max()).filter(|ends| ends.0 < ends.1);
        let is_quick =
            cells <= 1e6 && !self.by_c.contains(&smc_core::Learner::Optimal) && self.own_curve.is_none();
        let Some((&first, &last)) = ends.filter(|_| is_quick && ["M", "alpha"].contains(&x)) else {
            return Ok(Table::default());
        };
        let mut curves = self.in_theory();
        curves.set_sizes(&log_sizes(first as f64, last as f64, 30));
        curves.run_on(host)
    }

    /// A table with nothing yet but the warnings about the data.
    fn table_with_warnings(&self) -> Table {
        let mut table = self.empty_table();
        self.examples
            .iter()
            .flat_map(|own| &own.warnings)
            .for_each(|warning| table.warn(WarningKind::Input, warning));
        table
    }
}
