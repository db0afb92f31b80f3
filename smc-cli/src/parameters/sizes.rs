//! The sizes of the training sets that are drawn from a data set, and what each command admits there.

use smc_core::numeric::compact;
use smc_replica::{Approximation, DataTheory};
use smc_sim::Multiclass;

use super::arguments::Arguments;
use super::command::Command;
use super::grid;
use super::plan::Plan;
use super::value::Examples;
use crate::{Error, Result};

/// A forecast is smooth, and so many sizes place a goal on it to a row in ten thousand.
const FORECAST_SIZES: u32 = 100;

/// `count` sizes in equal ratios, less those that round alike.
pub fn log_sizes(first: f64, last: f64, count: u32) -> Vec<usize> {
    let size = |i: u32| (first * (last / first).powf(f64::from(i) / f64::from(count - 1))).round() as usize;
    let mut sizes: Vec<usize> = (0..count).map(size).collect();
    sizes.dedup();
    sizes
}

impl Plan {
    /// Takes `M` or `alpha`, and refuses the sizes and the learners that the command has no answer for.
    pub(super) fn take_sizes(&mut self, examples: &Examples, arguments: &mut Arguments) -> Result<()> {
        let (rows, features) = (examples.provenance.rows, examples.provenance.features as f64);
        if !self.goals.is_empty() {
            arguments.refuse(&["M", "alpha"], "beside ⟨goal⟩, which asks for the size")?;
        } else if arguments.has("M") {
            arguments.refuse(&["alpha"], "beside ⟨M⟩")?;
        }
        let (name, unit) = if arguments.has("alpha") { ("alpha", features) } else { ("M", 1.0) };
        let size = |value: f64| match (value * unit).round() {
            size if (1.0..=1e9).contains(&size) => Ok(size as usize),
            _ => Err(Error::invalid(name, &compact(value), "a size that rounds to 1 pattern or more")),
        };
        let (last, least) = (DataTheory::forecast_base(rows) as f64, (0.25 * rows as f64).max(2.0));
        let mut sizes = match (arguments.take(name), self.command) {
            (Some(text), _) => {
                grid::numbers(name, &text)?.into_iter().map(size).collect::<Result<Vec<_>>>()?
            }
            (None, Command::Theory) => log_sizes(least.min(10.0), last, 16),
            (None, _) => log_sizes(least.min(20.0), last, 6),
        };
        if !self.goals.is_empty() {
            sizes.extend(log_sizes(rows as f64, (DataTheory::FORECAST_REACH * rows) as f64, FORECAST_SIZES));
        }
        sizes.dedup();
        let beyond = sizes.iter().find(|&&size| size >= rows);
        if let Some(size) =
            beyond.filter(|_| self.command != Command::Theory || self.is_per_row || self.is_per_class)
        {
            let why = match (self.is_per_row, self.is_per_class) {
                (true, _) => "⟨per-row⟩ is about rows that are left out",
                (_, true) => "⟨per-class⟩ is about rows that are left out",
                _ => "some are needed for the test; only `theory` forecasts past them",
            };
            refuse!(name, "⟨{name}⟩ asks for {size} of the {rows} rows, and {why}");
        }
        for variant in self.sweep.variants() {
            let (variant, is_simulated) = (variant?, self.command == Command::Simulate);
            if variant.model.l1() > 0.0 && (!is_simulated || self.by_c.contains(&smc_core::Learner::Optimal))
            {
                let advice = "simulate it, with a number for ⟨C⟩, or with cv or loo";
                refuse!("l1", "⟨l1⟩ has no theory on a data set; {advice}");
            } else if variant.model.loss().as_formula().is_some() {
                self.learners(&variant).iter().try_for_each(|&learner| variant.model.admits(learner))?;
            }
            let is_pairwise =
                variant.data.as_ref().is_some_and(|data| data.multiclass == Some(Multiclass::Pairs));
            if is_pairwise && self.learners(&variant).contains(&smc_core::Learner::Optimal) {
                refuse!(
                    "C",
                    "⟨C⟩ opt comes from the theory, which has no vote of pairs; choose it with cv:5 or loo"
                );
            } else if is_simulated {
                continue;
            }
            let approximation = variant.data.as_ref().and_then(|data| data.approximation).unwrap_or_default();
            if self.is_per_row && approximation != Approximation::Cavity {
                refuse!("per-row", "⟨per-row⟩ needs the cavity theory, since a Gaussian has no rows");
            } else if !self.goals.is_empty() && approximation != Approximation::Cavity {
                refuse!("goal", "⟨goal⟩ needs the cavity theory, which alone has a forecast");
            }
            for &learner in self.learners(&variant) {
                DataTheory::admits(approximation, learner, &sizes, rows)?;
            }
        }
        if self.command == Command::Check && self.trials() == 1 {
            refuse!("trials", "⟨trials⟩ must be 2 or more, since a verdict needs a standard error");
        }
        self.set_sizes(&sizes);
        Ok(())
    }

    pub fn set_sizes(&mut self, sizes: &[usize]) {
        self.alphas = sizes.iter().map(|&size| size as f64 / self.feature_count() as f64).collect();
    }

    pub fn feature_count(&self) -> usize {
        self.examples.as_ref().map_or(1, |examples| examples.provenance.features)
    }

    /// The M of one of its values of α.
    pub fn size_at(&self, alpha: f64) -> usize {
        (alpha * self.feature_count() as f64).round() as usize
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.alphas.iter().map(|&alpha| self.size_at(alpha)).collect()
    }
}
