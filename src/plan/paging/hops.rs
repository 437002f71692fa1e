//! Decides which hops are worth a call. See [`super::KeyRanges`] for what a hop is.

use std::collections::HashMap;

use crate::filter::Bound;

/// The hops that a read may make before its first page.
const INITIAL_HOPS: usize = 24;
/// The further hops that each page allows.
const HOPS_PER_PAGE: usize = 2;
/// A guess is skipped after this many misses, plus as many again for each time that it found a row.
const MISSES_PER_HIT: usize = 3;

#[derive(Debug, Default)]
struct Score {
    hits: usize,
    misses: usize,
}

/// Limits the hops of a read, and learns which guesses fail. A later key column repeats its values under each value
/// of the earlier ones. So a guess that keeps finding nothing in it, such as the next century of a year, is soon
/// skipped.
#[derive(Debug, Default)]
pub struct HopBudget {
    scores: HashMap<LastColumn, Score>,
    made: usize,
    pages: usize,
}

/// A guess without its earlier columns.
#[derive(Debug, PartialEq, Eq, Hash)]
struct LastColumn {
    columns: usize,
    value: Option<String>,
    after: bool,
}

fn last_column(guess: &Bound) -> LastColumn {
    LastColumn { columns: guess.values.len(), value: guess.values.last().cloned(), after: guess.after }
}

impl HopBudget {
    /// A small table would otherwise spend more calls on hops than on rows.
    pub fn can_afford(&self) -> bool {
        self.made < INITIAL_HOPS + HOPS_PER_PAGE * self.pages
    }

    pub fn is_promising(&self, guess: &Bound) -> bool {
        self.scores
            .get(&last_column(guess))
            .is_none_or(|score| score.misses < MISSES_PER_HIT * (score.hits + 1))
    }

    pub fn on_hop(&mut self) {
        self.made += 1;
    }

    pub fn on_page(&mut self) {
        self.pages += 1;
    }

    pub fn record(&mut self, guess: &Bound, found_a_row: bool) {
        let score = self.scores.entry(last_column(guess)).or_default();
        *(if found_a_row { &mut score.hits } else { &mut score.misses }) += 1;
    }
}
