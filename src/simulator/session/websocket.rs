//! The HTTP server's part of a WebSocket RFC connection.

use std::io;
use std::sync::mpsc::Sender;

use super::link::Link;
use crate::simulator::faults::ConnectStep;
use crate::simulator::users::Proof;
use crate::wire::WireError;
use crate::wire::gateway::server::Event;
use crate::wire::http::{self, Head};
use crate::wire::websocket::{self, Role, WebSocket};

/// Answers the upgrade, and then passes on the messages.
pub fn read(link: &Link, events: Sender<Event>) -> Result<(), WireError> {
    let ignore = || Ok(io::copy(&mut &*link.stream.socket, &mut io::sink()).map(drop)?);
    let refuse =
        |status| Ok(link.send(&http::encode(&format!("HTTP/1.1 {status}"), [("content-length", "0")]))?);
    if link.system.faults.silences(ConnectStep::Hello) {
        return ignore();
    }
    let request = Head::read_request(&mut &link.stream)?;
    if link.system.faults.silences(ConnectStep::Gateway) {
        return ignore();
    }
    let Some(answer) = websocket::accept(&request) else { return refuse("404 Not Found") };
    if link.admit().is_err() {
        return refuse("503 Service Unavailable");
    }
    *link.proof.lock() = link.stream.client_certificate().map(Proof::Certificate);
    link.send(&answer)?;
    let mut socket = WebSocket::new(&link.stream, Role::Server);
    loop {
        let message = socket.receive_request()?;
        link.count(|counters| counters.bytes_received += message.len());
        drop(events.send(Event::Message(message)));
    }
}
