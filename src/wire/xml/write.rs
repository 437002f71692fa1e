//! Writes a table of strings.

use super::escape::escape;

/// Builds `<NAME><item><LINE>..</LINE></item>..</NAME>`.
pub struct LineWriter {
    name: &'static str,
    xml: Vec<u8>,
}

impl LineWriter {
    pub fn new(name: &'static str) -> Self {
        Self { name, xml: format!("<{name}>").into_bytes() }
    }

    /// `line` is UTF-8, in which half a surrogate pair may stand as its own three bytes.
    pub fn push(&mut self, line: &[u8]) {
        let special = |byte: u8| byte < 0x20 || matches!(byte, b'&' | b'<' | b'>' | b'\'' | b'"');
        self.xml.extend_from_slice(b"<item><LINE>");
        escape(line, special, &mut self.xml);
        self.xml.extend_from_slice(b"</LINE></item>");
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.xml.extend_from_slice(format!("</{}>", self.name).as_bytes());
        self.xml
    }
}
