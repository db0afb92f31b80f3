//! Runs that are killed and resumed, or split into shards and merged.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::common::{Folder, binary, rows_of};

const LONG: &str = "simulate --rule sandwich:2 -C 1,opt,inf --alpha 1,4 --trials 150 --threads 1";
const SHORT: &str = "simulate --rule sandwich:2 -C 0,1,cv:2 --alpha 1,4 -N 10,20 --trials 10";

/// Starts a run, and waits until its journal has this many lines.
pub fn started(folder: &Folder, arguments: &str, lines: usize) -> Child {
    let mut command = Command::new("env");
    // A shell's background job ignores Ctrl-C, and smc would inherit that from the tests.
    command.args(cfg!(target_os = "linux").then_some("--default-signal=INT")).arg(binary());
    command.args(arguments.split_whitespace()).current_dir(folder.path(""));
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    wait_for_lines(folder, &mut child, lines);
    child
}

fn journal_lines(folder: &Folder) -> usize {
    std::fs::read_to_string(folder.path("out.json.partial")).unwrap_or_default().lines().count()
}

fn wait_for_lines(folder: &Folder, child: &mut Child, lines: usize) {
    while journal_lines(folder) < lines {
        assert!(child.try_wait().unwrap().is_none(), "the run ended before it could be stopped");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn send(child: &Child, signal: &str) {
    Command::new("bash").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
}

/// The signal that ended it.
pub fn interrupt(mut child: Child, signal: &str) -> Option<i32> {
    send(&child, signal);
    child.wait().unwrap().signal()
}

#[test]
fn a_killed_run_resumes_to_the_same_numbers() {
    let folder = Folder::new();
    folder.write("out.json", "an earlier result");
    interrupt(started(&folder, &format!("{LONG} -o out.json"), 20), "KILL");
    assert_eq!(folder.read("out.json"), "an earlier result");
    folder.write("out.json.partial", folder.read("out.json.partial") + "{\"point\":0,\"tri");

    folder.smc(&format!("{LONG} -o out.json")).is_refused(&["out.json.partial", "--resume"]);
    folder.smc(&format!("{LONG} -o out.json --resume --seed 1")).is_refused(&["--resume", "--seed"]);
    assert_eq!(interrupt(started(&folder, &format!("{LONG} -o out.json --resume"), 170), "INT"), Some(2));
    assert!(folder.smc(&format!("{LONG} -o out.json --resume")).succeeds().stderr.contains("resuming after"));

    assert_eq!(folder.read("out.json"), folder.smc(&format!("{LONG} --format json")).succeeds().stdout);
    assert!(!folder.path("out.json.partial").exists());
}

#[test]
fn ctrl_c_does_not_wait_for_a_solve() {
    let folder = Folder::new();
    let endless = started(
        &folder,
        "simulate --rule wedge:2 -N 1000 --alpha 10 -C 1e6 --solver explicit --threads 1 -o out.json",
        1,
    );
    std::thread::sleep(Duration::from_millis(500));
    folder.smc("simulate -o out.json").is_refused(&["another smc"]);
    assert_eq!(interrupt(endless, "INT"), Some(2));
    assert_eq!(folder.read("out.json.partial").lines().count(), 1, "no trial can have ended");
}

#[test]
fn a_signal_that_was_inherited_as_ignored_stays_ignored() {
    let folder = Folder::new();
    let script = "trap '' HUP INT TERM; exec \"$0\" simulate --trials 100000 --threads 1 -o out.json";
    let mut child =
        Command::new("bash").args(["-c", script]).arg(binary()).current_dir(folder.path("")).spawn().unwrap();
    wait_for_lines(&folder, &mut child, 2);
    ["HUP", "INT", "TERM"].iter().for_each(|signal| send(&child, signal));
    wait_for_lines(&folder, &mut child, journal_lines(&folder) + 200);
    assert_eq!(interrupt(child, "KILL"), Some(9));
}

/// Runs `smc` with a library from `preload` in front of the system's. `library` is its file, and any flags for cc.
#[cfg(target_os = "linux")]
fn preloaded(folder: &Folder, library: &str, arguments: &str) -> crate::common::Run {
    let sources = crate::common::root().join("tests/suite/preload");
    folder.shell(&format!(
        "cc -shared -fPIC '{}'/{library} -o preload.so -ldl; LD_PRELOAD=$PWD/preload.so smc {arguments}",
        sources.display()
    ))
}

#[test]
#[cfg(target_os = "linux")]
fn a_share_takes_a_journal_and_a_result() {
    let folder = Folder::new();
    folder.write("out.json", "an earlier result");
    interrupt(started(&folder, &format!("{LONG} -o out.json"), 20), "KILL");
    let resume = |error: &str| {
        preloaded(&folder, &format!("share.c -DSYNC_ERROR={error}"), &format!("{LONG} -o out.json --resume"))
    };
    // A sync that fails for another cause has lost the bytes.
    resume("EIO").is_refused(&["out.json: "]);
    assert_eq!(folder.read("out.json"), "an earlier result");
    let run = resume("ENOTSUP").succeeds();
    assert!(run.stderr.contains("resuming after 300 of 300") && !folder.path("out.json.partial").exists());
    assert_eq!(rows_of(&folder.read("out.json")).len(), 6);
}

#[test]
fn resume_never_replaces_the_result_of_other_parameters() {
    for file in ["out.json", "out.csv", "out.tsv", "out.txt"] {
        let folder = Folder::new();
        folder.smc(&format!("{SHORT} -o {file} --resume")).succeeds();
        let finished = folder.read(file);
        folder.smc(&format!("{SHORT} -o {file} --resume")).succeeds();
        folder.smc(&format!("{SHORT} -o {file} --resume --seed 1")).is_refused(&[file, "parameters"]);
        assert_eq!(folder.read(file), finished);
    }
}

#[test]
fn a_failed_write_leaves_the_earlier_result() {
    let folder = Folder::new();
    folder.write("out.csv", "an earlier result");
    // A limit on file size fails a write just as a full disk does. The first line of a journal fits in it.
    for command in ["theory --alpha 1:2:100", SHORT] {
        folder.shell(&format!("ulimit -f 2; smc {command} -o out.csv")).is_refused(&["out.csv"]);
        assert_eq!(folder.shell("find . -name '.smc-*'").succeeds().stdout, "");
        assert_eq!(folder.read("out.csv"), "an earlier result");
    }
    folder.smc(&format!("{SHORT} -o out.csv --resume")).succeeds();
    assert_eq!(folder.read("out.csv"), folder.smc(&format!("{SHORT} --format csv")).stdout);
}

#[test]
fn a_path_that_cannot_be_written_is_found_before_the_work() {
    for target in ["-o absent/out.csv", "-o .", "--plot absent/out.svg"] {
        Folder::new()
            .smc(&format!("simulate -N 2000 --alpha 5 --trials 1000000 {target}"))
            .is_refused(&[&format!("{}: ", target.split_once(' ').unwrap().1)]);
    }
}

#[test]
fn links_and_pipes_are_written_through() {
    let script = "ln -s real.csv link.csv; touch real.csv; smc theory -o link.csv; test -L link.csv; grep -c eps_g real.csv
                  mkfifo pipe; smc simulate --trials 2 -o pipe & grep -c eps_g pipe; wait; test -p pipe";
    assert_eq!(Folder::new().shell(script).succeeds().stdout, "1\n1\n");
    let dangling = "mkdir sub; ln -s ../new.csv sub/link.csv; smc theory -o sub/link.csv; test -L sub/link.csv; grep -c eps_g new.csv";
    assert_eq!(Folder::new().shell(dangling).succeeds().stdout, "1\n");
    let to_stdout = "echo before > log; ln -s log link; { smc theory --alpha 1 -o link; echo after; } >> log; test -L link; cut -c1-5 log";
    assert_eq!(Folder::new().shell(to_stdout).succeeds().stdout, "befor\nalpha\n1    \nafter\n");
}

#[test]
fn merged_shards_equal_the_single_run() {
    for run in [
        SHORT,
        "simulate --rule wedge --delta 0.3,2 --loss hinge,square --learner smc,msp --alpha 1 -N 10 --trials 4",
        "simulate --kernel 1 --kernel 1,1 --noise 0,0.1 --alpha 1 -N 10 --trials 4 --per-trial",
        "simulate --kernel 0.5,0.3,0.2 --learner msp --noise 0.2 --alpha 2,9 -N 5 --trials 7",
        "simulate --block 0.3,1,1 --block 0.7,2,2 --loss logistic -C inf --trials 3",
    ] {
        let folder = Folder::new();
        (1..=3).for_each(|index| {
            drop(folder.smc(&format!("{run} --shard {index}/3 -o {index}.json")).succeeds())
        });
        let merged = folder.smc("merge 3.json 1.json 2.json --format json --plot merged.svg").succeeds();
        assert_eq!(merged.stdout, folder.smc(&format!("{run} --format json")).stdout);
        assert!(!rows_of(&folder.read("1.json")).is_empty() && folder.read("merged.svg").starts_with("<svg"));
    }
}

#[test]
fn merge_names_the_shard_at_fault() {
    let folder = Folder::new();
    for (name, flags) in [
        ("a", "--shard 1/3"),
        ("b", "--shard 2/3"),
        ("c", "--shard 3/3"),
        ("seeded", "--shard 3/3 --seed 1"),
        ("half", "--shard 2/2"),
        ("whole", ""),
    ] {
        folder.smc(&format!("{SHORT} {flags} -o {name}.json")).succeeds();
    }
    let text = folder.read("c.json");
    folder.write("cut.json", &text[..text.len() / 2]);
    folder.write(
        "gutted.json",
        text.lines().filter(|line| !line.starts_with("{\"point\":1,")).collect::<String>(),
    );
    folder.write("later.json", text.replace("\"schema\":1", "\"schema\":99"));
    folder.write("alien.json", "{\"rows\": []}");
    folder.smc("merge a.json c.json").is_refused(&["missing", "2/3"]);
    folder.smc("merge seeded.json a.json b.json").is_refused(&["seeded.json: ", "--seed"]);
    let faults = [
        ("b", "repeated"),
        ("half", "another run"),
        ("whole", "not a shard"),
        ("cut", "truncated"),
        ("gutted", "damaged"),
        ("later", "upgrade"),
        ("alien", "not a result"),
    ];
    faults.into_iter().for_each(|(name, cause)| {
        folder.smc(&format!("merge a.json b.json {name}.json")).is_refused(&[&format!("{name}.json"), cause])
    });
}

/// The text with the first digit of a value of ε_g changed, at its `nth` occurrence.
fn with_one_digit_changed(text: &str, nth: usize) -> String {
    let at = text.match_indices("\"eps_g\":0.").nth(nth).map(|(at, key)| at + key.len()).unwrap();
    format!("{}{}{}", &text[..at], if &text[at..=at] == "9" { 8 } else { 9 }, &text[at + 1..])
}

#[test]
fn one_changed_digit_is_found() {
    let folder = Folder::new();
    folder.shell(&format!("for i in 1 2; do smc {SHORT} --shard $i/2 -o $i.json; done")).succeeds();
    let shard = folder.read("2.json");
    for nth in [0, 30] {
        folder.write("2.json", with_one_digit_changed(&shard, nth));
        folder.smc("merge 1.json 2.json").is_refused(&["2.json", "damaged"]);
    }
    assert!(
        folder.smc(&format!("{SHORT} --shard 2/2 -o 2.json --resume")).succeeds().stderr.contains("damaged")
    );
    assert_eq!(folder.read("2.json"), shard);

    interrupt(started(&folder, &format!("{LONG} -o out.json"), 20), "KILL");
    folder.write("out.json.partial", with_one_digit_changed(&folder.read("out.json.partial"), 4));
    assert!(
        folder
            .smc(&format!("{LONG} -o out.json --resume"))
            .succeeds()
            .stderr
            .contains("1 of its trials are damaged")
    );
    assert_eq!(folder.read("out.json"), folder.smc(&format!("{LONG} --format json")).stdout);
}

#[test]
fn a_finished_json_result_is_not_computed_again() {
    let folder = Folder::new();
    folder.smc(&format!("{SHORT} -o out.json --plot first.svg")).succeeds();
    let written = || std::fs::metadata(folder.path("out.json")).unwrap().modified().unwrap();
    let before = written();
    let run = folder.smc(&format!("{SHORT} -o out.json --resume --plot again.svg")).succeeds();
    assert!(run.stderr.contains("finished already") && written() == before);
    assert_eq!(folder.read("first.svg"), folder.read("again.svg"));
}

#[test]
fn work_beyond_a_limit_on_memory_is_refused() {
    let large = [
        "theory --alpha 1:2:100000 -C 1:10:10",
        "simulate -N 2 --alpha 1 --trials 1e7",
        "simulate -N 2 --alpha 1:9:100000 -C 1,2 --trials 1",
        "simulate -N 3000 --alpha 4",
        "stabilities --alpha 1:2:5000",
    ];
    for limit in [
        "ulimit -v 200000",
        "ulimit -d 200000",
        "export SLURM_MEM_PER_NODE=200",
        "export SLURM_MEM_PER_CPU=200",
    ] {
        for command in large {
            Folder::new().shell(&format!("{limit}; smc {command}")).is_refused(&["would need", "available"]);
        }
        Folder::new()
            .shell(&format!("{limit}; smc simulate --trials 4; smc theory --alpha 1:2:20000 --format json"))
            .succeeds();
    }
    Folder::new().shell("ulimit -v 200000; smc simulate --threads 500").is_refused(&["--threads", "500"]);
    Folder::new()
        .smc("simulate -N 3000 --alpha 4 --max-memory 0.2GiB")
        .is_refused(&["would need", "0.20 GiB"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_control_group_leaves_its_limit_less_what_it_holds() {
    const MIB: u64 = 1 << 20;
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("groups/job/task")).unwrap();
    folder.write("cgroup", "0::/job/task\n");
    folder.write(
        "mountinfo",
        format!("1 0 0:1 / {} rw - cgroup2 cgroup2 rw\n", folder.path("groups").display()),
    );
    // As under Slurm, the limit is on a group above the process's own. Cached files fill all that is not held.
    for (group, limit) in
        [("", "max".into()), ("/job", (1024 * MIB).to_string()), ("/job/task", "max".into())]
    {
        folder.write(&format!("groups{group}/memory.max"), limit);
        folder.write(&format!("groups{group}/memory.current"), (1024 * MIB).to_string());
        folder.write(&format!("groups{group}/memory.stat"), format!("anon {}\n", 512 * MIB));
    }
    preloaded(&folder, "group.c", "simulate -N 3000 --alpha 40").is_refused(&["0.45 GiB is available"]);
}
