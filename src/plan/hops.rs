//! Which hops are worth a call. Later key columns repeat themselves under each value of the earlier ones, so a
//! guess that keeps finding nothing there, such as the next century of a year, is soon left out.

use std::collections::HashMap;

use crate::filter::Bound;

/// The hops that a read may make before its first page,
const ADVANCE: usize = 24;
/// and those that each page earns.
const HOPS_PER_PAGE: usize = 2;
/// A guess is left out once it has missed so often, and as often again for each time that it found a row.
const MISSES_PER_HIT: usize = 3;

#[derive(Debug, Default)]
struct Score {
    hits: usize,
    misses: usize,
}

#[derive(Debug, Default)]
pub struct Hops {
    scores: HashMap<(usize, Option<String>, bool), Score>,
    made: usize,
    pages: usize,
}

/// A guess without its earlier columns.
fn ending(guess: &Bound) -> (usize, Option<String>, bool) {
    (guess.values.len(), guess.values.last().cloned(), guess.after)
}

impl Hops {
    /// A small table would otherwise spend more calls on hops than on rows.
    pub fn can_afford(&self) -> bool {
        self.made < ADVANCE + HOPS_PER_PAGE * self.pages
    }

    pub fn is_promising(&self, guess: &Bound) -> bool {
        self.scores.get(&ending(guess)).is_none_or(|score| score.misses < MISSES_PER_HIT * (score.hits + 1))
    }

    pub fn spend(&mut self) {
        self.made += 1;
    }

    pub fn earn(&mut self) {
        self.pages += 1;
    }

    pub fn record(&mut self, guess: &Bound, found_a_row: bool) {
        let score = self.scores.entry(ending(guess)).or_default();
        *(if found_a_row { &mut score.hits } else { &mut score.misses }) += 1;
    }
}
