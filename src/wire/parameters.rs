//! The values and tables of a call or of its reply.

use super::record::{Writer, tag};
use super::text::{padded, trimmed};
use super::{Table, xml};

/// How XML is cut into records.
#[derive(Clone, Copy)]
pub(super) enum XmlPieces {
    /// As SAP's SDK does.
    OfClient,
    /// As real servers do: the first tag on its own, and then small pieces.
    OfServer,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Parameters {
    /// Scalars and flat structures, as they lie in ABAP's memory.
    pub values: Vec<(String, Vec<u8>)>,
    /// Values that hold strings, which ABAP calls deep. Each is XML from `<NAME>` to `</NAME>`.
    pub deep: Vec<Vec<u8>>,
    /// For each deep value, how many of `values` are written before it. Where this ends, all are.
    pub deep_positions: Vec<usize>,
    pub tables: Vec<Table>,
}

impl Parameters {
    pub fn set(&mut self, name: &str, value: Vec<u8>) {
        self.values.push((name.to_owned(), value));
    }

    pub fn set_text(&mut self, name: &str, text: &str, width: usize) {
        self.set(name, padded(text, width));
    }

    pub fn set_int(&mut self, name: &str, value: i32) {
        self.set(name, value.to_le_bytes().to_vec());
    }

    pub fn value(&self, name: &str) -> Option<&[u8]> {
        self.values.iter().find(|(n, _)| n == name).map(|(_, value)| value.as_slice())
    }

    /// A CHAR value without its padding; empty if it was not sent.
    pub fn text(&self, name: &str) -> String {
        self.value(name).map(trimmed).unwrap_or_default()
    }

    pub fn int(&self, name: &str) -> Option<i32> {
        Some(i32::from_le_bytes(self.value(name)?.try_into().ok()?))
    }

    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name == name)
    }

    pub fn xml(&self, name: &str) -> Option<&[u8]> {
        let element = xml::element_name(name);
        self.deep.iter().map(Vec::as_slice).find(|xml| deep_name(xml) == element.as_bytes())
    }

    /// The names of all parameters but the tables.
    pub(super) fn outputs(&self) -> impl Iterator<Item = String> {
        let deep = self.deep.iter().map(|xml| xml::parameter_name(&String::from_utf8_lossy(deep_name(xml))));
        deep.chain(self.values.iter().map(|(name, _)| name.clone()))
    }

    pub(super) fn write_values(&self, out: &mut Writer, pieces: XmlPieces) {
        let mut values = self.values.iter().enumerate().peekable();
        let mut write_until = |out: &mut Writer, end: usize| {
            while let Some((_, (name, value))) = values.next_if(|(index, _)| *index < end) {
                out.text(tag::NAME, name).put(tag::VALUE, value);
            }
        };
        for (index, xml) in self.deep.iter().enumerate() {
            write_until(out, self.deep_positions.get(index).copied().unwrap_or(usize::MAX));
            let (first, others) = match pieces {
                XmlPieces::OfClient => (16_384, 16_384),
                XmlPieces::OfServer => (deep_name(xml).len() + 2, 1024),
            };
            let (first, rest) = xml.split_at(first.min(xml.len()));
            out.reserve(xml.len() + xml.len() / 128 + 4096);
            out.mark(tag::XML_BRACKET).put(tag::XML, first);
            for piece in rest.chunks(others) {
                out.put(tag::XML, piece);
            }
            out.mark(tag::XML_BRACKET);
        }
        write_until(out, usize::MAX);
    }
}

fn deep_name(xml: &[u8]) -> &[u8] {
    let rest = xml.get(1..).unwrap_or_default();
    &rest[..rest.iter().position(|byte| b">/ ".contains(byte)).unwrap_or(rest.len())]
}
