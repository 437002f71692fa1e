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
use crate::wire::{LineBlock, RowBlock};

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

/// Decodes lines with each kind of kernel, which must agree. `slack` follows each line. `None` if they do not split.
fn decode_lines(
    columns: &[(Column, usize)],
    format: LineFormat,
    texts: &[Vec<u8>],
    slack: &[u8],
) -> Option<Vec<Decoded>> {
    let (mut bytes, mut lines) = (Vec::new(), Vec::new());
    for text in texts {
        lines.push(bytes.len()..bytes.len() + text.len());
        bytes.extend(text.iter().chain(slack));
    }
    let bytes = bytes.into_boxed_slice();
    let [scalar, fastest] = [Kernels::Scalar, Kernels::fastest()].map(|kernels| {
        let mut decoder = LineDecoder::with_kernels(columns, format, 0, kernels);
        decoder.push(LineBlock { bytes: &bytes, lines: &lines }).ok().map(|()| decoder.finish().unwrap())
    });
    let all = |decoded: &Vec<Decoded>| {
        Vec::from_iter(
            columns.iter().zip(decoded).map(|((column, _), it)| (shown(column, it), it.flaws.clone())),
        )
    };
    assert_eq!(scalar.as_ref().map(all), fastest.as_ref().map(all));
    fastest
}

/// Decodes parts that stand between digits.
fn decode_parts(column: &Column, decimal_mark: Option<char>, parts: &[&[u8]], slack: usize) -> Vec<String> {
    let format = LineFormat { parts: 3, delimiter: '\u{1}', decimal_mark };
    let lines: Vec<_> = parts.iter().map(|part| [b"7\x01", *part, b"\x017"].concat()).collect();
    shown(column, &decode_lines(&[(column.clone(), 1)], format, &lines, &vec![1; slack]).unwrap()[0])
}

fn decode_part(column: &Column, decimal_mark: Option<char>, part: &[u8]) -> String {
    decode_parts(column, decimal_mark, &[part], 64).remove(0)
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
