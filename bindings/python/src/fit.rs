//! The certified solver behind `SoftMarginClassifier` and `SoftMarginRegressor`.

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use smc_cli::smc_core::{Error as ModelError, RbfExpansion};
use smc_cli::smc_sim::estimator::{ClassWeights, Estimator, Gamma, Trained};
use smc_cli::study::{Arguments, Host, training};
use smc_cli::{Classifier, Dataset, Error, Multiclass, Observable, Precision, Training};

use crate::Numbers;
use crate::convert::{Compressed, arguments_of};
use crate::worker::{Job, guarded};

/// A [`Trained`], as a dict. Each student is its weights, bias, duals, C, and duality gap.
#[derive(IntoPyObject)]
pub struct Fitted<'py> {
    students: Vec<(Numbers<'py>, f64, Numbers<'py>, Option<f64>, f64)>,
    gamma: Option<f64>,
    is_direction: bool,
    is_constant: bool,
}

/// The estimator's parameters that `simulate` doesn't have. Python has checked their types.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    tol: f64,
    effort: f64,
    gamma: Option<NameOr<f64>>,
    class_weight: Option<NameOr<Vec<f64>>>,
    multiclass: String,
    scoring: Option<String>,
}

#[derive(FromPyObject)]
enum NameOr<T> {
    Name(String),
    Value(T),
}

/// Each row's class, numbered from 0, or its target.
#[derive(FromPyObject)]
pub enum LabelArray<'py> {
    Classes(PyReadonlyArray1<'py, usize>),
    Targets(PyReadonlyArray1<'py, f64>),
}

/// X, in C order or in compressed rows.
#[derive(FromPyObject)]
pub enum Inputs<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(Compressed<'py>),
}

type Unchecked = Box<dyn FnOnce() -> Result<Dataset, Error> + Send>;

impl Inputs<'_> {
    /// Its shape, and a copy, since another Python thread may write to the arrays once the GIL is released.
    fn copied(&self) -> PyResult<((usize, usize), Unchecked)> {
        Ok(match self {
            Self::Dense(array) => {
                let (shape, inputs) = ((array.shape()[0], array.shape()[1]), array.to_vec()?);
                (shape, Box::new(move || Ok(Dataset::unlabelled(inputs, shape)?)))
            }
            Self::Sparse(matrix) => {
                let rows = matrix.rows()?;
                (matrix.shape(), Box::new(move || Ok(Dataset::of_sparse_rows(rows()?)?)))
            }
        })
    }
}

/// One solve on no more numbers than this takes milliseconds.
const BRIEF_ENTRIES: usize = 120_000;

/// The library's names for what the estimator calls otherwise.
const KEYWORDS: [(&str, &str); 9] = [
    ("measure", "scoring"),
    ("targets", "y"),
    ("l1", "l1_ratio"),
    ("rbf-gamma", "gamma"),
    ("inputs", "X"),
    ("weights", "sample_weight"),
    ("tolerance", "tol"),
    ("seed", "random_state"),
    ("bias", "fit_intercept"),
];

fn in_the_estimators_words(error: Error) -> Error {
    match error {
        Error::Model(ModelError::Invalid { name, value, allowed, .. }) => {
            let keyword = KEYWORDS.iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1);
            ModelError::invalid(keyword, value, allowed).into()
        }
        other => other,
    }
}

#[pyfunction]
pub fn fit<'py>(
    inputs: Inputs<'py>,
    labels: LabelArray<'py>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    arguments: &Bound<'py, PyDict>,
    options: Options,
    job: Job,
) -> PyResult<Fitted<'py>> {
    let (py, (shape, inputs)) = (arguments.py(), inputs.copied()?);
    let is_one_solve = arguments.get_item("C")?.is_none_or(|c| c.extract::<f64>().is_ok());
    let (classes, targets) = match labels {
        LabelArray::Classes(classes) => (classes.to_vec()?, None),
        LabelArray::Targets(targets) => (Vec::new(), Some(targets.to_vec()?)),
    };
    let (weights, arguments) =
        (weights.map(|weights| weights.to_vec()).transpose()?, arguments_of(arguments)?);
    let gamma = options.gamma.map(|gamma| match gamma {
        NameOr::Value(gamma) => Gamma::Given(gamma),
        NameOr::Name(name) if name == "auto" => Gamma::Auto,
        NameOr::Name(_) => Gamma::Scale,
    });
    let class_weights = options.class_weight.map_or(ClassWeights::Equal, |weights| match weights {
        NameOr::Value(factors) => ClassWeights::Given(factors),
        NameOr::Name(_) => ClassWeights::Balanced,
    });
    let multiclass: Multiclass = guarded(|| Ok(options.multiclass.parse()?))?;
    let solves = Estimator::classifier_count(multiclass, classes.iter().max().map_or(0, |last| last + 1));
    let is_brief = (solves * shape.0).saturating_mul(shape.1) <= BRIEF_ENTRIES
        && gamma.is_none()
        && options.effort <= 1.0
        && is_one_solve;
    let work = move |host: &dyn Host| {
        let train = |arguments: Arguments| -> Result<Trained, Error> {
            let precision = Precision::default().tolerance(options.tol)?.effort(options.effort)?;
            let training = training(arguments)?.precision(precision).memory_limit(host.memory_limit());
            let measure = |name: &String| {
                Observable::named(name).ok_or_else(|| ModelError::invalid("measure", name, "a measure"))
            };
            let training = options
                .scoring
                .as_ref()
                .map(measure)
                .transpose()?
                .into_iter()
                .fold(training, Training::measure);
            let (estimator, weights) =
                (Estimator { training, class_weights, multiclass, gamma }, weights.as_deref());
            if let Some(targets) = targets {
                let data = inputs()?.with_targets(&targets)?;
                return Ok(estimator.regress(data, weights, &host.cancellation())?);
            }
            let data = inputs()?.with_classes(&classes)?;
            host.expect(solves as u64);
            Ok(estimator.train(data, weights, &host.cancellation(), || host.advance())?)
        };
        arguments(host).and_then(train).map_err(in_the_estimators_words)
    };
    let Trained { students, gamma, is_direction, is_constant } =
        if is_brief { job.run_here(py, work) } else { job.run(py, work) }?;
    let parts = |Classifier { weights, bias, duals, c, gap, .. }| {
        (weights.into_pyarray(py), bias, duals.into_pyarray(py), c, gap)
    };
    Ok(Fitted { students: students.into_iter().map(parts).collect(), gamma, is_direction, is_constant })
}

/// Σⱼ cⱼ·exp(−γ|x − xⱼ|²) for each row x of `inputs` and each column c of `coefficients`, summed as `fit` certified it.
#[pyfunction]
pub fn rbf_sums<'py>(
    inputs: PyReadonlyArray2<'py, f64>,
    centres: PyReadonlyArray2<'py, f64>,
    coefficients: PyReadonlyArray2<'py, f64>,
    gamma: f64,
) -> PyResult<Numbers<'py>> {
    let (py, features, functions) = (inputs.py(), inputs.shape()[1], coefficients.shape()[1]);
    if centres.shape() != [coefficients.shape()[0], features] {
        return Err(PyValueError::new_err(
            "support_vectors_ must have the columns of X, and a row for each of dual_coef_",
        ));
    }
    let (inputs, centres, coefficients) = (inputs.to_vec()?, &centres.to_vec()?, &coefficients.to_vec()?);
    let expansion = RbfExpansion { gamma, centres, features, coefficients, functions };
    Ok(py.detach(|| guarded(|| Ok(expansion.at(&inputs))))?.into_pyarray(py))
}

/// Each class's score for each row, from `fields`, which has a row for each pair of classes.
#[pyfunction]
pub fn votes<'py>(fields: PyReadonlyArray2<'py, f64>, classes: usize) -> PyResult<Numbers<'py>> {
    if classes < 3 || fields.shape()[0] != Estimator::classifier_count(Multiclass::Pairs, classes) {
        return Err(PyValueError::new_err("intercept_ must have an entry for each pair of classes_"));
    }
    Ok(Multiclass::votes(classes, fields.as_slice()?).into_pyarray(fields.py()))
}
