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

pub fn lacks_function_authorization(fault: &Fault) -> bool {
    fault.key == "RFC_NO_AUTHORITY"
}

/// An error that carries SAP's key and message.
pub fn from_fault(kind: Kind, fault: &Fault, message: impl AsRef<str>) -> Error {
    let mut error = Error::new(kind, message);
    error.details.sap_key = Some(fault.key.clone()).filter(|key| !key.is_empty());
    error.details.sap_message = Some(fault.words()).filter(|words| !words.is_empty());
    error
}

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
    let message = format!(
        "SAP refused the logon of user {user} to client {client}: {fault}. Check user, password and client. \
         This connection makes no further attempt, because failed logons lock the user. To try again, connect anew, or \
         renew the default connection with erpl.set_default(None)."
    );
    from_fault(Kind::Logon, fault, message).into()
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
            let need = function_authorization(function);
            let message = format!(
                "Cannot {purpose}: the user may not call {function} ({fault}). Ask your Basis team for {need}."
            );
            from_fault(Kind::Authorization, &fault, message)
        }
        Failure::Fault(fault) => {
            from_fault(Kind::Server, &fault, format!("Cannot {purpose}: {function} failed with {fault}."))
        }
        Failure::Unreachable(error) if error.cause == Some(Cause::TooManyUnansweredLogons) => {
            Error::communication(format!("Cannot {purpose}: {error}.")).caused_by(error.cause)
        }
        Failure::Unreachable(error) => Error::communication(format!(
            "Cannot {purpose}: {error}. Check the host, the system number or port, and any firewall or VPN between here and SAP."
        )).caused_by(error.cause),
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
            Error::communication(format!("Cannot {purpose}. {error}")).caused_by(error.details.cause)
        }
        Failure::Fatal(error) => error,
    }
}
