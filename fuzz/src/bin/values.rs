//! Cells of every type and form: the vector kernels against the scalar ones, and each value against its text.

#![no_main]

use std::sync::Arc;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use erpl::decode::{Column, Decoded, Form, LineDecoder, LineFormat, RowDecoder, Slot};
use erpl::runtime::cpu::Kernels;
use erpl::schema::SapType::{
    Char, Date, DecFloat, Float, Int1, Int2, Int4, Int8, LongChar, LongRaw, Numc, Packed, Raw, RawString,
    ShortString, Time, UtcLong,
};
use erpl::schema::{Field, SapType};
use erpl::wire::{LineBlock, RowBlock};

erpl_fuzz::target!();

const FORMS: [Form; 4] = [Form::Typed, Form::TimeAsText, Form::Text, Form::Key];

/// Each type with a length, its decimals, and cells as DATA and ET_DATA hold them.
const TYPES: [(SapType, u8, u8, &str); 18] = [
    (Char, 40, 0, "ACME\n\n Müller\n中文 😀\n0123456789012345678901234567890123456789"),
    (Numc, 10, 0, "0000004711\n\n12AB"),
    (LongChar, 200, 0, "a long text"),
    (ShortString, 20, 0, "short "),
    (SapType::String, 0, 0, "any text "),
    (Packed, 13, 2, "         1.50 \n     1234.56-\n*234567890.12\n1.234,50-\n1,234.50\n1 234,50\n0"),
    (Int1, 3, 0, "255\n  7"),
    (Int2, 5, 0, "32767\n  12-\n*2768"),
    (Int4, 10, 0, "2147483647\n       12-\n2.147.483.648-"),
    (Int8, 19, 0, "9223372036854775807\n12-\n-9,223,372,036,854,775,808"),
    (Float, 24, 16, " 1.5000000000000000E+00\n-2,2250738585072014E-308"),
    (Date, 8, 0, "20240229\n00000000\n\n99991231\n20230229"),
    (Time, 6, 0, "235959\n240000\n\n12:30:00\n01:02:03 PM"),
    (UtcLong, 27, 0, "2026-01-02 03:04:05.1234567\n2026-01-02T03:04:05,1234567\n\n2026-01-02 03"),
    (Raw, 16, 0, "0123456789ABCDEF\n0123456789ABCDEF0123456789ABCDEF"),
    (LongRaw, 40, 0, "00FF"),
    (RawString, 0, 0, "0123456789ABCDEF0123456789ABCDEF0123456789ABCDEF0123456789ABCDEF00"),
    (DecFloat, 34, 0, "1.5\n-1,234.5E+10\n1.234,50-"),
];

/// An input is nine bytes that choose the type and the row layout, followed by one cell on each line.
fn check(input: &[u8]) -> bool {
    let Some((shape, cells)) = input.split_first_chunk::<9>() else { return false };
    let [kind, form, length, decimals, slot, offset, slack, rows, mark] = shape.map(usize::from);
    let field = Field::new("F", TYPES[kind % TYPES.len()].0, length, decimals);
    let column = Column { field: Arc::new(field), form: FORMS[form % FORMS.len()] };
    let lines: Vec<_> = cells.split(|&byte| byte == b'\n').take(16).collect();

    let cells: Vec<_> = lines.iter().map(|line| cell(line, slot)).collect();
    // Only a few inputs need more rows than a kernel takes at a time.
    let rows = cells.len() + rows.saturating_sub(200);
    let cells: Vec<_> = cells.iter().cycle().take(rows).map(Vec::as_slice).collect();
    let scalar = from_data(&column, &cells, Kernels::Scalar, (0, 0, rows));
    let fastest =
        from_data(&column, &cells, Kernels::fastest(), (offset % 40, slack % 80, rows - mark % rows));
    assert_eq!((&scalar.array, &scalar.flaws), (&fastest.array, &fastest.flaws));
    let texts = cells.iter().take(lines.len()).map(|cell| String::from_utf16(cell).ok());
    compare(&column, &fastest, rows, texts);

    let mark = [None, Some('.'), Some(',')][mark % 3];
    let lines: Vec<_> = lines.iter().cycle().take(rows).copied().collect();
    let scalar = from_et_data(&column, &lines, mark, Kernels::Scalar, (0, 0));
    let fastest = from_et_data(&column, &lines, mark, Kernels::fastest(), (offset % 70, slack % 80));
    assert_eq!((&scalar.array, &scalar.flaws), (&fastest.array, &fastest.flaws));
    let texts = lines.iter().take(16).map(|line| str::from_utf8(line).ok().map(str::to_owned));
    compare(&column, &fastest, rows, texts);
    true
}

/// A line as `length` code units. Bytes that are not UTF-8 become halves of surrogate pairs.
fn cell(line: &[u8], length: usize) -> Vec<u16> {
    let units = line.utf8_chunks().flat_map(|chunk| {
        let halves = chunk.invalid().iter().map(|&byte| 0xd800 | u16::from(byte) << 4 & 0x7ff);
        chunk.valid().encode_utf16().chain(halves)
    });
    units.chain(std::iter::repeat(0x20)).take(length).collect()
}

/// Decodes the cells as DATA. Each stands at `offset` in a row that is filled with digits. The rows come in blocks
/// of `rows`, and each block ends `slack` bytes before its allocation does.
fn from_data(
    column: &Column,
    cells: &[&[u16]],
    kernels: Kernels,
    (offset, slack, rows): (usize, usize, usize),
) -> Decoded {
    let slot = Slot { offset, length: cells[0].len() };
    let width = (2 * (offset + slot.length) + slack % 5).max(1);
    let mut decoder = RowDecoder::with_kernels(&[(column.clone(), slot)], slack, kernels);
    for block in cells.chunks(rows) {
        let mut bytes = b"7\0".repeat(block.len() * width / 2 + slack);
        bytes.resize(block.len() * width + slack, b'7');
        for (row, cell) in bytes.chunks_mut(width).zip(block) {
            let places = row[2 * offset..].as_chunks_mut().0;
            places.iter_mut().zip(*cell).for_each(|(place, unit)| *place = unit.to_le_bytes());
        }
        decoder.push(RowBlock { bytes: &bytes.into_boxed_slice(), width, rows: block.len() });
    }
    decoder.finish().unwrap().remove(0)
}

/// Decodes the parts as ET_DATA. Each has `before` empty parts before it, and `slack` delimiters follow the last line.
fn from_et_data(
    column: &Column,
    parts: &[&[u8]],
    decimal_mark: Option<char>,
    kernels: Kernels,
    (before, slack): (usize, usize),
) -> Decoded {
    let (mut bytes, mut lines) = (Vec::new(), Vec::new());
    for part in parts {
        let start = bytes.len();
        bytes.extend([&b"\n".repeat(before), *part, b"\n7"].concat());
        lines.push(start..bytes.len());
    }
    bytes.extend(b"\n".repeat(slack));
    let format = LineFormat { parts: before + 2, delimiter: '\n', decimal_mark };
    let mut decoder = LineDecoder::with_kernels(&[(column.clone(), before)], format, slack, kernels);
    decoder.push(LineBlock { bytes: &bytes.into_boxed_slice(), lines: &lines }).unwrap();
    decoder.finish().unwrap().remove(0)
}

/// Checks that each value without a flaw agrees with the text it came from. A text is `None` if it is not Unicode.
fn compare(
    column: &Column,
    Decoded { array, flaws }: &Decoded,
    rows: usize,
    texts: impl Iterator<Item = Option<String>>,
) {
    array.to_data().validate_full().unwrap();
    assert_eq!((array.len(), array.data_type()), (rows, &column.data_type()));
    assert!(flaws.is_sorted_by(|one, next| one.row < next.row) && flaws.iter().all(|flaw| flaw.row < rows));
    if column.form == Form::Key {
        return assert!(flaws.is_empty() && array.null_count() == 0);
    }
    for (row, text) in texts.enumerate() {
        let is_flawed = flaws.iter().any(|flaw| flaw.row == row);
        let Some(text) = text.filter(|_| !is_flawed) else { continue };
        let digits: String = text.chars().filter(char::is_ascii_digit).collect();
        let number = |value: i128| {
            assert_eq!(
                value.unsigned_abs().to_string().trim_matches('0'),
                digits.trim_matches('0'),
                "{text:?}"
            );
            assert!(value == 0 || (value < 0) == text.contains('-'), "{text:?}");
        };
        match column.field.sap_type {
            _ if array.is_null(row) => assert!(digits.trim_matches('0').is_empty(), "{text:?} is null"),
            Char | Numc | LongChar | ShortString | SapType::String => {
                assert_eq!(
                    array.as_string::<i32>().value(row).trim_end_matches(' '),
                    text.trim_end_matches(' ')
                );
            }
            _ if array.as_string_opt::<i32>().is_some() => {}
            Packed => number(array.as_primitive::<Decimal128Type>().value(row)),
            Int1 | Int2 => number(array.as_primitive::<Int16Type>().value(row).into()),
            Int4 => number(array.as_primitive::<Int32Type>().value(row).into()),
            Int8 => number(array.as_primitive::<Int64Type>().value(row).into()),
            Float => assert!(array.as_primitive::<Float64Type>().value(row).is_finite(), "{text:?}"),
            Date => {
                let date = array.as_primitive::<Date32Type>().value_as_date(row).unwrap();
                assert_eq!(date.format("%Y%m%d").to_string(), digits);
            }
            Time => {
                let time = array.as_primitive::<Time64MicrosecondType>().value_as_time(row).unwrap();
                let format = if text.contains(['M', 'm']) { "%M%S" } else { "%H%M%S" };
                assert!(digits.ends_with(&time.format(format).to_string()), "{text:?} is {time}");
            }
            UtcLong => {
                let moment = array.as_primitive::<TimestampMicrosecondType>().value_as_datetime(row).unwrap();
                assert!(digits.contains(&moment.format("%M%S%6f").to_string()), "{text:?} is {moment}");
            }
            Raw | LongRaw | RawString => {
                let bytes = array.as_binary::<i32>().value(row);
                let hex: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
                assert_eq!(hex, text.trim_matches(' ').to_uppercase());
            }
            DecFloat => unreachable!("a DECFLOAT is text"),
        }
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (kind, (_, length, decimals, cells)) in (0..).zip(TYPES) {
        let slot = length.max(cells.lines().next().unwrap().len() as u8);
        for (form, rows) in [(0, 0), (0, 255), (1, 0), (2, 0), (3, 0)] {
            seeds.push([&[kind, form, length, decimals, slot, 3, 64, rows, 0], cells.as_bytes()].concat());
        }
    }
    seeds
}
