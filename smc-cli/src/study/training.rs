//! The trainer that a simulation's parameters describe, for patterns of one's own.

use smc_sim::Training;

use crate::Result;
use crate::parameters::{Arguments, Command, Plan};

/// Reads the parameters as `simulate` does. They must name one loss and one learner.
pub fn training(mut arguments: Arguments) -> Result<Training> {
    arguments.refuse_unknown()?;
    let plan = Plan::of_models(Command::Simulate, &mut arguments, true)?;
    let variant = plan.sweep.variant(0)?;
    match (plan.sampling, plan.sweep.len(), plan.learners(&variant)) {
        (Some(sampling), 1, &[learner]) => {
            Ok(Training::of(variant.model.objective(), learner).solver(sampling.solver).seed(sampling.seed))
        }
        _ => refuse!("C", "a fit needs one value of ⟨C⟩, of ⟨loss⟩, and of every other parameter"),
    }
}
