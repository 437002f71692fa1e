//! Compares two streams of rows as multisets: the order of rows does not matter, but how often each occurs does.
//! Equal rows from the two sides are dropped as soon as both have arrived, so streams in about the same order need
//! little memory.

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

/// Takes batches from both sides in any order, and finds the rows that only one side has.
///
/// It keeps each row until an equal one arrives from the other side. At worst that is every row of both sides.
pub struct Difference {
    schema: SchemaRef,
    converter: RowConverter,
    unmatched: MultisetDifference,
    left_rows: usize,
    right_rows: usize,
}

pub struct Comparison {
    pub left: SideSummary,
    pub right: SideSummary,
}

/// What one side of a comparison held.
pub struct SideSummary {
    pub rows: usize,
    /// How many of those rows the other side lacks. A row that is here three times and there once counts twice.
    pub unmatched: usize,
    /// The first of the unmatched rows, in sorted order.
    pub examples: RecordBatch,
}

/// Counts the unmatched rows of one side, and keeps those that sort first.
#[derive(Default)]
struct UnmatchedRows {
    count: usize,
    smallest: BinaryHeap<Box<[u8]>>,
}

impl Difference {
    /// Unmatched rows go to temporary files once they take more than `memory` bytes.
    pub fn new(schema: SchemaRef, memory: usize) -> Result<Self> {
        let types = schema.fields().iter().map(|field| SortField::new(field.data_type().clone()));
        let converter = RowConverter::new(types.collect()).map_err(incomparable)?;
        Ok(Self {
            schema,
            converter,
            unmatched: MultisetDifference::new(memory),
            left_rows: 0,
            right_rows: 0,
        })
    }

    pub fn add(&mut self, side: Side, batch: &RecordBatch) -> Result<()> {
        let (side_rows, times) = match side {
            Side::Left => (&mut self.left_rows, 1),
            Side::Right => (&mut self.right_rows, -1),
        };
        *side_rows += batch.num_rows();
        let rows = self.converter.convert_columns(batch.columns()).map_err(incomparable)?;
        rows.iter()
            .try_for_each(|row| self.unmatched.add(row.as_ref().into(), times))
            .map_err(Error::no_temporary_file)
    }

    /// `examples` is the most unmatched rows to return for each side.
    pub fn finish(self, examples: usize, cancel: &CancelToken) -> Result<Comparison> {
        let Self { schema, converter, unmatched, left_rows, right_rows } = self;
        let (mut left, mut right) = (UnmatchedRows::default(), UnmatchedRows::default());
        let mut note = |row: Box<[u8]>, times: i64| {
            let side = if times < 0 { &mut right } else { &mut left };
            side.add(row, times.unsigned_abs() as usize, examples);
        };
        unmatched.finish(cancel, &mut note).map_err(Error::no_temporary_file)?;
        if cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        let summary = |rows: usize, side: UnmatchedRows| -> Result<SideSummary, ArrowError> {
            let (parser, smallest) = (converter.parser(), side.smallest.into_sorted_vec());
            let columns = converter.convert_rows(smallest.iter().map(|row| parser.parse(row)))?;
            let examples = RecordBatch::try_new(schema.clone(), columns)?;
            Ok(SideSummary { rows, unmatched: side.count, examples })
        };
        Ok(Comparison {
            left: summary(left_rows, left).map_err(incomparable)?,
            right: summary(right_rows, right).map_err(incomparable)?,
        })
    }
}

impl UnmatchedRows {
    fn add(&mut self, row: Box<[u8]>, times: usize, most_kept: usize) {
        self.count += times;
        self.smallest.extend(std::iter::repeat_n(row, times.min(most_kept)));
        while self.smallest.len() > most_kept {
            self.smallest.pop();
        }
    }
}

fn incomparable(cause: ArrowError) -> Error {
    Error::config(format!(
        "These tables cannot be compared: {cause}. Cast the column to a plain type, or leave it out."
    ))
}
