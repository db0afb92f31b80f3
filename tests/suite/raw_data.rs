//! Data as they come: with offsets, constant columns, mixed units, repeats, and more features than patterns.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::Value;
use smc_core::{Error, Learner, Loss};
use smc_sim::{Classifier, Training};

use crate::common::{Folder, Rng, assert_close, for_all_seeds, log_uniform, number, root};

fn fields(classifier: &Classifier, inputs: &[Vec<f64>]) -> Vec<f64> {
    let field = |x: &Vec<f64>| x.iter().zip(&classifier.weights).map(|(x, w)| x * w).sum::<f64>();
    inputs.iter().map(|x| field(x) + classifier.bias).collect()
}

fn are_close(found: &[f64], expected: &[f64]) -> bool {
    found
        .iter()
        .zip(expected)
        .all(|(found, expected)| (found - expected).abs() <= 1e-3 * (1.0 + expected.abs()))
}

fn training_error(classifier: &Classifier, inputs: &[Vec<f64>], labels: &[f64]) -> f64 {
    let wrong =
        fields(classifier, inputs).into_iter().zip(labels).filter(|(field, label)| field * *label <= 0.0);
    wrong.count() as f64 / labels.len() as f64
}

/// Normal inputs, and labels that follow the first two features.
fn sample(rng: &mut Rng, count: usize, features: usize, noise: f64) -> (Vec<Vec<f64>>, Vec<f64>) {
    let mut normal = || rng.sample::<f64, _>(StandardNormal);
    let inputs: Vec<Vec<f64>> = (0..count).map(|_| (0..features).map(|_| normal()).collect()).collect();
    let labels = inputs.iter().map(|x| (x[0] + x[1] + noise * normal()).signum()).collect();
    (inputs, labels)
}

fn random_loss(rng: &mut Rng) -> Loss {
    let powers = [1.0, 1.0, 1.0, 1.5, 2.0, 3.0].map(|k| Loss::slack(k).unwrap());
    [&powers[..], &[Loss::Logistic, Loss::Square]].concat()[rng.random_range(0..8)]
}

#[test]
fn the_reference_fits() {
    let text = std::fs::read_to_string(root().join("tests/reference/fits.jsonl")).unwrap();
    assert_eq!(text.lines().count(), 11);
    for line in text.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let inputs: Vec<Vec<f64>> = serde_json::from_value(case["X"].clone()).unwrap();
        let labels: Vec<f64> = serde_json::from_value(case["y"].clone()).unwrap();
        let learner = match case["C"].as_str() {
            Some("loo") => Learner::LeaveOneOut,
            Some(folds) => Learner::CrossValidated(folds[3..].parse().unwrap()),
            None => Learner::Soft(number(&case, "C")),
        };
        let training = Training::new(case["loss"].as_str().unwrap().parse().unwrap(), learner);
        let name = format!("{} with {} at {}", case["what"], case["loss"], case["C"]);
        let classifier = training.bias(case["bias"] == true).fit(&inputs.concat(), &labels).expect(&name);
        match serde_json::from_value::<Vec<f64>>(case["expect"]["fields"].clone()) {
            Ok(expected) => assert!(are_close(&fields(&classifier, &inputs), &expected), "{name}"),
            Err(_) => {
                let error = training_error(&classifier, &inputs, &labels);
                assert!(error < number(&case["expect"], "eps_t_below"), "{name}: {error}");
            }
        }
    }
}

#[test]
fn the_hard_margin_of_the_unscaled_breast_cancer_data() {
    let (mut inputs, mut labels) = (Vec::new(), Vec::new());
    for record in csv::Reader::from_path(root().join("smc-cli/samples/wdbc.csv")).unwrap().records() {
        let record = record.unwrap();
        inputs.extend(record.iter().filter_map(|cell| cell.parse::<f64>().ok()));
        labels.push(if record.iter().any(|cell| cell.starts_with(['M', 'm'])) { 1.0 } else { -1.0 });
    }
    for learner in [Learner::Msp, Learner::Soft(1e12)] {
        let classifier = Training::new(Loss::HINGE, learner).bias(true).fit(&inputs, &labels).unwrap();
        assert_close(classifier.weights.iter().map(|w| w * w).sum::<f64>().sqrt(), 24171.3, 1e-5);
    }
}

/// A feature so large that its weight costs nothing gives the same fields at any larger size.
#[test]
fn offsets_and_huge_features_leave_the_fields_alone() {
    for_all_seeds(600, |rng, _| {
        let (count, features) = (rng.random_range(10..150), rng.random_range(3..25));
        let (mut inputs, labels) = sample(rng, count, features, 0.7);
        let (loss, c, has_bias) = (random_loss(rng), log_uniform(rng, 1e-2, 1e3), rng.random_bool(0.7));
        let size = log_uniform(rng, 1.0, 1e11);
        let offset = if has_bias { log_uniform(rng, 1.0, 1e8) } else { 0.0 };
        let is_twice = rng.random_bool(0.3);
        inputs.iter_mut().for_each(|x| x[features - 1] *= 1e5);
        let change = |x: &Vec<f64>| {
            let (huge, mut x) = (size * (x[features - 1] + 1e3 * offset.min(1e5)), x.clone());
            x.iter_mut().for_each(|x| *x += offset);
            x[features - 1] = huge;
            x.extend([if is_twice { huge } else { 0.0 }, 1e3 * offset]);
            x
        };
        let changed: Vec<Vec<f64>> = inputs.iter().map(change).collect();
        let fit = |inputs: &[Vec<f64>]| {
            let training = Training::new(loss, Learner::Soft(c)).bias(has_bias);
            training.fit(&inputs.concat(), &labels).map(|classifier| fields(&classifier, inputs))
        };
        let name =
            format!("{loss} C {c:e}, {count} by {features}, bias {has_bias}, {size:e}, twice {is_twice}");
        match (fit(&changed), fit(&inputs)) {
            (Ok(found), Ok(expected)) => {
                (!are_close(&found, &expected)).then(|| format!("{name}: other fields"))
            }
            (found, expected) => Some(format!("{name}: {:?}, {:?}", found.err(), expected.err())),
        }
    });
}

#[test]
fn mixed_units_repeats_and_outliers_are_certified() {
    for_all_seeds(600, |rng, _| {
        let (count, features) = (rng.random_range(4..120), rng.random_range(2..30));
        let (mut inputs, mut labels) = sample(rng, count, features, 0.5);
        for j in 0..features {
            let unit = log_uniform(rng, 1e-3, 1e4);
            let offset = unit * log_uniform(rng, 0.01, 1e3);
            let is_binary = rng.random_bool(0.2);
            inputs
                .iter_mut()
                .for_each(|x| x[j] = if is_binary { f64::from(x[j] > 1.0) } else { unit * x[j] + offset });
        }
        for i in 0..rng.random_range(0..3) {
            inputs.push(inputs[i].clone());
            labels.push(if rng.random() { labels[i] } else { -labels[i] });
        }
        if rng.random_bool(0.2) {
            inputs[0][0] = 999_999_999.0;
        }
        let (loss, c, has_bias) = (random_loss(rng), log_uniform(rng, 1e-4, 1e5), rng.random_bool(0.7));
        let learner = if rng.random_bool(0.15) { Learner::Msp } else { Learner::Soft(c) };
        match Training::new(loss, learner).bias(has_bias).fit(&inputs.concat(), &labels) {
            Ok(_) | Err(Error::NotSeparable) => None,
            Err(error) => {
                Some(format!("{loss} {learner:?}, {count} by {features}, bias {has_bias}: {error}"))
            }
        }
    });
}

#[test]
fn a_huge_feature_does_not_hide_that_a_set_is_separable() {
    for_all_seeds(60, |rng, _| {
        let (mut inputs, labels) = sample(rng, 60, 4, 0.0);
        inputs.iter_mut().for_each(|x| x[3] = 1.7e12 + 1e10 * x[3]);
        let classifier =
            Training::new(Loss::HINGE, Learner::Msp).bias(rng.random()).fit(&inputs.concat(), &labels);
        (classifier.as_ref().map(|classifier| training_error(classifier, &inputs, &labels)) != Ok(0.0))
            .then(|| format!("{classifier:?}"))
    });
}

#[test]
fn choosing_c_sees_past_a_useless_feature_of_any_size() {
    for_all_seeds(40, |rng, seed| {
        let (mut inputs, labels) = sample(rng, 120, 3, 0.3);
        let size = log_uniform(rng, 1e2, 1e10);
        inputs.iter_mut().for_each(|x| x[2] = size * (x[2] + 5.0));
        let learner = if rng.random() { Learner::LeaveOneOut } else { Learner::CrossValidated(5) };
        let (loss, has_bias) = (random_loss(rng), rng.random());
        let classifier =
            Training::new(loss, learner).bias(has_bias).seed(seed).fit(&inputs.concat(), &labels);
        let error = classifier.map(|classifier| training_error(&classifier, &inputs, &labels));
        (!error.as_ref().is_ok_and(|&error| error < 0.2))
            .then(|| format!("{loss} {learner:?} {size:e}: {error:?}"))
    });
}

#[test]
fn two_folds_of_alternating_labels_each_hold_both_classes() {
    let labels: Vec<f64> = (0..40).map(|i| if i % 2 == 0 { 1.0 } else { -1.0 }).collect();
    let inputs: Vec<Vec<f64>> =
        (0..40).map(|i| vec![labels[i] + 0.3 * (i as f64).sin(), 20.0 * (1.7 * i as f64).cos()]).collect();
    let training = Training::new(Loss::HINGE, Learner::CrossValidated(2)).bias(true);
    let classifier = training.fit(&inputs.concat(), &labels).unwrap();
    assert_eq!(training_error(&classifier, &inputs, &labels), 0.0);
}

#[test]
fn few_patterns_of_many_features_equal_the_same_in_few() {
    for_all_seeds(8, |rng, seed| {
        let (inputs, labels) = sample(rng, 30, 20, 0.5);
        // Each feature is spread evenly over 5,000, which keeps every inner product.
        let spread = |x: &Vec<f64>| x.iter().map(|x| x / 5000f64.sqrt()).collect::<Vec<_>>().repeat(5000);
        let wide: Vec<Vec<f64>> = inputs.iter().map(spread).collect();
        let learner = [Learner::LeaveOneOut, Learner::CrossValidated(3), Learner::Soft(1e4), Learner::Msp];
        let training = Training::new(random_loss(rng), learner[seed as usize % 4]).bias(seed < 4);
        let [found, expected] = [&wide, &inputs]
            .map(|inputs| training.fit(&inputs.concat(), &labels).map(|fit| fields(&fit, inputs)));
        let is_same = match (&found, &expected) {
            (Ok(found), Ok(expected)) => are_close(found, expected),
            _ => found == Err(Error::NotSeparable) && found == expected,
        };
        (!is_same).then(|| format!("{training:?}: {found:?} against {expected:?}"))
    });
}

#[test]
fn memory_follows_the_patterns_where_they_are_fewer_than_the_features() {
    let folder = Folder::new();
    folder.write("spectrum.csv", format!("eigenvalue,teacher\n{}", "4,1\n1,1\n".repeat(50_000)));
    let script = "ulimit -v 1500000; smc simulate --spectrum spectrum.csv --alpha 0.001 -C 1e4 --trials 1 --format json";
    assert_eq!(folder.shell(script).succeeds().rows()[0]["M"], 100);
}
