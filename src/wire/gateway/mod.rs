//! The conversation with SAP's gateway: a hello, and then frames with an 80-byte header.

pub mod client;
pub mod server;

use super::{WireError, malformed};

const HELLO_LEN: usize = 64;
const HELLO_VERSION: u8 = 0x02;
const HELLO_CODE_PAGE: std::ops::Range<usize> = 20..24;
const HEADER_VERSION: u8 = 0x06;
pub const HEADER_LEN: usize = 80;
/// The most message bytes in one frame. SAP's SDK crashes on 32,000.
pub const PIECE_LEN: usize = 28_000;
/// The code page of Unicode little-endian systems.
pub const UTF16_LE: &[u8; 4] = b"4103";

/// The operations that a header can name.
pub mod verb {
    pub const INITIALIZE: u8 = 0x01;
    pub const ALLOCATE: u8 = 0x05;
    /// A piece of a long request that must be acknowledged, and the acknowledgement.
    pub const SEND_AND_WAIT: u8 = 0x07;
    /// A piece of a long request.
    pub const SEND_PIECE: u8 = 0x08;
    /// Ends a long request. Some kernels also use it for the later frames of a reply.
    pub const RECEIVE: u8 = 0x09;
    pub const DEALLOCATE: u8 = 0x0b;
    pub const SET_PARTNER: u8 = 0x0f;
    pub const SEND: u8 = 0xcb;
    pub const IDLE: u8 = 0xce;
    pub const CANCEL: u8 = 0xd5;
}

/// The CPI-C return code with which a partner ends the conversation.
const DEALLOCATED: u32 = 18;

/// Bits of a client's header that concern SNC.
mod snc_flag {
    /// The conversation starts with SNC's handshake.
    pub const HANDSHAKE: u8 = 0x20;
    /// The payload is an SNC frame.
    pub const FRAME: u8 = 0x08;
}

/// Offsets in a header.
mod at {
    pub const VERB: usize = 1;
    pub const FLAGS: usize = 10;
    pub const FRAME_NUMBER: usize = 12;
    pub const TRAILER_LEN: usize = 26;
    pub const RETURN_CODE: usize = 32;
    pub const SAP_CODE: usize = 36;
    pub const CONVERSATION: usize = 40;
    pub const PIECE_LEN: usize = 48;
    pub const PAYLOAD_LEN: usize = 56;
    pub const LAST: usize = 60;
    pub const CODE_PAGE: usize = 69;
    pub const SENDER: usize = 76;
    pub const INDEX: usize = 78;
}

fn is_hello(payload: &[u8]) -> bool {
    payload.len() >= HELLO_LEN && payload[0] == HELLO_VERSION
}

/// The identifiers that the server assigns to a connection, and that both sides repeat in every header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Conversation {
    pub id: [u8; 8],
    pub index: u16,
}

#[derive(Debug, Clone, Copy)]
pub struct Header([u8; HEADER_LEN]);

impl Header {
    fn new(verb: u8, conversation: Conversation) -> Self {
        Self([0; HEADER_LEN])
            .with(0, &[HEADER_VERSION, verb, 0x02, 0x00, 0xff, 0xff])
            .with(at::CONVERSATION, &conversation.id)
            .with(at::INDEX, &conversation.index.to_be_bytes())
    }

    fn with(mut self, at: usize, bytes: &[u8]) -> Self {
        self.0[at..at + bytes.len()].copy_from_slice(bytes);
        self
    }

    fn field<const N: usize>(&self, at: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[at + index])
    }

    fn number(&self, at: usize) -> u32 {
        u32::from_be_bytes(self.field(at))
    }

    /// The header of a frame, and what follows it.
    pub fn split(frame: &[u8]) -> Result<(Self, &[u8]), WireError> {
        match frame.split_first_chunk::<HEADER_LEN>() {
            Some((header, rest)) if header[0] == HEADER_VERSION => Ok((Self(*header), rest)),
            _ => malformed(format!("a frame of {} bytes has no gateway header", frame.len())),
        }
    }

    pub fn verb(&self) -> u8 {
        self.0[at::VERB]
    }

    pub fn starts_snc(&self) -> bool {
        self.0[at::FLAGS] & snc_flag::HANDSHAKE != 0
    }

    fn return_code(&self) -> u32 {
        self.number(at::RETURN_CODE)
    }

    fn sap_code(&self) -> u32 {
        self.number(at::SAP_CODE)
    }

    pub fn conversation(&self) -> Conversation {
        Conversation { id: self.field(at::CONVERSATION), index: u16::from_be_bytes(self.field(at::INDEX)) }
    }
}
