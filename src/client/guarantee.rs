//! Finds out what a table's key guarantees. SAP's list of tables, DD02L, has the answer, and is asked once for each
//! table and connection.
//!
//! Two kinds of table look like any other in their description, and would lose rows if they were paged like any
//! other. A table that S/4HANA redirects to a view can repeat a key, or have NULL in it. A table that shows all
//! clients is sorted by its client column first. If the user may not read DD02L, erpl assumes that a table can be
//! of either kind.

use super::system::Dd02lAccess;
use super::{Client, diagnose, lookup};
use crate::dictionary::ReadCall;
use crate::error::{Error, Kind, Result};
use crate::filter::{Condition, InjectionCheck, Literal};
use crate::runtime::CancelToken;
use crate::schema::{ClientScope, Generation, ReadFunction, RowSkips, Table, TableClass, Uniqueness};
use crate::transport::Failure;

const DICTIONARY: &str = "DD02L";

impl Client {
    /// Completes the table's [`Table::guarantee`]. SAP is asked again only if the table's description has changed.
    pub fn with_key_guarantee(&self, mut table: Table, cancel: &CancelToken) -> Result<Table> {
        let known = self.guarantees.lock().tables.get(&table.name).cloned();
        if let Some(known) =
            known.filter(|known| (known.class, &known.fields) == (table.class, &table.fields))
        {
            return Ok(known);
        }
        let entry =
            if table.class == TableClass::Entity { None } else { self.dd02l_entry(&table.name, cancel)? };
        let guarantee = &mut table.guarantee;
        if let Some(Dd02lEntry { is_client_dependent, is_redirected }) = entry {
            if guarantee.uniqueness == Uniqueness::Unconfirmed {
                guarantee.uniqueness =
                    if is_redirected { Uniqueness::Redirected } else { Uniqueness::Enforced };
            }
            if guarantee.clients == ClientScope::Unknown {
                guarantee.clients = if is_client_dependent { ClientScope::Logon } else { ClientScope::All };
            }
        } else if guarantee.clients == ClientScope::Unknown {
            let clients = client_scope(self, &table, &self.function_for(&table, cancel)?, cancel)?;
            table.guarantee.clients = clients;
            // SAP might sort by the client column, which a WHERE clause may not name.
            table.guarantee.is_sortable &= clients != ClientScope::Unknown;
        }
        self.guarantees.lock().tables.insert(table.name.clone(), table.clone());
        Ok(table)
    }

    /// Whether counting the table's rows is cheap. The database would have to compute a view, and for a pool or
    /// cluster table a work process would read every row.
    pub fn can_count(&self, table: &Table, cancel: &CancelToken) -> bool {
        let is_redirected = |table: Table| table.guarantee.uniqueness == Uniqueness::Redirected;
        table.class == TableClass::Transparent
            && !self.with_key_guarantee(table.clone(), cancel).map_or(true, is_redirected)
    }

    /// `None` if DD02L may not be read, or does not list the table.
    fn dd02l_entry(&self, table: &str, cancel: &CancelToken) -> Result<Option<Dd02lEntry>> {
        let mut access = self.guarantees.lock().access;
        if let Dd02lAccess::Untried = access {
            access = match self.describe(DICTIONARY, cancel) {
                Ok(dictionary) => {
                    Dd02lAccess::Granted { has_viewref: dictionary.position("VIEWREF").is_ok() }
                }
                Err(error) if error.kind == Kind::TableNotFound => Dd02lAccess::Denied,
                Err(error) => return Err(error),
            };
            self.guarantees.lock().access = access;
        }
        let Dd02lAccess::Granted { has_viewref } = access else { return Ok(None) };
        let columns = &["CLIDEP", "VIEWREF"][..1 + usize::from(has_viewref)];
        Ok(match lookup::table_facts(self, table, columns, cancel)? {
            lookup::Row::Found(facts) => Some(Dd02lEntry {
                is_client_dependent: !facts[0].is_empty(),
                is_redirected: facts.get(1).is_some_and(|view| !view.is_empty()),
            }),
            lookup::Row::Absent => None,
            lookup::Row::Denied => {
                self.guarantees.lock().access = Dd02lAccess::Denied;
                None
            }
        })
    }
}

/// A table's row in DD02L.
struct Dd02lEntry {
    is_client_dependent: bool,
    is_redirected: bool,
}

/// Finds out without DD02L whose rows a table returns, by a WHERE clause on its client column. A modern function
/// declines that clause if SAP limits the table to the logon client. If it accepts the clause, the column can serve
/// as a key column. A classic function could dump on the clause, and is not asked.
pub fn client_scope(
    client: &Client,
    table: &Table,
    function: &ReadFunction,
    cancel: &CancelToken,
) -> Result<ClientScope> {
    let column = &table.fields[0].name;
    if function.generation == Generation::Classic
        || InjectionCheck::of(function.generation).objects_to(column)
    {
        return Ok(ClientScope::Unknown);
    }
    let own =
        Literal::new(&client.system(cancel)?.client, InjectionCheck::STRICTEST).map_err(Error::internal)?;
    let ask = |condition: Condition| {
        let read_call = ReadCall {
            lines: condition.lines(),
            window: RowSkips::first(1),
            ..ReadCall::new(&table.name, vec![column])
        };
        read_call.texts(function, &|call| client.call(call, cancel)).map(drop)
    };
    let failed = |failure| diagnose::error(failure, table, function, false);
    // An overloaded database declines with the same exception. So a refusal counts only if a plain call succeeds
    // between two of them.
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
