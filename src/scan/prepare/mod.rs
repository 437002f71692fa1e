//! From the user's keywords to a [`Scan`] that is ready to run. Whatever can be refused before a row is read is
//! refused here.

mod clauses;
mod conversions;
mod explain;
mod paging;
mod route;
mod scan;
mod schedule;
mod steps;
mod translations;

pub use scan::{FirstCall, Scan};
