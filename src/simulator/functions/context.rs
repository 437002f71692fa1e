//! What a function gets besides its parameters, and what it returns.

use std::time::Duration;

use crate::simulator::costs::Work;
use crate::simulator::faults::Failure;
use crate::simulator::{ApplicationServer, Call, Settings, System, User};
use crate::wire::{Fault, Parameters};

/// A result, or the exception, short dump or message with which the function fails.
pub type Outcome<T = Parameters> = Result<T, Box<Fault>>;

/// What a function may know, and what it reports besides its reply.
pub struct Context<'a> {
    pub system: &'a System,
    pub server: &'a ApplicationServer,
    pub settings: Settings,
    pub user: User,
    /// Whether the client accepts compressed tables.
    pub compress: bool,
    pub call: Call,
    pub failure: Option<Failure>,
    pub work: Work,
    /// Real time that the function takes, whatever the profile.
    pub pause: Duration,
}

impl Context<'_> {
    /// What the work so far takes on this server, when the call runs alone.
    pub fn modelled_seconds(&self) -> f64 {
        self.settings.profile.seconds(self.work) * self.settings.time_scale / self.server.speed
    }
}
