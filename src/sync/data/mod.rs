//! The Parquet files of a copy. They never change: removing a row means writing its file again without it.

mod digest;
mod reader;
mod rewrite;
mod survivors;
mod writer;

pub use digest::digests;
pub use reader::{Batch, Layout};
pub use rewrite::remove_rows;
pub use survivors::{carry_over, drop_returned};
pub use writer::FileWriter;
