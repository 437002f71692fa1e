//! The Parquet files of a copy. They never change: removing a row means writing its file again without it.

mod absent;
mod digest;
mod marked;
mod reader;
mod rewrite;
mod writer;

pub use absent::{OldRows, absent_rows};
pub use digest::digests;
pub use marked::{drop_returned, keep_as_marked};
pub use reader::{Batch, Layout};
pub use rewrite::remove_rows;
pub use writer::FileWriter;
