//! Tables, fields and types, and what this system's read function can do.

mod field;

pub use field::{Field, Reference, SapType};
