//! What erpl knows about a table and about a system's read function, as plain types. Nothing here calls SAP:
//! `dictionary` fills these types.

mod exit;
mod field;
mod function;
mod guarantee;
mod row_skips;
mod table;

pub use exit::Exit;
pub use field::{Field, Reference, SapType};
pub use function::{Generation, ReadFunction};
pub use guarantee::{ClientScope, KeyGuarantee, Uniqueness};
pub use row_skips::RowSkips;
pub use table::{Table, TableClass};
