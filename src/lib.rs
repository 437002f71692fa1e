//! The core of erpl: SAP tables, read through RFC_READ_TABLE into Arrow.
//!
//! The modules are listed from the top of the design to its bottom, and imports point down the list. The
//! simulator stands beside them, on `wire` and `monitor` alone. The Python package is the only stable interface.

#[cfg(feature = "python")]
mod python;

pub mod extract;

pub mod store;

pub mod compare;

pub mod scan;

pub mod plan;

pub mod decode;

pub mod filter;

pub mod dictionary;

pub mod transport;

pub mod config;

pub mod simulator;

pub mod wire;

pub mod cpu;

pub mod journal;

pub mod error;

pub mod monitor;
