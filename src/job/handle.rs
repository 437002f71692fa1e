//! The caller's side of a job.

use std::sync::Arc;
use std::time::Duration;

use super::context::{JobContext, JobStatus, TableStatus};
use super::dispatch::Dispatcher;
use super::request::Request;
use crate::client::Client;
use crate::error::{Error, Kind, Result, guarded};
use crate::runtime::{CancelToken, Monitor};
use crate::store::Store;

/// A handle on a job that runs in the background. The caller polls it with [`Self::wait`]. Dropping it cancels the
/// work.
///
/// A job takes one thread, and one more for each table in progress, beside the workers of the reads.
pub struct Job<R>(Arc<JobContext<R>>);

impl<R: Clone + Default + Send + 'static> Job<R> {
    /// Opens the store and does `work`, on a thread of its own.
    pub fn start(
        client: Arc<Client>,
        request: Request,
        names: impl IntoIterator<Item = String>,
        work: impl FnOnce(&Dispatcher<R>, Arc<Store>) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let Request { location, possible_table_name, limits, first_checkpoint, count_after } = request;
        let mut tables: Vec<TableStatus<R>> = Vec::new();
        for table in names {
            if tables.iter().any(|status| status.table == table) {
                return Err(Error::config(format!("Table {table} is named twice. Name each table once.")));
            }
            tables.push(TableStatus { table, ..TableStatus::default() });
        }
        let context = Arc::new(JobContext {
            cancel: CancelToken::default(),
            first_checkpoint,
            count_after,
            partitions: limits.partitions.unwrap_or(client.config.partitions),
            fetch_size: limits.fetch_size.unwrap_or(client.config.fetch_size),
            status: Monitor::new(JobStatus { tables, warnings: Vec::new(), end: None }),
            client,
        });
        let dispatcher = Dispatcher::new(context.clone());
        let run = move || {
            let end = guarded(|| {
                possible_table_name.map_or(Ok(()), |name| dispatcher.refuse_table_as_path(&name))?;
                work(&dispatcher, Arc::new(Store::open(&location, true, &dispatcher.context.cancel)?))
            });
            dispatcher.context.status.update(|status| status.end = Some(end));
        };
        std::thread::Builder::new().name("erpl-job".to_owned()).spawn(run).map_err(Error::no_thread)?;
        Ok(Self(context))
    }

    /// Waits at most `limit`, and returns whether the job has ended. An error here concerns the whole job. The
    /// error of a single table is in [`Self::tables`].
    pub fn wait(&self, limit: Duration) -> Result<bool> {
        let mut status = self.0.status.lock();
        if status.end.is_none() {
            status = self.0.status.wait(status, limit);
        }
        match &status.end {
            Some(Err(error)) if error.kind != Kind::Cancelled => Err(error.clone()),
            end => Ok(end.is_some()),
        }
    }

    /// The status of each table, in the order in which the request named them.
    pub fn tables(&self) -> Vec<TableStatus<R>> {
        self.0.status.lock().tables.clone()
    }

    /// Takes the warnings that have come since the last call.
    pub fn warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.0.status.lock().warnings)
    }

    /// Cancels the calls in flight. The job ends once the rows that were already read are stored.
    pub fn cancel(&self) {
        self.0.cancel.cancel();
    }
}

impl<R> Drop for Job<R> {
    fn drop(&mut self) {
        self.0.cancel.cancel();
    }
}
