//! The regularisation path: minimises ½|w|² + C·Σℓ(h) on one set at one C after another, each with a warm start from the
//! last. It picks the solver, and takes the limits C = 0 and C = ∞. The aligned fields are h = τ(w·x + b).

use smc_core::Loss;
use smc_core::loss::Tail;

use super::certificate::{Iterate, Problem, ROUNDING_FLOOR, WEIGHT_ALLOWANCE};
use super::constant::Constant;
use super::cost::Cost;
use super::hessian::Hessian;
use super::pieces::Pieces;
use super::units::Units;
use super::{
    Design, Failure, Rotation, Settings, Solved, Solver, attack, explicit, extremes, implicit, l1, left_out,
    sparse,
};
use smc_core::linalg::{add_scaled, dot};

/// How long the explicit solver may run when asked for, and when the implicit one can take over.
const EXPLICIT_STEPS: (usize, usize) = (5_000_000, 3_000);
/// Up to this many entries in Z, further Newton steps cost next to nothing.
const FEW_ENTRIES: usize = 4_000;
/// The gaps to try for then, with the ridge and with an L1 penalty, whose gap is of first order in the error.
const FINEST_GAPS: ([f64; 2], [f64; 2]) = ([1e-22, 1e-16], [1e-14, 1e-12]);
/// A mean loss below this, in its units, is the rounding of an exact fit: as a rule, and where that enters in first order.
const NO_LOSS: (f64, f64) = (1e-16, 1e-11);
/// The least C, in the units of the loss, that stands for the limit C → 0.
const LEAST_C: f64 = 1e-30;
/// With a variance below this part of |x|², a shared offset makes the rows nearly parallel, and they are rotated at once.
const PARALLEL_ROWS: f64 = 1e-8;

/// A trained student.
#[derive(Debug, Clone)]
pub struct Fit {
    /// Empty if a kernel was solved without its factor. The duals then stand for them.
    pub weights: Vec<f64>,
    pub bias: f64,
    pub duals: Vec<f64>,
    /// The aligned fields h. Those of a regression are its predictions.
    pub fields: Vec<f64>,
    /// The relative duality gap.
    pub gap: f64,
    /// The C of the duals: ∞ for the hard margin, and otherwise the last finite one on the way to ∞.
    pub c: f64,
    /// The true weights are these times this: 1, or 0 or ∞ in the limits of C. So are a classifier's bias and fields.
    pub scale: f64,
    /// Known only for the hard margin and C = ∞.
    pub is_separable: Option<bool>,
}

impl Fit {
    /// The mean loss, the mean slack, and the objective at `c`, under any attack. Without a C it is the hard margin.
    pub fn costs(&self, design: &Design, loss: Loss, c: Option<f64>) -> [f64; 3] {
        let square = if self.weights.is_empty() {
            dot(&self.duals, &self.fields)
        } else {
            dot(&self.weights, &self.weights)
        };
        let (mut losses, mut slacks, mut weighted) = (0.0, 0.0, 0.0);
        let lost = design.attack.map_or(0.0, |attack| attack.loss_of_field(&self.weights));
        for ((&field, target), weight) in self.fields.iter().zip(&design.targets).zip(&design.weights) {
            let h = (field - lost) * self.scale.min(1.0);
            let value = if design.is_regression { loss.at_residual(target - field) } else { loss.value(h) };
            (losses, slacks, weighted) =
                (losses + value, slacks + (1.0 - h).max(0.0), weighted + weight * value);
        }
        let (count, c) = (self.fields.len() as f64, c.unwrap_or(f64::INFINITY));
        let is_exact = || {
            let Units { slack, curvature } = Units::of(design, loss);
            let rounding = if loss.properties().has_sharp_knot { NO_LOSS.1 } else { NO_LOSS.0 };
            losses < rounding * count * curvature * slack * slack
        };
        if c.is_infinite() && (self.is_separable == Some(true) || is_exact()) {
            return [0.0, 0.0, if square > 0.0 { 0.5 * square * self.scale } else { 0.0 }];
        }
        let length: f64 = self.weights.iter().map(|weight| weight.abs()).sum();
        let penalty = self.scale * (design.l1 * length + 0.5 * (1.0 - design.l1) * square);
        [losses / count, slacks / count, penalty + c * weighted]
    }

    pub fn has_weights(&self) -> bool {
        self.weights.iter().any(|&weight| weight != 0.0)
    }

    /// w = 0, at C = 0 and without dual variables.
    pub(super) fn of_constant(design: &Design, constant: Constant) -> Self {
        Self {
            weights: vec![0.0; design.features()],
            bias: constant.bias(),
            duals: vec![0.0; design.count()],
            fields: design.labels.iter().map(|label| label * constant.bias()).collect(),
            gap: 0.0,
            c: 0.0,
            scale: 1.0,
            is_separable: None,
        }
    }

    /// The limit C → 0 along these weights. A regression then predicts its constant.
    fn vanishing(self, design: &Design, constant: Constant) -> Self {
        let Self { bias, fields, .. } =
            if design.is_regression { Self::of_constant(design, constant) } else { self.clone() };
        Self { bias, fields, c: 0.0, scale: 0.0, ..self }
    }

    pub(super) fn new(problem: &Problem, point: Iterate) -> Self {
        let Problem { design, base, .. } = *problem;
        let Iterate { w: mut weights, a, mut fields, gap } = point;
        let bias =
            design.bias_column().map_or(0.0, |column| base + weights[column] * design.scales.bias_unit());
        weights.truncate(design.features());
        add_scaled(&mut fields, base, &design.labels);
        Self {
            weights,
            bias,
            duals: design.weighted(&a),
            fields,
            gap,
            c: problem.cost.c,
            scale: 1.0,
            is_separable: None,
        }
    }
}

/// A small problem with a smooth loss, solved to rounding if that can be proved.
///
/// A pattern with a weight of 2, and the same pattern twice, then give the same weights to many digits.
pub fn solve_to_rounding(design: &Design, loss: Loss, c: f64, settings: &Settings) -> Option<Fit> {
    let is_small = design.sparse().is_none() && design.count() * design.features() <= FEW_ENTRIES;
    let is_smooth = Cost { loss, c }.as_box().is_none() && !loss.properties().has_sharp_knot;
    let solve = |tolerance| {
        let mut finer = settings.clone();
        finer.precision.tolerance = tolerance;
        Path::new(design, loss, &finer).soft_margin(c).ok()
    };
    let tolerances = if design.l1 > 0.0 { FINEST_GAPS.1 } else { FINEST_GAPS.0 };
    if !(is_small && is_smooth && c.is_normal()) {
        return None;
    }
    // The gap cannot fall below the rounding in C·Σℓ, and the weights are about 1 over their features.
    let sizes = design.column_sizes().0.into_iter().take(design.features());
    let smallest = sizes.filter(|&size| size > 0.0).reduce(f64::min).unwrap_or(0.0);
    let c = c * Units::of(design, loss).curvature;
    let floor = ROUNDING_FLOOR * c * design.weights.iter().sum::<f64>() * smallest * smallest;
    tolerances.into_iter().filter(|tolerance| WEIGHT_ALLOWANCE * tolerance > floor).find_map(solve)
}

/// What one solve leaves for the next.
#[derive(Default)]
struct WarmStart {
    hessian: Hessian,
    previous: Option<(Cost, Iterate)>,
}

pub struct Path<'a> {
    design: &'a Design,
    loss: Loss,
    settings: &'a Settings,
    /// Takes over from `design` once a solve has failed there.
    rotation: Option<Rotation>,
    warm: WarmStart,
    warm_on_sparse: Option<(Cost, Iterate)>,
    hard_margin: Option<Solved<Fit>>,
}

impl<'a> Path<'a> {
    pub fn new(design: &'a Design, loss: Loss, settings: &'a Settings) -> Self {
        Self {
            design,
            loss,
            settings,
            rotation: None,
            warm: WarmStart::default(),
            warm_on_sparse: None,
            hard_margin: None,
        }
    }

    /// The soft margin at `c`, from 0 to ∞. Calls with a rising C are the quickest.
    pub fn soft_margin(&mut self, c: f64) -> Solved<Fit> {
        if let Some(fit) = self.closed_form(c) {
            return Ok(fit);
        } else if c == 0.0 {
            return self.direction_on_kink();
        }
        let mut is_separable = None;
        if c.is_infinite() && self.loss.properties().has_hard_margin() {
            match self.hard_margin() {
                Ok(fit) if self.loss.properties().tail == Tail::Exponential => {
                    return Ok(Fit { scale: f64::INFINITY, ..fit });
                }
                Err(Failure::NotSeparable) => is_separable = Some(false),
                other => return other,
            }
        }
        let fit = match self.minimum(Cost { loss: self.loss, c }) {
            Err(failure @ Failure::NotConverged { .. }) if c.is_infinite() && self.design.is_regression => {
                self.least_norm_fit()?.ok_or(failure)
            }
            other => other,
        };
        Ok(Fit { is_separable, ..fit? })
    }

    fn minimum(&mut self, cost: Cost) -> Solved<Fit> {
        let (c, design) = (cost.c, self.design);
        if let Some(rows) = design.sparse().filter(|_| sparse::applies(Some(c), self.settings.solver)) {
            let problem = Problem::new(design, self.settings, cost);
            if let Some(point) =
                sparse::solve(&problem, rows, self.warm_on_sparse.as_ref().filter(|last| last.0.c <= c))?
            {
                return Ok(Fit::new(&problem, self.warm_on_sparse.insert((cost, point)).1.clone()));
            }
        }
        let fit = self.attempt(cost, |problem, warm| {
            let point = warm.soft_margin(problem)?;
            let last = warm.previous.as_ref().filter(|_| c.is_infinite()).map_or(c, |previous| previous.0.c);
            Ok(Fit { c: last, ..Fit::new(&problem, point) })
        })?;
        Ok(self.restored(fit))
    }

    /// The shortest w that gives each residual the least loss, if there is one. It is the limit C → ∞, which a loss that is
    /// flat to second order nears too slowly. One with kinks around the same residuals reaches it at a finite C.
    fn least_norm_fit(&mut self) -> Solved<Option<Fit>> {
        let tube =
            Pieces::of_loss(self.loss).minimisers().filter(|(from, to)| *from == -to).map(|ends| ends.1);
        let Some(loss) = tube.and_then(|tube| Loss::insensitive(tube, 1.0).ok()) else { return Ok(None) };
        let fit = self.minimum(Cost { loss, c: f64::INFINITY })?;
        Ok((fit.costs(self.design, loss, None)[0] == 0.0).then_some(fit))
    }

    pub fn hard_margin(&mut self) -> Solved<Fit> {
        let known = self.closed_form(f64::INFINITY).map(Ok).or(self.hard_margin.take());
        let fit = known.unwrap_or_else(|| {
            let fit =
                self.attempt(Cost::HARD, |problem, warm| Ok(Fit::new(&problem, warm.solve(problem)?)))?;
            Ok(self.restored(fit))
        });
        self.hard_margin = Some(fit.clone());
        Ok(Fit { is_separable: Some(true), ..fit? })
    }

    /// An estimate of each pattern's field at `c`, had it been left out of the training.
    pub fn fields_left_out(&mut self, c: f64) -> Solved<Vec<f64>> {
        if let Some(fit) = self.closed_form(c) {
            return Ok(fit.fields);
        }
        let cost = Cost { loss: self.loss, c };
        self.attempt(cost, |problem, warm| {
            let point = warm.soft_margin(problem)?;
            Ok(match problem.design.attack {
                Some(attack) => attack::fields_left_out(&problem, attack, &point),
                None if problem.design.l1 > 0.0 => l1::fields_left_out(&problem, &point),
                None => left_out::fields_left_out(&problem, &point),
            })
        })
    }

    /// Works on the rows as they are, and if that fails on their rotation.
    fn attempt<T>(&mut self, cost: Cost, work: impl Fn(Problem, &mut WarmStart) -> Solved<T>) -> Solved<T> {
        let (design, settings) = (self.design, self.settings);
        design.write_out();
        let rotation = match &self.rotation {
            Some(rotation) => rotation,
            None => {
                let may_rotate = settings.solver != Solver::Explicit
                    && design.can_rotate()
                    && (design.is_wide()
                        || Rotation::memory(design.count() as f64, design.features() as f64)
                            <= settings.spare_memory);
                let spread: f64 = dot(&design.scales.columns, &design.scales.columns);
                if !(may_rotate && spread < PARALLEL_ROWS * design.scales.row_square) {
                    match work(Problem::new(design, settings, cost), &mut self.warm) {
                        Err(Failure::NotConverged { .. }) if may_rotate => {}
                        other => return other,
                    }
                }
                self.warm = WarmStart::default();
                self.rotation.insert(Rotation::new(design, settings)?)
            }
        };
        work(Problem::new(&rotation.design, settings, cost), &mut self.warm)
    }

    fn restored(&self, fit: Fit) -> Fit {
        match &self.rotation {
            Some(rotation) => Fit { weights: rotation.restore(&fit.weights), ..fit },
            None => fit,
        }
    }

    /// The cases with nothing to solve: Hebb's rule, and a bias that settles everything.
    ///
    /// At C = 0 and for a perfect constant the least cost is also the dual's value at a = 0. So the gap is exactly 0.
    fn closed_form(&self, c: f64) -> Option<Fit> {
        let (design, constant) = (self.design, Constant::new(self.design, self.loss));
        if constant.is_perfect || (c == 0.0 && !design.is_regression && constant.origin != 0.0) {
            let duals = design.weighted(&vec![f64::from(!constant.is_perfect); design.count()]);
            return Some(Fit { duals, c, ..Fit::of_constant(design, constant) });
        } else if c > 0.0 {
            return None;
        }
        design.write_out();
        // A bias fixes the dual variable of one pattern on a kink. Those of more take a solve.
        let problem = Problem::new(design, self.settings, Cost { loss: self.loss, c: 1.0 });
        let on_kinks = problem.constant_ranges().iter().filter(|range| range.0 < range.1).count();
        if on_kinks > usize::from(design.bias_column().is_some()) {
            return None;
        }
        let slopes = if design.is_regression { problem.constant_duals() } else { vec![1.0; design.count()] };
        let duals = design.weighted(&slopes);
        let (mut weights, mut fields) = match design.gram() {
            Some(gram) => (Vec::new(), gram.times(&duals)),
            None => {
                let mut weights = design.combination(&slopes);
                weights[design.features()..].fill(0.0);
                let fields = design.fields(&weights);
                (weights, fields)
            }
        };
        weights.truncate(design.features());
        let mut bias = 0.0;
        if design.bias_column().is_some() && !design.is_regression {
            // Equal classes get equal mean fields.
            bias = -dot(&design.weighted(&fields), &design.labels) / duals.iter().sum::<f64>();
            add_scaled(&mut fields, bias, &design.labels);
        }
        let direction = Fit { weights, bias, duals, fields, ..Fit::of_constant(design, constant) };
        Some(direction.vanishing(design, constant))
    }

    /// C = 0, where the best constant leaves patterns on a kink. The direction is that of a C at which w is still linear in C.
    fn direction_on_kink(&mut self) -> Solved<Fit> {
        let problem = Problem::new(self.design, self.settings, Cost { loss: self.loss, c: 0.0 });
        let c = extremes::linear_below(&problem).max(LEAST_C / problem.units.curvature);
        let mut fit = self.soft_margin(c)?;
        let parts = fit.weights.iter_mut().chain(&mut fit.duals).chain(&mut fit.fields);
        parts.chain([&mut fit.bias]).for_each(|value| *value /= c);
        Ok(fit.vanishing(self.design, problem.constant))
    }
}

impl WarmStart {
    /// Any C above 0. An infinite one is the limit of finite ones, not the hard margin.
    fn soft_margin(&mut self, problem: Problem) -> Solved<Iterate> {
        if let Some(attack) = problem.design.attack {
            let point = attack::solve(problem, attack, self.previous.as_ref().map(|previous| &previous.1))?;
            return Ok(self.previous.insert((problem.cost, point)).1.clone());
        }
        if problem.design.l1 > 0.0 {
            let point = l1::solve(problem, self.previous.as_ref())?;
            return Ok(self.previous.insert((problem.cost, point)).1.clone());
        }
        let (c, floor) = (problem.cost.c, extremes::linear_below(&problem));
        if c < floor {
            return extremes::scaled_down(&problem, self.solve(problem.at(floor))?, c / floor);
        }
        let outcome = match self.continued(problem, extremes::stages(&problem, c))? {
            Ok(solution) => Ok(solution),
            Err(_) if c.is_finite() => self.solve(problem),
            Err(failure) => Err(failure),
        };
        match outcome {
            Err(failure @ Failure::NotConverged { .. }) => {
                Ok(self.continued(problem, extremes::lower_stages(&problem, c))?.map_err(|_| failure)?)
            }
            other => other,
        }
    }

    /// Solves at each of `stages` in turn, until the solution of `problem` follows. The inner error is that it never did.
    fn continued(&mut self, problem: Problem, stages: Vec<f64>) -> Solved<Solved<Iterate>> {
        let mut last_gap = 1.0;
        for stage in stages.into_iter().map(|stage| problem.at(stage)) {
            let point = match self.solve(stage) {
                Err(failure @ Failure::NotConverged { .. }) => return Ok(Err(failure)),
                other => other?,
            };
            if let Some(solution) = self.extrapolated(stage, &point, problem.cost.c)? {
                return Ok(Ok(solution));
            }
            last_gap = point.gap;
        }
        let cause = "the classifier still moves with C as far as double precision can follow it";
        Ok(Err(Failure::not_converged(last_gap, cause.into())))
    }

    /// The solution at the larger `c`, if it follows from `point`, the one at `stage`.
    fn extrapolated(&mut self, stage: Problem, point: &Iterate, c: f64) -> Solved<Option<Iterate>> {
        let design = stage.design;
        if !point.w.is_empty() && design.weight_square(&point.w) == 0.0 {
            if c.is_infinite() {
                return Ok(Some(point.clone()));
            }
            let (ratio, problem) = (c / stage.cost.c, stage.at(c));
            return Ok(
                problem.certify_constant(point.a.iter().map(|a| problem.cost.clamped(a * ratio)).collect())
            );
        }
        if c.is_finite()
            && let Ok(solution) = stage.at(c).certify(point.w.clone(), point.a.clone(), &mut self.hessian)
        {
            return Ok(Some(solution));
        }
        let lacks_room = point.w.is_empty()
            && stage.settings.solver == Solver::Explicit
            && Rotation::memory(design.count() as f64, design.count() as f64) > stage.settings.spare_memory;
        if lacks_room { Ok(None) } else { extremes::limit(stage, point, c, &mut self.hessian) }
    }

    fn solve(&mut self, problem: Problem) -> Solved<Iterate> {
        let Problem { design, settings, cost, .. } = problem;
        let start = self.previous.as_ref().filter(|(old, _)| old.loss == cost.loss && old.c <= cost.c);
        let start = start.map(|(_, point)| point);
        let explicit_steps = match settings.solver {
            Solver::Explicit => Some(EXPLICIT_STEPS.0),
            Solver::Auto if design.gram().is_some() => Some(EXPLICIT_STEPS.1),
            Solver::Auto | Solver::Implicit => None,
        };
        let by_explicit = cost.as_box().zip(explicit_steps).map(|(dual, steps)| {
            explicit::solve(problem, dual, start, settings.steps(steps), &mut self.hessian)
        });
        let point = match by_explicit {
            Some(Err(Failure::NotConverged { .. })) if settings.solver == Solver::Auto => {
                implicit::solve(problem, start, &mut self.hessian)
            }
            Some(solved) => solved,
            None => implicit::solve(problem, start, &mut self.hessian),
        }?;
        self.previous = Some((cost, point.clone()));
        Ok(point)
    }
}
