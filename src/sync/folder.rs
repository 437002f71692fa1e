//! Where the files of one copy lie, and how its state files are read, written and tidied.
//!
//! erpl's own files are in `_erpl` inside the table's folder. VACUUM leaves a folder with such a name alone.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::format::{self, Pending, State, damaged, new_id};
use crate::error::{Error, Kind, Result};
use crate::extract::name;
use crate::runtime::CancelToken;
use crate::store::{Lease, Store};

const PENDING: &str = "pending.json";
const LOCK: &str = "lock";

#[derive(Clone)]
pub struct Folder {
    pub store: Arc<Store>,
    pub table: String,
    /// The escaped table name.
    pub name: String,
}

impl Folder {
    pub fn new(store: &Arc<Store>, table: &str) -> Result<Self> {
        Ok(Self { store: store.clone(), table: table.to_owned(), name: name::escape(table)? })
    }

    /// The path or URL of the Delta table, for users.
    pub fn location(&self) -> String {
        self.store.location(&self.name)
    }

    pub fn key(&self, file: &str) -> String {
        format!("{}/{file}", self.name)
    }

    pub fn pack_key(&self, pack: u64) -> String {
        self.own_key(&pack_name(pack))
    }

    fn own_key(&self, file: &str) -> String {
        self.key(&format!("_erpl/{file}"))
    }

    fn own_files(&self) -> Result<BTreeMap<String, u64>> {
        Ok(self.store.list(&self.key("_erpl"))?.into_iter().collect())
    }

    pub fn has_own_files(&self) -> Result<bool> {
        Ok(self.own_files()?.keys().any(|name| name != LOCK))
    }

    /// All files below the table's folder, with their sizes.
    pub fn list(&self) -> Result<BTreeMap<String, u64>> {
        Ok(self.store.list(&self.name)?.into_iter().collect())
    }

    /// A function that gives the size of a pack file, as it is now.
    pub fn pack_sizes(&self) -> Result<impl Fn(u64) -> Option<u64> + use<>> {
        let files = self.own_files()?;
        Ok(move |pack| files.get(&pack_name(pack)).copied())
    }

    pub fn lock(&self, cancel: &CancelToken) -> Result<Lease> {
        Lease::take(&self.store, &self.own_key(LOCK), cancel)?.ok_or_else(|| {
            Error::storage(format!("Another process is syncing {}. Wait for it to end.", self.location()))
        })
    }

    /// The state that the commit with this number carries.
    pub fn state(&self, commit: u64) -> Result<State> {
        let key = self.own_key(&state_name(commit));
        let location = self.store.location(&key);
        let file = self.store.get(&key)?.ok_or_else(|| damaged(format!("{location} is missing")))?;
        format::decode(&file.content, &location)
    }

    /// A state that lies here, committed or not. It tells that erpl made this table, and about how large it is.
    pub fn any_state(&self) -> Result<Option<State>> {
        let commit =
            |name: &String| u64::from_str_radix(name.strip_prefix("state-")?.strip_suffix(".json")?, 16).ok();
        self.own_files()?
            .keys()
            .find_map(commit)
            .map_or(Ok(None), |commit| unless_damaged(self.state(commit)))
    }

    /// Writes a state, and returns the number that its commit must carry.
    pub fn save_state(&self, state: &State) -> Result<u64> {
        let commit = new_id()?;
        self.store.put(&self.own_key(&state_name(commit)), format::encode(state)?).map(|()| commit)
    }

    pub fn pending(&self) -> Result<Option<Pending>> {
        let key = self.own_key(PENDING);
        let Some(file) = self.store.get(&key)? else { return Ok(None) };
        unless_damaged(format::decode(&file.content, &self.store.location(&key)))
    }

    pub fn save_pending(&self, pending: &Pending) -> Result<()> {
        self.store.put(&self.own_key(PENDING), format::encode(pending)?)
    }

    /// Deletes the checkpoint of a run, and the data files that it has written, except those named in `committed`.
    /// Files of earlier runs stay, for readers of older versions, until VACUUM removes them.
    pub fn close_run(&self, id: u64, committed: &HashSet<&str>) -> Result<()> {
        let is_orphan =
            |name: &&String| name.starts_with(&data_prefix(id)) && !committed.contains(name.as_str());
        self.list()?.keys().filter(is_orphan).try_for_each(|name| self.store.delete(&self.key(name)))?;
        self.store.delete(&self.own_key(PENDING))
    }

    /// Deletes all state files and packs but those of the commit with this number.
    pub fn keep_only(&self, commit: u64, state: &mut State) -> Result<()> {
        let packs = state.blobs().into_iter().map(|blob| pack_name(blob.pack));
        let needed: HashSet<_> = packs.chain([state_name(commit), LOCK.to_owned()]).collect();
        self.store.delete_below(&self.key("_erpl"), |name| needed.contains(name))
    }
}

/// A name for a new data file of the run with this id.
pub fn data_name(id: u64) -> Result<String> {
    Ok(format!("{}{:016x}.parquet", data_prefix(id), new_id()?))
}

/// Whether a file below a table's folder could be another program's data.
pub fn is_foreign(name: &str) -> bool {
    !name.starts_with(['_', '.']) && !name.starts_with("part-erpl-")
}

pub fn unless_damaged<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind == Kind::DamagedCopy => Ok(None),
        other => other.map(Some),
    }
}

fn data_prefix(id: u64) -> String {
    format!("part-erpl-{id:016x}-")
}

fn state_name(commit: u64) -> String {
    format!("state-{commit:016x}.json")
}

fn pack_name(pack: u64) -> String {
    format!("pack-{pack:016x}.bin")
}
