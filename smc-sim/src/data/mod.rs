//! Random training sets, and what a trained student is worth on the law that they came from.

mod calibration;
mod centred;
mod cube;
mod features;
mod gaussian;
mod gram;
mod hypercube;
mod labels;
mod named_kernel;
mod polynomial;
mod quadratic;
mod targets;

pub use centred::Centring;
use features::FeatureInputs;
use gaussian::GaussianInputs;
pub use gram::KernelGram;
use hypercube::HypercubeInputs;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use smc_core::kinds::InputKind;
use smc_core::{Model, Observables, Result};

use crate::Solver;
use crate::memory::Workload;
use crate::solver::{Design, Fit};

/// How many fresh inputs measure a student that has no closed form.
pub const TEST_INPUTS: usize = 4000;

/// Portable between platforms, unlike rand's standard generators.
pub type Rng = Xoshiro256PlusPlus;

/// The random numbers of one trial, which depend on nothing but (seed, N, M, trial).
pub struct Streams {
    pub inputs: Rng,
    /// Apart, so that label noise leaves the inputs as they are.
    pub noise: Rng,
    /// Deals the patterns to the folds of a cross-validation.
    pub folds: Rng,
    /// Draws a sparse teacher, or random features.
    pub model: Rng,
}

impl Streams {
    pub fn new(seed: u64, dimension: usize, count: usize, trial: u64) -> Self {
        let absorb = |key: u64, word: u64| rand::Rng::next_u64(&mut Rng::seed_from_u64(key ^ word));
        let key = [seed, dimension as u64, count as u64, trial].into_iter().fold(0, absorb);
        let [noise, folds, model] = [1, 2, 3].map(|stream| Rng::seed_from_u64(absorb(key, stream)));
        Self { inputs: Rng::seed_from_u64(key), noise, folds, model }
    }
}

/// A student's field on fresh inputs: m·s + σ·η + b for the teacher's field s, and its error there.
pub struct Assessment {
    pub m: f64,
    pub sigma: f64,
    pub bias: f64,
    /// ε_g, and the errors on the classes +1 and −1. A regression has no use for them.
    pub errors: [f64; 3],
    /// For a kernel, the part of m from each order.
    pub m_by_order: Vec<f64>,
    /// What the model asks for besides: `eps_adv`, `log_loss` and `brier`; or a regression's errors.
    pub further: Observables,
}

/// A kind of inputs at one N, before anything is allocated for it.
pub trait Inputs {
    /// How many numbers make one pattern.
    fn width(&self) -> f64;

    /// An upper estimate of the bytes that one trial needs.
    fn memory(&self, work: Workload, solver: Solver) -> f64;

    fn source(&self) -> Result<Box<dyn Source>>;
}

/// Draws training sets.
pub trait Source: Sync {
    fn draw(&self, count: usize, streams: &mut Streams) -> Result<Box<dyn Sample + '_>>;
}

/// One training set, with its teacher.
pub trait Sample {
    fn labels(&self) -> &[f64];

    /// The teacher's field s of each pattern.
    fn teacher_fields(&self) -> &[f64];

    /// The patterns x, one after another.
    fn inputs(&self) -> Vec<f64>;

    /// What the student sees of them, if that is random features.
    fn features(&self) -> Vec<f64> {
        Vec::new()
    }

    /// The set as the solvers see it.
    fn design(&self) -> &Design;

    /// The weights whose product with a pattern's features is the teacher's field.
    fn teacher(&self) -> Vec<f64>;

    /// A student's weights on those same features.
    fn student(&self, fit: &Fit) -> Vec<f64>;

    /// What each student is worth on fresh inputs.
    fn assess(&self, fits: &[&Fit], rng: &mut Rng) -> Result<Vec<Assessment>>;
}

/// Fails if the model's inputs cannot be drawn in this many dimensions.
pub fn inputs_of(model: &Model, dimension: usize) -> Result<Box<dyn Inputs + '_>> {
    Ok(match model.input_kind() {
        InputKind::Isotropic | InputKind::Anisotropic(_) => Box::new(GaussianInputs::new(model, dimension)?),
        InputKind::Kernel(kernel) => Box::new(HypercubeInputs::new(model, kernel, dimension)?),
        InputKind::Features(features) => Box::new(FeatureInputs::new(model, features, dimension)?),
    })
}
