//! SAP's network interface (NI): each frame is a big-endian length and a payload.

use std::io::{self, Read, Write};

use super::{WireError, malformed};

pub const PING: &[u8] = b"NI_PING\0";
pub const PONG: &[u8] = b"NI_PONG\0";

/// The longest frame that is accepted. Real peers stay below 32,000 bytes, and the first bytes of other protocols,
/// such as `HTTP`, read as a far greater length.
pub const MAX_FRAME: usize = 1 << 20;

/// Appends one frame, whose payload is `parts` end to end.
pub fn append(out: &mut Vec<u8>, parts: &[&[u8]]) {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    out.extend((length as u32).to_be_bytes());
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

pub fn write(stream: &mut impl Write, payload: &[u8]) -> io::Result<()> {
    let mut out = Vec::with_capacity(4 + payload.len());
    append(&mut out, &[payload]);
    stream.write_all(&out)
}

/// Reads the next frame into `payload`, even if it is a keep-alive.
pub fn read_any(stream: &mut impl Read, payload: &mut Vec<u8>) -> Result<(), WireError> {
    let mut prefix = [0; 4];
    stream.read_exact(&mut prefix)?;
    let length = u32::from_be_bytes(prefix) as usize;
    if matches!(prefix, [0x15 | 0x16, 3, ..]) {
        return malformed("the port speaks TLS, so it needs saps:// or wshost");
    }
    if length > MAX_FRAME {
        return malformed(format!(
            "a frame starts with \"{}\", a length above the limit of {MAX_FRAME} bytes; this is not SAP's RFC protocol",
            prefix.escape_ascii()
        ));
    }
    payload.resize(length, 0);
    Ok(stream.read_exact(payload)?)
}

/// Reads the next frame into `payload`. It skips keep-alives, and answers pings.
pub fn read(stream: &mut (impl Read + Write), payload: &mut Vec<u8>) -> Result<(), WireError> {
    loop {
        read_any(stream, payload)?;
        match payload.as_slice() {
            PING => write(stream, PONG)?,
            PONG => {}
            _ => return Ok(()),
        }
    }
}
