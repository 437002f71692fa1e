//! Tables, fields and types, and what this system's read function can do.

mod field;
mod function;
mod selection;
mod servers;
mod table;

pub use field::{Field, Reference, SapType};
pub use function::{Generation, ReadFunction};
pub use selection::{Route, RowSkips, Selected, Selection};
pub use servers::Instance;
pub use table::{Table, TableClass};

use crate::transport::{Call, Failure, Results};

/// Makes one call, with whatever retries its owner sees fit.
pub type Caller<'a> = &'a dyn Fn(&Call) -> Result<Box<dyn Results>, Failure>;
