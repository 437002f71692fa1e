//! Secure Network Communications (SNC): the frames that carry GSS-API tokens inside a gateway's frames.
//!
//! One round trip makes a security context. After it, each piece of a message is protected by itself.

use super::{WireError, malformed};

const EYE_CATCHER: &[u8; 8] = b"SNCFRAME";
const HEADER_LEN: usize = 24;
const VERSION: u8 = 6;
const KERBEROS: u16 = 2;
const ADAPTER: &[u8] = b"Internal SNC-Adapter (Rev 1.0) to Kerberos 5/GSS-API v2";

mod kind {
    pub const INIT: u8 = 2;
    pub const ACCEPT: u8 = 4;
    pub const ACCEPT_FAILED: u8 = 6;
    pub const OPEN: u8 = 7;
    pub const SIGNED: u8 = 8;
    pub const SEALED: u8 = 9;
    pub const REJECTED: u8 = 12;
    pub const ERROR: u8 = 13;
}

/// The quality of protection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Both sides have proved who they are, and messages travel as they are.
    Open = 1,
    Signed = 2,
    /// Encrypted and signed.
    Sealed = 3,
}

impl Level {
    /// SAP's numbers 8 and 9 stand for a system's default and its highest level.
    pub fn of_number(number: u16) -> Self {
        match number {
            0 | 1 => Self::Open,
            2 => Self::Signed,
            _ => Self::Sealed,
        }
    }

    /// The level to use, the highest possible and the lowest acceptable.
    fn flags(self) -> u16 {
        (self as u16) << 5 | (Self::Sealed as u16) << 3 | (self as u16) << 1
    }

    /// The flags are not protected, so they can raise a level and never lower it.
    fn raised_by(self, flags: u16) -> Self {
        self.max(Self::of_number(flags >> 5 & 3)).max(Self::of_number(flags >> 1 & 3))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Open => "unprotected",
            Self::Signed => "only signed",
            Self::Sealed => "encrypted",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Frame<'a> {
    pub kind: u8,
    pub flags: u16,
    pub extension: &'a [u8],
    pub token: &'a [u8],
    pub data: &'a [u8],
}

impl<'a> Frame<'a> {
    pub fn encode(&self) -> Vec<u8> {
        [
            &EYE_CATCHER[..],
            &[self.kind, VERSION],
            &((HEADER_LEN + self.extension.len()) as u16).to_be_bytes(),
            &(self.token.len() as u32).to_be_bytes(),
            &(self.data.len() as u32).to_be_bytes(),
            &KERBEROS.to_be_bytes(),
            &self.flags.to_be_bytes(),
            self.extension,
            self.token,
            self.data,
        ]
        .concat()
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Self, WireError> {
        let Some((header, rest)) =
            bytes.split_first_chunk::<HEADER_LEN>().filter(|_| bytes.starts_with(EYE_CATCHER))
        else {
            return Err(WireError::Insecure("a message came without SNC's protection".into()));
        };
        let number =
            |at: std::ops::Range<usize>| header[at].iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        let frame = || {
            let (extension, rest) = rest.split_at_checked(number(10..12).checked_sub(HEADER_LEN)?)?;
            let (token, data) = rest.split_at_checked(number(12..16))?;
            let flags = number(22..24) as u16;
            (data.len() == number(16..20)).then_some(Self { kind: header[8], flags, extension, token, data })
        };
        frame().map_or_else(|| malformed("the lengths in an SNC frame do not add up"), Ok)
    }
}

/// A client's first frame. `partner` is the server's name as GSS-API exports it.
pub fn init(level: Level, partner: &[u8], token: &[u8]) -> Vec<u8> {
    let length = (2 + partner.len()) as u16;
    let extension =
        [&1u32.to_be_bytes()[..], &length.to_be_bytes(), &KERBEROS.to_be_bytes(), partner].concat();
    Frame { kind: kind::INIT, flags: level.flags(), extension: &extension, token, data: ADAPTER }.encode()
}

/// The client's token, and the level of the conversation with a server that demands `least`.
pub fn read_init(bytes: &[u8], least: Level) -> Result<(&[u8], Level), WireError> {
    match Frame::decode(bytes)? {
        Frame { kind: kind::INIT, token, flags, .. } => Ok((token, least.raised_by(flags))),
        _ => malformed("the first SNC frame does not start a context"),
    }
}

pub fn accept(level: Level, token: &[u8]) -> Vec<u8> {
    Frame { kind: kind::ACCEPT, flags: level.flags(), token, ..Frame::default() }.encode()
}

pub fn reject(reason: &str) -> Vec<u8> {
    Frame { kind: kind::REJECTED, data: reason.as_bytes(), ..Frame::default() }.encode()
}

/// What a server says to a client's first frame.
#[derive(Debug, PartialEq, Eq)]
pub enum Answer<'a> {
    Accepted {
        token: &'a [u8],
        level: Level,
    },
    /// Holds the server's words, if it has any.
    Refused(&'a [u8]),
}

impl<'a> Answer<'a> {
    pub fn decode(bytes: &'a [u8], asked: Level) -> Result<Self, WireError> {
        if !bytes.starts_with(EYE_CATCHER) {
            return Ok(Self::Refused(bytes));
        }
        let Frame { kind, flags, token, data, .. } = Frame::decode(bytes)?;
        let highest = flags >> 3 & 3;
        match kind {
            kind::ACCEPT if highest != 0 && Level::of_number(highest) < asked => Err(WireError::Insecure(
                format!("the server offers SNC up to level {highest}, and snc_qop asks for {}", asked as u8),
            )),
            kind::ACCEPT => Ok(Self::Accepted { token, level: asked.raised_by(flags) }),
            kind::ACCEPT_FAILED | kind::REJECTED | kind::ERROR => Ok(Self::Refused(data)),
            _ => malformed(format!("an SNC frame of type {kind} answers the first one")),
        }
    }
}

/// An established GSS-API context. It refuses a token that is changed, repeated or out of order.
pub trait Context: Send {
    fn seal(&mut self, data: &[u8]) -> Result<Vec<u8>, WireError>;
    /// The data, and whether it was encrypted.
    fn unseal(&mut self, token: &[u8]) -> Result<(Vec<u8>, bool), WireError>;
    fn sign(&mut self, data: &[u8]) -> Result<Vec<u8>, WireError>;
    fn verify(&mut self, data: &[u8], token: &[u8]) -> Result<(), WireError>;
}

/// Protects the pieces of one conversation at the agreed level.
pub struct Channel {
    pub level: Level,
    pub context: Box<dyn Context>,
}

impl Channel {
    pub fn protect(&mut self, piece: &[u8]) -> Result<Vec<u8>, WireError> {
        let (kind, token, data) = match self.level {
            Level::Open => (kind::OPEN, Vec::new(), piece),
            Level::Signed => (kind::SIGNED, self.context.sign(piece)?, piece),
            Level::Sealed => (kind::SEALED, self.context.seal(piece)?, &[][..]),
        };
        Ok(Frame { kind, token: &token, data, ..Frame::default() }.encode())
    }

    pub fn unprotect(&mut self, bytes: &[u8]) -> Result<Vec<u8>, WireError> {
        let Frame { kind, token, data, .. } = Frame::decode(bytes)?;
        let (piece, level) = match kind {
            kind::OPEN => (data.to_vec(), Level::Open),
            kind::SIGNED => self.context.verify(data, token).map(|()| (data.to_vec(), Level::Signed))?,
            kind::SEALED if data.is_empty() => match self.context.unseal(token)? {
                (piece, true) => (piece, Level::Sealed),
                (piece, false) => (piece, Level::Signed),
            },
            _ => {
                return Err(WireError::Insecure(format!(
                    "an SNC frame of type {kind} came in place of a message"
                )));
            }
        };
        if level < self.level {
            let (came, agreed) = (level.name(), self.level as u8);
            return Err(WireError::Insecure(format!(
                "a message is {came}, although SNC's level {agreed} was agreed"
            )));
        }
        Ok(piece)
    }
}
