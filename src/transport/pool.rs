//! The open sessions of one connection.

use std::time::{Duration, Instant};

use super::{Call, Connector, Failure, NetworkError, Results, Session};
use crate::config::{Config, Server};
use crate::error::{Cause, Error, Kind};
use crate::runtime::{CancelToken, Deadline, Monitor, POLL_INTERVAL};
use crate::wire::logon::System;

/// Opens sessions as calls need them, reuses them, and never holds more than `max_connections`.
///
/// Five failed logons lock an SAP user. So the pool makes one logon at a time, and none after SAP has refused one.
/// The cost is that the first calls of a parallel read start one after the other.
pub struct Pool {
    connector: Box<dyn Connector>,
    cap: usize,
    timeout: Duration,
    connect_timeout: Duration,
    closed: CancelToken,
    state: Monitor<State>,
}

#[derive(Default)]
struct State {
    idle: Vec<(Option<Server>, Box<dyn Session>)>,
    /// Sessions that are idle, in use or being opened.
    open: usize,
    opening: bool,
    refusal: Option<Error>,
    system: Option<System>,
}

/// One of the `max_connections`, held for one call. Dropping it returns the session to the pool if that is still
/// alive.
struct Slot<'a> {
    pool: &'a Pool,
    server: Option<Server>,
    session: Option<Box<dyn Session>>,
    opening: bool,
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut session = self.session.take();
        session.take_if(|session| std::thread::panicking() || !session.is_alive());
        let mut state = self.pool.state.lock();
        state.opening &= !self.opening;
        match session {
            Some(session) if !self.pool.closed.is_cancelled() => {
                state.idle.push((self.server.take(), session))
            }
            session => {
                drop(state);
                drop(session);
                self.pool.state.lock().open -= 1;
            }
        }
        self.pool.state.notify();
    }
}

impl Pool {
    pub fn new(connector: Box<dyn Connector>, config: &Config) -> Self {
        Self {
            connector,
            cap: config.max_connections.unwrap_or(usize::MAX),
            timeout: config.timeout,
            connect_timeout: config.connect_timeout,
            closed: CancelToken::default(),
            state: Monitor::default(),
        }
    }

    pub fn transport(&self) -> String {
        self.connector.name()
    }

    /// The memory that a reply takes for each row of `width` characters, of which the first `needed` are wanted.
    pub fn reply_row_bytes(&self, width: usize, needed: usize) -> usize {
        self.connector.reply_row_bytes(width, needed)
    }

    /// See [`Connector::holds_lines`].
    pub fn holds_lines(&self) -> bool {
        self.connector.holds_lines()
    }

    /// Makes one call on `server`, or else where the configuration says. Waits while the cap is reached.
    pub fn call(
        &self,
        server: Option<&Server>,
        call: &Call,
        cancel: &CancelToken,
    ) -> Result<Box<dyn Results>, Failure> {
        let outcome = self.with_session(server, cancel, |session| {
            // Work that was cancelled during the logon must not cost the new session.
            self.check(cancel)?;
            session.call(call, &Deadline::new(self.timeout, cancel, &self.closed))
        });
        if matches!(outcome, Err(Failure::Lost(_))) {
            self.discard_idle(server);
        }
        outcome
    }

    /// Whatever broke one session may have broken the idle ones unnoticed, and each of them would use up a retry.
    fn discard_idle(&self, server: Option<&Server>) {
        let stale: Vec<_> =
            self.state.lock().idle.extract_if(.., |(place, _)| place.as_ref() == server).collect();
        let count = stale.len();
        drop(stale);
        self.state.update(|state| state.open -= count);
    }

    /// What the system said of itself at logon. Logs on if that has not happened yet.
    pub fn system(&self, cancel: &CancelToken) -> Result<System, Failure> {
        let known = self.state.lock().system.clone();
        known.map_or_else(|| self.with_session(None, cancel, |session| Ok(session.system().clone())), Ok)
    }

    /// Why SAP refused a logon, if it has.
    pub fn refusal(&self) -> Option<Error> {
        self.state.lock().refusal.clone()
    }

    /// Fails once the connection is closed, or the work is cancelled.
    pub fn check(&self, cancel: &CancelToken) -> Result<(), Failure> {
        Ok(Deadline::new(Duration::MAX, cancel, &self.closed).check()?)
    }

    /// Ends the calls in flight, and returns when no session is left.
    pub fn close(&self) {
        self.closed.cancel();
        let idle = self.state.update(|state| std::mem::take(&mut state.idle));
        let closed = idle.len();
        // The SDK waits 10 ms after each logoff. Where no thread can be had, the session is dropped here.
        std::thread::scope(|scope| {
            for session in idle {
                let _ = std::thread::Builder::new().spawn_scoped(scope, move || drop(session));
            }
        });
        let started = Instant::now();
        let mut state = self.state.lock();
        state.open -= closed;
        while state.open > 0 && started.elapsed() < 50 * POLL_INTERVAL {
            state = self.state.wait(state, POLL_INTERVAL);
        }
    }

    fn with_session<T>(
        &self,
        server: Option<&Server>,
        cancel: &CancelToken,
        work: impl FnOnce(&mut dyn Session) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        loop {
            let mut slot = self.take_slot(server, cancel)?;
            if slot.opening {
                slot.session = self.log_on(server, cancel)?;
                slot.opening = false;
                self.state.update(|state| state.opening = false);
            }
            if let Some(session) = &mut slot.session {
                return work(session.as_mut());
            }
        }
    }

    /// Waits for an idle session, or for the right to open a new one.
    fn take_slot(&self, server: Option<&Server>, cancel: &CancelToken) -> Result<Slot<'_>, Failure> {
        let slot = |session: Option<_>| Slot {
            pool: self,
            server: server.cloned(),
            opening: session.is_none(),
            session,
        };
        let mut state = self.state.lock();
        loop {
            self.check(cancel)?;
            if let Some(index) = state.idle.iter().rposition(|(place, _)| place.as_ref() == server) {
                let mut session = state.idle.remove(index).1;
                if session.is_alive() {
                    return Ok(slot(Some(session)));
                }
                state.open -= 1;
                continue;
            }
            if let Some(refusal) = &state.refusal {
                // No new logon is tried, but calls can wait for the sessions that are already open.
                if state.open == state.idle.len() {
                    return Err(refusal.clone().into());
                }
            } else if !state.opening {
                if state.open == self.cap && !state.idle.is_empty() {
                    state.idle.remove(0);
                    state.open -= 1;
                }
                if state.open < self.cap {
                    state.open += 1;
                    state.opening = true;
                    return Ok(slot(None));
                }
            }
            state = self.state.wait(state, POLL_INTERVAL);
        }
    }

    /// `None` if SAP refused the credentials, which is remembered.
    fn log_on(
        &self,
        server: Option<&Server>,
        cancel: &CancelToken,
    ) -> Result<Option<Box<dyn Session>>, Failure> {
        let opened = self.connector.open(server, &Deadline::new(self.connect_timeout, cancel, &self.closed));
        let mut state = self.state.lock();
        match opened {
            Ok(session) => {
                state.system.get_or_insert_with(|| session.system().clone());
                Ok(Some(session))
            }
            Err(Failure::Fatal(error)) if error.kind == Kind::Logon => {
                state.refusal = Some(error);
                Ok(None)
            }
            Err(Failure::TimedOut(limit)) => {
                let seconds = limit.as_secs_f64();
                let text = format!("connecting and logging on timed out after {seconds} s (connect_timeout)");
                Err(Failure::Unreachable(NetworkError::new(text, Cause::TimedOut)))
            }
            Err(failure) => Err(failure),
        }
    }
}
