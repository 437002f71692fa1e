//! Checks the encryption, the logon, the read function and the authorizations. Nothing here reads a row.

use super::redact::log_and_redact;
use super::{Finding, Report, Status, Topic};
use crate::client::Client;
use crate::dictionary::{self, ReadCall, RowOutput};
use crate::error::{Kind, Result};
use crate::runtime::CancelToken;
use crate::schema::ReadFunction;
use crate::transport::{Call, Failure, advice};

const DESCRIBE: &str = "DDIF_FIELDINFO_GET";
const INTERFACE: &str = "RFC_GET_FUNCTION_INTERFACE";
/// Every system has it.
const ANY_TABLE: &str = "T000";
/// The tables of SAP's own that erpl reads, each with a field and with what is lost without it.
const LOOK_UPS: [(&str, &str, &str); 6] = [
    ("DD02L", "TABNAME", "search_tables, and for knowing what a key guarantees, which saves calls"),
    ("DD02T", "TABNAME", "search_tables, and the descriptions of tables"),
    ("DD07T", "DOMNAME", "texts=, for the codes that a domain lists"),
    ("DD08L", "TABNAME", "texts=, to find a text table"),
    ("TCURX", "CURRKEY", "currency=\"actual\""),
    ("USR01", "BNAME", "the user's decimal mark, with which SAP writes some numbers"),
];

/// Returns whether tables can be read. It ends at the first error after which nothing else could work.
pub fn check(client: &Client, report: &mut Report, cancel: &CancelToken) -> Result<bool> {
    AccessCheck { client, report, cancel }.run()
}

struct AccessCheck<'a> {
    client: &'a Client,
    report: &'a mut Report,
    cancel: &'a CancelToken,
}

impl AccessCheck<'_> {
    fn run(&mut self) -> Result<bool> {
        self.encryption();
        let system = self.client.system(self.cancel)?;
        let text = format!(
            "user {} in client {} of system {}, release {}, kernel {}",
            system.user, system.client, system.id, system.release, system.kernel
        );
        self.report.add(Topic::Logon, Status::Ok, &text);
        let describe = Call::new(DESCRIBE).text("TABNAME", 30, ANY_TABLE);
        self.function(describe, Status::Failed, "the columns of any table")?;
        let Some(function) = self.read_function()? else { return Ok(false) };
        if !self.look_ups(&function)? {
            return Ok(false);
        }
        self.generation()?;
        self.function(
            dictionary::authorization_query(&system.user, dictionary::COUNT_ROWS),
            Status::Note,
            "asking for a table's size, which otherwise leaves a short dump on each connection",
        )?;
        if self.client.config.server_group.is_some() {
            self.function(Call::new("TH_SERVER_LIST"), Status::Failed, "server_group")?;
            self.function(Call::new("TH_WPINFO"), Status::Note, "server_group to keep work processes free")?;
            // Otherwise the missing right has its finding already.
            if self.report.may_read("RZLLITAB")
                && [DESCRIBE, INTERFACE, "TH_SERVER_LIST"].iter().all(|name| self.report.may_call(name))
            {
                self.server_group()?;
            }
        }
        Ok(self.report.may_call(DESCRIBE) && self.report.may_call(INTERFACE))
    }

    fn server_group(&mut self) -> Result<()> {
        match self.client.server_group(self.cancel) {
            Ok(_) => self.report.add(Topic::ServerGroup, Status::Ok, "has running servers"),
            Err(error) if error.kind == Kind::Config => {
                self.client.log.warning(&error.message);
                let text = "does not exist, or has no running server. Transaction RZ12 lists the groups.";
                self.report.add(Topic::ServerGroup, Status::Failed, text);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn encryption(&mut self) {
        let encryption = self.client.config.encryption();
        let status = if encryption.is_private() { Status::Ok } else { Status::Note };
        self.report.add(Topic::Encryption, status, &encryption.to_string());
    }

    fn denied(&mut self, topic: Topic, status: Status, purpose: &str, authorization: String) {
        let text = format!("not authorized. It is needed for {purpose}.");
        self.report.findings.push(Finding::new(topic, status, &text, Some(authorization)));
    }

    /// Records that SAP declined a call of `function`. Any other failure ends the check.
    fn declined(
        &mut self,
        topic: Topic,
        status: Status,
        purpose: &str,
        function: &str,
        failure: Failure,
    ) -> Result<()> {
        let error = advice::explain(failure, function, "finish the check");
        match error.kind {
            Kind::Authorization => self.denied(topic, status, purpose, advice::lacking(&error, function)),
            Kind::Server => {
                let text = format!("{} It is needed for {purpose}.", log_and_redact(self.client, &error)?);
                self.report.add(topic, status, &text);
            }
            _ => return Err(error),
        }
        Ok(())
    }

    /// Makes the call. `status` is that of the finding if SAP declines it.
    fn function(&mut self, call: Call, status: Status, purpose: &str) -> Result<()> {
        let name = &call.function;
        match self.client.call(&call, self.cancel) {
            Ok(_) => self.report.add(function_topic(name), Status::Ok, "may be called"),
            Err(failure) => self.declined(function_topic(name), status, purpose, name, failure)?,
        }
        Ok(())
    }

    /// The function with which to go on, unless the system has none of that name.
    fn read_function(&mut self) -> Result<Option<ReadFunction>> {
        let name = &self.client.config.read_function;
        let error = match self.client.function(self.cancel) {
            Ok(function) => {
                self.report.add(function_topic(INTERFACE), Status::Ok, "may be called");
                self.abilities(&function);
                return Ok(Some(function));
            }
            Err(error) => error,
        };
        let text = match error.kind {
            // Every missing authorization is to be named at once, so the check goes on.
            Kind::Authorization => {
                let purpose = "finding out what the read function can do";
                self.denied(
                    function_topic(INTERFACE),
                    Status::Failed,
                    purpose,
                    advice::lacking(&error, INTERFACE),
                );
                return Ok(Some(ReadFunction::minimal(name)));
            }
            Kind::Config => {
                self.client.log.warning(&error.message);
                "does not exist, or lacks the parameters of RFC_READ_TABLE. Check read_function.".to_owned()
            }
            Kind::Server => log_and_redact(self.client, &error)?,
            _ => return Err(error),
        };
        self.report.add(function_topic(name), Status::Failed, &text);
        Ok(None)
    }

    fn abilities(&mut self, function: &ReadFunction) {
        let abilities = [
            ("GET_SORTED", function.sorts, "rows come in key order", "rows come in no defined order"),
            (
                "ET_DATA",
                function.et_data,
                "strings, floats and RAW values come whole",
                "strings cannot be read, RAW values and long floats are invalid, and wide rows take many calls",
            ),
        ];
        for (name, present, with, without) in abilities {
            if present {
                self.report.add(Topic::Parameter(name), Status::Ok, &format!("present: {with}"));
            } else {
                self.report.add(
                    Topic::Parameter(name),
                    Status::Note,
                    &format!("missing: {without}. SAP note 2246160 adds it to RFC_READ_TABLE."),
                );
            }
        }
    }

    /// Telling early from late takes a table that may be read.
    fn generation(&mut self) -> Result<()> {
        let readable = LOOK_UPS.iter().find(|(table, ..)| self.report.may_read(table));
        if let Some((table, ..)) =
            readable.filter(|_| self.report.may_call(DESCRIBE) && self.report.may_call(INTERFACE))
        {
            let function =
                self.client.function_for(&self.client.describe(table, self.cancel)?, self.cancel)?;
            self.report.add(Topic::Generation, Status::Ok, &function.generation.to_string());
        }
        Ok(())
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
            let read_call = ReadCall { route: RowOutput::Nothing, ..ReadCall::new(table, vec![field]) };
            let name = &function.name;
            let outcome = match self.client.call(&read_call.call(function), self.cancel) {
                Ok(_) => Ok(()),
                Err(Failure::Fault(fault)) if !fault.ends_session() => Err(fault),
                Err(failure) => {
                    return self
                        .declined(function_topic(name), Status::Failed, "every read", name, failure)
                        .map(|()| false);
                }
            };
            if index == 0 {
                self.report.add(function_topic(name), Status::Ok, "may be called");
            }
            let topic = Topic::Table(table.to_owned());
            match outcome {
                Ok(()) => self.report.add(topic, Status::Ok, "may be read"),
                Err(fault) if fault.key == "NOT_AUTHORIZED" => {
                    self.denied(topic, status, purpose, advice::table_authorization(table));
                }
                Err(fault) => self.declined(topic, status, purpose, name, Failure::Fault(fault))?,
            }
        }
        Ok(true)
    }
}

fn function_topic(name: &str) -> Topic {
    Topic::Function(name.to_owned())
}
