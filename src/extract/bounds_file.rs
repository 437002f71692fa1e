//! Keeps the page bounds of a run for the next run of the same read, which then needs no scouts.
//!
//! They only save calls. So a file that cannot be read is ignored, and one that cannot be written fails no run.

use std::sync::Arc;

use super::format::{self, StoredBounds};
use super::run_store::RunStore;
use crate::client::EarlierRun;
use crate::error::Result;
use crate::runtime::Log;
use crate::scan::Scan;

pub struct BoundsFile<'a> {
    runs: &'a RunStore,
    log: &'a Log,
    read: String,
    key: String,
    pub earlier: Option<Arc<EarlierRun>>,
}

impl<'a> BoundsFile<'a> {
    /// Loads what the last run of `scan` has left.
    pub fn open(runs: &'a RunStore, scan: &Scan, log: &'a Log) -> Self {
        let read = scan.read_id();
        // One digit of the id names the file. So a filter that changes each night leaves 16 files at most.
        let key = runs.key(&format!("bounds/{}.json", &read[..1]));
        let mut file = Self { runs, log, read, key, earlier: None };
        match file.load() {
            Ok(stored) => {
                file.earlier = stored.filter(|it| it.read == file.read).map(|it| Arc::new(it.into()))
            }
            Err(_) => log.info(format!("Going on without {}, which cannot be read.", file.location())),
        }
        file
    }

    fn location(&self) -> String {
        self.runs.store.location(&self.key)
    }

    fn load(&self) -> Result<Option<StoredBounds>> {
        let Some(file) = self.runs.store.get(&self.key)? else { return Ok(None) };
        format::decode(&file.content, &self.location(), "delete it").map(Some)
    }

    /// Replaces the bounds with those of a run that has ended. A small one has none.
    pub fn save(self, run: Option<&EarlierRun>) {
        let store = &self.runs.store;
        let outcome = match run {
            Some(run) => format::encode(&StoredBounds::new(self.read, run))
                .and_then(|content| store.put(&self.key, content)),
            None if self.earlier.is_some() => store.delete(&self.key),
            None => Ok(()),
        };
        if let Err(error) = outcome {
            self.log.info(format!("The page bounds of {} are not stored: {error}", self.runs.table));
        }
    }
}
