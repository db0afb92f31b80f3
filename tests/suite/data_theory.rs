//! The theory of a data set, against resampling and on random problems.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::Value;
use smc_cli::{Approximation, DataTheory, Dataset, Learner, Loss, Observable, Status};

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

#[test]
fn the_forecast_continues_the_curve_and_ends_at_four_times_the_rows() {
    let curve = rows("theory --dataset sample:sonar -C 10 -M 207,208,832");
    assert_close(number(&curve[1], "eps_g"), number(&curve[0], "eps_g"), 1e-3);
    let (last, eps_g) = (&curve[2], number(&curve[2], "eps_g"));
    assert!(last["status"] == "extrapolated" && last["eps_t"].is_null() && curve[0]["eps_g_low"].is_null());
    assert!(eps_g <= number(&curve[1], "eps_g"));
    assert_close(number(last, "eps_g_high") - eps_g, 2.6 * (eps_g * (1.0 - eps_g) / 208.0).sqrt(), 1e-12);
    smc("theory --dataset sample:sonar -M 833").is_refused(&["-M", "832"]);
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
