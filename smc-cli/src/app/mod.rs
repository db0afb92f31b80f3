//! The command line: from arguments to rows, files and an exit code.

mod arguments;
mod figures;
mod machine;
mod output;
mod simulate;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgMatches;
use machine::{Machine, set_threads};
use output::{Output, print};
use serde_json::{Value, json};

use crate::plot::quick;
use crate::request::options::flag;
use crate::request::{Options, Request};
use crate::rows::{self, NOT_CONVERGED};
use crate::table::{Row, Table};
use crate::{Claim, Error, Result, data_check, runs};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Success = 0,
    Failed = 1,
    BadInput = 2,
    NotConverged = 3,
}

/// Runs `smc` on the arguments of this process.
pub fn main() -> ExitCode {
    let matches = arguments::command(true).get_matches();
    let Some((name, matches)) = matches.subcommand() else { return ExitCode::from(Exit::BadInput as u8) };
    let machine = Machine::new();
    let outcome = run(name, matches, &machine);
    machine.finish();
    let exit = outcome.unwrap_or_else(|error| {
        let (message, exit) = match &error {
            Error::Model(smc_core::Error::Invalid { name, value, allowed, .. }) => {
                (format!("{} cannot be {value}: expected {allowed}", flag(name)), Exit::BadInput)
            }
            Error::Model(smc_core::Error::NotConverged(_)) => (error.to_string(), Exit::NotConverged),
            _ => (error.to_string(), Exit::BadInput),
        };
        machine.tell(&format!("error: {message}"));
        exit
    });
    ExitCode::from(exit as u8)
}

fn run(name: &str, matches: &ArgMatches, machine: &Machine) -> Result<Exit> {
    if let Ok(Some(&shell)) = matches.try_get_one::<clap_complete::Shell>("shell") {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut arguments::command(false), "smc", &mut script);
        return print(&String::from_utf8_lossy(&script)).map(|()| Exit::Success);
    }
    let (mut options, operands) = (arguments::options(name, matches)?, arguments::operands(matches));
    match name {
        "figures" => return figures::embedded(&operands, options, machine),
        "run" => return figures::from_file(&operands[0], options, machine),
        "stabilities" if !options.has("N") => {
            options.refuse(&["threads"], "without -N, since nothing is simulated")?
        }
        _ => set_threads(&mut options)?,
    }
    let files = ["data", "spectrum"].into_iter().filter_map(|key| matches.get_one::<String>(key));
    let inputs: Vec<PathBuf> = operands.iter().chain(files).map(PathBuf::from).collect();
    if name == "simulate" {
        return simulate::run(options, inputs, machine);
    }
    let output = Output::new(&mut options, inputs.clone())?;
    let report = Report { output: &output, machine };
    match name {
        "theory" => {
            let request = Request::for_theory(&mut options)?;
            let table = rows::theory(&request, machine)?;
            report.finish(&table, &request.to_json(name), || quick::learning_curves(&request, &table.rows))
        }
        "check" => check(options, &report),
        "stabilities" => {
            let (request, gammas) = Request::for_stabilities(&mut options)?;
            let table = rows::stabilities(&request, &gammas, machine)?;
            report.finish(&table, &with(request.to_json(name), "gamma", json!(gammas)), || {
                quick::stabilities(&request, &table.rows)
            })
        }
        "rule" => {
            let request = Request::for_rule(&mut options)?;
            report.write(&rows::rule(&request)?, &request.to_json(name))
        }
        "merge" => {
            let runs::Merged { request, table } = runs::merge(&inputs)?;
            report.finish(&table, &request.to_json("simulate"), || {
                quick::learning_curves(&request, &table.rows)
            })
        }
        _ => report.write(
            &Table { rows: crate::claims()?.iter().map(claim_row).collect(), ..Table::default() },
            &json!({"command": name}),
        ),
    }
}

fn check(mut options: Options, report: &Report) -> Result<Exit> {
    let Some(path) = options.take("data") else {
        options.refuse(&["tolerance"], "without --data")?;
        let request = Request::for_check(&mut options)?;
        let table = rows::check(&request, report.machine)?;
        return report
            .finish(&table, &request.to_json("check"), || quick::comparison(&request, &table.rows, "mean"));
    };
    let tolerance = options.clone().take_number("tolerance")?;
    let (request, table) = data_check::check(path.as_ref(), &mut options, report.machine)?;
    let saved = with(with(request.to_json("check"), "data", json!(path)), "tolerance", json!(tolerance));
    report.finish(&table, &saved, || quick::comparison(&request, &table.rows, "value"))
}

fn claim_row(claim: &Claim) -> Row {
    Row::default()
        .with("place", claim.place)
        .with("claim", claim.statement.clone())
        .with("printed", claim.printed.clone())
        .with("ours", claim.ours)
        .with("verdict", claim.verdict.name())
        .with("tolerance", claim.tolerance)
        .with("evidence", claim.evidence.clone())
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

struct Report<'a> {
    output: &'a Output,
    machine: &'a Machine,
}

impl Report<'_> {
    /// The rows come first, so that a plot that fails costs no numbers.
    fn finish(
        &self,
        table: &Table,
        request: &Value,
        figure: impl FnOnce() -> Result<crate::Figure>,
    ) -> Result<Exit> {
        let exit = self.write(table, request)?;
        self.output.plot(figure).map(|()| exit)
    }

    fn write(&self, table: &Table, request: &Value) -> Result<Exit> {
        self.write_text(table, &self.output.text(table, request, &[]))
    }

    fn write_text(&self, table: &Table, text: &str) -> Result<Exit> {
        self.machine.finish();
        self.output.write(text)?;
        table.warnings.iter().for_each(|warning| self.machine.tell(&format!("warning: {warning}")));
        Ok(if table.has("verdict", "disagree") || table.has("verdict", "fails") {
            Exit::Failed
        } else if table.has("status", NOT_CONVERGED) {
            Exit::NotConverged
        } else {
            Exit::Success
        })
    }
}
