//! Where one table's runs lie in a store, and the order of writes that makes a kill harmless at any instant.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::format::{self, DataFile, Latest, RunId, RunState, Stored, StoredFilter};
use super::name;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::runtime::CancelToken;
use crate::store::{Lease, Store, Version};

const SUCCESS: &str = "_SUCCESS";
const WITHOUT_RECORD: &str = "delete it, and the next run reads again what that run held";
const WITHOUT_LATEST: &str = "delete it, and the next run reads everything";

/// The runs of one table.
#[derive(Clone)]
pub struct RunStore {
    pub store: Arc<Store>,
    pub table: String,
    /// Holds a folder for each finished run.
    pub folder: String,
}

/// The place of one run.
#[derive(Clone)]
pub struct RunDir {
    pub runs: RunStore,
    pub name: String,
    pub folder: String,
}

/// The right to write a run's state, as long as no other process has written it since.
pub struct Attempt {
    pub id: u32,
    lease: Lease,
    version: Option<Version>,
}

/// The files of a folder, by name, with their sizes.
pub type Listing = BTreeMap<String, u64>;

impl RunStore {
    pub fn new(store: &Arc<Store>, table: &str) -> Result<Self> {
        Ok(Self { store: store.clone(), table: table.to_owned(), folder: name::escape(table)? })
    }

    pub fn run(&self, name: &str) -> Result<RunDir> {
        Ok(RunDir { runs: self.clone(), name: name.to_owned(), folder: name::escape(name)? })
    }

    pub fn latest(&self) -> Result<Option<Latest>> {
        Ok(self.load(&self.key("latest.json"), WITHOUT_LATEST)?.map(|(latest, _)| latest))
    }

    /// The records of the finished runs. One that has been renamed or copied describes no run.
    pub fn finished(&self) -> Result<Vec<RunState>> {
        let (folder, mut runs) = (self.key("finished"), Vec::new());
        let names = self.store.list(&folder)?.into_iter().map(|(name, _)| name);
        let names = Vec::from_iter(names.filter(|name| name.ends_with(".json") && !name.starts_with('.')));
        self.store.get_each(&folder, &names, |name, content| {
            let key = format!("{folder}/{name}");
            let run: RunState = format::decode(content, &self.store.location(&key), WITHOUT_RECORD)?;
            runs.extend(
                (self.run(&run.id.name)?.record_key() == key && run.table == self.table).then_some(run),
            );
            Ok(())
        })?;
        Ok(runs)
    }

    /// Also tidies up after a process that was killed just after it had recorded its run.
    pub fn unfinished(&self) -> Result<Vec<RunDir>> {
        let mut runs = Vec::new();
        for (file, _) in self.store.list(&self.key("unfinished"))? {
            if let Some((folder, "state.json")) = file.split_once('/') {
                let run =
                    RunDir { runs: self.clone(), name: name::unescape(folder), folder: folder.to_owned() };
                match run.finished()? {
                    Some(state) => run.tidy(&state)?,
                    None => runs.push(run),
                }
            }
        }
        Ok(runs)
    }

    pub fn changed_keys(&self) -> String {
        self.key("changed")
    }

    /// Deletes the changed keys and the filters that only deleted runs from before `base` needed. Another process
    /// may be publishing, so the listings go in the order in which a run writes.
    fn prune(&self, base: &RunId) -> Result<()> {
        let (changed, filters) =
            (self.store.list(&self.changed_keys())?, self.store.list(&self.key("filters"))?);
        if (changed.is_empty() && filters.is_empty()) || !self.unfinished()?.is_empty() {
            return Ok(());
        }
        let run_of = |(file, _): &(String, u64)| file.split('/').next().unwrap_or_default().to_owned();
        let mut kept = BTreeSet::from_iter(self.store.list(&self.folder)?.iter().map(run_of));
        let mut needed = BTreeSet::new();
        for run in self.finished()? {
            let folder = name::escape(&run.id.name)?;
            if run.id >= *base || kept.contains(&folder) {
                kept.insert(folder);
                needed.extend(run.selection.filter.map(|digest| self.filter_key(&digest)));
            }
        }
        for folder in BTreeSet::from_iter(changed.iter().map(run_of)).difference(&kept) {
            self.store.sweep(&format!("{}/{folder}", self.changed_keys()), |_| false)?;
        }
        let present = filters.iter().map(|(file, _)| self.key(&format!("filters/{file}")));
        present.filter(|key| !needed.contains(key)).try_for_each(|key| self.store.delete(&key))
    }

    /// Runs can finish in any order, and at the same moment.
    fn advance(&self, state: &RunState) -> Result<()> {
        let key = self.key("latest.json");
        loop {
            let (latest, version) = self.load::<Latest>(&key, WITHOUT_LATEST)?.unzip();
            let mut latest = latest.unwrap_or_default();
            latest.add(state);
            if self.store.put_if(&key, format::encode(&latest)?, version.as_ref())?.is_some() {
                return Ok(());
            }
        }
    }

    fn key(&self, rest: &str) -> String {
        format!("_erpl/{}/{rest}", self.folder)
    }

    fn filter_key(&self, digest: &str) -> String {
        self.key(&format!("filters/{digest}.json.gz"))
    }

    fn load<T: Stored>(&self, key: &str, way_out: &str) -> Result<Option<(T, Version)>> {
        let Some(version) = self.store.get(key)? else { return Ok(None) };
        Ok(Some((format::decode(&version.content, &self.store.location(key), way_out)?, version)))
    }
}

impl RunDir {
    /// Where readers find the finished run.
    pub fn data(&self) -> String {
        format!("{}/{}", self.runs.folder, self.folder)
    }

    pub fn staging(&self) -> String {
        format!("{}/files", self.workplace())
    }

    pub fn changed_keys(&self) -> String {
        format!("{}/{}", self.runs.changed_keys(), self.folder)
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.runs.store
    }

    pub fn list(&self, folder: &str) -> Result<Listing> {
        self.store().list(folder).map(Listing::from_iter)
    }

    /// Takes the run over.
    pub fn attempt(&self, cancel: &CancelToken) -> Result<Attempt> {
        let Some(lease) =
            Lease::take(self.store(), &self.runs.key(&format!("locks/{}", self.folder)), cancel)?
        else {
            return Err(Error::storage(format!(
                "Another process is working on {self}. Wait for it to end, or use another run."
            )));
        };
        Ok(Attempt { id: lease.token as u32, lease, version: None })
    }

    /// Makes an attempt's first state from the one that earlier attempts have left, and saves it. The last write of
    /// a killed process can arrive meanwhile, and then it does so again.
    pub fn begin(
        &self,
        attempt: &mut Attempt,
        next: impl Fn(Option<RunState>) -> Result<RunState>,
    ) -> Result<RunState> {
        let mut try_once = || {
            let found;
            (found, attempt.version) = self.runs.load(&self.state_key(), &self.how_to_give_up())?.unzip();
            let mut state = next(found)?;
            Ok(self.try_save(&mut state, attempt)?.then_some(state))
        };
        try_once()?.map_or_else(|| try_once()?.ok_or_else(taken_over), Ok)
    }

    pub fn finished(&self) -> Result<Option<RunState>> {
        Ok(self.runs.load(&self.record_key(), "extract under another run")?.map(|(state, _)| state))
    }

    pub fn unfinished(&self) -> Result<Option<RunState>> {
        Ok(self.runs.load(&self.state_key(), &self.how_to_give_up())?.map(|(state, _)| state))
    }

    /// That of a finished run.
    pub fn filter(&self, state: &RunState) -> Result<Option<Filter>> {
        let Some(digest) = &state.selection.filter else { return Ok(None) };
        let key = self.runs.filter_key(digest);
        let filter = match self.store().get(&key)? {
            Some(file) => {
                StoredFilter::decode(&file.content).ok().filter(|it| it.digest() == *digest).map(Filter::from)
            }
            None => self
                .store()
                .get(&self.record_key())?
                .and_then(|record| format::filter_in_record(&record.content)),
        };
        filter.map(Some).ok_or_else(|| {
            let location = self.store().location(&key);
            Error::extract(format!(
                "{location}, the filter of {self}, is missing or damaged. Delete it, and extract again."
            ))
        })
    }

    pub fn how_to_give_up(&self) -> String {
        format!("delete {} to give up what it has read", self.store().location(&self.workplace()))
    }

    /// Every file that the state names must be durable by now.
    pub fn save(&self, state: &mut RunState, attempt: &mut Attempt) -> Result<()> {
        self.try_save(state, attempt)?.then_some(()).ok_or_else(taken_over)
    }

    fn try_save(&self, state: &mut RunState, attempt: &mut Attempt) -> Result<bool> {
        // This also makes an attempt's first write change the file.
        state.attempts.extend((!state.attempts.contains(&attempt.id)).then_some(attempt.id));
        let (key, content) = (self.state_key(), format::encode(state)?);
        let write = || self.store().put_if(&key, content, attempt.version.as_ref());
        let written = attempt.lease.is_held()?.then(write).transpose()?.flatten();
        Ok(written.map(|version| attempt.version = Some(version)).is_some())
    }

    /// Makes room for a run of this name. Files that were there before would pass for its own.
    pub fn clear(&self) -> Result<()> {
        if !self.list(&self.data())?.is_empty() {
            return Err(Error::extract(format!(
                "{} holds files, but no state tells of them. Move them away, or use another run.",
                self.store().location(&self.data())
            )));
        }
        self.store().delete(&self.record_key())
    }

    /// The first of these files that a folder lacks, in words.
    pub fn lost_file<'a>(
        &self,
        files: impl IntoIterator<Item = &'a DataFile>,
        folder: &str,
        present: &Listing,
    ) -> Option<String> {
        let lost = files.into_iter().find(|file| present.get(&file.name) != Some(&file.bytes))?;
        let location = self.store().location(&format!("{folder}/{}", lost.name));
        Some(format!("{location} is missing, or no longer has {} bytes", lost.bytes))
    }

    /// The files in the run's folder that other readers would take for part of it.
    pub fn strays(&self, state: &RunState, present: &Listing) -> Vec<String> {
        let is_hidden = |name: &str| name.starts_with(['.', '_']) && !name.ends_with(".parquet");
        let strays = present
            .keys()
            .filter(|name| !is_hidden(name) && state.files.iter().all(|file| file.name != **name));
        strays.map(|name| self.store().location(&format!("{}/{name}", self.data()))).collect()
    }

    pub fn check_unfinished(&self, state: &RunState) -> Result<()> {
        let (staging, changed) = (self.staging(), self.changed_keys());
        let mut present = self.list(&staging)?;
        if state.complete {
            present.extend(self.list(&self.data())?);
        }
        let lost_keys = self.lost_file(&state.changed_keys, &changed, &self.list(&changed)?);
        let lost = self.lost_file(&state.files, &staging, &present).or(lost_keys);
        lost.map_or(Ok(()), |lost| {
            Err(Error::extract(format!("{lost}. Restore it, or {}.", self.how_to_give_up())))
        })
    }

    /// `present` is the listing of its folder.
    pub fn check_finished(&self, state: &RunState, present: &Listing) -> Result<()> {
        if let Some(lost) = self.lost_file(&state.files, &self.data(), present) {
            return Err(Error::extract(format!("{lost}. Restore it, or extract under another run.")));
        }
        self.refuse_strays(state, present)
    }

    fn refuse_strays(&self, state: &RunState, present: &Listing) -> Result<()> {
        self.strays(state, present).first().map_or(Ok(()), |stray| {
            Err(Error::extract(format!(
                "{stray} is no file of {self}, but readers would take it for one. Move it away."
            )))
        })
    }

    /// Moves the files that no attempt has written away from the unfinished run, and returns where they are now.
    pub fn set_strays_aside(&self, state: &RunState) -> Result<Vec<String>> {
        let is_own =
            |file: &str| name::attempt_of(file).is_some_and(|attempt| state.attempts.contains(&attempt));
        let is_foreign =
            |name: &String| name != "state.json" && !name.strip_prefix("files/").is_some_and(is_own);
        let set_aside = |name: String| {
            let target = self.runs.key(&format!("strays/{}/{name}", self.folder));
            self.store().rename(&format!("{}/{name}", self.workplace()), &target)?;
            Ok(self.store().location(&target))
        };
        self.list(&self.workplace())?.into_keys().filter(is_foreign).map(set_aside).collect()
    }

    /// Shows a complete run to readers, and only then records it. Each step can be repeated.
    pub fn publish(&self, state: &RunState, filter: Option<&Filter>) -> Result<()> {
        let (store, data) = (self.store(), self.data());
        self.refuse_strays(state, &self.list(&data)?)?;
        store.move_files(
            &self.staging(),
            &data,
            &Vec::from_iter(state.files.iter().map(|file| file.name.as_str())),
        )?;
        self.check_finished(state, &self.list(&data)?)?;
        store.touch(&format!("{data}/{SUCCESS}"))?;
        if let (Some(digest), Some(filter)) = (&state.selection.filter, filter) {
            let key = self.runs.filter_key(digest);
            if store.get(&key)?.is_none() {
                store.put(&key, StoredFilter::from(filter).encode().map_err(Error::internal)?)?;
            }
        }
        store.put(&self.record_key(), format::encode(state)?)?;
        self.tidy(state)?;
        if state.is_sample() { Ok(()) } else { self.runs.prune(state.base()) }
    }

    /// The steps after the record. The state goes last, and so shows whether they are done.
    pub fn tidy(&self, state: &RunState) -> Result<()> {
        if self.store().get(&self.state_key())?.is_some() {
            if !state.is_sample() {
                self.runs.advance(state)?;
            }
            self.store().sweep(&self.changed_keys(), |name| {
                state.changed_keys.iter().any(|file| file.name == name)
            })?;
            self.store().sweep(&self.workplace(), |_| false)?;
        }
        Ok(())
    }

    fn workplace(&self) -> String {
        self.runs.key(&format!("unfinished/{}", self.folder))
    }

    fn state_key(&self) -> String {
        format!("{}/state.json", self.workplace())
    }

    fn record_key(&self) -> String {
        self.runs.key(&format!("finished/{}.json", self.folder))
    }
}

fn taken_over() -> Error {
    Error::storage("Another process has taken over this run, or its state was deleted. Let that one finish.")
}

impl std::fmt::Display for RunDir {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "run {:?} of {}", self.name, self.runs.table)
    }
}
