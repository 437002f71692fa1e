//! `erpl check`: tries each thing that a read needs, and then what erpl assumes about SAP.
//!
//! A report is made to be forwarded, so it is in erpl's own words. The messages of SAP, the SDK and the operating
//! system can hold host names and table contents, and go only to the log.

mod access;
mod assumptions;
mod paging_proof;
mod probes;
mod redact;
mod report;

use std::sync::Arc;

pub use report::{Finding, Report, Status, Topic};

use crate::client::Client;
use crate::error::{Kind, Result};
use crate::runtime::CancelToken;
use crate::transport::advice;

pub struct CheckOptions {
    /// The versions of erpl and of what it runs on, in words.
    pub versions: String,
    /// A table on which to prove paging by key, and the rows to read of it.
    pub paging_proof: Option<(String, usize)>,
}

pub fn check(client: &Arc<Client>, options: &CheckOptions, cancel: &CancelToken) -> Result<Report> {
    let mut report = Report::default();
    report.add(Topic::Transport, Status::Ok, &client.pool()?.transport());
    report.add(Topic::Versions, Status::Ok, &options.versions);
    match access::check(client, &mut report, cancel) {
        Ok(true) => {
            let findings = assumptions::check(client, &report, cancel)?;
            report.findings.extend(findings);
        }
        Ok(false) => {}
        Err(error) => {
            let topic = if report.works(&Topic::Logon) { Topic::Connection } else { Topic::Logon };
            let lacking = (error.kind == Kind::Authorization).then(|| advice::lacking(&error, "RFCPING"));
            report.findings.push(Finding::new(
                topic,
                Status::Failed,
                &redact::log_and_redact(client, &error)?,
                lacking,
            ));
        }
    }
    if let Some((table, rows)) = options.paging_proof.as_ref().filter(|_| report.can_read()) {
        report.findings.extend(paging_proof::check(client, table, *rows, cancel)?);
    }
    Ok(report)
}
