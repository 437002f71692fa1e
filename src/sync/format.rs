//! The stored state of a copy, which `docs/sync-format.md` describes. Every later release must read what this one
//! writes, so the names of the fields here are part of the format.

use chrono::{DateTime, NaiveDateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Kind, Result};
use crate::extract::format::{self, RunArguments, System, Unreadable, Window};
use crate::filter::{self, KeyRange};
use crate::plan;

const FORMAT: u64 = 1;

/// What one commit of the Delta table holds, and where the next run starts.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct State {
    /// A random number for the run that made this state. It is in the names of that run's data files.
    pub id: u64,
    /// Counts the runs since the copy was last made anew, from 1.
    pub run: u32,
    pub system: System,
    pub shape: Shape,
    /// The user's filter, which `verify` needs.
    pub filter: Option<Blob>,
    /// Whether the run had `on_invalid="null"`.
    pub invalid_as_null: bool,
    pub marks: Marks,
    /// The index: all key ranges, by part of the filter and then in SAP's order.
    pub segments: Vec<Segment>,
    /// The most rows for one call, if SAP has lacked the memory for more.
    pub page_rows: Option<usize>,
    pub files: Vec<DataFile>,
    /// The last file group that has been handed out.
    pub last_group: u32,
    /// What the latest runs have changed, oldest first and without a gap, for tables that follow this one.
    pub changes: Vec<Changes>,
}

/// Everything that decides which rows and values a copy holds. If any of it changes, the copy is made anew.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Shape {
    pub arguments: RunArguments,
    /// Each column with its type in SAP.
    pub columns: Vec<String>,
    pub marks_deletes: bool,
    /// The columns of the keys in the index.
    pub key: Vec<String>,
    /// A digest of how the table is cut into ranges: the bound columns, and the WHERE clause of each part.
    pub ranges: String,
}

/// How far each hint has been followed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Marks {
    /// A digest of the keywords under which the marks hold.
    pub keywords: String,
    /// The mark of each stamp, on its own clock.
    pub stamps: Vec<Option<NaiveDateTime>>,
    /// When the run began. The next one reads the change documents from here.
    pub started: DateTime<Utc>,
    /// The id of the followed table's state, all of whose changes this copy has.
    pub followed: Option<u64>,
}

/// One key range of the table, and the rows that the copy has in it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Segment {
    #[serde(flatten)]
    pub piece: Piece,
    pub rows: usize,
    /// Every row of it has been compared with SAP in this run or a later one.
    pub compared: u32,
    /// `None` if it has no rows.
    pub entries: Option<Blob>,
    /// Only in a [`Pending`] run: the range is being read again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reread: Option<Reread>,
}

/// How far a segment has been read again. Together, `done` and `unread` cover its range.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reread {
    pub done: Vec<Segment>,
    pub unread: Vec<Piece>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub part: usize,
    pub low: Option<Bound>,
    pub high: Option<Bound>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bound {
    pub values: Vec<String>,
    pub after: bool,
}

/// Some bytes in a pack file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Blob {
    pub pack: u64,
    pub offset: u64,
    pub bytes: u64,
    pub xxh3: u64,
}

/// A Parquet file of the Delta table.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct DataFile {
    /// Relative to the table's folder.
    pub name: String,
    pub bytes: u64,
    /// The rows that are not marked as deleted.
    pub rows: usize,
    /// The wrapping sum of the low halves of those rows' digests.
    pub checksum: u64,
    pub marked_rows: usize,
    /// The file groups of its rows. An entry of the index names a group, so it stays right when files are rewritten.
    pub groups: Vec<u32>,
}

/// The keys of the rows that one run has changed, or that its hints have named.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Changes {
    /// The id of the state before that run.
    pub after: u64,
    pub keys: Vec<Blob>,
}

/// The checkpoint of a run that has not been committed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Pending {
    /// The id of the state that the run changes. `None` if it makes the copy anew.
    pub base: Option<u64>,
    /// The state in the making. Its `files` are only those that this run has written.
    pub state: State,
    /// The stamps that the run has seen.
    pub window: Window,
    /// Whether the run reads the whole table.
    pub full: bool,
    /// Whether the user has asked for that.
    pub asks_for_all: bool,
    pub has_read_all: bool,
    /// The entries whose rows must leave the data files, because a new version has come or none.
    pub replaced: Vec<Blob>,
    pub deleted: Vec<Blob>,
    /// See [`Changes`]. `None` if the run does not know them all.
    pub changed: Option<Vec<Blob>>,
    pub counts: Counts,
    pub saved: DateTime<Utc>,
    /// The time between this run's attempts.
    pub paused_seconds: u64,
    /// Whether the last attempt was stopped on purpose, as by its deadline.
    pub was_stopped: bool,
    /// How many unfinished runs in a row were given up, only so that this one has newer rows.
    pub restarts: u32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Counts {
    pub inserted: usize,
    pub updated: usize,
    pub deleted: usize,
    pub missed: usize,
    pub missed_columns: Vec<String>,
    pub calls: u64,
    pub milliseconds: u64,
}

pub fn encode(state: &impl Serialize) -> Result<Vec<u8>> {
    format::wrap(FORMAT, state)
}

pub fn decode<T: DeserializeOwned>(content: &[u8], location: &str) -> Result<T> {
    let why = match format::unwrap(content, FORMAT, location) {
        Ok((_, state)) => match serde_json::from_value(state) {
            Ok(state) => return Ok(state),
            Err(cause) => cause.to_string(),
        },
        Err(Unreadable::Damaged(why)) => why,
        Err(Unreadable::TooNew(error)) => return Err(error),
    };
    Err(damaged(format!("{location} is damaged ({why})")))
}

/// `why` completes "The copy is made anew, because".
pub fn damaged(why: impl AsRef<str>) -> Error {
    Error::new(Kind::DamagedCopy, why)
}

pub fn sorted_otherwise() -> Error {
    damaged("SAP sorts its keys in another order than before")
}

/// A random number above zero that fits the signed integers of a Delta log.
pub fn new_id() -> Result<u64> {
    Ok((getrandom::u64().map_err(Error::internal)? >> 2) + 1)
}

impl State {
    pub fn rows(&self) -> usize {
        self.segments.iter().map(|segment| segment.rows).sum()
    }

    pub fn blobs(&mut self) -> Vec<&mut Blob> {
        let mut blobs = Vec::from_iter(&mut self.filter);
        for Segment { entries, reread, .. } in &mut self.segments {
            blobs.extend(entries);
            blobs.extend(reread.iter_mut().flat_map(|it| &mut it.done).flat_map(|done| &mut done.entries));
        }
        blobs.extend(self.changes.iter_mut().flat_map(|changes| &mut changes.keys));
        blobs
    }
}

impl Pending {
    pub fn blobs(&mut self) -> Vec<&mut Blob> {
        let logs = self.replaced.iter_mut().chain(&mut self.deleted).chain(self.changed.iter_mut().flatten());
        self.state.blobs().into_iter().chain(logs).collect()
    }
}

impl Shape {
    /// Why a copy of this shape cannot become one of the `new` shape without being made anew.
    pub fn difference(&self, new: &Self) -> Option<String> {
        let keyword = self.arguments.difference(&new.arguments);
        match keyword.or((self.marks_deletes != new.marks_deletes).then_some("deletes")) {
            Some(keyword) => Some(format!("{keyword} has another value")),
            None if self.columns != new.columns => Some("its columns have changed in SAP".to_owned()),
            None if self.key != new.key || self.ranges != new.ranges => {
                Some("its key ranges do not fit the way in which the table is read now".to_owned())
            }
            None => None,
        }
    }
}

impl Segment {
    /// Makes the run read this whole range.
    pub fn schedule(&mut self) {
        self.reread.get_or_insert(Reread { done: Vec::new(), unread: vec![self.piece.clone()] });
    }
}

impl From<plan::Piece> for Piece {
    fn from(plan::Piece { part, range }: plan::Piece) -> Self {
        let bound = |filter::Bound { values, after }| Bound { values, after };
        Self { part, low: range.low.map(bound), high: range.high.map(bound) }
    }
}

impl From<Piece> for plan::Piece {
    fn from(Piece { part, low, high }: Piece) -> Self {
        let bound = |Bound { values, after }| filter::Bound { values, after };
        Self { part, range: KeyRange { low: low.map(bound), high: high.map(bound) } }
    }
}
