//! A table's rows in key order. A write makes a new table, so a call reads a snapshot.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use super::{Cell, Definition, Scratch, Source, Stored};

/// An index into `Table::sources`, and a row of that source.
type RowRef = (u32, u32);

/// An immutable table: its sources of rows, and the key order over them.
///
/// A write shares the old sources, adds its rows as one more, and builds a new order. That costs eight bytes for
/// each row of the table, and copies no values.
#[derive(Clone)]
pub struct Table {
    pub definition: Arc<Definition>,
    sources: Vec<Arc<dyn Source>>,
    /// The rows in key order. `None` while the table is just its one sorted source.
    order: Option<Vec<RowRef>>,
}

impl Table {
    /// A table over rows that are already in key order.
    pub fn sorted(definition: Definition, source: impl Source + 'static) -> Self {
        Self { definition: Arc::new(definition), sources: vec![Arc::new(source)], order: None }
    }

    pub fn empty(definition: Definition) -> Self {
        Self { definition: Arc::new(definition), sources: Vec::new(), order: Some(Vec::new()) }
    }

    /// A built-in table from rows of texts, in any order. Panics if a value does not fit or a key repeats.
    pub fn built_in<Row: AsRef<[Text]>, Text: AsRef<str>>(definition: Definition, rows: &[Row]) -> Self {
        let rows = Stored::from_texts(&definition, rows).expect("built-in values fit their columns");
        Self::empty(definition).upsert(rows).expect("built-in keys are unique")
    }

    pub fn rows(&self) -> usize {
        self.order.as_ref().map_or_else(|| self.sources[0].rows(), Vec::len)
    }

    #[inline]
    pub fn cell<'a>(&'a self, row: usize, column: usize, scratch: &'a mut Scratch) -> Cell<'a> {
        let (source, row) = self.row_ref(row);
        self.sources[source as usize].cell(row as usize, column, scratch)
    }

    #[inline]
    fn row_ref(&self, row: usize) -> RowRef {
        self.order.as_ref().map_or((0, row as u32), |order| order[row])
    }

    /// The table with these rows added. Each replaces the row of the same key, if the key is enforced.
    pub fn upsert(&self, rows: impl Source + 'static) -> Result<Self, String> {
        let source = self.sources.len() as u32;
        let mut added: Vec<RowRef> = (0..rows.rows() as u32).map(|row| (source, row)).collect();
        let mut table =
            Self { order: None, definition: self.definition.clone(), sources: self.sources.clone() };
        table.sources.push(Arc::new(rows));

        let unique = self.definition.enforces_key();
        let mut scratch = <[Scratch; 2]>::default();
        let mut compare = |left, right| table.compare_keys(left, right, &mut scratch);
        added.sort_by(|&left, &right| compare(left, right));
        if unique && let Some(pair) = added.windows(2).find(|pair| compare(pair[0], pair[1]).is_eq()) {
            let (first, second) = (pair[0].1, pair[1].1);
            return Err(format!("rows {first} and {second} have the same key; only a view allows that"));
        }

        let old: Vec<RowRef> = (0..self.rows()).map(|row| self.row_ref(row)).collect();
        let (mut rest, mut order) = (&old[..], Vec::with_capacity(old.len() + added.len()));
        for new in added {
            let (before, after) = rest.split_at(rest.partition_point(|&row| compare(row, new).is_le()));
            let replaces = unique && before.last().is_some_and(|&row| compare(row, new).is_eq());
            order.extend(&before[..before.len() - usize::from(replaces)]);
            order.push(new);
            rest = after;
        }
        order.extend(rest);
        table.order = Some(order);
        Ok(table)
    }

    /// The table without the rows in these ascending ranges.
    pub fn without(&self, ranges: &[Range<usize>]) -> Self {
        let starts = std::iter::once(0).chain(ranges.iter().map(|range| range.end));
        let ends = ranges.iter().map(|range| range.start).chain([self.rows()]);
        let order =
            starts.zip(ends).flat_map(|(start, end)| start..end).map(|row| self.row_ref(row)).collect();
        Self { order: Some(order), definition: self.definition.clone(), sources: self.sources.clone() }
    }

    fn compare_keys(&self, left: RowRef, right: RowRef, [one, other]: &mut [Scratch; 2]) -> Ordering {
        let keys = self.definition.columns.iter().take_while(|column| column.key).enumerate();
        keys.map(|(index, column)| {
            let left = self.sources[left.0 as usize].cell(left.1 as usize, index, one);
            let right = self.sources[right.0 as usize].cell(right.1 as usize, index, other);
            self.definition.collation.compare(column.kind, left, right)
        })
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
    }
}
