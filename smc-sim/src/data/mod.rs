//! Random training sets, and what a trained student is worth on the law that they came from.

mod centred;
mod gaussian;
mod gram;
mod hypercube;
mod polynomial;

pub use centred::Centred;
pub use gaussian::GaussianSource;
pub use gram::KernelGram;
pub use hypercube::HypercubeSource;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

/// Portable between platforms, unlike rand's standard generators.
pub type Rng = Xoshiro256PlusPlus;

/// The random numbers of one trial, which depend on nothing but (seed, N, M, trial).
pub struct Streams {
    pub inputs: Rng,
    /// Apart, so that label noise leaves the inputs as they are.
    pub noise: Rng,
    /// Deals the patterns to the folds of a cross-validation.
    pub folds: Rng,
}

impl Streams {
    pub fn new(seed: u64, dimension: usize, count: usize, trial: u64) -> Self {
        let absorb = |key: u64, word: u64| rand::Rng::next_u64(&mut Rng::seed_from_u64(key ^ word));
        let key = [seed, dimension as u64, count as u64, trial].into_iter().fold(0, absorb);
        let [noise, folds] = [1, 2].map(|stream| Rng::seed_from_u64(absorb(key, stream)));
        Self { inputs: Rng::seed_from_u64(key), noise, folds }
    }
}

/// A student's field on fresh inputs: m·s + σ·η + b for the teacher's field s, and its error there.
pub struct Assessment {
    pub m: f64,
    pub sigma: f64,
    pub bias: f64,
    pub eps_g: f64,
    /// For a kernel, the part of m from each order.
    pub m_by_order: Vec<f64>,
}
