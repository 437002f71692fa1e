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
