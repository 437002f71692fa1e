//! Tries each thing that a read needs, and then what erpl assumes about SAP.
//!
//! The findings are made to be forwarded. They are in erpl's own words: those of SAP, the SDK and the operating
//! system can hold hosts and values, and go to the log.

mod access;
mod assumptions;
mod discretion;
mod probes;
mod trial;

use std::sync::Arc;

use serde::Serialize;

use super::Client;
use crate::error::{Error, Kind, Result, printable};
use crate::transport::{Stop, advice};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Reads work, with a limit.
    Note,
    Failed,
    Untested,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub topic: String,
    pub status: Status,
    pub text: String,
    /// What to ask a Basis team for.
    pub authorization: Option<String>,
}

struct Check<'a> {
    client: &'a Arc<Client>,
    stop: &'a Stop,
    findings: Vec<Finding>,
}

pub fn check(client: &Arc<Client>, stop: &Stop) -> Result<Vec<Finding>> {
    client.pool()?;
    let mut check = Check { client, stop, findings: Vec::new() };
    match check.access() {
        Ok(true) => check.assumptions()?,
        Ok(false) => {}
        Err(error) => {
            let cause = check.cause(&error)?;
            let topic = if check.works("logon") { "connection" } else { "logon" };
            let lacking =
                (error.kind == Kind::Authorization).then(|| advice::function_authorization("RFCPING"));
            check.add(topic, Status::Failed, &cause, lacking);
        }
    }
    Ok(check.findings)
}

impl Check<'_> {
    fn add(&mut self, topic: &str, status: Status, text: &str, authorization: Option<String>) {
        self.findings.push(Finding { topic: topic.to_owned(), status, text: printable(text), authorization });
    }

    fn works(&self, topic: &str) -> bool {
        self.findings.iter().any(|finding| finding.topic == topic && finding.status == Status::Ok)
    }

    /// Logs an error, and returns what a report may say of it. An error that is no finding comes back as it is.
    fn cause(&self, error: &Error) -> Result<String> {
        if matches!(error.kind, Kind::Cancelled | Kind::Internal) || self.client.is_closed() {
            return Err(error.clone());
        }
        self.client.journal.warning(&error.message);
        Ok(format!("{}. The log has the whole error.", discretion::cause(error)))
    }
}
