//! The interface that every family of SAP types implements.

use arrow_array::ArrayRef;
use arrow_schema::ArrowError;

use crate::decode::FlawKind;
use crate::decode::cells::Cells;

/// Builds the Arrow array of one column from SAP's texts.
pub trait ValueBuilder: Send {
    /// Appends one value, given as SAP's text in UTF-8 that may be damaged.
    fn push(&mut self, text: &[u8]) -> Option<FlawKind>;

    /// The fast path for DATA. Appends leading cells that have no flaw, exactly as `push` would, and returns how
    /// many. It may stop at any cell.
    fn push_ordinary(&mut self, _cells: &Cells<'_>) -> usize {
        0
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError>;
}
