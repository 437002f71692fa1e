//! Where a table's values come from.

use super::{Cell, Scratch};

/// Rows that are stored in memory, or computed when they are read. A computed value is written to `scratch`.
pub trait Source: Send + Sync {
    fn rows(&self) -> usize;
    fn cell<'a>(&'a self, row: usize, column: usize, scratch: &'a mut Scratch) -> Cell<'a>;
}
