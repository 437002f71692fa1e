//! One row of a demo table, whose values are read and set by the names of their columns.

use std::sync::Arc;

use crate::simulator::data::{Cell, Definition, Scratch, Source, Table, Value};

#[derive(Clone)]
pub struct Row {
    definition: Arc<Definition>,
    values: Vec<Value>,
}

impl Row {
    /// A row in which every column has its initial value.
    pub fn initial(table: &Table) -> Self {
        let values = table.definition.columns.iter().map(|column| Cell::Null.or_initial(column).to_value());
        Self { definition: table.definition.clone(), values: values.collect() }
    }

    pub fn read(table: &Table, row: usize) -> Self {
        let mut scratch = Scratch::default();
        let values =
            (0..table.definition.columns.len()).map(|index| table.cell(row, index, &mut scratch).to_value());
        Self { definition: table.definition.clone(), values: values.collect() }
    }

    fn position(&self, column: &str) -> usize {
        self.definition.position(column).expect("a demo table has the column")
    }

    pub fn key(&self) -> Vec<String> {
        self.values[..self.definition.key_columns()].iter().map(|value| text_of(value.cell())).collect()
    }

    pub fn text(&self, column: &str) -> String {
        text_of(self.values[self.position(column)].cell())
    }

    /// The digits of a packed number, without its decimal point.
    pub fn number(&self, column: &str) -> i128 {
        if let Value::Number(number) = self.values[self.position(column)] { number } else { 0 }
    }

    pub fn with(self, column: &str, text: &str) -> Self {
        self.with_value(column, Value::text(text))
    }

    pub fn with_number(self, column: &str, number: i128) -> Self {
        self.with_value(column, Value::Number(number))
    }

    fn with_value(mut self, column: &str, value: Value) -> Self {
        let position = self.position(column);
        self.values[position] = value;
        self
    }
}

impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl Source for Vec<Row> {
    fn rows(&self) -> usize {
        self.len()
    }

    fn cell<'a>(&'a self, row: usize, column: usize, _: &'a mut Scratch) -> Cell<'a> {
        self[row].values[column].cell()
    }
}

/// The characters of a cell. NULL has none.
pub fn text_of(cell: Cell) -> String {
    if let Cell::Text(text) = cell { String::from_utf16_lossy(text) } else { String::new() }
}
