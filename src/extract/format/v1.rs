//! Converts the state files of format 1 to format 2 as they are read. A file is rewritten only when its run is
//! resumed.

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::Value;

use super::checkpoint::Unread;
use super::{
    Checkpoint, DataFile, Latest, LatestRun, RunArguments, RunId, RunState, Since, StampWindow, Stored,
    StoredFilter, System, Window, digest,
};
use crate::extract::name;
use crate::filter::Filter;

#[derive(Deserialize)]
struct RunV1 {
    table: String,
    run: String,
    system: System,
    started: DateTime<Utc>,
    selection: RunArguments,
    schema: Vec<String>,
    key: Vec<String>,
    invalid_as_null: bool,
    window: Option<StampWindow>,
    files: Vec<DataFile>,
    checkpoint: Option<CheckpointV1>,
    complete: bool,
    watermark: Option<String>,
    calls: u64,
    retries: usize,
    milliseconds: u64,
}

#[derive(Deserialize)]
struct CheckpointV1 {
    bounds: Vec<String>,
    parts: Vec<String>,
    unread: Vec<Unread>,
}

#[derive(Deserialize)]
struct LatestV1 {
    run: String,
    rows: usize,
}

impl Stored for RunState {
    fn from_format_1(mut state: Value) -> serde_json::Result<Self> {
        let filter = take_filter(&mut state)?;
        let old: RunV1 = serde_json::from_value(state)?;
        let window = |stamp: StampWindow| Window {
            // A placeholder. `link_runs` finds the run that this one continued.
            after: stamp.from.and(stamp.previous).map(|_| RunId::default()),
            since: stamp.from.filter(|_| stamp.previous.is_none()).map(Since::AsStored),
            stamps: vec![stamp],
            ..Window::default()
        };
        let checkpoint =
            |CheckpointV1 { bounds, parts, unread }| Checkpoint { bounds, parts: digest(&parts), unread };
        Ok(Self {
            table: old.table,
            id: RunId { sequence: 0, started: old.started, name: old.run },
            system: old.system,
            selection: RunArguments {
                filter: filter.map(|it| StoredFilter::from(&it).digest()),
                ..old.selection
            },
            schema: old.schema,
            key: old.key,
            window: old.window.map(window),
            attempts: old.files.iter().filter_map(|file| name::attempt_of(&file.name)).collect(),
            files: old.files,
            checkpoint: old.checkpoint.map(checkpoint),
            complete: old.complete,
            watermark: old.watermark,
            invalid_as_null: old.invalid_as_null,
            calls: old.calls,
            retries: old.retries,
            milliseconds: old.milliseconds,
            from_format_1: true,
            ..Self::default()
        })
    }
}

impl Stored for Latest {
    /// The marks in the file are dropped, because they name neither their columns nor the run that holds their
    /// rows.
    fn from_format_1(state: Value) -> serde_json::Result<Self> {
        let LatestV1 { run, rows } = serde_json::from_value(state)?;
        Ok(Self {
            heads: vec![LatestRun {
                id: RunId { name: run, ..RunId::default() },
                rows,
                ..LatestRun::default()
            }],
        })
    }
}

fn take_filter(state: &mut Value) -> serde_json::Result<Option<Filter>> {
    let filter = state.pointer_mut("/selection/filter").map(Value::take).unwrap_or_default();
    Ok(serde_json::from_value::<Option<StoredFilter>>(filter)?.map(Filter::from))
}

/// Reads the filter from a record of format 1, which holds the filter itself and not its digest.
pub fn filter_in_record(content: &[u8]) -> Option<Filter> {
    take_filter(serde_json::from_slice::<Value>(content).ok()?.get_mut("state")?).ok()?
}

/// Format 1 did not store which run an incremental run continued. This links each to the last earlier run of its
/// shape that had reached its starting mark, if there is one. `runs` are in the order in which they started.
pub fn link_runs(runs: &mut [RunState]) {
    let stamp = |run: &RunState| run.window.as_ref()?.stamps.first().cloned();
    for index in 0..runs.len() {
        let (earlier, [run, ..]) = runs.split_at_mut(index) else { continue };
        if !run.from_format_1 || run.after().is_none() {
            continue;
        }
        let (previous, shape) = (stamp(run).and_then(|stamp| stamp.previous), run.shape());
        let parent = earlier.iter().rfind(|other| {
            other.selection.watermark == run.selection.watermark
                && stamp(other).and_then(|stamp| stamp.mark()) >= previous
                && other.shape() == shape
        });
        if let (Some(parent), Some(window)) = (parent, &mut run.window) {
            (window.after, window.base) = (Some(parent.id.clone()), Some(parent.base().clone()));
            window.since = parent.since();
        }
    }
}
