//! Kerberos, through a GSS-API library (RFC 2744) that is loaded at run time. It does all the cryptography of SNC.

mod api;
mod context;
mod library;

pub use context::{Acceptor, Context, Initiator};
pub use library::{GssError, Library};
