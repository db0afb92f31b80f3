//! The labels of a regression, and what a student is worth on fresh ones.

use crate::formula::Interned;
use crate::numeric::{normal, normal_means};
use crate::{Error, Formula, Observable, Observables, Result, Role};

/// Labels y = g(s) + Δ·ξ, for the teacher's field s and a standard normal ξ. An outlier's is B·g(s) + Δ′·ξ.
///
/// ```
/// use smc_core::{Loss, Model, Observable, Target};
///
/// let target = Target::linear().with_noise(0.5)?.with_outliers(0.1, 5.0, 1.0)?;
/// let model = Model::builder().target(target).loss(Loss::huber(1.0)?).build()?;
/// // The teacher itself is left with the noise.
/// let mse = model.on_fresh_inputs(1.0, 0.0, 0.0).get(Observable::Mse).unwrap();
/// assert!((mse - (0.9 * 0.25 + 0.1 * 25.0)).abs() < 1e-12);
/// # Ok::<(), smc_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Target {
    formula: Formula,
    moments: NormalMoments,
    noise: f64,
    outliers: LabelKind,
}

/// The ordinary labels, or the outliers: gain·g(s) + noise·ξ.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LabelKind {
    /// Their share of all labels.
    pub share: f64,
    /// 1, or B.
    pub gain: f64,
    /// Δ or Δ′.
    pub noise: f64,
}

/// g(s) = mean + slope·s + a rest that is uncorrelated with a standard normal s.
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub struct NormalMoments {
    pub mean: f64,
    pub slope: f64,
    /// The variance of the rest.
    pub rest: f64,
}

impl NormalMoments {
    /// Fails unless the formula is finite, varies, and has a variance.
    pub(super) fn of(formula: Formula) -> Result<Self> {
        // A sweep makes the same target for each of its variants.
        static KNOWN: Interned<usize, NormalMoments> = Interned::new();
        KNOWN.get_or_try(formula.identity(), || Self::integrated(formula)).copied()
    }

    fn integrated(formula: Formula) -> Result<Self> {
        /// A moment below this part of the deviation is 0 but for the quadrature's error.
        const ROUNDING: f64 = 1e-13;
        /// The largest size, and one over the least deviation. Squares of errors must stay in range.
        const LARGEST: f64 = 1e6;
        let samples = formula.samples();
        if let Some(&(s, value)) = samples.iter().find(|sample| !sample.1.is_finite()) {
            return Err(formula.fault(
                "a finite function",
                &format!("it is {}", crate::formula::short(value)),
                s,
            ));
        }
        let [mean, slope, _] = formula.derivatives(0.0);
        let moments = if formula.knots().is_empty() && formula.is_polynomial(0, 1.0) {
            Self { mean, slope, rest: 0.0 }
        } else {
            let [mean, slope, square] = normal_means(formula.knots(), |s| {
                let value = formula.value(s);
                [value, s * value, value * value]
            });
            let [mean, slope] = [mean, slope]
                .map(|moment| if moment.abs() < ROUNDING * square.sqrt() { 0.0 } else { moment });
            // The first term sets the scale of the error, where the rest is only rounding.
            let [rest] = normal_means(formula.knots(), |s| {
                [1e-4 * square + (formula.value(s) - mean - slope * s).powi(2)]
            });
            Self {
                mean,
                slope,
                rest: Some(rest - 1e-4 * square)
                    .filter(|rest| !(..ROUNDING * square).contains(rest))
                    .unwrap_or(0.0),
            }
        };
        let deviation = moments.slope.hypot(moments.rest.sqrt());
        let weighted = |&(s, value): &(f64, f64)| (value - moments.mean).powi(2) * normal::density(s);
        let heaviest =
            samples.iter().max_by(|a, b| weighted(a).total_cmp(&weighted(b))).copied().unwrap_or_default();
        let outermost = samples.iter().rev().take(2).map(weighted).fold(0.0, f64::max);
        let seen = format!("it is {}", crate::formula::short(heaviest.1));
        if !(deviation.hypot(moments.mean) <= LARGEST && outermost <= ROUNDING * deviation * deviation) {
            let expected = "a function that can be averaged over a normal s, to a size of at most 1e6";
            return Err(formula.fault(expected, &seen, heaviest.0));
        } else if deviation < LARGEST.recip() {
            return Err(formula.fault(
                "a function that varies with s, by at least 1e-6",
                &format!("{seen} throughout, as"),
                heaviest.0,
            ));
        }
        Ok(moments)
    }
}

impl Target {
    /// The largest Δ, Δ′ and |B|.
    pub const MAX_SIZE: f64 = 1e6;

    /// y = g(s), without noise.
    pub fn new(formula: Formula) -> Result<Self> {
        formula.require(Role::Target)?;
        let outliers = LabelKind { share: 0.0, gain: 1.0, noise: 0.0 };
        Ok(Self { formula, moments: NormalMoments::of(formula)?, noise: 0.0, outliers })
    }

    /// y = s.
    pub fn linear() -> Self {
        Formula::parse("s", Role::Target, &[]).and_then(Self::new).expect("s is a target")
    }

    /// Sets Δ.
    pub fn with_noise(self, noise: f64) -> Result<Self> {
        Ok(Self { noise: Error::within("target-noise", noise, 0.0, Self::MAX_SIZE)?, ..self })
    }

    /// Makes this share of the labels outliers, with the noise Δ′ and the gain B.
    pub fn with_outliers(self, share: f64, noise: f64, gain: f64) -> Result<Self> {
        let outliers = LabelKind {
            share: Error::within("outliers", share, 0.0, 1.0)?,
            noise: Error::within("outlier-noise", noise, 0.0, Self::MAX_SIZE)?,
            gain: Error::within("outlier-gain", gain, -Self::MAX_SIZE, Self::MAX_SIZE)?,
        };
        Ok(Self { outliers, ..self })
    }

    /// g.
    pub fn formula(&self) -> Formula {
        self.formula
    }

    /// Δ.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    /// The outliers' share, gain and noise.
    pub fn outliers(&self) -> LabelKind {
        self.outliers
    }

    /// The kinds of labels that occur.
    pub fn kinds(&self) -> impl Iterator<Item = LabelKind> + Clone + use<> {
        let ordinary = LabelKind { share: 1.0 - self.outliers.share, gain: 1.0, noise: self.noise };
        [ordinary, self.outliers].into_iter().filter(|kind| kind.share > 0.0)
    }

    #[doc(hidden)]
    pub fn moments(&self) -> NormalMoments {
        self.moments
    }

    /// Whether g is a straight line.
    pub fn is_linear(&self) -> bool {
        self.moments.rest == 0.0
    }

    /// E(s·y). Where it is 0, a linear student learns nothing of the teacher.
    pub fn correlation(&self) -> f64 {
        self.kinds().map(|kind| kind.share * kind.gain).sum::<f64>() * self.moments.slope
    }

    /// Var y.
    pub fn variance(&self) -> f64 {
        let mean = self.kinds().map(|kind| kind.share * kind.gain).sum::<f64>() * self.moments.mean;
        self.mean_square_error(self.moments.slope, 0.0, mean)
    }

    /// E(gain·g − o)², for the student's field o = m·s + σ·η + b, whose m is `missing` this much of E[s·g].
    fn squared_distance(&self, gain: f64, missing: f64, sigma: f64, b: f64) -> f64 {
        let NormalMoments { mean, slope, rest } = self.moments;
        (gain * mean - b).powi(2)
            + ((gain - 1.0) * slope + missing).powi(2)
            + gain * gain * rest
            + sigma * sigma
    }

    fn mean_square_error(&self, missing: f64, sigma: f64, b: f64) -> f64 {
        self.kinds()
            .map(|kind| {
                kind.share * (self.squared_distance(kind.gain, missing, sigma, b) + kind.noise.powi(2))
            })
            .sum()
    }

    /// `mse`, `r2` and `excess` of that student, which need no quadrature.
    #[doc(hidden)]
    pub fn square_errors(&self, missing: f64, sigma: f64, b: f64) -> Observables {
        let mse = self.mean_square_error(missing, sigma, b);
        Observables::default()
            .with(Observable::Mse, mse)
            .with(Observable::R2, 1.0 - mse / self.variance())
            .with(Observable::Excess, self.squared_distance(1.0, missing, sigma, b))
    }

    /// The `mae` of the student m·s + σ·η + b.
    #[doc(hidden)]
    pub fn absolute_error(&self, m: f64, sigma: f64, b: f64) -> f64 {
        let of_kind = |LabelKind { share, gain, noise }| {
            let (NormalMoments { mean, slope, .. }, deviation) = (self.moments, sigma.hypot(noise));
            let at = |s: f64| [normal::absolute_mean(gain * self.formula.value(s) - m * s - b, deviation)];
            share
                * if self.is_linear() {
                    normal::absolute_mean(gain * mean - b, deviation.hypot(gain * slope - m))
                } else {
                    normal_means(self.formula.knots(), at)[0]
                }
        };
        self.kinds().map(of_kind).sum()
    }
}
