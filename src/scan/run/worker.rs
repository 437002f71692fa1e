//! A worker's loop: take the next package, call SAP, decode the reply, and report to the schedule. Workers never
//! take Python's GIL, and hold the run's lock only to report.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use arrow_array::{ArrayRef, RecordBatch};

use super::flaws::FlawCounts;
use super::lookup::{Found, KeyedRows};
use super::{Event, RunPlan, Stats};
use crate::client::{CallPermit, diagnose};
use crate::decode::ActiveRead;
use crate::error::{Error, Kind, Result, guarded};
use crate::filter::Key;
use crate::plan::{FailureKind, Keys, Next, Package, Page, PageId, Purpose, RetryDecision, Schedule};
use crate::runtime::{CancelToken, Monitor, POLL_INTERVAL};
use crate::scan::fetch::{Fetched, Fetcher};
use crate::transport::{Failure, Pool};

/// The most calls that are recorded for the timeline. Of a longer read it shows the start.
const MOST_EVENTS: usize = 20_000;
/// Poll interval of an idle worker, which must notice that its connection has been closed.
const IDLE_POLL: Duration = Duration::from_secs(1);
/// Poll interval of a worker that waits for memory held by another read, which sends no notification.
const SHARED_MEMORY_POLL: Duration = Duration::from_millis(50);

/// A page that waits for the consumer.
pub struct ReadyPage {
    pub id: PageId,
    pub batch: RecordBatch,
    /// Empty unless the run places its pages.
    pub keys: Vec<ArrayRef>,
    pub flaw_counts: FlawCounts,
}

pub struct State {
    pub schedule: Schedule<Fetched>,
    pub ready: VecDeque<ReadyPage>,
    /// The first failure, which is the cause of any others.
    pub error: Option<Error>,
    pub workers: usize,
    /// Whether calls that the read does not need have been cancelled. Their errors are then no failure of the read.
    pub cancelled_unneeded: bool,
    pub stats: Stats,
    pub events: Vec<Event>,
    /// The flaws in the pages that the consumer has taken.
    pub flaw_counts: FlawCounts,
    pub lookups: LookupCalls,
    pub active_read: Option<ActiveRead>,
}

/// The look-ups in other tables, each of which takes the place of one of the schedule's calls.
#[derive(Default)]
pub struct LookupCalls {
    running: usize,
    /// Those that run, and those that wait for a place.
    wanted: usize,
    /// Only a failure cancels them. The run's own token also ends the calls that turn out to be unneeded.
    cancel: CancelToken,
}

pub struct Shared {
    pub plan: RunPlan,
    pub pool: Arc<Pool>,
    pub fetcher: Fetcher,
    pub state: Monitor<State>,
    pub cancel: CancelToken,
    pub started: Instant,
}

impl Shared {
    pub fn work(&self, worker: usize) {
        let outcome = guarded(|| {
            while let Some((package, in_flight, permit)) = self.next_package()? {
                if let Some(page) = self.call(worker, &package, in_flight, permit)? {
                    self.advance(page)?;
                }
            }
            Ok(())
        });
        self.state.update(|state| {
            match outcome {
                Err(error) if !(state.cancelled_unneeded && error.kind == Kind::Cancelled) => {
                    self.fail(state, error)
                }
                _ => {}
            }
            state.workers -= 1;
            state.stats.seconds = self.started.elapsed().as_secs_f64();
        });
    }

    pub fn fail(&self, state: &mut State, error: Error) {
        state.error.get_or_insert(error.on_table(&self.plan.fetch.table.name));
        self.cancel.cancel();
        state.lookups.cancel.cancel();
        self.state.notify();
    }

    /// Whether the read needs no more calls. Any that are still in flight, such as offset windows past the table's
    /// end, are cancelled. A slow one loses its session by that, but such a window would walk the whole table.
    fn has_ended(&self, state: &mut State) -> bool {
        if !state.cancelled_unneeded && state.schedule.only_unneeded_calls_left() {
            state.cancelled_unneeded = true;
            self.cancel.cancel();
            self.state.notify();
        }
        state.error.is_some() || state.cancelled_unneeded || state.schedule.is_done()
    }

    /// Waits for the next package. Also returns the number of calls in flight, and under a shared cap the permit
    /// for this one.
    fn next_package(&self) -> Result<Option<(Package, usize, Option<CallPermit<'_>>)>> {
        let share = self.plan.read_share.as_deref();
        loop {
            let share = share.filter(|_| !self.has_ended(&mut self.state.lock()));
            let permit = share.map(|share| share.permit(&self.cancel)).transpose()?;
            let mut state = self.state.lock();
            if self.has_ended(&mut state) {
                return Ok(None);
            }
            let lookups = state.lookups.wanted;
            let is_full = lookups > 0 && state.schedule.in_flight() + lookups >= state.schedule.limit();
            let next = match is_full || state.ready.len() >= self.plan.most_waiting_pages {
                true => Next::Wait(None),
                false => {
                    self.with_shared_memory(&mut state, |schedule| schedule.next(self.started.elapsed()))?
                }
            };
            match next {
                Next::Call(package) => {
                    let in_flight = state.schedule.in_flight();
                    state.stats.peak_calls_in_flight =
                        state.stats.peak_calls_in_flight.max(in_flight + state.lookups.running);
                    return Ok(Some((package, in_flight, permit)));
                }
                Next::Wait(_) if self.plan.client.is_closed() => return Err(Error::closed()),
                Next::Wait(pause) => {
                    drop(permit);
                    let idle =
                        if state.schedule.reserved_by_others > 0 { SHARED_MEMORY_POLL } else { IDLE_POLL };
                    drop(self.state.wait(state, pause.unwrap_or(idle).min(idle)));
                }
                Next::Done => return Ok(None),
            }
        }
    }

    /// Changes the schedule, and keeps its memory in step with the reads that share its budget.
    pub fn with_shared_memory<T>(
        &self,
        state: &mut State,
        change: impl FnOnce(&mut Schedule<Fetched>) -> T,
    ) -> T {
        let Some(share) = &self.plan.read_share else { return change(&mut state.schedule) };
        share.account_memory(|elsewhere| {
            state.schedule.reserved_by_others = elsewhere;
            (change(&mut state.schedule), state.schedule.reserved_bytes())
        })
    }

    /// Fetches a package, and reports the result. Returns its page if this was the last call of a round.
    fn call(
        &self,
        worker: usize,
        package: &Package,
        in_flight: usize,
        permit: Option<CallPermit<'_>>,
    ) -> Result<Option<Page<Fetched>>> {
        let start = self.started.elapsed();
        let outcome = self.fetch(package);
        let end = self.started.elapsed();
        let kind = match package.purpose {
            _ if outcome.is_err() => "failed",
            Purpose::Read(0) if package.query.keys.is_empty() => "read",
            Purpose::Read(_) | Purpose::Verify(_) => "group",
            Purpose::Scout | Purpose::Probe => "scout",
        };
        let rows = outcome.as_ref().map_or(0, |fetched| fetched.rows);
        self.state.update(|state| {
            if state.events.len() < MOST_EVENTS {
                state.events.push(Event {
                    worker,
                    start: start.as_secs_f64(),
                    end: end.as_secs_f64(),
                    kind,
                    rows,
                    in_flight,
                });
            }
            state.stats.rows_skipped += package.query.window.skip() as u64;
            if self.fetcher.has_cut_a_number() {
                state.schedule.on_number_cut();
            }
            let result = match outcome {
                _ if state.cancelled_unneeded => Ok(None),
                Ok(fetched) => state.schedule.on_reply(package.ticket, fetched, end),
                Err(failure) => self.retry(state, package, failure, permit).map(|()| None),
            };
            // Under the same lock, so that no other worker starts a call after this one has failed for good.
            result.inspect_err(|error| self.fail(state, error.clone()))
        })
    }

    fn fetch(&self, package: &Package) -> Result<Fetched, Failure> {
        let RunPlan { client, ignores_server_group, .. } = &self.plan;
        let group = if *ignores_server_group {
            None
        } else {
            client.server_group(&self.cancel.with_outage_retries())?
        };
        let is_page = |rows: &usize| {
            matches!(package.purpose, Purpose::Read(_) | Purpose::Verify(_))
                && 2 * rows >= package.query.window.count()
        };
        // The call holds its place on a server until the reply has come. ET_DATA is decoded meanwhile, and DATA
        // afterwards.
        self.fetcher.fetch(package, &|call| match group {
            None => self.pool.call(None, call, &self.cancel),
            Some(group) => group.run(
                &self.pool,
                &client.log,
                &self.cancel,
                |server| self.pool.call(Some(server), call, &self.cancel),
                |results| Some(call.rows_in(results.as_ref())).filter(is_page),
            ),
        })
    }

    fn retry(
        &self,
        state: &mut State,
        package: &Package,
        failure: Failure,
        permit: Option<CallPermit<'_>>,
    ) -> Result<()> {
        let RunPlan { client, fetch, .. } = &self.plan;
        let kind = diagnose::failure_kind(&failure).filter(|_| state.error.is_none());
        if state.error.is_none() && state.schedule.falls_back_to_data(package.ticket, kind) {
            let (name, cause) = (&fetch.table.name, diagnose::summary(&failure));
            client
                .log
                .info(format!("Repeating a call on {name} through DATA, after ET_DATA failed: {cause}"));
            state.stats.retries += 1;
            return Ok(());
        }
        if let (Some(FailureKind::DatabaseError), Some(permit)) = (kind, permit) {
            state.schedule.set_concurrent_calls(package.ticket, permit.on_declined());
        }
        let decision =
            kind.map(|kind| state.schedule.on_failure(package.ticket, kind, self.started.elapsed()));
        let Some(RetryDecision::Retry(pause)) = decision else {
            let suspected = fetch.key.filtered && (decision.is_none() || !state.schedule.has_begun());
            let failure = match (failure, state.schedule.outage_began()) {
                (Failure::Unreachable(cause), Some(_)) => client.outage_too_long(&cause),
                (failure, _) => failure,
            };
            return Err(diagnose::error(failure, &fetch.table, &fetch.function, suspected));
        };
        if kind == Some(FailureKind::TooLarge) {
            let (name, rows) = (&fetch.table.name, state.schedule.page_rows());
            client.log.info(format!("A page of {name} outgrew fetch_size. Pages now have {rows} rows."));
            return Ok(());
        }
        state.stats.retries += 1;
        if let Some(began) = state.schedule.outage_began() {
            let so_far = self.started.elapsed().saturating_sub(began);
            client.log_outage(so_far, pause, &diagnose::summary(&failure));
            return Ok(());
        }
        client.log.warning(format!(
            "Retrying a call on {} in {:.2} s, with at most {} calls in flight and {} rows in each: {}",
            fetch.table.name,
            pause.as_secs_f64(),
            state.schedule.limit(),
            state.schedule.page_rows(),
            diagnose::summary(&failure)
        ));
        Ok(())
    }

    /// Sends a page on its next round, or delivers it.
    fn advance(&self, mut page: Page<Fetched>) -> Result<()> {
        match page.advance(&self.plan.fetch.key.columns) {
            Ok(Some(calls)) => self.state.update(|state| state.schedule.queue_round(page, calls)),
            Ok(None) => self.deliver(page)?,
            Err(conflict) => return Err(self.plan.assembler.conflict(&page, conflict)),
        }
        Ok(())
    }

    /// Reads from another table, once the limits on calls leave a place.
    fn look_up(&self, source: &dyn KeyedRows, keys: &[Key]) -> Result<Found> {
        let mut state = self.state.lock();
        let cancel = state.lookups.cancel.clone();
        state.lookups.wanted += 1;
        while state.schedule.in_flight() + state.lookups.running >= state.schedule.limit().max(1) {
            cancel.check()?;
            state = self.state.wait(state, POLL_INTERVAL);
        }
        state.lookups.running += 1;
        let in_flight = state.schedule.in_flight() + state.lookups.running;
        state.stats.peak_calls_in_flight = state.stats.peak_calls_in_flight.max(in_flight);
        drop(state);
        let permit = self.plan.read_share.as_deref().map(|share| share.permit(&cancel)).transpose()?;
        let found = source.read(keys, &cancel)?;
        drop(permit);
        self.fetcher.calls.fetch_add(found.calls, Ordering::Relaxed);
        self.fetcher.bytes.fetch_add(found.bytes, Ordering::Relaxed);
        self.state.update(|State { lookups, .. }| {
            lookups.running -= 1;
            lookups.wanted -= 1;
        });
        Ok(found)
    }

    fn deliver(&self, page: Page<Fetched>) -> Result<()> {
        let (assembler, sent) = (&self.plan.assembler, page.first_rows());
        let Page { id, dropped, changed, .. } = page;
        let (mut joined, mut observed, mut flaw_counts) = (Fetched::default(), (0, 0), FlawCounts::default());
        flaw_counts.vanished = dropped;
        if page.rows > 0 {
            joined = assembler.join(page)?;
            observed = (joined.rows, joined.bytes());
            joined = assembler.without_unwanted_rows(joined)?;
            assembler.convert(&mut joined, &|source, keys| self.look_up(source, keys))?;
            observed.1 = observed.1.max(joined.bytes());
            joined = assembler.without_unwanted_amounts(joined, &mut flaw_counts)?;
        }
        let rows = self.state.update(|state| {
            state.schedule.observe_memory(observed.0, observed.1);
            state.schedule.on_page_joined(id, joined.rows, joined.bytes() - joined.reply_bytes)
        });
        let places_pages = self.plan.places_pages;
        let batch = match rows {
            0 => places_pages.then(|| RecordBatch::new_empty(assembler.schema.clone())),
            _ => Some(assembler.batch(&joined, rows, &mut flaw_counts)?),
        };
        let keys = if places_pages { std::mem::take(&mut joined.keys) } else { Vec::new() };
        self.state.update(|state| {
            state.stats.rows_dropped += dropped;
            state.stats.rows_reread += changed;
            state.stats.rows_discarded += sent - dropped - joined.rows;
            let Some(batch) = batch else {
                state.flaw_counts.add(flaw_counts);
                return state.schedule.on_page_taken(id);
            };
            state.stats.rows += rows;
            state.stats.pages += 1;
            state.ready.push_back(ReadyPage { id, batch, keys, flaw_counts });
        });
        Ok(())
    }
}
