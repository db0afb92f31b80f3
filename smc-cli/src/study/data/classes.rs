//! From a column of labels to the two classes.

use std::collections::HashMap;

use super::columns::{Content, Reading};
use super::table::{DataTable, Entry};
use crate::study::Cell;
use crate::wording::{excerpt, listed};
use crate::{Error, Result};

/// Labels with one key are one label. Numbers go by size, and before texts.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
enum Key {
    Number(f64),
    Text(String),
}

impl Key {
    fn of_text(text: &str) -> Self {
        let plain: String = text.split_whitespace().collect::<String>().to_lowercase();
        plain.parse().ok().filter(|number: &f64| !number.is_nan()).map_or(Self::Text(plain), Self::Number)
    }

    /// A boolean array holds 0 and 1, where a file has words.
    fn synonym(&self) -> Option<Self> {
        let pairs = [("false", 0.0), ("true", 1.0)]
            .map(|(word, number)| [Self::Text(word.into()), Self::Number(number)]);
        pairs.into_iter().find(|pair| pair.contains(self))?.into_iter().find(|other| other != self)
    }
}

struct Label {
    key: Key,
    cell: Cell,
    count: usize,
    first_row: usize,
    /// `None` if its rows are left out.
    sign: Option<f64>,
}

pub struct Classes {
    /// In rising order.
    labels: Vec<Label>,
    /// Each row's label, unless it is missing.
    of_row: Vec<Option<u32>>,
}

impl Classes {
    /// `positive` and `negative` are the labels that were asked for, if any.
    pub fn new(
        table: &DataTable,
        column: usize,
        content: Content,
        [positive, negative]: [&[String]; 2],
    ) -> Result<Self> {
        // A word among numbers is a mistake, unless the user knows of it, or leaves the other labels out.
        let names_word =
            positive.iter().chain(negative).any(|name| matches!(Key::of_text(name), Key::Text(_)));
        let is_lenient =
            names_word || content == Content::Nothing || !(positive.is_empty() || negative.is_empty());
        let mut classes = Self::found(table, column, if is_lenient { Content::Texts } else { content })?;
        let place = table.column_name(column);
        let [positive, negative] = [classes.find("positive", positive)?, classes.find("negative", negative)?];
        let count = classes.labels.len();
        if count < 2 {
            return Err(Error::about(
                "label",
                format!("{place} has fewer than two classes ({}); is it the ⟨label⟩?", classes.list(table)),
            ));
        } else if count > 2 && positive.is_empty() && negative.is_empty() {
            let advice = if count > 20 {
                "name the labels' column with ⟨label⟩, or their file with ⟨labels⟩"
            } else {
                "choose two with ⟨positive⟩ and ⟨negative⟩"
            };
            return Err(Error::about(
                "positive",
                format!(
                    "{place} has {count} classes: {}; {advice}, or some against the rest with ⟨positive⟩",
                    classes.list(table)
                ),
            ));
        } else if let Some(&both) = positive.iter().find(|i| negative.contains(i)) {
            return Err(Error::about(
                "negative",
                format!("{} is both ⟨positive⟩ and ⟨negative⟩", classes.labels[both].cell),
            ));
        }
        for (i, label) in classes.labels.iter_mut().enumerate() {
            label.sign = match (&positive[..], &negative[..]) {
                _ if positive.contains(&i) => Some(1.0),
                _ if negative.contains(&i) => Some(-1.0),
                ([], []) => Some(if i == 1 { 1.0 } else { -1.0 }),
                ([], _) => Some(1.0),
                (_, []) => Some(-1.0),
                _ => None,
            };
        }
        Ok(classes)
    }

    fn found(table: &DataTable, column: usize, content: Content) -> Result<Self> {
        let mut entries = Vec::with_capacity(table.rows());
        let mut seen: HashMap<Entry, (usize, usize)> = HashMap::new();
        for row in 0..table.rows() {
            let entry = (!matches!(table.read(row, column, content)?, Reading::Missing))
                .then(|| table.row(row)[column]);
            entry.into_iter().for_each(|entry| seen.entry(entry).or_insert((0, row)).0 += 1);
            entries.push(entry);
        }
        let are_numbers = seen.keys().all(|entry| !entry.value().is_nan());
        let spelling = |(entry, (count, first_row)): (Entry, (usize, usize))| {
            let text = table.vocabulary.text(entry);
            let cell =
                if are_numbers { Cell::Number(entry.value()) } else { Cell::Text(text.as_str().into()) };
            (entry, Label { key: Key::of_text(&text), cell, count, first_row, sign: None })
        };
        let mut spellings: Vec<(Entry, Label)> = seen.into_iter().map(spelling).collect();
        spellings.sort_by(|(_, a), (_, b)| {
            (&a.key, a.first_row).partial_cmp(&(&b.key, b.first_row)).expect("no key is NaN")
        });
        let (mut labels, mut places) = (Vec::<Label>::new(), HashMap::new());
        for (entry, label) in spellings {
            match labels.last_mut().filter(|last| last.key == label.key) {
                Some(last) => last.count += label.count,
                None => labels.push(label),
            }
            places.insert(entry, labels.len() as u32 - 1);
        }
        Ok(Self { labels, of_row: entries.into_iter().map(|entry| Some(places[&entry?])).collect() })
    }

    fn find(&self, parameter: &'static str, names: &[String]) -> Result<Vec<usize>> {
        let place = |key: &Key| self.labels.iter().position(|label| label.key == *key);
        let find = |name: &String| {
            let key = Key::of_text(name);
            place(&key).or_else(|| place(&key.synonym()?)).ok_or_else(|| {
                let known = self.labels.iter().map(|label| excerpt(&label.cell.to_string()));
                Error::invalid(parameter, name, format!("some of the labels {}", listed(known, 20)))
            })
        };
        names.iter().map(find).collect()
    }

    /// Each label with its count. One that stands once may be a slip, so it has its place instead.
    fn list(&self, table: &DataTable) -> String {
        let entry = |label: &Label| {
            let rows =
                if label.count == 1 { table.place(label.first_row) } else { format!("{} rows", label.count) };
            format!("{} ({rows})", excerpt(&label.cell.to_string()))
        };
        listed(self.labels.iter().map(entry), if self.labels.len() > 20 { 4 } else { 20 })
    }

    /// The row's label and its class, if it has the one and is in the other.
    pub fn of(&self, row: usize) -> Option<(&Cell, Option<f64>)> {
        self.of_row[row].map(|i| &self.labels[i as usize]).map(|label| (&label.cell, label.sign))
    }

    /// The labels of one class.
    pub fn names(&self, sign: f64) -> Vec<String> {
        self.labels
            .iter()
            .filter(|label| label.sign == Some(sign))
            .map(|label| label.cell.to_string())
            .collect()
    }
}
