//! Converts SAP's text to UTF-8. SAP stores UTF-16 code units and does not care whether surrogates come in pairs.

const BLANK: [u8; 2] = [b' ', 0];
const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

/// The worst defect that was found in a text, from harmless to severe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Damage {
    None,
    HalfSurrogate,
    BadBytes,
}

/// Appends a cell of UTF-16LE without its trailing blanks, and says whether the result is UTF-8. It is not if
/// there were surrogates: those are encoded one by one, for `append_repaired` to join.
#[inline]
pub fn append_cell(mut cell: &[u8], out: &mut Vec<u8>) -> bool {
    while let Some(rest) = cell.strip_suffix([BLANK; 4].as_flattened()) {
        cell = rest;
    }
    while let Some(rest) = cell.strip_suffix(&BLANK) {
        cell = rest;
    }
    let units = cell.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit));
    if units.clone().fold(0, |all, unit| all | unit) < 0x80 {
        out.extend(units.map(|unit| unit as u8));
        return true;
    }
    let mut is_utf8 = true;
    for unit in units {
        let tail = |shift: u16| 0x80 | (unit >> shift & 0x3f) as u8;
        match unit {
            ..0x80 => out.push(unit as u8),
            0x80..0x800 => out.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            0x800.. => {
                is_utf8 &= !(0xd800..0xe000).contains(&unit);
                out.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]);
            }
        }
    }
    is_utf8
}

/// Appends text as valid UTF-8. Surrogates that were encoded one by one are joined. U+FFFD replaces half a pair and
/// any invalid bytes.
#[inline]
pub fn append_repaired(text: &[u8], out: &mut Vec<u8>) -> Damage {
    if text.is_ascii() {
        out.extend_from_slice(text);
        return Damage::None;
    }
    repair(text, out)
}

fn repair(mut text: &[u8], out: &mut Vec<u8>) -> Damage {
    let mut worst = Damage::None;
    while let Err(error) = std::str::from_utf8(text) {
        let (valid, rest) = text.split_at(error.valid_up_to());
        out.extend_from_slice(valid);
        let surrogates = rest.as_chunks().0.iter().map_while(surrogate);
        let length = match char::decode_utf16(surrogates).next() {
            Some(Ok(pair)) => {
                out.extend_from_slice(pair.encode_utf8(&mut [0; 4]).as_bytes());
                6
            }
            Some(Err(_)) => {
                out.extend_from_slice(REPLACEMENT);
                worst = worst.max(Damage::HalfSurrogate);
                3
            }
            None => {
                out.extend_from_slice(REPLACEMENT);
                worst = Damage::BadBytes;
                error.error_len().unwrap_or(rest.len())
            }
        };
        text = &rest[length..];
    }
    out.extend_from_slice(text);
    worst
}

fn surrogate(bytes: &[u8; 3]) -> Option<u16> {
    let [0xed, middle @ 0xa0..0xc0, low @ 0x80..0xc0] = *bytes else { return None };
    Some(0xd000 | u16::from(middle & 0x3f) << 6 | u16::from(low & 0x3f))
}

/// Only the blank is padding. Tabs and line breaks are content.
#[inline]
pub fn trim_end(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
}

#[inline]
pub fn trim(text: &[u8]) -> &[u8] {
    trim_end(&text[text.iter().position(|&byte| byte != b' ').unwrap_or(0)..])
}
