//! `server_group`: spreads calls over the application servers of an RZ12 group.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::diagnose;
use crate::config::Server;
use crate::dictionary::Instance;
use crate::error::Result;
use crate::plan::{Servers, quota};
use crate::runtime::{CancelToken, Log, Monitor, POLL_INTERVAL};
use crate::transport::{Failure, Pool, advice};
use crate::wire::abap::Interface;

/// Other users come and go, so the free work processes are counted again this often.
const COUNT_INTERVAL: Duration = Duration::from_secs(30);

/// Chooses the server for each call. All reads of a connection share one, so each server's quota holds over all of
/// them. It costs one small call for each server every [`COUNT_INTERVAL`].
pub struct ServerGroup {
    instances: Vec<Instance>,
    /// Describes the function that lists a server's work processes.
    work_processes: Arc<Interface>,
    state: Monitor<State>,
    started: Instant,
}

struct State {
    servers: Servers,
    /// `None` if the user may not call TH_WPINFO.
    next_count: Option<Duration>,
}

impl ServerGroup {
    pub(super) fn new(instances: Vec<Instance>, work_processes: Arc<Interface>) -> Self {
        // One call at a time, until the work processes have been counted.
        let state = State {
            servers: Servers::new(instances.iter().map(|_| Some(0))),
            next_count: Some(Duration::ZERO),
        };
        Self { instances, work_processes, state: Monitor::new(state), started: Instant::now() }
    }

    /// Does `work` on a server that is below its quota, and on another if that one cannot be reached. `rows`
    /// returns the size of a result that is large enough to show the server's speed.
    pub fn run<T>(
        &self,
        pool: &Pool,
        log: &Log,
        cancel: &CancelToken,
        work: impl Fn(&Server) -> Result<T, Failure>,
        rows: impl Fn(&T) -> Option<usize>,
    ) -> Result<T, Failure> {
        loop {
            let (index, is_to_count) = self.take(pool, cancel)?;
            let Instance { name, server } = &self.instances[index];
            let begun = Instant::now();
            let outcome = if is_to_count {
                self.count_work_processes(pool, log, server, cancel).map(|()| None)
            } else {
                work(server).map(Some)
            };
            let others_are_up = self.state.update(|state| {
                match &outcome {
                    Err(Failure::Unreachable(_) | Failure::Lost(_) | Failure::TimedOut(_)) => {
                        state.servers.on_failure(index, self.started.elapsed())
                    }
                    Ok(Some(result)) => state.servers.on_reply(
                        index,
                        rows(result).map(|rows| begun.elapsed().as_secs_f64() / rows as f64),
                    ),
                    _ => state.servers.on_reply(index, None),
                }
                if is_to_count && outcome.is_err() {
                    state.next_count = Some(Duration::ZERO);
                }
                state.servers.any_up(self.started.elapsed())
            });
            match outcome {
                Ok(Some(result)) => return Ok(result),
                Ok(None) => {}
                Err(failure @ Failure::Unreachable(_)) if others_are_up => {
                    log.warning(format!("Going on without server {name}: {}", diagnose::summary(&failure)));
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    /// Waits for a place on a server. Also says whether the caller is to use it to count the work processes.
    fn take(&self, pool: &Pool, cancel: &CancelToken) -> Result<(usize, bool), Failure> {
        let mut state = self.state.lock();
        loop {
            pool.check(cancel)?;
            let now = self.started.elapsed();
            if let Some(index) = state.servers.take(now) {
                let due = state.next_count.as_mut().filter(|due| **due <= now);
                return Ok((index, due.map(|due| *due = now + COUNT_INTERVAL).is_some()));
            }
            state = self.state.wait(state, POLL_INTERVAL);
        }
    }

    fn count_work_processes(
        &self,
        pool: &Pool,
        log: &Log,
        through: &Server,
        cancel: &CancelToken,
    ) -> Result<(), Failure> {
        let mut quotas = Vec::new();
        for (index, instance) in self.instances.iter().enumerate() {
            quotas.push(match instance.dialog_processes(&|call| pool.call(Some(through), call, cancel), &self.work_processes) {
                // A process that is busy with our call counts as free, since no other user has taken it.
                Ok((dialog, free)) => Some(quota(dialog, free + self.state.lock().servers.in_flight(index))),
                Err(Failure::Fault(fault)) if advice::lacks_function_authorization(&fault) => {
                    log.info("The user may not call TH_WPINFO, so calls are spread by the servers' observed speed alone.");
                    self.state.update(|state| {
                        (0..self.instances.len()).for_each(|index| state.servers.set_quota(index, None));
                        state.next_count = None;
                    });
                    return Ok(());
                }
                Err(Failure::Fault(_)) => Some(0),
                Err(failure) => return Err(failure),
            });
        }
        self.state.update(|state| {
            quotas.into_iter().enumerate().for_each(|(index, quota)| state.servers.set_quota(index, quota))
        });
        Ok(())
    }
}
