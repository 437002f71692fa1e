//! One run of one table: find it, begin or resume it, copy what is left, and publish it.

use std::sync::Arc;

use chrono::Utc;

use super::attempt::Attempt;
use super::copy::Copier;
use super::format::{RunId, RunState, System};
use super::history::History;
use super::integrity;
use super::publish::{finish_publishing, publish, unfinished_runs};
use super::read::RunRead;
use super::report::{ExtractContext, Report};
use super::run_store::{RunDir, RunStore};
use super::spec::TableSpec;
use super::start::Start;
use crate::client::ReadShare;
use crate::error::{Error, Result};
use crate::scan::PagingChoice;
use crate::schema::Table;
use crate::store::Store;

/// One table's part in a job. It has two steps, so that the job can sort its tables by size in between:
/// [`Self::find`] needs only the store, and [`Self::finish`] reads from SAP.
pub struct TableRun<'a> {
    context: &'a ExtractContext,
    index: usize,
    spec: TableSpec,
    pub dir: RunDir,
    /// The rows of the table's latest finished run, as an estimate of this one's size.
    pub last_rows: Option<usize>,
}

impl<'a> TableRun<'a> {
    /// Finds the run to resume, or names a new one, without calling SAP. Returns `None` if the run is already
    /// finished.
    pub fn find(
        context: &'a ExtractContext,
        index: usize,
        store: &Arc<Store>,
        spec: TableSpec,
    ) -> Result<Option<Self>> {
        let runs = RunStore::new(store, &spec.options.table)?;
        runs.refuse_copy()?;
        let unfinished = unfinished_runs(&runs)?;
        let name = match &spec.run {
            Some(name) => name.clone(),
            None => resumable(&runs, &unfinished, &spec)?
                .unwrap_or_else(|| Utc::now().format("%Y%m%dT%H%M%S%.6fZ").to_string()),
        };
        let last_rows = runs.latest()?.and_then(|latest| Some(latest.heads.first()?.rows));
        let run = Self { context, index, spec, dir: runs.run(&name)?, last_rows };
        if run.is_finished()? {
            return Ok(None);
        }
        for other in unfinished.iter().filter(|other| other.name != name) {
            context.warn(format!(
                "The {other} is unfinished, and this is run {name:?}. Resume it with run={:?}, or {}.",
                other.name,
                other.how_to_give_up()
            ));
        }
        run.dir.unfinished()?.inspect(|state| run.report(state, false));
        Ok(Some(run))
    }

    /// Takes the run's lease, reads the rows that are not stored yet, and publishes the run.
    pub fn finish(self, table: Table, system: &System, share: ReadShare) -> Result<()> {
        let Self { context, dir, .. } = &self;
        let read = RunRead::new(context, &self.spec, dir, table, share)?;
        let mut attempt = Attempt::acquire(dir, &context.cancel)?;
        // Another process may have finished the run since `find`.
        if self.is_finished()? {
            return Ok(());
        }
        let mut state = attempt.begin(|found| self.first_state(&read, system, found))?;
        self.report(&state, false);
        if !state.complete {
            let scan = read.prepare(&mut state, attempt.id)?;
            Copier { context, index: self.index, dir, stamps: &read.stamps, last_rows: self.last_rows }
                .copy(scan, &mut state, &mut attempt)?;
        }
        for location in integrity::set_foreign_files_aside(dir, &state)? {
            context.warn(format!(
                "A file among those of {state} was not written by erpl. It has been moved to {location}."
            ));
        }
        publish(dir, &state, self.spec.options.filter.as_ref())?;
        self.report(&state, true);
        read.advise(&state);
        Ok(())
    }

    /// A run whose folder has been deleted is no longer finished.
    fn is_finished(&self) -> Result<bool> {
        let Some(state) = self.dir.finished()? else { return Ok(false) };
        let present = self.dir.list(&self.dir.data())?;
        if present.is_empty() {
            return Ok(false);
        }
        self.check_same_read(&state, None)?;
        integrity::check_finished(&self.dir, &state, &present)?;
        finish_publishing(&self.dir, &state)?;
        self.report(&state, true);
        Ok(true)
    }

    fn report(&self, state: &RunState, finished: bool) {
        self.context
            .update_table(self.index, |status| status.report = Report::new(&self.dir, state, finished));
    }

    /// The state with which this attempt begins: `found`, which earlier attempts left, if it can be resumed, and
    /// otherwise a new one.
    fn first_state(&self, read: &RunRead<'_>, system: &System, found: Option<RunState>) -> Result<RunState> {
        let history = History::load(&self.dir.runs)?;
        let mut new = read.new_state(self.new_id(&history)?, system)?;
        let start = self.spec.watermark.as_ref().map(|watermark| Start {
            history: &history,
            run: &new,
            watermark,
            stamps: &read.stamps,
            accepts_nulled_values: self.spec.options.invalid_as_null,
        });
        let attempts = found.as_ref().map(|found| found.attempts.clone()).unwrap_or_default();
        if let Some(found) = found {
            match self.try_resume(found.clone(), &new, start.as_ref()) {
                Ok(Some(state)) => return Ok(state),
                // If the earlier attempt stored nothing, for example because of a mistaken filter, this one may use
                // other arguments.
                Err(error) if !found.files.is_empty() => return Err(error),
                _ => {}
            }
        }
        self.dir.clear()?;
        let window =
            start.map(|start| if self.spec.full { (start.base(None), None) } else { start.window() });
        let (window, why) = window.unzip();
        (new.window, new.attempts) = (window, attempts);
        let what = format!("The {new} reads {}", read.rows_text(&new));
        match why.flatten() {
            Some(why) => self.context.warn(format!("{what}, because {why}.")),
            None => self.context.client.log.info(format!("{what}.")),
        }
        Ok(new)
    }

    fn new_id(&self, history: &History) -> Result<RunId> {
        let others = unfinished_runs(&self.dir.runs)?;
        let others =
            others.iter().filter_map(|other| other.unfinished().ok()?).map(|state| state.id.sequence);
        let finished = history.runs.iter().map(|run| &run.state.id).chain(history.newest());
        let last = others.chain(finished.map(|id| id.sequence)).max().unwrap_or(0);
        Ok(RunId { sequence: last.saturating_add(1), started: Utc::now(), name: self.dir.name.clone() })
    }

    /// Returns the stored state if the run can go on from it, and `None` if the run must start again from its first
    /// row. Fails if the arguments or the table have changed so that the user must decide.
    fn try_resume(
        &self,
        mut state: RunState,
        new: &RunState,
        start: Option<&Start<'_>>,
    ) -> Result<Option<RunState>> {
        self.check_same_read(&state, Some(&new.system.id))?;
        if let (Some(start), Some(window), false) = (start, &state.window, state.complete) {
            let is_orphan = window
                .after
                .as_ref()
                .is_some_and(|after| !start.history.chain(&state.shape(), |_| None).covers(after));
            if !window.is_full() && (state.from_format_1 || is_orphan) {
                let why = if state.from_format_1 {
                    "format 1 left out rows without a stamp"
                } else {
                    "a run before it is gone"
                };
                self.context.warn_of_restart(&state, why);
                return Ok(None);
            }
            // A later start, as from a `since` that is relative to now, is harmless: the run just reads more rows
            // than were asked for.
            if start.asks_for_more_than(window) {
                let rows = super::stamp::recent_rows_text(start.stamps, window);
                return Err(self.started_otherwise(&format!(
                    "for the rows {rows}, and since or overlap now asks for earlier ones"
                )));
            }
        }
        if !state.complete && state.schema != new.schema {
            if self.spec.run.is_none() {
                self.context.warn_of_restart(&state, "its columns have changed in SAP");
                return Ok(None);
            }
            return Err(Error::extract(format!(
                "The columns of {} have changed in SAP since run {:?} began. Name another run, or {}.",
                state.table,
                self.dir.name,
                self.dir.how_to_give_up()
            )));
        }
        if state.files.is_empty() {
            if self.spec.options.paging == PagingChoice::Offsets {
                self.context.warn_of_restart(&state, "it is read by offsets, not by key");
            }
            return Ok(None);
        }
        integrity::check_unfinished(&self.dir, &state)?;
        state.selection = new.selection.clone();
        state.invalid_as_null |= new.invalid_as_null;
        self.context.client.log.info(format!("The {state} resumes after {} rows.", state.rows()));
        Ok(Some(state))
    }

    /// Fails unless `state` was begun on this system with these arguments, so that a run never mixes the rows of
    /// two different reads.
    fn check_same_read(&self, state: &RunState, system_id: Option<&str>) -> Result<()> {
        let System { id, name } = &state.system;
        let is_same_system =
            *name == self.context.client.config.system_name() && system_id.is_none_or(|own| own == id);
        let difference = match self.spec.difference(state) {
            // Some file systems do not tell upper case from lower.
            _ if state.id.name != self.dir.name => format!("as {:?}", state.id.name),
            _ if !is_same_system => format!("on another system, {id} at {name}"),
            Some(keyword) => format!("with another value for {keyword}"),
            None if self.spec.full && state.partial_window().is_some() => "without full=True".to_owned(),
            None => return Ok(()),
        };
        Err(self.started_otherwise(&difference))
    }

    fn started_otherwise(&self, how: &str) -> Error {
        Error::extract(format!("The {} was started {how}. Call it as before, or name another run.", self.dir))
    }
}

/// The name of the newest unfinished run with these arguments. `None` if a later run has finished since, because
/// the unfinished run's rows would be older than that run's.
fn resumable(runs: &RunStore, unfinished: &[RunDir], spec: &TableSpec) -> Result<Option<String>> {
    let mut states =
        unfinished.iter().filter_map(|dir| dir.unfinished().transpose()).collect::<Result<Vec<_>>>()?;
    // A run that has stored nothing can be reused, whatever its arguments were.
    states.retain(|state| {
        state.files.is_empty()
            || (spec.difference(state).is_none() && !(spec.full && state.partial_window().is_some()))
    });
    let Some(state) = states.into_iter().max_by(|one, other| one.id.cmp(&other.id)) else { return Ok(None) };
    Ok(History::load(runs)?.newest().is_none_or(|newest| *newest < state.id).then_some(state.id.name))
}
