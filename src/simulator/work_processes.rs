//! The dialog work processes of one application server, and the dispatcher's queue before them.
//!
//! Running calls slow each other down. So progress is kept on a clock of the server's own, which runs slower
//! the more calls there are, and a call ends when that clock has advanced by its cost.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::runtime::Monitor;

/// How often a queued call checks whether its client has cancelled it or gone away.
const POLL: Duration = Duration::from_millis(20);

pub struct WorkProcesses {
    pub count: usize,
    state: Monitor<State>,
}

struct State {
    running: usize,
    queue: VecDeque<u64>,
    tickets: u64,
    contention: f64,
    progress: f64,
    updated: Instant,
}

impl State {
    /// Brings the server's clock up to date, and returns its reading in seconds.
    fn advance(&mut self) -> f64 {
        let now = Instant::now();
        let slowdown = 1.0 + self.contention * self.running.saturating_sub(1) as f64;
        self.progress += (now - self.updated).as_secs_f64() / slowdown;
        self.updated = now;
        self.progress
    }
}

/// One work process, which is occupied until this value is dropped.
pub struct WorkProcess<'a> {
    pool: &'a WorkProcesses,
    started: f64,
}

impl WorkProcesses {
    pub fn new(count: usize) -> Self {
        let state = State {
            running: 0,
            queue: VecDeque::new(),
            tickets: 0,
            contention: 0.0,
            progress: 0.0,
            updated: Instant::now(),
        };
        Self { count, state: Monitor::new(state) }
    }

    pub fn running(&self) -> usize {
        self.state.lock().running
    }

    /// Waits in line for a free process, unless the call is given up first.
    pub fn occupy(&self, contention: f64, mut given_up: impl FnMut() -> bool) -> Option<WorkProcess<'_>> {
        let mut state = self.state.lock();
        state.tickets += 1;
        let ticket = state.tickets;
        state.queue.push_back(ticket);
        let served = loop {
            if state.running < self.count && state.queue.front() == Some(&ticket) {
                break true;
            }
            if given_up() {
                break false;
            }
            state = self.state.wait(state, POLL);
        };
        state.queue.retain(|&other| other != ticket);
        self.state.notify();
        served.then(|| {
            let started = state.advance();
            state.running += 1;
            state.contention = contention;
            WorkProcess { pool: self, started }
        })
    }
}

impl WorkProcess<'_> {
    /// The least time until a call that costs `seconds` ends, or `None` if it is over. The time that the simulator
    /// has spent computing the call counts towards it.
    pub fn remaining(&self, seconds: f64) -> Option<Duration> {
        /// About what a sleep overshoots by.
        const NEGLIGIBLE: f64 = 50e-6;
        let left = self.started + seconds - self.pool.state.lock().advance();
        (left > NEGLIGIBLE).then(|| Duration::from_secs_f64(left))
    }
}

impl Drop for WorkProcess<'_> {
    fn drop(&mut self) {
        self.pool.state.update(|state| {
            state.advance();
            state.running -= 1;
        });
    }
}
