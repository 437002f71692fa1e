//! What the threads of every layer share: cancelling, deadlines, locks, log records and the processor's features.
//! Nothing here knows SAP.

mod cancel;
pub mod cpu;
mod deadline;
mod log;
mod monitor;

pub use cancel::{CancelToken, POLL_INTERVAL};
pub use deadline::{Deadline, WaitError};
pub use log::{Level, Log};
pub use monitor::Monitor;
