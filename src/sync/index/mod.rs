//! The index of a copy: for each row its key as SAP stores it, and a digest of its values, by key range.
//!
//! A run compares SAP with the index, and never with the data files. Those hold typed values, from which a stored key
//! cannot always be told, and OPTIMIZE may put their rows into any order.

mod blobs;
mod entry;
mod key;
mod segments;

pub use blobs::Blobs;
pub use entry::Entry;
pub use key::RowKey;
pub use segments::{Cut, Index, LEAST_SPAN};
