//! Newton's matrix H at a solution, on the weights that are not zero. It estimates the fields that are left out, and gives the
//! dual variables further digits. A row z acts as r = z − εs, where s is the gradient of the norm.

use smc_core::linalg::{Symmetric, add_scaled, dot};

use super::envelope::Curvature;
use super::system::System;
use super::{Attack, certificate};
use crate::solver::certificate::{Iterate, Problem, REFINEMENTS};
use crate::solver::l1::Gram;

/// The part of εΣa that a [`Refined`] point keeps. Its rounding is that much smaller, and an angle between w and v counts that
/// much more.
const KEPT: f64 = 1e-6;

pub struct Face<'a> {
    problem: &'a Problem<'a>,
    attack: Attack,
    /// s, and 0 for a weight that is.
    signs: Vec<f64>,
    /// W·ω.
    curvatures: Vec<f64>,
    gram: Gram,
    /// s on the columns of `gram`.
    signs_on_face: Vec<f64>,
    factor: Symmetric,
}

/// Dual variables, with their v = Zᵀa and εΣa, from which k·s and k have been taken for some k > 0.
///
/// That cannot lower the gap, and leaves room for the digits of their difference.
pub struct Refined {
    pub a: Vec<f64>,
    pub combination: Vec<f64>,
    pub threshold: f64,
}

impl<'a> Face<'a> {
    /// `slacks` are under attack.
    pub fn new(problem: &'a Problem<'a>, attack: Attack, (w, slacks): (&[f64], &[f64]), a: &[f64]) -> Self {
        let (design, w) = (problem.design, &w[..problem.design.features()]);
        let (curvatures, length) = (design.weighted(&problem.curvatures(a, slacks)), dot(w, w).sqrt());
        let sign =
            |&w: &f64| if w == 0.0 { 0.0 } else { w / if attack.is_separable() { w.abs() } else { length } };
        let signs: Vec<f64> = w.iter().map(sign).collect();
        let radial =
            if attack.is_separable() || length == 0.0 { 0.0 } else { attack.threshold(design, a) / length };
        let diagonal = std::iter::repeat_n(1.0 - design.l1 + radial, w.len()).chain([0.0]).collect();
        let of_weights = Curvature { diagonal, radial };
        let system =
            System { design, attack, signs: &signs, of_weights, curvatures: &curvatures, scale: 1.0 };
        let mut gram = Gram::default();
        gram.update(
            design,
            (0..w.len()).filter(|&j| w[j] != 0.0).chain(design.bias_column()).collect(),
            &curvatures,
        );
        let mut factor = Symmetric::zeros(gram.columns().len());
        system.factorize(&gram, &mut factor);
        Self { problem, attack, signs_on_face: system.signs_of(&gram), signs, curvatures, gram, factor }
    }

    /// The dual point after Newton steps in a alone towards v = T·s + (1 − θ)w. They are summed apart from a.
    ///
    /// At a large C, or where w nearly vanishes, w is below the last digits of v and T. εΣa keeps its rounding, which is that of ε.
    pub fn refined(&self, w: &[f64], a: &[f64]) -> Option<Refined> {
        let (Self { problem, attack, .. }, design) = (self, self.problem.design);
        let whole = attack.threshold(design, a);
        let taken = whole - KEPT * whole;
        let (mut threshold, mut combination) = (whole - taken, vec![0.0; design.rows().stride()]);
        add_scaled(&mut combination, -taken, &self.signs);
        design
            .rows()
            .subtract_exactly(&design.weighted(a).iter().map(|a| -a).collect::<Vec<_>>(), &mut combination);
        let mut correction = vec![0.0; a.len()];
        for _ in 0..REFINEMENTS {
            let target = |j: usize| {
                self.signs.get(j).map_or(0.0, |s| (design.l1 + threshold) * s + (1.0 - design.l1) * w[j])
            };
            let mut step: Vec<f64> =
                self.gram.columns().iter().map(|&j| target(j) - combination[j]).collect();
            step.resize(self.gram.rows().stride(), 0.0);
            self.factor.solve(&mut step);
            let of_attack = attack.radius * dot(&self.signs_on_face, &step);
            let rows = self.gram.fields(&step).into_iter().zip(&self.curvatures).zip(&design.weights);
            let change: Vec<f64> =
                rows.map(|((e, omega), weight)| (e - of_attack) * omega / weight).collect();
            add_scaled(&mut combination, 1.0, &design.combination(&change));
            add_scaled(&mut correction, 1.0, &change);
            threshold += attack.threshold(design, &change);
        }
        // At a weight of 0, s is anything from −1 to 1.
        let unsigned =
            combination.iter_mut().zip(&self.signs).filter(|(_, s)| attack.is_separable() && **s == 0.0);
        unsigned.for_each(|(v, _)| *v -= v.clamp(-taken, taken));
        let a = problem.corrected(a, &correction).filter(|a| problem.is_balanced(a) && threshold >= 0.0)?;
        Some(Refined { a, combination, threshold })
    }

    /// U⁻ᵀ times a vector on the face, for the factor U.
    fn whitened(&self, vector: &[f64]) -> Vec<f64> {
        let mut whitened = vector.to_vec();
        whitened.resize(self.gram.rows().stride(), 0.0);
        self.factor.solve_lower(&mut whitened);
        whitened
    }
}

/// Each pattern's field, without the attack, if it were left out: h − a·zᵀH⁻¹r/(1 − ω·rᵀH⁻¹r), by one Newton step.
pub fn fields_left_out(problem: &Problem, attack: Attack, point: &Iterate) -> Vec<f64> {
    let design = problem.design;
    let slacks =
        certificate::slacks(problem, &point.fields, attack.loss_of_field(&point.w[..design.features()]));
    let face = Face::new(problem, attack, (&point.w, &slacks), &point.a);
    let of_attack = face.whitened(&face.signs_on_face);
    let left_out = |(i, a): (usize, f64)| {
        let h = point.fields[i] + design.labels[i] * problem.base;
        if a == 0.0 {
            return h;
        }
        let row = face.whitened(face.gram.rows().row(i));
        let mut attacked = row.clone();
        add_scaled(&mut attacked, -attack.radius, &of_attack);
        h - a * dot(&row, &attacked) / (1.0 - face.curvatures[i] * dot(&attacked, &attacked)).max(1e-300)
    };
    design.weighted(&point.a).into_iter().enumerate().map(left_out).collect()
}
