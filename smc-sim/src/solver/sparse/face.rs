//! Minimises ½dᵀHd − r·d + Σ θ|w + d|. Coordinate descent finds the signs, and a factorization solves for them.

use smc_core::linalg::{Rows, Symmetric, add_scaled, dot, nonzero, vectorized};

const MAX_ROUNDS: usize = 4;
const MAX_SWEEPS: usize = 12;
const MAX_FACTORIZATIONS: usize = 40;

pub struct Quadratic {
    /// H.
    pub matrix: Rows,
    /// r − Hd.
    pub forces: Vec<f64>,
    pub thresholds: Vec<f64>,
    /// w.
    pub origin: Vec<f64>,
}

impl Quadratic {
    /// d, which is exactly −w where a weight vanishes. Every move on the way is a descent.
    pub fn minimum(mut self) -> Vec<f64> {
        let mut step = vec![0.0; self.origin.len()];
        self.forces.resize(self.matrix.stride(), 0.0);
        let mut budget = MAX_FACTORIZATIONS;
        for _ in 0..MAX_ROUNDS {
            (0..MAX_SWEEPS).find(|_| !self.sweep(&mut step));
            while budget > 0 && !self.solve_face(&mut step) {
                budget -= 1;
            }
            let is_held =
                |j: usize| self.origin[j] + step[j] != 0.0 || self.forces[j].abs() <= self.thresholds[j];
            if budget == 0 || (0..step.len()).all(is_held) {
                break;
            }
        }
        step
    }

    /// Returns whether any weight has changed its sign, or come from or gone to 0.
    fn sweep(&mut self, step: &mut [f64]) -> bool {
        let mut has_changed = false;
        vectorized(
            #[inline(always)]
            || {
                for (j, step) in step.iter_mut().enumerate() {
                    let (row, weight) = (self.matrix.row(j), self.origin[j] + *step);
                    let free = weight * row[j] + self.forces[j];
                    let new = if free.abs() <= self.thresholds[j] {
                        -self.origin[j]
                    } else {
                        *step + (self.forces[j] - self.thresholds[j].copysign(free)) / row[j]
                    };
                    if new != *step {
                        has_changed |= weight * (self.origin[j] + new) <= 0.0;
                        add_scaled(&mut self.forces, *step - new, row);
                        *step = new;
                    }
                }
            },
        );
        has_changed
    }

    /// Newton's step in the weights that are not zero. Returns false if some reached zero on the way.
    fn solve_face(&mut self, step: &mut [f64]) -> bool {
        let weights: Vec<f64> = self.origin.iter().zip(&*step).map(|(w, d)| w + d).collect();
        let face: Vec<usize> = (0..step.len()).filter(|&j| weights[j] != 0.0).collect();
        let mut factor = Symmetric::zeros(face.len());
        for (i, &j) in face.iter().enumerate() {
            let row = self.matrix.row(j);
            factor.row_mut(i)[i..].iter_mut().zip(&face[i..]).for_each(|(entry, &k)| *entry = row[k]);
        }
        factor.factorize(1e-15);
        let mut unopposed = vec![0.0; step.len()];
        face.iter().for_each(|&j| unopposed[j] = self.forces[j] - self.thresholds[j].copysign(weights[j]));
        let mut newton: Vec<f64> = face.iter().map(|&j| unopposed[j]).collect();
        newton.resize(face.len().next_multiple_of(smc_core::linalg::LANES), 0.0);
        factor.solve(&mut newton);

        let reach = |(&j, move_): (&usize, &f64)| {
            if weights[j] * move_ < 0.0 && self.thresholds[j] > 0.0 {
                -weights[j] / move_
            } else {
                f64::INFINITY
            }
        };
        let reaches: Vec<f64> = face.iter().zip(&newton).map(reach).collect();
        let first = reaches.iter().copied().fold(1.0, f64::min);
        // Farther than the first zero, with every weight that crosses held there, as long as that is a descent.
        let lengths = std::iter::successors(Some(1.0), |length| Some(0.4 * length)).take(8);
        for length in lengths.take_while(|&length| length > first).chain([first]) {
            let mut moves = vec![0.0; step.len()];
            for ((&j, newton), &reach) in face.iter().zip(&newton).zip(&reaches) {
                moves[j] = if reach <= length { -weights[j] } else { length * newton };
            }
            let ((which, coefficients), mut image) = (nonzero(&moves), vec![0.0; self.forces.len()]);
            self.matrix.combine(&which, &coefficients, &mut image);
            if 0.5 * dot(&moves, &image) <= dot(&moves, &unopposed) {
                add_scaled(&mut self.forces, -1.0, &image);
                for (&j, &reach) in face.iter().zip(&reaches) {
                    step[j] = if reach <= length { -self.origin[j] } else { step[j] + moves[j] };
                }
                return first == 1.0;
            }
        }
        true
    }
}
