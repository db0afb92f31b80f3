//! Training and testing under attack.

use rand::RngExt;
use smc_core::{AttackNorm, Inputs, Learner, Loss, Model, Observable};
use smc_replica::{Status, Theory};

use crate::formulas::{compared, random_loss, solves};
use crate::further::{channel_model, sparse_model};
use crate::{Rng, for_all, log_uniform, minimises_its_measure};

fn attacked(rng: &mut Rng) -> Model {
    let model = if rng.random_bool(0.25) { sparse_model(rng) } else { channel_model(rng) };
    let is_infinity = model.l1() > 0.0 || (*model.inputs() == Inputs::Isotropic && rng.random());
    let loss = if model.loss() == Loss::Square { random_loss(rng, false) } else { model.loss() };
    let builder = model.to_builder().loss(loss).attack(log_uniform(rng, 0.01, 2.0));
    builder.attack_norm(if is_infinity { AttackNorm::Infinity } else { AttackNorm::Two }).build().unwrap()
}

#[test]
fn attacked_models_solve_and_have_their_c_opt() {
    for_all(500, attacked, solves);
    for_all(15, attacked, minimises_its_measure);
}

#[test]
fn a_faint_attack_is_none() {
    let faint = |rng: &mut Rng| attacked(rng).to_builder().attack(1e-13).test_attack(0.3).build().unwrap();
    for_all(100, faint, |rng, theory, _| {
        let plain = theory.model().to_builder().attack(0.0).build().unwrap();
        // A kink at h = 0 is moved off 0.
        let factor = |observable| (observable != Observable::EpsT).then_some(1.0);
        compared(theory, plain, [log_uniform(rng, 0.1, 100.0); 2], log_uniform(rng, 0.1, 100.0), factor)
    });
}

#[test]
fn a_strong_attack_leaves_no_weights_past_its_threshold() {
    // At w = 0 the gradient has the length √(α²·2/π + α), and the attack holds it back with the force E·α.
    let threshold = 1.0 / (1.0 - std::f64::consts::FRAC_2_PI);
    let theory = Theory::new(&Model::builder().attack(1.0).build().unwrap()).unwrap();
    let [before, after] =
        [0.999, 1.001].map(|part| theory.predict(Learner::Soft(1.0), part * threshold).unwrap());
    assert!((0.0..1e-4).contains(&before.get(Observable::Q).unwrap()) && before.status == Status::Ok);
    assert_eq!((after.status, after.get(Observable::EpsAdv)), (Status::Constant, Some(0.5)));
}

#[test]
fn a_test_attack_is_continuous_into_the_limits_of_c() {
    let tested = |rng: &mut Rng| {
        let builder = attacked(rng).to_builder().attack(0.0).l1(0.0).bias(false).loss(Loss::SQUARED_HINGE);
        builder.test_attack(0.3).build().unwrap()
    };
    for_all(30, tested, |_, theory, _| {
        let error = |c: f64| theory.predict(Learner::Soft(c), 0.1).unwrap().get(Observable::EpsAdv).unwrap();
        let errors = [0.0, 1e-9, 1e9, f64::INFINITY].map(error);
        ((errors[0] - errors[1]).abs().max((errors[2] - errors[3]).abs()) > 1e-5)
            .then(|| format!("{errors:?}"))
    });
}
