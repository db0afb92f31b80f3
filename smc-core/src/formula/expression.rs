//! A formula as a tree, and its derivatives by the chain rule.
//!
//! The constructors fold constants, and take logarithms and quotients of exponentials apart. So `log(1+exp(-h))` and
//! `exp(s)/(1+exp(s))` neither overflow nor lose their digits.

use Expression::*;

use super::elementary::{Elementary, chances};

/// A base this little below 0 is the rounding of a knot's place.
const ROUNDING: f64 = 1e-13;

#[derive(Debug, Clone, PartialEq)]
pub enum Expression {
    Constant(f64),
    /// slope·(x − root), which is exactly 0 at its root.
    Linear {
        slope: f64,
        root: f64,
    },
    Binary(Operator, Box<[Expression; 2]>),
    Power(Box<Expression>, f64),
    Call(Elementary, Box<Expression>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operator {
    Sum,
    Product,
    /// ln(eᵃ + eᵇ).
    LogSum,
    Max,
}

/// a·b, where an exact 0 outweighs an overflow.
#[inline]
fn times(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

#[inline]
fn chain([value, slope, curvature]: [f64; 3], inner: [f64; 3]) -> [f64; 3] {
    [value, times(slope, inner[1]), times(curvature, inner[1] * inner[1]) + times(slope, inner[2])]
}

#[inline]
fn power(base: f64, k: f64) -> [f64; 3] {
    let is_whole = k == f64::from(k as i32);
    if base == 0.0 || (!is_whole && (-ROUNDING..0.0).contains(&base)) {
        return [0f64.powf(k), k * 0f64.powf(k - 1.0), k * (k - 1.0) * 0f64.powf(k - 2.0)];
    } else if k == 0.5 {
        let root = base.sqrt();
        return [root, 0.5 / root, -0.25 / (root * base)];
    }
    let lower = if is_whole { base.powi(k as i32 - 1) } else { base.powf(k - 1.0) };
    [times(lower, base), k * lower, k * (k - 1.0) * (lower / base)]
}

impl Expression {
    pub const VARIABLE: Self = Linear { slope: 1.0, root: 0.0 };

    /// The value, the slope and the curvature at origin + offset.
    pub fn derivatives(&self, origin: f64, offset: f64) -> [f64; 3] {
        match self {
            Constant(value) => [*value, 0.0, 0.0],
            Linear { slope, root } => [slope * ((origin - root) + offset), *slope, 0.0],
            Power(base, k) => {
                let base = base.derivatives(origin, offset);
                chain(power(base[0], *k), base)
            }
            Call(function, argument) => {
                let argument = argument.derivatives(origin, offset);
                chain(function.derivatives(argument[0]), argument)
            }
            Binary(operator, both) => {
                let (a, b) = (both[0].derivatives(origin, offset), both[1].derivatives(origin, offset));
                match operator {
                    Operator::Sum => [a[0] + b[0], a[1] + b[1], a[2] + b[2]],
                    Operator::Product => [
                        a[0] * b[0],
                        times(a[1], b[0]) + times(a[0], b[1]),
                        times(a[2], b[0]) + 2.0 * times(a[1], b[1]) + times(a[0], b[2]),
                    ],
                    Operator::LogSum => {
                        let decay = (-(a[0] - b[0]).abs()).exp();
                        let (p, q) = chances(a[0] - b[0], decay);
                        let spread = p * q * (a[1] - b[1]).powi(2);
                        [a[0].max(b[0]) + decay.ln_1p(), p * a[1] + q * b[1], p * a[2] + q * b[2] + spread]
                    }
                    Operator::Max if a[0] > b[0] || a[0].is_nan() => a,
                    Operator::Max => b,
                }
            }
        }
    }

    pub fn value(&self, x: f64) -> f64 {
        self.derivatives(x, 0.0)[0]
    }

    /// A bound on its degree as a polynomial; infinite if it is none.
    pub fn degree(&self) -> f64 {
        match self {
            Constant(_) => 0.0,
            Linear { .. } => 1.0,
            Binary(Operator::Sum, both) => both[0].degree().max(both[1].degree()),
            Binary(Operator::Product, both) => both[0].degree() + both[1].degree(),
            Power(base, k) if *k > 0.0 && k.fract() == 0.0 => k * base.degree(),
            Binary(..) | Power(..) | Call(..) => f64::INFINITY,
        }
    }

    pub fn operands(&self) -> &[Self] {
        match self {
            Constant(_) | Linear { .. } => &[],
            Binary(_, both) => &both[..],
            Power(only, _) | Call(_, only) => std::slice::from_ref(only),
        }
    }

    /// Built again, with `replacement` wherever `part` stood.
    pub fn replacing(&self, part: &Self, replacement: &Self) -> Self {
        let inner = |operand: &Self| operand.replacing(part, replacement);
        match self {
            _ if self == part => replacement.clone(),
            Constant(_) | Linear { .. } => self.clone(),
            Binary(Operator::Sum, both) => inner(&both[0]).plus(inner(&both[1])),
            Binary(Operator::Product, both) => inner(&both[0]).times(inner(&both[1])),
            Binary(operator, both) => inner(&both[0]).binary(*operator, inner(&both[1])),
            Power(base, k) => inner(base).raised(Constant(*k)),
            Call(function, argument) => inner(argument).call(*function),
        }
    }

    fn folded(self) -> Self {
        let is_constant = self.operands().iter().all(|operand| matches!(operand, Constant(_)));
        if is_constant { Constant(self.value(0.0)) } else { self }
    }

    pub fn binary(self, operator: Operator, other: Self) -> Self {
        Binary(operator, Box::new([self, other])).folded()
    }

    pub fn negated(self) -> Self {
        Constant(-1.0).times(self)
    }

    pub fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Constant(0.0), only) | (only, Constant(0.0)) => only,
            (Linear { slope, root }, Constant(more)) | (Constant(more), Linear { slope, root }) => {
                Linear { slope, root: root - more / slope }
            }
            (Linear { slope: a, root: p }, Linear { slope: b, root: q }) if a + b == 0.0 => {
                Constant(a * (q - p))
            }
            (Linear { slope: a, root: p }, Linear { slope: b, root: q }) => {
                Linear { slope: a + b, root: if p == q { p } else { (a * p + b * q) / (a + b) } }
            }
            (Constant(1.0), other) if let Some(complement) = other.complement() => complement,
            (Constant(a), other) | (other, Constant(a)) if let Some(sum) = other.above_its_limit(a) => sum,
            (a, b) => a.binary(Operator::Sum, b),
        }
    }

    /// F(−x), if this is −F(x) for a symmetric distribution function F. That is 1 − F(x) with its digits.
    fn complement(&self) -> Option<Self> {
        let Binary(Operator::Product, both) = self else { return None };
        let [Constant(-1.0), Call(function @ (Elementary::Phi | Elementary::Sigmoid), x)] = &**both else {
            return None;
        };
        Some(x.clone().negated().call(*function))
    }

    /// a + this, if this is ±a·tanh(x) or ±a·erf(x). That is 2a times a distribution function, which keeps its digits.
    fn above_its_limit(&self, a: f64) -> Option<Self> {
        let (factor, call) = match (self, self.operands()) {
            (Binary(Operator::Product, _), [Constant(factor), call]) => (*factor, call),
            _ => (1.0, self),
        };
        let (function, scale, x) = match call {
            Call(Elementary::Tanh, x) => (Elementary::Sigmoid, 2.0, x),
            Call(Elementary::Erf, x) => (Elementary::Phi, std::f64::consts::SQRT_2, x),
            _ => return None,
        };
        let argument = Constant(scale * factor / a).times((**x).clone());
        (factor.abs() == a).then(|| Constant(2.0 * a).times(argument.call(function)))
    }

    pub fn times(self, other: Self) -> Self {
        match (self, other) {
            (Constant(a), Constant(b)) => Constant(a * b),
            (Constant(0.0), _) | (_, Constant(0.0)) => Constant(0.0),
            (Constant(1.0), only) | (only, Constant(1.0)) => only,
            (Linear { slope, root }, Constant(factor)) | (Constant(factor), Linear { slope, root }) => {
                if slope * factor == 0.0 {
                    Constant(0.0)
                } else {
                    Linear { slope: slope * factor, root }
                }
            }
            (Constant(a), Binary(Operator::Product, ref both))
            | (Binary(Operator::Product, ref both), Constant(a))
                if let [Constant(b), rest] = &**both =>
            {
                Constant(a * b).times(rest.clone())
            }
            (a, b) if a == b => a.raised(Constant(2.0)),
            (Call(Elementary::Exp, a), Call(Elementary::Exp, b)) => a.plus(*b).call(Elementary::Exp),
            (a, b) => a.binary(Operator::Product, b),
        }
    }

    pub fn raised(self, exponent: Self) -> Self {
        match (self, exponent) {
            (Constant(base), Constant(k)) => Constant(base.powf(k)),
            (_, Constant(0.0)) => Constant(1.0),
            (base, Constant(1.0)) => base,
            // The root of a square has a knot.
            (Power(base, 2.0), Constant(k)) if k.fract() != 0.0 => {
                base.call(Elementary::Abs).raised(Constant(2.0 * k))
            }
            (base, Constant(k)) => match base.logarithm().filter(|_| k < 0.0) {
                Some(logarithm) => Constant(k).times(logarithm).call(Elementary::Exp),
                None => Power(Box::new(base), k),
            },
            (base, exponent) => base.call(Elementary::Log).times(exponent).call(Elementary::Exp),
        }
    }

    pub fn call(self, function: Elementary) -> Self {
        match function {
            _ if matches!(self, Constant(_)) => Call(function, Box::new(self)).folded(),
            Elementary::Log if let Some(logarithm) = self.logarithm() => logarithm,
            Elementary::Log1p if let Some(logarithm) = self.logarithm() => logarithm.softplus(),
            _ => Call(function, Box::new(self)),
        }
    }

    pub fn softplus(self) -> Self {
        Constant(0.0).binary(Operator::LogSum, self)
    }

    /// Its logarithm without the exponentials, if it is made of nothing but those and positive numbers.
    fn logarithm(&self) -> Option<Self> {
        Some(match self {
            Constant(value) if *value > 0.0 => Constant(value.ln()),
            Call(Elementary::Exp, x) => (**x).clone(),
            Call(Elementary::Cosh, x) => x.clone().call(Elementary::LogCosh),
            Call(Elementary::Phi, x) => x.clone().call(Elementary::LogPhi),
            Call(Elementary::Sigmoid, x) => x.clone().negated().softplus().negated(),
            Power(base, k) => Constant(*k).times(base.logarithm()?),
            Binary(Operator::Sum, both) => {
                both[0].logarithm()?.binary(Operator::LogSum, both[1].logarithm()?)
            }
            Binary(Operator::Product, both) => both[0].logarithm()?.plus(both[1].logarithm()?),
            _ => return None,
        })
    }
}
