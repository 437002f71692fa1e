//! Finds the stored values that a value in a filter stands for.
//!
//! For `=` there can be several candidates: in a CHAR 4, the number 1 finds `1`, `01`, `001` and `0001`. For `<`
//! and `>` there must be exactly one. An ambiguous value, such as the date `01/02/2026`, is refused.

use super::errors::{does_not_fit, empty_cell, invalid_value, lost_digits};
use super::notation::{self, Ambiguous};
use super::texts;
use super::value::{Value, is_date, is_digits, is_text};
use crate::error::Result;
use crate::schema::{Exit, Field, SapType};

/// The digits that a float, and so a spreadsheet, is sure to keep.
const FLOAT_DIGITS: usize = 15;
/// The length of a stored UTCLONG without its seventh decimal. A text of this length matches all ten stored values
/// within its microsecond.
pub const MICROSECOND_LENGTH: usize = "0001-01-01 00:00:00.000000".len();

/// A stored text, or `None` for the empty date, time or time stamp, which a read returns as null.
pub type Stored = Option<String>;

/// Where the values of a filter come from, which decides how they are interpreted.
#[derive(Debug, Clone, Copy, Default)]
pub struct ValueMode {
    /// The values come from a program or a read and not from a person, so they are neither cleaned nor padded.
    pub exact: bool,
    /// The values stand in ABAP text, where an empty date sorts before all dates and a time stamp has seven
    /// decimals.
    pub abap: bool,
    /// The conversion exit that the read applies to the column.
    pub exit: Option<Exit>,
}

/// The stored values that `= value` looks for.
pub fn candidates(field: &Field, value: &Value, mode: ValueMode) -> Result<Vec<Stored>> {
    if let Value::Rounded(digits) = value {
        let is_short_amount = matches!(field.datatype.as_str(), "CURR" | "QUAN")
            && digits.bytes().filter(u8::is_ascii_digit).count() <= FLOAT_DIGITS;
        if field.sap_type != SapType::Float && !is_short_amount {
            return Err(lost_digits(field, value));
        }
    }
    if is_text(field) {
        let mut found = match mode.exact {
            true => Vec::from_iter(bound(field, value, mode)?),
            false => texts::candidates(field, value)?,
        };
        if mode.exit == Some(Exit::LeadingZeros) {
            texts::add_paddings(field, &mut found);
        }
        return Ok(found.into_iter().map(Some).collect());
    }
    let stored = bound(field, value, mode)?;
    // A list could hold both this value and the microsecond that contains it, which could put one row into two
    // parts.
    if field.sap_type == SapType::UtcLong
        && !mode.abap
        && stored.as_ref().is_some_and(|it| it.len() > MICROSECOND_LENGTH)
    {
        let why = "but that column is read in microseconds. Leave the seventh decimal out, or write the filter as ABAP text";
        return Err(invalid_value(field, value, why));
    }
    Ok(vec![stored])
}

/// The one value that `<` and `>` compare with.
pub fn bound(field: &Field, value: &Value, mode: ValueMode) -> Result<Stored> {
    let has_null = matches!(field.sap_type, SapType::Date | SapType::Time | SapType::UtcLong);
    let plain = match value {
        Value::Null if has_null => return Ok(None),
        Value::Null => return Err(empty_cell(field)),
        Value::Rounded(_) if is_text(field) || field.sap_type == SapType::Numc => {
            return Err(lost_digits(field, value));
        }
        Value::Rounded(digits) => Value::Number(digits.clone()),
        _ if is_text(field) && !mode.exact => return texts::bound(field, value).map(Some),
        // A read with `as_text` returns such numbers in the user's format.
        Value::Text(text) if !mode.exact || field.sap_type.is_fixed_point() => {
            match notation::unquoted(&notation::visible(text)) {
                "" if has_null => return Ok(None),
                text => Value::Text(normalized(field, value, text)?),
            }
        }
        Value::Number(text) if matches!(field.sap_type, SapType::Numc | SapType::Date | SapType::Time) => {
            Value::Text(normalized(field, value, text)?)
        }
        _ => value.clone(),
    };
    let mut stored = plain.stored(field).ok_or_else(|| does_not_fit(field, value))?;
    if let Some(why) = likely_mistake(field, value, &stored).filter(|_| !mode.exact) {
        return Err(invalid_value(field, value, why));
    }
    let has_seven_decimals =
        || plain.text().rsplit_once('.').is_some_and(|(_, it)| it.len() == 7 && is_digits(it));
    let is_precise = || !stored.ends_with('0') || (mode.abap && (mode.exact || has_seven_decimals()));
    if field.sap_type == SapType::UtcLong && !is_precise() {
        stored.truncate(MICROSECOND_LENGTH);
    }
    Ok(Some(stored).filter(|stored| field.sap_type != SapType::Date || stored != "00000000"))
}

/// Rewrites a text from a person's notation into the plain one for the column's type.
fn normalized(field: &Field, value: &Value, text: &str) -> Result<String> {
    let ambiguous = |Ambiguous(one, other)| {
        invalid_value(field, value, &format!("which is ambiguous. Write {one} or {other}"))
    };
    match field.sap_type {
        SapType::Float | SapType::DecFloat => notation::number(text).map_err(ambiguous),
        _ if notation::is_scientific(text) => Err(lost_digits(field, value)),
        SapType::Date if notation::whole_number(text).is_some_and(|digits| digits.len() == 5) => {
            Err(invalid_value(
                field,
                value,
                "which looks like Excel's count of days. Format those cells as dates",
            ))
        }
        SapType::Date => notation::date(text).map_err(ambiguous),
        SapType::Time => Ok(notation::time(text)),
        SapType::Numc => Ok(match notation::whole_number(text) {
            Some(digits) => format!("{:0>1}", digits.trim_start_matches('0')),
            None => text.to_owned(),
        }),
        SapType::Raw => Ok(text.trim_start_matches("0x").replace(['-', '{', '}'], "")),
        SapType::UtcLong => Ok(text.to_owned()),
        _ => notation::number(text).map_err(ambiguous),
    }
}

/// Why a value that fits its column is still not what the user meant.
fn likely_mistake(field: &Field, value: &Value, stored: &str) -> Option<&'static str> {
    let lacks_century =
        stored.starts_with("00") && !value.text().contains(stored) && stored.contains(|c| c != '0');
    let is_stamp = ["TIMESTAMP", "TZNTSTMP"].iter().any(|name| field.data_element.contains(name));
    match field.sap_type {
        SapType::Numc if lacks_century && field.datatype == "ACCP" => Some("but that column takes YYYYMM"),
        SapType::Numc if lacks_century && field.conversion_exit == "GJAHR" => {
            Some("but that column takes a year of four digits")
        }
        SapType::Packed if is_stamp && stored.split('.').next().is_some_and(is_date) => {
            Some("but that column holds time stamps. Add the time in UTC, as in YYYYMMDDHHMMSS")
        }
        _ => None,
    }
}
