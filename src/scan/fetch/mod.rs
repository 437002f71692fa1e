//! One call of a read: it is made by a route that loses nothing, and its reply is decoded into Arrow columns.
//! Nothing here knows which call comes next, or what becomes of the columns.

mod cut_digits;
mod digit_search;
mod fetched;
mod fetcher;
mod lines;
mod plan;
mod reply;

pub use fetched::Fetched;
pub use fetcher::Fetcher;
pub use plan::FetchPlan;
