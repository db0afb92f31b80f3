//! What combines, as one table. A converged solve outside it could be far off.

use super::{Channel, Inputs, Model, Objective};
use crate::{Error, Learner, Result};
use Part::*;

/// A part of a model or of its learner, beyond the plain perceptron.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Part {
    NonlinearRule,
    SeveralRoots,
    Gap,
    Bias,
    Blocks,
    Kernel,
    Features,
    SoftTeacher,
    Clusters,
    Weight,
    L1,
    SparseTeacher,
    /// C = 0, C = ∞ or the hard margin.
    Limit,
    Bayes,
    Gibbs,
}

/// Some parts, the parts that each of them rules out, and why.
const CONFLICTS: [(&[Part], &[Part], &str); 11] = [
    (
        &[Kernel],
        &[NonlinearRule],
        "a kernel needs the linear rule: with another, its constant feature would act as a bias, which the \
         theory leaves out",
    ),
    (&[Kernel], &[Bias], "a kernel cannot have a bias: the theory of kernels is derived without one"),
    (
        &[Bayes, Gibbs],
        &[Gap, Bias, Blocks, Kernel, Features],
        "the Bayes optimum and Gibbs learning are derived for isotropic inputs only: they take noise, soft teachers \
         and clusters, but no gap, bias, blocks, kernel or random features",
    ),
    (
        &[Bayes, Gibbs],
        &[Weight, L1, SparseTeacher],
        "the Bayes optimum and Gibbs learning have no loss to weigh and no penalty, and are derived for a teacher \
         that is not sparse",
    ),
    (
        &[Gibbs],
        &[SeveralRoots],
        "Gibbs learning needs a rule with one root, so that its draw is a linear classifier",
    ),
    (
        &[SoftTeacher, Clusters],
        &[Gap],
        "a gap cannot part the classes of a soft teacher or of clusters, which overlap",
    ),
    (&[Clusters], &[NonlinearRule], "clusters have no rule: the cluster itself is the label"),
    (
        &[Clusters],
        &[Kernel, Features],
        "clusters cannot have a kernel or random features, whose theory needs inputs without a mean",
    ),
    (
        &[Weight],
        &[Kernel, Features],
        "a class weight cannot go with a kernel or random features: their constant part would act as a bias, which \
         the theory leaves out",
    ),
    (
        &[L1],
        &[Blocks, Kernel, Features],
        "the L1 penalty is derived for isotropic inputs only: no blocks, kernel or random features",
    ),
    (
        &[L1],
        &[Limit],
        "the L1 penalty needs a finite C above 0: it has no Hebb's rule, and no hard margin here",
    ),
];

pub fn check(model: &Model, learner: Option<Learner>) -> Result<()> {
    let Model { rule, objective, noise: _, gap, inputs, channel, sparsity } = model;
    let Objective { loss: _, l1, bias, weight } = objective;
    let parts = [
        (!rule.is_linear()).then_some(NonlinearRule),
        (rule.roots().len() > 1).then_some(SeveralRoots),
        (*gap > 0.0).then_some(Gap),
        bias.then_some(Bias),
        (*weight != 1.0).then_some(Weight),
        (*l1 > 0.0).then_some(L1),
        (*sparsity < 1.0).then_some(SparseTeacher),
        match inputs {
            Inputs::Isotropic => None,
            Inputs::Anisotropic(_) => Some(Blocks),
            Inputs::Kernel(_) => Some(Kernel),
            Inputs::Features(_) => Some(Features),
        },
        match channel {
            Channel::Sharp => None,
            Channel::Probit { .. } | Channel::Logit { .. } => (!channel.is_sharp()).then_some(SoftTeacher),
            Channel::Clusters { .. } => Some(Clusters),
        },
        learner.and_then(|learner| match learner {
            Learner::Bayes => Some(Bayes),
            Learner::Gibbs => Some(Gibbs),
            Learner::Msp => Some(Limit),
            Learner::Soft(c) => (c == 0.0 || c.is_infinite()).then_some(Limit),
            Learner::Optimal | Learner::CrossValidated(_) | Learner::LeaveOneOut => None,
        }),
    ];
    let has_any = |wanted: &[Part]| wanted.iter().any(|part| parts.contains(&Some(*part)));
    let conflict = CONFLICTS.iter().find(|(some, others, _)| has_any(some) && has_any(others));
    conflict.map_or(Ok(()), |(.., reason)| Err(Error::Unsupported((*reason).into())))
}
