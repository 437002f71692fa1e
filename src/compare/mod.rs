//! Compares two streams of rows as multisets. Rows cancel as they meet, so streams that come in about the
//! same order need little memory.

mod multiset;

use std::collections::BinaryHeap;

use arrow_array::RecordBatch;
use arrow_row::{RowConverter, SortField};
use arrow_schema::{ArrowError, SchemaRef};

use crate::error::{Error, Result};
use crate::runtime::CancelToken;
use multiset::MultisetDifference;

#[derive(Clone, Copy)]
pub enum Side {
    Left,
    Right,
}

pub struct Difference {
    schema: SchemaRef,
    converter: RowConverter,
    surplus: MultisetDifference,
    rows: [usize; 2],
}

/// What one side turned out to hold.
pub struct Tally {
    pub rows: usize,
    /// The rows that the other side lacks, each as often as it is lacking.
    pub unmatched: usize,
    /// The first of those, in sorted order.
    pub examples: RecordBatch,
}

impl Difference {
    /// Rows that wait for their twin go to temporary files once they take more than `memory` bytes.
    pub fn new(schema: SchemaRef, memory: usize) -> Result<Self> {
        let types = schema.fields().iter().map(|field| SortField::new(field.data_type().clone()));
        let converter = RowConverter::new(types.collect()).map_err(incomparable)?;
        Ok(Self { schema, converter, surplus: MultisetDifference::new(memory), rows: [0; 2] })
    }

    pub fn add(&mut self, side: Side, batch: &RecordBatch) -> Result<()> {
        self.rows[side as usize] += batch.num_rows();
        let times = match side {
            Side::Left => 1,
            Side::Right => -1,
        };
        let rows = self.converter.convert_columns(batch.columns()).map_err(incomparable)?;
        rows.iter()
            .try_for_each(|row| self.surplus.add(row.as_ref().into(), times))
            .map_err(Error::no_temporary_file)
    }

    /// The left side and the right, with at most so many examples each.
    pub fn finish(self, examples: usize, cancel: &CancelToken) -> Result<[Tally; 2]> {
        let Self { schema, converter, surplus, rows } = self;
        let (mut unmatched, mut first) = ([0; 2], [BinaryHeap::new(), BinaryHeap::new()]);
        let mut note = |row: Box<[u8]>, times: i64| {
            let (side, times) = (usize::from(times < 0), times.unsigned_abs() as usize);
            unmatched[side] += times;
            first[side].extend(std::iter::repeat_n(row, times.min(examples)));
            while first[side].len() > examples {
                first[side].pop();
            }
        };
        surplus.settle(cancel, &mut note).map_err(Error::no_temporary_file)?;
        if cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        let mut tally = |side: usize| -> Result<Tally, ArrowError> {
            let (parser, first) = (converter.parser(), std::mem::take(&mut first[side]).into_sorted_vec());
            let columns = converter.convert_rows(first.iter().map(|row| parser.parse(row)))?;
            let examples = RecordBatch::try_new(schema.clone(), columns)?;
            Ok(Tally { rows: rows[side], unmatched: unmatched[side], examples })
        };
        Ok([tally(0).map_err(incomparable)?, tally(1).map_err(incomparable)?])
    }
}

fn incomparable(cause: ArrowError) -> Error {
    Error::config(format!(
        "These tables cannot be compared: {cause}. Cast the column to a plain type, or leave it out."
    ))
}
