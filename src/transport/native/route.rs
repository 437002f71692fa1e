//! The way to an application server: through SAProuters, and by asking a message server.

use super::socket::Socket;
use crate::config::{Config, RouterString, Server, port};
use crate::error::{Cause, Error, Result};
use crate::runtime::Deadline;
use crate::transport::exposure::Exposure;
use crate::transport::{Failure, NetworkError, advice};
use crate::wire::router::{self, Answer};
use crate::wire::{Malformed, WireError, frame, message_server};

/// What lies between this machine and any host of the system.
pub struct Route {
    routers: Option<RouterString>,
    exposure: Exposure,
}

impl Route {
    pub fn of(config: &Config) -> Result<Self> {
        Ok(Self { routers: config.route()?, exposure: Exposure::of(config) })
    }

    /// A socket whose other end is `service` on `host`.
    pub fn reach(&self, host: &str, service: &str, deadline: &Deadline) -> Result<Socket, Failure> {
        let Some(routers) = &self.routers else {
            return Socket::connect(host, port(service)?, self.exposure, deadline);
        };
        let request = router::Request { hops: routers.to(host, service), next: 1 };
        let first = &request.hops[0];
        let mut socket = Socket::connect(&first.host, port(&first.service)?, self.exposure, deadline)?;
        socket.place = format!("{host}:{service}");
        let name = format!("the SAProuter {}:{}", first.host, first.service);
        let mut exchange = || -> Result<_, WireError> {
            let mut answer = Vec::new();
            frame::write(&mut socket, &request.encode())?;
            frame::read_any(&mut socket, &mut answer)?;
            Ok(Answer::decode(&answer)?)
        };
        match exchange().map_err(|error| socket.peer_failure(error, &name, "saprouter"))? {
            Answer::Accepted => Ok(socket),
            Answer::Refused { code: router::PERMISSION_DENIED, message } => {
                Err(advice::route_denied(&message))
            }
            Answer::Refused { code, message } => {
                let error = NetworkError::reported(&format!("{message} (code {code})"));
                Err(Failure::Unreachable(error.context(format!("{name} cannot reach {host}:{service}"))))
            }
        }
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

    /// Asks the message server one question, and reads its answer.
    fn ask<T>(
        &self,
        route: &Route,
        question: &[u8],
        read: fn(&[u8]) -> Result<T, Malformed>,
        deadline: &Deadline,
    ) -> Result<T, Failure> {
        let mut socket = route.reach(&self.host, &self.service, deadline)?;
        let name = format!("the message server {}:{}", self.host, self.service);
        let mut exchange = || -> Result<_, WireError> {
            let mut answer = Vec::new();
            frame::write(&mut socket, &message_server::attach())?;
            frame::read(&mut socket, &mut answer)?;
            if message_server::denies_access(&answer) {
                return Ok(Err(advice::access_denied(&name)));
            }
            message_server::read_attached(&answer)?;
            frame::write(&mut socket, question)?;
            frame::read(&mut socket, &mut answer)?;
            Ok(Ok(read(&answer)?))
        };
        let answer = exchange().map_err(|error| socket.peer_failure(error, &name, "mshost and msserv"))?;
        frame::write(socket.without_waiting(), &message_server::detach()).ok();
        socket.shut_down();
        answer
    }

    pub fn snc_name(&self, route: &Route, server: &Server, deadline: &Deadline) -> Result<String, Failure> {
        let addresses = deadline.resolve(&server.host, 0)?.unwrap_or_default();
        let question = addresses
            .iter()
            .map(|it| it.ip())
            .min()
            .map(|it| message_server::ask_snc_name(it, server.gateway_port));
        let name =
            question.map(|it| self.ask(route, &it, message_server::read_snc_name, deadline)).transpose()?;
        name.flatten().ok_or_else(|| {
            Error::config(format!(
                "The message server gives no SNC name for {}, or that host has no address here. Set snc_partnername, \
                 which your Basis team finds in the profile parameter snc/identity/as.",
                server.host
            ))
            .caused_by(Cause::EncryptionFailed)
            .into()
        })
    }

    pub fn best_server(&self, route: &Route, deadline: &Deadline) -> Result<Server, Failure> {
        let question = message_server::ask_best_server(&self.name);
        let best = self.ask(route, &question, message_server::read_best_server, deadline)?;
        let best = best.ok_or_else(|| advice::group_not_found(&self.name))?;
        Ok(Server {
            system_number: format!("{:02}", best.gateway_port % 100),
            gateway_host: best.host.clone(),
            gateway_port: best.gateway_port,
            host: best.host,
        })
    }
}
