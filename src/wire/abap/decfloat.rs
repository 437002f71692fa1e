//! DECFLOAT16 and DECFLOAT34: IEEE 754's decimal64 and decimal128, little-endian, with densely packed digits.
//!
//! From the highest bit down, a value has a sign, five bits that combine the first digit with the top of the exponent,
//! the rest of the exponent, and a *declet* of ten bits for each three further digits.

/// A finite decimal number. `1.50` and `1.5` differ, as they do in SAP.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DecFloat {
    is_negative: bool,
    coefficient: u128,
    exponent: i32,
}

struct Format {
    declets: u32,
    exponent_bits: u32,
    bias: i32,
}

impl Format {
    fn of_width(bytes: usize) -> Option<Self> {
        match bytes {
            8 => Some(Self { declets: 5, exponent_bits: 8, bias: 398 }),
            16 => Some(Self { declets: 11, exponent_bits: 12, bias: 6176 }),
            _ => None,
        }
    }
}

/// The three digits in a declet. Its bit 3 says whether any is an 8 or a 9, which needs only its lowest bit, and then
/// further bits say which.
const fn digits_of(declet: u16) -> u16 {
    let (high, middle, low) = (declet >> 8 & 3, declet >> 5 & 3, declet >> 1 & 3);
    const LARGE: u16 = 4;
    let (first, second, third) = match (declet >> 3 & 1, low, middle) {
        (0, ..) => (high, middle, low),
        (_, 0, _) => (high, middle, LARGE),
        (_, 1, _) => (high, LARGE, middle),
        (_, 2, _) => (LARGE, middle, high),
        (_, _, 0) => (LARGE, LARGE, high),
        (_, _, 1) => (LARGE, high, LARGE),
        (_, _, 2) => (high, LARGE, LARGE),
        _ => (LARGE, LARGE, LARGE),
    };
    100 * (2 * first + (declet >> 7 & 1)) + 10 * (2 * second + (declet >> 4 & 1)) + 2 * third + (declet & 1)
}

/// The declet of each number below 1,000. Where several give the same digits, the lowest is the canonical one.
const DECLETS: [u16; 1000] = {
    let (mut declets, mut declet) = ([0; 1000], 1024);
    while declet > 0 {
        declet -= 1;
        declets[digits_of(declet) as usize] = declet;
    }
    declets
};

impl DecFloat {
    /// `None` for an infinity or a NaN, which ABAP does not have.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let Format { declets, exponent_bits, bias } = Format::of_width(bytes.len())?;
        let bits = bytes.iter().rev().fold(0, |bits: u128, &byte| bits << 8 | u128::from(byte));
        let head = (bits >> (10 * declets)) as u32;
        let (top, first) = match head >> exponent_bits & 31 {
            30.. => return None,
            combined @ 24.. => (combined >> 1 & 3, 8 + (combined & 1)),
            combined => (combined >> 3, combined & 7),
        };
        let coefficient = (0..declets).rev().fold(first.into(), |digits: u128, index| {
            1000 * digits + u128::from(digits_of((bits >> (10 * index)) as u16 & 1023))
        });
        let exponent = (top << exponent_bits | head & ((1 << exponent_bits) - 1)) as i32 - bias;
        Some(Self { is_negative: head >> (exponent_bits + 5) == 1, coefficient, exponent })
    }

    /// `None` if the slot cannot hold the number. Zeros may move between the digits and the exponent to make it fit.
    pub fn encode(self, slot: &mut [u8]) -> Option<()> {
        let Format { declets, exponent_bits, bias } = Format::of_width(slot.len())?;
        let (limit, highest) = (10 * 1000u128.pow(declets), (3 << exponent_bits) - 1);
        let (mut digits, mut exponent) = (self.coefficient, self.exponent + bias);
        if digits == 0 {
            exponent = exponent.clamp(0, highest);
        }
        while (digits >= limit || exponent < 0) && digits.is_multiple_of(10) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        while exponent > highest && digits < limit {
            (digits, exponent) = (digits * 10, exponent - 1);
        }
        let exponent = u128::try_from(exponent).ok().filter(|_| digits < limit)?;
        let mut bits = 0;
        for index in 0..declets {
            bits |= u128::from(DECLETS[(digits % 1000) as usize]) << (10 * index);
            digits /= 1000;
        }
        let top = exponent >> exponent_bits;
        let combined = if digits < 8 { top << 3 | digits } else { 24 | top << 1 | digits & 1 };
        let head = (u128::from(self.is_negative) << 5 | combined) << exponent_bits;
        bits |= (head | exponent & ((1 << exponent_bits) - 1)) << (10 * declets);
        slot.copy_from_slice(&bits.to_le_bytes()[..slot.len()]);
        Some(())
    }

    /// Reads `-7.50` or `1E+40`. `None` for any other text, or for more than 38 digits that are not zeros at the end.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['E', 'e']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
        let mut coefficient = 0u128;
        for digit in whole.chars().chain(fraction.chars()) {
            match digit.to_digit(10)? {
                digit if coefficient < 10u128.pow(37) => coefficient = 10 * coefficient + u128::from(digit),
                0 => exponent += 1,
                _ => return None,
            }
        }
        let exponent = exponent.clamp(-100_000, 100_000) as i32;
        let is_negative = mantissa.starts_with('-');
        (whole.len() + fraction.len() > 0).then_some(Self { is_negative, coefficient, exponent })
    }

    /// The number times ten to the power of `decimals`, if that is whole.
    pub fn scaled(self, decimals: usize) -> Option<i128> {
        let (digits, shift) = (i128::try_from(self.coefficient).ok()?, self.exponent + decimals as i32);
        let scaled = match 10i128.checked_pow(shift.unsigned_abs()) {
            _ if digits == 0 => 0,
            factor if shift >= 0 => digits.checked_mul(factor?)?,
            divisor => digits / divisor.filter(|divisor| digits % divisor == 0)?,
        };
        Some(if self.is_negative { -scaled } else { scaled })
    }
}

/// As IEEE's scientific string, which Python's `Decimal` prints too.
impl std::fmt::Display for DecFloat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (sign, digits) = (if self.is_negative { "-" } else { "" }, self.coefficient.to_string());
        let magnitude = self.exponent + digits.len() as i32 - 1;
        if self.exponent <= 0 && magnitude >= -6 {
            let plain =
                super::packed::format(self.coefficient as i128, self.exponent.unsigned_abs() as usize);
            return write!(f, "{sign}{plain}");
        }
        let (first, rest) = digits.split_at(1);
        write!(f, "{sign}{first}{}{rest}E{magnitude:+}", if rest.is_empty() { "" } else { "." })
    }
}
