//! Several classes as problems of two, and the classes' scores from the fields of those classifiers.

use std::{fmt, str::FromStr};

use smc_core::{Dataset, Error, Objective, Observable, Result};

/// How several classes are told apart. The greatest score wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Multiclass {
    /// Each class is trained against the rest, and its score is that classifier's field.
    #[default]
    Rest,
    /// Each pair of classes has a classifier, and a class's score is its votes. Its fields settle a tie.
    Pairs,
}

/// One class against another, or against the rest.
#[derive(Debug, Clone, Copy)]
pub struct Subproblem {
    pub positive: usize,
    pub negative: Option<usize>,
}

impl Subproblem {
    /// Those of the `rows` that take part, and their labels.
    pub fn labelled(self, data: &Dataset, rows: &[usize]) -> (Vec<usize>, Vec<f64>) {
        let label = |&row: &usize| match data.class_of(row) {
            _ if data.is_regression() => Some((row, data.labels()[row])),
            class if class == self.positive => Some((row, 1.0)),
            class => self.negative.is_none_or(|negative| class == negative).then_some((row, -1.0)),
        };
        rows.iter().filter_map(label).unzip()
    }

    /// The field of one that has nothing to train, since these labels lack a class.
    pub fn foregone_field(labels: &[f64]) -> Option<f64> {
        let first = labels.first().copied().unwrap_or(-1.0);
        labels.iter().all(|&label| label == first).then_some(first * f64::INFINITY)
    }
}

impl Multiclass {
    /// For so many classes. Two are one problem, and so is a regression, which has none.
    pub(crate) fn subproblems(self, classes: usize) -> Vec<Subproblem> {
        let pairs_of = |positive| {
            (positive + 1..classes).map(move |other| Subproblem { positive, negative: Some(other) })
        };
        match self {
            _ if classes <= 2 => vec![Subproblem { positive: 1, negative: None }],
            Self::Rest => (0..classes).map(|positive| Subproblem { positive, negative: None }).collect(),
            Self::Pairs => (0..classes).flat_map(pairs_of).collect(),
        }
    }

    /// Refuses what a vote cannot give.
    pub(crate) fn admits(self, data: &Dataset, objective: Objective, measures: &[Observable]) -> Result<()> {
        if self == Self::Rest || data.class_count() <= 2 {
            return Ok(());
        } else if objective
            .measure
            .iter()
            .chain(measures)
            .any(|own| matches!(own, Observable::LogLoss | Observable::Brier))
        {
            return Err(Error::Unsupported(
                "a vote of pairs gives no chances, so no log_loss or brier".into(),
            ));
        }
        data.admit_classes()
    }

    /// For one class after another, the scores of some rows, from their `fields` in one pair after another.
    #[doc(hidden)]
    pub fn votes(classes: usize, fields: &[f64]) -> Vec<f64> {
        let pairs = Self::Pairs.subproblems(classes);
        let mut tally = Tally::new(classes, fields.len() / pairs.len());
        let rows = tally.rows.max(1);
        pairs.into_iter().zip(fields.chunks(rows)).for_each(|(pair, fields)| tally.add(pair, 0, fields));
        tally.into_scores(&vec![true; classes])
    }
}

impl FromStr for Multiclass {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = [Self::Rest, Self::Pairs]
            .into_iter()
            .find(|own| own.to_string().eq_ignore_ascii_case(text.trim()));
        named.ok_or_else(|| Error::invalid("multiclass", format!("'{text}'"), "rest or pairs"))
    }
}

impl fmt::Display for Multiclass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Rest => "rest",
            Self::Pairs => "pairs",
        })
    }
}

/// Collects the fields of the subproblems on some rows, as [`Scores`](smc_core::Scores) wants them.
#[derive(Clone)]
pub struct Tally {
    rows: usize,
    /// For each class, its fields or its votes; and with votes, the sum of its fields.
    scores: Vec<f64>,
    margins: Vec<f64>,
}

impl Tally {
    pub fn new(classes: usize, rows: usize) -> Self {
        Self { rows, scores: vec![0.0; if classes > 2 { classes } else { 1 } * rows], margins: Vec::new() }
    }

    /// The fields of the rows from `first` on.
    pub fn add(&mut self, Subproblem { positive, negative }: Subproblem, first: usize, fields: &[f64]) {
        let Some(negative) = negative else {
            let class = if self.scores.len() == self.rows { 0 } else { positive };
            return self.scores[class * self.rows + first..][..fields.len()].copy_from_slice(fields);
        };
        self.margins.resize(self.scores.len(), 0.0);
        for (class, sign) in [(positive, 1.0), (negative, -1.0)] {
            let start = class * self.rows + first;
            for ((votes, margin), field) in
                self.scores[start..].iter_mut().zip(&mut self.margins[start..]).zip(fields)
            {
                *votes += 1.0 - smc_core::loss::error_of(sign * field);
                *margin += if field.is_finite() { sign * field } else { 0.0 };
            }
        }
    }

    /// A class that was not trained on is never predicted.
    pub fn into_scores(mut self, is_trained: &[bool]) -> Vec<f64> {
        // Less than a third of a vote, as in scikit-learn.
        self.scores
            .iter_mut()
            .zip(&self.margins)
            .for_each(|(votes, sum)| *votes += sum / (3.0 * (1.0 + sum.abs())));
        for class in (0..is_trained.len()).filter(|&class| !is_trained[class]) {
            match (is_trained.len(), class) {
                (2, 0) => self.scores.fill(f64::INFINITY),
                (2, _) => self.scores.fill(f64::NEG_INFINITY),
                _ => self.scores[class * self.rows..][..self.rows].fill(f64::NEG_INFINITY),
            }
        }
        self.scores
    }
}

/// For each class, whether these rows have it.
pub fn classes_among(data: &Dataset, rows: &[usize]) -> Vec<bool> {
    let mut is_there = vec![false; data.class_count()];
    rows.iter().filter(|_| !data.is_regression()).for_each(|&row| is_there[data.class_of(row)] = true);
    is_there
}
