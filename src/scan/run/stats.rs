//! What a run has done so far.

/// `Scan.stats` in Python, under the same names.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct Stats {
    pub finished: bool,
    pub paging: &'static str,
    /// `data`, `et_data`, or `both` for column groups.
    pub route: &'static str,
    /// A clause that can follow "because".
    pub route_reason: String,
    pub rows: usize,
    /// The rows of the last run of the same read, if that is remembered.
    pub earlier_rows: Option<usize>,
    /// The rows that this run is expected to deliver. `None` without an estimate, and once that has proved too low.
    pub total_rows: Option<usize>,
    pub pages: usize,
    /// Calls of the read function: pages, scouts and repeats.
    pub calls: u64,
    pub retries: usize,
    pub bytes: u64,
    pub rows_skipped: u64,
    /// Rows that were deleted, or left the filter, between their column groups.
    pub rows_dropped: usize,
    /// Rows that changed between their column groups, and were read again.
    pub rows_reread: usize,
    /// Rows that SAP sent and the local filter discarded.
    pub rows_discarded: usize,
    /// The seconds for which the system has been unreachable, while the read waits for it.
    pub waiting: Option<f64>,
    pub calls_in_flight: usize,
    pub peak_calls_in_flight: usize,
    /// The most calls in flight that the read allows itself now.
    pub partitions: usize,
    /// The best number of calls in flight that `partitions="auto"` has found.
    pub knee: Option<usize>,
    pub seconds: f64,
}

/// One package, for the timeline. Times are seconds since the run began.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct Event {
    pub worker: usize,
    pub start: f64,
    pub end: f64,
    /// `read`, `group` (a later column group, or one read again), `scout` or `failed`.
    pub kind: &'static str,
    pub rows: usize,
    /// The calls in flight when it began, itself included.
    pub in_flight: usize,
}
