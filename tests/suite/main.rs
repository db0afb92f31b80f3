//! Tests that cross crates, or drive the `smc` binary as a user would.

mod agreement;
mod any_loss;
mod any_table;
mod architecture;
mod attacked_trials;
mod bad_input;
mod calibrated_trials;
mod common;
mod compatibility;
mod data_columns;
mod data_files;
mod data_layout;
mod data_runs;
mod data_theory;
mod docs;
mod extremes;
mod figures;
mod formula_parser;
mod further_models;
#[cfg(unix)]
mod long_runs;
mod no_panics;
mod own_data;
mod own_models;
mod plots;
mod raw_data;
mod reference;
mod simulate;
mod single_precision;
mod solvers;
mod sparse;
mod study;
mod sweeps;
mod theory;
