//! A user's value, converted without loss to the text that its column stores.

use std::ops::RangeInclusive;

use crate::schema::{Field, SapType};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

/// A value in a filter. It keeps the kind that the user gave it, because that matters: the number 1 has lost its
/// leading zeros, and the text `"1"` has not.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Value {
    Null,
    Text(String),
    /// A number in plain decimal notation.
    Number(String),
    /// As `Number`, from a float that may have lost digits.
    Rounded(String),
    /// `YYYYMMDD`.
    Date(String),
    /// `HHMMSS`.
    Time(String),
    /// `YYYY-MM-DD HH:MM:SS.ffffff`, in UTC.
    Instant(String),
    /// In hexadecimal.
    Bytes(String),
}

pub fn is_text(field: &Field) -> bool {
    matches!(field.sap_type, SapType::Char | SapType::ShortString)
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_date(text: &str) -> bool {
    text.len() == 8
        && is_digits(text)
        && !text.starts_with("0000")
        && NaiveDate::parse_from_str(text, "%Y%m%d").is_ok()
}

pub fn is_time(text: &str) -> bool {
    text.len() == 6
        && is_digits(text)
        && &text[4..] < "60"
        && NaiveTime::parse_from_str(text, "%H%M%S").is_ok()
}

impl Value {
    /// The value that a text in the decoder's `Form::Key` stands for.
    pub fn of_key(field: &Field, text: String) -> Self {
        match field.sap_type {
            SapType::Raw => Self::Bytes(text),
            number if number.is_fixed_point() => Self::Number(text),
            _ => Self::Text(text),
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Null => "None",
            Self::Text(text)
            | Self::Number(text)
            | Self::Rounded(text)
            | Self::Date(text)
            | Self::Time(text)
            | Self::Instant(text)
            | Self::Bytes(text) => text,
        }
    }

    /// The text that the column stores for this value. `None` if the column cannot hold it, and [`accepted_values`]
    /// then says what it can hold.
    pub fn stored(&self, field: &Field) -> Option<String> {
        if let Some(range) = integers(field.sap_type) {
            return self.integer(range);
        }
        match field.sap_type {
            SapType::Numc => self.digits(field),
            SapType::Date => self.date(),
            SapType::Time => self.time(),
            SapType::UtcLong => self.instant(),
            SapType::Packed => self.packed(field),
            SapType::Float | SapType::DecFloat => self.float(field),
            SapType::Raw => self.bytes(field.length),
            SapType::ShortString if self.text().ends_with(' ') => None,
            _ => self.characters(field.length),
        }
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
        let text = text.replacen('T', " ", 1);
        let moment = NaiveDateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f")
            .or_else(|_| DateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f%#z").map(|it| it.naive_utc()))
            .ok()?;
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
        let Field { length, decimals, .. } = *field;
        // TIMESTAMP and TIMESTAMPL are packed numbers whose digits are YYYYMMDDhhmmss in UTC.
        let is_stamp = matches!((length, decimals), (15, 0) | (21, 7));
        match (self, is_stamp.then(|| self.moment()).flatten()) {
            (_, Some(moment)) => decimal(&moment.format("%Y%m%d%H%M%S%.9f").to_string(), length, decimals),
            (Self::Number(text) | Self::Text(text), _) => decimal(text, length, decimals),
            _ => None,
        }
    }

    fn integer(&self, range: RangeInclusive<i64>) -> Option<String> {
        let (Self::Number(text) | Self::Text(text)) = self else { return None };
        decimal(text, 19, 0).filter(|text| text.parse().is_ok_and(|number| range.contains(&number)))
    }

    /// Gives each number one canonical text, so that a list holds no number twice.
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
        let plain = plain_decimal(text)?;
        let digits = plain.replace(['-', '.'], "").trim_matches('0').len();
        (digits <= if field.datatype.starts_with("D16") { 16 } else { 34 }).then_some(plain)
    }

    fn bytes(&self, length: usize) -> Option<String> {
        let (Self::Bytes(hex) | Self::Text(hex)) = self else { return None };
        (hex.len() == 2 * length && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| hex.to_uppercase())
    }
}

/// Completes "the column takes ...".
pub fn accepted_values(field: &Field) -> String {
    if let Some(range) = integers(field.sap_type) {
        return format!("a whole number from {} to {}", range.start(), range.end());
    }
    let Field { length, decimals, .. } = field;
    match field.sap_type {
        SapType::Numc => format!("at most {length} digits"),
        SapType::Date => "a real date, as datetime.date or YYYYMMDD".to_owned(),
        SapType::Time => "a time in whole seconds, as datetime.time or HHMMSS".to_owned(),
        SapType::UtcLong => "a datetime with a time zone, or YYYY-MM-DD HH:MM:SS in UTC".to_owned(),
        SapType::Packed => format!("a number of at most {length} digits, {decimals} of them decimals"),
        SapType::Float | SapType::DecFloat => "a finite number".to_owned(),
        SapType::Raw => format!("exactly {length} bytes"),
        SapType::ShortString => format!("a text of at most {length} characters that does not end in a blank"),
        _ => format!("a text of at most {length} characters"),
    }
}

fn integers(sap_type: SapType) -> Option<RangeInclusive<i64>> {
    match sap_type {
        SapType::Int1 => Some(0..=255),
        SapType::Int2 => Some(i16::MIN.into()..=i16::MAX.into()),
        SapType::Int4 => Some(i32::MIN.into()..=i32::MAX.into()),
        SapType::Int8 => Some(i64::MIN..=i64::MAX),
        _ => None,
    }
}

fn without_separators(text: &str, separator: char, places: [usize; 2]) -> String {
    let found: Vec<_> = text.match_indices(separator).map(|(at, _)| at).collect();
    if found == places { text.replace(separator, "") } else { text.to_owned() }
}

/// A DECFLOAT without an exponent and without trailing zeros, if a literal can hold that.
pub fn plain_decimal(text: &str) -> Option<String> {
    let (mantissa, exponent) = text.split_once(['E', 'e']).unwrap_or((text, "0"));
    let mut digits = decimal(mantissa, 68, 34)?.replace('.', "");
    let sign = if digits.starts_with('-') { digits.remove(0) } else { '+' };
    let zeros = "0".repeat(i8::MAX as usize + 1);
    let point = (zeros.len() + digits.len() - 34).checked_add_signed(exponent.parse::<i8>().ok()?.into())?;
    let padded = format!("{zeros}{digits}{zeros}");
    let plain = decimal(&format!("{sign}{}.{}", &padded[..point], &padded[point..]), 68, 34)?;
    Some(plain.trim_end_matches('0').trim_end_matches('.').to_owned())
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
