//! Turns a draft whose rows are all read into the next version of the Delta table.
//!
//! The data files and the state file are written first, where no reader looks. The one commit then names them all.

use std::collections::HashSet;

use super::baseline::{Baseline, adopt};
use super::data::{carry_over, drop_returned, remove_rows};
use super::delta::{Commit, DeltaLog, Snapshot, schema_json};
use super::draft::Draft;
use super::format::{Changes, DataFile, State, damaged};
use super::retired;
use crate::error::{Error, Result};
use crate::extract::format::StampWindow;

/// `max_deletes` holds for a copy of at least this many rows.
const LEAST_GUARDED_ROWS: usize = 1000;
/// A table that follows another catches up on this many of that one's runs. After more, it is read whole.
const MOST_CHANGES: usize = 40;

/// Returns the number of the new version. `was_written_to` tells that the old files may hold rows of other programs.
pub fn commit(
    draft: &mut Draft<'_>,
    delta: &dyn DeltaLog,
    baseline: Baseline,
    was_written_to: bool,
) -> Result<u64> {
    let folder = &draft.source.folder;
    // The reading may have taken hours, in which OPTIMIZE or VACUUM may have run.
    let snapshot = delta.snapshot(&folder.name)?;
    let last_commit = |snapshot: &Option<Snapshot>| snapshot.as_ref().and_then(|it| it.commit);
    if last_commit(&snapshot) != last_commit(&baseline.snapshot) {
        return Err(Error::storage(format!("Another process has synced {} meanwhile.", folder.location())));
    }
    let present = folder.list()?;
    if draft.pending.state.files.iter().any(|file| present.get(&file.name) != Some(&file.bytes)) {
        return Err(damaged("files of this run were deleted, as by a VACUUM that keeps no hours"));
    }
    let old_files = snapshot.iter().flat_map(|it| &it.files);
    let files = match (draft.pending.base, baseline.state, &snapshot) {
        (Some(_), Some(base), Some(snapshot)) => changed_files(draft, base, snapshot)?,
        (_, state, _) => {
            let old = old_files.clone().filter(|(name, bytes)| present.get(name) == Some(bytes));
            let old = old.cloned().map(|(name, bytes)| DataFile { name, bytes, ..DataFile::default() });
            let own_rows = state.filter(|_| was_written_to).map(|state| state.rows());
            new_files(draft, &Vec::from_iter(old), own_rows)?
        }
    };

    let mut state = next_state(draft, files);
    draft.index.blobs.save_compacted(state.blobs())?;
    let number = folder.save_state(&state)?;
    let names: HashSet<_> = state.files.iter().map(|file| file.name.as_str()).collect();
    let old_names: HashSet<_> = old_files.clone().map(|(name, _)| name.as_str()).collect();
    let added = state.files.iter().filter(|file| !old_names.contains(file.name.as_str()));
    let removed = old_files.filter(|(name, _)| !names.contains(name.as_str()));
    let commit = Commit {
        after: snapshot.as_ref().map(|snapshot| snapshot.version),
        number,
        schema: schema_json(&draft.source.layout.schema)?,
        add: added.map(|file| (file.name.clone(), file.bytes, file.rows + file.marked_rows)).collect(),
        remove: draft.pending.base.map(|_| removed.cloned().collect()),
    };
    draft.calls.context.cancel.check()?;
    draft.check_lease()?;
    let version = delta.commit(&folder.name, commit)?;

    let closed = draft.check_lease().and_then(|()| folder.close_run(state.id, &names));
    if let Err(error) = closed.and_then(|()| folder.keep_only(number, &mut state)) {
        let log = &draft.calls.context.client.log;
        log.warning(format!(
            "The copy of {} is up to date, and the next run will tidy it: {error}",
            folder.table
        ));
    }
    Ok(version)
}

/// The files of a copy that keeps its shape.
fn changed_files(draft: &mut Draft<'_>, mut base: State, snapshot: &Snapshot) -> Result<Vec<DataFile>> {
    let (source, cancel) = (draft.source, &draft.calls.context.cancel);
    check_deletes(draft, draft.pending.counts.deleted, base.rows())?;
    adopt(&mut base.files, snapshot, &source.folder, &source.layout, cancel)?;
    let files = [base.files, draft.pending.state.files.clone()].concat();
    let files = remove_rows(files, &draft.pending, &draft.index.blobs, &mut draft.writer, cancel)?;
    if draft.pending.counts.inserted == 0 {
        return Ok(files);
    }
    let is_new = |file: &DataFile| file.groups.iter().any(|&group| group > base.last_group);
    drop_returned(files, is_new, &source.identity, &mut draft.writer, cancel)
}

/// The files of a copy that is made anew. `own_rows` is the size of the old copy, if `old` has other rows too.
fn new_files(draft: &mut Draft<'_>, old: &[DataFile], own_rows: Option<usize>) -> Result<Vec<DataFile>> {
    let (source, context, state) = (draft.source, draft.calls.context, &draft.pending.state);
    let (table, rows, marked_at) = (&source.table.name, state.rows(), state.marks.started.timestamp_micros());
    let kept =
        carry_over(old, &state.files, &source.identity, marked_at, &mut draft.writer, &context.cancel)?;
    let dropped_marks = if source.layout.marks_deletes() { 0 } else { kept.marked };
    match own_rows {
        Some(own_rows) => check_deletes(draft, own_rows.saturating_sub(rows), own_rows)?,
        None => check_deletes(draft, kept.deleted + dropped_marks, kept.rows + dropped_marks)?,
    }
    match kept.damage.filter(|_| source.layout.marks_deletes()) {
        Some(error) if error.details.column.is_some() => {
            return Err(Error::extract(format!(
                "The deleted rows of {table} cannot be kept: {error}. Sync to a new path, and keep this copy for them."
            )));
        }
        Some(error) => context.warn(format!("Some deleted rows of {table} may be lost, because {error}.")),
        None if dropped_marks > 0 => context.warn(format!(
            "The copy of {table} loses {dropped_marks} rows that were marked as deleted, because deletes is not \"mark\". \
             Its earlier versions have them until the next VACUUM."
        )),
        None => {}
    }
    let counts = &mut draft.pending.counts;
    counts.updated = (kept.rows - kept.deleted).min(rows);
    (counts.inserted, counts.deleted) = (rows - counts.updated, kept.deleted);
    Ok([state.files.clone(), kept.files].concat())
}

/// Gives the run up if it deletes too many rows. The next one then reads afresh, after the cause may have been mended.
fn check_deletes(draft: &Draft<'_>, deleted: usize, rows: usize) -> Result<()> {
    let (source, state) = (draft.source, &draft.pending.state);
    let (table, most) = (&source.table.name, source.spec.keywords.max_deletes);
    if rows < LEAST_GUARDED_ROWS || deleted.min(rows) as f64 <= most * rows as f64 {
        return Ok(());
    }
    source.folder.close_run(state.id, &HashSet::new())?;
    let retired = retired::advice(table).filter(|_| state.rows() == 0).map(|advice| format!(" {advice}"));
    Err(Error::extract(format!(
        "This run would delete {deleted} of the {rows} rows in the copy of {table}, which is more than max_deletes={most} \
         allows, so the copy is unchanged. Check the filter, the client and the user's authorizations. If the rows are \
         really gone, run once with max_deletes=1.{}",
        retired.unwrap_or_default()
    )))
}

fn next_state(draft: &Draft<'_>, files: Vec<DataFile>) -> State {
    let pending = &draft.pending;
    let mut state = State { files, ..pending.state.clone() };
    state.marks.stamps = pending.window.stamps.iter().map(StampWindow::mark).collect();
    match pending.base.zip(pending.changed.clone()) {
        Some((after, keys)) => state.changes.push(Changes { after, keys }),
        None => state.changes.clear(),
    }
    state.changes.drain(..state.changes.len().saturating_sub(MOST_CHANGES));
    state
}
