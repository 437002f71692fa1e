//! Lets a test add, change and read stored rows directly, with no RFC in between.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;

use super::System;
use super::choice::unknown;
use super::condition::{self, Dialect};
use super::data::{Definition, Stored, Table, to_arrow};

/// Rows in one Arrow batch, few enough for the 32-bit offsets of its strings.
const BATCH_ROWS: usize = 65_536;

impl System {
    /// Adds a table, or replaces the one of that name.
    pub fn add_table(&self, definition: Definition, rows: &RecordBatch) -> Result<(), String> {
        let name = definition.name.clone();
        let table = definition.check().and_then(|()| {
            let rows = Stored::from_arrow(&definition, rows)?;
            let table = Table::empty(definition).upsert(rows)?;
            // Parses `access_control` now, so that a mistake in it does not wait for the first read.
            matching(&table, "", "", 1).map_err(|reason| format!("in access_control, {reason}"))?;
            Ok(table)
        });
        self.catalog.put(table.map_err(|reason| format!("Cannot add table {name}: {reason}."))?);
        Ok(())
    }

    pub fn upsert(&self, name: &str, rows: &RecordBatch) -> Result<(), String> {
        self.write(name, |table| table.upsert(Stored::from_arrow(&table.definition, rows)?))
    }

    /// Deletes the rows of `client` that meet a condition in ABAP's syntax.
    pub fn delete(&self, name: &str, client: &str, filter: &str) -> Result<(), String> {
        self.write(name, |table| Ok(table.without(&matching(table, client, filter, usize::MAX)?)))
    }

    fn write(&self, name: &str, change: impl FnOnce(&Table) -> Result<Table, String>) -> Result<(), String> {
        self.table(name)?;
        self.catalog.change(name, change).map_err(|reason| format!("Cannot change table {name}: {reason}."))
    }

    pub(super) fn table(&self, name: &str) -> Result<Arc<Table>, String> {
        self.catalog.get(name).ok_or_else(|| unknown("table", name, &self.catalog.names()))
    }

    /// The first `limit` stored rows of `client` in key order, as one batch or more.
    pub fn rows(
        &self,
        name: &str,
        columns: Option<&[String]>,
        client: &str,
        limit: usize,
    ) -> Result<Vec<RecordBatch>, String> {
        let table = self.table(name)?;
        let definition = &table.definition;
        let position = |column: &String| {
            let known: Vec<_> = definition.columns.iter().map(|column| &column.name).collect();
            definition.position(column).ok_or_else(|| unknown(&format!("column of {name}"), column, &known))
        };
        let columns = match columns {
            Some(names) => names.iter().map(position).collect::<Result<_, _>>()?,
            None => definition.real_columns(),
        };
        let mut rows = matching(&table, client, "", limit)?.into_iter().flatten().peekable();
        let mut batches = Vec::new();
        while batches.is_empty() || rows.peek().is_some() {
            let rows: Vec<usize> = rows.by_ref().take(BATCH_ROWS).collect();
            batches.push(to_arrow(&table, &columns, &rows).map_err(|error| error.to_string())?);
        }
        Ok(batches)
    }
}

fn matching(table: &Table, client: &str, filter: &str, limit: usize) -> Result<Vec<Range<usize>>, String> {
    let lines: Vec<String> = filter.lines().map(str::to_owned).collect();
    let condition = condition::parse(&lines, &table.definition, Dialect::LENIENT)
        .and_then(|condition| condition::with_access_control(condition, &table.definition))
        .map_err(|rejection| rejection.to_string().trim_end_matches('.').to_owned())?;
    Ok(condition::select(table, &condition.seen_from(client, &table.definition), limit, false).ranges)
}
