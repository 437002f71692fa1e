//! Writes the pages of a scan to Parquet files, and saves a checkpoint whenever a file ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::attempt::Attempt;
use super::bounds_file::BoundsFile;
use super::format::{Checkpoint, RunState};
use super::name;
use super::report::{ExtractContext, Report};
use super::run_store::RunDir;
use super::stamp::{self, Stamp};
use super::writer::Writer;
use crate::error::{Error, Result};
use crate::runtime::POLL_INTERVAL;
use crate::scan::{Poll, Run, Scan};

/// Copies one attempt's rows. Each checkpoint closes the open file, because a Parquet file is unreadable without
/// its footer. So frequent checkpoints cost small files.
pub struct Copier<'a> {
    pub context: &'a ExtractContext,
    pub index: usize,
    pub dir: &'a RunDir,
    pub stamps: &'a [Stamp],
    /// The rows of the table's last run.
    pub last_rows: Option<usize>,
}

impl Copier<'_> {
    /// Runs the scan to its end, and saves the complete state. If the read fails or is cancelled, saves the pages
    /// so far before it returns the error.
    pub fn copy(&self, scan: Scan, state: &mut RunState, attempt: &mut Attempt<'_>) -> Result<()> {
        let (context, dir, id) = (self.context, self.dir, attempt.id);
        let columns: Vec<_> = (0..state.schema.len()).collect();
        let schema = Arc::new(scan.schema().project(&columns).map_err(Error::internal)?);
        let open = |state: &RunState| {
            Writer::new(dir.store(), &dir.staging(), name::data_file(state.files.len(), id), schema.clone())
        };
        let checkpoint = Checkpoint::new(scan.bound_columns(), &scan.parts());
        let (before, started) = (state.clone(), Instant::now());
        // No later run reads the same rows as an incremental one, or as what is left of an interrupted one.
        let recurs = scan.is_by_key() && state.after().is_none() && state.files.is_empty();
        let bounds = recurs.then(|| BoundsFile::open(&dir.runs, &scan, &context.client.log));
        let run = scan.start_after(bounds.as_ref().and_then(|file| file.earlier.clone()))?;
        if !recurs && state.after().is_none() {
            run.expect_rows(self.last_rows.and_then(|rows| rows.checked_sub(state.rows())));
        }
        run.reads_rest_of_table(state.rows(), context.count_after);
        let (mut writer, mut due) = (None, context.next_checkpoint(Duration::ZERO));
        loop {
            if context.cancel.is_cancelled() {
                run.stop();
            }
            let end = match run.poll(POLL_INTERVAL) {
                Ok(Poll::Page(_, batch, _)) => {
                    if let Some(window) = &mut state.window {
                        state.unstamped += stamp::observe(self.stamps, window, &batch);
                    }
                    let file = writer.take().map_or_else(|| open(state), Ok)?;
                    writer.insert(file).write(&batch.project(&columns).map_err(Error::internal)?)?;
                    None
                }
                Ok(Poll::Pending) => None,
                Ok(Poll::End) => Some(Ok(())),
                Err(error) => Some(Err(error)),
            };
            state.complete = matches!(end, Some(Ok(())));
            context.update_table(self.index, |status| status.stats = Some(run.stats()));

            // A table without rows still has columns.
            if state.complete && state.files.is_empty() && writer.is_none() {
                writer = Some(open(state)?);
            }
            let is_due = scan.is_by_key() && started.elapsed() >= due;
            if end.is_some() || is_due || writer.as_ref().is_some_and(Writer::is_full) {
                due = context.next_checkpoint(started.elapsed());
                state.files.extend(writer.take().map(Writer::finish).transpose()?);
                state.milliseconds = before.milliseconds + started.elapsed().as_millis() as u64;
                add_counts(state, &before, &run);
                self.save(&checkpoint, &run, state, attempt)?;
            }
            if let Some(end) = end {
                run.warnings().into_iter().for_each(|warning| context.warn(warning));
                if let Some(file) = bounds.filter(|_| state.complete) {
                    file.save(run.for_next_run().as_ref());
                }
                return end;
            }
        }
    }

    /// Saves the state with a new checkpoint. Every page that `run` has returned must be in a finished file. A read
    /// by offsets has no checkpoints, and is saved only when it is complete.
    fn save(
        &self,
        checkpoint: &Checkpoint,
        run: &Run,
        state: &mut RunState,
        attempt: &mut Attempt<'_>,
    ) -> Result<()> {
        if state.complete {
            state.watermark = state.window.as_ref().and_then(|window| stamp::mark_text(self.stamps, window));
            state.checkpoint = None;
        } else {
            let Some(unread) = run.unread() else { return Ok(()) };
            state.checkpoint = Some(checkpoint.with_unread(unread));
        }
        attempt.save(state)?;
        self.context.client.log.info(format!("The {state} has stored {} rows.", state.rows()));
        self.context.update_table(self.index, |status| status.report = Report::new(self.dir, state, false));
        Ok(())
    }
}

/// Sets the counts in `state` to the sum of the earlier attempts (`before`) and this attempt (`run`).
fn add_counts(state: &mut RunState, before: &RunState, run: &Run) {
    let (stats, flaw_counts, schema) = (run.stats(), run.flaw_counts(), run.schema());
    state.calls = before.calls + stats.calls;
    state.retries = before.retries + stats.retries;
    state.vanished = before.vanished + flaw_counts.vanished;
    state.nulled.clone_from(&before.nulled);
    for (column, count) in flaw_counts.nulled().filter(|(column, _)| *column < before.schema.len()) {
        *state.nulled.entry(schema.field(column).name().clone()).or_default() += count;
    }
}
