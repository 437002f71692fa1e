//! What is left to read of an unfinished run, as key ranges.

use serde::{Deserialize, Serialize};

use super::digest;
use crate::filter::{self, KeyRange};
use crate::plan::Piece;

/// The unread key ranges of a scan. A long filter is split into *parts*, each with a WHERE clause and key ranges of
/// its own. A checkpoint stores only a digest of the clauses, and one entry for consecutive parts with the same
/// range, so its size does not grow with the filter.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The columns that the values of a bound belong to.
    pub(super) bounds: Vec<String>,
    /// The digest of the WHERE clauses of the filter's parts.
    pub(super) parts: String,
    pub(super) unread: Vec<Unread>,
}

/// A key range that is unread in `part`, and in the `further_parts` parts after it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unread {
    pub part: usize,
    #[serde(default)]
    pub further_parts: usize,
    pub range: Range,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Range {
    low: Option<Bound>,
    high: Option<Bound>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Bound {
    values: Vec<String>,
    after: bool,
}

impl Checkpoint {
    /// A checkpoint for a scan with these bound columns and WHERE clauses. [`Self::with_unread`] adds the ranges.
    pub fn new(bounds: Vec<String>, parts: &[String]) -> Self {
        Self { bounds, parts: digest(&parts), unread: Vec::new() }
    }

    pub fn with_unread(&self, pieces: Vec<Piece>) -> Self {
        let bound = |filter::Bound { values, after }| Bound { values, after };
        let mut unread = Vec::<Unread>::new();
        for Piece { part, range } in pieces {
            let range = Range { low: range.low.map(bound), high: range.high.map(bound) };
            match unread.last_mut() {
                Some(last) if last.range == range && last.part + last.further_parts + 1 == part => {
                    last.further_parts += 1
                }
                _ => unread.push(Unread { part, further_parts: 0, range }),
            }
        }
        Self { unread, ..self.clone() }
    }

    /// The unread pieces, or `None` if the checkpoint was made by a scan with other bound columns or WHERE clauses.
    pub fn unread(&self, bounds: &[String], parts: &[String]) -> Option<Vec<Piece>> {
        let bound = |Bound { values, after }| filter::Bound { values, after };
        let pieces = self.unread.iter().flat_map(|unread| {
            let Range { low, high } = unread.range.clone();
            let range = KeyRange { low: low.map(bound), high: high.map(bound) };
            let parts = (unread.part..parts.len()).take(unread.further_parts.saturating_add(1));
            parts.map(move |part| Piece { part, range: range.clone() })
        });
        (self.bounds == bounds && self.parts == digest(&parts)).then(|| pieces.collect())
    }
}
