//! Prints a learning curve at the optimal C, beside the Bayes optimum.

use smc_cli::{Learner, Loss, Model, Result, Theory};

fn main() -> Result<()> {
    let theory = Theory::new(&Model::builder().loss(Loss::SQUARED_HINGE).noise(0.05).build()?)?;
    let alphas = [0.5, 1.0, 2.0, 5.0, 10.0];
    println!("alpha   C_opt   eps_g   Bayes");
    for (student, bayes) in
        theory.curve(Learner::Optimal, &alphas)?.into_iter().zip(theory.curve(Learner::Bayes, &alphas)?)
    {
        let (student, bayes) = (student?, bayes?);
        println!(
            "{:5} {:7.4} {:7.4} {:7.4}",
            student.alpha,
            student.c.unwrap_or(f64::NAN),
            student.eps_g(),
            bayes.eps_g()
        );
    }
    Ok(())
}
