//! Stored values, and the order in which the database puts them.

use std::cmp::Ordering;

use chrono::{DateTime, NaiveDateTime};

use super::{Column, Decimal, Kind};

pub const BLANK: u16 = b' ' as u16;
const ZERO_DIGITS: [u16; 255] = [b'0' as u16; 255];
static ZERO_BYTES: [u8; 32_000] = [0; 32_000];

const TICKS_PER_SECOND: i128 = 10_000_000;
/// The seconds from 0001-01-01 to 1970-01-01.
const SECONDS_BEFORE_UNIX: i128 = 62_135_596_800;

/// One value, borrowed from its table or from a `Scratch`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell<'a> {
    /// The database's NULL.
    Null,
    /// UTF-16 that need not be valid. Only STRING keeps trailing blanks.
    Text(&'a [u16]),
    /// An integer, the digits of a packed number, or a UTCLONG. A UTCLONG counts ticks of 100 ns, where 1 is the
    /// start of 0001-01-01 and 0 is the initial value.
    Number(i128),
    Float(f64),
    Bytes(&'a [u8]),
}

/// A `Cell` that owns its content.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Text(Box<[u16]>),
    Number(i128),
    Float(f64),
    Bytes(Box<[u8]>),
}

/// Room for one computed value, so that computing it allocates nothing.
#[derive(Default)]
pub struct Scratch {
    pub text: Vec<u16>,
    pub bytes: Vec<u8>,
}

impl Cell<'_> {
    /// The value as ABAP sees it: NULL becomes the type's initial value.
    #[inline]
    pub fn or_initial(self, column: &Column) -> Self {
        if !matches!(self, Self::Null) {
            return self;
        }
        match column.kind {
            Kind::Numc if column.datatype == "ACCP" => Self::Text(&[]),
            Kind::Numc | Kind::Date | Kind::Time => Self::Text(&ZERO_DIGITS[..column.length]),
            Kind::DecFloat => Self::Text(&ZERO_DIGITS[..1]),
            Kind::Char | Kind::String | Kind::Node => Self::Text(&[]),
            Kind::Packed | Kind::Integer(_) | Kind::UtcLong => Self::Number(0),
            Kind::Float => Self::Float(0.0),
            Kind::Raw | Kind::RawString => Self::Bytes(&ZERO_BYTES[..column.length]),
        }
    }

    pub fn to_value(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Text(text) => Value::Text(text.into()),
            Self::Number(number) => Value::Number(number),
            Self::Float(float) => Value::Float(float),
            Self::Bytes(bytes) => Value::Bytes(bytes.into()),
        }
    }
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Text(text.trim_end_matches(' ').encode_utf16().collect())
    }

    /// A UTCLONG from `2026-01-02 03:04:05.1234567`, in any of ABAP's notations. Blank is the initial value.
    pub fn utc(text: &str) -> Option<Self> {
        let text = text.trim().trim_end_matches('Z').replace('T', " ").replace(',', ".");
        if text.is_empty() {
            return Some(Self::Number(0));
        }
        let timestamp = NaiveDateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f").ok()?.and_utc();
        let nanoseconds = i128::from(timestamp.timestamp_subsec_nanos());
        let seconds = i128::from(timestamp.timestamp()) + SECONDS_BEFORE_UNIX;
        let fits = (0..315_537_897_600).contains(&seconds) && nanoseconds % 100 == 0;
        fits.then(|| Self::Number(seconds * TICKS_PER_SECOND + nanoseconds / 100 + 1))
    }

    #[inline]
    pub fn cell(&self) -> Cell<'_> {
        match self {
            Self::Null => Cell::Null,
            Self::Text(text) => Cell::Text(text),
            Self::Number(number) => Cell::Number(*number),
            Self::Float(float) => Cell::Float(*float),
            Self::Bytes(bytes) => Cell::Bytes(bytes),
        }
    }
}

/// The time that a stored UTCLONG stands for, or `None` if it is initial.
pub fn utc_timestamp(ticks: i128) -> Option<NaiveDateTime> {
    let ticks = (ticks > 0).then(|| ticks - 1)?;
    let seconds = (ticks / TICKS_PER_SECOND - SECONDS_BEFORE_UNIX) as i64;
    Some(DateTime::from_timestamp(seconds, (ticks % TICKS_PER_SECOND) as u32 * 100)?.naive_utc())
}

pub fn trim_end(text: &[u16]) -> &[u16] {
    &text[..text.iter().rposition(|&unit| unit != BLANK).map_or(0, |last| last + 1)]
}

/// How the database orders characters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Collation {
    /// By UTF-16 code unit, as HANA does.
    #[default]
    Binary,
    /// Digits after letters, as in EBCDIC.
    DigitsLast,
    /// An order that no client can guess.
    Shuffled,
}

impl Collation {
    /// NULL sorts first. Digits of dates, times and NUMC keep their natural order in every collation.
    #[inline]
    pub fn compare(self, kind: Kind, left: Cell, right: Cell) -> Ordering {
        match (left, right) {
            (Cell::Text(left), Cell::Text(right)) => match kind {
                Kind::DecFloat => {
                    let number = |text| Decimal::parse(&String::from_utf16_lossy(text));
                    number(left).zip(number(right)).map_or(Ordering::Equal, |(l, r)| l.compare(r))
                }
                Kind::Char | Kind::String if self != Self::Binary => {
                    left.iter().map(|&unit| self.rank(unit)).cmp(right.iter().map(|&unit| self.rank(unit)))
                }
                _ => left.cmp(right),
            },
            (Cell::Number(left), Cell::Number(right)) => left.cmp(&right),
            (Cell::Float(left), Cell::Float(right)) => left.partial_cmp(&right).unwrap_or(Ordering::Equal),
            (Cell::Bytes(left), Cell::Bytes(right)) => left.cmp(right),
            _ => (left != Cell::Null).cmp(&(right != Cell::Null)),
        }
    }

    fn rank(self, unit: u16) -> u32 {
        match self {
            Self::DigitsLast if (0x30..=0x39).contains(&unit) => 0x1_0000 + u32::from(unit),
            Self::Binary | Self::DigitsLast => unit.into(),
            // An odd factor permutes the code units.
            Self::Shuffled => unit.wrapping_mul(40_503).into(),
        }
    }
}
