//! A simulated SAP system on loopback, as awkward as a real one.
//!
//! Of the rest of the crate it uses only `wire`, `tls`, `gss` and `runtime`. It has its own types, rendering and WHERE
//! parser, so that a bug in the client cannot cancel a bug here. Its locks are `runtime`'s `Monitor`, because `demo://` can
//! start a simulator in a forked child too.
//!
//! [`Simulator`] opens the ports, and [`System`] holds the state behind them. A call goes from `listener` to
//! `session`, which queues it for one of the `work_processes` and runs it in `functions`. A read function parses
//! its WHERE clause with `condition`, and takes its rows from `data`.

mod choice;
pub mod condition;
mod config;
mod costs;
mod custom;
pub mod data;
mod demo;
mod encryption;
mod faults;
mod functions;
mod handle;
mod listener;
mod long_texts;
mod message_server;
mod network;
mod new_table;
mod registry;
mod router;
mod server;
mod session;
mod statistics;
mod storage;
mod system;
#[cfg(test)]
mod tests;
mod types;
mod users;
mod work_processes;

pub use config::{Generation, SimulatorConfig};
pub use costs::{Profile, Work};
pub use custom::{CustomFunction, Declared, Invocation, Update, declare};
pub use demo::RowCounts;
pub use encryption::WebSocketConfig;
pub use faults::Injection;
pub use handle::Simulator;
pub use long_texts::{TextKey, TextLines};
pub use new_table::{NewColumn, NewTable};
pub use server::{ApplicationServer, ServerConfig};
pub use statistics::{Call, Counters};
pub use system::{ReadHook, ReplyHook, ServerInfo, System};
pub use users::{DEMO_CLIENT, DEMO_PASSWORD, DEMO_USER, Proof, User};
