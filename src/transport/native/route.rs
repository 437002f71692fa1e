//! The way to an application server: through SAProuters, and by asking a message server.

use super::socket::Socket;
use crate::config::{Config, RouterString, Server, port};
use crate::error::{Cause, Error, Result};
use crate::runtime::Deadline;
use crate::transport::{Failure, NetworkError, advice};
use crate::wire::router::{self, Answer};
use crate::wire::{WireError, frame, message_server};

/// A socket whose other end is `service` on `host`.
pub fn reach(
    route: Option<&RouterString>,
    host: &str,
    service: &str,
    deadline: &Deadline,
) -> Result<Socket, Failure> {
    let Some(route) = route else { return Socket::connect(host, port(service)?, deadline) };
    let request = router::Request { hops: route.to(host, service), next: 1 };
    let first = &request.hops[0];
    let mut socket = Socket::connect(&first.host, port(&first.service)?, deadline)?;
    let name = format!("the SAProuter {}:{}", first.host, first.service);
    let mut exchange = || -> Result<_, WireError> {
        let mut answer = Vec::new();
        frame::write(&mut socket, &request.encode())?;
        frame::read_any(&mut socket, &mut answer)?;
        Ok(Answer::decode(&answer)?)
    };
    match exchange().map_err(|error| failure(&socket, error, &name, "saprouter"))? {
        Answer::Accepted => Ok(socket),
        Answer::Refused { code: router::PERMISSION_DENIED, message } => Err(advice::route_denied(&message)),
        Answer::Refused { code, message } => {
            let error = NetworkError::reported(&format!("{message} (code {code})"));
            Err(Failure::Unreachable(error.context(format!("{name} cannot reach {host}:{service}"))))
        }
    }
}

fn failure(socket: &Socket, error: WireError, peer: &str, keywords: &str) -> Failure {
    match error {
        WireError::Malformed(cause) => {
            Error::communication(format!("Cannot use {peer}: {cause}. Check {keywords}."))
                .caused_by(Cause::NotRfc)
                .into()
        }
        error => socket.failure(error, |cause| {
            Failure::Unreachable(cause.context(format!("the connection to {peer} broke")))
        }),
    }
}

/// A logon group, whose message server picks an application server for each logon.
pub struct Group {
    host: String,
    service: String,
    name: String,
}

impl Group {
    pub fn of(config: &Config) -> Option<Self> {
        let by_system = config.parameter("sysid").map(|id| format!("sapms{id}"));
        Some(Self {
            host: config.parameter("mshost")?.to_owned(),
            service: config.parameter("msserv").map(str::to_owned).or(by_system)?,
            name: config.parameter("group").unwrap_or("PUBLIC").to_owned(),
        })
    }

    pub fn best_server(&self, route: Option<&RouterString>, deadline: &Deadline) -> Result<Server, Failure> {
        let mut socket = reach(route, &self.host, &self.service, deadline)?;
        let name = format!("the message server {}:{}", self.host, self.service);
        let mut exchange = || -> Result<_, WireError> {
            let mut answer = Vec::new();
            frame::write(&mut socket, &message_server::attach())?;
            frame::read(&mut socket, &mut answer)?;
            if message_server::denies_access(&answer) {
                return Ok(Err(advice::access_denied(&name)));
            }
            message_server::read_attached(&answer)?;
            frame::write(&mut socket, &message_server::ask_best_server(&self.name))?;
            frame::read(&mut socket, &mut answer)?;
            Ok(message_server::read_best_server(&answer)?.ok_or_else(|| advice::group_not_found(&self.name)))
        };
        let best = exchange().map_err(|error| failure(&socket, error, &name, "mshost and msserv"))?;
        socket.close_with(|stream| frame::write(stream, &message_server::detach()));
        let best = best?;
        Ok(Server {
            system_number: format!("{:02}", best.gateway_port % 100),
            gateway_host: best.host.clone(),
            gateway_port: best.gateway_port,
            host: best.host,
        })
    }
}
