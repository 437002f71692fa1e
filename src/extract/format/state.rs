//! The content of the state files: [`RunState`] for one run, and [`Latest`] for a table's `latest.json`.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Checkpoint, digest};

/// Bounds `latest.json`, since a filter that changes every night makes a new shape each time.
const MOST_LATEST_RUNS: usize = 16;

/// Tells a run from an earlier one of the same name, and orders runs by their start.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunId {
    /// Higher than that of every run that the table had when this one began, whatever the clocks showed.
    pub sequence: u64,
    pub started: DateTime<Utc>,
    pub name: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct System {
    pub id: String,
    pub name: String,
}

/// The arguments that decide which rows and values a run holds. A run can be resumed only with the same arguments.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RunArguments {
    pub columns: Option<Vec<String>>,
    /// The digest of the filter.
    pub filter: Option<String>,
    pub max_rows: Option<usize>,
    pub as_text: TextColumns,
    pub time_as_text: bool,
    pub actual_currency: bool,
    pub watermark: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextColumns {
    #[default]
    None,
    All,
    Columns(Vec<String>),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Since {
    Utc(NaiveDateTime),
    /// A time without a zone, which is compared with each stamp as SAP stores it.
    AsStored(NaiveDateTime),
}

/// Which rows a run with a watermark reads, and which earlier runs hold the others.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Window {
    /// The run that this one continues. `None` for a base, which needs no other run.
    pub after: Option<RunId>,
    /// The base to which `after` leads back.
    pub base: Option<RunId>,
    /// The base holds no row that was stamped earlier.
    pub since: Option<Since>,
    pub timezone: Option<String>,
    pub stamps: Vec<StampWindow>,
    /// Whether the run holds all rows that share a key with a changed one, because the key may repeat.
    pub by_changed_keys: bool,
}

/// A run's window for one stamp. All times are on the stamp's own clock.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StampWindow {
    /// The mark of the run that this one continues.
    pub previous: Option<NaiveDateTime>,
    /// The least value that the run reads. Without one, it reads every value.
    pub from: Option<NaiveDateTime>,
    /// The time at which the run's first attempt started.
    pub ceiling: NaiveDateTime,
    /// The largest value in the run's files so far.
    pub largest: Option<NaiveDateTime>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DataFile {
    pub name: String,
    pub rows: usize,
    pub bytes: u64,
    /// `None` for a file that was written in format 1.
    pub crc32: Option<u32>,
}

/// Everything that is stored about a run. It is `state.json` while the run is unfinished, and the run's record
/// afterwards.
///
/// Each checkpoint rewrites it whole, so it holds nothing that grows with the rows or the filter, except the list
/// of files.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RunState {
    pub table: String,
    pub id: RunId,
    pub system: System,
    pub selection: RunArguments,
    /// Each column with its SAP type.
    pub schema: Vec<String>,
    pub key: Vec<String>,
    pub window: Option<Window>,
    pub files: Vec<DataFile>,
    /// The keys of all rows that changed, whether or not they meet the filter now.
    pub changed_keys: Option<DataFile>,
    /// `None` before the first checkpoint, for a read by offsets, and once the run is complete.
    pub checkpoint: Option<Checkpoint>,
    /// Whether `files` holds every row.
    pub complete: bool,
    /// The new mark, as users see it.
    pub watermark: Option<String>,
    /// Whether any attempt used `on_invalid="null"`.
    pub invalid_as_null: bool,
    /// For each column, how many values `on_invalid="null"` has replaced.
    pub nulled: BTreeMap<String, usize>,
    /// How many rows were deleted, or left the filter, between two calls for their columns.
    pub vanished: usize,
    /// How many rows have no stamp at all.
    pub unstamped: usize,
    pub calls: u64,
    pub retries: usize,
    pub milliseconds: u64,
    /// The ids of the run's attempts, which are in the names of their files.
    pub attempts: Vec<u32>,
    /// Whether the run was begun in format 1, whose marks do not say which rows they cover.
    pub from_format_1: bool,
}

/// The content of `latest.json`: for each shape, the finished run that started last. Without it, nothing would show
/// that this run and its record have been deleted.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Latest {
    /// The run that started last comes first.
    pub heads: Vec<LatestRun>,
}

/// The newest finished run of one shape.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LatestRun {
    pub id: RunId,
    pub base: RunId,
    pub shape: String,
    pub rows: usize,
}

impl Latest {
    /// Makes `run` the entry of its shape, unless a run that started later is there already.
    pub fn add(&mut self, run: &RunState) {
        let entry =
            LatestRun { id: run.id.clone(), base: run.base().clone(), shape: run.shape(), rows: run.rows() };
        self.heads.retain(|other| {
            other.id.name != entry.id.name && (other.shape != entry.shape || other.id > entry.id)
        });
        if self.heads.iter().all(|other| other.shape != entry.shape) {
            self.heads.push(entry);
        }
        self.heads.sort_by(|one, other| other.id.cmp(&one.id));
        self.heads.truncate(MOST_LATEST_RUNS);
    }
}

impl StampWindow {
    /// The mark from which the next run continues. It is never later than the start of this run, because a row that
    /// this run had already read may have changed since.
    pub fn mark(&self) -> Option<NaiveDateTime> {
        self.largest.map(|largest| largest.min(self.ceiling)).max(self.previous)
    }
}

impl Window {
    /// Whether the window selects every row.
    pub fn is_full(&self) -> bool {
        self.after.is_none() && self.since.is_none()
    }
}

impl RunArguments {
    /// The first keyword in which the two differ.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            ("columns", self.columns != other.columns),
            ("filter", self.filter != other.filter),
            ("max_rows", self.max_rows != other.max_rows),
            ("as_text", self.as_text != other.as_text),
            ("time_as", self.time_as_text != other.time_as_text),
            ("currency", self.actual_currency != other.actual_currency),
            ("watermark", self.watermark != other.watermark),
        ];
        differences.into_iter().find(|(_, differs)| *differs).map(|(keyword, _)| keyword)
    }
}

impl RunState {
    pub fn rows(&self) -> usize {
        self.files.iter().map(|file| file.rows).fold(0, usize::saturating_add)
    }

    /// The run's window, unless it has none or the window selects every row.
    pub fn partial_window(&self) -> Option<&Window> {
        self.window.as_ref().filter(|window| !window.is_full())
    }

    pub fn after(&self) -> Option<&RunId> {
        self.window.as_ref()?.after.as_ref()
    }

    pub fn base(&self) -> &RunId {
        self.window.as_ref().and_then(|window| window.base.as_ref()).unwrap_or(&self.id)
    }

    pub fn since(&self) -> Option<Since> {
        self.window.as_ref()?.since
    }

    /// Whether `max_rows` may have ended the run before the table's end.
    pub fn is_sample(&self) -> bool {
        self.selection.max_rows.is_some_and(|most| !self.complete || self.rows() >= most)
    }

    /// Whether the run reads every row that the filter selects.
    pub fn is_full(&self) -> bool {
        !self.is_sample() && self.partial_window().is_none()
    }

    /// A digest of everything that decides which rows a run can hold, and what their values look like. Only runs of
    /// one shape are merged.
    pub fn shape(&self) -> String {
        let RunArguments { filter, as_text, time_as_text, actual_currency, .. } = &self.selection;
        digest(&(&self.system, filter, &self.schema, &self.key, as_text, time_as_text, actual_currency))
    }

    /// The key columns that the run does not store.
    pub fn missing_key_columns(&self) -> Vec<&str> {
        let is_stored = |name: &str| self.schema.iter().any(|column| column.split(' ').next() == Some(name));
        self.key.iter().map(String::as_str).filter(|name| !is_stored(name)).collect()
    }

    pub fn has_key(&self) -> bool {
        !self.key.is_empty() && self.missing_key_columns().is_empty()
    }
}

impl std::fmt::Display for RunState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "run {:?} of {}", self.id.name, self.table)
    }
}
