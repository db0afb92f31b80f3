//! Bad input exits with 2, and the message names the flag, the value and what is allowed.

use crate::common::{Folder, smc};

#[test]
fn bad_flags_are_refused_by_name() {
    let cases: &[(&str, &[&str])] = &[
        ("theory --alpha -1", &["--alpha", "-1", "positive"]),
        ("theory --alpha nan", &["--alpha", "NaN"]),
        ("theory --alpha 1,,2", &["--alpha", "FROM:TO:COUNT"]),
        ("theory --alpha log:0:1:5", &["--alpha", "positive"]),
        ("theory --alpha 1:2:1e12", &["--alpha", "100000"]),
        ("theory --alpha 1:2:1e5 -C 1:2:100", &["rows", "limit"]),
        ("theory -C -3", &["-C", "-3"]),
        ("theory -C NaN", &["-C", "NaN"]),
        ("theory -C cv:5", &["no theory"]),
        ("theory -k 0.5", &["-k", "0.5", "from 1"]),
        ("theory -k 2 --loss logistic", &["-k 2", "--loss logistic"]),
        ("theory --rule roots:1,1", &["--rule", "repeated"]),
        ("theory --rule zigzag", &["--rule", "zigzag", "sandwich:D"]),
        ("theory --noise 0.6", &["--noise", "0.6", "to 0.5"]),
        ("theory --noise 0:1:1e5 --gap 0:1:1e5 -k 1:2:1e5 --rule wedge --delta 1:2:1e5", &["rows", "limit"]),
        ("theory --rule wedge", &["--rule", "--delta"]),
        ("theory --rule wedge --delta 0:1:3", &["--delta", "above 0"]),
        ("theory --learner smc,bayes --gap 0,0.1", &["Bayes", "gap"]),
        ("theory --max-memory lots", &["--max-memory", "4G"]),
        ("simulate --trials 1e6 --plot x.svg --y eps_q", &["eps_q", "did you mean"]),
        ("simulate --trials 1e6 --plot x.svg --z eps_g", &["--z", "two parameters"]),
        ("figures --image gif", &["--image", "gif", "pdf"]),
        ("theory --gap 6", &["--gap", "6", "rejects"]),
        ("theory --block 1,2", &["--block", "three numbers"]),
        ("theory --block 1,1,1 --kernel 1", &["--block", "--kernel"]),
        ("theory --spectrum absent.csv", &["absent.csv"]),
        ("theory --learner bayes --gap 0.1", &["Bayes", "gap"]),
        ("theory --kernel 1,1 --rule shifted:0.5", &["linear rule"]),
        ("theory --kernel 1,1 --bias", &["bias"]),
        ("theory --kernel 1,-0.5", &["--kernel", "-0.5"]),
        ("theory --kernel 1,1,1 -N 2", &["-N", "degree"]),
        ("theory --kernel 0,0,1 --teacher 1", &["order 1", "-N"]),
        (&format!("theory --kernel {}1", "1,".repeat(40)), &["--kernel", "degree up to 32"]),
        ("theory --format xml", &["--format", "xml", "csv"]),
        ("theory -o x.svg", &["-o", "--plot"]),
        ("theory --alpha 1:10:0.5", &["--alpha", "not a step"]),
        ("theory --plot x.gif", &["--plot", ".svg"]),
        ("simulate --trials 0", &["--trials", "0", "from 1"]),
        ("simulate --alpha 0.001", &["--alpha", "0.001", "no patterns"]),
        ("simulate -N 2.5", &["-N", "2.5", "whole"]),
        ("simulate -N 1000000 --alpha 10", &["GiB", "N x M"]),
        ("simulate --kernel 1,1,1 --scale 3 -N 200 --alpha 0.1", &["GiB"]),
        ("simulate --kernel 1,1,1,1,1,1,1,1 -N 200 --alpha 1", &["GiB"]),
        ("simulate --kernel 1 --gap 3.2 -N 2 --alpha 1", &["--gap", "hardly any"]),
        ("simulate --block 0.001,1,1 --block 1,1,1", &["-N", "every block"]),
        ("simulate --learner bayes", &["theory only"]),
        ("simulate -C cv:1", &["-C", "2 folds"]),
        ("simulate -C cv:500 --alpha 1", &["-C", "100 patterns"]),
        ("simulate --loss logistic --solver explicit", &["--solver", "implicit"]),
        ("simulate --shard 3/2", &["--shard", "3/2"]),
        ("simulate --shard 1/2 -o x.csv", &["--shard", "JSON"]),
        ("simulate --seed -1", &["--seed", "-1"]),
        ("simulate --threads 0", &["--threads", "0"]),
        ("check --trials 1", &["--trials", "1"]),
        ("figures fig13", &["fig13", "fig12"]),
    ];
    cases.iter().for_each(|(arguments, words)| smc(arguments).is_refused(words));
}

#[test]
fn a_flag_without_effect_is_an_error() {
    let cases = [
        ("theory", "--trials 5"),
        ("theory", "-N 50"),
        ("theory", "--teacher 1"),
        ("theory --learner msp", "-C 2"),
        ("theory --learner bayes", "-k 2"),
        ("simulate", "--resume"),
        ("simulate", "--gamma 1"),
        ("simulate -C 0", "--solver implicit"),
        ("check", "--tolerance 0.1"),
        ("check", "--shard 1/2"),
        ("stabilities", "--seed 3"),
        ("theory", "--delta 0.3"),
        ("theory --rule wedge:0.3", "--delta 0.4"),
        ("theory --learner hebb", "-C 2"),
        ("theory", "--x C"),
        ("theory", "--per-trial"),
        ("rule", "--alpha 1"),
        ("rule", "--plot x.svg"),
        ("claims", "--rule linear"),
        ("figures --recipe fig01", "--quick"),
    ];
    cases
        .into_iter()
        .for_each(|(command, flag)| smc(&format!("{command} {flag}")).is_refused(&[flag, "no effect"]));
}

#[test]
fn a_bad_recipe_is_refused_by_line() {
    let cases: [(&str, &[&str]); 13] = [
        ("label = 'C = {c_opt}'", &["line 2", "{c_opt}", "no column"]),
        ("delta = 1", &["line 3", "delta", "no effect"]),
        ("draw = 'line'\nlevels = 4", &["line 4", "levels", "contour"]),
        ("C = [1, 2]\nnoise = [0, 0.1]\ny = 'noise'\nz = 'eps_g'", &["line 2", "one map"]),
        ("alhpa = 2", &["line 3", "did you mean `alpha`"]),
        ("C = -1", &["line 3", "C", "-1"]),
        ("C = 0,5", &["line 3", "decimals"]),
        ("c = 1\nC = 2", &["line 4", "twice"]),
        ("trials = 5", &["line 3", "no effect"]),
        ("y = 'eps_q'", &["line 2", "did you mean"]),
        ("color = 'mauve'", &["line 3", "mauve", "blue"]),
        ("[[panel]]\nx_axis = { range = [0, 1], log = true }", &["line 4", "above 0"]),
        ("[[panel]]\nseed = 1\n[[panel.series]]", &["line 4", "no effect"]),
    ];
    for (lines, words) in cases {
        let folder = Folder::new();
        folder.write("my.toml", format!("[[panel]]\n[[panel.series]]\n{lines}\n"));
        folder.smc("run my.toml").is_refused(&[words, &["my.toml"]].concat());
    }
}

#[test]
fn a_huge_file_is_refused_unread() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge.csv")).unwrap().set_len(1 << 34).unwrap();
    folder.smc("check --data huge.csv").is_refused(&["huge.csv", "limit"]);
    folder.smc("merge huge.csv").is_refused(&["huge.csv", "limit"]);
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::new();
    folder.write("mine.csv", "alpha,eps_g\n2,0.2\n");
    folder.smc("check --data mine.csv -o ./mine.csv").is_refused(&["overwrite"]);
    assert_eq!(folder.read("mine.csv"), "alpha,eps_g\n2,0.2\n");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    assert_eq!(Folder::new().shell("smc theory --alpha 1:2:5000 | head -n 1").succeeds().stderr, "");
}
