//! An error in words that can be forwarded. Of a foreign text only the name of an exception or dump gets through.

use crate::error::{Error, Kind};

/// Signs in an error's text, and the cause that any of them shows.
type Causes = [(&'static [&'static str], &'static str)];

const OF_LOGONS: &Causes = &[
    (&["incorrect"], "SAP refused the logon: user, password or client is incorrect"),
    (&["locked", "no longer possible"], "SAP refused the logon: the user is locked"),
    (&["expired", "must be changed"], "SAP refused the logon: the password has to be changed"),
];

const OF_CONNECTIONS: &Causes = &[
    (
        &["double-byte"],
        "the system is not Unicode, and has a double-byte code page, which erpl does not read",
    ),
    (&["access is denied by"], "the message server denies access"),
    (&["secure the connection"], "SNC or TLS cannot be set up"),
    (&["denies the route"], "a SAProuter denies the route"),
    (&["logon group"], "the logon group has no running server"),
    (&["timed out"], "SAP did not answer in time. Check for a firewall, or a missing VPN"),
    (&["refused"], "the connection was refused. Check the system number or port"),
    (&["lookup", "unknown", "not known"], "a host or service name is unknown"),
    (&["not valid rfc", "is no "], "the answer is not RFC. Check the port"),
    (&["not unicode"], "the system is not Unicode, and needs transport=\"sdk\""),
];

pub fn cause(error: &Error) -> String {
    let known = |causes: &Causes, text: &str, otherwise| {
        let text = text.to_lowercase();
        let found = causes.iter().find(|(signs, _)| signs.iter().any(|sign| text.contains(sign)));
        found.map_or(otherwise, |(_, cause)| *cause)
    };
    let key = error.details.sap_key.as_deref().filter(|key| is_abap_name(key));
    match (error.kind, key) {
        (Kind::Logon, _) => known(
            OF_LOGONS,
            error.details.sap_message.as_deref().unwrap_or_default(),
            "SAP refused the logon",
        ),
        (Kind::Authorization, _) => "the user lacks an authorization",
        (Kind::Communication | Kind::Config, _) => {
            known(OF_CONNECTIONS, &error.message, "the connection to SAP failed")
        }
        (_, Some(key)) => return format!("SAP answered with {key}"),
        (Kind::Data, _) => "SAP sent a value or a type that erpl cannot read",
        (Kind::TableNotFound | Kind::ColumnNotFound, _) => "a table or a column is missing",
        _ => "SAP answered with an error",
    }
    .to_owned()
}

fn is_abap_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase())
        && text.len() <= 40
        && text.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}
