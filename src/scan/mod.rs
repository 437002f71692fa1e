//! A read from start to end: describe the table, plan, fetch, decode, deliver.
//!
//! A [`Client`] is one system. A [`Scan`] is a read that has been described and planned, and each [`Run`] of
//! it is a fresh read by workers of its own.

mod check;
mod clauses;
mod client;
mod currency;
mod cut_digits;
mod diagnose;
mod explain;
mod fetch;
mod fetched;
mod flaws;
mod guarantee;
mod join;
mod lookup;
mod options;
mod outputs;
mod paging;
mod prepare;
mod quota;
mod recover;
mod reply;
mod run;
mod settings;
mod spread;
mod stats;
mod suggest;
mod translations;
mod worker;

pub use check::check;
pub use client::Client;
pub use options::{AsText, Options, PagingChoice};
pub use outputs::schema;
pub use prepare::Scan;
pub use quota::{Quota, Seat};
pub use run::{Poll, Run};
pub use stats::{Event, Stats};
pub use suggest::describe;
