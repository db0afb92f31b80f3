//! The papers' errors that a computation can show.

use std::f64::consts::PI;

use smc_core::numeric::{legendre, normal};
use smc_core::{Error, Learner, Observable};
use smc_replica::{Prediction, Stabilities};

use super::claim::{Claims, ONE, boundary, delta_c, model, overlap, theory, value, wedge};
use super::kernels;
use crate::Result;

pub fn add(claims: &mut Claims) -> Result<()> {
    formulas(claims)?;
    stabilities(claims)?;
    wedge_rule(claims)?;

    let c_opt = |rule: &str, alpha: f64| -> Result<f64> {
        Ok(theory(rule, 2.0)?.predict(Learner::Optimal, alpha)?.c.unwrap_or(f64::NAN))
    };
    for rule in ["sandwich:2", "wedge:2"] {
        let (early, late) = (c_opt(rule, 10.0)?, c_opt(rule, 100.0)?);
        let evidence = format!(
            "it diverges for k = 1 only; for k = 2 it falls from {early:.3} at alpha = 10 to {late:.3} at 100"
        );
        let statement = format!("sign of the slope of C_opt in alpha, {rule}, k = 2");
        claims.erratum("RG V", &statement, [1.0, -1.0, (late - early).signum()], 0.5, &evidence);
    }
    let plateau = kernels::plateau(&kernels::theory(&[0.5, 0.5], &[0.5, 0.5], 1, 0.0)?)?;
    let evidence = "the text has arccos(d)/pi; the paper's own equation 1.5 has arccos(sqrt(d))/pi";
    let values = [0.5f64.acos() / PI, 0.5f64.sqrt().acos() / PI, plateau];
    claims.erratum("DOS 1.5, text", "plateau of the quadratic kernel at d = 1/2", values, 1e-6, evidence);
    Ok(())
}

fn law(prediction: &Prediction) -> Result<&Stabilities> {
    let lacking = || Error::NotConverged("a claim's solution has no stabilities".into()).into();
    prediction.stabilities.as_ref().ok_or_else(lacking)
}

fn formulas(claims: &mut Claims) -> Result<()> {
    // A variance of 1/√N stretches the teacher's field by N^(1/4), and so shrinks δ.
    let limit = |delta: f64| -> Result<f64> {
        Ok(theory(&format!("shifted:{delta}"), 1.0)?.predict(ONE, 1e6)?.eps_g())
    };
    let evidence =
        "the text says variance 1/sqrt(N), here at N = 100; the formula's 1/N gives the 0.1179 of figure 3";
    let values = [limit(0.3 / 100f64.powf(0.25))?, 0.1179, limit(0.3)?];
    claims.erratum("RG eq. 7, text", "eps_g at large alpha, shifted:0.3", values, 1e-4, evidence);

    let evidence = "P = z(z - delta) swaps the classes that the text describes; equation 27 and the text need -z(z - delta), and R -> 1";
    let values = [overlap(theory("roots:0,2", 1.0)?, 1e9)?, 1.0, overlap(theory("sandwich:2", 1.0)?, 1e9)?];
    claims.erratum("RG III C", "R at large alpha on the sandwich", values, 1e-6, evidence);

    // At δ_c the solution has R = 0, and past the margin its density is φ(γ)·g(R = 0).
    let blind = wedge(delta_c(), 1.0)?.predict(ONE, 2.0)?;
    let printed = 2.0 * normal::tail(-delta_c()) + normal::tail(delta_c()) - 0.5;
    let evidence = "g must be 1 at R = 0, which needs the factor 2 on all three terms";
    let ours = law(&blind)?.density(3.0) / normal::density(3.0);
    claims.erratum("RG eq. 28", "g at R = 0, delta_c", [printed, 1.0, ours], 1e-9, evidence);

    let solved = theory("linear", 1.0)?.predict(ONE, 2.0)?;
    let [printed, corrected] =
        [true, false].map(|has_stray_t| -solved.alpha * integral_35(&solved, has_stray_t));
    let evidence =
        "with the factor t in the second integral, the solution misses equation 32; without it, it meets it";
    let values = [printed, corrected, value(&solved, Observable::R)];
    claims.erratum("RG eq. 35", "R from equation 32, linear rule, C = 1, alpha = 2", values, 1e-9, evidence);
    Ok(())
}

/// I₂ of equation 35 for the linear rule at C = 1.
fn integral_35(solved: &Prediction, has_stray_t: bool) -> f64 {
    let (overlap, kappa, x) =
        (value(solved, Observable::R), value(solved, Observable::Kappa), solved.x.unwrap_or(f64::NAN));
    let sine = (1.0 - overlap * overlap).sqrt();
    let integrate = |from: f64, to: f64, factor: &dyn Fn(f64) -> f64| {
        let term = |t: f64| {
            factor(t) * normal::density(t) * -2.0 * normal::density(overlap * t / sine) * t / sine.powi(3)
        };
        let weighted = |(node, weight): &(f64, f64)| weight * (to - from) * term(from + node * (to - from));
        legendre(80.0).iter().map(weighted).sum::<f64>()
    };
    let outer = |t: f64| if has_stray_t { t } else { 1.0 } * x * kappa * (t + 0.5 * (2.0 - x) * kappa);
    integrate(-kappa, (x - 1.0) * kappa, &|t| 0.5 * (t + kappa).powi(2))
        + integrate((x - 1.0) * kappa, 8.0, &outer)
}

fn stabilities(claims: &mut Claims) -> Result<()> {
    let solved = theory("sandwich:2", 1.0)?.predict(Learner::Soft(2.0), 4.0)?;
    let (kappa, v, density) =
        (value(&solved, Observable::Kappa), 2.0 * solved.x.unwrap_or(f64::NAN), law(&solved)?);
    // The density itself is integrated, on either side of its jump at the margin.
    let integral = |from: f64, to: f64| -> f64 {
        let width = (to - from) / 40.0;
        let nodes = (0..40).flat_map(|panel| legendre(20.0).iter().map(move |node| (f64::from(panel), node)));
        nodes
            .map(|(panel, (node, weight))| weight * width * density.density(from + (panel + node) * width))
            .sum()
    };
    let mass = |shift_error: f64| {
        integral(-12.0, kappa - shift_error)
            + density.atom().map_or(f64::NAN, |atom| atom.1)
            + integral(kappa, 12.0)
    };
    let evidence = "the shift below the margin is xC/sqrt(Q); with xC the density is not normalised";
    let statement = "total weight of the stabilities, sandwich:2, k = 1, C = 2, alpha = 4";
    claims.erratum("RG eq. 21", statement, [mass(v * (1.0 - kappa)), 1.0, mass(0.0)], 1e-9, evidence);

    let solved = theory("sandwich:2", 2.0)?.predict(Learner::Soft(2.0), 4.0)?;
    let (kappa, v, density) =
        (value(&solved, Observable::Kappa), 2.0 * solved.x.unwrap_or(f64::NAN), law(&solved)?);
    // The printed atom is P(1 − 2V < z < 1), and training takes z = 1 − 2V to h = 1/(1 + 2V).
    let printed = density.cdf(kappa) - density.cdf(kappa / (1.0 + 2.0 * v));
    let jump = density.density(kappa - 1e-9) / density.density(kappa + 1e-9);
    let evidence = format!(
        "k = 2 has no atom; its density jumps at the margin by {jump:.4}, and 1 + 2xC is {:.4}",
        1.0 + 2.0 * v
    );
    let ours = density.cdf(kappa + 1e-12) - density.cdf(kappa - 1e-12);
    claims.erratum(
        "RG eq. 21",
        "weight on the margin there for k = 2",
        [printed, 0.0, ours],
        1e-9,
        &evidence,
    );
    Ok(())
}

fn wedge_rule(claims: &mut Claims) -> Result<()> {
    let star = boundary(0.5, 1.0, |delta| Ok(wedge(delta, 1.0)?.best_overlap().0 > 0.0))?;
    let inner = wedge(0.570185, 1.0)?.best_overlap().1;
    let antiparallel = model("wedge:0.570185", 1.0)?.generalization_error(-1.0, 0.0, 0.0);
    let evidence = format!(
        "at the printed delta the inner minimum is {inner:.3}, far below the {antiparallel:.3} of R = -1"
    );
    let values = [0.570185, 0.80860, star];
    claims.erratum("RG III D", "delta*, where the best R jumps to -1", values, 1e-5, &evidence);

    for delta in [0.3, 2.0, delta_c()] {
        let far = wedge(delta, 1.0)?.predict(Learner::Msp, 1e6)?;
        let evidence = format!(
            "the global maximum of kappa ends at R = 1 with kappa = {:.3}, so eps_g is {:.3}, not 1/2",
            value(&far, Observable::Kappa),
            far.eps_g()
        );
        let statement = format!("R of the MSP at large alpha, wedge:{delta:.4}");
        claims.erratum("RG III D", &statement, [0.0, 1.0, value(&far, Observable::R)], 1e-4, &evidence);
    }
    for k in [3.0, 4.0] {
        let size = overlap(wedge(delta_c(), k)?, 100.0)?.abs();
        let evidence =
            format!("a conjecture; R is {size:.0e}, since at R = 0 any convex loss pulls along <gamma> = 0");
        let statement = format!("whether k = {k} learns the wedge at delta_c (1 is yes), alpha = 100");
        claims.erratum("RG VI", &statement, [1.0, 0.0, f64::from(size > 1e-9)], 0.5, &evidence);
    }
    Ok(())
}
