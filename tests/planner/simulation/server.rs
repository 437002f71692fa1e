//! Answers calls on a random table, fails some of them, and refuses whatever would leave a trace in SAP.

use std::cell::Cell;
use std::rc::Rc;

use erpl::error::Error;
use erpl::filter::{Key, KeyRange};
use erpl::plan::{FailureKind, KeyTraits, Keys, Query, ReplyRows};
use fastrand::Rng;

use super::table::{Table, one_of};

/// Divides evenly among up to four column groups.
pub const ROW_BYTES: usize = 12_000;

/// Memory in the client, which counts towards a total until it is dropped.
pub struct Memory {
    bytes: usize,
    total: Rc<Cell<usize>>,
}

impl Memory {
    pub fn take(bytes: usize, total: &Rc<Cell<usize>>) -> Self {
        total.set(total.get() + bytes);
        Self { bytes, total: total.clone() }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.total.set(self.total.get() - self.bytes);
    }
}

/// A row as one call showed it.
#[derive(Debug, Clone, Copy)]
pub struct Shown {
    pub row: usize,
    pub version: usize,
    /// The row changed during the calls that recover its numbers, so they are not its own.
    pub is_garbled: bool,
    identity: [u8; 8],
}

pub struct Reply<'a> {
    pub server: &'a Server,
    pub rows: Vec<Shown>,
    /// The rows that the call passed over.
    pub skipped: Vec<usize>,
    pub memory: Memory,
}

impl Keys for Reply<'_> {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn key(&self, row: usize) -> Key {
        self.server.table.rows[self.rows[row].row].key[..self.server.traits.columns.fields.len()].to_vec()
    }

    fn bytes(&self) -> usize {
        self.memory.bytes
    }
}

impl ReplyRows for Reply<'_> {
    fn identity(&self, row: usize) -> &[u8] {
        &self.rows[row].identity
    }

    fn digest(&self, row: usize) -> u64 {
        let Shown { row, version, is_garbled, .. } = self.rows[row];
        (row << 32 | version << 1 | usize::from(is_garbled)) as u64
    }

    fn unconfirmed(&self) -> Vec<usize> {
        let is_unconfirmed = |shown: Shown| shown.is_garbled || self.server.table.rows[shown.row].is_flawed;
        (0..self.rows.len()).filter(|&row| self.server.recovers && is_unconfirmed(self.rows[row])).collect()
    }

    fn is_wanted(&self, row: usize) -> bool {
        self.server.table.rows[self.rows[row].row].is_listed(self.rows[row].version)
    }

    fn gather(replies: &[&Self], rows: &[(usize, usize)]) -> Result<Self, Error> {
        let row_bytes =
            replies.iter().filter_map(|reply| reply.memory.bytes.checked_div(reply.rows.len())).max();
        Ok(Self {
            server: replies[0].server,
            skipped: Vec::new(),
            rows: rows.iter().map(|&(reply, row)| replies[reply].rows[row]).collect(),
            memory: Memory::take(rows.len() * row_bytes.unwrap_or(0), &replies[0].memory.total),
        })
    }
}

/// What goes wrong during one run.
#[derive(Debug, Clone, Copy)]
pub struct Weather {
    /// The share of calls that fail by chance.
    pub mishaps: f64,
    /// Above so many calls at once, the answer is this.
    pub overload: (usize, FailureKind),
    /// Above so many rows in a call, skipped ones included, the answer is this.
    pub too_large: (usize, FailureKind),
    /// The share of replies that outgrow their limit, if they have one.
    pub long_strings: f64,
}

impl Weather {
    pub const FAIR: Self = Self {
        mishaps: 0.0,
        long_strings: 0.0,
        overload: (usize::MAX, FailureKind::DatabaseError),
        too_large: (usize::MAX, FailureKind::TimedOut),
    };

    pub fn random(dice: &mut Rng) -> Self {
        let mut limit = |most, troubles: [FailureKind; 2]| {
            (if dice.u8(..5) == 0 { dice.usize(1..=most) } else { usize::MAX }, one_of(dice, &troubles))
        };
        Self {
            overload: limit(4, [FailureKind::DatabaseError, FailureKind::Unreachable]),
            too_large: limit(30, [FailureKind::OutOfMemory, FailureKind::TimedOut]),
            long_strings: one_of(dice, &[0.0, 0.0, 0.3]),
            mishaps: one_of(dice, &[0.0, 0.0, 0.02, 0.15]),
        }
    }
}

#[derive(Debug)]
pub struct Server {
    pub table: Table,
    pub traits: KeyTraits,
    /// Whether rows whose order is not promised come in a new one each time.
    pub shuffles: bool,
    /// Whether numbers take further calls, as on a classic system.
    pub recovers: bool,
    pub calls: Cell<usize>,
}

impl Server {
    /// The rows that a call skips, and those of its reply.
    pub fn execute(&self, query: &Query, dice: &mut Rng) -> (Vec<usize>, Vec<Shown>) {
        let (stored, call) = (&self.table.rows, self.calls.replace(self.calls.get() + 1));
        let (skip, count) = (query.window.skip(), query.window.count());
        assert!(count > 0, "ROWCOUNT 0 asks for the whole table");
        assert!(skip % count == 0, "ROWSKIPS {skip} is no multiple of ROWCOUNT {count}");
        assert!(skip == 0 || !self.traits.refuses_skips, "ROWSKIPS requires GET_SORTED");
        let runs = self
            .table
            .index
            .select(&self.traits.columns, query, stored.len(), &|row| stored[row].key.clone());
        let is_bounded = query.piece.range != KeyRange::default()
            || query.within != KeyRange::default()
            || !query.keys.is_empty();
        // The keys in such a part are NULL, which no comparison selects.
        let misses_all = is_bounded && self.traits.null_key_parts.contains(&query.piece.part);
        let matches =
            |&row: &usize| stored[row].part == query.piece.part && stored[row].exists(call) && !misses_all;
        let mut rows: Vec<_> = runs.unwrap().into_iter().flatten().filter(matches).collect();
        if self.shuffles {
            dice.shuffle(&mut rows);
        }
        if self.traits.sorted {
            rows.sort_by_key(|&row| stored[row].rank);
        }
        let shown = |row: usize| {
            let version = stored[row].version(call);
            let is_garbled = self.recovers && stored[row].version(call + 1) != version;
            Shown { row, version, is_garbled, identity: (stored[row].rank as u64).to_le_bytes() }
        };
        let rest = rows.split_off(skip.min(rows.len()));
        (rows, rest.into_iter().take(count).map(shown).collect())
    }
}
