//! Log records on their way to Python's `logging`. Workers never take the GIL, so they queue their records here,
//! and the caller's thread takes them between its waits.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Monitor;
use crate::error::printable;

/// When nobody takes the records, the oldest are dropped beyond this many.
const MAX_WAITING: usize = 1000;

/// The numbers of Python's `logging`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Info = 20,
    Warning = 30,
}

#[derive(Debug, Clone, Default)]
pub struct Log(Arc<Monitor<VecDeque<(Level, String)>>>);

impl Log {
    pub fn info(&self, text: impl AsRef<str>) {
        self.add(Level::Info, text.as_ref());
    }

    pub fn warning(&self, text: impl AsRef<str>) {
        self.add(Level::Warning, text.as_ref());
    }

    pub fn take(&self) -> Vec<(Level, String)> {
        self.0.lock().drain(..).collect()
    }

    fn add(&self, level: Level, text: &str) {
        let mut records = self.0.lock();
        if records.len() == MAX_WAITING {
            records.pop_front();
        }
        records.push_back((level, printable(text)));
    }
}
