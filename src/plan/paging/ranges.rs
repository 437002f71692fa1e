//! Paging by key ranges, the default.

use std::collections::VecDeque;

use super::bounds::{self, PageBounds, Recorder};
use super::forecast::{Advice, Expected, Forecast, Guess};
use super::hops::HopBudget;
use super::page_list::PageList;
use super::{Accepted, End, Limits, Paging, Reread, cuts, guess};
use crate::error::{Error, Result};
use crate::filter::{Bound, Key, KeyColumns, KeyRange};
use crate::plan::{Keys, PageId, Piece, Place, Purpose, Query, Step};
use crate::schema::RowSkips;

/// What is known about a read's key before its first call.
#[derive(Debug, Clone, Default)]
pub struct KeyTraits {
    pub columns: KeyColumns,
    /// Whether replies come in key order.
    pub sorted: bool,
    /// Whether SAP refuses ROWSKIPS, as a function with GET_SORTED does when that cannot be set.
    pub refuses_skips: bool,
    /// Whether SAP may have to look at many rows to find few.
    pub filtered: bool,
    /// Whether to work on the range with the lowest keys first, rather than on the one that has waited longest.
    pub in_key_order: bool,
    /// The parts of the filter that select rows with NULL in the key, in ascending order. No range holds a NULL, so
    /// these parts are never cut.
    pub null_key_parts: Vec<usize>,
}

/// Why a cut is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum CutReason {
    Hop,
    Scout,
    /// A page of the earlier run ended here.
    Earlier(Guess),
    /// A full reply had no key at which its page could end.
    FullReply {
        rows: usize,
    },
}

/// A full reply that can be neither cut nor used as a page, because no WHERE clause tells its rows apart.
struct Indivisible {
    rows: usize,
}

/// What a range does next.
#[derive(Debug, Clone, Default)]
enum Stage {
    /// Hop or scout if that helps, and else read.
    #[default]
    Start,
    Read,
    /// A probe looks for a row at a key of the earlier run.
    Probe(Guess),
    /// Probe each of `sides`. If all have a row, `bound`, which is only the prefix of a key, may cut the range.
    Verify {
        bound: Bound,
        sides: Vec<KeyRange>,
        reason: CutReason,
    },
}

#[derive(Debug, Clone, Default)]
struct Range {
    piece: Piece,
    /// See [`Place::origin`].
    origin: usize,
    stage: Stage,
    /// The key one page before this range. The prefix that it shares with the range's lower bound tells how far to
    /// hop.
    previous_key: Option<Key>,
    /// The character of the key that the next hop increments.
    depth: usize,
    /// A guess after which the filter matched no row. Later hops stop there, so that SAP does not search those rows
    /// again.
    empty_beyond: Option<Bound>,
    /// Most keys here cannot be written as literals. A read would probably find no key to end at, so a scout goes
    /// first.
    needs_scout: bool,
    /// A larger page size, for rows that no WHERE clause tells apart.
    rows: Option<usize>,
    /// What an earlier run says about this range, for as long as that holds. Until then it neither hops nor scouts.
    expected: Option<Expected>,
}

/// Cuts a table into key ranges while it reads them. Each page is a WHERE clause on the key, which SAP answers from
/// the index, so SAP's work grows in line with the rows.
///
/// A read starts as one open range. Three kinds of call work on a range, and each may cut off its end as a new
/// range for another worker:
///
/// - A **read** asks for the first page of the range. If the reply is full, the range is cut after its last key.
/// - A **scout** skips a page's worth of rows and returns one key. The range is cut there, so the next page can
///   start before this one is read. SAP walks those rows twice, which is why one partition does without scouts where SAP can sort.
/// - A **hop** guesses where the current run of similar keys ends, and asks for the first key after the guess.
///   Scouts work one after the other, so hops let several of them start far apart.
///
/// A read that has run before needs few of either: see [`Self::following`] and the module `forecast`.
///
/// # Example
///
/// The keys are `A1` to `A7` and `B1` to `B2`. Pages have three rows, so each scout skips two. There are two partitions.
///
/// ```text
/// call   WHERE                     returns      effect
/// scout  none                      A3           cut after A3
/// read   K <= 'A3'                 A1 A2 A3     page 1
/// scout  K > 'A3'                  A6           cut after A6
/// read   K > 'A3' AND K <= 'A6'    A4 A5 A6     page 2
/// hop    K > 'A6' AND K >= 'B'     B1           cut before B1
/// scout  K > 'A6' AND K < 'B1'     nothing      less than a page is left, so no cut
/// read   K > 'A6' AND K < 'B1'     A7           page 3
/// scout  K >= 'B1'                 nothing      no cut
/// read   K >= 'B1'                 B1 B2        page 4
/// ```
///
/// The hop guesses `B` because the last two bounds, `A3` and `A6`, both start with `A`.
///
/// # Why no row is lost or repeated
///
/// Every bound is one that SAP has shown to lie inside the range that it cuts. As a rule it is a key that SAP
/// returned from that range. If a key cannot be written as a literal, its writable prefix becomes the bound, but
/// only after probes have found a row on each side. So the ranges cover the table exactly once in whatever order
/// the database sorts, and this code only ever tests keys for equality.
pub struct KeyRanges {
    traits: KeyTraits,
    ranges: PageList<Range>,
    /// Ranges between two of their calls. They go before those in `waiting`, which have had no call yet.
    started: VecDeque<PageId>,
    waiting: VecDeque<PageId>,
    hops: HopBudget,
    forecast: Forecast,
    recorder: Option<Recorder>,
}

impl KeyRanges {
    pub fn new(pieces: Vec<Piece>, traits: KeyTraits) -> Self {
        // With a filter, read first: a scout that finds less than a page would make SAP search the table twice.
        let stage = if traits.filtered { Stage::Read } else { Stage::Start };
        let waiting = (0..pieces.len()).collect();
        let ranges = PageList::new(pieces.into_iter().enumerate().map(|(origin, piece)| Range {
            piece,
            origin,
            stage: stage.clone(),
            ..Range::default()
        }));
        let (hops, forecast) = Default::default();
        Self { traits, ranges, started: VecDeque::new(), waiting, hops, forecast, recorder: None }
    }

    /// Takes its guesses from an earlier run that began with the same pieces.
    pub fn following(mut self, earlier: &PageBounds) -> Self {
        let expected;
        (self.forecast, expected) = Forecast::new(earlier, &self.traits.columns, self.traits.sorted);
        for (origin, expected) in expected.into_iter().filter(|(origin, _)| *origin < self.waiting.len()) {
            self.ranges[origin].expected = Some(expected);
        }
        if !self.traits.sorted {
            // A piece that had several pages would bring a full reply, which is of no use without an order.
            let large =
                earlier.pieces.iter().filter(|it| !it.keys.is_empty() && it.origin < self.waiting.len());
            large.for_each(|piece| self.ranges[piece.origin].stage = Stage::Start);
        }
        self
    }

    /// Notes where its pages end, for [`Paging::bounds`].
    pub fn recording(self) -> Self {
        Self { recorder: Some(Recorder::new(self.waiting.len())), ..self }
    }

    /// Reads each piece without scouting first, because it is likely to fit one page.
    pub fn reading_first(mut self) -> Self {
        self.waiting.iter().for_each(|&id| self.ranges[id].stage = Stage::Read);
        self
    }

    pub(super) fn pieces(&self) -> impl Iterator<Item = (PageId, &Piece)> {
        self.ranges.live().map(|(id, range)| (id, &range.piece))
    }

    /// Starts a range over, with `rows` in its page or else the usual number.
    pub(super) fn restart_with(&mut self, id: PageId, rows: Option<usize>) {
        let range = &mut self.ranges[id];
        (range.stage, range.rows) = (Stage::Start, rows);
        self.started.push_front(id);
    }

    /// Whether a page can end right after its last key. If keys repeat, it must end before that key, whose rows the
    /// next page reads again.
    fn can_end_after_key(&self) -> bool {
        self.traits.sorted && self.traits.columns.unique
    }

    fn can_cut(&self, id: PageId) -> bool {
        !self.traits.columns.fields.is_empty()
            && self.traits.null_key_parts.binary_search(&self.ranges[id].piece.part).is_err()
    }

    fn page_rows(&self, id: PageId, limits: &Limits) -> usize {
        let spare = usize::from(!self.can_end_after_key());
        let rows = if limits.rows_to_request == limits.rows_to_finish {
            limits.rows_to_request
        } else {
            limits.rows_to_request.saturating_add(spare)
        };
        self.ranges[id].rows.unwrap_or(rows.min(limits.rows.max(1 + spare)))
    }

    fn step(&self, id: PageId, purpose: Purpose, within: KeyRange, window: RowSkips) -> Step {
        Step { id, purpose, query: Query { within, ..Query::new(self.ranges[id].piece.clone(), window) } }
    }

    fn hop(&mut self, id: PageId) -> Option<Step> {
        let (range, columns) = (&mut self.ranges[id], &self.traits.columns);
        let previous_key = range.previous_key.as_ref().filter(|_| self.hops.can_afford())?;
        let low = &range.piece.range.low.as_ref()?.values;
        let (depth, guess) = (range.depth..guess::common_prefix(columns, previous_key, low))
            .filter_map(|depth| Some((depth, guess::past(columns, low, depth)?)))
            .find(|(_, guess)| self.hops.is_promising(guess))?;
        range.depth = depth;
        self.hops.on_hop();
        let within = KeyRange { low: Some(guess), high: range.empty_beyond.clone() };
        Some(self.step(id, Purpose::Probe, within, RowSkips::first(1)))
    }

    fn on_hop_reply(&mut self, step: &Step, key: Option<Key>) -> Result<(), Indivisible> {
        let guess = &step.query.within.low;
        guess.iter().for_each(|guess| self.hops.record(guess, key.is_some()));
        if key.is_none() && self.traits.filtered {
            self.ranges[step.id].empty_beyond.clone_from(guess);
        }
        self.try_cut(step.id, key, CutReason::Hop)
    }

    fn hop_or_scout(&mut self, id: PageId, limits: &Limits) -> Option<Step> {
        let rows = self.page_rows(id, limits);
        let KeyTraits { sorted, .. } = self.traits;
        let ends_the_read = rows >= limits.rows_to_finish
            || (sorted && rows >= limits.rows_to_request && !self.ranges[id].needs_scout);
        if ends_the_read || !self.can_cut(id) {
            return None;
        }
        let others_need_work = limits.partitions > 1 && self.waiting.len() < limits.partitions;
        if let Some(expected) = self.ranges[id].expected {
            let range = &mut self.ranges[id];
            // Most tables grow at their end. With a filter, though, a scout there could search most of the table.
            let may_have_grown = range.piece.range.high.is_none() && !(sorted && self.traits.filtered);
            match self.forecast.advise(expected, rows, others_need_work, may_have_grown) {
                Advice::Read if !range.needs_scout => return None,
                Advice::Probe(guess, within) => {
                    range.stage = Stage::Probe(guess);
                    return Some(self.step(id, Purpose::Probe, within, RowSkips::first(1)));
                }
                // Hops can wait until the range has shown another full page.
                Advice::Read | Advice::Forget => (range.expected, range.previous_key) = (None, None),
            }
        }
        let skip = if self.traits.refuses_skips { 0 } else { rows - 1 };
        let scout = RowSkips::new(skip, rows - skip)
            .filter(|_| others_need_work || self.ranges[id].needs_scout || !sorted);
        let hop = if sorted { self.hop(id) } else { None };
        hop.or_else(|| Some(self.step(id, Purpose::Scout, KeyRange::default(), scout?)))
    }

    /// Ends a range at `bound`, and queues the rest.
    fn cut(&mut self, id: PageId, bound: Bound, previous_key: Option<Key>) -> PageId {
        let range = &mut self.ranges[id];
        let high = range.piece.range.high.replace(bound.clone());
        let piece = Piece { part: range.piece.part, range: KeyRange { low: Some(bound), high } };
        let Range { origin, depth, needs_scout, .. } = *range;
        let rest = Range {
            piece,
            origin,
            previous_key,
            depth,
            needs_scout,
            empty_beyond: range.empty_beyond.take(),
            ..Range::default()
        };
        let rest = self.ranges.insert_after(id, rest);
        if self.traits.in_key_order {
            self.waiting.push_front(rest);
        } else {
            self.waiting.push_back(rest);
        }
        rest
    }

    /// Cuts at a key that SAP returned from this range. If only a prefix of the key is writable, probes come first.
    fn try_cut(&mut self, id: PageId, key: Option<Key>, reason: CutReason) -> Result<(), Indivisible> {
        let range = &self.ranges[id].piece.range;
        let start =
            key.as_ref().filter(|_| self.can_cut(id)).and_then(|key| self.traits.columns.writable_start(key));
        let whole = start.is_some() && start == key;
        let ends_a_page = matches!(reason, CutReason::Scout | CutReason::Earlier(_));
        let bound =
            start.map(|values| Bound { values, after: whole && ends_a_page && self.can_end_after_key() });
        match bound.filter(|bound| cuts::divides(range, bound)) {
            Some(bound) if !whole && *range != KeyRange::default() => {
                let sides = cuts::sides_to_probe(range, &bound);
                self.ranges[id].stage = Stage::Verify { bound, sides, reason };
                Ok(())
            }
            bound => self.apply_cut(id, bound, reason),
        }
    }

    /// Cuts the range if there is a bound, and chooses its next stage.
    fn apply_cut(&mut self, id: PageId, bound: Option<Bound>, reason: CutReason) -> Result<(), Indivisible> {
        let rest = bound.map(|bound| {
            let low = self.ranges[id].piece.range.low.as_ref().filter(|_| reason == CutReason::Scout);
            self.cut(id, bound, low.map(|low| low.values.clone()))
        });
        let (range, was_cut) = (&mut self.ranges[id], rest.is_some());
        range.stage = Stage::Start;
        match reason {
            CutReason::Earlier(guess) => match (range.expected.take(), rest) {
                (Some(expected), Some(rest)) => {
                    [self.ranges[id].expected, self.ranges[rest].expected] = expected.cut_at(guess).map(Some);
                }
                (expected, _) => range.expected = expected.and_then(|it| self.forecast.on_miss(it, guess)),
            },
            CutReason::Hop => {
                range.previous_key.take_if(|_| was_cut);
                range.depth += 1;
            }
            // Without an order, the scout's row was only a pivot, and either side may still be large.
            CutReason::Scout if was_cut && !self.traits.sorted => {}
            CutReason::Scout => range.stage = Stage::Read,
            CutReason::FullReply { rows } if !was_cut => return Err(Indivisible { rows }),
            CutReason::FullReply { .. } => {}
        }
        Ok(())
    }

    /// Where a full reply can end: the rows to keep, and the bound after them.
    fn page_end(&self, id: PageId, keys: &dyn Keys) -> Option<(usize, Bound)> {
        if !self.traits.sorted || !self.can_cut(id) {
            return None;
        }
        let (last, key) = (0..keys.rows())
            .rev()
            .map(|row| (row, keys.key(row)))
            .find(|(_, key)| self.traits.columns.is_writable(key))?;
        if self.can_end_after_key() {
            return Some((last + 1, Bound::after(key)));
        }
        let other = (0..last).rfind(|&row| keys.key(row) != key)?;
        Some((other + 1, Bound::before(key)))
    }

    /// Where to cut a range whose full reply gave no page. An unsorted reply is a random sample, so any writable
    /// key will do but the range's lower bound.
    fn pivot(&self, id: PageId, keys: &dyn Keys) -> Key {
        let (rows, low) = (keys.rows(), self.ranges[id].piece.range.low.as_ref());
        if self.traits.sorted {
            return keys.key(rows - 1);
        }
        let cuts =
            |key: &Key| low.is_none_or(|low| low.values != *key) && self.traits.columns.is_writable(key);
        (rows / 2..rows)
            .chain(0..rows / 2)
            .map(|row| keys.key(row))
            .find(cuts)
            .unwrap_or_else(|| keys.key(rows / 2))
    }

    fn on_read_reply(
        &mut self,
        step: &Step,
        keys: &dyn Keys,
        limits: &Limits,
    ) -> Result<Option<Accepted>, Indivisible> {
        let (id, count, mut rows) = (step.id, step.query.window.count(), keys.rows());
        let (mut end, expected) = (End::Unknown, self.ranges[id].expected.take());
        if rows == count {
            if rows >= limits.rows_to_finish {
                self.record(id, keys, rows, limits);
                return Ok(Some(Accepted { rows, reread: None }));
            }
            let Some((kept, bound)) = self.page_end(id, keys) else {
                self.ranges[id].needs_scout = self.traits.sorted;
                expected.inspect(|_| self.forecast.on_discarded_page());
                let pivot = self.pivot(id, keys);
                return self.try_cut(id, Some(pivot), CutReason::FullReply { rows }).map(|()| None);
            };
            rows = kept;
            if bound.after {
                end = End::Key(bound.values.clone());
            }
            if self.ranges[id].piece.range.high.as_ref() != Some(&bound) {
                let rest = self.cut(id, bound, Some(keys.key(0)));
                self.ranges[rest].needs_scout = kept < count / 2;
                self.ranges[rest].expected = expected.map(|it| it.after_page(kept));
            }
        }
        self.forecast.on_page(expected, rows, count);
        self.record(id, keys, rows, limits);
        let query = Query::new(self.ranges[id].piece.clone(), step.query.window);
        Ok(Some(Accepted {
            rows,
            reread: Some(Reread { query, end, rows, can_name_keys: self.can_cut(id) }),
        }))
    }

    fn record(&mut self, id: PageId, reply: &dyn Keys, rows: usize, limits: &Limits) {
        let (can_cut, KeyTraits { columns, sorted, .. }) = (self.can_cut(id), &self.traits);
        let Some(recorder) = &mut self.recorder else { return };
        let keys = match (can_cut, sorted) {
            (false, _) => Vec::new(),
            (true, true) => bounds::last_key(columns, reply, rows),
            (true, false) => bounds::quartiles(columns, reply, limits.rows),
        };
        recorder.on_page(id, rows, limits.rows, keys);
    }

    fn handle_reply(
        &mut self,
        step: &Step,
        keys: &dyn Keys,
        limits: &Limits,
    ) -> Result<Option<Accepted>, Indivisible> {
        let id = step.id;
        let key = step.query.last_key(keys);
        match (step.purpose, std::mem::take(&mut self.ranges[id].stage)) {
            (Purpose::Read(_) | Purpose::Verify(_), _) => return self.on_read_reply(step, keys, limits),
            (_, Stage::Verify { bound, mut sides, reason }) => {
                sides.pop();
                if key.is_some() && !sides.is_empty() {
                    self.ranges[id].stage = Stage::Verify { bound, sides, reason };
                } else {
                    self.apply_cut(id, key.map(|_| bound), reason)?;
                }
            }
            (_, Stage::Probe(guess)) => self.try_cut(id, key, CutReason::Earlier(guess))?,
            (Purpose::Probe, _) => self.on_hop_reply(step, key)?,
            (Purpose::Scout, _) => {
                self.ranges[id].needs_scout &=
                    !key.as_ref().is_some_and(|key| self.traits.columns.is_writable(key));
                self.try_cut(id, key, CutReason::Scout)?;
            }
        }
        Ok(None)
    }

    fn indivisible_error(&self, id: PageId, rows: usize) -> Error {
        let why = if self.can_cut(id) {
            "their keys are equal, or differ only where no WHERE clause can spell them"
        } else {
            "there is no key to page them by"
        };
        let offsets = if self.traits.sorted {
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
    fn next(&mut self, limits: &Limits) -> Result<Option<Step>> {
        if limits.rows_to_request == 0 {
            return Ok(None);
        }
        let Some(id) = self.started.pop_front().or_else(|| self.waiting.pop_front()) else { return Ok(None) };
        let probe = match &self.ranges[id].stage {
            Stage::Start | Stage::Probe(_) => self.hop_or_scout(id, limits),
            Stage::Verify { sides, .. } => {
                sides.last().map(|side| self.step(id, Purpose::Probe, side.clone(), RowSkips::first(1)))
            }
            Stage::Read => None,
        };
        let step = probe.unwrap_or_else(|| {
            self.ranges[id].stage = Stage::Read;
            self.step(id, Purpose::Read(0), KeyRange::default(), RowSkips::first(self.page_rows(id, limits)))
        });
        if step.brings_rows() && step.query.window.count() > limits.rows_that_fit {
            self.started.push_front(id);
            return Ok(None);
        }
        if step.purpose == Purpose::Read(0) {
            self.hops.on_page();
        }
        Ok(Some(step))
    }

    fn on_reply(&mut self, step: &Step, keys: &dyn Keys, limits: &Limits) -> Result<Option<Accepted>> {
        match self.handle_reply(step, keys, limits) {
            Ok(Some(accepted)) => return Ok(Some(accepted)),
            Ok(None) => {}
            Err(Indivisible { rows }) if rows < limits.most_rows => {
                self.ranges[step.id].rows = Some((2 * rows).min(limits.most_rows))
            }
            Err(Indivisible { rows }) => return Err(self.indivisible_error(step.id, rows)),
        }
        self.started.push_back(step.id);
        Ok(None)
    }

    fn restart(&mut self, id: PageId) {
        self.restart_with(id, None);
    }

    fn forget(&mut self, id: PageId) {
        self.ranges.forget(id);
    }

    fn is_idle(&self) -> bool {
        self.started.is_empty() && self.waiting.is_empty()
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

    fn place(&self, id: PageId) -> Option<Place> {
        Some(Place { origin: self.ranges[id].origin, piece: self.ranges[id].piece.clone() })
    }

    fn bounds(&self) -> PageBounds {
        self.recorder
            .as_ref()
            .map(|it| it.bounds(self.ranges.order(), self.traits.sorted))
            .unwrap_or_default()
    }

    fn unread_places(&self) -> Vec<Place> {
        self.pieces().filter_map(|(id, _)| self.place(id)).collect()
    }
}
