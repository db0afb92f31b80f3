//! A rule of your own: its limits, and the agreement test on it.

use smc_cli::{Check, Learner, Model, Result, Rule, Theory};

fn main() -> Result<()> {
    // +1 above 0.8 and between -0.2 and 0.5; -1 elsewhere.
    let model = Model::builder().rule(Rule::from_roots(&[-0.2, 0.5, 0.8])?).build()?;
    let theory = Theory::new(&model)?;
    println!("separable up to alpha = {:.4}", theory.alpha_msp()?);
    println!("eps_g ends at {:.4}", theory.asymptote(1.0)?.eps_g);

    for comparison in Check::new(&model, &[Learner::Soft(1.0)], &[2.0]).run()? {
        if let (Some(theory), Some(simulated)) = (comparison.theory, comparison.simulated) {
            let (name, verdict) = (comparison.observable.name(), comparison.verdict.name());
            println!("{name}: {theory:.4} in theory, {:.4} at N = 100: {verdict}", simulated.mean);
        }
    }
    Ok(())
}
