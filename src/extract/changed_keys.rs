//! The keys of all rows with a recent stamp. An incremental run reads and stores them first in two cases:
//!
//! - The filter names a column outside the key. A row can then change so that it no longer meets the filter. It is
//!   in no later run, so without its key, its old version would stay current.
//! - The key may repeat. A changed row then cannot be told from the others with its key, so the run must read them
//!   all.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int16Type, Int32Type, Int64Type, Time64MicrosecondType,
    TimestampMicrosecondType,
};
use arrow_schema::DataType;

use super::format::{DataFile, RunState};
use super::name;
use super::reader::Reader;
use super::run_store::RunDir;
use super::writer::Writer;
use crate::error::{Error, Result};
use crate::filter::{Filter, Value};
use crate::runtime::CancelToken;
use crate::scan::Scan;
use crate::schema::Table;

/// The most keys to send to SAP as a filter. They take memory, and a call for about every hundred.
const MOST_LISTED: usize = 1_000_000;

/// Runs a scan of the key columns into one file. Returns the file, and the number of calls that the scan made.
pub fn store(scan: Scan, dir: &RunDir, attempt: u32, cancel: &CancelToken) -> Result<(DataFile, u64)> {
    let mut writer =
        Writer::new(dir.store(), &dir.changed_keys(), name::data_file(0, attempt), scan.schema().clone())?;
    let run = scan.start()?;
    run.drain(cancel, |batch| writer.write(&batch))?;
    Ok((writer.finish()?, run.stats().calls))
}

/// Reads the run's changed keys. The reader is empty if the run has stored none.
pub fn reader(dir: &RunDir, state: &RunState) -> Reader {
    Reader::new(dir.store(), dir.changed_keys(), state.changed_keys.as_slice(), Some(&state.key))
}

/// A filter for the rows that have one of the stored keys. Fails with `Kind::Filter` if there are too many.
pub fn filter(dir: &RunDir, state: &RunState, table: &Table) -> Result<Filter> {
    if state.changed_keys.as_ref().is_some_and(|file| file.rows > MOST_LISTED) {
        return Err(Error::filter(format!("More than {MOST_LISTED} rows have changed.")));
    }
    let client = usize::from(table.has_client() && state.key.first() == Some(&table.fields[0].name));
    let mut rows = Vec::new();
    for batch in reader(dir, state) {
        let batch = batch?;
        let cells = |row| batch.columns()[client..].iter().map(|column| value(column, row)).collect();
        rows.extend((0..batch.num_rows()).map(cells));
    }
    let columns = state.key[client..].to_vec();
    Ok(Filter::exact_keys(columns, rows.into()))
}

fn value(column: &dyn Array, row: usize) -> Value {
    let hex = |bytes: &[u8]| Value::Bytes(bytes.iter().map(|byte| format!("{byte:02X}")).collect());
    let value = match column.data_type() {
        _ if column.is_null(row) => None,
        DataType::Utf8 => Some(Value::Text(column.as_string::<i32>().value(row).to_owned())),
        DataType::Binary => Some(hex(column.as_binary::<i32>().value(row))),
        DataType::FixedSizeBinary(_) => Some(hex(column.as_fixed_size_binary().value(row))),
        DataType::Int16 => Some(Value::Number(column.as_primitive::<Int16Type>().value(row).to_string())),
        DataType::Int32 => Some(Value::Number(column.as_primitive::<Int32Type>().value(row).to_string())),
        DataType::Int64 => Some(Value::Number(column.as_primitive::<Int64Type>().value(row).to_string())),
        DataType::Float64 => Some(Value::Number(column.as_primitive::<Float64Type>().value(row).to_string())),
        DataType::Decimal128(..) => {
            Some(Value::Number(column.as_primitive::<Decimal128Type>().value_as_string(row)))
        }
        DataType::Date32 => column
            .as_primitive::<Date32Type>()
            .value_as_date(row)
            .map(|it| Value::Date(it.format("%Y%m%d").to_string())),
        DataType::Time64(_) => column
            .as_primitive::<Time64MicrosecondType>()
            .value_as_time(row)
            .map(|time| Value::Time(time.format("%H%M%S%.f").to_string().replace("235959.999999", "240000"))),
        _ => column
            .as_primitive_opt::<TimestampMicrosecondType>()
            .and_then(|it| it.value_as_datetime(row))
            .map(|it| Value::Instant(it.to_string())),
    };
    value.unwrap_or(Value::Null)
}
