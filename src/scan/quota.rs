//! One cap on calls in flight, and one memory budget, for several reads.
//!
//! Each read has a [`Seat`], and its workers take a [`Turn`] for each call. A free turn goes to the earliest
//! seat that waits for one, so workers move to later reads only when the earlier ones have no work for them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::transport::{Patience, Stop};

#[derive(Debug)]
pub struct Quota {
    calls: usize,
    state: Monitor<State>,
}

#[derive(Debug, Default)]
struct State {
    busy: usize,
    issued: usize,
    seats: BTreeMap<usize, Usage>,
}

#[derive(Debug, Default)]
struct Usage {
    waiting: usize,
    bytes: usize,
    /// The most calls in flight that SAP takes while this read runs.
    ceiling: Option<usize>,
}

#[derive(Debug)]
pub struct Seat {
    quota: Arc<Quota>,
    rank: usize,
}

pub struct Turn<'a> {
    seat: &'a Seat,
    /// The calls in flight when it began, itself included.
    calls: usize,
}

impl Quota {
    pub fn new(calls: usize) -> Arc<Self> {
        Arc::new(Self { calls, state: Monitor::default() })
    }

    pub fn seat(self: &Arc<Self>) -> Seat {
        let mut state = self.state.lock();
        state.issued += 1;
        Seat { quota: self.clone(), rank: state.issued }
    }
}

impl State {
    fn usage(&mut self, seat: &Seat) -> &mut Usage {
        self.seats.entry(seat.rank).or_default()
    }
}

impl Seat {
    pub fn turn(&self, stop: &Stop) -> Result<Turn<'_>> {
        let monitor = &self.quota.state;
        let mut state = monitor.lock();
        state.usage(self).waiting += 1;
        while !stop.is_set() {
            let most =
                state.seats.values().filter_map(|usage| usage.ceiling).fold(self.quota.calls, usize::min);
            let ahead: usize = state.seats.range(..self.rank).map(|(_, usage)| usage.waiting).sum();
            if state.busy + ahead < most {
                state.usage(self).waiting -= 1;
                state.busy += 1;
                return Ok(Turn { seat: self, calls: state.busy });
            }
            state = monitor.wait(state, Patience::TICK);
        }
        state.usage(self).waiting -= 1;
        Err(Error::cancelled())
    }

    /// `change` is told the bytes that the other reads hold, and returns those that this one holds afterwards.
    pub(super) fn account<T>(&self, change: impl FnOnce(usize) -> (T, usize)) -> T {
        let mut state = self.quota.state.lock();
        let all: usize = state.seats.values().map(|usage| usage.bytes).sum();
        let usage = state.usage(self);
        let (result, bytes) = change(all - usage.bytes);
        usage.bytes = bytes;
        result
    }
}

impl Turn<'_> {
    /// SAP declined this call. Returns how many were in flight, which all reads stay below until this one ends.
    pub(super) fn declined(&self) -> usize {
        let mut state = self.seat.quota.state.lock();
        let calls = self.calls.max(state.busy);
        let ceiling = &mut state.usage(self.seat).ceiling;
        *ceiling = Some(ceiling.unwrap_or(usize::MAX).min(calls - 1).max(1));
        calls
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.seat.quota.state.update(|state| state.busy -= 1);
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.quota.state.update(|state| state.seats.remove(&self.rank));
    }
}
