//! A read as a state machine.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use super::load::{Retries, RouteSearch, Sample, Throttle, Timing};
use super::paging::{End, Limits};
use super::{
    Calls, FailureKind, Grouping, Keys, Page, PageId, Paging, Purpose, Query, RetryDecision, Route,
    RouteFinding, Sizing, Step, back_off,
};
use crate::error::Result;
use crate::schema::RowSkips;

/// When this many rows have been inserted into a page since its first group, it is read afresh.
const MOST_INSERTED: usize = 4096;

#[derive(Debug, Clone)]
pub struct ScheduleConfig {
    /// The most calls in flight.
    pub partitions: usize,
    /// Whether to look for the knee below `partitions`.
    pub auto: bool,
    /// When to start comparing DATA with ET_DATA. It is `None` unless a page is one call, which either can serve.
    pub compares_routes_after: Option<Duration>,
    pub grouping: Grouping,
    pub max_rows: Option<usize>,
    pub retries: u32,
    /// How long to wait for a system that cannot be reached.
    pub retry_for: Duration,
    /// The seed for the random part of those waits.
    pub seed: u64,
    pub sizing: Sizing,
}

/// One call's worth of work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Package {
    pub ticket: u64,
    pub purpose: Purpose,
    pub query: Query,
    /// A reply that takes more memory than this is to be given up, as [`FailureKind::TooLarge`].
    pub reply_limit: Option<usize>,
    /// Whether to use ET_DATA although DATA would do. If that fails, the schedule repeats the call through DATA.
    pub tries_et_data: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Next {
    Call(Package),
    /// Wait this long, or with `None` until the next event.
    Wait(Option<Duration>),
    Done,
}

struct CallInFlight {
    step: Step,
    started: Duration,
    /// The most calls that have been in flight with it, itself included.
    calls: usize,
    /// The rounds that its time counts for, in the searches for the knee and for the route.
    knee_round: Option<u64>,
    route_round: Option<u64>,
    /// Set for a page whose route the search has chosen.
    route: Option<Route>,
    /// Set if its page has been started over, which makes the reply useless. It holds the bytes that the reply may
    /// still take.
    stale: Option<usize>,
}

/// A page from its first reply until it is whole.
struct OpenPage<G> {
    rows: usize,
    /// `None` between two rounds, while a worker has the page.
    round: Option<OpenRound<G>>,
}

struct OpenRound<G> {
    page: Page<G>,
    end: End,
    unanswered: usize,
}

/// Hands out the calls of one read, takes their replies and failures, and keeps the read within `partitions`,
/// `fetch_size` and `max_rows`.
///
/// A page goes through these events: [`Self::next`] starts its first call, and [`Self::on_reply`] returns it as a
/// [`Page`]. If it needs more calls, [`Self::queue_round`] takes it back. Then [`Self::on_page_joined`] counts its
/// rows, and [`Self::on_page_taken`] frees its memory.
///
/// A page's whole memory is reserved before its first call, and a read that holds none may always start a page. So
/// a read never waits for memory while it holds a connection, and two reads cannot deadlock. The cost is that a
/// slow consumer leaves partitions idle.
///
/// `G` is the decoded reply for one column group. Times count from any fixed moment.
pub struct Schedule<G> {
    settings: ScheduleConfig,
    paging: Box<dyn Paging>,
    throttle: Throttle,
    route_search: Option<RouteSearch>,
    retries: Retries,
    /// The later rounds of pages, and calls to repeat.
    queued: VecDeque<Step>,
    in_flight_calls: HashMap<u64, CallInFlight>,
    open_pages: HashMap<PageId, OpenPage<G>>,
    /// The bytes reserved for each page, from its first call until the consumer takes it. `held` is their sum.
    reserved: HashMap<PageId, usize>,
    held: usize,
    /// The bytes of `fetch_size` that other reads hold.
    pub reserved_by_others: usize,
    /// The calls that are used for something else, such as a look-up in another table, and those that are waited for.
    lent_calls: usize,
    asked_calls: usize,
    delivered: usize,
    tickets: u64,
    not_before: Duration,
}

impl<G: Keys> Schedule<G> {
    pub fn new(paging: Box<dyn Paging>, settings: ScheduleConfig) -> Self {
        Self {
            paging,
            throttle: Throttle::new(settings.partitions, settings.auto),
            route_search: settings.compares_routes_after.map(RouteSearch::new),
            retries: Retries::new(settings.retries, settings.retry_for, settings.seed),
            settings,
            queued: VecDeque::new(),
            in_flight_calls: HashMap::new(),
            open_pages: HashMap::new(),
            reserved: HashMap::new(),
            held: 0,
            reserved_by_others: 0,
            lent_calls: 0,
            asked_calls: 0,
            delivered: 0,
            tickets: 0,
            not_before: Duration::ZERO,
        }
    }

    pub fn paging(&self) -> &dyn Paging {
        self.paging.as_ref()
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight_calls.len()
    }

    /// The most calls in flight, as things stand.
    pub fn limit(&self) -> usize {
        self.throttle.limit()
    }

    /// The bytes that this read has reserved.
    pub fn reserved_bytes(&self) -> usize {
        self.held + self.in_flight_calls.values().filter_map(|flight| flight.stale).sum::<usize>()
    }

    pub fn knee(&self) -> Option<usize> {
        self.throttle.knee()
    }

    /// `None` if this read does not compare the routes.
    pub fn route_finding(&self) -> Option<RouteFinding> {
        self.route_search.as_ref().map(RouteSearch::finding)
    }

    pub fn page_rows(&self) -> usize {
        self.settings.sizing.rows()
    }

    /// See [`Sizing::memory_limit_in_sap`].
    pub fn memory_limit_in_sap(&self) -> Option<usize> {
        self.settings.sizing.memory_limit_in_sap()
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
        (self.in_flight_calls.is_empty() && self.has_nothing_to_start())
            || self.settings.max_rows == Some(self.delivered)
    }

    /// Whether calls are in flight, and the read needs none of them.
    pub fn only_unneeded_calls_left(&self) -> bool {
        let is_unneeded =
            |flight: &CallInFlight| flight.stale.is_some() || self.paging.is_past_the_end(flight.step.id);
        !self.in_flight_calls.is_empty()
            && (self.is_done()
                || (self.has_nothing_to_start() && self.in_flight_calls.values().all(is_unneeded)))
    }

    fn has_nothing_to_start(&self) -> bool {
        self.queued.is_empty() && self.open_pages.is_empty() && self.paging.is_idle()
    }

    /// The calls in flight, with those that are lent.
    pub fn all_calls(&self) -> usize {
        self.in_flight_calls.len() + self.lent_calls
    }

    /// How many more calls may be in flight.
    fn room(&self) -> usize {
        if self.retries.must_go_alone() { 1 } else { self.limit() }.saturating_sub(self.all_calls())
    }

    fn has_room_for_call(&self) -> bool {
        self.room() > self.asked_calls
    }

    fn on_call_started(&mut self) {
        let calls = self.all_calls();
        self.in_flight_calls.values_mut().for_each(|flight| flight.calls = flight.calls.max(calls));
    }

    /// Gives up one call until [`Self::return_call`], if one could start now and SAP is in no trouble.
    pub fn lend_call(&mut self, now: Duration) -> bool {
        let can_spare = self.outage_began().is_none() && !self.paging.is_idle() && self.has_room_for_call();
        can_spare && self.lend(now)
    }

    /// Keeps the next free call for [`Self::lend_asked_call`], for work that a page cannot do without.
    pub fn ask_for_call(&mut self) {
        self.asked_calls += 1;
    }

    pub fn lend_asked_call(&mut self, now: Duration) -> bool {
        let is_lent = self.room() > 0 && self.lend(now);
        self.asked_calls -= usize::from(is_lent);
        is_lent
    }

    fn lend(&mut self, now: Duration) -> bool {
        if now < self.not_before {
            return false;
        }
        self.lent_calls += 1;
        self.on_call_started();
        true
    }

    pub fn return_call(&mut self) {
        self.lent_calls -= 1;
    }

    /// SAP has answered a lent call with `DB_Error`, while `calls` were in flight.
    pub fn on_lent_call_declined(&mut self, calls: usize, now: Duration) {
        self.not_before = self.not_before.max(now + back_off(0));
        if calls > 1 {
            self.throttle.limit_permanently(calls);
        }
    }

    pub fn next(&mut self, now: Duration) -> Result<Next> {
        if self.is_done() {
            return Ok(Next::Done);
        }
        if now < self.not_before {
            return Ok(Next::Wait(Some(self.not_before - now)));
        }
        if !self.has_room_for_call() {
            return Ok(Next::Wait(None));
        }
        if let Some(search) = &self.route_search {
            self.settings.sizing.expects_lines = search.route() == Route::EtData;
        }
        let is_new = self.queued.is_empty();
        let step = match self.queued.pop_front() {
            Some(step) => step,
            None => match self.paging.next(&self.limits())? {
                Some(step) => step,
                None => return Ok(if self.is_done() { Next::Done } else { Next::Wait(None) }),
            },
        };
        if self.opens_page(&step) && step.brings_rows() {
            self.reserve(step.id, 0);
            self.reserve(step.id, self.settings.sizing.page_bytes(step.query.window.count(), self.free()));
        }
        self.tickets += 1;
        let flight = self.start(step, is_new, now);
        let (Step { purpose, query, .. }, tries_et_data) =
            (flight.step.clone(), flight.route == Some(Route::EtData));
        let reply_limit = match tries_et_data {
            // Escapes can make a line several times as long as its values.
            true => Some(query.window.count() * self.settings.sizing.line_bytes),
            false => self.reply_limit(&flight.step),
        };
        let package = Package { ticket: self.tickets, purpose, query, reply_limit, tries_et_data };
        self.in_flight_calls.insert(package.ticket, flight);
        self.on_call_started();
        Ok(Next::Call(package))
    }

    /// Chooses a call's route, and the rounds that it counts for. A repeated call and an oversized one stay on DATA,
    /// by which their rows were counted.
    fn start(&mut self, step: Step, is_new: bool, started: Duration) -> CallInFlight {
        let (mut route, mut route_round, mut is_mixed) = (None, None, false);
        if let Some(search) = &mut self.route_search {
            let mut routes = self.in_flight_calls.values().filter_map(|flight| flight.route);
            is_mixed = routes.any(|route| route != search.route());
            if is_new && step.purpose == Purpose::Read(0) && !self.paging.is_indivisible(step.id) {
                route = Some(search.route());
                route_round = search.on_start(is_mixed, &mut self.throttle);
            }
        }
        let knee_round = self.throttle.round().filter(|_| !is_mixed);
        CallInFlight { step, started, calls: 0, knee_round, route_round, route, stale: None }
    }

    /// Takes a package's reply. A page whose round this ends must come back, to [`Self::queue_round`] or to
    /// [`Self::on_page_joined`].
    pub fn on_reply(&mut self, ticket: u64, reply: G, now: Duration) -> Result<Option<Page<G>>> {
        let Some(flight @ CallInFlight { stale: None, .. }) = self.in_flight_calls.remove(&ticket) else {
            return Ok(None);
        };
        self.update_estimates(&flight, &reply, now);
        let (id, step) = (flight.step.id, flight.step);
        if !self.opens_page(&step) {
            return Ok(self.add_to_round(step, reply));
        }
        self.paging.on_call_time(id, now.saturating_sub(flight.started));
        let Some(accepted) = self.paging.on_reply(&step, &reply, &self.limits())? else {
            self.reserve(id, 0);
            return Ok(None);
        };
        self.open_pages.insert(id, OpenPage { rows: accepted.rows, round: None });
        Ok(Some(Page::new(id, accepted, reply, self.settings.grouping)))
    }

    /// Queues the next round of a page. A round that names single keys goes first: its rows change often, and must
    /// stay the same until it ends.
    pub fn queue_round(&mut self, page: Page<G>, Calls { steps, end }: Calls) {
        let (id, rows) = (page.id, page.rows);
        self.open_pages
            .insert(id, OpenPage { rows, round: Some(OpenRound { page, end, unanswered: steps.len() }) });
        if steps.iter().all(|step| step.query.keys.is_empty()) {
            self.queued.extend(steps);
        } else {
            steps.into_iter().rev().for_each(|step| self.queued.push_front(step));
        }
    }

    /// Notes that a page of `rows` took `peak` bytes while it was read.
    pub fn observe_memory(&mut self, rows: usize, peak: usize) {
        self.settings.sizing.observe(rows, peak);
    }

    /// Takes a complete page of `rows` and `bytes`. Returns how many of its rows fit under `max_rows`.
    pub fn on_page_joined(&mut self, id: PageId, rows: usize, bytes: usize) -> usize {
        self.open_pages.remove(&id);
        self.reserve(id, bytes);
        let wanted = rows.min(self.settings.max_rows.map_or(rows, |most| most - self.delivered));
        self.delivered += wanted;
        wanted
    }

    /// Frees the reservation of a page that the consumer has taken.
    pub fn on_page_taken(&mut self, id: PageId) {
        self.reserve(id, 0);
        self.paging.forget(id);
    }

    /// Frees the column groups of unfinished pages, once the read has been given up.
    pub fn discard(&mut self) {
        self.open_pages.clear();
    }

    /// Corrects how many calls were in flight with this one, itself included, where other reads share the cap.
    pub fn set_concurrent_calls(&mut self, ticket: u64, calls: usize) {
        self.in_flight_calls.entry(ticket).and_modify(|flight| flight.calls = calls);
    }

    /// DATA has cut a number, so all further pages come through ET_DATA, whatever their packages say.
    pub fn on_number_cut(&mut self) {
        self.route_search.take().into_iter().for_each(|search| search.end(&mut self.throttle));
        self.settings.sizing.expects_lines = true;
    }

    /// Takes any failure of a package that tried ET_DATA, even one without a `kind`, which no retry would cure. DATA
    /// might have served the call, so it is repeated at once, and costs no attempt. Returns `false` if the failure
    /// has nothing to do with the route, and is one for [`Self::on_failure`].
    pub fn falls_back_to_data(&mut self, ticket: u64, kind: Option<FailureKind>) -> bool {
        use FailureKind::{DatabaseError, Lost, OutOfMemory, TimedOut, Unreachable};
        let flight = match self.in_flight_calls.entry(ticket) {
            Entry::Occupied(it) if it.get().route == Some(Route::EtData) && kind != Some(Unreachable) => {
                it.remove()
            }
            _ => return false,
        };
        let had_won = matches!(self.route_finding(), Some(RouteFinding::Timed { chosen: Route::EtData, .. }));
        if let Some(search) = &mut self.route_search {
            search.on_et_data_failure(
                matches!(kind, Some(Lost | TimedOut | DatabaseError)),
                &mut self.throttle,
            );
        }
        if kind == Some(TimedOut) {
            self.throttle.limit_temporarily(flight.calls);
        }
        if kind == Some(OutOfMemory) && had_won {
            // ET_DATA has carried such pages before, so SAP is short of memory now, and DATA might dump too.
            self.settings.sizing.ran_out_of_memory(flight.step.query.window.count());
            self.start_over(flight.step.id);
        } else {
            self.queued.push_front(flight.step);
        }
        true
    }

    pub fn on_failure(&mut self, ticket: u64, kind: FailureKind, now: Duration) -> RetryDecision {
        let Some(CallInFlight { step, calls, stale, started, route_round, .. }) =
            self.in_flight_calls.remove(&ticket)
        else {
            return RetryDecision::GiveUp;
        };
        if let Some(search) = &mut self.route_search {
            search.on_page(route_round, None, now, &mut self.throttle);
        }
        let stale = stale.is_some();
        let decision = match kind {
            _ if stale => RetryDecision::Retry(Duration::ZERO),
            FailureKind::TooLarge if self.paging.is_indivisible(step.id) => RetryDecision::GiveUp,
            // Neither SAP nor the network has failed, and smaller pages cure it, so it costs no attempt.
            FailureKind::TooLarge => RetryDecision::Retry(Duration::ZERO),
            _ => self.retries.decide(&step, kind, calls, now),
        };
        let RetryDecision::Retry(pause) = decision else { return decision };
        self.not_before = self.not_before.max(now + pause);
        match kind {
            FailureKind::DatabaseError if !self.retries.has_worked(&step) => {}
            FailureKind::DatabaseError if calls > 1 => self.throttle.limit_permanently(calls),
            // A lone call that was declined says nothing about a limit, and SAP may still be working on a call
            // that we gave up.
            FailureKind::DatabaseError | FailureKind::Unreachable | FailureKind::TimedOut => {
                self.throttle.limit_temporarily(calls)
            }
            FailureKind::Lost | FailureKind::OutOfMemory | FailureKind::TooLarge => {}
        }
        match kind {
            _ if stale => {}
            FailureKind::TooLarge => {
                self.settings.sizing.too_large(step.query.window.count());
                self.start_over(step.id);
            }
            FailureKind::TimedOut | FailureKind::OutOfMemory if step.purpose != Purpose::Probe => {
                let rows = if step.purpose == Purpose::Scout {
                    step.query.rows_walked()
                } else {
                    step.query.window.count()
                };
                match kind {
                    FailureKind::TimedOut => {
                        self.settings.sizing.timed_out(rows, now.saturating_sub(started))
                    }
                    _ => self.settings.sizing.ran_out_of_memory(rows),
                }
                self.start_over(step.id);
            }
            _ => self.queued.push_front(step),
        }
        decision
    }

    /// Updates the page size, the calls in flight and the route from a successful call.
    fn update_estimates(&mut self, flight: &CallInFlight, reply: &G, now: Duration) {
        let (step, time) = (&flight.step, now.saturating_sub(flight.started));
        let is_first_group = step.purpose == Purpose::Read(0) && self.opens_page(step);
        let sizing = &mut self.settings.sizing;
        let rows = match self.paging.counted() {
            // The rows that a count has SAP skip are its pages.
            Some(_) if reply.rows() > 0 => step.query.window.skip() + reply.rows(),
            None if is_first_group => reply.rows(),
            _ => 0,
        };
        let is_page = 2 * rows >= sizing.rows();
        self.retries.on_success(step);
        let seconds = time.as_secs_f64() / flight.calls as f64;
        self.throttle.on_success(flight.knee_round, Sample { full_pages: is_page.into(), rows, seconds });
        if let (Some(search), Some(_)) = (&mut self.route_search, flight.route) {
            let timing = (2 * rows >= step.query.window.count())
                .then(|| Timing { seconds_per_row: time.as_secs_f64() / rows as f64, calls: flight.calls });
            search.on_page(flight.route_round, timing, now, &mut self.throttle);
        }
        sizing.on_reply(is_page, time);
        // Rows that must come in one call are about to be refused for their size. Use their real size, not the
        // estimate.
        if is_first_group && self.settings.grouping.groups == 1 && reply.rows() >= sizing.most_rows() {
            sizing.observe_without_caution(reply.rows(), reply.bytes());
        }
    }

    /// Whether a step comes from the paging, and does not belong to a later round of an open page.
    fn opens_page(&self, step: &Step) -> bool {
        !self.open_pages.contains_key(&step.id)
    }

    fn free(&self) -> usize {
        self.settings.sizing.fetch_size.saturating_sub(self.reserved_bytes() + self.reserved_by_others)
    }

    fn reply_limit(&self, step: &Step) -> Option<usize> {
        let (Purpose::Read(_) | Purpose::Verify(_)) = step.purpose else { return None };
        let sizing = &self.settings.sizing;
        let limit = sizing.reply_limit(step.query.window.count(), *self.reserved.get(&step.id)?)?;
        Some(if self.paging.is_indivisible(step.id) { sizing.fetch_size } else { limit })
    }

    /// Adds a reply to its page's round. Rows inserted since the first reply can push the page's own rows out of
    /// it. Then the call is repeated with a larger ROWCOUNT.
    fn add_to_round(&mut self, mut step: Step, reply: G) -> Option<Page<G>> {
        let (Purpose::Read(group) | Purpose::Verify(group)) = step.purpose else { return None };
        let assembly = self.open_pages.get_mut(&step.id)?;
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
        self.open_pages.remove(&id);
        self.queued.retain(|step| step.id != id);
        let bytes = self.reserved.get(&id).copied().unwrap_or(0);
        for flight in self.in_flight_calls.values_mut().filter(|flight| flight.step.id == id) {
            flight.stale.get_or_insert(bytes);
        }
        self.reserve(id, 0);
        self.paging.restart(id);
    }

    fn reserve(&mut self, id: PageId, bytes: usize) {
        let before = if bytes == 0 { self.reserved.remove(&id) } else { self.reserved.insert(id, bytes) };
        self.held = self.held - before.unwrap_or(0) + bytes;
    }

    fn limits(&self) -> Limits {
        let sizing = &self.settings.sizing;
        let (mut rows_to_request, mut rows_to_finish) = (usize::MAX, usize::MAX);
        if let Some(most) = self.settings.max_rows {
            let steps = self
                .in_flight_calls
                .values()
                .filter(|flight| flight.stale.is_none())
                .map(|flight| &flight.step)
                .chain(&self.queued);
            let claimed: usize = steps
                .filter(|step| step.purpose == Purpose::Read(0) && self.opens_page(step))
                .map(|step| step.query.window.count())
                .sum();
            let missing =
                (most - self.delivered).saturating_sub(self.open_pages.values().map(|page| page.rows).sum());
            rows_to_request = missing.saturating_sub(claimed);
            match self.settings.grouping {
                // A call for the few rows that are missing might bring none that are wanted.
                Grouping { has_unwanted_rows: true, .. } if rows_to_request > 0 => {
                    rows_to_request = rows_to_request.max(sizing.rows());
                }
                // Any other page can lose rows, and so is not sure to end the read.
                Grouping::ONE_CALL => rows_to_finish = missing,
                _ => {}
            }
        }
        let held = self.reserved_bytes() + self.reserved_by_others;
        let rows_that_fit = if held == 0 { usize::MAX } else { self.free() / sizing.row_bytes() };
        Limits {
            rows: sizing.rows(),
            most_rows: sizing.most_rows(),
            partitions: self.limit(),
            rows_to_request,
            rows_to_finish,
            rows_that_fit,
        }
    }
}
