//! Turns a complete run into a finished one, in an order of writes that makes a kill harmless at any instant:
//!
//! 1. Move the Parquet files to the folder in which readers look.
//! 2. Write `_SUCCESS` there.
//! 3. Store the filter, unless an earlier run has.
//! 4. Write the record in `finished/`. From here on the run counts as finished.
//! 5. Update `latest.json`.
//! 6. Delete the work folder, with `state.json`.
//!
//! Each step can be repeated. After a kill before step 4, the next attempt publishes again. After a later kill, the
//! next extract of the table finds both the record and `state.json`, and does steps 5 and 6.

use std::collections::BTreeSet;

use super::format::{self, RunId, RunState, StoredFilter};
use super::integrity::{check_finished, refuse_foreign_files};
use super::name;
use super::run_store::{RunDir, RunStore};
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::store::Lease;

const SUCCESS: &str = "_SUCCESS";

/// Does all six steps, and then deletes what only deleted runs needed.
pub fn publish(dir: &RunDir, state: &RunState, filter: Option<&Filter>) -> Result<()> {
    let (store, data) = (dir.store(), dir.data());
    refuse_foreign_files(dir, state, &dir.list(&data)?)?;
    store.move_files(
        &dir.staging(),
        &data,
        &Vec::from_iter(state.files.iter().map(|file| file.name.as_str())),
    )?;
    check_finished(dir, state, &dir.list(&data)?)?;
    store.touch(&format!("{data}/{SUCCESS}"))?;
    if let (Some(digest), Some(filter)) = (&state.selection.filter, filter) {
        let key = dir.runs.filter_key(digest);
        if store.get(&key)?.is_none() {
            store.put(&key, StoredFilter::from(filter).encode().map_err(Error::internal)?)?;
        }
    }
    store.put(&dir.record_key(), format::encode(state)?)?;
    finish_publishing(dir, state)?;
    if state.is_sample() { Ok(()) } else { prune(&dir.runs, state.base()) }
}

/// Does steps 5 and 6, and deletes the changed keys of abandoned attempts. `state.json` is deleted last, so there
/// is nothing to do if it is gone.
pub fn finish_publishing(dir: &RunDir, state: &RunState) -> Result<()> {
    if dir.store().get(&dir.state_key())?.is_some() {
        if !state.is_sample() {
            update_latest(&dir.runs, state)?;
        }
        dir.store().delete_below(&dir.changed_keys(), |name| {
            state.changed_keys.iter().any(|file| file.name == name)
        })?;
        dir.store().delete_below(&dir.work_folder(), |_| false)?;
    }
    Ok(())
}

/// Lists the unfinished runs. On the way it finishes publishing any run whose process was killed after step 4.
pub fn unfinished_runs(runs: &RunStore) -> Result<Vec<RunDir>> {
    let mut unfinished = Vec::new();
    for (file, _) in runs.store.list(&runs.key("unfinished"))? {
        if let Some((folder, "state.json")) = file.split_once('/') {
            let dir = RunDir { runs: runs.clone(), name: name::unescape(folder), folder: folder.to_owned() };
            match dir.finished()? {
                Some(state) => finish_publishing(&dir, &state)?,
                None => unfinished.push(dir),
            }
        }
    }
    Ok(unfinished)
}

/// Deletes the changed keys and the filters that no run needs any more, because their runs are older than `base`
/// and have been deleted. Another process may be publishing meanwhile, so the folders are listed in the order in
/// which a run writes to them.
fn prune(runs: &RunStore, base: &RunId) -> Result<()> {
    let (changed, filters) = (runs.store.list(&runs.changed_keys())?, runs.store.list(&runs.key("filters"))?);
    if (changed.is_empty() && filters.is_empty()) || !unfinished_runs(runs)?.is_empty() {
        return Ok(());
    }
    let run_of = |(file, _): &(String, u64)| file.split('/').next().unwrap_or_default().to_owned();
    let mut kept = BTreeSet::from_iter(runs.store.list(&runs.folder)?.iter().map(run_of));
    let mut needed = BTreeSet::new();
    for run in runs.finished()? {
        let folder = name::escape(&run.id.name)?;
        if run.id >= *base || kept.contains(&folder) {
            kept.insert(folder);
            needed.extend(run.selection.filter.map(|digest| runs.filter_key(&digest)));
        }
    }
    for folder in BTreeSet::from_iter(changed.iter().map(run_of)).difference(&kept) {
        runs.store.delete_below(&format!("{}/{folder}", runs.changed_keys()), |_| false)?;
    }
    let present = filters.iter().map(|(file, _)| runs.key(&format!("filters/{file}")));
    present.filter(|key| !needed.contains(key)).try_for_each(|key| runs.store.delete(&key))
}

/// Adds the run to `latest.json`. Runs can finish in any order and at the same moment, so the write is conditional
/// and is retried.
fn update_latest(runs: &RunStore, state: &RunState) -> Result<()> {
    let key = runs.latest_key();
    let _lease = Lease::wait_if_local(&runs.store, &runs.key("locks/_latest"))?;
    loop {
        let (latest, version) = runs.latest_with_version()?.unzip();
        let mut latest = latest.unwrap_or_default();
        latest.add(state);
        if runs.store.put_if(&key, format::encode(&latest)?, version.as_ref())?.is_some() {
            return Ok(());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Barrier};

    use super::*;
    use crate::runtime::CancelToken;
    use crate::store::Store;

    #[test]
    fn runs_that_finish_together_in_a_folder_are_all_listed_as_latest() {
        let folder = tempfile::tempdir().unwrap();
        let location = crate::store::Location::new(folder.path().to_str().unwrap());
        let store = Store::open(&location, true, &CancelToken::default()).unwrap();
        let (runs, together) = (RunStore::new(&Arc::new(store), "T").unwrap(), Barrier::new(4));
        std::thread::scope(|scope| {
            for name in ["A", "B", "C", "D"] {
                let mut state = RunState { schema: vec![name.to_owned()], ..RunState::default() };
                state.id.name = name.to_owned();
                let (runs, together) = (&runs, &together);
                scope.spawn(move || {
                    together.wait();
                    update_latest(runs, &state).unwrap();
                });
            }
        });
        assert_eq!(runs.latest().unwrap().unwrap().heads.len(), 4);
    }
}
