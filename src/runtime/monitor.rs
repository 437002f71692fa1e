//! A mutex with a condition variable, for state that threads share and wait on.
//!
//! It uses the standard library's locks because those keep no process-wide state, which a fork could leave locked
//! in the child.
//!
//! # Lock order
//!
//! A thread that holds one of the client's locks may take only a later one:
//!
//! 1. An extract's status, and its queue of tables (`extract`).
//! 2. A run's state (`scan::run`).
//! 3. One of: the shared cap, a server group, a cache of the client (`client`), or the pool (`transport`).
//! 4. The log.
//!
//! The few other locks, such as those of a lease and of loading SAP's SDK, guard one value and take no further lock.
//! No call to SAP is made and no session is waited for under any lock, and a thread that holds one never takes
//! Python's GIL.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

#[derive(Debug, Default)]
pub struct Monitor<T> {
    state: Mutex<T>,
    changed: Condvar,
}

impl<T> Monitor<T> {
    pub fn new(state: T) -> Self {
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Ignores poisoning: whoever catches a panic under the lock reports it.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Releases the lock until another thread notifies, or for at most `limit`.
    pub fn wait<'a>(&self, guard: MutexGuard<'a, T>, limit: Duration) -> MutexGuard<'a, T> {
        self.changed.wait_timeout(guard, limit).unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn notify(&self) {
        self.changed.notify_all();
    }

    /// Changes the state, and wakes all waiting threads.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.lock());
        self.notify();
        result
    }
}
