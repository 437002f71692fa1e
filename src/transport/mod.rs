//! Calls to SAP: the pool of sessions, and one trait with two sides, our own client and SAP's SDK.

pub mod advice;
mod call;
mod choice;
mod keepalive;
pub mod native;
mod patience;
mod pool;
mod sdk;

pub use call::{Call, Failure, Parameter, Results};
pub use choice::{connector, validate};
pub use patience::{Patience, Stop};
pub use pool::Pool;
pub use sdk::settle;

use crate::config::Server;
use crate::wire::logon::System;

/// One way to reach SAP.
pub trait Connector: Send + Sync {
    /// The transport and its version, for people.
    fn name(&self) -> String;

    /// See [`Pool::reply_row_bytes`]. A compressed row counts as nothing.
    fn reply_row_bytes(&self, width: usize, needed: usize) -> usize;

    /// Connects and logs on: to `server`, or else where the configuration says.
    fn open(&self, server: Option<&Server>, patience: &Patience) -> Result<Box<dyn Session>, Failure>;
}

/// One logon, which carries one call at a time. Dropping it logs off.
pub trait Session: Send {
    fn system(&self) -> &System;

    /// Returns within a fraction of a second once `patience` has run out.
    fn call(&mut self, call: &Call, patience: &Patience) -> Result<Box<dyn Results>, Failure>;

    /// Whether another call may follow, as far as is known without a round trip.
    fn is_alive(&mut self) -> bool;
}
