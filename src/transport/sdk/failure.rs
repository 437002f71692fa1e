//! The SDK's error reports, as the failures that the native transport would give.

use super::api::{ErrorInfo, code, string};
use crate::error::{Cause, Error, Kind};
use crate::transport::{Failure, NetworkError, advice};
use crate::wire::{Fault, FaultKind};

/// What an error may say about the logon.
#[derive(Clone)]
pub struct LogonContext {
    pub user: String,
    pub client: String,
    /// A route can hold a password, and the SDK can quote it across several lines.
    pub routed: bool,
}

impl LogonContext {
    pub fn of_logon(&self, error: &ErrorInfo) -> Failure {
        let words = self.words(error);
        if let Some(failure) = advice::kerberos(&words).filter(|_| words.contains("GSS-API")) {
            return failure;
        }
        match error.code {
            code::LOGON_FAILURE | code::AUTHORIZATION_FAILURE | code::AUTHENTICATION_FAILURE => {
                let key =
                    Some(string(&error.key)).filter(|key| key == "RFC_NO_AUTHORITY").unwrap_or_default();
                advice::logon_refused(
                    &Fault { key, ..fault(error, FaultKind::Message) },
                    &self.user,
                    &self.client,
                )
            }
            code::ABAP_RUNTIME_FAILURE | code::ABAP_MESSAGE | code::ABAP_EXCEPTION => {
                advice::logon_refused(&fault(error, kind(error)), &self.user, &self.client)
            }
            _ if words.contains("SNCERR") || words.contains("GSS-API") || error.code == code::CRYPTOLIB_FAILURE => Error::config(format!(
                "SAP's SDK cannot secure the connection: {words}. Check snc_lib or SNC_LIB, the snc_ or tls_ \
                 parameters, and the credentials in SECUDIR."
            ))
            .caused_by(Cause::EncryptionFailed)
            .into(),
            code::INVALID_PARAMETER | code::CODEPAGE_CONVERSION_FAILURE => {
                Error::config(format!("SAP's SDK refuses the connection parameters: {words}.")).into()
            }
            _ if words.contains("route permission denied") => advice::route_denied(&words),
            _ => match words.strip_prefix("Group ").and_then(|rest| rest.split_once(" not found")) {
                Some((group, _)) => advice::group_not_found(group),
                None => Failure::Unreachable(NetworkError::reported(&words)),
            },
        }
    }

    pub fn of_call(&self, error: &ErrorInfo) -> Failure {
        match error.code {
            code::ABAP_RUNTIME_FAILURE | code::ABAP_MESSAGE | code::ABAP_EXCEPTION => {
                Failure::Fault(Box::new(fault(error, kind(error))))
            }
            code::COMMUNICATION_FAILURE
            | code::CLOSED
            | code::CANCELED
            | code::TIMEOUT
            | code::INVALID_HANDLE => Failure::Lost(NetworkError::reported(&self.words(error))),
            code::MEMORY_INSUFFICIENT => {
                Error::new(Kind::Resources, "SAP's SDK ran out of memory. Lower fetch_size or package_size.")
                    .retryable(false)
                    .into()
            }
            _ => {
                let (key, words) = (string(&error.key), self.words(error));
                let fault = Fault { key, ..Fault::message(&words) };
                advice::from_fault(Kind::Communication, &fault, format!("SAP's SDK failed with {fault}."))
                    .into()
            }
        }
    }

    pub fn words(&self, error: &ErrorInfo) -> String {
        let words = summary(&string(&error.message));
        match words.split_once('/') {
            Some((before, _)) if self.routed => format!("{before}..."),
            _ if words.is_empty() => string(&error.key),
            _ => words,
        }
    }
}

fn kind(error: &ErrorInfo) -> FaultKind {
    match error.code {
        code::ABAP_EXCEPTION => FaultKind::Exception,
        code::ABAP_RUNTIME_FAILURE => FaultKind::Dump,
        _ => FaultKind::Message,
    }
}

/// The SDK makes up a text for an exception and a key for a message. SAP sent neither.
fn fault(error: &ErrorInfo, kind: FaultKind) -> Fault {
    Fault {
        kind,
        key: if kind == FaultKind::Message { String::new() } else { string(&error.key) },
        text: if kind == FaultKind::Exception { String::new() } else { string(&error.message) },
        class: string(&error.class),
        severity: string(&error.severity),
        number: string(&error.number),
        variables: error.variables.each_ref().map(|variable| string(variable)),
    }
}

/// The SDK reports a network error in a dozen labelled lines. This keeps the three that say what happened.
fn summary(message: &str) -> String {
    const LABEL: usize = 12;
    let (mut kept, mut keep) = (String::new(), false);
    for (label, text) in message.lines().filter_map(|line| line.split_at_checked(LABEL)) {
        if !label.trim().is_empty() {
            keep = matches!(label.trim_end(), "ERROR" | "DETAIL" | "ERRNO TEXT");
            kept.push_str(if keep && !kept.is_empty() { ";" } else { "" });
        }
        if keep {
            kept.extend([" ", text]);
        }
    }
    let words: Vec<_> = if kept.is_empty() { message } else { &kept }.split_whitespace().collect();
    words.join(" ").trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(message: &str, routed: bool) -> String {
        let mut error = ErrorInfo::new();
        error.message.iter_mut().zip(message.encode_utf16()).for_each(|(to, from)| *to = from);
        LogonContext { user: String::new(), client: String::new(), routed }.words(&error)
    }

    #[test]
    fn a_network_error_is_cut_down_to_what_happened() {
        let form = "\nLOCATION    CPIC\nERROR       partner 'x:1'\n            not reached\nRELEASE     753\nERRNO TEXT  Connection refused\n";
        assert_eq!(words(form, false), "partner 'x:1' not reached; Connection refused");
    }

    #[test]
    fn a_route_is_not_quoted_even_across_lines() {
        let form = "ERROR       partner '/H/router/W/sec\n            ret/H/x' not reached\n";
        assert_eq!(words(form, true), "partner '...");
    }
}
