//! One connection. One thread reads frames and another runs the calls, so that a cancel is seen during a call.

mod dialog;
mod gateway;
mod link;
mod stream;
mod websocket;

use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use super::{ApplicationServer, System};
use crate::wire::WireError;
use crate::wire::gateway::server::{Event, Gateway};
use link::{Carrier, Link};
use stream::Stream;

/// Ends the connection when either thread ends, in whatever way.
struct HangUp<'a>(&'a Link<'a>);

impl Drop for HangUp<'_> {
    fn drop(&mut self) {
        self.0.release();
        self.0.stream.socket.shutdown(Shutdown::Both).ok();
    }
}

pub fn serve_gateway(system: &System, server: &ApplicationServer, socket: &TcpStream, number: u32) {
    let gateway = Gateway::new(number);
    let link = Link::new(system, server, Stream::plain(socket), Carrier::Gateway(gateway.conversation()));
    serve(&link, |events| gateway::read(&link, gateway, events));
}

/// `allowed` lists the functions that may be called, if not all.
pub fn serve_websocket(
    system: &System,
    server: &ApplicationServer,
    socket: &TcpStream,
    tls: Option<Arc<rustls::ServerConfig>>,
    allowed: Option<&[String]>,
) -> Result<(), WireError> {
    let stream = tls.map_or_else(|| Ok(Stream::plain(socket)), |config| Stream::with_tls(socket, config))?;
    let link = Link::new(system, server, stream, Carrier::WebSocket { allowed });
    serve(&link, |events| websocket::read(&link, events));
    Ok(())
}

fn serve(link: &Link, read: impl FnOnce(Sender<Event>) -> Result<(), WireError>) {
    link.stream.socket.set_nodelay(true).ok();
    let (events, inbox) = mpsc::channel();
    thread::scope(|scope| {
        let _hang_up = HangUp(link);
        let calls = thread::Builder::new().name("erpl-sim-call".into()).spawn_scoped(scope, move || {
            let _hang_up = HangUp(link);
            dialog::run(link, inbox);
        });
        // A client that violates the protocol is simply disconnected, as by a real gateway.
        if calls.is_ok() {
            read(events).ok();
        }
    });
}
