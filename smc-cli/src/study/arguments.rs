//! Parameters as a front end gives them, before anything is checked.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use smc_core::Spectrum;
use smc_core::numeric::compact;

use super::{DataTable, Examples, Measurements, Parameter};
use crate::wording::{excerpt, suggestion};
use crate::{Error, Result};

/// The value of a parameter. A text is read as the command line reads it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A number.
    Number(f64),
    /// A whole number.
    Count(u64),
    /// Yes or no.
    Switch(bool),
    /// A name, or a grid such as `log:0.1:100:40`.
    Text(String),
    /// Several values to sweep, or the numbers of one vector.
    List(Vec<Value>),
    /// For `spectrum`, with the name that its column shows.
    Spectrum(String, Arc<Spectrum>),
    /// For `data`.
    Measurements(Arc<Measurements>),
    /// For `dataset` and `labels`.
    DataTable(Arc<DataTable>),
    /// For `dataset`, once a study has chosen its rows and made its features.
    Examples(Arc<Examples>),
}

macro_rules! value_from {
    ($($type:ty: $make:expr;)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                $make(value)
            }
        }
    )*};
}

value_from! {
    f64: Self::Number;
    i32: |number| Self::Number(f64::from(number));
    u64: Self::Count;
    usize: |count| Self::Count(count as u64);
    bool: Self::Switch;
    String: Self::Text;
    DataTable: |table| Self::DataTable(Arc::new(table));
    &str: |text: &str| Self::Text(text.into());
}

impl<T: Into<Value> + Clone> From<&[T]> for Value {
    fn from(items: &[T]) -> Self {
        Self::List(items.iter().cloned().map(Into::into).collect())
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}

impl Value {
    /// As it displays, but with semicolons between the vectors of a list.
    pub(crate) fn as_flag(&self) -> String {
        match self {
            Self::List(items) if items.iter().any(|item| matches!(item, Self::List(_))) => {
                items.iter().map(Self::to_string).collect::<Vec<_>>().join(";")
            }
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Value {
    /// As a flag would have it.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => out.write_str(&compact(*number)),
            Self::Count(count) => count.fmt(out),
            Self::Switch(switch) => switch.fmt(out),
            Self::Text(text) | Self::Spectrum(text, _) => out.write_str(text),
            Self::Measurements(table) => out.write_str(&table.name),
            Self::DataTable(table) => out.write_str(&table.name),
            Self::Examples(examples) => out.write_str(&examples.name),
            Self::List(items) => items
                .iter()
                .enumerate()
                .try_for_each(|(i, item)| write!(out, "{}{item}", if i > 0 { "," } else { "" })),
        }
    }
}

#[derive(Debug, Clone)]
struct Argument {
    name: String,
    value: Value,
    /// A default, which is set aside where it has no effect.
    is_optional: bool,
}

/// The parameters of a [`Study`](super::Study), by the names in [`Parameter::all`].
///
/// Reading one takes it out. Whatever is left at the end had no effect, and is an error.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Arguments {
    given: Vec<Argument>,
    set_aside: Vec<String>,
}

impl Arguments {
    /// None, so that each parameter has its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a parameter. In its name, `_` may stand for `-`.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.set(name, value.into(), false);
        self
    }

    pub(crate) fn set(&mut self, name: &str, value: Value, is_optional: bool) {
        let name = name.replace('_', "-");
        self.take(&name);
        self.given.push(Argument { name, value, is_optional });
    }

    /// Changes a value, but not whether it is a default.
    pub(crate) fn replace(&mut self, name: &str, value: Value) {
        if let Some(argument) = self.given.iter_mut().find(|argument| argument.name == name) {
            argument.value = value;
        }
    }

    pub(super) fn make_optional(&mut self) {
        self.given.iter_mut().for_each(|argument| argument.is_optional = true);
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.given.iter().find(|argument| argument.name == name).map(|argument| &argument.value)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub(crate) fn was_set_aside(&self, name: &str) -> bool {
        self.set_aside.iter().any(|other| other == name)
    }

    pub(crate) fn take(&mut self, name: &str) -> Option<Value> {
        let place = self.given.iter().position(|argument| argument.name == name)?;
        Some(self.given.remove(place).value)
    }

    pub(crate) fn take_text(&mut self, name: &str) -> Option<String> {
        self.take(name).map(|value| value.to_string())
    }

    /// The value as a text, or else the parameter's default.
    pub(crate) fn take_or_default(&mut self, name: &str) -> String {
        self.take_text(name)
            .or_else(|| Parameter::named(name)?.default().map(String::from))
            .unwrap_or_default()
    }

    pub(crate) fn take_switch(&mut self, name: &'static str) -> Result<bool> {
        self.take(name).map_or(Ok(false), |value| parse_switch(name, &value))
    }

    /// Fails if one of `names` was given, since it has no effect `because` of something else.
    pub(crate) fn refuse(&mut self, names: &[&'static str], because: &str) -> Result<()> {
        for &name in names {
            let Some(argument) = self.given.iter().find(|argument| argument.name == name) else { continue };
            if !argument.is_optional {
                let shown = match &argument.value {
                    Value::Switch(_) => String::new(),
                    value => format!(" {}", excerpt(&value.to_string())),
                };
                return Err(Error::about(
                    name,
                    format!("⟨{name}⟩{shown} has no effect {because}; leave it out"),
                ));
            }
            self.take(name);
            self.set_aside.push(name.into());
        }
        Ok(())
    }

    pub(crate) fn refuse_unknown(&self) -> Result<()> {
        match self.given.iter().find(|argument| Parameter::named(&argument.name).is_none()) {
            Some(Argument { name, .. }) => {
                let hint = suggestion(name, Parameter::all().iter().map(Parameter::name));
                Err(Error::Input(format!("there is no parameter `{}`{hint}", excerpt(name))))
            }
            None => Ok(()),
        }
    }
}

pub fn parse<T: FromStr>(name: &'static str, text: &str, allowed: &str) -> Result<T> {
    text.trim().parse().map_err(|_| Error::invalid(name, text, allowed))
}

pub fn parse_switch(name: &'static str, value: &Value) -> Result<bool> {
    parse(name, &value.to_string().to_lowercase(), "true or false")
}

/// A whole number, which may be written as 1e4.
pub fn parse_count(name: &'static str, text: &str, least: usize, most: usize) -> Result<usize> {
    let is_allowed = |value: &f64| value.fract() == 0.0 && (least as f64..=most as f64).contains(value);
    let count = text.trim().parse::<f64>().ok().filter(is_allowed).map(|count| count as usize);
    count.ok_or_else(|| Error::invalid(name, text, format!("a whole number from {least} to {most}")))
}
