//! The copy as it is stored when a run begins, and what other tools have done to it since the last one.

use std::collections::{BTreeSet, HashSet};

use super::data::Layout;
use super::delta::{DeltaLog, Snapshot};
use super::folder::{Folder, is_foreign, unless_damaged};
use super::format::{DataFile, State, damaged};
use crate::error::{Error, Result};
use crate::runtime::CancelToken;

pub struct Baseline {
    pub snapshot: Option<Snapshot>,
    /// The state of erpl's last commit. `None` if there is none, or if it cannot be read.
    pub state: Option<State>,
}

impl Baseline {
    pub fn load(delta: &dyn DeltaLog, folder: &Folder) -> Result<Self> {
        let snapshot = delta.snapshot(&folder.name)?;
        let commit = snapshot.as_ref().and_then(|snapshot| snapshot.commit);
        Ok(Self { state: commit.map_or(Ok(None), |commit| unless_damaged(folder.state(commit)))?, snapshot })
    }

    /// Fails if the folder holds data that erpl has not written, which a first run would replace or mix with its own.
    pub fn refuse_foreign(&self, folder: &Folder) -> Result<()> {
        if self.snapshot.as_ref().is_some_and(|it| it.commit.is_some()) || folder.any_state()?.is_some() {
            return Ok(());
        }
        let what = match &self.snapshot {
            Some(_) => "a Delta table that erpl has not made",
            None if folder.list()?.keys().any(|name| is_foreign(name)) => {
                "other files, such as those of an extract"
            }
            None => return Ok(()),
        };
        Err(Error::extract(format!(
            "{} holds {what}. Use another path, or delete that folder.",
            folder.location()
        )))
    }

    /// The data files that a version of the table has, or had at erpl's last commit.
    pub fn committed_files(&self) -> HashSet<&str> {
        let current = self.snapshot.iter().flat_map(|it| &it.files).map(|(name, _)| name.as_str());
        current.chain(self.state.iter().flat_map(|it| &it.files).map(|file| file.name.as_str())).collect()
    }
}

/// Makes `files` those of the snapshot. That works if other tools have only moved rows between files, as OPTIMIZE
/// does. If they have changed any row that is not marked as deleted, the copy counts as damaged.
pub fn adopt(
    files: &mut Vec<DataFile>,
    snapshot: &Snapshot,
    folder: &Folder,
    layout: &Layout,
    cancel: &CancelToken,
) -> Result<()> {
    let foreign = || damaged("somebody else has written to it");
    if snapshot.has_deletion_vectors || !snapshot.has_columns(&layout.schema)? {
        return Err(foreign());
    }
    let present = folder.list()?;
    if let Some((name, _)) = snapshot.files.iter().find(|(name, bytes)| present.get(name) != Some(bytes)) {
        return Err(damaged(format!("its file {name} is missing or has changed")));
    }
    let known: HashSet<_> = files.iter().map(|file| (file.name.clone(), file.bytes)).collect();
    let current: HashSet<_> = snapshot.files.iter().cloned().collect();
    let (mut kept, gone): (Vec<_>, Vec<_>) =
        files.iter().cloned().partition(|it| current.contains(&(it.name.clone(), it.bytes)));
    let groups = Vec::from_iter(BTreeSet::from_iter(gone.iter().flat_map(|file| &file.groups).copied()));
    let mut added = Vec::new();
    for (name, bytes) in snapshot.files.iter().filter(|file| !known.contains(file)).cloned() {
        let mut file = DataFile { name, bytes, groups: groups.clone(), ..DataFile::default() };
        for batch in layout.read(folder, &file, cancel)? {
            let batch = batch?;
            for (row, digest) in batch.digests().into_iter().enumerate() {
                match batch.is_marked(row) {
                    true => file.marked_rows += 1,
                    false => {
                        (file.rows, file.checksum) =
                            (file.rows + 1, file.checksum.wrapping_add(digest as u64))
                    }
                }
            }
        }
        added.push(file);
    }
    let total = |files: &[DataFile]| {
        files.iter().fold((0, 0u64), |(rows, sum), it| (rows + it.rows, sum.wrapping_add(it.checksum)))
    };
    if total(&added) != total(&gone) {
        return Err(foreign());
    }
    kept.extend(added);
    *files = kept;
    Ok(())
}
