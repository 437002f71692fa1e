//! Several calls in one ABAP context, which a commit saves together.

use std::sync::Arc;
use std::thread::ThreadId;

use super::description::describe_through;
use super::exchange::{self, COMMIT, Outcome, ROLLBACK, commit_request, of_commit, prepare, send};
use super::failure::CallError;
use super::request::{CallOptions, Inputs, Request};
use crate::client::Client;
use crate::error::{Error, Kind, Result};
use crate::runtime::{CancelToken, Monitor, POLL_INTERVAL};
use crate::transport::{Failure, Lease};
use crate::wire::abap::Interface;

/// It leases a connection at its first call, and keeps that until it is closed or dropped. If the connection ends
/// sooner, so does the session: on another connection, a commit would succeed and save nothing.
pub struct Session {
    client: Arc<Client>,
    state: Monitor<State>,
}

#[derive(Default)]
struct State {
    /// Out of here while a call is running.
    lease: Option<Lease>,
    is_busy: bool,
    is_closed: bool,
}

impl Session {
    pub fn new(client: Arc<Client>) -> Self {
        Self { client, state: Monitor::default() }
    }

    pub fn has_connection(&self) -> bool {
        let state = self.state.lock();
        state.lease.is_some() || state.is_busy
    }

    /// `thread` is that of the calling program.
    pub fn call(
        &self,
        name: &str,
        inputs: &Inputs,
        options: &CallOptions,
        thread: ThreadId,
        cancel: &CancelToken,
    ) -> Outcome {
        self.send(name, |interface| Request::new(interface, inputs, options), thread, cancel)
    }

    pub fn commit(&self, thread: ThreadId, cancel: &CancelToken) -> Outcome {
        of_commit(self.send(COMMIT, commit_request, thread, cancel))
    }

    /// If the connection has ended, SAP has rolled back already.
    pub fn rollback(&self, thread: ThreadId, cancel: &CancelToken) -> Outcome {
        let has_work =
            self.with_lease(cancel, |lease| Ok(lease.as_ref().is_some_and(|it| it.check(cancel).is_ok())))?;
        let options = CallOptions { check: true, invalid_as_null: true, ..CallOptions::default() };
        if has_work {
            self.call(ROLLBACK, &Vec::new(), &options, thread, cancel)
        } else {
            Ok(Default::default())
        }
    }

    /// Discards what is not committed. A call that is running keeps the connection, and logs it off at its end.
    pub fn close(&self, cancel: &CancelToken) {
        let lease = self.state.update(|state| {
            state.is_closed = true;
            state.lease.take()
        });
        lease.into_iter().for_each(|lease| exchange::release(&self.client, lease, cancel));
    }

    fn send(
        &self,
        name: &str,
        request: impl FnOnce(Arc<Interface>) -> Result<Request>,
        thread: ThreadId,
        cancel: &CancelToken,
    ) -> Outcome {
        let client = &*self.client;
        self.with_lease(cancel, |slot| {
            let interface = match slot {
                None => prepare(client, name, cancel)?,
                // No other connection may be free.
                Some(lease) => {
                    lease.check(cancel).map_err(|failure| ended(failure, name))?;
                    describe_through(client, &|call| lease.call(call, None, cancel), name, cancel)?
                }
            };
            let request = request(interface)?;
            let name = request.function();
            let lease = match slot {
                Some(lease) => lease,
                None => {
                    let taken = client
                        .with_retries(name, cancel, |pool| Lease::take(pool, None, Some(thread), cancel));
                    slot.insert(taken.map_err(|failure| CallError::not_sent(failure, name))?)
                }
            };
            send(client, lease, &request, cancel).map_err(|failure| ended(failure, name))?
        })
    }

    /// Waits until no other thread is making a call.
    fn with_lease<T>(
        &self,
        cancel: &CancelToken,
        work: impl FnOnce(&mut Option<Lease>) -> Result<T, Box<CallError>>,
    ) -> Result<T, Box<CallError>> {
        let mut state = self.state.lock();
        while state.is_busy && !state.is_closed {
            cancel.check()?;
            state = self.state.wait(state, POLL_INTERVAL);
        }
        if state.is_closed {
            let message =
                "This session has ended, and what it had not committed is gone. Open another with session().";
            return Err(Error::new(Kind::Closed, message).retryable(false).into());
        }
        state.is_busy = true;
        let mut busy = Busy { session: self, lease: state.lease.take() };
        drop(state);
        work(&mut busy.lease)
    }
}

/// Gives the lease back to its session, unless that has been closed meanwhile or a panic has left it in doubt.
struct Busy<'a> {
    session: &'a Session,
    lease: Option<Lease>,
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.session.state.update(|state| {
            state.is_busy = false;
            state.is_closed |= std::thread::panicking();
            state.lease = self.lease.take_if(|_| !state.is_closed);
        });
    }
}

fn ended(failure: Failure, function: &str) -> Box<CallError> {
    let Failure::Lost(_) = failure else { return CallError::not_sent(failure, function) };
    let message = format!(
        "{function} was not called: the session's connection has ended, and SAP has discarded what was not committed. \
         Repeat that work in a new session."
    );
    Error::communication(message).retryable(false).into()
}
