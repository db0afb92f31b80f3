//! Runs the manual. Each page's `sh` blocks run in order in one fresh folder.
//!
//! `console` blocks build, install or submit jobs; `.ci/run` and `make test-slurm` run those.

use std::path::PathBuf;

use crate::common::{Folder, root, smc};

fn pages() -> Vec<(PathBuf, String)> {
    let manual = std::fs::read_dir(root().join("docs")).unwrap().flatten().map(|entry| entry.path());
    let manual = manual.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let paths = manual.chain(["README.md", "figures/README.md"].map(|name| root().join(name)));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

#[test]
fn the_manuals_commands_run() {
    let mut count = 0;
    for (path, page) in pages() {
        let scripts = blocks(&page, "sh");
        let run = Folder::new().shell(&scripts.concat());
        assert_eq!(run.code, 0, "{}: {}", path.display(), run.stderr);
        // Output that a page shows must be output that its commands give.
        for line in blocks(&page, "output").concat().lines() {
            let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
            assert!(
                words(&format!("{} {}", run.stdout, run.stderr)).contains(&words(line)),
                "{}: {line}",
                path.display()
            );
        }
        count += scripts.len();
    }
    assert!(count > 15);
}

#[test]
fn the_manuals_links_lead_somewhere() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.starts_with("https:")) {
            assert!(path.parent().unwrap().join(target).exists(), "{}: {target}", path.display());
        }
    }
}

#[test]
fn each_commands_help_has_an_example_that_runs() {
    for command in [
        "",
        "theory",
        "simulate",
        "check",
        "stabilities",
        "rule",
        "figures",
        "run",
        "claims",
        "merge",
        "completions",
    ] {
        let help = smc(&format!("{command} --help")).succeeds().stdout;
        let example = help.split_once("Example:").unwrap().1;
        assert!(example.contains(&format!("smc {command}")));
        Folder::new().shell(example).succeeds();
    }
    assert_eq!(smc("--version").stdout, format!("smc {}\n", env!("CARGO_PKG_VERSION")));
    assert!(
        ["bash", "zsh", "fish"]
            .iter()
            .all(|shell| smc(&format!("completions {shell}")).stdout.contains("alpha"))
    );
}
