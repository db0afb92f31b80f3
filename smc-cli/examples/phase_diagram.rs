//! A sweep of two parameters, which needs none of the default features.

use smc_cli::study::{Arguments, Command, Study};

fn main() -> smc_cli::Result<()> {
    let arguments =
        Arguments::new().with("rule", "wedge").with("delta", "0.1:2:40").with("alpha", "log:0.1:100:40");
    let table = Study::new(Command::Theory, arguments)?.run()?;
    for row in table.rows().filter(|row| row.number("alpha") == Some(100.0)).step_by(5) {
        println!("{:24} eps_g = {}", row.cell("rule").to_string(), row.cell("eps_g"));
    }
    Ok(())
}
