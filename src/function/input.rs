//! A value as the caller gave it, before it meets its type.

use arrow_array::RecordBatch;
use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

/// ABAP's name for the row of a table that has no fields.
pub const TABLE_LINE: &str = "TABLE_LINE";

#[derive(Debug, Clone)]
pub enum Input {
    Null,
    Bool(bool),
    /// An integer or a decimal, as in `-12.50` or `1E+40`.
    Number(String),
    Float(f64),
    Text(String),
    /// A text from a format without bytes, such as JSON. It may stand for any bytes in hexadecimal.
    TextOrHex(String),
    Bytes(Vec<u8>),
    Date(NaiveDate),
    Time(NaiveTime),
    /// In UTC.
    Instant(NaiveDateTime),
    /// A date and time without a time zone.
    LocalTime(NaiveDateTime),
    Fields(Vec<(String, Self)>),
    Rows(Vec<Self>),
    Arrow(Vec<RecordBatch>),
    /// Something that no ABAP type takes, as a noun.
    Other(String),
}

impl Input {
    /// Says what it is, and never quotes it: a function may take a password.
    pub fn noun(&self) -> String {
        match self {
            Self::Null => "None",
            Self::Bool(_) => "True or False",
            Self::Number(_) => "a number",
            Self::Float(float) if !float.is_finite() => "NaN or infinite. Pass 0 or None for an empty one",
            Self::Float(float) if has_unsure_digits(*float) => {
                "a float of over 15 digits. Round it, or pass a Decimal"
            }
            Self::Float(_) => "a float",
            Self::Text(text) | Self::TextOrHex(text) => {
                return format!("a text of {} characters", text.encode_utf16().count());
            }
            Self::Bytes(bytes) => return format!("{} bytes", bytes.len()),
            Self::Date(_) => "a date",
            Self::Time(_) => "a time",
            Self::Instant(_) => "a datetime with a time zone",
            Self::LocalTime(_) => "a datetime without a time zone",
            Self::Fields(_) => "a dict",
            Self::Rows(_) => "a list",
            Self::Arrow(_) => "a table",
            Self::Other(noun) => noun,
        }
        .to_owned()
    }
}

/// A float is sure to keep 15 digits. One with more may not be the number that its user means.
pub fn has_unsure_digits(float: f64) -> bool {
    format!("{float:e}").bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count() > 15
}
