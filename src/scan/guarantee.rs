//! Finds out what a table's key guarantees. DD02L has the answer, and is asked once for each table and connection.
//!
//! Two kinds of table describe like any other, and would lose rows if they were paged like any other. One that
//! S/4HANA redirects to a view can repeat a key, or have NULL in it. One that shows all clients is sorted by its
//! client column first. Where DD02L may not be read, a table is taken to be capable of both.

use std::collections::HashMap;

use super::{Client, diagnose, lookup};
use crate::dictionary::{
    ClientScope, Generation, ReadFunction, RowSkips, Selection, Table, TableClass, Uniqueness,
};
use crate::error::{Error, Kind, Result};
use crate::filter::{Condition, Literal, Screen};
use crate::monitor::Monitor;
use crate::transport::{Failure, Stop};

const DICTIONARY: &str = "DD02L";

/// What one connection has found out.
#[derive(Default)]
pub struct Guarantees(Monitor<Known>);

#[derive(Default)]
struct Known {
    tables: HashMap<String, Table>,
    access: Access,
}

/// What is known of DD02L itself.
#[derive(Default, Clone, Copy)]
enum Access {
    #[default]
    Untried,
    Denied,
    /// A dictionary from before replacement objects lacks the column VIEWREF.
    Granted {
        has_viewref: bool,
    },
}

impl Client {
    /// The table with all the guarantee that SAP gives. SAP is asked again only if the description has changed.
    pub fn vouch_for(&self, mut table: Table, stop: &Stop) -> Result<Table> {
        let known = self.guarantees.0.lock().tables.get(&table.name).cloned();
        if let Some(known) =
            known.filter(|known| (known.class, &known.fields) == (table.class, &table.fields))
        {
            return Ok(known);
        }
        let entry = if table.class == TableClass::Entity { None } else { self.entry(&table.name, stop)? };
        let guarantee = &mut table.guarantee;
        if let Some(Entry { is_client_dependent, is_redirected }) = entry {
            if guarantee.uniqueness == Uniqueness::Unconfirmed {
                guarantee.uniqueness =
                    if is_redirected { Uniqueness::Redirected } else { Uniqueness::Enforced };
            }
            if guarantee.clients == ClientScope::Unknown {
                guarantee.clients = if is_client_dependent { ClientScope::Logon } else { ClientScope::All };
            }
        } else if guarantee.clients == ClientScope::Unknown {
            let clients = client_scope(self, &table, &self.function_for(&table, stop)?, stop)?;
            table.guarantee.clients = clients;
            // The order might start with a column that no range can name.
            table.guarantee.is_sortable &= clients != ClientScope::Unknown;
        }
        self.guarantees.0.lock().tables.insert(table.name.clone(), table.clone());
        Ok(table)
    }

    /// Whether the database itself counts the table's rows. It would have to compute a view, and for a pool or
    /// cluster table a work process would read every row.
    pub fn can_count(&self, table: &Table, stop: &Stop) -> bool {
        let is_redirected = |table: Table| table.guarantee.uniqueness == Uniqueness::Redirected;
        table.class == TableClass::Transparent
            && !self.vouch_for(table.clone(), stop).map_or(true, is_redirected)
    }

    /// `None` if DD02L may not be read, or does not list the table.
    fn entry(&self, table: &str, stop: &Stop) -> Result<Option<Entry>> {
        let mut access = self.guarantees.0.lock().access;
        if let Access::Untried = access {
            access = match self.describe(DICTIONARY, stop) {
                Ok(dictionary) => Access::Granted { has_viewref: dictionary.position("VIEWREF").is_ok() },
                Err(error) if error.kind == Kind::TableNotFound => Access::Denied,
                Err(error) => return Err(error),
            };
            self.guarantees.0.lock().access = access;
        }
        let Access::Granted { has_viewref } = access else { return Ok(None) };
        let columns = &["CLIDEP", "VIEWREF"][..1 + usize::from(has_viewref)];
        Ok(match lookup::table_facts(self, table, columns, stop)? {
            lookup::Row::Found(facts) => Some(Entry {
                is_client_dependent: !facts[0].is_empty(),
                is_redirected: facts.get(1).is_some_and(|view| !view.is_empty()),
            }),
            lookup::Row::Absent => None,
            lookup::Row::Denied => {
                self.guarantees.0.lock().access = Access::Denied;
                None
            }
        })
    }
}

/// A table's row in DD02L.
struct Entry {
    is_client_dependent: bool,
    is_redirected: bool,
}

/// Asks the table itself, with a WHERE clause on its client column. A modern function declines that for a table
/// that SAP limits to the logon client. If it is accepted, the column can serve as a key column whatever SAP does
/// besides. A classic function could dump on the question.
pub fn client_scope(
    client: &Client,
    table: &Table,
    function: &ReadFunction,
    stop: &Stop,
) -> Result<ClientScope> {
    let column = &table.fields[0].name;
    if function.generation == Generation::Classic || Screen::of(function.generation).objects_to(column) {
        return Ok(ClientScope::Unknown);
    }
    let own = Literal::new(&client.system(stop)?.client, Screen::STRICTEST).map_err(Error::internal)?;
    let ask = |condition: Condition| {
        let selection = Selection {
            lines: condition.lines(),
            window: RowSkips::first(1),
            ..Selection::new(&table.name, vec![column])
        };
        selection.texts(function, &|call| client.call(call, stop)).map(drop)
    };
    let failed = |failure| diagnose::error(failure, table, function, false);
    // A database under strain declines with the same exception, so it has to accept a call between two refusals.
    for is_last in [false, true] {
        match ask(Condition::compare(column, "=", &own)) {
            Ok(()) => return Ok(ClientScope::All),
            Err(Failure::Fault(fault)) if fault.key == "OPTION_NOT_VALID" => {
                if is_last || !fault.words().contains("DB_Error") {
                    break;
                }
                ask(Condition::default()).map_err(failed)?;
            }
            Err(failure) => return Err(failed(failure)),
        }
    }
    Ok(ClientScope::Logon)
}
