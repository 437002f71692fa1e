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

/// For each table. A filter that changes each night would otherwise leave a file each night.
const MOST_FILES: usize = 32;

pub struct BoundsFile<'a> {
    runs: &'a RunStore,
    log: &'a Log,
    read: String,
    key: String,
    /// The leading key columns that are stored. The user may have left the others out to keep them out of the path.
    columns: usize,
    pub earlier: Option<Arc<EarlierRun>>,
}

impl<'a> BoundsFile<'a> {
    /// Loads what the last run of `scan` has left.
    pub fn open(runs: &'a RunStore, scan: &Scan, log: &'a Log) -> Self {
        let read = scan.read_id();
        let key = runs.key(&format!("bounds/{read}.json"));
        let mut file = Self { runs, log, read, key, columns: scan.returned_bound_columns(), earlier: None };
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
            Some(run) => self
                .make_room()
                .and_then(|()| self.write(EarlierRun { rows: run.rows, bounds: run.bounds.clone() })),
            None if self.earlier.is_some() => store.delete(&self.key),
            None => Ok(()),
        };
        if let Err(error) = outcome {
            self.log.info(format!("The page bounds of {} are not stored: {error}", self.runs.table));
        }
    }

    fn write(&self, mut run: EarlierRun) -> Result<()> {
        for piece in &mut run.bounds.pieces {
            piece.keys.iter_mut().for_each(|(_, key)| key.truncate(self.columns));
            piece.keys.retain(|(_, key)| !key.is_empty());
            piece.keys.dedup_by(|(_, next), (_, key)| next == key);
        }
        self.runs.store.put(&self.key, format::encode(&StoredBounds::new(self.read.clone(), &run))?)
    }

    /// Deletes files at random, so a read that recurs seldom loses its own.
    fn make_room(&self) -> Result<()> {
        if self.earlier.is_some() {
            return Ok(());
        }
        let folder = self.runs.key("bounds");
        let mut files = self.runs.store.list(&folder)?;
        fastrand::shuffle(&mut files);
        files
            .iter()
            .skip(MOST_FILES - 1)
            .try_for_each(|(name, _)| self.runs.store.delete(&format!("{folder}/{name}")))
    }
}
