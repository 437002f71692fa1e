//! `route="auto"`: finds out whether DATA or ET_DATA is faster, for a read whose values are the same in both.
//!
//! SAP spends time compressing DATA, and ET_DATA takes about three times the bytes. So the answer depends on the
//! system and the network.

use std::ops::{Index, IndexMut};
use std::time::Duration;

use super::Throttle;
use super::timings::{Gain, Timing, Timings};

/// The pages that are timed on the present route before the other one is tried.
const BASELINE_PAGES: usize = 32;
/// A trial can be lost after the first of these numbers of pages, won after the second, and ends at the third.
const PAGES_TO_LOSE: usize = 4;
const PAGES_TO_WIN: usize = 8;
const MOST_TRIAL_PAGES: usize = 64;
/// Only full pages are timed. A comparison is given up once it has started this many pages for each that it needs.
const MOST_ATTEMPTS: usize = 8;
/// ET_DATA gets no round if its single page takes this many times as long as DATA's.
const HOPELESS: f64 = 1.5;
/// The next comparison waits for this many times what the last one spent on the losing route.
const WAIT_FACTOR: f64 = 32.0;
const LEAST_WAIT: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Data,
    EtData,
}

#[derive(Debug, Clone, Default)]
struct ByRoute<T> {
    data: T,
    et_data: T,
}

impl<T> Index<Route> for ByRoute<T> {
    type Output = T;

    fn index(&self, route: Route) -> &T {
        if route == Route::Data { &self.data } else { &self.et_data }
    }
}

impl<T> IndexMut<Route> for ByRoute<T> {
    fn index_mut(&mut self, route: Route) -> &mut T {
        if route == Route::Data { &mut self.data } else { &mut self.et_data }
    }
}

/// Why a read is on its route.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RouteFinding {
    NotCompared,
    /// The seconds per row in the last comparison, and its result.
    Timed {
        data: f64,
        et_data: f64,
        chosen: Route,
    },
    EtDataFailed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// No comparison starts for this many pages.
    Wait(usize),
    Baseline,
    /// One page goes through ET_DATA, among those through DATA.
    Single {
        is_in_flight: bool,
    },
    Trial(Route),
    Ended,
}

/// Compares the routes now and then, and keeps DATA unless ET_DATA is clearly faster.
///
/// ```text
/// on DATA:     Wait, Baseline, Single, Trial(EtData), Trial(Data)
/// on ET_DATA:  Wait, Baseline, Trial(Data)
/// ```
///
/// The single page finds a thin link or a failure at little cost. It cannot show a gain, since all calls share the
/// link, which may carry one such page and not eight. So in a round every page takes the same route, and a page
/// counts only if none of the other route was in flight with it. ET_DATA must beat DATA both before and after its
/// round, since a read can also get faster by itself, as caches fill.
///
/// The search for the knee rests during a comparison, and a comparison starts only between the knee's trials.
#[derive(Debug, Clone)]
pub struct RouteSearch {
    /// A read that ends sooner than this compares nothing.
    not_before: Duration,
    chosen: Route,
    finding: RouteFinding,
    phase: Phase,
    /// Changes with the phase. Only pages that began in this round are timed.
    round: u64,
    /// The last round's times, and the pages started since the baseline ended.
    timings: ByRoute<Timings>,
    started: ByRoute<usize>,
    /// The latest pages through ET_DATA, while no comparison is running.
    recent: Timings,
    /// Noise can hide a gain, so a result that leaves it open is checked soon, though less soon each time.
    wait_after_near_miss: usize,
}

impl RouteSearch {
    pub fn new(not_before: Duration) -> Self {
        Self {
            not_before,
            chosen: Route::Data,
            finding: RouteFinding::NotCompared,
            phase: Phase::Wait(0),
            round: 0,
            timings: Default::default(),
            started: ByRoute::default(),
            recent: Timings::default(),
            wait_after_near_miss: LEAST_WAIT / 2,
        }
    }

    pub fn finding(&self) -> RouteFinding {
        self.finding
    }

    /// The route for the next page.
    pub fn route(&self) -> Route {
        match self.phase {
            Phase::Single { is_in_flight: false } => Route::EtData,
            Phase::Trial(route) => route,
            _ => self.chosen,
        }
    }

    /// A page starts on [`Self::route`]. Returns the round that it counts for, if any. `is_mixed` tells whether a
    /// page of the other route is in flight.
    pub fn on_start(&mut self, is_mixed: bool, throttle: &mut Throttle) -> Option<u64> {
        let counts = match self.phase {
            Phase::Wait(_) | Phase::Ended => return None,
            Phase::Single { is_in_flight } => !is_in_flight,
            Phase::Baseline | Phase::Trial(_) => !is_mixed,
        };
        let route = self.route();
        self.started[route] += 1;
        if let Phase::Single { is_in_flight } = &mut self.phase {
            *is_in_flight = true;
        } else if self.started.data + self.started.et_data
            > MOST_ATTEMPTS * MOST_TRIAL_PAGES.max(4 * throttle.limit())
        {
            self.settle(self.chosen, Phase::Wait(self.wait(self.chosen, 1.0)), throttle);
            return None;
        }
        counts.then_some(self.round)
    }

    /// A page's call has ended. It has no `timing` if it failed, or was not full.
    pub fn on_page(
        &mut self,
        round: Option<u64>,
        timing: Option<Timing>,
        now: Duration,
        throttle: &mut Throttle,
    ) {
        // The first pages of a round to arrive are the quick ones, so every call must have had its turn twice.
        let turns = 2 * throttle.limit();
        match (self.phase, timing) {
            (Phase::Wait(0), Some(_)) if now >= self.not_before && throttle.is_settled() => {
                throttle.pause_search();
                self.started = ByRoute::default();
                self.begin(Phase::Baseline, self.chosen);
            }
            (Phase::Wait(pages), Some(timing)) => {
                self.phase =
                    Phase::Wait(if self.has_lost_its_lead(timing) { 0 } else { pages.saturating_sub(1) })
            }
            _ if round != Some(self.round) => {}
            (Phase::Baseline, Some(timing)) => {
                self.timings[self.chosen].add(timing);
                if self.timings[self.chosen].pages >= BASELINE_PAGES.max(turns) {
                    self.started = ByRoute::default();
                    match self.chosen {
                        Route::Data => self.begin(Phase::Single { is_in_flight: false }, Route::EtData),
                        Route::EtData => self.begin(Phase::Trial(Route::Data), Route::Data),
                    }
                }
            }
            (Phase::Single { .. }, None) if self.started.et_data < MOST_ATTEMPTS => {
                self.phase = Phase::Single { is_in_flight: false }
            }
            (Phase::Single { .. }, None) => self.settle(Route::Data, Phase::Wait(LEAST_WAIT), throttle),
            (Phase::Single { .. }, Some(timing)) => {
                if timing.seconds_per_row < HOPELESS * self.timings.data.seconds_per_row() {
                    return self.begin(Phase::Trial(Route::EtData), Route::EtData);
                }
                self.timings.et_data.add(timing);
                self.choose(Route::Data, throttle);
            }
            (Phase::Trial(route), Some(timing)) => {
                self.timings[route].add(timing);
                self.judge(route, turns, throttle);
            }
            _ => {}
        }
    }

    /// A call through ET_DATA has failed, and the read goes back to DATA. A failure that `may_pass`, such as a lost
    /// connection, ends the search only if it comes during ET_DATA's trial.
    pub fn on_et_data_failure(&mut self, may_pass: bool, throttle: &mut Throttle) {
        let is_final =
            matches!(self.phase, Phase::Single { .. } | Phase::Trial(Route::EtData) | Phase::Ended);
        let phase = if may_pass && !is_final { Phase::Wait(LEAST_WAIT) } else { Phase::Ended };
        self.finding = RouteFinding::EtDataFailed;
        self.settle(Route::Data, phase, throttle);
    }

    /// Ends the search, because the read must go on through ET_DATA.
    pub fn end(mut self, throttle: &mut Throttle) {
        self.settle(Route::EtData, Phase::Ended, throttle);
    }

    /// Watches ET_DATA between two comparisons. If the link gets crowded, it must not wait for the next.
    fn has_lost_its_lead(&mut self, timing: Timing) -> bool {
        if self.chosen == Route::Data {
            return false;
        }
        self.recent.add(timing);
        self.recent.pages >= BASELINE_PAGES
            && std::mem::take(&mut self.recent).is_slower_than(&self.timings.data)
    }

    /// Ends the trial of `route`, if its pages so far are enough to tell.
    fn judge(&mut self, route: Route, turns: usize, throttle: &mut Throttle) {
        let pages = self.timings[route].pages;
        if pages < PAGES_TO_LOSE {
            return;
        }
        let gain = Gain::new(&self.timings.data, &self.timings.et_data);
        let is_complete = pages >= PAGES_TO_WIN.max(turns);
        let et_data_wins = match route {
            // Quick pages come first, so a round that is slow already can only get slower.
            Route::EtData if gain.is_clearly_too_small() => false,
            _ if !is_complete => return,
            _ if gain.is_clearly_too_small() => false,
            _ if gain.is_clearly_enough() => true,
            _ if pages >= MOST_TRIAL_PAGES.max(2 * turns) => gain.seems_enough(),
            _ => return,
        };
        match (et_data_wins, route) {
            _ if !gain.is_comparable => {
                self.settle(self.chosen, Phase::Wait(self.wait(self.chosen, 1.0)), throttle)
            }
            (false, _) if gain.is_near_miss() => {
                self.choose(Route::Data, throttle);
                self.phase = Phase::Wait(self.wait_after_near_miss);
                self.wait_after_near_miss *= 2;
            }
            (false, _) => self.choose(Route::Data, throttle),
            (true, Route::EtData) => self.begin(Phase::Trial(Route::Data), Route::Data),
            (true, Route::Data) => self.choose(Route::EtData, throttle),
        }
    }

    /// Starts a round that times `route` afresh.
    fn begin(&mut self, phase: Phase, route: Route) {
        (self.phase, self.timings[route]) = (phase, Timings::default());
        self.round += 1;
    }

    fn choose(&mut self, chosen: Route, throttle: &mut Throttle) {
        let (data, et_data) = (self.timings.data.seconds_per_row(), self.timings.et_data.seconds_per_row());
        self.finding = RouteFinding::Timed { data, et_data, chosen };
        let excess = (data / et_data).max(et_data / data) - 1.0;
        self.settle(chosen, Phase::Wait(self.wait(chosen, excess)), throttle);
    }

    /// The pages until the next comparison, if each page on the losing route took `excess` pages' time too long. It
    /// counts for a whole page at least, because even a tie costs bytes.
    fn wait(&self, winner: Route, excess: f64) -> usize {
        let losing_pages = self.started.data + self.started.et_data - self.started[winner];
        LEAST_WAIT.max((WAIT_FACTOR * losing_pages as f64 * excess.max(1.0)) as usize)
    }

    fn settle(&mut self, chosen: Route, phase: Phase, throttle: &mut Throttle) {
        throttle.resume_search(chosen != self.chosen);
        (self.chosen, self.phase, self.recent) = (chosen, phase, Timings::default());
        self.round += 1;
    }
}
