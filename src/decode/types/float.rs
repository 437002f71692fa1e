//! FLTP and DECFLOAT, whose decimal mark can stand anywhere.

use super::notation::{self, digits, is_digits};
use crate::decode::{FlawKind, TextFormat};

/// Beyond this exponent a key is written in scientific notation, so that it fits a literal.
const LONGEST_RUN_OF_ZEROS: i64 = 30;

/// A number as it was written.
#[derive(Clone, Copy, Default)]
struct Written<'a> {
    is_negative: bool,
    /// May hold group separators.
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: Option<i32>,
}

impl<'a> Written<'a> {
    fn parse(text: &'a [u8], route: TextFormat) -> Result<Self, FlawKind> {
        let (is_negative, Some(unsigned)) = notation::split_sign(text)? else { return Ok(Self::default()) };
        let (mantissa, exponent) = match unsigned.iter().position(|byte| matches!(byte, b'E' | b'e')) {
            None => (unsigned, None),
            Some(at) => {
                let exponent = str::from_utf8(&unsigned[at + 1..]).ok().and_then(|text| text.parse().ok());
                (&unsigned[..at], Some(exponent.ok_or(FlawKind::Invalid)?))
            }
        };
        let may_group = route != TextFormat::Data && exponent.is_none();
        let with_mark = |mark: u8| {
            let (whole, fraction) = match mantissa.iter().position(|&byte| byte == mark) {
                Some(at) => (&mantissa[..at], Some(&mantissa[at + 1..]).filter(|rest| !rest.is_empty())?),
                None => (mantissa, &[][..]),
            };
            let is_whole = notation::is_whole(whole, Some(mark)) && (may_group || is_digits(whole));
            (is_whole && is_digits(fraction)).then_some(Self { is_negative, whole, fraction, exponent })
        };
        let written = match route {
            TextFormat::EtData { decimal_mark: Some(mark) } if may_group => with_mark(mark),
            _ => match (with_mark(b'.'), with_mark(b',')) {
                // As in 1.234, which is a thousand times more to some users than to others.
                (Some(one), Some(other)) if one.fraction != other.fraction => None,
                (one, other) => one.or(other),
            },
        };
        written.ok_or(FlawKind::Invalid)
    }

    fn is_zero(&self) -> bool {
        digits(self.whole).chain(digits(self.fraction)).all(|digit| digit == b'0')
    }

    /// The same digits with a point, a leading minus and no grouping.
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
pub fn parse(text: &[u8], route: TextFormat) -> Result<f64, FlawKind> {
    let written = Written::parse(text, route)?;
    let mut plain = Vec::with_capacity(32);
    written.write(&mut plain);
    let value = str::from_utf8(&plain).ok().and_then(|text| text.parse::<f64>().ok());
    value.filter(|value| value.is_finite() && (*value != 0.0 || written.is_zero())).ok_or(FlawKind::Invalid)
}

/// An FLTP in the fewest digits that identify it.
pub fn write_key(text: &[u8], route: TextFormat, out: &mut Vec<u8>) -> Result<(), FlawKind> {
    out.extend_from_slice(format!("{:E}", parse(text, route)?).as_bytes());
    Ok(())
}

/// A DECFLOAT with its trailing zeros, which are part of what is stored.
pub fn write_decimal(text: &[u8], route: TextFormat, out: &mut Vec<u8>) -> Result<(), FlawKind> {
    parse_decimal(text, route).map(|written| written.write(out))
}

/// A DECFLOAT in one spelling for each value, since the routes differ in trailing zeros and in notation.
pub fn write_decimal_key(text: &[u8], route: TextFormat, out: &mut Vec<u8>) -> Result<(), FlawKind> {
    let written = parse_decimal(text, route)?;
    let all = digits(written.whole).chain(digits(written.fraction));
    let mut significant: Vec<u8> = all.skip_while(|&digit| digit == b'0').collect();
    // How many digits stand before the point.
    let point =
        significant.len() as i64 - written.fraction.len() as i64 + i64::from(written.exponent.unwrap_or(0));
    significant.truncate(significant.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1));

    let (point, exponent) = match point {
        _ if significant.is_empty() => (0, None),
        _ if point.abs() > LONGEST_RUN_OF_ZEROS => {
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
    Written { whole, fraction, exponent, ..written }.write(out);
    Ok(())
}

/// DATA always has a point.
fn parse_decimal(text: &[u8], route: TextFormat) -> Result<Written<'_>, FlawKind> {
    let written = Written::parse(text, route)?;
    if route == TextFormat::Data && text.contains(&b',') { Err(FlawKind::Invalid) } else { Ok(written) }
}
