//! A table: its definition, and its rows in key order. A write makes a new table, so a call reads a snapshot.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use super::{Cell, Collation, Column, Kind, Scratch};

/// Rows that are stored or computed.
pub trait Source: Send + Sync {
    fn rows(&self) -> usize;
    fn cell<'a>(&'a self, row: usize, column: usize, scratch: &'a mut Scratch) -> Cell<'a>;
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Transparent,
    /// Its keys may repeat or be NULL.
    View,
    Structure,
    /// Packed into a physical cluster, whose key is the table's first `key_columns` columns.
    Cluster {
        physical: String,
        key_columns: usize,
    },
}

#[derive(Debug, Clone, Default)]
pub struct Definition {
    pub name: String,
    pub description: String,
    pub class: Class,
    /// Key columns come first.
    pub columns: Vec<Column>,
    /// Shows every client, even though its first column is of type CLNT.
    pub cross_client: bool,
    pub collation: Collation,
}

impl Definition {
    pub fn key_columns(&self) -> usize {
        self.columns.iter().take_while(|column| column.key).count()
    }

    /// How many leading columns the database can search by.
    pub fn indexed_columns(&self) -> usize {
        match self.class {
            Class::Cluster { key_columns, .. } => key_columns,
            _ => self.key_columns(),
        }
    }

    pub fn is_client_dependent(&self) -> bool {
        !self.cross_client && self.columns.first().is_some_and(|first| first.key && first.datatype == "CLNT")
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name && column.kind != Kind::Node)
    }

    /// The positions of all columns that hold values.
    pub fn real_columns(&self) -> Vec<usize> {
        (0..self.columns.len()).filter(|&index| self.columns[index].kind != Kind::Node).collect()
    }

    /// Each column's offset in ABAP's memory, and the length of the row there.
    pub fn offsets(&self, character_bytes: usize) -> (Vec<usize>, usize) {
        let (mut end, mut widest) = (0usize, 1);
        let offsets = self.columns.iter().map(|column| {
            let (size, alignment) = column.footprint(character_bytes);
            let offset = end.next_multiple_of(alignment);
            (end, widest) = (offset + size, widest.max(alignment));
            offset
        });
        (offsets.collect(), end.next_multiple_of(widest))
    }

    /// The table and field that hold a column's currency or unit, or two blanks.
    pub fn reference_of<'a>(&'a self, column: &'a Column) -> (&'a str, &'a str) {
        match &column.reference {
            Some((table, field)) => (if table.is_empty() { &self.name } else { table }, field),
            None => ("", ""),
        }
    }

    /// DD02L-TABCLASS.
    pub fn class_name(&self) -> &'static str {
        match self.class {
            Class::Transparent => "TRANSP",
            Class::View => "VIEW",
            Class::Structure => "INTTAB",
            Class::Cluster { .. } => "CLUSTER",
        }
    }

    /// Refuses what SAP's dictionary would not activate.
    pub fn check(&self) -> Result<(), String> {
        let is_name = |name: &str| {
            (1..=30).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_/".contains(&byte))
        };
        let mut names = std::iter::once(&self.name).chain(self.columns.iter().map(|column| &column.name));
        if let Some(name) = names.find(|name| !is_name(name)) {
            return Err(format!("{name:?} is not an SAP name: use 1 to 30 letters, digits, _ and /"));
        }
        for (index, column) in self.columns.iter().enumerate() {
            let (name, datatype) = (&column.name, column.datatype);
            let before = &self.columns[..index];
            if before.iter().any(|other| other.name == *name) {
                return Err(format!("column {name} occurs twice"));
            }
            if column.key && (!column.is_comparable() || column.kind == Kind::Float) {
                return Err(format!(
                    "column {name} is of type {datatype}, which SAP does not allow in a key"
                ));
            }
            if column.is_long() && !before.last().is_some_and(|c| matches!(c.kind, Kind::Integer(2 | 4))) {
                return Err(format!(
                    "column {name} is of type {datatype}: put an INT2 length field before it"
                ));
            }
        }
        match (&self.class, self.key_columns()) {
            _ if self.real_columns().is_empty() => Err("it needs at least one column".into()),
            (Class::Transparent, 0) => Err("it needs a key, unless it is a view".into()),
            (&Class::Cluster { key_columns, .. }, keys) if !(1..=keys).contains(&key_columns) => {
                Err(format!("its cluster's key must be 1 to {keys} of its own key columns"))
            }
            _ => Ok(()),
        }
    }
}

/// A source, and a row in it.
type Place = (u32, u32);

#[derive(Clone)]
pub struct Table {
    pub definition: Arc<Definition>,
    sources: Vec<Arc<dyn Source>>,
    /// None while the table is just its one sorted source.
    order: Option<Vec<Place>>,
}

impl Table {
    /// A table over rows that are already in key order.
    pub fn sorted(definition: Definition, source: impl Source + 'static) -> Self {
        Self { definition: Arc::new(definition), sources: vec![Arc::new(source)], order: None }
    }

    pub fn empty(definition: Definition) -> Self {
        Self { definition: Arc::new(definition), sources: Vec::new(), order: Some(Vec::new()) }
    }

    pub fn rows(&self) -> usize {
        self.order.as_ref().map_or_else(|| self.sources[0].rows(), Vec::len)
    }

    #[inline]
    pub fn cell<'a>(&'a self, row: usize, column: usize, scratch: &'a mut Scratch) -> Cell<'a> {
        let (source, row) = self.place(row);
        self.sources[source as usize].cell(row as usize, column, scratch)
    }

    #[inline]
    fn place(&self, row: usize) -> Place {
        self.order.as_ref().map_or((0, row as u32), |order| order[row])
    }

    /// The table with these rows added. Each replaces the row of the same key, except in a view.
    pub fn upsert(&self, rows: impl Source + 'static) -> Result<Self, String> {
        let source = self.sources.len() as u32;
        let mut added: Vec<Place> = (0..rows.rows() as u32).map(|row| (source, row)).collect();
        let mut table =
            Self { order: None, definition: self.definition.clone(), sources: self.sources.clone() };
        table.sources.push(Arc::new(rows));

        let unique = !matches!(self.definition.class, Class::View | Class::Structure);
        let mut scratch = <[Scratch; 2]>::default();
        let mut compare = |left, right| table.compare_keys(left, right, &mut scratch);
        added.sort_by(|&left, &right| compare(left, right));
        if unique && let Some(pair) = added.windows(2).find(|pair| compare(pair[0], pair[1]).is_eq()) {
            let (first, second) = (pair[0].1, pair[1].1);
            return Err(format!("rows {first} and {second} have the same key; only a view allows that"));
        }

        let old: Vec<Place> = (0..self.rows()).map(|row| self.place(row)).collect();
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
        let order = starts.zip(ends).flat_map(|(start, end)| start..end).map(|row| self.place(row)).collect();
        Self { order: Some(order), definition: self.definition.clone(), sources: self.sources.clone() }
    }

    fn compare_keys(&self, left: Place, right: Place, [one, other]: &mut [Scratch; 2]) -> Ordering {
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
