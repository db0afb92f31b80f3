//! What RG states, and what holds.

use smc_core::{Learner, Observable};
use smc_replica::Prediction;

use super::claim::{
    Claims, DELTA_C, FAR, ONE, boundary, curve_slope, delta_c, model, overlap, prefactor, slope, theory,
    value, wedge,
};
use crate::Result;

const INFINITE: Learner = Learner::Soft(f64::INFINITY);

pub fn add(claims: &mut Claims) -> Result<()> {
    linear_rule(claims)?;
    limits(claims)?;
    capacity(claims)?;
    wedge_rule(claims)?;
    decay_laws(claims)?;
    optimal_c(claims)
}

fn linear_rule(claims: &mut Claims) -> Result<()> {
    let hinge = theory("linear", 1.0)?;
    for (name, learner, printed) in
        [("MSP", Learner::Msp, "0.5005"), ("Bayes optimum", Learner::Bayes, "0.442")]
    {
        claims.digits(
            "RG III A",
            &format!("alpha * eps_g of the {name}"),
            printed,
            prefactor(&hinge, learner)?,
        );
    }
    let kappa = curve_slope(&hinge, Learner::Msp, 1e5, |p| value(p, Observable::Kappa))?;
    claims.exponent("RG III A", "exponent of the hard margin kappa in alpha", "-1", kappa);
    let mut constants = Vec::new();
    for (k, printed) in [(1.0, "0.488"), (2.0, "0.449")] {
        let theory = theory("linear", k)?;
        let at_c_opt = prefactor(&theory, Learner::Optimal)?;
        claims.digits("RG IV", &format!("alpha * eps_g at C_opt, k = {k}"), printed, at_c_opt);
        let in_alpha = curve_slope(&theory, ONE, FAR, Prediction::eps_g)?;
        claims.exponent("RG eq. 24", &format!("exponent of eps_g in alpha, k = {k}"), "-2/3", in_alpha);
        let in_c = slope(1.0, |c| Ok(theory.predict(Learner::Soft(c), FAR)?.eps_g()))?;
        claims.exponent("RG eq. 24", &format!("exponent of eps_g in C, k = {k}"), "-1/6", in_c);
        constants.push(theory.asymptote(1.0)?.decay.map_or(f64::NAN, |decay| decay.prefactor));
        let laws = [("Q", Observable::Q, "2/3"), ("the soft margin", Observable::Kappa, "-1/3")];
        for (name, observable, printed) in laws {
            let ours = curve_slope(&theory, ONE, FAR, |p| value(p, observable))?;
            claims.exponent("RG III A", &format!("exponent of {name} in alpha, k = {k}"), printed, ours);
        }
        let ratio =
            theory.predict(Learner::Soft(1e8), 3.0)?.eps_g() / theory.predict(Learner::Msp, 3.0)?.eps_g();
        let statement = format!("eps_g at large C over the MSP's, alpha = 3, k = {k}");
        claims.exact("RG III A", &statement, "1", ratio, 1e-6);
    }
    claims.above("RG eq. 24", "eps_0 of k = 1 over that of k = 2", 1.0, constants[0] / constants[1]);
    Ok(())
}

fn limits(claims: &mut Claims) -> Result<()> {
    let cases = [
        ("RG fig. 3", "shifted:0.3", "0.1179"),
        ("RG fig. 5", "sandwich:2", "0.023"),
        ("RG fig. 9", "wedge:0.3", "0.235"),
        ("RG fig. 10", "wedge:2", "0.0455"),
    ];
    for (place, rule, printed) in cases {
        let ours = theory(rule, 1.0)?.predict(ONE, 1e12)?.eps_g();
        claims.digits(place, &format!("eps_g at large alpha, {rule}"), printed, ours);
    }
    let least = wedge(0.3, 1.0)?.predict(Learner::Optimal, 20.0)?.eps_g();
    claims.digits("RG fig. 9", "the least eps_g, wedge:0.3", "0.178", least);
    let sandwich = theory("sandwich:2", 1.0)?;
    let distance = |alpha: f64| Ok::<_, crate::Error>(0.5 - sandwich.predict(Learner::Msp, alpha)?.eps_g());
    // The approach is logarithmic, so the limit shows as a steady fall of the distance.
    let statement = "the MSP nears eps_g = 1/2 on sandwich:2: distance at alpha = 1e3 over that at 1e12";
    claims.above("RG III C", statement, 2.0, distance(1e3)? / distance(1e12)?);
    Ok(())
}

fn capacity(claims: &mut Claims) -> Result<()> {
    let alpha_msp = |rule: &str| -> Result<f64> { Ok(theory(rule, 1.0)?.alpha_msp()?) };
    let critical = format!("wedge:{}", delta_c());
    let blind = [("RG III B", "shifted:8"), ("RG III C", "sandwich:0.0001"), ("RG III D", &critical)];
    for (place, rule) in blind {
        claims.exact(place, &format!("alpha_MSP falls to the capacity, {rule}"), "2", alpha_msp(rule)?, 1e-6);
    }
    for (place, rule) in [
        ("RG III B", "shifted:0.0001"),
        ("RG III C", "sandwich:8"),
        ("RG III D", "wedge:0.0001"),
        ("RG III D", "wedge:8"),
    ] {
        claims.above(place, &format!("alpha_MSP diverges, {rule}"), 1000.0, alpha_msp(rule)?);
    }
    let (shifted, threshold) = (theory("shifted:0.3", 1.0)?, alpha_msp("shifted:0.3")?);
    let [before, after] = [0.9999, 1.0001].map(|factor| shifted.predict(Learner::Msp, factor * threshold));
    let (before, after) = (before?, after?);
    let jump = value(&after, Observable::EpsT) - value(&before, Observable::EpsT);
    let statement = "jump of the MSP's eps_t at alpha_MSP over its eps_g, shifted:0.3";
    claims.exact("RG III B", statement, "1", jump / before.eps_g(), 1e-3);
    let onset = value(&shifted.predict(INFINITE, 1.0001 * threshold)?, Observable::EpsT);
    claims.exact("RG III B", "jump of eps_t at alpha_MSP for C = inf, shifted:0.3", "0", onset, 1e-3);
    Ok(())
}

fn wedge_rule(claims: &mut Claims) -> Result<()> {
    let turning = boundary(1.0, 1.5, |delta| Ok(overlap(wedge(delta, 1.0)?, 2.0)? > 0.0))?;
    claims.exact("RG III D", "delta_c, where the wedge's R changes sign", DELTA_C, turning, 1e-7);
    let guessing = boundary(0.5, 1.0, |delta| {
        Ok(model(&format!("wedge:{delta}"), 1.0)?.generalization_error(1.0, 0.0, 0.0) > 0.5)
    })?;
    claims.digits("RG III D", "delta past which the wedge ends worse than guessing", "0.67449", guessing);
    for k in [1.0, 2.0] {
        let ours = overlap(wedge(delta_c(), k)?, 100.0)?;
        claims.exact("RG III D", &format!("R at delta_c, alpha = 100, k = {k}"), "0", ours, 1e-9);
    }
    for (delta, printed) in [(0.3, "1"), (2.0, "-1")] {
        let ours = overlap(wedge(delta, 1.0)?, 1e8)?;
        claims.exact("RG III D", &format!("R at large alpha, wedge:{delta}"), printed, ours, 1e-6);
    }
    Ok(())
}

fn decay_laws(claims: &mut Claims) -> Result<()> {
    let sine_square = |p: &Prediction| p.sine.unwrap_or(f64::NAN).powi(2);
    for k in [1.0, 2.0] {
        let shifted = theory("shifted:0.3", k)?;
        // The excess is exp(−δ²/2(1 − R²)) times a power. It soon falls below rounding, but that exponent does not.
        let exponent = |c: f64, alpha: f64| -> Result<f64> {
            Ok(0.045 / sine_square(&shifted.predict(Learner::Soft(c), alpha)?))
        };
        let (near, far) = (shifted.predict(ONE, 100.0)?, shifted.predict(ONE, 200.0)?);
        let end = shifted.asymptote(1.0)?.eps_g;
        let law = |p: &Prediction| 1.5 * sine_square(p).ln() - 0.045 / sine_square(p);
        let fall = ((far.eps_g() - end) / (near.eps_g() - end)).ln() / (law(&far) - law(&near));
        let statement =
            "fall of ln(eps_g less its limit) from alpha = 100 to 200, over that of its exponential";
        claims.exact("RG eq. 26", &format!("{statement}, k = {k}"), "1", fall, 0.02);
        let statement =
            format!("power of alpha in the exponent of eps_g less its limit, shifted:0.3, k = {k}");
        claims.exponent("RG eq. 26", &statement, "1", slope(1e9, |alpha| exponent(1.0, alpha))?);
        let statement = format!("its decay constant at C = 100 over that at C = 1, k = {k}");
        claims.exact("RG eq. 26", &statement, "1", exponent(100.0, 1e9)? / exponent(1.0, 1e9)?, 1e-3);
        for (place, rule) in [("RG III C", "sandwich:2"), ("RG III D", "wedge:0.3"), ("RG III D", "wedge:2")]
        {
            let theory = theory(rule, k)?;
            let end = theory.asymptote(1.0)?.eps_g;
            let ours = curve_slope(&theory, ONE, 1e6, |p| p.eps_g() - end)?;
            claims.exponent(
                place,
                &format!("exponent of eps_g less its limit, {rule}, k = {k}"),
                "-1/2",
                ours,
            );
        }
    }
    for rule in ["shifted:0.3", "sandwich:2", "wedge:0.3", "wedge:2"] {
        let (theory, mean_stability) = (theory(rule, 1.0)?, model(rule, 1.0)?.mean_stability());
        let ours = curve_slope(&theory, ONE, 1e9, sine_square)?;
        claims.exponent("RG V", &format!("exponent of 1 - R^2, {rule}"), "-1", ours);
        let ours = curve_slope(&theory, ONE, 1e6, |p| value(p, Observable::Q))?;
        claims.exponent("RG III", &format!("exponent of Q at large alpha, {rule}"), "0", ours);
        let onset = overlap(theory, 1e-6)? / (mean_stability * 1e-3);
        claims.exact("RG V", &format!("R over <gamma> sqrt(alpha) at small alpha, {rule}"), "1", onset, 1e-3);
    }
    let gain =
        |rule: &str, alpha: f64| -> Result<f64> { Ok(0.5 - theory(rule, 1.0)?.predict(ONE, alpha)?.eps_g()) };
    let in_alpha = slope(1e-6, |alpha| gain("linear", alpha))?;
    claims.exponent("RG V", "exponent of 1/2 - eps_g at small alpha", "1/2", in_alpha);
    let stabilities = model("wedge:2", 1.0)?.mean_stability() / model("linear", 1.0)?.mean_stability();
    let in_stability = (gain("wedge:2", 1e-6)? / gain("linear", 1e-6)?).ln() / stabilities.abs().ln();
    claims.exponent("RG V", "exponent of 1/2 - eps_g in <gamma> at small alpha", "2", in_stability);
    Ok(())
}

fn optimal_c(claims: &mut Claims) -> Result<()> {
    for rule in ["sandwich:2", "wedge:2"] {
        let theory = theory(rule, 1.0)?;
        let is_infinite = |alpha: f64| Ok(theory.predict(Learner::Optimal, alpha)?.c == Some(f64::INFINITY));
        let alpha = boundary(3.5, 20.0, is_infinite)?;
        // C_opt is resolved up to about 1e5, which settles three decimals of α.
        let (alpha, stays) = ((1e3 * alpha).round() / 1e3, is_infinite(100.0)?);
        claims.push(
            "RG IV, V",
            &format!("alpha past which C_opt = inf, {rule}, k = 1"),
            "finite",
            alpha,
            stays,
        );
    }
    Ok(())
}
