//! The socket of one connection, and the gateway's part of the conversation on it.

use std::io::{BufReader, Write};
use std::net::TcpStream;
use std::sync::mpsc::Sender;

use crate::runtime::Monitor;
use crate::simulator::faults::ConnectStep;
use crate::simulator::{ApplicationServer, Counters, System};
use crate::wire::gateway::server::{self, Event, Gateway};
use crate::wire::gateway::{Conversation, Header, verb};
use crate::wire::{WireError, frame};

/// A connection, as shared by the thread that reads its frames and the thread that runs its calls.
pub struct Link<'a> {
    pub system: &'a System,
    pub server: &'a ApplicationServer,
    pub stream: &'a TcpStream,
    pub conversation: Conversation,
    writing: Monitor<()>,
    /// Whether this connection is counted in `open_connections`.
    admitted: Monitor<bool>,
}

impl<'a> Link<'a> {
    pub fn new(
        system: &'a System,
        server: &'a ApplicationServer,
        stream: &'a TcpStream,
        conversation: Conversation,
    ) -> Self {
        Self {
            system,
            server,
            stream,
            conversation,
            writing: Monitor::default(),
            admitted: Monitor::default(),
        }
    }

    pub fn count(&self, change: impl Fn(&mut Counters)) {
        self.system.statistics.count(self.server.number, change);
    }

    /// Sends one frame, whose length prefix is already in `bytes`.
    pub fn send(&self, bytes: &[u8]) -> std::io::Result<()> {
        let _writing = self.writing.lock();
        self.count(|counters| counters.bytes_sent += bytes.len());
        let mut stream = self.stream;
        stream.write_all(bytes)
    }

    pub fn send_payload(&self, payload: &[u8]) -> std::io::Result<()> {
        let mut bytes = Vec::new();
        frame::append(&mut bytes, &[payload]);
        self.send(&bytes)
    }

    /// Answers the gateway's own frames, and passes on messages and cancels.
    pub fn read(&self, mut gateway: Gateway, events: Sender<Event>) -> Result<(), WireError> {
        let (mut reader, mut payload) = (BufReader::new(self.stream), Vec::new());
        let mut silent = self.system.faults.silences(ConnectStep::Hello);
        loop {
            frame::read_any(&mut reader, &mut payload)?;
            self.count(|counters| counters.bytes_received += 4 + payload.len());
            match Header::split(&payload).map(|(header, _)| header.verb()) {
                _ if silent => {}
                Ok(verb::INITIALIZE) => silent = self.system.faults.silences(ConnectStep::Gateway),
                Ok(verb::ALLOCATE) => {
                    let limit = self.system.config.lock().max_connections.unwrap_or(usize::MAX);
                    if !self.admit(limit) {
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

    /// Counts this connection as open, unless `limit` others are open already. Returns whether it is admitted.
    fn admit(&self, limit: usize) -> bool {
        let mut admitted = self.admitted.lock();
        *admitted = *admitted
            || self.system.statistics.count_if(
                self.server.number,
                |total| total.open_connections < limit,
                |counters| counters.open_connections += 1,
            );
        *admitted
    }

    /// Stops counting this connection as open. Call it before the client can see the connection end, so that an
    /// immediate reconnect is never counted on top of this one.
    pub fn release(&self) {
        if std::mem::take(&mut *self.admitted.lock()) {
            self.count(|counters| counters.open_connections -= 1);
        }
    }
}
