//! `count`: finds the number of rows from where short windows of ROWSKIPS and ROWCOUNT end.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use super::hops::HopBudget;
use super::{Accepted, KeyTraits, Limits, Paging, cuts, guess};
use crate::error::{Error, Result};
use crate::filter::{Bound, Key, KeyRange};
use crate::plan::{Keys, PageId, Piece, Purpose, Query, Step};
use crate::schema::RowSkips;

/// So many rows are fetched rather than searched for, which takes SAP about as long as one more call.
const FEW_ROWS: usize = 512;
/// The rows that a window first has if it must show two different keys.
const SAMPLE: usize = 8;
/// The factor by which strides grow to a page, and windows to [`FEW_ROWS`].
const GROWTH: usize = 8;
/// The end of each range takes a search, which costs about three strides. So a hop may make one new range for this
/// many strides, or for half as many while a partition has no work.
const STRIDES_PER_HOP: usize = 8;
/// A call that takes longer costs more than fetching a page's keys would, as when SAP searches many rows for few.
const SLOW_CALL: Duration = Duration::from_secs(1);

/// What a range asks next.
#[derive(Debug, Clone, Default)]
enum Stage {
    /// The first few rows, which are often all. If not, they show that SAP accepts the filter.
    First,
    /// A stride while the range's end is not in sight, and then a window that halves the doubt.
    #[default]
    Search,
    /// A window around this position, where the range probably ends.
    Expect(usize),
    /// A window that holds the range's end, unless rows have come or gone since.
    Last,
    /// A whole page, if nothing cheaper has worked.
    Page,
    /// Probes each of `sides`. If all have a row, `bound`, which is only the prefix of a key, may cut the range.
    Verify { bound: Bound, sides: Vec<KeyRange>, has_seen_page: bool },
}

/// When and where a range hops. See [`super::KeyRanges`] for what a hop is.
#[derive(Debug, Clone, Default)]
struct Hopping {
    /// The range's lower bound, `strides` strides ago.
    earlier_key: Option<Key>,
    strides: usize,
    /// The characters of the key that are still worth a hop each.
    depths: std::ops::Range<usize>,
    /// A guess after which the filter matched no row.
    empty_beyond: Option<Bound>,
}

#[derive(Debug, Clone, Default)]
struct Range {
    piece: Piece,
    stage: Stage,
    /// The fewest and the most rows that earlier calls have shown. They only choose the next window.
    least: usize,
    most: Option<usize>,
    /// How far the next stride goes, if that is less than a page.
    stride: Option<usize>,
    /// The rows in a window that is to show a bound.
    window: usize,
    /// Even the largest such window has shown none.
    lacks_bounds: bool,
    /// Whether the last call was slow.
    is_slow: bool,
    /// A larger page size, for rows that no WHERE clause tells apart.
    rows: Option<usize>,
    hopping: Hopping,
}

/// A paging that counts rows and reads no page. SAP has no filtered count, but it can skip rows much faster than it
/// delivers them. No call goes further into its range than a page, because SAP holds skipped rows in memory.
///
/// Two kinds of reply add to the count:
///
/// - A window that is neither full nor empty shows the range's end. The range has the skipped rows and the returned.
/// - A full window that SAP has sorted shows how many rows lie before one of its keys. Those are counted, and the
///   range then starts at that key.
///
/// So a sorted count **strides** through its range a page at a time, and bisects the rest. Without an order, a
/// range of more than a page is cut at a key that SAP returned, until each part can be bisected.
///
/// # Example
///
/// The keys are 1 to 23, pages have 10 rows, and 2 rows are few.
///
/// ```text
/// WHERE    skip  take   returns   counted
/// none        0     2   1 2             2
/// K > 2       9     1   12             12
/// K > 12      9     1   22             22
/// K > 22      9     1   nothing
/// K > 22      4     1   nothing
/// K > 22      1     1   nothing
/// K > 22      0     2   23             23
/// ```
///
/// # Why no row is lost or counted twice
///
/// Bounds come from SAP as they do in [`super::KeyRanges`], so the ranges cover the table exactly once. The rows of
/// each range are those of a single call. What other calls have shown of it is never added up, so an insert or a
/// delete between two calls cannot shift another row into the count or out of it.
pub struct Counter {
    traits: KeyTraits,
    ranges: HashMap<PageId, Range>,
    /// Ranges that have begun go first.
    queue: VecDeque<PageId>,
    ids: PageId,
    counted: usize,
    guesses: HopBudget,
    strides: usize,
    hop_cuts: usize,
}

/// A page needs two rows to show where a key ends.
fn page_rows(limits: &Limits) -> usize {
    limits.rows.max(2)
}

fn few_rows(limits: &Limits) -> usize {
    (limits.rows / 16).clamp(2, FEW_ROWS)
}

/// A window of `count` rows that ends at `position`, or just before. ROWSKIPS must be a multiple of ROWCOUNT.
fn window_up_to(position: usize, count: usize) -> RowSkips {
    let position = position.min(i32::MAX as usize);
    let count = count.clamp(1, position);
    RowSkips::new((position / count - 1) * count, count).unwrap_or(RowSkips::first(count))
}

/// The smallest window within `limit` rows that is neither full nor empty for any number of rows from `least` to
/// `most`.
fn window_around(least: usize, most: usize, limit: usize) -> RowSkips {
    let before = least.saturating_sub(1);
    let holds_the_end = |it: &RowSkips| (most + 1..=limit).contains(&(it.skip() + it.count()));
    (most + 1 - before..=most)
        .filter_map(|count| RowSkips::new(before / count * count, count))
        .find(holds_the_end)
        .unwrap_or(RowSkips::first(most + 1))
}

impl Range {
    fn page_rows(&self, limits: &Limits) -> usize {
        self.rows.unwrap_or(0).max(page_rows(limits))
    }

    /// Forgets what calls have shown of its size.
    fn reset(&mut self) {
        (self.stage, self.least, self.most, self.rows) = (Stage::Search, 0, None, None);
    }
}

impl Counter {
    /// SAP must accept ROWSKIPS: see [`KeyTraits::refuses_skips`].
    pub fn new(pieces: Vec<Piece>, traits: KeyTraits) -> Self {
        let window = if traits.sorted && traits.columns.unique { 1 } else { SAMPLE };
        let range = |piece| Range { piece, stage: Stage::First, window, ..Range::default() };
        let ranges: HashMap<_, _> = pieces.into_iter().map(range).enumerate().collect();
        let (queue, ids) = ((0..ranges.len()).collect(), ranges.len());
        Self {
            traits,
            ranges,
            queue,
            ids,
            counted: 0,
            guesses: HopBudget::default(),
            strides: 0,
            hop_cuts: 0,
        }
    }

    /// Retries are counted for each id, so a range gets a new one whenever its bounds change.
    fn add(&mut self, range: Range) -> PageId {
        self.ids += 1;
        self.ranges.insert(self.ids, range);
        self.ids
    }

    fn can_cut(&self, Piece { part, range }: &Piece) -> bool {
        let columns = self.traits.columns.fields.len();
        let is_one_key = matches!((&range.low, &range.high), (Some(low), Some(high))
            if low.values == high.values && low.values.len() == columns);
        columns > 0 && !is_one_key && self.traits.null_key_parts.binary_search(part).is_err()
    }

    /// `self.ranges` lacks the range that is being worked on.
    fn strides_per_hop(&self, limits: &Limits) -> usize {
        if self.ranges.len() + 1 < limits.partitions { STRIDES_PER_HOP / 2 } else { STRIDES_PER_HOP }
    }

    fn hop(&self, range: &mut Range, limits: &Limits) -> Option<KeyRange> {
        let can_afford = self.hop_cuts + 1 < self.strides / self.strides_per_hop(limits) + limits.partitions;
        let low = range.piece.range.low.as_ref().filter(|_| can_afford && range.most.is_none())?;
        let (depth, guess) = (range.hopping.depths.clone())
            .filter_map(|depth| Some((depth, guess::past(&self.traits.columns, &low.values, depth)?)))
            .find(|(_, guess)| self.guesses.is_promising(guess))?;
        range.hopping.depths.start = depth;
        Some(KeyRange { low: Some(guess), high: range.hopping.empty_beyond.clone() })
    }

    fn search_window(&self, range: &mut Range, limits: &Limits) -> RowSkips {
        let (page, few) = (range.page_rows(limits), few_rows(limits));
        let seeks_bound = self.can_cut(&range.piece) && !range.lacks_bounds;
        let count = if seeks_bound { range.window.min(few) } else { 1 };
        let Some(most) = range.most else {
            return window_up_to(range.stride.unwrap_or(page).min(page), count);
        };
        let doubt = most - range.least;
        if doubt <= few || (range.is_slow && doubt < page_rows(limits)) {
            range.stage = Stage::Last;
            return window_around(range.least, most, page);
        }
        let count = if self.traits.sorted { count.min(doubt / 4) } else { 1 };
        window_up_to(range.least + doubt.div_ceil(2), count)
    }

    fn call(&self, range: &mut Range, limits: &Limits) -> (Purpose, KeyRange, RowSkips) {
        let page = range.page_rows(limits);
        if range.most.is_some_and(|most| most >= page) {
            // Pages have shrunk since.
            range.reset();
        }
        let window = match &range.stage {
            Stage::First => RowSkips::first(few_rows(limits)),
            Stage::Expect(rows) if *rows < page => window_around(*rows, *rows, page),
            Stage::Page => RowSkips::first(page),
            Stage::Verify { sides, .. } => {
                return (Purpose::Probe, sides.last().cloned().unwrap_or_default(), RowSkips::first(1));
            }
            Stage::Search | Stage::Expect(_) | Stage::Last => {
                range.stage = Stage::Search;
                if let Some(within) = self.hop(range, limits) {
                    return (Purpose::Probe, within, RowSkips::first(1));
                }
                self.search_window(range, limits)
            }
        };
        (Purpose::Scout, KeyRange::default(), window)
    }

    /// Ends a range at `bound`, and returns the rest.
    fn cut(&self, range: &mut Range, bound: Bound) -> Range {
        range.reset();
        let mut rest = Range { lacks_bounds: false, stride: None, ..range.clone() };
        (range.piece.range.high, rest.piece.range.low) = (Some(bound.clone()), Some(bound));
        (range.stride, range.hopping.empty_beyond) = (None, None);
        rest
    }

    /// Queues both parts of a range that has been cut.
    fn queue_parts(&mut self, first: Range, rest: Range) {
        let (first, rest) = (self.add(first), self.add(rest));
        self.queue.push_front(first);
        self.queue.push_back(rest);
    }

    fn cut_and_queue(&mut self, mut range: Range, bound: Bound, stage: Stage) {
        let rest = self.cut(&mut range, bound);
        self.queue_parts(Range { stage, ..range }, rest);
    }

    fn on_hop_reply(&mut self, step: &Step, mut range: Range, key: Option<Key>) -> Option<Range> {
        let (guess, depth) = (&step.query.within.low, range.hopping.depths.start);
        guess.iter().for_each(|guess| self.guesses.record(guess, key.is_some()));
        range.hopping.depths.start += 1;
        if key.is_none() && self.traits.filtered {
            range.hopping.empty_beyond.clone_from(guess);
        }
        let bound = key.filter(|key| self.traits.columns.is_writable(key)).map(Bound::before);
        let Some(bound) = bound.filter(|bound| cuts::divides(&range.piece.range, bound)) else {
            return Some(range);
        };
        let mut rest = self.cut(&mut range, bound);
        // The rest begins with its own hop to the next such run of keys.
        let empty_beyond = rest.hopping.empty_beyond;
        rest.hopping = Hopping { depths: depth..depth + 1, empty_beyond, ..Hopping::default() };
        self.hop_cuts += 1;
        self.queue_parts(range, rest);
        None
    }

    /// Counts the `rows` before `bound`, and goes on from there.
    fn advance(&mut self, mut range: Range, rows: usize, bound: Bound, stage: Stage, limits: &Limits) {
        self.counted += rows;
        if range.piece.range.high.as_ref() == Some(&bound) {
            return;
        }
        let strides = match range.is_slow {
            true => STRIDES_PER_HOP,
            false => usize::from(2 * rows >= page_rows(limits)),
        };
        let hopping = &mut range.hopping;
        (self.strides, hopping.strides) = (self.strides + strides, hopping.strides + strides);
        let earlier_key = hopping.earlier_key.get_or_insert_with(|| bound.values.clone());
        if hopping.strides >= self.strides_per_hop(limits) && *earlier_key != bound.values {
            hopping.depths.end = guess::common_prefix(&self.traits.columns, earlier_key, &bound.values);
            (*earlier_key, hopping.strides) = (bound.values.clone(), 0);
        }
        let most = range.most.and_then(|most| most.checked_sub(rows));
        range.reset();
        (range.piece.range.low, range.most, range.lacks_bounds) = (Some(bound), most, false);
        let id = self.add(Range { stage, ..range });
        self.queue.push_front(id);
    }

    /// Takes a window's reply. Returns the range if it goes on with the same bounds.
    fn on_window_reply(
        &mut self,
        window: RowSkips,
        mut range: Range,
        keys: &dyn Keys,
        limits: &Limits,
    ) -> Result<Option<Range>> {
        let (skip, count, rows) = (window.skip(), window.count(), keys.rows());
        if rows < count && (rows > 0 || skip == 0) {
            self.counted += skip + rows;
            return Ok(None);
        }
        let was_last = matches!(std::mem::take(&mut range.stage), Stage::Last);
        if rows == 0 {
            (range.least, range.most) = (range.least.min(skip), Some(skip));
            range.stage = if was_last { Stage::Page } else { Stage::Search };
            return Ok(Some(range));
        }

        let (end, page, few) = (skip + count, range.page_rows(limits), few_rows(limits));
        range.stride =
            Some(end.saturating_mul(GROWTH)).filter(|&stride| stride < page && range.most.is_none());
        let (KeyTraits { columns, sorted, .. }, can_cut) = (&self.traits, self.can_cut(&range.piece));
        let mut has_grown = false;
        if *sorted && can_cut {
            if let Some((before, bound)) = cuts::last_change(columns, keys, columns.unique) {
                // Rows that keep coming could outrun one bisection after the other.
                let stage = if was_last { Stage::Page } else { Stage::Search };
                self.advance(range, skip + before, bound, stage, limits);
                return Ok(None);
            }
            has_grown = count == range.window && count < few;
            range.window *= if has_grown { GROWTH } else { 1 };
            range.lacks_bounds |= count >= few;
        }
        let has_seen_page = count >= page;
        if was_last && !has_seen_page {
            range.stage = Stage::Page;
        } else if has_seen_page || (range.most.is_none() && page < end + count.min(few) && !has_grown) {
            (range.least, range.most) = (end, None);
            return match can_cut {
                true => self.divide(range, skip, keys, has_seen_page, limits),
                false => self.on_no_cut(range, end >= page, limits),
            };
        } else {
            (range.least, range.most) = (end, range.most.filter(|&most| most >= end));
        }
        Ok(Some(range))
    }

    /// Cuts a range of more than a page at one of the `keys` that came after `skip` rows.
    fn divide(
        &mut self,
        mut range: Range,
        skip: usize,
        keys: &dyn Keys,
        has_seen_page: bool,
        limits: &Limits,
    ) -> Result<Option<Range>> {
        let (columns, whole) = (&self.traits.columns, &range.piece.range);
        // A database that is asked for no order often follows its index anyway.
        let change = cuts::looks_sorted(columns, keys).then(|| cuts::last_change(columns, keys, false));
        if let Some((before, bound)) = change.flatten().filter(|(_, bound)| cuts::divides(whole, bound)) {
            self.cut_and_queue(range, bound, Stage::Expect(skip + before));
        } else if let Some(bound) = cuts::middle(columns, whole, keys) {
            self.cut_and_queue(range, bound, Stage::Search);
        } else {
            let key = keys.key(keys.rows() - 1);
            let prefix = columns.writable_start(&key).map(Bound::before);
            let Some(bound) = prefix.filter(|bound| cuts::divides(whole, bound)) else {
                return self.on_no_cut(range, has_seen_page, limits);
            };
            let sides = cuts::sides_to_probe(whole, &bound);
            if !sides.is_empty() {
                range.stage = Stage::Verify { bound, sides, has_seen_page };
                return Ok(Some(range));
            }
            self.cut_and_queue(range, bound, Stage::Search);
        }
        Ok(None)
    }

    /// A range that fills a page has given no bound. If all the keys of a page give none, its calls must go further.
    fn on_no_cut(&self, mut range: Range, has_seen_page: bool, limits: &Limits) -> Result<Option<Range>> {
        let rows = range.page_rows(limits);
        if !has_seen_page {
            range.stage = if self.can_cut(&range.piece) { Stage::Page } else { Stage::Search };
        } else if rows < limits.most_rows {
            (range.stage, range.rows) = (Stage::Search, Some((2 * rows).min(limits.most_rows)));
        } else {
            return Err(Error::config(format!(
                "At least {rows} rows must be counted in one call, because no WHERE clause can tell their keys apart, and \
                 that is more than fetch_size or SAP's memory allows. Count with narrower filters, or connect with a \
                 larger fetch_size."
            )));
        }
        range.stride = None;
        Ok(Some(range))
    }
}

impl Paging for Counter {
    fn next(&mut self, limits: &Limits) -> Result<Option<Step>> {
        let Some((id, mut range)) = self.queue.pop_front().and_then(|id| self.ranges.remove_entry(&id))
        else {
            return Ok(None);
        };
        let (purpose, within, window) = self.call(&mut range, limits);
        let step = Step { id, purpose, query: Query { within, ..Query::new(range.piece.clone(), window) } };
        self.ranges.insert(id, range);
        if step.brings_rows() && window.count() > limits.rows_that_fit {
            self.queue.push_front(id);
            return Ok(None);
        }
        Ok(Some(step))
    }

    fn on_call_time(&mut self, id: PageId, time: Duration) {
        self.ranges.entry(id).and_modify(|range| range.is_slow = time > SLOW_CALL);
    }

    fn on_reply(&mut self, step: &Step, keys: &dyn Keys, limits: &Limits) -> Result<Option<Accepted>> {
        let mut range =
            self.ranges.remove(&step.id).ok_or_else(|| Error::internal("a reply has no range"))?;
        let unfinished = match (step.purpose, &mut range.stage) {
            (_, &mut Stage::Verify { has_seen_page, .. }) if keys.rows() == 0 => {
                self.on_no_cut(range, has_seen_page, limits)?
            }
            (_, Stage::Verify { sides, .. }) if sides.len() > 1 => {
                sides.pop();
                Some(range)
            }
            (_, Stage::Verify { bound, .. }) => {
                let bound = bound.clone();
                self.cut_and_queue(range, bound, Stage::Search);
                None
            }
            (Purpose::Probe, _) => self.on_hop_reply(step, range, step.query.last_key(keys)),
            _ => self.on_window_reply(step.query.window, range, keys, limits)?,
        };
        if let Some(range) = unfinished {
            self.ranges.insert(step.id, range);
            self.queue.push_front(step.id);
        }
        Ok(None)
    }

    fn restart(&mut self, id: PageId) {
        self.ranges.entry(id).and_modify(Range::reset);
        self.queue.push_front(id);
    }

    fn forget(&mut self, _: PageId) {}

    fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    fn order(&self) -> Vec<PageId> {
        Vec::new()
    }

    fn unread(&self) -> Option<Vec<Piece>> {
        None
    }

    fn counted(&self) -> Option<usize> {
        Some(self.counted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_last_window_holds_every_possible_end_and_obeys_sap() {
        for limit in 1..40 {
            for (least, most) in (0..limit).flat_map(|most| (0..=most).map(move |least| (least, most))) {
                let window = window_around(least, most, limit);
                let (skip, end) = (window.skip(), window.skip() + window.count());
                assert!(skip % window.count() == 0 && skip < least.max(1) && most < end && end <= limit);
            }
        }
    }
}
