//! Runs the tables of one extract on background threads, under one cap on calls. A table that fails does not stop
//! the others.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use super::context::{JobContext, JobStatus};
use super::format::System;
use super::order;
use super::report::TableStatus;
use super::spec::{Request, TableSpec};
use super::table::TableRun;
use crate::catalog::describe;
use crate::client::{Client, ReadShare, SharedCap};
use crate::config::Partitions;
use crate::error::{Error, Kind, Result, guarded};
use crate::runtime::{CancelToken, Monitor};
use crate::store::Store;

/// Each table in progress has a row group in memory, and workers of its own.
const MOST_TABLES_AT_ONCE: usize = 8;

/// A handle on an extract that runs in the background. The caller polls it with [`Self::wait`]. Dropping it cancels
/// the work.
///
/// A job takes one thread, and one more for each table in progress, beside the workers of the reads.
pub struct Job(Arc<JobContext>);

/// Takes the tables of a job through each step, several at a time. It lives on the job's own thread.
struct Dispatcher {
    context: Arc<JobContext>,
    cap: Arc<SharedCap>,
    tables_at_once: usize,
}

impl Job {
    pub fn start(client: Arc<Client>, request: Request) -> Result<Self> {
        let Request { path, possible_table_name, limits, tables: specs, first_checkpoint } = request;
        let mut tables: Vec<TableStatus> = Vec::new();
        for table in specs.iter().map(|spec| spec.options.table.clone()) {
            if tables.iter().any(|status| status.table == table) {
                return Err(Error::config(format!("Table {table} is named twice. Name each table once.")));
            }
            tables.push(TableStatus { table, ..TableStatus::default() });
        }
        let partitions = limits.partitions.unwrap_or(client.config.partitions);
        let calls = client.most_calls(Some(partitions));
        let context = Arc::new(JobContext {
            cancel: CancelToken::default(),
            first_checkpoint,
            partitions,
            fetch_size: limits.fetch_size.unwrap_or(client.config.fetch_size),
            status: Monitor::new(JobStatus { tables, ..JobStatus::default() }),
            client,
        });
        let dispatcher = Dispatcher {
            context: context.clone(),
            cap: SharedCap::new(calls),
            // `auto` measures the throughput of one read, which other reads would disturb.
            tables_at_once: if partitions == Partitions::Auto { 1 } else { calls.min(MOST_TABLES_AT_ONCE) },
        };
        let work = move || {
            let end = guarded(|| {
                possible_table_name.map_or(Ok(()), |name| dispatcher.refuse_table_as_path(&name))?;
                dispatcher.extract_all(&path, specs)
            });
            dispatcher.context.status.update(|status| status.end = Some(end));
        };
        std::thread::Builder::new().name("erpl-extract".to_owned()).spawn(work).map_err(Error::no_thread)?;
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
    pub fn tables(&self) -> Vec<TableStatus> {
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

impl Drop for Job {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Dispatcher {
    /// Catches a forgotten path: in `erpl extract VBAK VBAP`, the table VBAP would be taken for the folder.
    fn refuse_table_as_path(&self, name: &str) -> Result<()> {
        match self.context.client.describe(name, &self.context.cancel) {
            Ok(_) => Err(Error::config(format!(
                "The path is missing: {name} is a table in SAP. Add a folder after the tables. If you do mean a \
                 folder of that name, create it first."
            ))),
            Err(error) if matches!(error.kind, Kind::Logon | Kind::Communication | Kind::Cancelled) => {
                Err(error)
            }
            Err(_) => Ok(()),
        }
    }

    /// Skips the finished runs, describes the other tables, and extracts them, the largest first.
    fn extract_all(&self, path: &str, specs: Vec<TableSpec>) -> Result<()> {
        let JobContext { client, cancel, .. } = &*self.context;
        let store = Arc::new(Store::open(path, true, cancel)?);
        let specs = specs.into_iter().enumerate().collect();
        let runs =
            self.for_each_table(specs, |index, spec, _| TableRun::find(&self.context, index, &store, spec))?;
        let runs: Vec<_> = runs.into_iter().filter_map(|(index, run)| Some((index, run?))).collect();
        if runs.is_empty() {
            return Ok(());
        }
        let system = System { id: client.system(cancel)?.id, name: client.config.system_name() };
        let mut runs = self.for_each_table(runs, |_, run, share| {
            let _permit = share.permit(cancel)?;
            Ok((describe(client, &run.dir.runs.table, &cancel.with_outage_retries())?, run))
        })?;
        if runs.len() > 1 {
            // Counting rows puts load on SAP, and the size of the last run is a better estimate anyway.
            let unknown = runs.iter().filter(|(_, (_, run))| run.last_rows.is_none());
            let names: Vec<_> = unknown
                .filter(|(_, (table, _))| client.can_count(table, cancel))
                .map(|(_, (table, _))| table.name.as_str())
                .collect();
            let counts = order::count(client, &names, cancel);
            runs.sort_by_key(|(_, (table, run))| Reverse(run.last_rows.or(counts.get(&table.name).copied())));
        }
        self.for_each_table(runs, |_, (table, run), share| run.finish(table, &system, share)).map(drop)
    }

    /// Runs `step` for several tables at once. Each item comes with its table's index. The tables start, and get
    /// their share of the cap, in the order given. A table whose step fails has its error recorded, and is left out
    /// of the result.
    fn for_each_table<T: Send, U: Send>(
        &self,
        items: Vec<(usize, T)>,
        step: impl Fn(usize, T, ReadShare) -> Result<U> + Sync,
    ) -> Result<Vec<(usize, U)>> {
        let threads = self.tables_at_once.min(items.len());
        let (queue, done) = (Monitor::new(items.into_iter()), Monitor::new(Vec::new()));
        let next = || queue.update(|queue| Some((queue.next()?, self.cap.share())));
        let worker = || {
            while let Some(((index, item), share)) = next() {
                match guarded(|| step(index, item, share)) {
                    Ok(result) => done.lock().push((index, result)),
                    Err(error) if error.kind == Kind::Cancelled => {}
                    Err(error) => self
                        .context
                        .update_table(index, |status| status.error = Some(error.on_table(&status.table))),
                }
            }
        };
        std::thread::scope(|scope| {
            let thread = || std::thread::Builder::new().name("erpl-table".to_owned());
            (0..threads)
                .try_for_each(|_| thread().spawn_scoped(scope, worker).map(drop).map_err(Error::no_thread))
        })?;
        let mut done = std::mem::take(&mut *done.lock());
        done.sort_by_key(|(index, _)| *index);
        Ok(done)
    }
}
