//! The norm of w after a proximal step of size ρ on its dual variable, from s₀ to s:
//!
//! ```text
//! n(w) = the largest s·w − |s − s₀|²/2ρ over the unit ball of the dual norm,   at s = the projection of y = s₀ + ρw.
//! ```
//!
//! It is convex and smooth, its gradient is s, and it equals the norm where s₀ is a subgradient.

use smc_core::linalg::{add_scaled, dot, sum_over};

use super::Attack;

pub struct Envelope {
    attack: Attack,
    rho: f64,
    /// s₀.
    centre: Vec<f64>,
    y: Vec<f64>,
    /// s.
    pub gradient: Vec<f64>,
}

/// The Hessian of a norm, or of its envelope: a diagonal, less `radial`·ssᵀ.
pub struct Curvature {
    pub diagonal: Vec<f64>,
    pub radial: f64,
}

/// The nearest point of the unit ball.
pub fn projected(attack: Attack, y: &[f64]) -> Vec<f64> {
    if attack.is_separable() {
        return y.iter().map(|y| y.clamp(-1.0, 1.0)).collect();
    }
    let factor = dot(y, y).sqrt().max(1.0).recip();
    y.iter().map(|y| factor * y).collect()
}

/// ½y² up to |y| = 1, and linear beyond.
#[inline(always)]
fn huber(y: f64) -> f64 {
    if y.abs() < 1.0 { 0.5 * y * y } else { y.abs() - 0.5 }
}

/// The mean slope of [`huber`] from y to y + `change`, with all its digits while both lie on one piece.
#[inline(always)]
fn mean_slope(y: f64, change: f64) -> f64 {
    let end = y + change;
    if (y.abs() < 1.0) == (end.abs() < 1.0) && (y.abs() < 1.0 || y * end > 0.0) {
        (y + 0.5 * change).clamp(-1.0, 1.0)
    } else {
        (huber(end) - huber(y)) / change
    }
}

impl Envelope {
    pub fn new(attack: Attack, centre: Vec<f64>, rho: f64, w: &[f64]) -> Self {
        let mut y = centre.clone();
        add_scaled(&mut y, rho, w);
        Self { attack, rho, centre, gradient: projected(attack, &y), y }
    }

    /// n(w).
    pub fn value(&self, w: &[f64]) -> f64 {
        dot(&self.gradient, w) - 0.5 * self.movement()
    }

    /// |s − s₀|²/ρ.
    pub fn movement(&self) -> f64 {
        sum_over([&self.gradient, &self.centre], |[s, old]| [(s - old) * (s - old)])[0] / self.rho
    }

    pub fn curvature(&self) -> Curvature {
        if self.attack.is_separable() {
            let diagonal = self.y.iter().map(|y| if y.abs() < 1.0 { self.rho } else { 0.0 }).collect();
            return Curvature { diagonal, radial: 0.0 };
        }
        let length = dot(&self.y, &self.y).sqrt();
        let across = self.rho / length.max(1.0);
        Curvature { diagonal: vec![across; self.y.len()], radial: if length < 1.0 { 0.0 } else { across } }
    }

    /// Takes s to be what it would be if no weight came to 0 or left it. Returns the curvature then, and s₀.
    pub fn with_fixed_zeros(&mut self) -> (Curvature, Vec<f64>) {
        let of_weight = |((s, &old), &y): ((&mut f64, &f64), &f64)| {
            *s = if old.abs() < 1.0 { y } else { old };
            if old.abs() < 1.0 { self.rho } else { 0.0 }
        };
        let diagonal = self.gradient.iter_mut().zip(&self.centre).zip(&self.y).map(of_weight).collect();
        (Curvature { diagonal, radial: 0.0 }, self.centre.clone())
    }

    /// At w + `length`·d: how much n has risen, and its first two derivatives along d.
    pub fn along(&self, d: &[f64], length: f64) -> [f64; 3] {
        let (rho, d) = (self.rho, &d[..self.y.len()]);
        let reach = rho * length;
        if self.attack.is_separable() {
            return sum_over([&self.y, d], |[y, d]| {
                let end = y + reach * d;
                let curvature = if end.abs() < 1.0 { rho * d * d } else { 0.0 };
                [length * d * mean_slope(y, reach * d), d * end.clamp(-1.0, 1.0), curvature]
            });
        }
        let [first, last, overlap, square] =
            sum_over([&self.y, d], |[y, d]| [y * y, (y + reach * d) * (y + reach * d), y * d, d * d]);
        let (first, last, last_overlap) = (first.sqrt(), last.sqrt(), overlap + reach * square);
        // The change of |y|, over ρ.
        let growth = length * (overlap + last_overlap) / (first + last).max(f64::MIN_POSITIVE);
        let rise = if (first < 1.0) == (last < 1.0) {
            growth * (0.5 * (first + last)).min(1.0)
        } else {
            (huber(last) - huber(first)) / rho
        };
        let slope = last_overlap / last.max(1.0);
        [rise, slope, rho * if last < 1.0 { square } else { (square - slope * slope).max(0.0) / last }]
    }

    /// Moves w by `length`·d.
    pub fn advance(&mut self, d: &[f64], length: f64) {
        add_scaled(&mut self.y, self.rho * length, d);
        self.gradient = projected(self.attack, &self.y);
    }

    /// `w` without the weights whose s is inside the ball. They only tend to 0 as the steps go on.
    pub fn with_exact_zeros(&self, w: &[f64]) -> Vec<f64> {
        let mut w = w.to_vec();
        if self.attack.is_separable() {
            w.iter_mut().zip(&self.y).filter(|(_, y)| y.abs() < 1.0).for_each(|(w, _)| *w = 0.0);
        }
        w
    }
}
