//! Merges a chain of runs into the table's current rows: for each key, the rows of the last run that has it.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch};
use arrow_buffer::BooleanBuffer;
use arrow_row::{RowConverter, SortField};
use arrow_schema::{ArrowError, SchemaRef};
use arrow_select::filter::filter_record_batch;

use super::changed_keys;
use super::history::{History, StoredRun};
use super::reader::{Reader, damaged};
use super::run_store::RunStore;
use super::superseded::Superseded;
use crate::error::{Error, Result};
use crate::runtime::CancelToken;
use crate::schema::Table;
use crate::store::{Location, Store};

/// A stream of the current rows, run by run. Opening it reads the key columns of all runs, unless there is only
/// one. After that it holds one batch in memory, and one bit for each stored row.
pub struct CurrentRows {
    pub schema: SchemaRef,
    pub warnings: Vec<String>,
    runs: VecDeque<UnreadRun>,
}

struct UnreadRun {
    location: String,
    batches: Reader,
    /// Which of its remaining rows are current. `None` for all.
    current: Option<BooleanBuffer>,
}

impl CurrentRows {
    pub fn open(location: &Location, table: &str, cancel: &CancelToken) -> Result<Self> {
        let runs =
            RunStore::new(&Arc::new(Store::open(location, false, cancel)?), &Table::normal_name(table)?)?;
        runs.refuse_copy()?;
        Self::of(&History::load(&runs)?.current()?, cancel)
    }

    /// Merges `runs`, of which the first is the base.
    pub(super) fn of(runs: &[&StoredRun], cancel: &CancelToken) -> Result<Self> {
        let schema = runs
            .last()
            .map(|run| reader(run, None).schema())
            .ok_or_else(|| Error::internal("a chain is empty"))??;
        let mut masks =
            if runs.len() > 1 { find_current(runs, &schema, cancel)? } else { Vec::new() }.into_iter();
        let unread = |run: &&StoredRun| UnreadRun {
            location: location(run),
            batches: reader(run, None),
            current: masks.next(),
        };
        let foreign_files = runs.iter().flat_map(|run| &run.foreign_files);
        let mut warnings = Vec::from_iter(
            foreign_files
                .map(|foreign| format!("{foreign} is no file of its run, and is left out. Move it away.")),
        );
        if let Some(run) = runs.iter().rfind(|run| run.state.from_format_1 && !run.state.is_full()) {
            warnings.push(format!(
                "The {} is of format 1, and lacks the rows whose stamp was empty. The next extract reads them.",
                run.state
            ));
        }
        Ok(Self { schema, warnings, runs: runs.iter().map(unread).collect() })
    }

    /// Returns an empty batch where all rows of a stored batch are superseded, so that no call takes long.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        while let Some(run) = self.runs.front_mut() {
            let Some(batch) = run.batches.next().transpose()? else {
                self.runs.pop_front();
                continue;
            };
            let unfit = |cause: ArrowError| damaged(&run.location, &cause);
            let batch = RecordBatch::try_new(self.schema.clone(), batch.columns().to_vec()).map_err(unfit)?;
            let Some(current) = &mut run.current else { return Ok(Some(batch)) };
            let wanted = BooleanArray::from(current.slice(0, batch.num_rows()));
            *current = current.slice(wanted.len(), current.len() - wanted.len());
            return filter_record_batch(&batch, &wanted).map(Some).map_err(unfit);
        }
        Ok(None)
    }
}

fn reader(run: &StoredRun, columns: Option<&[String]>) -> Reader {
    Reader::new(run.dir.store(), run.dir.data(), &run.state.files, columns)
}

fn location(run: &StoredRun) -> String {
    run.dir.store().location(&run.dir.data())
}

/// For each run, one bit for each row, which is set if the row is current.
fn find_current(runs: &[&StoredRun], schema: &SchemaRef, cancel: &CancelToken) -> Result<Vec<BooleanBuffer>> {
    runs.iter().try_for_each(|run| require_key(run))?;
    let key = &runs[0].state.key;
    let sort_field = |name: &String| Ok(SortField::new(schema.field_with_name(name)?.data_type().clone()));
    let converter = key.iter().map(sort_field).collect::<Result<_, _>>().and_then(RowConverter::new);
    let converter = converter.map_err(|cause| damaged(&location(runs[0]), &cause))?;
    let files = runs[1..].iter().flat_map(|run| run.state.files.iter().chain(&run.state.changed_keys));
    let mut superseded = Superseded::new(runs.len(), files.map(|file| file.rows).sum());
    for (index, run) in runs.iter().enumerate().rev() {
        let mut add_all = |batches: Reader, add: fn(&mut Superseded, usize, &[u8]) -> std::io::Result<()>| {
            { batches }.try_for_each(|batch| {
                cancel.check()?;
                let keys = converter
                    .convert_columns(batch?.columns())
                    .map_err(|cause| damaged(&location(run), &cause))?;
                keys.iter()
                    .try_for_each(|key| add(&mut superseded, index, key.as_ref()))
                    .map_err(Error::no_temporary_file)
            })
        };
        add_all(changed_keys::reader(&run.dir, &run.state), Superseded::add_changed)?;
        add_all(reader(run, Some(key)), Superseded::add_row)?;
    }
    let masks = superseded.finish(cancel).map_err(Error::no_temporary_file)?;
    let mut replacing = masks.replacing_duplicates.iter().map(|&index| &runs[index].state);
    if let Some(run) = replacing.find(|run| !run.window.as_ref().is_some_and(|window| window.by_changed_keys))
    {
        return Err(Error::extract(format!(
            "The {run} cannot be merged, because it changes a key that several rows have, as two forms of the empty \
             date can. Extract the table with full=True, and name its key columns in as_text."
        )));
    }
    cancel.check().map(|()| masks.current)
}

fn require_key(StoredRun { state, .. }: &StoredRun) -> Result<()> {
    let (missing, nulled) =
        (state.missing_key_columns(), state.key.iter().find(|it| state.nulled.contains_key(*it)));
    let why = match nulled {
        _ if state.key.is_empty() => "it has no key. Extract it without a watermark".to_owned(),
        _ if !missing.is_empty() => {
            format!("they lack the key columns {}. Add those to columns", missing.join(", "))
        }
        Some(column) => format!(
            "on_invalid=\"null\" has replaced values of the key column {column}. Extract it with as_text"
        ),
        None => return Ok(()),
    };
    Err(Error::extract(format!("The runs of {} cannot be merged, because {why}.", state.table)))
}
