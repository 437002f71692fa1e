//! A read's result as rows of strings, for the small reads that erpl makes for itself.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int16Type, Int32Type, Int64Type};
use arrow_schema::DataType;

use super::Run;
use crate::error::Result;
use crate::runtime::CancelToken;

/// All rows of a run, in the order of arrival. A number is in plain notation.
pub fn read_texts(run: &Run, cancel: &CancelToken) -> Result<Vec<Vec<String>>> {
    let mut rows = Vec::new();
    run.drain(cancel, |batch| {
        let cells = |row| batch.columns().iter().map(|column| cell_text(column, row)).collect();
        rows.extend((0..batch.num_rows()).map(cells));
        Ok(())
    })?;
    Ok(rows)
}

pub fn cell_text(column: &ArrayRef, row: usize) -> String {
    match column.data_type() {
        DataType::Decimal128(..) => column.as_primitive::<Decimal128Type>().value_as_string(row),
        DataType::Int16 => column.as_primitive::<Int16Type>().value(row).to_string(),
        DataType::Int32 => column.as_primitive::<Int32Type>().value(row).to_string(),
        DataType::Int64 => column.as_primitive::<Int64Type>().value(row).to_string(),
        DataType::Float64 => column.as_primitive::<Float64Type>().value(row).to_string(),
        _ => column.as_string_opt::<i32>().map(|texts| texts.value(row).to_owned()).unwrap_or_default(),
    }
}
