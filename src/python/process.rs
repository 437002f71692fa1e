//! Living in a Python process: forks, signals and the GIL.

use std::mem::ManuallyDrop;
use std::sync::mpsc;

use pyo3::prelude::*;

use crate::error::{Error, Result, guarded};
use crate::runtime::{CancelToken, POLL_INTERVAL};

/// A value that is valid only in the process that made it. The child of a fork inherits it without its threads, and
/// neither uses nor drops it: its locks may be held for ever, and its sockets are the parent's.
pub struct ThisProcess<T> {
    value: Option<T>,
    process: u32,
}

impl<T> ThisProcess<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), process: std::process::id() }
    }

    pub fn get(&self) -> Result<&T> {
        let own = self.value.as_ref().filter(|_| self.process == std::process::id());
        own.ok_or_else(|| {
            Error::config(
                "This work was started before a fork, and goes on only in the parent. Start it again here.",
            )
        })
    }
}

impl<T> Drop for ThisProcess<T> {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            let _ = ManuallyDrop::new(self.value.take());
        }
    }
}

/// Runs `work` without the GIL, and turns a panic into an error.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    Ok(py.detach(|| guarded(work))?)
}

/// Runs `work` on a new thread, while this one wakes at each poll interval to let Python's signal handlers run. If
/// a handler raises, the work is cancelled.
pub fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&CancelToken) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    interruptible_with(py, || Ok(()), work)
}

/// As [`interruptible`], and calls `on_wake` each time too.
pub fn interruptible_with<T: Send + 'static>(
    py: Python<'_>,
    on_wake: impl Fn() -> PyResult<()>,
    work: impl FnOnce(&CancelToken) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (cancel, (sender, mut receiver)) = (CancelToken::default(), mpsc::channel());
    let theirs = cancel.clone();
    let thread = std::thread::Builder::new().name("erpl-call".to_owned());
    thread.spawn(move || sender.send(guarded(|| work(&theirs))).is_ok()).map_err(Error::no_thread)?;
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(POLL_INTERVAL)) {
            Ok(result) => return Ok(result?),
            Err(mpsc::RecvTimeoutError::Timeout) => {
                py.check_signals().and_then(|()| on_wake()).inspect_err(|_| cancel.cancel())?
            }
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(Error::internal("a thread vanished").into());
            }
        }
    }
}
