//! Cooperative cancellation. Nothing wakes a waiting thread, so every wait is short and checks its token again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::error::{Error, Result};

/// The longest that a thread blocks before it checks for cancellation, a deadline or a signal.
pub const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Cancels one piece of work, such as a read, on all its threads. Clones share the flag.
#[derive(Debug, Clone, Default)]
pub struct CancelToken {
    flag: Arc<AtomicBool>,
    /// Whether calls made with this token wait for an unreachable system, as `retry_for` allows. That is right once
    /// the work has reached SAP. Before that, a wrong address is likelier than an outage.
    pub retries_outages: bool,
}

impl CancelToken {
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    /// Fails once the work is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// A token with the same flag, for work that has reached SAP.
    pub fn with_outage_retries(&self) -> Self {
        Self { flag: self.flag.clone(), retries_outages: true }
    }
}
