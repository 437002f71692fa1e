//! Tables into Parquet files, so that a run can stop at any instant and go on from there, and back out of them.
//!
//! A [`Job`] takes many tables under one cap, and `table` does one run of each. `run_store` knows where a run's files
//! lie and in which order they are written. `history` finds the stored runs that add up to a table, `start` decides
//! from that where the next run begins, and `current` merges them.

mod attempt;
mod changed_keys;
mod context;
mod copy;
mod current;
pub mod format;
mod history;
mod integrity;
mod job;
mod name;
mod order;
mod publish;
mod read;
mod reader;
mod report;
mod run_store;
mod spec;
pub mod stamp;
mod start;
mod superseded;
mod table;
mod verify;
pub mod watermark;
mod writer;

pub use current::CurrentRows;
pub use job::Job;
pub use report::{Report, TableStatus};
pub use spec::{Request, TableSpec};
pub use verify::{Verification, verify};
