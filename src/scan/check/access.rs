//! The transport, the logon, the read function and the authorizations. Nothing here reads a row.

use super::{Check, Status};
use crate::dictionary::{self, ReadFunction, Route, Selection};
use crate::error::{Kind, Result};
use crate::transport::{Call, Failure, advice};

const DESCRIBE: &str = "DDIF_FIELDINFO_GET";
const INTERFACE: &str = "RFC_GET_FUNCTION_INTERFACE";
/// Every system has it.
const ANY_TABLE: &str = "T000";
/// The tables of SAP's own that erpl reads, each with a field and with what is lost without it.
const LOOK_UPS: [(&str, &str, &str); 4] = [
    ("DD02L", "TABNAME", "search_tables, and for knowing what a key guarantees, which saves calls"),
    ("DD02T", "TABNAME", "search_tables, and the descriptions of tables"),
    ("TCURX", "CURRKEY", "currency=\"actual\""),
    ("USR01", "BNAME", "the user's decimal mark, with which SAP writes some numbers"),
];

impl Check<'_> {
    /// Returns whether tables can be read. Ends at the first error after which nothing else could work.
    pub(super) fn access(&mut self) -> Result<bool> {
        self.transport()?;
        let system = self.client.system(self.stop)?;
        let text = format!(
            "user {} in client {} of system {}, release {}, kernel {}",
            system.user, system.client, system.id, system.release, system.kernel
        );
        self.add("logon", Status::Ok, &text, None);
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
            "extracts of several tables, each of which otherwise leaves a short dump",
        )?;
        if self.client.config.server_group.is_some() {
            self.function(Call::new("TH_SERVER_LIST"), Status::Failed, "server_group")?;
            self.function(Call::new("TH_WPINFO"), Status::Note, "server_group to keep work processes free")?;
            // Otherwise the missing right has its finding already.
            if [DESCRIBE, INTERFACE, "table RZLLITAB", "TH_SERVER_LIST"].iter().all(|topic| self.works(topic))
            {
                self.server_group()?;
            }
        }
        Ok(self.works(DESCRIBE) && self.works(INTERFACE))
    }

    fn server_group(&mut self) -> Result<()> {
        match self.client.spread(self.stop) {
            Ok(_) => self.add("server_group", Status::Ok, "has running servers", None),
            Err(error) if error.kind == Kind::Config => {
                self.client.journal.warning(&error.message);
                let text = "does not exist, or has no running server. Transaction RZ12 lists the groups.";
                self.add("server_group", Status::Failed, text, None);
            }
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

    fn denied(&mut self, topic: &str, status: Status, purpose: &str, authorization: String) {
        self.add(topic, status, &format!("not authorized. It is needed for {purpose}."), Some(authorization));
    }

    /// Records that SAP declined a call of `function`. Any other failure ends the check.
    fn declined(
        &mut self,
        topic: &str,
        status: Status,
        purpose: &str,
        function: &str,
        failure: Failure,
    ) -> Result<()> {
        let error = advice::explain(failure, function, "finish the check");
        match error.kind {
            Kind::Authorization => {
                self.denied(topic, status, purpose, advice::function_authorization(function))
            }
            Kind::Server => {
                let text = format!("{} It is needed for {purpose}.", self.cause(&error)?);
                self.add(topic, status, &text, None);
            }
            _ => return Err(error),
        }
        Ok(())
    }

    /// `status` is that of a function that is of no use.
    fn function(&mut self, call: Call, status: Status, purpose: &str) -> Result<()> {
        let name = &call.function;
        match self.client.call(&call, self.stop) {
            Ok(_) => self.add(name, Status::Ok, "may be called", None),
            Err(failure) => self.declined(name, status, purpose, name, failure)?,
        }
        Ok(())
    }

    /// The function with which to go on, unless the system has none of that name.
    fn read_function(&mut self) -> Result<Option<ReadFunction>> {
        let name = &self.client.config.read_function;
        let error = match self.client.function(self.stop) {
            Ok(function) => {
                self.add(INTERFACE, Status::Ok, "may be called", None);
                self.abilities(&function);
                return Ok(Some(function));
            }
            Err(error) => error,
        };
        let text = match error.kind {
            // Every missing authorization is to be named at once, so the check goes on.
            Kind::Authorization => {
                let purpose = "finding out what the read function can do";
                self.denied(INTERFACE, Status::Failed, purpose, advice::function_authorization(INTERFACE));
                return Ok(Some(ReadFunction::least(name)));
            }
            Kind::Config => {
                self.client.journal.warning(&error.message);
                "does not exist, or lacks the parameters of RFC_READ_TABLE. Check read_function.".to_owned()
            }
            Kind::Server => self.cause(&error)?,
            _ => return Err(error),
        };
        self.add(name, Status::Failed, &text, None);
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

    /// Telling early from late takes a table that may be read.
    fn generation(&mut self) -> Result<()> {
        let readable = LOOK_UPS.iter().find(|(table, ..)| self.works(&format!("table {table}")));
        if let Some((table, ..)) = readable.filter(|_| self.works(DESCRIBE) && self.works(INTERFACE)) {
            let function = self.client.function_for(&self.client.describe(table, self.stop)?, self.stop)?;
            self.add("generation", Status::Ok, &function.generation.to_string(), None);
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
            let selection = Selection { route: Route::Nothing, ..Selection::new(table, vec![field]) };
            let name = &function.name;
            let outcome = match self.client.call(&selection.call(function), self.stop) {
                Ok(_) => Ok(()),
                Err(Failure::Fault(fault)) if !fault.ends_session() => Err(fault),
                Err(failure) => {
                    return self.declined(name, Status::Failed, "every read", name, failure).map(|()| false);
                }
            };
            if index == 0 {
                self.add(name, Status::Ok, "may be called", None);
            }
            let topic = format!("table {table}");
            match outcome {
                Ok(()) => self.add(&topic, Status::Ok, "may be read", None),
                Err(fault) if fault.key == "NOT_AUTHORIZED" => {
                    self.denied(&topic, status, purpose, advice::table_authorization(table));
                }
                Err(fault) => self.declined(&topic, status, purpose, name, Failure::Fault(fault))?,
            }
        }
        Ok(true)
    }
}
