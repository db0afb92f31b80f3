//! The prior of the penalty θ|w|₁ + ½(1 − θ)|w|², on a teacher with a share F of normal weights.
//!
//! Each weight is what the ridge (1 − θ)r alone would make it, moved towards 0 by θr·g, or set to 0. So the saddle
//! point keeps the unknowns of that ridge student, and the loss sees the student that is left of it.
//! An attack in the norm ∞ adds to that threshold, with or without θ.

use smc_core::Model;
use smc_core::numeric::normal;

use crate::loss_side::Fields;

#[derive(Debug, Clone, Copy)]
pub struct ElasticNet {
    /// θ.
    pub ratio: f64,
    /// F.
    pub sparsity: f64,
}

/// What a threshold leaves of a student.
pub struct Thresholded {
    pub fields: Fields,
    pub nonzero: f64,
    /// 1 − ν₁: the part of the overlap that is lost.
    pub lost: f64,
    /// |w|₁/N.
    pub length: f64,
}

/// What a threshold t leaves of a standard normal weight.
pub struct Survivors {
    /// ν = 2Φ(−t), and 1 − ν.
    pub share: f64,
    pub zeros: f64,
    /// χ = E(|x| − t)₊².
    pub square: f64,
    /// χ − ν².
    pub distortion: f64,
    /// E(|x| − t)₊.
    pub length: f64,
}

impl Survivors {
    pub fn at(t: f64) -> Self {
        let (share, zeros, edge) = (2.0 * normal::tail(t), normal::between(-t, t), 2.0 * normal::density(t));
        let (length, square) = if t < 5.0 {
            (edge - t * share, (1.0 + t * t) * share - t * edge)
        } else {
            // The tails of the continued fraction of Mills's ratio give the moments without cancellation.
            let second = (2..40).rev().fold(0.0, |tail, n| f64::from(n) / (t + tail));
            (share / (t + second), share * second / (t + second))
        };
        let distortion = if t < 0.1 {
            let series = (1..6).rev().fold(0.0, |rest, n| t * t / f64::from(2 * n + 1) * (1.0 + rest));
            t * (t * share + edge * series) - zeros * zeros
        } else {
            square - share * share
        };
        Self { share, zeros, square, distortion, length }
    }
}

impl ElasticNet {
    pub fn of(model: &Model) -> Self {
        Self { ratio: model.l1(), sparsity: model.sparsity() }
    }

    /// For the weights that the teacher lacks and for those that it has, of a ridge student with this m and σ.
    pub fn survivors(self, m: f64, sigma: f64, threshold: f64) -> [Survivors; 2] {
        [sigma, self.deviation_on_teacher(m, sigma)].map(|deviation| Survivors::at(threshold / deviation))
    }

    pub fn deviation_on_teacher(self, m: f64, sigma: f64) -> f64 {
        sigma.hypot(m / self.sparsity.sqrt())
    }

    pub fn mean(self, [absent, present]: &[Survivors; 2], of: fn(&Survivors) -> f64) -> f64 {
        (1.0 - self.sparsity) * of(absent) + self.sparsity * of(present)
    }

    /// `penalty` is θr, with any attack's P̂.
    pub fn apply(self, ridge_student: &Fields, penalty: f64) -> Thresholded {
        let Fields { m, sigma, v, .. } = *ridge_student;
        let both = self.survivors(m, sigma, penalty * v);
        let (nonzero, square) = (self.mean(&both, |left| left.share), self.mean(&both, |left| left.square));
        let length = (1.0 - self.sparsity) * sigma * both[0].length
            + self.sparsity * self.deviation_on_teacher(m, sigma) * both[1].length;
        let m_missing = ridge_student.m_missing + m * both[1].zeros;
        let sigma = (sigma * square.sqrt()).hypot(m * both[1].distortion.sqrt());
        let fields = Fields { m: m * both[1].share, sigma, v: v * nonzero, m_missing, ..*ridge_student };
        Thresholded { fields, nonzero, lost: both[1].zeros, length }
    }
}

#[cfg(test)]
mod tests {
    use smc_core::numeric::legendre;

    use super::*;

    #[test]
    fn the_moments_keep_their_digits_at_both_ends() {
        for t in [1e-3f64, 0.099, 0.101, 2.0, 4.99, 5.01, 30.0] {
            let width = 0.2 / t.max(1.0);
            let nodes = (0..200)
                .flat_map(|i| legendre(9.0).iter().map(move |(x, w)| (width * (f64::from(i) + x), w)));
            let square: f64 = nodes.map(|(x, w)| 2.0 * w * width * x * x * normal::density(t + x)).sum();
            let found = Survivors::at(t);
            assert!((found.square / square - 1.0).abs() < 1e-12, "{t}");
            assert!((found.distortion - (square - found.share.powi(2))).abs() < 1e-12 * square, "{t}");
        }
        assert!(
            (Survivors::at(1e-12).distortion / 1e-24 - (1.0 - std::f64::consts::FRAC_2_PI)).abs() < 1e-10
        );
    }
}
