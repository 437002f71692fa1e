//! Paging by key ranges, so that SAP's work grows with the rows and not with their square.
//!
//! The read starts as one open range. A worker first **hops** past the run of similar keys that it is in,
//! then **scouts** for the key one page ahead, each time cutting off the rest for other workers, and then
//! **reads**. Every bound is one that the server has shown to lie inside the range that it cuts: a key that it
//! returned from there, or the start of one with a row on either side. So the ranges tile the table in any
//! collation, and keys are only ever tested for equality here.

use std::collections::VecDeque;

use super::chain::Chain;
use super::hops::Hops;
use super::{Accepted, End, Keys, Pace, PageId, Paging, Piece, Purpose, Query, Reread, Step, guess};
use crate::dictionary::RowSkips;
use crate::error::{Error, Result};
use crate::filter::{Bound, Key, KeyColumns, KeyRange};

/// What is known about a read before its first call.
#[derive(Debug, Clone, Default)]
pub struct Terrain {
    pub columns: KeyColumns,
    /// Whether replies come in key order.
    pub sorted: bool,
    /// Whether SAP refuses ROWSKIPS, as a function with GET_SORTED does when that cannot be set.
    pub refuses_skips: bool,
    /// Whether SAP may have to look at many rows to find few.
    pub filtered: bool,
    /// Whether to work from the left, rather than on the range that has waited longest.
    pub leftmost: bool,
    /// The parts of the filter whose keys may be NULL, and so lie in no range. They ascend.
    pub uncut: Vec<usize>,
}

/// Why a cut is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cause {
    Hop,
    Scout,
    /// A full reply had no key at which to go on.
    Overflow {
        rows: usize,
    },
}

#[derive(Debug, Clone, Default)]
enum Stage {
    #[default]
    Start,
    Read,
    /// The start of a key becomes a bound once a row has been seen on each of these sides.
    Verify {
        bound: Bound,
        sides: Vec<KeyRange>,
        cause: Cause,
    },
}

#[derive(Debug, Clone, Default)]
struct Range {
    piece: Piece,
    stage: Stage,
    /// The key a page before this range. What it shares with the range's start tells how far to hop.
    previous: Option<Key>,
    depth: usize,
    /// A guess past which a filter matched no row. Further hops stop there, or each would search it all again.
    barren: Option<Bound>,
    /// Keys here are mostly unwritable, so a read would likely be wasted without a scout.
    blind: bool,
    /// A larger page, for rows that no literal tells apart.
    rows: Option<usize>,
}

pub struct KeyRanges {
    terrain: Terrain,
    ranges: Chain<Range>,
    /// Ranges on which work has begun.
    begun: VecDeque<PageId>,
    waiting: VecDeque<PageId>,
    hops: Hops,
}

impl KeyRanges {
    pub fn new(pieces: Vec<Piece>, terrain: Terrain) -> Self {
        // A scout that finds less than a page has made SAP search the table twice.
        let stage = if terrain.filtered { Stage::Read } else { Stage::Start };
        let waiting = (0..pieces.len()).collect();
        let ranges = Chain::new(pieces.into_iter().map(|piece| Range {
            piece,
            stage: stage.clone(),
            ..Range::default()
        }));
        Self { terrain, ranges, begun: VecDeque::new(), waiting, hops: Hops::default() }
    }

    pub(super) fn pieces(&self) -> impl Iterator<Item = (PageId, &Piece)> {
        self.ranges.live().map(|(id, range)| (id, &range.piece))
    }

    /// Starts a range over, with a page of its own size or else the usual one.
    pub(super) fn restart(&mut self, id: PageId, rows: Option<usize>) {
        let range = &mut self.ranges[id];
        (range.stage, range.rows) = (Stage::Start, rows);
        self.begun.push_front(id);
    }

    /// Whether a range can end right after a key. Otherwise it ends before one, whose rows are read again.
    fn is_exact(&self) -> bool {
        self.terrain.sorted && self.terrain.columns.unique
    }

    fn can_cut(&self, id: PageId) -> bool {
        !self.terrain.columns.fields.is_empty()
            && self.terrain.uncut.binary_search(&self.ranges[id].piece.part).is_err()
    }

    fn page_rows(&self, id: PageId, pace: &Pace) -> usize {
        let spare = usize::from(!self.is_exact());
        let rows =
            if pace.unclaimed == pace.enough { pace.unclaimed } else { pace.unclaimed.saturating_add(spare) };
        self.ranges[id].rows.unwrap_or(rows.min(pace.rows.max(1 + spare)))
    }

    fn step(&self, id: PageId, purpose: Purpose, within: KeyRange, window: RowSkips) -> Step {
        Step { id, purpose, query: Query { within, ..Query::new(self.ranges[id].piece.clone(), window) } }
    }

    fn hop(&mut self, id: PageId) -> Option<Step> {
        let (range, columns) = (&mut self.ranges[id], &self.terrain.columns);
        let previous = range.previous.as_ref().filter(|_| self.hops.can_afford())?;
        let low = &range.piece.range.low.as_ref()?.values;
        let (depth, guess) = (range.depth..guess::common(columns, previous, low))
            .filter_map(|depth| Some((depth, guess::past(columns, low, depth)?)))
            .find(|(_, guess)| self.hops.is_promising(guess))?;
        range.depth = depth;
        self.hops.spend();
        let within = KeyRange { low: Some(guess), high: range.barren.clone() };
        Some(self.step(id, Purpose::Probe, within, RowSkips::first(1)))
    }

    fn land(&mut self, step: &Step, key: Option<Key>) -> Result<(), usize> {
        let guess = &step.query.within.low;
        guess.iter().for_each(|guess| self.hops.record(guess, key.is_some()));
        if key.is_none() && self.terrain.filtered {
            self.ranges[step.id].barren.clone_from(guess);
        }
        self.try_cut(step.id, key, Cause::Hop)
    }

    fn open(&mut self, id: PageId, pace: &Pace) -> Option<Step> {
        let rows = self.page_rows(id, pace);
        let Terrain { sorted, .. } = self.terrain;
        let ends_the_read =
            rows >= pace.enough || (sorted && rows >= pace.unclaimed && !self.ranges[id].blind);
        if ends_the_read || !self.can_cut(id) {
            return None;
        }
        let others_need_work = pace.partitions > 1 && self.waiting.len() < pace.partitions;
        let skip = if self.terrain.refuses_skips { 0 } else { rows - 1 };
        let scout =
            RowSkips::new(skip, rows - skip).filter(|_| others_need_work || self.ranges[id].blind || !sorted);
        let hop = if sorted { self.hop(id) } else { None };
        hop.or_else(|| Some(self.step(id, Purpose::Scout, KeyRange::default(), scout?)))
    }

    /// Ends a range at `bound`, and queues the rest.
    fn cut(&mut self, id: PageId, bound: Bound, previous: Option<Key>) -> PageId {
        let range = &mut self.ranges[id];
        let high = range.piece.range.high.replace(bound.clone());
        let piece = Piece { part: range.piece.part, range: KeyRange { low: Some(bound), high } };
        let Range { depth, blind, .. } = *range;
        let rest = Range { piece, previous, depth, blind, barren: range.barren.take(), ..Range::default() };
        let rest = self.ranges.insert_after(id, rest);
        if self.terrain.leftmost {
            self.waiting.push_front(rest);
        } else {
            self.waiting.push_back(rest);
        }
        rest
    }

    /// Cuts at a key that the server returned from this range, or sets out to verify its writable start.
    fn try_cut(&mut self, id: PageId, key: Option<Key>, cause: Cause) -> Result<(), usize> {
        let range = &self.ranges[id].piece.range;
        let start = key
            .as_ref()
            .filter(|_| self.can_cut(id))
            .and_then(|key| self.terrain.columns.writable_start(key));
        let whole = start.is_some() && start == key;
        let bound =
            start.map(|values| Bound { values, after: whole && cause == Cause::Scout && self.is_exact() });
        match bound.filter(|bound| range.low.as_ref() != Some(bound) && range.high.as_ref() != Some(bound)) {
            Some(bound) if !whole && *range != KeyRange::default() => {
                let below = range.low.as_ref().map(|_| KeyRange { low: None, high: Some(bound.clone()) });
                let above = range.high.as_ref().map(|_| KeyRange { low: Some(bound.clone()), high: None });
                self.ranges[id].stage =
                    Stage::Verify { bound, sides: above.into_iter().chain(below).collect(), cause };
                Ok(())
            }
            bound => self.settle(id, bound, cause),
        }
    }

    /// Goes on with or without a cut. The error is the size of a full reply that can be neither cut nor used.
    fn settle(&mut self, id: PageId, bound: Option<Bound>, cause: Cause) -> Result<(), usize> {
        let was_cut = bound.is_some();
        if let Some(bound) = bound {
            let low = self.ranges[id].piece.range.low.as_ref().filter(|_| cause == Cause::Scout);
            self.cut(id, bound, low.map(|low| low.values.clone()));
        }
        let range = &mut self.ranges[id];
        range.stage = Stage::Start;
        match cause {
            Cause::Hop => {
                range.previous.take_if(|_| was_cut);
                range.depth += 1;
            }
            // Without an order, the scout's row was only a pivot, and either side may still be large.
            Cause::Scout if was_cut && !self.terrain.sorted => {}
            Cause::Scout => range.stage = Stage::Read,
            Cause::Overflow { rows } if !was_cut => return Err(rows),
            Cause::Overflow { .. } => {}
        }
        Ok(())
    }

    /// Where a full reply can end: the rows to keep, and the bound after them.
    fn page_end(&self, id: PageId, keys: &dyn Keys) -> Option<(usize, Bound)> {
        if !self.terrain.sorted || !self.can_cut(id) {
            return None;
        }
        let (last, key) = (0..keys.rows())
            .rev()
            .map(|row| (row, keys.key(row)))
            .find(|(_, key)| self.terrain.columns.is_writable(key))?;
        if self.is_exact() {
            return Some((last + 1, Bound::after(key)));
        }
        let other = (0..last).rfind(|&row| keys.key(row) != key)?;
        Some((other + 1, Bound::before(key)))
    }

    /// Where to cut a full reply that has no end. A sample in no order is best cut in the middle, but any key
    /// that is not the range's start will do.
    fn pivot(&self, id: PageId, keys: &dyn Keys) -> Key {
        let (rows, low) = (keys.rows(), self.ranges[id].piece.range.low.as_ref());
        if self.terrain.sorted {
            return keys.key(rows - 1);
        }
        let cuts =
            |key: &Key| low.is_none_or(|low| low.values != *key) && self.terrain.columns.is_writable(key);
        (rows / 2..rows)
            .chain(0..rows / 2)
            .map(|row| keys.key(row))
            .find(cuts)
            .unwrap_or_else(|| keys.key(rows / 2))
    }

    fn read(&mut self, step: &Step, keys: &dyn Keys, pace: &Pace) -> Result<Option<Accepted>, usize> {
        let (id, count, mut rows) = (step.id, step.query.window.count(), keys.rows());
        let mut end = End::Unknown;
        if rows == count {
            if rows >= pace.enough {
                return Ok(Some(Accepted { rows, reread: None }));
            }
            let Some((kept, bound)) = self.page_end(id, keys) else {
                self.ranges[id].blind = self.terrain.sorted;
                let pivot = self.pivot(id, keys);
                return self.try_cut(id, Some(pivot), Cause::Overflow { rows }).map(|()| None);
            };
            rows = kept;
            if bound.after {
                end = End::Key(bound.values.clone());
            }
            if self.ranges[id].piece.range.high.as_ref() != Some(&bound) {
                let rest = self.cut(id, bound, Some(keys.key(0)));
                self.ranges[rest].blind = kept < count / 2;
            }
        }
        let query = Query::new(self.ranges[id].piece.clone(), step.query.window);
        Ok(Some(Accepted {
            rows,
            reread: Some(Reread { query, end, rows, can_name_keys: self.can_cut(id) }),
        }))
    }

    fn advance(&mut self, step: &Step, keys: &dyn Keys, pace: &Pace) -> Result<Option<Accepted>, usize> {
        let id = step.id;
        let key = step.query.last_key(keys);
        match (step.purpose, std::mem::take(&mut self.ranges[id].stage)) {
            (Purpose::Read(_) | Purpose::Verify(_), _) => return self.read(step, keys, pace),
            (_, Stage::Verify { bound, mut sides, cause }) => {
                sides.pop();
                if key.is_some() && !sides.is_empty() {
                    self.ranges[id].stage = Stage::Verify { bound, sides, cause };
                } else {
                    self.settle(id, key.map(|_| bound), cause)?;
                }
            }
            (Purpose::Probe, _) => self.land(step, key)?,
            (Purpose::Scout, _) => {
                self.ranges[id].blind &=
                    !key.as_ref().is_some_and(|key| self.terrain.columns.is_writable(key));
                self.try_cut(id, key, Cause::Scout)?;
            }
        }
        Ok(None)
    }

    fn too_many_alike(&self, id: PageId, rows: usize) -> Error {
        let why = if self.can_cut(id) {
            "their keys are equal, or differ only where no WHERE clause can spell them"
        } else {
            "there is no key to page them by"
        };
        let offsets = if self.terrain.sorted {
            ", or use paging=\"offsets\" while nothing writes to the table"
        } else {
            ""
        };
        Error::config(format!(
            "At least {rows} rows must come in one call, because {why}, and that is more than fetch_size or SAP's memory allows. \
             Read with narrower filters, or raise fetch_size{offsets}."
        ))
    }
}

impl Paging for KeyRanges {
    fn next(&mut self, pace: &Pace) -> Result<Option<Step>> {
        if pace.unclaimed == 0 {
            return Ok(None);
        }
        let Some(id) = self.begun.pop_front().or_else(|| self.waiting.pop_front()) else { return Ok(None) };
        let probe = match &self.ranges[id].stage {
            Stage::Start => self.open(id, pace),
            Stage::Verify { sides, .. } => {
                sides.last().map(|side| self.step(id, Purpose::Probe, side.clone(), RowSkips::first(1)))
            }
            Stage::Read => None,
        };
        let step = probe.unwrap_or_else(|| {
            self.ranges[id].stage = Stage::Read;
            self.step(id, Purpose::Read(0), KeyRange::default(), RowSkips::first(self.page_rows(id, pace)))
        });
        if step.brings_rows() && step.query.window.count() > pace.room {
            self.begun.push_front(id);
            return Ok(None);
        }
        if step.purpose == Purpose::Read(0) {
            self.hops.earn();
        }
        Ok(Some(step))
    }

    fn answer(&mut self, step: &Step, keys: &dyn Keys, pace: &Pace) -> Result<Option<Accepted>> {
        match self.advance(step, keys, pace) {
            Ok(Some(accepted)) => return Ok(Some(accepted)),
            Ok(None) => {}
            Err(rows) if rows < pace.most_rows => {
                self.ranges[step.id].rows = Some((2 * rows).min(pace.most_rows))
            }
            Err(rows) => return Err(self.too_many_alike(step.id, rows)),
        }
        self.begun.push_back(step.id);
        Ok(None)
    }

    fn again(&mut self, id: PageId) {
        self.restart(id, None);
    }

    fn forget(&mut self, id: PageId) {
        self.ranges.forget(id);
    }

    fn is_idle(&self) -> bool {
        self.begun.is_empty() && self.waiting.is_empty()
    }

    fn is_indivisible(&self, id: PageId) -> bool {
        self.ranges[id].rows.is_some()
    }

    fn order(&self) -> Vec<PageId> {
        self.ranges.order().collect()
    }

    fn unread(&self) -> Option<Vec<Piece>> {
        Some(self.pieces().map(|(_, piece)| piece.clone()).collect())
    }
}
