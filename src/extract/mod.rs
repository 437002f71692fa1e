//! Tables into Parquet files, so that a run can stop at any instant and go on from there.
//!
//! A [`Job`] takes many tables under one cap. For each, `table` tells the story of one run, `ledger` knows where
//! everything lies and in which order it is written, and `state` is the stored format.

mod copy;
mod job;
mod lease;
mod ledger;
mod name;
mod order;
mod report;
mod request;
mod s3;
pub mod state;
mod store;
mod table;
mod verify;
pub mod watermark;
mod writer;

pub use job::Job;
pub use report::Status;
pub use request::Request;
pub use verify::{Verdict, verify};

use crate::error::{Error, Kind};

fn failed(message: impl AsRef<str>) -> Error {
    Error::new(Kind::Extract, message)
}
