//! The steps of a run with hints, in their order.

use std::collections::HashSet;

use super::confirm::deleted_rows_are_gone;
use super::counts::schedule_miscounted;
use super::draft::Draft;
use super::format::{Piece, State};
use super::hints::{Hints, audit, read_hinted_rows};
use super::recheck::schedule_share;
use super::reread::{Findings, Phase, read_scheduled};
use super::source::Source;
use crate::error::{Error, Kind, Result};
use crate::plan::Query;
use crate::scan::Scan;
use crate::schema::RowSkips;

/// Finding the segment of one key takes about ten calls, and then that segment is read. For more keys than this,
/// reading all segments is no worse.
const MOST_UNPLACED: usize = 1000;

/// Why the hints of this table cannot save anything, or cannot be made exact.
pub fn obstacle(source: &Source, scan: &Scan) -> Option<&'static str> {
    if !scan.has_unique_key() || scan.key().columns.fields.is_empty() {
        Some("SAP does not confirm that its key identifies a row, or erpl cannot page by that key")
    } else if scan.has_local_filter() {
        Some(
            "its filter has a list that is too long for SAP, or an amount whose currency is in another table, so SAP cannot count its rows",
        )
    } else if source
        .layout
        .values()
        .iter()
        .all(|column| source.table.position(column.name()).is_ok_and(|at| source.table.fields[at].key))
    {
        Some("only key columns are selected")
    } else {
        None
    }
}

/// Schedules the range after the last key, where most tables grow. Reading it as a range gives its rows a segment.
pub fn schedule_tail(draft: &mut Draft<'_>) -> Result<()> {
    let segments = &mut draft.pending.state.segments;
    if let Some(last) = segments.last_mut().filter(|_| draft.scan.pieces().len() == 1)
        && let Some(mut tail) = draft.index.cut_off_tail(last)?
    {
        tail.schedule();
        segments.push(tail);
    }
    Ok(())
}

/// Brings a draft whose tail has been read up to date. Returns the reason if the whole table must be read after all.
pub fn update(hints: Hints<'_>, draft: &mut Draft<'_>, base: &State) -> Result<Option<String>> {
    match steps(hints, draft, base) {
        Err(error) if error.kind == Kind::Filter => Ok(Some(format!("Its hints cannot be used: {error}"))),
        other => other,
    }
}

fn steps(hints: Hints<'_>, draft: &mut Draft<'_>, base: &State) -> Result<Option<String>> {
    let (source, mut findings) = (draft.source, Findings::default());
    let tail = draft.pending.state.segments.iter().find(|segment| segment.compared == draft.run());
    let tail = tail.and_then(|segment| segment.piece.low.clone());
    let unstamped = read_hinted_rows(draft, hints.named(source, &base.marks)?, tail, &mut findings)?;
    advise_on_stamps(draft, unstamped);
    // A stamp that shows from here on must not move the mark past changes that the hints have not seen.
    draft.pending.window.stamps.iter_mut().for_each(|stamp| stamp.ceiling = stamp.mark().unwrap_or_default());

    schedule_share(draft, source.spec.keywords.recheck)?;
    schedule_miscounted(draft)?;
    read_scheduled(draft, Phase::AfterHints(&mut findings))?;
    schedule_unplaced(draft, &findings)?;
    read_scheduled(draft, Phase::AfterHints(&mut findings))?;

    if !deleted_rows_are_gone(draft)? {
        return Ok(Some("SAP has rows in other key ranges than before.".to_owned()));
    }
    if source.spec.keywords.recheck > 0 {
        audit(hints, draft, base, &findings)?;
    }
    let counts = &draft.pending.counts;
    if counts.missed == 0 {
        return Ok(None);
    }
    let what = match counts.missed_columns.join(", ") {
        columns if columns.is_empty() => {
            format!("missed new rows that deleted ones have hidden ({})", counts.missed)
        }
        columns => format!("missed changes ({}), in {columns}", counts.missed),
    };
    if source.spec.keywords.rereads_on_miss {
        return Ok(Some(format!("Its hints have {what}.")));
    }
    let log = &draft.calls.context.client.log;
    log.warning(format!(
        "The hints of {} have {what}. Other rows may be out of date too.",
        source.table.name
    ));
    Ok(None)
}

/// Schedules the segments of the new rows that a hint has named and no count has found, because a deleted row has
/// kept the count the same. It asks SAP in which half of the segments each key lies, until one is left.
fn schedule_unplaced(draft: &mut Draft<'_>, findings: &Findings) -> Result<()> {
    let segments = &draft.pending.state.segments;
    let bound = Vec::from_iter(0..draft.index.key.fields.len());
    let keys: HashSet<_> = findings.unplaced.iter().map(|key| key.project(&bound)).collect();
    let mut searches: Vec<_> = keys.iter().map(|key| (key.texts(), 0..segments.len())).collect();
    let is_hopeless = searches.len() > MOST_UNPLACED || draft.scan.pieces().len() > 1;
    if searches.iter().any(|(key, _)| is_hopeless || !draft.index.key.is_writable(key)) {
        return Err(Error::filter("Some new rows lie in key ranges that have lost as many."));
    }
    while searches.iter().any(|(_, among)| among.len() > 1) {
        let mut open: Vec<_> = searches.iter_mut().filter(|(_, among)| among.len() > 1).collect();
        let lower_half = |(key, among): &&mut (Vec<String>, std::ops::Range<usize>)| {
            let high = segments[among.start.midpoint(among.end)].piece.low.clone();
            let piece = Piece { high, ..segments[among.start].piece.clone() };
            Query { keys: vec![key.clone()], ..Query::new(piece.into(), RowSkips::first(1)) }
        };
        let replies = draft.calls.probe(draft.scan, open.iter().map(lower_half).collect())?;
        for ((_, among), rows) in open.iter_mut().zip(replies) {
            let middle = among.start.midpoint(among.end);
            match rows
                .ok_or_else(|| Error::filter("SAP has not answered in which key range a new row lies."))?
            {
                0 => among.start = middle,
                _ => among.end = middle,
            }
        }
    }
    searches.iter().for_each(|(_, among)| draft.pending.state.segments[among.start].schedule());
    Ok(())
}

fn advise_on_stamps(draft: &Draft<'_>, unstamped: usize) {
    if unstamped > 10 && unstamped >= draft.pending.state.rows() / 10 {
        draft.calls.context.client.log.warning(format!(
            "{unstamped} rows of {} have no stamp, so every run reads them again. Add the creation date to watermark.",
            draft.source.table.name
        ));
    }
}
