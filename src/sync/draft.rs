//! The next state of a copy, while a run makes it.

use std::time::Instant;

use chrono::Utc;

use super::calls::Calls;
use super::data::{Batch, FileWriter};
use super::format::{Blob, Counts, Pending};
use super::index::{Blobs, Entry, Index, RowKey};
use super::source::Source;
use crate::error::{Error, Result};
use crate::scan::Scan;
use crate::store::Lease;

/// The most rows or documents that hints may name. They are held in memory, and with more, reading all is no worse.
pub const MOST_HINTS: usize = 2_000_000;
const ENTRIES_PER_BLOB: usize = 1 << 16;

/// Every change goes through here, which keeps one thing true: the rows of the old files and the new ones, less the
/// replaced and deleted entries, are the entries of the index. Nothing that readers see changes before the commit.
pub struct Draft<'a> {
    pub source: &'a Source,
    pub calls: &'a Calls<'a>,
    /// The read of all the copy's rows.
    pub scan: &'a Scan,
    pub pending: Pending,
    pub index: Index,
    pub writer: FileWriter<'a>,
    lease: &'a Lease,
    /// The entries that are not yet in the blobs of `pending` with the same names.
    replaced: Vec<Entry>,
    deleted: Vec<Entry>,
    changed: Vec<Entry>,
    changed_keys: usize,
    /// When the calls and the time were last added to the counts, and the calls by then.
    counted: (Instant, u64),
}

impl<'a> Draft<'a> {
    pub fn new(
        source: &'a Source,
        calls: &'a Calls<'a>,
        scan: &'a Scan,
        lease: &'a Lease,
        blobs: Blobs,
        mut pending: Pending,
    ) -> Self {
        pending.state.last_group += 1;
        Self {
            writer: FileWriter::new(&source.folder, &source.layout, pending.state.id),
            index: Index::new(blobs, scan),
            replaced: Vec::new(),
            deleted: Vec::new(),
            changed: Vec::new(),
            changed_keys: 0,
            counted: (Instant::now(), calls.count()),
            source,
            calls,
            scan,
            pending,
            lease,
        }
    }

    pub fn run(&self) -> u32 {
        self.pending.state.run
    }

    /// The file group for the rows that are written next.
    pub fn group(&self) -> u32 {
        self.pending.state.last_group
    }

    pub fn write(&mut self, rows: &Batch, digests: impl IntoIterator<Item = u128>, group: u32) -> Result<()> {
        self.writer.write(rows, digests, &[group])?;
        if self.writer.is_full() { self.close_file() } else { Ok(()) }
    }

    pub fn close_file(&mut self) -> Result<()> {
        let files = self.writer.take_files()?;
        self.pending.state.last_group += files.len() as u32;
        self.pending.state.files.extend(files);
        Ok(())
    }

    /// Removes the old version of a row whose new one has been written.
    pub fn replace(&mut self, old: Entry) -> Result<()> {
        self.pending.counts.updated += 1;
        self.replaced.push(old);
        store_if(ENTRIES_PER_BLOB, &mut self.replaced, &mut self.pending.replaced, &self.index.blobs)
    }

    pub fn delete(&mut self, old: Entry) -> Result<()> {
        self.pending.counts.deleted += 1;
        self.tell_followers(&old.key)?;
        self.deleted.push(old);
        store_if(ENTRIES_PER_BLOB, &mut self.deleted, &mut self.pending.deleted, &self.index.blobs)
    }

    /// Records a key for the tables that follow this one.
    pub fn tell_followers(&mut self, key: &RowKey) -> Result<()> {
        self.changed_keys += 1;
        self.pending.changed.take_if(|_| self.changed_keys > MOST_HINTS);
        let Some(blobs) = &mut self.pending.changed else { return Ok(()) };
        self.changed.push(Entry { key: key.clone(), ..Entry::default() });
        store_if(ENTRIES_PER_BLOB, &mut self.changed, blobs, &self.index.blobs)
    }

    /// Moves all buffered entries into the blobs of `pending`.
    pub fn flush(&mut self) -> Result<()> {
        let (Pending { replaced, deleted, changed, .. }, blobs) = (&mut self.pending, &self.index.blobs);
        store_if(1, &mut self.replaced, replaced, blobs)?;
        store_if(1, &mut self.deleted, deleted, blobs)?;
        changed.as_mut().map_or(Ok(()), |changed| store_if(1, &mut self.changed, changed, blobs))
    }

    /// Makes all work so far durable, so that a later attempt can go on from here.
    pub fn checkpoint(&mut self) -> Result<()> {
        self.close_file()?;
        self.flush()?;
        self.index.blobs.save(self.pending.blobs())?;
        self.count_work();
        self.pending.was_stopped = self.calls.context.cancel.is_cancelled();
        self.pending.state.page_rows = self.calls.page_rows();
        self.pending.saved = Utc::now();
        self.check_lease()?;
        self.source.folder.save_pending(&self.pending)
    }

    /// Brings the calls and the time in the counts up to date.
    pub fn count_work(&mut self) {
        let (since, calls) = std::mem::replace(&mut self.counted, (Instant::now(), self.calls.count()));
        let counts: &mut Counts = &mut self.pending.counts;
        counts.calls += self.calls.count() - calls;
        counts.milliseconds += since.elapsed().as_millis() as u64;
    }

    pub fn check_lease(&self) -> Result<()> {
        let taken_over = || Error::storage("Another process has taken over this copy. Let that one finish.");
        self.lease.is_held()?.then_some(()).ok_or_else(taken_over)
    }
}

/// Moves the entries into a new blob, if there are at least `least`.
fn store_if(least: usize, entries: &mut Vec<Entry>, stored: &mut Vec<Blob>, blobs: &Blobs) -> Result<()> {
    if entries.len() >= least {
        stored.push(blobs.put_entries(&std::mem::take(entries))?);
    }
    Ok(())
}
