//! Compares a run's folders with the files that its state names, by name and size. `reader` checks the content.
//!
//! A file is *lost* if the state names it and the folder lacks it. A file is *foreign* if erpl did not write it for
//! this run. Foreign files matter because Spark or DuckDB would read them as rows of the run.

use super::format::{DataFile, RunState};
use super::name;
use super::run_store::{Listing, RunDir};
use crate::error::{Error, Result};

/// Describes the first of `files` that is missing or has another size. `present` is the listing of `folder`.
pub fn lost_file<'a>(
    dir: &RunDir,
    files: impl IntoIterator<Item = &'a DataFile>,
    folder: &str,
    present: &Listing,
) -> Option<String> {
    let lost = files.into_iter().find(|file| present.get(&file.name) != Some(&file.bytes))?;
    let location = dir.store().location(&format!("{folder}/{}", lost.name));
    Some(format!("{location} is missing, or no longer has {} bytes", lost.bytes))
}

/// The locations of the foreign files in the run's data folder, of which `present` is the listing. Hidden files
/// such as `_SUCCESS` do not count, since readers skip them.
pub fn foreign_files(dir: &RunDir, state: &RunState, present: &Listing) -> Vec<String> {
    let is_hidden = |name: &str| name.starts_with(['.', '_']) && !name.ends_with(".parquet");
    let foreign =
        present.keys().filter(|name| !is_hidden(name) && state.files.iter().all(|file| file.name != **name));
    foreign.map(|name| dir.store().location(&format!("{}/{name}", dir.data()))).collect()
}

/// Fails if an unfinished run has lost a file. A complete run may have moved some to its data folder already.
pub fn check_unfinished(dir: &RunDir, state: &RunState) -> Result<()> {
    let (staging, changed) = (dir.staging(), dir.changed_keys());
    let mut present = if state.complete { dir.list(&dir.data())? } else { Listing::new() };
    // A file that is in both folders will be moved again. In Azure its copy may not have finished.
    present.extend(dir.list(&staging)?);
    let lost_keys = lost_file(dir, &state.changed_keys, &changed, &dir.list(&changed)?);
    let lost = lost_file(dir, &state.files, &staging, &present).or(lost_keys);
    lost.map_or(Ok(()), |lost| {
        Err(Error::extract(format!("{lost}. Restore it, or {}.", dir.how_to_give_up())))
    })
}

/// Fails if the run's data folder, of which `present` is the listing, has lost a file or holds a foreign one.
pub fn check_finished(dir: &RunDir, state: &RunState, present: &Listing) -> Result<()> {
    if let Some(lost) = lost_file(dir, &state.files, &dir.data(), present) {
        return Err(Error::extract(format!("{lost}. Restore it, or extract under another run.")));
    }
    refuse_foreign_files(dir, state, present)
}

pub fn refuse_foreign_files(dir: &RunDir, state: &RunState, present: &Listing) -> Result<()> {
    foreign_files(dir, state, present).first().map_or(Ok(()), |foreign| {
        Err(Error::extract(format!(
            "{foreign} is no file of {dir}, but readers would take it for one. Move it away."
        )))
    })
}

/// Moves foreign files from the run's work folder to `strays/`, and returns their new locations.
pub fn set_foreign_files_aside(dir: &RunDir, state: &RunState) -> Result<Vec<String>> {
    let is_own = |file: &str| name::attempt_of(file).is_some_and(|attempt| state.attempts.contains(&attempt));
    let is_foreign = |name: &String| name != "state.json" && !name.strip_prefix("files/").is_some_and(is_own);
    let set_aside = |name: String| {
        let target = dir.runs.key(&format!("strays/{}/{name}", dir.folder));
        dir.store().rename(&format!("{}/{name}", dir.work_folder()), &target)?;
        Ok(dir.store().location(&target))
    };
    dir.list(&dir.work_folder())?.into_keys().filter(is_foreign).map(set_aside).collect()
}
