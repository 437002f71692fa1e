//! What a function gets besides its parameters, and what it returns.

use std::time::Duration;

use crate::simulator::costs::Work;
use crate::simulator::custom::Update;
use crate::simulator::demo::NewOrder;
use crate::simulator::faults::Failure;
use crate::simulator::{ApplicationServer, Call, SimulatorConfig, System, User};
use crate::wire::{Fault, Parameters};

/// A result, or the exception, short dump or message with which the function fails.
pub type Outcome<T = Parameters> = Result<T, Box<Fault>>;

/// What the calls of a session have done since its last commit. It is lost with the session.
#[derive(Default)]
pub struct Transaction {
    pub orders: Vec<NewOrder>,
    pub updates: Vec<Update>,
}

/// The state of one call. A function reads the system through it, and reports its `work` and `pause` in it.
pub struct Context<'a> {
    pub system: &'a System,
    pub server: &'a ApplicationServer,
    pub config: SimulatorConfig,
    pub user: User,
    pub transaction: &'a mut Transaction,
    /// Whether the client accepts compressed tables.
    pub compress: bool,
    pub call: Call,
    /// The injected failure that this call is to end in.
    pub failure: Option<Failure>,
    pub work: Work,
    /// Real time that the function takes, whatever the profile.
    pub pause: Duration,
}

impl Context<'_> {
    /// The modelled time of the work so far, on this server, if the call runs alone.
    pub fn modelled_seconds(&self) -> f64 {
        self.config.profile.seconds(self.work) * self.config.time_scale / self.server.speed
    }
}
