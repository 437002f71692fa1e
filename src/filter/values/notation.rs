//! Recognises how people, spreadsheets and SAP GUI write values, such as `1.234,50-` or `31.12.2026`. Nothing here
//! knows a column.
//!
//! `number`, `date` and `time` return the plain form of what they recognise. They return any other text unchanged,
//! and the check against the column refuses it later.

use chrono::{NaiveTime, Timelike};
use icu_normalizer::ComposingNormalizerBorrowed;

use super::value::{is_date, is_digits};

/// The two things that a text could mean.
pub struct Ambiguous(pub String, pub String);

/// A byte order mark in UTF-8 that was read as Latin-1.
const MISREAD_BOM: &str = "ï»¿";

pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !c.is_whitespace())
        || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// The text as a reader sees it: without invisible characters, with plain blanks inside and none around it, and
/// with each accent joined to its letter.
pub fn visible(text: &str) -> String {
    let shown = text.trim_start_matches(MISREAD_BOM).chars().filter(|&c| !is_invisible(c));
    let plain: String = shown.map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
    // East Asian keyboards type full-width digits, which only the compatibility form turns into plain ones.
    let is_wide_number = plain.trim().chars().all(|c| matches!(c, '０'..='９'));
    let form = if is_wide_number {
        ComposingNormalizerBorrowed::new_nfkc()
    } else {
        ComposingNormalizerBorrowed::new_nfc()
    };
    form.normalize(plain.trim()).into_owned()
}

/// Removes the quotes of a CSV file, and the marks in `'0001` and `="0001"` that make Excel treat a number as text.
pub fn unquoted(text: &str) -> &str {
    let inside = |(open, close)| Some(text.strip_prefix(open)?.strip_suffix(close)?.trim());
    let quotes = [("=\"", "\""), ("\"", "\""), ("'", "'"), ("'", ""), ("“", "”"), ("„", "“"), ("‘", "’")];
    quotes.into_iter().find_map(inside).filter(|inside| !inside.is_empty()).unwrap_or(text)
}

/// Upper case as in SAP: one character never becomes two, so `ß` stays.
pub fn upper(c: char) -> char {
    let mut upper = c.to_uppercase();
    upper.next().filter(|_| upper.len() == 0).unwrap_or(c)
}

/// The digits of a whole number: `1000`, or `1000.0` and `1000,00`, which have been a float. `None` for `1.000`,
/// which may mean a thousand.
pub fn whole_number(text: &str) -> Option<&str> {
    let (digits, zeros) = text.split_once(['.', ',']).unwrap_or((text, ""));
    let is_thousands = zeros.len() == 3 && digits.len() <= 3;
    (is_digits(digits) && zeros.bytes().all(|byte| byte == b'0') && !is_thousands).then_some(digits)
}

/// Whether the text looks like `4.711E+17`, which is how a spreadsheet saves a long number.
pub fn is_scientific(text: &str) -> bool {
    let Some((mantissa, exponent)) = text.split_once("E+").or_else(|| text.split_once("e+")) else {
        return false;
    };
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, "0"));
    whole.len() == 1 && [whole, fraction, exponent].into_iter().all(is_digits)
}

/// The digits of a whole number that is written in groups of three.
pub fn ungrouped(text: &str) -> Option<String> {
    let separator = text.chars().find(|c| ".,'’ ".contains(*c))?;
    let (first, rest) = text.split_once(separator)?;
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && rest.split(separator).all(|group| group.len() == 3);
    Some(text.replace(separator, "")).filter(|digits| is_grouped && is_digits(digits))
}

/// The number with a leading sign, a decimal point and no grouping: `1.234,50-` gives `-1234.50`.
pub fn number(text: &str) -> Result<String, Ambiguous> {
    let signed = text.replace('−', "-");
    let negative = signed.strip_prefix('-').or_else(|| signed.strip_suffix('-'));
    let sign = if negative.is_some() { "-" } else { "" };
    let unsigned = negative.or_else(|| signed.strip_prefix('+')).unwrap_or(&signed).trim();
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['E', 'e']).unwrap_or(unsigned.len()));
    let with_mark = |mark| {
        let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
        let whole = ungrouped(whole).filter(|_| exponent.is_empty()).unwrap_or_else(|| whole.to_owned());
        let point = if fraction.is_empty() { "" } else { "." };
        is_digits(&format!("{whole}{fraction}")).then(|| format!("{sign}{whole}{point}{fraction}{exponent}"))
    };
    match (with_mark('.'), with_mark(',')) {
        (Some(one), Some(other)) if one != other => {
            // The error suggests `1.2340` for `1.234`: with four decimals, the point cannot be a thousands
            // separator.
            let unambiguous = |it: String| if it.contains('.') { it + "0" } else { it };
            Err(Ambiguous(unambiguous(one), unambiguous(other)))
        }
        (one, other) => Ok(one.or(other).unwrap_or_else(|| text.to_owned())),
    }
}

/// The date as `YYYYMMDD`. In SAP's formats, a date with points has the day first. One with slashes or dashes can
/// have either the day or the month first.
pub fn date(text: &str) -> Result<String, Ambiguous> {
    let day = match text.split_once([' ', 'T']) {
        Some((day, clock)) if time(clock) == "000000" => day,
        _ => text,
    };
    if let Some(digits) = whole_number(day) {
        return Ok(if digits == "0" { "00000000" } else { digits }.to_owned());
    }
    let separator = day.chars().find(|c| "./-".contains(*c)).unwrap_or('-');
    let plain = |year, month, day| format!("{year}{month:0>2}{day:0>2}");
    let is_short = |part: &str| (1..=2).contains(&part.len());
    Ok(match day.split(separator).collect::<Vec<_>>()[..] {
        [year, month, day] if year.len() == 4 && is_short(month) && is_short(day) => plain(year, month, day),
        [first, second, year] if year.len() == 4 && is_short(first) && is_short(second) => {
            let (day_first, month_first) = (plain(year, second, first), plain(year, first, second));
            match (is_date(&day_first), separator != '.' && is_date(&month_first)) {
                (true, true) if day_first != month_first => return Err(Ambiguous(day_first, month_first)),
                (_, true) => month_first,
                _ => day_first,
            }
        }
        _ => text.to_owned(),
    })
}

/// The time as `HHMMSS`. Four digits are not padded, since `1200` could be noon, or 00:12:00 without its zeros.
pub fn time(text: &str) -> String {
    if let Some(digits) = whole_number(text) {
        return if digits == "0" || digits.len() == 5 { format!("{digits:0>6}") } else { digits.to_owned() };
    }
    let formats = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
    match formats.iter().find_map(|format| NaiveTime::parse_from_str(text, format).ok()) {
        Some(time) if time.nanosecond() == 0 => time.format("%H%M%S").to_string(),
        // A read returns SAP's 24:00:00 as this time.
        _ if text == "23:59:59.999999" => "240000".to_owned(),
        _ => text.to_owned(),
    }
}
