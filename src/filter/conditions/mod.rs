//! Writes conditions and literals as SAP gets them.
//!
//! `literal` and `condition` are the syntax. `key` writes the conditions for key ranges. `comparison` writes those
//! for a user's filter, through `column`, which hands the work to `stored_column` or to `amounts`.

pub mod amounts;
pub mod column;
pub mod comparison;
pub mod condition;
pub mod context;
pub mod key;
pub mod limits;
pub mod literal;
pub mod operator;
pub mod stored_column;
