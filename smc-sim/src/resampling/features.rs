//! What depends on a trial's training set: its scaling, and its kernel.

use std::cell::OnceCell;

use smc_core::linalg::add_scaled;
use smc_core::{Dataset, Objective, Scaling, memory};

use crate::data::Centring;
use crate::solver::{Failure, Settings, Solved};

/// N stays that of the whole data set, so that C means the same in every trial.
pub fn scaling_of(subset: &Dataset) -> Scaling {
    Scaling::of(subset, Some(subset.shape().1))
}

/// The features L of a training set, with LLᵀ its kernel's matrix.
pub struct Factor {
    pub features: Dataset,
    pub centring: Centring,
    pivots: Vec<usize>,
}

impl Factor {
    /// For each pattern, the c of the student Σ c·K(xᵢ, x) with these weights. The pivots' are P⁻ᵀw, where P are their rows of L.
    pub fn coefficients(&self, mut weights: Vec<f64>) -> Vec<f64> {
        let mut found = vec![0.0; self.features.shape().0];
        for (j, &pivot) in self.pivots.iter().enumerate().rev() {
            found[pivot] = weights[j] / self.features.pattern(pivot)[j];
            add_scaled(&mut weights[..j], -found[pivot], self.features.pattern(pivot));
        }
        found
    }
}

/// A training set's kernel. It is factored only if a learner needs that.
pub struct Kernel<'a> {
    pub inputs: &'a Dataset,
    pub gamma: f64,
    objective: Objective,
    factor: OnceCell<Solved<Factor>>,
}

impl<'a> Kernel<'a> {
    pub fn new(inputs: &'a Dataset, gamma: f64, objective: Objective) -> Self {
        Self { inputs, gamma, objective, factor: OnceCell::new() }
    }

    /// Whether a factor that was not budgeted for would fit.
    pub fn has_room_for_factor(&self, settings: &Settings) -> bool {
        let needed = Dataset::gram_memory(self.inputs.shape().0);
        needed.and_then(|bytes| memory::check(3.0 * bytes, settings.spare_memory, String::new)).is_ok()
    }

    pub fn factor(&self, settings: &Settings) -> Solved<&Factor> {
        let factored = || {
            // Its size and its γ were admitted, so nothing else can fail.
            let (features, pivots) =
                self.inputs.rbf_factor(self.gamma, &settings.cancellation).map_err(|_| Failure::Cancelled)?;
            let centring = Centring::new(&features, &Vec::from_iter(0..features.shape().0), self.objective);
            Ok(Factor { features, centring, pivots })
        };
        self.factor.get_or_init(factored).as_ref().map_err(Failure::clone)
    }
}
