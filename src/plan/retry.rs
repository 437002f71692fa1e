//! What follows a failed call. Faults that waiting cannot cure never get here.

use std::collections::hash_map::{Entry, HashMap};
use std::time::Duration;

use super::{PageId, Purpose, Query, Step};

const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_OUTAGE_PAUSE: Duration = Duration::from_secs(30);
/// After less load was agreed, for the calls in flight to drain.
const SHORT_PAUSE: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    /// The connection dropped.
    Lost,
    /// No new connection was accepted.
    Unreachable,
    TimedOut,
    OutOfMemory,
    /// `DB_Error`, which is SAP's answer both to a clause that it rejects and to a database under strain.
    Declined,
    /// The reply outgrew the memory that was reserved for it, and was given up.
    TooLarge,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The read goes on after this pause.
    Retry(Duration),
    /// The WHERE clause is at fault.
    Rejected,
    GiveUp,
}

/// The pause before the retry that follows so many others.
pub fn back_off(earlier: u32) -> Duration {
    FIRST_PAUSE.saturating_mul(3u32.saturating_pow(earlier)).min(LONGEST_PAUSE)
}

/// The pause before the next try at a system that has been unreachable for `so_far`, or `None` once that reaches
/// `retry_for`. `chance`, from 0 to 1, spreads the tries of many clients, which would otherwise all log on together.
pub fn outage_pause(so_far: Duration, retry_for: Duration, chance: f64) -> Option<Duration> {
    let left = retry_for.checked_sub(so_far).filter(|left| !left.is_zero())?;
    Some((so_far / 4).clamp(FIRST_PAUSE, LONGEST_OUTAGE_PAUSE).mul_f64(0.5 + chance).min(left))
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
    /// Whether a clause without key bounds, and one with them, has worked.
    proven: [bool; 2],
    suspect: Option<usize>,
}

fn form(step: &Step) -> usize {
    let Query { piece, within, keys, .. } = &step.query;
    usize::from(piece.range != Default::default() || *within != Default::default() || !keys.is_empty())
}

impl Retries {
    pub fn new(allowed: u32, retry_for: Duration, seed: u64) -> Self {
        Self {
            allowed,
            retry_for,
            outage: None,
            jitter: fastrand::Rng::with_seed(seed),
            attempts: HashMap::new(),
            proven: [false; 2],
            suspect: None,
        }
    }

    pub fn outage_began(&self) -> Option<Duration> {
        self.outage
    }

    /// A clause that may be at fault goes alone, so that its failure cannot be taken for overload.
    pub fn must_go_alone(&self) -> bool {
        !self.has_begun() || self.suspect.is_some_and(|form| !self.proven[form])
    }

    pub fn has_begun(&self) -> bool {
        self.proven.contains(&true)
    }

    pub fn has_worked(&self, step: &Step) -> bool {
        self.proven[form(step)]
    }

    /// A smaller call that works wipes no failure out: its range may grow back to the size that fails.
    pub fn succeeded(&mut self, step: &Step) {
        (self.proven[form(step)], self.outage) = (true, None);
        if let Entry::Occupied(attempts) = self.attempts.entry((step.id, step.purpose))
            && step.query.rows_walked() >= attempts.get().rows
        {
            attempts.remove();
        }
    }

    /// At most `calls` were in flight at once while this one was, itself included.
    pub fn judge(&mut self, step: &Step, trouble: Trouble, calls: usize, now: Duration) -> Verdict {
        let window = step.query.window;
        if trouble == Trouble::Unreachable && calls == 1 && self.allowed > 0 {
            let so_far = now.saturating_sub(*self.outage.get_or_insert(now));
            return outage_pause(so_far, self.retry_for, self.jitter.f64())
                .map_or(Verdict::GiveUp, Verdict::Retry);
        }
        let allowed = match trouble {
            Trouble::Declined if calls == 1 && !self.has_worked(step) => return Verdict::Rejected,
            _ if self.allowed == 0 => 0,
            // These cost no attempt: each leaves fewer calls in flight, so they cannot go on for ever.
            Trouble::Declined | Trouble::Unreachable if calls > 1 => {
                if trouble == Trouble::Declined && !self.has_worked(step) {
                    self.suspect = Some(form(step));
                }
                return Verdict::Retry(SHORT_PAUSE);
            }
            Trouble::Declined => 1,
            // SAP holds the skipped rows too, so a smaller window would only leave another dump.
            Trouble::OutOfMemory if step.purpose != Purpose::Scout && window.skip() > window.count() => 0,
            Trouble::OutOfMemory if step.query.rows_walked() == 1 => 0,
            _ => self.allowed,
        };
        let attempts = self.attempts.entry((step.id, step.purpose)).or_default();
        attempts.failed += 1;
        attempts.rows = attempts.rows.max(step.query.rows_walked());
        if attempts.failed > allowed {
            Verdict::GiveUp
        } else {
            Verdict::Retry(back_off(attempts.failed - 1))
        }
    }
}
