//! A returned table as Arrow columns, with the types that a read gives. Inside its rows, a structure becomes a struct
//! and a table a list.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, ListArray, PrimitiveArray, RecordBatch, StringArray,
    StructArray,
};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema, TimeUnit};

use super::input::TABLE_LINE;
use super::item::{Item, Scratch};
use crate::wire::abap::{Kind, Scalar, Type, View};

/// The rows that go into one column before the next column's turn: few enough to stay in the CPU cache.
const STRIP: usize = 64;

fn data_type(type_: &Type) -> DataType {
    match type_ {
        Type::Structure(_) => DataType::Struct(fields(type_).into()),
        Type::Table(table) => DataType::List(field("item", &table.row, "")),
        Type::Scalar(scalar) => match scalar.kind {
            Kind::Char | Kind::Numc | Kind::String | Kind::DecFloat16 | Kind::DecFloat34 => DataType::Utf8,
            Kind::Raw | Kind::XString => DataType::Binary,
            Kind::Packed => {
                DataType::Decimal128(scalar.length().max(scalar.decimals) as u8, scalar.decimals as i8)
            }
            Kind::Int1 | Kind::Int2 => DataType::Int16,
            Kind::Int4 => DataType::Int32,
            Kind::Int8 => DataType::Int64,
            Kind::Float => DataType::Float64,
            Kind::Date => DataType::Date32,
            Kind::Time => DataType::Time64(TimeUnit::Microsecond),
            Kind::UtcLong => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        },
    }
}

fn field(name: &str, type_: &Type, description: &str) -> FieldRef {
    let code = match type_ {
        Type::Scalar(Scalar { kind: Kind::DecFloat16, .. }) => "D16N",
        Type::Scalar(Scalar { kind: Kind::DecFloat34, .. }) => "D34N",
        _ => "",
    };
    let facts =
        [("sap.description", description), ("sap.type", code)].into_iter().filter(|(_, it)| !it.is_empty());
    let metadata = HashMap::from_iter(facts.map(|(key, value)| (key.to_owned(), value.to_owned())));
    Arc::new(Field::new(name, data_type(type_), true).with_metadata(metadata))
}

fn fields(type_: &Type) -> Vec<FieldRef> {
    type_.fields().iter().map(|it| field(&it.name, &it.type_, &it.description)).collect()
}

pub struct TableBuilder {
    row: Type,
    rows: Column,
    scratch: Scratch,
    /// Whether any value is not in the table as SAP sent it.
    pub has_flaws: bool,
}

impl TableBuilder {
    pub fn new(row: &Type) -> Self {
        Self { row: row.clone(), rows: Column::new(row), scratch: Scratch::default(), has_flaws: false }
    }

    pub fn extend<'a>(&mut self, mut rows: impl Iterator<Item = View<'a>>) {
        let mut strip = Vec::with_capacity(STRIP);
        loop {
            strip.clear();
            strip.extend(rows.by_ref().take(STRIP));
            if strip.is_empty() {
                return;
            }
            self.has_flaws |= self.rows.extend(&strip, &mut self.scratch);
        }
    }

    pub fn finish(self) -> Result<RecordBatch, ArrowError> {
        let (fields, columns) = match self.rows {
            Column::Struct(columns) => (fields(&self.row), finish_fields(columns, &self.row)?),
            column => (vec![field(TABLE_LINE, &self.row, "")], vec![column.finish(&self.row)?]),
        };
        RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)
    }
}

enum Column {
    Scalars(Scalars),
    Struct(Vec<Self>),
    /// The length of each list, and the rows of all.
    List(Vec<usize>, Box<Self>),
}

impl Column {
    fn new(type_: &Type) -> Self {
        match type_ {
            Type::Scalar(scalar) => Self::Scalars(Scalars::new(*scalar)),
            Type::Structure(_) => {
                Self::Struct(type_.fields().iter().map(|field| Self::new(&field.type_)).collect())
            }
            Type::Table(table) => Self::List(Vec::new(), Box::new(Self::new(&table.row))),
        }
    }

    /// Returns whether any value has a flaw.
    fn extend(&mut self, values: &[View<'_>], scratch: &mut Scratch) -> bool {
        let mut has_flaws = false;
        match self {
            Self::Scalars(column) => {
                values.iter().for_each(|value| has_flaws |= column.push(*value, scratch))
            }
            Self::Struct(columns) => {
                let mut fields = Vec::with_capacity(values.len());
                for (index, column) in columns.iter_mut().enumerate() {
                    fields.clear();
                    fields.extend(values.iter().map(|value| value.field_at(index)));
                    has_flaws |= column.extend(&fields, scratch);
                }
            }
            Self::List(lengths, rows) => {
                lengths.extend(values.iter().map(|table| table.rows().len()));
                has_flaws =
                    rows.extend(&Vec::from_iter(values.iter().flat_map(|table| table.rows())), scratch);
            }
        }
        has_flaws
    }

    fn finish(self, type_: &Type) -> Result<ArrayRef, ArrowError> {
        Ok(match self {
            Self::Scalars(column) => column.finish(data_type(type_))?,
            Self::Struct(columns) => {
                Arc::new(StructArray::try_new(fields(type_).into(), finish_fields(columns, type_)?, None)?)
            }
            Self::List(lengths, rows) => {
                let row = type_.row().unwrap_or(type_);
                Arc::new(ListArray::try_new(
                    field("item", row, ""),
                    offsets(lengths)?,
                    rows.finish(row)?,
                    None,
                )?)
            }
        })
    }
}

fn finish_fields(columns: Vec<Column>, structure: &Type) -> Result<Vec<ArrayRef>, ArrowError> {
    columns.into_iter().zip(structure.fields()).map(|(column, field)| column.finish(&field.type_)).collect()
}

fn offsets(lengths: Vec<usize>) -> Result<OffsetBuffer<i32>, ArrowError> {
    let total = lengths.iter().sum();
    i32::try_from(total).map_err(|_| ArrowError::OffsetOverflowError(total))?;
    Ok(OffsetBuffer::from_lengths(lengths))
}

/// A column of scalars. It uses only those of its vectors that its type needs.
struct Scalars {
    scalar: Scalar,
    nulls: NullBufferBuilder,
    bytes: Vec<u8>,
    lengths: Vec<usize>,
    /// Integers, dates and times, and the bits of floats.
    words: Vec<i64>,
    decimals: Vec<i128>,
    text: String,
}

impl Scalars {
    fn new(scalar: Scalar) -> Self {
        let (bytes, lengths, words, decimals, text) = Default::default();
        Self { scalar, nulls: NullBufferBuilder::new(0), bytes, lengths, words, decimals, text }
    }

    #[inline]
    fn push(&mut self, value: View<'_>, scratch: &mut Scratch) -> bool {
        let (item, flaw) = Item::read(self.scalar, value, scratch);
        self.nulls.append(!matches!(item, Item::Null));
        match item {
            Item::Text(bytes) | Item::Bytes(bytes) => {
                self.bytes.extend_from_slice(bytes);
                self.lengths.push(bytes.len());
            }
            Item::DecFloat(number) => {
                self.text.clear();
                let _ = write!(self.text, "{number}");
                self.bytes.extend_from_slice(self.text.as_bytes());
                self.lengths.push(self.text.len());
            }
            Item::Int(word) | Item::Time(word) | Item::Timestamp(word) => self.words.push(word),
            Item::Date(days) => self.words.push(days.into()),
            Item::Float(float) => self.words.push(float.to_bits() as i64),
            Item::Packed(digits) => self.decimals.push(digits),
            Item::Null => match self.scalar.kind {
                Kind::Packed => self.decimals.push(0),
                Kind::Date | Kind::Time | Kind::UtcLong => self.words.push(0),
                _ => self.lengths.push(0),
            },
        }
        flaw.is_some()
    }

    fn finish(mut self, data_type: DataType) -> Result<ArrayRef, ArrowError> {
        fn array<T: ArrowPrimitiveType>(
            mut column: Scalars,
            to: DataType,
            of: impl Fn(i64) -> T::Native,
        ) -> ArrayRef {
            let values = Vec::from_iter(column.words.into_iter().map(of));
            Arc::new(PrimitiveArray::<T>::new(values.into(), column.nulls.finish()).with_data_type(to))
        }
        Ok(match data_type {
            DataType::Utf8 => Arc::new(StringArray::try_new(
                offsets(self.lengths)?,
                self.bytes.into(),
                self.nulls.finish(),
            )?),
            DataType::Binary => Arc::new(BinaryArray::try_new(
                offsets(self.lengths)?,
                self.bytes.into(),
                self.nulls.finish(),
            )?),
            DataType::Decimal128(..) => {
                let array = PrimitiveArray::<Decimal128Type>::new(self.decimals.into(), self.nulls.finish());
                Arc::new(array.with_data_type(data_type))
            }
            DataType::Int16 => array::<Int16Type>(self, data_type, |word| word as i16),
            DataType::Int32 => array::<Int32Type>(self, data_type, |word| word as i32),
            DataType::Date32 => array::<Date32Type>(self, data_type, |word| word as i32),
            DataType::Float64 => array::<Float64Type>(self, data_type, |bits| f64::from_bits(bits as u64)),
            DataType::Time64(_) => array::<Time64MicrosecondType>(self, data_type, |word| word),
            DataType::Timestamp(..) => array::<TimestampMicrosecondType>(self, data_type, |word| word),
            _ => array::<Int64Type>(self, data_type, |word| word),
        })
    }
}
