//! The steps of a sync, for all its tables.

use std::sync::Arc;

use super::calls::Calls;
use super::delta::{Abandonable, DeltaLog};
use super::hints::Hints;
use super::report::Report;
use super::source::Source;
use super::spec::{TableSpec, depths};
use super::table::sync_table;
use crate::client::Client;
use crate::error::Result;
use crate::extract::format::System;
use crate::job::{Dispatcher, Job, JobContext, Request};
use crate::store::Store;

pub fn start(
    client: Arc<Client>,
    request: Request,
    specs: Vec<TableSpec>,
    delta: impl DeltaLog + 'static,
) -> Result<Job<Report>> {
    let depths = depths(&specs)?;
    let names: Vec<_> = specs.iter().map(|spec| spec.options.table.clone()).collect();
    Job::start(client, request, names, move |dispatcher, store| {
        let delta = Abandonable { log: Arc::new(delta), cancel: dispatcher.context.cancel.clone() };
        sync_all(dispatcher, &store, specs, &depths, &delta)
    })
}

/// Checks all tables, and then syncs them, the largest first. A table that follows another waits for that one.
fn sync_all(
    dispatcher: &Dispatcher<Report>,
    store: &Arc<Store>,
    specs: Vec<TableSpec>,
    depths: &[usize],
    delta: &dyn DeltaLog,
) -> Result<()> {
    let context @ JobContext { client, cancel, .. } = &*dispatcher.context;
    let logon = client.system(cancel)?;
    let system =
        System { id: format!("{} client {}", logon.id, logon.client), name: client.config.system_name() };
    let mut checked =
        dispatcher.for_each_table(specs.into_iter().enumerate().collect(), |_, spec, share| {
            let _permit = share.permit(cancel)?;
            let source = Source::new(client, store, spec, &cancel.with_outage_retries())?;
            Ok((source.folder.any_state()?.map(|state| state.rows()), source))
        })?;
    dispatcher.sort_by_size(&mut checked, |(last_rows, source)| (&source.table, *last_rows));
    let (indexes, sources): (Vec<_>, Vec<_>) =
        checked.into_iter().map(|(index, (_, source))| (index, source)).unzip();
    for depth in 0..=depths.iter().copied().max().unwrap_or(0) {
        let tables = indexes.iter().copied().zip(&sources).filter(|&(index, _)| depths[index] == depth);
        dispatcher.for_each_table(tables.collect(), |index, source, share| {
            let calls = Calls::new(context, index, share);
            sync_table(Hints { calls: &calls, delta, sources: &sources }, source, &system)
        })?;
    }
    Ok(())
}
