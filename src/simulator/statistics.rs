//! What the system has been asked to do: counters, and a log of the latest calls.

use std::collections::VecDeque;

use crate::runtime::Monitor;

const LOGGED_CALLS: usize = 10_000;

/// `Simulator.counters` in Python, under the same names.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct Counters {
    /// All calls, except the ping that is part of a logon.
    pub calls: usize,
    /// Calls of a read function that ask for rows.
    pub read_calls: usize,
    pub logons: usize,
    pub failed_logons: usize,
    pub refused_connections: usize,
    pub open_connections: usize,
    pub peak_connections: usize,
    /// Running, or waiting for a work process.
    pub calls_in_flight: usize,
    pub peak_calls_in_flight: usize,
    pub cancelled_calls: usize,
    pub bytes_received: usize,
    pub bytes_sent: usize,
    pub rows_delivered: usize,
    pub rows_skipped: usize,
    /// Delivered, skipped, or looked at and rejected.
    pub rows_examined: usize,
    pub dumps: usize,
    pub audit_events: usize,
    /// The CPU time that the simulator itself spent on calls and their replies.
    pub cpu_seconds: f64,
}

/// One logged call: an entry of `Simulator.calls` in Python. The fields from `table` to `et_data` are a read
/// function's input.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct Call {
    pub function: String,
    pub server: String,
    pub table: String,
    pub fields: Vec<String>,
    #[cfg_attr(feature = "python", pyo3(item("where")))]
    pub where_lines: Vec<String>,
    pub skip: i32,
    pub count: i32,
    pub delimiter: String,
    pub sorted: bool,
    pub no_data: bool,
    pub et_data: bool,
    pub rows: usize,
    /// `ok`, `dropped`, `cancelled`, `message`, or the key of an exception or dump.
    pub outcome: String,
}

/// The counters of the system and of each application server, and the call log, behind one lock.
#[derive(Default)]
pub struct Statistics(Monitor<Recorded>);

#[derive(Default)]
struct Recorded {
    total: Counters,
    by_server: Vec<Counters>,
    calls: VecDeque<Call>,
}

impl Statistics {
    /// Applies `change` to a server's counters and to the system's totals.
    pub fn count(&self, server: usize, change: impl Fn(&mut Counters)) {
        self.count_if(server, |_| true, change);
    }

    /// Like `count`, but only if the totals are `allowed`, which is checked under the same lock. Returns whether it
    /// counted.
    pub fn count_if(
        &self,
        server: usize,
        allowed: impl Fn(&Counters) -> bool,
        change: impl Fn(&mut Counters),
    ) -> bool {
        let Recorded { total, by_server, .. } = &mut *self.0.lock();
        if !allowed(total) {
            return false;
        }
        by_server.resize(by_server.len().max(server + 1), Counters::default());
        for counters in [total, &mut by_server[server]] {
            change(counters);
            counters.peak_connections = counters.peak_connections.max(counters.open_connections);
            counters.peak_calls_in_flight = counters.peak_calls_in_flight.max(counters.calls_in_flight);
        }
        true
    }

    pub fn log(&self, call: Call) {
        let calls = &mut self.0.lock().calls;
        if calls.len() == LOGGED_CALLS {
            calls.pop_front();
        }
        calls.push_back(call);
    }

    pub fn total(&self) -> Counters {
        self.0.lock().total
    }

    pub fn of_server(&self, server: usize) -> Counters {
        self.0.lock().by_server.get(server).copied().unwrap_or_default()
    }

    pub fn calls(&self) -> Vec<Call> {
        self.0.lock().calls.iter().cloned().collect()
    }

    /// Clears the log and the counters. Open connections and calls in flight stay counted, and become the new
    /// peaks.
    pub fn reset(&self) {
        let Recorded { total, by_server, calls } = &mut *self.0.lock();
        calls.clear();
        for counters in by_server.iter_mut().chain([total]) {
            let Counters { open_connections, calls_in_flight, .. } = *counters;
            *counters = Counters {
                open_connections,
                peak_connections: open_connections,
                calls_in_flight,
                peak_calls_in_flight: calls_in_flight,
                ..Counters::default()
            };
        }
    }
}
