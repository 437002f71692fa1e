//! Lets one demo table take values from another, so that the two agree.

use super::generators::{Generator, text};
use crate::simulator::data::{Cell, Scratch, Table};

/// A column of characters, as it is when the system starts.
#[derive(Clone)]
pub struct Lookup {
    table: Table,
    column: usize,
}

impl Lookup {
    pub fn new(table: &Table, column: &str) -> Self {
        let column = table.definition.position(column).expect("a demo table has the column");
        Self { table: table.clone(), column }
    }

    pub fn get(&self, row: u32) -> String {
        let mut out = Vec::new();
        self.write(row, &mut out);
        String::from_utf16_lossy(&out)
    }

    fn write(&self, row: u32, out: &mut Vec<u16>) {
        let mut scratch = Scratch { text: Vec::with_capacity(40), ..Scratch::default() };
        if let Cell::Text(value) = self.table.cell(row as usize, self.column, &mut scratch) {
            out.extend(value);
        }
    }
}

/// Repeats a column of `table`. `source_row` gives the row of `table` that a row refers to.
pub fn copied(
    table: &Table,
    column: &str,
    source_row: impl Fn(u32) -> u32 + Send + Sync + 'static,
) -> Generator {
    let lookup = Lookup::new(table, column);
    text(move |draw, out| lookup.write(source_row(draw.row), out))
}
