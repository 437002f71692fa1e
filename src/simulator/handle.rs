//! Starts and stops a simulated system, and connects each of its ports to the protocol that it speaks.

use std::io;
use std::net::TcpStream;
use std::sync::Arc;

use super::{
    ApplicationServer, ServerConfig, SimulatorConfig, System, WebSocketConfig, message_server, router,
    session,
};
use crate::wire::Secret;

/// A running simulated system, which stops when this value is dropped.
///
/// Each port costs one thread and each connection to a gateway two. The large demo tables take no memory, because
/// their rows are computed when they are read.
pub struct Simulator {
    pub(super) system: Arc<System>,
    pub(super) port: u16,
    /// The process that started the system. A forked child inherits the sockets but none of the threads, and must
    /// leave the sockets alone.
    process: u32,
}

impl Simulator {
    /// Starts a system with one application server.
    pub fn start(config: SimulatorConfig) -> io::Result<Self> {
        let first = ServerConfig {
            port: config.port,
            work_processes: config.work_processes,
            ..ServerConfig::default()
        };
        let system = Arc::new(System::new(config));
        let port = system.add_server(first, session::serve_gateway)?.port;
        Ok(Self { system, port, process: std::process::id() })
    }

    /// The gateway port of the first application server.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The system's state. Fails in a forked child, where its locks may be held for ever.
    pub fn system(&self) -> Result<&Arc<System>, String> {
        if self.process != std::process::id() {
            return Err("A simulator is controlled only by the process that started it.".into());
        }
        Ok(&self.system)
    }

    pub fn add_server(&self, config: ServerConfig) -> Result<Arc<ApplicationServer>, String> {
        self.system()?.add_server(config, session::serve_gateway).map_err(|error| error.to_string())
    }

    /// Starts a message server with one logon group, and returns its port.
    pub fn add_message_server(&self, group: String) -> Result<u16, String> {
        self.system()?
            .add_service(0, move |system, client, _| message_server::serve(system, &group, client))
            .map_err(|error| error.to_string())
    }

    /// Starts a SAProuter, and returns its port. With an empty password it asks for none.
    pub fn add_router(&self, password: Secret) -> Result<u16, String> {
        self.system()?
            .add_service(0, move |system, client, _| router::serve(system, &password, client))
            .map_err(|error| error.to_string())
    }

    /// Opens a port of the first application server for WebSocket RFC. Returns it, and with TLS the fingerprint of its
    /// certificate.
    pub fn add_websocket(&self, config: WebSocketConfig) -> Result<(u16, Option<String>), String> {
        let (tls, fingerprint) = config.tls.then(|| config.tls()).transpose()?.unzip();
        let serve = move |system: &System, client: &TcpStream, _| {
            session::serve_websocket(
                system,
                &system.servers()[0],
                client,
                tls.clone(),
                config.allowed.as_deref(),
            )
        };
        Ok((self.system()?.add_service(config.port, serve).map_err(|error| error.to_string())?, fingerprint))
    }

    /// Opens each gateway a second time, where the clients of a group look for SNC: 4800 is 1,500 above 3300.
    pub fn add_snc_ports(&self) -> Result<(), String> {
        for server in self.system()?.servers() {
            let port = server.port.checked_add(1500).ok_or("The gateway's port is too high.")?;
            let serve = move |system: &System, client: &TcpStream, number| {
                session::serve_gateway(system, &server, client, number);
                Ok(())
            };
            self.system()?.add_service(port, serve).map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    /// Closes all ports and connections. Does nothing in a forked child.
    pub fn stop(&self) {
        if let Ok(system) = self.system() {
            system.stop();
        }
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        match self.system() {
            Ok(system) => system.stop(),
            Err(_) => std::mem::forget(self.system.clone()),
        }
    }
}
