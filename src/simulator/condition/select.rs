//! Finds the rows that meet a condition, using the key as an index.
//!
//! Rows are in key order, so the first and last row of a range fix its leading key columns and bound the next one.
//! That often decides a term for the whole range: if K runs from `A` to `F`, then `K < 'M'` holds for every row.
//! Ranges are halved until the condition is decided, or until only terms remain that the key cannot decide. Those
//! ranges are scanned row by row.

use std::ops::Range;

use super::tree::{Condition, Pattern, Term, Test};
use crate::simulator::data::{Cell, Collation, Kind, Scratch, Table, Value};

/// A range of at most this many rows is scanned, rather than halved in the hope of fixing one more key column.
const SHORT: usize = 64;
/// Matches beyond the limit are counted in about this many rows of a range, and extrapolated.
const SAMPLE: usize = 2048;

/// The rows that meet a condition, and what it took to find them.
#[derive(Debug, Default)]
pub struct Matches {
    /// The rows found, in key order.
    pub ranges: Vec<Range<usize>>,
    pub found: usize,
    /// Rows that the database had to look at, and that did not match.
    pub rejected: usize,
    /// Matches beyond the limit, if they were asked for. An estimate, where the key does not decide them.
    pub beyond: usize,
}

/// Finds the first `limit` rows that meet the condition. With `count_beyond` it also counts the later matches.
pub fn select(table: &Table, condition: &Condition, limit: usize, count_beyond: bool) -> Matches {
    let indexed = table.definition.indexed_columns();
    let (matches, scratch) = Default::default();
    let mut search = Search { table, indexed, limit, count_beyond, matches, scratch };
    search.visit(0..table.rows(), &Undecided::of(condition));
    search.matches
}

/// The part of a condition that is not yet decided for a range of rows.
enum Undecided<'a> {
    Decided(bool),
    /// An OR if `any` is set, and otherwise an AND. Either way, one part that equals `any` decides the group.
    Group {
        any: bool,
        parts: Vec<Undecided<'a>>,
    },
    Term(&'a Term),
}

impl<'a> Undecided<'a> {
    fn of(condition: &'a Condition) -> Self {
        match condition {
            Condition::All(parts) => Self::Group { any: false, parts: parts.iter().map(Self::of).collect() },
            Condition::Any(parts) => Self::Group { any: true, parts: parts.iter().map(Self::of).collect() },
            Condition::Term(term) => Self::Term(term),
        }
    }

    fn reduce(&self, decide: &impl Fn(&Term) -> Option<bool>) -> Self {
        match self {
            Self::Decided(truth) => Self::Decided(*truth),
            Self::Term(term) => decide(term).map_or(Self::Term(term), Self::Decided),
            Self::Group { any, parts } => {
                let mut undecided = Vec::new();
                for part in parts {
                    match part.reduce(decide) {
                        Self::Decided(truth) if truth == *any => return Self::Decided(truth),
                        Self::Decided(_) => {}
                        part => undecided.push(part),
                    }
                }
                match undecided.len() {
                    0 => Self::Decided(!any),
                    1 => undecided.remove(0),
                    _ => Self::Group { any: *any, parts: undecided },
                }
            }
        }
    }

    fn leftmost_column(&self) -> usize {
        match self {
            Self::Decided(_) => usize::MAX,
            Self::Term(term) => term.column,
            Self::Group { parts, .. } => parts.iter().map(Self::leftmost_column).min().unwrap_or(usize::MAX),
        }
    }

    fn holds(&self, table: &Table, row: usize, scratch: &mut Scratch) -> bool {
        match self {
            Self::Decided(truth) => *truth,
            Self::Term(term) => term.holds(table, table.cell(row, term.column, scratch)),
            Self::Group { any, parts } => {
                parts.iter().any(|part| part.holds(table, row, scratch) == *any) == *any
            }
        }
    }
}

struct Search<'a> {
    table: &'a Table,
    indexed: usize,
    limit: usize,
    count_beyond: bool,
    matches: Matches,
    scratch: Scratch,
}

impl Search<'_> {
    fn visit(&mut self, rows: Range<usize>, undecided: &Undecided) {
        if rows.is_empty() || (self.matches.found == self.limit && !self.count_beyond) {
            return;
        }
        let bounds = self.bounds(&rows);
        let undecided = undecided.reduce(&|term| {
            let (first, last) = bounds.get(term.column)?;
            term.holds_between(self.table, first.cell(), last.cell())
        });
        let leftmost = undecided.leftmost_column();
        match undecided {
            Undecided::Decided(false) => {}
            Undecided::Decided(true) => self.accept(rows),
            _ if leftmost < bounds.len() || (leftmost < self.indexed && rows.len() > SHORT) => {
                let middle = rows.start + rows.len() / 2;
                self.visit(rows.start..middle, &undecided);
                self.visit(middle..rows.end, &undecided);
            }
            _ => self.scan(rows, &undecided),
        }
    }

    /// The first and last value of each key column, up to the first column in which they differ.
    fn bounds(&mut self, rows: &Range<usize>) -> Vec<(Value, Value)> {
        let mut bounds = Vec::new();
        for column in 0..self.indexed {
            let first = self.table.cell(rows.start, column, &mut self.scratch).to_value();
            let last = self.table.cell(rows.end - 1, column, &mut self.scratch).to_value();
            let differ = first != last;
            bounds.push((first, last));
            if differ {
                break;
            }
        }
        bounds
    }

    fn scan(&mut self, mut rows: Range<usize>, undecided: &Undecided) {
        while self.matches.found < self.limit {
            let Some(row) = rows.next() else { return };
            if undecided.holds(self.table, row, &mut self.scratch) {
                self.accept(row..row + 1);
            } else {
                self.matches.rejected += 1;
            }
        }
        if self.count_beyond {
            // An odd step avoids sampling in phase with keys that repeat every 2, 4 or 8 rows.
            let step = (rows.len() / SAMPLE) | 1;
            let sampled =
                rows.step_by(step).filter(|&row| undecided.holds(self.table, row, &mut self.scratch));
            self.matches.beyond += sampled.count() * step;
        }
    }

    fn accept(&mut self, rows: Range<usize>) {
        let matches = &mut self.matches;
        let taken = rows.len().min(self.limit - matches.found);
        matches.found += taken;
        matches.beyond += if self.count_beyond { rows.len() - taken } else { 0 };
        match matches.ranges.last_mut() {
            Some(last) if last.end == rows.start => last.end += taken,
            _ if taken > 0 => matches.ranges.push(rows.start..rows.start + taken),
            _ => {}
        }
    }
}

impl Term {
    fn order(&self, table: &Table) -> (Collation, Kind) {
        (table.definition.collation, table.definition.columns[self.column].kind)
    }

    fn holds(&self, table: &Table, cell: Cell) -> bool {
        let (collation, kind) = self.order(table);
        let passes = match (&self.test, cell) {
            (Test::Null, _) => cell == Cell::Null,
            (_, Cell::Null) => return false,
            (Test::Is(order, value), _) => collation.compare(kind, cell, value.cell()) == *order,
            (Test::In(values), _) => {
                values.binary_search_by(|value| collation.compare(kind, value.cell(), cell)).is_ok()
            }
            (Test::Like(pattern), _) => matches!(cell, Cell::Text(text) if is_like(text, pattern)),
        };
        passes != self.negated
    }

    /// Whether the term holds for all values from `first` to `last`, or for none. None if that is not known.
    fn holds_between(&self, table: &Table, first: Cell, last: Cell) -> Option<bool> {
        if first == last {
            return Some(self.holds(table, first));
        }
        if first == Cell::Null {
            return None;
        }
        let (collation, kind) = self.order(table);
        let compare = |left: Cell, right: Cell| collation.compare(kind, left, right);
        let passes = match &self.test {
            Test::Null => false,
            Test::Is(order, value) => {
                let side = compare(first, value.cell());
                (side == compare(last, value.cell())).then_some(side == *order)?
            }
            Test::In(values) => {
                let next = values.get(values.partition_point(|value| compare(value.cell(), first).is_lt()));
                next.is_none_or(|value| compare(value.cell(), last).is_gt()).then_some(false)?
            }
            Test::Like(pattern) => {
                let (Cell::Text(first), Cell::Text(last)) = (first, last) else { return None };
                let unit = |part: &Pattern| if let Pattern::Unit(unit) = part { Some(*unit) } else { None };
                let prefix: Vec<u16> = pattern.iter().map_while(unit).collect();
                let side = |text: &[u16]| {
                    compare(Cell::Text(&text[..text.len().min(prefix.len())]), Cell::Text(&prefix))
                };
                match (side(first), side(last)) {
                    (low, high) if low != high => return None,
                    (low, _) if low.is_ne() => false,
                    _ => (pattern[prefix.len()..] == [Pattern::AnyRun]).then_some(true)?,
                }
            }
        };
        Some(passes != self.negated)
    }
}

fn is_like(text: &[u16], pattern: &[Pattern]) -> bool {
    let (mut at, mut part) = (0, 0);
    // For backtracking: the part of the pattern after the latest `%`, and where in the text it was last tried.
    let mut retry = None;
    while at < text.len() {
        match (pattern.get(part), retry) {
            (Some(Pattern::AnyRun), _) => (part, retry) = (part + 1, Some((part + 1, at))),
            (Some(&next), _) if next == Pattern::AnyOne || next == Pattern::Unit(text[at]) => {
                (at, part) = (at + 1, part + 1);
            }
            (_, Some((after, tried))) => (at, part, retry) = (tried + 1, after, Some((after, tried + 1))),
            (_, None) => return false,
        }
    }
    pattern[part..].iter().all(|&rest| rest == Pattern::AnyRun)
}
