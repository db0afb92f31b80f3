//! What DOS states, and what holds.

use std::f64::consts::PI;

use smc_core::{Inputs, Kernel, Learner, Model, Observable};
use smc_replica::{Prediction, Theory};

use super::claim::{Claims, FAR, curve_slope, limit, prefactor, slope, value};
use crate::Result;

/// How close a plateau must come to its formula.
const PLATEAU: f64 = 1e-7;
const QUADRATIC: [f64; 2] = [0.5, 0.5];
const CUBIC: [f64; 3] = [0.5, 0.3, 0.2];

pub fn theory(coefficients: &[f64], teacher: &[f64], scale: usize, gap: f64) -> Result<Theory> {
    let kernel = Kernel::new(coefficients)?.with_teacher(teacher)?.with_scale(scale)?;
    Ok(Theory::new(&Model::builder().gap(gap).inputs(Inputs::Kernel(kernel)).build()?)?)
}

pub fn plateau(theory: &Theory) -> Result<f64> {
    limit(1e6, |alpha| Ok(theory.predict(Learner::Msp, alpha)?.eps_g()))
}

pub fn add(claims: &mut Claims) -> Result<()> {
    for scale in [1, 2] {
        let expected = CUBIC[..scale].iter().sum::<f64>().sqrt().acos() / PI;
        let statement = format!("plateau of the cubic kernel (0.5, 0.3, 0.2) at scale {scale}");
        let ours = plateau(&theory(&CUBIC, &CUBIC, scale, 0.0)?)?;
        let holds = (ours - expected).abs() <= PLATEAU;
        claims.push("DOS eq. 1.5", &statement, &format!("{expected:.7}"), ours, holds).tolerance =
            Some(PLATEAU);
    }
    for (coefficients, factorial) in [(&[1.0][..], 1.0), (&QUADRATIC, 2.0), (&[0.2, 0.8], 2.0), (&CUBIC, 6.0)]
    {
        let theory = theory(coefficients, coefficients, coefficients.len(), 0.0)?;
        let statement = format!("z! * alpha * eps_g at the top scale, kernel {coefficients:?}");
        claims.digits("DOS 1.5", &statement, "0.500489", factorial * prefactor(&theory, Learner::Msp)?);
    }
    for (place, gap) in [("DOS 1.5", 0.0), ("DOS 1.7", 0.3)] {
        let theory = theory(&QUADRATIC, &QUADRATIC, 1, gap)?;
        let plateau = plateau(&theory)?;
        let ours = curve_slope(&theory, Learner::Msp, 1e4, |p| p.eps_g() - plateau)?;
        claims.exponent(place, &format!("exponent of eps_g less its plateau, gap {gap}"), "-1", ours);
    }
    // The limit has this built in, so it is measured on the finite-N spectrum.
    let cubic = Model::builder().inputs(Inputs::Kernel(Kernel::new(&CUBIC)?.with_scale(2)?)).build()?;
    let overlap = slope(1e5, |dimension| {
        let theory = Theory::new(&cubic.at_dimension(dimension as usize)?)?;
        Ok(theory.predict(Learner::Msp, 1.0)?.overlap_by_order[3])
    })?;
    claims.exponent(
        "DOS 1.5",
        "the overlap of order 3 vanishes at scale 2: its exponent in N",
        "-1",
        overlap,
    );

    let overfitting = theory(&QUADRATIC, &[1.0], 1, 0.0)?;
    let ours = curve_slope(&overfitting, Learner::Msp, FAR, Prediction::eps_g)?;
    claims.exponent("DOS 1.6", "exponent of eps_g, quadratic kernel on a linear teacher", "-2/3", ours);
    let ours = curve_slope(&overfitting, Learner::Msp, FAR, |p| value(p, Observable::SvFraction))?;
    claims.exponent("DOS 1.6", "exponent of the support vectors' bound there", "-1/3", ours);
    let ours = curve_slope(&theory(&[1.0], &[1.0], 1, 0.0)?, Learner::Msp, 1e5, Prediction::eps_g)?;
    claims.exponent("DOS 1.6", "exponent of eps_g, linear kernel on a linear teacher", "-1", ours);
    gap_law(claims)
}

/// ln ε_g = −ĉα² + aα + p·ln α + const + O(1/α). The linear term is below what the paper's "∼" resolves.
fn gap_law(claims: &mut Claims) -> Result<()> {
    let theory = theory(&QUADRATIC, &QUADRATIC, 2, 0.05)?;
    let log_error = |alpha: f64| -> Result<f64> { Ok(theory.predict(Learner::Msp, alpha)?.eps_g().ln()) };
    let alphas = [240.0, 320.0, 400.0, 480.0];
    let logs = alphas.map(log_error).into_iter().collect::<Result<Vec<_>>>()?;
    // A third difference removes the polynomial, and leaves the power of α.
    let third = |y: &[f64]| y[3] - 3.0 * y[2] + 3.0 * y[1] - y[0];
    let power = third(&logs) / third(&alphas.map(f64::ln));
    claims.exact(
        "DOS 1.7",
        "with a gap of 0.05: the power of alpha before the exponential",
        "-3",
        power,
        0.1,
    );
    let falls: Vec<f64> =
        (0..3).map(|i| logs[i] - logs[i + 1] + power * (alphas[i + 1] / alphas[i]).ln()).collect();
    let in_exponent = 1.0 + (falls[2] / falls[0]).ln() / (440f64 / 280.0).ln();
    let statement = "with that gap: the power of alpha in the exponent, down to eps_g < 1e-100";
    claims.exact("DOS 1.7", statement, "2", in_exponent, 0.1);
    let bound = curve_slope(&theory, Learner::Msp, 1e4, |p| value(p, Observable::SvFraction))?;
    let statement = "with that gap: exponent of the support vectors' bound";
    claims.push("DOS 1.7", statement, "algebraic", bound, (-2.0..-0.1).contains(&bound));
    Ok(())
}
