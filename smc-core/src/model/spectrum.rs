use crate::{Error, Result};

const MAX_BLOCKS: usize = 1_000_000;

/// A set of features with equal variance.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Block {
    size: f64,
    trace: f64,
    share: f64,
}

impl Block {
    /// A block of `size`·N features whose variances add up to `trace`, and which carries `share` of
    /// the variance of the teacher's field.
    ///
    /// In theory a size of 0 is learnt for free, and an infinite one is never learnt.
    pub fn new(size: f64, trace: f64, share: f64) -> Result<Self> {
        Error::require("block", size, size >= 0.0, "a size of 0 or more")?;
        Error::require("block", trace, (0.0..=1e30).contains(&trace), "a trace from 0 to 1e30")?;
        Error::require("block", share, (0.0..=1e30).contains(&share), "a share from 0 to 1e30")?;
        Ok(Self { size, trace, share })
    }

    /// n: the number of features, over N (over Nᴸ for a kernel).
    pub fn size(&self) -> f64 {
        self.size
    }

    /// λ: the sum of the features' variances.
    pub fn trace(&self) -> f64 {
        self.trace
    }

    /// ρ: the share of the variance of the teacher's field.
    pub fn share(&self) -> f64 {
        self.share
    }
}

/// The covariance of anisotropic Gaussian inputs, and where the teacher lies in it.
#[derive(Debug, Clone, PartialEq)]
pub struct Spectrum(Vec<Block>);

impl Spectrum {
    /// Takes sizes and traces as they are, and scales the shares to add up to 1.
    pub fn from_blocks(blocks: &[Block]) -> Result<Self> {
        if blocks.len() > MAX_BLOCKS {
            return Err(Error::TooLarge(format!("{} blocks exceed the limit of {MAX_BLOCKS}", blocks.len())));
        }
        if !blocks.iter().any(|block| block.trace > 0.0 && block.size > 0.0) {
            return Err(Error::invalid("block", "all empty", "a block with a size and a trace above 0"));
        }
        let total: f64 = blocks.iter().map(Block::share).sum();
        Error::require("block", total, total > 0.0, "shares that add up to more than 0")?;
        // Shares that already add up to 1 keep their bits, so a saved spectrum reads back equal.
        let total = if (total - 1.0).abs() < 1e-10 { 1.0 } else { total };
        Ok(Self(blocks.iter().map(|block| Block { share: block.share / total, ..*block }).collect()))
    }

    /// One feature for each eigenvalue of the covariance, with the teacher's weight on it.
    ///
    /// The eigenvalues are scaled to add up to 1, as isotropic inputs do, and the weights so that
    /// the teacher's field has variance 1. The blocks come in order of falling variance.
    pub fn from_eigenvalues(eigenvalues: &[f64], teacher: &[f64]) -> Result<Self> {
        if eigenvalues.len() != teacher.len() {
            let given = format!("{} teacher weights", teacher.len());
            return Err(Error::invalid(
                "spectrum",
                given,
                format!("one for each of {} eigenvalues", eigenvalues.len()),
            ));
        }
        for (&value, &weight) in eigenvalues.iter().zip(teacher) {
            Error::require("spectrum", value, (0.0..=1e100).contains(&value), "eigenvalues from 0 to 1e100")?;
            Error::require("spectrum", weight, weight.abs() <= 1e100, "teacher weights within ±1e100")?;
        }
        let trace: f64 = eigenvalues.iter().sum();
        let variance: f64 =
            eigenvalues.iter().zip(teacher).map(|(value, weight)| value * weight * weight).sum();
        if variance == 0.0 {
            return Err(Error::invalid(
                "spectrum",
                "without a teacher",
                "a weight on some positive eigenvalue",
            ));
        }
        let size = 1.0 / eigenvalues.len() as f64;
        let block = |(value, weight): (&f64, &f64)| Block {
            size,
            trace: value / trace,
            share: value * weight * weight / variance,
        };
        let mut blocks: Vec<Block> = eigenvalues.iter().zip(teacher).map(block).collect();
        blocks.sort_by(|a, b| b.trace.total_cmp(&a.trace));
        Self::from_blocks(&blocks)
    }

    /// The blocks, whose shares add up to 1.
    pub fn blocks(&self) -> &[Block] {
        &self.0
    }

    pub(super) fn at_dimension(&self, dimension: usize) -> Result<Self> {
        let dimension = dimension as f64;
        let mut whole: Vec<Block> = Vec::new();
        let (mut end, mut placed, mut trace, mut share) = (0.0, 0.0, 0.0, 0.0);
        for block in &self.0 {
            Error::require("block", block.size, block.size.is_finite(), "a finite size at a finite N")?;
            end += block.size * dimension;
            trace += block.trace;
            share += block.share;
            // The offset rounds halves down whatever the rounding error of the sum.
            let features = (end - 1e-6).round() - placed;
            if features > 0.0 {
                whole.push(Block { size: features / dimension, trace, share });
                (placed, trace, share) = (placed + features, 0.0, 0.0);
            }
        }
        let last =
            whole.last_mut().ok_or_else(|| Error::invalid("N", dimension, "enough for one feature"))?;
        last.trace += trace;
        last.share += share;
        Ok(Self(whole))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eigenvalues_are_normalised_and_merge_in_pairs() {
        let spectrum = Spectrum::from_eigenvalues(&[1.0, 4.0, 1.0, 2.0], &[2.0, 1.0, 0.0, 0.0]).unwrap();
        assert_eq!(spectrum.blocks()[0], Block::new(0.25, 0.5, 0.5).unwrap());
        assert_eq!(spectrum.at_dimension(4).unwrap(), spectrum);
        let halved = spectrum.at_dimension(2).unwrap();
        assert_eq!(
            halved.blocks(),
            [Block::new(0.5, 0.75, 0.5).unwrap(), Block::new(0.5, 0.25, 0.5).unwrap()]
        );
    }
}
