//! Finds tables by name or description in SAP's own lists of them, DD02L and DD02T.

mod search;
mod suggest;

pub use search::{FoundTable, search_tables};
pub use suggest::describe;
