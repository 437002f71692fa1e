//! SAProuter: the first frame names the route, and once the router agrees it relays all that follows.

use super::Secret;

/// A station on a route: a router, or at the end a gateway or message server.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Hop {
    pub host: String,
    /// A port, or a name that the router before this station resolves.
    pub service: String,
    /// What the router before this station asks for.
    pub password: Secret,
}
