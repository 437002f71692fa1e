//! The two ways to tell whether SAP limits a table to the logon client. USR01 is limited, and T000 is not.

use super::sample::{Sample, among};
use crate::dictionary::{RowSkips, Selection};
use crate::scan::check::trial::{Trial, Verdict, only_if, require};
use crate::scan::cross_client::shows_other_clients;

/// Every system has this client, and in it this user.
const FIRST_CLIENT: &str = "000";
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
    only_if(trial.client.system(trial.stop)?.client != FIRST_CLIENT, "client 000 may be the only one")?;
    let shows = |table| shows_other_clients(trial.client, table, &users.function, trial.stop);
    require(
        shows(&users.table)? != Some(true) && shows(&clients.table)? == Some(true),
        "without the right to read DD02L, paging by key can lose rows of a table that all clients share",
    )
}
