//! Our side of `make bench`, which `bench.py` drives.
//!
//! - `timings theory` prints what a point of each theory curve costs, and `optima`, `models` and `formulas` the same for further ones.
//! - `timings attacks` prints what a trial under attack costs, in plain ones.
//! - `timings solve RULE|kernel|sparse K|LOSS N M C FILE [GAP]` times one solve, and saves the data and the solution.
//! - `timings train RULE K N M C` times `Training::train` on the same data, as a user of the library calls it.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use serde_json::json;
use smc_core::loss::REGRESSION;
use smc_core::{
    Activation, AttackNorm, Channel, Dataset, Inputs, Kernel, Learner, Loss, Model, ModelBuilder,
    RandomFeatures, Target,
};
use smc_replica::Theory;
use smc_sim::bench::{timed_solve, timed_solve_to};
use smc_sim::{GAP_TOLERANCE, Precision, Simulation, Solver, Training};

const RULES: [&str; 5] = ["linear", "shifted:0.3", "sandwich:2", "wedge:0.3", "wedge:2"];

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["solve", rule, k, dimension, count, c, path, gap @ ..] => {
            let builder = Model::builder().loss(k.parse().map_or_else(|_| k.parse(), Loss::slack)?);
            let model = match *rule {
                "kernel" => builder.inputs(Inputs::Kernel(Kernel::new(&[0.5, 0.5])?)),
                "sparse" => builder.l1(1.0).sparsity(0.1).noise(0.05),
                _ => builder.rule(rule.parse()?),
            };
            let (dimension, c): (usize, f64) = (dimension.parse()?, c.parse()?);
            let learner = if c.is_infinite() { Learner::Msp } else { Learner::Soft(c) };
            let repeats = if dimension < 1000 { 5 } else { 2 };
            let precision =
                Precision::default().tolerance(gap.first().map_or(Ok(GAP_TOLERANCE), |gap| gap.parse())?)?;
            let timed = timed_solve_to(
                precision,
                &model.build()?,
                (count.parse()?, dimension),
                learner,
                Solver::Auto,
                repeats,
            )?;
            let numbers = [timed.inputs, timed.labels, timed.duals, timed.weights].concat();
            std::fs::write(path, numbers.into_iter().flat_map(f64::to_le_bytes).collect::<Vec<_>>())?;
            println!("{}", timed.time.as_secs_f64());
        }
        ["train", rule, k, dimension, count, c] => {
            let (loss, learner) = (Loss::slack(k.parse()?)?, Learner::Soft(c.parse()?));
            let (model, shape) = (
                Model::builder().rule(rule.parse()?).loss(loss).build()?,
                (count.parse()?, dimension.parse()?),
            );
            let drawn = timed_solve(&model, shape.1, shape.0, learner, Solver::Auto, 1)?;
            let data = Dataset::new(drawn.inputs, shape, &drawn.labels)?;
            let train = || assert!(black_box(Training::new(loss, learner).train(&data)).is_ok());
            println!("{}", (0..4).map(|_| best_time(train)).fold(f64::INFINITY, f64::min));
        }
        ["models"] => models()?,
        ["attacks"] => attacks()?,
        ["formulas"] => formulas()?,
        ["optima"] => optima()?,
        _ => theory()?,
    }
    Ok(())
}

fn best_time(work: impl Fn()) -> f64 {
    let timed = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..5).map(timed).fold(f64::INFINITY, f64::min)
}

/// The seconds of a point of a 1,000-point curve.
fn per_point(model: &Model, learner: Learner) -> f64 {
    let alphas: Vec<f64> = (0..1000).map(|i| 0.1 * 1e3f64.powf(f64::from(i) / 999.0)).collect();
    let solve = || Theory::new(model).and_then(|theory| theory.curve(learner, &alphas));
    assert!(solve().is_ok_and(|curve| {
        curve.iter().all(|point| point.as_ref().is_ok_and(|point| point.residual < 1e-10))
    }));
    best_time(|| drop(black_box(solve()))) / 1e3
}

fn models() -> Result<(), Box<dyn Error>> {
    let plain = Model::builder;
    let kernel = |kernel| plain().inputs(Inputs::Kernel(kernel));
    let models = [
        ("probit", plain().channel(Channel::probit(0.5)?)),
        ("logit", plain().channel(Channel::logit(3.0)?)),
        ("clusters", plain().channel(Channel::clusters(1.0, 0.3)?)),
        ("class weight", plain().weight(3.0)),
        ("L1", plain().l1(1.0).sparsity(0.1)),
        ("random features", plain().inputs(Inputs::Features(RandomFeatures::new(2.0, Activation::Relu)?))),
        ("RBF", kernel(Kernel::rbf(1.0)?)),
        ("NTK at N = 100", kernel(Kernel::ntk()).build()?.at_dimension(100)?.to_builder()),
    ];
    for (name, model) in models {
        let ratio = |loss: Loss| -> smc_core::Result<f64> {
            let [own, plain] = [model.clone(), plain()].map(|builder| builder.loss(loss).build());
            Ok(per_point(&own?, Learner::Soft(1.0)) / per_point(&plain?, Learner::Soft(1.0)))
        };
        let ratios = [ratio(Loss::HINGE)?, ratio(Loss::SQUARED_HINGE)?, ratio(Loss::Logistic)?];
        println!("{}", json!({"model": name, "ratios": ratios}));
    }
    Ok(())
}

/// A point with a formula against the same loss by name, and a regression's point against the hinge's.
fn formulas() -> Result<(), Box<dyn Error>> {
    let (plain, regression) = (Model::builder(), Model::builder().target(Target::linear().with_noise(0.5)?));
    let seconds = |builder: &ModelBuilder, loss: &str| -> smc_core::Result<f64> {
        Ok(per_point(&builder.clone().loss(loss.parse()?).build()?, Learner::Soft(1.0)))
    };
    let written = [("max(0,1-h)", "hinge"), ("max(0,2-h)", "hinge"), ("log(1+exp(-h))", "logistic")];
    let written = written.map(|(loss, named)| (&plain, loss, named));
    for (builder, loss, named) in
        written.into_iter().chain(REGRESSION.iter().map(|loss| (&regression, loss.name, "hinge")))
    {
        let ratio = seconds(builder, loss)? / seconds(&plain, named)?;
        println!("{}", json!({"loss": loss, "against": named, "ratio": ratio}));
    }
    Ok(())
}

/// At N = 100 and E = 0.3, for α ∈ {1, 2, 4, 10} and C ∈ {1, 10, 100}.
fn attacks() -> Result<(), Box<dyn Error>> {
    for (loss, norm) in [Loss::HINGE, Loss::Logistic]
        .into_iter()
        .flat_map(|loss| [(loss, AttackNorm::Two), (loss, AttackNorm::Infinity)])
    {
        let plain = Model::builder().loss(loss).build()?;
        let attacked = plain.to_builder().attack(0.3).attack_norm(norm).build()?;
        let mut ratios = Vec::new();
        for (alpha, c) in
            [1.0, 2.0, 4.0, 10.0].into_iter().flat_map(|alpha| [1.0, 10.0, 100.0].map(|c| (alpha, c)))
        {
            let seconds = |model: &Model| -> smc_core::Result<f64> {
                let simulation = Simulation::new(model, 100, alpha, &[Learner::Soft(c)])?.threads(1);
                Ok(best_time(|| assert!(simulation.run(20).is_ok_and(|found| found[0].failure.is_none()))))
            };
            ratios.push(seconds(&attacked)? / seconds(&plain)?);
        }
        println!("{}", json!({"loss": loss.to_string(), "norm": norm.to_string(), "ratios": ratios}));
    }
    Ok(())
}

/// The logistic loss, and a bias on the rules that have a use for one.
fn optima() -> Result<(), Box<dyn Error>> {
    let biased = ["shifted:0.3", "sandwich:2"]
        .map(|rule| [(rule, Loss::HINGE, true), (rule, Loss::SQUARED_HINGE, true)]);
    for (rule, loss, bias) in
        RULES.map(|rule| (rule, Loss::Logistic, false)).into_iter().chain(biased.concat())
    {
        let model = Model::builder().rule(rule.parse()?).loss(loss).bias(bias).build()?;
        let (point, optimal) = (per_point(&model, Learner::Soft(1.0)), per_point(&model, Learner::Optimal));
        println!("{}", json!({"rule": rule, "bias": bias, "point": point, "optimal": optimal}));
    }
    Ok(())
}

fn theory() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<f64> = (0..100_000).map(|i| -4.0 + 8e-5 * f64::from(i)).collect();
    let erfc = best_time(|| {
        black_box(black_box(&arguments).iter().map(|&x| libm::erfc(x)).sum::<f64>());
    }) / 1e5;
    for (rule, k) in RULES.into_iter().flat_map(|rule| [(rule, 1.0), (rule, 2.0)]) {
        let model = Model::builder().rule(rule.parse()?).loss(Loss::slack(k)?).build()?;
        let (point, optimal) = (per_point(&model, Learner::Soft(1.0)), per_point(&model, Learner::Optimal));
        println!("{}", json!({"rule": rule, "k": k, "erfc": erfc, "point": point, "optimal": optimal}));
    }
    Ok(())
}
