//! Text as it travels: UTF-16LE, or Latin-1 during the logon.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Latin1,
    Utf16,
}

impl Encoding {
    /// Characters outside Latin-1 become `#` there, as they do in SAP.
    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Latin1 => text.chars().map(|c| u8::try_from(c).unwrap_or(b'#')).collect(),
            Self::Utf16 => utf16(text),
        }
    }

    /// The text with its trailing blanks.
    pub fn decode_verbatim(self, bytes: &[u8]) -> String {
        match self {
            Self::Latin1 => bytes.iter().map(|&b| char::from(b)).collect(),
            Self::Utf16 => {
                char::decode_utf16(units(bytes)).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
            }
        }
    }

    /// The text without its trailing blanks.
    pub fn decode(self, bytes: &[u8]) -> String {
        let mut text = self.decode_verbatim(bytes);
        text.truncate(text.trim_end_matches(' ').len());
        text
    }
}

/// SAP's code pages for Japanese, Chinese and Korean, and the blended ones that include those.
pub fn is_double_byte(code_page: &str) -> bool {
    matches!(code_page.parse(), Ok(6000..=6999 | 8000..=8599))
}

pub fn units(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair))
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// A CHAR value: exactly `width` code units, cut or filled up with blanks.
pub fn padded(text: &str, width: usize) -> Vec<u8> {
    let mut value = vec![[b' ', 0]; width];
    value.iter_mut().zip(text.encode_utf16()).for_each(|(place, unit)| *place = unit.to_le_bytes());
    value.into_flattened()
}

/// A CHAR value without its padding.
pub fn trimmed(bytes: &[u8]) -> String {
    Encoding::Utf16.decode(bytes)
}

/// Writes ASCII into a fixed slot of a header, cut or filled up with `fill`.
pub fn put_ascii(slot: &mut [u8], text: &str, fill: u8) {
    slot.fill(fill);
    slot.iter_mut().zip(text.bytes()).for_each(|(to, from)| *to = from);
}

/// The UTF-16 of a UTF-8 text in which half a surrogate pair may stand as its own three bytes.
pub fn units_of_utf8(mut text: &[u8]) -> Option<Vec<u16>> {
    let mut units = Vec::with_capacity(text.len());
    while let Some(chunk) = text.utf8_chunks().next() {
        units.extend(chunk.valid().encode_utf16());
        text = match &text[chunk.valid().len()..] {
            [] => break,
            [0xed, middle @ 0xa0..0xc0, low @ 0x80..0xc0, rest @ ..] => {
                units.push(0xd000 | u16::from(middle & 0x3f) << 6 | u16::from(low & 0x3f));
                rest
            }
            _ => return None,
        };
    }
    Some(units)
}

/// Appends UTF-16 as UTF-8. An unpaired surrogate is kept as three bytes of its own, so that the decoder can warn
/// of it.
pub fn utf8_of_units(text: &[u16], line: &mut Vec<u8>) {
    if text.iter().fold(0, |all, unit| all | unit) < 0x80 {
        return line.extend(text.iter().map(|&unit| unit as u8));
    }
    for decoded in char::decode_utf16(text.iter().copied()) {
        match decoded.map_err(|error| error.unpaired_surrogate()) {
            Ok(c) => line.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(half) => line.extend([
                0xe0 | (half >> 12) as u8,
                0x80 | (half >> 6) as u8 & 0x3f,
                0x80 | half as u8 & 0x3f,
            ]),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_keeps_half_a_surrogate_pair() {
        let mut line = Vec::new();
        super::utf8_of_units(&[0x61, 0xe4, 0xd83d, 0xde00, 0xd83d, 0x62], &mut line);
        assert_eq!(line, b"a\xc3\xa4\xf0\x9f\x98\x80\xed\xa0\xbdb");
        assert_eq!(super::units_of_utf8(&line).unwrap(), [0x61, 0xe4, 0xd83d, 0xde00, 0xd83d, 0x62]);
    }
}
