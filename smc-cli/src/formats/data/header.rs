//! Whether a row names the columns below it, or is one of their rows.

use std::collections::{HashMap, HashSet};

use crate::ingest::{Entry, Vocabulary, WordKind, folded, is_label_name, is_value};

/// Of a wide table, so many columns at each end are compared.
const EDGE_COLUMNS: usize = 200;
/// A column is taken to have shown all of its values if at most one cell in so many is the only one of its kind.
const CELLS_PER_SINGLETON: usize = 10;
/// Fewer numbers than this rise, or count up, too often by chance.
const MIN_RISING: usize = 2;
const MIN_COUNTING: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Names,
    ProbablyNames,
    ProbablyData,
    Data,
}

/// How one cell compares with its column.
#[derive(PartialEq)]
enum Fit {
    /// A word above numbers, or a value that a column of a few categories has nowhere else.
    Name,
    /// A word that the column has elsewhere too.
    Category,
    /// A number or a date like the others.
    Number,
    /// A number far from the others, or a whole one above fractions.
    OddNumber,
    Unknown,
}

pub fn different_names(row: &[Entry]) -> usize {
    row.iter().filter(|&&cell| cell != Entry::EMPTY).collect::<HashSet<_>>().len()
}

fn fit(cell: Entry, column: impl Iterator<Item = Entry>, vocabulary: &Vocabulary) -> Fit {
    let is_word = |entry: Entry| vocabulary.kind(entry) == Some(WordKind::Text);
    let (mut numbers, mut words) = (Vec::new(), HashMap::<Entry, usize>::new());
    for entry in column {
        numbers.extend(entry.is_number().then(|| entry.value()));
        if is_word(entry) {
            *words.entry(entry).or_default() += 1;
        }
    }
    let is_numeric = |entry: Entry| entry.is_number() || is_value(vocabulary.spelling(entry));
    let (mut texts, mut values) = (HashMap::<String, usize>::new(), numbers.len());
    for (entry, count) in words {
        if is_numeric(entry) {
            values += count;
        } else {
            *texts.entry(folded(vocabulary.spelling(entry))).or_default() += count;
        }
    }
    let text_cells: usize = texts.values().sum();
    let singletons = texts.values().filter(|&&count| count == 1).count();
    let (low, high) =
        numbers.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), &x| (a.min(x), b.max(x)));
    let is_far = numbers.len() >= CELLS_PER_SINGLETON
        && (cell.value() - 0.5 * (low + high)).abs() > 1.5 * (high - low);
    let is_whole_above_fractions = || cell.value().fract() == 0.0 && numbers.iter().all(|x| x.fract() != 0.0);
    match (is_numeric(cell), values > text_cells) {
        (false, _) if !is_word(cell) => Fit::Unknown,
        (false, _) if texts.contains_key(&folded(vocabulary.spelling(cell))) => Fit::Category,
        (false, true) => Fit::Name,
        (true, true) if is_far || is_whole_above_fractions() => Fit::OddNumber,
        (true, _) if values > 0 => Fit::Number,
        _ if text_cells > 0 && CELLS_PER_SINGLETON * singletons <= text_cells => Fit::Name,
        _ => Fit::Unknown,
    }
}

/// `body` is a sample of the rows below, each at least as wide as `row`.
pub fn role(row: &[Entry], body: &[&[Entry]], vocabulary: &Vocabulary) -> Role {
    let compared = (0..row.len()).filter(|j| *j < EDGE_COLUMNS || j + EDGE_COLUMNS >= row.len());
    let fits: Vec<Fit> =
        compared.map(|j| fit(row[j], body.iter().map(|other| other[j]), vocabulary)).collect();
    let count = |wanted: Fit| fits.iter().filter(|fit| **fit == wanted).count();
    let [names, categories, usual, odd] = [Fit::Name, Fit::Category, Fit::Number, Fit::OddNumber].map(count);

    // Wavelengths and years rise or fall. pandas counts its columns, and may start again for the label's.
    let mut numbers: Vec<f64> = row.iter().filter(|cell| cell.is_number()).map(|cell| cell.value()).collect();
    numbers.pop_if(|last| *last == 0.0);
    let all_steps = |is: fn(f64) -> bool| numbers.windows(2).all(|pair| is(pair[1] - pair[0]));
    let is_ordered =
        numbers.len() >= MIN_RISING && (all_steps(|step| step > 0.0) || all_steps(|step| step < 0.0));
    let is_counting = all_steps(|step| step == 1.0)
        && (numbers.len() >= MIN_COUNTING
            || (row[0] == Entry::ZERO && numbers.len() >= MIN_RISING && odd > 0));
    let names_label = row.iter().any(|&cell| is_label_name(vocabulary.spelling(cell)));

    if names > categories + usual + odd {
        Role::Names
    } else if categories > 0 {
        // A column `smoker` may have the value `smoker`, but a row has no word above its numbers.
        if names > 0 && usual + odd == 0 { Role::ProbablyNames } else { Role::Data }
    } else if names > 0 {
        match (is_counting || (is_ordered && odd > usual), is_ordered || names_label || odd > usual) {
            (true, _) => Role::Names,
            (_, true) => Role::ProbablyNames,
            _ => Role::ProbablyData,
        }
    } else if is_counting {
        match odd {
            0 => Role::ProbablyData,
            _ if odd > usual => Role::Names,
            _ => Role::ProbablyNames,
        }
    } else if (names_label && usual == 0)
        || (is_ordered && odd > usual && (usual == 0 || numbers.len() >= MIN_COUNTING))
    {
        Role::ProbablyNames
    } else {
        Role::Data
    }
}
