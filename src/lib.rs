//! The core of erpl: SAP tables, read through RFC_READ_TABLE into Arrow.
//!
//! The modules are listed from the top of the design to its bottom. A module imports only those below it, and no
//! files import each other in a circle. The simulator uses only the protocols and `runtime`, so that it shares no
//! mistake with the client. To follow one read, start at [`scan`]. The Python package is the only stable interface.

#[cfg(feature = "python")]
mod python;

pub mod connection;

pub mod sync;

pub mod extract;

pub mod job;

pub mod store;

pub mod check;

pub mod compare;

pub mod catalog;

pub mod function;

pub mod scan;

pub mod client;

pub mod plan;

pub mod dictionary;

pub mod transport;

pub mod decode;

pub mod filter;

pub mod schema;

pub mod config;

pub mod simulator;

pub mod gss;

pub mod tls;

pub mod wire;

pub mod runtime;

pub mod error;
