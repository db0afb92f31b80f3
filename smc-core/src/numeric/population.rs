//! The joint law of the label τ and the aligned teacher field τs, as cells of constant weight.

use super::{Slab, normal};
use crate::Model;

/// On lo < τs < hi, patterns with this label have `weight` times the normal density.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cell {
    pub lo: f64,
    pub hi: f64,
    /// ±1, or 0 where both classes are folded together.
    pub label: f64,
    pub weight: f64,
}

impl Cell {
    pub fn mass(&self) -> f64 {
        self.weight * normal::between(self.lo, self.hi)
    }
}

#[derive(Debug, Clone)]
pub struct Population {
    pub cells: Vec<Cell>,
}

impl Population {
    /// Both classes together, which is all that a student without a bias can tell.
    pub fn folded(model: &Model) -> Self {
        Self { cells: cells(model, &[1.0, -1.0], 0.0) }
    }

    pub fn by_label(model: &Model) -> Self {
        Self { cells: [cells(model, &[1.0], 1.0), cells(model, &[-1.0], -1.0)].concat() }
    }

    /// Whether the two classes have the same law of τs, so that the best bias is 0.
    pub fn is_symmetric(model: &Model) -> bool {
        cells(model, &[1.0], 0.0) == cells(model, &[-1.0], 0.0)
    }

    pub fn mean_stability(&self) -> f64 {
        self.cells
            .iter()
            .map(|cell| cell.weight * (normal::density(cell.lo) - normal::density(cell.hi)))
            .sum()
    }

    pub fn class_share(&self, label: f64) -> f64 {
        self.cells.iter().filter(|cell| cell.label == label).map(Cell::mass).sum::<f64>() + 0.0
    }

    /// P(z < 0) for z = m·τs + σ·η + τ·b. A student whose field is always 0 guesses.
    pub fn error(&self, m: f64, sigma: f64, b: f64) -> f64 {
        let wrong = |cell: &Cell| {
            let centre = cell.label * b;
            if sigma > 1e-100 * m.abs() {
                Slab::new(cell.lo, cell.hi, centre, m, sigma).probability(f64::NEG_INFINITY, 0.0)
            } else if m > 0.0 {
                normal::between(cell.lo, cell.hi.min(-centre / m))
            } else if m < 0.0 {
                normal::between(cell.lo.max(-centre / m), cell.hi)
            } else if centre == 0.0 {
                0.5 * normal::between(cell.lo, cell.hi)
            } else {
                f64::from(centre < 0.0) * normal::between(cell.lo, cell.hi)
            }
        };
        self.cells.iter().map(|cell| cell.weight * wrong(cell)).sum::<f64>().min(1.0)
    }
}

/// The cells of the given classes taken together, each marked with `label`.
fn cells(model: &Model, classes: &[f64], label: f64) -> Vec<Cell> {
    let (rule, gap, noise) = (model.rule(), model.gap(), model.noise());
    let mut edges: Vec<f64> =
        rule.roots().iter().chain([&gap, &f64::INFINITY]).flat_map(|&e| [0.0 - e, e]).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let kept = 2.0 * normal::tail(gap);
    let mut cells: Vec<Cell> = Vec::new();
    for pair in edges.windows(2) {
        let (lo, hi) = (pair[0], pair[1]);
        // No root lies beyond ±30, so this is inside an unbounded cell too.
        let inside = 0.5 * (lo.max(-1e3) + hi.min(1e3));
        let chance = |&class: &f64| if rule.label(class * inside) == class { 1.0 - noise } else { noise };
        let weight = classes.iter().map(chance).sum::<f64>() / kept;
        if weight == 0.0 || inside.abs() < gap {
            continue;
        }
        match cells.last_mut() {
            Some(last) if last.hi == lo && last.weight == weight => last.hi = hi,
            _ => cells.push(Cell { lo, hi, label, weight }),
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_keeps_the_mass_and_the_error() {
        for rule in ["linear", "shifted:-0.3", "sandwich:2", "wedge:0.3", "roots:-1,0.2,0.5,1.5"] {
            let model = Model::builder().rule(rule.parse().unwrap()).noise(0.1).gap(0.25).build().unwrap();
            let (folded, by_label) = (Population::folded(&model), Population::by_label(&model));
            assert!((folded.class_share(0.0) - 1.0).abs() < 1e-15, "{rule}");
            assert!((folded.error(0.7, 0.2, 0.0) - by_label.error(0.7, 0.2, 0.0)).abs() < 1e-14, "{rule}");
            assert!(
                (by_label.error(-0.7, 0.0, 0.1) - by_label.error(-0.7, 1e-12, 0.1)).abs() < 1e-11,
                "{rule}"
            );
        }
    }
}
