//! SAP's text to Arrow columns: rows of UTF-16 from DATA, and lines of UTF-8 from ET_DATA.
//!
//! A value comes out exactly or is reported as a flaw, and is never nearly right. What a flaw means for the read
//! is the caller's decision.

mod buffers;
mod cells;
mod column;
mod decoder;
mod lines;
mod memory;
mod rows;
#[cfg(test)]
mod tests;
mod types;
mod unicode;
mod vector;

use arrow_array::ArrayRef;

pub use column::{Column, Form};
pub use lines::LineDecoder;
pub use memory::{ActiveRead, tracked};
pub use rows::{RowDecoder, Slot};

#[derive(Debug, Clone)]
pub struct Decoded {
    pub array: ArrayRef,
    /// In row order.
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
    /// The text is no value of the type. The array holds a null.
    Invalid,
    /// SAP lost a part: a number with `*`, half a RAW, a time stamp without its end. The array holds a null.
    Cut,
    /// A float from DATA that SAP has not confirmed to be the stored one. The array holds a null.
    Rounded,
    /// The time 240000. The array holds the last microsecond of the day.
    EndOfDay,
    /// Half a surrogate pair. The array holds U+FFFD in its place.
    HalfSurrogate,
}

/// How the text came, which decides how it is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum TextFormat {
    /// Assigned to a slot of fixed width, the same for every user.
    Data,
    /// Written in the logon user's formats.
    EtData { decimal_mark: Option<u8> },
}
