//! Options as they were typed, from flags, a recipe or a saved request alike.
//!
//! Reading an option takes it out. Whatever is left at the end had no effect, and is an error.

use std::collections::BTreeMap;
use std::str::FromStr;

use smc_core::Error::{self as ModelError};

use crate::{Error, Result};

/// The options that describe a computation, by the names that flags and recipes share.
pub const KEYS: [&str; 19] = [
    "rule", "k", "loss", "C", "learner", "alpha", "noise", "gap", "bias", "block", "spectrum", "kernel",
    "teacher", "scale", "N", "trials", "seed", "solver", "gamma",
];

#[derive(Debug, Clone, Default)]
pub struct Options {
    values: BTreeMap<&'static str, Vec<String>>,
    /// Defaults that a recipe shares between series. Where one has no effect, it is set aside.
    shared: Vec<&'static str>,
    set_aside: Vec<&'static str>,
}

/// `--alpha`, or `-C`.
pub fn flag(key: &str) -> String {
    if key.len() == 1 { format!("-{key}") } else { format!("--{key}") }
}

pub fn invalid(key: &'static str, text: &str, allowed: impl Into<String>) -> Error {
    let shown: String = text.chars().take(60).flat_map(char::escape_debug).collect();
    ModelError::invalid(key, format!("'{shown}'"), allowed).into()
}

pub fn parse<T: FromStr>(key: &'static str, text: &str, allowed: &str) -> Result<T> {
    text.trim().parse().map_err(|_| invalid(key, text, allowed))
}

/// A whole number, which may be written as 1e4.
pub fn parse_count(key: &'static str, text: &str, least: usize, most: usize) -> Result<usize> {
    let count = text
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|value| value.fract() == 0.0 && (least as f64..=most as f64).contains(value));
    count
        .map(|count| count as usize)
        .ok_or_else(|| invalid(key, text, format!("a whole number from {least} to {most}")))
}

impl Options {
    pub fn set(&mut self, key: &'static str, values: Vec<String>) {
        self.values.insert(key, values);
    }

    pub fn set_shared(&mut self, key: &'static str, values: Vec<String>) {
        self.set(key, values);
        self.shared.push(key);
    }

    pub fn was_set_aside(&self, key: &str) -> bool {
        self.set_aside.contains(&key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.values.contains_key(key)
    }

    pub fn take_all(&mut self, key: &str) -> Vec<String> {
        self.values.remove(key).unwrap_or_default()
    }

    /// Several values become one list.
    pub fn take(&mut self, key: &str) -> Option<String> {
        self.values.remove(key).map(|values| values.join(","))
    }

    pub fn take_number(&mut self, key: &'static str) -> Result<Option<f64>> {
        self.take(key).map(|text| parse(key, &text, "a number")).transpose()
    }

    pub fn take_count(&mut self, key: &'static str, least: usize, most: usize) -> Result<Option<usize>> {
        self.take(key).map(|text| parse_count(key, &text, least, most)).transpose()
    }

    pub fn take_switch(&mut self, key: &'static str) -> Result<bool> {
        self.take(key).map_or(Ok(false), |text| parse(key, &text.to_lowercase(), "true or false"))
    }

    /// Fails if one of `keys` was given, since it has no effect `because` of something else.
    pub fn refuse(&mut self, keys: &[&str], because: &str) -> Result<()> {
        for key in self.shared.iter().filter(|key| keys.contains(key)) {
            self.set_aside.extend(self.values.remove(key).map(|_| *key));
        }
        match keys.iter().find_map(|key| self.values.get_key_value(key)) {
            Some((key, values)) => {
                let value =
                    if values == &["true"] { String::new() } else { format!(" {}", values.join(" ")) };
                Err(Error::Input(format!("{}{value} has no effect {because}; leave it out", flag(key))))
            }
            None => Ok(()),
        }
    }

    pub fn refuse_the_rest(&mut self, because: &str) -> Result<()> {
        self.refuse(&self.values.keys().copied().collect::<Vec<_>>(), because)
    }
}
