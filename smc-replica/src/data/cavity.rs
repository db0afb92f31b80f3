//! The cavity theory of resampling, after Malzahn and Opper. Each row z = τx has two unknowns, A and D:
//!
//! ```text
//! G = (r + Σ A z zᵀ)⁻¹      χ = zᵀGz      V = χ/(1 − Aχ)      s² = zᵀG(Σ D z zᵀ)Gz/(1 − Aχ)² − V²D
//! rμ = p Σ z E f            z·μ = u + pV·E f
//! κ = 1 − pVS               A = pS/κ      D = (p E f² − (p E f)² − (p s S)²)/κ²
//! ```
//!
//! p = M/n is the chance that a row is trained on, and μ the mean of the weights. r is 1/C, and 0 for the bias.
//! A row that is left out has a normal field with mean u and deviation s. Training on it adds V·f, where f is its
//! dual variable over C. E is over that normal, and S = −E f′.

use smc_core::linalg::{add_scaled, dot};
use smc_core::{Dataset, Objective, Result};

use super::equations::{Equations, Evaluation, Point, line_search};
use super::geometry::{Geometry, Workers};
use super::site::Site;
use crate::loss_side::{Moments, Response};
use crate::numerics::fixed_point::Unknowns;
use crate::numerics::scalar::{Tangent, newton_root};

const MAX_NEWTON_STEPS: usize = 60;
const MAX_GRADIENT_STEPS: usize = 60;
/// How far one Newton step may move a field, unless the fields are larger still.
const MAX_MOVE: f64 = 5.0;
const SITES_PER_JOB: usize = 64;
/// Conjugate gradients stop once the squared residual has fallen by this factor. Newton's next step mends the rest.
const GRADIENT_REDUCTION: f64 = 1e-4;
/// Without a row on the margin nothing fixes the bias, so Newton's matrix gets this part of r there.
const BIAS_RIDGE: f64 = 1e-8;
/// Past this p too few rows are left out to smooth a kink, and M is approached in steps.
const NEARLY_ALL: f64 = 0.95;
/// μ is solved as closely as the last step changed A and D, within this range.
const MEAN_TOLERANCES: (f64, f64) = (1e-9, 1e-2);
/// The relative rounding error of a sum over the rows. No difference is known better.
const ROUNDING: f64 = 1e-14;
/// 1 − Aχ is positive, but can round to 0 for a row that is alone in its direction.
const MIN_REST: f64 = 1e-12;

pub struct Cavity {
    geometry: Geometry,
    response: Response,
    row_square: f64,
    sites: Vec<Site>,
    /// μ, and z·μ for each row.
    mean: Vec<f64>,
    fields: Vec<f64>,
}

/// κ, the derivative of z·μ by u. It is at least 1 − p, since VS ≤ 1.
fn kappa(site: &Site, p: f64) -> f64 {
    (1.0 - p * site.v * site.moments.slope).max(1.0 - p)
}

impl Cavity {
    /// `centre` is taken off each pattern, and `row_square` is the mean of what is left of |x|².
    pub fn new(
        data: &Dataset,
        (centre, row_square): (&[f64], f64),
        objective: Objective,
        workers: Workers,
    ) -> Result<Self> {
        let labels = data.labels();
        let geometry = Geometry::new(data.shape(), objective.bias, workers, |i, row| {
            let entries = data.pattern(i).iter().zip(centre).map(|(x, centre)| x - centre).chain([1.0]);
            row.iter_mut().zip(entries).for_each(|(z, x)| *z = labels[i] * x);
        });
        let sites = (0..labels.len()).map(|i| Site::of_row(data, i, objective)).collect();
        let (response, fields) = (Response::of(objective.loss)?, vec![0.0; labels.len()]);
        Ok(Self { mean: geometry.zeros(), geometry, response, row_square, sites, fields })
    }

    fn share(&self, point: Point) -> f64 {
        point.patterns / self.sites.len() as f64
    }

    /// Solves u + pV·E f(u) = `field` in each row, to this part of its deviation. False if one has no root.
    fn solve_rows(&mut self, fields: &[f64], p: f64, accuracy: f64) -> bool {
        let response = &self.response;
        let solve = |(site, &field): (&mut Site, &f64)| {
            let excess = |site: &Site| site.mean + p * site.v * site.moments.dual - field;
            let (start, scale) = (site.mean - excess(site) / kappa(site, p), 1.0 + site.deviation);
            let tangent = |mean: f64| {
                site.move_to(mean, response);
                let slope = kappa(site, p);
                let noise = accuracy * site.deviation * slope + 2e-15 * (field.abs() + mean.abs());
                Tangent { value: excess(site), slope, noise }
            };
            let is_found = newton_root(tangent, start, scale).is_some();
            let rest = excess(site) / kappa(site, p);
            site.mean -= rest;
            site.moments.dual += site.moments.slope * rest;
            is_found
        };
        let jobs = self.sites.chunks_mut(SITES_PER_JOB).zip(fields.chunks(SITES_PER_JOB)).collect();
        !self
            .geometry
            .workers
            .map(jobs, |(sites, fields)| sites.iter_mut().zip(fields).all(solve))
            .contains(&false)
    }

    /// p Σ z E f − rμ, which is 0 at the solution.
    fn descent(&self, r: f64, p: f64) -> Vec<f64> {
        let duals: Vec<f64> = self.sites.iter().map(|site| p * site.moments.dual).collect();
        let mut left = self.geometry.combination(&duals);
        add_scaled(&mut left[..self.geometry.features()], -r, &self.mean);
        left
    }

    /// The size of `moves` in the fields' deviations. A move of the size of the fields' rounding is none.
    fn in_deviations(&self, moves: &[f64], fields: &[f64]) -> f64 {
        let spread: f64 = self.sites.iter().map(|site| site.deviation.powi(2)).sum();
        let square = dot(moves, moves) - ROUNDING.powi(2) * dot(fields, fields);
        if square <= 0.0 { 0.0 } else { (square / spread).sqrt() }
    }

    /// Newton's step for μ, by conjugate gradients. G is nearly the inverse of its matrix.
    fn newton_step(&self, r: f64, p: f64) -> Vec<f64> {
        let (geometry, features) = (&self.geometry, self.geometry.features());
        let curvatures: Vec<f64> =
            self.sites.iter().map(|site| p * site.moments.slope / kappa(site, p)).collect();
        let mut left = self.descent(r, p);
        let (mut step, mut direction) = (geometry.zeros(), geometry.solve(&left));
        let mut size = dot(&left, &direction);
        let enough = GRADIENT_REDUCTION * size;
        for _ in 0..MAX_GRADIENT_STEPS {
            let mut product = geometry.weighted_square(&curvatures, &direction);
            add_scaled(&mut product[..features], r, &direction);

            add_scaled(&mut product[features..], BIAS_RIDGE * r.min(1.0), &direction[features..]);
            let length = size / dot(&product, &direction);
            if !length.is_finite() {
                break;
            }
            add_scaled(&mut step, length, &direction);
            add_scaled(&mut left, -length, &product);
            let (mut next, before) = (geometry.solve(&left), size);
            size = dot(&left, &next);
            if size <= enough {
                break;
            }
            add_scaled(&mut next, size / before, &direction);
            direction = next;
        }
        step
    }

    /// Solves the equation for μ, which minimises a convex function. Returns the step still left, in deviations.
    fn solve_mean(&mut self, r: f64, p: f64, enough: f64) -> Result<f64> {
        let (features, accuracy) = (self.geometry.features(), 0.1 * enough);
        let largest = |values: &[f64]| values.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
        if !self.solve_rows(&self.fields.clone(), p, accuracy) {
            return Ok(f64::INFINITY);
        }
        let mut fields = std::mem::take(&mut self.fields);
        for _ in 0..MAX_NEWTON_STEPS {
            self.geometry.workers.cancellation.check()?;
            let step = self.newton_step(r, p);
            let moves = self.geometry.fields(&step);
            let (along, square) = (dot(&step[..features], &self.mean), dot(&step[..features], &step));
            let slope = |sites: &[Site], length: f64| {
                let duals: f64 =
                    sites.iter().zip(&moves).map(|(site, moved)| site.moments.dual * moved).sum();
                r * (along + length * square) - p * duals
            };
            let moved = self.in_deviations(&moves, &fields);
            if moved == 0.0 {
                break;
            }
            let longest = (MAX_MOVE.max(0.5 * largest(&fields)) / largest(&moves)).min(1.0);
            let start = fields.clone();
            let length = line_search(slope(&self.sites, 0.0), longest, |length| {
                fields.copy_from_slice(&start);
                add_scaled(&mut fields, length, &moves);
                if self.solve_rows(&fields, p, accuracy) { slope(&self.sites, length) } else { f64::NAN }
            });
            add_scaled(&mut self.mean, length, &step);
            if moved <= enough || moved.is_nan() {
                break;
            }
        }
        self.fields = fields;
        // At the solution, G is the very inverse of Newton's matrix.
        let moves = self.geometry.fields(&self.geometry.solve(&self.descent(r, p)));
        Ok(self.in_deviations(&moves, &self.fields))
    }
}

impl Equations for Cavity {
    const DAMPING: f64 = 0.7;
    const UNKNOWNS: Unknowns = Unknowns::Magnitudes;

    fn restart(&mut self, point: Point) -> Vec<f64> {
        self.sites.iter_mut().for_each(|site| *site = Site::new(site.label, site.weight));
        (self.mean, self.fields) = (self.geometry.zeros(), vec![0.0; self.sites.len()]);
        let p = self.share(point);
        let a = p / (1.0 + point.c * self.row_square);
        [a, a * a * (1.0 - p) / p].into_iter().flat_map(|start| vec![start; self.sites.len()]).collect()
    }

    fn warm_start(&self, unknowns: &mut [f64], from: Point, to: Point) {
        let (a, d) = unknowns.split_at_mut(self.sites.len());
        // Both go as the number of patterns. Where r matters, A goes as r, and D as its square.
        let (more, weaker) = (to.patterns / from.patterns, (from.c / to.c).sqrt());
        let left_out = (1.0 - self.share(to)) / (1.0 - self.share(from));
        a.iter_mut().for_each(|a| *a *= more.sqrt() * weaker);
        d.iter_mut().for_each(|d| *d *= more * left_out * weaker * weaker);
    }

    fn easier(&self, point: Point) -> Option<Point> {
        let rows = self.sites.len() as f64;
        let is_sharp = self.response.has_kink() && self.share(point) > NEARLY_ALL;
        is_sharp.then_some(Point { patterns: rows - 4.0 * (rows - point.patterns), ..point })
    }

    fn evaluate(&mut self, point: Point, unknowns: &mut [f64], change: f64) -> Result<Evaluation> {
        let (count, r, p) = (self.sites.len(), point.c.recip(), self.share(point));
        unknowns.iter_mut().for_each(|unknown| *unknown = unknown.max(0.0));
        let (a, d) = unknowns.split_at(count);
        let (chi, noise) = self.geometry.update(r, a, d)?;
        for (i, site) in self.sites.iter_mut().enumerate() {
            let rest = (1.0 - a[i] * chi[i]).max(MIN_REST);
            site.v = chi[i] / rest;
            // A row's own share of the noise is taken out, and cannot exceed the whole.
            site.deviation = (noise[i] - chi[i] * chi[i] * d[i]).max(ROUNDING * noise[i]).sqrt() / rest;
        }
        let mean_error = self.solve_mean(r, p, change.clamp(MEAN_TOLERANCES.0, MEAN_TOLERANCES.1))?;
        let new_a = self.sites.iter().map(|site| p * site.moments.slope / kappa(site, p));
        let new_d = self.sites.iter().map(|site| {
            let Moments { dual, square, slope } = site.moments;
            (p * square - (p * dual).powi(2) - (p * site.deviation * slope).powi(2)).max(0.0)
                / kappa(site, p).powi(2)
        });
        let mean_noise = noise.iter().sum::<f64>() / count as f64;
        let scales = chi.iter().map(|chi| chi / p).chain(chi.iter().map(|chi| chi * chi / (p * mean_noise)));
        Ok(Evaluation { image: new_a.chain(new_d).collect(), scales: scales.collect(), mean_error })
    }

    fn sites(&self) -> &[Site] {
        &self.sites
    }

    fn share_of(&self, _: usize) -> f64 {
        1.0 / self.sites.len() as f64
    }
}
