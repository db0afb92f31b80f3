//! Regression, on straight and curved targets.

use rand::RngExt;
use smc_core::{Formula, Learner, Loss, Model, Observable, Role, Target};
use smc_replica::{Status, Theory};

use crate::formulas::{compared, difference};
use crate::further::{channel_model, feature_model, kernel_model};
use crate::{Rng, for_all, log_uniform, minimises_its_measure};

fn target(text: &str) -> Target {
    Target::new(Formula::parse(text, Role::Target, &[]).unwrap()).unwrap()
}

fn theory(target: Target, loss: Loss) -> Theory {
    Theory::new(&Model::builder().target(target).loss(loss).build().unwrap()).unwrap()
}

fn regression(rng: &mut Rng, text: &str) -> Model {
    let noise = if rng.random_bool(0.3) { 0.0 } else { log_uniform(rng, 0.01, 5.0) };
    let mut target = target(text).with_noise(noise).unwrap();
    if rng.random_bool(0.4) {
        let gain = [1.0, 0.0, -2.0][rng.random_range(0..3)];
        target =
            target.with_outliers(rng.random_range(0.01..0.3), log_uniform(rng, 0.1, 30.0), gain).unwrap();
    }
    let width = log_uniform(rng, 0.05, 2.0);
    let loss = match rng.random_range(0..5) {
        0 => Ok(Loss::Square),
        1 => Ok(Loss::Absolute),
        2 => Loss::huber(width),
        3 => Loss::insensitive(0.5 * width, [1.0, 2.0][rng.random_range(0..2)]),
        _ => Loss::pinball(rng.random_range(0.1..0.9)),
    };
    let builder = Model::builder().target(target).loss(loss.unwrap());
    let builder = match rng.random_range(0..8) {
        0 | 1 => builder.l1([1.0, 0.5][rng.random_range(0..2)]).sparsity(log_uniform(rng, 0.05, 1.0)),
        2 => builder.inputs(feature_model(rng).inputs().clone()),
        3 if text == "s" => return builder.inputs(kernel_model(rng).inputs().clone()).build().unwrap(),
        _ => builder.inputs(channel_model(rng).inputs().clone()),
    };
    builder.bias(rng.random_bool(0.4)).build().unwrap()
}

fn straight(rng: &mut Rng) -> Model {
    let text = ["s", "s", "s", "3-20*s", "s/10"][rng.random_range(0..5)];
    regression(rng, text)
}

fn curved(rng: &mut Rng) -> Model {
    let text = ["tanh(2*s)", "relu(s)", "s^3", "sign(s)", "s^2", "s+sin(3*s)"][rng.random_range(0..6)];
    regression(rng, text)
}

fn solves(rng: &mut Rng, theory: &Theory, _: f64) -> Option<String> {
    let limits =
        [0.0, f64::INFINITY].get(rng.random_range(0..10)).copied().filter(|_| theory.model().l1() == 0.0);
    let (c, alpha) = (limits.unwrap_or(log_uniform(rng, 1e-4, 1e5)), log_uniform(rng, 1e-2, 1e3));
    let found = match theory.predict(Learner::Soft(c), alpha) {
        Ok(found) => found,
        Err(error) => return Some(format!("C = {c} at {alpha}: {error}")),
    };
    let [mse, mae, on_training] =
        [Observable::Mse, Observable::Mae, Observable::TrainMse].map(|of| found.get(of).unwrap_or(f64::NAN));
    let makes_sense =
        found.residual < 1e-7 && mae * mae <= mse * (1.0 + 1e-9) && on_training <= mse * (1.0 + 1e-8) + 1e-20;
    (!makes_sense || found.get(Observable::EpsG).is_some())
        .then(|| format!("C = {c} at {alpha}: {:?}", found.observables))
}

#[test]
fn regressions_solve_and_have_their_c_opt() {
    for_all(1500, straight, solves);
    for_all(30, straight, minimises_its_measure);
    for_all(40, curved, solves);
}

#[test]
fn a_named_loss_written_as_a_formula_gives_its_own_numbers() {
    for_all(200, straight, |rng, theory, _| {
        let text = match theory.model().loss() {
            Loss::Absolute => "abs(r)".into(),
            Loss::Huber { width, .. } => format!("r^2-pos(abs(r)-{width})^2"),
            Loss::Insensitive { tube, k, .. } => format!("pos(abs(r)-{tube})^{k}"),
            Loss::Pinball { quantile, .. } => format!("max({quantile}*r,({quantile}-1)*r)"),
            _ => "r^2".into(),
        };
        let formula = theory.model().to_builder().loss(text.parse().unwrap()).build().unwrap();
        compared(theory, formula, [log_uniform(rng, 1e-3, 1e4); 2], log_uniform(rng, 1e-2, 1e3), |_| {
            Some(1.0)
        })
    });
}

#[test]
fn smooth_formulas_and_other_powers_solve() {
    let with_formula = |rng: &mut Rng| {
        let texts = [
            "log(cosh(r))",
            "sqrt(1+r^2)",
            "abs(r)^1.5",
            "r^4",
            "abs(r)+r^2",
            "exp(r/9)-r/9",
            "insensitive:0.2:3",
        ];
        let loss = texts[rng.random_range(0..texts.len())].parse().unwrap();
        straight(rng).to_builder().loss(loss).build().unwrap()
    };
    for_all(100, with_formula, |rng, theory, _| {
        let (c, alpha) = (log_uniform(rng, 1e-3, 1e3), log_uniform(rng, 1e-2, 1e2));
        theory.predict(Learner::Soft(c), alpha).err().map(|error| format!("C = {c} at {alpha}: {error}"))
    });
}

#[test]
fn least_squares_has_its_known_errors_and_the_best_ridge_is_bayes() {
    let theory = theory(Target::linear().with_noise(0.5).unwrap(), Loss::Square);
    let excess = |learner, alpha| theory.predict(learner, alpha).unwrap().get(Observable::Excess).unwrap();
    let unpenalised = Learner::Soft(f64::INFINITY);
    assert!((excess(unpenalised, 0.6) - (0.4 + 0.25 * 0.6 / 0.4)).abs() < 1e-10);
    assert!((excess(unpenalised, 3.0) - 0.25 / 2.0).abs() < 1e-10);
    assert_eq!(excess(unpenalised, 1.0), f64::INFINITY);
    for alpha in [0.01, 1.0, 300.0] {
        assert!((theory.predict(Learner::Optimal, alpha).unwrap().c.unwrap() - 2.0).abs() < 1e-4, "{alpha}");
        assert!(
            (excess(Learner::Optimal, alpha) / excess(Learner::Bayes, alpha) - 1.0).abs() < 1e-9,
            "{alpha}"
        );
    }
}

#[test]
fn the_absolute_loss_recovers_the_teacher_despite_outliers() {
    let theory = theory(Target::linear().with_outliers(0.1, 5.0, 1.0).unwrap(), Loss::Absolute);
    let alphas: Vec<f64> = (0..60).map(|i| 1.0 + 0.05 * f64::from(i)).collect();
    let curve: Vec<_> =
        theory.curve(Learner::Soft(100.0), &alphas).unwrap().into_iter().map(Result::unwrap).collect();
    let first = curve.iter().position(|point| point.status == Status::Exact).unwrap();
    assert!(curve[first..].iter().all(|point| point.get(Observable::Excess) == Some(0.0)));
    // Donoho and Tanner's threshold for a tenth of errors is 1 − 1/α = 0.329.
    let status = |alpha: f64| theory.predict(Learner::Soft(100.0), alpha).unwrap().status;
    assert_eq!((first, status(1.488), status(1.492)), (10, Status::Ok, Status::Exact));
    // Only the outliers cost anything.
    let (last, loss) = (&curve[59], 0.1 * 5.0 * std::f64::consts::FRAC_2_PI.sqrt());
    assert!((last.get(Observable::Cost).unwrap() / (0.5 + 100.0 * last.alpha * loss) - 1.0).abs() < 1e-9);
}

#[test]
fn the_median_of_two_equal_values_is_undetermined() {
    let status = |text| {
        let model = Model::builder().target(target(text)).loss(Loss::Absolute).bias(true).build().unwrap();
        Theory::new(&model).unwrap().predict(Learner::Soft(0.01), 2.0).unwrap().status
    };
    assert_eq!([status("sign(s)"), status("tanh(s)")], [Status::BiasUndetermined, Status::Ok]);
}

#[test]
fn bayes_learns_an_even_target_that_no_convex_loss_does() {
    let theory = theory(target("abs(s)").with_noise(0.5).unwrap(), Loss::Square);
    let overlap = |learner| theory.predict(learner, 20.0).unwrap().get(Observable::R).unwrap();
    assert!(overlap(Learner::Soft(1.0)).abs() < 1e-9 && overlap(Learner::Bayes) > 0.9);
}

/// The general integrals over s must give what the closed forms do.
#[test]
fn a_target_with_a_slight_bend_is_nearly_straight() {
    let targets = ["s", "s+1e-6*cos(s)"]
        .map(|text| target(text).with_noise(0.4).unwrap().with_outliers(0.1, 2.0, 0.5).unwrap());
    assert!(targets[0].is_linear() && !targets[1].is_linear());
    for learner in [Learner::Soft(2.0), Learner::Bayes] {
        let [straight, bent] =
            targets.map(|target| theory(target, Loss::Absolute).predict(learner, 3.0).unwrap());
        assert_eq!(difference(&straight, &bent, |_| Some(1.0)), None);
    }
}
