//! The words in legends and in titles.

use super::figure::Panel;
use super::identity::Identity;
use super::series::{Series, Source};
use crate::study::{Cell, Parameter};

/// The parameters in which two of these series differ.
fn differences<'a>(series: impl Iterator<Item = &'a Series>) -> Vec<&'a str> {
    let (mut seen, mut differing) = (Vec::<(&str, Option<Source>, &Cell)>::new(), Vec::new());
    for series in series {
        for (name, cell) in series.identity.iter().flat_map(|identity| &identity.0) {
            let name = &name.as_str();
            // Markers belong to their curve, although a simulation has its own N and rounds α.
            let scope = ["N", "alpha"].contains(name).then_some(series.source);
            match seen.iter().find(|entry| (entry.0, entry.1) == (name, scope)) {
                Some(first) if first.2 != cell && !differing.contains(name) => differing.push(*name),
                Some(_) => {}
                None => seen.push((name, scope, cell)),
            }
        }
    }
    differing
}

/// Gives each series without a label one that names its learner, and whatever varies within some panel.
pub fn name_series(panels: &mut [Panel]) {
    let named: Vec<String> =
        panels.iter().flat_map(|panel| varying_in(&panel.series)).map(String::from).collect();
    for series in panels.iter_mut().flat_map(|panel| &mut panel.series) {
        if let Some(identity) = &series.identity {
            series.label = identity.words(true, |name| named.iter().any(|own| own == name)).join(", ");
        }
    }
}

fn varying_in(series: &[Series]) -> Vec<&str> {
    let mut differing = differences(series.iter());
    // Blocks and kernels also differ from isotropic inputs, which have no cell. A guide knows nothing of them.
    let identities = || {
        series.iter().filter(|series| !series.mark.is_guide()).filter_map(|series| series.identity.as_ref())
    };
    let optional = Parameter::of_model().filter(|parameter| ["inputs", "channel"].contains(&parameter.group));
    for name in optional.map(Parameter::name) {
        let has = |is_there: bool| identities().any(|identity| identity.get(name).is_some() == is_there);
        differing.extend((has(true) && has(false)).then_some(name));
    }
    // A teacher that follows its kernel needs no mention.
    let follows = |a: &Identity| {
        identities().all(|b| a.get("kernel") != b.get("kernel") || a.get("teacher") == b.get("teacher"))
    };
    differing.retain(|&name| name != "teacher" || !identities().all(follows));
    differing
}

/// What all these series have in common, but for defaults.
pub fn title<'a>(series: impl Iterator<Item = &'a Series> + Clone, with_learner: bool) -> String {
    let mut differing = differences(series.clone());
    // The exponent of one loss is not that of another, nor is the width of one rule.
    for (whole, part) in [("loss", "k"), ("rule", "delta")] {
        differing.extend(differing.contains(&whole).then_some(part));
    }
    let mut common = Identity(Vec::new());
    for (name, cell) in series.flat_map(|series| &series.identity).flat_map(|identity| &identity.0) {
        let is_default = match name.as_str() {
            "noise" | "gap" | "target_noise" => cell.number() == Some(0.0),
            "outlier_gain" => cell.number() == Some(1.0),
            _ => *cell == Cell::Switch(false),
        };
        if !is_default && !differing.contains(&name.as_str()) && common.get(name).is_none() {
            common.0.push((name.clone(), cell.clone()));
        }
    }
    let is_kernel = common.get("kernel").is_some() || differing.contains(&"kernel");
    let with_learner =
        with_learner && !["learner", "C_choice", "C"].iter().any(|name| differing.contains(name));
    let mut words = common.words(false, |name| !(is_kernel && name == "rule"));
    words.extend(common.learner().filter(|_| with_learner));
    let mut text = words.join(", ");
    // A symbol keeps its case, and so does the name of a file.
    let is_word = common.get("dataset").is_none() && text.chars().take(2).all(|c| c.is_ascii_alphabetic());
    if let Some(first) = text.get_mut(..1).filter(|_| is_word) {
        first.make_ascii_uppercase();
    }
    text
}
