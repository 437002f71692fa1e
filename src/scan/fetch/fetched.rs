//! One column group of some rows, decoded.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, OnceLock};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_row::{RowConverter, SortField};
use arrow_select::interleave::interleave;

use crate::decode::{Decoded, Flaw, FlawKind, tracked};
use crate::error::{Error, Result};
use crate::filter::Key;
use crate::plan::{Keys, ReplyRows};

#[derive(Default)]
pub struct Fetched {
    pub rows: usize,
    /// The stored text of each of the layout's key columns.
    pub keys: Vec<ArrayRef>,
    /// How many of those columns the key ranges use.
    pub range_columns: usize,
    /// Each column with the index of its output.
    pub columns: Vec<(usize, Decoded)>,
    pub reply_bytes: usize,
    /// For a preselection, whether the filter wants each row.
    pub wanted: Vec<bool>,
    /// These two are computed at first use. Most pages come in one call, and need neither.
    pub identities: OnceLock<Option<arrow_row::Rows>>,
    pub digests: OnceLock<Vec<u64>>,
}

/// Each row as bytes, which are equal exactly when all values are. `None` without columns.
fn encoded(columns: &[ArrayRef]) -> Option<arrow_row::Rows> {
    let fields = columns.iter().map(|column| SortField::new(column.data_type().clone())).collect();
    let rows = RowConverter::new(fields).and_then(|converter| converter.convert_columns(columns));
    (!columns.is_empty()).then(|| rows.expect("Arrow's row format takes every type that a read returns"))
}

impl Fetched {
    pub fn key_text(&self, column: usize, row: usize) -> &str {
        self.keys[column].as_string::<i32>().value(row)
    }

    /// Drops the values, and keeps a digest of each row, which is enough to tell whether it has changed.
    pub fn into_digests(mut self) -> Self {
        self.digests();
        self.columns.clear();
        self
    }

    /// The hash has a random key, so no two versions of a row collide more often than once in 2^64.
    fn digests(&self) -> &[u64] {
        static HASHER: OnceLock<RandomState> = OnceLock::new();
        self.digests.get_or_init(|| {
            let hasher = HASHER.get_or_init(RandomState::new);
            let arrays = self.columns.iter().map(|(_, column)| &column.array).chain(&self.keys);
            let rows = encoded(&arrays.cloned().collect::<Vec<_>>());
            let digest = |row| hasher.hash_one(rows.as_ref().map(|rows| rows.row(row).data()));
            let mut digests: Vec<_> = (0..self.rows).map(digest).collect();
            for (output, column) in &self.columns {
                for Flaw { row, kind, text } in &column.flaws {
                    digests[*row] = hasher.hash_one((digests[*row], output, kind, text));
                }
            }
            digests
        })
    }
}

impl Keys for Fetched {
    fn rows(&self) -> usize {
        self.rows
    }

    fn key(&self, row: usize) -> Key {
        (0..self.range_columns).map(|column| self.key_text(column, row).to_owned()).collect()
    }

    fn bytes(&self) -> usize {
        let arrays = self.columns.iter().map(|(_, column)| column.array.get_buffer_memory_size());
        self.reply_bytes + arrays.sum::<usize>()
    }
}

impl ReplyRows for Fetched {
    fn identity(&self, row: usize) -> &[u8] {
        self.identities.get_or_init(|| encoded(&self.keys)).as_ref().map_or(&[], |rows| rows.row(row).data())
    }

    fn digest(&self, row: usize) -> u64 {
        self.digests()[row]
    }

    fn unconfirmed(&self) -> Vec<usize> {
        let flaws = self.columns.iter().flat_map(|(_, column)| &column.flaws);
        let searched = flaws.filter(|flaw| flaw.kind == FlawKind::Rounded || flaw.lacks_leading_digits());
        let mut rows: Vec<_> = searched.map(|flaw| flaw.row).collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    fn is_wanted(&self, row: usize) -> bool {
        self.wanted[row]
    }

    fn gather(replies: &[&Self], rows: &[(usize, usize)]) -> Result<Self> {
        let array = |of: &dyn Fn(&Self) -> &ArrayRef| {
            let arrays: Vec<_> = replies.iter().map(|reply| Arc::as_ref(of(reply))).collect();
            interleave(&arrays, rows).map_err(Error::internal)
        };
        let column = |index: usize| {
            let flaw = |(row, &(reply, from)): (usize, &(usize, usize))| {
                let flaws = &replies[reply].columns[index].1.flaws;
                Some(Flaw { row, ..flaws[flaws.binary_search_by_key(&from, |flaw| flaw.row).ok()?].clone() })
            };
            let flaws = rows.iter().enumerate().filter_map(flaw).collect();
            let array = tracked(array(&|reply| &reply.columns[index].1.array)?);
            Ok((replies[0].columns[index].0, Decoded { array, flaws }))
        };
        let keys = (0..replies[0].keys.len()).map(|index| array(&|reply| &reply.keys[index]));
        Ok(Self {
            rows: rows.len(),
            keys: keys.collect::<Result<_>>()?,
            range_columns: replies[0].range_columns,
            columns: (0..replies[0].columns.len()).map(column).collect::<Result<_>>()?,
            reply_bytes: replies.iter().map(|reply| reply.reply_bytes).max().unwrap_or(0),
            ..Self::default()
        })
    }
}
