//! Log records on their way to Python. Workers never take the GIL, so the waiting thread passes them on.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::error::printable;
use crate::monitor::Monitor;

const MAX_WAITING: usize = 1000;

/// The numbers of Python's `logging`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Info = 20,
    Warning = 30,
}

#[derive(Debug, Clone, Default)]
pub struct Journal(Arc<Monitor<VecDeque<(Level, String)>>>);

impl Journal {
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
