//! A simulated SAP system on loopback, as awkward as a real one.
//!
//! Of what the client knows about SAP it uses `wire` alone. It has its own types, rendering and WHERE parser, so
//! that a bug on one side cannot cancel a bug on the other. Its locks are `monitor`'s, because `demo://` starts
//! a simulator in a forked child too.

mod choice;
pub mod condition;
mod costs;
pub mod data;
mod demo;
mod faults;
mod functions;
mod ledger;
mod listener;
mod message_server;
mod router;
mod server;
mod session;
mod settings;
mod storage;
mod system;
#[cfg(test)]
mod tests;
mod users;
mod work_processes;

use std::sync::Arc;

pub use costs::{Profile, Work};
pub use ledger::{Call, Counters};
pub use server::{ApplicationServer, ServerSettings};
pub use settings::{Generation, Settings};
pub use system::System;
pub use users::{DEMO_CLIENT, DEMO_PASSWORD, DEMO_USER, User};

/// A running system, which stops when this is dropped.
pub struct Simulator {
    system: Arc<System>,
    port: u16,
    /// A forked child inherits this value, but none of the threads, and must leave the sockets alone.
    process: u32,
}

impl Simulator {
    pub fn start(settings: Settings) -> std::io::Result<Self> {
        let first = ServerSettings {
            port: settings.port,
            work_processes: settings.work_processes,
            ..ServerSettings::default()
        };
        let system = Arc::new(System::new(settings));
        let port = system.add_server(first)?.port;
        Ok(Self { system, port, process: std::process::id() })
    }

    /// The gateway port of the first application server.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The system, except in a forked child, where its locks may be held for ever.
    pub fn system(&self) -> Option<&Arc<System>> {
        (self.process == std::process::id()).then_some(&self.system)
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        match self.system() {
            Some(system) => system.stop(),
            None => std::mem::forget(self.system.clone()),
        }
    }
}
