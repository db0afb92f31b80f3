//! A claim, its verdict, and the measurements that the claims share.

use smc_core::{Error, Learner, Loss, Model, Observable};
use smc_replica::{Prediction, Theory};

use crate::Result;

/// How close a measured slope must come to a printed exponent.
const EXPONENT: f64 = 0.002;
/// Large enough that corrections in α^(−1/3) are below that.
pub const FAR: f64 = 1e10;
pub const ONE: Learner = Learner::Soft(1.0);

/// How a printed statement fares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClaimVerdict {
    /// Our value is within one unit of the last printed digit, or within the tolerance of an exact statement.
    Holds,
    /// A known error: our value differs from the printed one, and matches the correction.
    Erratum,
    /// Neither.
    Fails,
}

impl ClaimVerdict {
    /// The name in the `verdict` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Erratum => "erratum",
            Self::Fails => "fails",
        }
    }
}

/// One statement of one paper.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Claim {
    /// The paper, and the section, equation or figure.
    pub place: &'static str,
    /// The quantity in question.
    pub statement: String,
    /// What the paper prints or implies for it.
    pub printed: String,
    /// What the solvers give.
    pub ours: f64,
    /// How close the two must be. `None` for an inequality.
    pub tolerance: Option<f64>,
    /// The verdict.
    pub verdict: ClaimVerdict,
    /// For an erratum, what is wrong and how that shows.
    pub evidence: Option<String>,
}

pub struct Claims(pub Vec<Claim>);

impl Claims {
    /// A statement that is no number, and whether it `holds`.
    pub fn push(
        &mut self,
        place: &'static str,
        statement: &str,
        printed: &str,
        ours: f64,
        holds: bool,
    ) -> &mut Claim {
        let verdict = if holds { ClaimVerdict::Holds } else { ClaimVerdict::Fails };
        let (statement, printed) = (statement.into(), printed.into());
        self.0.push_mut(Claim { place, statement, printed, ours, tolerance: None, verdict, evidence: None })
    }

    /// An exact statement, such as a limit. `printed` is a number, a fraction or δ_c.
    pub fn exact(&mut self, place: &'static str, statement: &str, printed: &str, ours: f64, tolerance: f64) {
        let number = |text: &str| if text == DELTA_C { delta_c() } else { text.parse().unwrap_or(f64::NAN) };
        let value =
            printed.split_once('/').map_or(number(printed), |(above, below)| number(above) / number(below));
        self.push(place, statement, printed, ours, (ours - value).abs() <= tolerance).tolerance =
            Some(tolerance);
    }

    pub fn exponent(&mut self, place: &'static str, statement: &str, printed: &str, ours: f64) {
        self.exact(place, statement, printed, ours, EXPONENT);
    }

    /// A number printed with some digits.
    pub fn digits(&mut self, place: &'static str, statement: &str, printed: &str, ours: f64) {
        let decimals = printed.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        self.exact(place, statement, printed, ours, 10f64.powi(-(decimals as i32)));
    }

    pub fn above(&mut self, place: &'static str, statement: &str, bound: f64, ours: f64) {
        self.push(place, statement, &format!("> {bound}"), ours, ours > bound);
    }

    /// A known error. It fails too if our value comes round to the printed one, or leaves the correction.
    pub fn erratum(
        &mut self,
        place: &'static str,
        statement: &str,
        [printed, corrected, ours]: [f64; 3],
        tolerance: f64,
        evidence: &str,
    ) {
        let claim = self.push(place, statement, &((printed * 1e6).round() / 1e6).to_string(), ours, false);
        (claim.tolerance, claim.evidence) = (Some(tolerance), Some(evidence.into()));
        if (ours - corrected).abs() <= tolerance && (ours - printed).abs() > tolerance {
            claim.verdict = ClaimVerdict::Erratum;
        }
    }
}

/// The width at which the wedge's mean stability changes sign, as RG prints it and as a number.
pub const DELTA_C: &str = "sqrt(2 ln 2)";

pub fn delta_c() -> f64 {
    (2.0 * 2f64.ln()).sqrt()
}

pub fn wedge(delta: f64, k: f64) -> Result<Theory> {
    theory(&format!("wedge:{delta}"), k)
}

/// R at C = 1.
pub fn overlap(theory: Theory, alpha: f64) -> Result<f64> {
    Ok(value(&theory.predict(ONE, alpha)?, Observable::R))
}

pub fn model(rule: &str, k: f64) -> Result<Model> {
    Ok(Model::builder().rule(rule.parse()?).loss(Loss::slack(k)?).build()?)
}

pub fn theory(rule: &str, k: f64) -> Result<Theory> {
    Ok(Theory::new(&model(rule, k)?)?)
}

/// NaN if it doesn't exist, which fails any claim.
pub fn value(prediction: &Prediction, observable: Observable) -> f64 {
    prediction.get(observable).unwrap_or(f64::NAN)
}

/// d ln y / d ln x, between x and 2x.
pub fn slope(x: f64, y: impl Fn(f64) -> Result<f64>) -> Result<f64> {
    Ok((y(2.0 * x)? / y(x)?).ln() / 2f64.ln())
}

/// The slope in α of something measured on a learning curve.
pub fn curve_slope(
    theory: &Theory,
    learner: Learner,
    alpha: f64,
    measure: impl Fn(&Prediction) -> f64,
) -> Result<f64> {
    slope(alpha, |alpha| Ok(measure(&theory.predict(learner, alpha)?)))
}

/// The limit of something whose error falls as 1/α, by Richardson's extrapolation.
pub fn limit(alpha: f64, at: impl Fn(f64) -> Result<f64>) -> Result<f64> {
    Ok(2.0 * at(2.0 * alpha)? - at(alpha)?)
}

/// The limit of α·ε_g.
pub fn prefactor(theory: &Theory, learner: Learner) -> Result<f64> {
    limit(2e4, |alpha| Ok(alpha * theory.predict(learner, alpha)?.eps_g()))
}

/// Where `holds` changes between `lo` and `hi`.
pub fn boundary(mut lo: f64, mut hi: f64, holds: impl Fn(f64) -> Result<bool>) -> Result<f64> {
    let at_lo = holds(lo)?;
    if holds(hi)? == at_lo {
        let cause = format!("a claim's threshold does not lie between {lo} and {hi}");
        return Err(Error::NotConverged(cause).into());
    }
    while hi - lo > 1e-8 {
        let middle = 0.5 * (lo + hi);
        *(if holds(middle)? == at_lo { &mut lo } else { &mut hi }) = middle;
    }
    Ok(0.5 * (lo + hi))
}
