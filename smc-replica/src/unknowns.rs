//! Coordinates for m, σ and V, in which the saddle-point equations stay well scaled as the student nears the teacher.
//!
//! The third is ln V. Under an attack the fourth is ln(W/√Q) in the norm 2, and ln(P̂/E) in the norm ∞.

use crate::loss_side::{Fields, Regime};
use crate::numerics::newton::Vector;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unknowns {
    /// For a classifier: ln √Q, and the angle asinh(m/σ). Where next to nothing of the teacher can be learnt, m is in units
    /// of that share, which is the number here; otherwise it is 1.
    Direction(f64),
    /// For a regression whose target has the slope m* = E[s·g]: ln σ, and asinh(m/σ) − asinh((m* − m)/σ).
    /// That keeps the digits of m while it is small, and those of m* − m once that is.
    Distance(f64),
}

impl Unknowns {
    /// Those whose second is the angle itself.
    pub const ANGLE: Self = Self::Direction(1.0);

    pub fn of(self, m: f64, sigma: f64, v: f64) -> Vector {
        let angle = (m / sigma).asinh();
        match self {
            Self::Direction(unit) => {
                Vector::new(m.hypot(sigma).ln(), (m / (unit * sigma)).asinh(), v.ln(), 0.0)
            }
            Self::Distance(slope) => {
                Vector::new(sigma.ln(), angle - ((slope - m) / sigma).asinh(), v.ln(), 0.0)
            }
        }
    }

    /// Without a bias.
    pub fn student(self, x: &Vector, regime: Regime) -> Fields {
        let (size, v) = (x[0].exp(), x[2].exp());
        match self {
            Self::Direction(1.0) => Fields::new(size * x[1].tanh(), size / x[1].cosh(), v, regime),
            Self::Direction(unit) => {
                let (tangent, secant) = (unit * x[1].sinh(), (unit * x[1].sinh()).hypot(1.0));
                Fields::new(size * tangent / secant, size / secant, v, regime)
            }
            Self::Distance(slope) => {
                // sinh A + sinh B = 2·sinh(½(A + B))·cosh(½(A − B)).
                let middle = (0.5 * slope / (size * (0.5 * x[1]).cosh())).asinh();
                let [m, m_missing] =
                    [middle + 0.5 * x[1], middle - 0.5 * x[1]].map(|angle| size * angle.sinh());
                Fields { m_missing, ..Fields::new(m, size, v, regime).with_margin(0.0) }
            }
        }
    }

    /// For each, a distance within which the equations are nearly linear.
    pub fn smooth_range(self, x: &Vector) -> Vector {
        // With a gap, scaling the student by σ/√Q moves the margin across the edge of the data.
        Vector::new(if self == Self::ANGLE { 1.0 / x[1].cosh() } else { 1.0 }, 1.0, 1.0, 1.0)
    }
}
