//! Ways to put cells and lines through the decoders, and to read the results as plain text.

mod kernels;
mod layout;
mod numbers;
mod text;
mod times;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_schema::DataType;

use super::*;
use crate::runtime::cpu::Kernels;
use crate::schema::{Field, SapType};
use crate::wire::RowBlock;

fn column(sap_type: SapType, length: usize, decimals: usize, form: Form) -> Column {
    Column { field: Arc::new(Field::new("F", sap_type, length, decimals)), form }
}

fn typed(sap_type: SapType, length: usize, decimals: usize) -> Column {
    column(sap_type, length, decimals, Form::Typed)
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Each value as text, numbers unscaled, followed by its flaw if it has one.
fn shown(column: &Column, decoded: &Decoded) -> Vec<String> {
    let array = &decoded.array;
    assert_eq!(array.data_type(), column.arrow_field().data_type());
    array.to_data().validate_full().unwrap();
    assert!(decoded.flaws.is_sorted_by(|one, next| one.row < next.row));
    let value = |row| match array.data_type() {
        _ if array.is_null(row) => "null".to_owned(),
        DataType::Utf8 => array.as_string::<i32>().value(row).to_owned(),
        DataType::Binary => format!("{:?}", array.as_binary::<i32>().value(row)),
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().value(row).to_string(),
        DataType::Int16 => array.as_primitive::<Int16Type>().value(row).to_string(),
        DataType::Int32 => array.as_primitive::<Int32Type>().value(row).to_string(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).to_string(),
        DataType::Float64 => format!("{:e}", array.as_primitive::<Float64Type>().value(row)),
        DataType::Date32 => array.as_primitive::<Date32Type>().value(row).to_string(),
        DataType::Time64(_) => array.as_primitive::<Time64MicrosecondType>().value(row).to_string(),
        _ => array.as_primitive::<TimestampMicrosecondType>().value(row).to_string(),
    };
    let mut values: Vec<_> = (0..array.len()).map(value).collect();
    decoded.flaws.iter().for_each(|flaw| values[flaw.row] += &format!(" {:?}", flaw.kind));
    values
}

/// Decodes one slot with each kind of kernel, which must agree.
fn decode_block(column: &Column, slot: Slot, block: RowBlock<'_>) -> Vec<String> {
    let [scalar, fastest] = [Kernels::Scalar, Kernels::fastest()].map(|kernels| {
        let mut decoder = RowDecoder::with_kernels(&[(column.clone(), slot)], 0, kernels);
        decoder.push(block);
        decoder.finish().unwrap().remove(0)
    });
    assert_eq!(shown(column, &scalar), shown(column, &fastest));
    assert_eq!(scalar.flaws, fastest.flaws);
    shown(column, &fastest)
}

/// Checks cells of DATA, each in a slot of its own length between neighbours that are digits.
#[track_caller]
fn check_data(column: &Column, cases: &[(&str, &str)]) {
    for (cell, expected) in cases {
        let row = utf16(&format!("7{cell}{}", "7".repeat(40)));
        let slot = Slot { offset: 1, length: cell.encode_utf16().count() };
        let values = decode_block(column, slot, RowBlock { bytes: &row, width: row.len(), rows: 1 });
        assert_eq!(values, [*expected], "cell {cell:?}");
    }
}

fn decode_part(column: &Column, decimal_mark: Option<char>, part: &[u8]) -> String {
    let mut decoder = LineDecoder::new(&[(column.clone(), 1)], 3, '\u{1}', decimal_mark, 1, 0);
    decoder.push(&[b"7\x01", part, b"\x017"].concat());
    shown(column, &decoder.finish().unwrap().unwrap()[0]).remove(0)
}

#[track_caller]
fn check_et_data(column: &Column, decimal_mark: Option<char>, cases: &[(&str, &str)]) {
    for (part, expected) in cases {
        assert_eq!(decode_part(column, decimal_mark, part.as_bytes()), *expected, "part {part:?}");
    }
}

#[track_caller]
fn check_both(column: &Column, cases: &[(&str, &str)]) {
    check_data(column, cases);
    check_et_data(column, None, cases);
}

const INVALID: &str = "null Invalid";
const CUT: &str = "null Cut";
