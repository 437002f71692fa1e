//! Rows held in memory, and their conversion from Arrow or text. A value that its column cannot hold is refused.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, RecordBatch};
use chrono::{NaiveDate, NaiveTime};

use super::{Cell, Column, Decimal, Definition, Kind, Scratch, Source, Value, trim_end};

pub struct Stored(Vec<StoredColumn>);

enum StoredColumn {
    /// The texts end to end, and where each ends. That takes a quarter of the memory of short values.
    Texts {
        units: Vec<u16>,
        ends: Vec<usize>,
    },
    Values(Vec<Value>),
}

impl FromIterator<Value> for StoredColumn {
    fn from_iter<Values: IntoIterator<Item = Value>>(values: Values) -> Self {
        let values = Vec::from_iter(values);
        let (mut units, mut ends) = (Vec::new(), Vec::new());
        for value in &values {
            let Value::Text(text) = value else { return Self::Values(values) };
            units.extend_from_slice(text);
            ends.push(units.len());
        }
        Self::Texts { units, ends }
    }
}

impl Source for Stored {
    fn rows(&self) -> usize {
        self.0.first().map_or(0, |column| match column {
            StoredColumn::Texts { ends, .. } => ends.len(),
            StoredColumn::Values(values) => values.len(),
        })
    }

    fn cell<'a>(&'a self, row: usize, column: usize, _: &'a mut Scratch) -> Cell<'a> {
        match &self.0[column] {
            StoredColumn::Texts { units, ends } => {
                Cell::Text(&units[row.checked_sub(1).map_or(0, |before| ends[before])..ends[row]])
            }
            StoredColumn::Values(values) => values[row].cell(),
        }
    }
}

impl Stored {
    /// Rows whose values are given as text, in SAP's internal form.
    pub fn from_texts<Row: AsRef<[Text]>, Text: AsRef<str>>(
        definition: &Definition,
        rows: &[Row],
    ) -> Result<Self, String> {
        let columns = definition.columns.iter().enumerate().map(|(index, column)| {
            rows.iter().map(|row| from_text(column, row.as_ref()[index].as_ref())).collect()
        });
        columns.collect::<Result<_, _>>().map(Self)
    }

    /// Rows whose columns are large strings, large binaries or doubles. A column that is not given is NULL.
    pub fn from_arrow(definition: &Definition, batch: &RecordBatch) -> Result<Self, String> {
        let schema = batch.schema();
        if let Some(field) = schema.fields().iter().find(|field| definition.position(field.name()).is_none())
        {
            return Err(format!("it has no column {}", field.name()));
        }
        let columns = definition.columns.iter().map(|column| {
            let array = batch.column_by_name(&column.name);
            let values = (0..batch.num_rows()).map(|row| {
                match array.filter(|array| array.is_valid(row)) {
                    Some(array) => from_array(column, array, row),
                    None if column.key && definition.enforces_key() => Err("a key cannot be null".into()),
                    None => Ok(Value::Null),
                }
                .map_err(|reason| format!("column {}, row {row}: {reason}", column.name))
            });
            values.collect()
        });
        columns.collect::<Result<_, _>>().map(Self)
    }
}

fn from_array(column: &Column, array: &dyn Array, row: usize) -> Result<Value, String> {
    if let Some(texts) = array.as_string_opt::<i64>() {
        from_text(column, texts.value(row))
    } else if let Some(binaries) = array.as_binary_opt::<i64>() {
        from_bytes(column, binaries.value(row))
    } else if let Some(floats) = array.as_primitive_opt::<Float64Type>() {
        from_text(column, &floats.value(row).to_string())
    } else {
        Err(format!("Arrow's {} has no SAP type; cast it to a string", array.data_type()))
    }
}

fn from_text(column: &Column, text: &str) -> Result<Value, String> {
    let value = match column.kind {
        _ if column.is_native_date_or_time() && !is_valid_date_or_time(column, text) => None,
        Kind::Numc if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) => {
            characters(column, &format!("{text:0>0$}", column.length).encode_utf16().collect::<Vec<_>>())
        }
        Kind::Char | Kind::Numc | Kind::Date | Kind::Time | Kind::String => {
            characters(column, &text.encode_utf16().collect::<Vec<_>>())
        }
        Kind::Packed | Kind::Integer(_) => Decimal::parse(text)
            .and_then(|number| number.scaled(column.decimals))
            .filter(|&(digits, exact)| exact && column.holds(digits))
            .map(|(digits, _)| Value::Number(digits)),
        Kind::Float => text.parse().ok().filter(|float: &f64| float.is_finite()).map(Value::Float),
        Kind::DecFloat => {
            let number = Decimal::parse(text).filter(|number| number.digit_count() <= column.length);
            number.map(|number| Value::text(&number.to_string()))
        }
        Kind::UtcLong => Value::utc(text),
        Kind::Raw | Kind::RawString | Kind::Node => None,
    };
    value.ok_or_else(|| does_not_fit(column, &format!("{:?}", text.chars().take(60).collect::<String>())))
}

/// The database checks a DATN or a TIMN, whereas nothing checks a DATS or a TIMS.
fn is_valid_date_or_time(column: &Column, text: &str) -> bool {
    text.len() == column.length
        && match column.kind {
            Kind::Date => text == "00000000" || NaiveDate::parse_from_str(text, "%Y%m%d").is_ok(),
            _ => NaiveTime::parse_from_str(text, "%H%M%S").is_ok(),
        }
}

/// Bytes in a column of characters are UTF-16LE: the one way to store half a surrogate pair.
fn from_bytes(column: &Column, bytes: &[u8]) -> Result<Value, String> {
    let value = match column.kind {
        Kind::RawString => Some(Value::Bytes(bytes.into())),
        Kind::Raw if column.is_long() => (bytes.len() <= column.length).then(|| Value::Bytes(bytes.into())),
        Kind::Raw if bytes.len() <= column.length => Some(Value::Bytes(
            bytes.iter().copied().chain(std::iter::repeat(0)).take(column.length).collect(),
        )),
        Kind::Char | Kind::Numc | Kind::Date | Kind::Time | Kind::String => match bytes.as_chunks() {
            (pairs, []) => {
                characters(column, &pairs.iter().map(|&pair| u16::from_le_bytes(pair)).collect::<Vec<_>>())
            }
            _ => None,
        },
        _ => None,
    };
    value.ok_or_else(|| does_not_fit(column, &format!("a binary value of {} bytes", bytes.len())))
}

fn characters(column: &Column, text: &[u16]) -> Option<Value> {
    let text = if column.datatype == "STRG" { text } else { trim_end(text) };
    (column.length == 0 || text.len() <= column.length).then(|| Value::Text(text.into()))
}

fn does_not_fit(column: &Column, value: &str) -> String {
    let Column { datatype, length, decimals, .. } = column;
    format!("{value} does not fit {datatype}({length},{decimals}); change the value or the column's type")
}
