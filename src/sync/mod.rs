//! Keeps a Delta table equal to an SAP table: inserts, updates and deletes.
//!
//! The terms, which `docs/sync.md` explains to users:
//!
//! - A *copy* is the Delta table together with erpl's state for it. A *run* makes one commit.
//! - The *index* has an *entry* for each row, and is cut into *segments* by key range.
//! - A *hint* names rows that may have changed. It never supplies a value.
//! - A *full* run reads every segment again. A copy is *made anew* if its index or its files cannot be used.
//!
//! A run only ever does one thing to a copy: it reads some rows from SAP, and replaces what the index has for them.
//! All the rest decides which rows those are. To follow a run, start at `table`. It calls `hinted` for that decision,
//! `reread` for the reading, and `commit` to change the files. `draft` holds the result in between.

mod baseline;
mod calls;
mod commit;
mod confirm;
mod counts;
mod data;
mod delta;
mod draft;
mod folder;
mod format;
mod guard;
mod hinted;
mod hints;
mod index;
mod job;
mod recheck;
mod replace;
mod report;
mod reread;
mod resume;
mod retired;
mod source;
mod spec;
mod table;
mod verify;

pub use delta::{Commit, DeltaLog, Snapshot};
pub use job::start;
pub use report::Report;
pub use spec::{Keywords, TableSpec};
pub use verify::{is_copy, verify};
