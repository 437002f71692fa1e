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
