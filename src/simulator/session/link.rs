//! What the two threads of one connection share, and how a reply is framed on it.

use std::io::Write;

use super::stream::Stream;
use crate::runtime::Monitor;
use crate::simulator::users::{Proof, covers};
use crate::simulator::{ApplicationServer, Counters, System};
use crate::wire::gateway::{Conversation, PIECE_LEN, server};
use crate::wire::snc::Channel;
use crate::wire::{WireError, frame, websocket};

#[derive(Clone, Copy)]
pub enum Carrier<'a> {
    Gateway(Conversation),
    /// `allowed` is the allow-list of functions, if there is one.
    WebSocket {
        allowed: Option<&'a [String]>,
    },
}

/// What a real system allows over WebSocket RFC without an entry in the allow-list.
const ALWAYS_ALLOWED: [&str; 4] = ["RFCPING", "RFC_PING", "RFC_SYSTEM_INFO", "RFC_GET_FUNCTION_INTERFACE"];

pub struct Link<'a> {
    pub system: &'a System,
    pub server: &'a ApplicationServer,
    pub stream: Stream<'a>,
    pub carrier: Carrier<'a>,
    pub snc: Monitor<Option<Channel>>,
    pub proof: Monitor<Option<Proof>>,
    /// Whether this connection is counted in `open_connections`.
    admitted: Monitor<bool>,
}

impl<'a> Link<'a> {
    pub fn new(
        system: &'a System,
        server: &'a ApplicationServer,
        stream: Stream<'a>,
        carrier: Carrier<'a>,
    ) -> Self {
        Self {
            system,
            server,
            stream,
            carrier,
            snc: Monitor::default(),
            proof: Monitor::default(),
            admitted: Monitor::default(),
        }
    }

    pub fn allows(&self, function: &str) -> bool {
        match self.carrier {
            Carrier::WebSocket { allowed: Some(allowed) } => {
                ALWAYS_ALLOWED.contains(&function) || covers(allowed, function)
            }
            _ => true,
        }
    }

    pub fn count(&self, change: impl Fn(&mut Counters)) {
        self.system.statistics.count(self.server.number, change);
    }

    /// Sends one whole frame.
    pub fn send(&self, bytes: &[u8]) -> std::io::Result<()> {
        self.count(|counters| counters.bytes_sent += bytes.len());
        (&self.stream).write_all(bytes)
    }

    pub fn send_payload(&self, payload: &[u8]) -> std::io::Result<()> {
        let mut bytes = Vec::new();
        frame::append(&mut bytes, &[payload]);
        self.send(&bytes)
    }

    /// With `ends`, the last frame ends the conversation.
    pub fn reply_frames<'m>(
        &self,
        message: &'m [u8],
        ends: bool,
    ) -> Result<Box<dyn Iterator<Item = Vec<u8>> + 'm>, WireError> {
        Ok(match (self.carrier, &mut *self.snc.lock()) {
            (Carrier::WebSocket { .. }, _) => Box::new(websocket::reply_frames(message, ends)),
            (Carrier::Gateway(conversation), None) => {
                Box::new(server::reply_frames(conversation, message, ends))
            }
            (Carrier::Gateway(conversation), Some(snc)) => {
                let pieces: Result<Vec<_>, _> =
                    message.chunks(PIECE_LEN).map(|piece| snc.protect(piece)).collect();
                Box::new(server::frames_of_pieces(conversation, pieces?.into_iter(), ends))
            }
        })
    }

    /// Counts this connection as open. Fails with the system's limit, if so many others are open already.
    pub fn admit(&self) -> Result<(), usize> {
        let limit = self.system.config.lock().max_connections.unwrap_or(usize::MAX);
        let mut admitted = self.admitted.lock();
        *admitted = *admitted
            || self.system.statistics.count_if(
                self.server.number,
                |total| total.open_connections < limit,
                |counters| counters.open_connections += 1,
            );
        if !*admitted {
            self.count(|counters| counters.refused_connections += 1);
        }
        admitted.then_some(()).ok_or(limit)
    }

    /// Stops counting this connection as open. Call it before the client can see the connection end, so that an
    /// immediate reconnect is never counted on top of this one.
    pub fn release(&self) {
        if std::mem::take(&mut *self.admitted.lock()) {
            self.count(|counters| counters.open_connections -= 1);
        }
    }
}
