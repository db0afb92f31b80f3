//! From the page's values to studies and their tables.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value as Json, json};
use smc_cli::formats::{self, Format};
use smc_cli::study::{Arguments, Chosen, Command, Host, Kind, Parameter, Table, Value};
use smc_cli::{Error, Result, Spelling};

/// A quarter of what WebAssembly can address.
const MEMORY: u64 = 1 << 30;
/// More rows than this make a picture that the page would be slow to show.
const MAX_ROWS: f64 = 5000.0;
const REMEMBERED_CURVES: usize = 16;
/// The parameters on which the cells of a data set depend.
const READ_WITH: [&str; 4] = ["dataset", "header", "separator", "sheet"];

/// Each parameter of a formula has a control of its own, so the page's `set.a` is the `a` in `set`.
const ASSIGNED: &str = "set.";

/// One thread, which tells the page of every hundredth of its progress if that is wanted.
#[derive(Default)]
pub struct Tab {
    is_heard: bool,
    expected: AtomicU64,
    done: AtomicU64,
}

impl Host for Tab {
    fn threads(&self) -> usize {
        1
    }

    fn memory_limit(&self) -> u64 {
        MEMORY
    }

    fn expect(&self, steps: u64) {
        self.expected.fetch_add(steps, Ordering::Relaxed);
    }

    fn advance(&self) {
        let (done, expected) =
            (self.done.fetch_add(1, Ordering::Relaxed) + 1, self.expected.load(Ordering::Relaxed));
        if self.is_heard && done.is_multiple_of(expected / 100 + 1) {
            crate::update(&json!({"progress": done as f64 / expected.max(done) as f64}).to_string());
        }
    }
}

pub struct Curve {
    pub chosen: Chosen,
    pub table: Table,
}

#[derive(Default)]
pub struct Session {
    /// Its name and its bytes.
    file: Option<(String, Vec<u8>)>,
    /// The data set that was read last, with the values of [`READ_WITH`].
    data: Option<([Json; 4], Value)>,
    /// The latest first, so that a pinned curve is solved once.
    curves: VecDeque<(Json, Rc<Curve>)>,
}

pub fn warnings(table: &Table) -> Vec<String> {
    table.warnings().iter().map(|warning| warning.spelt(Spelling::Keyword)).collect()
}

impl Session {
    pub fn open(&mut self, name: &str, bytes: Vec<u8>) {
        *self = Self { file: Some((name.into(), bytes)), ..Self::default() };
    }

    fn data_set(&mut self, name: &str, values: &Json, others: &Arguments) -> Result<Value> {
        let key = READ_WITH.map(|parameter| values[parameter].clone());
        let known = self.data.as_ref().filter(|data| data.0 == key).map(|data| data.1.clone());
        let value = match (known, self.file.as_ref().filter(|file| file.0 == name)) {
            (Some(value), _) => value,
            (None, Some((_, bytes))) => formats::load_with("dataset", name, bytes, MEMORY, others)?,
            (None, None) if formats::is_sample(name) => {
                formats::load_with("dataset", name, &[], MEMORY, others)?
            }
            (None, None) => {
                return Err(Error::Input(format!("a link carries no data; open the file {name} yourself")));
            }
        };
        Ok(self.data.insert((key, value)).1.clone())
    }

    fn chosen(&mut self, command: Command, values: &Json) -> Result<Chosen> {
        let (mut arguments, mut assignments) = (Arguments::new(), Vec::new());
        for (name, value) in values.as_object().into_iter().flatten() {
            let text = value.as_str().unwrap_or_default();
            match name.strip_prefix(ASSIGNED) {
                Some(name) => assignments.push(format!("{name}={text}")),
                None => arguments = arguments.with(name, text),
            }
        }
        if !assignments.is_empty() {
            arguments = arguments.with("set", assignments);
        }
        if let Some(name) = values["dataset"].as_str() {
            let data = self.data_set(name, values, &arguments)?;
            arguments = arguments.with("dataset", data);
        }
        Chosen::new(command, arguments)
    }

    /// One that is small enough to draw.
    pub fn study(&mut self, command: Command, values: &Json) -> Result<Chosen> {
        let chosen = self.chosen(command, values)?;
        match chosen.study.planned_rows() {
            rows if rows > MAX_ROWS => Err(Error::Input(format!(
                "the lists make {rows} points, and this page draws up to {MAX_ROWS}"
            ))),
            _ => Ok(chosen),
        }
    }

    pub fn curve(&mut self, values: &Json) -> Result<Rc<Curve>> {
        let known = self
            .curves
            .iter()
            .position(|entry| entry.0 == *values)
            .and_then(|place| self.curves.remove(place));
        let curve = match known {
            Some((_, curve)) => curve,
            None => {
                let chosen = self.study(Command::Theory, values)?;
                Rc::new(Curve { table: chosen.study.run_on(&Tab::default())?, chosen })
            }
        };
        self.curves.push_front((values.clone(), Rc::clone(&curve)));
        self.curves.truncate(REMEMBERED_CURVES);
        Ok(curve)
    }

    pub fn simulate(&mut self, values: &Json) -> Result<Json> {
        let chosen = self.study(Command::Simulate, values)?;
        let stage = |table: &Table| {
            let trials = table.rows().next().and_then(|row| row.number("trials"));
            json!({"markers": formats::write(table, Format::Json), "trials": trials, "warnings": warnings(table), "calls": calls(&chosen)})
        };
        Ok(stage(
            &chosen.study.run_in_stages(&Tab::default(), |table| crate::update(&stage(table).to_string()))?,
        ))
    }

    pub fn check(&mut self, values: &Json) -> Result<Json> {
        let table =
            self.study(Command::Check, values)?.study.run_on(&Tab { is_heard: true, ..Tab::default() })?;
        let verdicts =
            table.rows().map(|row| json!({"verdict": row.text("verdict"), "note": row.text("note")}));
        Ok(json!({"verdicts": verdicts.collect::<Vec<_>>()}))
    }

    /// What a data set's curve says in words, and the answer to any goal.
    pub fn words(&mut self, values: &Json) -> Result<Json> {
        let (study, host) = (self.study(Command::Theory, values)?.study, Tab::default());
        let mut sentences: Vec<String> =
            study.summary(&host)?.iter().map(|sentence| sentence.spelt(Spelling::Keyword)).collect();
        if values["goal"].is_string() {
            sentences
                .extend(study.run_on(&host)?.rows().filter_map(|row| row.text("note").map(String::from)));
        }
        Ok(json!({"sentences": sentences}))
    }

    /// The theory's rows as CSV, for `per-row` and `per-class`.
    pub fn listing(&mut self, values: &Json) -> Result<Json> {
        let study = self.chosen(Command::Theory, values)?.study;
        Ok(json!({"csv": formats::write(&study.run_on(&Tab::default())?, Format::Csv)}))
    }

    /// A command's result, as `--format json` has it.
    pub fn table(&mut self, command: &str, values: &Json) -> Result<Json> {
        let command = Command::named(command)
            .ok_or_else(|| Error::Input(format!("there is no command `{command}`")))?;
        Ok(
            json!({"result": formats::write(&self.study(command, values)?.study.run_on(&Tab::default())?, Format::Json)}),
        )
    }
}

pub fn calls(chosen: &Chosen) -> Json {
    json!({"command": chosen.command_line(), "python": chosen.python_call()})
}

pub fn values_of(given: &[(&Parameter, String)]) -> Json {
    let plain = given.iter().filter(|entry| entry.0.kind() != Kind::Assignments);
    plain
        .map(|(parameter, text)| (parameter.name().to_owned(), text.clone()))
        .chain(assigned(given))
        .collect()
}

/// The parameters of formulas among them, as the page names them, with their values.
pub fn assigned(given: &[(&Parameter, String)]) -> impl Iterator<Item = (String, String)> {
    Chosen::assignments(given).into_iter().map(|(name, grid)| (format!("{ASSIGNED}{name}"), grid))
}
