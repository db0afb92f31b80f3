//! From the arguments of a front end to a validated [`Plan`], and from that to the request that a result saves.

mod arguments;
mod command;
mod draft;
mod entries;
pub mod formulas;
pub mod grid;
pub mod headings;
mod losses;
mod parameter;
mod plan;
mod reading;
mod reported;
mod request;
mod sizes;
mod sweep;
mod value;
mod variant;

pub use arguments::Arguments;
pub use command::Command;
pub use parameter::{Control, Kind, Parameter};
pub use plan::{Checked, Plan, Sampling, screen};
pub use reading::READING;
pub use reported::{Reported, measures, take_judged};
pub use request::Request;
pub use sizes::log_sizes;
pub use sweep::{Sweep, cell_of, is_value_of};
pub use value::{Examples, Measurements, Provenance, SheetRow, Value};
pub use variant::{DataModel, Method, Variant};
