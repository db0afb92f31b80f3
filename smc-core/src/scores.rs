//! A classifier's measures, from its scores on some rows. The scores may be trained, or drawn from the theory.

use crate::loss::{calibration_of, error_of};
use crate::{Observable, Observables};

/// How many rows of each class are taken for each class.
#[derive(Debug, Clone, PartialEq)]
pub struct Confusion {
    classes: usize,
    /// By the true class, and then by the predicted one.
    counts: Vec<f64>,
}

impl Confusion {
    #[doc(hidden)]
    pub fn zeros(classes: usize) -> Self {
        Self { classes, counts: vec![0.0; classes * classes] }
    }

    /// From its [`counts`](Self::counts), unless they make no square of two classes or more.
    #[doc(hidden)]
    pub fn of_counts(counts: Vec<f64>) -> Option<Self> {
        let classes = counts.len().isqrt();
        let is_valid =
            classes >= 2 && classes * classes == counts.len() && counts.iter().all(|&count| count >= 0.0);
        is_valid.then_some(Self { classes, counts })
    }

    /// How many classes there are.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// By the true class, and then by the predicted one.
    pub fn counts(&self) -> &[f64] {
        &self.counts
    }

    #[doc(hidden)]
    #[inline]
    pub fn count(&mut self, class: usize, taken_for: usize, amount: f64) {
        self.counts[class * self.classes + taken_for] += amount;
    }

    /// One of two classes, whose rows have this chance of an error.
    #[doc(hidden)]
    #[inline]
    pub fn count_error(&mut self, class: usize, error: f64, amount: f64) {
        self.count(class, class, (1.0 - error) * amount);
        self.count(class, 1 - class, error * amount);
    }

    #[doc(hidden)]
    pub fn add(&mut self, other: &Self, factor: f64) {
        crate::linalg::add_scaled(&mut self.counts, factor, &other.counts);
    }

    fn row(&self, class: usize) -> &[f64] {
        self.counts.chunks(self.classes).nth(class).unwrap_or_default()
    }

    /// The other classes, with how many of this one's rows are taken for each.
    fn mistakes(&self, class: usize) -> impl DoubleEndedIterator<Item = (usize, f64)> {
        self.row(class).iter().copied().enumerate().filter(move |other| other.0 != class)
    }

    fn wrong(&self, class: usize) -> f64 {
        self.mistakes(class).map(|other| other.1).sum()
    }

    /// The share of a class's rows that are misclassified, if it has any rows.
    pub fn error_on(&self, class: usize) -> Option<f64> {
        let rows: f64 = self.row(class).iter().sum();
        (rows > 0.0).then(|| (self.wrong(class) / rows).min(1.0))
    }

    /// The other class that its rows are most often taken for, if any are.
    pub fn taken_for(&self, class: usize) -> Option<usize> {
        let most = self.mistakes(class).rev().max_by(|a, b| a.1.total_cmp(&b.1));
        most.filter(|other| other.1 > 0.0).map(|other| other.0)
    }

    /// 2·hits/(rows + predictions), unless there are neither.
    fn f1_of(&self, class: usize) -> Option<f64> {
        let predicted: f64 = self.counts[class..].iter().step_by(self.classes).sum();
        let both = self.row(class).iter().sum::<f64>() + predicted;
        (both > 0.0).then(|| (2.0 * self.row(class)[class] / both).min(1.0))
    }

    /// Of the positive class, or the mean over several.
    pub fn f1(&self) -> f64 {
        let first = usize::from(self.classes == 2);
        mean((first..self.classes).filter_map(|class| self.f1_of(class))).unwrap_or(0.0)
    }

    /// ε_g, with the errors on two classes or the balanced error of several.
    #[doc(hidden)]
    pub fn errors(&self) -> Observables {
        let wrong: f64 = (0..self.classes).map(|class| self.wrong(class)).sum();
        let all = Observables::default().with(Observable::EpsG, wrong / self.counts.iter().sum::<f64>());
        if self.classes == 2 {
            return all.with(Observable::EpsPos, self.error_on(1)).with(Observable::EpsNeg, self.error_on(0));
        }
        all.with(Observable::BalancedError, mean((0..self.classes).filter_map(|class| self.error_on(class))))
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    (count > 0.0).then(|| sum / count)
}

/// A classifier's scores for each row of a data set. A class that is never predicted has the score −∞.
#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct Scores<'a> {
    /// Each row's true class.
    pub classes: &'a [u32],
    pub class_count: usize,
    /// Those of all rows for one class after another. Of two classes, only the second has any.
    pub values: &'a [f64],
    /// What each row counts in a measure, if not 1.
    pub weights: Option<&'a [f64]>,
}

impl Scores<'_> {
    #[inline]
    fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    #[inline]
    fn of_row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.values[row..].iter().step_by(self.classes.len()).copied()
    }

    /// Of several classes, the one with the greatest score; in a tie, the first.
    #[inline]
    pub fn predicted(&self, row: usize) -> usize {
        let better = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
        self.of_row(row).enumerate().fold((0, f64::NEG_INFINITY), better).0
    }

    /// Of two classes: the score, with the sign of the row's label.
    #[inline]
    pub fn aligned(&self, row: usize) -> f64 {
        if self.classes[row] == 1 { self.values[row] } else { -self.values[row] }
    }

    pub fn confusion(&self, rows: &[u32]) -> Confusion {
        let mut confusion = Confusion::zeros(self.class_count);
        for row in rows.iter().map(|&row| row as usize) {
            let (class, weight) = (self.classes[row] as usize, self.weight(row));
            if self.class_count == 2 {
                confusion.count_error(class, error_of(self.aligned(row)), weight);
            } else {
                confusion.count(class, self.predicted(row), weight);
            }
        }
        confusion
    }

    /// The errors on these rows, with those of the `wanted` measures that exist there; and how the classes are confused.
    pub fn measured(&self, rows: &[u32], wanted: &[Observable]) -> (Observables, Confusion) {
        let (confusion, wants) = (self.confusion(rows), |observable| wanted.contains(&observable));
        let mut found =
            confusion.errors().with(Observable::F1, wants(Observable::F1).then(|| confusion.f1()));
        if wants(Observable::Auc) {
            let scored = usize::from(self.class_count == 2)..self.class_count;
            let areas = scored.zip(self.values.chunks(self.classes.len()));
            found = found
                .with(Observable::Auc, mean(areas.filter_map(|(class, own)| self.area(class, own, rows))));
        }
        if wants(Observable::LogLoss) || wants(Observable::Brier) {
            found = found.with_calibration(self.calibration(rows));
        }
        (found, confusion)
    }

    /// The chance that a row of this class outscores one of another, where ties count half.
    fn area(&self, class: usize, scores: &[f64], rows: &[u32]) -> Option<f64> {
        let (mut members, mut others) = (Vec::new(), Vec::with_capacity(rows.len()));
        for row in rows.iter().map(|&row| row as usize) {
            let group = if self.classes[row] as usize == class { &mut members } else { &mut others };
            group.push((scores[row], self.weight(row)));
        }
        // Only the smaller group is sorted.
        if members.len() <= others.len() {
            share_below(members, &others).map(|share| 1.0 - share)
        } else {
            share_below(others, &members)
        }
    }

    /// `log_loss` and `brier`. The first is NaN if a class is never predicted, since it is then infinite by chance alone.
    fn calibration(&self, rows: &[u32]) -> [f64; 2] {
        let (mut sums, mut total, mut logs) = ([0.0; 2], 0.0, Vec::new());
        for row in rows.iter().map(|&row| row as usize) {
            let terms = if self.class_count == 2 {
                let field = self.aligned(row);
                if field.is_finite() { calibration_of(field) } else { [f64::NAN, error_of(field)] }
            } else {
                let log_chance =
                    |score: f64| if score.is_finite() { -calibration_of(score)[0] } else { score.min(0.0) };
                logs.clear();
                logs.extend(self.of_row(row).map(log_chance));
                normalised_calibration(&logs, self.classes[row] as usize)
            };
            (0..2).for_each(|i| sums[i] += self.weight(row) * terms[i]);
            total += self.weight(row);
        }
        sums.map(|sum| sum / total)
    }
}

/// A row's log loss, and the sum over the classes of its squared errors, once the chances with these `logs` add up to 1.
fn normalised_calibration(logs: &[f64], class: usize) -> [f64; 2] {
    let largest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let log_total = largest + logs.iter().map(|log| (log - largest).exp()).sum::<f64>().ln();
    let errors = logs
        .iter()
        .enumerate()
        .map(|(other, log)| ((log - log_total).exp() - f64::from(other == class)).powi(2));
    [if logs.contains(&f64::NEG_INFINITY) { f64::NAN } else { log_total - logs[class] }, errors.sum()]
}

/// Of all pairs of weighted scores, the share in which that of `sorted` is the lower.
fn share_below(mut sorted: Vec<(f64, f64)>, others: &[(f64, f64)]) -> Option<f64> {
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut before = vec![0.0];
    sorted.iter().for_each(|(_, weight)| before.push(before[before.len() - 1] + weight));
    let (mut below, mut total) = (0.0, 0.0);
    for &(score, weight) in others {
        let lower = sorted.partition_point(|own| own.0 < score);
        let is_tied = sorted.get(lower).is_some_and(|own| own.0 == score);
        let upper = if is_tied { sorted.partition_point(|own| own.0 <= score) } else { lower };
        below += 0.5 * weight * (before[lower] + before[upper]);
        total += weight;
    }
    let pairs = total * before[sorted.len()];
    (pairs > 0.0).then(|| (below / pairs).min(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Observable::*;

    fn measured(classes: &[u32], values: &[f64], weights: Option<&[f64]>) -> Observables {
        let (class_count, rows) =
            ((values.len() / classes.len()).max(2), Vec::from_iter(0..classes.len() as u32));
        Scores { classes, class_count, values, weights }.measured(&rows, &[Auc, F1, LogLoss]).0
    }

    #[test]
    fn ties_count_half_and_a_weight_repeats_its_row() {
        let found = measured(&[1, 1, 0, 0, 0], &[2.0, -1.0, -1.0, -3.0, 1.0], None);
        assert_eq!([Auc, F1, EpsG].map(|measure| found.get(measure)), [Some(0.75), Some(0.5), Some(0.4)]);
        let repeated = measured(&[1, 1, 1, 0, 0], &[2.0, -1.0, -1.0, -1.0, 1.0], None);
        let weighted = measured(&[1, 1, 0, 0], &[2.0, -1.0, -1.0, 1.0], Some(&[1.0, 2.0, 1.0, 1.0]));
        for measure in [Auc, F1, EpsG, BalancedError, LogLoss, Brier] {
            assert!((repeated.get(measure).unwrap() - weighted.get(measure).unwrap()).abs() < 1e-15);
        }
        assert_eq!(measured(&[1, 0], &[-1.0, -2.0], None).get(F1), Some(0.0));
        assert_eq!(measured(&[1, 1], &[-1.0, 2.0], None).get(Auc), None);
    }

    #[test]
    fn a_class_that_is_never_predicted_has_no_log_loss() {
        let never = f64::NEG_INFINITY;
        let found = measured(&[0, 1, 2], &[9e9, -9e9, 9e9, -9e9, 9e9, -9e9, never, never, never], None);
        let expected = [(EpsG, 1.0 / 3.0), (F1, 5.0 / 9.0), (Auc, 0.75), (Brier, 2.0 / 3.0)];
        assert!(expected.iter().all(|&(measure, value)| (found.get(measure).unwrap() - value).abs() < 1e-15));
        assert_eq!(found.get(LogLoss), None);
    }
}
