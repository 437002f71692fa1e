//! One value as text. DATA is an ABAP assignment to a field of fixed width, and ET_DATA mostly a WRITE in the
//! user's format. Both lose what SAP loses.

use super::numbers::{Digits, decfloat_within, scientific, user_decfloat};
use crate::simulator::Generation;
use crate::simulator::data::{Cell, Column, Kind, utc_timestamp};
use crate::simulator::users::NumberFormat;

/// ET_DATA passes RAW through a buffer of this many characters.
const RAW_BUFFER: usize = 255;

/// Writes a value into its slot in a row of DATA. The slot must be blank.
#[inline]
pub fn into_slot(cell: Cell, column: &Column, generation: Generation, slot: &mut [u16]) {
    match (cell, column.kind) {
        (Cell::Text(text), Kind::DecFloat) => {
            right(decfloat_within(&String::from_utf16_lossy(text), slot.len()).as_bytes(), slot);
        }
        (Cell::Text(text), _) => slot.iter_mut().zip(text).for_each(|(to, from)| *to = *from),
        (Cell::Number(ticks), Kind::UtcLong) => left(utc(ticks, b'.').bytes(), slot),
        (Cell::Number(number), Kind::Packed) if generation == Generation::Early => {
            // Without a data element, the early function casts to a number that has no decimals.
            let decimals = if column.data_element.is_empty() { 0 } else { column.decimals };
            left(Digits::new(number, decimals, b'.', None).signed().iter().copied(), slot);
        }
        (Cell::Number(number), _) => {
            let (digits, width) = (Digits::new(number, column.decimals, b'.', None), slot.len());
            let text = digits.signed();
            // The last character is reserved for the sign, unless a positive number needs it for a digit.
            let end = if number >= 0 && text.len() < width { width - 1 } else { width };
            right(text, &mut slot[..end]);
        }
        (Cell::Float(float), _) => right(scientific(float, slot.len()).as_bytes(), slot),
        (Cell::Bytes(bytes), _) => left(bytes.iter().flat_map(|&byte| hex(byte)), slot),
        (Cell::Null, _) => {}
    }
}

/// Appends a value to a line of ET_DATA, as UTF-8 in which half a surrogate pair stands as three bytes of its own.
#[inline]
pub fn onto_line(
    cell: Cell,
    column: &Column,
    generation: Generation,
    format: NumberFormat,
    line: &mut Vec<u8>,
) {
    let cell = if column.conversion_exit.is_empty() { cell } else { through_exit(cell, column.kind) };
    match (cell, column.kind) {
        (Cell::Text(text), Kind::DecFloat) => {
            line.extend(user_decfloat(&String::from_utf16_lossy(text), format).bytes())
        }
        (Cell::Text(text), _) => push_text(text, line),
        (Cell::Number(ticks), Kind::UtcLong) => line.extend(utc(ticks, format.decimal).bytes()),
        (Cell::Number(number), Kind::Packed) if generation == Generation::Late => {
            line.extend(Digits::new(number, column.decimals, b'.', None).signed());
        }
        // The early function passes no count of decimals here, so its packed numbers look like integers.
        (Cell::Number(number), _) => line.extend(Digits::new(number, 0, 0, Some(format.thousands)).signed()),
        (Cell::Float(float), _) => {
            let text = scientific(float, usize::MAX);
            line.extend(text.bytes().map(|byte| if byte == b'.' { format.decimal } else { byte }));
        }
        (Cell::Bytes(bytes), kind) => {
            let start = line.len();
            line.resize(start + 2 * bytes.len(), 0);
            line[start..].as_chunks_mut().0.iter_mut().zip(bytes).for_each(|(pair, &byte)| *pair = hex(byte));
            if kind == Kind::Raw {
                line.truncate(start + RAW_BUFFER);
            }
        }
        (Cell::Null, _) => {}
    }
}

/// ET_DATA writes INT4, FLTP and UTCLONG through their data element, which runs its conversion exit. A real exit
/// can do anything, so each type gets one example: seconds become minutes, a float is rounded to three decimals,
/// and a time stamp moves to local time.
fn through_exit(cell: Cell, kind: Kind) -> Cell {
    const TICKS_PER_HOUR: i128 = 3600 * 10_000_000;
    match (cell, kind) {
        (Cell::Number(seconds), Kind::Integer(4)) => Cell::Number(seconds / 60),
        (Cell::Float(float), _) => Cell::Float(format!("{float:.3}").parse().unwrap_or(float)),
        (Cell::Number(ticks), Kind::UtcLong) if utc_timestamp(ticks).is_some() => {
            Cell::Number(ticks + TICKS_PER_HOUR)
        }
        _ => cell,
    }
}

/// Aligns a text left. What does not fit is cut on the right, unmarked.
fn left(text: impl Iterator<Item = u8>, slot: &mut [u16]) {
    slot.iter_mut().zip(text).for_each(|(to, from)| *to = from.into());
}

/// Aligns a text right. What does not fit is cut on the left, and marked with an asterisk.
fn right(text: &[u8], slot: &mut [u16]) {
    slot.iter_mut().rev().zip(text.iter().rev()).for_each(|(to, &from)| *to = from.into());
    if text.len() > slot.len() {
        slot[0] = b'*'.into();
    }
}

#[inline]
fn hex(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 0xf].map(|digit| digit + if digit < 10 { b'0' } else { b'A' - 10 })
}

fn utc(ticks: i128, decimal: u8) -> String {
    utc_timestamp(ticks).map_or_else(String::new, |timestamp| {
        let fraction = timestamp.and_utc().timestamp_subsec_nanos() / 100;
        format!("{}{}{fraction:07}", timestamp.format("%Y-%m-%d %H:%M:%S"), char::from(decimal))
    })
}

fn push_text(text: &[u16], line: &mut Vec<u8>) {
    if text.iter().fold(0, |all, unit| all | unit) < 0x80 {
        return line.extend(text.iter().map(|&unit| unit as u8));
    }
    for character in char::decode_utf16(text.iter().copied()) {
        match character.map_err(|half| half.unpaired_surrogate()) {
            Ok(character) => line.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            Err(half) => line.extend([0xed, 0x80 | (half >> 6 & 0x3f) as u8, 0x80 | (half & 0x3f) as u8]),
        }
    }
}
