//! Many calls of one function, each in a context of its own. Workers take them from a [`CallQueue`], and the caller
//! takes their outcomes in the order in which it gave them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Instant;

use super::exchange::{COMMIT, Outcome, commit_request, prepare, refuse_end_of_transaction, send_alone};
use super::failure::{CallError, Ran};
use super::request::{CallOptions, Inputs, Request};
use crate::client::{Client, diagnose};
use crate::config::Partitions;
use crate::error::{Cause, Error, Kind, Result, guarded};
use crate::plan::{CallQueue, QueueLimits, Ticket};
use crate::runtime::{CancelToken, Monitor, POLL_INTERVAL};
use crate::transport::{Failure, Parameter};
use crate::wire::abap::Interface;

/// For each call in flight, how many may be taken and not yet handed back. One slow call holds up the outcomes after
/// it, but not yet the workers.
const AHEAD_FOR_EACH: usize = 64;
/// The same in all for calls with weights, which are sorted only among those that have been taken.
const AHEAD_WITH_WEIGHTS: usize = 10_000;
/// After this many short dumps with no other outcome between them, no further call starts.
const MOST_DUMPS_IN_A_ROW: usize = 20;

#[derive(Debug, Clone, Default)]
pub struct ManyOptions {
    pub call: CallOptions,
    pub partitions: Option<Partitions>,
    pub has_weights: bool,
    /// Whether a commit follows each call that succeeds.
    pub commit: bool,
}

#[derive(Debug, Clone, Copy, Default)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct ManyStats {
    /// The calls that have ended, the failed ones included, but not those that the caller stopped.
    pub calls: usize,
    pub failed: usize,
    pub retries: usize,
    pub calls_in_flight: usize,
    pub peak_calls_in_flight: usize,
    pub seconds: f64,
    /// The seconds for which SAP has been unreachable.
    pub waiting: Option<f64>,
}

/// Dropping it starts no further call. Those in flight end by themselves.
pub struct ManyCalls(Arc<Shared>);

struct Shared {
    client: Arc<Client>,
    interface: Arc<Interface>,
    options: ManyOptions,
    commit: Option<Request>,
    most_calls: usize,
    state: Monitor<State>,
    cancel: CancelToken,
    started: Instant,
}

struct State {
    queue: CallQueue,
    /// The calls that have not ended.
    open: HashMap<usize, OpenCall>,
    /// The outcomes that the caller has not taken, with their bytes.
    ended: BTreeMap<usize, (Arc<Outcome>, usize)>,
    request_bytes: usize,
    outcome_bytes: usize,
    taken: usize,
    /// The index of the outcome that the caller waits for.
    awaited: usize,
    /// Only then may a call start that is not idempotent. A caller who has left its loop, perhaps through an exception,
    /// must not find later that the calls went on.
    caller_waits: bool,
    dumps_in_a_row: usize,
    /// Why no further call may start.
    halt: Option<Box<CallError>>,
    not_run: BTreeSet<usize>,
    unknown: BTreeSet<usize>,
    workers: usize,
    stats: ManyStats,
}

struct OpenCall {
    request: Arc<Request>,
    bytes: usize,
    is_running: bool,
    was_lost: bool,
}

impl ManyCalls {
    /// Describes the function, and checks the options against it.
    pub fn new(client: Arc<Client>, name: &str, options: ManyOptions, cancel: &CancelToken) -> Result<Self> {
        refuse_end_of_transaction(name)?;
        if options.commit && !options.call.check {
            return Err(Error::config(
                "commit=True with check=False would save the work of calls that failed. Leave check out: each error has \
                 the call's result.",
            ));
        }
        let interface = prepare(&client, name, cancel)?;
        options.call.outputs(&interface)?;
        let commit = options.commit.then(|| commit_request(prepare(&client, COMMIT, cancel)?)).transpose()?;
        client.server_group(cancel)?;
        let (config, most_calls) = (&client.config, client.most_calls(options.partitions));
        let auto = options.partitions.unwrap_or(config.partitions) == Partitions::Auto;
        let limits = QueueLimits { most_calls, auto, retries: config.retries, retry_for: config.retry_for };
        let (open, ended, not_run, unknown, stats) = Default::default();
        let state = Monitor::new(State {
            queue: CallQueue::new(limits, fastrand::u64(..)),
            open,
            ended,
            request_bytes: 0,
            outcome_bytes: 0,
            taken: 0,
            awaited: 0,
            caller_waits: false,
            dumps_in_a_row: 0,
            halt: None,
            not_run,
            unknown,
            workers: 0,
            stats,
        });
        let (cancel, started) = (CancelToken::default(), Instant::now());
        Ok(Self(Arc::new(Shared { client, interface, options, commit, most_calls, state, cancel, started })))
    }

    pub fn function(&self) -> &str {
        &self.0.interface.name
    }

    /// Whether the caller should give another call now.
    pub fn has_room(&self) -> bool {
        let (Shared { options, most_calls, client, .. }, state) = (&*self.0, self.0.state.lock());
        let ahead = state.taken - state.awaited;
        let is_wanted = match options.has_weights {
            true => ahead < AHEAD_WITH_WEIGHTS,
            false => ahead < AHEAD_FOR_EACH * most_calls && state.queue.waiting() < 2 * most_calls,
        };
        ahead == 0 || (is_wanted && state.request_bytes < client.config.fetch_size)
    }

    /// Takes the next call. An error in it, or in place of it, becomes its outcome.
    pub fn push(&self, inputs: Result<Inputs>, weight: f64) -> Result<()> {
        let shared = &self.0;
        let request = inputs.and_then(|it| Request::new(shared.interface.clone(), &it, &shared.options.call));
        let mut state = shared.state.lock();
        if state.workers < shared.most_calls.min(state.open.len() + 1) && state.halt.is_none() {
            let (shared, thread) =
                (shared.clone(), std::thread::Builder::new().name("erpl-calls".to_owned()));
            thread.spawn(move || shared.work()).map_err(Error::no_thread)?;
            state.workers += 1;
        }
        let index = state.taken;
        state.taken += 1;
        match (request, state.halt.clone()) {
            (Err(error), _) => state.end(index, Err(error.into())),
            (_, Some(halt)) => state.end(index, Err(halt)),
            (Ok(request), None) => {
                let size = |(_, it): &(_, Parameter)| {
                    if let Parameter::Typed(it) = it { it.input.as_ref().map(|it| it.size()) } else { None }
                };
                let bytes = request.call.parameters.iter().filter_map(size).sum();
                state.request_bytes += bytes;
                state.open.insert(
                    index,
                    OpenCall { request: Arc::new(request), bytes, is_running: false, was_lost: false },
                );
                state.queue.push(index, weight);
            }
        }
        Ok(())
    }

    /// The outcome of call `index`, if that ends within a poll interval and before another call does. It stays until a
    /// later one is asked for, so that an interrupted caller loses none.
    pub fn poll(&self, index: usize) -> Option<Arc<Outcome>> {
        let mut state = self.0.state.lock();
        while let Some(entry) = state.ended.first_entry().filter(|entry| *entry.key() < index) {
            let (_, bytes) = entry.remove();
            state.outcome_bytes -= bytes;
        }
        state.awaited = index.min(state.taken);
        if !state.ended.contains_key(&index) && index < state.taken {
            state.caller_waits = true;
            if state.queue.waiting() > 0 && state.queue.in_flight() < self.0.most_calls {
                self.0.state.notify();
            }
            state = self.0.state.wait(state, POLL_INTERVAL);
            state.caller_waits = false;
        }
        state.ended.get(&index).map(|(outcome, _)| outcome.clone())
    }

    /// Starts no further call. With `cancel`, those in flight are cut off too.
    pub fn stop(&self, cancel: bool) {
        let halt = CallError::not_sent(Error::cancelled().into(), self.function());
        self.0.state.update(|state| state.halt_with(halt));
        if cancel {
            self.0.cancel.cancel();
        }
    }

    /// Waits for one poll interval at most, and returns whether no call is in flight.
    pub fn is_idle(&self) -> bool {
        let state = self.0.state.lock();
        state.queue.in_flight() == 0 || self.0.state.wait(state, POLL_INTERVAL).queue.in_flight() == 0
    }

    pub fn taken(&self) -> usize {
        self.0.state.lock().taken
    }

    /// Whether each call that was taken has run. One that is in flight may have.
    pub fn ran(&self) -> Vec<Ran> {
        let state = self.0.state.lock();
        let of = |index| match state.open.get(&index) {
            Some(open) if open.is_running || open.was_lost => Ran::Maybe,
            None if state.unknown.contains(&index) => Ran::Maybe,
            None if !state.not_run.contains(&index) => Ran::Yes,
            _ => Ran::No,
        };
        (0..state.taken).map(of).collect()
    }

    pub fn stats(&self) -> ManyStats {
        let (state, now) = (self.0.state.lock(), self.0.started.elapsed());
        let outage = state.queue.outage_began().filter(|_| state.halt.is_none());
        let waiting = outage.map(|began| now.saturating_sub(began).as_secs_f64());
        ManyStats {
            calls_in_flight: state.queue.in_flight(),
            seconds: now.as_secs_f64(),
            waiting,
            ..state.stats
        }
    }
}

impl Drop for ManyCalls {
    fn drop(&mut self) {
        self.stop(false);
    }
}

impl State {
    fn end(&mut self, index: usize, outcome: Outcome) {
        let open = self.open.remove(&index);
        self.request_bytes -= open.as_ref().map_or(0, |open| open.bytes);
        let was_lost = open.is_some_and(|open| open.was_lost);
        let outcome = outcome.map_err(|error| if was_lost { error.after_earlier_try() } else { error });
        let outputs = outcome.as_ref().map_or_else(|error| error.result.as_ref(), Some);
        let bytes = outputs.iter().flat_map(|it| &it.values).map(|(_, output)| output.size()).sum();
        match outcome.as_ref().map_err(|error| error.ran) {
            Err(Ran::No) => drop(self.not_run.insert(index)),
            Err(Ran::Maybe) => drop(self.unknown.insert(index)),
            _ => {}
        }
        if !outcome.as_ref().is_err_and(|it| it.error.kind == Kind::Cancelled && it.ran == Ran::No) {
            self.stats.calls += 1;
            self.stats.failed += usize::from(outcome.is_err());
        }
        self.outcome_bytes += bytes;
        self.ended.insert(index, (Arc::new(outcome), bytes));
    }

    /// Every call that has not started gets this error, now or when it is given.
    fn halt_with(&mut self, error: Box<CallError>) {
        let halt = self.halt.get_or_insert(error).clone();
        self.queue.clear().into_iter().for_each(|index| self.end(index, Err(halt.clone())));
    }
}

impl Shared {
    fn work(&self) {
        while let Some((ticket, request)) = self.next_call() {
            let call = (&*request, self.commit.as_ref());
            let sent = guarded(|| {
                Ok(self
                    .client
                    .pool()
                    .map_err(Failure::from)
                    .and_then(|pool| send_alone(&self.client, &pool, call, &self.cancel)))
            });
            let sent = sent.unwrap_or_else(|panic| Ok(Err(CallError::new(panic, Ran::Maybe))));
            self.state.update(|state| self.report(state, ticket, sent));
        }
    }

    fn next_call(&self) -> Option<(Ticket, Arc<Request>)> {
        let mut state = self.state.lock();
        while state.halt.is_none() {
            if self.client.is_closed() {
                state.halt_with(Error::closed().into());
                self.state.notify();
                break;
            }
            // With its memory used up, only the calls that the caller needs next may start.
            let before = (state.outcome_bytes >= self.client.config.fetch_size)
                .then(|| state.awaited + self.most_calls);
            // Calls with weights wait until the caller has given all that there is room for.
            let runs_ahead = self.options.call.idempotent && (state.awaited > 0 || !self.options.has_weights);
            if (state.caller_waits || runs_ahead)
                && let Some(ticket) = state.queue.next(self.started.elapsed(), before)
            {
                state.stats.peak_calls_in_flight =
                    state.stats.peak_calls_in_flight.max(state.queue.in_flight());
                let open = state.open.get_mut(&ticket.index)?;
                open.is_running = true;
                return Some((ticket, open.request.clone()));
            }
            state = self.state.wait(state, POLL_INTERVAL);
        }
        None
    }

    fn report(&self, state: &mut State, ticket: Ticket, sent: Result<Outcome, Failure>) {
        let (function, now, log) = (&self.interface.name, self.started.elapsed(), &self.client.log);
        let is_lost = matches!(&sent, Ok(Err(error)) if error.is_lost && self.options.call.idempotent);
        let is_repeated = match &sent {
            _ if state.halt.is_some() => None,
            Err(Failure::Unreachable(_)) => Some(state.queue.on_unreachable(ticket, now)),
            // The session was found dead before the call went out.
            Err(Failure::Lost(_)) => Some(state.queue.on_lost(ticket, now)),
            _ => is_lost.then(|| state.queue.on_lost(ticket, now)),
        };
        if let (Some(true), Some(open)) = (is_repeated, state.open.get_mut(&ticket.index)) {
            (open.is_running, open.was_lost) = (false, open.was_lost || is_lost);
            state.stats.retries += 1;
            let cause = sent.err().map_or("its connection broke".to_owned(), |it| diagnose::summary(&it));
            return log.warning(format!("Retrying a call of {function}: {cause}"));
        }
        let is_unreachable = matches!(sent, Err(Failure::Unreachable(_)));
        let outcome = sent.unwrap_or_else(|failure| Err(CallError::not_sent(failure, function)));
        let error = outcome.as_ref().err();
        if is_repeated.is_none() {
            state.queue.on_end(
                ticket,
                now,
                error.is_some_and(|it| it.error.details.cause == Some(Cause::TimedOut)),
            );
        }
        state.dumps_in_a_row =
            if error.is_some_and(|it| it.left_dump) { state.dumps_in_a_row + 1 } else { 0 };
        let crashes = state.dumps_in_a_row >= MOST_DUMPS_IN_A_ROW;
        if let Some(CallError { error, .. }) =
            error.filter(|it| is_unreachable || crashes || it.strikes_every_call()).map(Box::as_ref)
        {
            let why = if crashes {
                &format!("{MOST_DUMPS_IN_A_ROW} calls in a row crashed. The last")
            } else {
                "it would fail as an earlier call did. That"
            };
            let message = format!("{function} was not called, because {why} one's error was: {error}");
            state.halt_with(error.clone().with_message(message).into());
        }
        state.end(ticket.index, outcome);
    }
}
