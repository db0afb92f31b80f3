//! Plots of awkward data, and of a user's own text.

use roxmltree::Document;

use crate::common::Folder;

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let whole = |element: roxmltree::Node| {
        element.descendants().filter(|node| node.is_text()).filter_map(|node| node.text()).collect()
    };
    document
        .descendants()
        .filter(|node| node.has_tag_name("text") || node.has_tag_name("title"))
        .map(whole)
        .collect()
}

fn drawn(recipe: &str) -> (String, String) {
    let folder = Folder::new();
    folder.write("my.toml", recipe);
    folder.smc("run my.toml --out .").succeeds();
    (folder.read("my.svg"), folder.read("my.csv"))
}

#[test]
fn every_command_plots_awkward_data() {
    let commands = [
        "theory --alpha 2",
        "theory --learner msp --alpha log:0.01:1e4:20",
        "theory --rule wedge:1.1774100225154747",
        "theory --rule sandwich:2 -C opt --alpha 20:80:5",
        "theory -C 0,log:0.01:100:9,inf --alpha 3",
        "theory --kernel 0.5,0.5 --scale 2 --gap 0.5 --learner msp --alpha 1:60:30",
        "simulate --alpha 2 --trials 1",
        "simulate --rule wedge:2 --learner msp --alpha 20 -N 10 --trials 2",
        "check --alpha 2 -N 10,20 --trials 5",
        "stabilities --gamma 0.3",
        "stabilities -C 0,1 -N 20 --trials 3",
    ];
    for command in commands {
        let folder = Folder::new();
        folder.smc(&format!("{command} --plot out.svg")).succeeds();
        let svg = folder.read("out.svg");
        let ticks = texts(&svg)
            .iter()
            .filter(|text| text.replace('−', "-").parse::<f64>().is_ok() || text.starts_with("10"))
            .count();
        assert!(ticks >= 6 && !svg.contains("NaN") && !svg.contains("2147483647"), "{command}");
    }
}

#[test]
fn zero_and_infinity_are_marked_beyond_a_log_axis() {
    let panel = "[[panel]]\nx_axis = { log = true, range = [20, 80] }\ny_axis = { log = true }\nalpha = '20:80:7'\n[[panel.series]]\n";
    let (svg, csv) = drawn(&format!(
        "{panel}learner = 'msp'\ny = ['eps_g', 'eps_t']\n{panel}rule = 'sandwich:2'\nC = 'opt'\ny = 'C'"
    ));
    assert!(
        ["0", "∞", "20", "50", "80"].iter().all(|label| texts(&svg).contains(&label.to_string())),
        "{:?}",
        texts(&svg)
    );
    assert!(csv.contains("eps_t,0,") && csv.contains("C,inf,"));
}

#[test]
fn a_users_text_stays_text() {
    let text = "=1+1 <script>&amp;</text>, \"x\" {C} {nothing}";
    let (svg, csv) = drawn(&format!("title = '{text}'\n[[panel]]\n[[panel.series]]\nlabel = '{text}'"));
    let label = text.replace("{C}", "1");
    assert!(texts(&svg).contains(&text.into()) && texts(&svg).contains(&label));
    assert_eq!(
        csv::Reader::from_reader(csv.as_bytes()).records().next().unwrap().unwrap()[1],
        format!("'{label}")
    );
}

#[test]
fn a_recipe_reads_the_same_however_it_was_saved() {
    let clean = "[[panel]]\nx_axis = { log = true }\n[[panel.series]]\nrule = \"wedge:0.3\"\nC = [1, \"opt\"]\ny = \"eps_g\"\n";
    let variant = "\u{feff}# Mine\r\n\r\n[[Panel]]\r\n\tX-Axis = { Log = true }\r\n[[Panel.Series]]\r\nRULE='Wedge:0.3' # narrow\r\nc = '1, OPT'\r\nY = 'Eps_G'";
    assert_eq!(drawn(variant), drawn(clean));
}
