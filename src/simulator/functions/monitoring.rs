//! The functions that tell about the system: row counts, users, authorizations, servers and work processes.

use std::time::Duration;

use super::context::{Context, Outcome};
use super::typed::{Outputs, message};
use crate::simulator::System;
use crate::simulator::condition::{Condition, select};
use crate::simulator::custom::Invocation;
use crate::simulator::data::TableClass;
use crate::simulator::server::HOST;
use crate::wire::Fault;
use crate::wire::abap::Literal::{self, Bytes, Fields, Rows};

const WAITING: usize = 2;
const RUNNING: usize = 4;
/// Every server's work processes other than the dialog ones: the name and number of each one's type.
const OTHER_PROCESSES: [(&str, usize); 4] = [("UPD", 2), ("BGD", 4), ("BGD", 4), ("SPO", 5)];

/// The database cannot count a pool or cluster table, so the application server reads all of it.
pub fn count_rows(context: &mut Context, call: &Invocation) -> Outputs<'static> {
    context.pause = Duration::from_secs_f64(context.config.count_seconds);
    let rows = call.get("IT_TABLES").rows().map(|row| {
        let name = row.text_of("TABNAME");
        let count = context.system.catalog.get(&name).map_or(0, |table| {
            let visible = Condition::ALWAYS.seen_from(&context.user.client, &table.definition);
            let found = select(&table, &visible, usize::MAX, false).found;
            if matches!(table.definition.class, TableClass::Pool | TableClass::Cluster { .. }) {
                context.work.skipped += found;
            }
            found
        });
        let count = context.config.count_result.unwrap_or(count as i32);
        Literal::texts([("TABNAME", name), ("TABROWS", count.to_string())])
    });
    vec![("IT_TABLES", Rows(rows.collect()))]
}

pub fn check_authority(context: &Context, call: &Invocation) -> Outputs<'static> {
    let name = Some(call.text("IV_USER")).filter(|name| !name.is_empty());
    let user = context.system.users.get(&context.user.client, name.as_ref().unwrap_or(&context.user.name));
    let authorized = user.is_some_and(|user| user.may_call(&call.text("IV_FM")));
    vec![("EV_AUTHORIZED", Literal::text(if authorized { "X" } else { "" }))]
}

/// All users have the same role, and the same dates.
pub fn user_detail(context: &Context, call: &Invocation) -> Outputs<'static> {
    let name = call.text("USERNAME");
    let Some(user) = context.system.users.get(&context.user.client, &name) else {
        return vec![(
            "RETURN",
            Rows(vec![message("E", "01 124", &format!("User {name} does not exist"), &[&name])]),
        )];
    };
    let role = [("AGR_NAME", "Z_READ_TABLES"), ("FROM_DAT", "20260101"), ("TO_DAT", "99991231")];
    vec![
        ("ADDRESS", Literal::texts([("LASTNAME", &user.name), ("FULLNAME", &user.name)])),
        ("LOGONDATA", Literal::texts([("USTYP", "B"), ("TZONE", "UTC")])),
        (
            "LASTMODIFIED",
            Literal::texts([("MODDATE", "20260101"), ("MODTIME", "083000"), ("MODIFIER", "DDIC")]),
        ),
        ("ACTIVITYGROUPS", Rows(vec![Literal::texts(role)])),
        ("PROFILES", Rows(vec![Literal::texts([("BAPIPROF", "T-SM000001"), ("BAPITYPE", "G")])])),
    ]
}

pub fn server_list(system: &System) -> Outputs<'static> {
    let rows = system.servers().into_iter().filter(|server| !server.is_stopped()).map(|server| {
        Fields(vec![
            ("NAME", Literal::text(&server.name)),
            ("HOST", Literal::text(HOST)),
            ("SERV", Literal::text(server.dispatcher_port())),
            ("MSGTYPES", Bytes(vec![0xbb])),
            ("HOSTADR", Bytes(std::net::Ipv4Addr::LOCALHOST.octets().into())),
            ("SERVNO", Bytes(server.dispatcher_port().to_be_bytes().into())),
            ("STATE", Bytes(vec![1])),
        ])
    });
    vec![("LIST", Rows(rows.collect()))]
}

/// The caller's own work process shows as running, as it does in SM50.
pub fn work_process_list(context: &Context, call: &Invocation) -> Outcome<Outputs<'static>> {
    let name = Some(call.text("SRVNAME")).filter(|name| !name.is_empty());
    let name = name.as_ref().unwrap_or(&context.server.name);
    let server =
        context.system.servers().into_iter().find(|server| server.name == *name && !server.is_stopped());
    let server = server.ok_or_else(|| Fault::exception("SEND_ERROR", "", "000", &[]))?;
    let running = server.work_processes.running();
    let processes = std::iter::repeat_n(("DIA", 1), server.work_processes.count).chain(OTHER_PROCESSES);
    let rows = processes.enumerate().map(|(index, (kind, code))| {
        Fields(vec![
            ("WP_NO", Literal::text(index % 100)),
            ("WP_ITYPE", Literal::text(code)),
            ("WP_TYP", Literal::text(kind)),
            ("WP_PID", Literal::text(4000 + index)),
            ("WP_ISTATUS", Literal::text(if index < running { RUNNING } else { WAITING })),
            ("WP_STATUS", Literal::text(if index < running { "Running" } else { "Waiting" })),
            ("WP_SERVER", Literal::text(&server.name)),
            ("WP_INDEX", Literal::text(index)),
        ])
    });
    Ok(vec![("WPLIST", Rows(rows.collect()))])
}
