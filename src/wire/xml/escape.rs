//! The escapes in the texts and the names of SAP's XML.

use memchr::memchr;

/// The element for a parameter or a field. A name may hold `/`, and a few other characters that XML's may not.
pub fn element_name(name: &str) -> String {
    let escaped = |(index, c): (usize, char)| match c {
        '/' => "_-".to_owned(),
        'A'..='Z' | 'a'..='z' | '_' | '\u{80}'.. => c.to_string(),
        '0'..='9' if index > 0 => c.to_string(),
        _ => format!("_--{:02X}", c as u32),
    };
    name.chars().enumerate().map(escaped).collect()
}

/// The reverse of [`element_name`].
pub fn parameter_name(element: &str) -> String {
    let mut parts = element.split("_-");
    let mut name = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let code = part.strip_prefix('-').and_then(|rest| u8::from_str_radix(rest.get(..2)?, 16).ok());
        name.push(code.map_or('/', char::from));
        name.push_str(&part[code.map_or(0, |_| 3)..]);
    }
    name
}

/// Appends `text`, with a numeric reference for each byte that is `special`.
#[inline]
pub fn escape(text: &[u8], special: impl Fn(u8) -> bool, xml: &mut Vec<u8>) {
    for chunk in text.chunks(64) {
        if !chunk.iter().fold(false, |any, &byte| any | special(byte)) {
            xml.extend_from_slice(chunk);
            continue;
        }
        for &byte in chunk {
            if special(byte) {
                // Always two digits, because SAP's SDK does not decode an escape of one digit.
                xml.extend_from_slice(format!("&#{byte:02};").as_bytes());
            } else {
                xml.push(byte);
            }
        }
    }
}

/// Returns the new length of the text. No escape is shorter than its character, so the text never grows.
pub fn unescape(text: &mut [u8]) -> Option<usize> {
    let (mut read, mut written) = (0, 0);
    while read < text.len() {
        let plain = memchr(b'&', &text[read..]).unwrap_or(text.len() - read);
        text.copy_within(read..read + plain, written);
        (read, written) = (read + plain, written + plain);
        if read == text.len() {
            break;
        }
        let end = read + text[read..].iter().position(|&byte| byte == b';')?;
        let code = code_of(str::from_utf8(&text[read + 1..end]).ok()?)?;
        written += match char::from_u32(code) {
            Some(character) => character.encode_utf8(&mut text[written..]).len(),
            None if code <= 0xffff => {
                let half = [0xed, 0x80 | (code >> 6 & 0x3f) as u8, 0x80 | (code & 0x3f) as u8];
                text[written..][..half.len()].copy_from_slice(&half);
                half.len()
            }
            None => return None,
        };
        read = end + 1;
    }
    Some(written)
}

/// The code point that `&name;` stands for.
fn code_of(name: &str) -> Option<u32> {
    match name {
        "amp" => Some('&'.into()),
        "lt" => Some('<'.into()),
        "gt" => Some('>'.into()),
        "quot" => Some('"'.into()),
        "apos" => Some('\''.into()),
        // Rust would read a number with a sign.
        _ if name.contains('+') => None,
        _ => match name.strip_prefix("#x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok(),
            None => name.strip_prefix('#')?.parse().ok(),
        },
    }
}
