//! Decides whether a failed call is retried, and after which pause. Failures that no retry can cure never get here.

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};
use std::time::Duration;

use crate::plan::{PageId, Purpose, Query, Step};

const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_OUTAGE_PAUSE: Duration = Duration::from_secs(30);
/// The pause after the limit on calls was lowered, which lets the calls in flight end.
const SHORT_PAUSE: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// The connection dropped.
    Lost,
    /// No new connection was accepted.
    Unreachable,
    TimedOut,
    OutOfMemory,
    /// `DB_Error`, which is SAP's answer both to a clause that it rejects and to a database under strain.
    DatabaseError,
    /// The reply outgrew the memory that was reserved for it, and was given up.
    TooLarge,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RetryDecision {
    /// The read goes on after this pause.
    Retry(Duration),
    /// The WHERE clause is at fault.
    InvalidClause,
    GiveUp,
}

/// The pause before a retry, after `earlier` retries of the same call.
pub fn back_off(earlier: u32) -> Duration {
    FIRST_PAUSE.saturating_mul(3u32.saturating_pow(earlier)).min(LONGEST_PAUSE)
}

/// The pause before the next try at a system that has been unreachable for `so_far`, or `None` once that reaches
/// `retry_for`. `jitter`, from 0 to 1, spreads the tries of many clients, which would otherwise all log on together.
pub fn outage_pause(so_far: Duration, retry_for: Duration, jitter: f64) -> Option<Duration> {
    let left = retry_for.checked_sub(so_far).filter(|left| !left.is_zero())?;
    Some((so_far / 4).clamp(FIRST_PAUSE, LONGEST_OUTAGE_PAUSE).mul_f64(0.5 + jitter).min(left))
}

#[derive(Debug, Default)]
struct Attempts {
    failed: u32,
    /// The rows of the largest call that failed.
    rows: usize,
}

#[derive(Debug)]
pub struct Retries {
    allowed: u32,
    retry_for: Duration,
    /// Since when no connection has been accepted, and no call has worked.
    outage: Option<Duration>,
    jitter: fastrand::Rng,
    attempts: HashMap<(PageId, Purpose), Attempts>,
    /// The forms of clause that SAP has accepted.
    accepted: HashSet<ClauseForm>,
    /// A form that SAP declined under load before it had ever accepted it.
    suspect: Option<ClauseForm>,
}

/// SAP may accept the user's filter alone, and reject it with key bounds added.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum ClauseForm {
    FilterOnly,
    WithKeyBounds,
}

fn form(step: &Step) -> ClauseForm {
    let Query { piece, within, keys, .. } = &step.query;
    let has_bounds = piece.range != Default::default() || *within != Default::default() || !keys.is_empty();
    if has_bounds { ClauseForm::WithKeyBounds } else { ClauseForm::FilterOnly }
}

impl Retries {
    pub fn new(allowed: u32, retry_for: Duration, seed: u64) -> Self {
        Self {
            allowed,
            retry_for,
            outage: None,
            jitter: fastrand::Rng::with_seed(seed),
            attempts: HashMap::new(),
            accepted: HashSet::new(),
            suspect: None,
        }
    }

    pub fn outage_began(&self) -> Option<Duration> {
        self.outage
    }

    /// Whether only one call may be in flight. SAP answers both a bad clause and overload with `DB_Error`, so a new
    /// clause is tried alone.
    pub fn must_go_alone(&self) -> bool {
        !self.has_begun() || self.suspect.is_some_and(|form| !self.accepted.contains(&form))
    }

    pub fn has_begun(&self) -> bool {
        !self.accepted.is_empty()
    }

    pub fn has_worked(&self, step: &Step) -> bool {
        self.accepted.contains(&form(step))
    }

    /// Only a call as large as the failed one resets its attempts. After a smaller one, the page may grow back and
    /// fail again.
    pub fn on_success(&mut self, step: &Step) {
        self.accepted.insert(form(step));
        self.outage = None;
        if let Entry::Occupied(attempts) = self.attempts.entry((step.id, step.purpose))
            && step.query.rows_walked() >= attempts.get().rows
        {
            attempts.remove();
        }
    }

    /// `calls` is the most that were in flight together with this one, itself included.
    pub fn decide(&mut self, step: &Step, kind: FailureKind, calls: usize, now: Duration) -> RetryDecision {
        let window = step.query.window;
        if kind == FailureKind::Unreachable && calls == 1 && self.allowed > 0 {
            let so_far = now.saturating_sub(*self.outage.get_or_insert(now));
            return outage_pause(so_far, self.retry_for, self.jitter.f64())
                .map_or(RetryDecision::GiveUp, RetryDecision::Retry);
        }
        let allowed = match kind {
            FailureKind::DatabaseError if calls == 1 && !self.has_worked(step) => {
                return RetryDecision::InvalidClause;
            }
            _ if self.allowed == 0 => 0,
            // These do not count as attempts. Each lowers the calls in flight, so they cannot go on for ever.
            FailureKind::DatabaseError | FailureKind::Unreachable if calls > 1 => {
                if kind == FailureKind::DatabaseError && !self.has_worked(step) {
                    self.suspect = Some(form(step));
                }
                return RetryDecision::Retry(SHORT_PAUSE);
            }
            FailureKind::DatabaseError => 1,
            // SAP holds the skipped rows too, so a smaller window would only leave another dump.
            FailureKind::OutOfMemory if step.purpose != Purpose::Scout && window.skip() > window.count() => 0,
            FailureKind::OutOfMemory if step.query.rows_walked() == 1 => 0,
            _ => self.allowed,
        };
        let attempts = self.attempts.entry((step.id, step.purpose)).or_default();
        attempts.failed += 1;
        attempts.rows = attempts.rows.max(step.query.rows_walked());
        if attempts.failed > allowed {
            RetryDecision::GiveUp
        } else {
            RetryDecision::Retry(back_off(attempts.failed - 1))
        }
    }
}
