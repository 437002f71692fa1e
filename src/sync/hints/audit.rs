//! Judges the hints by the ranges that a run has read after them. A row that differed there was missed, unless it
//! has changed since the hints were read. In that case the hints name it now.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::named::Hints;
use crate::error::Result;
use crate::filter::Filter;
use crate::sync::calls::{key_filters, positions};
use crate::sync::data::digests;
use crate::sync::draft::Draft;
use crate::sync::folder::unless_damaged;
use crate::sync::format::{DataFile, Marks, State};
use crate::sync::index::{Blobs, Entry, RowKey};
use crate::sync::reread::Findings;
use crate::sync::source::{Source, key_names};

/// The most cells that are compared to name the columns.
const MOST_CELLS: usize = 1 << 20;

/// Sets `missed` and `missed_columns` in the draft's counts. `base` is the state that the run began with.
pub fn audit(hints: Hints<'_>, draft: &mut Draft<'_>, base: &State, findings: &Findings) -> Result<()> {
    let keys =
        findings.updates.iter().map(|(old, _)| &old.key).chain(&findings.hidden_inserts).cloned().collect();
    let unnamed = unnamed(hints, draft.source, &base.marks, keys)?;
    let missed: Vec<_> = findings.updates.iter().filter(|(old, _)| unnamed.contains(&old.key)).collect();
    draft.pending.counts.missed = unnamed.len();
    if missed.is_empty() {
        return Ok(());
    }
    draft.close_file()?;
    let files = [base.files.as_slice(), &draft.pending.state.files].concat();
    let examples = &missed[..missed.len().min(MOST_CELLS / draft.source.layout.values().len())];
    draft.pending.counts.missed_columns = changed_columns(draft, &files, examples)?;
    // The further updates are not examined, and most likely like these.
    draft.pending.counts.missed += findings.further_updates;
    Ok(())
}

/// Those of `keys` that no hint names now, and that none will name in the next run of a followed table.
fn unnamed(
    hints: Hints<'_>,
    source: &Source,
    marks: &Marks,
    mut keys: HashSet<RowKey>,
) -> Result<HashSet<RowKey>> {
    if keys.is_empty() {
        return Ok(keys);
    }
    let named = hints.named(source, marks)?;
    if let Some(recent) = named.recent {
        let recent = texts(hints, source, &keys, &key_names(&source.table), Some(recent))?;
        keys.retain(|key| !recent.contains_key(key));
    }
    for documents in named.documents {
        let own = texts(hints, source, &keys, &documents.columns, None)?;
        keys.retain(|key| own.get(key).is_some_and(|document| !documents.keys.contains(document)));
    }
    if let Some((parent, Some(state))) = hints.followed(source)? {
        let own = texts(hints, source, &keys, &key_names(&parent.table), None)?;
        let quiet = unnamed(hints, parent, &state.marks, own.values().cloned().collect())?;
        let quiet = unless_damaged(unchanged(hints, parent, &state, quiet))?.unwrap_or_default();
        keys.retain(|key| own.get(key).is_some_and(|document| quiet.contains(document)));
    }
    Ok(keys)
}

/// The texts in `columns` of the rows that have one of `keys` and meet `narrowing`.
fn texts(
    hints: Hints<'_>,
    source: &Source,
    keys: &HashSet<RowKey>,
    columns: &[String],
    narrowing: Option<Filter>,
) -> Result<HashMap<RowKey, RowKey>> {
    let (key, mut found) = (key_names(&source.table), HashMap::new());
    for filter in key_filters(&source.table, &key, keys)? {
        let filter = Filter::All([filter].into_iter().chain(narrowing.clone()).collect());
        hints.calls.read_texts(&source.table, columns, filter, &source.spec.options, |row, texts| {
            found.insert(row.project(&Vec::from_iter(0..key.len())), texts);
            Ok(())
        })?;
    }
    Ok(found)
}

/// Those of `keys` whose rows are in SAP as they are in the copy with this state.
fn unchanged(
    hints: Hints<'_>,
    source: &Source,
    state: &State,
    keys: HashSet<RowKey>,
) -> Result<HashSet<RowKey>> {
    let columns = key_names(&source.table);
    let Some(stored) = positions(&columns, &state.shape.key).filter(|_| !keys.is_empty()) else {
        return Ok(keys);
    };
    // The sum of a key's digests in SAP, less that in the copy.
    let mut balances: HashMap<_, _> = keys.iter().map(|key| (key.clone(), 0u128)).collect();
    let mut add = |key: &RowKey, digest: u128| {
        balances.entry(key.project(&stored)).and_modify(|sum| *sum = sum.wrapping_add(digest));
    };
    for filter in key_filters(&source.table, &columns, &keys)? {
        let scan = hints.calls.prepare(&source.table, source.options(Some(filter)))?;
        hints.calls.read(&scan, scan.pieces().to_vec(), |page| {
            page.keys
                .iter()
                .zip(source.layout.batch(&page.batch)?.digests())
                .for_each(|(key, digest)| add(key, digest));
            Ok(())
        })?;
    }
    let blobs = Blobs::new(&source.folder)?;
    for blob in state.segments.iter().flat_map(|segment| &segment.entries) {
        hints.calls.context.cancel.check()?;
        blobs.entries(blob)?.iter().for_each(|entry| add(&entry.key, entry.digest.wrapping_neg()));
    }
    Ok(balances.into_iter().filter(|(_, sum)| *sum == 0).map(|(key, _)| key).collect())
}

/// Finds both versions of each update in `files`, and names the columns in which they differ.
fn changed_columns(
    draft: &Draft<'_>,
    files: &[DataFile],
    updates: &[&(Entry, Entry)],
) -> Result<Vec<String>> {
    let (source, entries) = (draft.source, || updates.iter().flat_map(|(old, new)| [old, new]));
    let groups: HashSet<_> = entries().map(|entry| entry.group).collect();
    let mut cells: HashMap<_, _> = entries().map(|entry| (entry.digest, Vec::new())).collect();
    // OPTIMIZE and VACUUM may have taken a file away since the run began.
    let present = source.folder.list()?;
    let is_wanted = |file: &&DataFile| {
        present.contains_key(&file.name) && file.groups.iter().any(|it| groups.contains(it))
    };
    for file in files.iter().filter(is_wanted) {
        for batch in source.layout.read(&source.folder, file, &draft.calls.context.cancel)? {
            let batch = batch?;
            for (row, digest) in batch.digests().into_iter().enumerate() {
                let row =
                    || batch.values().iter().flat_map(|column| digests(&[column.slice(row, 1)], 1)).collect();
                cells.entry(digest).and_modify(|cells| *cells = row());
            }
        }
    }
    let mut names = BTreeSet::new();
    for (old, new) in updates {
        let columns = source.layout.values().iter().zip(cells[&old.digest].iter().zip(&cells[&new.digest]));
        names.extend(columns.filter(|(_, (old, new))| old != new).map(|(field, _)| field.name().clone()));
    }
    Ok(names.into_iter().collect())
}
