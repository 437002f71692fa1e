//! Compares a copy with what SAP returns now for the same arguments. It reads the data files, and not the index.

use std::sync::Arc;

use super::baseline::Baseline;
use super::data::Layout;
use super::delta::DeltaLog;
use super::folder::Folder;
use super::format::DataFile;
use super::index::Blobs;
use super::source::key_names;
use crate::client::Client;
use crate::compare::Comparison;
use crate::error::{Error, Kind, Result};
use crate::extract::format::{RunArguments, StoredFilter};
use crate::extract::{Verification, compare_with_sap, stored_options};
use crate::runtime::CancelToken;
use crate::scan::{Options, Scan};
use crate::schema::Table;
use crate::store::{Location, Store};

fn folder(location: &Location, table: &str, cancel: &CancelToken) -> Result<Folder> {
    Folder::new(&Arc::new(Store::open(location, false, cancel)?), &Table::normal_name(table)?)
}

/// Whether `sync` has written this table below `location`.
pub fn is_copy(location: &Location, table: &str, cancel: &CancelToken) -> Result<bool> {
    folder(location, table, cancel)?.has_own_files()
}

/// `options` give the table's name and limits such as `partitions`. Rows that are marked as deleted are left out.
pub fn verify(
    client: &Arc<Client>,
    location: &Location,
    delta: &dyn DeltaLog,
    options: Options,
    examples: usize,
    cancel: &CancelToken,
) -> Result<Verification> {
    let folder = folder(location, &options.table, cancel)?;
    let unusable = |why: &dyn std::fmt::Display| {
        Error::extract(format!("Cannot verify {}, because {why}. Sync it first.", folder.location()))
    };
    let Baseline { snapshot: Some(snapshot), state: Some(state) } = Baseline::load(delta, &folder)? else {
        return Err(unusable(&"it has no finished run"));
    };
    let compare = || {
        let filter = state.filter.as_ref().map(|blob| Blobs::new(&folder)?.get(blob)).transpose()?;
        let filter =
            filter.map(|content| StoredFilter::decode(&content).map_err(Error::internal)).transpose()?;
        let columns =
            state.shape.columns.iter().filter_map(|column| Some(column.split_once(' ')?.0.to_owned()));
        let arguments = RunArguments {
            columns: state.shape.arguments.columns.as_ref().map(|_| columns.collect()),
            ..state.shape.arguments.clone()
        };
        let options =
            Options { filter: filter.map(Into::into), invalid_as_null: state.invalid_as_null, ..options };
        let table = client.with_key_guarantee(client.describe(&folder.table, cancel)?, cancel)?;
        let mut key = key_names(&table);
        let scan = Scan::prepare(client, table, &stored_options(&arguments, options), cancel)?;
        let layout = Layout::new(scan.schema().fields(), state.shape.marks_deletes);
        if snapshot.has_deletion_vectors {
            return Err(unusable(&"somebody else has deleted rows from it"));
        } else if !snapshot.has_columns(&layout.schema)? {
            return Err(unusable(&"it has other columns than SAP has now"));
        }
        if key.iter().any(|name| scan.schema().index_of(name).is_err()) {
            key.clear();
        }
        let files = snapshot.files.iter().cloned().map(|(name, bytes)| DataFile {
            name,
            bytes,
            ..DataFile::default()
        });
        let batches = files.flat_map(|file| {
            let (batches, error) = layout
                .read(&folder, &file, cancel)
                .map_or_else(|error| (None, Some(Err(error))), |it| (Some(it), None));
            batches.into_iter().flatten().chain(error)
        });
        let unmarked =
            batches.map(|batch| batch.and_then(|batch| Ok(batch.filter(|row| !batch.is_marked(row))?.rows)));
        Ok((compare_with_sap(unmarked, &scan, &key, examples, cancel)?, key))
    };
    let (Comparison { left, right }, key) = compare()
        .map_err(|error: Error| if error.kind == Kind::DamagedCopy { unusable(&error) } else { error })?;
    Ok(Verification {
        runs: Vec::new(),
        version: Some(snapshot.version),
        key,
        extract: left,
        sap: right,
        not_checked: state.filter.iter().map(|_| "the rows outside the copy's filter".to_owned()).collect(),
        foreign_files: Vec::new(),
    })
}
