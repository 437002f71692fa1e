//! A conversation through SAP's gateway, plain or with SNC.

use super::carrier::{Carrier, identity, other_code_page, random};
use super::route::Route;
use super::snc::Handshake;
use super::socket::Socket;
use crate::config::Server;
use crate::error::{Cause, Error};
use crate::runtime::Deadline;
use crate::transport::Failure;
use crate::wire::WireError;
use crate::wire::gateway::client::{self, Identity, Incoming, Partner};
use crate::wire::gateway::{Conversation, UTF16_LE};
use crate::wire::logon::Logon;
use crate::wire::snc::Channel;

pub struct Gateway {
    socket: Socket,
    conversation: Conversation,
    snc: Option<Channel>,
}

impl Gateway {
    /// With `snc`, the server has proved who it is when this returns.
    pub fn open(
        route: &Route,
        server: &Server,
        snc: Option<Handshake>,
        deadline: &Deadline,
    ) -> Result<Self, Failure> {
        let mut socket = match route.reach(&server.gateway_host, &server.gateway_port.to_string(), deadline) {
            Err(Failure::Unreachable(mut error))
                if snc.is_some() && error.cause == Some(Cause::ConnectionRefused) =>
            {
                error.text +=
                    ". A gateway opens its port for SNC only if the profile parameter snc/enable is 1";
                return Err(Failure::Unreachable(error));
            }
            socket => socket?,
        };
        let me = identity(&socket);
        // The password is not sent to a system whose answer we could not read.
        let code_page = client::greet(&mut socket, &me).map_err(|error| socket.logon_failure(error))?;
        if code_page != *UTF16_LE {
            return Err(other_code_page(&String::from_utf8_lossy(&code_page)));
        }
        let service = format!("sapdp{}", server.system_number);
        let partner = Partner { host: &server.host, service: &service, uses_snc: snc.is_some() };
        let conversation = client::allocate(&mut socket, &me, partner, u128::from_le_bytes(random()?))
            .map_err(|error| socket.logon_failure(error))?;
        let snc = snc.map(|handshake| handshake.complete(&mut socket, conversation)).transpose()?;
        Ok(Self { socket, conversation, snc })
    }
}

impl Carrier for Gateway {
    type Incoming<'a> = Incoming<'a, Socket>;

    fn socket(&mut self) -> &mut Socket {
        &mut self.socket
    }

    fn logon_message(&self, logon: &mut Logon, me: &Identity) -> Result<Vec<u8>, Error> {
        logon.opening.session = random()?;
        Ok(logon.encode(me, logon.encoding(), u32::from_le_bytes(random()?)))
    }

    fn send(&mut self, message: &[u8]) -> Result<(), WireError> {
        client::send(&mut self.socket, self.conversation, self.snc.as_mut(), message)
    }

    fn receive(&mut self, limit: usize) -> Self::Incoming<'_> {
        Incoming::new(&mut self.socket, limit).protected_by(self.snc.as_mut())
    }

    fn finish(incoming: Self::Incoming<'_>) -> Result<(usize, bool), WireError> {
        incoming.finish()
    }

    fn is_idle(&mut self) -> bool {
        self.socket.is_idle()
    }

    fn cancel(&mut self) {
        client::cancel(self.socket.without_waiting(), self.conversation).ok();
    }

    fn log_off(&mut self) {
        client::deallocate(self.socket.without_waiting(), self.conversation).ok();
    }
}
