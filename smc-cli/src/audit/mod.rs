//! `check` with `data`: judges a user's own table against the theory of a model, or of a data set.

mod columns;
mod data_curve;
mod entries;
mod measurements;
mod mixups;
mod model_curve;
mod reference;

use data_curve::DataCurve;
pub use measurements::Layout;
use model_curve::ModelCurve;
use smc_core::Error as ModelError;

use crate::host::Host;
use crate::parameters::{Arguments, Plan, Value, grid};
use crate::table::Table;
use crate::{Error, Result};

/// A table that has been understood.
#[derive(Debug, Clone)]
pub enum Audit {
    OfModel(ModelCurve),
    OfData(DataCurve),
}

impl Audit {
    /// With the plan that the flags and the table make together.
    pub fn new(flags: &mut Arguments) -> Result<(Plan, Self)> {
        let data = flags.take_or_default("data");
        let Value::Measurements(measurements) = data else { return Err(data.unread("data", "table")) };
        let tolerance = flags.take_text("tolerance").map(|text| {
            let value: f64 = grid::parse("tolerance", &text, "a number")?;
            let is_valid = value >= 0.0 && value.is_finite();
            Ok::<_, Error>(ModelError::require("tolerance", value, is_valid, "a finite number, 0 or more")?)
        });
        let tolerance = tolerance.transpose()?;
        if flags.has("dataset") {
            DataCurve::new(&measurements, tolerance, flags).map(|(plan, curve)| (plan, Self::OfData(curve)))
        } else {
            ModelCurve::new(&measurements, tolerance, flags).map(|(plan, curve)| (plan, Self::OfModel(curve)))
        }
    }

    pub fn run(&self, plan: &Plan, host: &dyn Host) -> Result<Table> {
        match self {
            Self::OfModel(curve) => curve.run(plan, host),
            Self::OfData(curve) => curve.run(plan, host),
        }
    }
}
