//! The number of rows that a run is expected to deliver. It serves only to show progress: no row depends on it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::RunPlan;
use crate::client::database_can_count;
use crate::runtime::{CancelToken, POLL_INTERVAL};
use crate::transport::Pool;

/// How long a read stands still for a count, as it does if that has taken its only call or connection.
pub const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A read is long only if it has had this many pages too. Otherwise its time may have gone into waiting.
const LEAST_PAGES: usize = 2;

#[derive(Debug)]
pub struct Total {
    expected: Option<usize>,
    max_rows: Option<usize>,
    /// The rows of the table that earlier runs have read.
    rows_before: usize,
    /// When to have the database count the table. Set only while that is still to be done.
    count_after: Option<Duration>,
}

impl Total {
    pub fn new(max_rows: Option<usize>) -> Self {
        Self { expected: max_rows, max_rows, rows_before: 0, count_after: None }
    }

    /// The estimate, for as long as `rows` stay below it. So a share of it is never 100% before the end.
    pub fn rows(&self, rows: usize, has_ended: bool) -> Option<usize> {
        let expected = self.expected?;
        if has_ended { Some(rows) } else { (rows < expected).then_some(expected) }
    }

    pub fn expect(&mut self, rows: Option<usize>) {
        self.expected = rows.map(|rows| rows.min(self.max_rows.unwrap_or(rows))).or(self.expected);
    }

    /// See [`super::Run::reads_rest_of_table`].
    pub fn use_table_size(&mut self, plan: &RunPlan, rows_before: usize, count_after: Option<Duration>) {
        let table = &plan.fetch.table;
        if self.expected == self.max_rows && plan.is_unfiltered() && database_can_count(table) {
            self.rows_before = rows_before;
            self.on_table_size(plan.client.earlier_runs.lock().count(&table.name));
            self.count_after = count_after.filter(|_| self.expected.is_none());
        }
    }

    /// Whether to count now, which is true at most once. `lend_call` makes room for that among the read's calls.
    pub fn starts_count(&mut self, now: Duration, pages: usize, lend_call: impl FnOnce() -> bool) -> bool {
        self.count_after.take_if(|after| now >= *after && pages >= LEAST_PAGES && lend_call()).is_some()
    }

    pub fn on_table_size(&mut self, rows: Option<usize>) {
        self.expect(rows.map(|rows| rows.saturating_sub(self.rows_before)));
    }
}

/// Has the database count the run's table, with no retry. `gives_up` is asked at each poll interval, with the time so far.
pub fn table_size(plan: &RunPlan, pool: &Pool, gives_up: impl Fn(Duration) -> bool + Sync) -> Option<usize> {
    let (name, cancel, started) = (plan.fetch.table.name.as_str(), &CancelToken::default(), Instant::now());
    std::thread::scope(|scope| {
        let ((_counting, ended), gives_up) = (mpsc::channel::<()>(), &gives_up);
        let watch = move || {
            while ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if gives_up(started.elapsed()) {
                    return cancel.cancel();
                }
            }
        };
        std::thread::Builder::new().name("erpl-count".to_owned()).spawn_scoped(scope, watch).ok()?;
        plan.client.count_tables(&|call| pool.call(None, call, cancel), &[name], cancel).remove(name)
    })
}
