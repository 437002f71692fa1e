//! A read as a state machine: it hands out packages, takes their replies, and says when a page is whole.
//!
//! A page's whole budget is reserved before its first call, and one page is always admitted, so a read
//! never waits for memory while it holds a connection.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Duration;

use super::climb::Yield;
use super::retry::Retries;
use super::throttle::Throttle;
use super::{End, Keys, Pace, PageId, Paging, Purpose, Query, Sizing, Step, Trouble, Verdict};
use crate::dictionary::RowSkips;
use crate::error::Result;

/// When this many rows have been inserted into a page since its first group, it is read afresh.
const MOST_INSERTED: usize = 4096;

#[derive(Debug, Clone)]
pub struct Settings {
    /// The most calls in flight.
    pub partitions: usize,
    /// Whether to look for the knee below `partitions`.
    pub auto: bool,
    /// The column groups of a page.
    pub groups: usize,
    pub max_rows: Option<usize>,
    pub retries: u32,
    pub sizing: Sizing,
}

/// One call's worth of work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Package {
    pub ticket: u64,
    pub purpose: Purpose,
    pub query: Query,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Next {
    Call(Package),
    /// For this long, or else until something happens.
    Wait(Option<Duration>),
    Done,
}

/// All column groups of the first `rows` rows of the first one. The later ones may hold others too.
#[derive(Debug)]
pub struct Page<G> {
    pub id: PageId,
    pub rows: usize,
    pub groups: Vec<G>,
}

struct Flight {
    step: Step,
    started: Duration,
    /// The most calls that have been in flight with it, itself included.
    calls: usize,
    round: u64,
    /// Set once its page has been started over: the bytes that its reply may still take.
    stale: Option<usize>,
}

struct Assembly<G> {
    rows: usize,
    end: End,
    groups: BTreeMap<usize, G>,
}

/// `G` is the decoded reply for one column group. Times count from any fixed moment.
pub struct Schedule<G> {
    settings: Settings,
    paging: Box<dyn Paging>,
    throttle: Throttle,
    retries: Retries,
    /// Later column groups, and calls to repeat.
    queued: VecDeque<Step>,
    flights: HashMap<u64, Flight>,
    /// Pages from their first group's reply until they are joined.
    assemblies: HashMap<PageId, Assembly<G>>,
    /// Bytes, from a page's first call until it is handed over.
    reserved: HashMap<PageId, usize>,
    held: usize,
    /// The bytes of `fetch_size` that other reads hold.
    pub held_elsewhere: usize,
    delivered: usize,
    tickets: u64,
    not_before: Duration,
}

impl<G: Keys> Schedule<G> {
    pub fn new(paging: Box<dyn Paging>, settings: Settings) -> Self {
        Self {
            paging,
            throttle: Throttle::new(settings.partitions, settings.auto),
            retries: Retries::new(settings.retries),
            settings,
            queued: VecDeque::new(),
            flights: HashMap::new(),
            assemblies: HashMap::new(),
            reserved: HashMap::new(),
            held: 0,
            held_elsewhere: 0,
            delivered: 0,
            tickets: 0,
            not_before: Duration::ZERO,
        }
    }

    pub fn paging(&self) -> &dyn Paging {
        self.paging.as_ref()
    }

    pub fn in_flight(&self) -> usize {
        self.flights.len()
    }

    /// The most calls in flight, as things stand.
    pub fn limit(&self) -> usize {
        self.throttle.limit()
    }

    /// The bytes that this read has reserved.
    pub fn held(&self) -> usize {
        self.held + self.flights.values().filter_map(|flight| flight.stale).sum::<usize>()
    }

    pub fn knee(&self) -> Option<usize> {
        self.throttle.knee()
    }

    pub fn page_rows(&self) -> usize {
        self.settings.sizing.rows()
    }

    /// Whether any call has succeeded.
    pub fn has_begun(&self) -> bool {
        self.retries.has_begun()
    }

    /// Whether every page has been joined.
    pub fn is_done(&self) -> bool {
        (self.flights.is_empty() && self.has_only_flights_left())
            || self.settings.max_rows == Some(self.delivered)
    }

    /// Whether calls are in flight, and the read needs none of them.
    pub fn waits_in_vain(&self) -> bool {
        let is_vain = |flight: &Flight| flight.stale.is_some() || self.paging.is_past_the_end(flight.step.id);
        !self.flights.is_empty()
            && (self.is_done() || (self.has_only_flights_left() && self.flights.values().all(is_vain)))
    }

    fn has_only_flights_left(&self) -> bool {
        self.queued.is_empty() && self.assemblies.is_empty() && self.paging.is_idle()
    }

    pub fn next(&mut self, now: Duration) -> Result<Next> {
        if self.is_done() {
            return Ok(Next::Done);
        }
        if now < self.not_before {
            return Ok(Next::Wait(Some(self.not_before - now)));
        }
        if self.flights.len() >= if self.retries.must_go_alone() { 1 } else { self.limit() } {
            return Ok(Next::Wait(None));
        }
        let step = match self.queued.pop_front() {
            Some(step) => step,
            None => match self.paging.next(&self.pace())? {
                Some(step) => step,
                None => return Ok(if self.is_done() { Next::Done } else { Next::Wait(None) }),
            },
        };
        if step.brings_rows() {
            self.reserve(step.id, step.query.window.count().saturating_mul(self.settings.sizing.row_bytes()));
        }
        self.tickets += 1;
        let package = Package { ticket: self.tickets, purpose: step.purpose, query: step.query.clone() };
        let flight = Flight { step, started: now, calls: 0, round: self.throttle.round(), stale: None };
        self.flights.insert(package.ticket, flight);
        let calls = self.flights.len();
        self.flights.values_mut().for_each(|flight| flight.calls = flight.calls.max(calls));
        Ok(Next::Call(package))
    }

    /// Takes a package's reply. A page that this completes must be passed to [`Self::joined`].
    pub fn answered(&mut self, ticket: u64, reply: G, now: Duration) -> Result<Option<Page<G>>> {
        let Some(flight @ Flight { stale: None, .. }) = self.flights.remove(&ticket) else {
            return Ok(None);
        };
        self.learn(&flight, &reply, now);
        let (id, step) = (flight.step.id, flight.step);
        match step.purpose {
            Purpose::Read(group @ 1..) => self.add_later_group(step, group, reply),
            _ => match self.paging.answer(&step, &reply, &self.pace())? {
                Some(accepted) => {
                    let later = (1..self.settings.groups).filter(|_| accepted.rows > 0);
                    self.queued.extend(later.map(|group| Step {
                        id,
                        purpose: Purpose::Read(group),
                        query: accepted.again.clone(),
                    }));
                    self.assemblies.insert(
                        id,
                        Assembly { rows: accepted.rows, end: accepted.end, groups: [(0, reply)].into() },
                    );
                }
                None => self.reserve(id, 0),
            },
        }
        let groups = self.settings.groups;
        let whole = self.assemblies.get_mut(&id).filter(|page| page.rows == 0 || page.groups.len() == groups);
        Ok(whole.map(|page| Page {
            id,
            rows: page.rows,
            groups: std::mem::take(&mut page.groups).into_values().collect(),
        }))
    }

    /// A page has `rows` rows after its join, takes `bytes`, and took `peak` while it was read. Returns how
    /// many of its rows are wanted.
    pub fn joined(&mut self, id: PageId, rows: usize, bytes: usize, peak: usize) -> usize {
        self.assemblies.remove(&id);
        self.settings.sizing.observe(rows, peak);
        self.reserve(id, bytes);
        let wanted = rows.min(self.settings.max_rows.map_or(rows, |most| most - self.delivered));
        self.delivered += wanted;
        wanted
    }

    /// A joined page has left the read's memory.
    pub fn handed_over(&mut self, id: PageId) {
        self.reserve(id, 0);
        self.paging.forget(id);
    }

    /// Frees the column groups of unfinished pages, once the read has been given up.
    pub fn discard(&mut self) {
        self.assemblies.clear();
    }

    /// With other reads' calls, so many were in flight beside this package, itself included.
    pub fn crowded(&mut self, ticket: u64, calls: usize) {
        self.flights.entry(ticket).and_modify(|flight| flight.calls = calls);
    }

    pub fn failed(&mut self, ticket: u64, trouble: Trouble, now: Duration) -> Verdict {
        let Some(Flight { step, calls, stale, started, .. }) = self.flights.remove(&ticket) else {
            return Verdict::GiveUp;
        };
        let stale = stale.is_some();
        let verdict =
            if stale { Verdict::Retry(Duration::ZERO) } else { self.retries.judge(&step, trouble, calls) };
        let Verdict::Retry(pause) = verdict else { return verdict };
        self.not_before = self.not_before.max(now + pause);
        match trouble {
            Trouble::Declined if !self.retries.has_worked(&step) => {}
            Trouble::Declined if calls > 1 => self.throttle.stay_below(calls),
            // A lone call that was declined says nothing about a limit, and SAP may still be working on a call
            // that we gave up.
            Trouble::Declined | Trouble::Unreachable | Trouble::TimedOut => self.throttle.pause_below(calls),
            Trouble::Lost | Trouble::OutOfMemory => {}
        }
        match trouble {
            _ if stale => {}
            Trouble::TimedOut | Trouble::OutOfMemory if step.purpose != Purpose::Probe => {
                let rows = if step.purpose == Purpose::Scout {
                    step.query.rows_walked()
                } else {
                    step.query.window.count()
                };
                match trouble {
                    Trouble::TimedOut => self.settings.sizing.timed_out(rows, now.saturating_sub(started)),
                    _ => self.settings.sizing.ran_out_of_memory(rows),
                }
                self.start_over(step.id);
            }
            _ => self.queued.push_front(step),
        }
        verdict
    }

    /// What a call that worked says about the next ones.
    fn learn(&mut self, flight: &Flight, reply: &G, now: Duration) {
        let (step, time) = (&flight.step, now.saturating_sub(flight.started));
        let (sizing, is_first_group) = (&mut self.settings.sizing, step.purpose == Purpose::Read(0));
        let is_page = is_first_group && 2 * reply.rows() >= sizing.rows();
        self.retries.succeeded(step);
        let rows = if is_first_group { reply.rows() } else { 0 };
        let seconds = time.as_secs_f64() / flight.calls as f64;
        self.throttle.succeeded(flight.round, Yield { full_pages: is_page.into(), rows, seconds });
        sizing.answered(is_page, time);
        // Rows that must come in one call are not to be refused on a mere guess at their strings.
        if is_first_group && self.settings.groups == 1 && reply.rows() >= sizing.most_rows() {
            sizing.observe(reply.rows(), reply.bytes());
        }
    }

    /// Rows inserted since the first group can push the page's own out of a reply, which is then too small.
    fn add_later_group(&mut self, mut step: Step, group: usize, reply: G) {
        let Some(page) = self.assemblies.get_mut(&step.id) else { return };
        let count = step.query.window.count();
        let reaches_the_end = reply.rows() < count
            || match &page.end {
                End::Window => true,
                End::Key(last) => reply.key(count - 1) == *last,
                End::Unknown => false,
            };
        if reaches_the_end {
            page.groups.insert(group, reply);
        } else if count > 2 * page.rows + MOST_INSERTED {
            self.start_over(step.id);
        } else {
            step.query.window = RowSkips::first(2 * count);
            self.queued.push_front(step);
        }
    }

    fn start_over(&mut self, id: PageId) {
        self.assemblies.remove(&id);
        self.queued.retain(|step| step.id != id);
        let bytes = self.reserved.get(&id).copied().unwrap_or(0);
        for flight in self.flights.values_mut().filter(|flight| flight.step.id == id) {
            flight.stale.get_or_insert(bytes);
        }
        self.reserve(id, 0);
        self.paging.again(id);
    }

    fn reserve(&mut self, id: PageId, bytes: usize) {
        let before = if bytes == 0 { self.reserved.remove(&id) } else { self.reserved.insert(id, bytes) };
        self.held = self.held - before.unwrap_or(0) + bytes;
    }

    fn pace(&self) -> Pace {
        let sizing = &self.settings.sizing;
        let (mut unclaimed, mut enough) = (usize::MAX, usize::MAX);
        if let Some(most) = self.settings.max_rows {
            let steps = self
                .flights
                .values()
                .filter(|flight| flight.stale.is_none())
                .map(|flight| &flight.step)
                .chain(&self.queued);
            let claimed: usize = steps
                .filter(|step| step.purpose == Purpose::Read(0))
                .map(|step| step.query.window.count())
                .sum();
            let missing =
                (most - self.delivered).saturating_sub(self.assemblies.values().map(|page| page.rows).sum());
            unclaimed = missing.saturating_sub(claimed);
            // A join can drop rows, so only a page of one group is sure to end the read.
            if self.settings.groups == 1 {
                enough = missing;
            }
        }
        let held = self.held() + self.held_elsewhere;
        let room =
            if held == 0 { usize::MAX } else { sizing.fetch_size.saturating_sub(held) / sizing.row_bytes() };
        Pace {
            rows: sizing.rows(),
            most_rows: sizing.most_rows(),
            partitions: self.limit(),
            unclaimed,
            enough,
            room,
        }
    }
}
