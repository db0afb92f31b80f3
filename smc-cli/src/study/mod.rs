//! From parameters to a table: the one path behind the command line, recipes and Python.
//!
//! [`Arguments`] become a validated [`Study`], which runs on a [`Host`] and gives a [`Table`]. Any numeric
//! parameter takes a grid, and the rows are the product. Nothing here touches a file.
//!
//! ```
//! use smc_cli::study::{Arguments, Command, Study};
//!
//! let arguments = Arguments::new().with("rule", "wedge").with("delta", "0.1:2:40").with("alpha", [1.0, 10.0]);
//! let table = Study::new(Command::Theory, arguments)?.run()?;
//! let best = table.rows().filter_map(|row| row.number("eps_g")).fold(1.0, f64::min);
//! assert!(table.len() == 80 && best < 0.1);
//! # Ok::<(), smc_cli::Error>(())
//! ```

mod arguments;
mod audit;
mod check;
mod curves;
mod data;
mod draft;
mod experiment;
mod grid;
mod host;
mod interactive;
mod parameters;
mod report;
mod request;
mod rule;
mod simulate;
mod stabilities;
mod sweep;
mod table;
mod theory;
mod training;
mod variant;
mod warning;

use std::sync::Arc;

pub use crate::ingest::DataTable;
pub(crate) use arguments::parse_count;
pub use arguments::{Arguments, Value};
use audit::Audit;
pub use audit::Measurements;
pub(crate) use audit::{Layout, SheetRow};
use data::OwnCurve;
pub(crate) use data::READING;
pub use data::{Examples, Provenance};
pub(crate) use experiment::{Experiment, Trials};
pub(crate) use grid::numbers as grid_of;
pub use host::{Host, Quiet};
#[doc(hidden)]
pub use interactive::Chosen;
#[doc(hidden)]
pub use parameters::Control;
pub use parameters::{Kind, Parameter};
pub use request::Request;
use smc_core::numeric::{checked_alpha, compact};
use smc_core::{Learner, Model, Observable, memory};
use smc_sim::{MAX_TRIALS, Simulation, Solver, TrainingSet};
use sweep::Sweep;
pub(crate) use table::Record;
pub use table::{Cell, Column, ColumnKind, Row, Status, Table};
pub use training::training;
use variant::{Method, Variant};
pub use warning::{Warning, WarningKind};

use crate::agreement::{DEFAULT_DIMENSION, JUDGED};
use crate::{Error, Result};

const MAX_ROWS: usize = 1_000_000;
/// The most trials, times learners, whose outcomes one run may keep.
const MAX_OUTCOMES: f64 = 1e8;
/// The bytes of a row, in the table and then as text; of a trial's outcome; and of a planned simulation.
const ROW_BYTES: f64 = 2500.0;
const OUTCOME_BYTES: f64 = 400.0;
const PLAN_BYTES: f64 = 1000.0;

/// What a study computes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Command {
    /// Learning curves from replica theory.
    Theory,
    /// Means over real classifiers at finite N.
    Simulate,
    /// Theory against simulation, or against the table in `data`.
    Check,
    /// The distribution of stabilities; with `N`, a simulated histogram too.
    Stabilities,
    /// A rule's mean stability, α_MSP, best and limiting errors, and decay law.
    Rule,
    /// ε_g against the overlap R, which is pure geometry.
    Overlap,
    /// The papers' statements, recomputed.
    Claims,
}

impl Command {
    /// Every command.
    pub const ALL: &[Self] = &[
        Self::Theory,
        Self::Simulate,
        Self::Check,
        Self::Stabilities,
        Self::Rule,
        Self::Overlap,
        Self::Claims,
    ];

    /// Its name on the command line, in recipes and in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Theory => "theory",
            Self::Simulate => "simulate",
            Self::Check => "check",
            Self::Stabilities => "stabilities",
            Self::Rule => "rule",
            Self::Overlap => "overlap",
            Self::Claims => "claims",
        }
    }

    /// The command with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|command| command.name() == name)
    }

    /// The grid of α unless one is given.
    pub fn default_alpha(self) -> Option<&'static str> {
        match self {
            Self::Theory => Some("log:0.1:100:31"),
            Self::Simulate => Some("0.5,1,2,4,8"),
            Self::Check => Some("1,2,4"),
            Self::Stabilities => Some("2"),
            Self::Rule | Self::Overlap | Self::Claims => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Sampling {
    trials: usize,
    seed: u64,
    solver: Solver,
}

impl Sampling {
    fn new(arguments: &mut Arguments) -> Result<Self> {
        Ok(Self {
            trials: parse_count("trials", &arguments.take_or_default("trials"), 1, MAX_TRIALS)?,
            seed: arguments::parse(
                "seed",
                &arguments.take_or_default("seed"),
                "a whole number from 0 to 2^64 - 1",
            )?,
            solver: arguments.take_or_default("solver").parse()?,
        })
    }

    fn simulation(
        self,
        model: &Model,
        (dimension, alpha): (usize, f64),
        learners: &[Learner],
        host: &dyn Host,
    ) -> Result<Simulation> {
        let simulation =
            Simulation::new(model, dimension, alpha, learners)?.seed(self.seed).solver(self.solver)?;
        Ok(simulation
            .threads(host.threads())
            .cancellation(host.cancellation())
            .memory_limit(host.memory_limit())?)
    }
}

/// A command with validated parameters.
#[derive(Debug, Clone)]
pub struct Study {
    command: Command,
    sweep: Sweep,
    /// The soft margins that `C` names.
    by_c: Vec<Learner>,
    alphas: Vec<f64>,
    /// Empty for the limit N → ∞.
    dimensions: Vec<usize>,
    /// The values of γ or R.
    abscissae: Vec<f64>,
    /// `None` if nothing is simulated.
    sampling: Option<Sampling>,
    is_per_trial: bool,
    is_per_row: bool,
    /// What a check judges beyond the usual observables.
    also_judged: Vec<Observable>,
    /// The data set, if one takes the place of the rule and the inputs.
    examples: Option<Arc<Examples>>,
    /// A user's table, to be judged as a model's curve or as the data set's.
    audit: Option<Audit>,
    own_curve: Option<OwnCurve>,
}

impl Study {
    /// Fails on a value out of range, a combination that isn't covered, or a parameter without effect.
    pub fn new(command: Command, mut arguments: Arguments) -> Result<Self> {
        Self::taking(command, &mut arguments)
    }

    /// As [`new`](Self::new), and leaves in `arguments` which defaults were set aside.
    pub(crate) fn taking(command: Command, arguments: &mut Arguments) -> Result<Self> {
        arguments.refuse_unknown()?;
        let foreign = Parameter::all().iter().filter(|parameter| !parameter.applies_to(command));
        arguments
            .refuse(&foreign.map(Parameter::name).collect::<Vec<_>>(), &format!("on `{}`", command.name()))?;
        let examples = Examples::prepare(command, arguments)?;
        if examples.is_some() {
            data::settle_defaults(command, arguments)?;
        } else {
            let of_data = Parameter::all().iter().filter(|parameter| parameter.needs_data_set());
            arguments.refuse(&of_data.map(Parameter::name).collect::<Vec<_>>(), "without ⟨dataset⟩")?;
        }
        if arguments.has("data") {
            return if examples.is_some() { OwnCurve::study(arguments) } else { audit::study(arguments) };
        }
        arguments.refuse(&["tolerance"], "without ⟨data⟩")?;
        let is_simulated = match command {
            Command::Simulate | Command::Check => true,
            Command::Stabilities => arguments.has("N"),
            Command::Theory | Command::Rule | Command::Overlap | Command::Claims => false,
        };
        let mut study = Self::of_models(command, arguments, is_simulated)?;
        study.is_per_row = arguments.take_switch("per-row")?;
        if study.is_per_row && arguments.get("per-trial") != Some(&Value::Switch(false)) {
            arguments.refuse(&["per-trial"], "beside ⟨per-row⟩")?;
        }
        if let Some(examples) = &examples {
            study.take_sizes(examples, arguments)?;
        } else if let Some(default) = command.default_alpha() {
            study.alphas = grid::numbers("alpha", &arguments.take_text("alpha").unwrap_or(default.into()))?;
            study.alphas.iter().try_for_each(|&alpha| checked_alpha(alpha).map(drop))?;
        }
        for parameter in
            ["gamma", "R"].into_iter().filter_map(Parameter::named).filter(|own| own.applies_to(command))
        {
            study.abscissae = grid::numbers(parameter.name(), &arguments.take_or_default(parameter.name()))?;
            study.abscissae.iter().try_for_each(|&value| parameter.checked(value).map(drop))?;
        }
        study.is_per_trial = arguments.take_switch("per-trial")?;
        study.within_limits()
    }

    /// The models, learners, dimensions and sampling.
    fn of_models(command: Command, arguments: &mut Arguments, is_simulated: bool) -> Result<Self> {
        let sweep = Sweep::new(arguments)?;
        let (first, methods) = (sweep.variant(0)?, sweep.methods());
        if !methods.contains(&Method::SoftMargin) {
            arguments.refuse(
                &["C"],
                first.learner.has_no_loss().unwrap_or("with ⟨learner⟩ hebb, which is C = 0"),
            )?;
        }
        let by_c = grid::learners(&arguments.take_or_default("C"))?;
        if !is_simulated {
            arguments.refuse(&["trials", "seed", "solver"], "without ⟨N⟩, since nothing is simulated")?;
            if !first.model.has_finite_size_theory() {
                arguments.refuse(&["N"], "on a theory without ⟨kernel⟩, which is the limit N -> inf")?;
            }
        } else if methods
            .iter()
            .all(|method| method.learners(&by_c).iter().all(|&learner| learner == Learner::Soft(0.0)))
        {
            arguments.refuse(&["solver"], "at C = 0, where there is nothing to solve")?;
        }
        let dimensions = match (arguments.take_text("N"), first.fixed_dimension()) {
            _ if first.data.is_some() => Vec::new(),
            (Some(text), Some(rows)) if grid::dimensions(&text)? != [rows] => {
                return Err(Error::invalid(
                    "N",
                    &text,
                    format!("{rows}, the number of rows of the spectrum"),
                ));
            }
            (Some(text), _) => grid::dimensions(&text)?,
            (None, fixed) => is_simulated.then(|| fixed.unwrap_or(DEFAULT_DIMENSION)).into_iter().collect(),
        };
        let sampling = is_simulated.then(|| Sampling::new(arguments)).transpose()?;
        let (alphas, abscissae) = (Vec::new(), Vec::new());
        Ok(Self {
            command,
            sweep,
            by_c,
            alphas,
            dimensions,
            abscissae,
            sampling,
            is_per_trial: false,
            is_per_row: false,
            also_judged: check::take_judged(arguments)?,
            examples: first.data.map(|data| data.examples),
            audit: None,
            own_curve: None,
        })
    }

    fn within_limits(self) -> Result<Self> {
        if self.row_count() > MAX_ROWS as f64 {
            return Err(too_many_rows(self.row_count()));
        }
        let outcomes = self.point_count() * self.trials() as f64;
        if outcomes > MAX_OUTCOMES {
            return Err(Error::about(
                "trials",
                format!(
                    "⟨trials⟩ times the grid makes {outcomes:e} classifiers, and the limit is {MAX_OUTCOMES:e}; split the run"
                ),
            ));
        }
        Ok(self)
    }

    /// What it computes.
    pub fn command(&self) -> Command {
        self.command
    }

    /// Every parameter, defaults included.
    pub fn request(&self) -> Result<Request> {
        Request::of(self)
    }

    /// The trials at each point, or 0 if nothing is simulated.
    pub fn trials(&self) -> usize {
        self.sampling.map_or(0, |sampling| sampling.trials)
    }

    fn sampling(&self) -> Result<Sampling> {
        self.sampling.ok_or_else(|| Error::Input("the study simulates nothing".into()))
    }

    /// The data set, if it has one. Its [`Provenance`] says what was read.
    pub fn examples(&self) -> Option<&Examples> {
        self.examples.as_deref()
    }

    /// The bytes of one learner's outcome in one trial.
    pub(crate) fn outcome_bytes(&self) -> f64 {
        OUTCOME_BYTES + 4.0 * self.rows_listed() as f64
    }

    /// How many rows of the data set each point lists.
    fn rows_listed(&self) -> usize {
        self.examples.as_ref().filter(|_| self.is_per_row).map_or(0, |examples| examples.provenance.rows)
    }

    /// The same with at most this many trials. With none, the simulated cells stay empty.
    pub(crate) fn with_trials_at_most(&self, most: usize) -> Self {
        let sampling =
            self.sampling.map(|sampling| Sampling { trials: sampling.trials.min(most), ..sampling });
        Self { sampling, ..self.clone() }
    }

    /// Whether some learner chooses its C from the training set.
    pub(crate) fn chooses_c(&self) -> bool {
        self.sweep.methods().contains(&Method::SoftMargin)
            && self.by_c.iter().any(|learner| learner.chooses_c())
    }

    /// Runs it with the default [`Host`].
    pub fn run(&self) -> Result<Table> {
        self.run_on(&Quiet)
    }

    /// Runs it. A point whose solver fails is a row with [`Status::NotConverged`], not an error.
    pub fn run_on(&self, host: &dyn Host) -> Result<Table> {
        let host = &self.budgeted(host, 0.0)?;
        let table = match (self.command, &self.audit) {
            (_, Some(audit)) => host::with_threads(host, || audit.run(self, host)),
            (Command::Theory, _) if self.examples.is_some() => data::theory(self, host),
            (Command::Check, _) if self.examples.is_some() => match &self.own_curve {
                Some(curve) => curve.run(self, host),
                None => data::check(self, host),
            },
            (Command::Theory, _) => theory::run(self, host),
            (Command::Simulate, _) => {
                let wanted: Vec<u64> = (0..self.trials() as u64).collect();
                Experiment::new(self, host)?.run(&wanted, Trials::new(), host, |_, _, _| Ok(()))
            }
            (Command::Check, _) => host::with_threads(host, || check::run(self, host)),
            (Command::Stabilities, _) => stabilities::run(self, host),
            (Command::Rule, _) => rule::run(self, host),
            (Command::Overlap, _) => rule::errors_by_overlap(self),
            (Command::Claims, _) => check::claims(),
        };
        self.signed(table?)
    }

    /// The very set that one trial trains on. The study must simulate, at one model, N and α, or one M.
    pub fn training_set(&self, trial: u64, host: &dyn Host) -> Result<TrainingSet> {
        match (self.sampling, self.sweep.len(), &self.dimensions[..], &self.alphas[..]) {
            (Some(_), 1, [], [_]) => data::training_set(self, trial),
            (Some(sampling), 1, &[dimension], &[alpha]) => Ok(sampling
                .simulation(&self.sweep.variant(0)?.model, (dimension, alpha), &[], host)?
                .training_set(trial)?),
            _ => Err(Error::about(
                "alpha",
                "a training set needs one value of ⟨alpha⟩, of ⟨N⟩, and of every other parameter",
            )),
        }
    }

    pub(crate) fn signed(&self, table: Table) -> Result<Table> {
        let mut table = table;
        table.request = Some(self.request()?);
        Ok(table)
    }

    /// The host, less the memory that the rows, the plans, one point's outcomes and `kept` more bytes take.
    pub(crate) fn budgeted<'a>(&self, host: &'a dyn Host, kept: f64) -> Result<impl Host + use<'a>> {
        let outcomes = self.trials() as f64 * (self.by_c.len() + 1) as f64;
        let plans = match self.sampling {
            Some(_) => {
                self.point_count()
                    * (PLAN_BYTES
                        + 24.0
                            * self.sweep.variant(0)?.model.blocks().map_or(0, |blocks| blocks.len()) as f64)
            }
            None => 0.0,
        };
        let copies = if self.command == Command::Check { 3.0 } else { 1.0 };
        let needed = self.row_count() * ROW_BYTES
            + copies * plans
            + outcomes * self.outcome_bytes()
            + kept
            + self.examples().map_or(0.0, Examples::bytes);
        let work =
            || format!("{} rows{}", self.row_count(), if outcomes > 0.0 { " and their trials" } else { "" });
        memory::check(needed, host.memory_limit() as f64, work)?;
        Ok(host::Reduced { host, reserved: needed as u64 })
    }

    fn learners(&self, variant: &Variant) -> &[Learner] {
        variant.learner.learners(&self.by_c)
    }

    /// Each N, or else `None` for the limit.
    fn dimensions_or_limit(&self) -> impl Iterator<Item = Option<usize>> {
        self.dimensions.iter().copied().map(Some).chain(self.dimensions.is_empty().then_some(None))
    }

    /// The combinations of model, learner, N and α.
    pub(crate) fn point_count(&self) -> f64 {
        let curves: usize = self.sweep.methods().iter().map(|method| method.learners(&self.by_c).len()).sum();
        curves as f64 * self.dimensions.len().max(1) as f64 * self.alphas.len().max(1) as f64
    }

    pub(crate) fn row_count(&self) -> f64 {
        let per_point = match self.command {
            _ if self.is_per_row => self.rows_listed(),
            Command::Check => JUDGED.len() + self.also_judged.len(),
            Command::Stabilities | Command::Overlap => self.abscissae.len(),
            Command::Simulate if self.is_per_trial => self.trials(),
            Command::Theory | Command::Simulate | Command::Rule | Command::Claims => 1,
        };
        self.audit.as_ref().map_or(self.point_count() * per_point as f64, |audit| audit.row_count() as f64)
    }

    fn empty_table(&self) -> Table {
        Table::with_capacity(self.row_count() as usize)
    }
}

fn too_many_rows(rows: f64) -> Error {
    let rows = if rows.is_finite() { compact(rows) } else { "too many".into() };
    Error::Input(format!("the grids make {rows} rows, and the limit is {MAX_ROWS}; split the run"))
}
