//! Runs the manual. Each page's `sh` blocks run in order in one fresh folder.
//!
//! `console` blocks build, install or submit jobs; `.ci/run` and `make test-slurm` run those.

use std::path::{Path, PathBuf};

use crate::common::{Folder, root, smc};

fn pages() -> Vec<(PathBuf, String)> {
    let manual = std::fs::read_dir(root().join("docs")).unwrap().flatten().map(|entry| entry.path());
    let manual = manual.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let paths = manual.chain(
        ["", "figures", "smc-cli/samples", "tests/fixtures"]
            .map(|folder| root().join(folder).join("README.md")),
    );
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

/// What stands outside the blocks of code, in which a `#` starts no heading.
fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// The anchor of each heading, by GitHub's rule: lower case, hyphens for spaces, and no punctuation.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: &str| -> String {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

/// The links of the page at `path` that lead to no file, or to no heading in it.
fn broken_links(path: &Path, page: &str) -> Vec<String> {
    let leads_somewhere = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { path.to_owned() } else { path.with_file_name(file) };
        let has_anchor = |page: String| anchors(&page).iter().any(|own| own == anchor);
        if anchor.is_empty() {
            target.exists()
        } else {
            std::fs::read_to_string(target).is_ok_and(has_anchor)
        }
    };
    let prose = prose(page);
    let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    links.filter(|link| !link.starts_with("https:") && !leads_somewhere(link)).map(String::from).collect()
}

#[test]
fn the_manuals_links_lead_to_files_and_headings() {
    let broken = pages().into_iter().map(|(path, page)| (broken_links(&path, &page), path));
    assert_eq!(broken.filter(|(links, _)| !links.is_empty()).collect::<Vec<_>>(), []);
}

#[test]
fn a_link_to_a_missing_file_or_heading_is_found() {
    let folder = Folder::new();
    let page = "## The model's `C`\n```sh\n# note\n```\n[a](#the-models-c) [b](a.md#the-models-c) [c](#note) [d](b.md)";
    folder.write("a.md", page);
    assert_eq!(broken_links(&folder.path("a.md"), page), ["#note", "b.md"]);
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
