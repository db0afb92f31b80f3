//! `smc check --data`.

use serde_json::Value;

use crate::common::{Folder, Run, number, rows};

fn check(table: impl AsRef<[u8]>, flags: &str) -> Run {
    let folder = Folder::new();
    folder.write("mine.csv", table);
    folder.smc(&format!("check --data mine.csv {flags} --format json"))
}

#[test]
fn our_own_output_is_valid_input() {
    let cases = [
        ("theory -C 0,1,opt,inf --alpha log:0.1:100:5", "--rule wedge:0.3"),
        ("theory --learner msp --alpha 1,10", "--rule shifted:0.3"),
        ("theory -N 20 --alpha 1", "--kernel 0.5,0.5 --scale 2"),
        ("simulate -C 0,1,opt --alpha 1,4 -N 30,60 --seed 5", "--rule sandwich:2 -k 2"),
        ("simulate --alpha 2 -N 300 --trials 30 --seed 5", "--rule shifted:0.5 --bias -C 3"),
        ("simulate --alpha 3 -N 50 --seed 5", "--rule sandwich:2 -k 2 -C 1000 --trials 1000"),
    ];
    for ((command, flags), file) in cases.into_iter().flat_map(|case| [(case, "own.csv"), (case, "own.json")])
    {
        let folder = Folder::new();
        folder.smc(&format!("{command} {flags} -o {file}")).succeeds();
        let run = folder.smc(&format!("check --data {file} {flags} --format json")).succeeds();
        assert!(run.rows().iter().all(|row| row["verdict"] == "agree"), "{command}: {run:#?}");
    }
}

#[test]
fn a_curve_is_judged_to_the_digits_typed() {
    // The theory is 0.2018850335.
    for (value, flags, code) in [
        ("0.202", "", 0),
        ("0.2019", "", 0),
        ("0.2021", "", 1),
        ("0.20190", "", 1),
        ("0", "", 1),
        ("0.2021", "--tolerance 1e-3", 0),
        ("0.2", "--tolerance 1e-4", 1),
    ] {
        assert_eq!(check(format!("alpha,eps_g\n2,{value}\n"), flags).code, code, "{value} {flags}");
    }
}

#[test]
fn neither_a_bare_zero_nor_wide_errors_pass_for_agreement() {
    let cases = [
        ("alpha,eps_t\n2,0.0", "disagree"),
        ("alpha,N,trials,eps_t,eps_t_se\n2,100,1000,0.0,0.0", "disagree"),
        ("alpha,N,trials,eps_g,eps_g_se\n2,100,3,0.40,0.01", "inconclusive"),
        ("alpha,N,trials,eps_g\n2,100,1,0.2211", "inconclusive"),
    ];
    cases
        .into_iter()
        .for_each(|(table, verdict)| assert_eq!(check(table, "").rows()[0]["verdict"], verdict, "{table}"));
}

#[test]
fn a_disagreement_names_the_mixup_that_fits() {
    let cases = [
        ("theory -C 0.2", "1/C"),
        ("theory -C 10", "2C"),
        ("theory -C 2.5", "C/2"),
        ("theory -C 5 -k 2", "k = 2"),
        ("simulate -C 250 -N 50 --seed 3", "C*N"),
        ("simulate -C 0.2 -N 50 --seed 3", "1/C"),
        ("theory -C 5 --loss logistic", "logistic loss"),
        ("theory -C 7", "none of the usual"),
    ];
    for (command, named) in cases {
        let run = check(
            Folder::new().smc(&format!("{command} --rule shifted:0.3 --alpha 1,2,4 --format csv")).stdout,
            "--rule shifted:0.3 -k 1 -C 5",
        );
        assert!(run.code == 1 && run.stderr.contains(named), "{command}: {}", run.stderr);
    }
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let values = |run: Run| {
        run.succeeds()
            .rows()
            .iter()
            .map(|row| ["alpha", "value", "tolerance"].map(|field| row[field].to_string()))
            .collect::<Vec<_>>()
    };
    let clean = values(check("alpha,eps_g,R\n2,0.2019,0.8055\n0.5,0.3288,0.5122\n", "--tolerance 0.01"));
    let variants = [
        "\u{feff}Alpha;EPS_G;r\r\n2;0,2019;0,8055\r\n\r\n0,5;0,3288;0,5122\r\n",
        "Results: alpha and eps_g\n\nα\tε_g\tR\n2\t20.19%\t0.8055\n# a remark\n0.5\t32.88%\t0.5122\n",
        "# alpha eps_g R\n  2   2.019e-1  .8055\n  0.5 0.3288 0.5122",
    ];
    variants
        .into_iter()
        .for_each(|text| assert_eq!(values(check(text, "--tolerance 0.01")), clean, "{text}"));
}

#[test]
fn a_bad_table_is_refused_by_line() {
    check("alpha,eps_g\n1,0.3\n-2,0.2\n", "").is_refused(&["mine.csv", "line 3", "alpha", "-2"]);
    check("alpha,eps_g\n1,0,3\n", "").is_refused(&["line 2", "decimal commas"]);
    check("alpha,eps_g,eps_g_se\n1,0.3,-1\n", "").is_refused(&["line 2", "eps_g_se"]);
    check("alpah,eps_g\n1,0.3\n", "").is_refused(&["did you mean `alpha`"]);
    check("alpha,error\n1,0.3\n", "").is_refused(&["nothing to check", "eps_g"]);
    check("{\"schema\":1,\"request\":{", "").is_refused(&["truncated"]);
    check("", "").is_refused(&["header"]);
}

/// Each trial of a real simulation, as `alpha`, `eps_g` and `Q`.
fn trials(flags: &str) -> Vec<[f64; 3]> {
    let found = rows(&format!("simulate --alpha 1,2,4 -N 50 --trials 40 --seed 3 --per-trial {flags}"));
    found.iter().map(|row| ["alpha", "eps_g", "Q"].map(|column| number(row, column))).collect()
}

/// For each α: α, and the mean and the standard error of ε_g.
fn means(trials: &[[f64; 3]]) -> Vec<(f64, f64, f64)> {
    let mean = |alike: &[[f64; 3]]| {
        let estimate =
            smc_sim::Estimate::of(&alike.iter().map(|trial| trial[1]).collect::<Vec<_>>()).unwrap();
        (alike[0][0], estimate.mean, estimate.se.unwrap())
    };
    trials.chunks(40).map(mean).collect()
}

#[test]
fn simulations_are_judged_in_the_forms_that_pandas_gives_them() {
    for (made_with, verdict) in [("-C 1", "agree"), ("-C 1 --noise 0.1", "disagree")] {
        let trials = trials(made_with);
        let lines = |line: &dyn Fn(f64, f64, f64) -> String| -> String {
            means(&trials).into_iter().map(|(alpha, mean, se)| line(alpha, mean, se) + "\n").collect()
        };
        let each_trial: String =
            trials.iter().map(|[alpha, eps_g, _]| format!("{alpha},50,{eps_g}\n")).collect();
        let tables = [
            (format!("alpha,N,eps_g\n{}", lines(&|alpha, mean, _| format!("{alpha},50,{mean}"))), ""),
            (
                format!("alpha,trials,eps_g\n{}", lines(&|alpha, mean, _| format!("{alpha},40,{mean}"))),
                "-N 50",
            ),
            (
                format!("alpha,eps_g\n{}", lines(&|alpha, mean, _| format!("{alpha},{mean}"))),
                "-N 50 --trials 40",
            ),
            (format!("alpha,N,eps_g\n{each_trial}"), ""),
            (
                format!(
                    ",,eps_g,eps_g\n,,mean,sem\nalpha,N,,\n{}",
                    lines(&|alpha, mean, se| format!("{alpha},50,{mean},{se}"))
                ),
                "",
            ),
            (
                format!(
                    ",alpha,eps_g,eps_g\n,,mean,sem\n{}",
                    lines(&|alpha, mean, se| format!("0,{alpha},{mean},{se}"))
                ),
                "-N 50",
            ),
            (
                format!(
                    "alpha,eps_g_mean,eps_g_std,eps_g_count\n{}",
                    lines(&|alpha, mean, se| format!("{alpha},{mean},{},40", se * 40f64.sqrt()))
                ),
                "-N 50",
            ),
        ];
        for (table, flags) in tables {
            let found = check(&table, flags).rows();
            let is_right = |row: &Value| row["verdict"] == verdict && row["judged_as"] == "simulation";
            assert!(found.len() == 3 && found.iter().all(is_right), "{table}: {found:#?}");
        }
    }
}

#[test]
fn means_that_nothing_marks_as_simulated_get_a_hint() {
    let run = check("alpha,eps_g\n2,0.20412\n", "");
    assert!(
        run.code == 1 && run.rows()[0]["judged_as"] == "theory" && run.stderr.contains("--trials"),
        "{run:#?}"
    );
}

#[test]
fn a_mixup_that_changes_nothing_is_not_offered() {
    let run = check("alpha,N,trials,eps_g,eps_g_se\n2,100,100000,0.2085,0.00001\n", "--trials 1000");
    assert!(run.code == 1 && !run.stderr.contains("1/C"), "{run:#?}");
}

#[test]
fn a_norm_that_was_not_divided_by_n_is_named() {
    let simulated: String =
        trials("").iter().map(|[alpha, eps_g, q]| format!("{alpha},50,{eps_g},{}\n", 50.0 * q)).collect();
    for table in [format!("alpha,N,eps_g,Q\n{simulated}"), "alpha,Q\n1,94.398\n2,153.43\n".into()] {
        let run = check(&table, "");
        assert!(run.code == 1 && run.stderr.contains("Q*N"), "{run:#?}");
    }
}

#[test]
fn a_column_n_is_read_with_care() {
    for (cells, dimension, warning) in
        [([50, 100], 50, "number of patterns"), ([50, 50], 50, ""), ([40, 50], 40, "could be")]
    {
        let run = check(format!("alpha,n,eps_g\n1,{},0.27\n2,{},0.20\n", cells[0], cells[1]), "").succeeds();
        assert!(
            run.rows()[0]["N"] == dimension
                && run.stderr.contains(warning)
                && run.stderr.is_empty() == warning.is_empty(),
            "{run:#?}"
        );
    }
}

#[test]
fn the_model_comes_from_the_columns_where_no_flag_gives_it() {
    for command in [
        "theory --rule wedge --rule linear --delta 0.3,2 --loss hinge,logistic --noise 0,0.1 --learner smc,msp",
        "theory --kernel 1 --kernel 0.5,0.5 --teacher 1 -N 30",
        "theory --block 0.3,1,1 --block 0.7,2,2 --bias --rule shifted --delta 0,0.5 -k 2",
        "simulate --noise 0,0.2 -k 2 -N 40 --trials 30 --seed 1 --per-trial",
    ] {
        for file in ["own.csv", "own.json"] {
            let folder = Folder::new();
            folder.smc(&format!("{command} --alpha 1,2 -o {file}")).succeeds();
            let run = folder.smc(&format!("check --data {file} --format json --plot own.svg")).succeeds();
            assert!(
                run.rows().iter().all(|row| row["verdict"] == "agree") && !run.stderr.contains("column"),
                "{command}: {run:#?}"
            );
        }
    }
    // These are measurements under the names of parameters.
    let run = check("alpha,eps_g,loss,bias\n2,0.2019,0.43,0.02\n", "").succeeds();
    assert!(run.stderr.contains("`loss`") && run.stderr.contains("`bias`"));
}
