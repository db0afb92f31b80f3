use std::{fmt, str::FromStr};

use crate::numeric::compact;
use crate::{Error, Result};

const MAX_ROOTS: usize = 64;
const MAX_ROOT: f64 = Rule::MAX_ROOT;
const SYNTAX: &str = "linear, shifted:D, sandwich:D, wedge:D or roots:Z1,Z2,...";

/// The label τ(s) = ±1 as a function of the teacher's field s. It changes sign at each root.
///
/// It reads and prints as `linear`, `shifted:D`, `sandwich:D`, `wedge:D` or `roots:Z1,Z2,…`.
#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    /// Ascending.
    roots: Vec<f64>,
    /// The label above the largest root.
    top_label: f64,
}

impl Default for Rule {
    fn default() -> Self {
        Self::linear()
    }
}

impl Rule {
    /// The farthest that a root may lie. Less than 1e-190 of the inputs are beyond it.
    pub const MAX_ROOT: f64 = 30.0;

    /// The sign of s.
    pub fn linear() -> Self {
        Self { roots: vec![0.0], top_label: 1.0 }
    }

    /// The sign of s − δ.
    pub fn shifted(delta: f64) -> Result<Self> {
        Self::from_roots(&[delta])
    }

    /// +1 for 0 < s < δ, and −1 elsewhere.
    pub fn sandwich(delta: f64) -> Result<Self> {
        Ok(Self { top_label: -1.0, ..Self::from_roots(&[0.0, width("sandwich", delta)?])? })
    }

    /// The reversed wedge, the sign of s(s − δ)(s + δ).
    pub fn wedge(delta: f64) -> Result<Self> {
        Self::from_roots(&[-width("wedge", delta)?, 0.0, delta])
    }

    /// The rule with these distinct roots, in any order, that is +1 above the largest.
    pub fn from_roots(roots: &[f64]) -> Result<Self> {
        if roots.is_empty() || roots.len() > MAX_ROOTS {
            return Err(Error::invalid(
                "rule",
                format!("{} roots", roots.len()),
                format!("1 to {MAX_ROOTS} roots"),
            ));
        }
        let refuse =
            |allowed: String| Err(Error::invalid("rule", format!("roots:{}", joined(roots)), allowed));
        if !roots.iter().all(|root| root.abs() <= MAX_ROOT) {
            return refuse(format!("roots from -{MAX_ROOT} to {MAX_ROOT}"));
        }
        let mut sorted: Vec<f64> = roots.iter().map(|root| root + 0.0).collect();
        sorted.sort_by(f64::total_cmp);
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            return refuse(format!("distinct roots, but {} is repeated", compact(pair[0])));
        }
        Ok(Self { roots: sorted, top_label: 1.0 })
    }

    /// The roots, ascending.
    pub fn roots(&self) -> &[f64] {
        &self.roots
    }

    /// The label at the teacher's field `s`, before any noise.
    pub fn label(&self, s: f64) -> f64 {
        let roots_above = self.roots.iter().filter(|&&root| root > s).count();
        if roots_above.is_multiple_of(2) { self.top_label } else { -self.top_label }
    }

    /// δ, if this is a shifted rule, a sandwich or a wedge.
    pub fn width(&self) -> Option<f64> {
        match self.roots[..] {
            [_, delta] if self.top_label < 0.0 => Some(delta),
            [delta] if delta != 0.0 => Some(delta),
            [low, 0.0, delta] if low == -delta => Some(delta),
            _ => None,
        }
    }

    /// Whether this is the sign of s.
    pub fn is_linear(&self) -> bool {
        self.roots == [0.0]
    }
}

fn width(name: &str, delta: f64) -> Result<f64> {
    if delta > 0.0 && delta <= MAX_ROOT {
        return Ok(delta);
    }
    let allowed = format!("a width above 0 (at 0 the roots repeat) and up to {MAX_ROOT}");
    Err(Error::invalid("rule", format!("{name}:{}", compact(delta)), allowed))
}

fn joined(roots: &[f64]) -> String {
    roots.iter().map(|&root| compact(root)).collect::<Vec<_>>().join(",")
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed = || Error::invalid("rule", format!("'{text}'"), SYNTAX);
        let number = |word: &str| word.trim().parse::<f64>().map_err(|_| malformed());
        let lower = text.trim().to_lowercase();
        match lower.split_once(':').map(|(name, rest)| (name.trim(), rest)) {
            None if lower == "linear" => Ok(Self::linear()),
            Some(("shifted", delta)) => Self::shifted(number(delta)?),
            Some(("sandwich", delta)) => Self::sandwich(number(delta)?),
            Some(("wedge", delta)) => Self::wedge(number(delta)?),
            Some(("roots", list)) => {
                Self::from_roots(&list.split(',').map(number).collect::<Result<Vec<_>>>()?)
            }
            _ => Err(malformed()),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.roots[..] {
            [_, delta] if self.top_label < 0.0 => write!(out, "sandwich:{}", compact(delta)),
            [0.0] => write!(out, "linear"),
            [delta] => write!(out, "shifted:{}", compact(delta)),
            [low, 0.0, delta] if low == -delta => write!(out, "wedge:{}", compact(delta)),
            _ => write!(out, "roots:{}", joined(&self.roots)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_round_trips() {
        for text in ["linear", "shifted:-0.3", "sandwich:2", "wedge:0.3", "roots:-1,0.2,0.5"] {
            assert_eq!(text.parse::<Rule>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn labels_alternate_between_roots() {
        let labels = |rule: Rule| [-3.0, -1.0, 1.0, 3.0].map(|s| rule.label(s));
        assert_eq!(labels(Rule::sandwich(2.0).unwrap()), [-1.0, -1.0, 1.0, -1.0]);
        assert_eq!(labels(Rule::wedge(2.0).unwrap()), [-1.0, 1.0, -1.0, 1.0]);
    }

    #[test]
    fn bad_rules_are_refused() {
        for text in ["roots:1,1", "roots:0,-0", "roots:", "wedge:0", "sandwich:-1", "shifted:nan", "linear:1"]
        {
            assert!(text.parse::<Rule>().is_err(), "{text}");
        }
    }
}
