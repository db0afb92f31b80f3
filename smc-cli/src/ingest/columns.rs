//! Finding a column: by the user's name for it, as the label, or as an index.

use super::table::DataTable;
use super::vocabulary::{folded, is_called};
use crate::wording::{excerpt, listed, suggestion};
use crate::{Error, Result};

/// The headings that mark the label, the likeliest first.
const LABEL_NAMES: [&str; 4] = ["label", "class", "target", "y"];
/// A misspelt name is compared with no more headings than this, since each comparison is slow.
const MAX_SUGGESTIONS: usize = 10_000;

/// How a request names a column: by its heading, or where that is not unique, by its number from 1.
#[derive(Debug, Clone, PartialEq)]
pub enum ColumnName {
    Heading(String),
    Number(usize),
}

/// NumPy writes its header as a comment, so the first name may be typed without the `#`.
fn bare(heading: &str) -> String {
    folded(heading.trim_start_matches(['#', '%']))
}

pub fn is_label_name(heading: &str) -> bool {
    LABEL_NAMES.contains(&bare(heading).as_str())
}

impl DataTable {
    /// The column with this heading, or else with this number from 1.
    pub(super) fn column_called(&self, parameter: &'static str, name: &str) -> Result<usize> {
        let (name, headings) = (name.trim(), || self.headings.iter().map(|heading| heading.trim()));
        let (plain, value) = (folded(name), name.parse::<f64>().ok().filter(|_| name.contains('.')));
        let tests: [&dyn Fn(&str) -> bool; 3] =
            [&|heading| heading == name, &|heading| is_called(&folded(heading), &plain), &|heading| {
                bare(heading) == plain || value.is_some_and(|value| heading.parse() == Ok(value))
            }];
        let passing = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
            headings()
                .enumerate()
                .filter(|(_, text)| !text.is_empty() && test(text))
                .map(|(i, _)| i)
                .collect()
        };
        let found = tests.into_iter().map(passing).find(|found| !found.is_empty()).unwrap_or_default();
        let numbers = format!("a number from 1 to {}", self.width());
        let allowed = match (&found[..], name.parse::<usize>()) {
            ([only], _) => return Ok(*only),
            ([], Ok(number)) if (1..=self.width()).contains(&number) => return Ok(number - 1),
            ([], _) if headings().all(str::is_empty) => format!("{numbers}, since the columns have no names"),
            ([], _) => {
                let names: Vec<String> =
                    headings().filter(|heading| !heading.is_empty()).map(excerpt).collect();
                let hint = suggestion(name, headings().take(MAX_SUGGESTIONS));
                format!("one of {}, or {numbers}{hint}", listed(names.into_iter(), 8))
            }
            _ => format!("{numbers}, since several columns have that name"),
        };
        Err(Error::refused(parameter, name, allowed))
    }

    pub(super) fn name_in_request(&self, column: usize) -> ColumnName {
        let heading = &self.headings[column];
        if self.column_called("label", heading).ok() == Some(column) {
            ColumnName::Heading(heading.clone())
        } else {
            ColumnName::Number(column + 1)
        }
    }

    /// The columns in which pandas, R or Arrow wrote an index that has no name. A MultiIndex takes several.
    pub(super) fn index_columns(&self) -> Vec<usize> {
        let is_unnamed = |heading: &str| {
            heading.starts_with("Unnamed: ") || (heading.is_empty() && !self.lines.is_empty())
        };
        // `reset_index` numbers the levels of a MultiIndex.
        let is_level =
            |i: usize| self.headings.get(i).is_some_and(|heading| *heading == format!("level_{i}"));
        let is_index =
            |&i: &usize| is_unnamed(&self.headings[i]) || (is_level(i) && is_level(0) && is_level(1));
        let unnamed = (0..self.width()).take_while(is_index).count();
        // Where only the label has a name, the other columns are the features.
        let named = self.headings[unnamed..].iter().filter(|heading| !heading.is_empty()).count();
        let leading = if named >= unnamed.min(2) { unnamed } else { 0 };
        let is_written_again = |heading: &str| {
            heading == "Unnamed: 0"
                || ["Unnamed: 0.", "__index_level_"].iter().any(|start| heading.starts_with(start))
        };
        (0..self.width()).filter(|&i| i < leading || is_written_again(&self.headings[i])).collect()
    }

    /// Of the `candidates`, the one that is named as labels are, or else the last.
    pub(super) fn usual_label(&self, candidates: &[usize]) -> Option<usize> {
        let rank = |&i: &usize| {
            let heading = bare(&self.headings[i]);
            Some((LABEL_NAMES.iter().position(|name| *name == heading)?, i))
        };
        candidates.iter().filter_map(rank).min().map(|best| best.1).or(candidates.last().copied())
    }
}
