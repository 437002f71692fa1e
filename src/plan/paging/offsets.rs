//! `paging="offsets"`: paging by ROWSKIPS and ROWCOUNT.

use std::collections::{BTreeMap, BTreeSet};

use super::page_list::PageList;
use super::{Accepted, End, Limits, Paging, Reread};
use crate::error::{Error, Result};
use crate::filter::{Bound, KeyColumns, KeyRange};
use crate::plan::{Keys, PageId, Piece, Purpose, Query, Step};
use crate::schema::RowSkips;

/// ROWSKIPS is an INT4, and so is its sum with ROWCOUNT.
const LAST_ROW: usize = i32::MAX as usize;

/// The rows of a piece from `skip` to `end`, or to the piece's end.
#[derive(Debug, Clone, Copy)]
struct Span {
    piece: usize,
    skip: usize,
    end: Option<usize>,
}

#[derive(Debug, Clone, Default)]
struct Progress {
    in_flight: usize,
    has_full_page: bool,
    /// The piece has no more rows than this, since a window came back short.
    end: Option<usize>,
}

/// Cuts each piece into consecutive windows. SAP walks all earlier rows again for each window, so its work grows
/// with the square of the rows. An insert or a delete shifts the windows, so erpl uses this only when the user asks
/// for it.
pub struct Offsets {
    columns: KeyColumns,
    pieces: Vec<(Piece, Progress)>,
    spans: PageList<Span>,
    /// By piece and first row.
    waiting: BTreeMap<(usize, usize), PageId>,
    in_flight: BTreeSet<PageId>,
}

/// SAP requires ROWSKIPS to be a multiple of ROWCOUNT. Returns the least such count that covers `wanted`, or else
/// the greatest up to `most`.
fn row_count(skip: usize, wanted: usize, most: usize) -> usize {
    let wanted = wanted.min(most);
    (wanted..=most).chain((1..wanted).rev()).find(|&count| skip.is_multiple_of(count)).unwrap_or(1)
}

impl Offsets {
    pub fn new(pieces: Vec<Piece>, columns: KeyColumns) -> Self {
        Self {
            columns,
            spans: PageList::new((0..pieces.len()).map(|piece| Span { piece, skip: 0, end: None })),
            waiting: (0..pieces.len()).map(|piece| ((piece, 0), piece)).collect(),
            pieces: pieces.into_iter().map(|piece| (piece, Progress::default())).collect(),
            in_flight: BTreeSet::new(),
        }
    }

    fn mark_answered(&mut self, id: PageId) -> Span {
        let span = self.spans[id];
        self.pieces[span.piece].1.in_flight -= usize::from(self.in_flight.remove(&id));
        span
    }

    fn queue(&mut self, id: PageId) {
        let span = self.spans[id];
        self.waiting.insert((span.piece, span.skip), id);
    }

    /// The query for a page's other column groups. A key range costs SAP less than the window, and finds the same
    /// rows even after inserts and deletes.
    fn later_groups(&self, query: &Query, keys: &dyn Keys) -> (Query, End) {
        let rows = keys.rows();
        if rows > 0 && self.columns.unique && !self.columns.fields.is_empty() {
            let (first, last) = (keys.key(0), keys.key(rows - 1));
            if self.columns.is_writable(&first) && self.columns.is_writable(&last) {
                let range =
                    KeyRange { low: Some(Bound::before(first)), high: Some(Bound::after(last.clone())) };
                let window = RowSkips::first(query.window.count());
                return (Query::new(Piece { range, ..query.piece }, window), End::Key(last));
            }
        }
        (query.clone(), End::Window)
    }
}

impl Paging for Offsets {
    fn next(&mut self, limits: &Limits) -> Result<Option<Step>> {
        // Until a piece's first window has come back full, its second may well be empty. So other pieces go first.
        let promising =
            |piece: usize| self.pieces[piece].1.in_flight == 0 || self.pieces[piece].1.has_full_page;
        let choice =
            self.waiting.iter().find(|((piece, _), _)| promising(*piece)).or(self.waiting.first_key_value());
        let Some((&place, &id)) = choice.filter(|_| limits.rows_to_request > 0) else { return Ok(None) };
        let span = self.spans[id];
        let left = span.end.unwrap_or(LAST_ROW) - span.skip;
        let count = row_count(span.skip, limits.rows_to_request, limits.rows.min(left));
        let Some(window) = RowSkips::new(span.skip, count) else {
            // The table may still end in a window that is in flight.
            if self.pieces[span.piece].1.in_flight > 0 {
                return Ok(None);
            }
            return Err(Error::config(format!(
                "Paging by offsets cannot pass row {LAST_ROW}, because ROWSKIPS is an INT4. Use paging=\"keys\", or read with several filters."
            )));
        };
        if count > limits.rows_that_fit {
            return Ok(None);
        }
        self.waiting.remove(&place);
        let end = span.skip + count;
        self.spans[id].end = Some(end);
        if span.end != Some(end) {
            let rest = self.spans.insert_after(id, Span { skip: end, ..span });
            self.queue(rest);
        }
        self.in_flight.insert(id);
        let (piece, progress) = &mut self.pieces[span.piece];
        progress.in_flight += 1;
        Ok(Some(Step { id, purpose: Purpose::Read(0), query: Query::new(piece.clone(), window) }))
    }

    fn on_reply(&mut self, step: &Step, keys: &dyn Keys, _: &Limits) -> Result<Option<Accepted>> {
        let span = self.mark_answered(step.id);
        let progress = &mut self.pieces[span.piece].1;
        if keys.rows() == step.query.window.count() {
            progress.has_full_page = true;
        } else {
            progress.end = Some(progress.end.unwrap_or(usize::MAX).min(span.skip + keys.rows()));
            for (_, id) in self.waiting.extract_if((span.piece, span.skip)..(span.piece + 1, 0), |_, _| true)
            {
                self.spans.forget(id);
            }
        }
        let ((query, end), rows) = (self.later_groups(&step.query, keys), keys.rows());
        Ok(Some(Accepted {
            rows,
            reread: Some(Reread { query, end, rows, can_name_keys: self.columns.unique }),
        }))
    }

    fn restart(&mut self, id: PageId) {
        let span = self.mark_answered(id);
        if self.pieces[span.piece].1.end.is_none_or(|end| span.skip < end) {
            self.queue(id);
        }
    }

    fn forget(&mut self, id: PageId) {
        self.spans.forget(id);
    }

    fn is_idle(&self) -> bool {
        self.waiting.is_empty()
    }

    fn is_past_the_end(&self, id: PageId) -> bool {
        let span = self.spans[id];
        self.pieces[span.piece].1.end.is_some_and(|end| span.skip >= end)
    }

    fn order(&self) -> Vec<PageId> {
        self.spans.order().collect()
    }

    fn unread(&self) -> Option<Vec<Piece>> {
        None
    }
}
