//! Runs a read of a large table in virtual time, against work processes that charge by a cost profile.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

use erpl::error::Error;
use erpl::filter::{Key, KeyColumns};
use erpl::plan::*;
use erpl::simulator::{Profile, Work};

use super::index::{Collation, Index, Row};
use super::shapes::Shape;

pub const PAGE: usize = 32_768;
/// The seconds after which a call that hangs is given up.
const TIMEOUT: f64 = 60.0;
const MOST_CALLS: usize = 1_000_000;
/// A row is like the key of REPOSRC: its cells, its bytes in DATA before and after SAP's compression, and in ET_DATA.
const CELLS: usize = 2;
const PADDED_BYTES: usize = 1024;
const DATA_BYTES: usize = 15;
pub const XML_BYTES: usize = 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Sorted,
    /// The server cannot sort, but happens to answer in key order.
    Unpromised,
    Shuffled,
}

/// A call, as a fault sees it.
pub struct Arrival<'a> {
    pub number: usize,
    /// The calls that SAP is working on, and this one.
    pub calls: usize,
    pub seconds: f64,
    pub package: &'a Package,
}

#[derive(Clone, Copy)]
pub struct Sap {
    pub shape: Shape,
    pub unique: bool,
    /// Those that the filter keeps.
    pub rows: usize,
    /// The rows that the filter rejects for each that it keeps.
    pub rejected: usize,
    /// And those that it rejects after the last that it keeps.
    pub rejected_at_end: usize,
    pub order: Order,
    pub profile: Profile,
    pub work_processes: usize,
    /// From this second on, only so many of them are ours.
    pub later: Option<(f64, usize)>,
    /// Whether every page comes through ET_DATA, as with `route="et_data"`.
    pub et_data: bool,
    /// Changes the cost of a call, by a factor.
    pub cost: fn(&Arrival<'_>) -> f64,
    /// The deviation of a call's cost, as a fraction of it.
    pub noise: f64,
    pub seed: u64,
    pub fault: fn(&Arrival<'_>) -> Option<FailureKind>,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub seconds: f64,
    pub calls: usize,
    pub faults: usize,
    pub peak_calls: usize,
    pub skipped: usize,
    pub rejected: usize,
    /// The rows delivered, in the planner's order, with neighbouring runs made one.
    pub rows: Vec<Range<usize>>,
    /// The rows in each part of a splitter.
    pub parts: Vec<usize>,
    pub bounds: PageBounds,
    /// The limit of calls in flight, and the page size, at the end.
    pub limit: usize,
    pub page_rows: usize,
    pub knee: Option<usize>,
    pub route_finding: Option<RouteFinding>,
    /// The calls that tried ET_DATA.
    pub et_data_calls: usize,
    pub peak_reserved: usize,
}

impl Outcome {
    /// The route at the end.
    pub fn route(&self) -> Route {
        match self.route_finding {
            Some(RouteFinding::Timed { chosen, .. }) => chosen,
            _ => Route::Data,
        }
    }

    /// Whether exactly these rows came, each once and in key order.
    pub fn is_the_first(&self, rows: usize) -> bool {
        self.rows == Vec::from_iter((rows > 0).then_some(0..rows))
    }
}

pub fn profile(name: &str) -> Profile {
    Profile::ALL.iter().find(|profile| profile.0 == name).expect("a profile of the simulator").1
}

/// With memory to spare.
pub fn settings(partitions: usize, page: usize) -> ScheduleConfig {
    let sizing = Sizing::new(Some(page), usize::MAX / 2, partitions, 1, 1).with_lines(XML_BYTES);
    let (grouping, retry_for) = (Grouping::ONE_CALL, Duration::from_secs(600));
    ScheduleConfig {
        partitions,
        auto: false,
        compares_routes_after: None,
        grouping,
        max_rows: None,
        retries: 4,
        retry_for,
        seed: 0,
        sizing,
    }
}

/// As `route="auto"` does.
pub fn comparing_routes(settings: ScheduleConfig) -> ScheduleConfig {
    ScheduleConfig { compares_routes_after: Some(Duration::from_secs(5)), ..settings }
}

/// The work for this many rows, and the bytes of their reply.
pub fn delivery(rows: usize, et_data: bool) -> (Work, usize) {
    let work = Work { delivered: rows, ..Work::default() };
    match et_data {
        true => (Work { xml_bytes: rows * XML_BYTES, ..work }, rows * XML_BYTES),
        false => (
            Work { compressed_bytes: rows * PADDED_BYTES, data_cells: rows * CELLS, ..work },
            rows * DATA_BYTES,
        ),
    }
}

struct Reply<'a> {
    sap: &'a Sap,
    rows: Range<usize>,
    /// The rows of which a shuffled reply is a sample.
    drawn_from: Option<Range<usize>>,
    identities: OnceCell<Vec<[u8; 8]>>,
}

impl Keys for Reply<'_> {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn key(&self, row: usize) -> Key {
        let row = self.rows.start + row;
        let draw = |all: Range<usize>| fastrand::Rng::with_seed((row ^ all.end << 32) as u64).usize(all);
        self.sap.shape.key(self.drawn_from.clone().map_or(row, draw), self.sap.rows)
    }

    fn bytes(&self) -> usize {
        0
    }
}

/// Nothing writes to this table, so a page's rows stay a run.
impl ReplyRows for Reply<'_> {
    fn identity(&self, row: usize) -> &[u8] {
        &self.identities.get_or_init(|| self.rows.clone().map(|row| (row as u64).to_le_bytes()).collect())
            [row]
    }

    fn digest(&self, row: usize) -> u64 {
        (self.rows.start + row) as u64
    }

    fn unconfirmed(&self) -> Vec<usize> {
        Vec::new()
    }

    fn is_wanted(&self, _: usize) -> bool {
        true
    }

    fn gather(replies: &[&Self], rows: &[(usize, usize)]) -> Result<Self, Error> {
        let start = rows.first().map_or(0, |&(reply, row)| replies[reply].rows.start + row);
        Ok(Self {
            sap: replies[0].sap,
            rows: start..start + rows.len(),
            drawn_from: None,
            identities: OnceCell::new(),
        })
    }
}

struct Call<'a> {
    ticket: u64,
    /// What is left of its cost in a work process, and of the time that its reply would then take alone on the link.
    seconds: f64,
    sending: f64,
    has_left_sap: bool,
    outcome: Result<Reply<'a>, FailureKind>,
}

impl Sap {
    pub fn new(shape: Shape, rows: usize) -> Self {
        let (order, profile) = (Order::Sorted, profile("trial"));
        Self {
            shape,
            unique: true,
            rows,
            rejected: 0,
            rejected_at_end: 0,
            order,
            profile,
            work_processes: 8,
            later: None,
            et_data: false,
            cost: |_| 1.0,
            noise: 0.0,
            seed: 0,
            fault: |_| None,
        }
    }

    fn traits(&self, settings: &ScheduleConfig) -> KeyTraits {
        KeyTraits {
            columns: KeyColumns {
                fields: Index::new(self.shape.columns, Collation::Utf8).fields,
                unique: self.unique,
            },
            sorted: self.order == Order::Sorted,
            refuses_skips: false,
            filtered: self.rejected + self.rejected_at_end > 0,
            in_key_order: settings.partitions == 1 || settings.max_rows.is_some(),
            null_key_parts: Vec::new(),
        }
    }

    pub fn by_keys(&self, settings: ScheduleConfig) -> Result<Outcome, String> {
        self.run(Box::new(KeyRanges::new(vec![Piece::default()], self.traits(&settings))), settings)
    }

    pub fn following(&self, earlier: &PageBounds, settings: ScheduleConfig) -> Result<Outcome, String> {
        let ranges = KeyRanges::new(vec![Piece::default()], self.traits(&settings));
        self.run(Box::new(ranges.following(earlier).recording()), settings)
    }

    pub fn by_offsets(&self, settings: ScheduleConfig) -> Result<Outcome, String> {
        self.run(Box::new(Offsets::new(vec![Piece::default()], self.traits(&settings).columns)), settings)
    }

    pub fn split(&self, parts: usize, settings: ScheduleConfig) -> Result<Outcome, String> {
        self.run(Box::new(Splitter::new(vec![Piece::default()], self.traits(&settings), parts)), settings)
    }

    /// The reply to a window on the rows that match, and the database's work for it.
    fn answer(&self, matching: Range<usize>, query: &Query, et_data: bool) -> (Reply<'_>, Work) {
        let start = matching.end.min(matching.start + query.window.skip());
        let rows = start..matching.end.min(start + query.window.count());
        let is_open = query.piece.range.high.is_none() && query.within.high.is_none();
        let runs_off = is_open && rows.len() < query.window.count();
        let work = Work {
            skipped: start - matching.start,
            rejected: (rows.end - matching.start) * self.rejected
                + usize::from(runs_off) * self.rejected_at_end,
            matched: matching.len(),
            ..delivery(rows.len(), et_data).0
        };
        let drawn_from = (self.order == Order::Shuffled && rows != matching).then_some(matching);
        (Reply { sap: self, rows, drawn_from, identities: OnceCell::new() }, work)
    }

    fn run(&self, paging: Box<dyn Paging>, settings: ScheduleConfig) -> Result<Outcome, String> {
        let (index, columns) =
            (Index::new(self.shape.columns, Collation::Utf8), self.traits(&settings).columns);
        let known = RefCell::new(HashMap::<usize, Row>::new());
        let row = |row| {
            known.borrow_mut().entry(row).or_insert_with(|| self.shape.key(row, self.rows).into()).clone()
        };
        let select = |query: &Query| -> Result<Range<usize>, String> {
            let mut runs = index.select(&columns, query, self.rows, &row)?;
            assert!(runs.len() <= 1, "the keys of {} ascend", self.shape.name);
            Ok(runs.pop().unwrap_or_default())
        };
        let mut schedule = Schedule::new(paging, settings);
        let mut dice = fastrand::Rng::with_seed(self.seed);
        let (mut calls, mut pages, mut outcome) =
            (VecDeque::<Call<'_>>::new(), HashMap::new(), Outcome::default());
        loop {
            let pause = match schedule
                .next(Duration::from_secs_f64(outcome.seconds))
                .map_err(|error| error.message)?
            {
                Next::Call(_) if outcome.calls == MOST_CALLS => {
                    return Err("the read does not end".to_owned());
                }
                Next::Call(package) => {
                    let busy = calls.iter().filter(|call| call.outcome.is_ok() && !call.has_left_sap).count();
                    let Outcome { calls: number, seconds, .. } = outcome;
                    let arrival = Arrival { number, calls: busy + 1, seconds, package: &package };
                    let fault = (self.fault)(&arrival);
                    let et_data =
                        package.tries_et_data || (self.et_data && package.purpose == Purpose::Read(0));
                    let (reply, work) = self.answer(select(&package.query)?, &package.query, et_data);
                    let work = if fault.is_some() { Work::default() } else { work };
                    // Twelve uniform numbers add up to a nearly normal one.
                    let noise = 1.0 + self.noise * ((0..12).map(|_| dice.f64()).sum::<f64>() - 6.0);
                    let seconds = match fault {
                        Some(FailureKind::TimedOut) => TIMEOUT,
                        _ => self.profile.seconds(work) * noise.max(0.1) * (self.cost)(&arrival),
                    };
                    calls.push_back(Call {
                        ticket: package.ticket,
                        seconds,
                        sending: delivery(work.delivered, et_data).1 as f64 / self.profile.bandwidth,
                        has_left_sap: false,
                        outcome: fault.map_or(Ok(reply), Err),
                    });
                    outcome.calls += 1;
                    outcome.et_data_calls += usize::from(package.tries_et_data);
                    outcome.peak_reserved = outcome.peak_reserved.max(schedule.reserved_bytes());
                    outcome.peak_calls = outcome.peak_calls.max(calls.len());
                    outcome.skipped += work.skipped;
                    outcome.rejected += work.rejected;
                    continue;
                }
                Next::Wait(Some(pause)) => pause.as_secs_f64() + 1e-6,
                Next::Done if calls.is_empty() => break,
                Next::Wait(None) if calls.is_empty() => return Err("the read hangs".to_owned()),
                Next::Done | Next::Wait(None) => f64::INFINITY,
            };
            let Some(call) = self.pass_time(&mut calls, pause, &mut outcome.seconds) else { continue };
            let now = Duration::from_secs_f64(outcome.seconds);
            match call.outcome {
                Ok(reply) => {
                    let page = schedule.on_reply(call.ticket, reply, now).map_err(|error| error.message)?;
                    let Some(mut page) = page else { continue };
                    if let Some(calls) = page.advance(&columns).map_err(|conflict| format!("{conflict:?}"))? {
                        schedule.queue_round(page, calls);
                        continue;
                    }
                    let start = page.groups[0].rows.start;
                    pages.insert(page.id, start..start + schedule.on_page_joined(page.id, page.rows, 0));
                    schedule.on_page_taken(page.id);
                }
                Err(kind) if schedule.falls_back_to_data(call.ticket, Some(kind)) => outcome.faults += 1,
                Err(kind) => match schedule.on_failure(call.ticket, kind, now) {
                    RetryDecision::Retry(_) => outcome.faults += 1,
                    decision => {
                        return Err(format!("{decision:?} on {kind:?} after {} retries", outcome.faults));
                    }
                },
            }
        }
        for page in
            schedule.paging().order().iter().filter_map(|id| pages.remove(id)).filter(|page| !page.is_empty())
        {
            match outcome.rows.last_mut().filter(|last| last.end == page.start) {
                Some(last) => last.end = page.end,
                None => outcome.rows.push(page),
            }
        }
        outcome.bounds = schedule.paging().bounds();
        for part in schedule.paging().shares() {
            let query = |piece| Query::new(piece, Default::default());
            let rows = part.into_iter().map(|piece| select(&query(piece)).map(|run| run.len()));
            outcome.parts.push(rows.sum::<Result<_, _>>()?);
        }
        Ok(Outcome {
            limit: schedule.limit(),
            page_rows: schedule.page_rows(),
            knee: schedule.knee(),
            route_finding: schedule.route_finding(),
            ..outcome
        })
    }

    /// Until a call leaves SAP or ends, or at most for `pause`. The oldest calls in SAP have the work processes, and
    /// the rest queue. The replies that have left share the link evenly.
    fn pass_time<'a>(&self, calls: &mut VecDeque<Call<'a>>, pause: f64, now: &mut f64) -> Option<Call<'a>> {
        let ours = self.later.filter(|later| *now >= later.0).map_or(self.work_processes, |later| later.1);
        let (sending, mut running): (Vec<_>, Vec<_>) =
            (0..calls.len()).partition(|&at| calls[at].has_left_sap);
        running.truncate(ours);
        let slowdown = 1.0 + self.profile.contention * running.len().saturating_sub(1) as f64;
        let sharers = sending.len() as f64;
        let ends = running.iter().map(|&at| (at, calls[at].seconds * slowdown));
        let ends = ends.chain(sending.iter().map(|&at| (at, calls[at].sending * sharers)));
        let first = ends.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|first| first.1 <= pause);
        let time = first.map_or(pause, |first| first.1);
        running.iter().for_each(|&at| calls[at].seconds -= time / slowdown);
        sending.iter().for_each(|&at| calls[at].sending -= time / sharers);
        *now += time;
        let first = first?.0;
        let has_left_sap = std::mem::replace(&mut calls[first].has_left_sap, true);
        if has_left_sap || calls[first].sending == 0.0 { calls.remove(first) } else { None }
    }
}
