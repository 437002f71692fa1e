//! The open sessions of one connection: opened once, reused, and never more than the cap.
//!
//! Each logon goes alone, and none follows a refusal: a password that is wrong, or has changed meanwhile, locks
//! the user after five attempts.

use std::time::{Duration, Instant};

use super::{Call, Connector, Failure, Patience, Results, Session, Stop};
use crate::config::{Config, Server};
use crate::error::{Error, Kind};
use crate::monitor::Monitor;
use crate::wire::logon::System;

pub struct Pool {
    connector: Box<dyn Connector>,
    cap: usize,
    timeout: Duration,
    connect_timeout: Duration,
    closed: Stop,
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

/// A place under the cap, which is given back however its holder ends.
struct Lease<'a> {
    pool: &'a Pool,
    server: Option<Server>,
    session: Option<Box<dyn Session>>,
    opening: bool,
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut session = self.session.take();
        session.take_if(|session| std::thread::panicking() || !session.is_alive());
        let mut state = self.pool.state.lock();
        state.opening &= !self.opening;
        match session {
            Some(session) if !self.pool.closed.is_set() => state.idle.push((self.server.take(), session)),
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
            closed: Stop::default(),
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

    /// Makes one call on `server`, or else where the configuration says. Waits while the cap is reached.
    pub fn call(
        &self,
        server: Option<&Server>,
        call: &Call,
        stop: &Stop,
    ) -> Result<Box<dyn Results>, Failure> {
        let outcome = self.with_session(server, stop, |session| {
            session.call(call, &Patience::new(self.timeout, stop, &self.closed))
        });
        if matches!(outcome, Err(Failure::Lost(_))) {
            self.discard_idle(server);
        }
        outcome
    }

    /// What broke one connection may have broken the idle ones unnoticed, and each would use up a retry.
    fn discard_idle(&self, server: Option<&Server>) {
        let stale: Vec<_> =
            self.state.lock().idle.extract_if(.., |(place, _)| place.as_ref() == server).collect();
        let count = stale.len();
        drop(stale);
        self.state.update(|state| state.open -= count);
    }

    /// What the system said of itself at logon. Logs on if that has not happened yet.
    pub fn system(&self, stop: &Stop) -> Result<System, Failure> {
        let known = self.state.lock().system.clone();
        known.map_or_else(|| self.with_session(None, stop, |session| Ok(session.system().clone())), Ok)
    }

    /// Why SAP refused a logon, if it has.
    pub fn refusal(&self) -> Option<Error> {
        self.state.lock().refusal.clone()
    }

    /// Fails once the connection is closed, or the work is stopped.
    pub fn check(&self, stop: &Stop) -> Result<(), Failure> {
        Patience::new(Duration::MAX, stop, &self.closed).check()
    }

    /// Ends the calls in flight, and returns when no session is left.
    pub fn close(&self) {
        self.closed.set();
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
        while state.open > 0 && started.elapsed() < 50 * Patience::TICK {
            state = self.state.wait(state, Patience::TICK);
        }
    }

    fn with_session<T>(
        &self,
        server: Option<&Server>,
        stop: &Stop,
        work: impl FnOnce(&mut dyn Session) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        loop {
            let mut lease = self.lease(server, stop)?;
            if lease.opening {
                lease.session = self.log_on(server, stop)?;
                lease.opening = false;
                self.state.update(|state| state.opening = false);
            }
            if let Some(session) = &mut lease.session {
                return work(session.as_mut());
            }
        }
    }

    /// An idle session, or else the right to open one.
    fn lease(&self, server: Option<&Server>, stop: &Stop) -> Result<Lease<'_>, Failure> {
        let lease = |session: Option<_>| Lease {
            pool: self,
            server: server.cloned(),
            opening: session.is_none(),
            session,
        };
        let mut state = self.state.lock();
        loop {
            self.check(stop)?;
            if let Some(index) = state.idle.iter().rposition(|(place, _)| place.as_ref() == server) {
                let mut session = state.idle.remove(index).1;
                if session.is_alive() {
                    return Ok(lease(Some(session)));
                }
                state.open -= 1;
                continue;
            }
            if let Some(refusal) = &state.refusal {
                // The sessions that are in use still serve, one after the other.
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
                    return Ok(lease(None));
                }
            }
            state = self.state.wait(state, Patience::TICK);
        }
    }

    /// `None` if SAP refused the credentials, which is remembered.
    fn log_on(&self, server: Option<&Server>, stop: &Stop) -> Result<Option<Box<dyn Session>>, Failure> {
        let opened = self.connector.open(server, &Patience::new(self.connect_timeout, stop, &self.closed));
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
            Err(Failure::TimedOut(limit)) => Err(Failure::Unreachable(format!(
                "connecting and logging on timed out after {} s (connect_timeout)",
                limit.as_secs_f64()
            ))),
            Err(failure) => Err(failure),
        }
    }
}
