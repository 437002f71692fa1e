//! The assumptions that can be tested harmlessly. `docs/limits.md` has them under the same names, with the others.

use super::probes::context::{ProbeContext, ProbeResult, Unconfirmed};
use super::probes::{clauses, clients, numbers, paging, rows, system};
use super::redact::log_and_redact;
use super::{Finding, Report, Status, Topic};
use crate::client::Client;
use crate::error::{Kind, Result};
use crate::runtime::CancelToken;
use std::sync::Arc;

use Status::{Failed, Note};

/// A name, the status if it does not hold, the probe, and the claim.
type Assumption = (&'static str, Status, fn(&ProbeContext<'_>) -> ProbeResult, &'static str);

#[rustfmt::skip]
const ASSUMPTIONS: [Assumption; 19] = [
    ("dictionary", Failed, system::dictionary, "DDIF_FIELDINFO_GET returns the expected columns of T000"),
    ("whole rows", Failed, rows::whole_rows, "rows are the same compressed or plain, and cut or at full width"),
    ("lines", Failed, rows::lines, "ET_DATA has the same texts as DATA"),
    ("key order", Failed, paging::key_order, "WHERE and GET_SORTED use the same order"),
    ("key ranges", Failed, paging::key_ranges, "a bound on the key puts each row on one side"),
    ("row limits", Failed, paging::row_limits, "ROWCOUNT and ROWSKIPS count exactly"),
    ("client flag", Failed, clients::client_flag, "DD02L says which tables are limited to the logon client"),
    ("other clients", Failed, clients::other_clients, "a table itself shows whether it is limited to that client"),
    ("clauses", Failed, clauses::grammar, "the clauses that erpl writes select the right rows"),
    ("long clauses", Note, clauses::length, "a clause of 24,000 characters is accepted"),
    ("field widths", Failed, rows::field_widths, "decimal numbers have the width that erpl expects"),
    ("unknown fields", Note, rows::unknown_fields, "a field that does not exist shows the same generation"),
    ("amounts", Failed, numbers::amounts, "packed numbers arrive as they are stored"),
    ("integers", Failed, numbers::integers, "integers arrive as they are stored"),
    ("floats", Failed, numbers::floats, "ET_DATA has all 17 digits of a float"),
    ("decimal mark", Failed, numbers::decimal_mark, "ET_DATA uses the decimal mark that USR01 gives"),
    ("authorization query", Note, system::authorization_query, "SAP says what the user may call"),
    ("row counts", Note, system::row_counts, "SAP counts a table's rows"),
    ("servers", Note, system::servers, "the lists of servers and work processes can be read"),
];

/// `access` holds what the user may call and read.
pub fn check(client: &Arc<Client>, access: &Report, cancel: &CancelToken) -> Result<Vec<Finding>> {
    let (context, mut findings, mut has_failed) =
        (ProbeContext::new(client, access, cancel), Vec::new(), false);
    for (name, if_broken, probe, claim) in ASSUMPTIONS {
        let result =
            if has_failed { Err(Unconfirmed::Untested("an earlier call failed")) } else { probe(&context) };
        let (status, text, authorization) = match result {
            Ok(()) => (Status::Ok, claim.to_owned(), None),
            Err(Unconfirmed::Broken(finding)) => (if_broken, format!("does not hold: {finding}."), None),
            Err(Unconfirmed::Untested(reason)) => (Status::Untested, format!("not tested: {reason}."), None),
            Err(Unconfirmed::Denied { name, authorization }) => {
                (Status::Untested, format!("not tested: not authorized for {name}."), Some(authorization))
            }
            Err(Unconfirmed::Error(error)) => {
                // After anything but a declined clause or an odd value, more calls could mean more dumps.
                has_failed =
                    error.kind != Kind::Data && error.details.sap_key.as_deref() != Some("OPTION_NOT_VALID");
                (if has_failed { Failed } else { if_broken }, log_and_redact(client, &error)?, None)
            }
        };
        findings.push(Finding::new(Topic::Assumption(name), status, &text, authorization));
    }
    Ok(findings)
}
