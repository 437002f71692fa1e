//! Where a table's values come from.

use super::{Cell, Scratch};

/// Rows that are stored or computed.
pub trait Source: Send + Sync {
    fn rows(&self) -> usize;
    fn cell<'a>(&'a self, row: usize, column: usize, scratch: &'a mut Scratch) -> Cell<'a>;
}
