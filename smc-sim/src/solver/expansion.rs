//! A student that was trained on a factor of its kernel, as the expansion f(x) = Σ τa·K(xᵢ, x) + b that predicts.
//!
//! The solver proves w, which leaves a loose: the fields of Zᵀa are off by Z(w − Zᵀa), and by (K − ZZᵀ)a, which grows
//! with C. So a and b are refined until the expansion itself has a small duality gap, on the kernel itself.

use smc_core::Loss;
use smc_core::linalg::{Symmetric, add_scaled, dot, largest_over, nonzero};

use super::certificate::{Problem, REFINEMENTS, WEIGHT_ALLOWANCE};
use super::cost::Cost;
use super::pieces::{Pieces, Place};
use super::{Design, Failure, Fit, Settings, Solved};

/// Rounds of refinement on the kernel itself. One is usual, and each gains two digits or more.
const MAX_ROUNDS: usize = 8;
/// The curvature that stands for a kink's ∞, in units of the largest dual variable over a slack.
const KINK_CURVATURE: f64 = 1e8;
/// The kinks' curvatures add up to this at most, so that the 1 in Newton's matrix keeps four digits.
const MAX_TOTAL_CURVATURE: f64 = 1e12;
/// Factors on the least scaling that brings every field to the margin. It must outlast the next sum's rounding.
const SCALING_MARGINS: [f64; 2] = [2.0, 8.0];
/// A dual variable this near to that of a linear piece is on it, but for rounding.
const ON_BOUND: f64 = 1e-9;

/// Σⱼ cⱼ·K(xⱼ, xᵢ) for each pattern i, from the coefficients c.
pub type Kernel<'a> = &'a dyn Fn(&[f64]) -> Solved<Vec<f64>>;

pub struct Expansion {
    /// The coefficients without their labels.
    pub duals: Vec<f64>,
    pub bias: f64,
    /// The relative duality gap of these very numbers.
    pub gap: f64,
}

/// `design` has the factor's rows less `centre`, and the kernel's diagonal is 1.
pub fn certified(
    design: &Design,
    centre: &[f64],
    (loss, settings): (Loss, &Settings),
    fit: &Fit,
    kernel: Kernel,
) -> Solved<Expansion> {
    let bias = fit.bias - dot(&fit.weights, centre);
    // These are closed forms in the duals.
    if fit.c == 0.0 {
        return Ok(Expansion { duals: fit.duals.clone(), bias, gap: fit.gap });
    }
    let cost = if fit.c.is_infinite() { Cost::HARD } else { Cost { loss, c: fit.c } };
    let mut refinement = Refinement::new(Problem::new(design, settings, cost), centre, fit, bias);
    if !fit.has_weights() {
        return refinement.constant(kernel);
    }
    // The factor is cheaper than the kernel, and at a moderate C as good.
    let on_factor = refinement.sums_on_factor();
    if !refinement.is_small(refinement.gap(&on_factor, 0.0)) {
        refinement.step(&on_factor);
    }
    let mut least = f64::INFINITY;
    for _ in 0..MAX_ROUNDS {
        let sums = refinement.sums(kernel, 0.0)?;
        match refinement.accept(&sums, kernel)? {
            Ok(expansion) => return Ok(expansion),
            Err(gap) => least = least.min(gap),
        }
        refinement.step(&sums);
    }
    Err(failure(least))
}

fn failure(gap: f64) -> Failure {
    let cause = format!(
        "the kernel's expansion reached a duality gap of {:.1e}, since its terms cancel beyond double precision; \
         lower C, or raise gamma or the tolerance",
        gap.min(1.0)
    );
    Failure::not_converged(gap, cause)
}

struct Refinement<'a> {
    problem: Problem<'a>,
    centre: &'a [f64],
    a: Vec<f64>,
    bias: f64,
    /// w·x of the solver's weights, and |w|.
    solved: (Vec<f64>, f64),
    /// The slacks that belong to `a`, to first order.
    dual_slacks: Vec<f64>,
    curvatures: Vec<f64>,
    /// The curvature of a pattern on a kink.
    kink: f64,
    factor: Option<Symmetric>,
}

impl<'a> Refinement<'a> {
    fn new(problem: Problem<'a>, centre: &'a [f64], fit: &Fit, bias: f64) -> Self {
        let Problem { design, cost, units, .. } = problem;
        let a: Vec<f64> =
            fit.duals.iter().zip(&design.weights).map(|(a, weight)| cost.clamped(a / weight)).collect();
        let slacks: Vec<f64> = design.targets.iter().zip(&fit.fields).map(|(target, h)| target - h).collect();
        let (pieces, is_singular) = (Pieces::of(cost), cost.properties().is_singular());
        let is_free = |a: f64| is_singular && pieces.place(a, ON_BOUND) != Place::Linear;
        let free: f64 =
            a.iter().zip(&design.weights).filter(|pair| is_free(*pair.0)).map(|pair| pair.1).sum();
        let kink = (KINK_CURVATURE * largest_over([&a], |[a]| a.abs()) / units.slack)
            .min(MAX_TOTAL_CURVATURE / free);
        let curvature = |(&a, &slack): (&f64, &f64)| match pieces.place(a, ON_BOUND) {
            Place::Linear => 0.0,
            Place::Kink => kink,
            Place::Curved(constant) => match cost.c * constant.unwrap_or_else(|| cost.derivatives(slack).1) {
                omega if is_singular && !(omega > 0.0 && omega < kink) => kink,
                omega => omega,
            },
        };
        let curvatures = a.iter().zip(&slacks).map(curvature).collect();
        let solved = (unaligned(design, centre, &fit.weights), dot(&fit.weights, &fit.weights).sqrt());
        Self { problem, centre, a, bias, solved, dual_slacks: slacks, curvatures, kink, factor: None }
    }

    /// The duals of the classifier, scaled by 1 + `scaling`.
    fn duals(&self, scaling: f64) -> Vec<f64> {
        self.problem.design.weighted(&self.a).iter().map(|a| a + scaling * a).collect()
    }

    fn signed(&self, values: &[f64]) -> Vec<f64> {
        values.iter().zip(&self.problem.design.labels).map(|(value, label)| value * label).collect()
    }

    /// f − b at each pattern.
    fn sums(&self, kernel: Kernel, scaling: f64) -> Solved<Vec<f64>> {
        kernel(&self.signed(&self.duals(scaling)))
    }

    fn sums_on_factor(&self) -> Vec<f64> {
        let design = self.problem.design;
        unaligned(design, self.centre, &design.combination(&self.a)[..design.features()])
    }

    fn bias(&self, scaling: f64) -> f64 {
        self.bias + scaling * self.bias
    }

    fn slacks(&self, sums: &[f64], scaling: f64) -> Vec<f64> {
        let Design { labels, targets, .. } = self.problem.design;
        let rows = targets.iter().zip(labels).zip(sums);
        rows.map(|((target, label), sum)| target - label * (sum + self.bias(scaling))).collect()
    }

    /// The relative gap between the scaled classifier, whose `sums` these are, and the dual point a.
    fn gap(&self, sums: &[f64], scaling: f64) -> f64 {
        let Problem { design, cost, .. } = self.problem;
        let square = dot(&self.signed(&self.duals(scaling)), sums).abs();
        let [loss, of_patterns] = cost.sums(&design.weights, &self.a, &self.slacks(sums, scaling), 0.0);
        let gap = (of_patterns + 0.5 * scaling * scaling * square) / (loss + 0.5 * square);
        if gap.is_nan() || !self.problem.is_balanced(&self.a) { f64::INFINITY } else { gap.abs() }
    }

    fn is_small(&self, gap: f64) -> bool {
        gap <= self.problem.settings.precision.tolerance
    }

    /// The expansion if it is proved, or else its gap.
    ///
    /// Where the loss dwarfs |w|² the gap says little, so f must also be as near to the solver's as that is to the optimum.
    fn accept(&self, sums: &[f64], kernel: Kernel) -> Solved<Result<Expansion, f64>> {
        let Problem { cost, settings, .. } = self.problem;
        let allowed = (2.0 * WEIGHT_ALLOWANCE * settings.precision.tolerance).sqrt() * self.solved.1;
        let is_near = largest_over([sums, &self.solved.0], |[sum, solved]| (sum - solved).abs()) <= allowed;
        let expansion =
            |gap, scaling| Expansion { duals: self.duals(scaling), bias: self.bias(scaling), gap };
        let mut least = self.gap(sums, 0.0);
        if is_near && self.is_small(least) {
            return Ok(Ok(expansion(least, 0.0)));
        }
        // On separable data, a field that rounding leaves short of the margin costs far more than a longer w.
        let upper = cost.bounds().1;
        let short =
            largest_over([&self.a, &self.slacks(sums, 0.0)], |[a, u]| if a < upper { u } else { 0.0 });
        for scaling in SCALING_MARGINS.map(|margin| margin * (short + f64::EPSILON)) {
            let scaled: Vec<f64> = sums.iter().map(|sum| sum + scaling * sum).collect();
            let mut gap = self.gap(&scaled, scaling);
            if is_near && self.is_small(gap) {
                gap = self.gap(&self.sums(kernel, scaling)?, scaling);
                if self.is_small(gap) {
                    return Ok(Ok(expansion(gap, scaling)));
                }
            }
            least = least.min(gap);
        }
        Ok(Err(least))
    }

    /// The bias predicts alone, and the duals only prove it.
    fn constant(&self, kernel: Kernel) -> Solved<Expansion> {
        let Problem { design, cost, constant, .. } = self.problem;
        let square = dot(&self.signed(&self.duals(0.0)), &self.sums(kernel, 0.0)?).abs();
        let [primal, of_patterns] = cost.sums(&design.weights, &self.a, &self.dual_slacks, 0.0);
        let gap = if constant.is_perfect { 0.0 } else { (of_patterns + 0.5 * square).abs() / primal };
        let expansion = Expansion { duals: self.duals(0.0), bias: self.bias, gap };
        if self.is_small(gap) { Ok(expansion) } else { Err(failure(gap)) }
    }

    /// Solves (K + Ω⁻¹)δa + τδb = ρ and Στ(a + δa) = 0, where Ω is the curvature and ρ the slacks less those of a.
    ///
    /// With ZZᵀ for K, Woodbury's identity gives δa = Ω(ρ − Zd), where (I + ZᵀΩZ)d = ZᵀΩρ.
    fn step(&mut self, sums: &[f64]) {
        let Problem { design, cost, .. } = self.problem;
        let mut residuals = self.slacks(sums, 0.0);
        add_scaled(&mut residuals, -1.0, &self.dual_slacks);
        let mut changes: Vec<f64> =
            residuals.iter().zip(&self.curvatures).map(|(rho, omega)| rho * omega).collect();
        let excess = dot(&self.duals(0.0), &design.labels) * design.scales.bias_unit();
        let factor = self.factor.get_or_insert_with(|| newtons_factor(design, &self.curvatures));
        let mut direction = vec![0.0; design.rows().stride()];
        // ρ − Zd cancels, so d is solved for again from what Zᵀδa = d and the balance leave over.
        for _ in 0..REFINEMENTS {
            let mut more = design.combination(&changes);
            add_scaled(&mut more[..design.features()], -1.0, &direction[..design.features()]);
            design.bias_column().into_iter().for_each(|column| more[column] += excess);
            factor.solve(&mut more);
            add_scaled(&mut direction, 1.0, &more);
            let moves = design.fields(&more).into_iter().zip(&self.curvatures);
            changes.iter_mut().zip(moves).for_each(|(change, (field, omega))| *change -= omega * field);
        }
        let pieces = Pieces::of(cost);
        for (i, change) in changes.into_iter().enumerate().filter(|(_, change)| *change != 0.0) {
            let (lower, upper) = pieces.range_around(self.a[i]);
            let moved = (self.a[i] + change).clamp(lower, upper);
            if self.curvatures[i] != self.kink {
                self.dual_slacks[i] += (moved - self.a[i]) / self.curvatures[i];
            }
            self.a[i] = moved;
        }
        if let Some(column) = design.bias_column() {
            self.bias += direction[column] * design.scales.bias_unit() - dot(self.centre, &direction);
        }
        if !self.problem.is_balanced(&self.a) {
            self.problem.balance(&mut self.a);
        }
    }
}

/// The Cholesky factor of I + ZᵀΩZ. The bias has nothing on the diagonal, since a constant all but lies in the
/// features' span, and the solver's floor there would outweigh what is left of it.
fn newtons_factor(design: &Design, curvatures: &[f64]) -> Symmetric {
    let (which, weights) = nonzero(&design.weighted(curvatures));
    let (mut sum, mut factor) =
        (Symmetric::zeros(design.rows().width()), Symmetric::zeros(design.rows().width()));
    sum.add_outer_products(design.rows(), &which.into_iter().zip(weights).collect::<Vec<_>>());
    factor.assign_shifted(&sum, |i, _| f64::from(design.bias_column() != Some(i)));
    factor.factorize(f64::EPSILON);
    factor
}

/// w·x for each pattern, as it was before `centre` was taken off.
fn unaligned(design: &Design, centre: &[f64], weights: &[f64]) -> Vec<f64> {
    let (mut padded, offset) = (weights.to_vec(), dot(weights, centre));
    padded.resize(design.rows().stride(), 0.0);
    design.fields(&padded).iter().zip(&design.labels).map(|(field, label)| label * field + offset).collect()
}
