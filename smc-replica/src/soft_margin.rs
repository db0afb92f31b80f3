//! One learning curve at a given C: picks the regime at each α, and follows its saddle point.

use smc_core::loss::Tail;
use smc_core::{AttackNorm, Error, Inputs, Observable, Result};

use crate::elastic_net::Thresholded;
use crate::loss_side::{Averages, Fields, Regime};
use crate::numerics::newton::Root;
use crate::numerics::track::Track;
use crate::pinning::{self, Solution};
use crate::saddle::{Saddle, Setting, failure};
use crate::{Prediction, Status, Theory, limits, msp};

/// Within this relative distance of a threshold, Q is too large to resolve and counts as infinite.
const AT_THRESHOLD: f64 = 1e-9;
/// At a kink only the patterns on the margin fix the bias. It is undetermined if they are below this share of the
/// patterns, and below this share of the features: at large α they are a small part of M, yet about N.
const TOO_FEW_ON_MARGIN: (f64, f64) = (0.01, 0.1);
/// A regression's bias is undetermined if it would vary as much as the labels do even between samples of this many.
const LOOSE_BIAS: f64 = 1e4;

pub struct SoftCurve<'a> {
    theory: &'a Theory,
    saddle: Saddle<'a>,
    soft: Track,
    exact_fit: Track,
}

impl<'a> SoftCurve<'a> {
    pub fn new(theory: &'a Theory) -> Result<Self> {
        limits::check_scale(theory)?;
        let saddle = Saddle::new(&theory.loss_side, &theory.input_side);
        Ok(Self { theory, saddle, soft: Track::default(), exact_fit: Track::default() })
    }

    /// Starts from the first root of a similar curve, which saves most of a cold start.
    pub fn beside(self, neighbour: Option<Root>) -> Self {
        Self { soft: Track::beside(neighbour), exact_fit: Track::beside(neighbour), ..self }
    }

    pub fn latest_root(&self) -> Option<Root> {
        self.soft.latest().or(self.exact_fit.latest())
    }

    /// `c` must be the same at each call.
    pub fn soft(&mut self, alpha: f64, c: f64) -> Result<Prediction> {
        let theory = self.theory;
        let prediction = if let Some(prediction) = limits::degenerate(theory, Regime::Soft, alpha, c)? {
            prediction
        } else if c == 0.0 && limits::starts_on_kink(theory) {
            limits::from_the_kink(theory, alpha, |c| Self::new(theory)?.with_errors(alpha, c))?
        } else if c == 0.0 {
            limits::hebb(theory, alpha)
        } else if c.is_infinite() && theory.loss_side.has_tube() {
            // Either all labels fit into the tube, or the loss alone has a minimum. Only one of the two has a root.
            self.fit_exactly(Regime::Interpolating, alpha).or_else(|_| self.with_errors(alpha, c))?
        } else if c.is_infinite() && alpha < self.alpha_exact_fit()? * (1.0 + AT_THRESHOLD) {
            self.without_errors(alpha)?
        } else {
            self.with_errors(alpha, c)?
        };
        Ok(Prediction { c: Some(c), ..prediction })
    }

    fn with_errors(&mut self, alpha: f64, c: f64) -> Result<Prediction> {
        let setting = Setting::new(Regime::Soft, alpha, 1.0 / c, &self.theory.input_side);
        let setting_at = |log_alpha| setting.with_log_alpha(log_alpha);
        match pinning::follow(self.theory, &self.saddle, &mut self.soft, setting_at, alpha.ln())? {
            Solution::Root(root) => describe(self.theory, &self.saddle, setting, &root),
            Solution::Pinned(prediction) => Ok(*prediction),
        }
    }

    pub fn maximal_stability(&mut self, alpha: f64) -> Result<Prediction> {
        let theory = self.theory;
        if let Some(prediction) = limits::degenerate(theory, Regime::Hard, alpha, f64::INFINITY)? {
            Ok(prediction)
        } else if alpha < theory.alpha_msp()? * (1.0 + AT_THRESHOLD) {
            self.hard_margin(alpha)
        } else if theory.model.has_bias() || *theory.model.inputs() != Inputs::Isotropic {
            Err(Error::NotSeparable)
        } else {
            msp::negative_margin(theory, alpha)
        }
    }

    /// The α up to which the loss can be brought to nothing.
    fn alpha_exact_fit(&self) -> Result<f64> {
        if self.theory.loss.has_hard_margin() {
            self.theory.alpha_msp()
        } else {
            Ok(self.theory.input_side.capacity())
        }
    }

    /// C → ∞ where the data can be fitted exactly.
    fn without_errors(&mut self, alpha: f64) -> Result<Prediction> {
        match self.theory.loss.tail {
            Tail::Rising if alpha > self.alpha_exact_fit()? * (1.0 - AT_THRESHOLD) => {
                Ok(limits::interpolation_peak(self.theory, alpha))
            }
            Tail::Rising => self.fit_exactly(Regime::Interpolating, alpha),
            Tail::Exponential => Ok(limits::diverging(self.hard_margin(alpha)?)),
            Tail::Flat | Tail::Unknown => self.hard_margin(alpha),
        }
        .map(|prediction| {
            let sv_fraction =
                prediction.get(Observable::SvFraction).filter(|_| self.theory.loss.has_support_vectors());
            prediction.with(Observable::SvFraction, sv_fraction)
        })
    }

    fn hard_margin(&mut self, alpha: f64) -> Result<Prediction> {
        let capacity = self.theory.capacity()?;
        match capacity.fields {
            Some(fields) if alpha > capacity.alpha * (1.0 - AT_THRESHOLD) => {
                let observed = self
                    .theory
                    .observe(alpha, fields, || self.theory.input_side.sensitivity(&fields, 0.0, 1.0));
                let prediction = limits::diverging(observed.0).with(Observable::EpsT, 0.0);
                let prediction = Prediction { x: Some(0.0), residual: capacity.residual, ..prediction };
                Ok(self.theory.with_orders(prediction, || self.theory.input_side.overlap_parts(0.0, 1.0)))
            }
            _ => self.fit_exactly(Regime::Hard, alpha),
        }
    }

    fn fit_exactly(&mut self, regime: Regime, alpha: f64) -> Result<Prediction> {
        let setting = Setting::new(regime, alpha, 1.0, &self.theory.input_side);
        let root = self.saddle.follow(
            &mut self.exact_fit,
            |log_alpha| setting.with_log_alpha(log_alpha),
            alpha.ln(),
        )?;
        describe(self.theory, &self.saddle, setting, &root)
    }
}

/// The prediction that a root of the saddle-point equations stands for.
pub fn describe(theory: &Theory, saddle: &Saddle, setting: Setting, root: &Root) -> Result<Prediction> {
    // Most predictions need no averages at the root, and the others need them once.
    let is_evaluated =
        theory.model.has_bias() || theory.model.test_attack().is_some() || theory.model.orders() > 0;
    let (Thresholded { fields, nonzero, length, .. }, sums, ridge) = if is_evaluated {
        let found = saddle.evaluate(setting, &root.x).ok_or_else(|| failure(setting))?;
        (found.left, found.sums, found.ridge)
    } else {
        (saddle.student(setting, &root.x)?, Averages::default(), setting.ridge)
    };
    let v_hat = setting.alpha * sums.slope;
    let sensitivity = || {
        let is_thresholded = theory.input_side.attack_norm != AttackNorm::Two && length.is_finite();
        if is_thresholded { length } else { theory.input_side.sensitivity(&fields, ridge, v_hat) }
    };
    let (prediction, trained) = theory.observe(setting.alpha, fields, sensitivity);
    // Σ f·h is |w|² over C for the ridge, and θ|w|₁ + (1 − θ)|w|² over C for the elastic net.
    let unit = setting.alpha / setting.ridge;
    let cost = if setting.ridge == 0.0 {
        f64::INFINITY
    } else if setting.l1 > 0.0 {
        unit * (trained.weighted_loss + trained.dual_times_field)
            - 0.5 * (1.0 - setting.l1) * fields.norm().powi(2)
    } else {
        unit * (trained.weighted_loss + 0.5 * trained.dual_times_field)
    };
    let mut prediction = prediction
        .with_costs([
            trained.loss,
            if theory.model.target().is_some() { f64::NAN } else { trained.slack },
            cost,
        ])
        .with(Observable::Nonzero, (setting.l1 > 0.0).then_some(nonzero));
    prediction.x = Some(fields.v * setting.ridge);
    prediction.residual = root.residual;
    if theory.model.has_bias() {
        prediction.bias_variance = Some(sums.bias_variance());
        if setting.regime == Regime::Soft && is_bias_undetermined(theory, setting.alpha, &fields, &sums) {
            prediction.status = Status::BiasUndetermined;
        }
    }
    Ok(theory.with_orders(prediction, || theory.input_side.overlap_parts(setting.ridge, v_hat)))
}

fn is_bias_undetermined(theory: &Theory, alpha: f64, fields: &Fields, sums: &Averages) -> bool {
    if let Some(target) = theory.model.target() {
        return sums.bias_variance() > LOOSE_BIAS * target.variance();
    }
    // Without curvature, only the patterns on a kink have an f′, which is 1/V.
    let (on_margin, (of_patterns, of_features)) = (fields.v * sums.slope, TOO_FEW_ON_MARGIN);
    theory.loss_side.response(Regime::Soft).is_piecewise_linear()
        && on_margin < of_patterns
        && alpha * on_margin < of_features * theory.input_side.capacity().min(1.0)
}
