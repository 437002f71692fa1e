//! What a run has done to one copy, as the caller of a job sees it.

use super::format::Counts;
use crate::job::JobContext;

pub type SyncContext = JobContext<Report>;

/// Python gets it as a dict, whose keys `docs/sync.md` explains. It counts only changes that are committed.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct Report {
    pub finished: bool,
    pub path: Option<String>,
    pub full: bool,
    pub rows: usize,
    pub inserted: usize,
    pub updated: usize,
    pub deleted: usize,
    pub missed: usize,
    pub missed_columns: Vec<String>,
    pub version: Option<u64>,
    pub calls: u64,
    pub seconds: f64,
}

impl Report {
    pub(super) fn add_changes(&mut self, counts: &Counts) {
        self.inserted += counts.inserted;
        self.updated += counts.updated;
        self.deleted += counts.deleted;
        self.missed += counts.missed;
        self.missed_columns.extend(counts.missed_columns.iter().cloned());
        self.missed_columns.sort_unstable();
        self.missed_columns.dedup();
    }
}
