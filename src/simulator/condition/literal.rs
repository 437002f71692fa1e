//! A literal, converted to the type of the column that it is compared with.

use chrono::NaiveDate;

use super::tree::Pattern;
use super::{Dialect, Rejection};
use crate::simulator::data::{Column, Decimal, Kind, Value, trim_end};

pub fn convert(literal: &str, column: &Column, dialect: Dialect) -> Result<Value, Rejection> {
    let text = literal.trim_end_matches(' ');
    let invalid = || Rejection::Invalid {
        dump: "SAPSQL_WHERE_ILLEGAL_VALUE",
        reason: format!("'{text}' is not a valid value for {}", column.abap_type()),
    };
    let all_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let strict = dialect.modern && dialect.strict_literals;
    match column.kind {
        Kind::Numc if all_digits && !text.is_empty() => {
            let padded = format!("{:0>1$}", text.trim_start_matches('0'), column.length);
            match padded.len() - column.length {
                1.. if dialect.modern => Err(Rejection::DataLoss),
                excess => Ok(Value::text(&padded[excess..])),
            }
        }
        Kind::Numc if strict && !(text.is_empty() && column.datatype == "ACCP") => Err(invalid()),
        Kind::Date | Kind::Time if strict && (!all_digits || text.len() != column.length) => Err(invalid()),
        Kind::Date | Kind::Time if dialect.modern && text.len() > column.length => Err(invalid()),
        Kind::Date if strict && !is_date(text) => Err(Rejection::DataLoss),
        Kind::Time if strict && !is_time(text) => Err(Rejection::DataLoss),
        Kind::Char | Kind::Numc | Kind::Date | Kind::Time | Kind::String => {
            let units: Vec<u16> = text.encode_utf16().collect();
            if dialect.modern && units.len() > column.length {
                return Err(Rejection::DataLoss);
            }
            Ok(Value::Text(trim_end(&units[..units.len().min(column.length)]).into()))
        }
        Kind::Packed | Kind::Integer(_) => {
            let plain =
                Some(if text.is_empty() { "0" } else { text }).filter(|text| !text.contains(['E', 'e']));
            let number = plain.and_then(Decimal::parse).ok_or_else(invalid)?;
            match number.scaled(column.decimals) {
                Some((digits, exact)) if column.holds(digits) && (exact || !dialect.modern) => {
                    Ok(Value::Number(digits))
                }
                _ => Err(Rejection::DataLoss),
            }
        }
        Kind::Float => text
            .trim()
            .parse()
            .ok()
            .filter(|float: &f64| float.is_finite())
            .map(Value::Float)
            .ok_or_else(invalid),
        Kind::DecFloat => Decimal::parse(text).map(|_| Value::text(text)).ok_or_else(invalid),
        Kind::UtcLong => Value::utc(text).ok_or_else(invalid),
        Kind::Raw => {
            let is_hex = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'));
            if !is_hex || (dialect.modern && text.len() != 2 * column.length) {
                return Err(invalid());
            }
            let padded = format!("{text:0<0$}", 2 * column.length);
            let bytes = (0..column.length).map(|index| u8::from_str_radix(&padded[2 * index..][..2], 16));
            bytes.collect::<Result<_, _>>().map(Value::Bytes).map_err(|_| invalid())
        }
        Kind::RawString | Kind::Node => Err(invalid()),
    }
}

fn is_date(digits: &str) -> bool {
    digits == "00000000"
        || (!digits.starts_with("0000") && NaiveDate::parse_from_str(digits, "%Y%m%d").is_ok())
}

fn is_time(digits: &str) -> bool {
    &digits[..2] < "24" && &digits[2..4] < "60" && &digits[4..] < "60"
}

pub fn pattern(literal: &str, escape: Option<&str>, column: &Column) -> Result<Vec<Pattern>, Rejection> {
    let is_text = matches!(column.kind, Kind::Char | Kind::Numc | Kind::Date | Kind::Time | Kind::String);
    if !is_text || column.is_native_date_or_time() {
        return Err(Rejection::syntax(format!("LIKE cannot be used with \"{}\".", column.name)));
    }
    let escape = match escape.map(|escape| escape.encode_utf16().collect::<Vec<_>>()).as_deref() {
        None => None,
        Some(&[unit]) => Some(unit),
        Some(_) => return Err(Rejection::syntax("ESCAPE takes one character.")),
    };
    let text = literal.trim_end_matches(' ');
    if text.encode_utf16().count() > 2 * column.length {
        return Err(Rejection::DataLoss);
    }
    let (mut units, mut pattern) = (text.encode_utf16(), Vec::new());
    while let Some(unit) = units.next() {
        pattern.push(match u8::try_from(unit) {
            _ if Some(unit) == escape => Pattern::Unit(
                units.next().ok_or_else(|| Rejection::syntax("The pattern ends in its escape."))?,
            ),
            Ok(b'%') => Pattern::AnyRun,
            Ok(b'_') => Pattern::AnyOne,
            _ => Pattern::Unit(unit),
        });
    }
    Ok(pattern)
}
