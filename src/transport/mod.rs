//! Calls to SAP. A [`Connector`] opens [`Session`]s, either with our own client (`native`) or with SAP's NW RFC SDK
//! (`sdk`). The [`Pool`] keeps those sessions for reuse.

pub mod advice;
mod call;
mod choice;
mod exposure;
mod failure;
mod keepalive;
pub mod native;
mod pool;
mod sdk;

pub use call::{Argument, Call, LineSink, Parameter, Results};
pub use choice::{connector, validate};
pub use failure::{Failure, NetworkError};
pub use pool::{Lease, Pool, RESET_CONTEXT};
pub use sdk::wait_for_sdk_threads;

use crate::config::Server;
use crate::error::Error;
use crate::runtime::Deadline;
use crate::wire::logon::System;

/// One way to reach SAP.
pub trait Connector: Send + Sync {
    /// The transport and its version, for people.
    fn name(&self) -> String;

    /// The memory that a reply takes for each row of `width` characters, of which the first `needed` are wanted. A
    /// compressed row counts as nothing.
    fn reply_row_bytes(&self, width: usize, needed: usize) -> usize;

    /// Whether all lines of a reply are in memory before the first goes to the call's sink.
    fn holds_lines(&self) -> bool;

    /// Fails for a call that this transport cannot make exactly.
    fn check(&self, _call: &Call) -> Result<(), Error> {
        Ok(())
    }

    /// Connects and logs on: to `server`, or else where the configuration says.
    fn open(&self, server: Option<&Server>, deadline: &Deadline) -> Result<Box<dyn Session>, Failure>;
}

/// One logon, which carries one call at a time. Dropping it logs off.
pub trait Session: Send {
    fn system(&self) -> &System;

    /// Returns within a fraction of a second after `deadline` has passed.
    fn call(&mut self, call: &Call, deadline: &Deadline) -> Result<Box<dyn Results>, Failure>;

    /// Whether another call may follow, as far as is known without a round trip.
    fn is_alive(&mut self) -> bool;
}
