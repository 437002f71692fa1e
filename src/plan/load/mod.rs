//! How hard a read may work SAP: the rows in a call, the calls in flight, the route of their replies, the pause after
//! a failure, and the server that gets the next call.

mod knee;
mod retry;
mod route;
mod servers;
mod sizing;
mod throttle;
mod timings;

pub(super) use knee::Sample;
pub(super) use retry::Retries;
pub use retry::{FailureKind, RetryDecision, back_off, outage_pause};
pub(super) use route::RouteSearch;
pub use route::{Route, RouteFinding};
pub use servers::{Servers, quota};
pub use sizing::Sizing;
pub(super) use throttle::Throttle;
pub(super) use timings::Timing;
