//! FLTP and DECFLOAT, whose decimal mark can stand anywhere.

use super::notation::{self, digits, is_digits};
use crate::decode::{FlawKind, TextFormat};

/// Beyond this exponent a key is written in scientific notation, so that it fits a literal.
const MAX_PLAIN_EXPONENT: i64 = 30;

/// The text of a number, split into its parts.
#[derive(Clone, Copy, Default)]
struct NumberParts<'a> {
    is_negative: bool,
    /// May hold group separators.
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: Option<i32>,
}

impl<'a> NumberParts<'a> {
    fn parse(text: &'a [u8], format: TextFormat) -> Result<Self, FlawKind> {
        let (is_negative, Some(unsigned)) = notation::split_sign(text)? else { return Ok(Self::default()) };
        let (mantissa, exponent) = match unsigned.iter().position(|byte| matches!(byte, b'E' | b'e')) {
            None => (unsigned, None),
            Some(at) => {
                let exponent = str::from_utf8(&unsigned[at + 1..]).ok().and_then(|text| text.parse().ok());
                (&unsigned[..at], Some(exponent.ok_or(FlawKind::Invalid)?))
            }
        };
        let may_group = format != TextFormat::Data && exponent.is_none();
        let with_mark = |mark: u8| {
            let (whole, fraction) = match mantissa.iter().position(|&byte| byte == mark) {
                Some(at) => (&mantissa[..at], Some(&mantissa[at + 1..]).filter(|rest| !rest.is_empty())?),
                None => (mantissa, &[][..]),
            };
            let is_whole = notation::is_whole(whole, Some(mark)) && (may_group || is_digits(whole));
            (is_whole && is_digits(fraction)).then_some(Self { is_negative, whole, fraction, exponent })
        };
        let parts = match format {
            TextFormat::EtData { decimal_mark: Some(mark) } if may_group => with_mark(mark),
            _ => match (with_mark(b'.'), with_mark(b',')) {
                // Ambiguous: `1.234` is a little over one in some users' format, and over a thousand in others.
                (Some(one), Some(other)) if one.fraction != other.fraction => None,
                (one, other) => one.or(other),
            },
        };
        parts.ok_or(FlawKind::Invalid)
    }

    fn is_zero(&self) -> bool {
        digits(self.whole).chain(digits(self.fraction)).all(|digit| digit == b'0')
    }

    /// Writes the same digits with a decimal point, a leading minus and no grouping.
    fn write(&self, out: &mut Vec<u8>) {
        out.extend((self.is_negative && !self.is_zero()).then_some(b'-'));
        let start = out.len();
        out.extend(digits(self.whole).skip_while(|&digit| digit == b'0'));
        out.extend((out.len() == start).then_some(b'0'));
        if !self.fraction.is_empty() {
            out.push(b'.');
            out.extend_from_slice(self.fraction);
        }
        if let Some(exponent) = self.exponent.filter(|&exponent| exponent != 0 && !self.is_zero()) {
            out.extend_from_slice(if exponent < 0 { b"E" } else { b"E+" });
            out.extend_from_slice(itoa::Buffer::new().format(exponent).as_bytes());
        }
    }
}

/// An FLTP, correctly rounded.
pub fn parse(text: &[u8], format: TextFormat) -> Result<f64, FlawKind> {
    let parts = NumberParts::parse(text, format)?;
    let mut plain = Vec::with_capacity(32);
    parts.write(&mut plain);
    let value = str::from_utf8(&plain).ok().and_then(|text| text.parse::<f64>().ok());
    value.filter(|value| value.is_finite() && (*value != 0.0 || parts.is_zero())).ok_or(FlawKind::Invalid)
}

/// An FLTP in the fewest digits that identify it.
pub fn write_key(text: &[u8], format: TextFormat, out: &mut Vec<u8>) -> Result<(), FlawKind> {
    out.extend_from_slice(format!("{:E}", parse(text, format)?).as_bytes());
    Ok(())
}

/// A DECFLOAT with its trailing zeros, which are part of what is stored.
pub fn write_decimal(text: &[u8], format: TextFormat, out: &mut Vec<u8>) -> Result<(), FlawKind> {
    parse_decimal(text, format).map(|parts| parts.write(out))
}

/// A DECFLOAT in one canonical text for each value, since DATA and ET_DATA differ in trailing zeros and in
/// notation.
pub fn write_decimal_key(text: &[u8], format: TextFormat, out: &mut Vec<u8>) -> Result<(), FlawKind> {
    let parts = parse_decimal(text, format)?;
    let all = digits(parts.whole).chain(digits(parts.fraction));
    let mut significant: Vec<u8> = all.skip_while(|&digit| digit == b'0').collect();
    // How many digits stand before the point.
    let point =
        significant.len() as i64 - parts.fraction.len() as i64 + i64::from(parts.exponent.unwrap_or(0));
    significant.truncate(significant.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1));

    let (point, exponent) = match point {
        _ if significant.is_empty() => (0, None),
        _ if point.abs() > MAX_PLAIN_EXPONENT => {
            (1, Some((point - 1).try_into().or(Err(FlawKind::Invalid))?))
        }
        ..0 => {
            significant.splice(..0, (point..0).map(|_| b'0'));
            (0, None)
        }
        0.. => {
            significant.resize(significant.len().max(point as usize), b'0');
            (point as usize, None)
        }
    };
    let (whole, fraction) = significant.split_at(point);
    NumberParts { whole, fraction, exponent, ..parts }.write(out);
    Ok(())
}

/// DATA always writes a DECFLOAT with a point, so a comma is invalid there.
fn parse_decimal(text: &[u8], format: TextFormat) -> Result<NumberParts<'_>, FlawKind> {
    let parts = NumberParts::parse(text, format)?;
    if format == TextFormat::Data && text.contains(&b',') { Err(FlawKind::Invalid) } else { Ok(parts) }
}
