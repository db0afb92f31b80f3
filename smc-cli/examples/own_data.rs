//! The certified solver on a matrix of your own.

use smc_cli::smc_sim::Training;
use smc_cli::{Learner, Loss, Result};

fn main() -> Result<()> {
    let inputs = [[1.0, 2.0], [2.0, 3.0], [3.0, 3.0], [2.0, 1.0], [3.0, 1.5], [2.5, 2.9]];
    let labels = [1.0, 1.0, 1.0, -1.0, -1.0, -1.0];
    let training = Training::new(Loss::HINGE, Learner::Soft(10.0)).bias(true);
    let classifier = training.fit(inputs.as_flattened(), &labels)?;
    println!(
        "w = {:.4?}, b = {:.4}, duality gap {:.0e}",
        classifier.weights, classifier.bias, classifier.gap
    );
    Ok(())
}
