//! Checks with SAP what a run has concluded from key ranges. Those were cut under the order that SAP used on earlier
//! days, and a move to another database can change that order.

use std::collections::HashSet;

use super::calls::key_filters;
use super::draft::Draft;
use super::format::{Piece, damaged};
use super::index::RowKey;
use crate::error::Result;
use crate::filter::Filter;
use crate::plan::Query;
use crate::schema::RowSkips;

/// Whether SAP, asked by key, has none of the rows that the run has deleted.
pub fn deleted_rows_are_gone(draft: &mut Draft<'_>) -> Result<bool> {
    draft.flush()?;
    let (source, columns) = (draft.source, draft.scan.key_names());
    let mut are_gone = true;
    for blob in &draft.pending.deleted {
        let keys = draft.index.blobs.entries(blob)?.into_iter().map(|entry| entry.key);
        let keys: Vec<RowKey> = keys.filter(|key| draft.index.key.is_writable(&key.texts())).collect();
        let deleted: HashSet<_> = keys.iter().collect();
        for filter in key_filters(&source.table, columns, &keys)? {
            let filter = Filter::All(source.spec.options.filter.iter().cloned().chain([filter]).collect());
            draft.calls.read_texts(&source.table, columns, filter, &source.spec.options, |key, _| {
                are_gone &= !deleted.contains(&key);
                Ok(())
            })?;
        }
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
        false => Err(damaged("SAP sorts its keys in another order than before")),
    }
}
