//! Converts values as people type them into the texts that SAP stores. Nothing here writes a condition.
//!
//! `convert` is the way in, and `pattern` the one for LIKE. They clean a value with `notation` and `texts`, and
//! `value` checks that the result fits its column.

pub mod convert;
pub mod errors;
pub mod notation;
pub mod pattern;
pub mod scale;
pub mod texts;
pub mod value;
