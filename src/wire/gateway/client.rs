//! The frames that a client sends, and how it reads a reply out of the server's.

use std::borrow::Cow;
use std::io::{Read, Write};

use super::{
    Conversation, HEADER_LEN, HELLO_CODE_PAGE, HELLO_LEN, HELLO_VERSION, Header, PIECE_LEN, at, is_hello,
    snc_flag, verb,
};
use crate::wire::record::Source;
use crate::wire::snc::Channel;
use crate::wire::text::put_ascii;
use crate::wire::{WireError, frame, malformed};

/// Every so many pieces of a long request, the client waits for the gateway.
const PIECES_PER_ACKNOWLEDGEMENT: usize = 22;
const BUFFER_SIZE: [u8; 4] = [0, 0, 0x85, 0];

/// How a client introduces itself. SAP shows these in its monitors.
#[derive(Debug, Clone)]
pub struct Identity {
    pub address: std::net::IpAddr,
    pub host: String,
    pub program: String,
    pub os_user: String,
}

/// The application server that the gateway is to reach.
#[derive(Debug, Clone, Copy)]
pub struct Partner<'a> {
    pub host: &'a str,
    /// The dispatcher's service, such as `sapdp00`.
    pub service: &'a str,
    pub uses_snc: bool,
}

fn header(verb: u8, conversation: Conversation) -> Header {
    Header::new(verb, conversation).with(at::SENDER, &[0xff, 0xff])
}

fn hello(me: &Identity) -> [u8; HELLO_LEN] {
    let mut out = [0; HELLO_LEN];
    out[..2].copy_from_slice(&[HELLO_VERSION, 0x03]);
    if let std::net::IpAddr::V4(address) = me.address {
        out[2..6].copy_from_slice(&address.octets());
    }
    put_ascii(&mut out[10..19], &me.program, 0);
    out[HELLO_CODE_PAGE].copy_from_slice(b"1100");
    out[29] = 0x06;
    put_ascii(&mut out[30..38], &me.host, b' ');
    put_ascii(&mut out[38..46], &me.program, b' ');
    out[46..54].fill(b' ');
    out[54..58].copy_from_slice(&[0x06, 0xcb, 0xff, 0xff]);
    out
}

/// Exchanges hellos. Returns the gateway's code page.
pub fn greet(stream: &mut (impl Read + Write), me: &Identity) -> Result<[u8; 4], WireError> {
    frame::write(stream, &hello(me))?;
    let mut answer = Vec::new();
    frame::read(stream, &mut answer)?;
    if !is_hello(&answer) {
        return malformed(format!("the answer to the hello is no gateway's{}", quoted(&answer)));
    }
    Ok(std::array::from_fn(|digit| answer[HELLO_CODE_PAGE][digit]))
}

/// The readable words of an error frame, which gateways fill with NUL-separated text.
pub fn quoted(payload: &[u8]) -> String {
    let words: Vec<_> = payload
        .split(|byte| !(0x20..0x7f).contains(byte))
        .filter(|run| run.len() > 5)
        .take(4)
        .map(|run| String::from_utf8_lossy(&run[..run.len().min(200)]))
        .collect();
    if words.is_empty() { String::new() } else { format!(" ({})", words.join("; ")) }
}

fn expect(stream: &mut (impl Read + Write), verb: u8) -> Result<Header, WireError> {
    let mut payload = Vec::new();
    let header = loop {
        frame::read(stream, &mut payload)?;
        match Header::split(&payload)?.0 {
            header if header.verb() == verb::IDLE && header.return_code() == 0 => {}
            header => break header,
        }
    };
    if header.return_code() != 0 {
        return Err(ended(&header, &payload[HEADER_LEN..]));
    }
    if header.verb() != verb {
        return malformed(format!("the gateway answered step {verb:#04x} with {:#04x}", header.verb()));
    }
    Ok(header)
}

fn ended(header: &Header, payload: &[u8]) -> WireError {
    let text = format!(
        "the gateway ended the conversation with CPI-C code {} and SAP code {}{}",
        header.return_code(),
        header.sap_code(),
        quoted(payload)
    );
    std::io::Error::new(std::io::ErrorKind::ConnectionAborted, text).into()
}

/// Asks the gateway for a conversation with an application server. `nonce` is any unique value.
pub fn allocate(
    stream: &mut (impl Read + Write),
    me: &Identity,
    partner: Partner<'_>,
    nonce: u128,
) -> Result<Conversation, WireError> {
    let mut start = Header::new(verb::INITIALIZE, Conversation { id: [b' '; 8], index: 0xffff })
        .with(at::FLAGS, &[if partner.uses_snc { 0x01 | snc_flag::HANDSHAKE } else { 0x01 }])
        .with(16, &[0xc0])
        .with(21, &[0x04])
        .with(at::TRAILER_LEN, &373u16.to_be_bytes())
        .with(30, &[0x05])
        .with(48, b"NWRFC   ")
        .with(72, &[0x49, 0x01]);
    put_ascii(&mut start.0[56..64], partner.host, b' ');
    put_ascii(&mut start.0[64..72], partner.service, b' ');
    let mut block = [0; 373];
    put_ascii(&mut block[..32], "NWRFC", b' ');
    block[32..38].copy_from_slice(b"\x01\x01CPIC");
    put_ascii(&mut block[42..74], &format!("{nonce:032X}"), 0);
    block[74..87].copy_from_slice(&[0, 0, 0, 1, 0xff, 0xff, 0xff, 0xfe, 0xff, 0xff, 0xff, 0xfe, 2]);
    put_ascii(&mut block[105..232], partner.host, 0);
    put_ascii(&mut block[249..261], &me.os_user, b' ');
    put_ascii(&mut block[309..372], partner.service, 0);
    frame::write(stream, &[&start.0[..], &block].concat())?;
    let conversation = expect(stream, verb::INITIALIZE)?.conversation();

    let mut name = header(verb::SET_PARTNER, conversation)
        .with(at::FLAGS, &[0x01])
        .with(at::TRAILER_LEN, &144u16.to_be_bytes())
        .with(30, &[0x04])
        .with(56, &(partner.host.len().min(128) as u32).to_be_bytes());
    put_ascii(&mut name.0[48..56], partner.host, b' ');
    let mut block = [0; 144];
    put_ascii(&mut block[..128], partner.host, b' ');
    let mut out = Vec::new();
    frame::append(&mut out, &[&name.0, &block]);
    frame::append(&mut out, &[&header(verb::ALLOCATE, conversation).with(30, &[0x01]).0]);
    stream.write_all(&out)?;
    expect(stream, verb::ALLOCATE)?;
    Ok(conversation)
}

/// Appends a whole message as one frame.
fn append_short(out: &mut Vec<u8>, header: Header, payload: &[u8]) {
    let header = header.with(at::TRAILER_LEN, &[0, 8]).with(30, &[0x05, 0x0c]);
    frame::append(out, &[&header.0, payload, &(payload.len() as u32).to_be_bytes(), &BUFFER_SIZE]);
}

/// Sends SNC's first frame, and returns the server's answer.
pub fn start_snc(
    stream: &mut (impl Read + Write),
    conversation: Conversation,
    init: &[u8],
) -> Result<Vec<u8>, WireError> {
    let header = header(verb::SEND, conversation)
        .with(at::FLAGS, &[snc_flag::HANDSHAKE | snc_flag::FRAME])
        .with(at::PIECE_LEN, &BUFFER_SIZE);
    let mut out = Vec::new();
    append_short(&mut out, header, init);
    stream.write_all(&out)?;
    let (mut incoming, mut answer) = (Incoming::new(stream, frame::MAX_FRAME), Vec::new());
    while let bytes @ [_, ..] = incoming.available()? {
        let length = bytes.len();
        answer.extend_from_slice(bytes);
        incoming.consume(length);
    }
    Ok(answer)
}

pub fn send(
    stream: &mut (impl Read + Write),
    conversation: Conversation,
    mut snc: Option<&mut Channel>,
    message: &[u8],
) -> Result<(), WireError> {
    let uses_snc = snc.is_some();
    let flags = [if uses_snc { snc_flag::FRAME } else { 0 }];
    let mut protected = |piece| match &mut snc {
        Some(snc) => snc.protect(piece).map(Cow::Owned),
        None => Ok(Cow::Borrowed(piece)),
    };
    let mut out = Vec::with_capacity(message.len() + 256);
    if message.len() <= PIECE_LEN {
        append_short(
            &mut out,
            header(verb::SEND, conversation).with(at::FLAGS, &flags),
            &protected(message)?,
        );
        return Ok(stream.write_all(&out)?);
    }
    let sized =
        |verb, length: usize| header(verb, conversation).with(at::PIECE_LEN, &(length as u32).to_be_bytes());
    for (number, piece) in (1..).zip(message.chunks(PIECE_LEN)) {
        let wait = number % PIECES_PER_ACKNOWLEDGEMENT == 0;
        let verb = if wait { verb::SEND_AND_WAIT } else { verb::SEND_PIECE };
        let piece = protected(piece)?;
        let header = sized(verb, piece.len()).with(at::FLAGS, &flags).with(30, &[wait.into()]);
        frame::append(&mut out, &[&header.0, &piece]);
        if wait {
            stream.write_all(&std::mem::take(&mut out))?;
            expect(stream, verb::SEND_AND_WAIT)?;
        }
    }
    let room = if uses_snc { u32::from_be_bytes(BUFFER_SIZE) as usize } else { PIECE_LEN };
    frame::append(&mut out, &[&sized(verb::RECEIVE, room).with(30, &[0x01]).0]);
    Ok(stream.write_all(&out)?)
}

/// Asks the server to stop the running call.
pub fn cancel(stream: &mut impl Write, conversation: Conversation) -> std::io::Result<()> {
    frame::write(stream, &header(verb::CANCEL, conversation).with(16, &[0x08]).with(30, &[0x01]).0)
}

pub fn deallocate(stream: &mut impl Write, conversation: Conversation) -> std::io::Result<()> {
    frame::write(stream, &header(verb::DEALLOCATE, conversation).0)
}

/// One reply, read frame by frame as its bytes are needed.
pub struct Incoming<'a, S> {
    stream: &'a mut S,
    snc: Option<&'a mut Channel>,
    frame: Vec<u8>,
    position: usize,
    last: Option<Header>,
    received: usize,
    limit: usize,
}

impl<'a, S: Read + Write> Incoming<'a, S> {
    /// A reply of more than `limit` bytes is refused.
    pub fn new(stream: &'a mut S, limit: usize) -> Self {
        Self { stream, snc: None, frame: Vec::new(), position: 0, last: None, received: 0, limit }
    }

    pub fn protected_by(self, snc: Option<&'a mut Channel>) -> Self {
        Self { snc, ..self }
    }

    fn next_frame(&mut self) -> Result<(), WireError> {
        frame::read(self.stream, &mut self.frame)?;
        let (header, payload) = Header::split(&self.frame)?;
        self.position = HEADER_LEN;
        self.received += self.frame.len() + 4;
        if self.received > self.limit {
            return Err(WireError::TooLong(self.limit));
        }
        match header.return_code() {
            0 if header.verb() == verb::IDLE => self.position = self.frame.len(),
            0 if header.number(at::PAYLOAD_LEN) as usize != payload.len() => {
                let claimed = header.number(at::PAYLOAD_LEN);
                return malformed(format!("a frame claims {claimed} bytes and holds {}", payload.len()));
            }
            0 if header.number(at::LAST) == 1 => self.last = Some(header),
            0 => {}
            super::DEALLOCATED if !payload.is_empty() => self.last = Some(header),
            _ => return Err(ended(&header, payload)),
        }
        if let Some(snc) = self.snc.as_mut().filter(|_| self.position < self.frame.len()) {
            (self.frame, self.position) = (snc.unprotect(payload)?, 0);
        }
        Ok(())
    }

    /// Reads to the end of the reply. Returns its size on the wire, and whether the conversation goes on.
    pub fn finish(mut self) -> Result<(usize, bool), WireError> {
        loop {
            match self.last {
                Some(header) => return Ok((self.received, header.return_code() == 0)),
                None => self.next_frame()?,
            }
        }
    }
}

impl<S: Read + Write> Source for Incoming<'_, S> {
    fn available(&mut self) -> Result<&[u8], WireError> {
        while self.position == self.frame.len() && self.last.is_none() {
            self.next_frame()?;
        }
        Ok(&self.frame[self.position..])
    }

    fn consume(&mut self, bytes: usize) {
        self.position += bytes;
    }
}
