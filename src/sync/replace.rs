//! What becomes of the old rows when a copy is made anew: how many are deleted, and which are kept as marked.

use std::collections::{BTreeMap, HashSet};

use arrow_schema::FieldRef;

use super::data::{OldRows, absent_rows, keep_as_marked};
use super::delta::Snapshot;
use super::draft::Draft;
use super::format::{DataFile, Shape, State};
use super::guard::check_deletes;
use crate::error::{Error, Kind, Result};
use crate::extract::format::TextColumns;

/// Returns the files of the new copy. `last` is the state of the old one, and `present` lists the folder.
pub fn replace_all(
    draft: &mut Draft<'_>,
    snapshot: Option<&Snapshot>,
    last: Option<&State>,
    present: &BTreeMap<String, u64>,
) -> Result<Vec<DataFile>> {
    let (source, context, state) = (draft.source, draft.calls.context, &draft.pending.state);
    let (table, rows, marks_deletes) = (&source.table.name, state.rows(), source.layout.marks_deletes());
    let own: Vec<_> = last.iter().flat_map(|last| &last.files).collect();
    let mut old = old_files(snapshot, &own);
    let lacks_marked_rows = own.iter().any(|it| {
        it.marked_rows > 0 && !present.contains_key(&it.name) && old.iter().any(|old| old.name == it.name)
    });
    old.retain(|file| present.get(&file.name) == Some(&file.bytes));
    let old: Vec<_> = old.iter().collect();
    let (identity, is_retyped) = common_identity(draft, last.map(|last| &last.shape));
    let mut found =
        absent_rows(&source.folder, &old, &Vec::from_iter(&state.files), &identity, &context.cancel)?;

    // If a key has got another form, as when a number is widened, its old values say nothing about the new ones.
    let matches_none =
        found.iter().flatten().all(|rows| rows.is_absent.count_set_bits() == rows.is_absent.len());
    if is_retyped && matches_none {
        found.iter_mut().flatten().for_each(|rows| rows.is_absent = rows.is_marked.clone());
    }
    let sum = |count: fn(&OldRows) -> usize, only_own: bool| -> usize {
        let files =
            old.iter().zip(&found).filter(|(file, _)| !only_own || own.iter().any(|it| it.name == file.name));
        files.filter_map(|(_, rows)| rows.as_ref().ok()).map(count).sum()
    };
    let deleted = |rows: &OldRows| (&rows.is_absent & &!&rows.is_marked).count_set_bits();
    let marked = sum(|rows| (&rows.is_absent & &rows.is_marked).count_set_bits(), false);
    let dropped_marks = if marks_deletes { 0 } else { marked };
    let old_rows = last
        .filter(|_| snapshot.is_some())
        .map_or(sum(|it| it.is_marked.len() - it.is_marked.count_set_bits(), false), State::rows);
    // Rows that other programs have added are not SAP's deletes, and a file that cannot be read hides its own.
    let deleted = sum(deleted, last.is_some()).max(old_rows.saturating_sub(rows)).min(old_rows);
    check_deletes(draft, deleted, dropped_marks, old_rows)?;

    let mut is_incomplete = lacks_marked_rows;
    if marks_deletes {
        let marked_at = state.marks.started.timestamp_micros();
        for (file, rows) in old.iter().zip(found) {
            let has_marked_rows = own.iter().any(|it| it.name == file.name && it.marked_rows > 0);
            let kept = match rows {
                Ok(rows) if rows.is_absent.count_set_bits() == 0 => Ok(()),
                Ok(rows) => {
                    keep_as_marked(file, &rows.is_absent, marked_at, &mut draft.writer, &context.cancel)
                }
                // The key does not fit its new type, so the rows cannot be compared.
                Err(error) if error.details.column.is_some() && !has_marked_rows => Ok(()),
                Err(error) => Err(error),
            };
            match kept {
                Err(error) if error.kind == Kind::DamagedCopy && error.details.column.is_some() => {
                    return Err(Error::extract(format!(
                        "The deleted rows of {table} cannot be kept: {error}. Sync to a new path, and keep this copy for them."
                    )));
                }
                Err(error) if error.kind == Kind::DamagedCopy => is_incomplete = true,
                other => other?,
            }
        }
    }
    if dropped_marks > 0 {
        context.warn(format!(
            "The copy of {table} loses {dropped_marks} rows that were marked as deleted, because deletes is not \"mark\". \
             Its earlier versions have them until the next VACUUM."
        ));
    } else if marks_deletes && is_incomplete {
        context.warn(format!(
            "Some deleted rows of {table} are lost, because their files are missing or damaged."
        ));
    }
    let counts = &mut draft.pending.counts;
    counts.updated = (old_rows - deleted).min(rows);
    (counts.inserted, counts.deleted) = (rows - counts.updated, deleted);
    Ok([draft.pending.state.files.clone(), draft.writer.take_files()?].concat())
}

/// The files with the old copy's rows. `own` are those of erpl's last commit.
fn old_files(snapshot: Option<&Snapshot>, own: &[&DataFile]) -> Vec<DataFile> {
    let Some(snapshot) = snapshot else {
        // The log has been deleted. SAP has all rows but these.
        return own.iter().filter(|file| file.marked_rows > 0).map(|&file| file.clone()).collect();
    };
    let names: HashSet<_> = snapshot.files.iter().map(|(name, _)| name).collect();
    if !own.is_empty() && own.iter().all(|file| names.contains(&file.name)) {
        // Any other file was appended by another program, and its rows never came from SAP.
        return own.iter().map(|&file| file.clone()).collect();
    }
    snapshot
        .files
        .iter()
        .cloned()
        .map(|(name, bytes)| DataFile { name, bytes, ..DataFile::default() })
        .collect()
}

/// The columns of the identity that the old copy has too, and whether the values of any may have another form there.
fn common_identity(draft: &Draft<'_>, old: Option<&Shape>) -> (Vec<FieldRef>, bool) {
    let (identity, new) = (&draft.source.identity, &draft.pending.state.shape);
    let Some(old) = old else { return (identity.clone(), false) };
    let form = |shape: &Shape, name: &String| {
        let is_text = match &shape.arguments.as_text {
            TextColumns::Columns(columns) => columns.contains(name),
            choice => *choice == TextColumns::All,
        };
        let column = shape.columns.iter().find(|column| column.split(' ').next() == Some(name))?;
        Some((column.clone(), is_text, shape.arguments.actual_currency))
    };
    let common: Vec<_> = identity.iter().filter(|field| form(old, field.name()).is_some()).cloned().collect();
    let is_retyped =
        common.is_empty() || common.iter().any(|it| form(old, it.name()) != form(new, it.name()));
    (if common.is_empty() { identity.clone() } else { common }, is_retyped)
}
