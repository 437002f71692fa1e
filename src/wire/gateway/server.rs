//! The frames that a gateway sends, and how it reads the client's.

use super::{Conversation, DEALLOCATED, HELLO_CODE_PAGE, Header, PIECE_LEN, UTF16_LE, at, is_hello, verb};
use crate::wire::request::MAX_REQUEST;
use crate::wire::snc::Channel;
use crate::wire::{WireError, frame, malformed};

/// What a frame from the client asks of the server.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    Nothing,
    /// Send this payload as one frame.
    Answer(Vec<u8>),
    /// A whole logon or call has arrived.
    Message(Vec<u8>),
    Cancel,
    Close,
}

/// The server's side of one connection.
pub struct Gateway {
    conversation: Conversation,
    greeted: bool,
    pieces: Vec<u8>,
}

impl Gateway {
    pub fn new(number: u32) -> Self {
        let mut id = [0; 8];
        id.copy_from_slice(format!("{:08}", 10_000_000 + number % 90_000_000).as_bytes());
        Self { conversation: Conversation { id, index: 1 }, greeted: false, pieces: Vec::new() }
    }

    pub fn conversation(&self) -> Conversation {
        self.conversation
    }

    /// Takes the payload of the client's next frame.
    pub fn receive(&mut self, payload: &[u8], snc: Option<&mut Channel>) -> Result<Event, WireError> {
        match payload {
            frame::PING => return Ok(Event::Answer(frame::PONG.to_vec())),
            frame::PONG => return Ok(Event::Nothing),
            _ if !self.greeted => return self.greet(payload),
            _ => {}
        }
        let (header, body) = Header::split(payload)?;
        let answer = |header: Header| Ok(Event::Answer(header.0.to_vec()));
        let plain = Header::new(header.verb(), self.conversation).with(21, &[0x02]).with(30, &[0x01]);
        match header.verb() {
            verb::INITIALIZE => answer(
                header
                    .with(21, &[0x06])
                    .with(at::CONVERSATION, &self.conversation.id)
                    .with(at::SENDER, &[0, 0])
                    .with(at::INDEX, &self.conversation.index.to_be_bytes()),
            ),
            verb::SET_PARTNER | verb::IDLE => Ok(Event::Nothing),
            verb::ALLOCATE => answer(plain.with(16, &[0x01]).with(at::CODE_PAGE, UTF16_LE)),
            verb::SEND_PIECE => self.keep(body, snc).map(|()| Event::Nothing),
            verb::SEND_AND_WAIT => self.keep(body, snc).and_then(|()| answer(plain)),
            verb::RECEIVE | verb::SEND => {
                let trailer = u16::from_be_bytes(header.field(at::TRAILER_LEN));
                self.keep(&body[..body.len().saturating_sub(trailer.into())], snc)?;
                Ok(Event::Message(std::mem::take(&mut self.pieces)))
            }
            verb::CANCEL => Ok(Event::Cancel),
            verb::DEALLOCATE => Ok(Event::Close),
            other => malformed(format!("the verb {other:#04x} is unknown")),
        }
    }

    fn greet(&mut self, hello: &[u8]) -> Result<Event, WireError> {
        if !is_hello(hello) {
            return malformed("the first frame is no hello");
        }
        self.greeted = true;
        let mut answer = hello.to_vec();
        answer[HELLO_CODE_PAGE].copy_from_slice(UTF16_LE);
        answer[29] = 0x0f;
        answer[55] = 0xfb;
        Ok(Event::Answer(answer))
    }

    fn keep(&mut self, piece: &[u8], snc: Option<&mut Channel>) -> Result<(), WireError> {
        if self.pieces.len() + piece.len() > MAX_REQUEST {
            return malformed(format!("the request exceeds {MAX_REQUEST} bytes"));
        }
        match snc {
            Some(snc) if !piece.is_empty() => self.pieces.extend(snc.unprotect(piece)?),
            _ => self.pieces.extend_from_slice(piece),
        }
        Ok(())
    }
}

/// The frames of a reply, each with its length in front. With `ends`, the last one ends the conversation.
pub fn reply_frames(conversation: Conversation, message: &[u8], ends: bool) -> impl Iterator<Item = Vec<u8>> {
    frames_of_pieces(conversation, message.chunks(PIECE_LEN), ends)
}

/// As [`reply_frames`], for a reply that is cut into pieces already.
pub fn frames_of_pieces(
    conversation: Conversation,
    pieces: impl ExactSizeIterator<Item = impl AsRef<[u8]>>,
    ends: bool,
) -> impl Iterator<Item = Vec<u8>> {
    let count = pieces.len();
    (1..).zip(pieces).map(move |(number, piece): (usize, _)| {
        let piece = piece.as_ref();
        let header = Header::new(verb::SEND, conversation)
            .with(at::FRAME_NUMBER, &(number as u16).to_be_bytes())
            .with(16, &[0x01, 0xff, 0xff, 0xff, 0xff, 0x02, 0, 0, 0, 1])
            .with(30, &[0x01, 0x08])
            .with(at::PIECE_LEN, &[(PIECE_LEN as u32).to_be_bytes(), 2u32.to_be_bytes()].concat())
            .with(at::PAYLOAD_LEN, &(piece.len() as u32).to_be_bytes())
            .with(at::CODE_PAGE, UTF16_LE);
        let header = match (number == count, ends) {
            (false, _) => header,
            (true, true) => header.with(at::RETURN_CODE, &DEALLOCATED.to_be_bytes()),
            (true, false) => {
                header.with(at::TRAILER_LEN, &[0, 8]).with(30, &[0x05, 0x0c]).with(at::LAST, &[0, 0, 0, 1])
            }
        };
        let mut out = Vec::with_capacity(4 + header.0.len() + piece.len());
        frame::append(&mut out, &[&header.0, piece]);
        out
    })
}

/// The payload of the frame that confirms a cancel, and ends the conversation.
pub fn cancelled(conversation: Conversation) -> Vec<u8> {
    let header = Header::new(verb::SEND, conversation).with(16, &[0x08]).with(21, &[0x02]).with(30, &[0x01]);
    header.with(at::RETURN_CODE, &DEALLOCATED.to_be_bytes()).0.to_vec()
}

/// The payload of the frame that answers ALLOCATE when the gateway has no conversation left.
pub fn exhausted(conversation: Conversation, limit: usize) -> Vec<u8> {
    const ALLOCATE_FAILURE: u32 = 1;
    const NO_CONVERSATION_LEFT: u32 = 466;
    let header = Header::new(verb::ALLOCATE, conversation)
        .with(at::RETURN_CODE, &ALLOCATE_FAILURE.to_be_bytes())
        .with(at::SAP_CODE, &NO_CONVERSATION_LEFT.to_be_bytes());
    [&header.0, format!("*ERR*\x001\0max no of {limit} conversations exceeded\0*ERR*\0").as_bytes()].concat()
}
