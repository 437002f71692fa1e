//! What the last runs on a connection have found out about their tables, so that the next ones need fewer scouts.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::plan::PageBounds;

const MOST_RUNS: usize = 64;
/// The newest run is kept whatever its size.
const MOST_BYTES: usize = 4 << 20;

/// What a finished run of more than a page leaves for the next.
#[derive(Debug)]
pub struct EarlierRun {
    /// The rows that it delivered.
    pub rows: usize,
    pub bounds: PageBounds,
}

/// The latest run of each read, by the read's id. The oldest come first, and are the first to go.
#[derive(Default)]
pub struct EarlierRuns(VecDeque<(String, Arc<EarlierRun>, usize)>);

impl EarlierRuns {
    pub fn get(&self, read: &str) -> Option<Arc<EarlierRun>> {
        self.0.iter().find(|(id, ..)| id == read).map(|(_, run, _)| run.clone())
    }

    pub fn set(&mut self, read: &str, run: Option<Arc<EarlierRun>>) {
        self.0.retain(|(id, ..)| id != read);
        self.0.extend(run.map(|run| (read.to_owned(), run.clone(), run.bounds.bytes())));
        while self.0.len() > MOST_RUNS
            || (self.0.len() > 1 && self.0.iter().map(|(.., bytes)| bytes).sum::<usize>() > MOST_BYTES)
        {
            self.0.pop_front();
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
