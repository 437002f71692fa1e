//! A user's value, converted without loss to the text that its column stores.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use serde::Deserialize;

use crate::dictionary::{Field, SapType};

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Null,
    Text(String),
    /// In plain decimal notation.
    Number(String),
    /// `YYYYMMDD`.
    Date(String),
    /// `HHMMSS`.
    Time(String),
    /// `YYYY-MM-DD HH:MM:SS.ffffff`, in UTC.
    Instant(String),
    /// In hexadecimal.
    Bytes(String),
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn is_date(text: &str) -> bool {
    text.len() == 8
        && is_digits(text)
        && !text.starts_with("0000")
        && NaiveDate::parse_from_str(text, "%Y%m%d").is_ok()
}

pub(super) fn is_time(text: &str) -> bool {
    text.len() == 6
        && is_digits(text)
        && &text[4..] < "60"
        && NaiveTime::parse_from_str(text, "%H%M%S").is_ok()
}

impl Value {
    pub(super) fn text(&self) -> &str {
        match self {
            Self::Null => "None",
            Self::Text(text)
            | Self::Number(text)
            | Self::Date(text)
            | Self::Time(text)
            | Self::Instant(text)
            | Self::Bytes(text) => text,
        }
    }

    /// The error completes "the column takes ...".
    pub fn stored(&self, field: &Field) -> Result<String, String> {
        let length = field.length;
        let (stored, takes) = match field.sap_type {
            SapType::Numc => (self.digits(field), format!("at most {length} digits")),
            SapType::Date => (self.date(), "a real date, as datetime.date or YYYYMMDD".to_owned()),
            SapType::Time => (self.time(), "a time in whole seconds, as datetime.time or HHMMSS".to_owned()),
            SapType::UtcLong => (self.instant(), "a datetime with a time zone".to_owned()),
            SapType::Packed => (
                self.packed(field),
                format!("a number of at most {length} digits, {} of them decimals", field.decimals),
            ),
            SapType::Float | SapType::DecFloat => (self.float(field), "a finite number".to_owned()),
            SapType::Raw => (self.bytes(length), format!("exactly {length} bytes")),
            SapType::Int1 => self.integer(0, 255),
            SapType::Int2 => self.integer(i16::MIN.into(), i16::MAX.into()),
            SapType::Int4 => self.integer(i32::MIN.into(), i32::MAX.into()),
            SapType::Int8 => self.integer(i64::MIN, i64::MAX),
            SapType::ShortString => (
                self.characters(length).filter(|_| !self.text().ends_with(' ')),
                format!("a text of at most {length} characters that does not end in a blank"),
            ),
            _ => (self.characters(length), format!("a text of at most {length} characters")),
        };
        stored.ok_or(takes)
    }

    fn characters(&self, length: usize) -> Option<String> {
        let (Self::Text(text) | Self::Number(text) | Self::Date(text) | Self::Time(text)) = self else {
            return None;
        };
        let text = text.trim_end_matches(' ');
        (text.encode_utf16().count() <= length).then(|| text.to_owned())
    }

    fn digits(&self, field: &Field) -> Option<String> {
        let text = self.characters(field.length)?;
        if text.is_empty() && field.datatype == "ACCP" {
            return Some(text);
        }
        is_digits(&text).then(|| format!("{text:0>width$}", width = field.length))
    }

    fn date(&self) -> Option<String> {
        let (Self::Date(text) | Self::Text(text) | Self::Number(text)) = self else { return None };
        Some(without_separators(text, '-', [4, 7])).filter(|date| is_date(date) || date == "00000000")
    }

    fn time(&self) -> Option<String> {
        let (Self::Time(text) | Self::Text(text)) = self else { return None };
        Some(without_separators(text, ':', [2, 5])).filter(|time| is_time(time) || time == "240000")
    }

    fn moment(&self) -> Option<NaiveDateTime> {
        let (Self::Instant(text) | Self::Text(text)) = self else { return None };
        let moment =
            NaiveDateTime::parse_from_str(&text.replacen('T', " ", 1), "%Y-%m-%d %H:%M:%S%.f").ok()?;
        let nanoseconds = moment.and_utc().timestamp_subsec_nanos();
        (is_date(&moment.format("%Y%m%d").to_string())
            && nanoseconds % 100 == 0
            && nanoseconds < 1_000_000_000)
            .then_some(moment)
    }

    fn instant(&self) -> Option<String> {
        let mut text = self.moment()?.format("%Y-%m-%d %H:%M:%S%.9f").to_string();
        text.truncate(text.len() - 2);
        Some(text)
    }

    fn packed(&self, field: &Field) -> Option<String> {
        match self {
            Self::Number(text) | Self::Text(text) => decimal(text, field.length, field.decimals),
            // TIMESTAMP and TIMESTAMPL are numbers that spell a moment in UTC.
            Self::Instant(_) if matches!((field.length, field.decimals), (15, 0) | (21, 7)) => {
                decimal(&self.moment()?.format("%Y%m%d%H%M%S%.9f").to_string(), field.length, field.decimals)
            }
            _ => None,
        }
    }

    fn integer(&self, least: i64, most: i64) -> (Option<String>, String) {
        let text = if let Self::Number(text) | Self::Text(text) = self { decimal(text, 19, 0) } else { None };
        let fits = |text: &String| text.parse().is_ok_and(|number: i64| (least..=most).contains(&number));
        (text.filter(fits), format!("a whole number from {least} to {most}"))
    }

    /// In one spelling for each number, so that a list holds no number twice.
    fn float(&self, field: &Field) -> Option<String> {
        let (Self::Number(text) | Self::Text(text)) = self else { return None };
        if field.sap_type == SapType::Float {
            return text
                .trim()
                .parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())
                .map(|number| format!("{:E}", number + 0.0));
        }
        let plain = decimal(text, 68, 34)?;
        let plain = plain.trim_end_matches('0').trim_end_matches('.');
        let digits = plain.replace(['-', '.'], "").trim_matches('0').len();
        (digits <= if field.datatype.starts_with("D16") { 16 } else { 34 }).then(|| plain.to_owned())
    }

    fn bytes(&self, length: usize) -> Option<String> {
        let (Self::Bytes(hex) | Self::Text(hex)) = self else { return None };
        (hex.len() == 2 * length && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| hex.to_uppercase())
    }
}

fn without_separators(text: &str, separator: char, places: [usize; 2]) -> String {
    let found: Vec<_> = text.match_indices(separator).map(|(at, _)| at).collect();
    if found == places { text.replace(separator, "") } else { text.to_owned() }
}

/// A number with exactly `scale` decimals, if it fits without rounding. The minus may follow, as in ABAP.
fn decimal(text: &str, precision: usize, scale: usize) -> Option<String> {
    let text = text.trim();
    let magnitude = text.strip_prefix('-').or_else(|| text.strip_suffix('-'));
    let digits = magnitude.or_else(|| text.strip_prefix('+')).unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if !is_digits(&format!("{whole}{fraction}")) {
        return None;
    }
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    if whole.len() + scale > precision || fraction.len() > scale {
        return None;
    }
    let sign = if magnitude.is_some() && !(whole.is_empty() && fraction.is_empty()) { "-" } else { "" };
    let point = if scale > 0 { "." } else { "" };
    Some(format!("{sign}{whole:0>1}{point}{fraction:0<scale$}"))
}
