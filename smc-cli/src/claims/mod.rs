//! The papers' quantitative statements, recomputed by the solvers.
//!
//! RG is Risau-Gusman and Gordon; DOS is Dietrich, Opper and Sompolinsky.

mod claim;
mod errata;
mod free_energy;
mod kernels;
mod soft_margin;

use claim::Claims;
pub use claim::{Claim, ClaimVerdict};

use crate::Result;

/// Recomputes every claim.
pub fn claims() -> Result<Vec<Claim>> {
    let mut claims = Claims(Vec::new());
    soft_margin::add(&mut claims)?;
    kernels::add(&mut claims)?;
    errata::add(&mut claims)?;
    free_energy::add(&mut claims)?;
    Ok(claims.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_value_fails() {
        let mut claims = Claims(Vec::new());
        claims.digits("", "", "0.442", 0.4429);
        claims.digits("", "", "0.442", 0.4431);
        claims.exact("", "", "1", f64::NAN, 0.1);
        claims.erratum("", "", [0.57, 0.81, 0.81], 0.01, "");
        claims.erratum("", "", [0.57, 0.81, 0.57], 0.01, "");
        let verdicts: Vec<_> = claims.0.iter().map(|claim| claim.verdict.name()).collect();
        assert_eq!(verdicts, ["holds", "fails", "fails", "erratum", "fails"]);
    }
}
