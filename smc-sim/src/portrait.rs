//! One trained classifier, in the plane of teacher and student. Not public API.

use smc_core::{Error, Observable, Result};

use crate::Outcome;

/// A training pattern. Each coordinate has the variance 1 on fresh inputs.
#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct Dot {
    /// The teacher's field, and the part of the student's that doesn't go with it.
    pub along: f64,
    pub across: f64,
    pub label: f64,
    pub is_support: bool,
}

/// The student's boundary is normal·(along, across) + offset = 0.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct Portrait {
    pub patterns: Vec<Dot>,
    pub normal: [f64; 2],
    pub offset: f64,
    /// κ, unless the weights are only a direction.
    pub margin: Option<f64>,
    pub outcome: Outcome,
}

/// What a trial knows of one student beyond its outcome.
#[derive(Default)]
pub struct Detail {
    /// h/√Q.
    pub stabilities: Vec<f64>,
    /// b/√Q.
    pub offset: f64,
    pub duals: Vec<f64>,
}

impl Portrait {
    pub(crate) fn new(
        outcome: Outcome,
        detail: Detail,
        teacher_fields: &[f64],
        labels: &[f64],
    ) -> Result<Self> {
        let overlap = outcome.observables.get(Observable::R).ok_or_else(|| match &outcome.failure {
            Some(cause) => Error::Unsupported(cause.clone()),
            None if outcome.is_constant() => {
                Error::Unsupported("this student has no weights, and so no direction to draw".into())
            }
            None => Error::NotSeparable,
        })?;
        let (sine, has_support) = (
            (1.0 - overlap * overlap).max(1e-12).sqrt(),
            outcome.observables.get(Observable::SvFraction).is_some(),
        );
        let dot = |i: usize| Dot {
            along: teacher_fields[i],
            across: (labels[i] * detail.stabilities[i] - detail.offset - overlap * teacher_fields[i]) / sine,
            label: labels[i],
            is_support: has_support && detail.duals[i] != 0.0,
        };
        let margin = outcome.observables.get(Observable::Kappa).filter(|kappa| kappa.is_normal());
        Ok(Self {
            patterns: (0..labels.len()).map(dot).collect(),
            normal: [overlap, sine],
            offset: detail.offset,
            margin,
            outcome,
        })
    }
}
