//! Seeded property tests: whatever comes in, the answer is a value or an error, and never NaN.
//!
//! Refusing everything would meet that, so each test also demands values for a share of its requests.

use std::cell::RefCell;
use std::collections::HashMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{TestCaseResult, TestRunner};
use smc_cli::study::{Arguments, Command, Study};
use smc_cli::{Check, Effort, Recipe, formats};
use smc_core::{
    Activation, Block, Channel, Dataset, Inputs, Kernel, Learner, Loss, Model, ModelBuilder, Observable,
    RandomFeatures, Rule, Spectrum,
};
use smc_replica::{Approximation, DataTheory, Theory};
use smc_sim::{Resampling, Simulation, Solver, Training};

use crate::common::{Folder, Run, root, sample, seeded, seeds};

/// With fewer requests of a kind, the generator has all but lost it.
const FEWEST_REQUESTS: usize = 10;

/// For each kind of request, whether each got a value.
#[derive(Default)]
struct Tally(RefCell<HashMap<&'static str, Vec<bool>>>);

impl Tally {
    fn note(&self, kinds: &[&'static str], has_value: bool) {
        kinds.iter().for_each(|kind| self.0.borrow_mut().entry(kind).or_default().push(has_value));
    }

    /// Exit 0 and 1 bring a value, and 2 and 3 are errors.
    fn note_run(&self, kind: &'static str, run: &Run) -> TestCaseResult {
        prop_assert!((0..=3).contains(&run.code) && !run.stdout.contains("NaN"), "{run:#?}");
        self.note(&[kind], run.code < 2);
        Ok(())
    }

    #[track_caller]
    fn demand(&self, kinds: &[&'static str], share: f64) {
        for kind in kinds {
            let requests = self.0.borrow().get(kind).cloned().unwrap_or_default();
            let (values, count) = (requests.iter().filter(|&&has_value| has_value).count(), requests.len());
            println!("{kind}: {values} of {count}");
            assert!(
                count >= FEWEST_REQUESTS && values as f64 >= share * count as f64,
                "{kind}: only {values} of {count} requests got a value"
            );
        }
    }
}

#[track_caller]
fn for_all<S: Strategy>(cases: u64, requests: S, test: impl Fn(S::Value, &Tally) -> TestCaseResult) -> Tally {
    let (tally, mut runner) = (Tally::default(), TestRunner::new(seeded(seeds(cases).end as u32)));
    if let Err(failure) = runner.run(&requests, |request| test(request, &tally)) {
        panic!("{failure}");
    }
    tally
}

fn is_share(value: f64) -> bool {
    (0.0..=1.0).contains(&value)
}

fn awkward() -> impl Strategy<Value = f64> + Clone {
    let extremes = vec![
        0.0,
        -0.0,
        -1.0,
        1.0,
        2.0,
        0.5,
        1e-300,
        1e-30,
        1e-9,
        29.0,
        1e9,
        1e30,
        1e300,
        f64::INFINITY,
        f64::NAN,
    ];
    prop_oneof![3 => 0.01..3.0, 1 => select(extremes)]
}

fn learner() -> impl Strategy<Value = Learner> {
    let others = vec![
        Learner::Optimal,
        Learner::Msp,
        Learner::Bayes,
        Learner::Gibbs,
        Learner::CrossValidated(0),
        Learner::CrossValidated(2),
        Learner::LeaveOneOut,
    ];
    prop_oneof![2 => awkward().prop_map(Learner::Soft), 1 => select(others)]
}

fn loss() -> impl Strategy<Value = Loss> {
    prop_oneof![
        select(vec![Loss::HINGE, Loss::SQUARED_HINGE, Loss::Logistic, Loss::Square]),
        awkward().prop_map(|k| Loss::slack(1.0 + k).unwrap_or_default())
    ]
}

const MODELS: [&str; 10] = [
    "isotropic",
    "blocks",
    "kernel",
    "named kernel",
    "features",
    "probit",
    "logit",
    "clusters",
    "weight",
    "l1",
];

/// Those of `MODELS` that this one is.
fn kinds(model: &Model) -> Vec<&'static str> {
    let inputs = match model.inputs() {
        Inputs::Isotropic => "isotropic",
        Inputs::Anisotropic(_) => "blocks",
        Inputs::Kernel(kernel) => kernel.name().map_or("kernel", |_| "named kernel"),
        _ => "features",
    };
    let channel = match model.channel() {
        Channel::Probit { .. } => "probit",
        Channel::Logit { .. } => "logit",
        Channel::Clusters { .. } => "clusters",
        _ => "sharp",
    };
    let options = [("weight", model.class_weight(1.0) != model.class_weight(-1.0)), ("l1", model.l1() > 0.0)];
    options.into_iter().filter(|option| option.1).map(|option| option.0).chain([inputs, channel]).collect()
}

fn inputs() -> impl Strategy<Value = Inputs> {
    let activations = select(vec![Activation::Relu, Activation::Erf, Activation::Tanh, Activation::Sign]);
    (prop::array::uniform8(awkward()), activations, 0..9).prop_map(|(x, activation, kind)| {
        let blocks = || {
            let part = x[0] / (x[0] + x[1]);
            Spectrum::from_blocks(&[Block::new(part, x[2], x[3])?, Block::new(1.0 - part, x[4], x[5])?])
        };
        let polynomial = || Kernel::new(&x[..2])?.with_teacher(&x[2..5])?.with_scale(1 + x[5] as usize % 2);
        let inputs = match kind {
            0 => blocks().map(Inputs::Anisotropic),
            1 => Spectrum::from_eigenvalues(&x[..4], &x[4..]).map(Inputs::Anisotropic),
            2 => polynomial().map(Inputs::Kernel),
            3 => Kernel::rbf(x[0]).map(Inputs::Kernel),
            4 => Ok(Inputs::Kernel(if x[0] < 1.0 { Kernel::arccos() } else { Kernel::ntk() })),
            5 => RandomFeatures::new(x[0], activation).map(Inputs::Features),
            _ => Ok(Inputs::Isotropic),
        };
        inputs.unwrap_or_default()
    })
}

fn channel() -> impl Strategy<Value = Channel> {
    (awkward(), awkward(), 0..6).prop_map(|(strength, balance, kind)| {
        let channel = match kind {
            0 => Channel::probit(strength),
            1 => Channel::logit(strength),
            2 => Channel::clusters(strength, balance / 3.0),
            _ => Ok(Channel::Sharp),
        };
        channel.unwrap_or_default()
    })
}

/// Each part is taken if it combines with those before, so that most cases reach the solvers.
fn model() -> impl Strategy<Value = Model> {
    let wanted = prop::array::uniform8(prop::bool::weighted(0.4));
    (loss(), inputs(), channel(), prop::array::uniform7(awkward()), wanted).prop_map(
        |(loss, inputs, channel, x, [rule, noise, gap, bias, weight, l1, sparsity, lasso])| {
            let mut model = Model::builder().loss(loss).inputs(inputs).build().unwrap();
            let mut keep = |is_wanted: bool, change: &dyn Fn(ModelBuilder) -> ModelBuilder| {
                model =
                    change(model.to_builder()).build().ok().filter(|_| is_wanted).unwrap_or(model.clone());
            };
            keep(true, &|builder| builder.channel(channel));
            keep(rule, &|builder| builder.rule(Rule::from_roots(&[x[0], -x[1]]).unwrap_or_default()));
            keep(noise, &|builder| builder.noise(0.2 * x[2]));
            keep(gap, &|builder| builder.gap(0.5 * x[3]));
            keep(bias, &|builder| builder.bias(true));
            keep(weight, &|builder| builder.weight(x[4]));
            keep(l1, &|builder| builder.l1(if lasso { 1.0 } else { x[5] / 3.0 }));
            keep(sparsity, &|builder| builder.sparsity(x[6] / 3.0));
            model
        },
    )
}

/// Rows and their labels. A column may have an awkward scale or offset, or only a few values.
fn data_set() -> impl Strategy<Value = (Vec<f64>, Vec<f64>)> {
    let column = (awkward(), prop_oneof![3 => Just(0.0), 1 => awkward()], any::<bool>());
    let row = (prop::array::uniform4(-2.0..2.0f64), -2.0..2.0f64);
    (prop::collection::vec(column, 1..=4), prop::collection::vec(row, 0..40)).prop_map(|(columns, rows)| {
        let cell = |(&(scale, offset, is_rounded), x): (&(f64, f64, bool), f64)| {
            offset + scale * if is_rounded { x.round() } else { x }
        };
        let inputs = rows.iter().flat_map(|row| columns.iter().zip(row.0).map(cell)).collect();
        (inputs, rows.iter().map(|(x, noise)| (x[0] + noise).signum()).collect())
    })
}

/// The text with one digit changed, which mostly leaves it valid, or with worse done to it.
fn damaged(text: String) -> impl Strategy<Value = String> {
    let (whole, digits) =
        (text.clone(), text.match_indices(char::is_numeric).map(|digit| digit.0).collect::<Vec<_>>());
    let changed = (select(digits), 0..10)
        .prop_map(move |(at, digit)| format!("{}{digit}{}", &whole[..at], &whole[at + 1..]));
    prop_oneof![1 => changed, 2 => spliced(text)]
}

/// The text with a few stretches cut out or replaced.
fn spliced(text: String) -> impl Strategy<Value = String> {
    let scraps = select(vec![
        "", "", "0", "-1", "nan", "inf", "1e999", "\"", "[", "]", "{", "\n", ",", "=", "é", "\0", "null",
        "true",
    ]);
    prop::collection::vec((0..text.chars().count(), 0..6usize, scraps), 1..3).prop_map(move |edits| {
        let mut characters: Vec<char> = text.chars().collect();
        for (at, length, scrap) in edits {
            let at = at.min(characters.len());
            characters.splice(at..(at + length).min(characters.len()), scrap.chars());
        }
        characters.into_iter().collect()
    })
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(root().join("tests/fixtures").join(name)).unwrap()
}

#[test]
fn the_theory() {
    let requests = (model(), learner(), awkward(), prop::array::uniform3(awkward()));
    let tally = for_all(400, requests, |(model, learner, alpha, x), tally| {
        let eps_g = model.generalization_error(x[0], x[1], x[2]);
        prop_assert!(is_share(eps_g) || !x.iter().all(|x| x.is_finite()), "{eps_g}");
        let prediction = Theory::new(&model).and_then(|theory| theory.predict(learner, alpha));
        tally.note(&kinds(&model), prediction.is_ok());
        if let Ok(prediction) = prediction {
            prop_assert!(is_share(prediction.eps_g()) && prediction.residual < 1e-7, "{prediction:?}");
            let law = prediction.stabilities;
            prop_assert!(law.is_none_or(|law| is_share(law.cdf(x[0])) && law.density(x[0]) >= 0.0));
        }
        let Ok(theory) = Theory::new(&model) else { return Ok(()) };
        // Random labels are the hardest to separate, and they are up to twice the number of features.
        let blocks = model.blocks().unwrap();
        let features: f64 = blocks.iter().filter(|block| block.trace() > 0.0).map(Block::size).sum();
        match theory.alpha_msp() {
            Ok(alpha) => prop_assert!(alpha >= 2.0 * features * (1.0 - 1e-9), "{alpha}"),
            Err(smc_core::Error::NotConverged(_)) => {}
            Err(error) => prop_assert!(model.admits(Learner::Msp).is_err(), "{error}"),
        }
        prop_assert!(theory.asymptote(x[0]).ok().is_none_or(|asymptote| is_share(asymptote.eps_g)));
        Ok(())
    });
    tally.demand(&MODELS, 0.4);
}

#[test]
fn the_simulator() {
    let sizes = (prop_oneof![1 => 0..3usize, 5 => 3..9usize], prop_oneof![1 => Just(0), 9 => 1..3usize]);
    let requests = (model(), learner(), awkward(), sizes);
    let tally = for_all(400, requests, |(model, learner, alpha, (dimension, trials)), tally| {
        let summaries = Simulation::new(&model, dimension, alpha, &[learner])
            .and_then(|simulation| simulation.memory_limit(1 << 19)?.run(trials));
        tally.note(&kinds(&model), summaries.as_ref().is_ok_and(|all| all[0].failure.is_none()));
        summaries.iter().flatten().try_for_each(is_certified)?;
        let check = Check::new(&model, &[learner], &[alpha]).dimensions(&[dimension]).trials(trials);
        let comparisons = check.memory_limit(1 << 19).run();
        tally.note(&["check"], comparisons.is_ok());
        prop_assert!(comparisons.ok().is_none_or(|comparisons| comparisons.len() == 4));
        Ok(())
    });
    tally.demand(&MODELS, 0.25);
    tally.demand(&["check"], 0.1);
}

fn is_certified(summary: &smc_sim::Summary) -> TestCaseResult {
    prop_assert!(summary.max_gap <= if summary.failure.is_some() { 1.0 } else { 1e-8 }, "{summary:?}");
    prop_assert!(summary.get(Observable::EpsG).is_none_or(|estimate| is_share(estimate.mean)));
    Ok(())
}

#[test]
fn training_on_ones_own_data() {
    let requests =
        (prop::collection::vec(awkward(), 0..13), any::<[bool; 6]>(), 0..5usize, loss(), learner());
    let tally = for_all(400, requests, |(inputs, signs, count, loss, learner), tally| {
        let labels: Vec<f64> = signs[..count].iter().map(|&sign| if sign { 1.0 } else { -1.0 }).collect();
        let solver = if signs[5] { Solver::Auto } else { Solver::Explicit };
        let training = Training::new(loss, learner).bias(signs[4]).solver(solver);
        let classifier = training.fit(&inputs[..inputs.len() / count.max(1) * count], &labels);
        tally.note(&["fit"], classifier.is_ok());
        if let Ok(classifier) = classifier {
            let is_finite = classifier.weights.iter().chain([&classifier.bias]).all(|w| w.is_finite());
            prop_assert!(classifier.gap <= 1e-8 && is_finite, "{classifier:?}");
        }
        Ok(())
    });
    tally.demand(&["fit"], 0.2);
}

#[test]
fn data_sets() {
    let requests = (data_set(), loss(), learner(), 0.0..1.1f64, any::<[bool; 3]>());
    let tally =
        for_all(200, requests, |((inputs, labels), loss, learner, part, [bias, scaled, l1]), tally| {
            let shape = (labels.len(), inputs.len() / labels.len().max(1));
            let data = Dataset::new(inputs, shape, &labels)
                .and_then(|data| if scaled { data.standardised() } else { Ok(data) });
            let Ok(data) = data else { return Ok(()) };
            let patterns = (part * shape.0 as f64) as usize;
            for approximation in [Approximation::Cavity, Approximation::Gaussian] {
                let theory = DataTheory::new(&data, loss).bias(bias).approximation(approximation);
                let prediction = theory.predict(learner, patterns);
                tally.note(&[approximation.name()], prediction.is_ok());
                prop_assert!(prediction.iter().all(|own| is_share(own.eps_g())), "{prediction:?}");
            }
            let resampling = Resampling::new(&data, loss).bias(bias).l1(if l1 { 0.5 } else { 0.0 });
            let summaries = resampling.run(patterns, &[learner], 2);
            tally.note(&["resampling"], summaries.as_ref().is_ok_and(|all| all[0].failure.is_none()));
            summaries.iter().flatten().try_for_each(is_certified)
        });
    tally.demand(&["cavity", "gaussian", "resampling"], 0.3);
}

#[test]
fn data_files() {
    let libsvm = String::from_utf8(sample("heart_scale")).unwrap();
    let libsvm = libsvm.split_inclusive('\n').take(30).collect();
    let files =
        prop_oneof![(Just("csv"), damaged(fixture("9746a4a/plants.csv"))), (Just("libsvm"), damaged(libsvm))];
    let requests = (files, select(vec![Command::Theory, Command::Simulate]));
    let tally = for_all(200, requests, |((kind, text), command), tally| {
        let table = formats::load("dataset", "mine", text.as_bytes(), 1 << 26).and_then(|data| {
            let arguments = Arguments::new().with("dataset", data).with("M", 15).with("loss", "logistic");
            let arguments =
                if command == Command::Simulate { arguments.with("trials", 2) } else { arguments };
            Study::new(command, arguments)?.run()
        });
        tally.note(&[kind], table.as_ref().is_ok_and(|table| !table.has_failures()));
        prop_assert!(
            table.iter().flat_map(|table| table.rows()).all(|row| row.number("eps_g").is_none_or(is_share))
        );
        Ok(())
    });
    tally.demand(&["csv", "libsvm"], 0.2);
}

#[test]
fn recipes() {
    let tally = for_all(300, damaged(fixture("schema-1/recipe.toml")), |text, tally| {
        let figure = Recipe::parse(&text).and_then(|recipe| recipe.run(Effort::TheoryOnly));
        tally.note(&["recipe"], figure.is_ok());
        prop_assert!(figure.iter().all(|figure| roxmltree::Document::parse(&figure.to_svg()).is_ok()));
        Ok(())
    });
    tally.demand(&["recipe"], 0.2);
}

#[test]
fn shards_and_tables() {
    let table = "alpha,C,N,eps_g,eps_g_se,R\n1,1,10,0.27,0.01,0.6\n2,3,10,0.2,,0.8\n";
    let files = (damaged(fixture("schema-1/shard-1.json")), damaged(table.into()));
    let tally = for_all(200, files, |(shard, table), tally| {
        let folder = Folder::new();
        folder.write("1.json", shard);
        folder.write("2.json", fixture("schema-1/shard-2.json"));
        folder.write("mine.csv", table);
        tally.note_run("shard", &folder.smc("merge 1.json 2.json"))?;
        tally.note_run("table", &folder.smc("check --data mine.csv --trials 4 --plot mine.svg"))
    });
    tally.demand(&["shard", "table"], 0.2);
}

/// A flag with a usual value, or as often with any scrap of one.
fn flag() -> impl Strategy<Value = String> {
    let usual = [
        ("--rule", "wedge:0.3"),
        ("--rule wedge --delta", "0.5,2"),
        ("-k", "1.5"),
        ("--loss", "logistic"),
        ("-C", "0.1,10"),
        ("--learner", "hebb"),
        ("--alpha", "1,2"),
        ("--noise", "0,0.1"),
        ("--gap", "0.2"),
        ("--block", "1,1,1"),
        ("--kernel", "1,1"),
        ("--kernel rbf --rbf-gamma", "0.5"),
        ("--probit", "0.3"),
        ("--logit", "2"),
        ("--mixture", "1"),
        ("--mixture 1 --balance", "0.3"),
        ("--weight", "2"),
        ("--l1", "0.5"),
        ("--sparsity", "0.4"),
        ("--features", "2"),
        ("--features 2 --activation", "erf"),
        ("-M", "20,40"),
        ("--positive", "1"),
        ("--gamma", "0:2:5"),
        ("--x", "alpha"),
        ("--y", "eps_g"),
        ("--z", "eps_g"),
    ];
    let scrap = "(shifted:|wedge:|roots:|log:|cv:|rbf:)?(0|1|2|0\\.3|-1|1e-9|inf|nan|opt|msp|loo|square|wedge|hebb|noise|alpha|eps_g|Q|é)([,:](0|1|2|0\\.3|inf)){0,2}";
    (select(usual.to_vec()), prop::option::weighted(0.5, scrap))
        .prop_map(|((flag, usual), scrap)| format!(" {flag} {}", scrap.as_deref().unwrap_or(usual)))
}

#[test]
fn flags() {
    let commands = [
        "theory --plot p.svg",
        "rule",
        "stabilities --plot p.svg",
        "simulate -N 5 --trials 2 --plot p.svg",
        "check -N 5 --trials 2 --plot p.svg",
        "simulate --dataset sample:heart --trials 2 --plot p.svg",
    ];
    let requests = (select(commands.to_vec()), prop::collection::vec(flag(), 0..3));
    let tally = for_all(300, requests, |(command, flags), tally| {
        tally.note_run(command, &Folder::new().smc(&format!("{command}{}", flags.concat())))
    });
    tally.demand(&commands, 0.25);
}
