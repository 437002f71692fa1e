//! A business day: what the demo company's users write to its tables between two nights.
//!
//! A day starts from the stored rows, and makes each new document as a copy of an old one. Every update leaves a
//! stamp or a change document. Archiving leaves neither.

mod accounting;
mod business;
mod draft;
mod master_data;
mod orders;
mod purchasing;
mod row;
mod sales;
mod workday;

pub use business::Business;
pub use draft::RowCounts;
pub use orders::{NewItem, NewOrder, find_rows};
