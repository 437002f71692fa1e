//! The simulated database: columns, values, tables, and their conversion to and from Arrow.

mod catalog;
mod column;
mod decimal;
mod definition;
mod dictionary;
mod export;
mod source;
mod stored;
mod table;
mod value;

pub use catalog::Catalog;
pub use column::{Column, Kind};
pub use decimal::Decimal;
pub use definition::{Definition, TableClass};
pub use dictionary::{ET_DATA_LINE_TYPE, ET_DATA_TYPE, dd40l};
pub use export::to_arrow;
pub use source::Source;
pub use stored::Stored;
pub use table::Table;
pub use value::{BLANK, Cell, Collation, Scratch, Value, trim_end, utc_timestamp};
