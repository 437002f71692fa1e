//! What the last runs on a connection have found out about their tables, so that the next ones need fewer scouts,
//! and can show how far they have come.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::plan::PageBounds;

const MOST_RUNS: usize = 64;
const MOST_COUNTS: usize = 1024;
/// The newest run is kept whatever its size.
const MOST_BYTES: usize = 4 << 20;

/// What a finished run of more than a page leaves for the next.
#[derive(Debug)]
pub struct EarlierRun {
    /// The rows that it delivered.
    pub rows: usize,
    pub bounds: PageBounds,
}

/// The oldest come first, and are the first to go.
#[derive(Default)]
pub struct EarlierRuns {
    /// The latest run of each read, by the read's id, and its bytes.
    runs: VecDeque<(String, Arc<EarlierRun>, usize)>,
    /// The rows that have been counted since, by a read's id or a whole table's name.
    counts: VecDeque<(String, usize)>,
}

impl EarlierRuns {
    pub fn get(&self, read: &str) -> Option<Arc<EarlierRun>> {
        self.runs.iter().find(|(id, ..)| id == read).map(|(_, run, _)| run.clone())
    }

    pub fn set(&mut self, read: &str, run: Option<Arc<EarlierRun>>) {
        self.set_count(read, None);
        self.runs.retain(|(id, ..)| id != read);
        self.runs.extend(run.map(|run| (read.to_owned(), run.clone(), run.bounds.bytes())));
        while self.runs.len() > MOST_RUNS
            || (self.runs.len() > 1 && self.runs.iter().map(|(.., bytes)| bytes).sum::<usize>() > MOST_BYTES)
        {
            self.runs.pop_front();
        }
    }

    pub fn count(&self, name: &str) -> Option<usize> {
        self.counts.iter().find(|(own, _)| own == name).map(|(_, rows)| *rows)
    }

    pub fn set_count(&mut self, name: &str, rows: Option<usize>) {
        self.counts.retain(|(own, _)| own != name);
        self.counts.extend(rows.map(|rows| (name.to_owned(), rows)));
        if self.counts.len() > MOST_COUNTS {
            self.counts.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::PieceBounds;

    fn kept(runs: usize, key_bytes: usize) -> Vec<usize> {
        let mut earlier = EarlierRuns::default();
        for rows in 0..runs {
            let piece =
                PieceBounds { keys: vec![(1, vec!["x".repeat(key_bytes)])], ..PieceBounds::default() };
            let run = EarlierRun { rows, bounds: PageBounds { pieces: vec![piece] } };
            earlier.set(&rows.to_string(), Some(Arc::new(run)));
        }
        (0..runs).filter_map(|read| Some(earlier.get(&read.to_string())?.rows)).collect()
    }

    #[test]
    fn the_oldest_runs_make_room() {
        assert_eq!(kept(100, 10), Vec::from_iter(36..100));
        assert_eq!(kept(10, 1 << 20), [7, 8, 9]);
        assert_eq!(kept(3, 5 << 20), [2]);
    }
}
