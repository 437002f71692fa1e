//! Uses the [`PageBounds`] of an earlier run in place of scouts.
//!
//! They say how many rows a range is likely to hold, and which key lies in its middle. Such a key is only a guess,
//! as a hop's is: a probe looks for a row there, and the range is cut at the key that SAP returns. So bounds that are
//! stale, in another order or made up cost calls, and cannot lose or repeat a row.
//!
//! A range is halved only while other workers need work, or while it is very wide. Otherwise it is read page after
//! page, which takes no other call. Once a range holds more than was expected, or its guess finds nothing, it goes on
//! as in a first run.

use super::bounds::PageBounds;
use super::guess;
use crate::filter::{Bound, Key, KeyColumns, KeyRange};

/// A range of more pages is halved even if no worker is idle, since a column store looks at all its rows in each call.
const WIDEST_PAGES: usize = 32;
/// The bounds are given up once their errors have cost this much more than their good pages, at 1 each, have gained.
const MOST_LOSS: usize = 32;
/// The cost of a call that found next to nothing.
const EMPTY_CALL: usize = 4;
/// The cost of a full reply that was of no use.
const DISCARDED_PAGE: usize = 16;

/// The rows that a range is expected to hold, by their numbers in the earlier run.
#[derive(Debug, Clone, Copy)]
pub struct Expected {
    /// An index into [`Forecast::keys`].
    piece: usize,
    /// It goes past `end` if the range holds more rows than it did.
    start: usize,
    end: usize,
}

impl Expected {
    fn rows(self) -> usize {
        self.end.saturating_sub(self.start)
    }

    /// What is left after a page of `rows`.
    pub fn after_page(self, rows: usize) -> Self {
        Self { start: self.start.saturating_add(rows), ..self }
    }

    /// The two sides of a cut at a guess.
    pub fn cut_at(self, guess: Guess) -> [Self; 2] {
        [Self { end: guess.rows, ..self }, Self { start: guess.rows, ..self }]
    }
}

/// One of the earlier run's keys, by the number of rows up to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Guess {
    rows: usize,
}

/// The next call for a range.
pub enum Advice {
    Read,
    /// Ask for the first row within these keys, and cut there.
    Probe(Guess, KeyRange),
    /// The earlier run says nothing more about this range.
    Forget,
}

#[derive(Debug, Default)]
pub struct Forecast {
    /// For each piece, the keys that may be sent, with ascending counts.
    keys: Vec<Vec<(usize, Key)>>,
    sorted: bool,
    gain: usize,
    loss: usize,
}

impl Forecast {
    /// Also returns what to expect of each piece that `earlier` knows, by its origin.
    pub fn new(earlier: &PageBounds, columns: &KeyColumns, sorted: bool) -> (Self, Vec<(usize, Expected)>) {
        let (mut keys, mut expected) = (Vec::new(), Vec::new());
        for (index, piece) in earlier.pieces.iter().enumerate() {
            let mut fitting = piece.keys.clone();
            fitting.retain(|(_, key)| guess::fits(columns, key));
            fitting.sort_by_key(|(rows, _)| *rows);
            keys.push(fitting);
            expected.push((piece.origin, Expected { piece: index, start: 0, end: piece.rows }));
        }
        (Self { keys, sorted, gain: 0, loss: 0 }, expected)
    }

    /// `page` is the rows in a page. `may_have_grown` is for a range that is worth a scout even if it is expected to fit a page.
    pub fn advise(
        &mut self,
        expected: Expected,
        page: usize,
        others_need_work: bool,
        may_have_grown: bool,
    ) -> Advice {
        let rows = expected.rows();
        let has_grown = expected.start.saturating_sub(expected.end) > page / 2;
        let fits_a_page = rows <= if self.sorted { page } else { page - page.div_ceil(8) };
        if has_grown || self.loss > MOST_LOSS + self.gain || (fits_a_page && may_have_grown) {
            return Advice::Forget;
        }
        if fits_a_page || (self.sorted && !others_need_work && rows.div_ceil(page) <= WIDEST_PAGES) {
            return Advice::Read;
        }
        match self.middle(expected, page) {
            Some(&(rows, ref key)) => {
                // Without an order, the first row after the key could be any, so only the key itself will do.
                let high = (!self.sorted).then(|| Bound::after(key.clone()));
                Advice::Probe(Guess { rows }, KeyRange { low: Some(Bound::before(key.clone())), high })
            }
            None if self.sorted && rows.div_ceil(page) <= 2 => Advice::Read,
            None => {
                // The range's pages make up for this, if it holds as many as it should.
                self.loss += 1;
                Advice::Forget
            }
        }
    }

    /// The last key that leaves at most half of the range's pages on its left, or else the first that leaves more.
    fn middle(&self, Expected { piece, start, end }: Expected, page: usize) -> Option<&(usize, Key)> {
        let keys = &self.keys[piece];
        let up_to = |rows: usize| keys.partition_point(|key| key.0 <= rows);
        // A cut close to an end would make a call for few rows.
        let margin = if self.sorted { page / 4 } else { 0 };
        let (first, last) = (up_to(start.saturating_add(margin)), up_to(end.checked_sub(margin + 1)?));
        let half = if self.sorted { (end - start).div_ceil(page) / 2 * page } else { (end - start) / 2 };
        let index = up_to(start + half).min(last).saturating_sub(1).max(first);
        keys[..last].get(index)
    }

    /// A guess has given no cut. Returns what to expect of its range now.
    ///
    /// Where SAP sorts, no row is left in the range's upper half, so little else will be as it was. Otherwise only
    /// one row is gone, and a neighbouring key is tried next.
    pub fn on_miss(&mut self, expected: Expected, guess: Guess) -> Option<Expected> {
        self.loss += if self.sorted { EMPTY_CALL } else { 1 };
        let keys = &mut self.keys[expected.piece];
        keys.retain(|(rows, _)| *rows != guess.rows);
        (!self.sorted).then_some(expected)
    }

    pub fn on_page(&mut self, expected: Option<Expected>, rows: usize, page_rows: usize) {
        if rows >= expected.map_or(page_rows, Expected::rows).min(page_rows) / 4 {
            self.gain += 1;
        } else if expected.is_some() {
            self.loss += EMPTY_CALL;
        }
    }

    pub fn on_discarded_page(&mut self) {
        self.loss += DISCARDED_PAGE;
    }
}
