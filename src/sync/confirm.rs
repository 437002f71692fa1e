//! Checks with SAP what a run has concluded from key ranges. Those were cut under the order that SAP used on earlier
//! days, and a move to another database can change that order.

use std::collections::HashSet;

use super::calls::key_filters;
use super::draft::Draft;
use super::format::{Piece, sorted_otherwise};
use crate::error::Result;
use crate::filter::{Filter, KeyColumns};
use crate::plan::Query;
use crate::schema::RowSkips;

/// The most deleted keys to ask for. Another order moves rows all over a table, so a sample of this size shows it.
const MOST_CONFIRMED: usize = 2048;

/// Whether SAP, asked by key, has none of the rows that the run has deleted.
pub fn deleted_rows_are_gone(draft: &mut Draft<'_>) -> Result<bool> {
    draft.flush()?;
    let (source, columns) = (draft.source, draft.scan.key_names());
    let fields = source.table.key().into_iter().map(|position| source.table.fields[position].clone());
    let whole_key = KeyColumns { fields: fields.collect(), unique: true };
    let (stride, mut keys) = (draft.pending.counts.deleted.div_ceil(MOST_CONFIRMED), HashSet::new());
    for blob in &draft.pending.deleted {
        let sample =
            draft.index.blobs.entries(blob)?.into_iter().step_by(stride.max(1)).map(|entry| entry.key);
        keys.extend(sample.filter(|key| whole_key.is_writable(&key.texts())));
    }
    let mut are_gone = true;
    for filter in key_filters(&source.table, columns, &keys)? {
        let filter = Filter::All(source.spec.options.filter.iter().cloned().chain([filter]).collect());
        draft.calls.read_texts(&source.table, columns, filter, &source.spec.options, |key, _| {
            are_gone &= !keys.contains(&key);
            Ok(())
        })?;
    }
    Ok(are_gone)
}

/// Fails if a row lies in two segments.
///
/// In any order, every row lies in some segment. It can lie in two only if a bound now sorts before the one in front
/// of it, which leaves the segment between them empty. So only around empty segments is there anything to ask: whether
/// a row lies above their upper bound and yet below their lower one.
pub fn check_ranges_are_disjoint(draft: &Draft<'_>) -> Result<()> {
    let segments = &draft.pending.state.segments;
    let neighbours =
        segments.chunk_by(|one, next| one.rows + next.rows == 0 && one.piece.part == next.piece.part);
    let inverted = neighbours.filter(|group| group[0].rows == 0).filter_map(|group| {
        let (first, last) = (group[0].piece.clone(), group[group.len() - 1].piece.clone());
        let piece = Piece { part: first.part, low: Some(last.high?), high: Some(first.low?) };
        Some(Query::new(piece.into(), RowSkips::first(1)))
    });
    match draft.calls.probe(draft.scan, inverted.collect())?.iter().all(|&rows| rows == Some(0)) {
        true => Ok(()),
        false => Err(sorted_otherwise()),
    }
}
