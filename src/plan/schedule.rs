//! A read as a state machine: it hands out packages, takes their replies, and says when a page is whole.
//!
//! A page's whole budget is reserved before its first call, and one page is always admitted, so a read
//! never waits for memory while it holds a connection.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use super::climb::Yield;
use super::retry::Retries;
use super::throttle::Throttle;
use super::{
    Calls, End, Grouping, Keys, Pace, Page, PageId, Paging, Purpose, Query, Sizing, Step, Trouble, Verdict,
};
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
    pub grouping: Grouping,
    pub max_rows: Option<usize>,
    pub retries: u32,
    /// How long to wait for a system that cannot be reached.
    pub retry_for: Duration,
    /// For the jitter of those waits.
    pub seed: u64,
    pub sizing: Sizing,
}

/// One call's worth of work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Package {
    pub ticket: u64,
    pub purpose: Purpose,
    pub query: Query,
    /// A reply that takes more memory than this is to be given up, as [`Trouble::TooLarge`].
    pub reply_limit: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Next {
    Call(Package),
    /// For this long, or else until something happens.
    Wait(Option<Duration>),
    Done,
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

/// A page from its first reply until it is whole.
struct Assembly<G> {
    rows: usize,
    /// `None` while the page is away between two rounds.
    round: Option<Round<G>>,
}

struct Round<G> {
    page: Page<G>,
    end: End,
    unanswered: usize,
}

/// `G` is the decoded reply for one column group. Times count from any fixed moment.
pub struct Schedule<G> {
    settings: Settings,
    paging: Box<dyn Paging>,
    throttle: Throttle,
    retries: Retries,
    /// The later rounds of pages, and calls to repeat.
    queued: VecDeque<Step>,
    flights: HashMap<u64, Flight>,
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
            retries: Retries::new(settings.retries, settings.retry_for, settings.seed),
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

    /// Since when the system cannot be reached.
    pub fn outage_began(&self) -> Option<Duration> {
        self.retries.outage_began()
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
        if self.opens_page(&step) && step.brings_rows() {
            self.reserve(step.id, 0);
            self.reserve(step.id, self.settings.sizing.page_bytes(step.query.window.count(), self.free()));
        }
        self.tickets += 1;
        let (ticket, reply_limit) = (self.tickets, self.reply_limit(&step));
        let package = Package { ticket, purpose: step.purpose, query: step.query.clone(), reply_limit };
        let flight = Flight { step, started: now, calls: 0, round: self.throttle.round(), stale: None };
        self.flights.insert(package.ticket, flight);
        let calls = self.flights.len();
        self.flights.values_mut().for_each(|flight| flight.calls = flight.calls.max(calls));
        Ok(Next::Call(package))
    }

    /// Takes a package's reply. A page whose round this ends must come back, to [`Self::read_further`] or to
    /// [`Self::joined`].
    pub fn answered(&mut self, ticket: u64, reply: G, now: Duration) -> Result<Option<Page<G>>> {
        let Some(flight @ Flight { stale: None, .. }) = self.flights.remove(&ticket) else {
            return Ok(None);
        };
        self.learn(&flight, &reply, now);
        let (id, step) = (flight.step.id, flight.step);
        if !self.opens_page(&step) {
            return Ok(self.add_to_round(step, reply));
        }
        let Some(accepted) = self.paging.answer(&step, &reply, &self.pace())? else {
            self.reserve(id, 0);
            return Ok(None);
        };
        self.assemblies.insert(id, Assembly { rows: accepted.rows, round: None });
        Ok(Some(Page::new(id, accepted, reply, self.settings.grouping)))
    }

    /// Queues the next round of a page. A short round goes first, since a busy row must hold still throughout.
    pub fn read_further(&mut self, page: Page<G>, Calls { steps, end }: Calls) {
        let (id, rows) = (page.id, page.rows);
        self.assemblies
            .insert(id, Assembly { rows, round: Some(Round { page, end, unanswered: steps.len() }) });
        if steps.iter().all(|step| step.query.keys.is_empty()) {
            self.queued.extend(steps);
        } else {
            steps.into_iter().rev().for_each(|step| self.queued.push_front(step));
        }
    }

    /// So many rows took `peak` bytes while they were read.
    pub fn observe(&mut self, rows: usize, peak: usize) {
        self.settings.sizing.observe(rows, peak);
    }

    /// A whole page has `rows` rows, and takes `bytes`. Returns how many of its rows are wanted.
    pub fn joined(&mut self, id: PageId, rows: usize, bytes: usize) -> usize {
        self.assemblies.remove(&id);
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
        let verdict = match trouble {
            _ if stale => Verdict::Retry(Duration::ZERO),
            Trouble::TooLarge if self.paging.is_indivisible(step.id) => Verdict::GiveUp,
            // It is no fault of SAP's or the network's, and smaller pages end it.
            Trouble::TooLarge => Verdict::Retry(Duration::ZERO),
            _ => self.retries.judge(&step, trouble, calls, now),
        };
        let Verdict::Retry(pause) = verdict else { return verdict };
        self.not_before = self.not_before.max(now + pause);
        match trouble {
            Trouble::Declined if !self.retries.has_worked(&step) => {}
            Trouble::Declined if calls > 1 => self.throttle.stay_below(calls),
            // A lone call that was declined says nothing about a limit, and SAP may still be working on a call
            // that we gave up.
            Trouble::Declined | Trouble::Unreachable | Trouble::TimedOut => self.throttle.pause_below(calls),
            Trouble::Lost | Trouble::OutOfMemory | Trouble::TooLarge => {}
        }
        match trouble {
            _ if stale => {}
            Trouble::TooLarge => {
                self.settings.sizing.too_large(step.query.window.count());
                self.start_over(step.id);
            }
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
        let is_first_group = step.purpose == Purpose::Read(0) && self.opens_page(step);
        let sizing = &mut self.settings.sizing;
        let is_page = is_first_group && 2 * reply.rows() >= sizing.rows();
        self.retries.succeeded(step);
        let rows = if is_first_group { reply.rows() } else { 0 };
        let seconds = time.as_secs_f64() / flight.calls as f64;
        self.throttle.succeeded(flight.round, Yield { full_pages: is_page.into(), rows, seconds });
        sizing.answered(is_page, time);
        // Rows that must come in one call are not to be refused on a mere guess at their strings.
        if is_first_group && self.settings.grouping.groups == 1 && reply.rows() >= sizing.most_rows() {
            sizing.observe_without_caution(reply.rows(), reply.bytes());
        }
    }

    /// Whether a step is the paging's, and not one of a page's later rounds.
    fn opens_page(&self, step: &Step) -> bool {
        !self.assemblies.contains_key(&step.id)
    }

    fn free(&self) -> usize {
        self.settings.sizing.fetch_size.saturating_sub(self.held() + self.held_elsewhere)
    }

    fn reply_limit(&self, step: &Step) -> Option<usize> {
        let (Purpose::Read(_) | Purpose::Verify(_)) = step.purpose else { return None };
        let sizing = &self.settings.sizing;
        let limit = sizing.reply_limit(step.query.window.count(), *self.reserved.get(&step.id)?)?;
        Some(if self.paging.is_indivisible(step.id) { sizing.fetch_size } else { limit })
    }

    /// Rows inserted since the first reply can push the page's own out of a later one, which is then too small.
    fn add_to_round(&mut self, mut step: Step, reply: G) -> Option<Page<G>> {
        let (Purpose::Read(group) | Purpose::Verify(group)) = step.purpose else { return None };
        let assembly = self.assemblies.get_mut(&step.id)?;
        let (round, count) = (assembly.round.as_mut()?, step.query.window.count());
        let reaches_the_end = reply.rows() < count
            || match &round.end {
                End::Window => true,
                End::Key(last) => reply.key(count - 1) == *last,
                End::Unknown => false,
            };
        if reaches_the_end {
            round.page.replies.entry(group).or_default().push(reply);
            round.unanswered -= 1;
            return assembly.round.take_if(|round| round.unanswered == 0).map(|round| round.page);
        }
        if count > 2 * round.page.first_rows() + MOST_INSERTED {
            self.start_over(step.id);
        } else {
            step.query.window = RowSkips::first(2 * count);
            self.queued.push_front(step);
        }
        None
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
                .filter(|step| step.purpose == Purpose::Read(0) && self.opens_page(step))
                .map(|step| step.query.window.count())
                .sum();
            let missing =
                (most - self.delivered).saturating_sub(self.assemblies.values().map(|page| page.rows).sum());
            unclaimed = missing.saturating_sub(claimed);
            match self.settings.grouping {
                // A call for the few rows that are missing might bring none that are wanted.
                Grouping { has_unwanted_rows: true, .. } if unclaimed > 0 => {
                    unclaimed = unclaimed.max(sizing.rows());
                }
                // Any other page can lose rows, and so is not sure to end the read.
                Grouping::ONE_CALL => enough = missing,
                _ => {}
            }
        }
        let held = self.held() + self.held_elsewhere;
        let room = if held == 0 { usize::MAX } else { self.free() / sizing.row_bytes() };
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
