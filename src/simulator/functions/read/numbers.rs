//! Numbers in ABAP's notations.

use crate::simulator::data::Decimal;
use crate::simulator::users::NumberFormat;

const ROOM: usize = 96;

/// A number with its sign last, written without allocating.
pub struct Digits {
    text: [u8; ROOM],
    start: usize,
}

impl Digits {
    /// `decimals` is at most 40.
    #[inline]
    pub fn new(number: i128, decimals: usize, point: u8, thousands: Option<u8>) -> Self {
        let mut digits = Self { text: [0; ROOM], start: ROOM };
        if number < 0 {
            digits.prepend(b'-');
        }
        let (mut rest, mut place) = (number.unsigned_abs(), 0);
        while rest > 0 || place <= decimals {
            match thousands {
                _ if place == decimals && place > 0 => digits.prepend(point),
                Some(mark) if place > decimals && (place - decimals).is_multiple_of(3) => {
                    digits.prepend(mark)
                }
                _ => {}
            }
            // Dividing 128 bits is many times slower.
            let next = u64::try_from(rest).map_or_else(|_| rest / 10, |small| (small / 10).into());
            digits.prepend(b'0' + (rest - next * 10) as u8);
            (rest, place) = (next, place + 1);
        }
        digits
    }

    fn prepend(&mut self, byte: u8) {
        self.start -= 1;
        self.text[self.start] = byte;
    }

    pub fn signed(&self) -> &[u8] {
        &self.text[self.start..]
    }
}

/// `-1.5000000000000000E+02`, with as many of the 17 digits as fit.
pub fn scientific(float: f64, width: usize) -> String {
    let with = |decimals: usize| {
        let text = format!("{float:.decimals$E}");
        let (mantissa, exponent) = text.split_once('E').unwrap_or((&text, "0"));
        format!("{mantissa}E{:+03}", exponent.parse::<i32>().unwrap_or(0))
    };
    (0..=16.min(width.saturating_sub(6)))
        .rev()
        .map(with)
        .find(|text| text.len() <= width)
        .unwrap_or_else(|| with(0))
}

/// A decimal floating point number with its sign first: plain as a rule, and scientific at the extremes.
fn decfloat(number: Decimal, point: u8, thousands: Option<u8>) -> String {
    let sign = if number.digits < 0 { "-" } else { "" };
    let digits = |decimals, thousands| {
        String::from_utf8_lossy(Digits::new(number.digits.abs(), decimals, point, thousands).signed())
            .into_owned()
    };
    let decimals = number.digit_count() - 1;
    match number.exponent + decimals as i32 {
        -6.. if number.exponent <= 0 => {
            format!("{sign}{}", digits(number.exponent.unsigned_abs() as usize, thousands))
        }
        exponent => format!("{sign}{}E{exponent:+}", digits(decimals, None)),
    }
}

pub fn user_decfloat(stored: &str, format: NumberFormat) -> String {
    Decimal::parse(stored)
        .map_or_else(String::new, |number| decfloat(number, format.decimal, Some(format.thousands)))
}

/// A decimal floating point number, rounded to fewer digits until it fits `width` characters.
pub fn decfloat_within(stored: &str, width: usize) -> String {
    let Some(number) = Decimal::parse(stored) else { return String::new() };
    let rounded = |dropped: i32| {
        let (digits, _) = Decimal { exponent: -dropped, ..number }.scaled(0).unwrap_or_default();
        decfloat(Decimal { digits, exponent: number.exponent + dropped }, b'.', None)
    };
    (0..number.digit_count() as i32)
        .map(rounded)
        .find(|text| text.len() <= width)
        .unwrap_or_else(|| rounded(0))
}
