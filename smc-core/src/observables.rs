//! The one table of observables. Columns, axes, saved trials and the verdicts of `check` all come from it.

use crate::Model;

/// The values that an observable can take.
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Domain {
    /// From 0 to 1.
    Share,
    /// From −1 to 1.
    Correlation,
    NonNegative,
    /// Not negative, unless a formula's loss is.
    OfLoss,
    Real,
}

/// Where an observable stands in the rows of a classifier, a regression or a data set, and whether `check` judges it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Place {
    Absent,
    /// Before the status, and always judged.
    Judged,
    /// Before the status.
    Leading,
    /// At the end of the row, where new columns go. For a model, `judge` can ask for it.
    Trailing,
    /// The same, but only with an L1 penalty.
    WithL1,
    /// After those, and judged, but only with the attack or the measure that asks for it.
    OnRequest,
}

/// What an observable is a mean over. A mean of few events is known no better than their count allows.
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum MeanOver {
    Nothing,
    TrainingSet,
    /// Inputs that were not trained on: all of them, or those with one label.
    FreshInputs(Option<f64>),
    Weights,
}

/// One row of the table.
#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct Entry {
    pub name: &'static str,
    pub title: &'static str,
    /// How an axis writes it.
    pub symbol: &'static str,
    pub domain: Domain,
    pub mean_over: MeanOver,
    pub in_model: Place,
    pub in_data: Place,
    pub in_regression: Place,
    /// Whether it rises towards 1 as the student improves, where an error falls towards 0.
    pub is_merit: bool,
    /// Another observable that it often equals. A table for reading by eye then leaves it out.
    pub often_equals: Option<Observable>,
    /// If it follows from others, in theory and in each trial alike.
    pub formula: Option<fn(&Observables) -> Option<f64>>,
}

const fn entry(name: &'static str, title: &'static str, symbol: &'static str, domain: Domain) -> Entry {
    let (in_model, in_data) = (Place::Trailing, Place::Absent);
    Entry {
        name,
        title,
        symbol,
        domain,
        mean_over: MeanOver::Nothing,
        in_model,
        in_data,
        in_regression: Place::Absent,
        is_merit: false,
        often_equals: None,
        formula: None,
    }
}

impl Entry {
    /// The least and the greatest value of a measure.
    pub fn range(&self) -> (f64, f64) {
        let is_bounded = self.is_merit || self.domain == Domain::Share;
        (
            if self.domain == Domain::Real { f64::NEG_INFINITY } else { 0.0 },
            if is_bounded { 1.0 } else { f64::INFINITY },
        )
    }

    const fn placed(self, in_model: Place, in_data: Place) -> Self {
        Self { in_model, in_data, ..self }
    }

    const fn regressed(self, in_regression: Place) -> Self {
        Self { in_regression, ..self }
    }

    /// One that no classifier has.
    const fn only_regressed(self, in_regression: Place) -> Self {
        self.placed(Place::Absent, Place::Absent).regressed(in_regression)
    }

    const fn merit(self) -> Self {
        Self { is_merit: true, ..self }
    }

    const fn over(self, mean_over: MeanOver) -> Self {
        Self { mean_over, ..self }
    }

    const fn like(self, other: Observable) -> Self {
        Self { often_equals: Some(other), ..self }
    }
}

macro_rules! observables {
    ($($(#[$doc:meta])+ $variant:ident => $entry:expr,)+) => {
        /// A quantity that both theory and simulation report.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Observable {
            $($(#[$doc])+ $variant,)+
        }

        impl Observable {
            /// Every observable. Later releases add more at the end.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        const TABLE: &[Entry] = {
            use {Domain::*, MeanOver::*, Place::*};
            &[$($entry),+]
        };
    };
}

observables! {
    /// ε_g, the probability of an error on a fresh input.
    EpsG => entry("eps_g", "generalization error", "ε_{g}", Share).over(FreshInputs(None)).placed(Judged, Judged),
    /// ε_t, the share of errors on the training set.
    EpsT => entry("eps_t", "training error", "ε_{t}", Share).over(TrainingSet).placed(Judged, Judged),
    /// R, the correlation of the student's field with the teacher's.
    R => entry("R", "overlap with the teacher", "R", Correlation).placed(Judged, Absent).regressed(Judged),
    /// Q, the variance of the student's field.
    Q => entry("Q", "variance of the student's field", "Q", NonNegative).placed(Judged, Absent).regressed(Judged),
    /// The support vectors' share of the training set.
    SvFraction => entry("sv_fraction", "share of support vectors", "share of support vectors", Share)
        .over(TrainingSet).placed(Leading, Leading),
    /// The bias b.
    B => entry("b", "bias", "b", Real).placed(Leading, Absent).regressed(Leading),
    /// The margin κ: 1/√Q, or the maximal stability.
    Kappa => entry("kappa", "margin", "κ", NonNegative).placed(Leading, Absent),
    /// The probability of an error on a fresh input of the class +1.
    EpsPos => entry("eps_pos", "error on the positive class", "ε_{+}", Share)
        .over(FreshInputs(Some(1.0))).placed(Trailing, Judged).like(Observable::EpsG),
    /// The same for the class −1.
    EpsNeg => entry("eps_neg", "error on the negative class", "ε_{−}", Share)
        .over(FreshInputs(Some(-1.0))).placed(Trailing, Judged).like(Observable::EpsG),
    /// The share of the weights that are not zero. Only an L1 penalty has it.
    Nonzero => entry("nonzero", "share of nonzero weights", "share of nonzero weights", Share)
        .over(Weights).placed(Trailing, WithL1).regressed(WithL1),
    /// The mean loss over the training set, without class weights.
    TrainLoss => entry("train_loss", "training loss", "training loss", OfLoss).over(TrainingSet).regressed(Trailing),
    /// The mean of (1 − h)₊ over the training set.
    Slack => entry("slack", "mean slack", "slack", NonNegative).over(TrainingSet).like(Observable::TrainLoss),
    /// The minimised objective, over N (over Nᴸ for a kernel).
    Cost => entry("cost", "cost", "cost", OfLoss).regressed(Trailing),
    /// The mean of the errors on the classes.
    BalancedError => Entry {
        formula: Some(|known| Some(0.5 * (known.get(Observable::EpsPos)? + known.get(Observable::EpsNeg)?))),
        ..entry("balanced_error", "balanced error", "balanced error", Share)
            .over(FreshInputs(None)).placed(Trailing, Trailing).like(Observable::EpsG)
    },
    /// The probability of an error on a fresh input that an adversary has moved.
    EpsAdv => entry("eps_adv", "error under attack", "ε_{adv}", Share).over(FreshInputs(None)).placed(OnRequest, Absent),
    /// The mean of −ln of the chance that the logistic loss gives to a fresh input's label.
    LogLoss => entry("log_loss", "log loss", "log loss", NonNegative).placed(OnRequest, OnRequest),
    /// The mean square of the chance that it gives to the other label. Of several classes, the squared errors of all add up.
    Brier => entry("brier", "Brier score", "Brier score", NonNegative).placed(OnRequest, OnRequest),
    /// A regression's mean squared error on a fresh label, with its noise and outliers.
    Mse => entry("mse", "mean squared error", "mean squared error", NonNegative).only_regressed(Judged),
    /// Its mean absolute error there.
    Mae => entry("mae", "mean absolute error", "mean absolute error", NonNegative).only_regressed(Judged),
    /// 1 − `mse`/Var y.
    R2 => entry("r2", "explained share of the variance", "r²", Real).merit().only_regressed(Leading),
    /// Its mean squared distance from the target, without noise or outliers.
    Excess => entry("excess", "excess error", "excess error", NonNegative).only_regressed(Judged),
    /// Its mean squared residual on the training set.
    TrainMse => entry("train_mse", "mean squared training error", "training error", NonNegative)
        .over(TrainingSet).only_regressed(Judged),
    /// The area under the ROC curve. Of several classes, the mean over each against the rest.
    Auc => entry("auc", "area under the ROC curve", "AUC", Share).merit().placed(Absent, OnRequest),
    /// The harmonic mean of the positive class's precision and recall. Of several classes, the mean over them.
    F1 => entry("f1", "F1 score", "F_{1}", Share).merit().placed(Absent, OnRequest),
}

impl Observable {
    /// Those by which a classifier can be judged, and its C chosen. The first is the usual one.
    #[doc(hidden)]
    pub const CLASSIFIER_MEASURES: [Self; 6] =
        [Self::EpsG, Self::BalancedError, Self::Auc, Self::F1, Self::LogLoss, Self::Brier];
    /// The same for a regression on a data set.
    #[doc(hidden)]
    pub const REGRESSION_MEASURES: [Self; 3] = [Self::Mse, Self::Mae, Self::R2];

    /// What it is, in plain words.
    pub fn title(self) -> &'static str {
        self.entry().title
    }

    /// The name of its output column.
    pub fn name(self) -> &'static str {
        self.entry().name
    }

    #[doc(hidden)]
    pub const fn entry(self) -> &'static Entry {
        &TABLE[self as usize]
    }

    #[doc(hidden)]
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|observable| observable.name() == name)
    }

    /// How far this value is from a perfect one.
    #[doc(hidden)]
    pub fn shortfall(self, value: f64) -> f64 {
        if self.entry().is_merit { 1.0 - value } else { value }
    }

    /// Those that have these places in a classifier's rows, in the order of their columns.
    #[doc(hidden)]
    pub fn of_model(places: &[Place]) -> Vec<Self> {
        Self::ALL.iter().copied().filter(|observable| places.contains(&observable.entry().in_model)).collect()
    }

    /// The same for a regression, whose own errors come first.
    #[doc(hidden)]
    pub fn of_regression(places: &[Place]) -> Vec<Self> {
        let mut found = Self::ALL.to_vec();
        found.retain(|observable| places.contains(&observable.entry().in_regression));
        found.sort_by_key(|observable| observable.entry().in_model != Place::Absent);
        found
    }

    /// The same for a data set of so many classes, whose columns go by place first. A regression has none.
    #[doc(hidden)]
    pub fn of_data(places: &[Place], classes: usize) -> Vec<Self> {
        let place_of = move |observable: Self| match (observable.entry(), classes) {
            // A data set has no teacher to compare with.
            (_, 0) if observable == Self::Excess => Place::Absent,
            (Entry { in_model: Place::Absent, in_regression, .. }, 0) => *in_regression,
            (Entry { in_data, .. }, _) if *in_data == Place::WithL1 => *in_data,
            (_, 0) | (Entry { mean_over: MeanOver::FreshInputs(Some(_)), .. }, 3..) => Place::Absent,
            (_, 3..) if observable == Self::SvFraction => Place::Absent,
            (entry, _) => entry.in_data,
        };
        let at = |place| Self::ALL.iter().copied().filter(move |&observable| place_of(observable) == place);
        places.iter().copied().flat_map(at).collect()
    }
}

impl Model {
    /// The observables that have these places in its rows.
    #[doc(hidden)]
    pub fn observables(&self, places: &[Place]) -> Vec<Observable> {
        let is_there = |observable: &Observable| match observable {
            Observable::EpsAdv => self.test_attack().is_some(),
            Observable::LogLoss | Observable::Brier => self.has_calibration(),
            _ => true,
        };
        let of_task = if self.target().is_some() { Observable::of_regression } else { Observable::of_model };
        of_task(places).into_iter().filter(is_there).collect()
    }

    /// What C_opt minimises.
    #[doc(hidden)]
    pub fn criterion(&self) -> Observable {
        self.measure().unwrap_or(if self.target().is_some() { Observable::Excess } else { Observable::EpsG })
    }
}

impl Domain {
    pub fn contains(self, value: f64) -> bool {
        /// A correlation is a quotient, and may pass 1 by its rounding.
        const ROUNDING: f64 = 1e-9;
        match self {
            Self::Share => (0.0..=1.0).contains(&value),
            Self::Correlation => value.abs() <= 1.0 + ROUNDING,
            Self::NonNegative => value >= 0.0,
            Self::OfLoss | Self::Real => true,
        }
    }
}

/// A value for each [`Observable`] that exists. A value may be infinite, but is never NaN.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Observables([Option<f64>; Observable::ALL.len()]);

impl Observables {
    /// The value, if it exists.
    pub fn get(&self, observable: Observable) -> Option<f64> {
        self.0[observable as usize].or_else(|| observable.entry().formula?(self))
    }

    /// The value, unless it only follows from others.
    #[doc(hidden)]
    pub fn stored(&self, observable: Observable) -> Option<f64> {
        self.0[observable as usize]
    }

    /// A copy with ε_g and the errors on the classes +1 and −1.
    #[doc(hidden)]
    #[must_use]
    pub fn with_errors(self, [all, positive, negative]: [f64; 3]) -> Self {
        self.with(Observable::EpsG, all).with(Observable::EpsPos, positive).with(Observable::EpsNeg, negative)
    }

    /// A copy with `log_loss` and `brier`.
    #[doc(hidden)]
    #[must_use]
    pub fn with_calibration(self, [log_loss, brier]: [f64; 2]) -> Self {
        self.with(Observable::LogLoss, log_loss).with(Observable::Brier, brier)
    }

    /// A copy with every value that `other` has.
    #[doc(hidden)]
    #[must_use]
    pub fn with_all(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| other.0[i].or(self.0[i])))
    }

    /// A copy with `train_loss`, `slack` and `cost`.
    #[doc(hidden)]
    #[must_use]
    pub fn with_costs(self, [loss, slack, cost]: [f64; 3]) -> Self {
        self.with(Observable::TrainLoss, loss).with(Observable::Slack, slack).with(Observable::Cost, cost)
    }

    /// A copy with one value replaced. NaN counts as a value that doesn't exist.
    #[must_use]
    pub fn with(mut self, observable: Observable, value: impl Into<Option<f64>>) -> Self {
        // Adding zero turns -0 into 0.
        self.0[observable as usize] = value.into().filter(|v| !v.is_nan()).map(|v| v + 0.0);
        self
    }
}
