//! How hard a read may work SAP: the rows in a call, the calls in flight, the pause after a failure, and the server
//! that gets the next call.

mod knee;
mod retry;
mod servers;
mod sizing;
mod throttle;

pub(super) use knee::Sample;
pub(super) use retry::Retries;
pub use retry::{FailureKind, RetryDecision, back_off, outage_pause};
pub use servers::{Servers, quota};
pub use sizing::Sizing;
pub(super) use throttle::Throttle;
