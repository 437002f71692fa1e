//! A session that one caller has to itself, for calls that may change something in SAP.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::ThreadId;
use std::time::Duration;

use super::slots::{Holder, Pool, Slot};
use crate::config::Server;
use crate::runtime::{CancelToken, Deadline};
use crate::transport::{Call, Failure, NetworkError, Results};

/// Ends the ABAP context of a session, with its uncommitted work and its locks, and keeps the logon.
pub const RESET_CONTEXT: &str = "SYSTEM_RESET_RFC_SERVER";
/// A session that has been unused for longer is pinged first. A firewall may have cut it unnoticed, and a call that
/// is lost that way could not be repeated.
const TRUSTED_FOR: Duration = Duration::from_secs(5);

static LEASES: AtomicU64 = AtomicU64::new(0);

/// One ABAP context. If its session ends, every later call fails: another session would not have the context's work.
///
/// Dropping a lease logs its session off. Only [`Lease::release`] returns that to the pool.
pub struct Lease {
    pool: Arc<Pool>,
    number: u64,
}

impl Lease {
    /// Waits while the cap is reached. `thread` is that of a program which keeps the lease between its calls.
    pub fn take(
        pool: &Arc<Pool>,
        server: Option<&Server>,
        thread: Option<ThreadId>,
        cancel: &CancelToken,
    ) -> Result<Self, Failure> {
        loop {
            let number = LEASES.fetch_add(1, Ordering::Relaxed);
            let mut slot = pool.open_slot(server, cancel)?;
            pool.check(cancel)?;
            slot.holder = Some(Holder { lease: number, thread });
            let lease = Self { pool: pool.clone(), number };
            if slot.unused_for < TRUSTED_FOR {
                return Ok(lease);
            }
            if pool.call_on(slot, &Call::new("RFCPING"), pool.connect_timeout, cancel).is_ok() {
                return Ok(lease);
            }
        }
    }

    /// Fails, with nothing sent, if the work is cancelled or the session is known to have ended.
    pub fn check(&self, cancel: &CancelToken) -> Result<(), Failure> {
        self.slot(cancel).map(drop)
    }

    /// As `check`, and also fails if the transport cannot make this call.
    pub fn check_for(&self, call: &Call, cancel: &CancelToken) -> Result<(), Failure> {
        self.pool.connector.check(call)?;
        self.check(cancel)
    }

    fn slot(&self, cancel: &CancelToken) -> Result<Slot<'_>, Failure> {
        self.pool.check(cancel)?;
        let mut slot = self.pool.held_slot(self.number);
        slot.take_if(|slot| !slot.session.as_mut().is_some_and(|session| session.is_alive()));
        slot.ok_or_else(|| Failure::Lost(NetworkError::new("the connection has ended", None)))
    }

    /// Makes one call, and never repeats it. `timeout` takes the place of the connection's.
    pub fn call(
        &self,
        call: &Call,
        timeout: Option<Duration>,
        cancel: &CancelToken,
    ) -> Result<Box<dyn Results>, Failure> {
        self.pool.call_on(self.slot(cancel)?, call, timeout.unwrap_or(self.pool.timeout), cancel)
    }

    /// Resets the context, and returns the session to the pool. If that fails, the session is logged off.
    pub fn release(self, cancel: &CancelToken) -> Result<(), Failure> {
        let mut slot = self.slot(cancel)?;
        let deadline = Deadline::new(self.pool.connect_timeout, cancel, &self.pool.closed);
        slot.session
            .as_mut()
            .map(|session| session.call(&Call::new(RESET_CONTEXT), &deadline))
            .transpose()?;
        slot.holder = None;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(mut slot) = self.pool.held_slot(self.number) {
            slot.session = None;
        }
    }
}
