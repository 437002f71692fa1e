//! The calls by which a system describes itself: its tables, its functions and its servers.
//!
//! Each function here builds a call, makes it through a [`Caller`], and parses the reply. Sessions, retries and caches
//! belong to `client`.

mod described;
mod function;
mod interface;
mod queries;
mod read_call;
mod servers;
mod table;

pub use described::call_described;
pub use function::{inspect_function, probe_generation};
pub use interface::{FUNCTION_NOT_FOUND, GET_METADATA, describe_by_field_info, describe_by_metadata};
pub use queries::{ASK_AUTHORIZATION, COUNT_ROWS, authorization_query, count_rows, exists, may_call};
pub use read_call::{FieldPlace, ReadCall, RowOutput};
pub use servers::{Instance, LIST_SERVERS, LIST_WORK_PROCESSES};
pub use table::describe_table;

use crate::transport::{Call, Failure, Results};

/// Makes one call, with whatever retries its owner sees fit.
pub type Caller<'a> = &'a dyn Fn(&Call) -> Result<Box<dyn Results>, Failure>;
