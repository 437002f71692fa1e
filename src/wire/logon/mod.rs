//! The first message of a conversation, and its answer. It carries a call too, normally of RFCPING.

mod answer;
mod credentials;

pub use super::opening::Opening;
pub use answer::{Answer, System};
pub use credentials::Logon;
