//! The [`Client`], its retries for small calls, and its caches.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::diagnose;
use super::earlier_runs::EarlierRuns;
use super::server_group::ServerGroup;
use crate::config::{Config, Partitions};
use crate::dictionary::{describe_table, inspect_function, probe_generation};
use crate::error::{Error, Result};
use crate::plan::{back_off, outage_pause};
use crate::runtime::{CancelToken, Log, Monitor, POLL_INTERVAL};
use crate::schema::{ReadFunction, Table};
use crate::transport::{self, Call, Failure, NetworkError, Pool, Results, advice};
use crate::wire::abap::Interface;
use crate::wire::logon::System;

/// The most calls in flight for `partitions="auto"`, unless `max_connections` says otherwise.
const AUTO_CEILING: usize = 8;
const MOST_WORKERS: usize = 256;

/// One system under one logon. Making it touches no network. It keeps its sessions open until it is closed, and
/// remembers the read function, each table's key guarantee and where the pages of its last reads ended, so that later
/// reads make fewer calls.
pub struct Client {
    pub config: Config,
    pub log: Log,
    /// Made at first use, since loading SAP's SDK takes a while.
    pool: Monitor<Option<Arc<Pool>>>,
    closed: AtomicBool,
    /// Whether any call has succeeded.
    reached: AtomicBool,
    function: Monitor<Option<KnownFunction>>,
    pub(super) server_group: OnceLock<ServerGroup>,
    pub(super) guarantees: Monitor<GuaranteeCache>,
    pub(super) rights: Monitor<RightsCache>,
    /// The descriptions of function modules, and when each was fetched.
    pub(super) interfaces: Monitor<HashMap<String, (Arc<Interface>, Instant)>>,
    pub earlier_runs: Monitor<EarlierRuns>,
}

#[derive(Clone)]
struct KnownFunction {
    function: ReadFunction,
    /// Whether a probe has told the early generation from the late.
    is_probed: bool,
}

/// What SAP has said about the user's right to call functions.
#[derive(Default)]
pub(super) struct RightsCache {
    pub answers: HashMap<&'static str, Option<bool>>,
    pub means: Means,
    /// One thread asks at a time, so that a refusal leaves one short dump.
    pub is_asking: bool,
}

/// What SAP can be asked about a function.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub(super) enum Means {
    #[default]
    Untried,
    Nothing,
    Existence,
    Rights,
}

/// What DD02L has said about the keys of tables.
#[derive(Default)]
pub(super) struct GuaranteeCache {
    pub tables: HashMap<String, Table>,
    pub access: Dd02lAccess,
}

#[derive(Default, Clone, Copy)]
pub(super) enum Dd02lAccess {
    #[default]
    Untried,
    Denied,
    /// Releases from before S/4HANA's replacement objects lack the column VIEWREF.
    Granted {
        has_viewref: bool,
    },
}

impl Client {
    /// Logs on at first use.
    pub fn new(config: Config) -> Result<Self> {
        transport::validate(&config)?;
        Ok(Self {
            config,
            log: Log::default(),
            pool: Monitor::default(),
            closed: AtomicBool::new(false),
            reached: AtomicBool::new(false),
            function: Monitor::default(),
            server_group: OnceLock::new(),
            guarantees: Monitor::default(),
            rights: Monitor::default(),
            interfaces: Monitor::default(),
            earlier_runs: Monitor::default(),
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
        let pool = Pool::new(transport::connector(&self.config, &self.log)?, &self.config);
        Ok(slot.insert(Arc::new(pool)).clone())
    }

    /// The most calls in flight for a read with these `partitions`, or else with the connection's.
    pub fn most_calls(&self, partitions: Option<Partitions>) -> usize {
        let cap = self.config.max_connections;
        let wanted = match partitions.unwrap_or(self.config.partitions) {
            Partitions::Fixed(partitions) => partitions,
            Partitions::Auto => cap.unwrap_or(AUTO_CEILING),
        };
        wanted.min(cap.unwrap_or(MOST_WORKERS)).min(MOST_WORKERS)
    }

    /// Fails if open sessions of this thread hold every connection, so that it would wait for one for ever.
    pub fn check_room(&self) -> Result<()> {
        let pool = self.pool.lock().clone();
        pool.map_or(Ok(()), |pool| pool.check_room(std::thread::current().id()))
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

    pub fn system(&self, cancel: &CancelToken) -> Result<System> {
        self.pool()?.system(cancel).map_err(|failure| advice::explain(failure, "RFCPING", "log on"))
    }

    /// Makes one small call of a function that only reads, and retries it if the network fails.
    pub fn call(&self, call: &Call, cancel: &CancelToken) -> Result<Box<dyn Results>, Failure> {
        self.with_retries(&call.function, cancel, |pool| pool.call(None, call, cancel))
    }

    /// Repeats `work` while it fails with `Lost` or `Unreachable`, which it may do only if repeating it is harmless.
    /// A system that has never answered is not tried again, since a wrong address is likelier than an outage. Work
    /// that has reached SAP before waits for it as long as `retry_for` allows.
    pub fn with_retries<T>(
        &self,
        function: &str,
        cancel: &CancelToken,
        mut work: impl FnMut(&Arc<Pool>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (pool, Config { retries, retry_for, .. }) = (self.pool()?, &self.config);
        let (mut earlier, mut outage) = (0, None);
        loop {
            let outcome = work(&pool);
            let was_reached = self.reached.fetch_or(outcome.is_ok(), Ordering::Relaxed);
            let pause = match &outcome {
                Err(Failure::Unreachable(cause)) if cancel.retries_outages && *retries > 0 => {
                    let so_far = outage.get_or_insert_with(Instant::now).elapsed();
                    let pause = outage_pause(so_far, *retry_for, fastrand::f64());
                    pause
                        .inspect(|&pause| self.log_outage(so_far, pause, cause))
                        .ok_or_else(|| self.outage_too_long(cause))?
                }
                Err(Failure::Unreachable(_)) if !was_reached => return outcome,
                Err(Failure::Lost(cause) | Failure::Unreachable(cause)) if earlier < *retries => {
                    self.log.warning(format!("Retrying {function}: {cause}"));
                    earlier += 1;
                    back_off(earlier - 1)
                }
                _ => return outcome,
            };
            pause_for(&pool, pause, cancel)?;
        }
    }

    pub fn log_outage(&self, so_far: Duration, pause: Duration, cause: &dyn std::fmt::Display) {
        self.log.warning(format!(
            "Waiting for SAP, which has been unreachable for {} of at most {} s (retry_for). Retrying in {:.1} s: {cause}",
            so_far.as_secs(),
            self.config.retry_for.as_secs_f64(),
            pause.as_secs_f64()
        ));
    }

    pub fn outage_too_long(&self, cause: &NetworkError) -> Failure {
        let seconds = self.config.retry_for.as_secs_f64();
        Failure::Unreachable(
            cause.clone().context(format!("SAP was unreachable for {seconds} s, which is retry_for")),
        )
    }

    pub fn describe(&self, table: &str, cancel: &CancelToken) -> Result<Table> {
        describe_table(&|call| self.call(call, cancel), table)
    }

    /// The read function as its interface shows it. A modern one counts as early until [`Self::function_for`] has
    /// probed it.
    pub fn function(&self, cancel: &CancelToken) -> Result<ReadFunction> {
        if let Some(known) = &*self.function.lock() {
            return Ok(known.function.clone());
        }
        let function = inspect_function(&|call| self.call(call, cancel), &self.config.read_function)?;
        Ok(self.function.lock().get_or_insert(KnownFunction { function, is_probed: false }).function.clone())
    }

    /// The read function with its true generation. The probe is made once, on a table that the user wants to read
    /// anyway.
    pub fn function_for(&self, table: &Table, cancel: &CancelToken) -> Result<ReadFunction> {
        let mut function = self.function(cancel)?;
        if let Some(KnownFunction { function: probed, is_probed: true }) = &*self.function.lock() {
            return Ok(probed.clone());
        }
        let probed = probe_generation(&function, &|call| self.call(call, cancel), table);
        function.generation = probed.map_err(|failure| diagnose::error(failure, table, &function, false))?;
        *self.function.lock() = Some(KnownFunction { function: function.clone(), is_probed: true });
        Ok(function)
    }
}

/// Sleeps, unless the work is cancelled or the connection closed meanwhile.
pub fn pause_for(pool: &Pool, pause: Duration, cancel: &CancelToken) -> Result<(), Failure> {
    let until = Instant::now() + pause;
    while let Some(rest) = until.checked_duration_since(Instant::now()) {
        pool.check(cancel)?;
        std::thread::sleep(rest.min(POLL_INTERVAL));
    }
    Ok(())
}
