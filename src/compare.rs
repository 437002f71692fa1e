//! Compares two streams of rows as multisets. Rows cancel as they meet, so streams that come in about the
//! same order need little memory.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use arrow_array::RecordBatch;
use arrow_row::{RowConverter, SortField};
use arrow_schema::{ArrowError, SchemaRef};

pub struct Difference {
    schema: SchemaRef,
    converter: RowConverter,
    /// How many more times each row has been on the left than on the right.
    surplus: HashMap<Box<[u8]>, i64>,
}

impl Difference {
    pub fn new(schema: SchemaRef) -> Result<Self, ArrowError> {
        let converter = RowConverter::new(
            schema.fields().iter().map(|field| SortField::new(field.data_type().clone())).collect(),
        )?;
        Ok(Self { schema, converter, surplus: HashMap::new() })
    }

    pub fn add(&mut self, batch: &RecordBatch, left: bool) -> Result<(), ArrowError> {
        for row in &self.converter.convert_columns(batch.columns())? {
            match self.surplus.entry(row.as_ref().into()) {
                Entry::Occupied(seen) if *seen.get() == if left { -1 } else { 1 } => drop(seen.remove()),
                entry => *entry.or_default() += if left { 1 } else { -1 },
            }
        }
        Ok(())
    }

    /// The rows that one side has and the other lacks, each as often as it is lacking, in sorted order.
    pub fn only(&self, left: bool) -> Result<RecordBatch, ArrowError> {
        let times = |surplus: i64| usize::try_from(if left { surplus } else { -surplus }).unwrap_or(0);
        let mut rows: Vec<_> = self
            .surplus
            .iter()
            .flat_map(|(row, &surplus)| std::iter::repeat_n(row, times(surplus)))
            .collect();
        rows.sort_unstable();
        let parser = self.converter.parser();
        RecordBatch::try_new(
            self.schema.clone(),
            self.converter.convert_rows(rows.into_iter().map(|row| parser.parse(row)))?,
        )
    }
}
