//! Describes any function module, with all its types. `metadata` takes one call. `field_info` takes one for each type,
//! and needs only the two functions that every read needs.

mod field_info;
mod metadata;
mod parameters;

pub use field_info::describe_by_field_info;
pub use metadata::{GET_METADATA, describe_by_metadata};
pub use parameters::FUNCTION_NOT_FOUND;
