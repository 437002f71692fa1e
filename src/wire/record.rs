//! A message is a list of records: a tag, a length, a value, and the tag again.

use super::text::utf16;
use super::{WireError, malformed};

pub mod tag {
    pub const DESTINATION: u16 = 0x0006;
    pub const ADDRESS: u16 = 0x0007;
    pub const HOST: u16 = 0x0008;
    pub const CALLER_RELEASE: u16 = 0x000b;
    pub const PARTNER_TYPE: u16 = 0x0011;
    pub const RELEASE: u16 = 0x0012;
    pub const KERNEL: u16 = 0x0013;
    pub const CODE_PAGE: u16 = 0x0016;
    pub const ADDRESS_V6: u16 = 0x0018;
    pub const ENCODING: u16 = 0x0101;
    pub const FUNCTION: u16 = 0x0102;
    pub const FLAGS: u16 = 0x0103;
    pub const CAPABILITIES: u16 = 0x0106;
    pub const USER: u16 = 0x0111;
    pub const CLIENT: u16 = 0x0114;
    pub const LANGUAGE: u16 = 0x0115;
    pub const PASSWORD: u16 = 0x0117;
    pub const ALIAS: u16 = 0x0129;
    pub const PROGRAM: u16 = 0x0130;
    pub const SESSION_USER: u16 = 0x0150;
    pub const SESSION_CLIENT: u16 = 0x0151;
    pub const SESSION_LANGUAGE: u16 = 0x0152;
    pub const LOGON_STATUS: u16 = 0x0161;
    pub const CERTIFICATE_LOGON: u16 = 0x0163;
    pub const NAME: u16 = 0x0201;
    pub const VALUE: u16 = 0x0203;
    pub const OUTPUT: u16 = 0x0205;
    pub const TABLE: u16 = 0x0301;
    pub const TABLE_SIZE: u16 = 0x0302;
    pub const ROW: u16 = 0x0303;
    pub const SERVER_ROW: u16 = 0x0304;
    pub const COMPRESSED: u16 = 0x0305;
    pub const COMPRESSED_END: u16 = 0x0306;
    pub const TABLE_NUMBER: u16 = 0x0330;
    pub const DELTA_BEGIN: u16 = 0x0331;
    pub const DELTA_ROWS: [u16; 2] = [0x0333, 0x0334];
    pub const DELTA_REPLACE: u16 = 0x0335;
    pub const DELTA_END: u16 = 0x0336;
    pub const NO_DELTA: u16 = 0x0337;
    pub const EXCEPTION: u16 = 0x0401;
    pub const MESSAGE: u16 = 0x0402;
    pub const DUMP: u16 = 0x0403;
    pub const VARIABLE_1: u16 = 0x0411;
    pub const VARIABLE_4: u16 = 0x0414;
    pub const MESSAGE_CLASS: u16 = 0x0415;
    pub const MESSAGE_TYPE: u16 = 0x0416;
    pub const MESSAGE_NUMBER: u16 = 0x0417;
    pub const SUCCESS: u16 = 0x0420;
    pub const SYSTEM_ID: u16 = 0x0450;
    pub const INSTALLATION: u16 = 0x0451;
    pub const SYSTEM_NUMBER: u16 = 0x0452;
    pub const SYSTEM_HOST: u16 = 0x0453;
    pub const REPLY: u16 = 0x0500;
    pub const LOGON: u16 = 0x0501;
    pub const CALL: u16 = 0x0502;
    pub const RESULT: u16 = 0x0503;
    pub const PARAMETERS: u16 = 0x0512;
    pub const SESSION: u16 = 0x0514;
    pub const SERVER_TIME: u16 = 0x0667;
    pub const XML_BRACKET: u16 = 0x3c02;
    pub const XML: u16 = 0x3c05;
    pub const END: u16 = 0xffff;
}

/// A length field with this value is followed by the real length.
const LONG: u16 = 0xffff;

#[derive(Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn reserve(&mut self, bytes: usize) {
        self.0.reserve(bytes);
    }

    pub fn put(&mut self, tag: u16, value: &[u8]) -> &mut Self {
        self.0.extend(tag.to_be_bytes());
        match u16::try_from(value.len()) {
            Ok(length) if length != LONG => self.0.extend(length.to_be_bytes()),
            _ => {
                self.0.extend(LONG.to_be_bytes());
                self.0.extend((value.len() as u32).to_be_bytes());
            }
        }
        self.0.extend_from_slice(value);
        self.0.extend(tag.to_be_bytes());
        self
    }

    /// Writes a record with an empty value.
    pub fn mark(&mut self, tag: u16) -> &mut Self {
        self.put(tag, &[])
    }

    pub fn text(&mut self, tag: u16, text: &str) -> &mut Self {
        self.put(tag, &utf16(text))
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.mark(tag::END);
        self.0
    }
}

/// The bytes of one message, which may still be arriving.
pub trait Source {
    /// The next bytes; none at the end of the message.
    fn available(&mut self) -> Result<&[u8], WireError>;
    fn consume(&mut self, bytes: usize);
}

impl Source for &[u8] {
    fn available(&mut self) -> Result<&[u8], WireError> {
        Ok(self)
    }

    fn consume(&mut self, bytes: usize) {
        *self = &self[bytes..];
    }
}

/// Hands the next `length` bytes to `sink` as they arrive, so memory never grows with a length that a record merely
/// claims.
fn take(source: &mut impl Source, mut length: usize, mut sink: impl FnMut(&[u8])) -> Result<(), WireError> {
    while length > 0 {
        let bytes = source.available()?;
        let taken = bytes.len().min(length);
        if taken == 0 {
            return malformed("the message is cut short");
        }
        sink(&bytes[..taken]);
        source.consume(taken);
        length -= taken;
    }
    Ok(())
}

fn number(source: &mut impl Source, width: usize) -> Result<u32, WireError> {
    let mut value = 0;
    take(source, width, |bytes| bytes.iter().for_each(|&byte| value = value << 8 | u32::from(byte)))?;
    Ok(value)
}

/// Reads the next record into `value` and returns its tag, or `None` at the end record.
pub fn next(source: &mut impl Source, value: &mut Vec<u8>) -> Result<Option<u16>, WireError> {
    let head = number(source, 4)?;
    let tag = (head >> 16) as u16;
    let length = if head as u16 == LONG { number(source, 4)? } else { head & 0xffff };
    value.clear();
    take(source, length as usize, |bytes| value.extend_from_slice(bytes))?;
    if number(source, 2)? != u32::from(tag) {
        return malformed(format!("record {tag:04x} does not end where its length says"));
    }
    Ok((tag != tag::END).then_some(tag))
}

/// Skips the whole records from `at` on, in a message that is still arriving. Returns whether the end record was
/// among them.
pub fn skip_whole(message: &[u8], at: &mut usize) -> bool {
    loop {
        let mut rest = &message[*at..];
        let Ok(head) = number(&mut rest, 4) else { return false };
        let length = if head as u16 == LONG { number(&mut rest, 4) } else { Ok(head & 0xffff) };
        let Some(rest) = length.ok().and_then(|length| rest.get(length as usize..)?.get(2..)) else {
            return false;
        };
        *at = message.len() - rest.len();
        if (head >> 16) as u16 == tag::END {
            return true;
        }
    }
}

/// The big-endian 32-bit number at position `index` of a record's value.
pub fn word(value: &[u8], index: usize) -> Result<u32, WireError> {
    match value.as_chunks().0.get(index) {
        Some(&bytes) => Ok(u32::from_be_bytes(bytes)),
        None => malformed("a table's header is too short"),
    }
}
