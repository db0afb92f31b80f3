//! A file's separator, quotes, header, titles and comments: guessed rightly, or named with the flag that settles them.

use smc_cli::formats;
use smc_cli::study::{Arguments, Command, Study};

use crate::common::Folder;
use crate::data_files::{data, is_refused, lines, tells, told};

const CLASSES: [&str; 2] = ["no", "yes"];

fn plain() -> String {
    lines(|i, x, y| format!("{x},{},{}", i % 5 + 1, CLASSES[y]))
}

#[test]
fn a_hash_in_a_cell_or_a_heading_is_data() {
    let colours = |names: [&str; 3]| lines(|i, x, y| format!("{},{x},{y}", names[i / 20]));
    let expected = data(colours(["a", "b", "c"]), &[]);
    for names in
        [["#0000ff", "#ff0000", "white"], ["flat # 1", "flat # 2", "flat # 3"], ["# a", "% b", "//c"]]
    {
        assert_eq!(data(colours(names), &[]), expected, "{names:?}");
    }
    let label_first = lines(|i, x, y| format!("{x},{y},{}", i % 2));
    for header in ["#,label,smoker", "# of rooms,label,smoker", "room # 1,label,smoker", "% fat,label,smoker"]
    {
        assert_eq!(
            data(format!("{header}\n{label_first}"), &[]),
            data(&label_first, &[("label", "2")]),
            "{header}"
        );
    }
    assert_eq!(data(format!("# a b y\n{}", plain().replace(',', " ")), &[("ignore", "a")]).shape(), (60, 1));
    assert_eq!(data(format!("# a,b,y\n{}", plain()), &[("ignore", "a")]).shape(), (60, 1));
    is_refused(format!("{}#1.5,2,no\n", plain()), &[], &["line 61", "#1.5"]);
    tells(format!("{}# the end\n", plain()), &[], &["60 rows", "1 comment line"]);
}

#[test]
fn blanks_and_colons_in_cells_decide_nothing() {
    let loans = |term: [&str; 2]| lines(|i, x, y| format!("{},Paris,{x},{}", term[i % 2], CLASSES[y]));
    assert_eq!(data(loans(["36 months", "60 months"]), &[]), data(loans(["a", "b"]), &[]));
    assert_eq!(data(lines(|i, _, y| format!("{y}\t{}:30", i % 9)), &[("label", "1")]).pattern(1), [0.0625]);
    let stamped = lines(|i, x, y| format!("{y},{x},1/{}/2020 8:08", i % 28 + 1));
    assert_eq!(data(stamped, &[("label", "1")]).pattern(1)[1], 18_263.0 + 488.0 / 1440.0);
    assert_eq!(data(plain().replace(',', " ").replace('.', ","), &[]), data(plain(), &[]));
}

#[test]
fn a_separator_in_doubt_is_named_and_can_be_given() {
    let text = lines(|i, _, y| format!("a{},b;c{},d;{y}", i % 4, i % 5));
    tells(&text, &[], &["split at semicolons", "commas would do", "--separator"]);
    assert!(!told(&text, &[("separator", ";")]).contains("--separator"));
    assert_eq!(data(plain().replace(',', ":"), &[("separator", ":")]), data(plain(), &[]));
    assert_eq!(data(plain().replace(',', "\t"), &[("separator", "tab")]), data(plain(), &[]));
    is_refused(plain().replace(',', ":"), &[], &["--separator"]);
    is_refused(plain(), &[("separator", "ab")], &["--separator", "one sign"]);
}

#[test]
fn quotes_of_either_kind_hold_a_cell_together() {
    let quoted = |quote: &str, gap: &str| {
        lines(|i, x, y| format!("{x},{gap}{quote}a, {}{quote},{gap}{quote}{}{quote}", i % 2, CLASSES[y]))
    };
    for text in [quoted("'", ""), quoted("\"", " "), quoted("'", " ")] {
        assert_eq!(data(text, &[("positive", "yes")]), data(quoted("\"", ""), &[]));
    }
    assert_eq!(
        data(lines(|i, x, y| format!("{},{x},{y}", ["'t Zandt", "Ede"][i % 2])), &[]).shape(),
        (60, 3)
    );
    let inches = lines(|i, x, y| format!("{x},{},{y}", ["\"big", "u", "5\"", "v"][i.min(3)]));
    tells(inches, &[], &["58 rows", "the quote that opens on line 1"]);
    is_refused(plain().replacen("yes", "\"yes", 1), &[], &["line 2", "not closed"]);
}

#[test]
fn the_first_row_is_compared_with_the_others() {
    let scores = lines(|i, _, y| format!("{},{},{},{}", i % 4 + 1, i % 5 + 1, i % 7 + 1, CLASSES[y]));
    assert_eq!(data(format!("1,2,3,no\n{scores}"), &[]).shape(), (61, 3));
    let spectra = lines(|i, x, y| format!("{},{x},{}", CLASSES[y], i as f64 / 100.0));
    assert_eq!(
        data(format!("group,400.5,410.50\n{spectra}"), &[("label", "1"), ("ignore", "410.50")]).shape(),
        (60, 1)
    );
    assert_eq!(data(format!("Na,Mg,type\n{}", plain()), &[("ignore", "Na")]).shape(), (60, 1));
    assert_eq!(data(format!("0,1,2\n{}", plain()), &[]), data(plain(), &[]));

    let digits = scores.replace("no", "0").replace("yes", "1");
    let counted = format!("0,1,2,0\n{digits}");
    tells(&counted, &[], &["61 rows", "line 1 is taken as data", "--header"]);
    assert_eq!(data(&counted, &[("header", "true")]), data(&digits, &[]));
    assert_eq!(data(format!("0,0,0,0\n{digits}"), &[("header", "true")]), data(&digits, &[]));
    assert!(!told(&counted, &[("no-header", "true")]).contains("--header"));
    is_refused(format!("a,b,y\n{}", plain()), &[("no-header", "true")], &["line 1", "cannot be 'a'"]);
    is_refused(format!("2,4,1,sort\n{digits}"), &[], &["line 1", "sort", "--header"]);
    is_refused(plain(), &[("header", "true"), ("no-header", "true")], &["contradicts"]);
    is_refused(format!("a,b,c,y\n{}", plain()), &[], &["line 1", "the header has 4 cells"]);
}

#[test]
fn what_stands_around_the_table_is_left_out_and_named() {
    let forms = [
        (format!("Report\nMade on,2024-05-06\n\na,b,y\n{}", plain()), "2 title lines"),
        (format!("Sizes,,Class\na,b,y\n{}", plain()), "line 2 as the header"),
        (format!("a,b,y\nkg,m,-\n{}", plain()), "line 2 is left out"),
        (format!("a,b,y\n{}Total,180,\n", plain()), "'Total' on line 62"),
        (
            format!("level_0,level_1,a,b,y\n{}", lines(|i, x, y| format!("u,{i},{x},{},{y}", i % 5 + 1))),
            "index in column `level_1`",
        ),
        (format!("```csv\na,b,y\n{}```\n", plain()), "line 2 as the header"),
        (
            format!(",,a,b,y\n{}", lines(|i, x, y| format!("{},{},{x},{},{y}", i / 2, i % 2, i % 5 + 1))),
            "the index in column 2",
        ),
    ];
    for (text, words) in forms {
        assert_eq!(data(&text, &[]), data(plain(), &[]), "{words}");
        tells(&text, &[], &[words]);
    }
    tells(
        format!("a,b,smoker,ill\n{}", plain().replace('\n', ",\n")),
        &[],
        &["`ill` is empty", "`smoker`", "--label"],
    );
    is_refused(format!("a,b,y\n1.5,,\n{}", plain()), &[], &["line 2", "missing"]);
    is_refused(format!("a,b,y\noops,2,no\n{}", plain()), &[], &["line 2", "oops"]);
    is_refused(format!("1.5,2\n{}", plain()), &[], &["line 1", "3 cells"]);
}

#[test]
fn a_layout_is_saved_with_the_request_and_refused_where_it_has_no_effect() {
    let folder = Folder::new();
    folder.write("t.txt", format!("1:2:no\n{}", plain().replace(',', ":")));
    let saved =
        folder.smc("theory --dataset t.txt --separator : --header -M 20 --format json").succeeds().stdout;
    assert!(
        saved.contains(r#""header":true,"no-header":null,"separator":":""#) && saved.contains(r#""rows":60"#)
    );
    let series =
        "[[panel]]\n[[panel.series]]\ndataset = 't.txt'\nseparator = ':'\nno_header = true\nM = [10, 20]";
    folder.write("r.toml", series);
    folder.smc("run r.toml --out .").succeeds();

    is_refused("1 1:2\n0 1:3\n1 1:4\n", &[("header", "true")], &["--header", "no effect"]);
    is_refused(plain(), &[("sheet", "Data")], &["--sheet", "no effect"]);
    let table = formats::load("dataset", "t", plain().as_bytes(), 1 << 30).unwrap();
    assert!(
        Study::new(Command::Theory, Arguments::new().with("dataset", table).with("header", true)).is_err()
    );
}

#[test]
fn a_label_cannot_steer_the_terminal() {
    let folder = Folder::new();
    folder.write("t.csv", plain().replace("yes", "\"\u{1b}[31myes\u{9b}\nsir\""));
    for format in ["table", "csv"] {
        let run = folder.smc(&format!("theory --dataset t.csv -M 20 --per-row --format {format}")).succeeds();
        assert!(
            run.stdout.contains("\\u{1b}[31myes")
                && !(run.stdout + &run.stderr).contains(['\u{1b}', '\u{9b}'])
        );
    }
}
