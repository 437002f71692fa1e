//! Has SAP's database count whole tables, where the user may ask for that.

use std::collections::HashMap;

use super::Client;
use crate::dictionary::{self, COUNT_ROWS, Caller};
use crate::runtime::CancelToken;
use crate::schema::{ClientScope, Table, TableClass, Uniqueness};
use crate::transport::{Failure, advice};

/// Whether [`COUNT_ROWS`] is known to count the rows that a read returns, and to leave that to the database.
///
/// It is not known to follow a redirect, nor what it makes of a client column that does not limit reads. The database
/// would have to compute a view, and for a pool or cluster table a work process would read every row.
pub fn database_can_count(table: &Table) -> bool {
    let has_client_column = table.fields[0].datatype == "CLNT";
    table.class == TableClass::Transparent
        && table.guarantee.uniqueness == Uniqueness::Enforced
        && (table.guarantee.clients == ClientScope::Logon || !has_client_column)
}

impl Client {
    /// The rows in the logon client of each table that SAP has counted, which is none if anything stood in the way. The
    /// numbers are also remembered, as estimates for later reads.
    pub fn count_tables(
        &self,
        caller: Caller<'_>,
        tables: &[&str],
        cancel: &CancelToken,
    ) -> HashMap<String, usize> {
        let counts = self.may_call(COUNT_ROWS, caller, cancel).and_then(|may_count| match may_count {
            Some(true) => {
                dictionary::count_rows(caller, &*self.own_interface(COUNT_ROWS, caller, cancel)?, tables)
            }
            _ => Ok(HashMap::new()),
        });
        let counts = counts.unwrap_or_else(|failure| {
            // It may have left a short dump or taken very long, and would do so again.
            if matches!(failure, Failure::Fault(_) | Failure::TimedOut(_)) {
                self.do_without(COUNT_ROWS);
            }
            let error = advice::explain(failure, COUNT_ROWS, &format!("count {}", tables.join(", ")));
            if !cancel.is_cancelled() {
                self.log.info(format!("Going on without {COUNT_ROWS}. {error}"));
            }
            HashMap::new()
        });
        counts.iter().for_each(|(table, &rows)| self.earlier_runs.lock().set_count(table, Some(rows)));
        counts
    }
}
