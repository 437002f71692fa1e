//! One read in progress: its workers, and the pages that wait for the consumer.

mod assemble;
mod flaws;
mod lookup;
mod plan;
mod route;
mod stats;
mod worker;

pub use assemble::{Assembler, ClientCheck};
pub use flaws::{FlawCounts, FlawMessages};
pub use lookup::{Found, KeyedRows, Lookup};
pub use plan::RunPlan;
pub use stats::{Event, Stats};

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;

use super::fetch::Fetcher;
use crate::client::EarlierRun;
use crate::decode::ActiveRead;
use crate::error::{Error, Result};
use crate::plan::{PageId, Paging, Piece, Place, Schedule};
use crate::runtime::{CancelToken, Monitor, POLL_INTERVAL};
use worker::{ReadyPage, Shared, State};

/// Workers notice a cancellation within a poll interval or two. This limits the wait for one that does not.
const LONGEST_WAIT_FOR_WORKERS: Duration = Duration::from_secs(5);

/// Where a page lies in its table.
pub struct Placement {
    pub place: Place,
    /// The stored text of each key column, which may go on past the page's last row.
    pub keys: Vec<ArrayRef>,
}

pub enum Poll {
    /// Only a run from `Scan::start_placed` gives the placement.
    Page(PageId, RecordBatch, Option<Box<Placement>>),
    Pending,
    End,
}

/// One execution of a scan, as its consumer sees it. Dropping it cancels the calls in flight and ends the workers.
///
/// A run has a thread for each partition, whatever the number of cores, because workers mostly wait for SAP.
/// Finished pages count against `fetch_size` until [`Self::poll`] has returned them. So memory stays bounded, and a
/// slow consumer slows the read down.
pub struct Run(Arc<Shared>);

impl Run {
    pub(super) fn start(plan: RunPlan, paging: Box<dyn Paging>) -> Result<Self> {
        let workers = plan.schedule.partitions;
        let state = State {
            schedule: Schedule::new(paging, plan.schedule.clone()),
            ready: VecDeque::new(),
            error: None,
            workers,
            cancelled_unneeded: false,
            stats: Stats { paging: if plan.by_offsets { "offsets" } else { "keys" }, ..Stats::default() },
            events: Vec::new(),
            flaw_counts: Default::default(),
            lookups: Default::default(),
            active_read: None,
        };
        let shared = Arc::new(Shared {
            pool: plan.client.pool()?,
            fetcher: Fetcher::new(plan.fetch.clone()),
            plan,
            state: Monitor::new(state),
            cancel: CancelToken::default(),
            started: Instant::now(),
        });
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(workers)
            .thread_name(|index| format!("erpl-worker-{index}"));
        let theirs = shared.clone();
        let threads = threads.build().map_err(Error::no_thread)?;
        shared.state.lock().active_read = Some(ActiveRead::begin());
        threads.spawn_broadcast(move |thread| theirs.work(thread.index()));
        Ok(Self(shared))
    }

    /// The shares that a run with a [`crate::plan::Splitter`] has found.
    pub(super) fn shares(&self) -> Vec<Vec<Piece>> {
        self.0.state.lock().schedule.paging().shares()
    }

    /// The next page, if one comes within `limit`. After a failure, the pages that were complete before it come
    /// first.
    pub fn poll(&self, limit: Duration) -> Result<Poll> {
        let deadline = Instant::now() + limit;
        let mut state = self.0.state.lock();
        loop {
            if let Some(ReadyPage { id, batch, keys, flaw_counts }) = state.ready.pop_front() {
                let place = self.0.plan.places_pages.then(|| state.schedule.paging().place(id)).flatten();
                state.flaw_counts.add(flaw_counts);
                self.0.with_shared_memory(&mut state, |schedule| schedule.on_page_taken(id));
                self.0.state.notify();
                return Ok(Poll::Page(id, batch, place.map(|place| Box::new(Placement { place, keys }))));
            }
            if state.workers == 0 {
                return match &state.error {
                    Some(error) => Err(error.clone()),
                    None => {
                        drop(state);
                        self.remember();
                        Ok(Poll::End)
                    }
                };
            }
            let Some(rest) = deadline.checked_duration_since(Instant::now()) else {
                return Ok(Poll::Pending);
            };
            state = self.0.state.wait(state, rest);
        }
    }

    /// What the next run of the same read can use of this one, which has ended. `None` if it was small.
    pub fn for_next_run(&self) -> Option<EarlierRun> {
        let state = self.0.state.lock();
        let bounds = state.schedule.paging().bounds();
        (!bounds.pieces.is_empty()).then(|| EarlierRun { rows: state.stats.rows, bounds })
    }

    fn remember(&self) {
        if let Some(read) = &self.0.plan.read_id {
            let run = self.for_next_run().map(Arc::new);
            self.0.plan.client.earlier_runs.lock().set(read, run);
        }
    }

    /// Hands each page to `sink`, in the order of arrival.
    pub fn drain(&self, cancel: &CancelToken, mut sink: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        while !cancel.is_cancelled() {
            match self.poll(POLL_INTERVAL)? {
                Poll::Page(_, batch, _) => sink(batch)?,
                Poll::Pending => {}
                Poll::End => return Ok(()),
            }
        }
        Err(Error::cancelled())
    }

    /// The ids of all pages in key order. It follows from where the pages were cut, so no row is ever sorted.
    pub fn page_order(&self) -> Vec<PageId> {
        self.0.state.lock().schedule.paging().order()
    }

    pub fn schema(&self) -> SchemaRef {
        self.0.plan.assembler.schema.clone()
    }

    /// A checkpoint: everything that [`Self::poll`] has not returned yet. `None` for a read by offsets.
    pub fn unread(&self) -> Option<Vec<Piece>> {
        self.0.state.lock().schedule.paging().unread()
    }

    /// As [`Self::unread`], with the origin of each piece.
    pub fn unread_places(&self) -> Vec<Place> {
        self.0.state.lock().schedule.paging().unread_places()
    }

    /// The result of a run from `Scan::start_probes`: for each query, the number of rows that SAP returned.
    pub fn reply_rows(&self) -> Vec<Option<usize>> {
        self.0.state.lock().schedule.paging().reply_rows()
    }

    /// The most rows for one call, if SAP has lacked the memory for more during this run.
    pub fn memory_limit_in_sap(&self) -> Option<usize> {
        self.0.state.lock().schedule.memory_limit_in_sap()
    }

    pub fn stats(&self) -> Stats {
        let state = self.0.state.lock();
        let running = state.workers > 0;
        let outage = state.schedule.outage_began().filter(|_| running);
        let (route, route_reason) =
            route::describe(&self.0.plan, state.schedule.route_finding(), self.0.fetcher.has_cut_a_number());
        Stats {
            route,
            route_reason,
            finished: !running && state.error.is_none() && state.ready.is_empty(),
            earlier_rows: self.0.plan.earlier_rows,
            calls: self.0.fetcher.calls.load(Ordering::Relaxed),
            bytes: self.0.fetcher.bytes.load(Ordering::Relaxed),
            calls_in_flight: if running { state.schedule.in_flight() } else { 0 },
            waiting: outage.map(|began| self.0.started.elapsed().saturating_sub(began).as_secs_f64()),
            partitions: state.schedule.limit(),
            knee: state.schedule.knee(),
            seconds: if running { self.0.started.elapsed().as_secs_f64() } else { state.stats.seconds },
            ..state.stats.clone()
        }
    }

    pub fn events(&self) -> Vec<Event> {
        self.0.state.lock().events.clone()
    }

    /// The flaws in the pages that [`Self::poll`] has returned.
    pub fn flaw_counts(&self) -> FlawCounts {
        self.0.state.lock().flaw_counts.clone()
    }

    /// How the values so far differ from the stored ones.
    pub fn warnings(&self) -> Vec<String> {
        let assembler = &self.0.plan.assembler;
        assembler.messages.warnings(&assembler.outputs, &self.flaw_counts())
    }

    /// Ends the calls in flight, and waits for the workers. Pages that are whole can still be polled.
    pub fn stop(&self) {
        let started = Instant::now();
        let mut state = self.0.state.lock();
        if state.workers > 0 {
            self.0.fail(&mut state, Error::cancelled());
        }
        while state.workers > 0 && started.elapsed() < LONGEST_WAIT_FOR_WORKERS {
            state = self.0.state.wait(state, POLL_INTERVAL);
        }
    }

    /// Stops, and frees the pages that have not been polled. The run then counts as cancelled if there were any.
    pub fn discard(&self) {
        self.stop();
        let mut state = self.0.state.lock();
        if !std::mem::take(&mut state.ready).is_empty() {
            self.0.fail(&mut state, Error::cancelled());
        }
        state.schedule.discard();
        let active_read = state.active_read.take();
        drop(state);
        active_read.into_iter().for_each(|it| it.end(self.0.fetcher.bytes.load(Ordering::Relaxed) as usize));
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.discard();
    }
}
