//! The changes to one table that a day has not yet stored.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::row::{Row, text_of};
use crate::simulator::data::{Scratch, Table};
use crate::simulator::users::DEMO_CLIENT;

/// What a day did to one table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct RowCounts {
    pub inserted: usize,
    pub updated: usize,
    pub deleted: usize,
}

/// A table as it was in the morning, and the writes since. Reads do not see the writes, so a day must change each
/// document only once.
pub struct Draft {
    table: Arc<Table>,
    /// By key. `None` deletes the row.
    writes: BTreeMap<Vec<String>, Option<Row>>,
}

impl Draft {
    pub fn new(table: Arc<Table>) -> Self {
        Self { table, writes: BTreeMap::new() }
    }

    /// The indexes of the demo client's rows.
    pub fn all(&self) -> Range<usize> {
        self.find(&[DEMO_CLIENT.into()])
    }

    pub fn rows(&self, indexes: impl IntoIterator<Item = usize>) -> Vec<Row> {
        indexes.into_iter().map(|index| Row::read(&self.table, index)).collect()
    }

    /// The rows whose key starts with that of `header`.
    pub fn items_of(&self, header: &Row) -> Vec<Row> {
        self.rows(self.find(&header.key()))
    }

    pub fn initial_row(&self) -> Row {
        Row::initial(&self.table)
    }

    /// Inserts the row, or updates the one that has its key.
    pub fn put(&mut self, row: Row) {
        self.writes.insert(row.key(), Some(row));
    }

    pub fn delete(&mut self, row: &Row) {
        self.writes.insert(row.key(), None);
    }

    /// The table with the writes applied.
    pub fn finish(self) -> Result<(Table, RowCounts), String> {
        let (mut counts, mut written, mut deleted) = (RowCounts::default(), Vec::new(), Vec::new());
        for (key, write) in &self.writes {
            let stored = self.find(key);
            match write {
                None => {
                    counts.deleted += stored.len();
                    deleted.push(stored);
                }
                Some(row) if stored.is_empty() => {
                    counts.inserted += 1;
                    written.push(row.clone());
                }
                Some(row) if *row != Row::read(&self.table, stored.start) => {
                    counts.updated += 1;
                    written.push(row.clone());
                }
                Some(_) => {}
            }
        }
        Ok((self.table.without(&deleted).upsert(written)?, counts))
    }

    /// The indexes of the rows whose key starts with these values.
    pub fn find(&self, prefix: &[String]) -> Range<usize> {
        self.partition_point(prefix, Ordering::is_lt)..self.partition_point(prefix, Ordering::is_le)
    }

    fn partition_point(&self, prefix: &[String], is_before: fn(Ordering) -> bool) -> usize {
        let (mut low, mut high, mut scratch) = (0, self.table.rows(), Scratch::default());
        while low < high {
            let middle = low.midpoint(high);
            let key = (0..prefix.len()).map(|column| text_of(self.table.cell(middle, column, &mut scratch)));
            if is_before(key.collect::<Vec<_>>().as_slice().cmp(prefix)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}
