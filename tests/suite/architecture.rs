//! The modules of smc-cli import only from those before them.

use std::path::Path;

use crate::common::root;

/// As in the manual's table.
const ORDER: &str = "wording error ingest agreement claims cell host parameters warning table migrate subject audit \
                     study formats files plot recipe app";

fn sources(path: &Path) -> Vec<String> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![std::fs::read_to_string(path.with_extension("rs")).unwrap()],
    }
}

#[test]
fn no_import_points_back() {
    let order: Vec<&str> = ORDER.split_whitespace().collect();
    let folder = root().join("smc-cli/src");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), order.len() + ["lib.rs", "main.rs"].len());
    for (place, module) in order.iter().enumerate() {
        for source in sources(&folder.join(module)) {
            let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            for path in code.split("crate::").skip(1) {
                let group = path.strip_prefix('{').and_then(|group| group.split('}').next());
                let first = path.split(|letter: char| !letter.is_alphanumeric()).next().unwrap();
                let later =
                    group.unwrap_or(first).split(',').find(|name| order[place + 1..].contains(&name.trim()));
                assert_eq!(later, None, "{module} imports from a later module");
            }
        }
    }
}
