//! What is known of a fresh real label at one q: its density Z_y(ω), where s is normal with mean ω = √q·ξ and variance 1 − q.
//!
//! Z is a mixture of normal laws. On a straight target there is one for each kind of labels, and else one for each node in s.

use smc_core::linalg::sum_over;
use smc_core::numeric::{Adaptive, decay, legendre, normal, normal_means};
use smc_core::{Error, LabelKind, Observable, Observables, Result, Target};

/// s and a label's noise are followed over so many of their deviations.
const REACH: f64 = 8.5;
/// A Gauss rule of 16 nodes integrates a normal density over this many deviations, in s or in y.
const SPAN: f64 = 4.5;
const NODES: f64 = 15.0;
/// A panel in s with less mass than this is not divided.
const NO_MASS: f64 = 1e-13;
/// With more panels in s than this, a curve would take minutes.
const MAX_PANELS: usize = 1500;
/// The noise makes every integrand smooth, so its quadrature has about twice these digits.
const SMOOTH: Adaptive = Adaptive(1e-7);
/// This times Z is added to Z′²/Z while it is integrated, so that an integrand of pure rounding counts as resolved.
const FLOOR: f64 = 1e-12;

/// Normal laws of one deviation, in order of their means.
struct Mixture {
    deviation: f64,
    means: Vec<f64>,
    /// Their weights, and the derivatives of those by ω.
    weights: Vec<f64>,
    weight_slopes: Vec<f64>,
    /// The derivative of every mean by ω.
    mean_slope: f64,
    /// Values of y that part its bumps.
    edges: Vec<f64>,
}

impl Mixture {
    /// `None` if it would take too many.
    fn new(target: &Target, kind: LabelKind, omega: f64, spread: f64) -> Option<Self> {
        let (formula, moments) = (target.formula(), target.moments());
        let around = |mean: f64, deviation: f64| {
            [-REACH, -0.5 * REACH, 0.0, 0.5 * REACH, REACH].map(|t| mean + t * deviation)
        };
        if target.is_linear() || kind.gain == 0.0 {
            let (mean, mean_slope) =
                (kind.gain * (moments.mean + moments.slope * omega), kind.gain * moments.slope);
            let deviation = kind.noise.hypot(mean_slope * spread);
            let (weights, edges) = (vec![kind.share], around(mean, deviation).to_vec());
            return Some(Self {
                deviation,
                means: vec![mean],
                weights,
                weight_slopes: vec![0.0],
                mean_slope,
                edges,
            });
        }
        // Panels in x = (s − ω)/√(1 − q).
        let knots = formula.knots().iter().map(|knot| (knot - omega) / spread).filter(|x| x.abs() < REACH);
        let mut ends: Vec<f64> = knots.clone().chain(around(0.0, 1.0)).collect();
        ends.sort_by(f64::total_cmp);
        let mut pending: Vec<(f64, f64)> = ends.windows(2).map(|pair| (pair[0], pair[1])).collect();
        let mut nodes: Vec<[f64; 3]> = Vec::new();
        for _ in 0..2 * MAX_PANELS {
            let Some((from, to)) = pending.pop() else { break };
            let (kept, mut steepest) = (nodes.len(), 0f64);
            for (node, weight) in legendre(NODES) {
                let x = from + node * (to - from);
                let ([value, slope, _], weight) = (
                    formula.derivatives(omega + spread * x),
                    kind.share * weight * (to - from) * normal::density(x),
                );
                nodes.push([kind.gain * value, weight, weight * x / spread]);
                steepest = steepest.max((kind.gain * slope).abs());
            }
            if steepest * spread * (to - from) > SPAN * kind.noise && normal::between(from, to) > NO_MASS {
                nodes.truncate(kept);
                pending.extend([(from, 0.5 * (from + to)), (0.5 * (from + to), to)]);
            }
        }
        nodes.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let [means, weights, weight_slopes] =
            [0, 1, 2].map(|i| nodes.iter().map(|node| node[i]).collect::<Vec<_>>());
        // A flat piece of the target makes a bump, at a value that one of its ends has.
        let sides = ends
            .iter()
            .flat_map(|x| [x.next_down(), x.next_up()].map(|side| omega + spread * (x + 1e9 * (side - x))));
        let mut edges: Vec<f64> = sides.map(|s| kind.gain * formula.value(s)).collect();
        edges.extend([means[0] - REACH * kind.noise, means[means.len() - 1] + REACH * kind.noise]);
        edges.sort_by(f64::total_cmp);
        edges.dedup_by(|next, kept| *next - *kept < kind.noise);
        pending.is_empty().then_some(Self {
            deviation: kind.noise,
            means,
            weights,
            weight_slopes,
            mean_slope: 0.0,
            edges,
        })
    }

    /// Its part of Z and of dZ/dω.
    fn at(&self, y: f64) -> [f64; 2] {
        let reach = (REACH + 1.0) * self.deviation;
        let [first, end] = [y - reach, y + reach].map(|end| self.means.partition_point(|&mean| mean < end));
        let (sharpness, mean_slope) = (self.deviation.recip(), self.mean_slope);
        let terms = move |[mean, weight, weight_slope]: [f64; 3]| {
            let t = (y - mean) * sharpness;
            let density = decay(0.5 * t * t) * sharpness * normal::density(0.0);
            [weight * density, (weight_slope + weight * mean_slope * t * sharpness) * density]
        };
        sum_over([&self.means[first..end], &self.weights[first..end], &self.weight_slopes[first..end]], terms)
    }
}

/// E_ξ ∫dy term(Z, dZ/dω), at the log-odds ln(q/(1 − q)).
fn average(target: &Target, odds: f64, term: impl Fn(f64, f64) -> f64) -> Result<f64> {
    let [overlap, spread] = [-odds, odds].map(|odds| (1.0 + odds.exp()).sqrt().recip());
    let mut is_too_fine = false;
    let mut over_labels = |xi: f64| {
        let mixtures: Option<Vec<_>> =
            target.kinds().map(|kind| Mixture::new(target, kind, overlap * xi, spread)).collect();
        is_too_fine |= mixtures.is_none() && xi.abs() < REACH;
        let mixtures = mixtures.unwrap_or_default();
        let mut edges: Vec<f64> = mixtures.iter().flat_map(|mixture| mixture.edges.iter().copied()).collect();
        edges.sort_by(f64::total_cmp);
        SMOOTH.integrate(&edges, |y| {
            let [density, slope] = mixtures
                .iter()
                .map(|mixture| mixture.at(y))
                .fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
            [if density > 1e-300 { term(density, slope) } else { 0.0 }]
        })
    };
    // Where all labels move with ω alike, its value makes no difference.
    let is_uniform = target.is_linear() && target.kinds().all(|kind| kind.gain == 1.0);
    let knots: Vec<f64> = target.formula().knots().iter().map(|knot| knot / overlap).collect();
    let [mean] = if is_uniform {
        over_labels(0.0)
    } else {
        SMOOTH.normal_means(&knots, |xi| if xi.abs() < REACH { over_labels(xi) } else { [0.0] })
    };
    let reason = "the Bayes optimum of this target needs more noise in its labels: its range is over a thousand times the noise";
    if is_too_fine { Err(Error::TooLarge(reason.into())) } else { Ok(mean) }
}

/// E ∫ Z′²/Z.
pub fn information(target: &Target, odds: f64) -> Result<f64> {
    Ok(average(target, odds, |density, slope| slope * (slope / density) + FLOOR * density)? - FLOOR)
}

/// E ∫ Z ln Z.
pub fn negative_entropy(target: &Target, odds: f64) -> Result<f64> {
    average(target, odds, |density, _| density * density.ln())
}

/// The errors of the posterior's means: of g for `excess`, and of y for `mse` and `r2`.
pub fn errors(target: &Target, overlap: f64, spread: f64) -> Observables {
    let (formula, moments) = (target.formula(), target.moments());
    let variance_at = |xi: f64| {
        let (centre, omega) = (formula.value(overlap * xi), overlap * xi);
        let knots: Vec<f64> = formula.knots().iter().map(|knot| (knot - omega) / spread).collect();
        let [mean, square] =
            normal_means(&knots, |x| [formula.value(omega + spread * x) - centre].map(|g| [g, g * g])[0]);
        [square - mean * mean]
    };
    let knots: Vec<f64> = formula.knots().iter().map(|knot| knot / overlap).collect();
    let excess = if target.is_linear() {
        (moments.slope * spread).powi(2)
    } else {
        normal_means(&knots, variance_at)[0]
    };
    let gain: f64 = target.kinds().map(|kind| kind.share * kind.gain).sum();
    let square = moments.mean.powi(2) + moments.slope.powi(2) + moments.rest;
    let unexplained =
        target.kinds().map(|kind| kind.share * ((kind.gain - gain).powi(2) * square + kind.noise.powi(2)));
    let mse = gain * gain * excess + unexplained.sum::<f64>();
    Observables::default()
        .with(Observable::Excess, excess)
        .with(Observable::Mse, mse)
        .with(Observable::R2, 1.0 - mse / target.variance())
}
