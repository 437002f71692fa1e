//! Small reads of SAP's own tables, which a scan needs before it starts.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int16Type, Int32Type, Int64Type};
use arrow_schema::DataType;

use super::options::AsText;
use super::{Client, Options, Run, Scan, diagnose};
use crate::config::Partitions;
use crate::dictionary::{RowSkips, Selection, Table, TableClass};
use crate::error::{Kind, Result};
use crate::filter::{Condition, Filter, Literal, Operator, Predicate, Screen};
use crate::plan::Trouble;
use crate::transport::{Failure, Stop, advice};

/// The text of `columns` in the rows where each of `equal` has its value.
pub fn rows(
    client: &Arc<Client>,
    table: &str,
    columns: &[&str],
    equal: &[(&str, &str)],
    stop: &Stop,
) -> Result<Vec<Vec<String>>> {
    let predicate = |&(column, value): &(&str, &str)| Predicate::of_texts(column, Operator::In, [value]);
    let filter = Filter::exact(vec![equal.iter().map(predicate).collect()]);
    texts(Scan::prepare(client, options(table, columns, Some(filter), None), stop)?, stop)
}

/// Those of a read that erpl makes for itself: one call at a time, and SAP's text.
pub fn options(table: &str, columns: &[&str], filter: Option<Filter>, max_rows: Option<usize>) -> Options {
    Options {
        table: table.to_owned(),
        columns: Some(columns.iter().map(|&column| column.to_owned()).collect()),
        filter,
        max_rows,
        partitions: Some(Partitions::Fixed(1)),
        as_text: AsText::All,
        is_lookup: true,
        ..Options::default()
    }
}

/// Runs a scan, and returns each value as a text. A number is in plain notation.
pub fn texts(scan: Scan, stop: &Stop) -> Result<Vec<Vec<String>>> {
    let mut rows = Vec::new();
    Run::start(Arc::new(scan))?.drain(stop, |batch| {
        let cells = |row| batch.columns().iter().map(|column| text(column, row)).collect();
        rows.extend((0..batch.num_rows()).map(cells));
    })?;
    Ok(rows)
}

fn text(column: &ArrayRef, row: usize) -> String {
    match column.data_type() {
        DataType::Decimal128(..) => column.as_primitive::<Decimal128Type>().value_as_string(row),
        DataType::Int16 => column.as_primitive::<Int16Type>().value(row).to_string(),
        DataType::Int32 => column.as_primitive::<Int32Type>().value(row).to_string(),
        DataType::Int64 => column.as_primitive::<Int64Type>().value(row).to_string(),
        DataType::Float64 => column.as_primitive::<Float64Type>().value(row).to_string(),
        _ => {
            column.as_string_opt::<i32>().map(|texts| texts.value(row).trim().to_owned()).unwrap_or_default()
        }
    }
}

/// What came of a look-up that a read can do without.
pub enum Row {
    Found(Vec<String>),
    Absent,
    Denied,
}

impl Row {
    fn first_value(self) -> Option<String> {
        if let Self::Found(values) = self { values.into_iter().next() } else { None }
    }
}

/// Some columns of the row that has this key, in one call. The table is not described first, so the columns must
/// be known to exist.
fn row(client: &Client, table: &str, columns: &[&str], key: &[(&str, &str)], stop: &Stop) -> Result<Row> {
    let equal = |&(column, value): &(&str, &str)| {
        Literal::new(value, Screen::STRICTEST).map(|value| Condition::compare(column, "=", &value))
    };
    let Ok(terms) = key.iter().map(equal).collect::<Result<Vec<_>, _>>() else { return Ok(Row::Absent) };
    let selection = Selection {
        lines: Condition::all(terms).lines(),
        window: RowSkips::first(1),
        ..Selection::new(table, columns.to_vec())
    };
    let function = client.function(stop)?;
    let ask = || selection.texts(&function, &|call| client.call(call, stop));
    let mut outcome = ask();
    // The client repeats a call whose connection broke. A system under strain gets one more try here.
    let trouble = outcome.as_ref().err().and_then(diagnose::trouble).filter(|_| client.config.retries > 0);
    if matches!(trouble, Some(Trouble::TimedOut | Trouble::OutOfMemory | Trouble::Declined)) {
        outcome = ask();
    }
    match outcome {
        Ok(rows) => Ok(rows.into_iter().next().map_or(Row::Absent, Row::Found)),
        Err(Failure::Fault(fault)) if !fault.ends_session() => {
            client.journal.info(format!("Going on without a look-up in {table}, which failed with {fault}."));
            Ok(if fault.key == "NOT_AUTHORIZED" { Row::Denied } else { Row::Absent })
        }
        Err(failure) => {
            Err(advice::explain(failure, &function.name, &format!("look up {} in {table}", key[0].1)))
        }
    }
}

/// Some of the facts that DD02L has on a table.
pub fn table_facts(client: &Client, table: &str, facts: &[&str], stop: &Stop) -> Result<Row> {
    row(client, "DD02L", facts, &[("TABNAME", table), ("AS4LOCAL", "A")], stop)
}

/// The decimal mark with which ET_DATA writes numbers for the logon user.
pub fn decimal_mark(client: &Client, user: &str, stop: &Stop) -> Result<Option<char>> {
    let format = row(client, "USR01", &["DCPFM"], &[("BNAME", user)], stop)?.first_value();
    Ok(format.map(|format| if format == "X" { '.' } else { ',' }))
}

/// How many key columns reach the database. In a pool or cluster table, a range on a later one would make SAP
/// read whole clusters and throw most of them away.
pub fn indexed_key_columns(client: &Client, table: &Table, stop: &Stop) -> Result<usize> {
    let key = table.key();
    let all_but_last = key.len().saturating_sub(1).max(1);
    match table.class {
        TableClass::Transparent | TableClass::View | TableClass::Entity => return Ok(key.len()),
        TableClass::Pool => return Ok(all_but_last),
        TableClass::Cluster => {}
    }
    let name = table_facts(client, &table.name, &["SQLTAB"], stop)?.first_value();
    let cluster = match name.map(|name| client.describe(&name, stop)).transpose() {
        Err(error) if error.kind == Kind::TableNotFound => None,
        described => described?,
    };
    let shared = cluster.map_or(0, |cluster| {
        key.iter()
            .take_while(|&&column| {
                cluster.fields.iter().any(|field| field.key && field.name == table.fields[column].name)
            })
            .count()
    });
    Ok(if shared == 0 { all_but_last } else { shared })
}
