//! A worker's flat loop: take the next package, call SAP, decode, report. Workers never take the GIL.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow_array::RecordBatch;

use super::fetch::Fetcher;
use super::fetched::Fetched;
use super::flaws::{self, Tally};
use super::quota::Turn;
use super::{Event, Stats, diagnose, join};
use crate::decode::Reading;
use crate::error::{Error, Kind, Result, guarded};
use crate::monitor::Monitor;
use crate::plan::{Keys, Next, Package, Page, PageId, Purpose, Schedule, Trouble, Verdict};
use crate::transport::{Failure, Pool, Stop};

/// The timeline shows the start of a longer read.
const MOST_EVENTS: usize = 20_000;
/// An idle worker looks this often whether its connection has been closed.
const IDLE: Duration = Duration::from_secs(1);
/// Nothing wakes it when another read frees memory.
const IDLE_BESIDE_OTHERS: Duration = Duration::from_millis(50);
/// Calls that the read turns out not to need, such as windows past the table's end, get this long to end.
/// Cancelling one costs its session, but with offsets each walks the whole table.
const GRACE: Duration = Duration::from_secs(1);

pub struct State {
    pub schedule: Schedule<Fetched>,
    pub ready: VecDeque<(PageId, RecordBatch, Tally)>,
    /// What the consumer has taken, and wants in key order at the end.
    pub gathered: HashMap<PageId, RecordBatch>,
    /// The first failure, which is the cause of any others.
    pub error: Option<Error>,
    pub workers: usize,
    /// Since when only calls that it does not need have been left.
    pub in_vain_since: Option<Instant>,
    /// Those have been cancelled, which is no failure.
    pub has_let_go: bool,
    pub stats: Stats,
    pub events: Vec<Event>,
    /// Of the pages that have been handed over.
    pub tally: Tally,
    pub reading: Option<Reading>,
}

pub struct Shared {
    pub pool: Arc<Pool>,
    pub fetcher: Fetcher,
    pub state: Monitor<State>,
    pub stop: Stop,
    pub started: Instant,
}

impl Shared {
    pub fn work(&self, worker: usize) {
        let outcome = guarded(|| {
            while let Some((package, in_flight, turn)) = self.next_package()? {
                if let Some(page) = self.call(worker, &package, in_flight, turn)? {
                    self.advance(page)?;
                }
            }
            Ok(())
        });
        self.state.update(|state| {
            match outcome {
                Err(error) if !(state.has_let_go && error.kind == Kind::Cancelled) => self.fail(state, error),
                _ => {}
            }
            state.workers -= 1;
            state.stats.seconds = self.started.elapsed().as_secs_f64();
        });
    }

    pub fn fail(&self, state: &mut State, error: Error) {
        state.error.get_or_insert(error.on_table(&self.fetcher.scan.table.name));
        self.stop.set();
        self.state.notify();
    }

    /// With the calls in flight, and under a shared cap, the turn for this one.
    fn next_package(&self) -> Result<Option<(Package, usize, Option<Turn<'_>>)>> {
        let seat = self.fetcher.scan.options.seat.as_deref();
        loop {
            let seat = seat.filter(|_| !self.state.lock().schedule.is_done());
            let turn = seat.map(|seat| seat.turn(&self.stop)).transpose()?;
            let mut state = self.state.lock();
            if state.error.is_some() || state.has_let_go {
                return Ok(None);
            }
            if state.schedule.waits_in_vain() {
                drop(turn);
                match GRACE.checked_sub(state.in_vain_since.get_or_insert_with(Instant::now).elapsed()) {
                    Some(rest) => drop(self.state.wait(state, rest)),
                    None => {
                        state.has_let_go = true;
                        self.stop.set();
                    }
                }
                continue;
            }
            match self.budgeted(&mut state, |schedule| schedule.next(self.started.elapsed()))? {
                Next::Call(package) => {
                    let in_flight = state.schedule.in_flight();
                    state.stats.peak_calls_in_flight = state.stats.peak_calls_in_flight.max(in_flight);
                    return Ok(Some((package, in_flight, turn)));
                }
                Next::Wait(_) if self.fetcher.scan.client.is_closed() => return Err(Error::closed()),
                Next::Wait(pause) => {
                    drop(turn);
                    let idle = if state.schedule.held_elsewhere > 0 { IDLE_BESIDE_OTHERS } else { IDLE };
                    drop(self.state.wait(state, pause.unwrap_or(idle).min(idle)));
                }
                Next::Done => return Ok(None),
            }
        }
    }

    /// Changes the schedule, and keeps its memory in step with the reads that share its budget.
    pub fn budgeted<T>(&self, state: &mut State, change: impl FnOnce(&mut Schedule<Fetched>) -> T) -> T {
        let Some(seat) = &self.fetcher.scan.options.seat else { return change(&mut state.schedule) };
        seat.account(|elsewhere| {
            state.schedule.held_elsewhere = elsewhere;
            (change(&mut state.schedule), state.schedule.held())
        })
    }

    /// Returns the page whose round this package ends.
    fn call(
        &self,
        worker: usize,
        package: &Package,
        in_flight: usize,
        turn: Option<Turn<'_>>,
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
            let result = match outcome {
                _ if state.has_let_go => Ok(None),
                Ok(fetched) => state.schedule.answered(package.ticket, fetched, end),
                Err(failure) => self.retry(state, package, failure, turn).map(|()| None),
            };
            // Under the same lock, so that no other worker starts a call after this one has failed for good.
            result.inspect_err(|error| self.fail(state, error.clone()))
        })
    }

    fn fetch(&self, package: &Package) -> Result<Fetched, Failure> {
        let scan = &self.fetcher.scan;
        let spread =
            if scan.options.is_lookup { None } else { scan.client.spread(&self.stop.once_begun())? };
        let is_page = |rows: &usize| {
            matches!(package.purpose, Purpose::Read(_) | Purpose::Verify(_))
                && 2 * rows >= package.query.window.count()
        };
        // A place on a server is held for the call alone, and is free again while its reply is decoded.
        self.fetcher.fetch(package, &|call| match spread {
            None => self.pool.call(None, call, &self.stop),
            Some(spread) => spread.run(
                &scan.client,
                &self.stop,
                |server| self.pool.call(Some(server), call, &self.stop),
                |results| Some(call.rows_in(results.as_ref())).filter(is_page),
            ),
        })
    }

    fn retry(
        &self,
        state: &mut State,
        package: &Package,
        failure: Failure,
        turn: Option<Turn<'_>>,
    ) -> Result<()> {
        let scan = &self.fetcher.scan;
        let trouble = diagnose::trouble(&failure).filter(|_| state.error.is_none());
        if let (Some(Trouble::Declined), Some(turn)) = (trouble, turn) {
            state.schedule.crowded(package.ticket, turn.declined());
        }
        let verdict =
            trouble.map(|trouble| state.schedule.failed(package.ticket, trouble, self.started.elapsed()));
        let Some(Verdict::Retry(pause)) = verdict else {
            let suspected = scan.terrain.filtered && (verdict.is_none() || !state.schedule.has_begun());
            let failure = match (failure, state.schedule.outage_began()) {
                (Failure::Unreachable(cause), Some(_)) => scan.client.outage_too_long(&cause),
                (failure, _) => failure,
            };
            return Err(diagnose::error(failure, &scan.table, &scan.function, suspected));
        };
        if trouble == Some(Trouble::TooLarge) {
            let (name, rows) = (&scan.table.name, state.schedule.page_rows());
            scan.client
                .journal
                .info(format!("A page of {name} outgrew fetch_size. Pages now have {rows} rows."));
            return Ok(());
        }
        state.stats.retries += 1;
        if let Some(began) = state.schedule.outage_began() {
            let so_far = self.started.elapsed().saturating_sub(began);
            scan.client.log_outage(so_far, pause, &diagnose::summary(&failure));
            return Ok(());
        }
        scan.client.journal.warning(format!(
            "Retrying a call on {} in {:.2} s, with at most {} calls in flight and {} rows in each: {}",
            scan.table.name,
            pause.as_secs_f64(),
            state.schedule.limit(),
            state.schedule.page_rows(),
            diagnose::summary(&failure)
        ));
        Ok(())
    }

    /// Sends a page on its next round, or delivers it.
    fn advance(&self, mut page: Page<Fetched>) -> Result<()> {
        let scan = &self.fetcher.scan;
        match page.advance(&scan.terrain.columns) {
            Ok(Some(calls)) => self.state.update(|state| state.schedule.read_further(page, calls)),
            Ok(None) => self.deliver(page)?,
            Err(conflict) => return Err(join::conflict(scan, &page, conflict)),
        }
        Ok(())
    }

    fn deliver(&self, page: Page<Fetched>) -> Result<()> {
        let (scan, sent) = (&self.fetcher.scan, page.first_rows());
        let Page { id, dropped, changed, .. } = page;
        let (mut joined, mut observed) = (Fetched::default(), (0, 0));
        if page.rows > 0 {
            joined = join::join(scan, page)?;
            observed = (joined.rows, joined.bytes());
            joined = join::without_unwanted_rows(scan, joined)?;
        }
        let rows = self.state.update(|state| {
            state.schedule.observe(observed.0, observed.1);
            state.schedule.joined(id, joined.rows, joined.bytes() - joined.reply_bytes)
        });
        let batch = (rows > 0).then(|| flaws::deliver(scan, &joined, rows)).transpose()?;
        self.state.update(|state| {
            state.stats.rows_dropped += dropped;
            state.stats.rows_reread += changed;
            state.stats.rows_discarded += sent - dropped - joined.rows;
            let Some((batch, mut tally)) = batch else {
                state.tally.vanished += dropped;
                return state.schedule.handed_over(id);
            };
            state.stats.rows += rows;
            state.stats.pages += 1;
            tally.vanished = dropped;
            state.ready.push_back((id, batch, tally));
        });
        Ok(())
    }
}
