//! The `smc` binary.

fn main() -> std::process::ExitCode {
    smc_cli::main()
}
