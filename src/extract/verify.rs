//! Compares a table's current rows, or one run, with what SAP returns now for the same arguments.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use super::current::CurrentRows;
use super::history::{History, StoredRun};
use super::read::selected_rows;
use super::run_store::RunStore;
use super::spec::stored_options;
use super::stamp::{self, Stamp};
use crate::client::Client;
use crate::compare::{Comparison, Difference, Side, SideSummary};
use crate::error::{Error, Result};
use crate::runtime::CancelToken;
use crate::scan::{Options, Scan};
use crate::schema::Table;
use crate::store::{Location, Store};

/// The memory for rows that only one side has delivered so far. The rest go to temporary files.
const UNMATCHED_BYTES: usize = 64 << 20;

/// The result of [`verify`].
pub struct Verification {
    /// The names of the runs that were compared, starting with the base.
    pub runs: Vec<String>,
    /// The version of the Delta table, if the rows are those of a copy.
    pub version: Option<u64>,
    /// The key columns, or none if the runs lack one of them. The examples start with these columns, and are sorted
    /// by them.
    pub key: Vec<String>,
    pub extract: SideSummary,
    pub sap: SideSummary,
    /// The rows of the table that were not compared, in words.
    pub not_checked: Vec<String>,
    /// The files in the runs' folders that erpl did not write.
    pub foreign_files: Vec<String>,
}

/// Reads the table from SAP again, and compares it with one `run`, or without one, with the current rows. `options`
/// give the table's name and limits such as `partitions`. The columns and the filter are those of the stored run.
pub fn verify(
    client: &Arc<Client>,
    location: &Location,
    run: Option<String>,
    options: Options,
    examples: usize,
    cancel: &CancelToken,
) -> Result<Verification> {
    let table = Table::normal_name(&options.table)?;
    let history = History::load(&RunStore::new(&Arc::new(Store::open(location, false, cancel)?), &table)?)?;
    let runs = match &run {
        Some(name) => vec![one_run(&history, name, &location.path, &table)?],
        None => history.current()?,
    };
    let mut stored = CurrentRows::of(&runs, cancel)?;
    let invalid_as_null = runs.iter().any(|run| run.state.invalid_as_null);
    // A chain holds the rows that its base selects.
    let (scan, not_checked) = repeat_read(client, runs[0], Options { invalid_as_null, ..options }, cancel)?;
    let columns = |schema: &Schema| {
        Vec::from_iter(schema.fields().iter().map(|it| (it.name().clone(), it.data_type().clone())))
    };
    if columns(&stored.schema) != columns(scan.schema()) {
        return Err(Error::extract(format!(
            "The extract of {table} has other columns than SAP has now. Extract it again."
        )));
    }

    let key = if runs[0].state.has_key() { runs[0].state.key.clone() } else { Vec::new() };
    let batches = std::iter::from_fn(|| stored.next_batch().transpose());
    let Comparison { left: extract, right: sap } = compare_with_sap(batches, &scan, &key, examples, cancel)?;
    Ok(Verification {
        runs: runs.iter().map(|run| run.dir.name.clone()).collect(),
        version: None,
        key,
        extract,
        sap,
        not_checked,
        foreign_files: runs.iter().flat_map(|run| run.foreign_files.clone()).collect(),
    })
}

/// Compares `stored` rows, on the left, with those of a scan that has the same columns. The examples start with the
/// `key` columns.
pub fn compare_with_sap(
    stored: impl Iterator<Item = Result<RecordBatch>>,
    scan: &Scan,
    key: &[String],
    examples: usize,
    cancel: &CancelToken,
) -> Result<Comparison> {
    let mut order = Vec::from_iter(0..scan.schema().fields().len());
    order.sort_by_key(|&index| {
        key.iter().position(|name| name == scan.schema().field(index).name()).unwrap_or(key.len())
    });
    let mut difference =
        Difference::new(Arc::new(scan.schema().project(&order).map_err(Error::internal)?), UNMATCHED_BYTES)?;
    for batch in stored {
        cancel.check()?;
        difference.add(Side::Left, &batch?.project(&order).map_err(Error::internal)?)?;
    }
    scan.start()?.drain(cancel, |batch| {
        difference.add(Side::Right, &batch.project(&order).map_err(Error::internal)?)
    })?;
    difference.finish(examples, cancel)
}

fn one_run<'a>(history: &'a History, name: &str, path: &str, table: &str) -> Result<&'a StoredRun> {
    let Some(run) = history.runs.iter().find(|run| run.dir.name == name) else {
        return Err(Error::extract(format!(
            "{path} holds no finished run {name:?} of {table}. Check the names, or extract it first."
        )));
    };
    if run.state.is_sample() {
        return Err(Error::config(
            "A run with max_rows cannot be verified: which rows it holds is not defined.",
        ));
    }
    run.damage
        .as_ref()
        .map_or(Ok(run), |damage| Err(Error::extract(format!("Cannot verify it: {damage}. Restore it."))))
}

/// Prepares the read that `run` made. Also returns, in words, which rows of the table that read leaves out.
fn repeat_read(
    client: &Arc<Client>,
    run: &StoredRun,
    options: Options,
    cancel: &CancelToken,
) -> Result<(Scan, Vec<String>)> {
    let StoredRun { state, dir, .. } = run;
    let table = client.with_key_guarantee(client.describe(&state.table, cancel)?, cancel)?;
    let (stamps, filter) = (Stamp::all(&table, &state.selection.watermark)?, dir.filter(state)?);
    let window = state.partial_window();
    let not_checked = [
        filter.as_ref().map(|_| "the rows outside the extract's filter".to_owned()),
        window.map(|window| format!("all rows but those {}", stamp::recent_rows_text(&stamps, window))),
    ];
    let filter = selected_rows(dir, state, &table, &stamps, filter)?;
    let options = stored_options(&state.selection, Options { filter, ..options });
    Ok((Scan::prepare(client, table, &options, cancel)?, not_checked.into_iter().flatten().collect()))
}
