//! Seeded property tests of formulas: any text gives a formula or an error, and a formula computes what it says.

use proptest::prelude::*;
use proptest::sample::select;
use smc_core::{Activation, Channel, Formula, Loss, RandomFeatures, Role, Target};

use crate::common::seeded;

/// A formula's text, with its value at `POINTS` as Rust computes it.
type Written = (String, [f64; 3]);
type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;
const POINTS: [f64; 3] = [-1.37, 0.21, 2.63];

fn written() -> impl Strategy<Value = Written> {
    let number =
        (1..400).prop_map(|i| f64::from(i) / 100.0).prop_map(|number| (number.to_string(), [number; 3]));
    let leaf = prop_oneof![Just(("s".to_owned(), POINTS)), Just(("a".to_owned(), [0.7; 3])), number];
    leaf.prop_recursive(4, 16, 2, |inner| {
        let functions: Vec<(&str, Unary)> = vec![
            ("-(#)", |x| -x),
            ("exp(#/9)", |x| (x / 9.0).exp()),
            ("log(1+exp(#/9))", |x| (x / 9.0).exp().ln_1p()),
            ("log(cosh(#/9))", |x| (x / 9.0).cosh().ln()),
            ("sqrt(1+#^2)", |x| x.hypot(1.0)),
            ("abs(#)", f64::abs),
            ("pos(#)**1.5", |x| x.max(0.0).powf(1.5)),
            ("tanh(#)", f64::tanh),
            ("sigmoid(#)", |x| 1.0 / (1.0 + (-x).exp())),
            ("2^tanh(#)", |x| x.tanh().exp2()),
        ];
        let operators: Vec<(&str, Binary)> = vec![
            ("# + @", |a, b| a + b),
            ("#-@", |a, b| a - b),
            ("#*@", |a, b| a * b),
            ("#/(1+@^2)", |a, b| a / (1.0 + b * b)),
            ("max(#, @)", f64::max),
            ("min(#,1,@)", |a, b| a.min(b).min(1.0)),
        ];
        let call = (select(functions), inner.clone()).prop_map(|((form, function), (text, values))| {
            (form.replace('#', &format!("({text})")), values.map(function))
        });
        let operation = (select(operators), inner.clone(), inner).prop_map(|((form, operator), a, b)| {
            let text = form.replace('#', &format!("({})", a.0)).replace('@', &format!("({})", b.0));
            (text, [0, 1, 2].map(|i| operator(a.1[i], b.1[i])))
        });
        prop_oneof![call, operation]
    })
}

fn use_in_every_role(text: &str) {
    let parsed = |role: Role| Formula::parse(&text.replace('x', role.variable()), role, &[("a", 0.7)]);
    let errors = [
        parsed(Role::Loss).and_then(Loss::formula).err(),
        parsed(Role::RegressionLoss).and_then(Loss::formula).err(),
        parsed(Role::Probability).and_then(Channel::probability).err(),
        parsed(Role::Target).and_then(Target::new).err(),
        parsed(Role::Activation)
            .and_then(|formula| RandomFeatures::new(1.0, Activation::Relu)?.with_formula(formula))
            .err(),
    ];
    for message in errors.into_iter().flatten().map(|error| error.to_string()) {
        assert!(message.contains("expected") && !message.contains(char::is_control), "{message}");
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_formula_has_its_own_values_and_their_derivatives((text, values) in written()) {
        let formula = match Formula::parse(&text, Role::Target, &[("a", 0.7)]) {
            // Two equal branches can differ by their rounding.
            Err(error) if error.to_string().contains("kinks") => return Err(TestCaseError::reject("noise")),
            other => other.unwrap(),
        };
        for (s, expected) in POINTS.into_iter().zip(values) {
            let [value, slope, curvature] = formula.derivatives(s);
            prop_assert!((value - expected).abs() <= 1e-11 * (1.0 + expected.abs()), "{} against {}", value, expected);
            if formula.knots().iter().all(|knot| (knot - s).abs() > 0.01) {
                let [above, below] = [1e-6, -1e-6].map(|step| formula.derivatives(s + step));
                for (order, derivative) in [slope, curvature].into_iter().enumerate() {
                    let difference = (above[order] - below[order]) / 2e-6;
                    prop_assert!((derivative - difference).abs() <= 1e-6 * (1.0 + derivative.abs() + above[order].abs()));
                }
            }
        }
    }

    #[test]
    fn any_text_gives_a_formula_or_a_message(
        words in prop::collection::vec(select(vec![
            "x", "x", "a", "0", "1", "2.5", "1e308", "1e-320", "+", "-", "*", "/", "^", "**", "(", ")", ")", ",", " ", "pos(",
            "max(", "log(", "sqrt(", "step(", "cosh(", "Phi(", "pi", "e", ".", "\n", "\0", "é", "⟨", "';", "__import__(",
        ]), 0..9),
        junk in "\\PC{0,12}",
    ) {
        use_in_every_role(&words.concat());
        use_in_every_role(&junk);
    }
}
