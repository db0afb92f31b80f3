//! The one table of parameters. Flags, recipe keys, Python's keywords, the saved request and the
//! model's columns all come from it.

use smc_core::numeric::compact;
use smc_core::{Loss, Rule};

use super::Command::{self, Check, Overlap, Simulate, Stabilities, Theory};
use super::arguments::parse;
use super::variant::{Draft, Variant};
use super::{ColumnKind, Value};
use crate::Result;

/// What a parameter takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A grid of numbers: a list, `FROM:TO:COUNT` or `log:FROM:TO:COUNT`.
    Numbers,
    /// A grid of whole numbers.
    Counts,
    /// One number.
    Number,
    /// One whole number.
    Count,
    /// A list of these names.
    Names(&'static [&'static str]),
    /// One of these names.
    Name(&'static [&'static str]),
    /// One rule or several. Its flag repeats.
    Rules,
    /// One vector of numbers.
    Vector,
    /// One vector or several. Its flag repeats.
    Vectors,
    /// Vectors that make one value together. Its flag repeats.
    Blocks,
    /// Yes or no.
    Switch,
    /// The contents of a file, which `formats::load` makes into a value.
    File,
    /// A data set, from `formats::load` or as a [`DataTable`](super::DataTable).
    Data,
    /// One text of the user's own.
    Text,
    /// A list of such texts.
    Texts,
}

/// How a parameter enters the model.
pub(super) struct Part {
    /// Why it has no effect, given the parameters before it.
    pub unused: fn(&Draft) -> Option<&'static str>,
    pub set: fn(&mut Draft, &Value) -> Result<()>,
    /// Its value in a finished model, for the model's column and the saved request.
    pub get: fn(&Variant) -> Option<Value>,
}

/// One entry of the table.
pub struct Parameter {
    name: &'static str,
    kind: Kind,
    placeholder: &'static str,
    help: &'static str,
    symbol: &'static str,
    column: &'static str,
    needs_data_set: bool,
    default: Option<&'static str>,
    limits: Option<[f64; 2]>,
    commands: &'static [Command],
    /// Parameters of one group say the same thing in different ways, so giving one overrides them all.
    pub(crate) group: &'static str,
    /// Whether it has a column even where no model uses it.
    pub(super) is_always_shown: bool,
    pub(super) part: Option<Part>,
}

const LEARNING: &[Command] = &[Theory, Simulate, Check, Stabilities];
const WITH_A_STUDENT: &[Command] = &[Theory, Simulate, Check, Stabilities, Command::Rule];
const WITH_A_RULE: &[Command] = &[Theory, Simulate, Check, Stabilities, Command::Rule, Overlap];
const WITH_DATA: &[Command] = &[Theory, Simulate, Check];
const SAMPLING: &[Command] = &[Simulate, Check, Stabilities];

/// The model's parameters come first, each after those that it depends on. A sweep varies the last fastest.
static PARAMETERS: &[Parameter] = &[
    entry("dataset", Kind::Data, "FILE", WITH_DATA)
        .helps("Your own data in place of the rule and the inputs: CSV, LIBSVM, .npy or .npz, or sample:wdbc")
        .for_data_sets()
        .enters(always, Draft::set_data, |variant| Some(Value::Examples(variant.data.as_ref()?.examples.clone()))),
    entry("rule", Kind::Rules, "RULE", WITH_A_RULE)
        .helps("linear, shifted:D, sandwich:D, wedge:D or roots:Z1,Z2,...; without its D, a rule takes ⟨delta⟩")
        .defaults_to("linear")
        .in_group("rule")
        .always_shown()
        .enters(Draft::has_data, Draft::set_rule, |variant| variant.with_teacher().map(|_| variant.rule_name().into())),
    entry("delta", Kind::Numbers, "GRID", WITH_A_RULE)
        .helps("The width D of a rule that is named without one")
        .written("δ")
        .within(-Rule::MAX_ROOT, Rule::MAX_ROOT)
        .always_shown()
        .enters(Draft::has_no_use_for_width, Draft::set_width, |variant| variant.width().map(Value::from)),
    entry("learner", Kind::Names(&["smc", "msp", "bayes", "hebb"]), "NAMES", LEARNING)
        .helps("smc (soft margin), msp (hard margin), bayes, or hebb (the soft margin at C = 0)")
        .defaults_to("smc")
        .enters(always, Draft::set_learner, |variant| Some(variant.learner.name().into())),
    entry("loss", Kind::Names(&["hinge", "squared-hinge", "logistic", "square"]), "NAMES", WITH_A_STUDENT)
        .helps("hinge (k = 1), squared-hinge (k = 2), logistic or square")
        .in_group("loss")
        .always_shown()
        .enters(Draft::has_no_loss, Draft::set_loss, |variant| Some(variant.loss()?.to_string().into())),
    entry("k", Kind::Numbers, "GRID", WITH_A_STUDENT)
        .helps("Slack exponent; 1 unless a loss is named")
        .within(1.0, Loss::MAX_EXPONENT)
        .in_group("loss")
        .always_shown()
        .enters(
            Draft::has_no_exponent,
            |draft, k| draft.try_change(|model| Ok(model.loss(Loss::slack(number(k))?))),
            |variant| Some(variant.loss()?.exponent()?.into()),
        ),
    entry("noise", Kind::Numbers, "GRID", WITH_A_RULE)
        .helps("Probability that a label is flipped")
        .defaults_to("0")
        .within(0.0, 0.5)
        .always_shown()
        .enters(
            Draft::has_data,
            |draft, noise| draft.try_change(|model| Ok(model.noise(number(noise)))),
            |variant| Some(variant.with_teacher()?.noise().into()),
        ),
    entry("gap", Kind::Numbers, "GRID", &[Theory, Simulate, Check, Stabilities, Overlap])
        .helps("Remove the inputs whose teacher field has |s| below this")
        .defaults_to("0")
        .within(0.0, smc_core::Model::MAX_GAP)
        .always_shown()
        .enters(
            Draft::has_data,
            |draft, gap| draft.try_change(|model| Ok(model.gap(number(gap)))),
            |variant| Some(variant.with_teacher()?.gap().into()),
        ),
    entry("bias", Kind::Switch, "", WITH_A_STUDENT)
        .helps("Give the student a bias, which is not regularised; a data set has one anyway")
        .always_shown()
        .enters(
            always,
            |draft, bias| draft.try_change(|model| Ok(model.bias(*bias == Value::Switch(true)))),
            |variant| Some(variant.model.has_bias().into()),
        ),
    entry("block", Kind::Blocks, "N,TRACE,SHARE", WITH_A_STUDENT)
        .helps("A block of anisotropic inputs: its fraction of the N features, their total variance, and its share of the teacher")
        .in_group("inputs")
        .enters(Draft::has_data, Draft::set_blocks, |variant| variant.blocks().filter(|_| variant.spectrum_name.is_none())),
    entry("spectrum", Kind::File, "FILE", WITH_A_STUDENT)
        .helps("Anisotropic inputs from a table with the columns eigenvalue and teacher")
        .in_group("inputs")
        .enters(Draft::has_data, Draft::set_spectrum, |variant| variant.spectrum_name.clone().map(Value::from)),
    entry("kernel", Kind::Vectors, "C1,C2,...", LEARNING)
        .helps("Polynomial kernel on the hypercube; or on a data set, rbf:G for exp(-G|x - x'|^2)")
        .in_group("inputs")
        .enters(always, Draft::set_kernel, Variant::kernel),
    entry("teacher", Kind::Vector, "T1,T2,...", LEARNING)
        .helps("The random teacher's coefficients; the kernel's unless given")
        .enters(
            Draft::has_no_kernel,
            |draft, teacher| draft.change_kernel(|kernel| Ok(kernel.with_teacher(&numbers(teacher))?)),
            |variant| Some(variant.model.kernel()?.teacher().into()),
        ),
    entry("scale", Kind::Counts, "GRID", LEARNING)
        .helps("The L in a kernel's M = alpha N^L")
        .written("L")
        .defaults_to("1")
        .within(1.0, smc_core::Kernel::MAX_DEGREE as f64)
        .enters(
            Draft::has_no_kernel,
            |draft, scale| {
                let scale = parse("scale", &scale.to_string(), "a whole number, 1 or more")?;
                draft.change_kernel(|kernel| Ok(kernel.with_scale(scale)?))
            },
            |variant| Some(variant.model.kernel()?.scale().into()),
        ),
    entry("rbf-gamma", Kind::Numbers, "GRID", WITH_DATA)
        .helps("The G of ⟨kernel⟩ rbf, where that is named without one")
        .written("G")
        .in_column("rbf_gamma")
        .within(1e-30, 1e30)
        .for_data_sets()
        .enters(Draft::has_no_use_for_gamma, Draft::set_gamma, |variant| Some(variant.data.as_ref()?.rbf_gamma?.into())),
    entry("weight", Kind::Numbers, "GRID", WITH_DATA)
        .helps("Multiplies the loss of the positive class")
        .written("W")
        .within(1e-6, 1e6)
        .for_data_sets()
        .enters(Draft::has_no_loss, Draft::set_weight, |variant| Some(variant.data.as_ref()?.weight?.into())),
    entry("approximation", Kind::Names(&["cavity", "gaussian"]), "NAMES", &[Theory])
        .helps("cavity, unless gaussian is named, which takes each class to be normal")
        .in_column("approximation_kind")
        .for_data_sets()
        .enters(always, Draft::set_approximation, |variant| Some(variant.data.as_ref()?.approximation?.name().into())),
    entry("M", Kind::Counts, "GRID", WITH_DATA)
        .helps("Sizes of the training set; a logarithmic grid unless given. Theory forecasts up to four times the rows")
        .for_data_sets(),
    entry("label", Kind::Text, "COLUMN", WITH_DATA)
        .helps("The labels' column, by name or by number from 1; else the one named label, class, target or y, or the last")
        .for_data_sets(),
    entry("labels", Kind::Data, "FILE", WITH_DATA).helps("The labels, where the data are a bare matrix").for_data_sets(),
    entry("positive", Kind::Texts, "LABELS", WITH_DATA).helps("The labels of the class +1; else the greater of two").for_data_sets(),
    entry("negative", Kind::Texts, "LABELS", WITH_DATA)
        .helps("The labels of the class -1, so that other rows are left out; else all the rest")
        .for_data_sets(),
    entry("ignore", Kind::Texts, "COLUMNS", WITH_DATA).helps("Columns to leave out, by name or by number").for_data_sets(),
    entry("missing", Kind::Name(&["mean", "drop"]), "NAME", WITH_DATA)
        .helps("mean fills a missing cell with its column's mean, and drop leaves its row out; else it is an error")
        .for_data_sets(),
    entry("scaling", Kind::Name(&["standard", "none"]), "NAME", WITH_DATA)
        .helps("standard gives each of the N features the mean 0 and the variance 1/N, and none leaves them")
        .defaults_to("standard")
        .for_data_sets(),
    entry("no-bias", Kind::Switch, "", WITH_DATA).helps("Take the bias away").in_group("bias").for_data_sets(),
    entry("per-row", Kind::Switch, "", &[Theory, Simulate])
        .helps("A row for each pattern, with its chance of being misclassified when it is left out")
        .for_data_sets(),
    entry("N", Kind::Counts, "GRID", LEARNING)
        .helps("Dimension; 100 in simulations. On theory, it selects a kernel's finite-N spectrum")
        .within(1.0, 1e9),
    entry("C", Kind::Numbers, "GRID", WITH_A_STUDENT)
        .helps("Weight of the loss. A learning curve also takes 0, inf and opt, and a simulation cv:FOLDS and loo")
        .defaults_to("1")
        .within(0.0, 1e30),
    entry("alpha", Kind::Numbers, "GRID", LEARNING)
        .helps("Patterns per dimension: 1,2,5 or FROM:TO:COUNT or log:FROM:TO:COUNT")
        .written("α")
        .within(1e-30, 1e30),
    entry("gamma", Kind::Numbers, "GRID", &[Stabilities])
        .helps("Stabilities at which to report")
        .written("stability γ")
        .defaults_to("-3:4:141")
        .within(-1e30, 1e30),
    entry("R", Kind::Numbers, "GRID", &[Overlap])
        .helps("Overlaps at which to report")
        .defaults_to("-1:1:201")
        .within(-1.0, 1.0),
    entry("trials", Kind::Count, "COUNT", SAMPLING)
        .helps("Training sets at each point")
        .defaults_to("200")
        .within(1.0, smc_sim::MAX_TRIALS as f64),
    entry("seed", Kind::Count, "SEED", SAMPLING).helps("Seed of the training sets").defaults_to("0"),
    entry("solver", Kind::Name(&["auto", "explicit", "implicit"]), "NAME", SAMPLING)
        .helps("auto, explicit or implicit")
        .defaults_to("auto"),
    entry("per-trial", Kind::Switch, "", &[Simulate]).helps("A row for each trial, instead of means"),
    entry("data", Kind::File, "FILE", &[Check]).helps("Check this table of your own against theory"),
    entry("tolerance", Kind::Number, "TOL", &[Check])
        .helps("With ⟨data⟩: the difference allowed, relative for values above 1; the digits typed unless given"),
];

fn always(_: &Draft) -> Option<&'static str> {
    None
}

/// The number of a value that its kind has already read.
pub(super) fn number(value: &Value) -> f64 {
    if let Value::Number(number) = value { *number } else { f64::NAN }
}

pub(super) fn numbers(value: &Value) -> Vec<f64> {
    if let Value::List(items) = value { items.iter().map(number).collect() } else { Vec::new() }
}

const fn entry(
    name: &'static str,
    kind: Kind,
    placeholder: &'static str,
    commands: &'static [Command],
) -> Parameter {
    Parameter {
        name,
        kind,
        placeholder,
        help: "",
        symbol: name,
        column: name,
        needs_data_set: false,
        default: None,
        limits: None,
        commands,
        group: name,
        is_always_shown: false,
        part: None,
    }
}

impl Parameter {
    const fn helps(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    const fn written(self, symbol: &'static str) -> Self {
        Self { symbol, ..self }
    }

    const fn in_column(self, column: &'static str) -> Self {
        Self { column, ..self }
    }

    const fn for_data_sets(self) -> Self {
        Self { needs_data_set: true, ..self }
    }

    const fn defaults_to(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    const fn within(self, least: f64, most: f64) -> Self {
        Self { limits: Some([least, most]), ..self }
    }

    const fn in_group(self, group: &'static str) -> Self {
        Self { group, ..self }
    }

    const fn always_shown(self) -> Self {
        Self { is_always_shown: true, ..self }
    }

    const fn enters(
        self,
        unused: fn(&Draft) -> Option<&'static str>,
        set: fn(&mut Draft, &Value) -> Result<()>,
        get: fn(&Variant) -> Option<Value>,
    ) -> Self {
        Self { part: Some(Part { unused, set, get }), ..self }
    }

    /// Every parameter. Later releases add more.
    pub fn all() -> &'static [Self] {
        PARAMETERS
    }

    /// The parameter with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        PARAMETERS.iter().find(|parameter| parameter.name == name)
    }

    /// Those that describe the model, and have a column.
    pub(crate) fn of_model() -> impl Iterator<Item = &'static Self> + Clone {
        PARAMETERS.iter().filter(|parameter| parameter.part.is_some() && parameter.name != "learner")
    }

    /// Its flag without the dashes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The heading of its column, if it is a parameter of the model.
    pub fn column(&self) -> &'static str {
        self.column
    }

    pub(crate) fn of_column(column: &str) -> Option<&'static Self> {
        PARAMETERS.iter().find(|parameter| parameter.column == column)
    }

    /// Whether it is `dataset`, or has no effect without that.
    pub fn needs_data_set(&self) -> bool {
        self.needs_data_set
    }

    /// Every parameter, with those of data sets last, as a list for people has them.
    pub fn in_reading_order() -> impl Iterator<Item = &'static Self> {
        [false, true]
            .into_iter()
            .flat_map(|is_last| PARAMETERS.iter().filter(move |own| own.needs_data_set == is_last))
    }

    /// What it takes.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// What stands for its value in a line of help.
    pub fn placeholder(&self) -> &'static str {
        self.placeholder
    }

    /// One line on what it means.
    pub fn help(&self) -> crate::Wording {
        crate::Wording::new(self.help)
    }

    /// How an axis or a legend writes it.
    pub fn symbol(&self) -> &'static str {
        self.symbol
    }

    /// The value that it has unless given, if that is the same for every command and model.
    pub fn default(&self) -> Option<&'static str> {
        self.default
    }

    /// The least and the greatest finite number that it takes.
    pub fn limits(&self) -> Option<[f64; 2]> {
        self.limits
    }

    pub(super) fn checked(&self, value: f64) -> Result<f64> {
        let [least, most] = self.limits.unwrap_or([f64::MIN, f64::MAX]);
        let allowed = format!("numbers from {} to {}", compact(least), compact(most));
        Ok(smc_core::Error::require(self.name, value, (least..=most).contains(&value), &allowed)?)
    }

    /// Whether it takes several values, and the rows are then the product.
    pub fn can_be_swept(&self) -> bool {
        match self.kind {
            Kind::Numbers | Kind::Counts | Kind::Names(_) | Kind::Rules | Kind::Vectors => true,
            Kind::Number
            | Kind::Count
            | Kind::Name(_)
            | Kind::Vector
            | Kind::Blocks
            | Kind::Switch
            | Kind::File
            | Kind::Data
            | Kind::Text
            | Kind::Texts => false,
        }
    }

    pub(crate) fn column_kind(&self) -> ColumnKind {
        match self.kind {
            Kind::Numbers | Kind::Number => ColumnKind::Number,
            Kind::Counts | Kind::Count => ColumnKind::Count,
            Kind::Switch => ColumnKind::Switch,
            Kind::Names(_)
            | Kind::Name(_)
            | Kind::Rules
            | Kind::Vector
            | Kind::Vectors
            | Kind::Blocks
            | Kind::File
            | Kind::Data
            | Kind::Text
            | Kind::Texts => ColumnKind::Text,
        }
    }

    pub(crate) fn takes_file(&self) -> bool {
        matches!(self.kind, Kind::File | Kind::Data)
    }

    /// Whether this command can have a use for it.
    pub fn applies_to(&self, command: Command) -> bool {
        self.commands.contains(&command)
    }
}

impl std::fmt::Debug for Parameter {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Parameter").field(&self.name).finish()
    }
}
