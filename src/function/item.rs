//! A scalar that SAP has returned, as the value that a read would give for it.

use super::utclong;
use crate::decode::unicode::{self, Damage};
use crate::decode::{FlawKind, MICROSECONDS_A_DAY, days_since_1970, microseconds};
use crate::wire::abap::{DecFloat, Kind, Scalar, View, packed};

#[derive(Debug, Clone, Copy)]
pub enum Item<'a> {
    /// An empty date, time or time stamp, or an invalid value.
    Null,
    /// Valid UTF-8.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Int(i64),
    Float(f64),
    /// Its digits. The type has its decimals.
    Packed(i128),
    DecFloat(DecFloat),
    /// Days since 1970.
    Date(i32),
    /// Microseconds since midnight.
    Time(i64),
    /// Microseconds since 1970.
    Timestamp(i64),
}

/// Room for a text, so that reading it allocates nothing.
#[derive(Default)]
pub struct Scratch([Vec<u8>; 2]);

impl<'a> Item<'a> {
    /// `value` has the type `scalar`. Also returns how the item differs from it, if it does.
    #[inline(always)]
    pub fn read(scalar: Scalar, value: View<'a>, scratch: &'a mut Scratch) -> (Self, Option<FlawKind>) {
        let (bytes, Scratch([raw, repaired])) = (value.bytes, scratch);
        let valid = match scalar.kind {
            Kind::Char | Kind::Numc => {
                raw.clear();
                return if unicode::append_cell(bytes, raw) {
                    (Self::Text(raw), None)
                } else {
                    repair(raw, repaired)
                };
            }
            Kind::String => return repair(value.content(), repaired),
            Kind::Raw | Kind::XString => Some(Self::Bytes(value.content())),
            Kind::Date => match number(bytes) {
                Some(0) => Some(Self::Null),
                Some(date) => days_since_1970(date / 10_000, date / 100 % 100, date % 100).map(Self::Date),
                None => is_blank(bytes).then_some(Self::Null),
            },
            Kind::Time => match number(bytes) {
                Some(240_000) => return (Self::Time(MICROSECONDS_A_DAY - 1), Some(FlawKind::EndOfDay)),
                Some(time) => microseconds(time / 10_000, time / 100 % 100, time % 100).map(Self::Time),
                None => is_blank(bytes).then_some(Self::Null),
            },
            Kind::Packed => packed::decode(bytes).map(Self::Packed),
            Kind::Float => bytes.try_into().ok().map(|bytes| Self::Float(f64::from_le_bytes(bytes))),
            Kind::DecFloat16 | Kind::DecFloat34 => DecFloat::decode(bytes).map(Self::DecFloat),
            Kind::UtcLong => match value.digits() {
                Some(0) => Some(Self::Null),
                ticks => ticks.and_then(|ticks| utclong::microseconds(ticks as i64)).map(Self::Timestamp),
            },
            Kind::Int1 | Kind::Int2 | Kind::Int4 | Kind::Int8 => {
                value.digits().map(|it| Self::Int(it as i64))
            }
        };
        valid.map_or((Self::Null, Some(FlawKind::Invalid)), |item| (item, None))
    }
}

fn repair<'a>(text: &[u8], repaired: &'a mut Vec<u8>) -> (Item<'a>, Option<FlawKind>) {
    repaired.clear();
    match unicode::append_repaired(text, repaired) {
        Damage::None => (Item::Text(repaired), None),
        Damage::HalfSurrogate => (Item::Text(repaired), Some(FlawKind::HalfSurrogate)),
        Damage::BadBytes => (Item::Null, Some(FlawKind::Invalid)),
    }
}

#[inline]
fn number(digits: &[u8]) -> Option<u32> {
    let digit = |number: u32, &[low, high]: &[u8; 2]| {
        (high == 0 && low.is_ascii_digit()).then(|| 10 * number + u32::from(low - b'0'))
    };
    digits.as_chunks().0.iter().try_fold(0, digit)
}

fn is_blank(text: &[u8]) -> bool {
    text.as_chunks().0.iter().all(|unit| *unit == [b' ', 0])
}
