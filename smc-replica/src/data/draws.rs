//! The left-out scores of all rows together, as one training set would give them, drawn without training:
//!
//! ```text
//! n = 1 for M rows taken at random, else 0
//! e = (n·f(u + δ) − p E f + pSδ)/κ
//! δ ← zᵀG(Σ z e)/(1 − Aχ) − V·e
//! ```
//!
//! A row's aligned score is u + δ. On the right, each row takes its δ from one of the last draws, chosen at random.
//! Several classes share the n and those choices, which ties their scores together.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;
use smc_core::{Loss, Result};

use super::cavity::{Cavity, Curvature, kappa};
use super::geometry::Geometry;
use super::site::{MARGIN_BLUR, Site};

/// How many draws are remembered. Four random bits choose one.
pub const HISTORY: usize = 16;
/// The first draws still show their start, and are discarded.
const BURN_IN: usize = 96;

/// One class against the rest, or the whole of two classes.
struct Chain<'a> {
    sites: &'a [Site],
    curvature: &'a Curvature,
    /// For each row: τ/κ, τ·pS/κ, τ·p·E f/κ, and 1/(1 − Aχ). With τ in them, the rest needs no signs.
    factors: Vec<[f64; 4]>,
    /// Each row's last δ. Single precision keeps them in one cache line.
    history: Vec<[f32; HISTORY]>,
    /// The score of a constant classifier, which needs no draws.
    tied: Option<f64>,
}

pub struct Draws<'a> {
    geometry: &'a Geometry,
    chains: Vec<Chain<'a>>,
    loss: Loss,
    /// The deviation of the noise on a kink.
    blur: f64,
    classes: &'a [u32],
    patterns: usize,
    count: usize,
    /// All rows, with those of the training set first.
    order: Vec<u32>,
    /// For one class after another, each row's score when it is left out; and after training, if it is trained on.
    pub left_out: Vec<f64>,
    pub trained: Vec<f64>,
}

impl<'a> Draws<'a> {
    /// The random numbers are the same at every M and C, so that curves are smooth and runs repeat.
    pub fn new(
        geometry: &'a Geometry,
        solved: impl Iterator<Item = (&'a Cavity<'a>, &'a Curvature, Option<f64>)>,
        (loss, has_kink): (Loss, bool),
        classes: &'a [u32],
        patterns: usize,
    ) -> Result<Self> {
        let (rows, mut rng) = (classes.len(), Xoshiro256PlusPlus::seed_from_u64(u64::MAX));
        let normals: Vec<[f32; HISTORY]> =
            (0..rows).map(|_| std::array::from_fn(|_| rng.sample(StandardNormal))).collect();
        let p = patterns as f64 / rows as f64;
        let chain = |(cavity, curvature, tied): (&'a Cavity, &'a Curvature, Option<f64>)| {
            let factors = |(i, site): (usize, &Site)| {
                let signed = site.label / kappa(site, p);
                [
                    signed,
                    signed * p * site.moments.slope,
                    signed * p * site.moments.dual,
                    curvature.rest(i).recip(),
                ]
            };
            let start = |(site, normals): (&Site, &[f32; HISTORY])| {
                normals.map(|normal| site.deviation as f32 * normal)
            };
            let (sites, history) =
                (&cavity.sites[..], cavity.sites.iter().zip(&normals).map(start).collect());
            Chain {
                sites,
                curvature,
                factors: sites.iter().enumerate().map(factors).collect(),
                history,
                tied,
            }
        };
        let chains: Vec<Chain> = solved.map(chain).collect();
        let [left_out, trained] = [(); 2].map(|()| vec![0.0; chains.len() * rows]);
        let (blur, order) = (if has_kink { MARGIN_BLUR } else { 0.0 }, Vec::new());
        let mut draws =
            Self { geometry, chains, loss, blur, classes, patterns, count: 0, order, left_out, trained };
        (0..BURN_IN).try_for_each(|_| draws.advance())?;
        Ok(draws)
    }

    /// The rows of the last draw's training set.
    pub fn training_set(&self) -> &[u32] {
        &self.order[..self.patterns]
    }

    /// Makes the next draw.
    pub fn draw(&mut self) -> Result<()> {
        self.advance()?;
        self.silence_absent_classes();
        Ok(())
    }

    fn advance(&mut self) -> Result<()> {
        self.geometry.workers.cancellation.check()?;
        let (rows, mut rng) = (self.classes.len(), Xoshiro256PlusPlus::seed_from_u64(self.count as u64));
        let mut choices = vec![0; rows];
        for some in choices.chunks_mut(64 / 4) {
            let bits = rng.next_u64();
            some.iter_mut()
                .enumerate()
                .for_each(|(i, choice)| *choice = (bits >> (4 * i)) as u8 % HISTORY as u8);
        }
        // The start of a shuffle, so that a larger training set contains a smaller one.
        self.order.clear();
        self.order.extend(0..rows as u32);
        let mut blurs = Vec::with_capacity(self.patterns);
        for place in 0..self.patterns {
            let other = ((u128::from(rng.next_u64()) * (rows - place) as u128) >> 64) as usize;
            self.order.swap(place, place + other);
            blurs.push(if self.blur > 0.0 { self.blur * rng.sample::<f64, _>(StandardNormal) } else { 0.0 });
        }
        let (subset, slot, mut signed_e) =
            (&self.order[..self.patterns], self.count % HISTORY, vec![0.0; rows]);
        let scores = self.left_out.chunks_mut(rows).zip(self.trained.chunks_mut(rows));
        for (Chain { sites, curvature, factors, history, tied }, (left_out, trained)) in
            self.chains.iter_mut().zip(scores)
        {
            if let Some(score) = *tied {
                left_out.fill(score);
                trained.fill(score);
                continue;
            }
            let earlier = |row: usize| f64::from(history[row][usize::from(choices[row]) % HISTORY]);
            for (row, (e, [_, slope, mean, _])) in signed_e.iter_mut().zip(&*factors).enumerate() {
                *e = slope * earlier(row) - mean;
            }
            self.loss.ask(|loss| {
                for (row, blur) in subset.iter().map(|&row| row as usize).zip(&blurs) {
                    let (site, field) = (&sites[row], sites[row].mean + earlier(row));
                    let moved = loss.proximal(site.weighted_v(), 1.0, site.target - field + blur).dual;
                    signed_e[row] += factors[row][0] * site.weight * moved / site.weighted_v();
                    trained[row] = site.label * (field + moved);
                }
            });
            let fields =
                self.geometry.fields(&curvature.covariance.times(&self.geometry.combination(&signed_e)));
            for (row, site) in sites.iter().enumerate() {
                let signed_delta = fields[row] * factors[row][3] - site.v * signed_e[row];
                history[row][slot] = (site.label * signed_delta) as f32;
                left_out[row] = site.label * site.mean + signed_delta;
            }
        }
        self.count += 1;
        Ok(())
    }

    /// A class that the training set lacks is never predicted. Nor is it for its only member there, once that is left out.
    fn silence_absent_classes(&mut self) {
        let (rows, has_two) = (self.classes.len(), self.chains.len() == 1);
        let mut members = vec![(0, 0); self.chains.len().max(2)];
        for &row in &self.order[..self.patterns] {
            let (count, last) = &mut members[self.classes[row as usize] as usize];
            (*count, *last) = (*count + 1, row as usize);
        }
        for (class, (count, last)) in members.into_iter().enumerate() {
            let (first, never) = match (has_two, class) {
                (true, 0) => (0, f64::INFINITY),
                (true, _) => (0, f64::NEG_INFINITY),
                (false, _) => (class * rows, f64::NEG_INFINITY),
            };
            if count == 0 {
                self.left_out[first..][..rows].fill(never);
                self.trained[first..][..rows].fill(never);
            } else if count == 1 {
                self.left_out[first + last] = never;
            }
        }
    }
}
