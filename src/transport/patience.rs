//! How long to wait for SAP: until a deadline, or until the caller gives up.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::Failure;
use crate::error::Error;

/// A flag that ends all waiting of the work that shares it.
#[derive(Debug, Clone, Default)]
pub struct Stop {
    flag: Arc<AtomicBool>,
    /// Whether the work has reached SAP before, and so waits for it through an outage.
    pub has_begun: bool,
}

impl Stop {
    pub fn set(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    /// Fails once it is set.
    pub fn check(&self) -> crate::error::Result<()> {
        if self.is_set() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// The same flag, for the rest of the work.
    pub fn once_begun(&self) -> Self {
        Self { flag: self.flag.clone(), has_begun: true }
    }
}

#[derive(Debug, Clone)]
pub struct Patience {
    started: Instant,
    limit: Duration,
    stop: Stop,
    closed: Stop,
}

impl Patience {
    /// The longest that anything blocks before it looks at its patience again.
    pub const TICK: Duration = Duration::from_millis(100);

    /// `stop` belongs to the read, and `closed` to its connection.
    pub fn new(limit: Duration, stop: &Stop, closed: &Stop) -> Self {
        Self { started: Instant::now(), limit, stop: stop.clone(), closed: closed.clone() }
    }

    pub fn check(&self) -> Result<(), Failure> {
        if self.stop.is_set() {
            Err(Error::cancelled().into())
        } else if self.closed.is_set() {
            Err(Error::closed().into())
        } else if self.started.elapsed() >= self.limit {
            Err(Failure::TimedOut(self.limit))
        } else {
            Ok(())
        }
    }

    pub fn remaining(&self) -> Duration {
        self.limit.saturating_sub(self.started.elapsed())
    }

    /// Runs what cannot be interrupted on a thread that can be left behind.
    pub fn outlast<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().name("erpl-connect".to_owned());
        thread.spawn(move || sender.send(work()).is_ok()).map_err(Error::no_thread)?;
        loop {
            match receiver.recv_timeout(Self::TICK) {
                Ok(result) => return Ok(result),
                Err(mpsc::RecvTimeoutError::Timeout) => self.check()?,
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    return Err(Error::internal("a connect panicked").into());
                }
            }
        }
    }
}
