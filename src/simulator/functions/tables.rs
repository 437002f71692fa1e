//! Reads and builds the small TABLES parameters of a call.

use crate::wire::layout::Structure;
use crate::wire::{Parameters, Table};

/// One text member of each row of an input table.
pub fn texts(input: &Parameters, table: &str, layout: &Structure, member: &str) -> Vec<String> {
    let rows = input.table(table).and_then(|table| table.to_rows().ok()).unwrap_or_default();
    rows.iter().map(|row| layout.text(row, member)).collect()
}

pub fn table_of(name: &str, layout: &Structure, rows: impl IntoIterator<Item = Vec<u8>>) -> Table {
    Table::plain(name, layout.width(2), rows.into_iter().flatten().collect())
}
