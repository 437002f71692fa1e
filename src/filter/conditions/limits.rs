//! How large a filter may become, and the errors for one that is larger.

use super::condition::Condition;
use crate::error::{Error, Result};

/// The most characters in one part, which is the WHERE clause of one call.
pub const MAX_SIZE: usize = 30_000;
pub const MAX_PARTS: usize = 100_000;
/// The characters that the lists on columns outside the key may take in one part.
pub const LISTS_SIZE: usize = 24_000;
/// The literals that the lists on columns outside the key may have in one part. Some databases take only about
/// 2,000 in a statement.
pub const LISTS_LITERALS: usize = 1_800;

/// Collects conditions for one call, and fails as soon as their total size exceeds the limit.
pub fn collect_within_limit(conditions: impl Iterator<Item = Result<Condition>>) -> Result<Vec<Condition>> {
    let mut size = 0;
    let mut count = |condition: Condition| {
        size += condition.size();
        within_limit(size).map(|()| condition)
    };
    conditions.map(|condition| condition.and_then(&mut count)).collect()
}

pub fn within_limit(size: usize) -> Result<()> {
    if size <= MAX_SIZE {
        return Ok(());
    }
    Err(Error::filter(format!(
        "The filter needs too many characters in one call: the limit is {MAX_SIZE}. Only a list of wanted values or \
         a table of keys may be longer, and not inside alternatives or ABAP text. A number counts once for each \
         way to pad it with zeros, so write numbers as texts, the way SAP stores them."
    )))
}

pub fn too_many_calls() -> Error {
    Error::filter(format!(
        "The filter's lists would take more than {MAX_PARTS} calls. Keep one long list, or pass a table of keys."
    ))
}
