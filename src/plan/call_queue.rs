//! The order in which many independent calls go out, and how many at a time.
//!
//! The heaviest call goes first. A long call that started last would keep one work process busy while all others are
//! idle, and starting with the long ones leaves only short ones for the end.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::load::{Sample, Throttle, back_off, outage_pause};

/// The work that the first call stands for in the search for the knee. Others count by their weight against its.
const FIRST_CALL_UNITS: f64 = 1e6;

#[derive(Debug, Clone, Copy)]
pub struct QueueLimits {
    pub most_calls: usize,
    /// Whether to search for the best number of calls in flight, up to `most_calls`.
    pub auto: bool,
    pub retries: u32,
    pub retry_for: Duration,
}

/// A call that has gone out.
#[derive(Debug, Clone, Copy)]
pub struct Ticket {
    pub index: usize,
    entry: Entry,
    started: Duration,
    /// The calls in flight when it began, itself included.
    calls: usize,
    round: Option<u64>,
}

#[derive(Debug, Clone, Copy)]
struct Entry {
    weight: f64,
    retries: u32,
}

impl Entry {
    /// The bits of a float that is not negative are in its order.
    fn rank(self, index: usize) -> (Reverse<u64>, usize) {
        (Reverse(self.weight.abs().to_bits()), index)
    }
}

#[derive(Debug)]
pub struct CallQueue {
    limits: QueueLimits,
    throttle: Throttle,
    waiting: BTreeMap<usize, Entry>,
    by_weight: BTreeSet<(Reverse<u64>, usize)>,
    in_flight: usize,
    paused_until: Duration,
    /// Since when no connection has been accepted, and no call has worked.
    outage: Option<Duration>,
    first_weight: Option<f64>,
    jitter: fastrand::Rng,
}

impl CallQueue {
    pub fn new(limits: QueueLimits, seed: u64) -> Self {
        Self {
            limits,
            throttle: Throttle::new(limits.most_calls, limits.auto),
            waiting: BTreeMap::new(),
            by_weight: BTreeSet::new(),
            in_flight: 0,
            paused_until: Duration::ZERO,
            outage: None,
            first_weight: None,
            jitter: fastrand::Rng::with_seed(seed),
        }
    }

    /// Calls of equal weight go in the order of their indexes.
    pub fn push(&mut self, index: usize, weight: f64) {
        self.insert(index, Entry { weight, retries: 0 });
    }

    fn insert(&mut self, index: usize, entry: Entry) {
        self.waiting.insert(index, entry);
        self.by_weight.insert(entry.rank(index));
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight
    }

    pub fn outage_began(&self) -> Option<Duration> {
        self.outage
    }

    /// Takes all calls out that have not started.
    pub fn clear(&mut self) -> Vec<usize> {
        self.by_weight.clear();
        std::mem::take(&mut self.waiting).into_keys().collect()
    }

    /// The next call, if one may start now. With `before`, only one of a lower index may, and the lowest goes first.
    pub fn next(&mut self, now: Duration, before: Option<usize>) -> Option<Ticket> {
        let limit = if self.outage.is_some() { 1 } else { self.throttle.limit() };
        if self.in_flight >= limit || now < self.paused_until {
            return None;
        }
        let index = match before {
            Some(before) => *self.waiting.range(..before).next()?.0,
            None => self.by_weight.first()?.1,
        };
        let entry = self.waiting.remove(&index)?;
        self.by_weight.remove(&entry.rank(index));
        self.first_weight.get_or_insert(entry.weight);
        self.in_flight += 1;
        Some(Ticket { index, entry, started: now, calls: self.in_flight, round: self.throttle.round() })
    }

    /// The call has ended for good, with a result or an error. One that `timed_out` is a sign of overload.
    pub fn on_end(&mut self, ticket: Ticket, now: Duration, timed_out: bool) {
        let share =
            self.first_weight.filter(|&first| first > 0.0).map_or(1.0, |first| ticket.entry.weight / first);
        let calls = (ticket.calls + self.in_flight) as f64 / 2.0;
        let seconds = now.saturating_sub(ticket.started).as_secs_f64() / calls;
        let rows = (FIRST_CALL_UNITS * share).clamp(1.0, 1e12) as usize;
        match timed_out {
            true => self.throttle.limit_temporarily(self.in_flight),
            false => self.throttle.on_success(ticket.round, Sample { full_pages: 1, rows, seconds }),
        }
        (self.in_flight, self.outage) = (self.in_flight - 1, None);
    }

    /// The call was not sent, because SAP accepted no connection. Returns whether it is to be tried again.
    pub fn on_unreachable(&mut self, ticket: Ticket, now: Duration) -> bool {
        let calls = ticket.calls.max(self.in_flight);
        self.in_flight -= 1;
        if self.limits.retries == 0 {
            return false;
        }
        if calls > 1 {
            // The gateway may just have no room for so many.
            self.throttle.limit_temporarily(calls);
        } else {
            let so_far = now.saturating_sub(*self.outage.get_or_insert(now));
            let Some(pause) = outage_pause(so_far, self.limits.retry_for, self.jitter.f64()) else {
                return false;
            };
            self.paused_until = now + pause;
        }
        self.insert(ticket.index, ticket.entry);
        true
    }

    /// The connection broke during a call that may be repeated. Returns whether it is.
    pub fn on_lost(&mut self, ticket: Ticket, now: Duration) -> bool {
        let Entry { weight, retries } = ticket.entry;
        self.in_flight -= 1;
        if retries < self.limits.retries {
            self.paused_until = self.paused_until.max(now + back_off(retries));
            self.insert(ticket.index, Entry { weight, retries: retries + 1 });
        }
        retries < self.limits.retries
    }
}
