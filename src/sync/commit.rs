//! Turns a draft whose rows are all read into the next version of the Delta table.
//!
//! The data files and the state file are written first, where no reader looks. The one commit then names them all.

use std::collections::HashSet;

use super::baseline::{Baseline, adopt};
use super::data::{drop_returned, remove_rows};
use super::delta::{Commit, DeltaLog, Snapshot, schema_json};
use super::draft::Draft;
use super::format::{Changes, DataFile, State, damaged};
use super::guard::check_deletes;
use super::replace::replace_all;
use crate::error::{Error, Result};
use crate::extract::format::StampWindow;

/// A table that follows another catches up on this many of that one's runs. After more, it is read whole.
const MOST_CHANGES: usize = 40;

/// Returns the number of the new version.
pub fn commit(draft: &mut Draft<'_>, delta: &dyn DeltaLog, baseline: Baseline) -> Result<u64> {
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
        (_, _, None) => {
            let last = folder.any_state()?.filter(|last| last.id != draft.pending.state.id);
            replace_all(draft, None, last.as_ref(), &present)?
        }
        (_, last, Some(snapshot)) => replace_all(draft, Some(snapshot), last.as_ref(), &present)?,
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
    check_deletes(draft, draft.pending.counts.deleted, 0, base.rows())?;
    adopt(&mut base.files, snapshot, &source.folder, &source.layout, cancel)?;
    let files = [base.files, draft.pending.state.files.clone()].concat();
    let files = remove_rows(files, &draft.pending, &draft.index.blobs, &mut draft.writer, cancel)?;
    if draft.pending.counts.inserted == 0 {
        return Ok(files);
    }
    let is_new = |file: &DataFile| file.groups.iter().any(|&group| group > base.last_group);
    drop_returned(files, is_new, &source.identity, &mut draft.writer, cancel)
}

fn next_state(draft: &Draft<'_>, files: Vec<DataFile>) -> State {
    let pending = &draft.pending;
    let mut state = State { files, ..pending.state.clone() };
    state.page_rows = draft.calls.page_rows();
    state.marks.stamps = pending.window.stamps.iter().map(StampWindow::mark).collect();
    match pending.base.zip(pending.changed.clone()) {
        Some((after, keys)) => state.changes.push(Changes { after, keys }),
        None => state.changes.clear(),
    }
    state.changes.drain(..state.changes.len().saturating_sub(MOST_CHANGES));
    state
}
