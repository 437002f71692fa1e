//! What to ask SAP next. There is no I/O and no clock here: events and the time come in, and the next call goes out.
//! So the tests run the planner against a model server in virtual time.
//!
//! Before a read, [`Layout`] decides which columns travel in which call. During the read, [`Schedule`] is the one entry
//! point. It asks a [`Paging`] (in `paging`) which rows come next, and `load` how many rows and calls SAP may get. A
//! [`Page`] decides whether rows that took several calls must be read again. [`CallQueue`] hands out the calls of
//! any other function, under the same limits of `load`.

mod call_queue;
mod groups;
mod load;
mod page;
mod paging;
mod query;
mod schedule;

pub use call_queue::{CallQueue, QueueLimits, Ticket};
pub use groups::{ColumnGroup, Layout};
pub use load::{
    FailureKind, RetryDecision, Route, RouteFinding, Servers, Sizing, back_off, outage_pause, quota,
};
pub use page::{Calls, Conflict, Grouping, MOST_CHANGES, Page, ReplyRows};
pub use paging::{Counter, KeyRanges, KeyTraits, Offsets, PageBounds, Paging, PieceBounds, Probes, Splitter};
pub use query::{Keys, PageId, Piece, Place, Purpose, Query, Step};
pub use schedule::{Next, Package, Schedule, ScheduleConfig};
