//! The open sessions of one connection. A read borrows one for each call, and any other function takes a [`Lease`].

mod lease;
mod slots;

pub use lease::{Lease, RESET_CONTEXT};
pub use slots::Pool;
