//! One read in progress, as its consumer sees it. Dropping it ends the workers.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::fetch::Fetcher;
use super::flaws::Tally;
use super::worker::{Shared, State};
use super::{Event, Scan, Stats};
use crate::decode::Reading;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::plan::{Census, PageId, Paging, Piece, Schedule};
use crate::transport::{Patience, Stop};

/// A worker notices a stop within a tick or two. This is for one that does not.
const LONGEST_GOODBYE: Duration = Duration::from_secs(5);

pub enum Poll {
    Page(PageId, RecordBatch),
    Pending,
    End,
}

pub struct Run(Arc<Shared>);

impl Run {
    pub fn start(scan: Arc<Scan>) -> Result<Self> {
        let paging = scan.paging();
        Self::with(scan, paging)
    }

    fn with(scan: Arc<Scan>, paging: Box<dyn Paging>) -> Result<Self> {
        let workers = scan.settings.partitions;
        let state = State {
            schedule: Schedule::new(paging, scan.settings.clone()),
            ready: VecDeque::new(),
            gathered: HashMap::new(),
            error: None,
            workers,
            in_vain_since: None,
            has_let_go: false,
            stats: Stats { paging: if scan.by_offsets { "offsets" } else { "keys" }, ..Stats::default() },
            events: Vec::new(),
            tally: Default::default(),
            reading: None,
        };
        let shared = Arc::new(Shared {
            pool: scan.client.pool()?,
            fetcher: Fetcher::new(scan),
            state: Monitor::new(state),
            stop: Stop::default(),
            started: Instant::now(),
        });
        // Workers block on the network, so each read has threads of its own, whatever the cores.
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(workers)
            .thread_name(|index| format!("erpl-worker-{index}"));
        let theirs = shared.clone();
        let threads = threads.build().map_err(Error::no_thread)?;
        shared.state.lock().reading = Some(Reading::begin());
        threads.spawn_broadcast(move |thread| theirs.work(thread.index()));
        Ok(Self(shared))
    }

    /// At most `parts` disjoint shares of a scan, of about equal size.
    pub fn split(scan: Arc<Scan>, parts: usize, stop: &Stop) -> Result<Vec<Vec<Piece>>> {
        if parts == 1 || scan.pieces().is_empty() {
            return Ok(vec![scan.pieces()]);
        }
        let mut terrain = scan.terrain.clone();
        if scan.by_offsets && scan.table.guarantee.may_be_null() {
            // Its NULL keys have not been set apart, and would fall between the shares.
            terrain.columns.fields.clear();
        }
        let census = Census::new(scan.pieces(), terrain, parts);
        let run = Self::with(scan, Box::new(census))?;
        run.drain(stop, drop)?;
        Ok(run.0.state.lock().schedule.paging().parts())
    }

    /// The next page, if one comes within `limit`. The pages that were whole before a failure come first.
    pub fn poll(&self, limit: Duration) -> Result<Poll> {
        let deadline = Instant::now() + limit;
        let mut state = self.0.state.lock();
        loop {
            if let Some((id, batch, tally)) = state.ready.pop_front() {
                state.tally.add(tally);
                self.0.budgeted(&mut state, |schedule| schedule.handed_over(id));
                self.0.state.notify();
                return Ok(Poll::Page(id, batch));
            }
            if state.workers == 0 {
                return match &state.error {
                    Some(error) => Err(error.clone()),
                    None => Ok(Poll::End),
                };
            }
            let Some(rest) = deadline.checked_duration_since(Instant::now()) else {
                return Ok(Poll::Pending);
            };
            state = self.0.state.wait(state, rest);
        }
    }

    /// Hands each page to `sink`, in the order of arrival.
    pub fn drain(&self, stop: &Stop, mut sink: impl FnMut(RecordBatch)) -> Result<()> {
        while !stop.is_set() {
            match self.poll(Patience::TICK)? {
                Poll::Page(_, batch) => sink(batch),
                Poll::Pending => {}
                Poll::End => return Ok(()),
            }
        }
        Err(Error::cancelled())
    }

    /// Keeps the pages of one tick for [`Self::gathered`], or only the next one. Says whether more may come.
    pub fn gather(&self, one_at_a_time: bool) -> Result<bool> {
        let (started, mut has_news) = (Instant::now(), false);
        while started.elapsed() < Patience::TICK && !(has_news && one_at_a_time) {
            match self.poll(Patience::TICK.saturating_sub(started.elapsed())) {
                Ok(Poll::Page(id, batch)) => self.0.state.lock().gathered.insert(id, batch),
                Ok(Poll::Pending) => break,
                Ok(Poll::End) => return Ok(false),
                // The consumer gets to tell how far the read has come, and meets the failure next time.
                Err(_) if has_news => break,
                Err(error) => return Err(error),
            };
            has_news = true;
        }
        Ok(true)
    }

    /// Takes those pages in key order. They are put together by the place at which they were cut, and never sorted.
    pub fn gathered(&self) -> Vec<RecordBatch> {
        let mut state = self.0.state.lock();
        let mut pages = std::mem::take(&mut state.gathered);
        state.schedule.paging().order().iter().filter_map(|id| pages.remove(id)).collect()
    }

    pub fn schema(&self) -> SchemaRef {
        self.0.fetcher.scan.schema.clone()
    }

    /// A checkpoint: everything that [`Self::poll`] has not returned yet. `None` for a read by offsets.
    pub fn unread(&self) -> Option<Vec<Piece>> {
        self.0.state.lock().schedule.paging().unread()
    }

    pub fn stats(&self) -> Stats {
        let state = self.0.state.lock();
        let running = state.workers > 0;
        let outage = state.schedule.outage_began().filter(|_| running);
        Stats {
            finished: !running && state.error.is_none() && state.ready.is_empty(),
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

    /// Of the pages that [`Self::poll`] has returned.
    pub fn tally(&self) -> Tally {
        self.0.state.lock().tally.clone()
    }

    /// How the values so far differ from the stored ones.
    pub fn warnings(&self) -> Vec<String> {
        self.0.state.lock().tally.warnings(&self.0.fetcher.scan)
    }

    /// Ends the calls in flight, and waits for the workers. Pages that are whole can still be polled.
    pub fn stop(&self) {
        let started = Instant::now();
        let mut state = self.0.state.lock();
        if state.workers > 0 {
            self.0.fail(&mut state, Error::cancelled());
        }
        while state.workers > 0 && started.elapsed() < LONGEST_GOODBYE {
            state = self.0.state.wait(state, Patience::TICK);
        }
    }

    /// Stops, and frees the pages that have not been polled. The run then counts as cancelled if there were any.
    pub fn discard(&self) {
        self.stop();
        let mut state = self.0.state.lock();
        if !std::mem::take(&mut state.ready).is_empty() {
            self.0.fail(&mut state, Error::cancelled());
        }
        state.gathered.clear();
        state.schedule.discard();
        let reading = state.reading.take();
        drop(state);
        reading.into_iter().for_each(|it| it.end(self.0.fetcher.bytes.load(Ordering::Relaxed) as usize));
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.discard();
    }
}
