//! The vocabulary of the planner: what a call asks for, why, and what the planner needs of its reply.

use crate::error::Result;
use crate::filter::{Condition, Key, KeyColumns, KeyRange};
use crate::schema::RowSkips;

/// Identifies a key range or an offset window, and then the page that it becomes.
pub type PageId = usize;

/// The rows of one part of the filter that lie in one key range. Splits and checkpoints are lists of pieces.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Piece {
    /// An index into the WHERE clauses that the filter became. A long list of keys takes many.
    pub part: usize,
    pub range: KeyRange,
}

/// A piece that was cut from one of those with which a read began.
#[derive(Debug, Clone)]
pub struct Place {
    /// The index of that first piece.
    pub origin: usize,
    pub piece: Piece,
}

/// The rows that one call asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Query {
    pub piece: Piece,
    /// A second range in which the rows must lie.
    pub within: KeyRange,
    /// If there are any, the rows must also have one of these keys.
    pub keys: Vec<Key>,
    pub window: RowSkips,
}

impl Query {
    pub fn new(piece: Piece, window: RowSkips) -> Self {
        Self { piece, within: KeyRange::default(), keys: Vec::new(), window }
    }

    /// The query's conditions on the key. The caller adds the filter's part.
    pub fn condition(&self, columns: &KeyColumns) -> Result<Condition> {
        let ranges = [columns.condition(&self.piece.range)?, columns.condition(&self.within)?];
        Ok(Condition::all(ranges.into_iter().chain([columns.among(&self.keys)?])))
    }

    /// The most rows that SAP skips and delivers for it.
    pub(super) fn rows_walked(&self) -> usize {
        self.window.skip() + self.window.count()
    }

    /// The key of the last row, if the reply is full.
    pub(super) fn last_key(&self, reply: &dyn Keys) -> Option<Key> {
        (reply.rows() == self.window.count()).then(|| reply.key(reply.rows() - 1))
    }
}

/// Why a call is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Skips a page's worth of rows and returns one key, at which that page will end.
    Scout,
    /// Returns one key: the first after a guess, or one that shows that a side of a bound has rows.
    Probe,
    /// Reads this column group of a page.
    Read(usize),
    /// Reads this column group again, to show that its rows have not changed.
    Verify(usize),
}

/// The keys of a reply, in the columns on which ranges are cut.
pub trait Keys {
    fn rows(&self) -> usize;
    fn key(&self, row: usize) -> Key;
    /// The memory that the whole reply took.
    fn bytes(&self) -> usize;
}

/// One call for a page.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    pub id: PageId,
    pub purpose: Purpose,
    pub query: Query,
}

impl Step {
    /// Whether the reply can be as large as a page, so that memory must be reserved for it. A scout's can where SAP
    /// cannot skip rows.
    pub(super) fn brings_rows(&self) -> bool {
        self.purpose == Purpose::Read(0) || (self.purpose == Purpose::Scout && self.query.window.count() > 1)
    }
}
