//! How many calls may be in flight: what the user allows, less what SAP has shown that it cannot take.

use super::knee::{KneeSearch, Sample};

/// After this many successful calls, a temporary limit rises by one.
const FIRST_RECOVERY: u64 = 32;

#[derive(Debug, Clone)]
pub struct Throttle {
    ceiling: usize,
    knee_search: Option<KneeSearch>,
    /// The calls in flight while the search for the knee is paused.
    paused_at: Option<usize>,
    /// The knee of the route that the read has left.
    other_knee: usize,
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
            paused_at: None,
            other_knee: 0,
            temporary_limit: ceiling,
            successes_to_recover: FIRST_RECOVERY,
            has_raised: false,
            successes: 0,
        }
    }

    pub fn limit(&self) -> usize {
        let level = self.paused_at.or(self.knee_search.as_ref().map(KneeSearch::limit));
        level.unwrap_or(usize::MAX).min(self.ceiling).min(self.temporary_limit)
    }

    pub fn knee(&self) -> Option<usize> {
        self.knee_search.as_ref().map(KneeSearch::knee)
    }

    /// The round of the search for the knee that a call counts for, if it starts now.
    pub fn round(&self) -> Option<u64> {
        self.knee_search.as_ref().filter(|_| self.paused_at.is_none()).map(KneeSearch::round)
    }

    /// Whether the search for the knee can be paused without spoiling a trial.
    pub fn is_settled(&self) -> bool {
        self.knee_search.as_ref().is_none_or(KneeSearch::is_settled)
    }

    /// Holds the calls in flight steady while the routes are compared. It takes the higher of their knees, so that
    /// neither route is held below its best.
    pub fn pause_search(&mut self) {
        if let Some(knee_search) = &mut self.knee_search {
            knee_search.discard_round();
            self.paused_at = Some(knee_search.knee().max(self.other_knee));
        }
    }

    pub fn resume_search(&mut self, route_has_changed: bool) {
        let paused_at = self.paused_at.take();
        if let Some(knee_search) = self.knee_search.as_mut().filter(|_| route_has_changed) {
            let other_knee = std::mem::replace(&mut self.other_knee, knee_search.knee());
            knee_search.restart_at(paused_at.unwrap_or(other_knee.max(self.other_knee)));
        }
    }

    pub fn on_success(&mut self, round: Option<u64>, call: Sample) {
        if let (Some(knee_search), Some(round)) = (&mut self.knee_search, round)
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
