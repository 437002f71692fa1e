//! The state that all application servers share, and the servers, users and functions that a test adds.

use std::collections::BTreeMap;
use std::io;
use std::net::TcpStream;
use std::sync::Arc;

use super::data::Catalog;
use super::faults::Faults;
use super::ledger::Ledger;
use super::listener::Listener;
use super::server::rzllitab;
use super::users::Users;
use super::{ApplicationServer, Call, Generation, ServerSettings, Settings, User, demo, functions};
use crate::runtime::Monitor;
use crate::wire::WireError;

/// Runs before each call that reads rows, on that call's thread.
pub type Hook = Arc<dyn Fn(&Call) + Send + Sync>;

pub struct System {
    pub settings: Monitor<Settings>,
    pub ledger: Ledger,
    pub faults: Faults,
    pub users: Users,
    pub before_read: Monitor<Option<Hook>>,
    pub(super) catalog: Catalog,
    /// The site's copies of the read function. One without a generation follows the system's.
    pub(super) copies: Monitor<BTreeMap<String, Option<Generation>>>,
    /// Shuffles unsorted results.
    pub(super) chance: Monitor<fastrand::Rng>,
    servers: Monitor<Vec<Arc<ApplicationServer>>>,
    /// Message servers and routers.
    services: Monitor<Vec<Listener>>,
}

impl System {
    pub(super) fn new(settings: Settings) -> Self {
        let (catalog, users) = (Catalog::default(), Users::default());
        demo::tables(settings.seed)
            .into_iter()
            .chain([users.usr01(), functions::dd40l()])
            .for_each(|table| catalog.put(table));
        Self {
            settings: Monitor::new(settings),
            ledger: Ledger::default(),
            faults: Faults::default(),
            users,
            before_read: Monitor::default(),
            catalog,
            copies: Monitor::default(),
            chance: Monitor::new(fastrand::Rng::with_seed(settings.seed)),
            servers: Monitor::default(),
            services: Monitor::default(),
        }
    }

    pub fn stop(&self) {
        self.servers().iter().for_each(|server| server.stop());
        self.services.lock().iter().for_each(Listener::stop);
    }

    /// All servers ever added, in that order.
    pub fn servers(&self) -> Vec<Arc<ApplicationServer>> {
        self.servers.lock().clone()
    }

    pub fn add_server(self: &Arc<Self>, settings: ServerSettings) -> io::Result<Arc<ApplicationServer>> {
        let mut servers = self.servers.lock();
        let server = Arc::new(ApplicationServer::start(Arc::downgrade(self), servers.len(), settings)?);
        servers.push(server.clone());
        self.catalog.put(rzllitab(&servers));
        Ok(server)
    }

    pub fn add_user(&self, user: User) {
        self.users.put(user);
        self.catalog.put(self.users.usr01());
    }

    pub fn add_read_function(&self, name: &str, generation: Option<Generation>) -> Result<(), String> {
        let name = name.trim().to_uppercase();
        if !(1..=30).contains(&name.len()) || functions::is_standard(&name) {
            return Err(format!(
                "{name:?} cannot name a copy: use 1 to 30 characters, and no standard function's name"
            ));
        }
        self.copies.lock().insert(name, generation);
        Ok(())
    }

    /// Serves a protocol on a free port for as long as the system runs. A client that breaks it is cut off.
    pub(super) fn add_service(
        self: &Arc<Self>,
        serve: impl Fn(&Self, &TcpStream) -> Result<(), WireError> + Send + Sync + 'static,
    ) -> io::Result<u16> {
        let system = Arc::downgrade(self);
        let listener = Listener::start(
            0,
            Box::new(move |stream, _| drop(system.upgrade().map(|system| serve(&system, stream)))),
        )?;
        let port = listener.port;
        self.services.lock().push(listener);
        Ok(port)
    }

    /// The connections that the message server or router on this port has had.
    pub fn visits(&self, port: u16) -> Option<u32> {
        self.services.lock().iter().find(|service| service.port == port).map(Listener::visits)
    }
}
