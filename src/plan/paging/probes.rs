//! A fixed list of small queries, of which only the number of rows in each reply matters.

use std::collections::VecDeque;

use super::{Accepted, Limits, Paging};
use crate::error::Result;
use crate::plan::{Keys, PageId, Piece, Purpose, Query, Step};

/// A paging that reads no page. As a paging, its calls get a read's cap, retries and server groups.
pub struct Probes {
    queries: Vec<Query>,
    waiting: VecDeque<PageId>,
    reply_rows: Vec<Option<usize>>,
}

impl Probes {
    pub fn new(queries: Vec<Query>) -> Self {
        Self { waiting: (0..queries.len()).collect(), reply_rows: vec![None; queries.len()], queries }
    }
}

impl Paging for Probes {
    fn next(&mut self, _: &Limits) -> Result<Option<Step>> {
        let step = |id: PageId| Step { id, purpose: Purpose::Scout, query: self.queries[id].clone() };
        Ok(self.waiting.pop_front().map(step))
    }

    fn on_reply(&mut self, step: &Step, keys: &dyn Keys, _: &Limits) -> Result<Option<Accepted>> {
        self.reply_rows[step.id] = Some(keys.rows());
        Ok(None)
    }

    /// SAP lacked the time or the memory for a query. It cannot be made smaller, so it stays unanswered. So do all
    /// that are not much smaller, since each might leave a short dump.
    fn restart(&mut self, id: PageId) {
        let failed = self.queries[id].rows_walked();
        self.waiting.retain(|&other| self.queries[other].rows_walked() <= failed / 4);
    }

    fn forget(&mut self, _: PageId) {}

    fn is_idle(&self) -> bool {
        self.waiting.is_empty()
    }

    fn order(&self) -> Vec<PageId> {
        Vec::new()
    }

    fn unread(&self) -> Option<Vec<Piece>> {
        None
    }

    fn reply_rows(&self) -> Vec<Option<usize>> {
        self.reply_rows.clone()
    }
}
