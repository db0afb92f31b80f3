//! Soft teachers, clusters, class weights, L1, random features and named kernels, as a user meets them.

use smc_core::{Activation, Inputs, Kernel, Learner, Model, Observable, RandomFeatures};
use smc_sim::Simulation;

use crate::common::{Folder, assert_close, number, rows, smc};

#[test]
fn each_model_agrees_with_its_simulation_alone_and_in_company() {
    let blocks = "--block 0.2,0.8,0.6 --block 0.8,0.2,0.4";
    let models = [
        "--probit 0.5 -C 0,2".into(),
        "--logit 3 --loss logistic --rule shifted:0.4 --noise 0.05 --bias --weight 2".into(),
        format!("--probit 0.3 --rule wedge:0.4 {blocks} --weight 0.5 --loss square"),
        "--mixture 1 --balance 0.3 --bias --weight 3 --loss hinge,logistic".into(),
        format!("--mixture 1.2 --balance 0.25 --noise 0.1 {blocks} -k 1.5 -C opt"),
        "--rule shifted:0.7 --gap 0.2 --weight 3 --bias --learner smc,msp".into(),
        "--l1 1 --sparsity 0.2 --loss hinge,logistic -C 2".into(),
        "--l1 0.5 --sparsity 0.3 --mixture 1.2 --balance 0.3 --weight 2 --bias -k 2".into(),
        "--l1 0.9 --logit 4 --loss square".into(),
        "--features 1.5 --activation relu,tanh --rule shifted:0.5 --bias -C 5 --trials 20".into(),
        "--features 0.5 --activation sign,erf --gap 0.3 --loss logistic -C 5 --trials 20".into(),
        "--features 1 --probit 0.4 --noise 0.05 --loss square --trials 20".into(),
        "--kernel rbf:1 --kernel arccos --noise 0.1 -k 2 --trials 20".into(),
        "--kernel ntk --teacher 1,1 --gap 0.2 --learner msp --trials 20".into(),
        "--kernel 0.5,0.5 --kernel rbf:0.5 --logit 3 --trials 20".to_string(),
    ];
    let (mut agreeing, mut count) = (0, 0);
    for model in models {
        let trials = if model.contains("--trials") { "" } else { "--trials 50" };
        let found =
            rows(&format!("check {model} {trials} --alpha 2 --judge eps_pos,eps_neg,train_loss,slack,cost"));
        agreeing += found.iter().filter(|row| row["verdict"] == "agree").count();
        count += found.len();
    }
    assert!(10 * agreeing >= 9 * count, "{agreeing} of {count}");
}

#[test]
fn a_check_needs_ten_weights() {
    for model in ["--sparsity 0.05 -C 3", "--sparsity 0.5 -C 0.25"] {
        let found = rows(&format!("check --l1 1 {model} --alpha 1 --trials 5"));
        assert!(
            found
                .iter()
                .all(|row| row["verdict"] == "inconclusive" && row["note"].to_string().contains("under 10"))
        );
    }
}

#[test]
fn what_does_not_combine_is_refused_with_its_reason() {
    for (arguments, reason) in [
        ("theory --probit 1 --logit 1", "give one of them"),
        ("theory --mixture 1 --probit 1", "give one of them"),
        ("theory --mixture 1 --rule wedge:1", "no rule"),
        ("theory --mixture 1 --features 2", "without a mean"),
        ("theory --balance 0.3", "without --mixture"),
        ("theory --logit 2 --gap 0.1", "overlap"),
        ("theory --weight 2 --kernel ntk", "act as a bias"),
        ("theory --weight 2 --learner bayes", "no loss to weigh"),
        ("theory --l1 1 --block 1,1,1", "isotropic"),
        ("theory --l1 1 -C inf", "finite C"),
        ("simulate --l1 1 -C 0", "finite C"),
        ("theory --l1 1 --learner msp", "finite C"),
        ("theory --sparsity 0.5 --learner gibbs", "not sparse"),
        ("theory --rule wedge:1 --learner gibbs", "one root"),
        ("simulate --learner gibbs", "theory only"),
        ("stabilities --learner gibbs", "not trained"),
        ("theory --features 1 --kernel 1", "give one of them"),
        ("theory --features 1 --learner bayes", "isotropic"),
        ("theory --activation erf", "without --features"),
        ("theory --kernel rbf", "needs its G"),
        ("theory --kernel rbf:0", "rbf:G"),
        ("theory --kernel arccos --bias", "cannot have a bias"),
        ("simulate --features inf", "finite"),
        ("simulate --features 0.001", "one feature"),
        ("simulate --l1 1 --sparsity 0.001", "one weight"),
        ("simulate --l1 1 --solver explicit", "L1"),
        ("theory --dataset sample:heart --l1 1", "no theory on a data set"),
        ("simulate --dataset sample:heart --l1 1 --kernel rbf:1", "no basis"),
        ("simulate --dataset sample:heart --probit 1", "no effect"),
    ] {
        smc(arguments).is_refused(&[reason]);
    }
}

#[test]
fn a_model_at_the_edge_of_its_range_is_the_plain_one() {
    let plain = &rows("theory --rule shifted:0.3 --bias --alpha 2")[0];
    for (model, tolerance) in [
        ("--probit 0", 1e-12),
        ("--logit 1e6", 1e-5),
        ("--weight 1", 0.0),
        ("--l1 0 --sparsity 0.1", 0.0),
        ("--l1 1e-9", 1e-7),
    ] {
        let row = &rows(&format!("theory --rule shifted:0.3 --bias --alpha 2 {model}"))[0];
        for column in ["eps_g", "eps_pos", "eps_t", "Q", "b", "train_loss", "cost"] {
            assert_close(number(row, column), number(plain, column), tolerance);
        }
    }
    assert!(plain["nonzero"].is_null());
}

#[test]
fn a_faint_student_keeps_its_training_error() {
    let found = rows("theory -C 0,1e-25 --alpha 2");
    assert_close(number(&found[1], "eps_t"), number(&found[0], "eps_t"), 1e-9);
}

#[test]
fn a_penalty_that_leaves_no_weight_guesses() {
    for command in ["theory", "simulate --trials 3"] {
        let row = &rows(&format!("{command} --l1 1 -C 0.001 --alpha 1"))[0];
        assert!(row["status"] == "constant" && row["R"].is_null() && row["nonzero"] == 0.0, "{row}");
        assert!(row["eps_g"] == 0.5 && row["eps_t"] == 0.5 && row["train_loss"] == 1.0, "{row}");
        assert_close(number(row, "cost"), 0.001, 1e-12);
    }
}

#[test]
fn stabilities_follow_their_histograms() {
    for model in
        ["--mixture 1 --balance 0.3 --weight 3 --bias", "--l1 1 --sparsity 0.3 --probit 0.3 -k 2 -C 3"]
    {
        for row in rows(&format!("stabilities {model} -N 200 --trials 30 --gamma=-1,0,0.3,2")) {
            assert!((number(&row, "cdf") - number(&row, "sim_cdf")).abs() < 0.015, "{row}");
        }
    }
}

#[test]
fn every_new_parameter_survives_shards_and_a_check_of_the_result() {
    for model in [
        "--probit 0.2,0.5 --weight 2 --l1 0,1 --sparsity 0.5",
        "--mixture 1 --balance 0.3,0.5",
        "--logit 2 --features 1 --activation erf,sign",
        "--kernel rbf --rbf-gamma 0.5,1 --kernel ntk --teacher 1,1",
    ] {
        let (folder, run) = (Folder::new(), format!("smc simulate {model} -N 30 --alpha 2 --trials 12"));
        let script = format!(
            "{run} -o whole.csv; {run} --shard 1/2 -o 1.json; {run} --shard 2/2 -o 2.json; smc merge 1.json 2.json -o merged.csv
             cmp whole.csv merged.csv; smc theory {model} --alpha 2 -o theory.csv; smc check --data theory.csv --format json"
        );
        let verdicts = folder.shell(&script).succeeds().rows();
        assert!(verdicts.iter().all(|row| row["verdict"] == "agree"));
        assert!(verdicts.iter().any(|row| row["observable"] == "cost"), "{model}");
    }
}

#[test]
fn a_users_cost_is_judged_only_on_request() {
    let folder = Folder::new();
    folder.write("own.csv", "alpha,eps_g,cost,slack\n2,0.2019,12.50,0.2450\n");
    assert!(folder.smc("check --data own.csv").succeeds().stderr.contains("--judge"));
    assert_eq!(folder.smc("check --data own.csv --judge slack --format json").succeeds().rows().len(), 2);
    assert_eq!(folder.smc("check --data own.csv --judge cost").code, 1);
    folder.smc("check --data own.csv --judge nonzero").is_refused(&["no column `nonzero`"]);
}

#[test]
fn features_and_kernels_are_the_real_ones() {
    let learner = [Learner::Soft(3.0)];
    let simulation = |inputs| {
        Simulation::new(&Model::builder().inputs(inputs).build().unwrap(), 20, 3.0, &learner).unwrap()
    };
    let signs = simulation(Inputs::Features(RandomFeatures::new(0.8, Activation::Sign).unwrap()))
        .training_set(0)
        .unwrap();
    assert!(signs.features.len() == 60 * 16 && signs.features.iter().all(|feature| feature.abs() == 0.25));

    let kernel = simulation(Inputs::Kernel(Kernel::rbf(0.7).unwrap()));
    let (data, duals) =
        (kernel.training_set(0).unwrap().data, kernel.classifiers(0).unwrap().remove(0).unwrap().duals);
    let slack = |i: usize| {
        let distance =
            |j: usize| data.pattern(i).iter().zip(data.pattern(j)).map(|(x, y)| (x - y).powi(2)).sum::<f64>();
        let field: f64 =
            (0..60).map(|j| duals[j] * data.labels()[j] * (-0.7 / 20.0 * distance(j)).exp()).sum();
        (1.0 - data.labels()[i] * field).max(0.0)
    };
    let reported = kernel.run(1).unwrap()[0].get(Observable::Slack).unwrap().mean;
    assert!(reported > 0.01 && ((0..60).map(slack).sum::<f64>() / 60.0 - reported).abs() < 1e-6);
}
