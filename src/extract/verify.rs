//! Compares a finished run, as readers find it, with what SAP returns now for the same selection.

use std::sync::Arc;

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::failed;
use super::ledger::{Entry, Ledger};
use super::state::RunState;
use super::store::Store;
use super::watermark::Stamp;
use crate::compare::{Difference, Side, Tally};
use crate::dictionary::Table;
use crate::error::{Error, Result};
use crate::scan::{Client, Options, Poll, Run, Scan};
use crate::transport::{Patience, Stop};

/// For rows that wait for their twin.
const MEMORY: usize = 64 << 20;

pub struct Verdict {
    pub run: String,
    /// The extract, and then SAP.
    pub sides: [Tally; 2],
}

/// `options` name the table and set the pace. Without `run`, it is the last one that finished.
pub fn verify(
    client: &Arc<Client>,
    path: &str,
    run: Option<String>,
    options: Options,
    examples: usize,
    stop: &Stop,
) -> Result<Verdict> {
    let ledger =
        Ledger::new(&Arc::new(Store::open(path, false, stop)?), &Table::normal_name(&options.table)?)?;
    let absent = |what: String| {
        failed(format!("{path} holds no finished {what}. Check the names, or extract it first."))
    };
    let run = if run.is_some() { run } else { ledger.latest()?.map(|latest| latest.run) };
    let entry = ledger.entry(&run.ok_or_else(|| absent(format!("run of {}", ledger.table)))?)?;
    let state = entry.finished()?.ok_or_else(|| absent(entry.to_string()))?;
    let scan = Arc::new(same_read(client, &state, options, stop)?);

    let mut difference = Difference::new(scan.schema.clone(), MEMORY)?;
    read_files(&entry, &scan, &mut |batch| match stop.is_set() {
        true => Err(Error::cancelled()),
        false => difference.add(Side::Left, &batch),
    })?;
    let read = Run::start(scan)?;
    while !stop.is_set() {
        match read.poll(Patience::TICK)? {
            Poll::Page(_, batch) => difference.add(Side::Right, &batch)?,
            Poll::Pending => {}
            Poll::End => break,
        }
    }
    Ok(Verdict { run: entry.run, sides: difference.finish(examples, stop)? })
}

fn same_read(client: &Arc<Client>, state: &RunState, options: Options, stop: &Stop) -> Result<Scan> {
    if state.selection.max_rows.is_some() {
        return Err(Error::config(
            "A run with max_rows cannot be verified: which rows it holds is not defined.",
        ));
    }
    let table = client.describe(&state.table, stop)?;
    let mut options = state.selection.apply(Options { invalid_as_null: state.invalid_as_null, ..options })?;
    if let Some(window) = &state.window {
        options.filter = Stamp::new(&table, &state.selection.watermark)?.narrow(options.filter, window.from);
    }
    Scan::plan(client, table, options, stop)
}

fn read_files(entry: &Entry, scan: &Scan, sink: &mut dyn FnMut(RecordBatch) -> Result<()>) -> Result<()> {
    let store = entry.store();
    let columns = |schema: &arrow_schema::Schema| -> Vec<_> {
        schema.fields().iter().map(|field| (field.name().clone(), field.data_type().clone())).collect()
    };
    for (name, size) in store.files(&entry.data())?.into_iter().filter(|(name, _)| name.ends_with(".parquet"))
    {
        let key = format!("{}/{name}", entry.data());
        let location = store.location(&key);
        let damaged = |cause: &dyn std::fmt::Display| {
            failed(format!("{location} is damaged: {cause}. Extract it again."))
        };
        let opened = store.local(&key).map_or_else(tempfile::tempfile, std::fs::File::open);
        let mut file = opened.map_err(|cause| store.trouble("read", &key, &cause))?;
        if store.local(&key).is_none() {
            store.download(&key, size, &mut file)?;
        }
        let reader = ParquetRecordBatchReaderBuilder::try_new(file).map_err(|cause| damaged(&cause))?;
        if columns(reader.schema()) != columns(&scan.schema) {
            return Err(failed(format!(
                "{location} has other columns than {} has in SAP now.",
                scan.table.name
            )));
        }
        for batch in reader.build().map_err(|cause| damaged(&cause))? {
            sink(batch.map_err(|cause| damaged(&cause))?)?;
        }
    }
    Ok(())
}
