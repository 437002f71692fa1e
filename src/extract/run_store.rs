//! Where one table's runs lie in a store, and how to read their state files. `attempt` and `publish` write them.
//!
//! ```text
//! <TABLE>/<run>/                         RunDir::data
//! _erpl/<TABLE>/finished/<run>.json      RunDir::record_key
//! _erpl/<TABLE>/latest.json              RunStore::latest_key
//! _erpl/<TABLE>/unfinished/<run>/        RunDir::work_folder
//!   state.json                           RunDir::state_key
//!   files/                               RunDir::staging
//! _erpl/<TABLE>/changed/<run>/           RunDir::changed_keys
//! _erpl/<TABLE>/filters/                 RunStore::filter_key
//! _erpl/<TABLE>/bounds/                  see `bounds_file`
//! ```
//!
//! The *record* of a run is its final state. `docs/extract-format.md` has the whole layout.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::format::{self, Latest, RunState, Stored, StoredFilter};
use super::name;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::store::{Store, Version};

// The advice for a damaged file, which follows "Restore it, or".
const WITHOUT_RECORD: &str = "delete it, and the next run reads again what that run held";
const WITHOUT_LATEST: &str = "delete it, and the next run reads everything";

/// The keys of one table's files in a store. It caches nothing, so each method that reads goes to the store.
#[derive(Clone)]
pub struct RunStore {
    pub store: Arc<Store>,
    pub table: String,
    /// The escaped table name. This folder has a subfolder for each finished run.
    pub folder: String,
}

/// The keys of one run's files, whether or not the run exists yet.
#[derive(Clone)]
pub struct RunDir {
    pub runs: RunStore,
    pub name: String,
    /// The escaped name.
    pub folder: String,
}

/// The files of a folder, by name, with their sizes.
pub type Listing = BTreeMap<String, u64>;

impl RunStore {
    pub fn new(store: &Arc<Store>, table: &str) -> Result<Self> {
        Ok(Self { store: store.clone(), table: table.to_owned(), folder: name::escape(table)? })
    }

    /// Fails if `sync` keeps this table here. Its VACUUM would delete an extract's files.
    pub fn refuse_copy(&self) -> Result<()> {
        let own_files = self.store.list(&format!("{}/_erpl", self.folder))?;
        match own_files.iter().any(|(name, _)| name.ends_with(".json")) {
            false => Ok(()),
            true => Err(Error::extract(format!(
                "{} is a Delta table that sync keeps. Read it with any Delta reader, and give an extract another path.",
                self.store.location(&self.folder)
            ))),
        }
    }

    pub fn run(&self, name: &str) -> Result<RunDir> {
        Ok(RunDir { runs: self.clone(), name: name.to_owned(), folder: name::escape(name)? })
    }

    pub fn latest(&self) -> Result<Option<Latest>> {
        Ok(self.latest_with_version()?.map(|(latest, _)| latest))
    }

    pub fn latest_with_version(&self) -> Result<Option<(Latest, Version)>> {
        self.load(&self.latest_key(), WITHOUT_LATEST)
    }

    /// The records of the finished runs. A record that has been renamed or copied is ignored.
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

    pub fn changed_keys(&self) -> String {
        self.key("changed")
    }

    pub fn latest_key(&self) -> String {
        self.key("latest.json")
    }

    /// A key below `_erpl/<TABLE>/`.
    pub fn key(&self, rest: &str) -> String {
        format!("_erpl/{}/{rest}", self.folder)
    }

    pub fn filter_key(&self, digest: &str) -> String {
        self.key(&format!("filters/{digest}.json.gz"))
    }

    fn load<T: Stored>(&self, key: &str, advice: &str) -> Result<Option<(T, Version)>> {
        let Some(version) = self.store.get(key)? else { return Ok(None) };
        Ok(Some((format::decode(&version.content, &self.store.location(key), advice)?, version)))
    }
}

impl RunDir {
    /// Where readers find the finished run.
    pub fn data(&self) -> String {
        format!("{}/{}", self.runs.folder, self.folder)
    }

    /// Where the Parquet files lie until the run is published.
    pub fn staging(&self) -> String {
        format!("{}/files", self.work_folder())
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

    /// The run's record, if it has one.
    pub fn finished(&self) -> Result<Option<RunState>> {
        Ok(self.load(&self.record_key(), "extract under another run")?.map(|(state, _)| state))
    }

    /// The run's state at its last checkpoint, if it has one.
    pub fn unfinished(&self) -> Result<Option<RunState>> {
        Ok(self.unfinished_with_version()?.map(|(state, _)| state))
    }

    pub fn unfinished_with_version(&self) -> Result<Option<(RunState, Version)>> {
        self.load(&self.state_key(), &self.how_to_give_up())
    }

    /// Where file names ignore case, as on Windows and macOS, the key can lead to the state of another run.
    fn load(&self, key: &str, advice: &str) -> Result<Option<(RunState, Version)>> {
        match self.runs.load::<RunState>(key, advice)? {
            Some((RunState { id, .. }, _))
                if id.name != self.name && id.name.eq_ignore_ascii_case(&self.name) =>
            {
                Err(Error::extract(format!(
                    "This folder ignores case in names, so {self} would share its files with run {:?}. Use another run.",
                    id.name
                )))
            }
            found => Ok(found),
        }
    }

    /// Loads the filter of a finished run. Format 1 has it in the record, and format 2 in a file of its own.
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
        format!("delete {} to give up what it has read", self.store().location(&self.work_folder()))
    }

    /// Prepares for a new run of this name, by deleting the record of an old one. Fails if the data folder holds
    /// files, since readers would take them for the new run's.
    pub fn clear(&self) -> Result<()> {
        if !self.list(&self.data())?.is_empty() {
            return Err(Error::extract(format!(
                "{} holds files, but no state tells of them. Move them away, or use another run.",
                self.store().location(&self.data())
            )));
        }
        self.store().delete(&self.record_key())
    }

    pub fn work_folder(&self) -> String {
        self.runs.key(&format!("unfinished/{}", self.folder))
    }

    pub fn state_key(&self) -> String {
        format!("{}/state.json", self.work_folder())
    }

    pub fn record_key(&self) -> String {
        self.runs.key(&format!("finished/{}.json", self.folder))
    }
}

impl std::fmt::Display for RunDir {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "run {:?} of {}", self.name, self.runs.table)
    }
}
