//! Small reads of SAP's own tables, which a scan needs before it starts.

use std::sync::Arc;

use arrow_array::cast::AsArray;

use super::options::AsText;
use super::{Client, Options, Run, Scan};
use crate::config::Partitions;
use crate::dictionary::{Table, TableClass};
use crate::error::{Kind, Result};
use crate::filter::{Filter, Operator, Predicate};
use crate::transport::Stop;

/// The text of `columns` in the rows where each of `equal` has its value.
pub fn rows(
    client: &Arc<Client>,
    table: &str,
    columns: &[&str],
    equal: &[(&str, &str)],
    stop: &Stop,
) -> Result<Vec<Vec<String>>> {
    let predicate = |&(column, value): &(&str, &str)| Predicate::of_texts(column, Operator::In, [value]);
    filtered(client, table, columns, Filter::Any(vec![equal.iter().map(predicate).collect()]), None, stop)
}

pub fn filtered(
    client: &Arc<Client>,
    table: &str,
    columns: &[&str],
    filter: Filter,
    max_rows: Option<usize>,
    stop: &Stop,
) -> Result<Vec<Vec<String>>> {
    let options = Options {
        table: table.to_owned(),
        columns: Some(columns.iter().map(|&column| column.to_owned()).collect()),
        filter: Some(filter),
        max_rows,
        partitions: Some(Partitions::Fixed(1)),
        as_text: AsText::All,
        is_lookup: true,
        ..Options::default()
    };
    let mut rows = Vec::new();
    Run::start(Arc::new(Scan::prepare(client, options, stop)?))?.drain(stop, |batch| {
        let cells = |row| {
            batch
                .columns()
                .iter()
                .map(|column| column.as_string::<i32>().value(row).trim().to_owned())
                .collect()
        };
        rows.extend((0..batch.num_rows()).map(cells));
    })?;
    Ok(rows)
}

/// For what a read can do without.
pub fn if_allowed<T>(client: &Client, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error)
            if matches!(error.kind, Kind::Authorization | Kind::TableNotFound | Kind::ColumnNotFound) =>
        {
            client.journal.info(format!("Going on without a look-up. {error}"));
            Ok(None)
        }
        other => other.map(Some),
    }
}

fn first_cell(
    client: &Arc<Client>,
    table: &str,
    column: &str,
    equal: &[(&str, &str)],
    stop: &Stop,
) -> Result<Option<String>> {
    Ok(if_allowed(client, rows(client, table, &[column], equal, stop))?
        .into_iter()
        .flatten()
        .flatten()
        .next())
}

/// The dictionary makes a table client-dependent if its first key is a CLNT, except for the lists of clients
/// themselves. For those and for views, DD02L has the answer.
pub fn settle_client(client: &Arc<Client>, table: &mut Table, stop: &Stop) -> Result<()> {
    if table.has_client() && (table.class == TableClass::View || table.name.starts_with("T000")) {
        let flag =
            first_cell(client, "DD02L", "CLIDEP", &[("TABNAME", &table.name), ("AS4LOCAL", "A")], stop)?;
        table.cross_client = flag.is_some_and(|flag| flag.is_empty());
    }
    Ok(())
}

/// The decimal mark with which ET_DATA writes numbers for the logon user.
pub fn decimal_mark(client: &Arc<Client>, user: &str, stop: &Stop) -> Result<Option<char>> {
    let format = first_cell(client, "USR01", "DCPFM", &[("BNAME", user)], stop)?;
    Ok(format.map(|format| if format == "X" { '.' } else { ',' }))
}

/// How many key columns reach the database. In a pool or cluster table, a range on a later one would make SAP
/// read whole clusters and throw most of them away.
pub fn indexed_key_columns(client: &Arc<Client>, table: &Table, stop: &Stop) -> Result<usize> {
    let key = table.key();
    let all_but_last = key.len().saturating_sub(1).max(1);
    match table.class {
        TableClass::Transparent | TableClass::View => return Ok(key.len()),
        TableClass::Pool => return Ok(all_but_last),
        TableClass::Cluster if table.name == "DD02L" => return Ok(all_but_last),
        TableClass::Cluster => {}
    }
    let name = first_cell(client, "DD02L", "SQLTAB", &[("TABNAME", &table.name), ("AS4LOCAL", "A")], stop)?;
    let cluster = name.map(|name| if_allowed(client, client.describe(&name, stop))).transpose()?.flatten();
    let shared = cluster.map_or(0, |cluster| {
        key.iter()
            .take_while(|&&column| {
                cluster.fields.iter().any(|field| field.key && field.name == table.fields[column].name)
            })
            .count()
    });
    Ok(if shared == 0 { all_but_last } else { shared })
}
