//! Finds the key ranges in which rows were inserted or deleted, without transferring those ranges.
//!
//! SAP cannot count, but it can skip. If the index has 32,768 rows in a range, one call skips 32,760 and asks for 12.
//! Eight must come back. Seven would mean one row fewer. A range that fails is halved, and so on, until the part that
//! fails is small enough to read.

use std::ops::Range;

use super::draft::Draft;
use super::format::Piece;
use super::index::{Cut, LEAST_SPAN};
use crate::error::Result;
use crate::plan::Query;
use crate::schema::RowSkips;

/// A call tells the exact count if that is less than its margin from the expected one. The first check of a segment
/// has a narrow margin, since nearly all pass and the rows of the reply are wasted.
const MARGIN: usize = 4;
const WIDE_MARGIN: usize = 48;
/// Narrowing down to one inserted or deleted row costs SAP about as much as reading this many rows.
const ROWS_PER_CHANGE: usize = 800;

/// A segment whose count is wrong.
struct Suspect {
    position: usize,
    part: usize,
    cuts: Vec<Cut>,
    /// The spans of entries that must be read.
    found: Vec<Range<usize>>,
}

/// The rows between two cuts of a suspect, and how many SAP has there if that is known.
#[derive(Clone, Copy)]
struct Span {
    suspect: usize,
    start: usize,
    end: usize,
    count: Option<usize>,
}

/// Schedules the rows whose count differs in SAP, among the segments that this run has neither read nor scheduled.
pub fn schedule_miscounted(draft: &mut Draft<'_>) -> Result<()> {
    let segments = &draft.pending.state.segments;
    let is_unchecked = |&at: &usize| segments[at].compared < draft.run() && segments[at].reread.is_none();
    let unchecked: Vec<_> = (0..segments.len()).filter(is_unchecked).collect();
    let counts =
        count(draft, unchecked.iter().map(|&at| (segments[at].piece.clone(), segments[at].rows, MARGIN)))?;
    let (mut suspects, mut spans) = (Vec::new(), Vec::new());
    for (position, count) in
        unchecked.into_iter().zip(counts).filter(|&(at, count)| count != Some(segments[at].rows))
    {
        let (piece, entries) = (&segments[position].piece, draft.index.load(&segments[position])?);
        let positions = (0..entries.len()).step_by(LEAST_SPAN).chain([entries.len()]);
        let cuts: Vec<_> = positions.filter_map(|at| draft.index.cut(piece, &entries, at)).collect();
        spans.push(Span { suspect: suspects.len(), start: 0, end: cuts.len() - 1, count });
        suspects.push(Suspect { position, part: piece.part, cuts, found: Vec::new() });
    }
    while !spans.is_empty() {
        spans = halve(draft, &mut suspects, spans)?;
    }

    let mut parts: Vec<_> = draft.pending.state.segments.drain(..).map(|segment| vec![segment]).collect();
    for Suspect { position, mut found, .. } in suspects {
        let segment = &mut parts[position][0];
        found.sort_by_key(|span| span.start);
        if found.iter().map(Range::len).sum::<usize>() == segment.rows {
            segment.schedule();
        } else if !found.is_empty() {
            parts[position] = draft.index.schedule_spans(segment, &draft.index.load(segment)?, &found)?;
        }
    }
    draft.pending.state.segments.extend(parts.into_iter().flatten());
    Ok(())
}

/// Takes spans whose count is wrong, and returns the halves of which that is true. Those that are cheaper to read than
/// to narrow down go to `found`.
fn halve(draft: &Draft<'_>, suspects: &mut [Suspect], spans: Vec<Span>) -> Result<Vec<Span>> {
    let mut halves = Vec::new();
    for span in spans {
        let suspect = &mut suspects[span.suspect];
        if span.end - span.start <= 1 || suspect.entries(span).len() <= 2 * LEAST_SPAN {
            suspect.found.push(suspect.entries(span));
        } else {
            let middle = span.start.midpoint(span.end);
            halves.push((span.count, Span { end: middle, ..span }, Span { start: middle, ..span }));
        }
    }
    // If the count of the whole is known, that of the upper half follows from that of the lower.
    let asked = halves.iter().flat_map(|&(whole, lower, upper)| {
        let (suspect, rows) =
            (&suspects[lower.suspect], |span: Span| suspects[span.suspect].entries(span).len());
        let is_near = whole.is_some_and(|whole| whole.abs_diff(rows(lower) + rows(upper)) < MARGIN);
        let margin = if is_near { MARGIN } else { WIDE_MARGIN };
        [Some(lower), whole.is_none().then_some(upper)]
            .into_iter()
            .flatten()
            .map(move |span| (suspect.piece(span), rows(span), margin))
    });
    let (mut counts, mut wrong) = (count(draft, asked)?.into_iter(), Vec::new());
    let most_skipped = draft.index.most_skipped(draft.calls.page_rows());
    for (whole, mut lower, mut upper) in halves {
        lower.count = counts.next().flatten();
        upper.count = match whole {
            Some(whole) => lower.count.and_then(|lower| whole.checked_sub(lower)),
            None => counts.next().flatten(),
        };
        let suspect = &mut suspects[lower.suspect];
        let changes = [lower, upper]
            .map(|span| span.count.map_or(WIDE_MARGIN, |it| it.abs_diff(suspect.entries(span).len())));
        for (span, own) in [lower, upper].into_iter().zip(changes).filter(|(_, own)| *own > 0) {
            // Changes in one half alone may all be at one place, however many they are.
            let (entries, are_scattered) = (suspect.entries(span), !changes.contains(&0));
            match are_scattered && entries.len() <= most_skipped.min(own * ROWS_PER_CHANGE) {
                true => suspect.found.push(entries),
                false => wrong.push(span),
            }
        }
    }
    Ok(wrong)
}

impl Suspect {
    fn entries(&self, span: Span) -> Range<usize> {
        self.cuts[span.start].position..self.cuts[span.end].position
    }

    fn piece(&self, span: Span) -> Piece {
        Piece {
            part: self.part,
            low: self.cuts[span.start].bound.clone(),
            high: self.cuts[span.end].bound.clone(),
        }
    }
}

/// The rows that SAP has in each range, if they are within the margin of the expected number.
fn count(
    draft: &Draft<'_>,
    ranges: impl Iterator<Item = (Piece, usize, usize)>,
) -> Result<Vec<Option<usize>>> {
    let most_skipped = draft.index.most_skipped(draft.calls.page_rows());
    let query = |(piece, rows, margin): (Piece, usize, usize)| {
        Some(Query::new(piece.into(), window(rows, margin).filter(|_| rows <= most_skipped)?))
    };
    let queries: Vec<_> = ranges.map(query).collect();
    let mut replies = draft.calls.probe(draft.scan, queries.iter().flatten().cloned().collect())?.into_iter();
    let count = |query: Option<Query>| {
        let (window, rows) = (query?.window, replies.next()??);
        (rows < window.count() && (rows > 0 || window.skip() == 0)).then_some(window.skip() + rows)
    };
    Ok(queries.into_iter().map(count).collect())
}

/// A small window with the last of `rows` rows well inside it. SAP wants ROWSKIPS to be a multiple of ROWCOUNT.
fn window(rows: usize, margin: usize) -> Option<RowSkips> {
    let fits = |&count: &usize| (rows < count || rows % count >= margin) && count - rows % count >= margin;
    let count = (2 * margin..).find(fits)?;
    RowSkips::new(rows - rows % count, count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_small_and_aligned_and_holds_the_last_row_and_room_for_more() {
        for rows in 0..100_000 {
            let (skip, count) = window(rows, MARGIN).map(|it| (it.skip(), it.count())).unwrap();
            assert!(count <= 64 && skip % count == 0, "{rows}");
            assert!((skip == 0 || skip < rows) && rows < skip + count, "{rows}");
        }
    }
}
