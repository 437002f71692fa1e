//! Living in a Python process: forks, signals and the GIL.

use std::mem::ManuallyDrop;
use std::sync::mpsc;

use pyo3::prelude::*;

use crate::error::{Error, Result, guarded};
use crate::transport::{Patience, Stop};

/// What a forked child inherits without its threads. There it is neither used nor dropped: its locks may be
/// held for ever, and its sockets are the parent's.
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
                "This read was started before a fork, and goes on only in the parent. Start it again here.",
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

/// Runs `work` on a thread of its own, while this one wakes to let signal handlers run. If one raises, the
/// work is stopped.
pub fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Stop) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    attended(py, || Ok(()), work)
}

/// As [`interruptible`], and calls `on_wake` each time too.
pub fn attended<T: Send + 'static>(
    py: Python<'_>,
    on_wake: impl Fn() -> PyResult<()>,
    work: impl FnOnce(&Stop) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (stop, (sender, mut receiver)) = (Stop::default(), mpsc::channel());
    let theirs = stop.clone();
    let thread = std::thread::Builder::new().name("erpl-call".to_owned());
    thread.spawn(move || sender.send(guarded(|| work(&theirs))).is_ok()).map_err(Error::no_thread)?;
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(Patience::TICK)) {
            Ok(result) => return Ok(result?),
            Err(mpsc::RecvTimeoutError::Timeout) => {
                py.check_signals().and_then(|()| on_wake()).inspect_err(|_| stop.set())?
            }
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(Error::internal("a thread vanished").into());
            }
        }
    }
}
