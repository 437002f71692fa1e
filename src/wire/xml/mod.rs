//! The XML in which deep values travel. `read` and `write` stream the one table of strings that reads use, ET_DATA.
//! `decode` and `encode` take a value of any type.
//!
//! This is not XML that a general parser accepts: SAP escapes control characters and halves of surrogate
//! pairs by number, and sends other bytes unchecked.

mod decode;
mod encode;
mod escape;
mod read;
mod write;

pub use decode::decode;
pub use encode::encode;
pub use escape::{element_name, parameter_name};
pub use read::LineReader;
pub use write::LineWriter;
