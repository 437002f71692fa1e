//! A tunnel through an HTTP proxy.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::route::Route;
use super::socket::Socket;
use crate::config::Config;
use crate::error::{Cause, Error, Result};
use crate::runtime::Deadline;
use crate::transport::{Failure, NetworkError};
use crate::wire::http::{self, Head};
use crate::wire::{Secret, WireError};

pub struct Proxy {
    host: String,
    port: String,
    authorization: Option<Secret>,
}

impl Proxy {
    pub fn of(config: &Config) -> Result<Option<Self>> {
        let [host, port, user, password] =
            ["proxy_host", "proxy_port", "proxy_user", "proxy_passwd"].map(|it| config.parameter(it));
        let basic = |user| {
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{}", password.unwrap_or_default())))
        };
        match (host, port) {
            (None, _) => Ok(None),
            (Some(_), None) => Err(Error::config("proxy_host needs proxy_port, such as 8080 or 3128.")),
            (Some(host), Some(port)) => Ok(Some(Self {
                host: host.into(),
                port: port.into(),
                authorization: user.map(basic).map(Secret::new),
            })),
        }
    }

    /// A socket whose other end is `authority`.
    pub fn tunnel(&self, route: &Route, authority: &str, deadline: &Deadline) -> Result<Socket, Failure> {
        let mut socket = route.reach(&self.host, &self.port, deadline)?;
        let name = format!("the proxy {}:{}", self.host, self.port);
        let credentials = self.authorization.as_ref().map(|it| ("proxy-authorization", it.expose()));
        let request = http::encode(
            &format!("CONNECT {authority} HTTP/1.1"),
            [("host", authority)].into_iter().chain(credentials),
        );
        let answer = socket
            .write_all(&request)
            .map_err(WireError::from)
            .and_then(|()| Head::read_response(&mut socket));
        let status =
            answer.map_err(|error| socket.peer_failure(error, &name, "proxy_host and proxy_port"))?.status;
        let words = format!("{name} answers the request for {authority} with HTTP status {status}");
        let advice = match status {
            200..300 => return Ok(socket),
            500.. => return Err(Failure::Unreachable(NetworkError::new(words, Cause::HttpStatus(status)))),
            407 => "Check proxy_user and proxy_passwd. erpl sends them by Basic authentication",
            _ => "Ask your network team to allow CONNECT to that host and port",
        };
        Err(Error::communication(format!("There is no tunnel: {words}. {advice}."))
            .caused_by(Cause::HttpStatus(status))
            .retryable(false)
            .into())
    }
}
