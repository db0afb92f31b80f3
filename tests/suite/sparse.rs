//! The L1 solver, against a duality gap that is computed here from the plain formulas.

use rand::RngExt;
use rand_distr::StandardNormal;
use smc_core::{Dataset, Learner, Loss};
use smc_sim::{Classifier, Training};

use crate::common::{Rng, assert_close, for_all_seeds, log_uniform, number, rows};

/// The least u·ℓ(h) + a·h over h.
fn dual_term(loss: Loss, a: f64, u: f64) -> f64 {
    let entropy = |part: f64| if part > 0.0 { -part * (part / u).ln() } else { 0.0 };
    match loss.exponent() {
        Some(1.0) => a,
        Some(k) => a - (k - 1.0) * u * (a / (k * u)).powf(k / (k - 1.0)),
        None if loss == Loss::Square => a - a * a / (4.0 * u),
        None => entropy(a) + entropy(u - a),
    }
}

/// With `l1` = 0 it is the ridge's.
pub fn relative_gap(data: &Dataset, loss: Loss, l1: f64, c: f64, classifier: &Classifier) -> f64 {
    let (Classifier { weights, duals, .. }, labels) = (classifier, data.labels());
    let costs: Vec<f64> = (0..labels.len()).map(|i| c * data.weights().map_or(1.0, |own| own[i])).collect();
    let fields = classifier.fields(data.inputs()).unwrap();
    let primal = weights.iter().map(|w| l1 * w.abs() + 0.5 * (1.0 - l1) * w * w).sum::<f64>()
        + (0..labels.len()).map(|i| costs[i] * loss.value(labels[i] * fields[i])).sum::<f64>();
    let pull =
        |j: usize| (0..labels.len()).map(|i| duals[i] * labels[i] * data.pattern(i)[j]).sum::<f64>().abs();
    let excesses = (0..weights.len()).map(|j| (pull(j) - l1).max(0.0));
    let of_weights = if l1 < 1.0 {
        excesses.map(|excess| excess * excess / (2.0 * (1.0 - l1))).sum()
    } else {
        // The dual has no such term, and so the weights price what rounding leaves of the excess.
        excesses.fold(0.0, f64::max) * weights.iter().map(|w| w.abs()).sum::<f64>().max(1.0)
    };
    1.0 - ((0..labels.len()).map(|i| dual_term(loss, duals[i], costs[i])).sum::<f64>() - of_weights) / primal
}

fn random_data(rng: &mut Rng) -> Dataset {
    let (count, width) = (log_uniform(rng, 4.0, 300.0) as usize, log_uniform(rng, 2.0, 150.0) as usize);
    let (is_whole, shared, spread) =
        (rng.random_bool(0.2), rng.random_range(0.0..2f64).floor() * 2.0, rng.random_bool(0.3));
    let units: Vec<f64> =
        (0..width).map(|_| if spread { log_uniform(rng, 0.01, 100.0) } else { 0.3 }).collect();
    let (mut inputs, mut labels, noise) = (Vec::new(), Vec::new(), rng.random_range(-0.2..0.3f64).max(0.0));
    for i in 0..count {
        let common: f64 = rng.sample(StandardNormal);
        let row: Vec<f64> =
            (0..width).map(|_| rng.sample::<f64, _>(StandardNormal) + shared * common).collect();
        let is_positive = if i < 2 { i == 0 } else { (row[0] - row[1] > 0.4) != rng.random_bool(noise) };
        labels.push(if is_positive { 1.0 } else { -1.0 });
        inputs.extend(row.iter().zip(&units).map(|(x, unit)| unit * if is_whole { x.round() } else { *x }));
    }
    let data = Dataset::new(inputs, (count, width), &labels).unwrap();
    let weights: Vec<f64> = (0..count).map(|_| log_uniform(rng, 0.2, 5.0)).collect();
    if rng.random_bool(0.3) { data.with_weights(&weights).unwrap() } else { data }
}

#[test]
fn every_loss_closes_its_gap() {
    for_all_seeds(400, |rng, _| {
        let power = Loss::slack(1.0 + log_uniform(rng, 0.2, 3.0)).unwrap();
        let loss = [Loss::HINGE, Loss::HINGE, Loss::SQUARED_HINGE, power, Loss::Logistic, Loss::Square]
            [rng.random_range(0..6)];
        let (data, has_bias, c) = (random_data(rng), rng.random(), log_uniform(rng, 1e-3, 1e4));
        let l1 = if rng.random() { 1.0 } else { rng.random_range(0.01..1.0) };
        let case = format!("{loss}, θ = {l1:.3}, C = {c:.3e}, bias {has_bias}, {:?}", data.shape());
        let classifier = match Training::new(loss, Learner::Soft(c)).l1(l1).bias(has_bias).train(&data) {
            Ok(classifier) => classifier,
            Err(error) => return Some(format!("{case}: {error}")),
        };
        let (gap, duals) = (relative_gap(&data, loss, l1, c, &classifier), &classifier.duals);
        let imbalance: f64 = duals.iter().zip(data.labels()).map(|(a, label)| a * label).sum();
        let is_balanced = !has_bias || imbalance.abs() <= 1e-10 * duals.iter().map(|a| a.abs()).sum::<f64>();
        (!(gap.abs() < 1.1e-8 && is_balanced))
            .then(|| format!("{case}: gap {gap:e}, imbalance {imbalance:e}"))
    });
}

#[test]
fn the_models_are_certified_over_the_whole_range_of_c() {
    let losses = "--loss hinge,squared-hinge,logistic,square";
    for model in ["", "--bias --rule shifted:0.6 --noise 0.1"] {
        let found = rows(&format!(
            "simulate --l1 0.5,1 --sparsity 0.2 {losses} {model} -C log:1e-4:1e6:6 -N 40 --alpha 0.3,5 --trials 3"
        ));
        assert!(found.iter().all(|row| number(row, "max_gap") <= 1e-8));
    }
}

#[test]
fn c_is_chosen_well_from_the_data() {
    for row in rows(
        "simulate --l1 1 --sparsity 0.1 --noise 0.05 --loss logistic,square -C cv:5,loo -N 60 --alpha 2 --trials 12",
    ) {
        assert!(number(&row, "eps_g_lost") < 0.03, "{row}");
    }
}

#[test]
fn a_data_set_keeps_fewer_features_at_a_smaller_c() {
    let found = rows("simulate --dataset sample:wdbc --l1 1 -C 0.3,3,30 -M 300 --trials 10");
    assert!(found.is_sorted_by_key(|row| number(row, "nonzero")) && number(&found[0], "nonzero") < 0.25);
    assert!(found.iter().all(|row| number(row, "eps_g") < 0.08));
}

const LOSSES: [&str; 7] =
    ["hinge", "slack:1.1", "slack:1.5", "squared-hinge", "slack:3", "logistic", "square"];

#[test]
fn a_large_c_is_reached_from_a_cold_start() {
    let found = rows("simulate --l1 1 -k 2 --alpha 3 -C 1e6 --trials 10");
    assert!(found[0]["status"] == "ok" && number(&found[0], "max_gap") <= 1e-8, "{found:?}");
    // On separable data the squared hinge tends to the same L1 hard margin as the hinge.
    let limit = rows("simulate --l1 1 --alpha 3 -C 1e6 --trials 10");
    assert_close(number(&found[0], "cost"), number(&limit[0], "cost"), 1e-3);
}

#[test]
fn columns_in_any_units_close_their_gap_at_any_c() {
    for_all_seeds(300, |rng, _| {
        let plain = random_data(rng);
        let (count, width) = plain.shape();
        let (has_times, step) = (rng.random_bool(0.6), [1.0, 3600.0, 86400.0][rng.random_range(0..3)]);
        let units: Vec<f64> = (0..width).map(|_| log_uniform(rng, 0.03, 30.0)).collect();
        let entry = |(place, x): (usize, &f64)| match place % width {
            j if has_times && j == width - 1 => 1.7e9 + step * (place / width) as f64,
            j => x * units[j],
        };
        let inputs = plain.inputs().iter().enumerate().map(entry).collect();
        let data = Dataset::new(inputs, (count, width), plain.labels()).unwrap();
        let loss: Loss = LOSSES[rng.random_range(0..LOSSES.len())].parse().unwrap();
        let (c, has_bias, l1) =
            (log_uniform(rng, 1e-2, 1e6), rng.random(), [1.0, 0.5][rng.random_range(0..2)]);
        let case =
            format!("{loss}, θ = {l1}, C = {c:.3e}, bias {has_bias}, times {has_times}, {count}×{width}");
        let training = Training::new(loss, Learner::Soft(c)).l1(l1).bias(has_bias);
        let classifier = match training.train(&data) {
            Ok(classifier) => classifier,
            Err(error) => return Some(format!("{case}: {error}")),
        };
        // Beside Unix times, the plain formulas would lose the gap to their own rounding.
        let gap = if has_times { classifier.gap } else { relative_gap(&data, loss, l1, c, &classifier) };
        let is_small = gap.abs() < if has_times { 1e-8 } else { 1e-6 };
        (!is_small).then(|| format!("{case}: gap {gap:e}"))
    });
}
