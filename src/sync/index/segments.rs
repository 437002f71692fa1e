//! Loads, cuts and joins the segments of an index.
//!
//! A segment's entries are in the order in which SAP returned them. A cut between two of them is therefore a guess
//! that SAP still sorts as it did. `confirm` checks that guess before a row is removed.

use std::ops::Range;

use super::blobs::Blobs;
use super::entry::Entry;
use crate::error::Result;
use crate::filter::KeyColumns;
use crate::scan::Scan;
use crate::sync::format::{Bound, Piece, Segment};

/// Reading this many rows costs SAP about half a call, so it does not pay to leave fewer out of a read.
pub const LEAST_SPAN: usize = 256;

/// A place between two entries of a segment, or one of its ends.
#[derive(Clone)]
pub struct Cut {
    /// The number of entries before it.
    pub position: usize,
    pub bound: Option<Bound>,
}

pub struct Index {
    pub blobs: Blobs,
    /// The columns of the bounds, with which each key starts.
    pub key: KeyColumns,
    /// Whether SAP returns rows in the order of a key that identifies them, so that segments can be cut.
    pub is_ordered: bool,
    /// The rows in a page, unless SAP lacks the memory.
    page_rows: usize,
}

impl Index {
    pub fn new(blobs: Blobs, scan: &Scan) -> Self {
        let (key, page) = (scan.key(), scan.largest_page());
        let is_ordered = key.sorted && key.columns.unique && !key.columns.fields.is_empty();
        Self { blobs, key: key.columns.clone(), is_ordered, page_rows: page }
    }

    /// The most rows that one call may make SAP skip. It is a little more than a page, so that a full page can take in
    /// a small neighbour. `limit` is what SAP's memory has turned out to allow.
    pub fn most_skipped(&self, limit: Option<usize>) -> usize {
        self.page_rows.saturating_add(self.page_rows / 4).min(limit.unwrap_or(usize::MAX))
    }

    pub fn page_rows(&self, limit: Option<usize>) -> usize {
        self.page_rows.min(limit.unwrap_or(usize::MAX))
    }

    pub fn load(&self, segment: &Segment) -> Result<Vec<Entry>> {
        let mut entries = segment.entries.as_ref().map_or(Ok(Vec::new()), |blob| self.blobs.entries(blob))?;
        entries.iter_mut().for_each(|entry| entry.compared = entry.compared.max(segment.compared));
        Ok(entries)
    }

    /// `compared` is for a segment without entries.
    pub fn store(&self, piece: Piece, entries: &[Entry], compared: u32) -> Result<Segment> {
        Ok(Segment {
            piece,
            rows: entries.len(),
            compared: entries.iter().map(|entry| entry.compared).min().unwrap_or(compared),
            entries: (!entries.is_empty()).then(|| self.blobs.put_entries(entries)).transpose()?,
            reread: None,
        })
    }

    /// The cut after `position` entries, if a WHERE clause can express it.
    pub fn cut(&self, piece: &Piece, entries: &[Entry], position: usize) -> Option<Cut> {
        let bound = match position {
            0 => piece.low.clone(),
            _ if position == entries.len() => piece.high.clone(),
            _ => Some(self.after(&entries[position - 1])?),
        };
        Some(Cut { position, bound })
    }

    fn after(&self, entry: &Entry) -> Option<Bound> {
        let values = Some(entry.key.texts()).filter(|key| self.is_ordered && self.key.is_writable(key))?;
        Some(Bound { values, after: true })
    }

    /// Cuts a segment so that each span of its entries lies in a segment that is scheduled for reading. The spans are
    /// in ascending order. They grow to the nearest possible cuts, and over small gaps.
    pub fn schedule_spans(
        &self,
        segment: &Segment,
        entries: &[Entry],
        spans: &[Range<usize>],
    ) -> Result<Vec<Segment>> {
        let (piece, rows) = (&segment.piece, entries.len());
        let cut = |position| self.cut(piece, entries, position);
        let mut due = Vec::<(Cut, Cut)>::new();
        for span in spans {
            if due.last().is_some_and(|(_, end)| span.end <= end.position) {
                continue;
            }
            let start = (0..=span.start).rev().find_map(cut);
            let Some((start, end)) = start.zip((span.end..=rows).find_map(cut)) else { continue };
            match due.last_mut() {
                Some((_, last)) if start.position < last.position + LEAST_SPAN.min(rows / 64 + 1) => {
                    *last = end
                }
                _ => due.push((start, end)),
            }
        }
        let mut segments = Vec::new();
        let mut from = Cut { position: 0, bound: piece.low.clone() };
        let ends = due.into_iter().flat_map(|(start, end)| [(start, false), (end, true)]);
        for (to, is_due) in ends.chain([(Cut { position: rows, bound: piece.high.clone() }, false)]) {
            if to.position > from.position {
                let piece = Piece { part: piece.part, low: from.bound, high: to.bound.clone() };
                let mut part = self.store(piece, &entries[from.position..to.position], segment.compared)?;
                if is_due {
                    part.schedule();
                }
                segments.push(part);
                from = to;
            }
        }
        Ok(segments)
    }

    /// Ends the last segment at its last key, and returns the empty segment that follows. Most tables grow there.
    pub fn cut_off_tail(&self, last: &mut Segment) -> Result<Option<Segment>> {
        let Some(bound) = self.load(last)?.last().and_then(|entry| self.after(entry)) else {
            return Ok(None);
        };
        let piece =
            Piece { part: last.piece.part, high: last.piece.high.replace(bound.clone()), low: Some(bound) };
        Ok(Some(Segment { piece, compared: last.compared, ..Segment::default() }))
    }

    /// Joins neighbours as far as they fit into one segment, which keeps the calls of the next run few.
    pub fn coalesce(&self, segments: Vec<Segment>, limit: Option<usize>) -> Result<Vec<Segment>> {
        // Without an order, a reply that fills its page is of no use, so there a segment keeps room to grow.
        let most = if self.is_ordered { self.most_skipped(limit) } else { self.page_rows(limit) / 4 * 3 };
        let mut groups = Vec::<(usize, Vec<Segment>)>::new();
        for segment in segments {
            match groups.last_mut() {
                Some((rows, group))
                    if group[0].piece.part == segment.piece.part
                        && (*rows + segment.rows <= most || segment.rows.min(*rows) == 0) =>
                {
                    *rows += segment.rows;
                    group.push(segment);
                }
                _ => groups.push((segment.rows, vec![segment])),
            }
        }
        groups.iter().map(|(_, group)| self.join(group)).collect()
    }

    fn join(&self, group: &[Segment]) -> Result<Segment> {
        let piece = Piece { high: group[group.len() - 1].piece.high.clone(), ..group[0].piece.clone() };
        match Vec::from_iter(group.iter().filter(|segment| segment.rows > 0))[..] {
            [only] => Ok(Segment { piece, ..only.clone() }),
            ref several => {
                let entries = several.iter().map(|segment| self.load(segment)).collect::<Result<Vec<_>>>()?;
                self.store(piece, &Vec::from_iter(entries.into_iter().flatten()), group[0].compared)
            }
        }
    }
}
