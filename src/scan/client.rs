//! One SAP system: its sessions, and what has been found out about it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::guarantee::Guarantees;
use super::spread::Spread;
use crate::config::{Config, Partitions};
use crate::dictionary::{ReadFunction, Table};
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::monitor::Monitor;
use crate::plan::back_off;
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
    /// since its address is likelier wrong than down.
    pub fn call(&self, call: &Call, stop: &Stop) -> Result<Box<dyn Results>, Failure> {
        let pool = self.pool()?;
        let mut earlier = 0;
        loop {
            let outcome = pool.call(None, call, stop);
            let cause = match &outcome {
                Err(Failure::Lost(cause)) => cause,
                Err(Failure::Unreachable(cause)) if self.reached.load(Ordering::Relaxed) => cause,
                _ => {
                    self.reached.fetch_or(outcome.is_ok(), Ordering::Relaxed);
                    return outcome;
                }
            };
            if earlier == self.config.retries {
                return outcome;
            }
            self.journal.warning(format!("Retrying {}: {cause}", call.function));
            let until = Instant::now() + back_off(earlier);
            while let Some(rest) = until.checked_duration_since(Instant::now()) {
                pool.check(stop)?;
                std::thread::sleep(rest.min(Patience::TICK));
            }
            earlier += 1;
        }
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
