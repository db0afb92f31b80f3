//! What a parameter is, and how it enters the model.

use smc_core::numeric::compact;

use super::command::Command;
use super::draft::Draft;
use super::value::Value;
use super::variant::Variant;
use crate::Result;
use crate::cell::ColumnKind;
use crate::wording::Wording;

/// What a parameter takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A grid of numbers: a list, `FROM:TO:COUNT` or `log:FROM:TO:COUNT`.
    Numbers,
    /// A grid of whole numbers.
    Counts,
    /// One number.
    Number,
    /// One whole number.
    Count,
    /// A list of these names.
    Names(&'static [&'static str]),
    /// One of these names.
    Name(&'static [&'static str]),
    /// One rule or several. Its flag repeats.
    Rules,
    /// One vector of numbers.
    Vector,
    /// One vector or several. Its flag repeats.
    Vectors,
    /// Vectors that make one value together. Its flag repeats.
    Blocks,
    /// Yes or no.
    Switch,
    /// The contents of a file, which `formats::load` makes into a value.
    File,
    /// A data set, from `formats::load` or as a [`DataTable`](crate::study::DataTable).
    Data,
    /// One text of the user's own.
    Text,
    /// A list of such texts.
    Texts,
    /// A list of formulas and of these names. It is split only at commas outside parentheses.
    Formulas(&'static [&'static str]),
    /// `NAME=GRID` for each parameter of the formulas. Its flag repeats.
    Assignments,
}

/// How a parameter enters the model.
#[derive(Debug)]
pub(super) struct Part {
    /// Why it has no effect, given the parameters before it.
    pub unused: fn(&Draft) -> Option<&'static str>,
    pub set: fn(&mut Draft, &Value) -> Result<()>,
    /// Its value in a finished model, for the model's column and the saved request.
    pub get: fn(&Variant) -> Option<Value>,
}

/// How a parameter shows as a control. Not public API.
#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct Control {
    /// In plain words, beside its symbol.
    pub title: &'static str,
    pub symbol: &'static str,
    /// The value to start from, where there is no default.
    pub start: &'static str,
    /// The ends of its slider, if it has one.
    pub range: Option<[f64; 2]>,
    pub is_log: bool,
    pub suggestions: &'static [&'static str],
    /// Of the controls of one group, only one has a value.
    pub group: &'static str,
}

/// One entry of the table.
pub struct Parameter {
    name: &'static str,
    kind: Kind,
    placeholder: &'static str,
    help: &'static str,
    symbol: &'static str,
    column: &'static str,
    needs_data_set: bool,
    default: Option<&'static str>,
    limits: Option<[f64; 2]>,
    /// What may stand in a grid in place of a number.
    pub(super) word: Option<&'static str>,
    commands: &'static [Command],
    /// Why `stabilities` or `rule` has no use for it, where that is not plain.
    scope: &'static str,
    /// Parameters of one group say the same thing in different ways, so giving one overrides them all.
    pub(crate) group: &'static str,
    /// Whether it has a column even where no model uses it.
    pub(super) is_always_shown: bool,
    pub(super) part: Option<Part>,
    control: Option<Control>,
}

pub(super) const fn entry(
    name: &'static str,
    kind: Kind,
    placeholder: &'static str,
    commands: &'static [Command],
) -> Parameter {
    Parameter {
        name,
        kind,
        placeholder,
        help: "",
        symbol: name,
        column: name,
        needs_data_set: false,
        default: None,
        limits: None,
        word: None,
        commands,
        scope: "",
        group: name,
        is_always_shown: false,
        part: None,
        control: None,
    }
}

/// One that has an effect only on a data set.
pub(super) const fn data_entry(name: &'static str, kind: Kind, placeholder: &'static str) -> Parameter {
    entry(name, kind, placeholder, &[Command::Theory, Command::Simulate, Command::Check]).for_data_sets()
}

impl Parameter {
    pub(super) const fn helps(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub(super) const fn written(self, symbol: &'static str) -> Self {
        Self { symbol, ..self }
    }

    pub(super) const fn not_elsewhere(self, scope: &'static str) -> Self {
        Self { scope, ..self }
    }

    /// A clause on why the command has no use for it, or nothing.
    pub(crate) fn why_not(&self, command: Command) -> &'static str {
        if matches!(command, Command::Stabilities | Command::Rule | Command::Overlap) {
            self.scope
        } else {
            ""
        }
    }

    pub(super) const fn in_column(self, column: &'static str) -> Self {
        Self { column, ..self }
    }

    pub(super) const fn for_data_sets(self) -> Self {
        Self { needs_data_set: true, ..self }
    }

    pub(super) const fn defaults_to(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub(super) const fn within(self, least: f64, most: f64) -> Self {
        Self { limits: Some([least, most]), ..self }
    }

    pub(super) const fn or_word(self, word: &'static str) -> Self {
        Self { word: Some(word), ..self }
    }

    pub(super) const fn in_group(self, group: &'static str) -> Self {
        Self { group, ..self }
    }

    pub(super) const fn always_shown(self) -> Self {
        Self { is_always_shown: true, ..self }
    }

    pub(super) const fn shown_as(
        self,
        title: &'static str,
        symbol: &'static str,
        start: &'static str,
    ) -> Self {
        let control =
            Control { title, symbol, start, range: None, is_log: false, suggestions: &[], group: "" };
        Self { control: Some(control), ..self }
    }

    pub(super) const fn sliding(mut self, least: f64, most: f64) -> Self {
        if let Some(control) = &mut self.control {
            (control.range, control.is_log) = (Some([least, most]), least > 0.0 && most > 50.0 * least);
        }
        self
    }

    pub(super) const fn suggesting(mut self, suggestions: &'static [&'static str]) -> Self {
        if let Some(control) = &mut self.control {
            control.suggestions = suggestions;
        }
        self
    }

    #[doc(hidden)]
    pub fn control(&self) -> Option<Control> {
        self.control.map(|control| Control { group: self.group, ..control })
    }

    pub(super) const fn enters(
        self,
        unused: fn(&Draft) -> Option<&'static str>,
        set: fn(&mut Draft, &Value) -> Result<()>,
        get: fn(&Variant) -> Option<Value>,
    ) -> Self {
        Self { part: Some(Part { unused, set, get }), ..self }
    }

    /// Its flag without the dashes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The heading of its column, if it is a parameter of the model.
    pub fn column(&self) -> &'static str {
        self.column
    }

    /// Whether it is `dataset`, or has no effect without that.
    pub fn needs_data_set(&self) -> bool {
        self.needs_data_set
    }

    /// What it takes.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// What stands for its value in a line of help.
    pub fn placeholder(&self) -> &'static str {
        self.placeholder
    }

    /// One line on what it means.
    pub fn help(&self) -> Wording {
        let names = match self.kind {
            Kind::Names(names) | Kind::Formulas(names) => names.join(", "),
            _ => String::new(),
        };
        Wording::new(self.help.replace("{names}", &names))
    }

    /// How an axis or a legend writes it.
    pub fn symbol(&self) -> &'static str {
        self.symbol
    }

    /// The value that it has unless given, if that is the same for every command and model.
    pub fn default(&self) -> Option<&'static str> {
        self.default
    }

    /// The least and the greatest finite number that it takes.
    pub fn limits(&self) -> Option<[f64; 2]> {
        self.limits
    }

    pub(super) fn checked(&self, value: f64) -> Result<f64> {
        let [least, most] = self.limits.unwrap_or([f64::MIN, f64::MAX]);
        let allowed = format!("numbers from {} to {}", compact(least), compact(most));
        Ok(smc_core::Error::require(self.name, value, (least..=most).contains(&value), &allowed)?)
    }

    /// Whether it takes several values, and the rows are then the product.
    pub fn can_be_swept(&self) -> bool {
        matches!(self.kind, Kind::Numbers | Kind::Counts | Kind::Names(_) | Kind::Rules | Kind::Vectors)
            || matches!(self.kind, Kind::Formulas(_) | Kind::Assignments)
    }

    pub(crate) fn column_kind(&self) -> ColumnKind {
        match self.kind {
            Kind::Numbers | Kind::Number => ColumnKind::Number,
            Kind::Counts | Kind::Count => ColumnKind::Count,
            Kind::Switch => ColumnKind::Switch,
            _ => ColumnKind::Text,
        }
    }

    /// Its value in a finished model.
    pub(super) fn value_in(&self, variant: &Variant) -> Option<Value> {
        (self.part.as_ref()?.get)(variant)
    }

    pub(crate) fn takes_file(&self) -> bool {
        matches!(self.kind, Kind::File | Kind::Data)
    }

    /// Whether this command can have a use for it.
    pub fn applies_to(&self, command: Command) -> bool {
        self.commands.contains(&command)
    }
}

impl std::fmt::Debug for Parameter {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Parameter").field(&self.name).finish()
    }
}
