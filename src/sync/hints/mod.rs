//! Hints: from stamps, change documents and followed tables to the rows that may have changed.
//!
//! A hint that cannot be used fails with `Kind::Filter`, and the run then reads the whole table.

mod apply;
mod audit;
mod change_documents;
mod named;

pub use apply::read_hinted_rows;
pub use audit::audit;
pub use named::{Hints, window};
