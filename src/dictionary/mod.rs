//! What a system tells about itself: tables, fields and types, what its read function can do, and its servers.

mod field;
mod function;
mod guarantee;
mod queries;
mod selection;
mod servers;
mod table;

pub use field::{Field, Reference, SapType};
pub use function::{Generation, ReadFunction};
pub use guarantee::{ClientScope, KeyGuarantee, Uniqueness};
pub use queries::{ASK_AUTHORIZATION, COUNT_ROWS, authorization_query, may_call, row_counts};
pub use selection::{Route, RowSkips, Selected, Selection};
pub use servers::Instance;
pub use table::{Table, TableClass};

use crate::transport::{Call, Failure, Results};

/// Makes one call, with whatever retries its owner sees fit.
pub type Caller<'a> = &'a dyn Fn(&Call) -> Result<Box<dyn Results>, Failure>;
