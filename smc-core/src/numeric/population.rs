//! The joint law of the label τ and the aligned teacher field τs, as cells. Every channel is a list of them.

use super::{Slab, normal};
use crate::Model;
use crate::kinds::ChannelKind;

/// Patterns with this label and τs = shift + clarity·y + blur·η, where y has `weight` times the normal density on
/// lo < y < hi, and η is standard normal.
///
/// y is what the rule sees, in units of its deviation. So a sharp teacher has no blur, and a cluster no clarity.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cell {
    pub lo: f64,
    pub hi: f64,
    /// ±1, or 0 where both classes are folded together.
    pub label: f64,
    pub weight: f64,
    pub shift: f64,
    /// Their squares add up to 1.
    pub clarity: f64,
    pub blur: f64,
}

impl Cell {
    pub fn mass(&self) -> f64 {
        self.weight * normal::between(self.lo, self.hi)
    }

    /// E[τs] over this cell, times its mass.
    pub fn stability(&self) -> f64 {
        self.weight * self.clarity * (normal::density(self.lo) - normal::density(self.hi))
            + self.shift * self.mass()
    }

    /// centre + m·τs + σ·η, as its mean, its slope in y, and the deviation that is left.
    #[inline]
    fn field(&self, centre: f64, m: f64, sigma: f64) -> (f64, f64, f64) {
        let noise = if self.blur == 0.0 { sigma } else { sigma.hypot(m * self.blur) };
        (centre + m * self.shift, m * self.clarity, noise)
    }

    /// The law of centre + m·τs + σ·η.
    #[inline]
    pub fn slab(&self, centre: f64, m: f64, sigma: f64) -> Slab {
        let (centre, slope, sigma) = self.field(centre, m, sigma);
        Slab::new(self.lo, self.hi, centre, slope, sigma)
    }

    /// The mass with z < 0, for z = m·τs + σ·η + τ·b. A student whose field is always 0 guesses.
    fn error(&self, m: f64, sigma: f64, b: f64) -> f64 {
        let (centre, slope, noise) = self.field(self.label * b, m, sigma);
        let wrong = if slope == 0.0 && noise > 0.0 {
            normal::tail(centre / noise) * normal::between(self.lo, self.hi)
        } else if noise > 1e-100 * slope.abs() {
            Slab::new(self.lo, self.hi, centre, slope, noise).probability(f64::NEG_INFINITY, 0.0)
        } else if slope > 0.0 {
            normal::between(self.lo, self.hi.min(-centre / slope))
        } else if slope < 0.0 {
            normal::between(self.lo.max(-centre / slope), self.hi)
        } else if centre == 0.0 {
            0.5 * normal::between(self.lo, self.hi)
        } else {
            f64::from(centre < 0.0) * normal::between(self.lo, self.hi)
        };
        self.weight * wrong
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

    /// As few cells as can tell the errors on the two classes, with or without a bias.
    pub fn for_errors(model: &Model, has_bias: bool) -> Self {
        if !has_bias && Self::is_symmetric(model) { Self::folded(model) } else { Self::by_label(model) }
    }

    /// Whether the two classes have the same law of τs.
    pub fn is_symmetric(model: &Model) -> bool {
        cells(model, &[1.0], 0.0) == cells(model, &[-1.0], 0.0)
    }

    pub fn mean_stability(&self) -> f64 {
        self.cells.iter().map(Cell::stability).sum()
    }

    /// The sum over the cells of one class.
    pub fn of_class(&self, label: f64, term: impl Fn(&Cell) -> f64) -> f64 {
        self.cells.iter().filter(|cell| cell.label == label).map(term).sum::<f64>() + 0.0
    }

    pub fn class_share(&self, label: f64) -> f64 {
        self.of_class(label, Cell::mass)
    }

    /// ε_g of the student whose field is m·s + σ·η + b.
    pub fn error(&self, m: f64, sigma: f64, b: f64) -> f64 {
        self.cells.iter().map(|cell| cell.error(m, sigma, b)).sum::<f64>().min(1.0)
    }

    /// ε_g, and the errors on the classes +1 and −1, which are NaN for an empty one. Folded classes are alike.
    pub fn errors(&self, m: f64, sigma: f64, b: f64) -> [f64; 3] {
        if self.cells.iter().all(|cell| cell.label == 0.0) {
            return [self.error(m, sigma, b); 3];
        }
        let [positive, negative] =
            [1.0, -1.0].map(|label| self.of_class(label, |cell| cell.error(m, sigma, b)));
        [positive + negative, positive / self.class_share(1.0), negative / self.class_share(-1.0)]
            .map(|error| error.clamp(0.0, 1.0))
    }
}

/// The cells of the given classes taken together, each marked with `label`.
fn cells(model: &Model, classes: &[f64], label: f64) -> Vec<Cell> {
    match model.channel_kind() {
        ChannelKind::Clusters { separation, balance } => {
            // A pattern lies on its label's side, unless that was flipped.
            let cell = |(side, chance): (f64, f64)| {
                let shares =
                    classes.iter().map(|class| if class * side > 0.0 { balance } else { 1.0 - balance });
                let (weight, shift) = (chance * shares.sum::<f64>(), side * separation);
                Cell {
                    lo: f64::NEG_INFINITY,
                    hi: f64::INFINITY,
                    label,
                    weight,
                    shift,
                    clarity: 0.0,
                    blur: 1.0,
                }
            };
            let sides = [(1.0, 1.0 - model.noise()), (-1.0, model.noise())];
            sides.into_iter().map(cell).filter(|cell| cell.weight > 0.0).collect()
        }
        ChannelKind::Sharp | ChannelKind::Probit(_) | ChannelKind::Logit(_) => {
            let sharp = sharp_cells(model, classes, label);
            let blurred = |(share, deviation): (f64, f64)| {
                let clarity = deviation.hypot(1.0).recip();
                sharp.iter().map(move |cell| Cell {
                    lo: clarity * cell.lo,
                    hi: clarity * cell.hi,
                    weight: share * cell.weight,
                    clarity,
                    blur: clarity * deviation,
                    ..*cell
                })
            };
            model.channel().blurs().into_iter().flat_map(blurred).collect()
        }
    }
}

fn sharp_cells(model: &Model, classes: &[f64], label: f64) -> Vec<Cell> {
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
            _ => cells.push(Cell { lo, hi, label, weight, shift: 0.0, clarity: 1.0, blur: 0.0 }),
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
