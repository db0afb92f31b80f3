//! Each column's type: numbers in any notation, dates, and categories.

use crate::data_files::{data, is_refused, lines, tells, told};

/// A table whose column `v` has these cells.
fn table(cell: impl Fn(usize) -> String) -> String {
    format!("v,x,y\n{}", lines(|i, x, y| format!("\"{}\",{x},{y}", cell(i))))
}

fn cycle(cells: &[&str]) -> String {
    table(|i| cells[i % cells.len()].into())
}

#[track_caller]
fn values(text: &str, flags: &[(&str, &str)]) -> Vec<f64> {
    let data = data(text, flags);
    assert_eq!(data.shape(), (60, 2));
    (0..3).map(|i| data.pattern(i)[0]).collect()
}

#[test]
fn amounts_are_numbers() {
    let forms: [(&[&str], _); 8] = [
        (&["$21.00", "-$3.50", "$1,200.00"], [21.0, -3.5, 1200.0]),
        (&["21,00 €", "(3,50 €)", "1.200,00 €"], [21.0, -3.5, 1200.0]),
        (&["20,377", "950", "1,020,377"], [20_377.0, 950.0, 1_020_377.0]),
        (&["20,377", "950", "-1,000"], [20_377.0, 950.0, -1000.0]),
        (&["1.234", "12,5", "7"], [1234.0, 12.5, 7.0]),
        (&["'3'", "'4'", "'5.5'"], [3.0, 4.0, 5.5]),
        (&["12.5%", "0", "100 %"], [0.125, 0.0, 1.0]),
        (&["\u{2212}1", "2-", "３"], [-1.0, -2.0, 3.0]),
    ];
    for (cells, expected) in forms {
        assert_eq!(values(&cycle(cells), &[]), expected, "{cells:?}");
        tells(cycle(cells), &[], &["column `v` as numbers"]);
    }
    assert_eq!(values(&table(|i| format!("{} kg", 60 + i % 40)), &[]), [60.0, 61.0, 62.0]);
    is_refused(table(|i| format!("{}{i}", if i == 9 { "€" } else { "$" })), &[], &["line 11", "`v`", "€9"]);
}

#[test]
fn a_mark_in_doubt_is_settled_by_a_flag() {
    let text = |mark: &str| {
        lines(|i, _, y| {
            format!("{};{y}", if i % 2 == 0 { format!("{}{mark}250", i + 1) } else { "950".into() })
        })
    };
    is_refused(text(","), &[], &["line 1", "thousands", "--decimal"]);
    tells(text("."), &[], &["'1.250'", "--decimal"]);
    for (mark, decimal, first) in
        [(",", "comma", 1.25), (",", "point", 1250.0), (".", "comma", 1250.0), (".", "point", 1.25)]
    {
        assert_eq!(data(text(mark), &[("decimal", decimal)]).pattern(0), [first]);
    }
}

#[test]
fn dates_are_days() {
    let days = [18_779.0, 18_792.0, 18_810.0];
    for cells in [
        ["2021-06-01", "2021-06-14", "2021-07-02"],
        ["1/6/2021", "14/6/2021", "2/7/2021"],
        ["6/1/21", "6/14/21", "7/2/21"],
    ] {
        assert_eq!(values(&cycle(&cells), &[]), days, "{cells:?}");
        assert!(!told(cycle(&cells), &[]).contains("--dates"));
    }
    let unclear = cycle(&["1/6/2021", "2/6/2021", "2/7/2021"]);
    tells(&unclear, &[], &["`v`", "read month-first", "--dates"]);
    assert_eq!(values(&unclear, &[("dates", "day-first")]), [18_779.0, 18_780.0, 18_810.0]);
    is_refused(
        table(|i| if i == 5 { "soon".into() } else { format!("2021-06-{:02}", 1 + i % 30) }),
        &[],
        &["line 7", "soon", "date"],
    );
}

#[test]
fn a_scale_with_a_word_in_it_is_categories() {
    for cells in
        [&["0", "1", "2", "3+"][..], &["0%", "0%", "1 - 10%"], &["2", "4", "more"], &["3G", "4G", "5G"]]
    {
        let named = table(|i| format!("k{}", cells[i % cells.len()]));
        assert_eq!(data(cycle(cells), &[]), data(named, &[]), "{cells:?}");
        tells(cycle(cells), &[], &["`v` has numbers, but is read as categories", "--numeric"]);
    }
    assert_eq!(values(&cycle(&["3+", "1", "2"]), &[("numeric", "v")]), [3.0, 1.0, 2.0]);
    assert_eq!(values(&cycle(&["36 months", "60 months"]), &[("numeric", "1")]), [36.0, 60.0, 36.0]);
    assert_eq!(data(cycle(&["10", "20", "30"]), &[("categorical", "v")]), data(cycle(&["a", "b", "c"]), &[]));
    let tickets =
        table(|i| if i % 4 == 0 { format!("PC {}", 17_000 + i) } else { format!("{}", 350_000 + i / 3) });
    tells(tickets, &[], &["36 features", "`v` has numbers, but is read as categories"]);
    is_refused(cycle(&["1"]), &[("numeric", "v"), ("categorical", "1")], &["both"]);
}

#[test]
fn measurements_with_words_among_them_are_never_categories_unasked() {
    for word in ["<0.1", "#DIV/0!", "not measured"] {
        for share in [1, 35] {
            let text = table(|i| if i < share { word.into() } else { format!("{i}.5") });
            is_refused(&text, &[], &["line 2", "`v`", word, "--numeric"]);
            assert_eq!(data(&text, &[("categorical", "v")]).shape(), (60, 62 - share));
            let rows = if word == "<0.1" { 60 } else { 60 - share };
            assert_eq!(data(&text, &[("numeric", "v"), ("missing", "drop")]).shape(), (rows, 2));
        }
    }
    tells(
        table(|i| format!("{}-{}", ["Jan", "Dec"][i % 2], 10 + i % 13)),
        &[],
        &["`v` became 26 features", "'Dec-10'"],
    );
    is_refused(cycle(&["#DIV/0!", "#DIV/0!", "1"]), &[], &["`v`", "spreadsheet's error"]);
    tells(
        table(|i| format!("{}ft {}in", 5 + i % 2, i % 13)),
        &[],
        &["`v` became 26 features", "--categorical"],
    );
}

#[test]
fn spellings_of_one_text_are_one_category_and_one_class() {
    let expected = data(cycle(&["Paris", "Zoé", "Paris", "Zoé"]), &[]);
    assert_eq!(data(cycle(&["Paris", "Zoé", "PARIS", "Zoe\u{301}"]), &[]), expected);
    tells(cycle(&["Paris", "PARIS", "Rome"]), &[], &["'PARIS' and 'Paris' in column `v` as one"]);
    let genotypes = cycle(&["AA", "Aa", "aa", "x"]);
    tells(&genotypes, &[], &["count as one", "--categorical"]);
    assert_eq!(data(&genotypes, &[("categorical", "v")]).shape(), (60, 5));
    let labels = "x,y\n1,sûr\n2,su\u{302}r\n3,faux\n";
    assert_eq!(data(labels, &[("positive", "SÛR")]).labels(), [1.0, 1.0, -1.0]);
}

#[test]
fn letters_that_are_not_utf8_are_warned_of_and_can_still_be_named() {
    let text = format!(
        "gr\0\0e,town,y\n{}",
        lines(|i, x, y| format!("{x},{},{}", ["Z\0rich", "Bern"][i % 2], ["faux", "s\0r"][y]))
    );
    let bytes: Vec<u8> = text.bytes().map(|byte| if byte == 0 { 0xfc } else { byte }).collect();
    tells(
        bytes,
        &[("positive", "sûr"), ("ignore", "größe")],
        &["2 features", "20 positive", "`town`", "save the file as UTF-8"],
    );
}

#[test]
fn na_in_quotes_is_a_name_where_only_texts_are_quoted() {
    assert_eq!(data(cycle(&["NA", "EU"]), &[]), data(cycle(&["US", "EU"]), &[]));
    is_refused(cycle(&["NA", "EU"]).replace('"', ""), &[], &["line 2", "missing", "--categorical"]);
    assert_eq!(
        data(cycle(&["NA", "EU"]).replace('"', ""), &[("categorical", "v")]),
        data(cycle(&["US", "EU"]), &[])
    );
    is_refused(cycle(&["NA", "1", "2"]).replace('"', ""), &[("categorical", "v")], &["line 2", "missing"]);
    is_refused("\"v\",\"y\"\n\"NA\",\"1\"\n\"EU\",\"0\"\n\"AS\",\"1\"\n", &[], &["line 2", "missing"]);
    is_refused(cycle(&["NA", "1.5", "2"]), &[], &["line 2", "missing"]);
}

#[test]
fn a_column_that_is_constant_but_for_rounding_is_dropped() {
    let standard = [("scaling", "standard")];
    assert_eq!(data(cycle(&["0.3", "0.30000000000000004"]), &standard).shape(), (60, 1));
    assert_eq!(data(cycle(&["1", "0.999999999999999"]), &standard).shape(), (60, 1));
    assert_eq!(data(cycle(&["1000000000000000", "1000000000000001"]), &standard).shape(), (60, 2));
}
