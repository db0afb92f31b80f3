//! What combines, as one table. A converged solve outside it could be far off.

use super::{Inputs, Model};
use crate::{Error, Learner, Result};

/// A part of a model or of its learner, beyond the plain perceptron.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Part {
    NonlinearRule,
    Gap,
    Bias,
    Blocks,
    Kernel,
    Bayes,
}

/// A part, the parts that it rules out, and why.
const CONFLICTS: [(Part, &[Part], &str); 3] = [
    (
        Part::Kernel,
        &[Part::NonlinearRule],
        "a kernel needs the linear rule: with another, its constant feature would act as a bias, which the \
         theory leaves out",
    ),
    (
        Part::Kernel,
        &[Part::Bias],
        "a kernel cannot have a bias: the theory of kernels is derived without one",
    ),
    (
        Part::Bayes,
        &[Part::Gap, Part::Bias, Part::Blocks, Part::Kernel],
        "the Bayes optimum is derived for isotropic inputs only: it takes any rule and noise, but no gap, bias, \
         blocks or kernel",
    ),
];

pub fn check(model: &Model, learner: Learner) -> Result<()> {
    let Model { rule, loss: _, noise: _, gap, bias, inputs } = model;
    let parts = [
        (!rule.is_linear()).then_some(Part::NonlinearRule),
        (*gap > 0.0).then_some(Part::Gap),
        bias.then_some(Part::Bias),
        match inputs {
            Inputs::Isotropic => None,
            Inputs::Anisotropic(_) => Some(Part::Blocks),
            Inputs::Kernel(_) => Some(Part::Kernel),
        },
        match learner {
            Learner::Bayes => Some(Part::Bayes),
            Learner::Soft(_)
            | Learner::Optimal
            | Learner::Msp
            | Learner::CrossValidated(_)
            | Learner::LeaveOneOut => None,
        },
    ];
    let has = |part: &Part| parts.contains(&Some(*part));
    let conflict = CONFLICTS.iter().find(|(part, others, _)| has(part) && others.iter().any(has));
    conflict.map_or(Ok(()), |(.., reason)| Err(Error::Unsupported((*reason).into())))
}
