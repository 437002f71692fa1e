//! The stored values that a value in a filter stands for. One that could mean two things is refused.

use super::spelling::{self, Ambiguous};
use super::value::{is_date, is_digits, takes};
use super::{Value, texts};
use crate::error::{Error, Result};
use crate::schema::{Field, SapType};

/// The digits that a float, and so a spreadsheet, is sure to keep.
const FLOAT_DIGITS: usize = 15;
/// The length of a stored UTCLONG without its seventh decimal. Such a text stands for the whole microsecond.
pub const MICROSECOND: usize = "0001-01-01 00:00:00.000000".len();

/// A stored text, or `None` for the empty date, time or time stamp, which a read returns as null.
pub type Stored = Option<String>;

/// How the values of a filter are to be read.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reading {
    /// They come from a program or a read, and nobody has typed them.
    pub exact: bool,
    /// They stand in ABAP text, where an empty date is the least date and a time stamp has seven decimals.
    pub abap: bool,
}

/// `why` goes on after a comma.
pub fn refusal(field: &Field, value: &Value, why: &str) -> Error {
    let message =
        format!("The filter compares {} ({}) with {:?}, {why}.", field.name, field.datatype, value.text());
    Error::filter(message).on_column(&field.name)
}

pub fn misfit(field: &Field, value: &Value) -> Error {
    refusal(field, value, &format!("but that column takes {}", takes(field)))
}

pub fn lost_digits(field: &Field, value: &Value) -> Error {
    let why = "which has been a float and may have lost digits. Load that column as text, as with dtype=str in \
               pandas. If Excel has saved the file, export it again with the cells formatted as text";
    refusal(field, value, why)
}

pub fn empty_cell(field: &Field) -> Error {
    let blank = if texts::is_text(field) { "\"\"" } else { "0" };
    let message = format!(
        "The filter compares {} ({}) with an empty cell (None or NaN). Drop such cells, or write {blank} to find the rows \
         without a value. pandas also reads the text NA as empty, unless keep_default_na=False.",
        field.name, field.datatype
    );
    Error::filter(message).on_column(&field.name)
}

/// All that `=` finds.
pub fn meanings(field: &Field, value: &Value, reading: Reading) -> Result<Vec<Stored>> {
    if let Value::Rounded(digits) = value {
        let is_short_amount = matches!(field.datatype.as_str(), "CURR" | "QUAN")
            && digits.bytes().filter(u8::is_ascii_digit).count() <= FLOAT_DIGITS;
        if field.sap_type != SapType::Float && !is_short_amount {
            return Err(lost_digits(field, value));
        }
    }
    if texts::is_text(field) && !reading.exact {
        return Ok(texts::meanings(field, value)?.into_iter().map(Some).collect());
    }
    let stored = bound(field, value, reading)?;
    // Beside its own microsecond, it could put one row into two parts.
    if field.sap_type == SapType::UtcLong
        && !reading.abap
        && stored.as_ref().is_some_and(|it| it.len() > MICROSECOND)
    {
        let why = "but that column is read in microseconds. Leave the seventh decimal out, or write the filter as ABAP text";
        return Err(refusal(field, value, why));
    }
    Ok(vec![stored])
}

/// The one value that `<` and `>` compare with.
pub fn bound(field: &Field, value: &Value, reading: Reading) -> Result<Stored> {
    let has_null = matches!(field.sap_type, SapType::Date | SapType::Time | SapType::UtcLong);
    let plain = match value {
        Value::Null if has_null => return Ok(None),
        Value::Null => return Err(empty_cell(field)),
        Value::Rounded(_) if texts::is_text(field) || field.sap_type == SapType::Numc => {
            return Err(lost_digits(field, value));
        }
        Value::Rounded(digits) => Value::Number(digits.clone()),
        _ if texts::is_text(field) && !reading.exact => return texts::bound(field, value).map(Some),
        // A read with `as_text` returns such numbers in the user's format.
        Value::Text(text) if !reading.exact || field.sap_type.is_fixed_point() => {
            match spelling::unquoted(&spelling::visible(text)) {
                "" if has_null => return Ok(None),
                text => Value::Text(respelled(field, value, text)?),
            }
        }
        Value::Number(text) if matches!(field.sap_type, SapType::Numc | SapType::Date | SapType::Time) => {
            Value::Text(respelled(field, value, text)?)
        }
        _ => value.clone(),
    };
    let mut stored = plain.stored(field).ok_or_else(|| misfit(field, value))?;
    if let Some(why) = misunderstanding(field, value, &stored).filter(|_| !reading.exact) {
        return Err(refusal(field, value, why));
    }
    let has_seven_decimals =
        || plain.text().rsplit_once('.').is_some_and(|(_, it)| it.len() == 7 && is_digits(it));
    let is_precise = || !stored.ends_with('0') || (reading.abap && (reading.exact || has_seven_decimals()));
    if field.sap_type == SapType::UtcLong && !is_precise() {
        stored.truncate(MICROSECOND);
    }
    Ok(Some(stored).filter(|stored| field.sap_type != SapType::Date || stored != "00000000"))
}

fn respelled(field: &Field, value: &Value, text: &str) -> Result<String> {
    let ambiguous =
        |Ambiguous(one, other)| refusal(field, value, &format!("which is ambiguous. Write {one} or {other}"));
    match field.sap_type {
        SapType::Float | SapType::DecFloat => spelling::number(text).map_err(ambiguous),
        _ if spelling::is_scientific(text) => Err(lost_digits(field, value)),
        SapType::Date if spelling::whole_number(text).is_some_and(|digits| digits.len() == 5) => {
            Err(refusal(field, value, "which looks like Excel's count of days. Format those cells as dates"))
        }
        SapType::Date => spelling::date(text).map_err(ambiguous),
        SapType::Time => Ok(spelling::time(text)),
        SapType::Numc => Ok(match spelling::whole_number(text) {
            Some(digits) => format!("{:0>1}", digits.trim_start_matches('0')),
            None => text.to_owned(),
        }),
        SapType::Raw => Ok(text.trim_start_matches("0x").replace(['-', '{', '}'], "")),
        SapType::UtcLong => Ok(text.to_owned()),
        _ => spelling::number(text).map_err(ambiguous),
    }
}

/// Why a value that fits its column is still not what the user meant.
fn misunderstanding(field: &Field, value: &Value, stored: &str) -> Option<&'static str> {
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
