//! Identities, limits and edges of the theory.

use serde_json::json;
use smc_core::{Learner, Loss, Observable};
use smc_replica::Theory;

use crate::common::{Folder, RULES, assert_close, model, number, rows, smc};

#[test]
fn the_quadratic_hard_margin_on_a_linear_teacher_is_the_squared_hinge() {
    for d in [0.25, 0.5, 0.9] {
        let kernel = rows(&format!(
            "theory --kernel {d},{} --teacher 1 --learner msp --alpha log:0.01:1e5:8",
            1.0 - d
        ));
        let soft = rows(&format!("theory -k 2 -C {} --alpha log:0.01:1e5:8", d / (2.0 * (1.0 - d))));
        kernel
            .iter()
            .zip(&soft)
            .for_each(|(a, b)| assert_close(number(a, "eps_g"), number(b, "eps_g"), 1e-9));
    }
}

#[test]
fn the_ends_of_c_are_the_limits_of_finite_c() {
    let cases = [
        ("--rule wedge:2 -k 2", "0,1e-10", "eps_g eps_t R x"),
        ("--block 0.2,0.9,0.3 --block 0.8,0.1,0.7 --loss logistic", "0,1e-10", "eps_g eps_t R x"),
        ("--rule shifted:0.5 --bias -k 3", "0,1e-10", "eps_g b"),
        ("--rule shifted:0.3", "inf,1e11", "eps_g R Q sv_fraction"),
        ("--rule sandwich:2 --bias -k 1.5", "inf,1e13", "eps_g R Q b"),
        ("--loss square", "inf,1e10", "eps_g R Q"),
        ("--kernel 0.5,0.5 --scale 2 -k 2", "inf,1e13", "eps_g R Q R_1 R_2"),
    ];
    for (flags, ends, fields) in cases {
        let both = rows(&format!("theory {flags} -C {ends} --alpha 0.5,2.5,20"));
        for ((limit, finite), field) in
            both.iter().zip(&both[3..]).flat_map(|pair| fields.split(' ').map(move |field| (pair, field)))
        {
            assert!(
                (number(limit, field) - number(finite, field)).abs()
                    < 1e-6 * number(limit, field).abs().max(1.0),
                "{flags}: {limit} {finite}"
            );
        }
    }
}

#[test]
fn infinite_c_is_continuous_through_alpha_msp() {
    for (rule, k) in RULES[1..].iter().flat_map(|rule| [(rule, 1.0), (rule, 2.0)]) {
        let theory = Theory::new(&model(rule, k)).unwrap();
        let threshold = theory.alpha_msp().unwrap();
        for learner in [Learner::Soft(f64::INFINITY), Learner::Msp] {
            let at = |offset: f64| {
                theory
                    .predict(learner, threshold * (1.0 + offset))
                    .unwrap_or_else(|error| panic!("{rule} {k} {offset}: {error}"))
            };
            assert_eq!(at(0.0).get(Observable::Q), Some(f64::INFINITY));
            for offset in (3..12).flat_map(|digits| [-0.1f64.powi(digits), 0.1f64.powi(digits)]) {
                assert!(
                    (at(offset).eps_g() - at(0.0).eps_g()).abs() < 2.0 * offset.abs().sqrt(),
                    "{rule} {k} {offset}"
                );
            }
        }
    }
}

#[test]
fn odd_regimes_are_named() {
    let cases = [
        ("--rule sandwich:0.7 --bias --alpha 7.7", "ok"),
        ("--rule sandwich:0.7 --bias --alpha 7.9", "constant"),
        ("--bias -C 0.1 --alpha 2", "bias-undetermined"),
        ("--rule shifted:0.3 --bias --alpha 1000", "ok"),
        ("--rule sandwich:2 --learner msp --alpha 4", "rs-unstable"),
        ("--rule sandwich:2 --learner msp --bias --alpha 4", "not-separable"),
        ("--noise 0.1 --learner msp --block 1,1,1 --alpha 4", "not-separable"),
        ("--kernel 0.5,0.5 --teacher 1 --scale 2 --alpha 1", "exact"),
        ("--kernel 0.4,0.3,0.3 --scale 3 --loss square -C 100 --alpha 0.3", "approximate"),
        ("--kernel 0.4,0.3,0.3 --scale 3 --teacher 1 --alpha 0.3", "exact"),
        ("--kernel 0.4,0.3,0.3 --scale 3 --learner msp --alpha 0.3", "ok"),
        ("--kernel 0.4,0.3,0.3 --scale 3 -C inf --alpha 0.3", "ok"),
        ("--kernel 0.4,0.3,0.3 -N 24 --alpha 42", "ok"),
        ("--kernel 0.4,0.3,0.3 -N 24 --alpha 43", "approximate"),
        ("--kernel 0.5,0.5 -N 24 --alpha 43", "ok"),
        ("--kernel 0,1 --teacher 1 --alpha 1", "ok"),
    ];
    for (flags, status) in cases {
        assert_eq!(rows(&format!("theory {flags}"))[0]["status"], status, "{flags}");
    }
}

#[test]
fn bayes_proves_an_overlap_below_its_scan() {
    let row = &rows("theory --learner bayes --alpha 1e-20")[0];
    assert!(row["residual"].as_f64().unwrap() < 1e-12);
    assert_close(row["R"].as_f64().unwrap(), (2e-20 / std::f64::consts::PI).sqrt(), 1e-9);
    // Here the information vanishes with q, which stays 0.
    let row = &rows("theory --learner bayes --rule wedge:1.1774100225154747 --alpha 0.01")[0];
    assert!(row["R"] == 0.0 && row["residual"].as_f64().unwrap() < 1e-12, "{row}");
}

#[test]
fn edges_are_written_without_nan() {
    let rows = rows("theory --loss logistic -C 0,inf --alpha 1");
    let fields = |i: usize| json!(["C", "Q", "kappa", "sv_fraction"].map(|field| &rows[i][field]));
    assert_eq!([fields(0), fields(1)], [json!([0.0, 0.0, "inf", null]), json!(["inf", "inf", 0.0, null])]);
    assert_eq!(rows[0]["x"], 1.0);
}

#[test]
fn a_failed_point_exits_3_and_keeps_the_other_rows() {
    let run = smc("theory --learner bayes --alpha 2,1e20 --format json");
    let rows = run.rows();
    assert!(
        run.code == 3
            && rows[0]["status"] == "ok"
            && rows[1]["status"] == "not-converged"
            && rows[1]["eps_g"].is_null()
    );
}

#[test]
fn a_kernels_orders_add_up_to_its_overlap() {
    for row in rows("theory --kernel 0.5,0.3,0.2 --scale 2 -N 12,50 -C 0,3,opt --alpha 0.5") {
        assert_close((0..4).map(|order| number(&row, &format!("R_{order}"))).sum(), number(&row, "R"), 1e-12);
    }
}

#[test]
fn a_spectrum_of_ten_thousand_rows_equals_its_blocks() {
    let folder = Folder::new();
    folder.write(
        "spectrum.csv",
        format!("eigenvalue,teacher\n{}{}", "81,1\n".repeat(1000), "1,-3\n".repeat(9000)),
    );
    let from_file =
        folder.smc("theory --spectrum spectrum.csv -C 10,opt --alpha 0.3,8 --format json").succeeds().rows();
    for (a, b) in
        from_file.iter().zip(rows("theory --block 0.1,0.9,0.5 --block 0.9,0.1,0.5 -C 10,opt --alpha 0.3,8"))
    {
        assert_close(number(a, "eps_g"), number(&b, "eps_g"), 1e-9);
    }
}

#[test]
fn the_density_of_stabilities_is_the_slope_of_their_cdf() {
    for loss in [Loss::HINGE, Loss::SQUARED_HINGE, Loss::slack(1.5).unwrap(), Loss::Logistic, Loss::Square] {
        let theory = Theory::new(
            &model("sandwich:1.5", 1.0).to_builder().loss(loss).bias(true).noise(0.05).build().unwrap(),
        )
        .unwrap();
        let prediction = theory.predict(Learner::Soft(2.0), 4.0).unwrap();
        let law = prediction.stabilities.as_ref().unwrap();
        for gamma in [-1.0, 0.2, 1.9] {
            assert_close((law.cdf(gamma + 1e-5) - law.cdf(gamma - 1e-5)) / 2e-5, law.density(gamma), 1e-7);
        }
        assert_close(law.cdf(50.0), 1.0, 1e-12);
        assert_eq!(law.atom().is_some(), loss == Loss::HINGE);
        if let Some((at, weight)) = law.atom() {
            assert_close(law.cdf(at) - law.cdf(at - 1e-12), weight, 1e-9);
        }
    }
}

#[test]
fn the_decay_laws_describe_the_curves() {
    for (rule, k, alpha, tolerance) in [
        ("linear", 1.0, 1e9, 2e-3),
        ("wedge:0.3", 2.0, 1e6, 1e-3),
        ("sandwich:2", 1.0, 1e6, 1e-3),
        ("shifted:0.3", 2.0, 200.0, 0.15),
    ] {
        let theory = Theory::new(&model(rule, k)).unwrap();
        let asymptote = theory.asymptote(3.0).unwrap();
        let law = asymptote.decay.unwrap();
        let excess = theory.predict(Learner::Soft(3.0), alpha).unwrap().eps_g() - asymptote.eps_g;
        assert_close(excess, law.prefactor * alpha.powf(law.exponent) * (-law.rate * alpha).exp(), tolerance);
    }
    // Here the excess is lost to rounding long before the law holds, so its exponent is compared instead.
    let theory = Theory::new(&model("shifted:0.3", 1.0)).unwrap();
    let (law, far) =
        (theory.asymptote(1.0).unwrap().decay.unwrap(), theory.predict(Learner::Soft(1.0), 1e8).unwrap());
    assert_close(0.045 / far.sine.unwrap().powi(2) - law.rate * 1e8, law.root_rate * 1e4, 2e-3);
}

#[test]
fn random_labels_are_gardners_storage_problem() {
    assert_close(number(&rows("rule --noise 0.5")[0], "alpha_msp"), 2.0, 1e-12);
    for row in rows("theory --noise 0.5 --learner smc,msp,bayes,hebb -C 1,opt,inf --alpha 1,3") {
        assert_close(number(&row, "eps_g"), 0.5, 1e-12);
    }
    // Gardner's curve is 1/α = (1 + κ²)Φ(κ) + κφ(κ).
    let kappa = number(&rows("theory --noise 0.5 --learner msp --alpha 1")[0], "kappa");
    let density = (-0.5 * kappa * kappa).exp() / std::f64::consts::TAU.sqrt();
    assert_close((1.0 + kappa * kappa) * 0.5 * libm::erfc(-kappa / 2f64.sqrt()) + kappa * density, 1.0, 1e-9);
}

#[test]
fn a_rules_limits_with_a_bias_or_blocks_are_where_its_curve_ends() {
    for flags in [
        "--rule shifted:0.5 --bias",
        "--rule shifted:0.5 --bias --loss square",
        "--rule sandwich:2 --bias -k 2",
        "--rule sandwich:0.7 --bias",
        "--rule wedge:0.3 --block 0.1,0.9,0.5 --block 0.9,0.1,0.5",
        "--rule shifted:0.5 --noise 0.1 --bias --loss logistic --block 0.5,1,0.8 --block 0.5,0,0.2",
    ] {
        let (rule, far) =
            (&rows(&format!("rule {flags}"))[0], &rows(&format!("theory {flags} --alpha 1e9"))[0]);
        assert!((number(rule, "eps_g_limit") - number(far, "eps_g")).abs() < 1e-4, "{flags}: {rule} {far}");
        assert!((number(rule, "R_limit") - far["R"].as_f64().unwrap_or(0.0)).abs() < 1e-4, "{flags}");
        assert!(
            number(rule, "eps_g_best") <= number(rule, "eps_g_limit") + 1e-9 && rule["decay"].is_null(),
            "{flags}"
        );
    }
    let shifted = &rows("rule --rule shifted:0.5 --bias")[0];
    assert!(shifted["alpha_msp"] == "inf" && shifted["eps_g_best"] == 0.0);
    // A threshold at −δ errs only on 0 < s < δ.
    assert_close(
        number(&rows("rule --rule wedge:0.3 --bias")[0], "eps_g_best"),
        0.5 * libm::erf(0.3 / 2f64.sqrt()),
        1e-12,
    );
}
