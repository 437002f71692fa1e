//! The system's message server. It has one logon group, whose logons go to the running server with the fewest.

use std::io;
use std::net::{Ipv4Addr, TcpStream};
use std::sync::Arc;

use super::System;
use crate::wire::{WireError, frame, message_server};

impl System {
    /// Returns its port.
    pub fn add_message_server(self: &Arc<Self>, group: String) -> io::Result<u16> {
        self.add_service(move |system, client| serve(system, &group, client))
    }
}

fn serve(system: &System, group: &str, mut client: &TcpStream) -> Result<(), WireError> {
    let best_of = |asked: &str| {
        let running = system.servers().into_iter().filter(|server| asked == group && !server.is_stopped());
        let best = running.min_by_key(|server| system.ledger.of_server(server.number).open_connections)?;
        Some((Ipv4Addr::LOCALHOST, best.port))
    };
    let mut request = Vec::new();
    loop {
        frame::read(&mut client, &mut request)?;
        let Some(answer) = message_server::answer(&request, best_of)? else { return Ok(()) };
        frame::write(&mut client, &answer)?;
    }
}
