//! One SAP system: its sessions, and what has been found out about it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::guarantee::Guarantees;
use super::spread::Spread;
use crate::config::{Config, Partitions};
use crate::dictionary::{ReadFunction, Table};
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::monitor::Monitor;
use crate::plan::{back_off, outage_pause};
use crate::transport::{self, Call, Failure, Patience, Pool, Results, Stop, advice};
use crate::wire::logon::System;

/// The most calls in flight for `partitions="auto"`, unless `max_connections` says otherwise.
const AUTO_CEILING: usize = 8;
const MOST_WORKERS: usize = 256;

pub struct Client {
    pub config: Config,
    pub journal: Journal,
    /// Made at first use, since loading SAP's SDK takes a while.
    pool: Monitor<Option<Arc<Pool>>>,
    closed: AtomicBool,
    reached: AtomicBool,
    /// With whether its generation has been probed.
    function: Monitor<Option<(ReadFunction, bool)>>,
    spread: OnceLock<Spread>,
    pub(super) guarantees: Guarantees,
}

impl Client {
    /// Logs on at first use.
    pub fn new(config: Config) -> Result<Self> {
        transport::validate(&config)?;
        Ok(Self {
            config,
            journal: Journal::default(),
            pool: Monitor::default(),
            closed: AtomicBool::new(false),
            reached: AtomicBool::new(false),
            function: Monitor::default(),
            spread: OnceLock::new(),
            guarantees: Guarantees::default(),
        })
    }

    pub fn pool(&self) -> Result<Arc<Pool>> {
        let mut slot = self.pool.lock();
        if self.is_closed() {
            return Err(Error::closed());
        }
        if let Some(pool) = &*slot {
            return Ok(pool.clone());
        }
        let pool = Pool::new(transport::connector(&self.config, &self.journal)?, &self.config);
        Ok(slot.insert(Arc::new(pool)).clone())
    }

    /// The most calls in flight that this setting allows.
    pub fn most_calls(&self, partitions: Partitions) -> usize {
        let cap = self.config.max_connections;
        let wanted = match partitions {
            Partitions::Fixed(partitions) => partitions,
            Partitions::Auto => cap.unwrap_or(AUTO_CEILING),
        };
        wanted.min(cap.unwrap_or(MOST_WORKERS)).min(MOST_WORKERS)
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Ends the calls in flight, and logs off.
    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        let pool = self.pool.lock().take();
        pool.inspect(|pool| pool.close());
    }

    pub fn system(&self, stop: &Stop) -> Result<System> {
        self.pool()?.system(stop).map_err(|failure| advice::explain(failure, "RFCPING", "log on"))
    }

    /// One small call, repeated if the network fails. A system that has never answered is not tried again,
    /// since its address is likelier wrong than down. Work that has begun waits for it as `retry_for` says.
    pub fn call(&self, call: &Call, stop: &Stop) -> Result<Box<dyn Results>, Failure> {
        let (pool, Config { retries, retry_for, .. }) = (self.pool()?, &self.config);
        let (mut earlier, mut outage) = (0, None);
        loop {
            let outcome = pool.call(None, call, stop);
            let was_reached = self.reached.fetch_or(outcome.is_ok(), Ordering::Relaxed);
            let pause = match &outcome {
                Err(Failure::Unreachable(cause)) if stop.has_begun && *retries > 0 => {
                    let so_far = outage.get_or_insert_with(Instant::now).elapsed();
                    let pause = outage_pause(so_far, *retry_for, fastrand::f64());
                    pause
                        .inspect(|&pause| self.log_outage(so_far, pause, cause))
                        .ok_or_else(|| self.outage_too_long(cause))?
                }
                Err(Failure::Unreachable(_)) if !was_reached => return outcome,
                Err(Failure::Lost(cause) | Failure::Unreachable(cause)) if earlier < *retries => {
                    self.journal.warning(format!("Retrying {}: {cause}", call.function));
                    earlier += 1;
                    back_off(earlier - 1)
                }
                _ => return outcome,
            };
            let until = Instant::now() + pause;
            while let Some(rest) = until.checked_duration_since(Instant::now()) {
                pool.check(stop)?;
                std::thread::sleep(rest.min(Patience::TICK));
            }
        }
    }

    pub(super) fn log_outage(&self, so_far: Duration, pause: Duration, cause: &str) {
        self.journal.warning(format!(
            "Waiting for SAP, which has been unreachable for {} of at most {} s (retry_for). Retrying in {:.1} s: {cause}",
            so_far.as_secs(),
            self.config.retry_for.as_secs_f64(),
            pause.as_secs_f64()
        ));
    }

    pub(super) fn outage_too_long(&self, cause: &str) -> Failure {
        let seconds = self.config.retry_for.as_secs_f64();
        Failure::Unreachable(format!("SAP was unreachable for {seconds} s, which is retry_for: {cause}"))
    }

    pub fn describe(&self, table: &str, stop: &Stop) -> Result<Table> {
        Table::describe(&|call| self.call(call, stop), table)
    }

    /// The servers of `server_group`, if one is set.
    pub(super) fn spread(self: &Arc<Self>, stop: &Stop) -> Result<Option<&Spread>> {
        if let (Some(group), None) = (&self.config.server_group, self.spread.get()) {
            let found = Spread::discover(self, group, stop)?;
            self.spread.get_or_init(|| found);
        }
        Ok(self.spread.get())
    }

    /// The read function, as far as its interface tells.
    pub fn function(&self, stop: &Stop) -> Result<ReadFunction> {
        if let Some((function, _)) = &*self.function.lock() {
            return Ok(function.clone());
        }
        let function = ReadFunction::inspect(&|call| self.call(call, stop), &self.config.read_function)?;
        Ok(self.function.lock().get_or_insert((function, false)).0.clone())
    }

    /// The read function with its generation, which is probed once, on a table that the user wants anyway.
    pub fn function_for(&self, table: &Table, stop: &Stop) -> Result<ReadFunction> {
        let mut function = self.function(stop)?;
        if let Some((probed, true)) = &*self.function.lock() {
            return Ok(probed.clone());
        }
        let probed = function.probe_generation(&|call| self.call(call, stop), table);
        function.generation =
            probed.map_err(|failure| super::diagnose::error(failure, table, &function, false))?;
        *self.function.lock() = Some((function.clone(), true));
        Ok(function)
    }
}
