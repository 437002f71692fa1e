//! The tables of a system by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Definition, Table, TableClass, dictionary};
use crate::runtime::Monitor;

#[derive(Default)]
pub struct Catalog(Monitor<Tables>);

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
        let described: Vec<_> = tables.by_name.values().map(|table| &*table.definition).collect();
        let table = Arc::new(dictionary::table(name, &described)?);
        tables.dictionary.insert(name.to_owned(), table.clone());
        Some(table)
    }

    /// Adds a table, or replaces the one of that name. For a cluster table it also adds the physical cluster.
    pub fn put(&self, table: Table) {
        let mut tables = self.0.lock();
        tables.dictionary.clear();
        for table in physical_cluster(&table.definition).into_iter().chain([table]) {
            tables.by_name.insert(table.definition.name.clone(), Arc::new(table));
        }
    }

    /// Replaces a table with the result of `change`, atomically.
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

    /// Replaces several tables with the results of `change`, so that no call sees only some of them changed.
    pub fn change_together<const N: usize>(
        &self,
        names: [&str; N],
        change: impl FnOnce([Arc<Table>; N]) -> Result<Vec<Table>, String>,
    ) -> Result<(), String> {
        let mut tables = self.0.lock();
        if let Some(name) = names.iter().find(|name| !tables.by_name.contains_key(**name)) {
            return Err(format!("The simulator has no table {name}."));
        }
        for table in change(names.map(|name| tables.by_name[name].clone()))? {
            tables.by_name.insert(table.definition.name.clone(), Arc::new(table));
        }
        Ok(())
    }

    pub fn names(&self) -> Vec<String> {
        self.0.lock().by_name.keys().cloned().collect()
    }
}

/// The cluster that holds a cluster table's rows. It can be described, and its own rows are not simulated.
fn physical_cluster(table: &Definition) -> Option<Table> {
    let TableClass::Cluster { physical, key_columns } = &table.class else { return None };
    let pages = ["PAGENO* INT2", "TIMESTMP CHAR 14", "PAGELG INT2", "VARDATA RAW 3772"];
    let mut cluster = Definition::built_in(physical, "Table cluster", &pages);
    cluster.columns.splice(..0, table.columns[..*key_columns].iter().cloned());
    Some(Table::empty(cluster))
}
