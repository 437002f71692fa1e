//! Turns a failure into the error that a user reads: what happened, and what to do next.

use super::{Failure, NetworkError};
use crate::error::{Cause, Error, Kind};
use crate::wire::{Fault, FaultKind};

/// What to ask a Basis team for, so that `function` may be called.
pub fn function_authorization(function: &str) -> String {
    format!("S_RFC with ACTVT 16, RFC_TYPE FUNC and RFC_NAME {function}")
}

/// What to ask a Basis team for, so that `table` may be read.
pub fn table_authorization(table: &str) -> String {
    format!("S_TABU_NAM with ACTVT 03 and TABLE {table} (or S_TABU_DIS for its authorization group)")
}

/// Unified Connectivity (UCON) is SAP's allow-list of functions. It always applies to WebSocket RFC.
fn is_rejected_by_ucon(words: &str) -> bool {
    words.contains("UCON RFC Rejected")
}

/// Whether the user's roles or the system's allow-list forbid the function.
pub fn lacks_function_authorization(fault: &Fault) -> bool {
    fault.key == "RFC_NO_AUTHORITY" || is_rejected_by_ucon(&fault.text)
}

/// What to ask a Basis team for, after SAP has forbidden `function` with these words.
pub fn remedy(words: &str, function: &str) -> String {
    match is_rejected_by_ucon(words) {
        true => format!("an entry for {function} in the UCON allow-list (transaction UCONCOCKPIT)"),
        false => function_authorization(function),
    }
}

/// As [`remedy`], for an error of the kind `Authorization`.
pub fn lacking(error: &Error, function: &str) -> String {
    remedy(error.details.sap_message.as_deref().unwrap_or_default(), function)
}

/// An error that carries SAP's key and message.
pub fn from_fault(kind: Kind, fault: &Fault, message: impl AsRef<str>) -> Error {
    let mut error = Error::new(kind, message);
    error.details.sap_key = Some(fault.key.clone()).filter(|key| !key.is_empty());
    error.details.sap_message = Some(fault.words()).filter(|words| !words.is_empty());
    error
}

/// `user` is empty for a logon by SNC name or certificate.
pub fn logon_refused(fault: &Fault, user: &str, client: &str) -> Failure {
    if lacks_function_authorization(fault) {
        return explain(Failure::Fault(Box::new(fault.clone())), "RFCPING", "log on").into();
    }
    // A dump, such as for lack of memory, says nothing about the credentials.
    if fault.kind == FaultKind::Dump && !fault.key.contains("SIGNON") && !fault.key.contains("LOGON") {
        return Failure::Unreachable(NetworkError::new(
            format!("the logon ended in the short dump {fault}"),
            None,
        ));
    }
    let (who, check) = match user {
        "" => (
            String::new(),
            "Your SNC name or certificate was used, and no password. Check client, and ask your Basis team whether that \
             name or certificate belongs to a user there. To send a password inside SNC, set snc_sso=0",
        ),
        _ => (format!(" of user {user}"), "Check user, password and client"),
    };
    let message = format!(
        "SAP refused the logon{who} to client {client}: {fault}. {check}. \
         This connection makes no further attempt, because failed logons lock the user. To try again, connect anew, or \
         renew the default connection with erpl.set_default(None)."
    );
    from_fault(Kind::Logon, fault, message).into()
}

/// A failure to get a ticket for the system, in the words of a Kerberos library, which SAP's SDK cuts short.
/// `None` if they are not known.
pub fn kerberos(words: &str) -> Option<Failure> {
    let says = |signs: &[&str]| signs.iter().any(|sign| words.to_lowercase().contains(sign));
    let (advice, cause) = match () {
        () if says(&["cannot contact any kdc"]) => {
            let text = format!("SNC gets no answer from the Kerberos server ({words})");
            return Some(Failure::Unreachable(NetworkError::new(text, Cause::EncryptionFailed)));
        }
        () if says(&["not found in k"]) => (
            "Check snc_partnername: ask your Basis team for the profile parameter snc/identity/as.",
            Cause::EncryptionFailed,
        ),
        () if says(&[
            "expired",
            "no kerberos credentials",
            "no credentials",
            "cache collection",
            "credentials cache",
        ]) =>
        {
            (
                "Run kinit to get a new one. For a job that runs unattended, KRB5_CLIENT_KTNAME must name a keytab that exists and has the user's key.",
                Cause::NoTicket,
            )
        }
        () => return None,
    };
    Some(
        Error::config(format!("SNC has no Kerberos ticket for the system: {words}. {advice}"))
            .caused_by(cause)
            .into(),
    )
}

pub fn insecure(words: &str) -> Failure {
    Error::communication(format!(
        "The connection is not secure: {words}. erpl has closed it, and uses nothing of that message. Something on \
         the network changes the traffic, or the server protects less than is asked for. Tell your Basis team."
    ))
    .caused_by(Cause::Insecure)
    .into()
}

pub fn route_denied(words: &str) -> Failure {
    Error::communication(format!(
        "A SAProuter denies the route: {words}. Check the password in saprouter, or ask your Basis team for an entry \
         in the router's saprouttab."
    )).caused_by(Cause::RouteDenied)
    .into()
}

pub fn access_denied(message_server: &str) -> Failure {
    Error::communication(format!(
        "Access is denied by {message_server}. Check that msserv is its port for clients, often 3600 plus its system \
         number, or ask your Basis team whether its access control list admits this machine."
    )).caused_by(Cause::MessageServerDenied)
    .into()
}

/// In a double-byte code page SAP gives a column's offset in bytes, while erpl receives characters.
pub fn double_byte(code_page: &str) -> Failure {
    Error::config(format!(
        "This system is not Unicode, and uses the double-byte code page {code_page}. There RFC_READ_TABLE shifts the \
         columns that follow an Asian text, so erpl reads no such system, on either transport. Read from a Unicode \
         system that holds the same tables."
    )).caused_by(Cause::DoubleByteCodePage)
    .into()
}

/// A message server gives the same answer while the system restarts, so this counts as an outage.
pub fn group_not_found(group: &str) -> Failure {
    let text = format!(
        "the message server has no running server in the logon group {group}. Check group, which is case-sensitive; \
         transaction SMLG lists the groups"
    );
    Failure::Unreachable(NetworkError::new(text, Cause::EmptyLogonGroup))
}

/// `purpose` completes "Cannot ...", as in "read table MARA".
pub fn explain(failure: Failure, function: &str, purpose: &str) -> Error {
    match failure {
        Failure::Fault(fault) if lacks_function_authorization(&fault) => {
            let need = remedy(&fault.text, function);
            let message = format!(
                "Cannot {purpose}: the user may not call {function} ({fault}). Ask your Basis team for {need}."
            );
            from_fault(Kind::Authorization, &fault, message)
        }
        Failure::Fault(fault) => {
            from_fault(Kind::Server, &fault, format!("Cannot {purpose}: {function} failed with {fault}."))
        }
        Failure::Unreachable(error) => {
            let advice = match error.cause {
                Some(Cause::TooManyUnansweredLogons) => "",
                Some(Cause::EncryptionFailed) => " Check krb5.conf, and any firewall or VPN between here and that server.",
                Some(Cause::HttpStatus(_)) => {
                    " If that lasts, ask your Basis team whether the system is up, and has connections to spare."
                }
                _ => " Check the host, the system number or port, and any firewall or VPN between here and SAP.",
            };
            Error::communication(format!("Cannot {purpose}: {error}.{advice}")).caused_by(error.cause)
        }
        Failure::Lost(error) => Error::communication(format!(
            "Cannot {purpose}: the connection to SAP broke during {function} ({error}). Try again once SAP and the network are steady."
        )).caused_by(error.cause),
        Failure::TimedOut(limit) => Error::communication(format!(
            "Cannot {purpose}: {function} timed out after {} s. Raise timeout, or lower package_size.",
            limit.as_secs_f64()
        )).caused_by(Cause::TimedOut),
        Failure::TooLarge => Error::config(format!(
            "Cannot {purpose}: rows that no key tells apart must come in one call, and their strings take more than \
             fetch_size. Raise fetch_size, or read with narrower filters."
        )),
        Failure::Fatal(error) if error.kind == Kind::Communication => {
            let message = format!("Cannot {purpose}. {error}");
            error.with_message(message)
        }
        Failure::Fatal(error) => error,
    }
}
