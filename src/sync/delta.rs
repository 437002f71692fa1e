//! The log of a Delta table, as far as a copy needs it. The `deltalake` package reads and writes the log. The core
//! writes the data files.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use arrow_schema::{DataType, Schema};
use serde_json::{Value, json};

use crate::error::{Error, Result, guarded};
use crate::runtime::{CancelToken, POLL_INTERVAL};

/// How long a call may go on after a cancellation. A commit gets longer, since its outcome is worth knowing.
const SNAPSHOT_GRACE: Duration = Duration::from_secs(2);
const COMMIT_GRACE: Duration = Duration::from_secs(20);

/// The Delta logs below one path. `folder` is a table's folder in it.
pub trait DeltaLog: Send + Sync {
    /// The latest version, or `None` if there is no Delta table.
    fn snapshot(&self, folder: &str) -> Result<Option<Snapshot>>;

    /// Makes one new version, and returns its number. Fails if another writer has come first.
    fn commit(&self, folder: &str, commit: Commit) -> Result<u64>;
}

/// Stops waiting for a log when the job is cancelled, since `deltalake` cannot be interrupted. A commit that is left
/// behind may still land, as that of a killed process may.
pub struct Abandonable {
    pub log: Arc<dyn DeltaLog>,
    pub cancel: CancelToken,
}

impl Abandonable {
    fn wait<T: Send + 'static>(
        &self,
        grace: Duration,
        call: impl FnOnce(&dyn DeltaLog) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (log, (sender, receiver), mut cancelled_at) = (self.log.clone(), mpsc::channel(), None);
        let thread = std::thread::Builder::new().name("erpl-delta".to_owned());
        thread.spawn(move || sender.send(guarded(|| call(&*log))).is_ok()).map_err(Error::no_thread)?;
        loop {
            if let Ok(result) = receiver.recv_timeout(POLL_INTERVAL) {
                return result;
            }
            if self.cancel.is_cancelled() && cancelled_at.get_or_insert_with(Instant::now).elapsed() > grace {
                return Err(Error::cancelled());
            }
        }
    }
}

impl DeltaLog for Abandonable {
    fn snapshot(&self, folder: &str) -> Result<Option<Snapshot>> {
        let folder = folder.to_owned();
        self.wait(SNAPSHOT_GRACE, move |log| log.snapshot(&folder))
    }

    fn commit(&self, folder: &str, commit: Commit) -> Result<u64> {
        let folder = folder.to_owned();
        self.wait(COMMIT_GRACE, move |log| log.commit(&folder, commit))
    }
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Snapshot {
    pub version: u64,
    /// The number of erpl's last commit, which names its state file.
    pub commit: Option<u64>,
    /// As JSON, in Delta's notation.
    pub schema: String,
    /// The name and size of each data file.
    pub files: Vec<(String, u64)>,
    /// Whether another tool has deleted rows without rewriting their files.
    pub has_deletion_vectors: bool,
}

#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct Commit {
    /// The version that this one follows. `None` to create the table.
    pub after: Option<u64>,
    pub number: u64,
    pub schema: String,
    /// The name, size and rows of each new file.
    pub add: Vec<(String, u64, usize)>,
    /// The name and size of each file that leaves. `None` to replace all files, and the schema.
    pub remove: Option<Vec<(String, u64)>>,
}

impl Snapshot {
    /// Whether the table has these columns and types. Comments and other metadata may differ.
    pub fn has_columns(&self, schema: &Schema) -> Result<bool> {
        let columns = |schema: &str| {
            let schema: Value = serde_json::from_str(schema).ok()?;
            let column = |field: &Value| (field["name"].clone(), field["type"].clone());
            Some(Vec::from_iter(schema["fields"].as_array()?.iter().map(column)))
        };
        Ok(columns(&self.schema) == columns(&schema_json(schema)?))
    }
}

pub fn schema_json(schema: &Schema) -> Result<String> {
    let field = |field: &arrow_schema::FieldRef| {
        let mut metadata = Value::from_iter(field.metadata().iter().map(|(key, text)| (key, text.as_str())));
        if let Some(description) = field.metadata().get("sap.description") {
            metadata["comment"] = description.as_str().into();
        }
        let delta_type = delta_type(field.data_type())?;
        Ok(json!({"name": field.name(), "type": delta_type, "nullable": true, "metadata": metadata}))
    };
    let fields = schema.fields().iter().map(field).collect::<Result<Vec<_>>>()?;
    Ok(json!({"type": "struct", "fields": fields}).to_string())
}

fn delta_type(data_type: &DataType) -> Result<String> {
    let name = match data_type {
        DataType::Decimal128(precision, scale) => return Ok(format!("decimal({precision},{scale})")),
        DataType::Utf8 => "string",
        DataType::Binary => "binary",
        DataType::Int16 => "short",
        DataType::Int32 => "integer",
        DataType::Int64 => "long",
        DataType::Float64 => "double",
        DataType::Date32 => "date",
        DataType::Timestamp(..) => "timestamp",
        other => return Err(Error::internal(format!("Delta has no type for {other}"))),
    };
    Ok(name.to_owned())
}
