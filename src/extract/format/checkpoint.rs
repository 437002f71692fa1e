//! What is left to read of an unfinished run. Its size does not grow with the filter.

use serde::{Deserialize, Serialize};

use super::digest;
use crate::filter::{self, KeyRange};
use crate::plan::Piece;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The columns that the values of a bound belong to.
    pub(super) bounds: Vec<String>,
    /// The digest of the WHERE clauses of the filter's parts.
    pub(super) parts: String,
    pub(super) unread: Vec<Unread>,
}

/// The same key range in each of some consecutive parts.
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
    /// With nothing left to read.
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

    /// What is left for a scan, or `None` if that scan has other bounds or parts.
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
