//! How many calls may be in flight: what the user allows, less what SAP has shown that it cannot take.

use super::knee::{KneeSearch, Sample};

/// After this many successful calls, a temporary limit rises by one.
const FIRST_RECOVERY: u64 = 32;

#[derive(Debug, Clone)]
pub struct Throttle {
    ceiling: usize,
    knee_search: Option<KneeSearch>,
    temporary_limit: usize,
    successes_to_recover: u64,
    has_raised: bool,
    successes: u64,
}

impl Throttle {
    pub fn new(ceiling: usize, auto: bool) -> Self {
        let knee_search = auto.then(|| KneeSearch::new(ceiling));
        Self {
            ceiling,
            knee_search,
            temporary_limit: ceiling,
            successes_to_recover: FIRST_RECOVERY,
            has_raised: false,
            successes: 0,
        }
    }

    pub fn limit(&self) -> usize {
        self.knee_search.as_ref().map_or(self.ceiling, KneeSearch::limit).min(self.temporary_limit)
    }

    pub fn knee(&self) -> Option<usize> {
        self.knee_search.as_ref().map(KneeSearch::knee)
    }

    pub fn round(&self) -> u64 {
        self.knee_search.as_ref().map_or(0, KneeSearch::round)
    }

    pub fn on_success(&mut self, round: u64, call: Sample) {
        if let Some(knee_search) = &mut self.knee_search
            && knee_search.limit() <= self.temporary_limit
        {
            knee_search.observe(round, call);
        }
        self.successes += 1;
        if self.successes >= self.successes_to_recover && self.temporary_limit < self.ceiling {
            (self.temporary_limit, self.successes, self.has_raised) = (self.temporary_limit + 1, 0, true);
        } else if self.successes >= FIRST_RECOVERY && self.has_raised {
            // The raised limit has held, so the next failure counts as a new one.
            (self.successes_to_recover, self.has_raised) = (FIRST_RECOVERY, false);
        }
    }

    /// SAP declined a call with this many in flight. The read stays below that number from now on.
    pub fn limit_permanently(&mut self, calls: usize) {
        let most = calls.saturating_sub(1).max(1);
        if most < self.ceiling {
            self.ceiling = most;
            self.knee_search.iter_mut().for_each(|knee_search| knee_search.cap(most));
        }
    }

    /// A temporary failure came with this many calls in flight. If it follows a raise, the next raise takes four
    /// times as long.
    pub fn limit_temporarily(&mut self, calls: usize) {
        self.temporary_limit = self.temporary_limit.min(calls.saturating_sub(1).max(1));
        self.successes = 0;
        if std::mem::take(&mut self.has_raised) {
            self.successes_to_recover = self.successes_to_recover.saturating_mul(4);
        }
    }
}
