//! Counts the threads that work or wait inside the SDK, for the two moments at which they are a danger.
//!
//! A process that exits while one of them works can crash, and the child of a fork can inherit a lock that one of
//! them held.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// A thread that is still inside after this long is waiting for a peer, which is harmless at exit.
const SETTLING: Duration = Duration::from_secs(1);

/// The process in the high half, and its threads in the low half. A lock would not survive a fork.
static INSIDE: AtomicU64 = AtomicU64::new(0);

fn split(state: u64) -> (bool, u32) {
    (state >> 32 == u64::from(std::process::id()), state as u32)
}

/// Held by a thread until it has left the SDK.
pub struct Inside {
    process: u32,
}

impl Inside {
    pub fn enter() -> Self {
        let first = u64::from(std::process::id()) << 32 | 1;
        let _ = INSIDE.fetch_update(Ordering::AcqRel, Ordering::Acquire, |state| {
            Some(if split(state).0 { state + 1 } else { first })
        });
        Self { process: std::process::id() }
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            INSIDE.fetch_sub(1, Ordering::AcqRel);
        }
    }
}

pub fn was_busy_at_fork() -> bool {
    matches!(split(INSIDE.load(Ordering::Acquire)), (false, 1..))
}

/// Gives the threads that were left behind the time to leave the SDK. Call it before the process exits.
pub fn settle() {
    let started = Instant::now();
    while matches!(split(INSIDE.load(Ordering::Acquire)), (true, 1..)) && started.elapsed() < SETTLING {
        std::thread::sleep(SETTLING / 100);
    }
}
