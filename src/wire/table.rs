//! A TABLES parameter: rows of one width, plain or as one compressed stream.

use super::record::{Writer, tag};
use super::{Malformed, RowBlock, lzh};

/// Real servers cut a compressed stream into records of this size.
const PIECE_LEN: usize = 250;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Rows {
    /// The rows at full width, end to end.
    Plain(Vec<u8>),
    /// An [`lzh`] stream.
    Compressed(Vec<u8>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    /// Empty where a reply refers to the request's table by its number.
    pub name: String,
    pub number: Option<u32>,
    /// The width of a row in bytes.
    pub width: usize,
    pub count: usize,
    pub rows: Rows,
}

impl Table {
    /// SAP compresses tables that hold more bytes than this.
    pub const COMPRESS_ABOVE: usize = 8192;

    pub fn plain(name: &str, width: usize, rows: Vec<u8>) -> Self {
        let count = rows.len().checked_div(width).unwrap_or(0);
        Self { name: name.to_owned(), number: None, width, count, rows: Rows::Plain(rows) }
    }

    /// The table as SAP would send it to a client that accepts compression.
    pub fn compressed_if_large(self) -> Self {
        match &self.rows {
            Rows::Plain(rows) if rows.len() > Self::COMPRESS_ABOVE => {
                Self { rows: Rows::Compressed(lzh::compress(rows)), ..self }
            }
            _ => self,
        }
    }

    /// Hands over exactly `count` rows, or fails. A compressed table is never whole in memory.
    pub fn blocks(&self, sink: &mut dyn FnMut(RowBlock<'_>)) -> Result<(), Malformed> {
        match &self.rows {
            Rows::Compressed(stream) => lzh::inflate_rows(stream, self.width, self.count, sink),
            Rows::Plain(bytes) => {
                if self.count > 0 {
                    sink(RowBlock { bytes, width: self.width, rows: self.count });
                }
                Ok(())
            }
        }
    }

    /// Each row on its own, for small tables.
    pub fn to_rows(&self) -> Result<Vec<Vec<u8>>, Malformed> {
        let mut rows = Vec::new();
        self.blocks(&mut |block| rows.extend(block.each().map(<[u8]>::to_vec)))?;
        Ok(rows)
    }

    pub(super) fn write_rows(&self, out: &mut Writer, row_tag: u16) {
        out.put(
            tag::TABLE_SIZE,
            &[(self.width as u32).to_be_bytes(), (self.count as u32).to_be_bytes()].concat(),
        );
        match &self.rows {
            Rows::Plain(rows) => {
                for row in rows.chunks(self.width.max(1)) {
                    out.put(row_tag, row);
                }
            }
            Rows::Compressed(stream) => {
                out.reserve(stream.len() + stream.len() / 32 + 4096);
                for piece in stream.chunks(PIECE_LEN) {
                    let mut filled = [0; PIECE_LEN];
                    filled[..piece.len()].copy_from_slice(piece);
                    out.put(tag::COMPRESSED, &filled);
                }
                out.mark(tag::COMPRESSED_END);
            }
        }
    }
}
