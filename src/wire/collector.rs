//! Builds [`Parameters`] from records, and checks that each table is whole.

use super::record::{tag, word};
use super::text::Encoding;
use super::xml::LineReader;
use super::{Parameters, Rows, Table, WireError, malformed};

/// The widest row that a read function returns has 30,000 characters.
const MAX_WIDTH: usize = 1 << 17;
/// Rows may lack their alignment padding, which is less than this.
const MAX_END_PADDING: usize = 16;
const MAX_PARAMETERS: usize = 1024;
/// The most bytes that are reserved in advance for a length that the peer announces.
const MAX_RESERVED: usize = 16 << 20;

const MIXED_ROWS: &str = "a table has both plain and compressed rows";

#[derive(Default)]
pub struct Collector<'a, 'b> {
    found: Parameters,
    name: Option<String>,
    xml: XmlState,
    /// Takes the XML of its table, which then is not among the parameters.
    lines: Option<&'a mut LineReader<'b>>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum XmlState {
    #[default]
    Outside,
    Collecting,
    Streaming,
}

impl<'a, 'b> Collector<'a, 'b> {
    pub fn new(lines: Option<&'a mut LineReader<'b>>) -> Self {
        Self { lines, ..Self::default() }
    }

    /// Takes the next record, and ignores it if it is not part of a parameter.
    pub fn read(&mut self, tag: u16, value: &[u8], encoding: Encoding) -> Result<(), WireError> {
        match tag {
            tag::COMPRESSED => return add_piece(self.table()?, value),
            tag::XML => return self.add_xml(value),
            tag::XML_BRACKET if self.xml == XmlState::Outside => {
                self.xml = XmlState::Collecting;
                self.found.deep.push(Vec::new());
            }
            tag::XML_BRACKET => self.xml = XmlState::Outside,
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
            tag::TABLE_SIZE => set_size(self.table()?, value)?,
            tag::ROW | tag::SERVER_ROW => add_row(self.table()?, value)?,
            _ if tag::DELTA_ROWS.contains(&tag) => return malformed("a table came as changes to its rows"),
            _ => {}
        }
        if self.found.values.len() + self.found.deep.len() + self.found.tables.len() > MAX_PARAMETERS {
            return malformed(format!("a message has more than {MAX_PARAMETERS} parameters"));
        }
        Ok(())
    }

    fn add_xml(&mut self, piece: &[u8]) -> Result<(), WireError> {
        match (self.xml, &mut self.lines, self.found.deep.last_mut()) {
            (XmlState::Streaming, Some(lines), _) => lines.push(piece)?,
            (XmlState::Collecting, lines, Some(xml)) => {
                xml.extend_from_slice(piece);
                if let Some(lines) = lines.as_mut().filter(|lines| lines.recognizes(xml)) {
                    lines.push(xml)?;
                    self.found.deep.pop();
                    self.xml = XmlState::Streaming;
                }
            }
            _ => return malformed("XML stands outside its brackets"),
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

fn set_size(table: &mut Table, value: &[u8]) -> Result<(), WireError> {
    let (width, count) = (word(value, 0)? as usize, word(value, 1)? as usize);
    if width > MAX_WIDTH || (width == 0 && count > 0) {
        return malformed(format!(
            "a row width of {width} bytes is not between 1 and the limit of {MAX_WIDTH}"
        ));
    }
    (table.width, table.count) = (width, count);
    Ok(())
}

fn add_row(table: &mut Table, row: &[u8]) -> Result<(), WireError> {
    let Table { rows: Rows::Plain(rows), width, .. } = table else { return malformed(MIXED_ROWS) };
    if row.is_empty() || row.len() > *width || row.len() + MAX_END_PADDING <= *width {
        return malformed(format!("a row of {} bytes stands in a table of width {width}", row.len()));
    }
    rows.extend_from_slice(row);
    rows.resize(rows.len() + *width - row.len(), 0);
    Ok(())
}

fn add_piece(table: &mut Table, piece: &[u8]) -> Result<(), WireError> {
    match &mut table.rows {
        Rows::Compressed(stream) => stream.extend_from_slice(piece),
        Rows::Plain(rows) if rows.is_empty() => table.rows = Rows::Compressed(begin_stream(piece)),
        Rows::Plain(_) => return malformed(MIXED_ROWS),
    }
    Ok(())
}

/// Reserves the approximate length that the stream's header announces. Growing by doubling would leave as much
/// again in each worker's heap.
fn begin_stream(piece: &[u8]) -> Vec<u8> {
    let announced = word(piece, 1).map_or(0, |length| length as usize).min(MAX_RESERVED);
    let mut stream = Vec::with_capacity(announced + 2 * piece.len());
    stream.extend_from_slice(piece);
    stream
}
