//! A table's finished runs, checked against the files that are really there.
//!
//! Runs of one shape form a chain: a base, which needs no other run, and the runs that continue it. A mark is
//! stored only with the run that holds its rows, so a mark counts only while its chain has no gap.

use std::collections::HashMap;

use super::format::{self, LatestRun, RunId, RunState};
use super::integrity;
use super::run_store::{Listing, RunDir, RunStore};
use crate::error::{Error, Result};

/// A snapshot of a table's finished runs. Loading it reads every record and lists the table's folders, but opens no
/// Parquet file.
pub struct History {
    /// In the order in which they started.
    pub runs: Vec<StoredRun>,
    /// The entries of `latest.json`, newest first. They reveal a run whose record has been deleted.
    pub latest: Vec<LatestRun>,
    location: String,
    table: String,
}

pub struct StoredRun {
    pub state: RunState,
    pub dir: RunDir,
    pub shape: String,
    /// If the run has lost a file, a message that names it.
    pub damage: Option<String>,
    pub foreign_files: Vec<String>,
}

#[derive(Default)]
pub struct Chain<'a> {
    /// The runs, starting with the base. Together they hold the table as it was when the last of them started.
    pub runs: Vec<&'a StoredRun>,
    /// If a later run of this shape is not in the chain, the reason.
    pub gap: Option<String>,
}

impl History {
    /// Reads `latest.json`, the records and the folders in the reverse of the order in which `publish` writes them,
    /// so that it never sees half of a run.
    pub fn load(runs: &RunStore) -> Result<Self> {
        let (latest, mut states) = (runs.latest()?, runs.finished()?);
        states.sort_by(|one, other| one.id.cmp(&other.id));
        format::link_runs(&mut states);
        let (mut data, mut changed) = (by_run(runs, &runs.folder)?, by_run(runs, &runs.changed_keys())?);
        let mut check = |state: RunState| {
            let dir = runs.run(&state.id.name)?;
            let [files, keys] =
                [&mut data, &mut changed].map(|it| it.remove(&dir.folder).unwrap_or_default());
            let damage = match files.is_empty() {
                true => Some(format!("{dir} is missing from {}", dir.store().location(&dir.data()))),
                false => integrity::lost_file(&dir, &state.files, &dir.data(), &files),
            };
            let damage = damage
                .or_else(|| integrity::lost_file(&dir, &state.changed_keys, &dir.changed_keys(), &keys));
            Ok(StoredRun {
                shape: state.shape(),
                damage,
                foreign_files: integrity::foreign_files(&dir, &state, &files),
                state,
                dir,
            })
        };
        Ok(Self {
            runs: states.into_iter().map(&mut check).collect::<Result<_>>()?,
            latest: latest.unwrap_or_default().heads,
            location: runs.store.location(&runs.folder),
            table: runs.table.clone(),
        })
    }

    /// The run that started last, even if it has been deleted. Samples do not count.
    pub fn newest(&self) -> Option<&RunId> {
        self.non_sample_runs()
            .next_back()
            .map(|run| &run.state.id)
            .max(self.latest.first().map(|entry| &entry.id))
    }

    /// The runs that `max_rows` has not cut short, in the order in which they started.
    pub fn non_sample_runs(&self) -> impl DoubleEndedIterator<Item = &StoredRun> {
        self.runs.iter().filter(|run| !run.state.is_sample())
    }

    /// The newest chain of this shape, as far as it has no gap. `why_unusable` lets the caller reject a run whose
    /// files are intact, by returning a reason.
    pub fn chain(&self, shape: &str, why_unusable: impl Fn(&RunState) -> Option<String>) -> Chain<'_> {
        let mut chain = Chain::default();
        for run in self.non_sample_runs().filter(|run| run.shape == shape) {
            chain.start_at(run.state.base());
            let parent = run.state.after().filter(|after| !chain.covers(after));
            match run
                .damage
                .clone()
                .or_else(|| why_unusable(&run.state))
                .or_else(|| parent.map(|id| self.missing(id)))
            {
                Some(problem) => drop(chain.gap.get_or_insert(problem)),
                None => {
                    chain.runs.push(run);
                    chain.gap = None;
                }
            }
        }
        let is_deleted =
            |entry: &&LatestRun| entry.shape == shape && self.is_deleted(entry, |run| run.shape == shape);
        if let Some(entry) = self.latest.iter().find(is_deleted) {
            chain.start_at(&entry.base);
            chain.gap.get_or_insert_with(|| self.missing(&entry.id));
        }
        chain
    }

    /// The runs that hold the table's current rows: the chain of the run that started last.
    pub fn current(&self) -> Result<Vec<&StoredRun>> {
        let incomplete = |gap| {
            Error::extract(format!(
                "The stored runs do not add up to {}: {gap}. Restore it, or extract the table again.",
                self.table
            ))
        };
        if let Some(entry) = self.latest.first().filter(|entry| self.is_deleted(entry, |_| true)) {
            return Err(incomplete(self.missing(&entry.id)));
        }
        let Some(newest) = self.non_sample_runs().next_back() else {
            let but = if self.runs.is_empty() { "" } else { " but those that max_rows has cut short" };
            return Err(Error::extract(format!(
                "{} holds no finished run of {}{but}. Check the names, or sync or extract it first.",
                self.location, self.table
            )));
        };
        let chain = self.chain(&newest.shape, |_| None);
        chain.gap.map_or(Ok(chain.runs), |gap| Err(incomplete(gap)))
    }

    /// Whether the record of a run in `latest.json` is gone, and no run for which `counts` is true has started
    /// since.
    fn is_deleted(&self, entry: &LatestRun, counts: impl Fn(&StoredRun) -> bool) -> bool {
        let mut ids = self.non_sample_runs().filter(|run| counts(run)).map(|run| &run.state.id);
        !ids.any(|id| id.name == entry.id.name || id.sequence > entry.id.sequence)
    }

    fn missing(&self, id: &RunId) -> String {
        match id.name.as_str() {
            "" => "the run that holds its earlier rows is missing, or has other columns".to_owned(),
            name => format!("run {name:?} of {} is missing from {}", self.table, self.location),
        }
    }
}

impl Chain<'_> {
    /// Whether the chain holds every change up to the start of the run `id`.
    pub fn covers(&self, id: &RunId) -> bool {
        let is_before_base = !id.name.is_empty() && self.runs.first().is_some_and(|base| *id < base.state.id);
        is_before_base || self.runs.iter().rev().any(|run| run.state.id == *id)
    }

    /// Empties the chain if it is older than `base`. Older runs must never stand in for a lost base, because they
    /// would bring back the rows that were deleted in between.
    fn start_at(&mut self, base: &RunId) {
        if self.runs.first().is_some_and(|own| own.state.id < *base) {
            *self = Self::default();
        }
    }
}

/// Lists `folder`, and groups its files by the run in whose subfolder they lie.
fn by_run(runs: &RunStore, folder: &str) -> Result<HashMap<String, Listing>> {
    let mut listings = HashMap::<_, Listing>::new();
    for (key, size) in runs.store.list(folder)? {
        if let Some((run, name)) = key.split_once('/') {
            listings.entry(run.to_owned()).or_default().insert(name.to_owned(), size);
        }
    }
    Ok(listings)
}
