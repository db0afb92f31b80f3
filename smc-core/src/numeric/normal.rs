//! The standard normal distribution, with relative accuracy in its tails.

use std::f64::consts::FRAC_1_SQRT_2;

use errorfunctions::RealErrorFunctions;

const FRAC_1_SQRT_2PI: f64 = 0.398_942_280_401_432_7;

/// A teacher's field is examined and averaged up to this size. The density there is 1e-37.
pub const REACH: f64 = 13.0;

/// The density φ(x).
pub fn density(x: f64) -> f64 {
    FRAC_1_SQRT_2PI * (-0.5 * x * x).exp()
}

/// H(x), the probability above x.
pub fn tail(x: f64) -> f64 {
    0.5 * libm::erfc(x * FRAC_1_SQRT_2)
}

/// H(x)/φ(x) for x ≥ 0.
pub fn mills_ratio(x: f64) -> f64 {
    0.5 / FRAC_1_SQRT_2PI * RealErrorFunctions::erfcx(x * FRAC_1_SQRT_2)
}

/// The probability between `lo` and `hi`, from the side where the tails are small.
pub fn between(lo: f64, hi: f64) -> f64 {
    if lo >= hi {
        0.0
    } else if lo > 0.5 {
        tail(lo) - tail(hi)
    } else if hi < -0.5 {
        tail(-hi) - tail(-lo)
    } else {
        0.5 * (libm::erf(hi * FRAC_1_SQRT_2) - libm::erf(lo * FRAC_1_SQRT_2))
    }
}

/// E|x|, for a normal x with this mean and deviation.
pub fn absolute_mean(mean: f64, deviation: f64) -> f64 {
    let t = mean / deviation;
    if t.is_finite() {
        2.0 * deviation * density(t) + mean * libm::erf(t * FRAC_1_SQRT_2)
    } else {
        mean.abs()
    }
}
