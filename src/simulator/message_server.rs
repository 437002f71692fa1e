//! The system's message server. It has one logon group, and sends each logon to the running application server with
//! the fewest open connections.

use std::net::{Ipv4Addr, TcpStream};

use super::System;
use crate::wire::{WireError, frame, message_server};

pub fn serve(system: &System, group: &str, mut client: &TcpStream) -> Result<(), WireError> {
    let best_of = |asked: &str| {
        let running = system.servers().into_iter().filter(|server| asked == group && !server.is_stopped());
        let best =
            running.min_by_key(|server| system.statistics.of_server(server.number).open_connections)?;
        Some((Ipv4Addr::LOCALHOST, best.port))
    };
    let snc_name = system.snc.lock().as_ref().map(|snc| snc.name.clone());
    let mut request = Vec::new();
    loop {
        frame::read(&mut client, &mut request)?;
        let Some(answer) = message_server::answer(&request, snc_name.as_deref(), best_of)? else {
            return Ok(());
        };
        frame::write(&mut client, &answer)?;
    }
}
