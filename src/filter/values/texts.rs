//! Finds the stored values that a value stands for in a column of characters.
//!
//! The candidates are the value itself, what SAP GUI would make of it (upper case, padded with zeros), and what it
//! was before a spreadsheet or pandas dropped its leading zeros. A field's conversion exit, such as ALPHA, is the
//! routine by which SAP GUI converts its input.

use super::errors::{does_not_fit, empty_cell, invalid_value, lost_digits};
use super::notation;
use super::value::{Value, is_date, is_digits};
use crate::config::language;
use crate::error::Result;
use crate::schema::Field;

/// Material numbers are padded to this many digits, even in the 40 characters of S/4HANA.
const MATERIAL_DIGITS: usize = 18;
/// A number is looked for with zeros in front up to this many digits, and with the column's full length.
const MAX_PADDED_DIGITS: usize = 20;
/// Without a conversion exit, a column shorter than this usually holds padded codes, such as the company code 0001.
/// A longer one holds digits as they were typed, such as postal codes.
const FREE_TEXT_LENGTH: usize = 10;
const MAX_LITERAL_LENGTH: usize = 69;

/// The length to which SAP GUI pads a number of so many digits with zeros, if it does.
pub fn padded_length(field: &Field, digits: usize) -> Option<usize> {
    match field.conversion_exit.as_str() {
        "MATN1" if digits <= MATERIAL_DIGITS => Some(field.length.min(MATERIAL_DIGITS)),
        "ALPHA" | "MATN1" => Some(field.length),
        _ => (field.datatype == "CLNT").then_some(field.length),
    }
}

/// Turns `#*` into the character `*`. A bare `*` is refused, since it is a wildcard in SAP GUI but a plain
/// character in SQL.
pub fn without_wildcard(field: &Field, value: &Value, text: &str) -> Result<String> {
    if !text.replace("#*", "").contains('*') {
        return Ok(text.replace("#*", "*"));
    }
    let why = format!(
        "in which * could be a wildcard. For a pattern, use the operator like, or the ABAP text {} LIKE '{}'. For the character, write {}",
        field.name,
        text.replace('*', "%"),
        text.replace("#*", "*").replace('*', "#*")
    );
    Err(invalid_value(field, value, &why))
}

/// The stored texts that `= value` looks for.
pub fn candidates(field: &Field, value: &Value) -> Result<Vec<String>> {
    let Cleaned { mut variants, clean, number } = Cleaned::of(field, value)?;
    if let Some(Number { digits, has_lost_zeros }) = &number {
        let padded = padded_length(field, digits.len());
        let has_its_zeros = match padded {
            Some(length) => length == digits.len(),
            None => field.length > FREE_TEXT_LENGTH && digits.len() > 1 && digits.starts_with('0'),
        };
        let any = (digits.len()..=field.length.min(MAX_PADDED_DIGITS))
            .filter(|_| *has_lost_zeros && padded.is_none());
        let full = Some(field.length).filter(|&length| !has_its_zeros && length <= MAX_LITERAL_LENGTH);
        let lengths = [digits.len()].into_iter().chain(any).chain(padded).chain(full);
        variants.extend(lengths.map(|length| format!("{digits:0>length$}")));
    }
    variants.push(clean);
    variants.retain(|text| fits(field, text));
    variants.sort_unstable();
    variants.dedup();
    if variants.is_empty() { Err(does_not_fit(field, value)) } else { Ok(variants) }
}

/// Adds the texts that read as one of these numbers when their leading zeros are removed.
pub fn add_paddings(field: &Field, texts: &mut Vec<String>) {
    let numbers = texts.iter().filter(|text| is_digits(text) && (text.len() == 1 || !text.starts_with('0')));
    let paddings = |digits: &String| {
        let lengths = (digits.len()..=field.length.min(MAX_PADDED_DIGITS)).chain([field.length]);
        let possible = lengths.filter(|&length| length <= MAX_LITERAL_LENGTH);
        Vec::from_iter(possible.map(|length| format!("{digits:0>length$}")))
    };
    texts.extend(Vec::from_iter(numbers.flat_map(paddings)));
    texts.sort_unstable();
    texts.dedup();
}

/// The one text that `<` and `>` compare with. A number is refused if it is unclear how it is padded.
pub fn bound(field: &Field, value: &Value) -> Result<String> {
    let Cleaned { clean, number, .. } = Cleaned::of(field, value)?;
    let Field { length, .. } = *field;
    let bound = match number {
        None => clean,
        Some(Number { digits, has_lost_zeros }) => match padded_length(field, digits.len()) {
            Some(length) => format!("{digits:0>length$}"),
            None if digits.len() >= length => digits,
            None if value.text().len() == length && value.text().trim_end() == clean => clean,
            None if !has_lost_zeros && length >= FREE_TEXT_LENGTH => clean,
            None => {
                let as_it_is = if has_lost_zeros && length < FREE_TEXT_LENGTH { &digits } else { &clean };
                let blanks = if length < FREE_TEXT_LENGTH || !is_digits(as_it_is) { length } else { 0 };
                let why = format!(
                    "which is ambiguous: that column is ordered as text, so leading zeros count. Write the text \
                     '{digits:0>length$}', or '{as_it_is:blanks$}' if it is stored without them"
                );
                return Err(invalid_value(field, value, &why));
            }
        },
    };
    if fits(field, &bound) { Ok(bound) } else { Err(does_not_fit(field, value)) }
}

fn fits(field: &Field, text: &str) -> bool {
    text.encode_utf16().count() <= field.length
}

/// A value and the results of cleaning it: trimmed, unquoted, and in upper case unless the column allows lower
/// case.
struct Cleaned {
    /// The value as given, and after each step of cleaning but the last. SAP could store any of them.
    variants: Vec<String>,
    clean: String,
    number: Option<Number>,
}

struct Number {
    digits: String,
    /// Whether it has been an integer or a float, so that nothing tells how many zeros it had.
    has_lost_zeros: bool,
}

impl Cleaned {
    fn of(field: &Field, value: &Value) -> Result<Self> {
        let given = match value {
            Value::Text(text) | Value::Date(text) | Value::Time(text) => text,
            Value::Number(text) => match text.split_once('.') {
                None => text.as_str(),
                Some((whole, zeros)) if zeros.bytes().all(|byte| byte == b'0') => whole,
                Some(_) => {
                    let why = "which as a number does not tell how it was written. Pass it as text";
                    return Err(invalid_value(field, value, why));
                }
            },
            Value::Null => return Err(empty_cell(field)),
            _ => return Err(does_not_fit(field, value)),
        };
        let visible = notation::visible(given);
        let unquoted = notation::unquoted(&visible);
        refuse_damaged(field, value, unquoted)?;
        let plain = without_wildcard(field, value, unquoted)?;
        let clean = if field.datatype == "LANG" || field.conversion_exit == "ISOLA" {
            language_key(field, value, &plain)?
        } else if field.lowercase {
            plain.clone()
        } else {
            plain.chars().map(notation::upper).collect()
        };
        let digits = match notation::whole_number(&clean) {
            None if padded_length(field, 0).is_some() => notation::ungrouped(&clean),
            digits => digits.map(str::to_owned),
        };
        let has_lost_zeros = matches!(value, Value::Number(_)) || !is_digits(&clean);
        let variants =
            [given.trim_end_matches(' '), given.trim(), &visible, &plain].map(str::to_owned).to_vec();
        Ok(Self { variants, clean, number: digits.map(|digits| Number { digits, has_lost_zeros }) })
    }
}

/// Refuses a value that cleaning cannot restore, and that would otherwise silently find nothing.
fn refuse_damaged(field: &Field, value: &Value, text: &str) -> Result<()> {
    let is_several = || {
        text.contains([',', ';'])
            && text.split([',', ';']).all(|item| is_digits(item.trim()))
            && notation::whole_number(text).is_none()
    };
    match text {
        _ if notation::is_scientific(text) => Err(lost_digits(field, value)),
        "nan" | "None" | "<NA>" if !field.lowercase => Err(invalid_value(
            field,
            value,
            "which is Python's text for an empty cell. Drop such cells first",
        )),
        _ if padded_length(field, 0).is_some() && is_several() => {
            Err(invalid_value(field, value, "which could be several numbers. Pass a list of plain digits"))
        }
        // INVDT stores inverted dates, which start with 7 from the year 2000 on. A value that starts with less than
        // 3 is a plain date.
        _ if field.conversion_exit == "INVDT"
            && notation::date(text).is_ok_and(|it| is_date(&it) && &*it < "3") =>
        {
            Err(invalid_value(
                field,
                value,
                "but that column stores 99999999 less the date. Write that number",
            ))
        }
        _ => Ok(()),
    }
}

/// SAP's one-character key for a language. Keys are case-sensitive, so an existing key is not put in upper case.
fn language_key(field: &Field, value: &Value, text: &str) -> Result<String> {
    match language::key(text) {
        Ok(key) => Ok(key.into()),
        Err(_) if text.chars().count() <= 1 => Ok(text.chars().map(notation::upper).collect()),
        Err(_) => Err(invalid_value(
            field,
            value,
            "which is neither a language code such as EN nor SAP's key such as E",
        )),
    }
}
