//! A system's application servers, and how busy they are.

use super::Caller;
use crate::config::Server;
use crate::error::Result;
use crate::transport::{Call, Failure, advice};
use crate::wire::layout::{MSXXLIST, WPINFO};

/// A server's gateway port is its dispatcher port plus this.
const GATEWAY_OFFSET: u16 = 100;
/// WP_ISTATUS of a free work process. WP_STATUS is translated, and so of no use.
const WAITING: u8 = 2;

#[derive(Debug, Clone)]
pub struct Instance {
    /// As in `host_SID_00`.
    pub name: String,
    pub server: Server,
}

impl Instance {
    /// The application servers that are running.
    pub fn list(caller: Caller<'_>) -> Result<Vec<Self>> {
        let call = Call::new("TH_SERVER_LIST").table_out("LIST", &MSXXLIST);
        let rows = caller(&call).and_then(|results| Ok(results.rows("LIST")?));
        let rows = rows.map_err(|failure| {
            advice::explain(failure, &call.function, "list the servers for server_group")
        })?;
        let instance = |row: &Vec<u8>| {
            let (name, host) = (MSXXLIST.text(row, "NAME"), MSXXLIST.text(row, "HOST"));
            let dispatcher = u16::from_be_bytes(MSXXLIST.bytes(row, "SERVNO").try_into().ok()?);
            let system_number = name.rsplit('_').next()?.to_owned();
            let gateway_port = dispatcher.checked_add(GATEWAY_OFFSET)?;
            Some(Self {
                name,
                server: Server { gateway_host: host.clone(), host, system_number, gateway_port },
            })
        };
        Ok(rows.iter().filter_map(instance).collect())
    }

    /// How many dialog work processes it has, and how many of those are free.
    pub fn dialog_processes(&self, caller: Caller<'_>) -> Result<(usize, usize), Failure> {
        let call = Call::new("TH_WPINFO").text("SRVNAME", 40, &self.name).table_out("WPLIST", &WPINFO);
        let mut rows = caller(&call)?.rows("WPLIST")?;
        rows.retain(|row| WPINFO.text(row, "WP_TYP") == "DIA");
        Ok((rows.len(), rows.iter().filter(|row| WPINFO.bytes(row, "WP_ISTATUS") == [WAITING]).count()))
    }
}
