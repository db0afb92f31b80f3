//! A TOML table whose keys are checked against a list, in any letter case, with their line numbers.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::parameters::formulas::assignment;
use crate::study::Value;
use crate::wording::{joined, plain_name, suggestion};
use crate::{Error, Result};

pub struct Section<'a> {
    text: &'a str,
    pub line: usize,
    entries: Vec<(&'static str, usize, &'a Spanned<DeValue<'a>>)>,
}

fn line_of(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

pub fn parse(text: &str) -> Result<Spanned<DeTable<'_>>> {
    DeTable::parse(text).map_err(|error| {
        let line = line_of(text, error.span().map_or(0, |span| span.start));
        let source = text.lines().nth(line - 1).unwrap_or_default();
        let hint = if source.contains(['“', '”', '‘', '’']) && !source.contains('"') {
            "; use straight quotes"
        } else if !source.contains('=') && !source.trim_start().starts_with('[') {
            "; a title or a comment must start with #"
        } else if source.contains(',') && !source.contains(['[', '"', '{']) {
            "; write decimals with a point, and lists in [brackets]"
        } else {
            ""
        };
        let start: String = source.trim().chars().take(60).collect();
        bad_input!("line {line}: {}, in `{start}`{hint}", error.message().trim())
    })
}

/// Numbers keep the digits that were typed, as a flag would have them.
fn as_value(value: &DeValue) -> Option<Value> {
    match value {
        DeValue::String(text) => Some(text.as_ref().into()),
        DeValue::Integer(number) if number.radix() == 10 => Some(number.as_str().into()),
        DeValue::Float(number) => Some(number.as_str().into()),
        DeValue::Boolean(switch) => Some((*switch).into()),
        DeValue::Array(items) if !items.is_empty() => {
            items.iter().map(|item| as_value(item.get_ref())).collect::<Option<Vec<_>>>().map(Value::List)
        }
        _ => None,
    }
}

impl<'a> Section<'a> {
    pub fn new(text: &'a str, line: usize, table: &'a DeTable<'a>, known: &[&'static str]) -> Result<Self> {
        let mut entries: Vec<(&str, usize, &Spanned<DeValue>)> = Vec::new();
        for (key, value) in table {
            let (name, line) = (key.get_ref(), line_of(text, key.span().start));
            let plain = plain_name(&name.replace("colour", "color"));
            let Some(&key) = known.iter().find(|known| plain_name(known) == plain) else {
                let hint = Some(suggestion(name, known.iter().copied())).filter(|hint| !hint.is_empty());
                let hint = hint.unwrap_or_else(|| format!("; the keys here are {}", known.join(", ")));
                bail!("line {line}: unknown key `{name}`{hint}");
            };
            if entries.iter().any(|entry| entry.0 == key) {
                bail!("line {line}: `{key}` is given twice, in different spellings; keep one");
            }
            entries.push((key, line, value));
        }
        Ok(Self { text, line, entries })
    }

    fn raw(&self, key: &str) -> Option<&'a DeValue<'a>> {
        self.entries.iter().find(|entry| entry.0 == key).map(|entry| entry.2.get_ref())
    }

    pub fn line_of(&self, key: &str) -> Option<usize> {
        self.entries.iter().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    pub fn refusal(&self, key: &str, allowed: &str) -> Error {
        let given = self.raw(key).and_then(as_value).map_or("this".into(), |text| format!("'{text}'"));
        let line = self.line_of(key).unwrap_or(self.line);
        bad_input!("line {line}: {key} cannot be {given}: expected {allowed}")
    }

    pub fn value(&self, key: &str) -> Result<Option<Value>> {
        let refusal = || self.refusal(key, "a number, a text, or a list of them");
        self.raw(key).map(|raw| as_value(raw).ok_or_else(refusal)).transpose()
    }

    /// The same, but a table of grids becomes the texts NAME=GRID.
    pub fn assignments(&self, key: &str) -> Result<Option<Value>> {
        let Some(DeValue::Table(table)) = self.raw(key) else { return self.value(key) };
        let texts =
            table.iter().map(|(name, grid)| Some(assignment(name.get_ref(), as_value(grid.get_ref())?)));
        let texts = texts.collect::<Option<Vec<_>>>().filter(|texts| !texts.is_empty());
        let refusal = || self.refusal(key, "a grid for each name, as in { a = [1, 4] }");
        Ok(Some(Value::List(texts.ok_or_else(refusal)?)))
    }

    /// A list becomes its items, between commas.
    pub fn text(&self, key: &str) -> Result<Option<String>> {
        Ok(self.value(key)?.map(|value| value.to_string()))
    }

    /// The value as `read` understands it.
    pub fn read<T>(&self, key: &str, allowed: &str, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        self.text(key)?.map(|text| read(text.trim()).ok_or_else(|| self.refusal(key, allowed))).transpose()
    }

    /// One of several named values.
    pub fn choice<T: Copy>(&self, key: &str, named: &[(&str, T)]) -> Result<Option<T>> {
        self.read(key, &joined(named.iter().map(|entry| entry.0), ", "), |text| {
            let plain = plain_name(&text.replace("gray", "grey"));
            named.iter().find(|entry| plain_name(entry.0) == plain).map(|entry| entry.1)
        })
    }

    /// The table under `key`, or each of an array of them.
    pub fn sections(&self, key: &str, known: &[&'static str]) -> Result<Vec<Section<'a>>> {
        let section = |value: &'a Spanned<DeValue<'a>>| match value.get_ref() {
            DeValue::Table(table) => {
                Section::new(self.text, line_of(self.text, value.span().start), table, known)
            }
            _ => Err(self.refusal(key, "a table")),
        };
        match self.entries.iter().find(|entry| entry.0 == key).map(|entry| (entry.2, entry.2.get_ref())) {
            None => Ok(Vec::new()),
            Some((_, DeValue::Array(items))) => items.iter().map(section).collect(),
            Some((single, _)) => Ok(vec![section(single)?]),
        }
    }
}
