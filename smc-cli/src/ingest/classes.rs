//! From a column of labels to the two classes.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use smc_core::numeric::compact;

use super::content::{Content, Reading};
use super::table::DataTable;
use super::vocabulary::{Entry, folded, is_called};
use crate::wording::{excerpt, listed};
use crate::{Error, Result};

/// A column with more classes than this is probably not the label.
const MANY_CLASSES: usize = 20;

/// A label as its first row spells it.
#[derive(Debug, Clone, PartialEq)]
pub enum Label {
    Number(f64),
    Text(Arc<str>),
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => out.write_str(&compact(*number)),
            Self::Text(text) => out.write_str(text),
        }
    }
}

/// Labels with one key are one label. Numbers go by size, and before texts.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
enum Key {
    Number(f64),
    Text(String),
}

impl Key {
    fn of_text(text: &str) -> Self {
        let plain = folded(text).replace(' ', "");
        let number = plain.parse().ok().filter(|number: &f64| !number.is_nan());
        // In ASCII the minus follows the plus. This plus follows both, so `HER2+` is greater than `HER2-`.
        number.map_or(Self::Text(plain.replace('+', "\u{2795}")), Self::Number)
    }

    fn is_called(&self, name: &Self) -> bool {
        match (self, name) {
            (Self::Text(text), Self::Text(name)) => is_called(text, name),
            _ => self == name,
        }
    }

    /// A boolean array holds 0 and 1, where a file has words.
    fn synonym(&self) -> Option<Self> {
        let pairs = [("false", 0.0), ("true", 1.0)]
            .map(|(word, number)| [Self::Text(word.into()), Self::Number(number)]);
        pairs.into_iter().find(|pair| pair.contains(self))?.into_iter().find(|other| other != self)
    }
}

struct Class {
    key: Key,
    label: Label,
    count: usize,
    first_row: usize,
    /// `None` if its rows are left out.
    sign: Option<f64>,
}

pub struct Classes {
    /// In rising order.
    classes: Vec<Class>,
    /// Each row's class, unless its label is missing.
    of_row: Vec<Option<u32>>,
}

impl Classes {
    /// `positive` and `negative` are the labels that were asked for, if any.
    pub fn new(
        table: &DataTable,
        column: usize,
        mut content: Content,
        [positive, negative]: [&[String]; 2],
    ) -> Result<Self> {
        // A word among numbers is a mistake, unless the user knows of it, or leaves the other labels out.
        let names_word =
            positive.iter().chain(negative).any(|name| matches!(Key::of_text(name), Key::Text(_)));
        let has_strays = matches!(&content, Content::Numbers(words) if words.values().any(Result::is_err));
        if names_word || (has_strays && !(positive.is_empty() || negative.is_empty())) {
            content = Content::Categories { is_declared: false, has_na: false };
        }
        let mut found = Self::found(table, column, &content)?;
        let place = table.column_name(column);
        let [positive, negative] = [found.find("positive", positive)?, found.find("negative", negative)?];
        let count = found.classes.len();
        if count < 2 {
            refuse!(
                "label",
                "{place} has fewer than two classes ({}); is it the ⟨label⟩?",
                found.list(table)
            );
        } else if count > 2 && positive.is_empty() && negative.is_empty() {
            let advice = if count > MANY_CLASSES {
                "name the labels' column with ⟨label⟩, or their file with ⟨labels⟩"
            } else {
                "choose two with ⟨positive⟩ and ⟨negative⟩"
            };
            refuse!(
                "positive",
                "{place} has {count} classes: {}; {advice}, or some against the rest with ⟨positive⟩",
                found.list(table)
            );
        } else if let Some(&both) = positive.iter().find(|i| negative.contains(i)) {
            let label = excerpt(&found.classes[both].label.to_string());
            refuse!("negative", "{label} is both ⟨positive⟩ and ⟨negative⟩");
        }
        for (i, class) in found.classes.iter_mut().enumerate() {
            class.sign = match (&positive[..], &negative[..]) {
                _ if positive.contains(&i) => Some(1.0),
                _ if negative.contains(&i) => Some(-1.0),
                ([], []) => Some(if i == 1 { 1.0 } else { -1.0 }),
                ([], _) => Some(1.0),
                (_, []) => Some(-1.0),
                _ => None,
            };
        }
        Ok(found)
    }

    fn found(table: &DataTable, column: usize, content: &Content) -> Result<Self> {
        // Each spelling, with its count and its first row.
        let mut seen = IndexMap::<Entry, (usize, usize)>::new();
        let mut spelling_of_row = Vec::with_capacity(table.rows());
        for row in 0..table.rows() {
            let entry = match table.read(row, column, content)? {
                Reading::Number(number) => Some(Entry::of(number)),
                Reading::Category(entry) => Some(entry),
                Reading::Missing => None,
            };
            spelling_of_row.push(entry.map(|entry| {
                let spelling = seen.entry(entry);
                let index = spelling.index();
                spelling.or_insert((0, row)).0 += 1;
                index
            }));
        }
        let texts: Vec<String> = seen.keys().map(|&entry| table.vocabulary.text(entry)).collect();
        let keys: Vec<Key> = texts.iter().map(|text| Key::of_text(text)).collect();
        let are_numbers = keys.iter().all(|key| matches!(key, Key::Number(_)));
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_by(|&a, &b| keys[a].partial_cmp(&keys[b]).expect("no key is NaN"));
        let (mut classes, mut class_of_spelling) = (Vec::<Class>::new(), vec![0; keys.len()]);
        for i in order {
            let ((count, first_row), key) = (seen[i], keys[i].clone());
            let label = match key {
                Key::Number(number) if are_numbers => Label::Number(number),
                _ => Label::Text(texts[i].as_str().into()),
            };
            match classes.last_mut().filter(|last| last.key == key) {
                Some(last) => last.count += count,
                None => classes.push(Class { key, label, count, first_row, sign: None }),
            }
            class_of_spelling[i] = classes.len() as u32 - 1;
        }
        let of_row = spelling_of_row.into_iter().map(|spelling| Some(class_of_spelling[spelling?])).collect();
        Ok(Self { classes, of_row })
    }

    fn find(&self, parameter: &'static str, names: &[String]) -> Result<Vec<usize>> {
        let place = |key: &Key| {
            let exact = self.classes.iter().position(|class| class.key == *key);
            exact.or_else(|| self.classes.iter().position(|class| class.key.is_called(key)))
        };
        let find = |name: &String| {
            let key = Key::of_text(name);
            place(&key).or_else(|| place(&key.synonym()?)).ok_or_else(|| {
                let known = self.classes.iter().map(|class| excerpt(&class.label.to_string()));
                Error::refused(parameter, name, format!("some of the labels {}", listed(known, MANY_CLASSES)))
            })
        };
        names.iter().map(find).collect()
    }

    /// Each label with its count. One that stands once may be a slip, so it has its place instead.
    fn list(&self, table: &DataTable) -> String {
        let entry = |class: &Class| {
            let rows =
                if class.count == 1 { table.place(class.first_row) } else { format!("{} rows", class.count) };
            format!("{} ({rows})", excerpt(&class.label.to_string()))
        };
        listed(
            self.classes.iter().map(entry),
            if self.classes.len() > MANY_CLASSES { 4 } else { MANY_CLASSES },
        )
    }

    /// The row's label and its sign, if it has the one and is in either class.
    pub fn of(&self, row: usize) -> Option<(&Label, Option<f64>)> {
        self.of_row[row].map(|i| &self.classes[i as usize]).map(|class| (&class.label, class.sign))
    }

    /// The labels that have this sign.
    pub fn names(&self, sign: f64) -> Vec<String> {
        self.classes
            .iter()
            .filter(|class| class.sign == Some(sign))
            .map(|class| class.label.to_string())
            .collect()
    }
}
