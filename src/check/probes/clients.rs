//! The two ways to tell whether SAP limits a table to the logon client. USR01 is limited, and T000 is not.

use super::context::{ProbeContext, ProbeResult, require};
use super::sample::{Sample, among};
use crate::client::client_scope;
use crate::dictionary::ReadCall;
use crate::schema::{ClientScope, RowSkips};

/// Every system has this user in client 000.
const FIRST_USER: &str = "DDIC";
const MOST_CLIENTS: usize = 1000;

pub fn client_flag(context: &ProbeContext<'_>) -> ProbeResult {
    let (sample, users) = (Sample::of(context)?, context.table("USR01")?);
    let flag = |table: &str| sample.rows_named(|name| name == table).pop()?.pop();
    let wrong = "DD02L-CLIDEP does not say which tables are limited to the logon client, so paging by key can lose rows";
    require(flag("USR01").as_deref() == Some("X") && flag("T000").as_deref() == Some(""), wrong)?;
    let system = context.client.system(context.cancel)?;
    let clients = users.call(&ReadCall {
        fields: vec!["MANDT"],
        lines: among("BNAME", [FIRST_USER, &system.user])?.lines(),
        window: RowSkips::first(MOST_CLIENTS),
        ..users.select(&["MANDT", "BNAME"])?
    })?;
    require(clients.iter().all(|row| row[0] == system.client), wrong)
}

pub fn other_clients(context: &ProbeContext<'_>) -> ProbeResult {
    let (users, clients) = (context.table("USR01")?, context.table("T000")?);
    users.only_if_it_declines_harmlessly()?;
    let scope = |table| client_scope(context.client, table, &users.function, context.cancel);
    require(
        scope(&users.table)? != ClientScope::Unknown && scope(&clients.table)? == ClientScope::All,
        "without the right to read DD02L, paging by key can lose rows of a table that all clients share",
    )
}
