//! A list of wanted values, or a table of keys, and the parts into which it is cut.
//!
//! A value can stand for several stored ones, and a row for every combination of those. So that nothing has to be
//! multiplied out, the stored values of each column are put into classes that do not overlap, and a row names a
//! class for each column. The rows `(1, 2026)` and `("0001", 2027)` make the classes `{1, 01, 001}` and `{0001}`.

use std::collections::HashMap;

use super::budget::Budget;
use super::superset::superset;
use crate::error::{Error, Result};
use crate::filter::conditions::column::Column;
use crate::filter::conditions::condition::Condition;
use crate::filter::conditions::limits::{MAX_PARTS, too_many_calls};
use crate::filter::values::convert::Stored;
use crate::filter::values::value::Value;

/// A list on key columns is cut into parts of about this many characters. Databases limit the size of a statement.
const PART_SIZE: usize = 3000;
/// Where its values overlap, a table of keys expands into more rows. It may grow by this factor, plus
/// `MAX_EXTRA_ROWS`.
const MAX_GROWTH_FACTOR: usize = 8;
const MAX_EXTRA_ROWS: usize = 100_000;

/// One row of a list: for each column, the index of a class.
pub type Row = Vec<usize>;

/// One column of a list, with the classes of its stored values.
pub struct ListColumn<'a> {
    pub column: Column<'a>,
    /// Each class is sorted, and the classes are in the order of their first values.
    pub classes: Vec<Vec<Stored>>,
}

/// The wanted combinations of values in one or more columns. It holds each distinct stored value once, and a vector
/// of class indexes for each row.
pub struct List<'a> {
    /// The key columns come first.
    pub columns: Vec<ListColumn<'a>>,
    /// Sorted, and without repeats.
    pub rows: Vec<Row>,
    /// How many of `columns` are key columns.
    keys: usize,
}

/// A list, cut into one condition for each part.
pub struct Parts {
    pub conditions: Vec<Condition>,
    /// Whether a condition also selects rows that are not in the list, which the client must then drop.
    pub has_superset: bool,
}

/// The classes that the cells of one column stand for.
struct Cells {
    /// For each cell, the index of its value among the distinct values of the column.
    distinct: Vec<usize>,
    /// For each distinct value, the indexes of the classes that it stands for.
    classes: Vec<Vec<usize>>,
}

impl Cells {
    fn of_row(&self, row: usize) -> &[usize] {
        &self.classes[self.distinct[row]]
    }
}

impl<'a> ListColumn<'a> {
    /// Sorts the candidates of `values` into classes. The candidates that belong to only one value form one class.
    /// A candidate that several values share is a class of its own.
    fn new(column: Column<'a>, values: &[&Value]) -> Result<(Self, Cells)> {
        let (mut indexes, mut candidates, mut distinct) = (HashMap::new(), Vec::new(), Vec::new());
        for &value in values {
            let next = indexes.len();
            let index = *indexes.entry(value).or_insert(next);
            if index == next {
                candidates.extend(column.candidates(value)?.into_iter().map(|stored| (stored, index)));
            }
            distinct.push(index);
        }
        candidates.sort_unstable();
        let mut cells = Cells { distinct, classes: vec![Vec::new(); indexes.len()] };
        let (mut classes, mut own) = (Vec::<Vec<Stored>>::new(), vec![None; indexes.len()]);
        for alike in candidates.chunk_by_mut(|one, other| one.0 == other.0) {
            let class = match alike {
                [(_, index)] => *own[*index].get_or_insert(classes.len()),
                _ => classes.len(),
            };
            match classes.get_mut(class) {
                Some(class) => class.push(alike[0].0.take()),
                None => {
                    classes.push(vec![alike[0].0.take()]);
                    alike.iter().for_each(|(_, index)| cells.classes[*index].push(class));
                }
            }
        }
        Ok((Self { column, classes }, cells))
    }
}

impl<'a> List<'a> {
    /// `given` has at least one column, each with one cell for every row.
    pub fn new(mut given: Vec<(Column<'a>, Vec<&Value>)>) -> Result<Self> {
        given.sort_by_key(|(column, _)| (!column.is_key(), column.stored.position));
        let (count, keys) = (given[0].1.len(), given.partition_point(|(column, _)| column.is_key()));
        let classified = given.into_iter().map(|(column, values)| ListColumn::new(column, &values));
        let (columns, cells): (Vec<_>, Vec<_>) = classified.collect::<Result<_>>()?;

        let ways = |row| cells.iter().map(|cells| cells.of_row(row).len()).fold(1, usize::saturating_mul);
        let total = (0..count).map(ways).fold(0, usize::saturating_add);
        if columns.len() > 1 && total > MAX_GROWTH_FACTOR * count + MAX_EXTRA_ROWS {
            return Err(Error::filter(format!(
                "The {count} rows of the table of keys stand for {total} different keys, because the same values are \
                 written in several ways. Write them as SAP stores them, as texts with their leading zeros."
            )));
        }
        let combination = |row, mut way: usize| {
            let class = |cells: &Cells| {
                let classes = cells.of_row(row);
                let class = classes[way % classes.len()];
                way /= classes.len();
                class
            };
            cells.iter().map(class).collect()
        };
        let mut rows: Vec<Row> =
            (0..count).flat_map(|row| (0..ways(row)).map(move |way| combination(row, way))).collect();
        rows.sort_unstable();
        rows.dedup();
        Ok(Self { columns, rows, keys })
    }

    pub fn is_on_key(&self) -> bool {
        self.keys == self.columns.len()
    }

    /// The stored values that these rows have in one column, sorted and without repeats.
    fn values(&self, rows: &[Row], column: usize) -> Vec<&Stored> {
        let mut classes: Vec<_> = rows.iter().map(|row| row[column]).collect();
        classes.sort_unstable();
        classes.dedup();
        let mut values: Vec<_> =
            classes.into_iter().flat_map(|it| &self.columns[column].classes[it]).collect();
        values.sort_unstable();
        values
    }

    /// Selects a row's values in the first `count` columns.
    fn equal(&self, row: &Row, count: usize) -> Result<Condition> {
        let equal = |(listed, &class): (&ListColumn<'_>, &usize)| {
            listed.column.among(&Vec::from_iter(&listed.classes[class]))
        };
        self.columns.iter().zip(row).take(count).map(equal).collect::<Result<Vec<_>>>().map(Condition::all)
    }

    /// Conditions that together select these rows. Rows that differ only in the last column share one list.
    fn terms(&self, rows: &[Row]) -> impl Iterator<Item = Result<Condition>> {
        let last = self.columns.len() - 1;
        let column = &self.columns[last].column;
        rows.chunk_by(move |one, other| one[..last] == other[..last]).flat_map(move |alike| {
            let equal = self.equal(&alike[0], last);
            let lists = chunks_for_parts(self.values(alike, last).into_iter(), |value| {
                column.stored.size_in_list(value)
            });
            lists.map(move |list| Ok(Condition::all([equal.clone()?, column.among(&list)?])))
        })
    }

    /// Selects exactly these rows. `None` as soon as the condition exceeds the budget.
    fn exact(&self, rows: &[Row], mut budget: Budget) -> Result<Option<Condition>> {
        let mut terms = Vec::new();
        for term in self.terms(rows) {
            let term = term?;
            let Some(rest) = budget.after(&term) else { return Ok(None) };
            budget = rest;
            terms.push(term);
        }
        Ok(Some(Condition::any(terms)))
    }

    /// Selects at least these rows, which agree in the key columns. The columns with the fewest values go first,
    /// and leave what they do not need of their share to the others.
    fn superset_of(&self, rows: &[Row], budget: Budget) -> Result<Condition> {
        let mut conditions = vec![self.equal(&rows[0], self.keys)?];
        let mut budget = budget.after(&conditions[0]).unwrap_or_default();
        let mut others: Vec<_> = (self.keys..self.columns.len())
            .map(|at| (&self.columns[at].column, self.values(rows, at)))
            .collect();
        others.sort_by_key(|(_, values)| values.len());
        for (index, (column, values)) in others.iter().enumerate() {
            let condition = superset(column, values, budget.share(others.len() - index))?;
            budget = budget.after(&condition).unwrap_or_default();
            conditions.push(condition);
        }
        Ok(Condition::all(conditions))
    }

    /// Cuts the list into parts, and only between different values of its key columns. The rows that share such
    /// values are listed exactly if they fit into `budget`, and are otherwise replaced by a superset that fits into
    /// `share`.
    pub fn parts(&self, budget: Budget, share: Budget) -> Result<Parts> {
        if self.is_on_key() {
            return Ok(Parts { conditions: pack_into_parts(self.terms(&self.rows))?, has_superset: false });
        }
        let mut has_superset = false;
        let groups = self.rows.chunk_by(|one, other| one[..self.keys] == other[..self.keys]);
        let conditions = pack_into_parts(groups.map(|rows| match self.exact(rows, budget)? {
            Some(exact) => Ok(exact),
            None => {
                has_superset = true;
                self.superset_of(rows, share)
            }
        }))?;
        Ok(Parts { conditions, has_superset })
    }
}

/// Joins consecutive terms by OR, as many as fit into a part.
fn pack_into_parts(terms: impl Iterator<Item = Result<Condition>>) -> Result<Vec<Condition>> {
    let mut parts = Vec::new();
    for run in chunks_for_parts(terms, |term| term.as_ref().map_or(PART_SIZE, Condition::size)) {
        if parts.len() == MAX_PARTS {
            return Err(too_many_calls());
        }
        parts.push(Condition::any(run.into_iter().collect::<Result<Vec<_>>>()?));
    }
    Ok(parts)
}

/// Groups consecutive items so that each group fits into a part.
fn chunks_for_parts<T>(
    items: impl Iterator<Item = T>,
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = Vec<T>> {
    let mut items = items.peekable();
    std::iter::from_fn(move || {
        let mut run = vec![items.next()?];
        let mut used = size(&run[0]);
        while let Some(item) = items.next_if(|item| used + size(item) <= PART_SIZE) {
            used += size(&item);
            run.push(item);
        }
        Some(run)
    })
}
