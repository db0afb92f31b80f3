use super::*;
use crate::{Activation, Channel, Loss, Target};

fn at(text: &str, h: f64) -> [f64; 3] {
    Formula::parse(text, Role::Loss, &[("a", 3.0)]).unwrap().derivatives(h)
}

fn refusal(text: &str, role: Role) -> String {
    let used = |formula| match role {
        Role::Loss | Role::RegressionLoss => Loss::formula(formula).map(drop),
        Role::Probability => Channel::probability(formula).map(drop),
        Role::Target => Target::new(formula).map(drop),
        Role::Activation => {
            crate::RandomFeatures::new(1.0, Activation::Relu)?.with_formula(formula).map(drop)
        }
    };
    Formula::parse(text, role, &[]).and_then(used).expect_err(text).to_string()
}

#[test]
fn operators_bind_as_in_mathematics() {
    let cases = [
        ("-h^2", -4.0),
        ("2^3^h", 512.0),
        ("h**-1", 0.5),
        ("8/h/2", 2.0),
        ("1-h-a", -4.0),
        ("-(-h)*+a", 6.0),
    ];
    for (text, value) in cases.into_iter().chain([("min(5,a,h)", 2.0), ("1.5e1+.5", 15.5), ("cos(pi)", -1.0)])
    {
        assert!((at(text, 2.0)[0] - value).abs() < 1e-12, "{text}");
    }
}

#[test]
fn exponentials_neither_overflow_nor_lose_their_digits() {
    let close = |found: [f64; 3], expected: [f64; 3]| {
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-13 * b.abs())
    };
    for text in [
        "log(1+exp(-h))",
        "log1p(exp(-h))",
        "-log(sigmoid(h))",
        "-log(1/(1+exp(-h)))",
        "-log(1-sigmoid(-h))",
        "-log((1+tanh(h/2))/2)",
    ] {
        assert!(close(at(text, -1000.0), [1000.0, -1.0, 0.0]), "{text}: {:?}", at(text, -1000.0));
        assert!(
            close(at(text, 50.0), [1.0, -1.0, 1.0].map(|sign| sign * (-50f64).exp())),
            "{text}: {:?}",
            at(text, 50.0)
        );
    }
    assert!(close(at("log(cosh(h))", 1000.0), [1000.0 - 2f64.ln(), 1.0, 0.0]));
    assert!(close(at("log(cosh(h))", 1e-9), [5e-19, 1e-9, 1.0]));
    assert!(close(at("exp(h)/(1+exp(h))", 1000.0), [1.0, 0.0, 0.0]));
    assert!((at("-log(Phi(h))", -1000.0)[2] - (1.0 - 1e-6)).abs() < 1e-10);
}

#[test]
fn knots_are_the_sign_changes_that_count() {
    let knots = |text| Formula::parse(text, Role::Loss, &[]).unwrap().knots();
    assert_eq!(knots("max(0,1-h,1-3*h)"), [0.0, 1.0]);
    assert_eq!(knots("abs(abs(h)-2)+step(h-5)"), [-2.0, 0.0, 2.0, 5.0]);
    assert_eq!(knots("sqrt((1-h)^2)"), [1.0]);
    assert!("pos(r^2-1e10)".parse::<Loss>().is_ok_and(|loss| loss.at_residual(2e5) == 3e10));
    assert!(knots("abs(h^2)+pos(-exp(h))").is_empty());
    assert!((knots("pos(2-exp(h))")[0] - 2f64.ln()).abs() < 1e-15);
}

#[test]
fn a_mistake_gets_its_place_and_a_remedy() {
    let (long, deep) = ("h+".repeat(500) + "h", "(".repeat(70) + "h" + &")".repeat(70));
    let cases = [
        ("softpls(1-h)", "character 1, not softpls; did you mean softplus?"),
        ("1+np.exp(-h)", "character 3, not np.exp; did you mean exp?"),
        ("ln(1+h)", "did you mean log?"),
        ("pos(1-h", "a ) for the ( at character 4, at character 8, where it ends"),
        ("2h", "character 2, not 'h'; write a product with *"),
        ("1−h", "write a plain -"),
        ("max(h)", "a second argument of max"),
        ("pos(1-x)", "a value for the parameter x at character 7"),
        ("s^2", "the variable h at character 1, not s"),
        ("", "where it ends"),
        ("1e999*h", "a finite number"),
        (&long, "at most 1000 characters"),
        (&deep, "a depth of at most 64"),
        ("abs(sin(h))", "at most 256 kinks"),
    ];
    for (text, expected) in cases {
        assert!(refusal(text, Role::Loss).contains(expected), "{}", refusal(text, Role::Loss));
    }
}

#[test]
fn a_formula_that_is_unfit_gets_a_point_that_shows_it() {
    let cases = [
        ("1-tanh(h)", Role::Loss, "a convex loss, but its curvature is -0."),
        ("min(1,pos(1-h))", Role::Loss, "its slope drops from 0 to -1 at h = 0"),
        ("step(1-h)", Role::Loss, "it jumps from 1 to 0 at h = 1"),
        ("-h", Role::Loss, "bounded below, but it is -100000000 and still falling"),
        ("pos(-h)-log(1+pos(h))", Role::Loss, "bounded below"),
        ("log(h)", Role::Loss, "finite everywhere, but it is -inf at h = 0"),
        ("(1-h)^1.5", Role::Loss, "it is undefined at h = 1.0"),
        ("1/(h-2.3)^2", Role::Loss, "a convex loss"),
        ("h^2", Role::Loss, "its slope is 0 at h = 0"),
        ("sqrt(abs(r))", Role::RegressionLoss, "its slope is"),
        ("pos(r)", Role::RegressionLoss, "it does not rise at r = -100000000"),
        ("log(1+(r/2e4)^2)", Role::RegressionLoss, "a convex loss"),
        ("1-exp(-(r/2e4)^2)", Role::RegressionLoss, "a convex loss"),
        ("0.5+s", Role::Probability, "a probability from 0 to 1, but it is"),
        ("sqrt(s)", Role::Target, "it is undefined at s = -0.0"),
        ("1/(s-0.3)", Role::Target, "can be averaged"),
        ("exp(s^2)", Role::Target, "can be averaged"),
        ("2", Role::Activation, "varies with s"),
    ];
    for (text, role, expected) in cases {
        assert!(refusal(text, role).contains(expected), "{}", refusal(text, role));
    }
}

#[test]
fn the_steps_and_the_gap_of_a_loss_follow_from_its_pieces() {
    let texts = [
        "max(0,1-h,1-3*h)",
        "abs(2-h)",
        "pos(1-h)^2-pos(-1-h)^2",
        "sqrt(1+h^2)-h",
        "pos(0.5-h)^1.5",
        "exp(-h)+5",
        "-log(Phi(h))",
        "max(exp(-h),0.5)",
        "h^2-2*h",
        "absolute",
        "huber:0.7",
        "pinball:0.8",
        "insensitive:0.3",
        "insensitive:0.3:2",
        "insensitive:0.3:1.5",
        "log(cosh(r))",
        "r^2-pos(abs(r)-1e-3)^2",
        "-log(0.5+0.5*erf(h))",
    ];
    let least = |of: &dyn Fn(f64) -> f64| {
        (-12_000..=12_000).map(|i| of(f64::from(i) / 1e3)).fold(f64::INFINITY, f64::min)
    };
    for text in texts {
        text.parse::<Loss>().unwrap().ask(|loss| {
            for (c, deficit) in [(0.5, 0.1), (3.0, 2.0), (1e4, 3.0), (0.2, -2.0)] {
                let step = loss.proximal(c, 2.0, deficit);
                let objective = |u: f64| c * loss.at_slack(u) + (u - deficit).powi(2);
                assert!(objective(step.slack) <= least(&objective) + 1e-9, "{text} at {deficit}");
                assert!((step.dual - 2.0 * (deficit - step.slack)).abs() < 1e-10, "{text} at {deficit}");
                assert!(
                    loss.cost_and_gap(c, step.dual, step.slack).1.abs() < 1e-12 * c,
                    "{text} at {deficit}"
                );
                for u in [-1.5, 0.2, 2.5] {
                    let tilted = |u: f64| loss.at_slack(u) - step.dual / c * u;
                    let gap = loss.cost_and_gap(c, step.dual, u).1 / c;
                    assert!(
                        (gap - (tilted(u) - tilted(step.slack))).abs() < 1e-9,
                        "{text} at {deficit}, {u}"
                    );
                }
            }
        });
    }
    for loss in texts.map(|text| text.parse::<Loss>().unwrap()).into_iter().filter(|loss| loss.classifies()) {
        let cost = |b: f64| 2.0 * loss.value(b) + loss.value(-b);
        assert!(cost(1.0 - loss.constant_slack(2f64.ln())) <= least(&cost) + 1e-12, "{loss}");
    }
}
