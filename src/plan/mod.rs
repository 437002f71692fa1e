//! What to ask SAP next. No I/O and no clock: events and the time come in, and the next package goes out.
//!
//! [`Schedule`] is the whole of it. Inside, a [`Paging`] finds the pages, by key or by offset, and the rest
//! decides how many rows go in a call, how many calls go at once, and what follows a fault.

mod chain;
mod climb;
mod groups;
mod guess;
mod hops;
mod offsets;
mod page;
mod ranges;
mod retry;
mod schedule;
mod servers;
mod sizing;
mod split;
mod throttle;

pub use groups::{ColumnGroup, Layout};
pub use offsets::Offsets;
pub use page::{Calls, Conflict, Grouping, MOST_CHANGES, Page, Rows};
pub use ranges::{KeyRanges, Terrain};
pub use retry::{Trouble, Verdict, back_off, outage_pause};
pub use schedule::{Next, Package, Schedule, Settings};
pub use servers::{Servers, quota};
pub use sizing::Sizing;
pub use split::Census;

use serde::{Deserialize, Serialize};

use crate::dictionary::RowSkips;
use crate::error::Result;
use crate::filter::{Condition, Key, KeyColumns, KeyRange};

/// Names a range or window, and then the page that it becomes.
pub type PageId = usize;

/// The rows of one part of the filter, within a key range.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    pub part: usize,
    pub range: KeyRange,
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

    /// Its conditions on the key. The filter's part comes on top.
    pub fn condition(&self, columns: &KeyColumns) -> Result<Condition> {
        let ranges = [columns.condition(&self.piece.range)?, columns.condition(&self.within)?];
        Ok(Condition::all(ranges.into_iter().chain([columns.among(&self.keys)?])))
    }

    /// The most rows that SAP skips and delivers for it.
    fn rows_walked(&self) -> usize {
        self.window.skip() + self.window.count()
    }

    /// The key of the window's last row, if the reply reaches it.
    fn last_key(&self, reply: &dyn Keys) -> Option<Key> {
        (reply.rows() == self.window.count()).then(|| reply.key(reply.rows() - 1))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Finds the key at which a page will end.
    Scout,
    /// Finds the first key past a guess, or shows that there are rows on one side of a bound.
    Probe,
    /// Reads this column group of a page.
    Read(usize),
    /// Reads it again, to show that its rows have not changed.
    Verify(usize),
}

/// The keys of a reply, in the columns on which ranges are cut.
pub trait Keys {
    fn rows(&self) -> usize;
    fn key(&self, row: usize) -> Key;
    /// The memory that the whole reply took.
    fn bytes(&self) -> usize;
}

/// What a paging may do at this moment. Counts are `usize::MAX` where there is no limit.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    /// The rows in a page.
    pub rows: usize,
    /// The rows in a call that no bound can make smaller.
    pub most_rows: usize,
    pub partitions: usize,
    /// The rows of `max_rows` that no call has brought or is bringing.
    pub unclaimed: usize,
    /// So many rows end the read, whichever they are.
    pub enough: usize,
    /// The rows that the memory budget admits.
    pub room: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    pub id: PageId,
    pub purpose: Purpose,
    pub query: Query,
}

impl Step {
    /// Whether it needs a page's worth of the budget, unless its page has that. A scout does where SAP cannot skip.
    fn brings_rows(&self) -> bool {
        self.purpose == Purpose::Read(0) || (self.purpose == Purpose::Scout && self.query.window.count() > 1)
    }
}

/// The first `rows` rows of a reply are a page.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Accepted {
    pub rows: usize,
    /// `None` for rows that end a read with `max_rows`, and are only some of their range.
    pub reread: Option<Reread>,
}

/// How to find a page's rows again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reread {
    pub query: Query,
    pub end: End,
    /// The rows that the query had at first.
    pub rows: usize,
    /// Whether a condition on a row's key finds it. It would miss a key that is NULL.
    pub can_name_keys: bool,
}

/// How to tell that a full reply to a [`Reread`] has reached the page's end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum End {
    /// It has, since it is the same window.
    Window,
    /// It has if this is its last key.
    Key(Key),
    /// Only a reply that is not full shows it.
    Unknown,
}

/// A way to cut a table into pages.
pub trait Paging: Send {
    /// A call that can start now.
    fn next(&mut self, pace: &Pace) -> Result<Option<Step>>;

    /// Takes the reply to a step.
    fn answer(&mut self, step: &Step, keys: &dyn Keys, pace: &Pace) -> Result<Option<Accepted>>;

    /// Starts a step or a page over, at whatever size pages have by then.
    fn again(&mut self, id: PageId);

    /// The page has been handed over.
    fn forget(&mut self, id: PageId);

    /// Whether `next` has nothing to offer, at any pace, until another reply comes.
    fn is_idle(&self) -> bool;

    /// Whether a step in flight has turned out to lie past the table's end.
    fn is_past_the_end(&self, _: PageId) -> bool {
        false
    }

    /// Whether a page is larger than the others because no bound can divide its rows.
    fn is_indivisible(&self, _: PageId) -> bool {
        false
    }

    /// All pages, in key order.
    fn order(&self) -> Vec<PageId>;

    /// What has not been handed over, in key order. `None` if that cannot be said in keys.
    fn unread(&self) -> Option<Vec<Piece>>;

    /// The parts that a [`Census`] has found.
    fn parts(&self) -> Vec<Vec<Piece>> {
        Vec::new()
    }
}
