//! RG's free energy, and the bias of logistic regression that Sur and Candès computed.

use smc_core::{Channel, Learner, Loss, Model, Observable};
use smc_replica::{Prediction, Theory};

use super::claim::{Claims, FAR, ONE, curve_slope, theory, value};
use crate::Result;

pub fn add(claims: &mut Claims) -> Result<()> {
    slack_term(claims)?;
    logistic_regression(claims)
}

fn slack_term(claims: &mut Claims) -> Result<()> {
    let slacks = |p: &Prediction| p.alpha * value(p, Observable::TrainLoss);
    let per_pattern = |p: &Prediction| value(p, Observable::Cost) / (1.0 + p.alpha);
    for k in [1.0, 2.0] {
        let (linear, shifted) = (theory("linear", k)?, theory("shifted:0.3", k)?);
        let mean_slack = |p: &Prediction| slacks(p) / p.alpha;
        let laws = [
            ("RG III A", "the slack term", "2/3", curve_slope(&linear, ONE, FAR, slacks)?),
            ("RG III A", "the slack term per pattern", "-1/3", curve_slope(&linear, ONE, FAR, mean_slack)?),
            ("RG III A", "the cost over 1 + alpha", "-1/3", curve_slope(&linear, ONE, FAR, per_pattern)?),
            ("RG III B", "the slack term on shifted:0.3", "1", curve_slope(&shifted, ONE, 1e6, slacks)?),
        ];
        for (place, what, printed, ours) in laws {
            claims.exponent(place, &format!("exponent in alpha of {what}, k = {k}"), printed, ours);
        }
    }
    Ok(())
}

/// Their γ is our B, and their κ is 1/α. The estimate is α* times the truth, plus a noise of deviation σ*.
fn logistic_regression(claims: &mut Claims) -> Result<()> {
    let slope = 5f64.sqrt();
    let theory =
        Theory::new(&Model::builder().channel(Channel::logit(slope)?).loss(Loss::Logistic).build()?)?;
    for (kappa, printed) in [(0.2f64, ["1.499", "4.744"]), (0.1, ["1.1678", "3.3466"])] {
        let found = theory.predict(Learner::Soft(f64::INFINITY), kappa.recip())?;
        let norm = value(&found, Observable::Q).sqrt();
        let ours = [
            norm * value(&found, Observable::R) / slope,
            norm * found.sine.unwrap_or(f64::NAN) / kappa.sqrt(),
        ];
        for ((name, printed), ours) in ["alpha*", "sigma*"].into_iter().zip(printed).zip(ours) {
            let statement = format!("{name} of logistic regression, gamma^2 = 5, kappa = {kappa}");
            claims.digits("Sur and Candès", &statement, printed, ours);
        }
    }
    Ok(())
}
