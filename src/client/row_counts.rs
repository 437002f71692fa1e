//! Has SAP's database count whole tables, where the user may ask for that.

use std::collections::HashMap;

use super::Client;
use crate::dictionary::{self, ASK_AUTHORIZATION, COUNT_ROWS, Caller};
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
        let counts = self.may_count(caller, cancel).and_then(|may_count| match may_count {
            true => dictionary::count_rows(caller, tables),
            false => Ok(HashMap::new()),
        });
        let counts = counts.unwrap_or_else(|failure| {
            // It may have left a short dump or taken very long, and would do so again.
            if matches!(failure, Failure::Fault(_) | Failure::TimedOut(_)) {
                *self.may_count.lock() = Some(false);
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

    /// Asks once for each connection. Calling a function that is missing or forbidden would leave a short dump. Only
    /// the right to ask about rights cannot be found out without trying.
    fn may_count(&self, caller: Caller<'_>, cancel: &CancelToken) -> Result<bool, Failure> {
        let mut slot = self.may_count.lock();
        if let Some(known) = *slot {
            return Ok(known);
        }
        // Other threads do without the function meanwhile.
        *slot = Some(false);
        drop(slot);
        let answer = self.ask_for_right(caller, cancel);
        *self.may_count.lock() = answer.as_ref().ok().copied();
        answer
    }

    fn ask_for_right(&self, caller: Caller<'_>, cancel: &CancelToken) -> Result<bool, Failure> {
        let exists =
            dictionary::exists(caller, ASK_AUTHORIZATION)? && dictionary::exists(caller, COUNT_ROWS)?;
        let user = self.system(cancel)?.user;
        Ok(match exists.then(|| dictionary::may_call(caller, &user, COUNT_ROWS)) {
            Some(Err(Failure::Fault(fault))) => {
                self.log.warning(format!(
                    "erpl cannot ask SAP for the size of a table, because {ASK_AUTHORIZATION} failed with {fault}. That \
                     may have left a short dump. Ask your Basis team for {}.",
                    advice::function_authorization(ASK_AUTHORIZATION)
                ));
                false
            }
            answer => answer.transpose()?.unwrap_or(false),
        })
    }
}
