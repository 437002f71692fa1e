//! What the tables of one job share: the client, the limits, and the place where they report their progress.

use std::sync::Arc;
use std::time::Duration;

use crate::client::{Client, ReadShare};
use crate::config::Partitions;
use crate::error::{Error, Result};
use crate::runtime::{CancelToken, Monitor};
use crate::scan::{Options, Scan, Stats};
use crate::schema::Table;

/// The longest time between checkpoints, and so the most work that a kill can lose.
const LONGEST_INTERVAL: Duration = Duration::from_secs(45);

/// The threads of a job write their progress here, and the caller's thread reads it.
pub struct JobContext<R> {
    pub client: Arc<Client>,
    pub cancel: CancelToken,
    pub(super) first_checkpoint: Duration,
    /// See [`super::Request::count_after`].
    pub count_after: Option<Duration>,
    /// The most calls in flight, for all tables together.
    pub(super) partitions: Partitions,
    /// The most bytes in flight, for all tables together.
    pub(super) fetch_size: usize,
    pub(super) status: Monitor<JobStatus<R>>,
}

pub struct JobStatus<R> {
    /// In the order in which the caller named the tables. A table's position here is its `index` elsewhere.
    pub tables: Vec<TableStatus<R>>,
    pub warnings: Vec<String>,
    /// `None` while the job runs.
    pub end: Option<Result<()>>,
}

/// A snapshot of one table's progress in a job.
#[derive(Debug, Clone, Default)]
pub struct TableStatus<R> {
    pub table: String,
    pub report: R,
    /// The live statistics of this attempt's reading. `None` until that has begun.
    pub stats: Option<Stats>,
    pub error: Option<Error>,
}

impl<R> JobContext<R> {
    pub fn update_table(&self, index: usize, change: impl FnOnce(&mut TableStatus<R>)) {
        change(&mut self.status.lock().tables[index]);
    }

    pub fn warn(&self, text: String) {
        self.status.lock().warnings.push(text);
    }

    /// When the next checkpoint is due, for a read that has run for `elapsed`. The interval is half that time, so
    /// that a long read does not leave many small files.
    pub fn next_checkpoint(&self, elapsed: Duration) -> Duration {
        elapsed + (elapsed / 2).min(LONGEST_INTERVAL).max(self.first_checkpoint)
    }

    /// Prepares a scan that stays within the job's limits, and within its table's share of them.
    pub fn prepare(&self, table: &Table, options: Options, share: &Arc<ReadShare>) -> Result<Scan> {
        let options = Options {
            partitions: options.partitions.or(Some(self.partitions)),
            fetch_size: Some(options.fetch_size.map_or(self.fetch_size, |size| size.min(self.fetch_size))),
            read_share: Some(share.clone()),
            ..options
        };
        let _permit = share.permit(&self.cancel)?;
        Scan::prepare(&self.client, table.clone(), &options, &self.cancel)
    }
}
