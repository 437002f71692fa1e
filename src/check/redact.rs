//! Words an error so that it can be forwarded. Of SAP's own text, only the name of an exception or dump gets through.

use crate::client::Client;
use crate::error::{Cause, Error, Kind, Result};

/// Words in SAP's message about a refused logon, which has no code, and what they mean.
const LOGON_REFUSALS: [(&[&str], &str); 3] = [
    (&["incorrect"], "SAP refused the logon: user, password or client is incorrect"),
    (&["locked", "no longer possible"], "SAP refused the logon: the user is locked"),
    (&["expired", "must be changed"], "SAP refused the logon: the password has to be changed"),
];

/// Logs the whole error, and returns what a report may say of it. An error that says nothing about the system, such
/// as Ctrl-C, is passed on.
pub fn log_and_redact(client: &Client, error: &Error) -> Result<String> {
    log(client, error)?;
    Ok(format!("{}. The log has the whole error.", summary(error)))
}

/// As [`log_and_redact`], without the words.
pub fn log(client: &Client, error: &Error) -> Result<()> {
    if matches!(error.kind, Kind::Cancelled | Kind::Internal | Kind::Resources) || client.is_closed() {
        return Err(error.clone());
    }
    client.log.warning(&error.message);
    Ok(())
}

/// The name of SAP's exception or dump, unless SAP has sent something else in its place.
pub fn sap_key(error: &Error) -> Option<&str> {
    error.details.sap_key.as_deref().filter(|key| {
        key.starts_with(|c: char| c.is_ascii_uppercase())
            && key.len() <= 40
            && key.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
    })
}

fn summary(error: &Error) -> String {
    if let Some(cause @ Cause::HttpStatus(status)) = error.details.cause {
        return format!("{}, with HTTP status {status}", describe(cause));
    }
    match (error.kind, sap_key(error)) {
        (Kind::Logon, _) => {
            let words = error.details.sap_message.as_deref().unwrap_or_default().to_lowercase();
            let known =
                LOGON_REFUSALS.iter().find(|(signs, _)| signs.iter().any(|sign| words.contains(sign)));
            known.map_or("SAP refused the logon", |(_, meaning)| meaning)
        }
        (Kind::Authorization, _) => "the user lacks an authorization",
        (Kind::Communication | Kind::Config, _) => {
            error.details.cause.map_or("the connection to SAP failed", describe)
        }
        (_, Some(key)) => return format!("SAP answered with {key}"),
        (Kind::Data, _) => "SAP sent a value or a type that erpl cannot read",
        (Kind::TableNotFound | Kind::ColumnNotFound, _) => "a table or a column is missing",
        _ => "SAP answered with an error",
    }
    .to_owned()
}

fn describe(cause: Cause) -> &'static str {
    match cause {
        Cause::UnknownHost => "a host or service name is unknown",
        Cause::ConnectionRefused => "the connection was refused. Check the system number or port",
        Cause::TimedOut => "SAP did not answer in time. Check for a firewall, or a missing VPN",
        Cause::TooManyUnansweredLogons => {
            "SAP's SDK still waits for too many earlier logons. Restart this process"
        }
        Cause::HeldBySessions => "open sessions hold every connection",
        Cause::NotRfc => "the answer is not RFC. Check the port",
        Cause::RouteDenied => "a SAProuter denies the route",
        Cause::MessageServerDenied => "the message server denies access",
        Cause::EmptyLogonGroup => "the logon group has no running server",
        Cause::EncryptionFailed => "SNC or TLS cannot be set up",
        Cause::UntrustedCertificate => {
            "the server's certificate is unknown, expired, or for another host name"
        }
        Cause::NoTicket => "there is no valid Kerberos ticket. Run kinit",
        Cause::HttpStatus(_) => "the server or a proxy refuses WebSocket RFC",
        Cause::Insecure => "a message was changed on its way, or is less protected than agreed",
        Cause::PublicAddress => "the password would travel unencrypted to a public address. Use TLS or SNC",
        Cause::NotUnicode => "the system is not Unicode, and needs transport=\"sdk\"",
        Cause::DoubleByteCodePage => {
            "the system is not Unicode, and has a double-byte code page, which erpl does not read"
        }
    }
}
