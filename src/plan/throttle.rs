//! How many calls may be in flight: what the user allows, less what SAP has shown that it cannot take.

use super::climb::{Climb, Yield};

/// So many calls must succeed before a passing fault's restraint is eased by one.
const FIRST_RECOVERY: u64 = 32;

#[derive(Debug, Clone)]
pub struct Throttle {
    ceiling: usize,
    climb: Option<Climb>,
    restraint: usize,
    recovery: u64,
    has_eased: bool,
    successes: u64,
}

impl Throttle {
    pub fn new(ceiling: usize, auto: bool) -> Self {
        let climb = auto.then(|| Climb::new(ceiling));
        Self { ceiling, climb, restraint: ceiling, recovery: FIRST_RECOVERY, has_eased: false, successes: 0 }
    }

    pub fn limit(&self) -> usize {
        self.climb.as_ref().map_or(self.ceiling, Climb::limit).min(self.restraint)
    }

    pub fn knee(&self) -> Option<usize> {
        self.climb.as_ref().map(Climb::knee)
    }

    pub fn round(&self) -> u64 {
        self.climb.as_ref().map_or(0, Climb::round)
    }

    pub fn succeeded(&mut self, round: u64, call: Yield) {
        if let Some(climb) = &mut self.climb
            && climb.limit() <= self.restraint
        {
            climb.observe(round, call);
        }
        self.successes += 1;
        if self.successes >= self.recovery && self.restraint < self.ceiling {
            (self.restraint, self.successes, self.has_eased) = (self.restraint + 1, 0, true);
        } else if self.successes >= FIRST_RECOVERY && self.has_eased {
            // The easing has held, so the next fault is a new one.
            (self.recovery, self.has_eased) = (FIRST_RECOVERY, false);
        }
    }

    /// SAP declined with this many calls in flight. The read never has as many again.
    pub fn stay_below(&mut self, calls: usize) {
        let most = calls.saturating_sub(1).max(1);
        if most < self.ceiling {
            self.ceiling = most;
            self.climb.iter_mut().for_each(|climb| climb.cap(most));
        }
    }

    /// A fault that may pass came with this many calls in flight. Each relapse slows the recovery.
    pub fn pause_below(&mut self, calls: usize) {
        self.restraint = self.restraint.min(calls.saturating_sub(1).max(1));
        self.successes = 0;
        if std::mem::take(&mut self.has_eased) {
            self.recovery = self.recovery.saturating_mul(4);
        }
    }
}
