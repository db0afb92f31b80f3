//! The library as its users call it: the study, its table of parameters, and single trials.

use std::sync::atomic::{AtomicU64, Ordering};

use smc_cli::formats::{self, Format};
use smc_cli::study::{Arguments, Cell, ColumnKind, Command, Host, Parameter, Status, Study};
use smc_cli::{
    Cancellation, Dataset, Error, Learner, Loss, Observable, Precision, Simulation, Spelling, Training,
};

use crate::common::{assert_close, model, number, root, rows, smc};

fn sweep() -> Arguments {
    Arguments::new()
        .with("rule", "wedge")
        .with("delta", [0.3, 2.0])
        .with("C", "1,inf")
        .with("alpha", vec![1, 8])
}

#[test]
fn a_study_gives_the_command_lines_table_and_every_format_reads_back() {
    let table = Study::new(Command::Theory, sweep()).unwrap().run().unwrap();
    let printed = smc("theory --rule wedge --delta 0.3,2 -C 1,inf --alpha 1,8 --format json").stdout;
    assert_eq!(formats::write(&table, Format::Json), printed);
    assert!(
        table.rows().all(|row| row.status() == Some(Status::OK) && *row.cell("bias") == Cell::Switch(false))
    );
    assert_eq!(table.column("delta").unwrap().kind(), ColumnKind::Number);
    for format in [Format::Json, Format::Csv, Format::Tsv] {
        assert_eq!(
            formats::read(formats::write(&table, format).as_bytes()).unwrap().columns(),
            table.columns()
        );
    }
    let request = formats::read(printed.as_bytes()).unwrap().request().unwrap().arguments().unwrap();
    assert_eq!(Study::new(Command::Theory, request).unwrap().run().unwrap().columns(), table.columns());
}

#[test]
fn an_error_names_its_parameter_as_each_front_end_does() {
    let error = Study::new(Command::Theory, Arguments::new().with("per_trial", true)).unwrap_err();
    assert_eq!(error.parameter(), Some("per-trial"));
    assert!(
        error.spelt(Spelling::Flag).starts_with("--per-trial ")
            && error.spelt(Spelling::Keyword).starts_with("per_trial ")
    );
    assert!(
        Study::new(Command::Theory, Arguments::new().with("nosie", 0))
            .unwrap_err()
            .to_string()
            .contains("`noise`")
    );
}

#[test]
fn each_parameter_is_in_the_manual_and_the_help_and_keeps_its_limits() {
    let page = |name: &str| std::fs::read_to_string(root().join(format!("docs/{name}.md"))).unwrap();
    let manual = [page("commands"), page("recipes"), page("data-sets") + &page("data-files")];
    let heart = Arguments::new()
        .with("dataset", smc_cli::formats::load("dataset", "sample:heart", &[], 1 << 30).unwrap());
    for parameter in Parameter::all() {
        let (name, flag) = (parameter.name(), Spelling::Flag.of(parameter.name()));
        let command = *Command::ALL.iter().find(|&&command| parameter.applies_to(command)).unwrap();
        if command == Command::Overlap {
            assert!(manual[1].contains(&format!("`{name}`")));
        } else {
            assert!(
                [" ", "`"].iter().any(|end| manual[if parameter.needs_data_set() { 2 } else { 0 }]
                    .contains(&format!("`{flag}{end}"))),
                "{flag} is not in the manual"
            );
            assert!(
                smc(&format!("{} --help", command.name())).stdout.contains(&format!(" {flag} ")),
                "{flag}"
            );
        }
        let regression = || Arguments::new().with("target", "s");
        let context = match name {
            "delta" => Arguments::new().with("rule", "shifted"),
            "scale" | "N" => Arguments::new().with("kernel", 1),
            "target-noise" => regression(),
            "outliers" | "outlier-noise" | "outlier-gain" => {
                regression().with("outliers", 0.1).with("outlier-noise", 1)
            }
            "huber" => regression().with("loss", "huber"),
            "tube" => regression().with("loss", "insensitive"),
            "quantile" => regression().with("loss", "pinball"),
            "balance" => Arguments::new().with("mixture", 1),
            "rbf-gamma" => heart.clone().with("kernel", "rbf"),
            _ => Arguments::new(),
        };
        for (limit, side) in
            parameter.limits().into_iter().flat_map(|[least, most]| [(least, -1.0), (most, 1.0)])
        {
            Study::new(command, context.clone().with(name, limit)).unwrap();
            let beyond = Study::new(command, context.clone().with(name, limit + side * limit.abs().max(1.0)));
            assert_eq!(beyond.unwrap_err().parameter(), Some(name));
        }
    }
}

#[derive(Default)]
struct Counting {
    expected: AtomicU64,
    done: AtomicU64,
    stop_after: u64,
    cancellation: Cancellation,
}

impl Host for Counting {
    fn cancellation(&self) -> Cancellation {
        self.cancellation.clone()
    }

    fn expect(&self, steps: u64) {
        self.expected.fetch_add(steps, Ordering::Relaxed);
    }

    fn advance(&self) {
        if self.done.fetch_add(1, Ordering::Relaxed) + 1 == self.stop_after {
            self.cancellation.cancel();
        }
    }
}

#[test]
fn a_host_hears_of_every_step_and_can_stop_the_work() {
    let sampled = || sweep().with("N", 10).with("trials", 20);
    let rule = Arguments::new().with("noise", "0:0.4:40");
    for (command, arguments) in [
        (Command::Theory, sweep()),
        (Command::Simulate, sampled()),
        (Command::Check, sampled()),
        (Command::Stabilities, sampled()),
        (Command::Rule, rule),
    ] {
        let (study, host) = (Study::new(command, arguments).unwrap(), Counting::default());
        study.run_on(&host).unwrap();
        assert_eq!(host.expected.into_inner(), host.done.into_inner(), "{command:?}");
        let stopped = study.run_on(&Counting { stop_after: 1, ..Counting::default() });
        assert!(matches!(stopped, Err(Error::Model(smc_core::Error::Cancelled))), "{command:?}");
    }
}

#[test]
fn a_trials_set_teacher_and_weights_give_its_outcome() {
    let model = model("shifted:0.5", 2.0).to_builder().bias(true).build().unwrap();
    let simulation = Simulation::new(&model, 30, 3.0, &[Learner::Soft(2.0)]).unwrap().seed(4);
    let (set, outcome) = (simulation.training_set(0).unwrap(), simulation.run(1).unwrap().remove(0));
    let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
    assert_eq!(set.data.shape(), (90, 30));
    assert!(
        (0..90).all(|i| model.rule().label(dot(set.data.pattern(i), &set.teacher)) == set.data.labels()[i])
    );
    let own = Training::new(model.loss(), Learner::Soft(2.0)).bias(true).train(&set.data).unwrap();
    for classifier in [simulation.classifiers(0).unwrap().remove(0).unwrap(), own] {
        let (w, predicted) = (&classifier.weights, classifier.predict(set.data.inputs()).unwrap());
        assert_close(
            dot(w, &set.teacher) / (30.0 * dot(w, w)).sqrt(),
            outcome.get(Observable::R).unwrap().mean,
            1e-5,
        );
        let errors =
            predicted.iter().zip(set.data.labels()).filter(|(predicted, label)| predicted != label).count();
        assert_eq!(errors as f64 / 90.0, outcome.get(Observable::EpsT).unwrap().mean);
    }
}

#[test]
fn the_tolerance_and_the_effort_can_be_set() {
    let data = Simulation::new(&model("wedge:2", 1.0), 40, 5.0, &[]).unwrap().training_set(0).unwrap().data;
    let train =
        |precision| Training::new(Loss::HINGE, Learner::Soft(100.0)).precision(precision).train(&data);
    let [loose, tight] =
        [1e-2, 1e-12].map(|tolerance| train(Precision::default().tolerance(tolerance).unwrap()).unwrap().gap);
    assert!(tight <= 1e-12 && (1e-8..=1e-2).contains(&loose), "{loose} {tight}");
    assert!(matches!(
        train(Precision::default().effort(0.001).unwrap()),
        Err(smc_core::Error::NotConverged(_))
    ));
    assert!(Precision::default().tolerance(0.0).is_err());
}

#[test]
fn a_weight_is_the_pattern_that_many_times() {
    let data = Simulation::new(&model("sandwich:2", 1.0), 8, 6.0, &[]).unwrap().training_set(0).unwrap().data;
    let weights: Vec<f64> = (0..48).map(|i| f64::from(i % 4)).collect();
    let copies: Vec<usize> = (0..48).flat_map(|i| vec![i; i % 4]).collect();
    let labels: Vec<f64> = copies.iter().map(|&i| data.labels()[i]).collect();
    let repeated =
        Dataset::new(copies.iter().flat_map(|&i| data.pattern(i)).copied().collect(), (72, 8), &labels)
            .unwrap();
    let weighted = data.with_weights(&weights).unwrap();
    for loss in [Loss::HINGE, Loss::slack(1.5).unwrap(), Loss::SQUARED_HINGE, Loss::Logistic, Loss::Square] {
        for (c, has_bias) in [0.0, 1e-20, 0.01, 3.0, 1e15].into_iter().flat_map(|c| [(c, false), (c, true)]) {
            let training = Training::new(loss, Learner::Soft(c)).bias(has_bias);
            let [found, expected] = [&weighted, &repeated].map(|data| training.train(data).unwrap());
            let size = expected.weights.iter().fold(0.0, |most: f64, w| most.max(w.abs()));
            assert!(
                found.weights.iter().zip(&expected.weights).all(|(a, b)| (a - b).abs() <= 1e-3 * size),
                "{loss} at {c}"
            );
            assert!((found.bias - expected.bias).abs() < 1e-3 && found.duals[0] == 0.0, "{loss} at {c}");
        }
    }
    assert!(Dataset::new(vec![1.0; 6], (2, 2), &[1.0, -1.0]).is_err());
}

#[test]
fn the_balanced_error_is_the_mean_over_the_classes() {
    let model = "--rule shifted:0.8 --bias --alpha 3";
    let data = "--dataset sample:wdbc -M 60";
    for line in [
        format!("theory {model}"),
        format!("simulate {model} -N 30 --trials 9"),
        format!("theory {data}"),
        format!("simulate {data} --trials 9"),
    ] {
        let [balanced, positive, negative, all] =
            ["balanced_error", "eps_pos", "eps_neg", "eps_g"].map(|name| number(&rows(&line)[0], name));
        assert!((balanced - 0.5 * (positive + negative)).abs() < 1e-14 && balanced > all + 0.005, "{line}");
    }
    let judged = rows(&format!("check {model} --trials 40 --judge balanced_error"));
    assert_eq!([&judged[4]["observable"], &judged[4]["verdict"]], ["balanced_error", "agree"]);
}
