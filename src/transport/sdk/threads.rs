//! Counts the threads that are inside SAP's SDK, which cannot be interrupted.
//!
//! A process that exits while such a thread works can crash, and the child of a fork can inherit a lock that it
//! held. A logon that a peer never answers keeps its thread for ever, so the number of those is limited.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// A thread that is still inside the SDK after this long is waiting for a peer, which is harmless at exit.
const WAIT_AT_EXIT: Duration = Duration::from_secs(1);

/// All threads inside the SDK.
pub static INSIDE_SDK: ThreadCount = ThreadCount(AtomicU64::new(0));
/// Those among them whose logon nobody waits for any longer.
pub static ABANDONED_LOGONS: ThreadCount = ThreadCount(AtomicU64::new(0));

/// A count that restarts in the child of a fork, which has none of its parent's threads. It holds the process id in
/// its high half, and is no mutex because a fork could leave that locked.
pub struct ThreadCount(AtomicU64);

/// Counts one thread until it is dropped.
pub struct Counted {
    count: &'static ThreadCount,
    process: u32,
}

fn is_of_this_process(state: u64) -> bool {
    state >> 32 == u64::from(std::process::id())
}

impl ThreadCount {
    pub fn add(&'static self) -> Counted {
        let first = u64::from(std::process::id()) << 32 | 1;
        let _ = self.0.fetch_update(Ordering::AcqRel, Ordering::Acquire, |state| {
            Some(if is_of_this_process(state) { state + 1 } else { first })
        });
        Counted { count: self, process: std::process::id() }
    }

    pub fn get(&self) -> u32 {
        let state = self.0.load(Ordering::Acquire);
        if is_of_this_process(state) { state as u32 } else { 0 }
    }

    /// The count in the parent, if this process is a fork that has not counted a thread of its own yet.
    fn inherited(&self) -> u32 {
        let state = self.0.load(Ordering::Acquire);
        if is_of_this_process(state) { 0 } else { state as u32 }
    }
}

/// Whether this process was forked while the SDK was at work. An abandoned logon only waits for its peer.
pub fn was_busy_at_fork() -> bool {
    INSIDE_SDK.inherited() > ABANDONED_LOGONS.inherited()
}

impl Drop for Counted {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            self.count.0.fetch_sub(1, Ordering::AcqRel);
        }
    }
}

/// Gives abandoned threads the time to leave the SDK. Call it before the process exits.
pub fn wait_for_sdk_threads() {
    let started = Instant::now();
    while INSIDE_SDK.get() > 0 && started.elapsed() < WAIT_AT_EXIT {
        std::thread::sleep(WAIT_AT_EXIT / 100);
    }
}
