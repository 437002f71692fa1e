//! A WebSocket RFC connection: the TCP connection or a proxy's tunnel, TLS, and the upgrade.

use std::io::{self, BufReader, IoSlice, Read, Write};
use std::sync::Arc;

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, StreamOwned};

use super::carrier::{Carrier, random};
use super::proxy::Proxy;
use super::route::Route;
use super::socket::{Socket, tls_error};
use super::tls;
use crate::config::{Config, Encryption};
use crate::error::{Cause, Error, Result};
use crate::runtime::Deadline;
use crate::transport::{Failure, NetworkError};
use crate::wire::gateway::client::Identity;
use crate::wire::logon::Logon;
use crate::wire::websocket::{self, Incoming, PATH, Role, SWITCHING_PROTOCOLS, WebSocket};
use crate::wire::{WireError, http};

/// Without a buffer, rustls would read the socket in steps of 4 KiB.
const READ_BUFFER: usize = 128 << 10;

pub struct Endpoint {
    host: String,
    port: u16,
    proxy: Option<Proxy>,
    tls: Option<(Arc<ClientConfig>, ServerName<'static>)>,
}

impl Endpoint {
    pub fn of(config: &Config) -> Result<Option<Self>> {
        let (Some(host), Some(port)) = (config.parameter("wshost"), config.parameter("wsport")) else {
            return Ok(None);
        };
        let name = || {
            ServerName::try_from(host.to_owned())
                .map_err(|_| Error::config(format!("wshost {host} is no valid host name.")))
        };
        let tls = match config.encryption() {
            Encryption::None => None,
            _ => Some((tls::client_config(config)?, name()?)),
        };
        Ok(Some(Self {
            host: host.to_owned(),
            port: crate::config::port(port)?,
            proxy: Proxy::of(config)?,
            tls,
        }))
    }

    /// With TLS, the server has proved who it is when this returns.
    pub fn open(
        &self,
        route: &Route,
        logon: &Logon,
        deadline: &Deadline,
    ) -> Result<WebSocket<Stream>, Failure> {
        let place = http::authority(&self.host, self.port);
        let socket = match &self.proxy {
            Some(proxy) => proxy.tunnel(route, &place, deadline)?,
            None => route.reach(&self.host, &self.port.to_string(), deadline)?,
        };
        let socket = Buffered(BufReader::with_capacity(READ_BUFFER, socket));
        let mut stream = match self.tls.clone() {
            Some((config, name)) => Stream::Tls(Box::new(StreamOwned::new(
                ClientConnection::new(config, name).map_err(Error::internal)?,
                socket,
            ))),
            None => Stream::Plain(socket),
        };
        match websocket::upgrade(&mut stream, &place, &logon.client, &logon.language) {
            Ok(SWITCHING_PROTOCOLS) => Ok(WebSocket::new(stream, Role::Client)),
            Ok(status) => Err(refused(status, &place)),
            Err(error) => Err(match tls_error(&error) {
                Some(cause) => tls::refusal(cause, &place).into(),
                None if self.tls.is_some() && matches!(error, WireError::Io(_)) => {
                    stream.socket().failure(error, |cause| {
                        Failure::Unreachable(cause.context(format!(
                            "the connection to {place}, which must be an HTTPS port, broke"
                        )))
                    })
                }
                None => stream.socket().peer_failure(
                    error,
                    &place,
                    "wshost and wsport, which must be the system's HTTPS port",
                ),
            }),
        }
    }
}

fn refused(status: u16, place: &str) -> Failure {
    let words = format!("{place} answers the request for WebSocket RFC with HTTP status {status}");
    let advice = match status {
        408 | 429 | 502..=504 => {
            return Failure::Unreachable(NetworkError::new(words, Cause::HttpStatus(status)));
        }
        300..=399 => "erpl follows no redirect. Ask your Basis team for the system's own host and HTTPS port"
            .to_owned(),
        401 => format!(
            "Ask your Basis team whether something in front of SAP demands a logon of its own for {PATH}, or a client \
             certificate (tls_cert_file)"
        ),
        403 | 404 => format!(
            "Ask your Basis team whether the release is ABAP Platform 1909 or later, whether the profile parameter \
             rfc/websocket/external_active is on, and whether {PATH} is open to this machine. ECC needs SNC instead"
        ),
        _ => format!(
            "Ask your Basis team whether wsport is the system's HTTPS port, whether each proxy passes WebSockets on to \
             {PATH}, and what the trace dev_icm says"
        ),
    };
    Error::communication(format!("{words}. No logon was sent. {advice}."))
        .caused_by(Cause::HttpStatus(status))
        .retryable(false)
        .into()
}

pub struct Buffered(BufReader<Socket>);

impl Read for Buffered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Buffered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get_mut().write(bytes)
    }

    /// In one piece. A server that refuses the first part of a handshake would break the write of the next, and its
    /// reason would be lost.
    fn write_vectored(&mut self, parts: &[IoSlice<'_>]) -> io::Result<usize> {
        self.write(&Vec::from_iter(parts.iter().map(|part| &**part)).concat())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub enum Stream {
    Plain(Buffered),
    Tls(Box<StreamOwned<ClientConnection, Buffered>>),
}

impl Stream {
    fn socket(&mut self) -> &mut Socket {
        match self {
            Self::Plain(plain) => plain.0.get_mut(),
            Self::Tls(tls) => tls.sock.0.get_mut(),
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(plain) => plain.read(buffer),
            Self::Tls(tls) => tls.read(buffer),
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(plain) => plain.write(bytes),
            Self::Tls(tls) => tls.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(_) => Ok(()),
            Self::Tls(tls) => tls.flush(),
        }
    }
}

impl Carrier for WebSocket<Stream> {
    type Incoming<'a> = Incoming<'a, Stream>;

    fn socket(&mut self) -> &mut Socket {
        self.stream().socket()
    }

    /// It has no session ID, because a real system is reported not to answer a logon that has one.
    fn logon_message(&self, logon: &mut Logon, me: &Identity) -> Result<Vec<u8>> {
        Ok(logon.encode_records(me, logon.encoding(), u32::from_le_bytes(random()?)))
    }

    fn send(&mut self, message: &[u8]) -> Result<(), WireError> {
        WebSocket::send(self, message)
    }

    fn receive(&mut self, limit: usize) -> Self::Incoming<'_> {
        self.receive_reply(limit)
    }

    fn finish(incoming: Self::Incoming<'_>) -> Result<(usize, bool), WireError> {
        incoming.finish().map(|size| (size, true))
    }

    fn is_idle(&mut self) -> bool {
        self.socket().without_waiting();
        WebSocket::is_idle(self)
    }

    /// WebSocket RFC has no message for that. The end of the connection is all that SAP gets.
    fn cancel(&mut self) {}

    fn log_off(&mut self) {
        self.socket().without_waiting();
        self.close();
        if let Stream::Tls(tls) = self.stream() {
            tls.conn.send_close_notify();
            tls.flush().ok();
        }
    }
}
