//! A system's application servers, and how busy they are.

use super::{Caller, call_described};
use crate::config::Server;
use crate::transport::Failure;
use crate::wire::abap::{Interface, Literal, View};

pub const LIST_SERVERS: &str = "TH_SERVER_LIST";
pub const LIST_WORK_PROCESSES: &str = "TH_WPINFO";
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
    /// The application servers that are running. `function` describes [`LIST_SERVERS`].
    pub fn list(caller: Caller<'_>, function: &Interface) -> Result<Vec<Self>, Failure> {
        let [list] = call_described(caller, function, &[], ["LIST"])?;
        let instance = |row: View<'_>| {
            let (name, host) = (row.text_of("NAME"), row.text_of("HOST"));
            let dispatcher = u16::from_be_bytes(row.field("SERVNO")?.bytes.try_into().ok()?);
            let system_number = name.rsplit('_').next()?.to_owned();
            let gateway_port = dispatcher.checked_add(GATEWAY_OFFSET)?;
            Some(Self {
                name,
                server: Server { gateway_host: host.clone(), host, system_number, gateway_port },
            })
        };
        Ok(list.view().rows().filter_map(instance).collect())
    }

    /// How many dialog work processes it has, and how many of those are free. `function` describes
    /// [`LIST_WORK_PROCESSES`].
    pub fn dialog_processes(
        &self,
        caller: Caller<'_>,
        function: &Interface,
    ) -> Result<(usize, usize), Failure> {
        let [list] = call_described(caller, function, &[("SRVNAME", Literal::text(&self.name))], ["WPLIST"])?;
        let dialog = list.view().rows().filter(|row| row.text_of("WP_TYP") == "DIA");
        let is_free = |row: &View<'_>| row.field("WP_ISTATUS").is_some_and(|it| it.bytes == [WAITING]);
        Ok((dialog.clone().count(), dialog.filter(is_free).count()))
    }
}
