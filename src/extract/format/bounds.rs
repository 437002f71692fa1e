//! Where the pages of a read's last run ended. The next run uses them only to save calls.

use serde::{Deserialize, Serialize};

use super::Stored;
use crate::client::EarlierRun;
use crate::plan::{PageBounds, PieceBounds};

#[derive(Serialize, Deserialize)]
pub struct StoredBounds {
    /// The id of the read that they belong to.
    pub read: String,
    rows: usize,
    pieces: Vec<Piece>,
}

#[derive(Serialize, Deserialize)]
struct Piece {
    index: usize,
    rows: usize,
    keys: Vec<(usize, Vec<String>)>,
}

impl Stored for StoredBounds {
    fn from_format_1(state: serde_json::Value) -> serde_json::Result<Self> {
        serde_json::from_value(state)
    }
}

impl StoredBounds {
    pub fn new(read: String, run: &EarlierRun) -> Self {
        let piece = |it: &PieceBounds| Piece { index: it.origin, rows: it.rows, keys: it.keys.clone() };
        Self { read, rows: run.rows, pieces: run.bounds.pieces.iter().map(piece).collect() }
    }
}

impl From<StoredBounds> for EarlierRun {
    fn from(StoredBounds { rows, pieces, .. }: StoredBounds) -> Self {
        let piece = |Piece { index, rows, keys }| PieceBounds { origin: index, rows, keys };
        Self { rows, bounds: PageBounds { pieces: pieces.into_iter().map(piece).collect() } }
    }
}
