//! A SAProuter in front of the system. It relays to the system's own ports on loopback, and nowhere else.

use std::io;
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::thread;

use super::System;
use super::server::HOST;
use crate::wire::router::{Answer, PARTNER_NOT_REACHED, PERMISSION_DENIED, Request};
use crate::wire::{Secret, WireError, frame};

pub fn serve(system: &System, password: &Secret, mut client: &TcpStream) -> Result<(), WireError> {
    let mut payload = Vec::new();
    frame::read(&mut client, &mut payload)?;
    let request = Request::decode(&payload)?;
    let hop = &request.hops[request.next];
    let mut refuse = |code, what: &str| {
        let message = format!("{what} ({}, {})", hop.host, hop.service);
        Ok(frame::write(&mut client, &Answer::Refused { code, message }.encode())?)
    };
    let permitted = [HOST, "localhost"].contains(&hop.host.as_str()) && hop.password == *password;
    let Some(port) = hop.service.parse().ok().filter(|&port| permitted && system.has_port(port)) else {
        return refuse(PERMISSION_DENIED, "route permission denied");
    };
    let Ok(mut partner) = TcpStream::connect((Ipv4Addr::LOCALHOST, port)) else {
        return refuse(PARTNER_NOT_REACHED, "partner not reached");
    };
    // Only the last router of a route accepts it. The others pass the request on, and relay the answer.
    if request.next + 1 < request.hops.len() {
        frame::write(&mut partner, &Request { next: request.next + 1, ..request }.encode())?;
    } else {
        frame::write(&mut client, &Answer::Accepted.encode())?;
    }
    thread::scope(|scope| {
        let back = thread::Builder::new().name("erpl-sim-relay".into());
        back.spawn_scoped(scope, || relay(&partner, client))?;
        relay(client, &partner);
        Ok(())
    })
}

/// Copies bytes in one direction until either side hangs up, which then ends the other direction too.
fn relay(mut from: &TcpStream, mut to: &TcpStream) {
    to.set_nodelay(true).ok();
    io::copy(&mut from, &mut to).ok();
    for stream in [from, to] {
        stream.shutdown(Shutdown::Both).ok();
    }
}
