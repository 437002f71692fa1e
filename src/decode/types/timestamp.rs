//! UTCLONG, in the layouts that DATA and the users' date formats give it.

use std::ops::Range;

use super::date::days_since_1970;
use super::time::{MICROSECONDS_A_DAY, microseconds};
use crate::decode::{FlawKind, unicode};

/// A letter of `PARTS` stands for a digit, `_` for a blank or a `T`, and `;` for either decimal mark. Among SAP's
/// date formats the separator tells day from month: points put the day first, slashes and dashes the month.
const LAYOUTS: [&[u8]; 7] = [
    b"YYYY-MM-DD_hh:mm:ss;fffffff",
    b"YYYYMMDDhhmmss;fffffff",
    b"DD.MM.YYYY_hh:mm:ss;fffffff",
    b"MM/DD/YYYY_hh:mm:ss;fffffff",
    b"MM-DD-YYYY_hh:mm:ss;fffffff",
    b"YYYY.MM.DD_hh:mm:ss;fffffff",
    YEAR_FIRST_WITH_SLASHES,
];
const PARTS: &[u8; 7] = b"YMDhmsf";
/// The Islamic and Iranian formats look like this one, and only their years give them away.
const YEAR_FIRST_WITH_SLASHES: &[u8] = b"YYYY/MM/DD_hh:mm:ss;fffffff";
const YEARS_OF_OTHER_CALENDARS: Range<u32> = 1200..1600;

/// Year, month, day, hour, minute, second and fraction, in the order of `PARTS`.
type Parts = [u32; 7];

/// Microseconds since 1970, without the seventh decimal. The initial value is `None`.
pub fn parse(text: &[u8]) -> Result<Option<i64>, FlawKind> {
    read(text)?.map(instant).transpose()
}

pub fn write_key(text: &[u8], out: &mut Vec<u8>) -> Result<(), FlawKind> {
    if let Some(parts @ [year, month, day, hour, minute, second, fraction]) = read(text)? {
        instant(parts)?;
        let key = format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{fraction:07}");
        out.extend_from_slice(key.as_bytes());
    }
    Ok(())
}

fn instant([year, month, day, hour, minute, second, fraction]: Parts) -> Result<i64, FlawKind> {
    let (days, time) =
        days_since_1970(year, month, day).zip(microseconds(hour, minute, second)).ok_or(FlawKind::Invalid)?;
    Ok(i64::from(days) * MICROSECONDS_A_DAY + time + i64::from(fraction / 10))
}

fn read(text: &[u8]) -> Result<Option<Parts>, FlawKind> {
    let (text, half_of_day) = match unicode::trim(text) {
        [] => return Ok(None),
        [rest @ .., b' ', b'A' | b'a', b'M' | b'm'] => (rest, Some(0)),
        [rest @ .., b' ', b'P' | b'p', b'M' | b'm'] => (rest, Some(12)),
        text => (text, None),
    };
    let found = LAYOUTS.iter().find_map(|&layout| Some((layout, read_as(layout, text)?)));
    let (layout, mut parts) = found.ok_or(FlawKind::Invalid)?;
    let [year, _, _, hour, ..] = parts;
    if text.len() < layout.len() {
        return Err(FlawKind::Cut);
    }
    if layout == YEAR_FIRST_WITH_SLASHES && YEARS_OF_OTHER_CALENDARS.contains(&year) {
        return Err(FlawKind::Invalid);
    }
    match half_of_day {
        Some(_) if hour > 12 => return Err(FlawKind::Invalid),
        Some(start) => parts[3] = start + hour % 12,
        None => {}
    }
    Ok(Some(parts).filter(|parts| *parts != [0; 7]))
}

/// The parts, if the text matches this layout or the beginning of it.
fn read_as(layout: &[u8], text: &[u8]) -> Option<Parts> {
    let mut parts = [0; 7];
    for (&expected, &byte) in layout.get(..text.len())?.iter().zip(text) {
        match (PARTS.iter().position(|&letter| letter == expected), expected, byte) {
            (Some(part), _, b'0'..=b'9') => parts[part] = 10 * parts[part] + u32::from(byte - b'0'),
            (None, b'_', b' ' | b'T') | (None, b';', b'.' | b',') => {}
            (None, b'-' | b'.' | b'/' | b':', _) if byte == expected => {}
            _ => return None,
        }
    }
    Some(parts)
}
