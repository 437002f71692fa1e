//! Reads the rows that the hints name, and puts them into the copy.
//!
//! Only SAP can tell in which segment a key lies. So the rows wait in a temporary file, while one pass over the index
//! finds their old entries. Most new rows have none, and are left for the count of their range to find.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufWriter, Seek};

use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;

use super::named::Named;
use crate::error::{Error, Result};
use crate::extract::stamp;
use crate::filter::Filter;
use crate::plan::Piece;
use crate::sync::calls::{Page, key_filters, positions};
use crate::sync::draft::{Draft, MOST_HINTS};
use crate::sync::format::{self, Bound};
use crate::sync::index::{Entry, RowKey};
use crate::sync::reread::Findings;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Unplaced,
    Unchanged,
    Written,
}

struct HintedRow {
    key: RowKey,
    digest: u128,
    /// Whether it comes directly after the row before it in the table too, because both belong to one document.
    continues: bool,
    /// The position of the first row of its read.
    read: usize,
    outcome: Outcome,
}

struct HintedRows {
    /// In the order of the temporary file.
    rows: Vec<HintedRow>,
    /// The position of each key's latest row. Two hints can return one row twice.
    latest: HashMap<RowKey, usize>,
    file: StreamWriter<BufWriter<File>>,
}

/// Brings the named rows below `tail` up to date. A named document loses the rows that SAP no longer returns for it.
/// Returns the number of rows that have no stamp.
pub fn read_hinted_rows(
    draft: &mut Draft<'_>,
    named: Named,
    tail: Option<Bound>,
    findings: &mut Findings,
) -> Result<usize> {
    let (source, key) = (draft.source, draft.scan.key_names());
    let file = BufWriter::new(tempfile::tempfile().map_err(Error::no_temporary_file)?);
    let file = StreamWriter::try_new(file, &source.layout.schema).map_err(no_temporary_file)?;
    let mut hinted = HintedRows { rows: Vec::new(), latest: HashMap::new(), file };
    let below_tail = Piece::from(format::Piece { high: tail.clone(), ..format::Piece::default() });
    let unstamped = named.recent.map_or(Ok(0), |recent| hinted.read(draft, recent, &below_tail, None))?;
    let mut documents = Vec::<(_, HashSet<_>)>::new();
    for named in &named.documents {
        let columns = positions(&named.columns, key);
        let are_leading = |columns: &&[usize]| columns.iter().all(|&column| column < columns.len());
        let is_contiguous = draft.index.is_ordered && draft.scan.pieces().len() == 1;
        let leading = columns.as_deref().filter(are_leading).filter(|_| is_contiguous);
        let done =
            leading.zip(tail.as_ref()).map(|(columns, start)| documents_in_tail(draft, columns, start));
        let done = done.transpose()?.unwrap_or_default();
        // In order, neighbouring keys share a call, and SAP finds them close together.
        let mut keys: Vec<_> = named.keys.difference(&done).collect();
        keys.sort_by_cached_key(|key| key.texts());
        let asked: Vec<_> = keys.into_iter().cloned().collect();
        for filter in key_filters(&source.table, &named.columns, &asked)? {
            hinted.read(draft, filter, &below_tail, leading)?;
        }
        documents.extend(columns.map(|columns| (columns, HashSet::from_iter(asked))));
    }
    documents.retain(|(_, keys)| !keys.is_empty());
    if hinted.rows.is_empty() && documents.is_empty() {
        return Ok(unstamped);
    }
    let group = draft.group();
    for position in 0..draft.pending.state.segments.len() {
        hinted.update_segment(draft, position, &documents, group)?;
    }
    let unplaced =
        hinted.latest.values().map(|&row| &hinted.rows[row]).filter(|row| row.outcome == Outcome::Unplaced);
    findings.unplaced = unplaced.map(|row| row.key.clone()).collect();
    hinted.write(draft, group).map(|()| unstamped)
}

/// The documents that lie wholly after `start`, and so have been read already. `columns` lead the key.
fn documents_in_tail(draft: &Draft<'_>, columns: &[usize], start: &Bound) -> Result<HashSet<RowKey>> {
    let mut documents = HashSet::new();
    for segment in draft.pending.state.segments.iter().filter(|segment| segment.compared == draft.run()) {
        if documents.len() < MOST_HINTS {
            documents.extend(draft.index.load(segment)?.iter().map(|entry| entry.key.project(columns)));
        }
    }
    documents.remove(&RowKey::new(start.values.iter()).project(columns));
    Ok(documents)
}

impl HintedRows {
    /// Reads the rows of a filter within a range, and returns how many have no stamp. `document` are the key columns
    /// by which the filter selects whole documents.
    fn read(
        &mut self,
        draft: &mut Draft<'_>,
        filter: Filter,
        within: &Piece,
        document: Option<&[usize]>,
    ) -> Result<usize> {
        let (source, calls, mut unstamped) = (draft.source, draft.calls, 0);
        let scan = calls.prepare(&source.table, source.options(Some(filter)))?;
        if (scan.key_names(), scan.bound_columns()) != (draft.scan.key_names(), draft.scan.bound_columns()) {
            return Err(Error::filter("The hinted rows would come with another key than all rows do."));
        }
        let read = self.rows.len();
        let pieces = scan.pieces().iter().map(|piece| Piece { part: piece.part, ..within.clone() });
        calls.read(&scan, pieces.collect(), |Page { keys, batch, .. }| {
            if self.rows.len() + keys.len() > MOST_HINTS {
                return Err(Error::filter(format!("The hints name more than {MOST_HINTS} rows.")));
            }
            unstamped += stamp::observe(&source.stamps, &mut draft.pending.window, &batch);
            let (batch, mut previous) = (source.layout.batch(&batch)?, None);
            for (key, digest) in keys.into_iter().zip(batch.digests()) {
                let own = document.map(|columns| key.project(columns));
                let continues = own.is_some() && std::mem::replace(&mut previous, own.clone()) == own;
                // An unchanged row counts too: its stamp may be all that shows a change of its items.
                draft.tell_followers(&key)?;
                self.latest.insert(key.clone(), self.rows.len());
                self.rows.push(HintedRow { key, digest, continues, read, outcome: Outcome::Unplaced });
            }
            self.file.write(&batch.rows).map_err(no_temporary_file)
        })?;
        Ok(unstamped)
    }

    fn update_segment(
        &mut self,
        draft: &mut Draft<'_>,
        position: usize,
        documents: &[(Vec<usize>, HashSet<RowKey>)],
        group: u32,
    ) -> Result<()> {
        let segment = draft.pending.state.segments[position].clone();
        // The tail, which the hints have left out.
        if segment.compared == draft.run() {
            return Ok(());
        }
        let (mut entries, mut has_changed) = (Vec::with_capacity(segment.rows), false);
        // The hinted row of the last entry.
        let mut previous: Option<usize> = None;
        for mut entry in draft.index.load(&segment)? {
            let row = self.latest.get(&entry.key).copied();
            if row.is_none()
                && documents.iter().any(|(columns, keys)| keys.contains(&entry.key.project(columns)))
            {
                has_changed = true;
                draft.delete(entry)?;
                continue;
            }
            // A document's new rows after the last entry lie before this one, and so in this segment. That is
            // not sure if this row is from another read, which SAP may have deleted before the document was read.
            previous
                .take_if(|previous| row.is_some_and(|row| self.rows[row].read != self.rows[*previous].read));
            for new in previous.map_or(0..0, |previous| previous + 1..self.rows.len()) {
                let HintedRow { key, digest, continues, outcome, .. } = &mut self.rows[new];
                if !*continues
                    || *key == entry.key
                    || *outcome != Outcome::Unplaced
                    || self.latest[key] != new
                {
                    break;
                }
                entries.push(Entry { key: key.clone(), digest: *digest, group, compared: entry.compared });
                (*outcome, has_changed) = (Outcome::Written, true);
                draft.pending.counts.inserted += 1;
            }
            previous = row;
            if let Some(row) = row.map(|row| &mut self.rows[row]) {
                if row.outcome != Outcome::Unplaced {
                    return Err(format::sorted_otherwise());
                }
                row.outcome = if row.digest == entry.digest { Outcome::Unchanged } else { Outcome::Written };
                if row.outcome == Outcome::Written {
                    draft.replace(entry.clone())?;
                    (entry.digest, entry.group, has_changed) = (row.digest, group, true);
                }
            }
            entries.push(entry);
        }
        if has_changed {
            draft.pending.state.segments[position] =
                draft.index.store(segment.piece, &entries, segment.compared)?;
        }
        Ok(())
    }

    /// Copies the rows that the index now has from the temporary file into the copy.
    fn write(self, draft: &mut Draft<'_>, group: u32) -> Result<()> {
        let file = self.file.into_inner().map_err(no_temporary_file)?;
        let mut file = file.into_inner().map_err(|cause| Error::no_temporary_file(cause.into_error()))?;
        file.rewind().map_err(Error::no_temporary_file)?;
        let mut rows = self.rows.as_slice();
        for batch in StreamReader::try_new_buffered(file, None).map_err(no_temporary_file)? {
            let batch = draft.source.layout.batch(&batch.map_err(no_temporary_file)?)?;
            let own;
            (own, rows) = rows.split_at(batch.len());
            let digests = own.iter().filter(|row| row.outcome == Outcome::Written).map(|row| row.digest);
            draft.write(&batch.filter(|row| own[row].outcome == Outcome::Written)?, digests, group)?;
        }
        Ok(())
    }
}

fn no_temporary_file(cause: arrow_schema::ArrowError) -> Error {
    Error::no_temporary_file(std::io::Error::other(cause))
}
