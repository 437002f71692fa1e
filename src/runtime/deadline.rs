//! The limit of one wait for SAP.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::{CancelToken, POLL_INTERVAL};
use crate::error::Error;

/// Ends a wait when its time is up, when the work is cancelled, or when the connection is closed.
#[derive(Debug, Clone)]
pub struct Deadline {
    started: Instant,
    limit: Duration,
    cancel: CancelToken,
    closed: CancelToken,
}

/// Why a wait ended without a result.
#[derive(Debug, Clone)]
pub enum WaitError {
    /// Holds the limit that was reached.
    TimedOut(Duration),
    Failed(Error),
}

impl From<Error> for WaitError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Deadline {
    /// `cancel` belongs to the read, and `closed` to its connection.
    pub fn new(limit: Duration, cancel: &CancelToken, closed: &CancelToken) -> Self {
        Self { started: Instant::now(), limit, cancel: cancel.clone(), closed: closed.clone() }
    }

    pub fn check(&self) -> Result<(), WaitError> {
        self.cancel.check()?;
        if self.closed.is_cancelled() {
            Err(Error::closed().into())
        } else if self.started.elapsed() >= self.limit {
            Err(WaitError::TimedOut(self.limit))
        } else {
            Ok(())
        }
    }

    pub fn remaining(&self) -> Duration {
        self.limit.saturating_sub(self.started.elapsed())
    }

    /// Looks up a host's addresses, which the system's resolver can take longer for than the wait allows.
    pub fn resolve(&self, host: &str, port: u16) -> Result<io::Result<Vec<SocketAddr>>, WaitError> {
        let target = (host.to_owned(), port);
        self.run_abandonable(move || target.to_socket_addrs().map(Vec::from_iter))
    }

    /// Runs `work`, which cannot be interrupted, on a new thread. If the wait ends first, the thread goes on alone
    /// and drops its result.
    pub fn run_abandonable<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, WaitError> {
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().name("erpl-connect".to_owned());
        thread.spawn(move || sender.send(work()).is_ok()).map_err(Error::no_thread)?;
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(result) => return Ok(result),
                Err(mpsc::RecvTimeoutError::Timeout) => self.check()?,
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    return Err(Error::internal("a connect panicked").into());
                }
            }
        }
    }
}
