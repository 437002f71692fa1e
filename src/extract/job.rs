//! The steps of an extract, for all its tables.

use std::sync::Arc;

use super::format::System;
use super::report::Report;
use super::spec::TableSpec;
use super::table::TableRun;
use crate::catalog::describe;
use crate::client::Client;
use crate::error::Result;
use crate::job::{Dispatcher, Job, JobContext, Request};
use crate::store::Store;

pub fn start(client: Arc<Client>, request: Request, specs: Vec<TableSpec>) -> Result<Job<Report>> {
    let names: Vec<_> = specs.iter().map(|spec| spec.options.table.clone()).collect();
    Job::start(client, request, names, |dispatcher, store| extract_all(dispatcher, &store, specs))
}

/// Skips the finished runs, describes the other tables, and extracts them, the largest first.
fn extract_all(dispatcher: &Dispatcher<Report>, store: &Arc<Store>, specs: Vec<TableSpec>) -> Result<()> {
    let context @ JobContext { client, cancel, .. } = &*dispatcher.context;
    let specs = specs.into_iter().enumerate().collect();
    let runs =
        dispatcher.for_each_table(specs, |index, spec, _| TableRun::find(context, index, store, spec))?;
    let runs: Vec<_> = runs.into_iter().filter_map(|(index, run)| Some((index, run?))).collect();
    if runs.is_empty() {
        return Ok(());
    }
    let system = System { id: client.system(cancel)?.id, name: client.config.system_name() };
    let mut runs = dispatcher.for_each_table(runs, |_, run, share| {
        let _permit = share.permit(cancel)?;
        Ok((describe(client, &run.dir.runs.table, &cancel.with_outage_retries())?, run))
    })?;
    dispatcher.sort_by_size(&mut runs, |(table, run)| (table, run.last_rows));
    dispatcher.for_each_table(runs, |_, (table, run), share| run.finish(table, &system, share)).map(drop)
}
