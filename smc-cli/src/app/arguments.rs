//! The commands and their flags.

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use crate::request::Options;

struct Flag {
    key: &'static str,
    /// Empty for a switch.
    value: &'static str,
    help: &'static str,
}

const fn flag(key: &'static str, value: &'static str, help: &'static str) -> Flag {
    Flag { key, value, help }
}

const FLAGS: [Flag; 31] = [
    flag("rule", "RULE", "linear, shifted:D, sandwich:D, wedge:D or roots:Z1,Z2,... [default: linear]"),
    flag("k", "K", "Slack exponent, 1 or more [default: 1]"),
    flag("loss", "LOSS", "hinge (k = 1), squared-hinge (k = 2), logistic or square"),
    flag(
        "C",
        "GRID",
        "Weight of the loss. May hold 0, inf and opt; in simulate also cv:FOLDS and loo [default: 1]",
    ),
    flag("noise", "P", "Probability that a label is flipped, below 0.5"),
    flag("learner", "NAME", "smc (soft margin), msp (hard margin) or bayes [default: smc]"),
    flag("alpha", "GRID", "Patterns per dimension: 1,2,5 or FROM:TO:COUNT or log:FROM:TO:COUNT"),
    flag("gap", "GAMMA", "Remove the inputs whose teacher field has |s| < GAMMA"),
    flag("bias", "", "Give the student a bias, which is not regularised"),
    flag(
        "block",
        "N,TRACE,SHARE",
        "A block of anisotropic inputs: its fraction of the N features, their total variance, and its share of the teacher. Repeats",
    ),
    flag("spectrum", "FILE", "Anisotropic inputs from a table with the columns eigenvalue and teacher"),
    flag("kernel", "C1,C2,...", "Polynomial kernel on the hypercube"),
    flag("teacher", "T1,T2,...", "The random teacher's coefficients [default: the kernel's]"),
    flag("scale", "L", "With a kernel, M = alpha N^L [default: 1]"),
    flag(
        "N",
        "LIST",
        "Dimension. On theory, selects a kernel's finite-N spectrum [default: 100 in simulations]",
    ),
    flag("gamma", "GRID", "Stabilities at which to report [default: -3:4:141]"),
    flag("trials", "COUNT", "Training sets at each point [default: 200]"),
    flag("seed", "SEED", "Seed of the training sets [default: 0]"),
    flag("solver", "NAME", "auto, explicit or implicit [default: auto]"),
    flag("threads", "COUNT", "Trials to run at once [default: all cores]"),
    flag("shard", "I/K", "Run share I of K of the trials, as JSON for `smc merge`"),
    flag("resume", "", "Finish the interrupted run that was writing to -o"),
    flag("data", "FILE", "Check this table of your own against theory"),
    flag(
        "tolerance",
        "TOL",
        "With --data: allowed difference, relative for values above 1 [default: the digits typed]",
    ),
    flag("format", "FORMAT", "table, csv or json [default: from the name given to -o, else table]"),
    flag("o", "FILE", "Write the rows here, not to stdout"),
    flag("plot", "FILE.svg", "Draw the rows too"),
    flag("out", "DIR", "Folder for the SVG and CSV [default: figures]"),
    flag("recipe", "ID", "Print this figure's recipe, to edit and give to `smc run`"),
    flag("quick", "", "Use only a few trials"),
    flag("theory-only", "", "Leave the simulations out"),
];

const RULE: &str = "rule k loss C noise";
const MODEL: &str = "learner alpha gap bias block spectrum kernel teacher scale N";
const SAMPLING: &str = "trials seed solver threads";
const OUTPUT: &str = "format o";
const DRAWING: &str = "out quick theory-only threads";

/// Name, purpose, flags and example.
const COMMANDS: [(&str, &str, &[&str], &str); 9] = [
    (
        "theory",
        "Predict learning curves with replica theory",
        &[RULE, MODEL, OUTPUT, "plot"],
        "smc theory --rule sandwich:2 -k 2 -C 1,opt --alpha log:0.1:100:7",
    ),
    (
        "simulate",
        "Train real classifiers at finite N, and report means with standard errors",
        &[RULE, MODEL, SAMPLING, OUTPUT, "plot shard resume"],
        "smc simulate --rule wedge:0.3 -C 1,10 --alpha 1,2,4 -N 100 --trials 100 -o wedge.csv",
    ),
    (
        "check",
        "Test theory against simulation, or against a table of your own",
        &[RULE, MODEL, SAMPLING, OUTPUT, "plot data tolerance"],
        "smc check --rule shifted:0.3 -C 1 --alpha 1,2 --plot check.svg",
    ),
    (
        "stabilities",
        "The distribution of stabilities; with -N, a simulated histogram too",
        &[RULE, MODEL, "gamma", SAMPLING, OUTPUT, "plot"],
        "smc stabilities --rule sandwich:2 -C 2 --alpha 4 --gamma -3:3:13 -N 100",
    ),
    (
        "rule",
        "A rule's mean stability, alpha_MSP, best and limiting errors, and decay law",
        &[RULE, OUTPUT],
        "smc rule --rule wedge:0.3 -k 2",
    ),
    (
        "figures",
        "Rebuild the papers' figures, and five beyond them, as SVG and CSV",
        &[DRAWING, "recipe"],
        "smc figures fig03 fig08 --quick --out draft",
    ),
    (
        "run",
        "Make a figure from a recipe of your own",
        &[DRAWING],
        "smc figures --recipe fig03 > my.toml\n  smc run my.toml --quick --out draft",
    ),
    ("claims", "Recompute the papers' quantitative statements", &[OUTPUT], "smc claims --format csv"),
    (
        "merge",
        "Join the shards of one simulation",
        &[OUTPUT, "plot"],
        "smc simulate --alpha 2 --shard 1/2 -o part1.json\n  smc simulate --alpha 2 --shard 2/2 -o part2.json\n  smc merge part1.json part2.json",
    ),
];

fn takes(groups: &[&str], key: &str) -> bool {
    groups.iter().flat_map(|group| group.split(' ')).any(|own| own == key)
}

fn argument(flag: &Flag) -> Arg {
    let argument = match flag.key.chars().next().filter(|_| flag.key.len() == 1) {
        Some(letter) => Arg::new(flag.key).short(letter),
        None => Arg::new(flag.key).long(flag.key),
    };
    if flag.value.is_empty() {
        return argument.help(flag.help).action(ArgAction::SetTrue);
    }
    // A negative number must reach the check that can say what is wrong with it.
    let argument = argument
        .help(flag.help)
        .value_name(flag.value)
        .allow_hyphen_values(!flag.value.starts_with(['F', 'D']));
    argument.action(if flag.key == "block" { ArgAction::Append } else { ArgAction::Set })
}

/// With `accepts_all`, each command parses every flag, so that a useless one gets a reason and not a syntax error.
pub fn command(accepts_all: bool) -> Command {
    let subcommand = |&(name, about, groups, example): &(&'static str, &'static str, &[&str], &str)| {
        let flags = FLAGS.iter().filter(|flag| accepts_all || takes(groups, flag.key));
        let command = Command::new(name).about(about).after_help(format!("Example:\n  {example}"));
        let command = command.args(flags.map(|flag| argument(flag).hide(!takes(groups, flag.key))));
        let path = Arg::new("operands").value_parser(value_parser!(String));
        match name {
            "figures" => command.arg(
                path.value_name("ID")
                    .num_args(0..)
                    .help("fig01 to fig12, svm1, svm2, beyond/NAME or beyond [default: all]"),
            ),
            "rule" => command.mut_arg("C", |c| c.help("Weight of the loss, finite and above 0 [default: 1]")),
            "run" => command.arg(path.value_name("RECIPE").required(true).help("A TOML recipe")),
            "merge" => command
                .arg(path.value_name("FILE").num_args(1..).required(true).help("The JSON of each shard")),
            _ => command,
        }
    };
    let completions = Command::new("completions")
        .about("Print a shell's completion script")
        .arg(Arg::new("shell").required(true).value_parser(value_parser!(clap_complete::Shell)))
        .after_help("Example:\n  smc completions bash > smc.bash");
    Command::new("smc")
        .version(env!("CARGO_PKG_VERSION"))
        .about("The statistical mechanics of soft margin classifiers: replica theory, simulation, and the check between them")
        .after_help("Exit codes: 0 success, 1 a check or claim failed, 2 bad input, 3 a solver did not converge.\n\nExample:\n  smc theory --alpha 1,2,4")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands(COMMANDS.iter().map(subcommand))
        .subcommand(completions)
}

/// The flags that were given. Fails on one that the command has no use for.
pub fn options(name: &str, matches: &ArgMatches) -> crate::Result<Options> {
    let mut options = Options::default();
    for flag in &FLAGS {
        if flag.value.is_empty() {
            matches.get_flag(flag.key).then(|| options.set(flag.key, vec!["true".into()]));
        } else if let Some(values) = matches.get_many::<String>(flag.key) {
            options.set(flag.key, values.cloned().collect());
        }
    }
    let groups = COMMANDS.iter().find(|command| command.0 == name).map_or(&[][..], |command| command.2);
    let foreign: Vec<&str> = FLAGS.iter().map(|flag| flag.key).filter(|key| !takes(groups, key)).collect();
    let scope = if name == "rule" {
        ", which covers only soft margins on isotropic inputs, without a gap or a bias"
    } else {
        ""
    };
    options.refuse(&foreign, &format!("on `smc {name}`{scope}"))?;
    Ok(options)
}

pub fn operands(matches: &ArgMatches) -> Vec<String> {
    matches
        .try_get_many::<String>("operands")
        .ok()
        .flatten()
        .map_or(Vec::new(), |values| values.cloned().collect())
}
