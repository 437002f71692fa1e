//! Prepares the scan of one run: its columns, and the rows of its window that are not stored yet.

use std::sync::Arc;

use arrow_schema::FieldRef;

use super::changed_keys;
use super::format::{RunId, RunState, System};
use super::report::ExtractContext;
use super::run_store::RunDir;
use super::spec::TableSpec;
use super::stamp::{self, Stamp};
use super::start;
use crate::client::ReadShare;
use crate::error::{Kind, Result};
use crate::filter::Filter;
use crate::scan::{self, Options, Scan};
use crate::schema::Table;

/// SAP's usual names for a column that holds a row's creation date.
const CREATION_DATES: [&str; 4] = ["ERDAT", "ERSDA", "CRDAT", "CPUDT"];

/// Turns a run's arguments and state into scans. It holds the table's share of the job's cap, and takes a permit
/// from that share whenever it calls SAP.
pub struct RunRead<'a> {
    context: &'a ExtractContext,
    spec: &'a TableSpec,
    dir: &'a RunDir,
    table: Table,
    share: Arc<ReadShare>,
    pub stamps: Vec<Stamp>,
}

impl<'a> RunRead<'a> {
    pub fn new(
        context: &'a ExtractContext,
        spec: &'a TableSpec,
        dir: &'a RunDir,
        table: Table,
        share: ReadShare,
    ) -> Result<Self> {
        let stamps = Stamp::all(&table, &spec.selection.watermark)?;
        let permit = share.permit(&context.cancel)?;
        let table = context.client.with_key_guarantee(table, &context.cancel.with_outage_retries())?;
        drop(permit);
        Ok(Self { context, spec, dir, table, share: Arc::new(share), stamps })
    }

    /// The state of a run that begins now. The caller adds the window.
    pub fn new_state(&self, id: RunId, system: &System) -> Result<RunState> {
        let schema = scan::schema(&self.table, &self.spec.options)?;
        let key = self.table.fields.iter().filter(|field| field.key).enumerate();
        let key = key.filter(|(index, field)| {
            *index > 0 || !self.table.has_client() || schema.index_of(&field.name).is_ok()
        });
        Ok(RunState {
            table: self.table.name.clone(),
            id,
            system: system.clone(),
            selection: self.spec.selection.clone(),
            schema: schema.fields().iter().map(with_sap_type).collect(),
            key: key.map(|(_, field)| field.name.clone()).collect(),
            invalid_as_null: self.spec.options.invalid_as_null,
            ..RunState::default()
        })
    }

    /// The rows that the run reads, in words for a message.
    pub fn rows_text(&self, state: &RunState) -> String {
        match state.partial_window() {
            Some(window) => format!("the rows {}", stamp::recent_rows_text(&self.stamps, window)),
            None => "all rows".to_owned(),
        }
    }

    /// Prepares the scan of the rows that are left to read. Stamps that are not among the run's columns are read
    /// too, as its last columns. `attempt` is the id of the attempt.
    pub fn prepare(&self, state: &mut RunState, attempt: u32) -> Result<Scan> {
        self.store_changed_keys(state, attempt)?;
        let mut columns = self.spec.options.columns.clone();
        if let Some(columns) = &mut columns {
            for name in &state.selection.watermark {
                columns.extend((!columns.contains(name)).then(|| name.clone()));
            }
        }
        let plan = |state: &RunState| {
            let filter =
                selected_rows(self.dir, state, &self.table, &self.stamps, self.spec.options.filter.clone())?;
            self.plan(columns.clone(), filter)
        };
        let mut scan = match (plan(state), &mut state.window) {
            (Err(error), Some(window)) if error.kind == Kind::Filter && window.by_changed_keys => {
                start::make_base(window, self.spec.watermark.iter().flat_map(|it| it.clocks(&self.stamps)));
                (state.changed_keys, state.checkpoint) = (None, None);
                self.context.warn(format!(
                    "The {state} reads {}, because its key may repeat, and the changed keys cannot be sent to SAP: {error}",
                    self.rows_text(state)
                ));
                plan(state)?
            }
            (scan, _) => scan?,
        };
        if !state.files.is_empty() {
            self.resume(&mut scan, state);
        }
        Ok(scan)
    }

    /// Stores the keys of all changed rows, if the run needs them: see [`changed_keys`].
    ///
    /// The keys are read before the first row. So if a key is among them and has no row in the run, that row has
    /// really been deleted or has left the filter.
    fn store_changed_keys(&self, state: &mut RunState, attempt: u32) -> Result<()> {
        let is_due = state.after().is_some() && state.has_key() && state.files.is_empty();
        let Some(window) = state.window.as_mut().filter(|_| is_due) else { return Ok(()) };
        let (mut on_key, others) =
            self.spec.options.filter.as_ref().map(|it| it.split_by_key(&self.table)).unwrap_or_default();
        window.by_changed_keys = !self.table.guarantee.is_unique();
        if window.by_changed_keys || !others.is_empty() {
            on_key.push(stamp::recent_rows(&self.stamps, window));
            let scan = self.plan(Some(state.key.clone()), Some(Filter::All(on_key)))?;
            let (file, calls) = changed_keys::store(scan, self.dir, attempt, &self.context.cancel)?;
            (state.changed_keys, state.calls) = (Some(file), state.calls + calls);
        }
        Ok(())
    }

    fn plan(&self, columns: Option<Vec<String>>, filter: Option<Filter>) -> Result<Scan> {
        self.context.prepare(
            &self.table,
            Options { columns, filter, ..self.spec.options.clone() },
            &self.share,
        )
    }

    /// Narrows the scan to the key ranges that the checkpoint lists as unread. If the checkpoint does not fit this
    /// scan, resets the state so that the run starts again.
    fn resume(&self, scan: &mut Scan, state: &mut RunState) {
        let unread = state.checkpoint.as_ref().and_then(|it| it.unread(&scan.bound_columns(), &scan.parts()));
        if let Some(unread) = unread {
            return scan
                .resume(unread, state.selection.max_rows.map(|most| most.saturating_sub(state.rows())));
        }
        self.context
            .warn_of_restart(state, "its key ranges do not fit the way in which the table is read now");
        (state.checkpoint, state.files) = (None, Vec::new());
        (state.nulled, state.vanished, state.unstamped) = Default::default();
        state.window.iter_mut().flat_map(|window| &mut window.stamps).for_each(|stamp| stamp.largest = None);
    }

    /// Logs advice that would make the next incremental runs cheaper, or would let them be merged.
    pub fn advise(&self, state: &RunState) {
        let (log, table) = (&self.context.client.log, &state.table);
        if state.unstamped > 10 && state.unstamped >= state.rows() / 10 {
            let is_unused = |name: &&str| {
                self.table.position(name).is_ok() && !state.selection.watermark.iter().any(|it| it == name)
            };
            let example = CREATION_DATES
                .into_iter()
                .find(is_unused)
                .map(|name| format!(", {name},"))
                .unwrap_or_default();
            log.warning(format!(
                "{} rows of {table} have no stamp, so every run reads them again. Add the creation date{example} to watermark.",
                state.unstamped
            ));
        }
        if state.window.is_some() && !state.missing_key_columns().is_empty() {
            log.warning(format!(
                "The runs of {table} lack the key columns {}, so they cannot be merged. Add those to columns.",
                state.missing_key_columns().join(", ")
            ));
        }
    }
}

/// The user's filter, narrowed to the rows of a run's window.
pub fn selected_rows(
    dir: &RunDir,
    state: &RunState,
    table: &Table,
    stamps: &[Stamp],
    filter: Option<Filter>,
) -> Result<Option<Filter>> {
    let Some(window) = state.partial_window() else { return Ok(filter) };
    let (mut all, narrowing) = match window.by_changed_keys {
        // The keys meet the rest of the filter already.
        true => (
            filter.map(|it| it.split_by_key(table).1).unwrap_or_default(),
            changed_keys::filter(dir, state, table)?,
        ),
        false => (Vec::from_iter(filter), stamp::recent_rows(stamps, window)),
    };
    all.push(narrowing);
    Ok(Some(Filter::All(all)))
}

/// Describes a column as in `MATNR CHAR(40,0)`. The state stores SAP's types, since no release of Arrow can change
/// how those are written.
pub fn with_sap_type(field: &FieldRef) -> String {
    let fact = |name| field.metadata().get(name).map_or("", String::as_str);
    format!("{} {}({},{})", field.name(), fact("sap.type"), fact("sap.length"), fact("sap.decimals"))
}
