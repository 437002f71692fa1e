//! Where one table's runs lie in a store, and the order of writes that makes a kill harmless at any instant.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::lease::Lease;
use super::state::{self, Latest, Mark, RunState};
use super::store::Store;
use super::{failed, name};
use crate::error::Result;
use crate::transport::Stop;

const SUCCESS: &str = "_SUCCESS";
/// A filter that changes every night leaves a mark each time. The oldest go.
const MOST_MARKS: usize = 64;

#[derive(Clone)]
pub struct Ledger {
    pub store: Arc<Store>,
    pub table: String,
    folder: String,
}

/// The place of one run.
pub struct Entry {
    pub ledger: Ledger,
    pub run: String,
    folder: String,
}

impl Ledger {
    pub fn new(store: &Arc<Store>, table: &str) -> Result<Self> {
        Ok(Self { store: store.clone(), table: table.to_owned(), folder: name::escape(table)? })
    }

    pub fn entry(&self, run: &str) -> Result<Entry> {
        Ok(Entry { ledger: self.clone(), run: run.to_owned(), folder: name::escape(run)? })
    }

    pub fn latest(&self) -> Result<Option<Latest>> {
        self.load(
            &self.key("latest.json"),
            "delete it, and the next run starts from `since` or reads everything",
        )
    }

    pub fn unfinished(&self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for folder in self.store.folders(&self.key("unfinished"))? {
            let entry = Entry { ledger: self.clone(), run: name::unescape(&folder), folder };
            if self.store.get(&entry.state_key())?.is_some() {
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    fn key(&self, rest: &str) -> String {
        format!("_erpl/{}/{rest}", self.folder)
    }

    fn load<T: DeserializeOwned>(&self, key: &str, way_out: &str) -> Result<Option<T>> {
        let content = self.store.get(key)?;
        content.map(|(content, _)| state::decode(&content, &self.store.location(key), way_out)).transpose()
    }

    /// Two runs that end together can lose one's update. The older mark then only makes rows repeat.
    fn advance(&self, state: &RunState) -> Result<()> {
        let mut latest = self.latest()?.unwrap_or_default();
        if let Some(value) = state.window.as_ref().and_then(state::Window::mark) {
            let scope = state.scope();
            let value = latest.mark(&scope).map_or(value, |other| other.max(value));
            latest.marks.retain(|mark| mark.scope != scope);
            latest.marks.insert(0, Mark { scope, value });
            latest.marks.truncate(MOST_MARKS);
        }
        (latest.run, latest.rows) = (state.run.clone(), state.rows());
        self.store.put(&self.key("latest.json"), state::encode(&latest)?)
    }
}

impl Entry {
    /// Where readers find the finished run.
    pub fn data(&self) -> String {
        format!("{}/{}", self.ledger.folder, self.folder)
    }

    pub fn staging(&self) -> String {
        format!("{}/files", self.workplace())
    }

    pub fn lease(&self, stop: &Stop) -> Result<Lease> {
        Lease::take(self.store(), &self.ledger.key(&format!("locks/{}", self.folder)), stop)?.ok_or_else(
            || {
                failed(format!(
                    "Another process is working on {self}. Wait for it to end, or use another run."
                ))
            },
        )
    }

    pub fn finished(&self) -> Result<Option<RunState>> {
        self.ledger.load(&self.record_key(), "extract under another run")
    }

    pub fn unfinished(&self) -> Result<Option<RunState>> {
        self.ledger.load(&self.state_key(), &self.how_to_give_up())
    }

    pub fn how_to_give_up(&self) -> String {
        format!("delete {} to give up what it has read", self.store().location(&self.workplace()))
    }

    /// Every file that the state names must be durable by now.
    pub fn save(&self, state: &RunState, lease: &Lease) -> Result<()> {
        lease.confirm()?;
        self.store().put(&self.state_key(), state::encode(state)?)
    }

    /// Files that were there before would pass for the run's own.
    pub fn check_vacant(&self) -> Result<()> {
        if self.store().files(&self.data())?.is_empty() {
            return Ok(());
        }
        let location = self.store().location(&self.data());
        Err(failed(format!(
            "{location} holds files, but no state tells of them. Move them away, or use another run."
        )))
    }

    pub fn check_files(&self, state: &RunState, is_finished: bool) -> Result<()> {
        let mut present = std::collections::HashSet::new();
        let folder = if is_finished { self.data() } else { self.staging() };
        present.extend(self.store().files(&folder)?);
        if state.complete && !is_finished {
            present.extend(self.store().files(&self.data())?);
        }
        let Some(lost) = state.files.iter().find(|file| !present.contains(&(file.name.clone(), file.bytes)))
        else {
            return Ok(());
        };
        let way_out =
            if is_finished { "extract under another run".to_owned() } else { self.how_to_give_up() };
        let location = self.store().location(&format!("{folder}/{}", lost.name));
        Err(failed(format!(
            "{location} is missing, or no longer has {} bytes. Restore it, or {way_out}.",
            lost.bytes
        )))
    }

    /// Shows a complete run to readers, and only then moves the mark. Each step can be repeated.
    pub fn publish(&self, state: &RunState) -> Result<()> {
        let store = self.store();
        store.sweep(&self.staging(), |name| state.files.iter().any(|file| file.name == name))?;
        store.move_folder(&self.staging(), &self.data())?;
        self.check_files(state, true)?;
        store.touch(&format!("{}/{SUCCESS}", self.data()))?;
        self.ledger.advance(state)?;
        store.put(&self.record_key(), state::encode(state)?)?;
        self.tidy()
    }

    /// Clears the workplace of a finished run.
    pub fn tidy(&self) -> Result<()> {
        [self.staging(), self.workplace()].iter().try_for_each(|folder| self.store().sweep(folder, |_| false))
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.ledger.store
    }

    fn workplace(&self) -> String {
        self.ledger.key(&format!("unfinished/{}", self.folder))
    }

    fn state_key(&self) -> String {
        format!("{}/state.json", self.workplace())
    }

    fn record_key(&self) -> String {
        self.ledger.key(&format!("finished/{}.json", self.folder))
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "run {:?} of {}", self.run, self.ledger.table)
    }
}
