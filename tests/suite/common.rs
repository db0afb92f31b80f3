//! Runs the binary in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub use rand::rngs::Xoshiro256PlusPlus as Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde_json::Value;
use smc_core::{Loss, Model};
use tempfile::TempDir;

pub const RULES: [&str; 5] = ["linear", "shifted:0.3", "sandwich:2", "wedge:0.3", "wedge:2"];

pub fn model(rule: &str, k: f64) -> Model {
    Model::builder().rule(rule.parse().unwrap()).loss(Loss::slack(k).unwrap()).build().unwrap()
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn sample(name: &str) -> Vec<u8> {
    std::fs::read(root().join("smc-cli/samples").join(name)).unwrap()
}

/// The one in `SMC_BINARY`. Cargo builds no binaries of other packages for a test, so otherwise this does, once.
pub fn binary() -> &'static Path {
    static BINARY: OnceLock<PathBuf> = OnceLock::new();
    BINARY.get_or_init(|| {
        if let Some(path) = std::env::var_os("SMC_BINARY") {
            return path.into();
        }
        let build = Command::new(env!("CARGO"))
            .args(["build", "-p", "smc-cli", "--message-format=json"])
            .current_dir(root())
            .output()
            .unwrap();
        assert!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));
        let mut messages = serde_json::Deserializer::from_slice(&build.stdout).into_iter::<Value>().flatten();
        messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).unwrap()
    })
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    /// Exit 2, nothing on stdout, and a message with all of `words`.
    #[track_caller]
    pub fn is_refused(&self, words: &[&str]) {
        assert!(
            self.code == 2 && self.stdout.is_empty() && words.iter().all(|word| self.stderr.contains(word)),
            "{words:?} in {self:#?}"
        );
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        rows_of(&self.stdout)
    }
}

#[track_caller]
pub fn rows_of(json: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(json).unwrap()["rows"].as_array().unwrap().clone()
}

#[track_caller]
pub fn number(row: &Value, column: &str) -> f64 {
    row[column].as_f64().unwrap_or_else(|| panic!("no number under {column} in {row}"))
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn smc(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// A script that stops at the first failure, with `smc` on its path.
    pub fn shell(&self, script: &str) -> Run {
        let path = format!("{}:{}", binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
        Run::of(
            Command::new("bash")
                .args(["-eo", "pipefail", "-c", script])
                .env("PATH", path)
                .current_dir(self.0.path()),
        )
    }
}

pub fn smc(arguments: &str) -> Run {
    Folder::new().smc(arguments)
}

/// The rows of a command that must succeed.
#[track_caller]
pub fn rows(arguments: &str) -> Vec<Value> {
    smc(&format!("{arguments} --format json")).succeeds().rows()
}

pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Default::default()
    }
}

/// The seeds of a random test. `SMC_CASES=50` runs fifty times as many.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("SMC_CASES").map_or(1, |factor| factor.parse().unwrap())
}

/// Runs a random test on all cores, and reports the faults that it finds.
#[track_caller]
pub fn for_all_seeds(count: u64, fault: impl Fn(&mut Rng, u64) -> Option<String> + Sync) {
    let run = |seed| Some(format!("seed {seed}: {}", fault(&mut Rng::seed_from_u64(seed), seed)?));
    let faults: Vec<String> = seeds(count).into_par_iter().filter_map(run).collect();
    assert!(faults.is_empty(), "{} failed:\n{}", faults.len(), faults[..faults.len().min(30)].join("\n"));
}

pub fn log_uniform(rng: &mut Rng, lo: f64, hi: f64) -> f64 {
    rng.random_range(lo.ln()..hi.ln()).exp()
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found} is not {expected}");
}
