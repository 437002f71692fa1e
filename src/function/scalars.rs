//! Which inputs each scalar type takes. One that would have to be cut, rounded or guessed at is refused.
//!
//! A text may be written as for a filter, such as `31.12.2026` or `1.234,50-`.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::input::has_unsure_digits;
use super::{Input, utclong};
use crate::filter::notation::{self, Ambiguous};
use crate::wire::abap::{DecFloat, Heap, Kind, Scalar};

/// Writes over the initial value in `slot`. The error completes a sentence whose subject is the value's path.
pub fn write(scalar: Scalar, input: &Input, slot: &mut [u8], heap: &mut Heap) -> Result<(), String> {
    let refusal = || format!("is {scalar}, and takes {}. The value is {}", accepted(scalar), input.noun());
    let is_bytes = matches!(scalar.kind, Kind::Raw | Kind::XString);
    let written = match input {
        // That is how pandas marks a missing value. For a number it may as well be the result of 0 / 0.
        Input::Float(float) if float.is_nan() && !is_number(scalar.kind) => Some(()),
        Input::Bytes(bytes) if is_bytes => scalar.put_bytes(bytes, slot, heap).ok(),
        Input::Text(hex) if scalar.kind == Kind::Raw && [0, 2 * scalar.width].contains(&hex.len()) => {
            from_hex(hex).and_then(|bytes| scalar.put_bytes(&bytes, slot, heap).ok())
        }
        Input::TextOrHex(hex) if is_bytes => {
            from_hex(hex).and_then(|bytes| scalar.put_bytes(&bytes, slot, heap).ok())
        }
        Input::Text(text) | Input::TextOrHex(text) if matches!(scalar.kind, Kind::Char | Kind::String) => {
            scalar.parse(text, slot, heap).ok()
        }
        Input::Text(text) | Input::TextOrHex(text) if !is_bytes && text.trim().is_empty() => Some(()),
        _ => {
            let plain = plain(scalar, input).map_err(|Ambiguous(one, other)| {
                format!("is a text that could mean {one} or {other}. Write one of these, or pass an object such as a Decimal")
            })?;
            plain.and_then(|text| scalar.parse(&text, slot, heap).ok())
        }
    };
    written.ok_or_else(refusal)
}

/// The input in ABAP's plain notation, if the type takes inputs of its kind.
fn plain(scalar: Scalar, input: &Input) -> Result<Option<String>, Ambiguous> {
    use Input::{Bool, Date, Float, Instant, LocalTime, Text, TextOrHex, Time};
    let is_stamp = matches!(
        (scalar.kind, scalar.length(), scalar.decimals),
        (Kind::Packed, 15, 0) | (Kind::Packed, 21, 7)
    );
    Ok(match (scalar.kind, input) {
        (Kind::Char, Bool(is_set)) if scalar.length() == 1 => Some(if *is_set { "X" } else { "" }.to_owned()),
        (Kind::Char | Kind::String | Kind::Raw | Kind::XString, _) => None,
        (Kind::Date, Date(date)) => digits_of_date(*date),
        (Kind::Date, LocalTime(moment)) if moment.time() == NaiveTime::MIN => digits_of_date(moment.date()),
        (Kind::Date, Text(text) | TextOrHex(text) | Input::Number(text)) => {
            let digits = notation::date(text.trim())?;
            let date = NaiveDate::parse_from_str(&digits, "%Y%m%d").ok().and_then(digits_of_date);
            Some(digits).filter(|digits| digits == "00000000" || date.as_ref() == Some(digits))
        }
        (Kind::Time, Time(time)) => digits_of_time(&time.format("%H:%M:%S%.f").to_string()),
        (Kind::Time, Text(text) | TextOrHex(text)) => digits_of_time(text.trim()),
        (Kind::UtcLong, Instant(moment)) => utclong::ticks(*moment).map(|ticks| ticks.to_string()),
        (Kind::UtcLong, Text(text) | TextOrHex(text)) => {
            moment(text).and_then(utclong::ticks).map(|it| it.to_string())
        }
        (Kind::Date | Kind::Time | Kind::UtcLong, _) => None,
        // TIMESTAMP and TIMESTAMPL are packed numbers whose digits are YYYYMMDDhhmmss in UTC.
        (_, Instant(moment)) if is_stamp => Some(moment.format("%Y%m%d%H%M%S%.9f").to_string()),
        (Kind::Float, Float(float)) => float.is_finite().then(|| format!("{float:?}")),
        (Kind::Float, _) => number(input)?.filter(|text| is_float(text)),
        (Kind::Packed | Kind::DecFloat16 | Kind::DecFloat34, _) => number(input)?,
        (Kind::Numc, Text(text) | TextOrHex(text)) => padded_digits(text.trim(), scalar.length()),
        (Kind::Numc, Input::Number(digits)) if is_digits(digits) => padded_digits(digits, scalar.length()),
        (kind, _) => {
            let whole = number(input)?.and_then(|text| DecFloat::parse(&text)?.scaled(0));
            whole.and_then(|it| {
                if kind == Kind::Numc {
                    padded_digits(&it.to_string(), scalar.length())
                } else {
                    Some(it.to_string())
                }
            })
        }
    })
}

fn number(input: &Input) -> Result<Option<String>, Ambiguous> {
    Ok(match input {
        Input::Number(text) => Some(text.clone()),
        Input::Float(float) => (!has_unsure_digits(*float)).then(|| format!("{float:?}")),
        Input::Text(text) | Input::TextOrHex(text) => Some(notation::number(text.trim())?),
        _ => None,
    })
}

fn is_number(kind: Kind) -> bool {
    !(kind.is_characters() || kind.is_string() || matches!(kind, Kind::Raw | Kind::UtcLong))
}

/// A fraction goes to the nearest float. A whole number must stay what it is, and no number may become 0.
fn is_float(text: &str) -> bool {
    let (Some(exact), Ok(float)) = (DecFloat::parse(text), text.parse::<f64>()) else { return false };
    let is_written_out = !text.contains(['E', 'e']);
    match exact.scaled(0) {
        Some(whole) if is_written_out || whole == 0 => float as i128 == whole,
        _ => float.is_finite() && float != 0.0,
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn padded_digits(digits: &str, length: usize) -> Option<String> {
    is_digits(digits).then(|| format!("{:0>length$}", digits.trim_start_matches('0')))
}

fn digits_of_date(date: NaiveDate) -> Option<String> {
    (1..=9999)
        .contains(&date.year())
        .then(|| format!("{:04}{:02}{:02}", date.year(), date.month(), date.day()))
}

fn digits_of_time(text: &str) -> Option<String> {
    let digits = if text == "24:00:00" { "240000".to_owned() } else { notation::time(text) };
    let is_time = NaiveTime::parse_from_str(&digits, "%H%M%S").is_ok_and(|time| time.nanosecond() == 0);
    Some(digits).filter(|digits| digits.len() == 6 && (is_time || digits == "240000"))
}

/// An ISO date and time, which is in UTC unless it names another zone.
fn moment(text: &str) -> Option<NaiveDateTime> {
    let text = text.trim().replacen('T', " ", 1).replace(',', ".");
    let zoned = chrono::DateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f%#z").map(|it| it.naive_utc());
    zoned.or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f")).ok()
}

fn from_hex(hex: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let (pairs, odd) = hex.as_bytes().as_chunks();
    let bytes = pairs.iter().map(|&[high, low]| Some((16 * digit(high)? + digit(low)?) as u8));
    bytes.collect::<Option<_>>().filter(|_| odd.is_empty())
}

/// Completes "it takes ...".
fn accepted(scalar: Scalar) -> String {
    let (length, decimals) = (scalar.length(), scalar.decimals);
    match scalar.kind {
        Kind::Char => format!("a text of at most {length} characters"),
        Kind::String => "a text".to_owned(),
        Kind::Numc => format!("at most {length} digits"),
        Kind::Date => "a real date, as datetime.date or YYYYMMDD".to_owned(),
        Kind::Time => "a time in whole seconds, as datetime.time or HHMMSS".to_owned(),
        Kind::UtcLong => "a datetime with a time zone, or YYYY-MM-DD HH:MM:SS in UTC".to_owned(),
        Kind::Raw => format!("at most {length} bytes, or {} hexadecimal digits", 2 * length),
        Kind::XString => "bytes".to_owned(),
        Kind::Packed => format!(
            "a number of at most {} digits before the point and {decimals} after it",
            length.saturating_sub(decimals)
        ),
        Kind::Int1 => "a whole number from 0 to 255".to_owned(),
        Kind::Int2 | Kind::Int4 | Kind::Int8 => {
            let limit = 1i128 << (8 * scalar.width - 1);
            format!("a whole number from -{limit} to {}", limit - 1)
        }
        Kind::Float => "a finite number that a float can hold".to_owned(),
        Kind::DecFloat16 => "a finite number of at most 16 digits".to_owned(),
        Kind::DecFloat34 => "a finite number of at most 34 digits".to_owned(),
    }
}
