//! Opens sessions, hands them out, and takes them back.

use std::thread::ThreadId;
use std::time::{Duration, Instant};

use crate::config::{Config, Server};
use crate::error::{Cause, Error, Kind};
use crate::runtime::{CancelToken, Deadline, Monitor, POLL_INTERVAL};
use crate::transport::{Call, Connector, Failure, NetworkError, Results, Session};
use crate::wire::logon::System;

/// Opens sessions as calls need them, reuses them, and never holds more than `max_connections`.
///
/// Five failed logons lock an SAP user. So the pool makes one logon at a time, and none after SAP has refused one.
/// The cost is that the first calls of a parallel read start one after the other.
pub struct Pool {
    pub(super) connector: Box<dyn Connector>,
    cap: usize,
    pub(super) timeout: Duration,
    pub(super) connect_timeout: Duration,
    pub(super) closed: CancelToken,
    state: Monitor<State>,
}

#[derive(Default)]
struct State {
    /// The sessions on which no call is running, the longest unused first.
    idle: Vec<Idle>,
    /// Sessions that are idle, in use or being opened.
    open: usize,
    opening: bool,
    refusal: Option<Error>,
    system: Option<System>,
}

struct Idle {
    server: Option<Server>,
    session: Box<dyn Session>,
    /// Nobody else may use a session that has a holder.
    holder: Option<Holder>,
    since: Instant,
}

/// A lease, and the thread of the program that keeps it between calls.
#[derive(Debug, Clone, Copy)]
pub(super) struct Holder {
    pub lease: u64,
    pub thread: Option<ThreadId>,
}

impl State {
    fn held(&self) -> impl Iterator<Item = &Idle> {
        self.idle.iter().filter(|idle| idle.holder.is_some())
    }
}

/// One of the `max_connections`, taken for one call. Dropping it returns the session to the pool if that is still
/// alive.
pub(super) struct Slot<'a> {
    pool: &'a Pool,
    server: Option<Server>,
    pub session: Option<Box<dyn Session>>,
    pub holder: Option<Holder>,
    pub unused_for: Duration,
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
                let (server, holder) = (self.server.take(), self.holder);
                state.idle.push(Idle { server, session, holder, since: Instant::now() });
                drop(state);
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
        let slot = self.open_slot(server, cancel)?;
        // Work that was cancelled during the logon must not cost the new session.
        self.check(cancel)?;
        self.call_on(slot, call, self.timeout, cancel)
    }

    pub(super) fn call_on(
        &self,
        mut slot: Slot<'_>,
        call: &Call,
        timeout: Duration,
        cancel: &CancelToken,
    ) -> Result<Box<dyn Results>, Failure> {
        let session = slot.session.as_mut().ok_or_else(|| Error::internal("a call has no session"))?;
        let outcome = session.call(call, &Deadline::new(timeout, cancel, &self.closed));
        let server = slot.server.clone();
        drop(slot);
        if matches!(outcome, Err(Failure::Lost(_))) {
            self.discard_idle(server.as_ref());
        }
        outcome
    }

    /// The slot of a lease. `None` if its session has ended.
    pub(super) fn held_slot(&self, lease: u64) -> Option<Slot<'_>> {
        let mut state = self.state.lock();
        let index = state.idle.iter().position(|it| it.holder.is_some_and(|holder| holder.lease == lease))?;
        Some(self.slot_of(state.idle.remove(index)))
    }

    fn slot_of(&self, Idle { server, session, holder, since }: Idle) -> Slot<'_> {
        Slot {
            pool: self,
            server,
            session: Some(session),
            holder,
            unused_for: since.elapsed(),
            opening: false,
        }
    }

    /// Fails if `thread` itself holds every connection, so that it would wait for one for ever.
    pub fn check_room(&self, thread: ThreadId) -> Result<(), Error> {
        let is_own = |idle: &&Idle| idle.holder.is_some_and(|holder| holder.thread == Some(thread));
        let own = self.state.lock().idle.iter().filter(is_own).count();
        if own < self.cap { Ok(()) } else { Err(self.held_by_sessions("of this thread")) }
    }

    fn held_by_sessions(&self, which: &str) -> Error {
        Error::config(format!(
            "No connection is free: max_connections is {}, and open sessions {which} hold them all. End a session \
             first, or raise max_connections.",
            self.cap
        ))
        .caused_by(Cause::HeldBySessions)
    }

    /// Whatever broke one session may have broken the idle ones unnoticed, and each of them would use up a retry.
    fn discard_idle(&self, server: Option<&Server>) {
        let stale: Vec<_> = self
            .state
            .lock()
            .idle
            .extract_if(.., |it| it.holder.is_none() && it.server.as_ref() == server)
            .collect();
        let count = stale.len();
        drop(stale);
        self.state.update(|state| state.open -= count);
    }

    /// What the system said of itself at logon. Logs on if that has not happened yet.
    pub fn system(&self, cancel: &CancelToken) -> Result<System, Failure> {
        if self.state.lock().system.is_none() {
            self.open_slot(None, cancel)?;
        }
        Ok(self.state.lock().system.clone().unwrap_or_default())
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

    /// A slot with a session: an idle one, or else a new one.
    pub(super) fn open_slot(
        &self,
        server: Option<&Server>,
        cancel: &CancelToken,
    ) -> Result<Slot<'_>, Failure> {
        loop {
            let mut slot = self.take_slot(server, cancel)?;
            if slot.opening {
                slot.session = self.log_on(server, cancel)?;
                slot.opening = false;
                self.state.update(|state| state.opening = false);
            }
            if slot.session.is_some() {
                return Ok(slot);
            }
        }
    }

    /// Waits for an idle session, or for the right to open a new one.
    fn take_slot(&self, server: Option<&Server>, cancel: &CancelToken) -> Result<Slot<'_>, Failure> {
        let (mut state, began) = (self.state.lock(), Instant::now());
        loop {
            self.check(cancel)?;
            if let Some(index) =
                state.idle.iter().rposition(|it| it.holder.is_none() && it.server.as_ref() == server)
            {
                let mut idle = state.idle.remove(index);
                if idle.session.is_alive() {
                    return Ok(self.slot_of(idle));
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
                if state.open == self.cap
                    && let Some(index) = state.idle.iter().position(|idle| idle.holder.is_none())
                {
                    state.idle.remove(index);
                    state.open -= 1;
                }
                if state.open < self.cap {
                    state.open += 1;
                    state.opening = true;
                    let (server, unused_for) = (server.cloned(), Duration::ZERO);
                    return Ok(Slot {
                        pool: self,
                        server,
                        session: None,
                        holder: None,
                        unused_for,
                        opening: true,
                    });
                }
            }
            // Their programs may be waiting for this very call.
            let stuck = state.held().filter(|idle| idle.since.max(began).elapsed() >= self.connect_timeout);
            if stuck.count() == self.cap {
                let seconds = self.connect_timeout.as_secs_f64();
                let which = format!("that have made no call for {seconds} s (connect_timeout)");
                return Err(self.held_by_sessions(&which).into());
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
