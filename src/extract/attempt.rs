//! One process's exclusive work on a run, and its writes to the run's `state.json`.

use super::format::{self, RunState};
use super::run_store::RunDir;
use crate::error::{Error, Result};
use crate::runtime::CancelToken;
use crate::store::{Lease, Version};

/// The right to write a run's state. A run that is interrupted twice takes three attempts.
///
/// Two things keep other processes out. The attempt holds the run's [`Lease`], and it writes the state only over the
/// version that it last saw. So a process that has lost its lease cannot overwrite its successor's state. In a cloud,
/// each save costs a renewal of the lease as well as the write.
pub struct Attempt<'a> {
    /// A random number, which goes into the names of the attempt's files.
    pub id: u32,
    dir: &'a RunDir,
    lease: Lease,
    /// The state file as this attempt last read or wrote it.
    version: Option<Version>,
}

impl<'a> Attempt<'a> {
    /// Takes the run's lease, and fails if another process holds it.
    pub fn acquire(dir: &'a RunDir, cancel: &CancelToken) -> Result<Self> {
        let Some(lease) = Lease::take(dir.store(), &dir.runs.key(&format!("locks/{}", dir.folder)), cancel)?
        else {
            return Err(Error::storage(format!(
                "Another process is working on {dir}. Wait for it to end, or use another run."
            )));
        };
        Ok(Self { id: lease.token as u32, dir, lease, version: None })
    }

    /// Saves and returns the attempt's first state, which `next` makes from the state that earlier attempts left.
    ///
    /// The last write of a killed process can arrive between the read and the save. So a save that is refused is
    /// retried once, from the newer state.
    pub fn begin(&mut self, next: impl Fn(Option<RunState>) -> Result<RunState>) -> Result<RunState> {
        let mut try_once = || {
            let found;
            (found, self.version) = self.dir.unfinished_with_version()?.unzip();
            let mut state = next(found)?;
            Ok(self.try_save(&mut state)?.then_some(state))
        };
        try_once()?.map_or_else(|| try_once()?.ok_or_else(taken_over), Ok)
    }

    /// Writes the state. Every file that it names must already be durable.
    pub fn save(&mut self, state: &mut RunState) -> Result<()> {
        self.try_save(state)?.then_some(()).ok_or_else(taken_over)
    }

    /// Returns false if the lease is lost, or another process has written the state.
    fn try_save(&mut self, state: &mut RunState) -> Result<bool> {
        // Adding the id also ensures that an attempt's first write changes the file.
        state.attempts.extend((!state.attempts.contains(&self.id)).then_some(self.id));
        let (key, content) = (self.dir.state_key(), format::encode(state)?);
        let write = || self.dir.store().put_if(&key, content, self.version.as_ref());
        let written = self.lease.is_held()?.then(write).transpose()?.flatten();
        Ok(written.map(|version| self.version = Some(version)).is_some())
    }
}

fn taken_over() -> Error {
    Error::storage("Another process has taken over this run, or its state was deleted. Let that one finish.")
}
