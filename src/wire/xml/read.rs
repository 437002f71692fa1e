//! Reads a table of strings as its pieces arrive.

use std::ops::Range;

use memchr::{memchr, memchr2};

use super::escape::unescape;
use crate::wire::{LineBlock, Malformed};

const OPEN: &[u8] = b"<item><LINE>";
const CLOSE: &[u8] = b"</LINE></item>";
const EMPTY: &[u8] = b"<item><LINE/></item>";
/// The bytes of XML in one block of lines: few enough to stay in the CPU cache until they are decoded.
const BLOCK: usize = 128 << 10;

/// Turns `<NAME><item><LINE>..</LINE></item>..</NAME>` into blocks of unescaped lines. It holds one block, or one line
/// if that is longer, and never the whole table. An error may show only after some lines have gone to the sink.
pub struct LineReader<'a> {
    name: &'a str,
    sink: &'a mut dyn FnMut(LineBlock<'_>),
    /// The XML after the last line that was delivered.
    pending: Vec<u8>,
    block: usize,
    /// The length of `pending` at which its lines are delivered.
    due: usize,
    is_open: bool,
    lines: Vec<Range<usize>>,
    count: usize,
}

impl<'a> LineReader<'a> {
    pub fn new(name: &'a str, sink: &'a mut dyn FnMut(LineBlock<'_>)) -> Self {
        Self::with_block(name, sink, BLOCK)
    }

    /// As `new`, with blocks of another size.
    pub fn with_block(name: &'a str, sink: &'a mut dyn FnMut(LineBlock<'_>), block: usize) -> Self {
        let block = block.max(format!("<{name}/>").len() + 1);
        Self {
            name,
            sink,
            pending: Vec::new(),
            block,
            due: block,
            is_open: false,
            lines: Vec::new(),
            count: 0,
        }
    }

    /// Whether this is the start of the reader's table, and not of another parameter.
    pub fn recognizes(&self, xml: &[u8]) -> bool {
        let after_name = xml.strip_prefix(b"<").and_then(|rest| rest.strip_prefix(self.name.as_bytes()));
        matches!(after_name, Some([b'>' | b'/' | b' ', ..]))
    }

    /// Takes the next piece, which may end anywhere.
    #[inline]
    pub fn push(&mut self, piece: &[u8]) -> Result<(), Malformed> {
        self.pending.extend_from_slice(piece);
        if self.pending.len() >= self.due { self.deliver() } else { Ok(()) }
    }

    /// Delivers the last lines, and returns the number of all. `None` if no piece came.
    pub fn finish(mut self) -> Result<Option<usize>, Malformed> {
        let name = self.name;
        if !self.is_open && self.pending.is_empty() {
            return Ok(None);
        }
        if !self.is_open && self.pending == format!("<{name}/>").as_bytes() {
            return Ok(Some(0));
        }
        self.deliver()?;
        if self.pending == format!("</{name}>").as_bytes() {
            Ok(Some(self.count))
        } else {
            Err(self.broken())
        }
    }

    fn deliver(&mut self) -> Result<(), Malformed> {
        let opening = if self.is_open { String::new() } else { format!("<{}>", self.name) };
        if !self.pending.starts_with(opening.as_bytes()) {
            return Err(self.broken());
        }
        self.is_open = true;
        let end = self.find_lines(opening.len()).ok_or_else(|| self.broken())?;
        (self.sink)(LineBlock { bytes: &self.pending, lines: &self.lines });
        self.count += self.lines.len();
        self.lines.clear();
        self.pending.drain(..end);
        // An unfinished line is searched from its start each time, so a long one must be searched ever more rarely.
        self.due = self.pending.len() + self.block.max(self.pending.len() / 4);
        Ok(())
    }

    /// Unescapes the whole lines from `at` on in place, and returns where they end. `None` if the XML is broken.
    fn find_lines(&mut self, mut at: usize) -> Option<usize> {
        let xml = self.pending.as_mut_slice();
        loop {
            let Some(body) = xml[at..].strip_prefix(OPEN) else {
                if !xml[at..].starts_with(EMPTY) {
                    return (xml.len() - at < EMPTY.len().max(self.name.len() + 4)).then_some(at);
                }
                self.lines.push(at..at);
                at += EMPTY.len();
                continue;
            };
            let Some(plain) = memchr2(b'<', b'&', body) else { return Some(at) };
            let escaped = if body[plain] == b'<' { Some(0) } else { memchr(b'<', &body[plain..]) };
            let Some(escaped) = escaped else { return Some(at) };
            let Some(closing) = body[plain + escaped..].get(..CLOSE.len()) else { return Some(at) };
            if closing != CLOSE {
                return None;
            }
            let (start, first_escape) = (at + OPEN.len(), at + OPEN.len() + plain);
            let unescaped = if escaped == 0 { 0 } else { unescape(&mut xml[first_escape..][..escaped])? };
            self.lines.push(start..first_escape + unescaped);
            at = first_escape + escaped + CLOSE.len();
        }
    }

    /// The bytes themselves stay out of the message: they are the table's contents.
    fn broken(&self) -> Malformed {
        Malformed(format!("the XML of {} is broken after {} lines", self.name, self.count + self.lines.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::wire::xml::LineWriter;

    /// Reads the XML whole, and in pieces and blocks of every size, which must all give the same.
    fn lines(xml: &[u8]) -> Result<Vec<Vec<u8>>, Malformed> {
        let read = |size: usize| {
            let mut found = Vec::new();
            let mut sink = |block: LineBlock<'_>| found.extend(block.each().map(<[u8]>::to_vec));
            let mut reader = LineReader::with_block("T", &mut sink, size);
            xml.chunks(size).try_for_each(|piece| reader.push(piece))?;
            let count = reader.finish()?.ok_or(Malformed("no table".into()))?;
            assert_eq!(count, found.len());
            Ok(found)
        };
        let whole = read(BLOCK);
        (1..=xml.len()).for_each(|size| assert_eq!(read(size).ok().as_ref(), whole.as_ref().ok(), "{size}"));
        whole
    }

    #[test]
    fn a_table_may_be_empty_and_nothing_may_follow_it() {
        assert_eq!((lines(b"<T/>"), lines(b"<T></T>")), (Ok(vec![]), Ok(vec![])));
        let item = "<item><LINE>a</LINE></item>";
        for xml in [format!("<T>{item}</T>{item}</T>"), format!("<T/>{item}</T>"), "<T></T><T></T>".into()] {
            assert!(lines(xml.as_bytes()).is_err(), "{xml}");
        }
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
