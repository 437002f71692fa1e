//! The cells of a caller's Arrow table, as inputs.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, downcast_integer_array};
use arrow_schema::{DataType, Field, TimeUnit};
use chrono::NaiveDateTime;

use super::Input;

/// Unpacks a dictionary or runs once, since that would be slow for each cell.
pub fn unpacked(array: &ArrayRef) -> ArrayRef {
    let plain = match array.data_type() {
        DataType::Dictionary(_, values) => arrow_cast::cast(array, values).ok(),
        DataType::RunEndEncoded(_, values) => arrow_cast::cast(array, values.data_type()).ok(),
        _ => None,
    };
    plain.unwrap_or_else(|| array.clone())
}

pub fn cell(field: &Field, array: &dyn Array, row: usize) -> Input {
    use DataType::*;
    use TimeUnit::*;
    let unknown = || Input::Other(format!("an Arrow value of type {}", array.data_type()));
    let items =
        |field, items: ArrayRef| Input::Rows((0..items.len()).map(|row| cell(field, &items, row)).collect());
    // erpl's own tables hold a DECFLOAT as a text, in which a point never separates thousands.
    let is_decfloat =
        || field.metadata().get("sap.type").is_some_and(|it| it.starts_with("D16") || it.starts_with("D34"));
    let input = match array.data_type() {
        _ if array.is_null(row) => Some(Input::Null),
        Null => Some(Input::Null),
        Boolean => Some(Input::Bool(array.as_boolean().value(row))),
        Utf8 if is_decfloat() => Some(Input::Number(array.as_string::<i32>().value(row).into())),
        Utf8 => Some(Input::Text(array.as_string::<i32>().value(row).into())),
        LargeUtf8 => Some(Input::Text(array.as_string::<i64>().value(row).into())),
        Utf8View => Some(Input::Text(array.as_string_view().value(row).into())),
        Binary => Some(Input::Bytes(array.as_binary::<i32>().value(row).into())),
        LargeBinary => Some(Input::Bytes(array.as_binary::<i64>().value(row).into())),
        BinaryView => Some(Input::Bytes(array.as_binary_view().value(row).into())),
        FixedSizeBinary(_) => Some(Input::Bytes(array.as_fixed_size_binary().value(row).into())),
        Float64 => Some(Input::Float(array.as_primitive::<Float64Type>().value(row))),
        Float32 => Some(Input::Float(array.as_primitive::<Float32Type>().value(row).into())),
        Decimal32(..) => Some(Input::Number(array.as_primitive::<Decimal32Type>().value_as_string(row))),
        Decimal64(..) => Some(Input::Number(array.as_primitive::<Decimal64Type>().value_as_string(row))),
        Decimal128(..) => Some(Input::Number(array.as_primitive::<Decimal128Type>().value_as_string(row))),
        Decimal256(..) => Some(Input::Number(array.as_primitive::<Decimal256Type>().value_as_string(row))),
        Date32 => array.as_primitive::<Date32Type>().value_as_date(row).map(Input::Date),
        Date64 => moment::<Date64Type>(array, row).map(Input::LocalTime),
        Time32(Second) => array.as_primitive::<Time32SecondType>().value_as_time(row).map(Input::Time),
        Time32(_) => array.as_primitive::<Time32MillisecondType>().value_as_time(row).map(Input::Time),
        Time64(Microsecond) => {
            array.as_primitive::<Time64MicrosecondType>().value_as_time(row).map(Input::Time)
        }
        Time64(_) => array.as_primitive::<Time64NanosecondType>().value_as_time(row).map(Input::Time),
        Timestamp(unit, zone) => match unit {
            Second => moment::<TimestampSecondType>(array, row),
            Millisecond => moment::<TimestampMillisecondType>(array, row),
            Microsecond => moment::<TimestampMicrosecondType>(array, row),
            Nanosecond => moment::<TimestampNanosecondType>(array, row),
        }
        .map(if zone.is_some() { Input::Instant } else { Input::LocalTime }),
        Struct(fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            Some(Input::Fields(
                columns.map(|(field, column)| (field.name().clone(), cell(field, column, row))).collect(),
            ))
        }
        List(item) => Some(items(item, array.as_list::<i32>().value(row))),
        LargeList(item) => Some(items(item, array.as_list::<i64>().value(row))),
        FixedSizeList(item, _) => Some(items(item, array.as_fixed_size_list().value(row))),
        Dictionary(_, values) => {
            arrow_cast::cast(&array.slice(row, 1), values).ok().map(|one| cell(field, &one, 0))
        }
        _ => downcast_integer_array!(array => Some(Input::Number(array.value(row).to_string())), _ => None),
    };
    input.unwrap_or_else(unknown)
}

fn moment<T: ArrowTemporalType + ArrowPrimitiveType>(array: &dyn Array, row: usize) -> Option<NaiveDateTime>
where
    i64: From<T::Native>,
{
    array.as_primitive::<T>().value_as_datetime(row)
}
