//! `smc check --data`.

use crate::common::{Folder, Run};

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
        ("theory -C 7", "none of the usual"),
    ];
    for (command, named) in cases {
        let run = check(
            Folder::new().smc(&format!("{command} --rule shifted:0.3 --alpha 1,2,4 --format csv")).stdout,
            "--rule shifted:0.3 -C 5",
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
