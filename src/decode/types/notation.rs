//! How ABAP writes numbers: the sign on either side, an asterisk for lost digits, and digits in groups.

use crate::decode::{FlawKind, unicode};

/// Whether the number is negative, and its text without sign and padding. A blank cell is a zero.
pub fn split_sign(text: &[u8]) -> Result<(bool, Option<&[u8]>), FlawKind> {
    match unicode::trim(text) {
        [] => Ok((false, None)),
        [b'*', ..] => Err(FlawKind::Cut),
        [rest @ .., b'-'] | [b'-', rest @ ..] => Ok((true, Some(rest))),
        unsigned => Ok((false, Some(unsigned))),
    }
}

pub fn is_digits(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

pub fn digits(text: &[u8]) -> impl Iterator<Item = u8> + Clone {
    text.iter().copied().filter(u8::is_ascii_digit)
}

/// Whether this is a whole number in a user's format: plain digits, or groups of three with one separator,
/// which is not the decimal mark.
pub fn is_whole(text: &[u8], decimal_mark: Option<u8>) -> bool {
    let Some(first) = text.iter().position(|byte| !byte.is_ascii_digit()) else { return !text.is_empty() };
    let separator = text[first];
    let (groups, rest) = text[first..].as_chunks::<4>();
    matches!(separator, b'.' | b',' | b' ')
        && Some(separator) != decimal_mark
        && (1..=3).contains(&first)
        && text[0] != b'0'
        && rest.is_empty()
        && groups.iter().all(|group| group[0] == separator && is_digits(&group[1..]))
}

/// The value of a few digits, if they are digits.
pub fn small_number(text: &[u8]) -> Option<u32> {
    text.iter().try_fold(0, |value, byte| byte.is_ascii_digit().then(|| 10 * value + u32::from(byte - b'0')))
}
