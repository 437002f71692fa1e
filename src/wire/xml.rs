//! ET_DATA: a table of strings, as the XML in which deep values travel.
//!
//! This is not XML that a general parser accepts: SAP escapes control characters and halves of surrogate
//! pairs by number, and sends other bytes unchecked.

use memchr::{memchr, memmem};

use super::Malformed;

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
        for chunk in line.chunks(64) {
            if !chunk.iter().fold(false, |any, &byte| any | special(byte)) {
                self.xml.extend_from_slice(chunk);
                continue;
            }
            for &byte in chunk {
                if special(byte) {
                    // Always two digits, because SAP's SDK does not decode an escape of one digit.
                    self.xml.extend_from_slice(format!("&#{byte:02};").as_bytes());
                } else {
                    self.xml.push(byte);
                }
            }
        }
        self.xml.extend_from_slice(b"</LINE></item>");
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.xml.extend_from_slice(format!("</{}>", self.name).as_bytes());
        self.xml
    }
}

fn unexpected(rest: &[u8]) -> Malformed {
    // The bytes themselves stay out of the message: they are the table's contents.
    Malformed(format!("the XML of a table of strings is broken {} bytes before its end", rest.len()))
}

/// An upper bound on the number of lines in `xml`.
pub fn count_lines(xml: &[u8]) -> usize {
    memmem::find_iter(xml, b"<item").count()
}

/// Hands each line of the table `name` to `sink`, unescaped.
pub fn read_lines(xml: &[u8], name: &str, sink: &mut dyn FnMut(&[u8])) -> Result<(), Malformed> {
    if xml == format!("<{name}/>").as_bytes() {
        return Ok(());
    }
    let mut rest = xml
        .strip_prefix(format!("<{name}>").as_bytes())
        .and_then(|rest| rest.strip_suffix(format!("</{name}>").as_bytes()))
        .ok_or_else(|| unexpected(&[]))?;
    let mut plain = Vec::new();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(b"<item><LINE/></item>") {
            sink(b"");
            rest = after;
            continue;
        }
        let body = rest.strip_prefix(b"<item><LINE>").ok_or_else(|| unexpected(rest))?;
        let (line, after) = body.split_at(memchr(b'<', body).ok_or_else(|| unexpected(rest))?);
        rest = after.strip_prefix(b"</LINE></item>").ok_or_else(|| unexpected(after))?;
        if memchr(b'&', line).is_none() {
            sink(line);
        } else {
            unescape(line, &mut plain).ok_or_else(|| unexpected(after))?;
            sink(&plain);
        }
    }
    Ok(())
}

fn unescape(mut line: &[u8], out: &mut Vec<u8>) -> Option<()> {
    out.clear();
    while let Some(start) = memchr(b'&', line) {
        out.extend_from_slice(&line[..start]);
        let end = start + memchr(b';', &line[start..])?;
        let code = match std::str::from_utf8(&line[start + 1..end]).ok()? {
            "amp" => '&'.into(),
            "lt" => '<'.into(),
            "gt" => '>'.into(),
            "quot" => '"'.into(),
            "apos" => '\''.into(),
            // Rust would read a number with a sign.
            entity if entity.contains('+') => return None,
            entity => match entity.strip_prefix("#x") {
                Some(hex) => u32::from_str_radix(hex, 16).ok()?,
                None => entity.strip_prefix('#')?.parse().ok()?,
            },
        };
        match char::from_u32(code) {
            Some(c) => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            None if code <= 0xffff => {
                out.extend([0xed, 0x80 | (code >> 6 & 0x3f) as u8, 0x80 | (code & 0x3f) as u8])
            }
            None => return None,
        }
        line = &line[end + 1..];
    }
    out.extend_from_slice(line);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(xml: &[u8]) -> Result<Vec<Vec<u8>>, Malformed> {
        let mut found = Vec::new();
        read_lines(xml, "T", &mut |line| found.push(line.to_vec())).map(|()| found)
    }

    #[test]
    fn every_byte_survives_the_round_trip() {
        let all: Vec<u8> = (0..=255).collect();
        let mut writer = LineWriter::new("T");
        writer.push(&all);
        writer.push(b"");
        assert_eq!(lines(&writer.finish()), Ok(vec![all, vec![]]));
    }

    #[test]
    fn named_hexadecimal_and_surrogate_escapes_are_read() {
        let found = lines(b"<T><item><LINE>&amp;&#x41;&#39;&#55357;</LINE></item><item><LINE/></item></T>");
        assert_eq!(found, Ok(vec![b"&A'\xed\xa0\xbd".to_vec(), vec![]]));
    }

    #[test]
    fn xml_that_is_cut_anywhere_is_refused() {
        let xml = b"<T><item><LINE>a&#38;b</LINE></item></T>";
        assert!((0..xml.len()).all(|end| lines(&xml[..end]).is_err()));
    }

    #[test]
    fn an_escape_that_xml_does_not_have_is_refused() {
        for escape in ["&b", "&b;", "&#;", "&#+65;", "&#x+41;", "&#-1;", "&#x110000;", "&#4294967361;"] {
            assert!(
                lines(format!("<T><item><LINE>{escape}</LINE></item></T>").as_bytes()).is_err(),
                "{escape}"
            );
        }
    }
}
