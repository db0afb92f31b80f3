//! One validated request, whether it came from flags, a recipe or a saved result.

pub mod grid;
mod model;
pub mod options;
mod saved;

pub use options::Options;
use options::{invalid, parse};
use smc_core::numeric::checked_alpha;
use smc_core::{Learner, Model};
use smc_sim::{Simulation, Solver};

use crate::agreement::DEFAULT_DIMENSION;
use crate::{Error, Result};

const MAX_ROWS: usize = 1_000_000;
const MAX_TRIALS: usize = 10_000_000;
/// The most trials, times learners, whose outcomes one run may keep.
const MAX_OUTCOMES: f64 = 1e8;

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub model: Model,
    pub learners: Vec<Learner>,
    pub alphas: Vec<f64>,
    /// Empty for the limit N → ∞.
    pub dimensions: Vec<usize>,
    /// `None` if nothing is simulated.
    pub sampling: Option<Sampling>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sampling {
    pub trials: usize,
    pub seed: u64,
    pub solver: Solver,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { trials: 200, seed: 0, solver: Solver::Auto }
    }
}

impl Request {
    pub fn for_theory(options: &mut Options) -> Result<Self> {
        Self::theory(options, "log:0.1:100:31")
    }

    pub fn for_simulate(options: &mut Options) -> Result<Self> {
        Self::simulation(options, "0.5,1,2,4,8")
    }

    pub fn for_check(options: &mut Options) -> Result<Self> {
        Self::simulation(options, "1,2,4")
    }

    /// The request, and the grid of γ. It simulates only if N is given.
    pub fn for_stabilities(options: &mut Options) -> Result<(Self, Vec<f64>)> {
        let gammas = grid::numbers("gamma", options.take("gamma").as_deref().unwrap_or("-3:4:141"))?;
        if options.has("N") {
            return Ok((Self::simulation(options, "2")?, gammas));
        }
        options.refuse(&["trials", "seed", "solver"], "without -N, since nothing is simulated")?;
        Ok((Self::theory(options, "2")?, gammas))
    }

    pub fn for_rule(options: &mut Options) -> Result<Self> {
        let elsewhere = ["alpha", "learner", "gap", "bias", "block", "spectrum", "kernel"];
        options
            .refuse(&elsewhere, "on a rule's laws, which are for isotropic inputs without a gap or a bias")?;
        Ok(Self { alphas: Vec::new(), ..Self::theory(options, "1")? })
    }

    fn theory(options: &mut Options, default_alpha: &str) -> Result<Self> {
        let (mut request, _) = Self::without_dimension(options, default_alpha)?;
        if request.model.kernel().is_some() {
            request.dimensions = options.take("N").map_or(Ok(Vec::new()), |text| grid::dimensions(&text))?;
        }
        options.refuse(&["N"], "on a theory without --kernel, which is the limit N -> inf")?;
        request.within_limits()
    }

    fn simulation(options: &mut Options, default_alpha: &str) -> Result<Self> {
        let (mut request, fixed) = Self::without_dimension(options, default_alpha)?;
        request.dimensions = match (options.take("N"), fixed) {
            (Some(text), Some(rows)) if grid::dimensions(&text)? != [rows] => {
                return Err(invalid("N", &text, format!("{rows}, the number of rows of --spectrum")));
            }
            (Some(text), _) => grid::dimensions(&text)?,
            (None, fixed) => vec![fixed.unwrap_or(DEFAULT_DIMENSION)],
        };
        if request.learners.iter().all(|&learner| learner == Learner::Soft(0.0)) {
            options.refuse(&["solver"], "at C = 0, where there is nothing to solve")?;
        }
        let defaults = Sampling::default();
        request.sampling = Some(Sampling {
            trials: options.take_count("trials", 1, MAX_TRIALS)?.unwrap_or(defaults.trials),
            seed: options.take("seed").map_or(Ok(defaults.seed), |text| {
                parse("seed", &text, "a whole number from 0 to 2^64 - 1")
            })?,
            solver: options.take("solver").map_or(Ok(defaults.solver), |text| text.parse())?,
        });
        request.within_limits()
    }

    fn without_dimension(options: &mut Options, default_alpha: &str) -> Result<(Self, Option<usize>)> {
        let name = options.take("learner").map_or("smc".into(), |text| text.trim().to_lowercase());
        let learners = match name.as_str() {
            "smc" => grid::learners(&options.take("C").unwrap_or("1".into()))?,
            "msp" => vec![Learner::Msp],
            "bayes" => vec![Learner::Bayes],
            _ => return Err(invalid("learner", &name, "smc, msp or bayes")),
        };
        if name != "smc" {
            options
                .refuse(&["C", "k", "loss"], &format!("with --learner {name}, which has no loss to weigh"))?;
        }
        let (model, dimension) = model::read(options)?;
        let alphas = grid::numbers("alpha", options.take("alpha").as_deref().unwrap_or(default_alpha))?;
        for &alpha in &alphas {
            checked_alpha(alpha)?;
        }
        Ok((Self { model, learners, alphas, dimensions: Vec::new(), sampling: None }, dimension))
    }

    pub fn point_count(&self) -> usize {
        self.learners.len() * self.alphas.len() * self.dimensions.len().max(1)
    }

    /// Refuses a grid with too many rows, if each point has `rows_per_point`.
    pub fn check_rows(&self, rows_per_point: usize) -> Result<()> {
        match self.point_count().saturating_mul(rows_per_point) {
            rows if rows > MAX_ROWS => Err(Error::Input(format!(
                "the grids make {rows} rows, and the limit is {MAX_ROWS}; split the run"
            ))),
            _ => Ok(()),
        }
    }

    fn within_limits(self) -> Result<Self> {
        self.check_rows(1)?;
        let outcomes = self.point_count() as f64 * self.sampling().trials as f64;
        if self.sampling.is_some() && outcomes > MAX_OUTCOMES {
            return Err(Error::Input(format!(
                "--trials times the grid makes {outcomes:e} classifiers, and the limit is {MAX_OUTCOMES:e}; split the run"
            )));
        }
        Ok(self)
    }

    pub fn sampling(&self) -> Sampling {
        self.sampling.unwrap_or_default()
    }

    pub fn simulation_at(
        &self,
        dimension: usize,
        alpha: f64,
        learners: &[Learner],
        memory_limit: u64,
    ) -> Result<Simulation> {
        let Sampling { seed, solver, .. } = self.sampling();
        Ok(Simulation::new(&self.model, dimension, alpha, learners)?
            .seed(seed)
            .solver(solver)?
            .memory_limit(memory_limit)?)
    }
}
