//! One connection. One thread reads frames and another runs the calls, so that a cancel is seen during a call.

mod dialog;

use std::io::{BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{self, Sender};
use std::thread;

use super::faults::Step;
use super::{ApplicationServer, Counters, System};
use crate::runtime::Monitor;
use crate::wire::gateway::server::{self, Event, Gateway};
use crate::wire::gateway::{Conversation, Header, verb};
use crate::wire::{WireError, frame};

/// What the two threads share.
struct Link<'a> {
    system: &'a System,
    server: &'a ApplicationServer,
    stream: &'a TcpStream,
    conversation: Conversation,
    writing: Monitor<()>,
    /// Whether it counts as an open connection.
    admitted: Monitor<bool>,
}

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
    let conversation = gateway.conversation();
    let link = &Link {
        system,
        server,
        stream,
        conversation,
        writing: Monitor::default(),
        admitted: Monitor::default(),
    };
    let (events, inbox) = mpsc::channel();
    thread::scope(|scope| {
        let _hang_up = HangUp(link);
        let calls = thread::Builder::new().name("erpl-sim-call".into()).spawn_scoped(scope, move || {
            let _hang_up = HangUp(link);
            dialog::run(link, inbox);
        });
        // A client that breaks the protocol is simply cut off, as by a real gateway.
        if calls.is_ok() {
            link.read(gateway, events).ok();
        }
    });
}

impl Link<'_> {
    fn count(&self, change: impl Fn(&mut Counters)) {
        self.system.ledger.count(self.server.number, change);
    }

    /// Sends one frame that has its length in front.
    fn send(&self, bytes: &[u8]) -> std::io::Result<()> {
        let _writing = self.writing.lock();
        self.count(|counters| counters.bytes_sent += bytes.len());
        let mut stream = self.stream;
        stream.write_all(bytes)
    }

    fn send_payload(&self, payload: &[u8]) -> std::io::Result<()> {
        let mut bytes = Vec::new();
        frame::append(&mut bytes, &[payload]);
        self.send(&bytes)
    }

    /// Answers the gateway's own frames, and passes on messages and cancels.
    fn read(&self, mut gateway: Gateway, events: Sender<Event>) -> Result<(), WireError> {
        let (mut reader, mut payload) = (BufReader::new(self.stream), Vec::new());
        let mut silent = self.system.faults.silences(Step::Hello);
        loop {
            frame::read_any(&mut reader, &mut payload)?;
            self.count(|counters| counters.bytes_received += 4 + payload.len());
            match Header::split(&payload).map(|(header, _)| header.verb()) {
                _ if silent => {}
                Ok(verb::INITIALIZE) => silent = self.system.faults.silences(Step::Gateway),
                Ok(verb::ALLOCATE) => {
                    if let Err(limit) = self.admit() {
                        self.count(|counters| counters.refused_connections += 1);
                        return Ok(self.send_payload(&server::exhausted(self.conversation, limit))?);
                    }
                }
                _ => {}
            }
            match gateway.receive(&payload)? {
                Event::Close => return Ok(()),
                _ if silent => {}
                Event::Nothing => {}
                Event::Answer(answer) => self.send_payload(&answer)?,
                event => drop(events.send(event)),
            }
        }
    }

    /// Takes a place among the open connections, or gives their limit.
    fn admit(&self) -> Result<(), usize> {
        let limit = self.system.settings.lock().max_connections.unwrap_or(usize::MAX);
        let mut admitted = self.admitted.lock();
        *admitted = *admitted
            || self.system.ledger.count_if(
                self.server.number,
                |total| total.open_connections < limit,
                |counters| counters.open_connections += 1,
            );
        if *admitted { Ok(()) } else { Err(limit) }
    }

    /// Comes before the client can learn of the end, so that its next connection never counts as one more.
    fn release(&self) {
        if std::mem::take(&mut *self.admitted.lock()) {
            self.count(|counters| counters.open_connections -= 1);
        }
    }
}
