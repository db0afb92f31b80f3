//! A quadratic loss, whose Newton matrix I + C·ℓ″·ZᵀWZ doesn't depend on the labels. One factor then serves every class.

use smc_core::Loss;
use smc_core::linalg::add_scaled;

use super::certificate::{Problem, REFINEMENTS};
use super::cost::Cost;
use super::hessian::{Curvature, Hessian};
use super::{Design, Fit, Settings, Solver};

/// The factor at each C so far, for sets that differ only in their labels.
#[derive(Default)]
pub struct SharedFactors(Vec<(f64, Hessian)>);

impl SharedFactors {
    /// The certified fit, unless the problem is another, or too ill-conditioned for one factor.
    pub fn solve(&mut self, design: &Design, loss: Loss, c: f64, settings: &Settings) -> Option<Fit> {
        let memory = 16.0 * (self.0.len() * design.features().pow(2)) as f64;
        let applies = loss.properties().is_quadratic()
            && c.is_normal()
            && design.can_rotate()
            && !design.is_wide()
            && design.sparse().is_none();
        if !applies || settings.solver == Solver::Explicit || memory > settings.spare_memory.max(0.0) {
            return None;
        }
        let place = self.0.iter().position(|own| own.0 == c).unwrap_or_else(|| {
            self.0.push((c, Hessian::default()));
            self.0.len() - 1
        });
        let (problem, hessian) = (Problem::new(design, settings, Cost { loss, c }), &mut self.0[place].1);
        let (at_zero, curvature) = problem.cost.derivatives(0.0);
        let duals = |fields: &[f64]| {
            problem.slacks(fields).iter().map(|u| c * (at_zero + curvature * u)).collect::<Vec<_>>()
        };
        let (which, weights) =
            (design.rows().indices(), design.weighted(&vec![c * curvature; design.count()]));
        let (mut w, mut a) = (vec![0.0; design.rows().stride()], duals(&vec![0.0; design.count()]));
        for _ in 0..REFINEMENTS {
            let mut step = design.combination(&a);
            add_scaled(&mut step[..design.features()], -1.0, &w);
            hessian
                .factor(design, &Curvature { which: &which, weights: &weights, scale: 1.0 })
                .solve(&mut step);
            add_scaled(&mut w, 1.0, &step);
            a = duals(&design.fields(&w));
            if let Ok(point) = problem.certify(w.clone(), a.clone(), hessian) {
                return Some(Fit::new(&problem, point));
            }
        }
        None
    }
}
