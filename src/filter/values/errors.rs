//! The errors for a value that cannot be compared with its column.

use super::value::{Value, accepted_values, is_text};
use crate::error::Error;
use crate::schema::Field;

/// "The filter compares COLUMN (TYPE) with VALUE, `why`."
pub fn invalid_value(field: &Field, value: &Value, why: &str) -> Error {
    let message =
        format!("The filter compares {} ({}) with {:?}, {why}.", field.name, field.datatype, value.text());
    Error::filter(message).on_column(&field.name)
}

pub fn does_not_fit(field: &Field, value: &Value) -> Error {
    invalid_value(field, value, &format!("but that column takes {}", accepted_values(field)))
}

pub fn lost_digits(field: &Field, value: &Value) -> Error {
    let why = "which has been a float and may have lost digits. Load that column as text, as with dtype=str in \
               pandas. If Excel has saved the file, export it again with the cells formatted as text";
    invalid_value(field, value, why)
}

pub fn empty_cell(field: &Field) -> Error {
    let blank = if is_text(field) { "\"\"" } else { "0" };
    let message = format!(
        "The filter compares {} ({}) with an empty cell (None or NaN). Drop such cells, or write {blank} to find the rows \
         without a value. pandas also reads the text NA as empty, unless keep_default_na=False.",
        field.name, field.datatype
    );
    Error::filter(message).on_column(&field.name)
}
