//! Whether SAP returns a table's rows for all clients, although its first column is a client.
//!
//! Such a column is a key column like any other. Were it left out of the key ranges, as it has to be for a table
//! that SAP limits to the logon client, the rows would not come in the order of the ranges, and some would be lost.

use std::collections::HashMap;

use super::lookup::{self, Cell};
use super::{Client, diagnose};
use crate::dictionary::{Generation, ReadFunction, RowSkips, Selection, Table, TableClass};
use crate::error::{Error, Result};
use crate::filter::{Condition, Literal, Screen};
use crate::monitor::Monitor;
use crate::transport::{Failure, Stop};

/// What one connection has found out.
#[derive(Default)]
pub struct CrossClient(Monitor<Known>);

#[derive(Default)]
struct Known {
    tables: HashMap<String, bool>,
    is_dictionary_denied: bool,
}

/// Sets `table.cross_client`. DD02L has the answer, and where that may not be read, the table itself has.
pub fn settle(client: &Client, table: &mut Table, function: &ReadFunction, stop: &Stop) -> Result<()> {
    // By the dictionary's rule a table whose first key is a CLNT is limited, except for the lists of clients.
    let is_in_doubt = table.class == TableClass::View || table.name.starts_with("T000");
    if !(table.has_client() && is_in_doubt) {
        return Ok(());
    }
    let known = &client.cross_client.0;
    let mut answer = known.lock().tables.get(&table.name).copied();
    if answer.is_none() && !known.lock().is_dictionary_denied {
        match lookup::table_fact(client, &table.name, "CLIDEP", stop)? {
            Cell::Found(flag) => answer = Some(flag.is_empty()),
            Cell::Denied => known.lock().is_dictionary_denied = true,
            Cell::Absent => {}
        }
    }
    // A classic function could dump on the question. It cannot sort, so its ranges rest on no order either.
    if answer.is_none() && function.generation != Generation::Classic {
        answer = shows_other_clients(client, table, function, stop)?;
    }
    known.lock().tables.extend(answer.map(|answer| (table.name.clone(), answer)));
    table.cross_client = answer.unwrap_or(false);
    Ok(())
}

/// Asks a modern function for one row of another client. Where SAP limits the table to the logon client, it
/// declines that with an exception, or finds none. `None` if there is none now, which may change.
pub fn shows_other_clients(
    client: &Client,
    table: &Table,
    function: &ReadFunction,
    stop: &Stop,
) -> Result<Option<bool>> {
    let column = &table.fields[0].name;
    if Screen::of(function.generation).objects_to(column) {
        return Ok(None);
    }
    let own = Literal::new(&client.system(stop)?.client, Screen::STRICTEST).map_err(Error::internal)?;
    let selection = Selection {
        lines: Condition::compare(column, "<>", &own).lines(),
        window: RowSkips::first(1),
        ..Selection::new(&table.name, vec![column])
    };
    match selection.texts(function, &|call| client.call(call, stop)) {
        Ok(rows) => Ok((!rows.is_empty()).then_some(true)),
        Err(Failure::Fault(fault)) if fault.key == "OPTION_NOT_VALID" => Ok(Some(false)),
        Err(failure) => Err(diagnose::error(failure, table, function, false)),
    }
}
