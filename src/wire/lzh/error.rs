//! The error for a damaged stream.

use crate::wire::Malformed;

/// `fault` completes a sentence, as in "is cut short".
#[cold]
pub fn malformed(fault: impl std::fmt::Display) -> Malformed {
    Malformed(format!("a compressed table {fault}"))
}
