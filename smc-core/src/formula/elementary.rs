//! The functions of one argument that a formula may call, each with its first two derivatives.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2};

use crate::numeric::normal;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Elementary {
    Exp,
    Log,
    Log1p,
    Sin,
    Cos,
    Tanh,
    Cosh,
    Sinh,
    Erf,
    Phi,
    Sigmoid,
    /// ln cosh and ln Φ, which stay finite where cosh overflows and Φ underflows.
    LogCosh,
    LogPhi,
    /// These three have a knot at 0.
    Abs,
    Sign,
    Step,
}

impl Elementary {
    #[inline]
    pub fn derivatives(self, x: f64) -> [f64; 3] {
        match self {
            Self::Exp => [x.exp(); 3],
            Self::Log => [x.ln(), x.recip(), -(x * x).recip()],
            Self::Log1p => [x.ln_1p(), (1.0 + x).recip(), -(1.0 + x).powi(-2)],
            Self::Sin => [x.sin(), x.cos(), -x.sin()],
            Self::Cos => [x.cos(), -x.sin(), -x.cos()],
            Self::Tanh => {
                let (tanh, slope) = (x.tanh(), x.cosh().powi(-2));
                [tanh, slope, -2.0 * tanh * slope]
            }
            Self::Cosh => [x.cosh(), x.sinh(), x.cosh()],
            Self::Sinh => [x.sinh(), x.cosh(), x.sinh()],
            Self::Erf => {
                let slope = FRAC_2_SQRT_PI * (-x * x).exp();
                [libm::erf(x), slope, -2.0 * x * slope]
            }
            Self::Phi => [normal::tail(-x), normal::density(x), -x * normal::density(x)],
            Self::Sigmoid => {
                let (above, below) = chances(x, (-x.abs()).exp());
                [above, above * below, above * below * (below - above)]
            }
            Self::LogCosh => {
                let value = if x.abs() < 1.0 {
                    (2.0 * (0.5 * x).sinh().powi(2)).ln_1p()
                } else {
                    x.abs() - LN_2 + (-2.0 * x.abs()).exp().ln_1p()
                };
                [value, x.tanh(), x.cosh().powi(-2)]
            }
            Self::LogPhi => log_phi(x),
            Self::Abs => [x.abs(), x.signum(), 0.0],
            Self::Sign => [f64::from(x > 0.0) - f64::from(x < 0.0), 0.0, 0.0],
            Self::Step => [f64::from(x > 0.0), 0.0, 0.0],
        }
    }
}

/// sigmoid(x) and sigmoid(−x), given e^−|x|.
#[inline]
pub fn chances(x: f64, decay: f64) -> (f64, f64) {
    let likely = (1.0 + decay).recip();
    if x > 0.0 { (likely, decay * likely) } else { (decay * likely, likely) }
}

fn log_phi(x: f64) -> [f64; 3] {
    /// Below this, φ/Φ + x cancels, and comes from the continued fraction of Mills's ratio.
    const FAR_TAIL: f64 = -8.0;
    if x > 0.0 {
        let slope = normal::density(x) / normal::tail(-x);
        return [(-normal::tail(x)).ln_1p(), slope, -slope * (slope + x)];
    }
    let ratio = normal::mills_ratio(-x);
    let excess = if x < FAR_TAIL {
        (1..24).rev().fold(0.0, |tail, n| f64::from(n) / (tail - x))
    } else {
        ratio.recip() + x
    };
    [(ratio * normal::density(0.0)).ln() - 0.5 * x * x, ratio.recip(), -excess / ratio]
}
