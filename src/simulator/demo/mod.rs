//! The demo tables. Their definitions follow SAP's, and their rows are invented from a seed.

mod accounting;
mod calendar;
mod change_documents;
mod code_texts;
mod customizing;
mod day;
mod generators;
mod items;
mod line_items;
mod lookup;
mod master_data;
mod names;
mod prices;
mod purchasing;
mod repository;
mod sales;
mod small;
mod tables;

pub use day::{Business, NewItem, NewOrder, RowCounts, find_rows};
pub use tables::tables;
