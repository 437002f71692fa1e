//! `server_group`: spreads calls over the application servers of an RZ12 group. All reads of a connection share
//! one of these, so the quotas hold over all of them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Client, diagnose, lookup};
use crate::config::Server;
use crate::dictionary::Instance;
use crate::error::{Error, Result, did_you_mean};
use crate::monitor::Monitor;
use crate::plan::{Servers, quota};
use crate::transport::{Failure, Patience, Stop, advice};

/// People come and go, so the work processes are counted again this often.
const SURVEY_INTERVAL: Duration = Duration::from_secs(30);

pub struct Spread {
    instances: Vec<Instance>,
    state: Monitor<State>,
    started: Instant,
}

struct State {
    servers: Servers,
    /// Never, without the right to call TH_WPINFO.
    next_survey: Option<Duration>,
}

impl Spread {
    pub fn discover(client: &Arc<Client>, group: &str, stop: &Stop) -> Result<Self> {
        let members =
            lookup::rows(client, "RZLLITAB", &["CLASSNAME", "APPLSERVER"], &[("GROUPTYPE", "S")], stop)?;
        let mut groups: Vec<_> = members.iter().map(|row| row[0].as_str()).collect();
        groups.dedup();
        if !groups.contains(&group) {
            let hint = did_you_mean(group, groups.iter().copied());
            return Err(Error::config(format!(
                "This system has no server group {group:?}.{hint} Transaction RZ12 has these: {groups:?}."
            )));
        }
        let mut instances = Instance::list(&|call| client.call(call, stop))?;
        instances.retain(|instance| members.iter().any(|row| row[0] == group && row[1] == instance.name));
        if instances.is_empty() {
            return Err(Error::config(format!(
                "No server of group {group} is running. Choose another, or leave server_group out."
            )));
        }
        // One call at a time, until the first survey has ended.
        let state = State {
            servers: Servers::new(instances.iter().map(|_| Some(0))),
            next_survey: Some(Duration::ZERO),
        };
        Ok(Self { instances, state: Monitor::new(state), started: Instant::now() })
    }

    /// Does `work` on a server that has room, and on another if that one cannot be reached. `rows` tells the size
    /// of a result that says something about the server's speed.
    pub fn run<T>(
        &self,
        client: &Client,
        stop: &Stop,
        work: impl Fn(&Server) -> Result<T, Failure>,
        rows: impl Fn(&T) -> Option<usize>,
    ) -> Result<T, Failure> {
        loop {
            let (index, surveys) = self.take(client, stop)?;
            let Instance { name, server } = &self.instances[index];
            let begun = Instant::now();
            let outcome = if surveys {
                self.survey(client, server, stop).map(|()| None)
            } else {
                work(server).map(Some)
            };
            let others_are_up = self.state.update(|state| {
                match &outcome {
                    Err(Failure::Unreachable(_) | Failure::Lost(_) | Failure::TimedOut(_)) => {
                        state.servers.failed(index, self.started.elapsed())
                    }
                    Ok(Some(result)) => state.servers.answered(
                        index,
                        rows(result).map(|rows| begun.elapsed().as_secs_f64() / rows as f64),
                    ),
                    _ => state.servers.answered(index, None),
                }
                if surveys && outcome.is_err() {
                    state.next_survey = Some(Duration::ZERO);
                }
                state.servers.any_up(self.started.elapsed())
            });
            match outcome {
                Ok(Some(result)) => return Ok(result),
                Ok(None) => {}
                Err(failure @ Failure::Unreachable(_)) if others_are_up => {
                    client
                        .journal
                        .warning(format!("Going on without server {name}: {}", diagnose::summary(&failure)));
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    /// A place on a server, and whether its holder is to use it for a survey.
    fn take(&self, client: &Client, stop: &Stop) -> Result<(usize, bool), Failure> {
        let pool = client.pool()?;
        let mut state = self.state.lock();
        loop {
            pool.check(stop)?;
            let now = self.started.elapsed();
            if let Some(index) = state.servers.take(now) {
                let due = state.next_survey.as_mut().filter(|due| **due <= now);
                return Ok((index, due.map(|due| *due = now + SURVEY_INTERVAL).is_some()));
            }
            state = self.state.wait(state, Patience::TICK);
        }
    }

    fn survey(&self, client: &Client, through: &Server, stop: &Stop) -> Result<(), Failure> {
        let pool = client.pool()?;
        let mut quotas = Vec::new();
        for (index, instance) in self.instances.iter().enumerate() {
            quotas.push(match instance.dialog_processes(&|call| pool.call(Some(through), call, stop)) {
                // The processes that work for us are not taken by people.
                Ok((dialog, free)) => Some(quota(dialog, free + self.state.lock().servers.in_flight(index))),
                Err(Failure::Fault(fault)) if advice::lacks_function_authorization(&fault) => {
                    client.journal.info("The user may not call TH_WPINFO, so calls are spread by the servers' observed speed alone.");
                    self.state.update(|state| {
                        (0..self.instances.len()).for_each(|index| state.servers.set_quota(index, None));
                        state.next_survey = None;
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
