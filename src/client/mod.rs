//! One SAP system, as all reads of a connection share it: the pool of sessions, what has been found out about the
//! system, the cap on calls that an extract's reads share, and the servers of `server_group`.
//!
//! The calls made here are single and small. Paging and decoding belong to `scan`.

pub mod diagnose;
mod discovery;
mod earlier_runs;
mod guarantee;
mod interfaces;
pub mod lookup;
mod rights;
mod row_counts;
mod server_group;
mod shared_cap;
mod system;

pub use earlier_runs::EarlierRun;
pub use guarantee::client_scope;
pub use row_counts::database_can_count;
pub use server_group::ServerGroup;
pub use shared_cap::{CallPermit, ReadShare, SharedCap};
pub use system::{Client, pause_for};
