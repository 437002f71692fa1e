//! The records with which each side opens a conversation: how it writes text, and what it can do.

use super::record::{Writer, tag};
use super::text::Encoding;

const OFFERS_COMPRESSION: u8 = 0x02;
const CLIENT: u8 = 3;
const SERVER: u8 = 1;
const CLIENT_CAPABILITIES: [u8; 11] = [4, 1, 0, 3, 0, 0x0a, 2, 0, 0, 0, 0x23];
const SERVER_CAPABILITIES: [u8; 11] = [4, 1, 0, 3, 1, 3, 2, 0, 0, 0, 0x23];

/// What a client states in its logon, and again in its first call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Opening {
    /// Zeros for none.
    pub session: [u8; 16],
    pub compression: bool,
}

impl Opening {
    pub(super) fn write(&self, out: &mut Writer, encoding: Encoding) {
        out.put(tag::ENCODING, &encoding_record(CLIENT, encoding))
            .put(tag::FLAGS, &flags(self.compression))
            .put(tag::CAPABILITIES, &CLIENT_CAPABILITIES)
            .mark(tag::NO_DELTA);
        if self.session != [0; 16] {
            out.put(tag::SESSION, &self.session);
        }
    }

    /// Takes the next record, and ignores it if it is not part of an opening.
    pub(super) fn read(&mut self, tag: u16, value: &[u8]) {
        match tag {
            tag::FLAGS => self.compression = value.last().is_some_and(|last| last & OFFERS_COMPRESSION != 0),
            tag::SESSION => self.session = value.try_into().unwrap_or_default(),
            _ => {}
        }
    }
}

pub fn write_for_server(out: &mut Writer, encoding: Encoding) {
    out.put(tag::ENCODING, &encoding_record(SERVER, encoding))
        .put(tag::FLAGS, &flags(true))
        .put(tag::CAPABILITIES, &SERVER_CAPABILITIES);
}

fn flags(compression: bool) -> [u8; 4] {
    [0, 0, 0x0e, 0x09 | if compression { OFFERS_COMPRESSION } else { 0 }]
}

/// The fourth byte tells a single-byte encoding (1) from UTF-16 (5), and the last four are the digits of the code
/// page.
fn encoding_record(sender: u8, encoding: Encoding) -> [u8; 8] {
    match encoding {
        Encoding::Latin1 => [sender, 1, 1, 1, 1, 1, 0, 0],
        Encoding::Utf16 => [sender, 1, 1, 5, 4, 1, 0, 3],
    }
}

pub fn read_encoding(record: &[u8]) -> Encoding {
    if record.get(3) == Some(&5) { Encoding::Utf16 } else { Encoding::Latin1 }
}

pub fn read_code_page(record: &[u8]) -> String {
    record.iter().skip(4).take(4).map(u8::to_string).collect()
}

pub fn is_utf16_le(record: &[u8]) -> bool {
    record.get(3..) == Some(&encoding_record(SERVER, Encoding::Utf16)[3..])
}
