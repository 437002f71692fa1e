//! `max_deletes`, which keeps a wrong filter or a lost authorization from emptying a copy.

use std::collections::HashSet;

use super::draft::Draft;
use super::retired;
use crate::error::{Error, Result};

const LEAST_GUARDED_ROWS: usize = 1000;

/// Gives the run up if it deletes too many of the copy's `rows`, together with the marked rows that it drops. The next
/// run then reads afresh, after the cause may have been mended.
pub fn check_deletes(draft: &Draft<'_>, deleted: usize, dropped_marks: usize, rows: usize) -> Result<()> {
    let (source, state) = (draft.source, &draft.pending.state);
    let (table, most) = (&source.table.name, source.spec.keywords.max_deletes);
    // Without a key, an update looks like a delete and an insert.
    let deleted = if source.is_keyed { deleted.min(rows) } else { rows.saturating_sub(state.rows()) };
    let (deleted, rows) = (deleted + dropped_marks, rows + dropped_marks);
    if rows < LEAST_GUARDED_ROWS || deleted as f64 <= most * rows as f64 {
        return Ok(());
    }
    source.folder.close_run(state.id, &HashSet::new())?;
    let check = if dropped_marks > 0 { "deletes=\"mark\", the filter" } else { "the filter" };
    let retired = retired::advice(table).filter(|_| state.rows() == 0).map(|advice| format!(" {advice}"));
    Err(Error::extract(format!(
        "This run would delete {deleted} of the {rows} rows in the copy of {table}, which is more than max_deletes={most} \
         allows, so the copy is unchanged. Check {check}, the client and the user's authorizations. If the rows are \
         really gone, run once with max_deletes=1.{}",
        retired.unwrap_or_default()
    )))
}
