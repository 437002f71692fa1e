//! Our own RFC client: `wire` on a socket. It logs on with user and password, and encrypts nothing.

mod results;
mod session;
mod socket;

use super::{Connector, Failure, Patience, Session};
use crate::config::{Config, Server};
use crate::error::{Error, Result};
use crate::wire::Secret;
use crate::wire::logon::{Logon, Opening};
use session::NativeSession;
use socket::Socket;

pub struct Native {
    server: Server,
    logon: Logon,
}

/// The parameters that only SAP's SDK can honour.
pub fn beyond_reach(config: &Config) -> Vec<&str> {
    let honoured = |name: &str, value: &str| match name {
        "ashost" | "sysnr" | "gwhost" | "gwserv" | "mshost" | "msserv" | "sysid" | "group" | "saprouter" => {
            true
        }
        "client" | "user" | "passwd" | "lang" | "no_compression" => true,
        // These values ask for what this client does anyway.
        "trace" | "delta" | "use_sapgui" | "abap_debug" | "getsso2" => value == "0",
        "lcheck" => value == "1",
        "pcs" => value == "2",
        "codepage" => value == "4103",
        "compression_type" => value.eq_ignore_ascii_case("off"),
        "serialization_format" => value.eq_ignore_ascii_case("rowBased"),
        _ => name.starts_with("snc_") && !config.uses_snc(),
    };
    let others = config.parameters.iter().filter(|(name, value)| !honoured(name, value.expose()));
    others.map(|(name, _)| name.as_str()).collect()
}

/// Ignoring a parameter could send in plain text a password that was meant to be protected.
pub fn validate(config: &Config) -> Result<()> {
    match beyond_reach(config).as_slice() {
        [] => Ok(()),
        names => Err(Error::config(format!(
            "The native transport cannot honour {}: it logs on with user and password, and encrypts nothing. Use \
             transport=\"sdk\", with SAP's NW RFC SDK.",
            names.join(", ")
        ))),
    }
}

impl Native {
    pub fn new(config: &Config) -> Result<Self> {
        let parameter = |name| config.parameter(name).unwrap_or_default().to_owned();
        let logon = Logon {
            opening: Opening { compression: true, ..Opening::default() },
            client: parameter("client"),
            user: parameter("user").to_uppercase(),
            password: Secret::new(parameter("passwd")),
            language: config.parameter("lang").unwrap_or("E").to_owned(),
        };
        let server =
            config.server().ok_or_else(|| Error::config("Name the system with ashost and sysnr."))?;
        Ok(Self { server, logon })
    }
}

impl Connector for Native {
    fn name(&self) -> String {
        format!("native (erpl {})", env!("CARGO_PKG_VERSION"))
    }

    fn open(&self, server: Option<&Server>, patience: &Patience) -> Result<Box<dyn Session>, Failure> {
        let server = server.unwrap_or(&self.server);
        let socket = Socket::connect(&server.gateway_host, server.gateway_port, patience)?;
        Ok(Box::new(NativeSession::log_on(socket, server, &self.logon)?))
    }
}
