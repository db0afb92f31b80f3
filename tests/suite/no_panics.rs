//! Seeded property tests: whatever comes in, the answer is a value or an error, and never NaN.

use proptest::prelude::*;
use proptest::sample::select;
use smc_cli::{Check, Effort, Recipe};
use smc_core::{Block, Inputs, Kernel, Learner, Loss, Model, Observable, Rule, Spectrum};
use smc_replica::Theory;
use smc_sim::{Simulation, Solver, Training};

use crate::common::{Folder, root, seeded};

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
        Learner::CrossValidated(0),
        Learner::CrossValidated(2),
        Learner::LeaveOneOut,
    ];
    prop_oneof![awkward().prop_map(Learner::Soft), select(others)]
}

fn loss() -> impl Strategy<Value = Loss> {
    prop_oneof![
        select(vec![Loss::HINGE, Loss::SQUARED_HINGE, Loss::Logistic, Loss::Square]),
        awkward().prop_map(|k| Loss::slack(1.0 + k).unwrap_or_default())
    ]
}

/// Each part is taken if it is valid, so that most cases reach the solvers.
fn model() -> impl Strategy<Value = Model> {
    (prop::collection::vec(awkward(), 12), loss(), any::<[bool; 4]>(), 0..5usize).prop_map(
        |(x, loss, [rule, noise, gap, bias], inputs)| {
            let blocks =
                || Spectrum::from_blocks(&[Block::new(x[4], x[5], x[6])?, Block::new(x[7], x[8], x[9])?]);
            let inputs = match inputs {
                0 => blocks().map(Inputs::Anisotropic),
                1 => Spectrum::from_eigenvalues(&x[4..8], &x[8..12]).map(Inputs::Anisotropic),
                2 => Kernel::new(&x[4..6])
                    .and_then(|kernel| kernel.with_teacher(&x[6..9])?.with_scale(x[9] as usize))
                    .map(Inputs::Kernel),
                _ => Ok(Inputs::Isotropic),
            };
            let mut model = Model::builder().loss(loss).inputs(inputs.unwrap_or_default()).build().unwrap();
            let mut keep =
                |is_wanted: bool, change: &dyn Fn(smc_core::ModelBuilder) -> smc_core::ModelBuilder| {
                    model = change(model.to_builder())
                        .build()
                        .ok()
                        .filter(|_| is_wanted)
                        .unwrap_or(model.clone());
                };
            keep(rule, &|builder| builder.rule(Rule::from_roots(&[x[0], -x[1]]).unwrap_or_default()));
            keep(noise, &|builder| builder.noise(0.2 * x[2]));
            keep(gap, &|builder| builder.gap(0.5 * x[3]));
            keep(bias, &|builder| builder.bias(true));
            model
        },
    )
}

/// The text with a few stretches cut out or replaced.
fn damaged(text: String) -> impl Strategy<Value = String> {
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
    std::fs::read_to_string(root().join("tests/fixtures/schema-1").join(name)).unwrap()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_theory(model in model(), learner in learner(), alpha in awkward(), x in prop::array::uniform3(awkward())) {
        let eps_g = model.generalization_error(x[0], x[1], x[2]);
        prop_assert!((0.0..=1.0).contains(&eps_g) || !x.iter().all(|x| x.is_finite()), "{eps_g}");
        let Ok(theory) = Theory::new(&model) else { return Ok(()) };
        // Random labels are the hardest to separate, and they are up to twice the number of features.
        let features: f64 = model.blocks().unwrap().iter().filter(|block| block.trace() > 0.0).map(Block::size).sum();
        match theory.alpha_msp() {
            Ok(alpha) => prop_assert!(alpha >= 2.0 * features * (1.0 - 1e-9), "{alpha}"),
            Err(error) => prop_assert!(matches!(error, smc_core::Error::NotConverged(_)), "{error}"),
        }
        if let Ok(prediction) = theory.predict(learner, alpha) {
            prop_assert!((0.0..=1.0).contains(&prediction.eps_g()) && prediction.residual < 1e-7, "{prediction:?}");
            prop_assert!(prediction.stabilities.is_none_or(|law| (0.0..=1.0).contains(&law.cdf(x[0])) && law.density(x[0]) >= 0.0));
        }
        prop_assert!(theory.asymptote(x[0]).ok().is_none_or(|asymptote| (0.0..=1.0).contains(&asymptote.eps_g)));
    }

    #[test]
    fn the_simulator(model in model(), learner in learner(), alpha in awkward(), dimension in 0..7usize, trials in 0..3usize) {
        let simulation = Simulation::new(&model, dimension, alpha, &[learner]).and_then(|simulation| simulation.memory_limit(1 << 19));
        if let Ok(summaries) = simulation.and_then(|simulation| simulation.run(trials)) {
            prop_assert!(summaries[0].max_gap <= 1e-8 || (summaries[0].failure.is_some() && summaries[0].max_gap <= 1.0));
            prop_assert!(summaries[0].get(Observable::EpsG).is_none_or(|estimate| (0.0..=1.0).contains(&estimate.mean)));
        }
        let checked = Check::new(&model, &[learner], &[alpha]).dimensions(&[dimension]).trials(trials).memory_limit(1 << 19).run();
        prop_assert!(checked.ok().is_none_or(|comparisons| comparisons.len() == 4));
    }

    #[test]
    fn training_on_ones_own_data(inputs in prop::collection::vec(awkward(), 0..13), signs in any::<[bool; 6]>(), count in 0..5usize, loss in loss(), learner in learner()) {
        let labels: Vec<f64> = signs[..count].iter().map(|&sign| if sign { 1.0 } else { -1.0 }).collect();
        let training = Training::new(loss, learner).bias(signs[4]).solver(if signs[5] { Solver::Auto } else { Solver::Explicit });
        if let Ok(classifier) = training.fit(&inputs[..inputs.len() / count.max(1) * count], &labels) {
            prop_assert!(classifier.gap <= 1e-8 && classifier.weights.iter().chain([&classifier.bias]).all(|w| w.is_finite()), "{classifier:?}");
        }
    }

    #[test]
    fn recipes(text in damaged(fixture("recipe.toml"))) {
        if let Ok(figure) = Recipe::parse(&text).and_then(|recipe| recipe.run(Effort::TheoryOnly)) {
            prop_assert!(roxmltree::Document::parse(&figure.to_svg()).is_ok());
        }
    }

    #[test]
    fn shards_and_tables(shard in damaged(fixture("shard-1.json")), table in damaged("alpha,C,N,eps_g,eps_g_se,R\n1,1,10,0.27,0.01,0.6\n2,3,10,0.2,,0.8\n".into())) {
        let folder = Folder::new();
        folder.write("1.json", shard);
        folder.write("2.json", fixture("shard-2.json"));
        folder.write("mine.csv", table);
        for run in ["merge 1.json 2.json", "check --data mine.csv --trials 4 --plot mine.svg"].map(|arguments| folder.smc(arguments)) {
            prop_assert!((0..=3).contains(&run.code) && !run.stdout.contains("NaN"), "{run:#?}");
        }
    }

    #[test]
    fn flags(
        command in select(vec!["theory --plot p.svg", "rule", "stabilities --plot p.svg", "simulate -N 5 --trials 2 --plot p.svg", "check -N 5 --trials 2 --plot p.svg"]),
        flags in prop::collection::vec((
            select(vec!["--rule", "-k", "--loss", "-C", "--learner", "--alpha", "--noise", "--gap", "--block", "--kernel", "--gamma", "--delta", "--x", "--y", "--z"]),
            "(shifted:|wedge:|roots:|log:|cv:)?(0|1|2|0\\.3|-1|1e-9|inf|nan|opt|msp|loo|square|wedge|hebb|noise|alpha|eps_g|Q|é)([,:](0|1|2|0\\.3|inf)){0,2}",
        ), 0..3),
    ) {
        let flags: String = flags.iter().map(|(flag, value)| format!(" {flag} {value}")).collect();
        let run = Folder::new().smc(&format!("{command}{flags}"));
        prop_assert!((0..=3).contains(&run.code) && !run.stdout.contains("NaN"), "{run:#?}");
    }
}
