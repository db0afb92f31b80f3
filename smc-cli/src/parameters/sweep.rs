//! From the model's parameters, each with its values, to every combination that differs.

use smc_core::kinds::InputKind;
use smc_core::numeric::compact;

use super::arguments::Arguments;
use super::draft::Draft;
use super::formulas::{self, assignment, assignments};
use super::grid::{self, parse, parse_switch};
use super::headings;
use super::losses::{self, ANY_SLACK, INSENSITIVE};
use super::parameter::{Kind, Parameter, Part};
use super::value::Value;
use super::variant::{Method, Variant};
use crate::cell::{Cell, Content, Record};
use crate::{Error, Result};

pub const MAX_ROWS: usize = 1_000_000;

/// Each combination is numbered in a `u64`, before those that are alike fall away.
const MAX_COMBINATIONS: f64 = 1e15;

pub fn too_many_rows(rows: f64) -> Error {
    let rows = if rows.is_finite() { compact(rows) } else { "too many".into() };
    bad_input!("the grids make {rows} rows, and the limit is {MAX_ROWS}; split the run")
}

/// One parameter of the model, and what the sweep has made of it.
#[derive(Debug, Clone)]
struct Axis {
    parameter: &'static Parameter,
    part: &'static Part,
    /// `set` has an axis for each of the formulas' parameters, with this name.
    assigns: Option<String>,
    /// Empty if it is neither given nor has a default.
    values: Vec<Value>,
    /// Why the last combination had no use for it, until one has.
    unused: Option<&'static str>,
    /// Its value in the first model that has one, and whether any other differs.
    found: Option<(Value, bool)>,
}

impl Axis {
    /// Those of one parameter.
    fn all_of(parameter: &'static Parameter, part: &'static Part, given: Option<Value>) -> Result<Vec<Self>> {
        let axis = |assigns, values| Self { parameter, part, assigns, values, unused: Some(""), found: None };
        let Some(given) = given else { return Ok(vec![axis(None, Vec::new())]) };
        if parameter.kind() != Kind::Assignments {
            return Ok(vec![axis(None, values_of(parameter, given)?)]);
        }
        let mut axes = Vec::<Self>::new();
        for (name, grid) in assignments(&given)? {
            headings::require_free(&name)?;
            if axes.iter().any(|axis| axis.name() == name) {
                refuse!("set", "⟨set⟩ names {name} twice; give all of its values at once, as in {name}=1,2");
            }
            let numbers = grid::numbers("set", &grid.into())?.into_iter();
            let finite = |number: f64| {
                smc_core::Error::require("set", number + 0.0, number.is_finite(), "finite numbers")
            };
            axes.push(axis(
                Some(name),
                numbers.map(|number| Ok(finite(number)?.into())).collect::<Result<_>>()?,
            ));
        }
        Ok(axes)
    }

    fn name(&self) -> &str {
        self.assigns.as_deref().unwrap_or(self.parameter.name())
    }

    fn why_unused(&self, draft: &Draft) -> Option<&'static str> {
        match &self.assigns {
            Some(name) => {
                (!draft.formulas.mentions(name)).then_some("without a formula that has this parameter")
            }
            None => (self.part.unused)(draft),
        }
    }

    fn set(&self, draft: &mut Draft, index: usize) -> Result<()> {
        let Some(name) = &self.assigns else { return (self.part.set)(draft, &self.values[index]) };
        draft.formulas.assign(name, self.values[index].number());
        Ok(())
    }

    fn get(&self, variant: &Variant) -> Option<Value> {
        self.assigns
            .as_ref()
            .map_or_else(|| (self.part.get)(variant), |name| Some(variant.assigned(name)?.into()))
    }
}

#[derive(Debug, Clone)]
pub struct Sweep {
    axes: Vec<Axis>,
    /// For each variant, the index of its value on each axis, as the digits of one number.
    choices: Vec<u64>,
    methods: Vec<Method>,
    /// The first target with E[sy] = 0, if there is one.
    pub uncorrelated_target: Option<&'static str>,
}

impl Sweep {
    /// Takes the model's parameters out of `arguments`, and validates every combination.
    pub fn new(arguments: &mut Arguments) -> Result<Self> {
        refuse_rival_inputs(arguments)?;
        let mut axes = Vec::new();
        for (parameter, part) in
            Parameter::all().iter().filter_map(|entry| Some((entry, entry.part.as_ref()?)))
        {
            let given = arguments.get(parameter.name()).cloned().or(parameter.default().map(Value::from));
            axes.extend(Axis::all_of(parameter, part, given)?);
        }
        let mut sweep = Self { axes, choices: Vec::new(), methods: Vec::new(), uncorrelated_target: None };
        sweep.join_loss_and_exponent(arguments)?;
        let product: f64 = sweep.axes.iter().map(|axis| axis.values.len().max(1) as f64).product();
        if product > MAX_COMBINATIONS {
            return Err(too_many_rows(product));
        }
        sweep.expand(0, Draft::default(), 0)?;
        sweep.refuse_unused_names(arguments)?;
        for axis in sweep.axes.iter().filter(|axis| axis.assigns.is_none()) {
            // A value that every model has anyway, such as the width in a rule's name, contradicts nothing.
            let is_redundant =
                matches!((&axis.values[..], &axis.found), ([given], Some((found, false))) if given == found);
            axis.unused
                .filter(|_| !is_redundant)
                .map_or(Ok(()), |because| arguments.refuse(&[axis.parameter.name()], because))?;
            arguments.take(axis.parameter.name());
        }
        Ok(sweep)
    }

    /// Takes `set`. As a default, it may have names that only other studies use.
    fn refuse_unused_names(&self, arguments: &mut Arguments) -> Result<()> {
        let unused =
            self.axes.iter().filter(|axis| axis.assigns.is_some()).find(|axis| axis.unused.is_some());
        if let Some(axis) = unused.filter(|_| !arguments.is_optional("set") || self.saved("set").is_none()) {
            arguments.replace("set", assignment(axis.name(), Value::List(axis.values.clone())));
            arguments.refuse(&["set"], axis.unused.unwrap_or_default())?;
        }
        arguments.take("set");
        Ok(())
    }

    /// The one `variant`, or that with the parameter of a column running along a grid, if it has a number for it.
    pub fn of_variant(variant: &Variant, along: Option<(&str, &Value)>) -> Result<Self> {
        let mut arguments = Arguments::new();
        for parameter in Parameter::all() {
            let value = parameter.value_in(variant);
            value.into_iter().for_each(|value| arguments.set(parameter.name(), value, true));
        }
        if let (Some(name), InputKind::Anisotropic(spectrum)) =
            (&variant.spectrum_name, variant.model.input_kind())
        {
            arguments.set("spectrum", Value::Spectrum(name.clone(), spectrum.clone().into()), true);
        }
        if let Some((column, grid)) = along.filter(|along| variant.assigned(along.0).is_some()) {
            let of = |(name, value): &(String, f64)| {
                assignment(name, if name == column { grid.clone() } else { Value::from(*value) })
            };
            arguments.set("set", Value::List(variant.assigned.iter().map(of).collect()), true);
        }
        let along = along.and_then(|(column, grid)| Some((Parameter::of_column(column)?, grid)));
        if let Some((parameter, grid)) = along.filter(|along| arguments.has(along.0.name())) {
            arguments.set(parameter.name(), grid.clone(), true);
            // These three are part of a name, which must give them up.
            let rule = variant.rule_name();
            match parameter.name() {
                "delta" => arguments.set("rule", rule.split(':').next().unwrap_or_default().into(), true),
                "k" if variant.model.target().is_none() => arguments.set("loss", ANY_SLACK.into(), true),
                "rbf-gamma" => arguments.set("kernel", "rbf".into(), true),
                _ => {}
            }
        }
        Self::new(&mut arguments)
    }

    /// With `k` given, the named powers of the slack are one family, which `k` sweeps.
    fn join_loss_and_exponent(&mut self, arguments: &Arguments) -> Result<()> {
        let exponents: Vec<f64> = self.values("k").iter().map(Value::number).collect();
        let (Some(k), Some(named)) = (arguments.get("k"), arguments.get("loss")) else { return Ok(()) };
        let contradiction =
            || Error::about("k", format!("⟨k⟩ {k} contradicts ⟨loss⟩ {named}; give one of them"));
        let mut losses = Vec::new();
        for name in self.values("loss") {
            let exponent = match name.to_string().as_str() {
                ANY_SLACK => exponents.first().copied(),
                name if formulas::is_name(name) => losses::named(name)?.exponent(),
                _ => None,
            };
            match exponent {
                Some(exponent) if !exponents.contains(&exponent) => return Err(contradiction()),
                Some(_) if losses.contains(&ANY_SLACK.into()) => {}
                Some(_) => losses.push(ANY_SLACK.into()),
                None => losses.push(name.clone()),
            }
        }
        if ![ANY_SLACK, INSENSITIVE].iter().any(|&name| losses.contains(&name.into())) {
            return Err(contradiction());
        }
        let of_loss = self.axes.iter_mut().filter(|axis| axis.parameter.name() == "loss");
        of_loss.for_each(|axis| axis.values = losses.clone());
        Ok(())
    }

    fn expand(&mut self, depth: usize, draft: Draft, choice: u64) -> Result<()> {
        let Some(axis) = self.axes.get_mut(depth) else { return self.add(draft.finish()?, choice) };
        let (unused, count) = (axis.why_unused(&draft), axis.values.len());
        axis.unused = axis.unused.and(unused);
        if unused.is_some() || count == 0 {
            return self.expand(depth + 1, draft, choice * count.max(1) as u64);
        }
        for i in 0..count {
            let mut draft = draft.clone();
            self.axes[depth].set(&mut draft, i)?;
            self.expand(depth + 1, draft, choice * count as u64 + i as u64)?;
        }
        Ok(())
    }

    fn add(&mut self, variant: Variant, choice: u64) -> Result<()> {
        if self.choices.len() == MAX_ROWS {
            return Err(too_many_rows(f64::INFINITY));
        }
        for axis in self.axes.iter_mut().filter(|axis| !matches!(axis.found, Some((_, true)))) {
            let value = axis.get(&variant);
            match (&mut axis.found, value) {
                (Some((first, varies)), Some(value)) => *varies = *first != value,
                (found @ None, value) => *found = value.map(|value| (value, false)),
                (Some(_), None) => {}
            }
        }
        let uncorrelated = variant.target().filter(|target| target.correlation() == 0.0);
        self.uncorrelated_target =
            self.uncorrelated_target.or(uncorrelated.map(|target| target.formula().text()));
        self.choices.push(choice);
        self.methods.push(variant.learner);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.choices.len()
    }

    /// Each variant's kind of learner.
    pub fn methods(&self) -> &[Method] {
        &self.methods
    }

    /// Variants are built when they are needed, since a million of them would fill the memory.
    pub fn variant(&self, index: usize) -> Result<Variant> {
        let mut place: u64 = self.axes.iter().map(|axis| axis.values.len().max(1) as u64).product();
        let mut draft = Draft::default();
        for axis in self.axes.iter().filter(|axis| !axis.values.is_empty()) {
            let count = axis.values.len() as u64;
            place /= count;
            if axis.why_unused(&draft).is_none() {
                axis.set(&mut draft, (self.choices[index] / place % count) as usize)?;
            }
        }
        draft.finish()
    }

    pub fn variants(&self) -> impl Iterator<Item = Result<Variant>> {
        (0..self.len()).map(|index| self.variant(index))
    }

    fn axis(&self, name: &str) -> Option<&Axis> {
        self.axes.iter().find(|axis| axis.parameter.name() == name)
    }

    /// Whether some variant has a use for the parameter. Any that is not of the model passes.
    pub fn uses(&self, name: &str) -> bool {
        match name {
            "set" => self.assigned().next().is_some(),
            _ => self.axis(name).is_none_or(|axis| axis.unused.is_none()),
        }
    }

    /// The parameters of formulas that some variant has, with their values.
    pub fn assigned(&self) -> impl Iterator<Item = (&str, &[Value])> {
        let used = self.axes.iter().filter(|axis| axis.unused.is_none());
        used.filter_map(|axis| Some((axis.assigns.as_deref()?, &axis.values[..])))
    }

    pub fn is_swept(&self, name: &str) -> bool {
        self.axes
            .iter()
            .any(|axis| axis.parameter.name() == name && axis.values.len() > 1 && axis.unused.is_none())
    }

    pub fn values(&self, name: &str) -> &[Value] {
        self.axis(name).map_or(&[], |axis| &axis.values)
    }

    /// What the saved request holds: the list that is swept, or else the one value that the models have.
    pub fn saved(&self, name: &str) -> Option<Value> {
        let axis = self.axis(name)?;
        match (&axis.values[..], &axis.found) {
            _ if name == "set" => {
                let all = self.assigned().map(|(name, values)| assignment(name, Value::List(values.into())));
                self.uses(name).then(|| Value::List(all.collect()))
            }
            (_, None) => None,
            // A swept list of losses or of rules has its own exponents and widths.
            ([], _) if name == "k" && self.values("loss").len() > 1 => None,
            ([], _) if name == "delta" && self.values("rule").len() > 1 => None,
            ([_, _, ..], _) if axis.unused.is_none() => Some(Value::List(axis.values.clone())),
            (_, Some((value, false))) => Some(value.clone()),
            (given, Some((_, true))) => given.first().cloned(),
        }
    }

    /// The swept parameters of a variant, each followed by a comma, to say where a warning belongs.
    pub fn describe(&self, variant: &Variant) -> String {
        let swept = self.axes.iter().filter(|axis| axis.values.len() > 1);
        let cells = swept.map(|axis| (axis.name(), as_cell(axis.get(variant))));
        cells
            .filter(|entry| entry.1 != Cell::Missing)
            .map(|(name, cell)| format!("{name} = {cell}, "))
            .collect()
    }

    /// The columns that name a variant's model, with `left_out` left out.
    pub fn columns(&self, variant: &Variant, left_out: &[&str]) -> Record {
        let is_shown = |axis: &&Axis| {
            let is_left_out = axis.name() == "learner" || left_out.contains(&axis.name());
            !is_left_out && (axis.parameter.is_always_shown || axis.found.is_some())
        };
        self.axes.iter().filter(is_shown).fold(Record::default(), |record, axis| match &axis.assigns {
            Some(name) => record.with(name.clone(), variant.assigned(name)),
            None => record.with_cell(
                axis.parameter.column(),
                axis.parameter.column_kind(),
                as_cell(axis.get(variant)),
            ),
        })
    }
}

/// A parameter's value in a variant, as its flag would take it.
pub fn cell_of(parameter: &Parameter, variant: &Variant) -> Cell {
    as_cell(parameter.value_in(variant))
}

fn as_cell(value: Option<Value>) -> Cell {
    match value {
        None => Cell::Missing,
        Some(Value::Number(number)) => number.cell(),
        Some(Value::Count(count)) => count.cell(),
        Some(Value::Switch(switch)) => Cell::Switch(switch),
        Some(other) => other.as_flag().cell(),
    }
}

/// Whether `text` is one value that the parameter could have.
pub fn is_value_of(parameter: &Parameter, text: &str) -> bool {
    let is_valid = |value: &Value| match (parameter.limits(), &parameter.part) {
        (Some([least, most]), _) => {
            (least..=most).contains(&value.number())
                || parameter.word == Some(text)
                || (parameter.name() == "features" && value.number() == f64::INFINITY)
        }
        // A number would parse as a formula, but a column of numbers holds measurements.
        _ if matches!(parameter.kind(), Kind::Formulas(_)) && !formulas::is_name(text) => {
            formulas::has_variable(text) && formulas::parses(text)
        }
        _ if parameter.kind() == Kind::Formulas(&[]) => false,
        (None, Some(part)) => {
            parameter.kind() == Kind::File || (part.set)(&mut Draft::default(), value).is_ok()
        }
        (None, None) => true,
    };
    values_of(parameter, text.into()).is_ok_and(|values| values.len() == 1 && is_valid(&values[0]))
}

fn refuse_rival_inputs(arguments: &Arguments) -> Result<()> {
    let inputs = Parameter::all().iter().filter(|parameter| parameter.group == "inputs");
    let given: Vec<_> = inputs.map(Parameter::name).filter(|name| arguments.has(name)).collect();
    let [first, second, ..] = given[..] else { return Ok(()) };
    refuse!(second, "⟨{first}⟩ and ⟨{second}⟩ each describe all of the inputs; give one of them")
}

/// The values to sweep, each in the form that the parameter's entry expects.
fn values_of(parameter: &Parameter, given: Value) -> Result<Vec<Value>> {
    let name = parameter.name();
    let vector = |text: &str| -> Result<Value> {
        let numbers = text.split(',').map(|item| parse::<f64>(name, item, "numbers separated by commas"));
        Ok(numbers.collect::<Result<Vec<_>>>()?.into())
    };
    let is_number = |text: &str| text.trim().parse::<f64>().is_ok();
    let is_scalar = |item: &Value| !matches!(item, Value::List(_)) && is_number(&item.to_string());
    // A list of numbers is one value, and a list of anything else is several.
    let items = || match &given {
        Value::List(items) if !items.iter().all(is_scalar) => items.iter().map(Value::to_string).collect(),
        single => vec![single.to_string()],
    };
    match parameter.kind() {
        Kind::Numbers
            if let Some(word) =
                parameter.word.filter(|word| given.to_string().to_lowercase().contains(word)) =>
        {
            let of_item = |item: &str| match item.trim().eq_ignore_ascii_case(word) {
                true => Ok(vec![word.into()]),
                false => Ok(grid::numbers(name, &item.into())?.into_iter().map(Value::from).collect()),
            };
            Ok(given.to_string().split(',').map(of_item).collect::<Result<Vec<Vec<Value>>>>()?.concat())
        }
        Kind::Numbers | Kind::Counts => {
            Ok(grid::numbers(name, &given)?.into_iter().map(Value::from).collect())
        }
        Kind::Number | Kind::Count => Ok(vec![parse::<f64>(name, &given.to_string(), "a number")?.into()]),
        Kind::Names(_) => Ok(grid::names(name, &given)?.into_iter().map(Value::from).collect()),
        Kind::Formulas(_) => Ok(formulas::items(&given).into_iter().map(Value::from).collect()),
        Kind::Name(_) => Ok(vec![given.to_string().trim().to_lowercase().into()]),
        Kind::Rules => Ok(items().into_iter().map(|rule| rule.trim().to_lowercase().into()).collect()),
        Kind::Vector => Ok(vec![vector(&given.to_string())?]),
        Kind::Vectors => {
            let is_name = |text: &str| text.starts_with(char::is_alphabetic) && !text.contains(',');
            let value = |text: &String| match text.trim() {
                name if is_name(name) && !is_number(name) => Ok(name.to_lowercase().into()),
                _ => vector(text),
            };
            items().iter().map(value).collect()
        }
        Kind::Blocks => {
            Ok(vec![items().join(";").split(';').map(vector).collect::<Result<Vec<_>>>()?.into()])
        }
        Kind::Switch => Ok(vec![parse_switch(name, &given)?.into()]),
        Kind::File | Kind::Data | Kind::Text | Kind::Texts | Kind::Assignments => Ok(vec![given]),
    }
}
