//! Classic RFC as bytes and messages, in both directions. It opens no socket and reads no clock.

pub mod lzh;

/// A peer sent bytes that are not what the protocol allows at this point.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

/// Whole rows, end to end, each `width` bytes long.
#[derive(Debug, Clone, Copy)]
pub struct RowBlock<'a> {
    /// The rows, and after them any number of bytes that mean nothing. Vector kernels may read into those.
    pub bytes: &'a [u8],
    pub width: usize,
    pub rows: usize,
}
