//! The progress of each table, as the caller of a job sees it.

use std::collections::BTreeMap;

use super::format::RunState;
use super::run_store::RunDir;
use crate::job::JobContext;

/// What a run has safely stored, over all its attempts. Python gets it as a dict, whose keys `docs/extract.md`
/// explains.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct Report {
    pub finished: bool,
    pub run: Option<String>,
    pub path: Option<String>,
    pub full: bool,
    pub rows: usize,
    pub nulled: BTreeMap<String, usize>,
    pub vanished: usize,
    pub files: Vec<String>,
    pub key: Vec<String>,
    pub calls: u64,
    pub retries: usize,
    pub seconds: f64,
    pub watermark: Option<String>,
}

pub type ExtractContext = JobContext<Report>;

impl ExtractContext {
    pub(super) fn warn_of_restart(&self, run: &RunState, why: &str) {
        self.warn(format!("The {run} starts again from its first row: {why}."));
    }
}

impl Report {
    pub(super) fn new(dir: &RunDir, state: &RunState, finished: bool) -> Self {
        let path = dir.store().location(&dir.data());
        let files = state.files.iter().filter(|_| finished).map(|file| format!("{path}/{}", file.name));
        Self {
            finished,
            run: Some(dir.name.clone()),
            full: state.is_full(),
            rows: state.rows(),
            nulled: state.nulled.clone(),
            vanished: state.vanished,
            files: files.collect(),
            path: finished.then_some(path),
            key: state.key.clone(),
            calls: state.calls,
            retries: state.retries,
            seconds: state.milliseconds as f64 / 1000.0,
            watermark: state.watermark.clone().filter(|_| finished),
        }
    }
}
