//! Stored values as Arrow columns, in the types that a read returns. Nothing here is rendered as text first, so a
//! test can use these columns as the expected result of a read.

use std::sync::Arc;

use arrow_array::builder::{BinaryBuilder, StringBuilder};
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int16Type, Int32Type, Int64Type, Time64MicrosecondType,
    TimestampMicrosecondType,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray, RecordBatch};
use arrow_schema::ArrowError;
use chrono::NaiveDate;

use super::{Cell, Column, Kind, Scratch, Table, utc_timestamp};

const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;

/// These columns of these rows. A date or time that cannot exist is null.
pub fn to_arrow(table: &Table, columns: &[usize], rows: &[usize]) -> Result<RecordBatch, ArrowError> {
    let arrays = columns.iter().map(|&index| {
        let column = &table.definition.columns[index];
        Ok((&column.name, Cells { table, column, index, rows }.array()?, true))
    });
    RecordBatch::try_from_iter_with_nullable(arrays.collect::<Result<Vec<_>, ArrowError>>()?)
}

struct Cells<'a> {
    table: &'a Table,
    column: &'a Column,
    index: usize,
    rows: &'a [usize],
}

impl Cells<'_> {
    fn array(&self) -> Result<ArrayRef, ArrowError> {
        let Column { length, decimals, .. } = *self.column;
        Ok(match self.column.kind {
            Kind::Char | Kind::Numc | Kind::String | Kind::DecFloat | Kind::Node => self.strings(),
            Kind::Raw | Kind::RawString => self.binaries(),
            Kind::Integer(1 | 2) => Arc::new(self.map::<Int16Type>(|cell| number(cell)?.try_into().ok())),
            Kind::Integer(4) => Arc::new(self.map::<Int32Type>(|cell| number(cell)?.try_into().ok())),
            Kind::Integer(_) => Arc::new(self.map::<Int64Type>(|cell| number(cell)?.try_into().ok())),
            Kind::Packed => Arc::new(
                self.map::<Decimal128Type>(number).with_precision_and_scale(length as u8, decimals as i8)?,
            ),
            Kind::Float => Arc::new(self.map::<Float64Type>(|cell| match cell {
                Cell::Float(float) => Some(float),
                _ => None,
            })),
            Kind::Date => Arc::new(self.map::<Date32Type>(date)),
            Kind::Time => Arc::new(self.map::<Time64MicrosecondType>(time)),
            Kind::UtcLong => {
                let timestamp = |cell: Cell| Some(utc_timestamp(number(cell)?)?.and_utc().timestamp_micros());
                Arc::new(self.map::<TimestampMicrosecondType>(timestamp).with_timezone("UTC"))
            }
        })
    }

    fn each(&self, mut take: impl FnMut(Cell)) {
        let mut scratch = Scratch::default();
        for &row in self.rows {
            take(self.table.cell(row, self.index, &mut scratch).or_initial(self.column));
        }
    }

    fn map<T: ArrowPrimitiveType>(&self, convert: impl Fn(Cell) -> Option<T::Native>) -> PrimitiveArray<T> {
        let mut builder = PrimitiveArray::<T>::builder(self.rows.len());
        self.each(|cell| builder.append_option(convert(cell)));
        builder.finish()
    }

    fn strings(&self) -> ArrayRef {
        let (mut builder, mut value) = (StringBuilder::with_capacity(self.rows.len(), 0), String::new());
        self.each(|cell| {
            value.clear();
            if let Cell::Text(text) = cell {
                let characters = char::decode_utf16(text.iter().copied());
                value.extend(characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)));
            }
            builder.append_value(&value);
        });
        Arc::new(builder.finish())
    }

    fn binaries(&self) -> ArrayRef {
        let mut builder = BinaryBuilder::with_capacity(self.rows.len(), 0);
        self.each(|cell| builder.append_value(if let Cell::Bytes(bytes) = cell { bytes } else { &[] }));
        Arc::new(builder.finish())
    }
}

fn number(cell: Cell) -> Option<i128> {
    if let Cell::Number(number) = cell { Some(number) } else { None }
}

/// The number that a text of exactly `count` digits spells.
fn digits(cell: Cell, count: usize) -> Option<u32> {
    match cell {
        Cell::Text(text) if text.len() == count => {
            text.iter().try_fold(0, |sum, &unit| Some(sum * 10 + char::from_u32(unit.into())?.to_digit(10)?))
        }
        _ => None,
    }
}

fn date(cell: Cell) -> Option<i32> {
    let digits = digits(cell, 8).filter(|&digits| digits >= 10_000)?;
    let date = NaiveDate::from_ymd_opt((digits / 10_000) as i32, digits / 100 % 100, digits % 100)?;
    Some(Date32Type::from_naive_date(date))
}

fn time(cell: Cell) -> Option<i64> {
    let digits = i64::from(digits(cell, 6)?);
    match (digits / 10_000, digits / 100 % 100, digits % 100) {
        (24, 0, 0) => Some(MICROSECONDS_PER_DAY - 1),
        (hours @ ..24, minutes @ ..60, seconds @ ..60) => {
            Some((hours * 3600 + minutes * 60 + seconds) * 1_000_000)
        }
        _ => None,
    }
}
