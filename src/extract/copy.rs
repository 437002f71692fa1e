//! Pages into files, with a checkpoint whenever a file ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::job::Site;
use super::lease::Lease;
use super::ledger::Entry;
use super::report::Report;
use super::state::{Checkpoint, RunState, Window};
use super::watermark::Stamp;
use super::writer::Writer;
use crate::error::{Error, Result};
use crate::scan::{Poll, Run, Scan};
use crate::transport::Patience;

/// A kill costs at most this much reading, and at most half of what an attempt had read before.
const LONGEST_INTERVAL: Duration = Duration::from_secs(45);

pub struct Copier<'a> {
    pub site: &'a Site,
    pub index: usize,
    pub entry: &'a Entry,
    pub lease: &'a Lease,
    pub stamp: Option<&'a Stamp>,
}

impl Copier<'_> {
    /// Leaves the state complete and saved. If the read fails or is stopped, its pages so far are saved first.
    pub fn copy(&self, scan: Scan, state: &mut RunState) -> Result<()> {
        let columns: Vec<_> = (0..state.schema.len()).collect();
        let schema = Arc::new(scan.schema.project(&columns).map_err(Error::internal)?);
        let open = |state: &RunState| {
            // With the token, a process that has lost its lease cannot overwrite its successor's files.
            let name = format!("part-{:05}-{:08x}.parquet", state.files.len(), self.lease.token as u32);
            Writer::new(self.entry.store(), &self.entry.staging(), name, schema.clone())
        };
        let (scan, before, started) = (Arc::new(scan), state.clone(), Instant::now());
        let run = Run::start(scan.clone())?;
        let (mut writer, mut due) = (None, self.site.first_checkpoint);
        loop {
            if self.site.stop.is_set() {
                run.stop();
            }
            let end = match run.poll(Patience::TICK) {
                Ok(Poll::Page(_, batch)) => {
                    if let (Some(stamp), Some(window)) = (self.stamp, &mut state.window) {
                        window.largest = window.largest.max(stamp.largest(&batch));
                    }
                    let file = writer.take().map_or_else(|| open(state), Ok)?;
                    writer.insert(file).write(&batch.project(&columns).map_err(Error::internal)?)?;
                    None
                }
                Ok(Poll::Pending) => None,
                Ok(Poll::End) => Some(Ok(())),
                Err(error) => Some(Err(error)),
            };
            let stats = run.stats();
            state.calls = before.calls + stats.calls;
            state.retries = before.retries + stats.retries;
            state.milliseconds = before.milliseconds + started.elapsed().as_millis() as u64;
            state.complete = matches!(end, Some(Ok(())));
            self.site.tell(self.index, |status| status.stats = Some(stats));

            // A table without rows still has columns.
            if state.complete && state.files.is_empty() && writer.is_none() {
                writer = Some(open(state)?);
            }
            let is_due = scan.is_by_key() && started.elapsed() >= due;
            if end.is_some() || is_due || writer.as_ref().is_some_and(Writer::is_full) {
                due = started.elapsed()
                    + (started.elapsed() / 2).min(LONGEST_INTERVAL).max(self.site.first_checkpoint);
                state.files.extend(writer.take().map(Writer::finish).transpose()?);
                self.save(&scan, &run, state)?;
            }
            if let Some(end) = end {
                run.warnings().into_iter().for_each(|warning| self.site.warn(warning));
                return end;
            }
        }
    }

    /// Every page that the run has returned is in a finished file.
    fn save(&self, scan: &Scan, run: &Run, state: &mut RunState) -> Result<()> {
        if state.complete {
            let mark = state.window.as_ref().and_then(Window::mark);
            state.watermark = self.stamp.zip(mark).map(|(stamp, mark)| stamp.text(mark));
            state.checkpoint = None;
        } else {
            let Some(unread) = run.unread() else { return Ok(()) };
            state.checkpoint = Some(Checkpoint { bounds: scan.bounds(), parts: scan.parts(), unread });
        }
        self.entry.save(state, self.lease)?;
        self.site.tell(self.index, |status| status.report = Report::new(self.entry, state, false));
        Ok(())
    }
}
