//! Reads from SAP's own tables that take one call, such as a row of DD02L or the currencies in TCURX.

use super::system::pause_for;
use super::{Client, diagnose};
use crate::dictionary::ReadCall;
use crate::error::{Error, Kind, Result};
use crate::filter::{Condition, InjectionCheck, Literal};
use crate::plan::{FailureKind, back_off};
use crate::runtime::CancelToken;
use crate::schema::{ReadFunction, RowSkips, Table, TableClass};
use crate::transport::{Failure, advice};

/// Far more than any customizing table that erpl reads has.
const MOST_ROWS: usize = 50_000;

/// The text of `columns` in all rows where each column of `equal` has its value. It is for customizing tables of a
/// few thousand rows at most.
pub fn rows(
    client: &Client,
    table: &str,
    columns: &[&str],
    equal: &[(&str, &str)],
    cancel: &CancelToken,
) -> Result<Vec<Vec<String>>> {
    let table = client.describe(table, cancel)?;
    // The classic function would dump on a column that does not exist.
    for column in columns.iter().chain(equal.iter().map(|(column, _)| column)) {
        table.position(column)?;
    }
    let function = client.function_for(&table, cancel)?;
    let condition = equality(equal, InjectionCheck::of(function.generation))?;
    let call = ReadCall {
        lines: condition.lines(),
        window: RowSkips::first(MOST_ROWS),
        ..ReadCall::new(&table.name, columns.to_vec())
    };
    let rows = texts(client, &call, &function, client.config.retries, cancel);
    let rows = rows.map_err(|failure| match (diagnose::failure_kind(&failure), &failure) {
        // The usual advice is about pages and partitions, which this call does not have.
        (Some(_), Failure::Fault(_)) => {
            advice::explain(failure, &function.name, &format!("read table {}", table.name))
                .on_table(&table.name)
        }
        _ => diagnose::error(failure, &table, &function, false),
    })?;
    if rows.len() == MOST_ROWS {
        let message = format!(
            "erpl needs all of {}, and reads at most {MOST_ROWS} rows of it. Please report this.",
            table.name
        );
        return Err(Error::new(Kind::Data, message).on_table(&table.name));
    }
    Ok(rows.iter().map(|row| row.iter().map(|text| text.trim().to_owned()).collect()).collect())
}

fn equality(equal: &[(&str, &str)], injection_check: InjectionCheck) -> Result<Condition> {
    let compare = |&(column, value): &(&str, &str)| {
        Ok(Condition::compare(column, "=", &Literal::new(value, injection_check).map_err(Error::filter)?))
    };
    equal.iter().map(compare).collect::<Result<Vec<_>>>().map(Condition::all)
}

/// The client retries a call whose connection broke. This retries one that SAP was too busy for, up to `retries` times.
fn texts(
    client: &Client,
    call: &ReadCall<'_>,
    function: &ReadFunction,
    retries: u32,
    cancel: &CancelToken,
) -> Result<Vec<Vec<String>>, Failure> {
    let mut earlier = 0;
    loop {
        let outcome = call.texts(function, &|call| client.call(call, cancel));
        let Err(failure) = &outcome else { return outcome };
        let allowed = match diagnose::failure_kind(failure) {
            Some(FailureKind::TimedOut | FailureKind::OutOfMemory) => retries,
            Some(FailureKind::DatabaseError) => retries.min(1),
            _ => 0,
        };
        if earlier >= allowed {
            return outcome;
        }
        client.log.warning(format!("Retrying a look-up in {}: {}", call.table, diagnose::summary(failure)));
        pause_for(&*client.pool()?, back_off(earlier), cancel)?;
        earlier += 1;
    }
}

/// The result of a look-up that a read can do without.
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
fn row(
    client: &Client,
    table: &str,
    columns: &[&str],
    key: &[(&str, &str)],
    cancel: &CancelToken,
) -> Result<Row> {
    let Ok(condition) = equality(key, InjectionCheck::STRICTEST) else { return Ok(Row::Absent) };
    let call = ReadCall {
        lines: condition.lines(),
        window: RowSkips::first(1),
        ..ReadCall::new(table, columns.to_vec())
    };
    let function = client.function(cancel)?;
    match texts(client, &call, &function, client.config.retries.min(1), cancel) {
        Ok(rows) => Ok(rows.into_iter().next().map_or(Row::Absent, Row::Found)),
        Err(Failure::Fault(fault)) if !fault.ends_session() => {
            client.log.info(format!("Going on without a look-up in {table}, which failed with {fault}."));
            Ok(if fault.key == "NOT_AUTHORIZED" { Row::Denied } else { Row::Absent })
        }
        Err(failure) => {
            Err(advice::explain(failure, &function.name, &format!("look up {} in {table}", key[0].1)))
        }
    }
}

/// Some of the facts that DD02L has on a table.
pub fn table_facts(client: &Client, table: &str, facts: &[&str], cancel: &CancelToken) -> Result<Row> {
    row(client, "DD02L", facts, &[("TABNAME", table), ("AS4LOCAL", "A")], cancel)
}

/// The decimal mark with which ET_DATA writes numbers for the logon user.
pub fn decimal_mark(client: &Client, user: &str, cancel: &CancelToken) -> Result<Option<char>> {
    let format = row(client, "USR01", &["DCPFM"], &[("BNAME", user)], cancel)?.first_value();
    Ok(format.map(|format| if format == "X" { '.' } else { ',' }))
}

/// How many key columns reach the database. In a pool or cluster table, a range on a later one would make SAP
/// read whole clusters and throw most of them away.
pub fn indexed_key_columns(client: &Client, table: &Table, cancel: &CancelToken) -> Result<usize> {
    let key = table.key();
    let all_but_last = key.len().saturating_sub(1).max(1);
    match table.class {
        TableClass::Transparent | TableClass::View | TableClass::Entity => return Ok(key.len()),
        TableClass::Pool => return Ok(all_but_last),
        TableClass::Cluster => {}
    }
    let name = table_facts(client, &table.name, &["SQLTAB"], cancel)?.first_value();
    let cluster = match name.map(|name| client.describe(&name, cancel)).transpose() {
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
