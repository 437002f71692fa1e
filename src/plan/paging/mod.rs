//! Which rows each call asks for. A [`Paging`] cuts a table into pages, by key ranges or by offsets.

mod bounds;
mod count;
mod cuts;
mod forecast;
mod guess;
mod hops;
mod offsets;
mod page_list;
mod probes;
mod ranges;
mod split;

pub use bounds::{PageBounds, PieceBounds};
pub use count::Counter;
pub use offsets::Offsets;
pub use probes::Probes;
pub use ranges::{KeyRanges, KeyTraits};
pub use split::Splitter;

use std::time::Duration;

use super::{Keys, PageId, Piece, Place, Query, Step};
use crate::error::Result;
use crate::filter::Key;

/// What a paging may ask for at this moment. A count is `usize::MAX` where there is no limit.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The rows in a page.
    pub rows: usize,
    /// The most rows in a call whose range cannot be divided, because its rows share one key.
    pub most_rows: usize,
    pub partitions: usize,
    /// The rows of `max_rows` that have neither arrived nor been asked for.
    pub rows_to_request: usize,
    /// A reply of this many rows completes `max_rows`, whichever rows they are.
    pub rows_to_finish: usize,
    /// The rows for which `fetch_size` still has room.
    pub rows_that_fit: usize,
}

/// Says that the first `rows` rows of a reply are a page.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Accepted {
    pub rows: usize,
    /// `None` if the rows complete `max_rows` and are only some of their range, so that no query selects just them.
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

/// How to tell whether a full reply to a [`Reread`] holds the whole page. Inserted rows may have pushed its end
/// out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum End {
    /// It always does, because the query is the same offset window.
    Window,
    /// It does if this is its last key.
    Key(Key),
    /// There is no telling, so the query is repeated with a larger ROWCOUNT.
    Unknown,
}

/// A way to cut a table into pages.
pub trait Paging: Send {
    /// A call that can start now.
    fn next(&mut self, limits: &Limits) -> Result<Option<Step>>;

    /// Says how long a step has taken, just before its reply.
    fn on_call_time(&mut self, _: PageId, _: Duration) {}

    /// Takes the reply to a step. Returns `Some` if the reply starts a page.
    fn on_reply(&mut self, step: &Step, keys: &dyn Keys, limits: &Limits) -> Result<Option<Accepted>>;

    /// Starts a step or a page over, at whatever size pages have by then.
    fn restart(&mut self, id: PageId);

    /// Drops a page that the consumer has taken.
    fn forget(&mut self, id: PageId);

    /// Whether `next` has nothing to offer, under any limits, until another reply comes.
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

    /// The rows that the consumer has not taken, in key order. `None` for offsets, which writes would shift.
    fn unread(&self) -> Option<Vec<Piece>>;

    /// Where a page lies that the consumer has not taken. `None` for offsets.
    fn place(&self, _: PageId) -> Option<Place> {
        None
    }

    /// As [`Self::unread`], with the origin of each piece.
    fn unread_places(&self) -> Vec<Place> {
        Vec::new()
    }

    /// Where the pages so far have ended, if [`KeyRanges::recording`] has asked for that.
    fn bounds(&self) -> PageBounds {
        PageBounds::default()
    }

    /// The number of rows in the reply to each query of [`Probes`], if it had one.
    fn reply_rows(&self) -> Vec<Option<usize>> {
        Vec::new()
    }

    /// The rows that a [`Counter`] has counted so far.
    fn counted(&self) -> Option<usize> {
        None
    }

    /// The shares that a [`Splitter`] has found.
    fn shares(&self) -> Vec<Vec<Piece>> {
        Vec::new()
    }
}
