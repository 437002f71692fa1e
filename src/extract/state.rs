//! The stored format, which `docs/extract.md` describes. Every later release must read what this one writes.

use chrono::{DateTime, NaiveDateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::failed;
use crate::error::{Error, Result};
use crate::plan::Piece;

const FORMAT: u64 = 1;

/// What a run was asked for. It is resumed only with the same.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Selection {
    pub columns: Option<Vec<String>>,
    pub filter: Value,
    pub max_rows: Option<usize>,
    pub as_text: Value,
    pub time_as_text: bool,
    pub actual_currency: bool,
    pub watermark: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct System {
    pub id: String,
    pub name: String,
}

/// The moments of an incremental run, on the clock of its watermark columns.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Window {
    /// The mark that the run found.
    pub previous: Option<NaiveDateTime>,
    pub from: Option<NaiveDateTime>,
    /// When the run first started.
    pub ceiling: NaiveDateTime,
    /// In the files so far.
    pub largest: Option<NaiveDateTime>,
}

/// What is left to read, with all that gives it its meaning.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The columns that the values of a bound belong to.
    pub bounds: Vec<String>,
    /// The WHERE clause of each part.
    pub parts: Vec<String>,
    pub unread: Vec<Piece>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DataFile {
    pub name: String,
    pub rows: usize,
    pub bytes: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RunState {
    pub table: String,
    pub run: String,
    pub system: System,
    pub started: DateTime<Utc>,
    pub selection: Selection,
    /// Each column with its SAP type.
    pub schema: Vec<String>,
    pub key: Vec<String>,
    pub invalid_as_null: bool,
    pub window: Option<Window>,
    pub files: Vec<DataFile>,
    /// `None` before the first one, for a read by offsets, and at the end.
    pub checkpoint: Option<Checkpoint>,
    /// Whether `files` holds every row.
    pub complete: bool,
    /// The new mark, as users see it.
    pub watermark: Option<String>,
    pub calls: u64,
    pub retries: usize,
    pub milliseconds: u64,
}

/// A mark says what has been read only for one system, filter and choice of watermark columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub system: System,
    pub filter: Value,
    pub columns: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mark {
    pub scope: Scope,
    pub value: NaiveDateTime,
}

/// What the finished runs of a table leave for the next.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Latest {
    pub run: String,
    pub rows: usize,
    pub marks: Vec<Mark>,
}

impl Window {
    /// Never past the start of the run: a row may have changed behind the cursor since.
    pub fn mark(&self) -> Option<NaiveDateTime> {
        self.largest.map(|largest| largest.min(self.ceiling)).max(self.previous)
    }
}

impl RunState {
    pub fn new(table: &str, run: &str, system: System, selection: Selection) -> Self {
        Self {
            table: table.to_owned(),
            run: run.to_owned(),
            system,
            started: Utc::now(),
            selection,
            ..Self::default()
        }
    }

    pub fn rows(&self) -> usize {
        self.files.iter().map(|file| file.rows).sum()
    }

    pub fn scope(&self) -> Scope {
        let (filter, columns) = (self.selection.plain_filter(), self.selection.watermark.clone());
        Scope { system: self.system.clone(), filter, columns }
    }
}

impl Latest {
    pub fn mark(&self, scope: &Scope) -> Option<NaiveDateTime> {
        self.marks.iter().find(|mark| mark.scope == *scope).map(|mark| mark.value)
    }
}

pub fn encode(state: &impl Serialize) -> Result<Vec<u8>> {
    let mut state = serde_json::to_value(state).map_err(Error::internal)?;
    let crc32 = checksum(&mut state);
    Ok(format!("{}\n", json!({"format": FORMAT, "crc32": crc32, "state": state})).into_bytes())
}

/// `way_out` completes "Restore it, or ...".
pub fn decode<T: DeserializeOwned>(content: &[u8], location: &str, way_out: &str) -> Result<T> {
    let damaged = |why: &dyn std::fmt::Display| {
        failed(format!("{location} is damaged ({why}). Restore it, or {way_out}."))
    };
    let mut file: serde_json::Map<_, _> = serde_json::from_slice(content).map_err(|cause| damaged(&cause))?;
    match file.get("format").and_then(Value::as_u64) {
        Some(FORMAT) => {}
        Some(newer) if newer > FORMAT => {
            return Err(failed(format!(
                "{location} has format {newer}, from a newer erpl. This one knows format {FORMAT}. Upgrade erpl."
            )));
        }
        _ => return Err(damaged(&"it names no format")),
    }
    let mut state = file.remove("state").unwrap_or_default();
    if file.get("crc32") != Some(&checksum(&mut state).into()) {
        return Err(damaged(&"its checksum does not match"));
    }
    serde_json::from_value(state).map_err(|cause| damaged(&cause))
}

/// Of the content, whatever its layout and line ends.
fn checksum(state: &mut Value) -> u32 {
    state.sort_all_objects();
    let mut crc = flate2::Crc::new();
    crc.update(state.to_string().as_bytes());
    crc.sum()
}
