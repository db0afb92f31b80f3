//! Formulas, regressions, attacks and measures, as a user gives them and gets them back.

use rayon::prelude::*;
use serde_json::{Value, json};
use smc_cli::study::{Arguments, Chosen, Command, Study};

use crate::common::{Folder, assert_close, number, rows, smc};

fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

/// The texts of a picture, with any markup inside them.
fn texts(svg: &str) -> Vec<&str> {
    svg.split("<text ")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('>')?.1.split_once("</text>")?.0))
        .collect()
}

#[test]
fn a_parameter_sweeps_only_the_formulas_that_have_it() {
    let found = rows(
        "theory --loss max(0,1-h,1-a*h),Hinge --probability Phi(c*s) --set a=1,3 --set c=2:4:2 --alpha 2",
    );
    assert_eq!(column(&found, "a"), json!([1.0, 1.0, 3.0, 3.0, null, null]));
    assert_eq!(column(&found, "c"), json!([2.0, 4.0, 2.0, 4.0, 2.0, 4.0]));
    assert_eq!((&found[0]["loss"], &found[0]["rule"]), (&json!("max(0,1-h,1-a*h)"), &Value::Null));
    let probit = &rows("theory --probit 0.25 --alpha 2")[0];
    [1, 5]
        .into_iter()
        .for_each(|row| assert_close(number(&found[row], "eps_g"), number(probit, "eps_g"), 1e-8));

    let activations = rows("theory --features 2 --activation relu,max(s,t*s) --set t=0 --alpha 2");
    assert_close(number(&activations[1], "eps_g"), number(&activations[0], "eps_g"), 1e-8);
}

#[test]
fn what_cannot_be_is_refused_with_its_reason() {
    for (arguments, words) in [
        ("theory --loss logistc", "did you mean `logistic`"),
        ("theory --features 2 --activation rleu", "did you mean `relu`"),
        ("theory --loss -h", "bounded below"),
        ("theory --loss exp(-h", "character 7"),
        ("theory --loss exp(-a*h)", "parameter a; give it in --set"),
        ("theory --loss exp(-b*h)", "parameter b; rename it"),
        ("theory --loss exp(-b*h) --set b=1", "call it b0"),
        ("theory --loss exp(-h) --set h=1", "none of h, r, s and pi"),
        ("theory --loss exp(-h) --set exp=1", "no function"),
        ("theory --loss exp(-a*h) --set a=1 --set c=1,2", "--set c=1,2 has no effect"),
        ("theory --loss exp(-a*h) --set a=1 --set a=2", "twice"),
        ("theory --loss exp(-a*h) --set a", "NAME=GRID"),
        ("theory --loss exp(-a*h) --set a=inf", "finite"),
        ("theory --loss exp(-h) -k 2", "contradicts"),
        ("theory --loss exp(-h) -C inf --dataset sample:heart", "finite C"),
        ("theory --probability Phi(s) --logit 2", "give one of them"),
        ("theory --probability Phi(s+0.3) --kernel 1,1", "would act as a bias"),
        ("theory --loss huber", "needs a target"),
        ("theory --target s --loss exp(-h)", "variable r"),
        ("theory --target s --noise 0.1", "--target-noise"),
        ("theory --target s --outliers 0.1", "needs --outlier-noise"),
        ("theory --target s --outlier-gain 0", "without --outliers"),
        ("theory --target s --tube 0.2", "unless --loss is insensitive"),
        ("theory --target s --attack 0.1", "no classes"),
        ("theory --attack-norm inf", "without --attack"),
        ("theory --attack 0.1 --attack-norm 1", "2 or inf"),
        ("theory --attack 0.1 --dataset sample:heart", "a model's inputs"),
        ("theory --measure brier", "logistic"),
        ("theory --measure logloss --loss logistic", "did you mean `log_loss`"),
        ("theory --measure brier --dataset sample:heart", "logistic loss"),
        ("check --judge r2", "for this model"),
        ("stabilities --target s", "about a classifier"),
        ("rule --attack 0.1", "without an adversary"),
    ] {
        smc(arguments).is_refused(&[words]);
    }
}

#[test]
fn no_parameter_can_take_the_name_of_a_column() {
    let folder = Folder::new();
    folder.write("own.csv", "alpha,eps_g\n2,0.2019\n");
    let runs = [
        "theory --kernel 1,1 --alpha 1",
        "theory --target s --outliers 0.1 --outlier-noise 1 --alpha 2",
        "theory --dataset sample:heart -M 50,400",
        "theory --dataset sample:heart -M 50 --per-row",
        "simulate -C loo --attack 0.1 --alpha 2 -N 10 --trials 2",
        "simulate --alpha 2 -N 10 --trials 2 --per-trial",
        "check --kernel 1,1 --alpha 1 -N 10 --trials 2",
        "check --dataset sample:heart -M 50 --trials 2",
        "check --data own.csv",
        "stabilities --gamma 1 -N 10 --trials 2",
        "rule",
    ];
    for run in runs {
        let found = folder.smc(&format!("{run} --format json")).rows();
        for name in found[0].as_object().unwrap().keys() {
            let arguments =
                Arguments::new().with("loss", format!("exp(-{name}*h)")).with("set", format!("{name}=1"));
            assert!(Study::new(Command::Theory, arguments).is_err(), "{name} of `{run}`");
        }
    }
}

#[test]
fn each_task_has_its_own_columns() {
    let has =
        |row: &Value, names: &str| names.split(' ').map(|name| row.get(name).is_some()).collect::<Vec<_>>();
    for command in ["theory", "simulate -N 20 --trials 3"] {
        let first = |flags: &str| rows(&format!("{command} --alpha 2 {flags}")).swap_remove(0);
        let regression = first("--target s --target-noise 0.5");
        assert_eq!(regression["loss"], "square");
        let own = "mse mae r2 excess train_mse train_loss R Q b cost";
        assert!(own.split(' ').all(|name| regression[name].is_f64()), "{regression}");
        assert!(!has(&regression, "eps_g eps_t eps_pos kappa x slack sv_fraction nonzero").contains(&true));
        assert!(number(&first("--target s --l1 1"), "nonzero") < 1.0);

        assert!(!has(&first("--loss logistic"), "eps_adv log_loss brier mse measure").contains(&true));
        assert_eq!(has(&first("--loss logistic --measure brier"), "brier log_loss"), [true, false]);
        let unattacked = first("--attack 0,0.2");
        assert_close(number(&unattacked, "eps_adv"), number(&unattacked, "eps_g"), 1e-12);
        assert_eq!(first("--target s -C inf")["status"], "exact");
        assert_eq!(first("--attack 5 --loss logistic")["status"], "constant");
    }
    let even = smc("theory --target s^2 --alpha 2 --format json").succeeds();
    assert!(even.stderr.contains("R = 0") && number(&even.rows()[0], "R").abs() < 1e-12, "{even:?}");
    assert_eq!(smc("theory --target s^3 --alpha 2").stderr, "");
}

#[test]
fn c_opt_minimises_the_first_measure() {
    let at_best = |measures: &str| {
        rows(&format!("theory --loss logistic -C opt --alpha 6 --noise 0.1 --measure {measures}"))
            .swap_remove(0)
    };
    let (calibrated, accurate) = (at_best("log_loss"), at_best("eps_g,log_loss"));
    assert!(number(&calibrated, "log_loss") < number(&accurate, "log_loss") - 1e-4);
    assert!(number(&accurate, "eps_g") < number(&calibrated, "eps_g"));
}

#[test]
fn rule_gives_the_threshold_of_random_features() {
    let threshold = number(&rows("rule --features 1")[0], "alpha_msp");
    let around =
        rows(&format!("theory --features 1 --learner msp --alpha {},{}", 0.99 * threshold, 1.01 * threshold));
    assert_eq!(column(&around, "status"), json!(["ok", "not-separable"]));
    // With random labels it is Cover's two patterns for each weight.
    assert_close(
        number(&rows("rule --features 3 --activation tanh(s) --noise 0.5")[0], "alpha_msp"),
        6.0,
        1e-6,
    );
}

#[test]
fn rule_finds_the_best_student_of_any_teacher() {
    for bias in ["", "--bias"] {
        let [own, named] = ["--probability Phi(2*s-1)", "--rule shifted:0.5 --probit 0.5"]
            .map(|teacher| rows(&format!("rule {teacher} {bias}")).swap_remove(0));
        for name in ["alpha_msp", "R_best", "eps_g_best", "eps_g_limit"] {
            assert_close(number(&own, name), number(&named, name), 1e-5);
        }
    }
}

#[test]
fn each_kink_of_a_loss_holds_its_atom_of_the_stabilities() {
    let found = rows(
        "stabilities --loss max(0,1-h,1-3*h) --noise 0.15 -C 2 --alpha 3 --gamma 0,1 -N 100 --trials 10",
    );
    assert!(number(&found[0], "atom_at") == 0.0 && number(&found[1], "atom_at") > 0.5);
    for row in &found {
        assert_close(number(row, "sim_atom_weight"), number(row, "atom_weight"), 0.15);
    }
}

/// A formula with a leading minus, a comma, capitals and values below 0, and each new kind of column.
const SAVED: [&str; 3] = [
    "--loss -1+max(0,1-h,1-A_1*h),logistic --set A_1=2,3 --probability Phi(c*s) --set c=2",
    "--target -s --target-noise 0.3 --outliers 0.1 --outlier-noise 2 --loss insensitive,huber -k 1,2 --kernel 1,1",
    "--attack 0,0.1 --attack-norm 2,inf --loss logistic --measure log_loss,brier",
];

#[test]
fn shards_merge_and_a_finished_run_resumes() {
    for model in SAVED {
        let (folder, run) = (Folder::new(), format!("simulate {model} --alpha 2 -N 12 --trials 4"));
        folder.smc(&format!("{run} -o whole.json")).succeeds();
        (1..=2).for_each(|i| drop(folder.smc(&format!("{run} --shard {i}/2 -o {i}.json")).succeeds()));
        assert_eq!(
            folder.smc("merge 1.json 2.json --format json").succeeds().stdout,
            folder.read("whole.json")
        );
        assert!(folder.smc(&format!("{run} -o whole.json --resume")).stderr.contains("finished already"));
        folder.smc(&format!("{run} -o whole.csv")).succeeds();
        folder.smc(&format!("{run} -o whole.csv --resume")).succeeds();
    }
    let (folder, run) = (Folder::new(), "simulate --loss exp(-a*h) --alpha 2 -N 12 --trials 2 -o run.json");
    folder.smc(&format!("{run} --set a=1")).succeeds();
    folder.smc(&format!("{run} --set a=2 --resume")).is_refused(&["--set a=1 there, a=2 here"]);
}

#[test]
fn a_saved_theory_is_checked_by_its_own_columns() {
    let folder = Folder::new();
    for (model, judged) in SAVED.into_iter().zip(["train_loss", "r2", "brier"]) {
        for file in ["own.csv", "own.json"] {
            folder.smc(&format!("theory {model} --alpha 2 -o {file}")).succeeds();
            let run = folder.smc(&format!("check --data {file} --format json")).succeeds();
            assert!(
                run.stderr.is_empty() && run.rows().iter().all(|row| row["verdict"] == "agree"),
                "{run:?}"
            );
            assert!(run.rows().iter().any(|row| row["observable"] == judged));
        }
    }
    // The parameter c is not C, and its column picks among the values of the flag.
    let eps_g = number(&rows("theory --loss exp(-c*h) --set c=0.5 --alpha 2")[0], "eps_g");
    folder.write("typed.csv", format!("alpha;c;eps_g\n2;0,5;{eps_g:.5}\n2;3;{eps_g:.5}\n").replace('.', ","));
    for flags in ["", "--set c=0.5,3"] {
        let verdicts =
            folder.smc(&format!("check --data typed.csv --loss exp(-c*h) {flags} --format json")).rows();
        assert_eq!(column(&verdicts, "verdict"), json!(["agree", "disagree"]));
    }
}

#[test]
fn a_formula_stays_text() {
    let (folder, formula) = (Folder::new(), "-1+max(0,1-h,1.23456789-a_1*h)^2");
    let run = format!("theory --loss {formula},logistic --set a_1=2,3,4 --alpha 2 --format csv --plot a.svg");
    assert!(folder.smc(&run).succeeds().stdout.contains(&format!(",\"'{formula}\",")));
    let svg = folder.read("a.svg");
    for text in ["a_1", &format!("C = 1, loss {formula}"), "C = 1, logistic loss"] {
        assert_eq!(texts(&svg).iter().filter(|own| **own == text).count(), 1, "{text} in {:?}", texts(&svg));
    }

    let arguments = Arguments::new().with("loss", formula).with("set", "a_1=2,unused=1").with("alpha", 2);
    let chosen = Chosen::new(Command::Theory, arguments).unwrap();
    let shown = folder.shell(&format!("{} --format json", chosen.command_line())).succeeds().rows();
    assert_eq!((&shown[0]["loss"], &shown[0]["a_1"]), (&json!(formula), &json!(2.0)));
    assert_eq!(chosen.python_call(), format!("smc.theory(loss=\"{formula}\", set=\"a_1=2\", alpha=2)"));
}

#[test]
fn a_plot_draws_what_the_task_is_measured_by() {
    let folder = Folder::new();
    for (flags, label) in [
        ("--target s --target-noise 0.5", "excess error"),
        ("--attack 0.1", ">adv<"),
        ("--loss logistic --measure brier,log_loss", "Brier score"),
    ] {
        folder.smc(&format!("theory {flags} --alpha 1,2 --plot a.svg")).succeeds();
        assert!(folder.read("a.svg").contains(label), "{flags}");
    }
    // The curve through a check's points must not ask for a power that is not convex.
    folder.smc("check --loss (1-h)^a --set a=2,4 --alpha 2 -N 20 --trials 3 --plot a.svg").succeeds();
}

#[test]
fn a_recipe_sets_parameters_in_a_table_or_a_text() {
    let folder = Folder::new();
    let recipe = |set: &str| {
        let series = "[[panel.series]]\nloss = ['abs(r)^p', 'huber']\n[[panel.series]]\ntarget = 'tanh(g*s)'";
        folder.write(
            "a.toml",
            format!("target = 's'\nalpha = [1, 2]\ntarget_noise = 0.3\n{set}\n[[panel]]\n{series}"),
        );
        folder.smc("run a.toml --out .")
    };
    recipe("set = { p = [2, 3], g = 2 }").succeeds();
    let csv = folder.read("a.csv");
    assert!(csv.lines().skip(1).all(|line| line.contains(",excess,")) && csv.lines().count() == 9, "{csv}");
    recipe("set = ['p=2,3', 'g=2']").succeeds();
    assert_eq!(folder.read("a.csv"), csv);
    recipe("set = { p = [2, 3] }").is_refused(&["line 9", "parameter g"]);
}

#[test]
fn theory_and_training_agree_on_what_combines() {
    const BLOCKS: &str = "--block 0.2,0.8,0.5 --block 0.8,0.2,0.5";
    let own = "--loss max(0,1-h,1-2*h)-0.5 --judge train_loss";
    let smooth = "--loss sqrt(1+h^2)-h";
    let noisy = "--target s --target-noise 0.4";
    let models = [
        format!("{own} --rule shifted:0.4 --bias --noise 0.05"),
        format!("{own} --mixture 1 --balance 0.3 --weight 2 {BLOCKS}"),
        format!("{smooth} --l1 0.5 --gap 0.2"),
        format!("{smooth} --features 1.5 --activation s+abs(s) --probability Phi(s^3+s)"),
        format!("{smooth} --kernel 1,0.5 --probability Phi(s^3+s)"),
        format!("{noisy} --outliers 0.1 --outlier-noise 2 --outlier-gain 0 --loss huber,absolute {BLOCKS}"),
        format!("{noisy} --l1 1 --sparsity 0.5 --loss square,insensitive --judge nonzero"),
        format!("{noisy} --features 1.5"),
        format!("{noisy} --kernel rbf:0.5"),
        format!("{noisy} -C 0.1,opt,inf --judge r2"),
        "--target relu(s) --bias --loss pinball,log(cosh(r)) --quantile 0.7 --judge b,train_loss,cost".into(),
        "--target s -C inf".into(),
        format!("--attack 0.2 --probit 0.3 --weight 2 --bias {BLOCKS}"),
        format!("--attack 0.1 --test-attack 0.3 --attack-norm inf --l1 0.5 --noise 0.05 {smooth}"),
        "--attack 0.2 --attack-norm 2,inf --mixture 1 -k 2".into(),
        "--loss logistic --logit 3 -C opt --measure log_loss,brier,balanced_error".into(),
    ];
    let verdicts_of = |model: &String| {
        let c = if model.contains("-C") { "" } else { "-C 2" };
        let found = rows(&format!("check {model} {c} --alpha 4 -N 40 --trials 24 --threads 1"));
        let agreeing = found.iter().filter(|row| row["verdict"] == "agree").count();
        assert!(2 * agreeing > found.len(), "{model}: {}", column(&found, "note"));
    };
    models.par_iter().for_each(verdicts_of);
}

#[test]
fn a_wrong_regression_or_attack_is_told_from_the_right_one() {
    use smc_cli::smc_core::{AttackNorm, Target};
    use smc_cli::{Check, Learner, Loss, Model, Observable, Verdict};

    let regression =
        |noise| Model::builder().target(Target::linear().with_noise(noise).unwrap()).loss(Loss::Square);
    let attacked = |norm| Model::builder().test_attack(0.5).attack_norm(norm);
    for (model, wrong, observable) in [
        (regression(0.5), regression(0.7), Observable::Excess),
        (attacked(AttackNorm::Two), attacked(AttackNorm::Infinity), Observable::EpsAdv),
    ] {
        let check =
            Check::new(&model.build().unwrap(), &[Learner::Soft(1.0)], &[3.0]).dimensions(&[50]).trials(100);
        let found = check.against(&wrong.build().unwrap(), Learner::Soft(1.0)).run().unwrap();
        assert_eq!(found.iter().find(|own| own.observable == observable).unwrap().verdict, Verdict::Disagree);
    }
}
