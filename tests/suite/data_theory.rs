//! The theory of a data set, against resampling and on random problems.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::Value;
use smc_cli::study::{self, Arguments, Command, Study, Table};
use smc_cli::{Approximation, Axes, DataTheory, Dataset, Figure, Learner, Loss, Observable, Status};

use crate::common::{Folder, Rng, assert_close, for_all_seeds, log_uniform, number, rows, sample, smc};

const SAMPLES: [&str; 4] = ["wdbc", "sonar", "heart", "digits --positive 8 --negative 3"];

#[test]
fn check_agrees_on_the_samples() {
    let of_sample =
        |name| rows(&format!("check --dataset sample:{name} --loss hinge,logistic -C 1,100 -M 50,150"));
    let verdicts: Vec<Value> = SAMPLES.into_iter().flat_map(of_sample).collect();
    let agreeing = verdicts.iter().filter(|row| row["verdict"] == "agree").count();
    assert!(verdicts.len() == 128 && agreeing >= 122, "{agreeing}");
}

#[test]
fn check_catches_a_c_that_is_ten_times_off() {
    let folder = Folder::new();
    for (name, c) in [("wdbc", 10), ("sonar", 1), ("heart", 1)] {
        folder.smc(&format!("simulate --dataset sample:{name} -C {c} -M 50,150 -o mine.csv")).succeeds();
        folder.smc(&format!("check --dataset sample:{name} --data mine.csv --plot mine.svg")).succeeds();
        assert_eq!(
            folder.smc(&format!("check --dataset sample:{name} --data mine.csv -C {c}0")).code,
            1,
            "{name}"
        );
    }
    folder.smc("check --data mine.csv").is_refused(&["--dataset"]);
}

#[test]
fn an_undetermined_bias_is_said_so_and_avoided() {
    let digits = "--dataset sample:digits --positive 8 --negative 3 -M 150";
    for row in rows(&format!("check {digits} -C 0.01")) {
        assert!(row["status"] == "bias-undetermined" && row["verdict"] == "inconclusive", "{row}");
    }
    let curve = rows(&format!("theory {digits} -C opt,0.5,2,10,50,1000"));
    assert!(
        curve[0]["status"] == "ok"
            && curve.iter().all(|row| number(&curve[0], "eps_g") <= number(row, "eps_g") + 2e-6)
    );
}

#[test]
fn per_row_finds_wrong_labels_and_matches_the_frequencies() {
    let (folder, text) = (Folder::new(), String::from_utf8(sample("wdbc.csv")).unwrap());
    let is_flipped = |line: usize| line % 28 == 5;
    let flip = |(line, number): (&str, usize)| match line.rsplit_once(',').unwrap() {
        (start, label) if is_flipped(number) => {
            format!("{start},{}\n", if label == "benign" { "malignant" } else { "benign" })
        }
        _ => format!("{line}\n"),
    };
    folder.write("flipped.csv", text.lines().zip(1..).map(flip).collect::<String>());
    let by_row = |command: &str| {
        folder
            .smc(&format!("{command} --dataset flipped.csv -C 10 -M 100 --per-row --format json"))
            .succeeds()
            .rows()
    };
    let (mut theory, simulated) = (by_row("theory"), by_row("simulate --trials 1000"));
    let square: f64 = theory
        .iter()
        .zip(&simulated)
        .map(|(a, b)| (number(a, "p_error") - number(b, "p_error")).powi(2))
        .sum();
    assert!(theory.len() == 569 && (square / 569.0).sqrt() < 0.02);
    theory.sort_by(|a, b| number(b, "p_error").total_cmp(&number(a, "p_error")));
    assert!(theory[..30].iter().filter(|row| is_flipped(number(row, "line") as usize)).count() >= 19);
}

fn theory_of(name: &str, bytes: &[u8], arguments: Arguments) -> Table {
    let data = smc_cli::formats::load("dataset", name, bytes, 1 << 30).unwrap();
    Study::new(Command::Theory, arguments.with("dataset", data)).unwrap().run().unwrap()
}

fn statuses(table: &Table) -> Vec<&'static str> {
    table.rows().filter_map(|row| row.status().map(study::Status::name)).collect()
}

#[test]
fn the_forecast_lies_between_the_two_errors_and_ends_at_four_times_the_rows() {
    let curve =
        theory_of("sample:heart", &[], Arguments::new().with("C", 10.0).with("M", "216,269,270,1080"));
    let at = |row: usize, name: &str| curve.rows().nth(row).unwrap().number(name);
    let (test, training) = (at(0, "eps_g").unwrap(), at(0, "eps_t").unwrap());
    for (row, size) in [(2, 270.0f64), (3, 1080.0)] {
        let expected = test - 0.5 * (test - training) * (1.0 - (216.0 / size).powf(0.6));
        let half_width = 1.6 * (expected * (1.0 - expected) / 270.0).sqrt() + 1.0 / 270.0;
        assert!(training < expected && expected < test && at(row, "eps_t").is_none());
        assert_close(at(row, "eps_g").unwrap(), expected, 1e-12);
        assert_close(at(row, "eps_g_low").unwrap(), expected - half_width, 1e-12);
        assert_close(at(row, "eps_g_high").unwrap(), expected + half_width, 1e-12);
        assert_eq!([at(row, "from_M"), at(row, "from_eps_g")], [Some(216.0), Some(test)]);
    }
    assert!(statuses(&curve) == ["ok", "ok", "extrapolated", "extrapolated"] && at(1, "eps_g_low").is_none());
    let alone = theory_of("sample:heart", &[], Arguments::new().with("C", 10.0).with("M", "1080"));
    assert_close(alone.rows().next().unwrap().number("eps_g").unwrap(), at(3, "eps_g").unwrap(), 1e-5);
    smc("theory --dataset sample:sonar -M 833").is_refused(&["-M", "832"]);
}

#[test]
fn a_picture_draws_the_forecast_on_from_its_base() {
    let curve = theory_of("sample:heart", &[], Arguments::new().with("M", "50,269,300,1000"));
    for (x, unit) in [("M", 1.0), ("alpha", 13.0)] {
        let drawn = Figure::of(&[&curve], &Axes::default().x(x).y("eps_g")).unwrap().to_table();
        let point =
            |row: study::Row| ((unit * row.number("x").unwrap()).round(), row.number("y_low").is_some());
        let expected =
            [(50.0, false), (216.0, false), (269.0, false), (216.0, true), (300.0, true), (1000.0, true)];
        assert_eq!(drawn.rows().map(point).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn the_samples_pass_the_self_test_on_a_default_grid_that_ends_at_the_base() {
    for (name, base) in [("sample:wdbc", 455.0), ("sample:sonar", 166.0), ("sample:heart", 216.0)] {
        let curves =
            theory_of(name, &[], Arguments::new().with("C", "10,300").with("loss", "hinge,logistic"));
        assert!(!statuses(&curves).contains(&"approximate"), "{name}: {:?}", curves.warnings());
        assert_eq!(curves.rows().last().unwrap().number("M"), Some(base));
    }
}

/// 50 towns of four rows each, which decide the label, and a column of noise.
fn towns(seed: u64) -> String {
    let mut rng = Rng::seed_from_u64(seed);
    let row = |i: usize| format!("t{},{},{}\n", i % 50, rng.sample::<f64, _>(StandardNormal), i % 2);
    (0..200).map(row).fold("town,x,label\n".into(), |text: String, row| text + &row)
}

#[test]
fn the_self_test_catches_rare_categories_however_the_theory_is_asked() {
    let cases = [("30", "50,100"), ("30", "100"), ("opt", "100"), ("1000", "70")];
    for ((c, sizes), seed) in cases.into_iter().flat_map(|case| (0..3).map(move |seed| (case, seed))) {
        let table =
            theory_of("towns.csv", towns(seed).as_bytes(), Arguments::new().with("C", c).with("M", sizes));
        assert!(statuses(&table).iter().all(|&status| status == "approximate"), "{c}, {sizes}, {seed}");
        let warnings: Vec<String> = table.warnings().iter().map(ToString::to_string).collect();
        assert!(
            warnings.iter().any(|text| text.contains("training gives 0.") && text.contains("`simulate`"))
        );
        assert!(!warnings.iter().any(|text| text.contains("kernel")));
    }
    let arguments = Arguments::new().with("C", 30.0).with("M", "100").with("per-row", true);
    assert_eq!(statuses(&theory_of("towns.csv", towns(0).as_bytes(), arguments)), ["approximate"; 200]);
}

#[test]
fn a_forecast_from_a_failed_theory_is_approximate() {
    // With two rows to a town, a fifth of them are still alone at 0.8n.
    let pairs = towns(0).lines().take(101).collect::<Vec<_>>().join("\n");
    let table = theory_of("towns.csv", pairs.as_bytes(), Arguments::new().with("C", 100.0).with("M", "300"));
    assert_eq!(statuses(&table), ["approximate"]);
    assert!(table.warnings().iter().any(|warning| warning.to_string().starts_with("M = 80, C = 100")));
    // With four, the miss at 0.8n is slight, and shows only because that at M = 50 has called for more trials.
    let table =
        theory_of("towns.csv", towns(0).as_bytes(), Arguments::new().with("C", 30.0).with("M", "50,100,400"));
    assert_eq!(statuses(&table), ["approximate"; 3]);
}

#[test]
fn a_failed_theory_disagrees_with_resampling_but_does_not_condemn_a_users_curve() {
    let (folder, point) = (Folder::new(), "--dataset towns.csv -C 30 -M 50,100");
    folder.write("towns.csv", towns(0));
    let [one, three] =
        [1, 3].map(|threads| folder.smc(&format!("theory {point} --threads {threads}")).stderr);
    assert!(one == three && one.contains("approximate"), "{one}");
    assert_eq!(folder.smc(&format!("check {point}")).code, 1);
    folder.smc(&format!("simulate {point} -o mine.csv")).succeeds();
    let judged = folder.smc("check --dataset towns.csv --data mine.csv --format json").succeeds().rows();
    assert!(judged[0]["verdict"] == "inconclusive" && judged[0]["status"] == "approximate");
}

#[test]
fn a_few_tests_that_all_pass_are_no_disagreement() {
    for seed in 0..4 {
        rows(&format!("check --dataset sample:wdbc --loss logistic -C 30 -M 568 --trials 12 --seed {seed}"));
    }
}

#[test]
fn what_a_data_set_does_not_take_is_refused() {
    let cases = [
        ("theory -C inf", "simulate"),
        ("theory -C 0", "simulate"),
        ("check --learner msp", "simulate"),
        ("check -C loo", "simulate"),
        ("theory --learner bayes", "teacher"),
        ("theory --rule wedge:1", "--rule"),
        ("theory --noise 0.1", "--noise"),
        ("theory --kernel 0.5,0.5", "rbf:G"),
        ("theory --kernel rbf", "--rbf-gamma"),
        ("theory --weight 0", "--weight"),
        ("simulate -N 10", "-N"),
        ("simulate -M 270", "270 rows"),
        ("theory --bias --no-bias", "contradicts"),
        ("theory --per-row --approximation gaussian", "cavity"),
        ("stabilities", "--dataset"),
    ];
    for (command, words) in cases {
        smc(&format!("{command} --dataset sample:heart")).is_refused(&[words]);
    }
    for flag in ["-M 5", "--label y", "--per-row"] {
        smc(&format!("theory {flag}")).is_refused(&["--dataset"]);
    }
}

/// Two clusters with features that are correlated, skewed, and perhaps more than the rows.
fn random_data(rng: &mut Rng) -> Dataset {
    let (count, width) = (rng.random_range(40..120), log_uniform(rng, 1.0, 150.0) as usize);
    let (share, distance, is_skewed) =
        (rng.random_range(0.15..0.5), rng.random_range(0.0..2.0), rng.random::<bool>());
    let labels: Vec<f64> =
        (0..count).map(|i| if (i as f64) < share * count as f64 { 1.0 } else { -1.0 }).collect();
    let mut inputs = Vec::new();
    for label in &labels {
        let common: f64 = rng.sample(StandardNormal);
        let mut entry =
            |j: usize| common + rng.sample::<f64, _>(StandardNormal) + label * distance / (1 + j) as f64;
        inputs.extend((0..width).map(&mut entry).map(|x| if is_skewed { (0.5 * x).exp() } else { x }));
    }
    Dataset::new(inputs, (count, width), &labels).unwrap().standardised().unwrap()
}

#[test]
fn both_theories_converge_on_random_data_whatever_the_start() {
    for_all_seeds(60, |rng, seed| {
        let data = random_data(rng);
        let loss = [
            Loss::HINGE,
            Loss::HINGE,
            Loss::SQUARED_HINGE,
            Loss::Logistic,
            Loss::Square,
            Loss::slack(1.5).unwrap(),
        ][rng.random_range(0..6)];
        let approximation = if seed % 3 == 0 { Approximation::Gaussian } else { Approximation::Cavity };
        let theory = DataTheory::new(&data, loss)
            .bias(rng.random_bool(0.7))
            .approximation(approximation)
            .parallel(false);
        let (learner, last) = (Learner::Soft(log_uniform(rng, 1e-2, 1e4)), data.shape().0 - 1);
        let sizes = [8, rng.random_range(8..last), last];
        let context = format!("{:?}, {loss}, {approximation:?}, {learner:?}", data.shape());
        for (size, warm) in sizes.into_iter().zip(theory.curve(learner, &sizes).unwrap()) {
            match (warm, theory.predict(learner, size)) {
                (Ok(warm), Ok(cold)) => {
                    let miss = |own: &Observable| {
                        (warm.get(*own).unwrap_or(0.0) - cold.get(*own).unwrap_or(0.0)).abs()
                    };
                    if warm.status == Status::Ok && Observable::ALL.iter().any(|own| miss(own) > 1e-5) {
                        return Some(format!(
                            "{context}, M = {size}: {:?} or {:?}",
                            warm.observables, cold.observables
                        ));
                    }
                }
                (Err(error), _) | (_, Err(error)) => return Some(format!("{context}: {error}")),
            }
        }
        None
    });
}

/// Tables on which many rows lie exactly on the hinge's margin.
fn degenerate_data(rng: &mut Rng, kind: u64) -> Dataset {
    let (count, noise) = (rng.random_range(100..400), rng.random_range(0.08..0.3));
    let (mut inputs, mut labels) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let (flag, is_flipped) = (rng.random_bool(0.5), rng.random_bool(noise));
        let label = if kind == 1 { is_flipped } else { flag != is_flipped };
        let mut skewed = |scale: f64| -scale * (1.0 + f64::from(label)) * (1.0 - rng.random::<f64>()).ln();
        let (amount, category) = (skewed(2.0), (8.0 * rng.random::<f64>().powi(4)).floor());
        match kind {
            // A yes/no column nearly decides, beside a number and some rare categories.
            0 => inputs.extend(
                [f64::from(flag), amount]
                    .into_iter()
                    .chain((1..8).map(|j| f64::from(category == f64::from(j)))),
            ),
            // Unequal classes, and a few small integers that say little.
            1 => inputs.extend([amount.floor(), category, f64::from(flag)]),
            // Few distinct rows.
            _ => inputs.extend([f64::from(flag), (0.3 * amount).floor()]),
        }
        labels.push(if label { 1.0 } else { -1.0 });
    }
    let width = inputs.len() / count;
    Dataset::new(inputs, (count, width), &labels).unwrap().standardised().unwrap()
}

#[test]
fn the_hinge_converges_where_many_rows_lie_on_the_margin() {
    for_all_seeds(18, |rng, seed| {
        let data = degenerate_data(rng, seed % 3);
        let (theory, rows) = (DataTheory::new(&data, Loss::HINGE).parallel(false), data.shape().0);
        let sizes = [10, 20, 30, 45, 70, 4 * rows / 5, rows - 1, 2 * rows];
        let mut curve = theory.curve(Learner::Soft(1.0), &sizes).unwrap();
        curve.push(theory.predict(Learner::Optimal, rng.random_range(10..rows)));
        curve.into_iter().find_map(|found| match found {
            // A residual of exactly 0 would be one that was not measured.
            Ok(found) => (!(0.0 < found.residual && found.residual <= 1e-7)).then(|| format!("{found:?}")),
            Err(error) => Some(error.to_string()),
        })
    });
}

#[test]
fn where_one_column_pins_the_hinge_the_theory_gives_the_resampled_error() {
    let data = degenerate_data(&mut Rng::seed_from_u64(3), 0);
    let (learner, size) = (Learner::Soft(1.0), 4 * data.shape().0 / 5);
    let resampled = smc_cli::Resampling::new(&data, Loss::HINGE).run(size, &[learner], 400).unwrap();
    let theory = DataTheory::new(&data, Loss::HINGE).predict(learner, size).unwrap();
    assert!((theory.eps_g() - resampled[0].get(Observable::EpsG).unwrap().mean).abs() < 0.01);
    // The rows that the column puts exactly on the margin count as support vectors, in both.
    let support = resampled[0].get(Observable::SvFraction).unwrap().mean;
    assert_close(theory.get(Observable::SvFraction).unwrap(), support, 0.1);
}

#[test]
fn a_constant_classifier_has_a_measured_residual() {
    let inputs: Vec<f64> = (0..600).map(|i| f64::from(i * i).sin()).collect();
    let labels: Vec<f64> = (0..300).map(|i| if i % 5 == 0 { 1.0 } else { -1.0 }).collect();
    let data = Dataset::new(inputs, (300, 2), &labels).unwrap().standardised().unwrap();
    for approximation in [Approximation::Cavity, Approximation::Gaussian] {
        let theory = DataTheory::new(&data, Loss::HINGE).approximation(approximation);
        let found = theory.predict(Learner::Soft(1.0), 200).unwrap();
        assert!(
            found.status == Status::Constant && 0.0 < found.residual && found.residual <= 1e-7,
            "{found:?}"
        );
        assert_close(found.eps_g(), 0.2, 1e-9);
    }
}

#[test]
fn a_row_of_zeros_is_half_an_error_in_either_class() {
    let mut inputs: Vec<f64> = (0..120).map(|i| f64::from(i * i).sin()).collect();
    inputs[..4].fill(0.0);
    let data = Dataset::new(inputs, (60, 2), &[1.0, -1.0].repeat(30)).unwrap();
    for loss in [Loss::HINGE, Loss::Logistic] {
        let found = DataTheory::new(&data, loss).bias(false).predict(Learner::Soft(1.0), 30).unwrap();
        assert_eq!(found.error_by_row[..2], [0.5, 0.5], "{loss}");
    }
}

#[test]
fn an_objectives_class_weight_is_a_weight_on_its_rows_and_its_l1_penalty_is_refused() {
    let (data, learner) = (random_data(&mut Rng::seed_from_u64(1)), Learner::Soft(1.0));
    let objective = smc_core::Objective { weight: 3.0, bias: true, ..Default::default() };
    let weights: Vec<f64> = data.labels().iter().map(|&label| objective.class_weight(label)).collect();
    let weighted = data.clone().with_weights(&weights).unwrap();
    for approximation in [Approximation::Cavity, Approximation::Gaussian] {
        let [by_class, by_row] =
            [DataTheory::with_objective(&data, objective), DataTheory::new(&weighted, Loss::HINGE)]
                .map(|theory| theory.approximation(approximation).predict(learner, 30).unwrap());
        assert_eq!(by_class, by_row);
    }
    let lasso = DataTheory::with_objective(&data, smc_core::Objective { l1: 1.0, ..objective });
    assert!(lasso.predict(learner, 30).unwrap_err().to_string().contains("L1"));
}

#[test]
fn no_digit_depends_on_the_threads() {
    let run = |threads| {
        smc(&format!("theory --dataset sample:digits --positive 1,7 -M 300 --format csv --threads {threads}"))
            .succeeds()
            .stdout
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn the_search_for_c_succeeds_on_random_data() {
    for_all_seeds(12, |rng, seed| {
        let (data, loss) = (random_data(rng), if seed % 4 == 0 { Loss::SQUARED_HINGE } else { Loss::HINGE });
        let (theory, size) =
            (DataTheory::new(&data, loss).parallel(false), rng.random_range(8..data.shape().0));
        match theory
            .predict(Learner::Optimal, size)
            .and_then(|best| Ok((best, theory.predict(Learner::Soft(30.0), size)?)))
        {
            Ok((best, other)) => (other.status == Status::Ok && best.eps_g() > other.eps_g() + 1e-3)
                .then(|| format!("{:?}", best.c)),
            Err(error) => Some(format!("{:?}: {error}", data.shape())),
        }
    });
}
