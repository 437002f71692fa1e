//! A table as the simulated dictionary defines it.

use super::{Collation, Column, Kind};

/// The kind of dictionary object, which decides how its rows are stored and whether its key is enforced.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum TableClass {
    #[default]
    Transparent,
    /// A view's keys may repeat or be NULL.
    View,
    /// A CDS entity: a view that shows only the rows which the user's roles allow, and is not in DD02L.
    Entity,
    Structure,
    /// Packed into a table pool.
    Pool,
    /// Packed into a physical cluster, whose key is the table's first `key_columns` columns.
    Cluster {
        physical: String,
        key_columns: usize,
    },
}

/// A table without its rows: what DDIF_FIELDINFO_GET and the dictionary tables say about it.
#[derive(Debug, Clone, Default)]
pub struct Definition {
    pub name: String,
    pub description: String,
    pub class: TableClass,
    /// Key columns come first.
    pub columns: Vec<Column>,
    /// Shows every client, even though its first column is of type CLNT.
    pub cross_client: bool,
    /// The CDS view to which S/4HANA redirects every SELECT on this table. If it is set, the table's key is not
    /// enforced.
    pub replacement_object: String,
    /// The condition that the rows of an entity must meet to be shown, in ABAP's syntax.
    pub access_control: String,
    pub collation: Collation,
}

impl Definition {
    /// A transparent table whose columns are written as for `Column::built_in`.
    pub fn built_in(name: &str, description: &str, columns: &[&str]) -> Self {
        let columns = columns.iter().map(|column| Column::built_in(column)).collect();
        Self { name: name.into(), description: description.into(), columns, ..Self::default() }
    }

    pub fn key_columns(&self) -> usize {
        self.columns.iter().take_while(|column| column.key).count()
    }

    /// How many leading columns the database can search by.
    pub fn indexed_columns(&self) -> usize {
        match self.class {
            TableClass::Cluster { key_columns, .. } => key_columns,
            _ => self.key_columns(),
        }
    }

    /// Whether no two rows have the same key, and no key is NULL.
    pub fn enforces_key(&self) -> bool {
        !self.is_view() && self.class != TableClass::Structure && self.replacement_object.is_empty()
    }

    pub fn is_view(&self) -> bool {
        matches!(self.class, TableClass::View | TableClass::Entity)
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
            let (size, alignment) = column.size_and_alignment(character_bytes);
            let offset = end.next_multiple_of(alignment);
            (end, widest) = (offset + size, widest.max(alignment));
            offset
        });
        (offsets.collect(), end.next_multiple_of(widest))
    }

    /// The table and field that hold a column's currency or unit, or two empty texts.
    pub fn reference_of<'a>(&'a self, column: &'a Column) -> (&'a str, &'a str) {
        match &column.reference {
            Some((table, field)) => (if table.is_empty() { &self.name } else { table }, field),
            None => ("", ""),
        }
    }

    /// DD02L-TABCLASS, and DDOBJTYPE of DDIF_FIELDINFO_GET.
    pub fn class_name(&self) -> &'static str {
        match self.class {
            TableClass::Transparent => "TRANSP",
            TableClass::View => "VIEW",
            TableClass::Entity => "STOB",
            TableClass::Structure => "INTTAB",
            TableClass::Pool => "POOL",
            TableClass::Cluster { .. } => "CLUSTER",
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
            (class, _) if *class != TableClass::Transparent && !self.replacement_object.is_empty() => {
                Err("only a plain table can have a replacement object".into())
            }
            (class, _) if *class != TableClass::Entity && !self.access_control.is_empty() => {
                Err("only a CDS entity has access control".into())
            }
            (TableClass::Transparent | TableClass::Pool, 0) => {
                Err("it needs a key, unless it is a view".into())
            }
            (&TableClass::Cluster { key_columns, .. }, keys) if !(1..=keys).contains(&key_columns) => {
                Err(format!("its cluster's key must be 1 to {keys} of its own key columns"))
            }
            _ => Ok(()),
        }
    }
}
