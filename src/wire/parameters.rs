//! The values and tables of a call or of its reply.

use super::record::{Writer, tag, word};
use super::table::MAX_WIDTH;
use super::text::{Encoding, padded, trimmed};
use super::{Rows, Table, WireError, malformed};

/// Real servers cut XML into records of this size.
const XML_PIECE_LEN: usize = 1024;
/// Rows may lack their alignment padding, which is less than this.
const MAX_END_PADDING: usize = 16;
const MAX_PARAMETERS: usize = 1024;
/// A length that the peer announces is believed only so far.
const MAX_RESERVED: usize = 16 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Parameters {
    /// Scalars and flat structures, as they lie in ABAP's memory.
    pub values: Vec<(String, Vec<u8>)>,
    /// Values that hold strings, each as XML from `<NAME>` to `</NAME>`.
    pub deep: Vec<Vec<u8>>,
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
        self.deep.iter().map(Vec::as_slice).find(|xml| deep_name(xml) == name.as_bytes())
    }

    /// The names of what is not a TABLES parameter.
    pub(super) fn outputs(&self) -> impl Iterator<Item = String> {
        let deep = self.deep.iter().map(|xml| String::from_utf8_lossy(deep_name(xml)).into_owned());
        deep.chain(self.values.iter().map(|(name, _)| name.clone()))
    }

    pub(super) fn write_values(&self, out: &mut Writer) {
        for (name, value) in &self.values {
            out.text(tag::NAME, name).put(tag::VALUE, value);
        }
        for xml in &self.deep {
            let (open, rest) = xml.split_at((deep_name(xml).len() + 2).min(xml.len()));
            out.reserve(xml.len() + xml.len() / 128 + 4096);
            out.mark(tag::XML_BRACKET).put(tag::XML, open);
            for piece in rest.chunks(XML_PIECE_LEN) {
                out.put(tag::XML, piece);
            }
            out.mark(tag::XML_BRACKET);
        }
    }
}

fn deep_name(xml: &[u8]) -> &[u8] {
    let rest = xml.get(1..).unwrap_or_default();
    &rest[..rest.iter().position(|byte| b">/ ".contains(byte)).unwrap_or(rest.len())]
}

/// A stream's header tells about how long it is. Growing by doubling would leave as much again in each worker's heap.
fn begin_stream(piece: &[u8]) -> Vec<u8> {
    let announced = word(piece, 1).map_or(0, |length| length as usize).min(MAX_RESERVED);
    let mut stream = Vec::with_capacity(announced + 2 * piece.len());
    stream.extend_from_slice(piece);
    stream
}

/// Builds [`Parameters`] from records, and checks that each table is whole.
#[derive(Default)]
pub(super) struct Collector {
    found: Parameters,
    name: Option<String>,
    in_xml: bool,
}

impl Collector {
    /// Skips records that are no part of a parameter.
    pub fn read(&mut self, tag: u16, value: &[u8], encoding: Encoding) -> Result<(), WireError> {
        match tag {
            tag::COMPRESSED => {
                let table = self.table()?;
                match &mut table.rows {
                    Rows::Compressed(stream) => stream.extend_from_slice(value),
                    Rows::Plain(rows) if rows.is_empty() => {
                        table.rows = Rows::Compressed(begin_stream(value))
                    }
                    Rows::Plain(_) => return malformed("a table has both plain and compressed rows"),
                }
                return Ok(());
            }
            tag::XML => match self.found.deep.last_mut() {
                Some(xml) if self.in_xml => xml.extend_from_slice(value),
                _ => return malformed("XML stands outside its brackets"),
            },
            tag::XML_BRACKET => {
                self.in_xml = !self.in_xml;
                if self.in_xml {
                    self.found.deep.push(Vec::new());
                }
            }
            tag::NAME => self.name = Some(encoding.decode(value)),
            tag::VALUE => match self.name.take() {
                Some(name) => self.found.values.push((name, value.to_vec())),
                None => return malformed("a value has no name"),
            },
            tag::TABLE => self.found.tables.push(Table::plain(&encoding.decode(value), 0, Vec::new())),
            tag::DELTA_REPLACE => {
                self.found
                    .tables
                    .push(Table { number: Some(word(value, 1)?), ..Table::plain("", 0, Vec::new()) });
            }
            tag::TABLE_NUMBER => self.table()?.number = Some(word(value, 0)?),
            tag::TABLE_SIZE => {
                let table = self.table()?;
                (table.width, table.count) = (word(value, 0)? as usize, word(value, 1)? as usize);
                if table.width > MAX_WIDTH || (table.width == 0 && table.count > 0) {
                    return malformed(format!(
                        "a row width of {} bytes is not within 1 to {MAX_WIDTH}",
                        table.width
                    ));
                }
            }
            tag::ROW | tag::SERVER_ROW => {
                let table = self.table()?;
                let Rows::Plain(rows) = &mut table.rows else {
                    return malformed("a table has both plain and compressed rows");
                };
                if value.is_empty()
                    || value.len() > table.width
                    || value.len() + MAX_END_PADDING <= table.width
                {
                    return malformed(format!(
                        "a row of {} bytes stands in a table of width {}",
                        value.len(),
                        table.width
                    ));
                }
                rows.extend_from_slice(value);
                rows.resize(rows.len() + table.width - value.len(), 0);
            }
            _ if tag::DELTA_ROWS.contains(&tag) => return malformed("a table came as changes to its rows"),
            _ => {}
        }
        if self.found.values.len() + self.found.deep.len() + self.found.tables.len() > MAX_PARAMETERS {
            return malformed(format!("a message has more than {MAX_PARAMETERS} parameters"));
        }
        Ok(())
    }

    fn table(&mut self) -> Result<&mut Table, WireError> {
        self.found.tables.last_mut().map_or_else(|| malformed("rows come before their table"), Ok)
    }

    pub fn finish(self) -> Result<Parameters, WireError> {
        for table in &self.found.tables {
            if let Rows::Plain(rows) = &table.rows {
                let held = rows.len().checked_div(table.width).unwrap_or(0);
                if held != table.count || held * table.width != rows.len() {
                    return malformed(format!(
                        "table {} announces {} rows and holds {held}",
                        table.name, table.count
                    ));
                }
            }
        }
        Ok(self.found)
    }
}
