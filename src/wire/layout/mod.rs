//! Flat ABAP structures, which have only members of a fixed size: their memory layout, and the ones in our calls.

mod flat;
mod structures;

pub use flat::{Kind, Structure, Value};
pub use structures::*;
