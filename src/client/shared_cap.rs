//! One cap on calls in flight, and one memory budget, for the reads of an extract.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::runtime::{CancelToken, Monitor, POLL_INTERVAL};

/// Each read has a [`ReadShare`], and its workers take a [`CallPermit`] for each call. A free permit goes to the
/// earliest read that waits for one. So the first tables finish first, and later ones use only the calls that those
/// leave free.
#[derive(Debug)]
pub struct SharedCap {
    calls: usize,
    state: Monitor<State>,
}

#[derive(Debug, Default)]
struct State {
    busy: usize,
    issued: usize,
    shares: BTreeMap<usize, Usage>,
}

#[derive(Debug, Default)]
struct Usage {
    waiting: usize,
    bytes: usize,
    /// A lower cap for all reads, set when SAP declined a call of this one.
    ceiling: Option<usize>,
}

/// One read's place under the cap. A lower rank is served first.
#[derive(Debug)]
pub struct ReadShare {
    cap: Arc<SharedCap>,
    rank: usize,
}

/// The right to have one call in flight, until it is dropped.
pub struct CallPermit<'a> {
    share: &'a ReadShare,
    /// The calls in flight when it began, itself included.
    calls: usize,
}

impl SharedCap {
    pub fn new(calls: usize) -> Arc<Self> {
        Arc::new(Self { calls, state: Monitor::default() })
    }

    pub fn share(self: &Arc<Self>) -> ReadShare {
        let mut state = self.state.lock();
        state.issued += 1;
        ReadShare { cap: self.clone(), rank: state.issued }
    }
}

impl State {
    fn usage(&mut self, share: &ReadShare) -> &mut Usage {
        self.shares.entry(share.rank).or_default()
    }
}

impl ReadShare {
    pub fn permit(&self, cancel: &CancelToken) -> Result<CallPermit<'_>> {
        let monitor = &self.cap.state;
        let mut state = monitor.lock();
        state.usage(self).waiting += 1;
        while !cancel.is_cancelled() {
            let most =
                state.shares.values().filter_map(|usage| usage.ceiling).fold(self.cap.calls, usize::min);
            let ahead: usize = state.shares.range(..self.rank).map(|(_, usage)| usage.waiting).sum();
            if state.busy + ahead < most {
                state.usage(self).waiting -= 1;
                state.busy += 1;
                return Ok(CallPermit { share: self, calls: state.busy });
            }
            state = monitor.wait(state, POLL_INTERVAL);
        }
        state.usage(self).waiting -= 1;
        Err(Error::cancelled())
    }

    /// `change` is told the bytes that the other reads hold, and returns those that this one holds afterwards.
    pub fn account_memory<T>(&self, change: impl FnOnce(usize) -> (T, usize)) -> T {
        let mut state = self.cap.state.lock();
        let all: usize = state.shares.values().map(|usage| usage.bytes).sum();
        let usage = state.usage(self);
        let (result, bytes) = change(all - usage.bytes);
        usage.bytes = bytes;
        result
    }
}

impl CallPermit<'_> {
    /// Notes that SAP declined this call, and returns how many were in flight. All reads stay below that number
    /// until this read ends.
    pub fn on_declined(&self) -> usize {
        let mut state = self.share.cap.state.lock();
        let calls = self.calls.max(state.busy);
        let ceiling = &mut state.usage(self.share).ceiling;
        *ceiling = Some(ceiling.unwrap_or(usize::MAX).min(calls - 1).max(1));
        calls
    }
}

impl Drop for CallPermit<'_> {
    fn drop(&mut self) {
        self.share.cap.state.update(|state| state.busy -= 1);
    }
}

impl Drop for ReadShare {
    fn drop(&mut self) {
        self.cap.state.update(|state| state.shares.remove(&self.rank));
    }
}
