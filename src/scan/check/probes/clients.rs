//! The two ways to tell whether SAP limits a table to the logon client. USR01 is limited, and T000 is not.

use super::sample::{Sample, among};
use crate::dictionary::{ClientScope, RowSkips, Selection};
use crate::scan::check::trial::{Trial, Verdict, require};
use crate::scan::guarantee::client_scope;

/// Every system has this user in client 000.
const FIRST_USER: &str = "DDIC";
const MOST_CLIENTS: usize = 1000;

pub fn client_flag(trial: &Trial<'_>) -> Verdict {
    let (sample, users) = (Sample::of(trial)?, trial.subject("USR01")?);
    let flag = |table: &str| sample.rows_named(|name| name == table).pop()?.pop();
    let wrong = "DD02L-CLIDEP does not say which tables are limited to the logon client, so paging by key can lose rows";
    require(flag("USR01").as_deref() == Some("X") && flag("T000").as_deref() == Some(""), wrong)?;
    let system = trial.client.system(trial.stop)?;
    let clients = users.call(&Selection {
        fields: vec!["MANDT"],
        lines: among("BNAME", [FIRST_USER, &system.user])?.lines(),
        window: RowSkips::first(MOST_CLIENTS),
        ..users.select(&["MANDT", "BNAME"])?
    })?;
    require(clients.iter().all(|row| row[0] == system.client), wrong)
}

pub fn other_clients(trial: &Trial<'_>) -> Verdict {
    let (users, clients) = (trial.subject("USR01")?, trial.subject("T000")?);
    users.only_if_it_declines_harmlessly()?;
    let scope = |table| client_scope(trial.client, table, &users.function, trial.stop);
    require(
        scope(&users.table)? != ClientScope::Unknown && scope(&clients.table)? == ClientScope::All,
        "without the right to read DD02L, paging by key can lose rows of a table that all clients share",
    )
}
