//! Fault injection: the failures that a test has asked for, and when each is triggered.

use std::time::Duration;

use super::Call;
use super::choice::choose;
use crate::runtime::Monitor;
use crate::wire::Fault;

/// What an injected fault does to a call or to a new connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    Drop,
    /// Runs the function, and sends no reply.
    DropReply,
    DropMidReply,
    /// Sends no reply for this long, or with `None` until the client gives up.
    Stall(Option<Duration>),
    /// A short dump, with its key and text.
    Dump(&'static str, &'static str),
    Message,
    DatabaseError,
    /// Never answers this step of a new connection.
    Silence(ConnectStep),
}

/// The steps of opening a connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConnectStep {
    Hello,
    Gateway,
    Logon,
}

const OUT_OF_MEMORY: (&str, &str) =
    ("TSV_TNEW_PAGE_ALLOC_FAILED", "No more memory available to add rows to an internal table.");

/// The short dump of a call that runs out of memory.
pub fn out_of_memory() -> Box<Fault> {
    Fault::dump(OUT_OF_MEMORY.0, OUT_OF_MEMORY.1).into()
}

const FAILURES: [(&str, Failure); 12] = [
    ("drop", Failure::Drop),
    ("drop_reply", Failure::DropReply),
    ("drop_mid_reply", Failure::DropMidReply),
    ("stall", Failure::Stall(None)),
    ("dump", Failure::Dump("SQL_CAUGHT_RABAX", "An exception occurred in the database interface.")),
    ("time_limit", Failure::Dump("TIME_OUT", "Time limit exceeded")),
    ("out_of_memory", Failure::Dump(OUT_OF_MEMORY.0, OUT_OF_MEMORY.1)),
    ("message", Failure::Message),
    ("db_error", Failure::DatabaseError),
    ("silent_hello", Failure::Silence(ConnectStep::Hello)),
    ("silent_gateway", Failure::Silence(ConnectStep::Gateway)),
    ("silent_logon", Failure::Silence(ConnectStep::Logon)),
];

/// A fault, and when to trigger it.
///
/// A fault counts *candidates*: the calls of `function`, or else those that read rows, if they meet all of `table`,
/// `above_calls` and `above_rows`. For a `silent_` fault they are the new connections.
/// With `after: 1, times: Some(2)`, the second and third candidates
/// fail.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Injection {
    /// A name from `FAILURES`.
    pub fault: String,
    /// How many candidates succeed first.
    pub after: usize,
    /// How many candidates fail after those. `None` is all of them.
    pub times: Option<usize>,
    pub function: Option<String>,
    pub table: Option<String>,
    /// Only while more calls than this are in flight.
    pub above_calls: Option<usize>,
    /// Only a call that asks for more rows than this.
    pub above_rows: Option<i32>,
    /// How long a stall lasts.
    pub seconds: Option<f64>,
}

#[derive(Default)]
pub struct Faults(Monitor<Vec<(Failure, Injection)>>);

impl Faults {
    pub fn inject(&self, injection: Injection) -> Result<(), String> {
        let Injection { function, table, above_calls, above_rows, .. } = &injection;
        let failure = match (choose("fault", &injection.fault, &FAILURES)?, injection.seconds) {
            (Failure::Silence(_), _)
                if function.is_some() || table.is_some() || above_calls.is_some() || above_rows.is_some() =>
            {
                return Err(format!(
                    "{} strikes before any call, so give only after and times",
                    injection.fault
                ));
            }
            (Failure::Stall(_), Some(seconds)) if (0.0..1e6).contains(&seconds) => {
                Failure::Stall(Some(Duration::from_secs_f64(seconds)))
            }
            (_, Some(_)) => return Err("seconds is for a stall, and must be from 0 to 1,000,000".into()),
            (failure, None) => failure,
        };
        self.0.lock().push((failure, injection));
        Ok(())
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    /// Whether a new connection is to get no answer at this step.
    pub fn silences(&self, step: ConnectStep) -> bool {
        self.trigger(|failure, _| failure == Failure::Silence(step)).is_some()
    }

    /// The failure, if any, for this call.
    pub fn for_call(&self, call: &Call, reads_rows: bool, calls_in_flight: usize) -> Option<Failure> {
        self.trigger(|failure, injection| {
            !matches!(failure, Failure::Silence(_))
                && injection
                    .function
                    .as_ref()
                    .map_or(reads_rows, |name| name.eq_ignore_ascii_case(&call.function))
                && injection.table.as_ref().is_none_or(|table| table.eq_ignore_ascii_case(&call.table))
                && injection.above_calls.is_none_or(|most| calls_in_flight > most)
                && injection.above_rows.is_none_or(|most| call.count > most || call.count == 0)
        })
    }

    /// Every injection that `applies` counts the candidate, and the first one that is due is triggered.
    fn trigger(&self, applies: impl Fn(Failure, &Injection) -> bool) -> Option<Failure> {
        let mut due = None;
        for (failure, injection) in self.0.lock().iter_mut().filter(|(failure, when)| applies(*failure, when))
        {
            if injection.after > 0 {
                injection.after -= 1;
            } else if due.is_none() && injection.times != Some(0) {
                injection.times = injection.times.map(|times| times - 1);
                due = Some(*failure);
            }
        }
        due
    }
}
