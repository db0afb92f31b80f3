//! What combines, as one table. A converged solve outside it could be far off.

use super::{AttackNorm, Channel, Inputs, Model, Objective};
use crate::{Error, Learner, Result, numeric};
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
    InfiniteC,
    Msp,
    Noise,
    /// A teacher that is given as a probability.
    Probability,
    /// One whose label +1 at s is not as likely as −1 at −s.
    UnevenProbability,
    FormulaLoss,
    RisingLoss,
    /// A loss that only a classifier can have, and one that only a regression can.
    MarginLoss,
    ResidualLoss,
    Classifier,
    Regression,
    /// Any target but g = s.
    OtherTarget,
    /// Some of a regression's labels have no noise.
    CleanLabels,
    /// In training or in testing, and then by its norm.
    Attack,
    AttackTwo,
    AttackInfinity,
    TrainingAttack,
    Measure,
}

/// Some parts, the parts that each of them rules out, and why.
const CONFLICTS: &[(&[Part], &[Part], &str)] = &[
    (
        &[Kernel],
        &[NonlinearRule],
        "a kernel needs the linear rule: with another, its constant feature would act as a bias, which the \
         theory leaves out",
    ),
    (
        &[Kernel],
        &[UnevenProbability],
        "a kernel needs a probability with P(-s) = 1 - P(s): with another, its constant feature would act as a bias, \
         which the theory leaves out",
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
        &[SeveralRoots, Probability],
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
    (&[Probability], &[NonlinearRule], "a probability stands in for the rule, so it cannot have one too"),
    (
        &[FormulaLoss],
        &[InfiniteC],
        "C = inf is for the named losses, since that limit depends on the tail of the loss; give a formula a finite C",
    ),
    (
        &[Classifier],
        &[ResidualLoss],
        "this loss is a regression's, and needs a target, or a data set whose task is regression",
    ),
    (
        &[Regression],
        &[MarginLoss],
        "this loss is a classifier's; a regression takes square, absolute, huber, insensitive, pinball, or a formula in r",
    ),
    (
        &[Regression],
        &[NonlinearRule, SoftTeacher, Clusters, Noise, Gap, Weight],
        "a regression has no classes, so no rule, soft teacher, clusters, flipped labels, gap or class weight; its labels \
         come from the target, with its noise and outliers",
    ),
    (
        &[Regression],
        &[Msp, Gibbs, Attack, Measure],
        "the hard margin, Gibbs learning, attacks and a classifier's measures are not for a regression",
    ),
    (
        &[Kernel],
        &[OtherTarget],
        "a kernel takes the target s only: its constant and its higher orders would learn the rest of another, which the \
         theory leaves out",
    ),
    (
        &[Bayes],
        &[CleanLabels],
        "the Bayes optimum of a regression needs noise in every label, outliers included",
    ),
    (&[TrainingAttack], &[RisingLoss], "training under attack is convex only for a loss that never rises"),
    (
        &[Attack],
        &[Kernel, Features, Bayes, Gibbs],
        "attacks are derived for a linear student on Gaussian inputs: no kernel, random features, Bayes optimum or Gibbs \
         learning",
    ),
    (
        &[AttackTwo],
        &[L1],
        "an attack in the norm 2 is derived for the ridge penalty; with L1, use the norm inf",
    ),
    (
        &[AttackInfinity],
        &[Blocks],
        "an attack in the norm inf is derived for isotropic inputs; with blocks, use the norm 2",
    ),
    (
        &[TrainingAttack],
        &[Limit],
        "training under attack needs a finite C above 0: it has no Hebb's rule, and no hard margin here",
    ),
];

pub fn check(model: &Model, learner: Option<Learner>) -> Result<()> {
    let Model {
        rule,
        objective,
        noise,
        gap,
        inputs,
        channel,
        sparsity,
        target,
        test_attack: _,
        is_calibrated,
    } = model;
    let Objective { loss, l1, bias, weight, attack, attack_norm, measure } = objective;
    let is_attacked = model.test_attack().is_some();
    // Only a kernel asks, and the answer takes a scan of the formula.
    let is_uneven =
        |formula| model.kernel().is_some() && !numeric::SoftTeacher::Formula(formula).is_symmetric();
    let parts = [
        matches!(*channel, Channel::Probability { formula } if is_uneven(formula))
            .then_some(UnevenProbability),
        Some(if target.is_some() { Regression } else { Classifier }),
        target.filter(|target| !target.is_linear() || target.moments().mean != 0.0).map(|_| OtherTarget),
        target.filter(|target| target.kinds().any(|kind| kind.noise == 0.0)).map(|_| CleanLabels),
        (*noise > 0.0).then_some(Noise),
        loss.as_formula().map(|_| FormulaLoss),
        loss.properties().rises().then_some(RisingLoss),
        (!loss.fits_residuals()).then_some(MarginLoss),
        (!loss.classifies()).then_some(ResidualLoss),
        is_attacked.then_some(Attack),
        is_attacked.then_some(if *attack_norm == AttackNorm::Two { AttackTwo } else { AttackInfinity }),
        (*attack > 0.0).then_some(TrainingAttack),
        (measure.is_some() || *is_calibrated).then_some(Measure),
        matches!(channel, Channel::Probability { .. }).then_some(Probability),
        (learner == Some(Learner::Soft(f64::INFINITY))).then_some(InfiniteC),
        (learner == Some(Learner::Msp)).then_some(Msp),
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
            Channel::Probit { .. } | Channel::Logit { .. } | Channel::Probability { .. } => {
                (!channel.is_sharp()).then_some(SoftTeacher)
            }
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
