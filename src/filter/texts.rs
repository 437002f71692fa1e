//! What a typed or loaded value stands for in a column of characters: itself, what SAP's selection screens would
//! make of it, and what it was before a spreadsheet or pandas took its zeros.

use super::meanings::{empty_cell, lost_digits, misfit, refusal};
use super::value::{is_date, is_digits};
use super::{Value, spelling};
use crate::config::language;
use crate::error::Result;
use crate::schema::{Field, SapType};

/// Material numbers are padded to this many digits, even in the 40 characters of S/4HANA.
const MATERIAL_DIGITS: usize = 18;
/// A number is looked for with zeros in front up to this many digits, and with the column's full length.
const MOST_DIGITS: usize = 20;
/// Shorter columns without an exit hold codes, such as the company code 0001. Longer ones hold digits as they
/// were typed, such as postal codes.
const FREE_LENGTH: usize = 10;
const LONGEST_LITERAL: usize = 69;

pub fn is_text(field: &Field) -> bool {
    matches!(field.sap_type, SapType::Char | SapType::ShortString)
}

/// The length to which SAP's screens pad a number of so many digits, if they do.
pub fn padded_length(field: &Field, digits: usize) -> Option<usize> {
    match field.conversion_exit.as_str() {
        "MATN1" if digits <= MATERIAL_DIGITS => Some(field.length.min(MATERIAL_DIGITS)),
        "ALPHA" | "MATN1" => Some(field.length),
        _ => (field.datatype == "CLNT").then_some(field.length),
    }
}

/// Turns `#*` into the character `*`. A `*` on its own is a wildcard on SAP's screens, and a character to SQL.
pub fn without_wildcard(field: &Field, value: &Value, text: &str) -> Result<String> {
    if !text.replace("#*", "").contains('*') {
        return Ok(text.replace("#*", "*"));
    }
    let why = format!(
        "in which * could be a wildcard. For a pattern, write the ABAP text {} LIKE '{}'. For the character, write {}",
        field.name,
        text.replace('*', "%"),
        text.replace("#*", "*").replace('*', "#*")
    );
    Err(refusal(field, value, &why))
}

pub fn meanings(field: &Field, value: &Value) -> Result<Vec<String>> {
    let Spellings { mut earlier, clean, number } = Spellings::of(field, value)?;
    if let Some(Number { digits, has_lost_zeros }) = &number {
        let screen = padded_length(field, digits.len());
        let has_its_zeros = match screen {
            Some(length) => length == digits.len(),
            None => field.length > FREE_LENGTH && digits.len() > 1 && digits.starts_with('0'),
        };
        let any =
            (digits.len()..=field.length.min(MOST_DIGITS)).filter(|_| *has_lost_zeros && screen.is_none());
        let full = Some(field.length).filter(|&length| !has_its_zeros && length <= LONGEST_LITERAL);
        let lengths = [digits.len()].into_iter().chain(any).chain(screen).chain(full);
        earlier.extend(lengths.map(|length| format!("{digits:0>length$}")));
    }
    earlier.push(clean);
    earlier.retain(|text| fits(field, text));
    earlier.sort_unstable();
    earlier.dedup();
    if earlier.is_empty() { Err(misfit(field, value)) } else { Ok(earlier) }
}

pub fn bound(field: &Field, value: &Value) -> Result<String> {
    let Spellings { clean, number, .. } = Spellings::of(field, value)?;
    let Field { length, .. } = *field;
    let bound = match number {
        None => clean,
        Some(Number { digits, has_lost_zeros }) => match padded_length(field, digits.len()) {
            Some(length) => format!("{digits:0>length$}"),
            None if digits.len() >= length => digits,
            None if value.text().len() == length && value.text().trim_end() == clean => clean,
            None if !has_lost_zeros && length >= FREE_LENGTH => clean,
            None => {
                let as_it_is = if has_lost_zeros && length < FREE_LENGTH { &digits } else { &clean };
                let blanks = if length < FREE_LENGTH || !is_digits(as_it_is) { length } else { 0 };
                let why = format!(
                    "which is ambiguous: that column is ordered as text, so leading zeros count. Write the text \
                     '{digits:0>length$}', or '{as_it_is:blanks$}' if it is stored without them"
                );
                return Err(refusal(field, value, &why));
            }
        },
    };
    if fits(field, &bound) { Ok(bound) } else { Err(misfit(field, value)) }
}

fn fits(field: &Field, text: &str) -> bool {
    text.encode_utf16().count() <= field.length
}

struct Spellings {
    /// The value itself, and each step from there to the clean one.
    earlier: Vec<String>,
    clean: String,
    number: Option<Number>,
}

struct Number {
    digits: String,
    /// Whether it has been an integer or a float, so that nothing tells how many zeros it had.
    has_lost_zeros: bool,
}

impl Spellings {
    fn of(field: &Field, value: &Value) -> Result<Self> {
        let given = match value {
            Value::Text(text) | Value::Date(text) | Value::Time(text) => text,
            Value::Number(text) => match text.split_once('.') {
                None => text.as_str(),
                Some((whole, zeros)) if zeros.bytes().all(|byte| byte == b'0') => whole,
                Some(_) => {
                    let why = "which as a number does not tell how it was written. Pass it as text";
                    return Err(refusal(field, value, why));
                }
            },
            Value::Null => return Err(empty_cell(field)),
            _ => return Err(misfit(field, value)),
        };
        let visible = spelling::visible(given);
        let unquoted = spelling::unquoted(&visible);
        refuse_damaged(field, value, unquoted)?;
        let plain = without_wildcard(field, value, unquoted)?;
        let clean = if field.datatype == "LANG" || field.conversion_exit == "ISOLA" {
            language_key(field, value, &plain)?
        } else if field.lowercase {
            plain.clone()
        } else {
            plain.chars().map(spelling::upper).collect()
        };
        let digits = match spelling::whole_number(&clean) {
            None if padded_length(field, 0).is_some() => spelling::ungrouped(&clean),
            digits => digits.map(str::to_owned),
        };
        let has_lost_zeros = matches!(value, Value::Number(_)) || !is_digits(&clean);
        let earlier =
            [given.trim_end_matches(' '), given.trim(), &visible, &plain].map(str::to_owned).to_vec();
        Ok(Self { earlier, clean, number: digits.map(|digits| Number { digits, has_lost_zeros }) })
    }
}

/// Refuses what no cleaning restores, and what would otherwise find nothing.
fn refuse_damaged(field: &Field, value: &Value, text: &str) -> Result<()> {
    let is_several = || {
        text.contains([',', ';'])
            && text.split([',', ';']).all(|item| is_digits(item.trim()))
            && spelling::whole_number(text).is_none()
    };
    match text {
        _ if spelling::is_scientific(text) => Err(lost_digits(field, value)),
        "nan" | "None" | "<NA>" if !field.lowercase => {
            Err(refusal(field, value, "which is Python's text for an empty cell. Drop such cells first"))
        }
        _ if padded_length(field, 0).is_some() && is_several() => {
            Err(refusal(field, value, "which could be several numbers. Pass a list of plain digits"))
        }
        // Stored ones start with 7, for the years from 2000.
        _ if field.conversion_exit == "INVDT"
            && spelling::date(text).is_ok_and(|it| is_date(&it) && &*it < "3") =>
        {
            Err(refusal(field, value, "but that column stores 99999999 less the date. Write that number"))
        }
        _ => Ok(()),
    }
}

/// Keys are case-sensitive, so one that exists stays as it is.
fn language_key(field: &Field, value: &Value, text: &str) -> Result<String> {
    match language::key(text) {
        Ok(key) => Ok(key.into()),
        Err(_) if text.chars().count() <= 1 => Ok(text.chars().map(spelling::upper).collect()),
        Err(_) => {
            Err(refusal(field, value, "which is neither a language code such as EN nor SAP's key such as E"))
        }
    }
}
