//! One application server: its gateway and its work processes.

use std::io;
use std::sync::Arc;

use super::data::{Definition, Table};
use super::listener::{Listener, Serve};
use super::work_processes::WorkProcesses;

pub const SYSTEM_ID: &str = "SIM";
pub const HOST: &str = "127.0.0.1";

#[derive(Debug, Clone)]
pub struct ServerConfig {
    /// The gateway's port. 0 takes any free one.
    pub port: u16,
    pub work_processes: usize,
    /// Divides every modelled cost.
    pub speed: f64,
    /// The RFC server groups (transaction RZ12) that the server belongs to.
    pub groups: Vec<String>,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self { port: 0, work_processes: 8, speed: 1.0, groups: vec!["parallel_generators".into()] }
    }
}

impl ServerConfig {
    fn check(&self) -> io::Result<()> {
        let is_group =
            |name: &String| name.is_ascii() && (1..=20).contains(&name.len()) && !name.contains(' ');
        if (1..=1000).contains(&self.work_processes)
            && (1e-3..=1e3).contains(&self.speed)
            && self.groups.iter().all(is_group)
        {
            return Ok(());
        }
        let text = "a server has 1 to 1000 work processes, a speed of 0.001 to 1000, and groups whose names are \
                    1 to 20 ASCII characters without blanks";
        Err(io::Error::new(io::ErrorKind::InvalidInput, text))
    }
}

/// One application server. Its gateway accepts connections, and its work processes run their calls. Tables and
/// users belong to the system, so all servers share them.
pub struct ApplicationServer {
    /// The server's index among the system's servers, which is also its instance number.
    pub number: usize,
    /// As in RZLLITAB and TH_SERVER_LIST: `simulator_SIM_00`.
    pub name: String,
    /// The gateway's port.
    pub port: u16,
    pub speed: f64,
    groups: Vec<String>,
    pub(super) work_processes: WorkProcesses,
    gateway: Listener,
}

impl ApplicationServer {
    /// Opens the gateway's port, and hands each connection to `serve`.
    pub(super) fn start(number: usize, config: ServerConfig, serve: Box<Serve>) -> io::Result<Self> {
        config.check()?;
        let ServerConfig { port, work_processes, speed, mut groups } = config;
        groups.sort();
        groups.dedup();
        let gateway = Listener::start(port, serve)?;
        Ok(Self {
            number,
            name: format!("simulator_{SYSTEM_ID}_{number:02}"),
            port: gateway.port,
            speed,
            groups,
            work_processes: WorkProcesses::new(work_processes),
            gateway,
        })
    }

    /// The port that a message server or TH_SERVER_LIST reports for this server. Nothing listens there: clients add
    /// 100 to get the gateway's port.
    pub fn dispatcher_port(&self) -> u16 {
        self.port.saturating_sub(100)
    }

    pub fn is_stopped(&self) -> bool {
        self.gateway.is_stopped()
    }

    /// Closes the port and breaks every connection. Calls that are running end by themselves soon after.
    pub fn stop(&self) {
        self.gateway.stop();
    }
}

/// RZLLITAB, SAP's table of server groups. Each server is in its RZ12 groups, which have type `S`, and in the logon
/// group PUBLIC.
pub fn rzllitab(servers: &[Arc<ApplicationServer>]) -> Table {
    let rows = servers.iter().flat_map(|server| {
        let groups = server.groups.iter().map(|group| [group, &server.name, "S"]);
        groups.chain([["PUBLIC", &server.name, ""]])
    });
    let columns = ["CLASSNAME* CHAR 20", "APPLSERVER* CHAR 40", "GROUPTYPE* CHAR 1"];
    Table::built_in(
        Definition::built_in("RZLLITAB", "Assignments of Servers to Groups", &columns),
        &rows.collect::<Vec<_>>(),
    )
}
