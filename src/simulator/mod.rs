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
mod handle;
mod ledger;
mod listener;
mod message_server;
mod new_table;
mod registry;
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

pub use costs::{Profile, Work};
pub use faults::Injection;
pub use handle::Simulator;
pub use ledger::{Call, Counters};
pub use new_table::{NewColumn, NewTable};
pub use server::{ApplicationServer, ServerSettings};
pub use settings::{Generation, Settings};
pub use system::{ReadHook, ServerInfo, System};
pub use users::{DEMO_CLIENT, DEMO_PASSWORD, DEMO_USER, User};
