//! Runs that outlive one process: journals for resuming, and shards for clusters.

mod journal;
mod record;
mod shard;

pub use journal::Journal;
pub use record::to_json as trial_to_json;
pub use shard::{Merged, Shard, merge};
