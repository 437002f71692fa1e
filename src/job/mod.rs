//! Work on several tables that runs in the background, under one cap on calls. `extract` and `sync` are such jobs.
//! A table that fails does not stop the others.
//!
//! The caller holds a [`Job`]. The job's own thread holds a [`Dispatcher`], and both see one [`JobContext`]. `R` is
//! the report that the job keeps for each table.

mod context;
mod dispatch;
mod handle;
mod request;
mod sizes;

pub use context::{JobContext, TableStatus};
pub use dispatch::Dispatcher;
pub use handle::Job;
pub use request::Request;
