//! The state that all application servers share, and the servers, users and functions that a test adds.

use std::collections::BTreeMap;
use std::io;
use std::net::TcpStream;
use std::sync::Arc;

use chrono::Utc;

use super::data::{Catalog, dd40l};
use super::demo::{Business, RowCounts};
use super::encryption::Snc;
use super::faults::Faults;
use super::listener::Listener;
use super::long_texts::{LongTexts, TextKey, TextLines};
use super::network::Network;
use super::registry::{Function, FunctionRegistry};
use super::server::rzllitab;
use super::statistics::Statistics;
use super::users::Users;
use super::{ApplicationServer, Call, Counters, ServerConfig, SimulatorConfig, User, demo};
use crate::runtime::Monitor;
use crate::wire::WireError;

/// A test's callback, which runs before each call that reads rows, on that call's thread. Its lock lets one call
/// in at a time, so a callback that counts calls needs no lock of its own.
#[derive(Clone)]
pub struct ReadHook(Arc<Monitor<Box<Callback>>>);

type Callback = dyn Fn(&Call) + Send;

impl ReadHook {
    pub fn new(callback: impl Fn(&Call) + Send + 'static) -> Self {
        Self(Arc::new(Monitor::new(Box::new(callback))))
    }
}

/// A test's callback, which gets each request and its reply, and returns the reply to send.
pub type ReplyHook = Arc<dyn Fn(&[u8], &[u8]) -> Vec<u8> + Send + Sync>;

/// An entry of `Simulator._servers` in Python.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct ServerInfo {
    pub name: String,
    pub port: u16,
    pub stopped: bool,
    pub counters: Counters,
}

/// Everything that the simulated system knows: its tables, users, servers, injected faults and counters.
/// Connections and the controlling test share it, and each part has a lock of its own.
pub struct System {
    pub config: Monitor<SimulatorConfig>,
    pub statistics: Statistics,
    pub faults: Faults,
    pub users: Users,
    pub functions: FunctionRegistry,
    pub(super) catalog: Catalog,
    pub(super) network: Network,
    pub(super) business: Monitor<Business>,
    pub(super) long_texts: LongTexts,
    /// Shuffles unsorted results.
    pub(super) rng: Monitor<fastrand::Rng>,
    pub(super) snc: Monitor<Option<Snc>>,
    pub reply_hook: Monitor<Option<ReplyHook>>,
    read_hook: Monitor<Option<ReadHook>>,
    servers: Monitor<Vec<Arc<ApplicationServer>>>,
    /// Message servers, routers, and the ports for WebSocket RFC and SNC.
    services: Monitor<Vec<Listener>>,
}

impl System {
    pub(super) fn new(config: SimulatorConfig) -> Self {
        let (catalog, users) = (Catalog::default(), Users::default());
        let tables = demo::tables(config.seed);
        let business = Monitor::new(Business::new(config.seed, &tables));
        tables.into_iter().chain([users.usr01(), dd40l()]).for_each(|table| catalog.put(table));
        Self {
            config: Monitor::new(config),
            statistics: Statistics::default(),
            faults: Faults::default(),
            users,
            functions: FunctionRegistry::default(),
            long_texts: LongTexts::demo(&catalog),
            catalog,
            network: Network::default(),
            business,
            rng: Monitor::new(fastrand::Rng::with_seed(config.seed)),
            snc: Monitor::default(),
            reply_hook: Monitor::default(),
            read_hook: Monitor::default(),
            servers: Monitor::default(),
            services: Monitor::default(),
        }
    }

    pub(super) fn stop(&self) {
        self.servers().iter().for_each(|server| server.stop());
        self.services.lock().iter().for_each(Listener::stop);
    }

    /// All servers ever added, in that order.
    pub fn servers(&self) -> Vec<Arc<ApplicationServer>> {
        self.servers.lock().clone()
    }

    pub fn server_infos(&self) -> Vec<ServerInfo> {
        let info = |server: &Arc<ApplicationServer>| ServerInfo {
            name: server.name.clone(),
            port: server.port,
            stopped: server.is_stopped(),
            counters: self.statistics.of_server(server.number),
        };
        self.servers().iter().map(info).collect()
    }

    pub fn stop_server(&self, name: &str) -> Result<(), String> {
        let server = self.servers().into_iter().find(|server| server.name == name);
        server.map(|server| server.stop()).ok_or_else(|| format!("The simulator has no server {name:?}."))
    }

    /// Starts an application server, whose gateway hands each connection and its number to `serve`.
    pub(super) fn add_server(
        self: &Arc<Self>,
        config: ServerConfig,
        serve: fn(&Self, &ApplicationServer, &TcpStream, u32),
    ) -> io::Result<Arc<ApplicationServer>> {
        // A connection looks its server up in this list, so the list stays locked until the server is in it.
        let mut servers = self.servers.lock();
        let (system, number) = (Arc::downgrade(self), servers.len());
        let serve = move |stream: &TcpStream, connection| {
            if let Some(system) = system.upgrade() {
                serve(&system, &system.servers()[number], stream, connection);
            }
        };
        let server = Arc::new(ApplicationServer::start(number, config, Box::new(serve))?);
        servers.push(server.clone());
        self.catalog.put(rzllitab(&servers));
        Ok(server)
    }

    /// Changes the demo tables as a business day would, and returns what it did to each.
    pub fn pass_day(&self) -> Result<BTreeMap<&'static str, RowCounts>, String> {
        self.business.lock().pass_day(&self.catalog, Utc::now().naive_utc())
    }

    pub fn add_texts(&self, texts: Vec<(TextKey, TextLines)>) -> Result<(), String> {
        self.long_texts.add(&self.catalog, texts).map_err(|reason| format!("Cannot add the text: {reason}."))
    }

    pub fn add_user(&self, user: User) {
        self.users.put(user);
        self.catalog.put(self.users.usr01());
    }

    /// Lets the gateways accept SNC as `name`, beside plain RFC.
    pub fn add_snc(&self, library: &str, name: &str, least: u16) -> Result<(), String> {
        *self.snc.lock() = Some(Snc::new(library, name, least)?);
        Ok(())
    }

    pub(super) fn function(&self, name: &str) -> Option<Function> {
        let config = *self.config.lock();
        self.functions.find(name, config)
    }

    /// Sets or removes the hook, and returns the previous one.
    pub fn replace_read_hook(&self, hook: Option<ReadHook>) -> Option<ReadHook> {
        std::mem::replace(&mut *self.read_hook.lock(), hook)
    }

    pub(super) fn run_read_hook(&self, call: &Call) {
        // Cloned out of its slot, so that a running hook can replace itself.
        let hook = self.read_hook.lock().clone();
        if let Some(ReadHook(callback)) = hook {
            callback.lock()(call);
        }
    }

    /// Serves a protocol for as long as the system runs, and returns the port, which is any free one for 0. A client
    /// that violates the protocol is disconnected.
    pub(super) fn add_service(
        self: &Arc<Self>,
        port: u16,
        serve: impl Fn(&Self, &TcpStream, u32) -> Result<(), WireError> + Send + Sync + 'static,
    ) -> io::Result<u16> {
        let system = Arc::downgrade(self);
        let listener = Listener::start(
            port,
            Box::new(move |stream, number| {
                drop(system.upgrade().map(|system| serve(&system, stream, number)))
            }),
        )?;
        let port = listener.port;
        self.services.lock().push(listener);
        Ok(port)
    }

    /// How many connections the message server or router on this port has accepted.
    pub fn accepted_connections(&self, port: u16) -> Option<u32> {
        self.services.lock().iter().find(|service| service.port == port).map(Listener::accepted_connections)
    }

    /// Whether a gateway, message server or router of this system has this port.
    pub(super) fn has_port(&self, port: u16) -> bool {
        self.accepted_connections(port).is_some() || self.servers().iter().any(|server| server.port == port)
    }
}
