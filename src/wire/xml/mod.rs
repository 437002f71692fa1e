//! ET_DATA: a table of strings, as the XML in which deep values travel.
//!
//! This is not XML that a general parser accepts: SAP escapes control characters and halves of surrogate
//! pairs by number, and sends other bytes unchecked.

mod read;
mod write;

pub use read::LineReader;
pub use write::LineWriter;
