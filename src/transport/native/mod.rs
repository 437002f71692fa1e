//! Our own RFC client: `wire` on a socket. It logs on with user and password, and encrypts nothing.

mod dial;
mod results;
mod route;
mod session;
mod socket;

use super::{Connector, Failure, Session};
use crate::config::{Config, RouterString, Server, only_tunes};
use crate::error::{Error, Result};
use crate::runtime::Deadline;
use crate::wire::Secret;
use crate::wire::logon::{Logon, Opening};
pub use results::NativeResults;
use route::Group;
use session::NativeSession;
pub use session::wire_request;

pub struct Native {
    target: Target,
    route: Option<RouterString>,
    logon: Logon,
}

enum Target {
    Server(Server),
    Group(Group),
}

/// The parameters that only SAP's SDK can honour.
pub fn unsupported_parameters(config: &Config) -> Vec<&str> {
    let honoured = |name: &str, value: &str| match name {
        "ashost" | "sysnr" | "gwhost" | "gwserv" | "mshost" | "msserv" | "sysid" | "group" | "saprouter" => {
            true
        }
        "client" | "user" | "passwd" | "lang" => true,
        "snc_mode" | "password_change_enforced" => value == "0",
        _ => only_tunes(name),
    };
    let others = config.parameters.iter().filter(|(name, value)| !honoured(name, value.expose()));
    others.map(|(name, _)| name.as_str()).collect()
}

impl Native {
    pub fn new(config: &Config) -> Result<Self> {
        let parameter = |name| config.parameter(name).unwrap_or_default().to_owned();
        let compression =
            !config.is_on("no_compression") && !parameter("compression_type").eq_ignore_ascii_case("off");
        let logon = Logon {
            opening: Opening { compression, ..Opening::default() },
            client: parameter("client"),
            user: parameter("user").to_uppercase(),
            password: Secret::new(parameter("passwd")),
            language: config.parameter("lang").unwrap_or("E").to_owned(),
        };
        let target = config.server().map(Target::Server).or_else(|| Group::of(config).map(Target::Group));
        let target = target.ok_or_else(|| Error::config("Name the system with ashost or mshost."))?;
        Ok(Self { target, route: config.route()?, logon })
    }
}

impl Connector for Native {
    fn name(&self) -> String {
        format!("native (erpl {})", env!("CARGO_PKG_VERSION"))
    }

    fn reply_row_bytes(&self, width: usize, _: usize) -> usize {
        if self.logon.opening.compression { 0 } else { 2 * width }
    }

    fn holds_lines(&self) -> bool {
        false
    }

    fn open(&self, server: Option<&Server>, deadline: &Deadline) -> Result<Box<dyn Session>, Failure> {
        let route = self.route.as_ref();
        let server = match (server, &self.target) {
            (Some(server), _) | (None, Target::Server(server)) => server.clone(),
            (None, Target::Group(group)) => group.best_server(route, deadline)?,
        };
        let socket = route::reach(route, &server.gateway_host, &server.gateway_port.to_string(), deadline)?;
        Ok(Box::new(NativeSession::log_on(socket, &server, &self.logon)?))
    }
}
