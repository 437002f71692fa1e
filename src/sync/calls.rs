//! The many reads of one table's run: within the job's limits, and counted together.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use arrow_array::RecordBatch;

use super::index::RowKey;
use super::report::SyncContext;
use crate::client::ReadShare;
use crate::error::{Error, Result};
use crate::filter::{Filter, Value};
use crate::plan::{Piece, Query};
use crate::runtime::POLL_INTERVAL;
use crate::scan::{AsText, FirstCall, Options, Poll, Run, Scan, Stats, cell_text};
use crate::schema::Table;

/// The most keys in one filter, which bounds its memory.
const KEYS_PER_FILTER: usize = 50_000;

pub struct Page {
    /// The index of the piece that it was cut from.
    pub origin: usize,
    pub piece: Piece,
    pub keys: Vec<RowKey>,
    pub batch: RecordBatch,
}

pub struct Calls<'a> {
    pub context: &'a SyncContext,
    /// The table's index in the job.
    pub table: usize,
    share: Arc<ReadShare>,
    /// The statistics of the latest read, with the sums over all reads so far.
    stats: RefCell<Stats>,
    page_rows: Cell<Option<usize>>,
}

impl<'a> Calls<'a> {
    pub fn new(context: &'a SyncContext, table: usize, share: ReadShare) -> Self {
        Self { context, table, share: Arc::new(share), stats: RefCell::default(), page_rows: Cell::default() }
    }

    pub fn count(&self) -> u64 {
        self.stats.borrow().calls
    }

    /// The most rows for one call, if SAP has lacked the memory for more. That leaves a short dump, so no later read
    /// may have to find it out again.
    pub fn page_rows(&self) -> Option<usize> {
        self.page_rows.get()
    }

    pub fn limit_pages(&self, rows: Option<usize>) {
        self.page_rows.set(self.page_rows().into_iter().chain(rows).min());
    }

    pub fn prepare(&self, table: &Table, options: Options) -> Result<Scan> {
        self.context.prepare(table, options, &self.share)
    }

    /// Calls `on_poll` with each page of a placed run, and with `None` now and then. The inner result is that of the
    /// read. If that has failed, `on_poll` has still had every whole page.
    pub fn drain(
        &self,
        run: &Run,
        mut on_poll: impl FnMut(Option<Page>) -> Result<()>,
    ) -> Result<Result<()>> {
        let before = self.stats.borrow().clone();
        loop {
            if self.context.cancel.is_cancelled() {
                run.stop();
            }
            let polled = run.poll(POLL_INTERVAL);
            self.publish(&before, run.stats());
            self.limit_pages(run.memory_limit_in_sap());
            match polled {
                Ok(Poll::Page(_, batch, placement)) => {
                    let placement = placement.ok_or_else(|| Error::internal("a page has no place"))?;
                    let keys = RowKey::of_page(&placement.keys, batch.num_rows());
                    on_poll(Some(Page {
                        origin: placement.place.origin,
                        piece: placement.place.piece,
                        keys,
                        batch,
                    }))?;
                }
                Ok(Poll::Pending) => on_poll(None)?,
                end => {
                    run.warnings().into_iter().for_each(|warning| self.context.warn(warning));
                    return Ok(end.map(drop));
                }
            }
        }
    }

    fn publish(&self, before: &Stats, own: Stats) {
        let stats = Stats {
            finished: false,
            rows: before.rows + own.rows,
            calls: before.calls + own.calls,
            retries: before.retries + own.retries,
            bytes: before.bytes + own.bytes,
            seconds: before.seconds + own.seconds,
            ..own
        };
        self.context.update_table(self.table, |status| status.stats = Some(stats.clone()));
        self.stats.replace(stats);
    }

    /// Calls `sink` with each page of these pieces of a scan.
    pub fn read(
        &self,
        scan: &Scan,
        pieces: Vec<Piece>,
        mut sink: impl FnMut(Page) -> Result<()>,
    ) -> Result<()> {
        self.drain(&scan.start_placed(pieces, FirstCall::Any, self.page_rows())?, |page| {
            page.map_or(Ok(()), &mut sink)
        })?
    }

    /// Calls `sink` with the key of each row that `filter` selects, and with its texts in `columns`. `limits` gives
    /// `partitions` and the like.
    pub fn read_texts(
        &self,
        table: &Table,
        columns: &[String],
        filter: Filter,
        limits: &Options,
        mut sink: impl FnMut(RowKey, RowKey) -> Result<()>,
    ) -> Result<()> {
        let options = Options {
            table: table.name.clone(),
            columns: Some(columns.to_vec()),
            filter: Some(filter),
            as_text: AsText::All,
            ..limits.clone()
        };
        let scan = self.prepare(table, options)?;
        self.read(&scan, scan.pieces().to_vec(), |Page { keys, batch, .. }| {
            keys.into_iter().enumerate().try_for_each(|(row, key)| {
                sink(key, RowKey::new(batch.columns().iter().map(|column| cell_text(column, row))))
            })
        })
    }

    /// For each query, the number of rows that SAP returns. `None` if SAP lacked the time or the memory for it.
    pub fn probe(&self, scan: &Scan, queries: Vec<Query>) -> Result<Vec<Option<usize>>> {
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        let run = scan.start_probes(queries)?;
        self.drain(&run, |_| Ok(()))?.map(|()| run.reply_rows())
    }
}

/// Filters that together select the rows whose `columns` hold one of `keys`.
pub fn key_filters<'k>(
    table: &Table,
    columns: &'k [String],
    keys: impl IntoIterator<Item = &'k RowKey>,
) -> Result<impl Iterator<Item = Filter>> {
    let field = |name: &String| Ok(table.fields[table.position(name)?].clone());
    let (fields, mut keys) = (columns.iter().map(field).collect::<Result<Vec<_>>>()?, keys.into_iter());
    Ok(std::iter::from_fn(move || {
        let row = |key: &RowKey| {
            key.texts().into_iter().zip(&fields).map(|(text, field)| Value::of_key(field, text)).collect()
        };
        let rows: Arc<[Vec<Value>]> = keys.by_ref().take(KEYS_PER_FILTER).map(row).collect();
        let exact = (0..columns.len()).collect();
        (!rows.is_empty()).then(|| Filter::Keys { columns: columns.to_vec(), rows, exact })
    }))
}

/// The position of each of `columns` among `all`, if all are there.
pub fn positions(columns: &[String], all: &[String]) -> Option<Vec<usize>> {
    columns.iter().map(|column| all.iter().position(|name| name == column)).collect()
}
