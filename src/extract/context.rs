//! What the tables of one job share: the client, the limits, and the place where they report their progress.

use std::sync::Arc;
use std::time::Duration;

use super::format::RunState;
use super::report::TableStatus;
use crate::client::Client;
use crate::config::Partitions;
use crate::error::Result;
use crate::runtime::{CancelToken, Monitor};

/// The threads of a job write their progress here, and the caller's thread reads it.
pub struct JobContext {
    pub client: Arc<Client>,
    pub cancel: CancelToken,
    /// The time from the start of a read to its first checkpoint.
    pub first_checkpoint: Duration,
    /// The most calls in flight, for all tables together.
    pub partitions: Partitions,
    /// The most bytes in flight, for all tables together.
    pub fetch_size: usize,
    pub status: Monitor<JobStatus>,
}

#[derive(Default)]
pub struct JobStatus {
    /// In the order in which the caller named the tables. A table's position here is its `index` elsewhere.
    pub tables: Vec<TableStatus>,
    pub warnings: Vec<String>,
    /// `None` while the job runs.
    pub end: Option<Result<()>>,
}

impl JobContext {
    pub fn update_table(&self, index: usize, change: impl FnOnce(&mut TableStatus)) {
        change(&mut self.status.lock().tables[index]);
    }

    pub fn warn(&self, text: String) {
        self.status.lock().warnings.push(text);
    }

    pub fn warn_of_restart(&self, run: &RunState, why: &str) {
        self.warn(format!("The {run} starts again from its first row: {why}."));
    }
}
