//! Answers calls on a random table, fails some of them, and refuses whatever would leave a trace in SAP.

use std::cell::Cell;
use std::rc::Rc;

use erpl::filter::{Key, KeyRange};
use erpl::plan::{Keys, Query, Terrain, Trouble};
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

pub struct Reply<'a> {
    pub server: &'a Server,
    pub rows: Vec<usize>,
    pub memory: Memory,
}

impl Keys for Reply<'_> {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn key(&self, row: usize) -> Key {
        self.server.table.rows[self.rows[row]].key[..self.server.terrain.columns.fields.len()].to_vec()
    }

    fn bytes(&self) -> usize {
        self.memory.bytes
    }
}

/// What goes wrong during one run.
#[derive(Debug, Clone, Copy)]
pub struct Weather {
    /// The share of calls that fail by chance.
    pub mishaps: f64,
    /// Above so many calls at once, the answer is this.
    pub overload: (usize, Trouble),
    /// Above so many rows in a call, skipped ones included, the answer is this.
    pub too_large: (usize, Trouble),
}

impl Weather {
    pub const FAIR: Self = Self {
        mishaps: 0.0,
        overload: (usize::MAX, Trouble::Declined),
        too_large: (usize::MAX, Trouble::TimedOut),
    };

    pub fn random(dice: &mut Rng) -> Self {
        let mut limit = |most, troubles: [Trouble; 2]| {
            (if dice.u8(..5) == 0 { dice.usize(1..=most) } else { usize::MAX }, one_of(dice, &troubles))
        };
        Self {
            overload: limit(4, [Trouble::Declined, Trouble::Unreachable]),
            too_large: limit(30, [Trouble::OutOfMemory, Trouble::TimedOut]),
            mishaps: one_of(dice, &[0.0, 0.0, 0.02, 0.15]),
        }
    }
}

#[derive(Debug)]
pub struct Server {
    pub table: Table,
    pub terrain: Terrain,
    /// Whether rows whose order is not promised come in a new one each time.
    pub shuffles: bool,
    pub calls: Cell<usize>,
}

impl Server {
    /// The rows of a reply, after those that it skipped.
    pub fn execute(&self, query: &Query, dice: &mut Rng) -> (usize, Vec<usize>) {
        let (stored, call) = (&self.table.rows, self.calls.replace(self.calls.get() + 1));
        let (skip, count) = (query.window.skip(), query.window.count());
        assert!(count > 0, "ROWCOUNT 0 asks for the whole table");
        assert!(skip % count == 0, "ROWSKIPS {skip} is no multiple of ROWCOUNT {count}");
        assert!(skip == 0 || !self.terrain.refuses_skips, "ROWSKIPS requires GET_SORTED");
        let runs = self
            .table
            .index
            .select(&self.terrain.columns, query, stored.len(), &|row| stored[row].key.clone());
        let is_bounded = query.piece.range != KeyRange::default() || query.within != KeyRange::default();
        // The keys in such a part are NULL, which no comparison selects.
        let misses_all = is_bounded && self.terrain.uncut.contains(&query.piece.part);
        let matches =
            |&row: &usize| stored[row].part == query.piece.part && stored[row].exists(call) && !misses_all;
        let mut rows: Vec<_> = runs.unwrap().into_iter().flatten().filter(matches).collect();
        if self.shuffles {
            dice.shuffle(&mut rows);
        }
        if self.terrain.sorted {
            rows.sort_by_key(|&row| stored[row].rank);
        }
        (skip.min(rows.len()), rows.into_iter().skip(skip).take(count).collect())
    }
}
