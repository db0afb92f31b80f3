//! The classes of a data set, and their weights.

use super::Dataset;
use crate::{Error, Result};

impl Dataset {
    /// The most classes of a learning curve.
    pub const MAX_CLASSES: usize = 100;

    /// The same patterns in these classes, which are numbered from 0. Of two, the second has the label +1.
    ///
    /// ```
    /// let data = smc_core::Dataset::new(vec![0.0, 1.0, 2.0], (3, 1), &[1.0; 3])?.with_classes(&[2, 0, 1])?;
    /// assert_eq!((data.class_count(), data.classes()), (3, vec![2, 0, 1]));
    /// # Ok::<(), smc_core::Error>(())
    /// ```
    pub fn with_classes(self, classes: &[usize]) -> Result<Self> {
        self.one_for_each("classes", classes)?;
        let last = classes.iter().copied().fold(1, usize::max);
        if last >= classes.len().max(2) {
            return Err(Error::invalid("classes", last, "numbers from 0, below that of the patterns"));
        }
        let label = |&class: &usize| if last == 1 { 2.0 * class as f64 - 1.0 } else { class as f64 };
        Ok(self.relabelled(classes.iter().map(label).collect(), last + 1))
    }

    /// How many classes there are. A regression has none.
    pub fn class_count(&self) -> usize {
        self.class_count
    }

    /// Each pattern's class, numbered from 0. In a regression all are 0.
    pub fn classes(&self) -> Vec<u32> {
        (0..self.labels.len()).map(|row| self.class_of(row) as u32).collect()
    }

    #[doc(hidden)]
    #[inline]
    pub fn class_of(&self, row: usize) -> usize {
        // The label −1 saturates at 0.
        if self.is_regression() { 0 } else { self.labels[row] as usize }
    }

    /// The number of patterns in each class.
    pub fn class_sizes(&self) -> Vec<usize> {
        self.class_totals(None).into_iter().map(|count| count as usize).collect()
    }

    #[doc(hidden)]
    pub fn class_totals(&self, weights: Option<&[f64]>) -> Vec<f64> {
        let mut totals = vec![0.0; self.class_count];
        for row in (0..self.labels.len()).filter(|_| !self.is_regression()) {
            totals[self.class_of(row)] += weights.map_or(1.0, |weights| weights[row]);
        }
        totals
    }

    /// Gives each class the same total weight, and keeps the total of all.
    pub fn balanced(self) -> Result<Self> {
        let totals = self.class_totals(self.weights());
        let mean = totals.iter().sum::<f64>() / totals.len() as f64;
        let factors: Vec<f64> =
            totals.iter().map(|&total| if total > 0.0 { mean / total } else { 0.0 }).collect();
        self.with_class_weights(&factors)
    }

    /// Multiplies the weights of each class's patterns by its factor. These shape the training, and no measure of a test.
    pub fn with_class_weights(self, factors: &[f64]) -> Result<Self> {
        if self.is_regression() || factors.len() != self.class_count {
            let allowed = format!("one for each of the {} classes", self.class_count);
            return Err(Error::invalid("class weights", format!("{} numbers", factors.len()), allowed));
        }
        let weight =
            |row: usize| self.weights().map_or(1.0, |weights| weights[row]) * factors[self.class_of(row)];
        let weights: Vec<f64> = (0..self.labels.len()).map(weight).collect();
        let class_weights =
            (0..factors.len()).map(|class| self.class_weight(class) * factors[class]).collect();
        Ok(Self { class_weights, ..self.with_weights(&weights)? })
    }

    /// The factor of this class that the weights include.
    #[doc(hidden)]
    pub fn class_weight(&self, class: usize) -> f64 {
        self.class_weights.get(class).copied().unwrap_or(1.0)
    }

    /// Refuses a learning curve of too many classes.
    #[doc(hidden)]
    pub fn admit_classes(&self) -> Result<()> {
        let allowed = format!("at most {} classes", Self::MAX_CLASSES);
        Error::require("labels", self.class_count as f64, self.class_count <= Self::MAX_CLASSES, &allowed)
            .map(drop)
    }
}
