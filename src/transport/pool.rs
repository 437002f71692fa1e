//! The open sessions of one connection: opened once, reused, and never more than the cap.

use std::time::{Duration, Instant};

use super::{Call, Connector, Failure, Patience, Results, Session, Stop};
use crate::config::{Config, Server};
use crate::error::{Error, Kind};
use crate::monitor::Monitor;
use crate::wire::logon::System;

/// For this long after a logon has worked, others may go side by side. Otherwise each goes alone: a password
/// that is wrong, or has changed meanwhile, locks the user after five attempts.
const TRUST: Duration = Duration::from_secs(60);
/// Even then, fewer than those five go at once.
const SIDE_BY_SIDE: usize = 4;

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
    opening: usize,
    last_logon: Option<Instant>,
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
        state.opening -= usize::from(self.opening);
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

    /// Makes one call on `server`, or else where the configuration says. Waits while the cap is reached.
    pub fn call(
        &self,
        server: Option<&Server>,
        call: &Call,
        stop: &Stop,
    ) -> Result<Box<dyn Results>, Failure> {
        self.with_session(server, stop, |session| {
            session.call(call, &Patience::new(self.timeout, stop, &self.closed))
        })
    }

    /// What the system said of itself at logon. Logs on if that has not happened yet.
    pub fn system(&self, stop: &Stop) -> Result<System, Failure> {
        let known = self.state.lock().system.clone();
        known.map_or_else(|| self.with_session(None, stop, |session| Ok(session.system().clone())), Ok)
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
        let mut lease = self.lease(server, stop)?;
        let session = match lease.session.take() {
            Some(session) => session,
            None => {
                let session = self.log_on(server, stop)?;
                lease.opening = false;
                self.state.update(|state| state.opening -= 1);
                session
            }
        };
        work(lease.session.insert(session).as_mut())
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
                return Err(refusal.clone().into());
            }
            let trusted = state.last_logon.is_some_and(|at| at.elapsed() < TRUST);
            if state.opening < if trusted { SIDE_BY_SIDE } else { 1 } {
                if state.open == self.cap && !state.idle.is_empty() {
                    state.idle.remove(0);
                    state.open -= 1;
                }
                if state.open < self.cap {
                    state.open += 1;
                    state.opening += 1;
                    return Ok(lease(None));
                }
            }
            state = self.state.wait(state, Patience::TICK);
        }
    }

    fn log_on(&self, server: Option<&Server>, stop: &Stop) -> Result<Box<dyn Session>, Failure> {
        let opened = self.connector.open(server, &Patience::new(self.connect_timeout, stop, &self.closed));
        let mut state = self.state.lock();
        match opened {
            Ok(session) => {
                state.last_logon = Some(Instant::now());
                state.system.get_or_insert_with(|| session.system().clone());
                Ok(session)
            }
            Err(Failure::Fatal(error)) if error.kind == Kind::Logon => {
                Err(state.refusal.insert(error).clone().into())
            }
            Err(Failure::TimedOut(limit)) => Err(Failure::Unreachable(format!(
                "connecting and logging on timed out after {} s (connect_timeout)",
                limit.as_secs_f64()
            ))),
            Err(failure) => Err(failure),
        }
    }
}
