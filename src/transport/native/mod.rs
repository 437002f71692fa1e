//! Our own RFC client: `wire` on a socket. A session's messages go through SAP's `gateway`, plain or with `snc`, or
//! through a `websocket` on `tls`.

mod carrier;
mod dial;
mod gateway;
mod proxy;
mod results;
mod route;
mod session;
mod snc;
mod socket;
mod tls;
mod websocket;

use super::{Connector, Failure, Session};
use crate::config::{Config, NATIVE_ONLY, Server, only_tunes};
use crate::error::{Error, Result};
use crate::runtime::Deadline;
use crate::wire::Secret;
use crate::wire::logon::{Logon, Opening};
use gateway::Gateway;
pub use results::NativeResults;
pub(super) use route::{Group, Route};
use session::NativeSession;
pub use session::wire_request;
use snc::Snc;
use websocket::Endpoint;

pub struct Native {
    target: Target,
    route: Route,
    snc: Option<Snc>,
    logon: Logon,
}

enum Target {
    Server(Server),
    Group(Group),
    WebSocket(Endpoint),
}

/// A sentence on why only SAP's SDK can serve this configuration, if that is so.
pub fn limit(config: &Config) -> Option<String> {
    let honoured = |name: &str, value: &str| match name {
        "ashost" | "sysnr" | "gwhost" | "gwserv" | "mshost" | "msserv" | "sysid" | "group" => true,
        "wshost" | "wsport" | "proxy_host" | "proxy_port" | "proxy_user" | "proxy_passwd" => true,
        "client" | "user" | "alias_user" | "passwd" | "lang" | "use_tls" | "tls_trust_all" => true,
        "snc_mode" | "snc_partnername" | "snc_myname" | "snc_lib" | "snc_qop" | "snc_sso" => true,
        "saprouter" => config.parameter("wshost").is_none(),
        "tls_client_certificate_logon" => value == "0" || config.parameter("tls_cert_file").is_some(),
        "password_change_enforced" => value == "0",
        _ => only_tunes(name) || NATIVE_ONLY.contains(&name),
    };
    let others = config.parameters.iter().filter(|(name, value)| !honoured(name, value.expose()));
    let others = Vec::from_iter(others.map(|(name, _)| name.as_str())).join(", ");
    let hint = if others.contains("tls_client") {
        " It takes PEM files, in tls_ca_file and tls_cert_file."
    } else {
        ""
    };
    match others.is_empty() {
        true => snc::limit(config).map(|what| format!("The native transport cannot honour {what}.")),
        false => Some(format!("The native transport cannot honour {others}.{hint}")),
    }
}

fn logon(config: &Config) -> Logon {
    let parameter = |name| config.parameter(name).unwrap_or_default().to_owned();
    let compression =
        !config.is_on("no_compression") && !parameter("compression_type").eq_ignore_ascii_case("off");
    let mut logon = Logon {
        opening: Opening { compression, ..Opening::default() },
        client: parameter("client"),
        by_certificate: config.logs_on_by_certificate(),
        language: config.parameter("lang").unwrap_or("E").to_owned(),
        ..Logon::default()
    };
    match config.parameter("user") {
        _ if logon.by_certificate => return logon,
        Some(user) => logon.user = user.to_uppercase(),
        None => logon.alias = parameter("alias_user"),
    }
    if !config.logs_on_by_snc() {
        logon.password = Secret::new(parameter("passwd"));
    }
    logon
}

impl Native {
    /// Reads the files and loads the library that the configuration names.
    pub fn new(config: &Config) -> Result<Self> {
        let target = (Endpoint::of(config)?.map(Target::WebSocket))
            .or_else(|| config.server().map(Target::Server))
            .or_else(|| Group::of(config).map(Target::Group))
            .ok_or_else(|| Error::config("Name the system with ashost, mshost or wshost."))?;
        Ok(Self { target, route: Route::of(config)?, snc: Snc::of(config)?, logon: logon(config) })
    }

    /// `listed` is a server as the system reports it, with its plain gateway.
    fn open_listed(&self, listed: &Server, deadline: &Deadline) -> Result<Gateway, Failure> {
        let Some(snc) = &self.snc else { return Gateway::open(&self.route, listed, None, deadline) };
        let partner = match (&snc.partner, &self.target) {
            (None, Target::Group(group)) => Some(group.snc_name(&self.route, listed, deadline)?),
            _ => None,
        };
        Gateway::open(&self.route, &listed.for_snc(), Some(snc.start(partner, deadline)?), deadline)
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
        let gateway = match (server, &self.target) {
            (_, Target::WebSocket(endpoint)) => {
                let carrier = endpoint.open(&self.route, &self.logon, deadline)?;
                return Ok(Box::new(NativeSession::log_on(carrier, &self.logon)?));
            }
            (Some(listed), _) => self.open_listed(listed, deadline)?,
            (None, Target::Group(group)) => {
                self.open_listed(&group.best_server(&self.route, deadline)?, deadline)?
            }
            (None, Target::Server(server)) => {
                let handshake = self.snc.as_ref().map(|snc| snc.start(None, deadline)).transpose()?;
                Gateway::open(&self.route, server, handshake, deadline)?
            }
        };
        Ok(Box::new(NativeSession::log_on(gateway, &self.logon)?))
    }
}
