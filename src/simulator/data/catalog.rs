//! The tables of a system by name, and the dictionary tables that describe them.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Class, Column, Definition, Kind, Stored, Table};

const DICTIONARY: [(&str, &str, &[&str]); 3] = [
    (
        "DD02L",
        "SAP Tables",
        &[
            "TABNAME* CHAR 30",
            "AS4LOCAL* CHAR 1",
            "AS4VERS* NUMC 4",
            "TABCLASS CHAR 8",
            "SQLTAB CHAR 30",
            "CLIDEP CHAR 1",
        ],
    ),
    (
        "DD02T",
        "SAP Table Texts",
        &["TABNAME* CHAR 30", "DDLANGUAGE* LANG", "AS4LOCAL* CHAR 1", "AS4VERS* NUMC 4", "DDTEXT CHAR 60"],
    ),
    (
        "DD03L",
        "Table Fields",
        &[
            "TABNAME* CHAR 30",
            "FIELDNAME* CHAR 30",
            "AS4LOCAL* CHAR 1",
            "AS4VERS* NUMC 4",
            "POSITION* NUMC 4",
            "KEYFLAG CHAR 1",
            "ROLLNAME CHAR 30",
            "INTTYPE CHAR 1",
            "INTLEN NUMC 6",
            "REFTABLE CHAR 30",
            "REFFIELD CHAR 30",
            "DATATYPE CHAR 4",
            "LENG NUMC 6",
            "DECIMALS NUMC 6",
        ],
    ),
];

#[derive(Default)]
pub struct Catalog(Mutex<Tables>);

#[derive(Default)]
struct Tables {
    by_name: BTreeMap<String, Arc<Table>>,
    /// Dictionary tables, each filled when it is first read after a change.
    dictionary: BTreeMap<String, Arc<Table>>,
}

impl Catalog {
    pub fn get(&self, name: &str) -> Option<Arc<Table>> {
        let mut tables = self.0.lock();
        if let Some(table) = tables.by_name.get(name).or_else(|| tables.dictionary.get(name)) {
            return Some(table.clone());
        }
        let table = Arc::new(tables.dictionary_table(name)?);
        tables.dictionary.insert(name.to_owned(), table.clone());
        Some(table)
    }

    /// Adds a table, or replaces the one of that name. A cluster table brings its physical cluster.
    pub fn put(&self, table: Table) {
        let mut tables = self.0.lock();
        tables.dictionary.clear();
        for table in physical_cluster(&table.definition).into_iter().chain([table]) {
            tables.by_name.insert(table.definition.name.clone(), Arc::new(table));
        }
    }

    /// Replaces a table by a changed one, with no other change in between.
    pub fn change(
        &self,
        name: &str,
        change: impl FnOnce(&Table) -> Result<Table, String>,
    ) -> Result<(), String> {
        let mut tables = self.0.lock();
        let table = tables.by_name.get_mut(name).ok_or("it cannot be written")?;
        *table = Arc::new(change(table)?);
        Ok(())
    }

    pub fn names(&self) -> Vec<String> {
        self.0.lock().by_name.keys().cloned().collect()
    }
}

impl Definition {
    /// A transparent table whose columns are written as for `Column::built_in`.
    pub fn built_in(name: &str, description: &str, columns: &[&str]) -> Self {
        let columns = columns.iter().map(|column| Column::built_in(column)).collect();
        Self { name: name.into(), description: description.into(), columns, ..Self::default() }
    }

    /// The built-in table with these rows, in any order.
    pub fn filled<Row: AsRef<[Text]>, Text: AsRef<str>>(self, rows: &[Row]) -> Table {
        let rows = Stored::from_texts(&self, rows).expect("built-in values fit their columns");
        Table::empty(self).upsert(rows).expect("built-in keys are unique")
    }
}

impl Tables {
    fn dictionary_table(&self, name: &str) -> Option<Table> {
        let own =
            DICTIONARY.map(|(name, description, columns)| Definition::built_in(name, description, columns));
        let definition = own.iter().find(|definition| definition.name == name)?.clone();
        let others = self.by_name.values().map(|table| &*table.definition);
        let described = others.chain(own.iter().filter(|own| !self.by_name.contains_key(&own.name)));
        let rows: Vec<Vec<String>> = match name {
            "DD02L" => described.map(table_row).collect(),
            "DD02T" => described.map(text_row).collect(),
            _ => described.flat_map(field_rows).collect(),
        };
        Some(definition.filled(&rows))
    }
}

fn row(values: &[&str]) -> Vec<String> {
    values.iter().map(|&value| value.to_owned()).collect()
}

fn flag(set: bool) -> &'static str {
    if set { "X" } else { "" }
}

/// The start of a text, as far as a field of `length` UTF-16 units holds it.
fn cut(text: &str, length: usize) -> String {
    String::from_utf16_lossy(&text.encode_utf16().take(length).collect::<Vec<_>>())
}

fn table_row(table: &Definition) -> Vec<String> {
    let physical = if let Class::Cluster { physical, .. } = &table.class { physical } else { "" };
    row(&[&table.name, "A", "0", table.class_name(), &cut(physical, 30), flag(table.is_client_dependent())])
}

fn text_row(table: &Definition) -> Vec<String> {
    row(&[&table.name, "E", "A", "0", &cut(&table.description, 60)])
}

fn field_rows(table: &Definition) -> impl Iterator<Item = Vec<String>> {
    table.columns.iter().enumerate().map(|(index, column)| {
        let (reference_table, reference_field) = table.reference_of(column);
        // Unlike DFIES, this table shows integers as bytes.
        let letter = if matches!(column.kind, Kind::Integer(_)) { "X" } else { column.letter() };
        row(&[
            &table.name,
            &column.name,
            "A",
            "0",
            &((index + 1) % 10_000).to_string(),
            flag(column.key),
            &cut(&column.data_element, 30),
            letter,
            &column.footprint(2).0.to_string(),
            &cut(reference_table, 30),
            &cut(reference_field, 30),
            column.datatype,
            &column.length.to_string(),
            &column.decimals.to_string(),
        ])
    })
}

/// The cluster that holds a cluster table's rows. It can be described, and its own rows are not simulated.
fn physical_cluster(table: &Definition) -> Option<Table> {
    let Class::Cluster { physical, key_columns } = &table.class else { return None };
    let pages = ["PAGENO* INT2", "TIMESTMP CHAR 14", "PAGELG INT2", "VARDATA RAW 3772"];
    let mut cluster = Definition::built_in(physical, "Table cluster", &pages);
    cluster.columns.splice(..0, table.columns[..*key_columns].iter().cloned());
    Some(Table::empty(cluster))
}
