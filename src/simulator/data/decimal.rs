//! Parses, scales and compares decimal numbers without loss.

use std::cmp::Ordering;

/// `digits` times ten to the power of `exponent`.
#[derive(Debug, Clone, Copy)]
pub struct Decimal {
    pub digits: i128,
    pub exponent: i32,
}

impl Decimal {
    /// Reads `12.5`, `-12.5`, `12.5-` or `1.25E+1`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (negative, text) = match text.strip_prefix('-').or_else(|| text.strip_suffix('-')) {
            Some(rest) => (true, rest),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        };
        let (mantissa, exponent) = match text.split_once(['E', 'e']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
            None => (text, 0),
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let digits = whole
            .chars()
            .chain(fraction.chars())
            .try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.to_digit(10)?.into()))?;
        let exponent = i32::from(exponent) - i32::try_from(fraction.len()).ok()?;
        Some(Self { digits: if negative { -digits } else { digits }, exponent })
    }

    /// The digits at a scale of `decimals`, rounded, and whether they are exact: 1.25 at one decimal is `(13,
    /// false)`. `None` if they overflow.
    pub fn scaled(self, decimals: usize) -> Option<(i128, bool)> {
        let shift = self.exponent + decimals as i32;
        match 10i128.checked_pow(shift.unsigned_abs()) {
            _ if self.digits == 0 => Some((0, true)),
            Some(power) if shift >= 0 => Some((self.digits.checked_mul(power)?, true)),
            Some(power) => {
                let rest = self.digits % power;
                let carry = if rest.abs() >= power / 2 { self.digits.signum() } else { 0 };
                Some((self.digits / power + carry, rest == 0))
            }
            None => (shift < 0).then_some((0, false)),
        }
    }

    pub fn digit_count(self) -> usize {
        self.digits.unsigned_abs().checked_ilog10().map_or(1, |log| log as usize + 1)
    }

    pub fn compare(self, other: Self) -> Ordering {
        let magnitude = |number: Self| {
            let digits = number.digits.unsigned_abs().to_string();
            (digits.len() as i32 + number.exponent, digits.trim_end_matches('0').to_owned())
        };
        match (self.digits.signum(), other.digits.signum()) {
            (1, 1) => magnitude(self).cmp(&magnitude(other)),
            (-1, -1) => magnitude(other).cmp(&magnitude(self)),
            (left, right) => left.cmp(&right),
        }
    }
}

/// Writes the canonical text of IEEE 754, which Python's `decimal` prints too.
impl std::fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let digits = self.digits.unsigned_abs().to_string();
        let magnitude = self.exponent + digits.len() as i32 - 1;
        let (decimals, suffix) = match self.exponent {
            ..=0 if magnitude >= -6 => (self.exponent.unsigned_abs() as usize, String::new()),
            _ => (digits.len() - 1, format!("E{magnitude:+}")),
        };
        let digits = format!("{digits:0>0$}", decimals + 1);
        let (whole, fraction) = digits.split_at(digits.len() - decimals);
        let (sign, point) = (if self.digits < 0 { "-" } else { "" }, if decimals > 0 { "." } else { "" });
        write!(formatter, "{sign}{whole}{point}{fraction}{suffix}")
    }
}
