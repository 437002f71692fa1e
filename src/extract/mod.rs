//! Extracts tables to Parquet files in runs that can be resumed after a kill at any instant, and reads them back.
//!
//! The terms, which `docs/extract.md` explains to users:
//!
//! - A *job* is one call of `extract`. It makes one *run* of each table. A run takes one *attempt*, or more if it
//!   is interrupted.
//! - A *stamp* is a column that tells when a row was created or changed. A run's *mark* is the largest stamp that
//!   it has seen, and its *window* is the range of stamps that it reads.
//! - A *base* is a run that needs no earlier run. A *chain* is a base and the incremental runs that continue it.
//! - A run's *shape* is a digest of its system, filter and columns. Only runs of one shape form a chain.
//! - A *sample* is a run that `max_rows` has cut short. It belongs to no chain.
//!
//! To follow a run, start at `job` and go on to `table`, which calls the steps in order: `start` chooses the
//! window, `read` prepares the scan, `copy` writes the files, and `publish` shows them to readers. `run_store`
//! knows where the files lie, and [`format`](mod@format) what the state files hold.
//!
//! To read back, `history` finds the chain, `current` merges its runs by key, and `verify` compares them with SAP.

mod attempt;
mod bounds_file;
mod changed_keys;
mod copy;
mod current;
pub mod format;
mod history;
mod integrity;
mod job;
pub mod name;
mod publish;
mod read;
mod reader;
mod report;
mod run_store;
mod spec;
pub mod stamp;
mod start;
mod superseded;
mod table;
mod verify;
pub mod watermark;
mod writer;

pub use current::CurrentRows;
pub use job::start;
pub use read::with_sap_type;
pub use report::Report;
pub use spec::{TableSpec, stored_options};
pub use verify::{Verification, compare_with_sap, verify};
pub use writer::Writer;
