//! Sequential minimal optimisation, with Fan, Chen and Lin's choice of the pair, and Newton's step on the free patterns.
//!
//! ```text
//! maximise  y·β − ½βᵀ(K + d)β − ε|β|₁   within each β's bounds, and with Σβ = 0 if there is a bias
//! g = y − (K + d)β
//! ```
//!
//! The objective's slope is g − ε·sign β. At the solution it is at most b wherever β can rise, and at least b wherever β can fall.

use smc_core::RbfRows;
use smc_core::linalg::{LANES, Symmetric, add_scaled, dot, vectorized};

use super::columns::Matrix;

/// The curvature along two equal patterns is 0, and this stands for it.
const LEAST_CURVATURE: f64 = 1e-12;
/// A pivot below this part of its entry belongs to a pattern that others repeat, and that pattern stays where it is.
const LEAST_PIVOT: f64 = 1e-11;
/// Work is counted in one pattern's part of a step. A step costs so many more, and factoring F patterns F³ over this.
const STEP_OVERHEAD: f64 = 100.0;
const FACTORING_SPEED: f64 = 100.0;

/// The dual variables of some patterns. All vectors are padded with patterns that cannot move.
#[derive(Default)]
pub struct Dual {
    pub beta: Vec<f64>,
    pub g: Vec<f64>,
    pub diagonal: Vec<f64>,
    bounds: Vec<(f64, f64)>,
    /// What is added to g for the slope of a rise, and of a fall: ∓ε, or ∓∞ at a bound.
    rise: Vec<f64>,
    fall: Vec<f64>,
    tube: f64,
    has_bias: bool,
    pub work: f64,
}

/// The largest `score` of the entries of four columns, and its place.
#[inline(always)]
fn best(columns: [&[f64]; 4], score: impl Fn([f64; 4]) -> f64) -> (f64, usize) {
    let (mut most, mut places) = ([f64::NEG_INFINITY; LANES], [0; LANES]);
    let [a, b, c, d] = columns;
    let chunks = a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0);
    for (place, ((a, b), (c, d))) in
        chunks.zip(c.as_chunks::<LANES>().0.iter().zip(d.as_chunks::<LANES>().0)).enumerate()
    {
        for lane in 0..LANES {
            let own = score([a[lane], b[lane], c[lane], d[lane]]);
            let is_better = own > most[lane];
            most[lane] = if is_better { own } else { most[lane] };
            places[lane] = if is_better { place } else { places[lane] };
        }
    }
    let lane = (1..LANES).fold(0, |best, lane| if most[lane] > most[best] { lane } else { best });
    (most[lane], places[lane] * LANES + lane)
}

impl Dual {
    /// Each pattern is its β, g, d and bounds.
    pub fn new(
        patterns: impl Iterator<Item = (f64, f64, f64, (f64, f64))>,
        tube: f64,
        has_bias: bool,
    ) -> Self {
        let mut dual = Self { tube, has_bias, ..Self::default() };
        (dual.beta, dual.g, dual.diagonal, dual.bounds) = patterns.collect();
        let length = dual.beta.len().next_multiple_of(RbfRows::PADDING);
        for values in [&mut dual.beta, &mut dual.g, &mut dual.diagonal, &mut dual.rise, &mut dual.fall] {
            values.resize(length, 0.0);
        }
        dual.bounds.resize(length, (0.0, 0.0));
        (0..length).for_each(|i| dual.set(i, dual.beta[i]));
        dual
    }

    pub fn part(&self, which: &[usize]) -> Self {
        let patterns = which.iter().map(|&i| (self.beta[i], self.g[i], self.diagonal[i], self.bounds[i]));
        Self::new(patterns, self.tube, self.has_bias)
    }

    fn set(&mut self, i: usize, beta: f64) {
        let ((lower, upper), tube) = (self.bounds[i], self.tube);
        self.beta[i] = beta;
        self.rise[i] = if beta >= upper {
            f64::NEG_INFINITY
        } else if beta < 0.0 {
            tube
        } else {
            -tube
        };
        self.fall[i] = if beta <= lower {
            f64::INFINITY
        } else if beta > 0.0 {
            -tube
        } else {
            tube
        };
    }

    /// Gives a pattern a new β. `column` is its own.
    #[inline(always)]
    pub fn move_to(&mut self, i: usize, beta: f64, column: &[f64]) {
        let change = beta - self.beta[i];
        add_scaled(&mut self.g, -change, column);
        self.g[i] -= self.diagonal[i] * change;
        self.set(i, beta);
    }

    /// Where a move in this direction ends: at a bound, or at the kink that a tube makes at 0.
    fn end(&self, i: usize, direction: f64) -> f64 {
        match self.tube > 0.0 && direction * self.beta[i] < 0.0 {
            true => 0.0,
            false if direction > 0.0 => self.bounds[i].1,
            false => self.bounds[i].0,
        }
    }

    /// β after a move of this size, which stops exactly at its end.
    fn moved(&self, i: usize, change: f64) -> f64 {
        let end = self.end(i, change);
        if change.abs() >= (end - self.beta[i]).abs() { end } else { self.beta[i] + change }
    }

    fn room(&self, i: usize, direction: f64) -> f64 {
        (self.end(i, direction) - self.beta[i]).abs()
    }

    /// The steepest rise and the steepest fall, each as its slope and its pattern.
    #[inline(always)]
    fn steepest(&self) -> [(f64, usize); 2] {
        let columns = [&self.g[..], &self.rise, &self.fall, &self.g];
        let (up, down) =
            (best(columns, |[g, rise, ..]| g + rise), best(columns, |[g, _, fall, _]| -(g + fall)));
        [up, (-down.0, down.1)]
    }

    /// The slopes of the steepest rise and fall. The best b lies between them, or is 0 without a bias.
    pub fn slopes(&self) -> (f64, f64) {
        let [(up, _), (down, _)] = self.steepest();
        if self.has_bias { (up, down) } else { (up.max(-down), down.min(-up)) }
    }

    /// The patterns that a step might move.
    pub fn active(&self) -> Vec<usize> {
        let (up, down) = self.slopes();
        (0..self.g.len())
            .filter(|&i| self.g[i] + self.rise[i] >= down || self.g[i] + self.fall[i] <= up)
            .collect()
    }

    /// Takes steps until those slopes differ by at most `goal`, or `work` has reached `limit`.
    pub fn ascend(&mut self, matrix: &mut dyn Matrix, goal: f64, limit: f64, spare_memory: f64) {
        let length = self.g.len() as f64;
        let mut last_newton = self.work;
        while self.work < limit {
            // As many steps as patterns cost about as much as the smallest factoring that pays.
            let steps = (length as usize / 8).clamp(16, 256);
            let is_solved = vectorized(
                #[inline(always)]
                || {
                    for _ in 0..steps {
                        if !self.step(matrix, goal) {
                            return true;
                        }
                    }
                    false
                },
            );
            self.work += steps as f64 * (length + STEP_OVERHEAD);
            if is_solved {
                return;
            }
            let free: Vec<usize> = (0..self.g.len()).filter(|&i| self.rise[i] == self.fall[i]).collect();
            let size = free.len() as f64;
            let cost = size * (2.0 * length + size * size / FACTORING_SPEED);
            // Each kind of step gets its turn once the other has cost as much.
            if size > 2.0 && 8.0 * size * size <= spare_memory && self.work - last_newton > 2.0 * cost {
                self.newton_step(matrix, &free);
                self.work += cost;
                last_newton = self.work;
            }
        }
    }

    /// False if the goal is reached.
    #[inline(always)]
    fn step(&mut self, matrix: &mut dyn Matrix, goal: f64) -> bool {
        let [(up, i), (down, j)] = self.steepest();
        if !self.has_bias {
            let (slope, i) = if up > -down { (up, i) } else { (down, j) };
            if 2.0 * up.max(-down) > goal {
                self.move_to(i, self.moved(i, slope / (1.0 + self.diagonal[i])), matrix.column(i));
            }
            return 2.0 * up.max(-down) > goal;
        } else if up - down <= goal || (up - down).is_nan() {
            return false;
        }
        let own = 2.0 + self.diagonal[i];
        let curvature = |kernel: f64, diagonal: f64| {
            let curvature = own + diagonal - 2.0 * kernel;
            if curvature > LEAST_CURVATURE { curvature } else { LEAST_CURVATURE }
        };
        let (_, j) = best(
            [&self.g, &self.fall, matrix.column(i), &self.diagonal],
            #[inline(always)]
            |[g, fall, kernel, diagonal]| {
                let slope = up - (g + fall);
                slope * slope.abs() / curvature(kernel, diagonal)
            },
        );
        matrix.load(j);
        let (of_i, of_j) = (matrix.loaded(i), matrix.loaded(j));
        let length = (up - (self.g[j] + self.fall[j])) / curvature(of_i[j], self.diagonal[j]);
        let length = length.min(self.room(i, 1.0)).min(self.room(j, -1.0));
        self.move_to(i, self.moved(i, length), of_i);
        self.move_to(j, self.moved(j, -length), of_j);
        true
    }

    /// Goes towards the maximum over the `free` patterns, until the first of them meets its end.
    fn newton_step(&mut self, matrix: &mut dyn Matrix, free: &[usize]) {
        let mut factor = Symmetric::zeros(free.len());
        for (place, &i) in free.iter().enumerate() {
            let (column, row) = (matrix.column(i), factor.row_mut(place));
            row[place..].iter_mut().zip(&free[place..]).for_each(|(entry, &j)| *entry = column[j]);
            row[place] += self.diagonal[i];
        }
        factor.factorize(LEAST_PIVOT);
        let solved = |mut right: Vec<f64>| {
            right.resize(free.len().next_multiple_of(LANES), 0.0);
            factor.solve(&mut right);
            right.truncate(free.len());
            right
        };
        let mut slopes: Vec<f64> = free.iter().map(|&i| self.g[i] + self.rise[i]).collect();
        // Without their common part, which the bias takes up and which would cost the step its digits.
        let level = if self.has_bias { slopes[0] } else { 0.0 };
        slopes.iter_mut().for_each(|slope| *slope -= level);
        let mut direction = solved(slopes.clone());
        if self.has_bias {
            let of_bias = solved(vec![1.0; free.len()]);
            let bias = direction.iter().sum::<f64>() / of_bias.iter().sum::<f64>();
            add_scaled(&mut direction, -bias, &of_bias);
        }
        let moves = || free.iter().zip(&direction).filter(|pair| *pair.1 != 0.0);
        let length = moves().map(|(&i, &change)| self.room(i, change) / change.abs()).fold(1.0, f64::min);
        if dot(&slopes, &direction) > 0.0 {
            for (&i, &change) in moves() {
                let is_stopped = self.room(i, change) / change.abs() <= length;
                let beta = if is_stopped { self.end(i, change) } else { self.moved(i, length * change) };
                vectorized(
                    #[inline(always)]
                    || self.move_to(i, beta, matrix.column(i)),
                );
            }
        }
    }
}
