//! One run of the real schedule, with workers and a consumer that take random times. It checks what must hold
//! at every moment: the calls in flight, the memory, the reasons for giving up, and that the run ends.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use erpl::plan::*;
use fastrand::Rng;

use super::server::{Memory, ROW_BYTES, Reply, Server, Shown, Weather};
use super::table::one_of;

#[derive(Debug, Clone)]
pub struct Plan {
    pub settings: ScheduleConfig,
    pub package_size: usize,
    /// `fetch_size`, in rows.
    pub budget: usize,
    pub weather: Weather,
    /// The longest that the consumer takes for a page, in milliseconds.
    pub consumer: u64,
    /// The process is killed after this many events.
    pub lifetime: usize,
}

enum Event<'a> {
    Arrive(Package),
    /// The flag is set for a fault that came by chance.
    Return(Package, Result<Reply<'a>, (FailureKind, bool)>),
    Join(Box<Page<Reply<'a>>>),
    Consume,
    Wake,
}

pub struct Run<'a> {
    pub schedule: Schedule<Reply<'a>>,
    /// The pages that the consumer got, in that order.
    pub pages: Vec<(PageId, Vec<usize>)>,
    /// The most rows that a page's first call asked for.
    pub largest_call: usize,
    /// The largest sum of ROWSKIPS and ROWCOUNT.
    pub furthest_call: usize,
    /// The rows behind a counter's number: as many of each call's first rows as its reply added.
    pub counted: Vec<usize>,
    server: &'a Server,
    plan: &'a Plan,
    dice: &'a mut Rng,
    now: Duration,
    events: Vec<(Duration, Event<'a>)>,
    ready: VecDeque<(PageId, Vec<usize>, Memory)>,
    memory: Rc<Cell<usize>>,
    idle_workers: usize,
    calls: usize,
    has_reply: bool,
    /// Once a page's first group has been read again, its calls cannot be told from those that open a page.
    is_rereading: bool,
    timed_out: Option<Duration>,
    /// The faults that fewer calls at once would not have avoided.
    faults: u32,
}

/// Why a run ended early.
#[derive(Debug, PartialEq, Eq)]
pub enum Cut {
    Killed,
    GaveUp,
    Refused(String),
    /// A row never held still.
    KeptChanging,
    /// Column groups cannot be joined on a key that repeats.
    RepeatedKey,
}

impl<'a> Run<'a> {
    pub fn new(server: &'a Server, paging: Box<dyn Paging>, plan: &'a Plan, dice: &'a mut Rng) -> Self {
        Self {
            schedule: Schedule::new(paging, plan.settings.clone()),
            pages: Vec::new(),
            largest_call: 0,
            furthest_call: 0,
            counted: Vec::new(),
            server,
            plan,
            dice,
            now: Duration::ZERO,
            events: Vec::new(),
            ready: VecDeque::new(),
            memory: Rc::default(),
            idle_workers: plan.settings.partitions,
            calls: 0,
            has_reply: false,
            is_rereading: false,
            timed_out: None,
            faults: 0,
        }
    }

    pub fn play(&mut self) -> Result<(), Cut> {
        let most_events = 2000 + 600 * self.server.table.rows.len() * self.plan.settings.grouping.groups;
        for age in 0..self.plan.lifetime {
            assert!(age < most_events, "the read does not end");
            self.hand_out_work()?;
            let Some(next) = (0..self.events.len()).min_by_key(|&event| self.events[event].0) else {
                assert!(self.idle_workers == 0, "the read hangs");
                return Ok(());
            };
            let (time, event) = self.events.swap_remove(next);
            self.now = time;
            match event {
                Event::Arrive(package) => self.arrive(package),
                Event::Return(package, outcome) => self.take_reply(&package, outcome)?,
                Event::Join(page) => self.advance(*page)?,
                Event::Consume => self.consume(),
                Event::Wake => {}
            }
            self.check_memory();
        }
        Err(Cut::Killed)
    }

    fn after(&mut self, most_milliseconds: u64, event: Event<'a>) {
        let straggle = one_of(self.dice, &[1, 1, 1, 1, 1, 3, 40]);
        let delay = Duration::from_micros(self.dice.u64(..=1000 * most_milliseconds * straggle));
        self.events.push((self.now + delay, event));
    }

    fn hand_out_work(&mut self) -> Result<(), Cut> {
        while self.idle_workers > 0 {
            match self.schedule.next(self.now).map_err(|error| Cut::Refused(error.message))? {
                Next::Call(package) => {
                    assert!(self.has_reply || self.calls == 0, "the first call does not go alone");
                    assert!(self.timed_out != Some(self.now), "no pause follows a time-out");
                    self.calls += 1;
                    assert!(
                        self.calls <= self.schedule.limit(),
                        "there are more calls in flight than the limit"
                    );
                    if package.purpose == Purpose::Read(0) && !self.is_rereading {
                        self.largest_call = self.largest_call.max(package.query.window.count());
                    }
                    let window = package.query.window;
                    self.furthest_call = self.furthest_call.max(window.skip() + window.count());
                    self.after(10, Event::Arrive(package));
                }
                Next::Wait(pause) => {
                    let is_set = self.events.iter().any(|event| matches!(event.1, Event::Wake));
                    self.events
                        .extend(pause.filter(|_| !is_set).map(|pause| (self.now + pause, Event::Wake)));
                    break;
                }
                // The worker goes home, and never asks again.
                Next::Done => {}
            }
            self.idle_workers -= 1;
        }
        Ok(())
    }

    fn arrive(&mut self, package: Package) {
        use FailureKind::{DatabaseError, Lost, OutOfMemory, TimedOut, Unreachable};
        let Weather { mishaps, overload, too_large, long_strings } = self.plan.weather;
        let (skipped, rows) = self.server.execute(&package.query, self.dice);
        let busy = self.events.iter().filter(|event| matches!(event.1, Event::Return(_, Ok(_)))).count();
        let outcome = if busy >= overload.0 {
            Err((overload.1, false))
        } else if skipped.len() + rows.len() > too_large.0 {
            Err((too_large.1, false))
        } else if package.reply_limit.is_some() && self.dice.f64() < long_strings {
            Err((FailureKind::TooLarge, false))
        } else if self.dice.f64() < mishaps {
            Err((
                one_of(self.dice, &[Lost, Lost, TimedOut, TimedOut, OutOfMemory, Unreachable, DatabaseError]),
                true,
            ))
        } else {
            let is_read = matches!(package.purpose, Purpose::Read(_));
            let bytes = usize::from(is_read) * rows.len() * ROW_BYTES / self.plan.settings.grouping.groups;
            Ok(Reply { server: self.server, rows, skipped, memory: Memory::take(bytes, &self.memory) })
        };
        self.after(30, Event::Return(package, outcome));
    }

    fn take_reply(
        &mut self,
        package: &Package,
        outcome: Result<Reply<'a>, (FailureKind, bool)>,
    ) -> Result<(), Cut> {
        self.calls -= 1;
        match outcome {
            Ok(reply) => {
                self.has_reply = true;
                let walked = [reply.skipped.clone(), reply.rows.iter().map(|it| it.row).collect()].concat();
                let page = self.schedule.on_reply(package.ticket, reply, self.now);
                let added = self.schedule.paging().counted().unwrap_or(0) - self.counted.len();
                self.counted.extend(&walked[..added]);
                if let Some(page) = page.map_err(|error| Cut::Refused(error.message))? {
                    self.after(5, Event::Join(Box::new(page)));
                    return Ok(());
                }
            }
            Err((kind, by_chance)) => self.take_fault(package, kind, by_chance)?,
        }
        self.idle_workers += 1;
        Ok(())
    }

    fn take_fault(&mut self, package: &Package, kind: FailureKind, by_chance: bool) -> Result<(), Cut> {
        if self.schedule.falls_back_to_data(package.ticket, Some(kind)) {
            assert!(package.tries_et_data, "a call through DATA is repeated for free");
            return Ok(());
        }
        let (retries, window) = (self.plan.settings.retries, package.query.window);
        let is_overload = !by_chance && kind == self.plan.weather.overload.1;
        if kind == FailureKind::TooLarge {
            let decision = self.schedule.on_failure(package.ticket, kind, self.now);
            let Server { traits, table, .. } = self.server;
            let can_divide = traits.sorted && traits.columns.unique && !table.has_unwritable_keys;
            assert!(
                decision != RetryDecision::GiveUp || !can_divide,
                "a page that is too large is not divided"
            );
            return if decision == RetryDecision::GiveUp { Err(Cut::GaveUp) } else { Ok(()) };
        }
        self.faults += u32::from(!is_overload);
        if let RetryDecision::Retry(pause) = self.schedule.on_failure(package.ticket, kind, self.now) {
            assert!(retries > 0, "a call is retried although retries is 0");
            self.timed_out = (kind == FailureKind::TimedOut && !pause.is_zero()).then_some(self.now);
            return Ok(());
        }
        let cannot_shrink = window.skip() > window.count() || window.skip() + window.count() == 1;
        let is_final =
            kind == FailureKind::DatabaseError || (kind == FailureKind::OutOfMemory && cannot_shrink);
        assert!(
            retries == 0 || (!is_overload && (is_final || self.faults > retries)),
            "the read gives up on {kind:?} too soon"
        );
        Err(Cut::GaveUp)
    }

    fn advance(&mut self, mut page: Page<Reply<'a>>) -> Result<(), Cut> {
        match page.advance(&self.server.traits.columns) {
            Ok(Some(calls)) => {
                self.is_rereading |= page.changed > 0;
                self.schedule.queue_round(page, calls);
                self.idle_workers += 1;
            }
            Ok(None) => self.join(page),
            Err(Conflict::KeepsChanging(row)) => {
                let updates = self.server.table.rows[page.groups[0].rows[row].row].updates();
                assert!(
                    2 * updates >= MOST_CHANGES,
                    "a row that is updated {updates} times never held still"
                );
                return Err(Cut::KeptChanging);
            }
            Err(Conflict::RepeatedKey(_)) => {
                assert!(self.server.table.has_repeated_keys(), "a unique key is taken to repeat");
                return Err(Cut::RepeatedKey);
            }
            Err(Conflict::Failed(error)) => panic!("{error}"),
        }
        Ok(())
    }

    fn join(&mut self, Page { id, rows, groups, .. }: Page<Reply<'a>>) {
        let (grouping, table) = (self.plan.settings.grouping, &self.server.table);
        assert!(rows == 0 || groups.len() == grouping.groups, "a page lacks a column group");
        let delivered = groups.get(usize::from(grouping.preselects)..).unwrap_or_default();
        let is_wanted = |&at: &usize| {
            let Shown { row, version, is_garbled, .. } = delivered[0].rows[at];
            let mut shown = delivered.iter().map(|group| group.rows[at]);
            assert!(shown.all(|it| (it.row, it.version) == (row, version)), "row {row} mixes two versions");
            let cannot_be_reread = table.has_repeated_keys() || self.plan.settings.max_rows.is_some();
            assert!(
                !is_garbled || cannot_be_reread || table.rows[row].updates() > 1,
                "row {row} is not read again"
            );
            table.rows[row].is_listed(version)
        };
        let mut rows: Vec<_> = (0..rows).filter(is_wanted).map(|at| delivered[0].rows[at].row).collect();
        drop(groups);
        let bytes = rows.len() * ROW_BYTES;
        self.schedule.observe_memory(rows.len(), bytes);
        rows.truncate(self.schedule.on_page_joined(id, rows.len(), bytes));
        self.idle_workers += 1;
        if rows.is_empty() {
            return self.schedule.on_page_taken(id);
        }
        if self.ready.is_empty() {
            self.after(self.plan.consumer, Event::Consume);
        }
        self.ready.push_back((id, rows, Memory::take(bytes, &self.memory)));
    }

    fn consume(&mut self) {
        let (id, rows, _) = self.ready.pop_front().unwrap();
        self.schedule.on_page_taken(id);
        self.pages.push((id, rows));
        if !self.ready.is_empty() {
            self.after(self.plan.consumer, Event::Consume);
        }
    }

    /// A page needs two rows to show where it ends, and a later column group also brings the rows inserted since.
    /// Rows that are read again are held twice until their round ends.
    fn check_memory(&self) {
        let has_rounds = self.plan.settings.grouping.groups > 1 || self.is_rereading;
        let inserted = if has_rounds { self.server.table.changing_rows() } else { 0 };
        let (rows, copies) = (self.memory.get().div_ceil(ROW_BYTES), 1 + usize::from(self.is_rereading));
        assert!(
            rows <= copies * self.plan.budget.max(2) + inserted,
            "{rows} rows in memory are over the budget"
        );
    }
}
