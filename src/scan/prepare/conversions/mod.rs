//! Plans what becomes of a read's stored values: actual amounts, conversion exits and the texts of codes.

mod currency;
mod exits;
mod key_filters;
mod other_table;
mod planner;
mod texts;

pub use planner::Conversions;
