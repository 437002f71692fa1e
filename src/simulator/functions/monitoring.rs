//! The functions that tell about the system: row counts, authorizations, servers and work processes.

use std::time::Duration;

use super::context::{Context, Outcome};
use super::tables::{table_of, texts};
use crate::simulator::System;
use crate::simulator::condition::{Condition, select};
use crate::simulator::data::TableClass;
use crate::simulator::server::HOST;
use crate::wire::layout::Value::{Bytes, Number, Text};
use crate::wire::layout::{MSXXLIST, TABLE_ROWS, WPINFO};
use crate::wire::{Fault, Parameters, Table};

const WAITING: usize = 2;
const RUNNING: usize = 4;
/// Every server's work processes other than the dialog ones: the name and number of each one's type.
const OTHER_PROCESSES: [(&str, usize); 4] = [("UPD", 2), ("BGD", 4), ("BGD", 4), ("SPO", 5)];

fn only(table: Table) -> Parameters {
    Parameters { tables: vec![table], ..Parameters::default() }
}

/// The database cannot count a pool or cluster table, so the application server reads all of it.
pub fn count_rows(context: &mut Context, input: &Parameters) -> Parameters {
    context.pause = Duration::from_secs_f64(context.config.count_seconds);
    let rows = texts(input, "IT_TABLES", &TABLE_ROWS, "TABNAME").into_iter().map(|name| {
        let count = context.system.catalog.get(&name).map_or(0, |table| {
            let visible = Condition::ALWAYS.seen_from(&context.user.client, &table.definition);
            let found = select(&table, &visible, usize::MAX, false).found;
            if matches!(table.definition.class, TableClass::Pool | TableClass::Cluster { .. }) {
                context.work.skipped += found;
            }
            found
        });
        let count = context.config.count_result.unwrap_or(count as i32).to_le_bytes();
        TABLE_ROWS.row(&[("TABNAME", Text(&name)), ("TABROWS", Bytes(&count))])
    });
    only(table_of("IT_TABLES", &TABLE_ROWS, rows))
}

pub fn check_authority(context: &Context, input: &Parameters) -> Parameters {
    let name = Some(input.text("IV_USER")).filter(|name| !name.is_empty());
    let user = context.system.users.get(&context.user.client, name.as_ref().unwrap_or(&context.user.name));
    let authorized = user.is_some_and(|user| user.may_call(&input.text("IV_FM")));
    let mut results = Parameters::default();
    results.set_text("EV_AUTHORIZED", if authorized { "X" } else { "" }, 1);
    results
}

pub fn server_list(system: &System) -> Parameters {
    let rows = system.servers().into_iter().filter(|server| !server.is_stopped()).map(|server| {
        MSXXLIST.row(&[
            ("NAME", Text(&server.name)),
            ("HOST", Text(HOST)),
            ("SERV", Text(&server.dispatcher_port().to_string())),
            ("MSGTYPES", Number(0xbb)),
            ("HOSTADR", Bytes(&std::net::Ipv4Addr::LOCALHOST.octets())),
            ("SERVNO", Bytes(&server.dispatcher_port().to_be_bytes())),
            ("STATE", Number(1)),
        ])
    });
    only(table_of("LIST", &MSXXLIST, rows))
}

/// The caller's own work process shows as running, as it does in SM50.
pub fn work_process_list(context: &Context, input: &Parameters) -> Outcome {
    let name = Some(input.text("SRVNAME")).filter(|name| !name.is_empty());
    let name = name.as_ref().unwrap_or(&context.server.name);
    let server =
        context.system.servers().into_iter().find(|server| server.name == *name && !server.is_stopped());
    let server = server.ok_or_else(|| Fault::exception("SEND_ERROR", "", "000", &[]))?;
    let running = server.work_processes.running();
    let processes = std::iter::repeat_n(("DIA", 1), server.work_processes.count).chain(OTHER_PROCESSES);
    let rows = processes.enumerate().map(|(index, (kind, code))| {
        WPINFO.row(&[
            ("WP_NO", Number(index % 100)),
            ("WP_ITYPE", Number(code)),
            ("WP_TYP", Text(kind)),
            ("WP_PID", Text(&(4000 + index).to_string())),
            ("WP_ISTATUS", Number(if index < running { RUNNING } else { WAITING })),
            ("WP_STATUS", Text(if index < running { "Running" } else { "Waiting" })),
            ("WP_SERVER", Text(&server.name)),
            ("WP_INDEX", Number(index)),
        ])
    });
    Ok(only(table_of("WPLIST", &WPINFO, rows)))
}
