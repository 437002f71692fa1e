//! SAP's own test functions, which every system has and with which clients test themselves.

use chrono::Utc;

use super::context::Context;
use super::typed::Outputs;
use crate::simulator::custom::Invocation;
use crate::simulator::server::SYSTEM_ID;
use crate::wire::abap::Literal::{self, Bytes, Copy, Fields, Rows};
use crate::wire::{Fault, FaultKind};

fn now(format: &str) -> Literal<'static> {
    Literal::text(Utc::now().format(format))
}

fn about_system(context: &Context) -> (&'static str, Literal<'static>) {
    let (release, user) = (context.config.releases().0, &context.user);
    let when = Utc::now().format("Date: %Y%m%d   Time: %H%M%S");
    let text = format!(
        "SAP R/3 Rel. {release}   Sysid: {SYSTEM_ID:8} {when}   Logon_Data: {}/{}/E",
        user.client, user.name
    );
    ("RESPTEXT", Literal::Text(text))
}

pub fn connection<'a>(context: &Context, call: &'a Invocation) -> Outputs<'a> {
    vec![("ECHOTEXT", Copy(call.get("REQUTEXT"))), about_system(context)]
}

pub fn changing(call: &Invocation) -> Outputs<'static> {
    let [start, counter] = ["START_VALUE", "COUNTER"].map(|name| call.get(name).digits().unwrap_or(0));
    vec![("RESULT", Literal::text(start + counter)), ("COUNTER", Literal::text(counter + 1))]
}

pub fn structure<'a>(context: &Context, call: &'a Invocation) -> Outputs<'a> {
    let input = call.get("IMPORTSTRUCT");
    let plus_one = |name| (name, Literal::text(input.text_of(name).parse().map_or(1.0, |it: f64| it + 1.0)));
    let mut added = Vec::from(["RFCFLOAT", "RFCINT1", "RFCINT2", "RFCINT4"].map(plus_one));
    added.extend([
        ("RFCCHAR1", Literal::text("X")),
        ("RFCCHAR2", Literal::text("YZ")),
        ("RFCCHAR4", Literal::text(SYSTEM_ID)),
        ("RFCHEX3", Bytes(vec![0xf1, 0xf2, 0xf3])),
        ("RFCTIME", now("%H%M%S")),
        ("RFCDATE", now("%Y%m%d")),
    ]);
    added.extend(["RFCDATA1", "RFCDATA2"].map(|name| (name, Literal::Text(input.text_of(name)))));
    let rows = call.get("RFCTABLE").rows().map(Copy).chain([Fields(added)]);
    vec![("ECHOSTRUCT", Copy(input)), ("RFCTABLE", Rows(rows.collect())), about_system(context)]
}

pub fn deep_table<'a>(context: &Context, call: &'a Invocation) -> Outputs<'a> {
    let added = Fields(vec![
        ("I", Literal::text(10)),
        ("C", Literal::text("Appended")),
        ("STR", now("%Y%m%d")),
        ("XSTR", Bytes(vec![0xde, 0xad, 0xbe, 0xef])),
    ]);
    vec![
        ("EXPORT_TAB", Rows(call.get("IMPORT_TAB").rows().map(Copy).chain([added]).collect())),
        about_system(context),
    ]
}

/// The failure that METHOD and MESSAGETYPE choose.
pub fn raise_error(call: &Invocation) -> Fault {
    let (method, severity) =
        (call.text("METHOD"), Some(call.text("MESSAGETYPE")).filter(|it| !it.is_empty()));
    let message = |text: &str, class: &str, number: &str| Fault {
        kind: FaultKind::Message,
        text: text.to_owned(),
        severity: severity.clone().unwrap_or("E".to_owned()),
        ..Fault::exception("", class, number, &[&format!("Method = {}", method.trim())])
    };
    match (method.trim(), severity.as_deref()) {
        (_, Some("X")) => {
            Fault::dump("MESSAGE_TYPE_X", "The current application has triggered a termination.")
        }
        ("1", _) => Fault::exception("RAISE_EXCEPTION", "SR", "006", &["Method = 1"]),
        ("2", _) => Fault::exception("RAISE_EXCEPTION", "", "000", &[]),
        ("3", _) => Fault::dump("COMPUTE_INT_ZERODIVIDE", "Division by 0 (type I or INT8)"),
        ("36", _) => message("Division by 0 (type I or INT8)", "SR", "000"),
        ("51", _) => Fault::dump("BLOCKED_COMMIT", "A database commit was blocked by the application."),
        _ => message("Function not supported", "SR", "006"),
    }
}
