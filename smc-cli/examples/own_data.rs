//! The certified solver on a matrix of your own.

use smc_cli::{Dataset, Learner, Loss, Result, Training};

fn main() -> Result<()> {
    let inputs = [[1.0, 2.0], [2.0, 3.0], [3.0, 3.0], [2.0, 1.0], [3.0, 1.5], [2.5, 2.9]];
    let labels = [1.0, 1.0, 1.0, -1.0, -1.0, -1.0];
    let training = Training::new(Loss::HINGE, Learner::Soft(10.0)).bias(true);
    let classifier = training.train(&Dataset::new(inputs.concat(), (6, 2), &labels)?)?;
    println!(
        "w = {:.4?}, b = {:.4}, duality gap {:.0e}",
        classifier.weights, classifier.bias, classifier.gap
    );
    println!("(0, 3) and (3, 0) get the labels {:?}", classifier.predict(&[0.0, 3.0, 3.0, 0.0])?);
    Ok(())
}
