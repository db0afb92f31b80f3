//! The input side of the saddle point: how each block of features answers the loss.
//!
//! Block j has the gain g_j = λ_j / (r·n_j + V̂·λ_j), where r = 1/C.

use smc_core::{AttackNorm, Block, Model, Result};

use crate::elastic_net::ElasticNet;
use crate::loss_side::Fields;

/// Blocks larger than this are never resolved one by one, and respond to C together.
const HUGE_SIZE: f64 = 1e6;

#[derive(Debug, Clone)]
pub struct InputSide {
    blocks: Vec<Block>,
    /// What a threshold then does to the student of the one isotropic block.
    pub elastic_net: ElasticNet,
    /// E in training, and the norm of any attack.
    pub attack: f64,
    pub attack_norm: AttackNorm,
}

/// Sums over the blocks at one r and V̂.
#[derive(Debug, Clone, Copy)]
pub struct Gains {
    /// V = Σ n·g.
    pub v: f64,
    /// G = Σ ρ·g, so that m = m̂·G.
    pub mean: f64,
    /// Σ n·g².
    pub noise: f64,
    /// Var_ρ(g).
    pub variance: f64,
    /// 1 − V̂·G, summed without cancellation.
    pub shortfall: f64,
}

/// A block of size 0 that the student sees and the teacher uses is learnt from no data at all.
fn is_free(block: &Block) -> bool {
    block.size() == 0.0 && block.trace() > 0.0 && block.share() > 0.0
}

/// A block whose learning takes a finite α.
fn is_learning(block: &Block) -> bool {
    block.size() > 0.0 && block.size().is_finite() && block.trace() > 0.0
}

/// g and 1 − V̂·g.
fn gain(block: &Block, ridge: f64, v_hat: f64) -> (f64, f64) {
    if !(is_free(block) || is_learning(block)) {
        return (0.0, 1.0);
    }
    let resistance = ridge * block.size();
    let inverse = 1.0 / (resistance + v_hat * block.trace());
    (block.trace() * inverse, resistance * inverse)
}

impl InputSide {
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self {
            blocks: model.blocks()?,
            elastic_net: ElasticNet::of(model),
            attack: model.attack(),
            attack_norm: model.attack_norm(),
        })
    }

    pub fn has_l1(&self) -> bool {
        self.elastic_net.ratio > 0.0
    }

    /// |w|²/N = Σ (n/λ)·g²·(m̂²ρ + q̂n).
    pub fn weight_square(&self, ridge: f64, v_hat: f64, m_hat: f64, q_hat: f64) -> f64 {
        let of_block = |block: &Block| match block.size() {
            f64::INFINITY => q_hat * block.trace() / (ridge * ridge),
            size => {
                size / block.trace()
                    * gain(block, ridge, v_hat).0.powi(2)
                    * (m_hat * m_hat * block.share() + q_hat * size)
            }
        };
        self.blocks.iter().filter(|block| block.trace() > 0.0 && block.size() > 0.0).map(of_block).sum()
    }

    /// W, for the student with these fields that this r and V̂ have made, and that has met no threshold.
    pub fn sensitivity(&self, fields: &Fields, ridge: f64, v_hat: f64) -> f64 {
        if self.attack_norm != AttackNorm::Two {
            return self.elastic_net.apply(fields, 0.0).length;
        }
        let gains = self.gains(ridge, v_hat);
        let m_hat = if gains.mean > 0.0 { fields.m / gains.mean } else { 0.0 };
        let q_hat = (fields.sigma.powi(2) - m_hat * m_hat * gains.variance).max(0.0) / gains.noise;
        self.weight_square(ridge, v_hat, m_hat, q_hat).sqrt()
    }

    pub fn block(&self, index: usize) -> Option<&Block> {
        self.blocks.get(index)
    }

    pub fn gains(&self, ridge: f64, v_hat: f64) -> Gains {
        let mut sums = Gains { v: 0.0, mean: 0.0, noise: 0.0, variance: 0.0, shortfall: 0.0 };
        for block in &self.blocks {
            let (g, shortfall) = gain(block, ridge, v_hat);
            sums.mean += block.share() * g;
            sums.shortfall += block.share() * shortfall;
            if block.size().is_finite() {
                sums.v += block.size() * g;
                sums.noise += block.size() * g * g;
            } else if block.trace() > 0.0 {
                sums.v += block.trace() / ridge;
            }
        }
        for block in &self.blocks {
            let (g, shortfall) = gain(block, ridge, v_hat);
            // Once every g is near 1/V̂, their differences are best taken from the shortfalls.
            let deviation =
                if sums.shortfall < 0.5 { (sums.shortfall - shortfall) / v_hat } else { g - sums.mean };
            sums.variance += block.share() * deviation * deviation;
        }
        sums
    }

    /// Each block's part of the overlap, as a fraction of the whole.
    pub fn overlap_parts(&self, ridge: f64, v_hat: f64) -> Vec<f64> {
        let parts = self.blocks.iter().map(|block| block.share() * gain(block, ridge, v_hat).0);
        let total: f64 = parts.clone().sum();
        parts.map(|part| if total > 0.0 { part / total } else { 0.0 }).collect()
    }

    /// Each block's share of the teacher if it is learnt for free, and 0 otherwise.
    pub fn free_shares(&self) -> Vec<f64> {
        self.blocks.iter().map(|block| if is_free(block) { block.share() } else { 0.0 }).collect()
    }

    pub fn is_teacher_free(&self) -> bool {
        self.blocks.iter().all(|block| block.share() == 0.0 || is_free(block))
    }

    pub fn has_learning_block(&self) -> bool {
        self.blocks.iter().any(is_learning)
    }

    /// The number of features that the student can use, over N. It may be infinite.
    pub fn capacity(&self) -> f64 {
        self.blocks.iter().filter(|block| block.trace() > 0.0).map(Block::size).sum()
    }

    /// The variance of the features that take data to learn: V/C before any learning.
    pub fn trace(&self) -> f64 {
        self.blocks.iter().filter(|block| block.size() > 0.0).map(Block::trace).sum()
    }

    /// The teacher's variance that the student cannot see, over that which it can.
    pub fn hidden_ratio(&self) -> f64 {
        let share = |seen: bool| -> f64 {
            self.blocks.iter().filter(|block| (block.trace() > 0.0) == seen).map(Block::share).sum()
        };
        share(false) / share(true)
    }

    /// The share of the teacher's variance that a finite α reveals, with its digits if it is small.
    pub fn learnable_share(&self) -> f64 {
        self.blocks.iter().filter(|block| is_free(block) || is_learning(block)).map(Block::share).sum()
    }

    /// The share of the teacher's variance that no finite α reveals.
    pub fn unlearnable_share(&self) -> f64 {
        self.blocks
            .iter()
            .filter(|block| !is_free(block) && !is_learning(block))
            .map(Block::share)
            .sum::<f64>()
            + 0.0
    }

    /// The values of C at which the best-resolved and the worst-resolved block start to respond.
    pub fn c_scales(&self) -> (f64, f64) {
        let (huge, usual): (Vec<&Block>, _) =
            self.blocks.iter().filter(|block| is_learning(block)).partition(|block| block.size() > HUGE_SIZE);
        let of_huge = (!huge.is_empty()).then(|| HUGE_SIZE / huge.into_iter().map(Block::trace).sum::<f64>());
        let scales = usual.into_iter().map(|block| block.size() / block.trace()).chain(of_huge);
        scales
            .fold((1.0 / self.trace(), 1.0 / self.trace()), |(lo, hi), scale| (lo.min(scale), hi.max(scale)))
    }

    /// An α at which learning has hardly begun.
    pub fn small_alpha(&self) -> f64 {
        0.01 * self.capacity().min(1.0)
    }
}
