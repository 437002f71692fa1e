//! Tries each thing that a read needs, and says what works and what is missing. It reads no rows.
//!
//! The findings are made to be forwarded, so they name no host. Errors of the network do, and go to the log.

use std::sync::Arc;

use serde::Serialize;

use super::Client;
use crate::dictionary::{Generation, ReadFunction, Route, Selection};
use crate::error::{Error, Kind, Result, printable};
use crate::transport::{Call, Failure, Stop, advice};

/// Every system has it.
const ANY_TABLE: &str = "T000";
/// The tables of SAP's own that erpl reads, each with a field and with what is lost without it.
const LOOK_UPS: [(&str, &str, &str); 4] = [
    ("DD02L", "TABNAME", "search_tables, and the best key ranges on cluster tables"),
    ("DD02T", "TABNAME", "search_tables, and the descriptions of tables"),
    ("TCURX", "CURRKEY", "currency=\"actual\""),
    ("USR01", "BNAME", "the user's decimal mark, with which SAP writes some numbers"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Reads work, with a limit.
    Note,
    Failed,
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
    if let Err(error) = check.everything() {
        if matches!(error.kind, Kind::Cancelled | Kind::Internal) || client.is_closed() {
            return Err(error);
        }
        client.journal.warning(&error.message);
        let topic = if check.findings.iter().any(|finding| finding.topic == "logon") {
            "connection"
        } else {
            "logon"
        };
        let lacking = (error.kind == Kind::Authorization).then(|| advice::function_authorization("RFCPING"));
        check.add(topic, Status::Failed, &without_places(&error), lacking);
    }
    Ok(check.findings)
}

impl Check<'_> {
    fn add(&mut self, topic: &str, status: Status, text: &str, authorization: Option<String>) {
        self.findings.push(Finding { topic: topic.to_owned(), status, text: printable(text), authorization });
    }

    /// Ends at the first error after which nothing else could work.
    fn everything(&mut self) -> Result<()> {
        self.transport()?;
        let system = self.client.system(self.stop)?;
        let text = format!(
            "user {} in client {} of system {}, release {}, kernel {}",
            system.user, system.client, system.id, system.release, system.kernel
        );
        self.add("logon", Status::Ok, &text, None);
        self.function(
            Call::new("DDIF_FIELDINFO_GET").text("TABNAME", 30, ANY_TABLE),
            Status::Failed,
            "the columns of any table",
        )?;
        let may_read = match self.read_function()? {
            Some(function) => self.look_ups(&function)?,
            None => false,
        };
        if may_read {
            let ask = Call::new("RFC_SIMULATE_AUTH_CHECK").text("IV_FM", 30, "EM_GET_NUMBER_OF_ENTRIES");
            self.function(
                ask,
                Status::Note,
                "extracts of several tables, each of which otherwise leaves a short dump",
            )?;
        }
        if may_read && self.client.config.server_group.is_some() {
            self.function(Call::new("TH_SERVER_LIST"), Status::Failed, "server_group")?;
            self.function(Call::new("TH_WPINFO"), Status::Note, "server_group to keep work processes free")?;
            self.server_group()?;
        }
        Ok(())
    }

    /// A missing authorization has its finding already.
    fn server_group(&mut self) -> Result<()> {
        match self.client.spread(self.stop) {
            Ok(_) => self.add("server_group", Status::Ok, "has running servers", None),
            Err(error) if error.kind == Kind::Config => {
                self.add("server_group", Status::Failed, &error.message, None)
            }
            Err(error) if error.kind == Kind::Authorization => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn transport(&mut self) -> Result<()> {
        let config = &self.client.config;
        self.add("transport", Status::Ok, &self.client.pool()?.transport(), None);
        let (status, text) = match (config.parameter("wshost"), config.parameter("use_tls")) {
            (Some(_), None | Some("1")) => (Status::Ok, "TLS"),
            (None, _) if config.uses_snc() && matches!(config.parameter("snc_qop"), Some("1" | "2")) => {
                (Status::Note, "SNC, at a level that does not encrypt. For that, set snc_qop=3 or 9.")
            }
            (None, _) if config.uses_snc() => (Status::Ok, "SNC"),
            _ => (
                Status::Note,
                "none: plain RFC protects neither password nor data. SNC through SAP's SDK does.",
            ),
        };
        self.add("encryption", status, text, None);
        Ok(())
    }

    fn denied_function(&mut self, name: &str, status: Status, purpose: &str) {
        self.add(
            name,
            status,
            &format!("not authorized. It is needed for {purpose}."),
            Some(advice::function_authorization(name)),
        );
    }

    /// `status` is that of a function that is of no use.
    fn function(&mut self, call: Call, status: Status, purpose: &str) -> Result<()> {
        let name = &call.function;
        match self.client.call(&call, self.stop) {
            Ok(_) => self.add(name, Status::Ok, "may be called", None),
            Err(Failure::Fault(fault)) if advice::lacks_function_authorization(&fault) => {
                self.denied_function(name, status, purpose);
            }
            Err(Failure::Fault(fault)) => self.add(name, status, &format!("failed with {fault}"), None),
            Err(failure) => return Err(advice::explain(failure, name, "finish the check")),
        }
        Ok(())
    }

    /// The function with which to go on, unless the system has none of that name.
    fn read_function(&mut self) -> Result<Option<ReadFunction>> {
        const INTERFACE: &str = "RFC_GET_FUNCTION_INTERFACE";
        let name = &self.client.config.read_function;
        match self.client.function(self.stop) {
            Ok(function) => {
                self.add(INTERFACE, Status::Ok, "may be called", None);
                self.abilities(&function);
                Ok(Some(function))
            }
            // Every missing authorization is to be named at once, so go on with what all read functions have.
            Err(error) if error.kind == Kind::Authorization => {
                self.denied_function(INTERFACE, Status::Failed, "finding out what the read function can do");
                let (generation, outputs) = (Generation::Classic, vec![("DATA", 1)]);
                Ok(Some(ReadFunction {
                    name: name.clone(),
                    generation,
                    sorts: false,
                    et_data: false,
                    outputs,
                }))
            }
            Err(error) if matches!(error.kind, Kind::Config | Kind::Server) => {
                self.add(name, Status::Failed, &error.message, None);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    fn abilities(&mut self, function: &ReadFunction) {
        let abilities = [
            ("GET_SORTED", function.sorts, "rows come in key order", "rows come in no defined order"),
            (
                "ET_DATA",
                function.et_data,
                "strings, floats and RAW values come whole",
                "strings cannot be read, floats are rounded and RAW values are cut",
            ),
        ];
        for (name, present, with, without) in abilities {
            if present {
                self.add(name, Status::Ok, &format!("present: {with}"), None);
            } else {
                self.add(
                    name,
                    Status::Note,
                    &format!("missing: {without}. SAP note 2246160 adds it to RFC_READ_TABLE."),
                    None,
                );
            }
        }
    }

    /// Asks for each table's fields and no rows, which takes the same authorizations as a read. Returns whether
    /// the read function may be called.
    fn look_ups(&mut self, function: &ReadFunction) -> Result<bool> {
        let for_group = self
            .client
            .config
            .server_group
            .as_ref()
            .map(|_| (("RZLLITAB", "CLASSNAME", "server_group"), Status::Failed));
        let tables = LOOK_UPS.into_iter().map(|table| (table, Status::Note)).chain(for_group);
        for (index, ((table, field, purpose), status)) in tables.enumerate() {
            let selection = Selection { route: Route::Nothing, ..Selection::new(table, vec![field]) };
            let fault = match self.client.call(&selection.call(function), self.stop) {
                Ok(_) => None,
                Err(Failure::Fault(fault)) if advice::lacks_function_authorization(&fault) => {
                    self.denied_function(&function.name, Status::Failed, "every read");
                    return Ok(false);
                }
                Err(Failure::Fault(fault)) if fault.ends_session() => {
                    self.add(&function.name, Status::Failed, &format!("failed with {fault}"), None);
                    return Ok(false);
                }
                Err(Failure::Fault(fault)) => Some(fault),
                Err(failure) => return Err(advice::explain(failure, &function.name, "finish the check")),
            };
            if index == 0 {
                self.add(&function.name, Status::Ok, "may be called", None);
            }
            let topic = format!("table {table}");
            match fault {
                None => self.add(&topic, Status::Ok, "may be read", None),
                Some(fault) if fault.key == "NOT_AUTHORIZED" => {
                    let text = format!("not authorized. It is needed for {purpose}.");
                    self.add(&topic, status, &text, Some(advice::table_authorization(table)));
                }
                Some(fault) => self.add(
                    &topic,
                    status,
                    &format!("failed with {fault}. It is needed for {purpose}."),
                    None,
                ),
            }
        }
        Ok(true)
    }
}

/// Resolvers, routers and the SDK name hosts that the configuration does not, so such errors are never quoted.
fn without_places(error: &Error) -> String {
    const CAUSES: [(&[&str], &str); 8] = [
        (&["secure the connection"], "SNC or TLS cannot be set up"),
        (&["denies the route"], "a SAProuter denies the route"),
        (&["logon group"], "the logon group has no running server"),
        (&["timed out"], "SAP did not answer in time. Check for a firewall, or a missing VPN"),
        (&["refused"], "the connection was refused. Check the system number or port"),
        (&["lookup", "unknown", "not known"], "a host or service name is unknown"),
        (&["not valid rfc", "is no "], "the answer is not RFC. Check the port"),
        (&["not unicode"], "the system is not Unicode, and needs transport=\"sdk\""),
    ];
    if matches!(error.kind, Kind::Logon | Kind::Authorization) {
        return error.message.clone();
    }
    let message = error.message.to_lowercase();
    let known = CAUSES.iter().find(|(signs, _)| signs.iter().any(|sign| message.contains(sign)));
    format!(
        "{}. The log has the whole error.",
        known.map_or("the connection to SAP failed", |(_, cause)| cause)
    )
}
