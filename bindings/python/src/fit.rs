//! The certified solver behind `SoftMarginClassifier`.

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use smc_cli::smc_core::{Error as ModelError, RbfExpansion, memory};
use smc_cli::study::{Arguments, Host, training};
use smc_cli::{Classifier, Dataset, Error, Precision};

use crate::Numbers;
use crate::convert::arguments_of;
use crate::worker::{Job, guarded};

/// The weights, the bias, the duals, C, and the duality gap.
type Fitted<'py> = (Numbers<'py>, f64, Numbers<'py>, Option<f64>, f64);

/// One solve on no more numbers than this takes milliseconds.
const BRIEF_ENTRIES: usize = 120_000;

/// The library's names for what the estimator calls otherwise.
const KEYWORDS: [(&str, &str); 7] = [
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

/// One classifier for each row of `labels`. All arrays are in C order.
///
/// With a kernel, the weights are on features that only the duals can stand for.
#[pyfunction]
pub fn fit<'py>(
    inputs: PyReadonlyArray2<'py, f64>,
    labels: PyReadonlyArray2<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    arguments: &Bound<'py, PyDict>,
    precision: (f64, f64),
    rbf_gamma: Option<f64>,
    job: Job,
) -> PyResult<Vec<Fitted<'py>>> {
    let (py, shape) = (arguments.py(), (inputs.shape()[0], inputs.shape()[1]));
    let is_one_solve = arguments.get_item("C")?.is_none_or(|c| c.extract::<f64>().is_ok());
    // Copies, since another Python thread may write to the arrays once the GIL is released.
    let (inputs, labels) = (inputs.to_vec()?, labels.to_vec()?);
    let (weights, arguments) =
        (weights.map(|weights| weights.to_vec()).transpose()?, arguments_of(arguments)?);
    let is_brief =
        labels.len() * shape.1 <= BRIEF_ENTRIES && rbf_gamma.is_none() && precision.1 <= 1.0 && is_one_solve;
    let work = move |host: &dyn Host| {
        let train = |arguments: Arguments| -> Result<Vec<Classifier>, Error> {
            let precision = Precision::default().tolerance(precision.0)?.effort(precision.1)?;
            let training = training(arguments)?.precision(precision).memory_limit(host.memory_limit());
            let data = Dataset::new(inputs, shape, &labels[..shape.0.min(labels.len())])?;
            let data = weights.iter().try_fold(data, |data, weights| data.with_weights(weights))?;
            let stop = host.cancellation();
            let work = || format!("the kernel of {} rows", shape.0);
            let features = match rbf_gamma {
                Some(gamma) => {
                    memory::check(Dataset::gram_memory(shape.0)?, host.memory_limit() as f64, work)?;
                    data.rbf_features(gamma, &stop)?
                }
                None => data.clone(),
            };
            let sets = labels
                .chunks(shape.0)
                .map(|labels| features.clone().with_labels(labels))
                .collect::<Result<Vec<_>, _>>()?;
            host.expect(sets.len() as u64);
            // The fields of several classifiers can be compared only at one C.
            let training = if sets.len() > 1 { training.with_shared_c(&sets, &stop)? } else { training };
            let train = |set| match rbf_gamma {
                Some(gamma) => training.train_rbf(set, (&data, gamma), &stop),
                None => training.train_until(set, &stop),
            };
            sets.iter().map(|set| Ok(train(set).inspect(|_| host.advance())?)).collect()
        };
        arguments(host).and_then(train).map_err(in_the_estimators_words)
    };
    let classifiers = if is_brief { job.run_here(py, work) } else { job.run(py, work) }?;
    let fitted = |own: Classifier| {
        (own.weights.into_pyarray(py), own.bias, own.duals.into_pyarray(py), own.c, own.gap)
    };
    Ok(classifiers.into_iter().map(fitted).collect())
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
