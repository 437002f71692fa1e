//! One connection. One thread reads frames and another runs the calls, so that a cancel is seen during a call.

mod dialog;
mod link;

use std::net::{Shutdown, TcpStream};
use std::sync::mpsc;
use std::thread;

use super::{ApplicationServer, System};
use crate::wire::gateway::server::Gateway;
use link::Link;

/// Ends the connection when either thread ends, in whatever way.
struct HangUp<'a>(&'a Link<'a>);

impl Drop for HangUp<'_> {
    fn drop(&mut self) {
        self.0.release();
        self.0.stream.shutdown(Shutdown::Both).ok();
    }
}

pub fn serve(system: &System, server: &ApplicationServer, stream: &TcpStream, number: u32) {
    stream.set_nodelay(true).ok();
    let gateway = Gateway::new(number);
    let link = &Link::new(system, server, stream, gateway.conversation());
    let (events, inbox) = mpsc::channel();
    thread::scope(|scope| {
        let _hang_up = HangUp(link);
        let calls = thread::Builder::new().name("erpl-sim-call".into()).spawn_scoped(scope, move || {
            let _hang_up = HangUp(link);
            dialog::run(link, inbox);
        });
        // A client that violates the protocol is simply disconnected, as by a real gateway.
        if calls.is_ok() {
            link.read(gateway, events).ok();
        }
    });
}
