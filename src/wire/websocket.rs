//! WebSocket RFC: an HTTP upgrade, and then binary messages that hold the records and nothing else.
//!
//! A long request or reply is cut into several messages, anywhere. Only the end record marks the last one.

use std::io::{self, Read, Write};

use bytes::{Buf, Bytes};
use tungstenite::handshake::client::generate_key;
use tungstenite::handshake::derive_accept_key;
pub use tungstenite::protocol::Role;
use tungstenite::protocol::frame::Frame;
use tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tungstenite::protocol::{CloseFrame, WebSocketConfig};
use tungstenite::{Error, Message};

use super::gateway::PIECE_LEN;
use super::http::{self, Head};
use super::record::{self, Source};
use super::request::MAX_REQUEST;
use super::{Malformed, WireError, malformed};

pub const PATH: &str = "/sap/bc/rfc";
pub const SWITCHING_PROTOCOLS: u16 = 101;
/// A connection on which more are waiting is given up.
const MOST_IDLE_PINGS: usize = 64;

/// What both sides say in the upgrade.
const HEADERS: [(&str, &str); 7] = [
    ("upgrade", "websocket"),
    ("connection", "Upgrade"),
    ("sec-websocket-protocol", "rfc.sap.com"),
    ("sap-rfc-options", "rfc-delta=off"),
    ("sap-rfc-subtype", "sync"),
    ("sap-rfcpro-suppvers", "5-5"),
    ("sap-rfcser-suppvers", "2-3"),
];
const NORMAL_CLOSE: CloseFrame =
    CloseFrame { code: CloseCode::Normal, reason: tungstenite::Utf8Bytes::from_static("") };

/// Asks the server to switch to WebSocket RFC, and returns the status of its answer.
pub fn upgrade(
    stream: &mut (impl Read + Write),
    authority: &str,
    client: &str,
    language: &str,
) -> Result<u16, WireError> {
    let key = generate_key();
    let own = [
        ("host", authority),
        ("user-agent", concat!("erpl/", env!("CARGO_PKG_VERSION"))),
        ("sec-websocket-version", "13"),
        ("sec-websocket-key", &key),
        ("sap-client", client),
    ];
    // The logon names the language too, and can name those whose key is not ASCII.
    let language = language.is_ascii().then_some(("sap-language", language));
    let headers = own.into_iter().chain(language).chain(HEADERS);
    stream.write_all(&http::encode(&format!("GET {PATH}?sap-apc-stateful=true HTTP/1.1"), headers))?;
    stream.flush()?;
    let answer = Head::read_response(stream)?;
    if answer.status == SWITCHING_PROTOCOLS
        && answer.header("sec-websocket-accept") != Some(&derive_accept_key(key.as_bytes()))
    {
        return malformed("the server has switched to another protocol than WebSocket");
    }
    Ok(answer.status)
}

/// The answer that accepts an upgrade. `None` for any other request.
pub fn accept(request: &Head) -> Option<Vec<u8>> {
    let key = request.header("sec-websocket-key").filter(|_| request.path.split('?').next() == Some(PATH))?;
    let proof = derive_accept_key(key.as_bytes());
    Some(http::encode(
        "HTTP/1.1 101 Switching Protocols",
        HEADERS.into_iter().chain([("sec-websocket-accept", &*proof)]),
    ))
}

/// A server's frames of a reply. With `ends`, one more closes the connection.
pub fn reply_frames(message: &[u8], ends: bool) -> impl Iterator<Item = Vec<u8>> {
    let pieces =
        message.chunks(PIECE_LEN).map(|it| Frame::message(it.to_vec(), OpCode::Data(Data::Binary), true));
    pieces.chain(ends.then(|| Frame::close(Some(NORMAL_CLOSE)))).map(|frame| {
        let mut out = Vec::with_capacity(frame.len());
        frame.format(&mut out).expect("a Vec takes all bytes");
        out
    })
}

fn wire_error(error: Error) -> WireError {
    use tungstenite::error::{CapacityError, ProtocolError};
    match error {
        Error::Io(error) => error.into(),
        Error::ConnectionClosed
        | Error::AlreadyClosed
        | Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => {
            io::Error::from(io::ErrorKind::UnexpectedEof).into()
        }
        Error::Capacity(CapacityError::MessageTooLong { max_size, .. }) => WireError::TooLong(max_size),
        error => Malformed(error.to_string()).into(),
    }
}

/// Either end of a connection, after the upgrade.
pub struct WebSocket<S>(tungstenite::WebSocket<S>);

impl<S: Read + Write> WebSocket<S> {
    pub fn new(stream: S, role: Role) -> Self {
        // The buffer is cleared before each read, and TLS gives at most 16 KiB at a time.
        let config = WebSocketConfig::default().read_buffer_size(32 << 10);
        Self(tungstenite::WebSocket::from_raw_socket(stream, role, Some(config)))
    }

    pub fn stream(&mut self) -> &mut S {
        self.0.get_mut()
    }

    pub fn send(&mut self, message: &[u8]) -> Result<(), WireError> {
        for piece in message.chunks(PIECE_LEN) {
            self.0.write(Message::binary(piece.to_vec())).map_err(wire_error)?;
        }
        self.0.flush().map_err(wire_error)
    }

    /// Answers pings on the way.
    fn next_piece(&mut self, limit: usize) -> Result<Bytes, WireError> {
        self.0.set_config(|config| {
            (config.max_frame_size, config.max_message_size) = (Some(limit), Some(limit))
        });
        loop {
            match self.0.read().map_err(wire_error)? {
                Message::Binary(piece) => return Ok(piece),
                Message::Text(_) => return malformed("a WebSocket message holds text, and no records"),
                Message::Close(frame) => {
                    // Sends the echo that the protocol demands.
                    self.0.flush().ok();
                    let why = frame.map(|frame| format!(" with {frame}")).unwrap_or_default();
                    let text = format!("the other side closed the WebSocket{why}");
                    return Err(io::Error::new(io::ErrorKind::ConnectionAborted, text).into());
                }
                Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => {}
            }
        }
    }

    /// A reply of more than `limit` bytes is refused.
    pub fn receive_reply(&mut self, limit: usize) -> Incoming<'_, S> {
        Incoming { socket: self, piece: Bytes::new(), received: 0, limit }
    }

    /// A whole logon or call.
    pub fn receive_request(&mut self) -> Result<Vec<u8>, WireError> {
        let (mut message, mut checked) = (Vec::new(), 0);
        while !record::skip_whole(&message, &mut checked) {
            message.extend_from_slice(&self.next_piece(MAX_REQUEST - message.len())?);
        }
        Ok(message)
    }

    /// Whether the connection is open, and the peer has sent nothing but pings. The stream must not block.
    pub fn is_idle(&mut self) -> bool {
        let is_ping = |read: &_| matches!(read, Ok(Message::Ping(_) | Message::Pong(_)));
        let other =
            std::iter::repeat_with(|| self.0.read()).take(MOST_IDLE_PINGS).find(|read| !is_ping(read));
        matches!(other, Some(Err(Error::Io(error))) if error.kind() == io::ErrorKind::WouldBlock)
    }

    /// Does not wait for the peer's echo.
    pub fn close(&mut self) {
        self.0.close(Some(NORMAL_CLOSE)).ok();
    }
}

/// One reply, read message by message as its bytes are needed.
pub struct Incoming<'a, S> {
    socket: &'a mut WebSocket<S>,
    piece: Bytes,
    received: usize,
    limit: usize,
}

impl<S> Incoming<'_, S> {
    /// Call this after the end record. Returns the reply's size.
    pub fn finish(self) -> Result<usize, WireError> {
        if self.piece.is_empty() { Ok(self.received) } else { malformed("bytes follow the end of the reply") }
    }
}

impl<S: Read + Write> Source for Incoming<'_, S> {
    fn available(&mut self) -> Result<&[u8], WireError> {
        while self.piece.is_empty() {
            self.piece = self.socket.next_piece(self.limit)?;
            self.received += self.piece.len();
            if self.received > self.limit {
                return Err(WireError::TooLong(self.limit));
            }
        }
        Ok(&self.piece)
    }

    fn consume(&mut self, bytes: usize) {
        self.piece.advance(bytes);
    }
}
