//! Decodes SAP's text into Arrow columns.
//!
//! RFC_READ_TABLE returns every value as text, in one of two tables. DATA has rows of UTF-16 with a slot of fixed
//! width for each field, which [`RowDecoder`] reads. ET_DATA has delimited lines of UTF-8, which [`LineDecoder`]
//! reads. Both choose a builder from `types` once for each column, and `vector` speeds up the common cases with
//! AVX2.
//!
//! A value is either decoded exactly or reported as a [`Flaw`], and never approximated in silence. The caller
//! decides what a flaw means for the read.

mod buffers;
mod column;
mod decoder;
mod lines;
mod memory;
mod rows;
mod strip;
#[cfg(test)]
mod tests;
mod types;
pub mod unicode;
mod vector;

use arrow_array::ArrayRef;

pub use column::{Column, Form};
pub use lines::{LineDecoder, LineFormat, WrongPartCount};
pub use memory::{ActiveRead, tracked};
pub use rows::{RowDecoder, Slot};
pub use types::{MICROSECONDS_A_DAY, days_since_1970, microseconds};

/// One decoded column of one reply.
#[derive(Debug, Clone)]
pub struct Decoded {
    pub array: ArrayRef,
    /// The values that could not be decoded exactly, in row order.
    pub flaws: Vec<Flaw>,
}

/// A value that is not in the array as SAP stores it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw {
    pub row: usize,
    pub kind: FlawKind,
    /// The first 100 characters of SAP's text, without padding.
    pub text: String,
}

impl Flaw {
    /// Whether this is a number whose first digits DATA has replaced with `*`.
    pub fn lacks_leading_digits(&self) -> bool {
        self.kind == FlawKind::Cut && self.text.starts_with('*')
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FlawKind {
    /// The text is not a valid value of the type. The array holds a null.
    Invalid,
    /// SAP cut the value: a number starts with `*`, half of a RAW is missing, or a time stamp lacks its end. The
    /// array holds a null.
    Cut,
    /// A float from DATA that SAP has not confirmed to be the stored one. The array holds a null.
    Rounded,
    /// The time 240000. The array holds the last microsecond of the day.
    EndOfDay,
    /// Half a surrogate pair. The array holds U+FFFD in its place.
    HalfSurrogate,
    /// An amount whose currency was not found in the table that should hold it. The scaled array holds a null.
    NoCurrency,
}

/// Which table of the reply a text came in. The two write numbers differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum TextFormat {
    /// DATA, where the format is the same for every user.
    Data,
    /// ET_DATA, which uses the number and date formats of the logon user.
    EtData { decimal_mark: Option<u8> },
}
