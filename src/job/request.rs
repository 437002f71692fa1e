//! The arguments of a job that hold for all its tables.

use std::time::Duration;

use crate::scan::Options;
use crate::store::Location;

pub struct Request {
    pub location: Location,
    /// The path as the user wrote it, if that looks like a table name and no such folder exists. The job then asks
    /// SAP whether it is a table, in which case the user has forgotten the path.
    pub possible_table_name: Option<String>,
    /// Only `partitions` and `fetch_size` are used. They hold for all tables together.
    pub limits: Options,
    /// The time from the start of a read to its first checkpoint.
    pub first_checkpoint: Duration,
    /// How long a read lasts before its table is counted, for its progress. `None` if nobody would see that.
    pub count_after: Option<Duration>,
}
