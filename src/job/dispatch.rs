//! Takes the tables of a job through its steps, several at a time.

use std::cmp::Reverse;
use std::sync::Arc;

use super::context::JobContext;
use super::sizes;
use crate::client::{ReadShare, SharedCap};
use crate::config::Partitions;
use crate::error::{Error, Kind, Result, guarded};
use crate::runtime::Monitor;
use crate::schema::Table;

/// Each table in progress has a row group in memory, and workers of its own.
const MOST_TABLES_AT_ONCE: usize = 8;

/// It lives on the job's own thread. Each item that it takes comes with its table's index.
pub struct Dispatcher<R> {
    pub context: Arc<JobContext<R>>,
    cap: Arc<SharedCap>,
    tables_at_once: usize,
}

impl<R: Send> Dispatcher<R> {
    pub(super) fn new(context: Arc<JobContext<R>>) -> Self {
        let calls = context.client.most_calls(Some(context.partitions));
        // `auto` measures the throughput of one read, which other reads would disturb.
        let is_auto = context.partitions == Partitions::Auto;
        let tables_at_once = if is_auto { 1 } else { calls.min(MOST_TABLES_AT_ONCE) };
        Self { context, cap: SharedCap::new(calls), tables_at_once }
    }

    /// Catches a forgotten path: in `erpl extract VBAK VBAP`, the table VBAP would be taken for the folder.
    pub(super) fn refuse_table_as_path(&self, name: &str) -> Result<()> {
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

    /// Puts the largest table first. `size` gives an item's table, and the rows of its last run.
    pub fn sort_by_size<T>(&self, items: &mut [(usize, T)], size: impl Fn(&T) -> (&Table, Option<usize>)) {
        if items.len() < 2 {
            return;
        }
        let JobContext { client, cancel, .. } = &*self.context;
        // Counting rows puts load on SAP, and the size of the last run is a better estimate anyway.
        let names: Vec<_> = items
            .iter()
            .map(|(_, item)| size(item))
            .filter(|(table, last_rows)| last_rows.is_none() && client.can_count(table, cancel))
            .map(|(table, _)| table.name.as_str())
            .collect();
        let counts = sizes::count(client, &names, cancel);
        items.sort_by_key(|(_, item)| {
            let (table, last_rows) = size(item);
            Reverse(last_rows.or(counts.get(&table.name).copied()))
        });
    }

    /// Runs `step` for several tables at once. The tables start, and get their share of the cap, in the order given.
    /// A table whose step fails has its error recorded, and is left out of the result.
    pub fn for_each_table<T: Send, U: Send>(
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
