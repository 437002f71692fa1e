//! Decodes the lines of ET_DATA: UTF-8, with the fields joined by a delimiter that SAP does not escape.

use arrow_schema::DataType;

use super::buffers::Capacity;
use super::decoder::ColumnDecoder;
use super::{Column, Decoded, TextFormat};
use crate::error::{Error, Result};
use crate::runtime::cpu::Kernels;

/// Decodes the ET_DATA of one reply, line by line. The delimited fields of a line are called its parts. Each value
/// is decoded on its own, so this costs more per row than [`super::RowDecoder`].
pub struct LineDecoder {
    /// The decoder of each column, with the index of its part in a line.
    decoders: Vec<(ColumnDecoder, usize)>,
    parts: usize,
    delimiter: Vec<u8>,
    /// Where each part of the current line starts, followed by where a further part would start.
    starts: Vec<usize>,
    has_wrong_field_count: bool,
}

impl LineDecoder {
    /// `decimal_mark` is the logon user's, if it is known. `rows` and `bytes`, the size of the whole XML, only
    /// say how much to reserve.
    pub fn new(
        columns: &[(Column, usize)],
        parts: usize,
        delimiter: char,
        decimal_mark: Option<char>,
        rows: usize,
        bytes: usize,
    ) -> Self {
        let decimal_mark = decimal_mark.filter(|mark| matches!(mark, '.' | ',')).map(|mark| mark as u8);
        let unbounded = columns.iter().filter(|(column, _)| column.field.length == 0).count();
        let decoder = |(column, part): &(Column, usize)| {
            let bytes = match (column.field.length, column.data_type()) {
                (0, DataType::Binary) => bytes / unbounded / 2,
                (0, _) => bytes / unbounded,
                _ => 0,
            };
            let format = TextFormat::EtData { decimal_mark };
            (ColumnDecoder::new(column, format, Kernels::chosen(), Capacity { rows, bytes }), *part)
        };
        Self {
            decoders: columns.iter().map(decoder).collect(),
            parts,
            delimiter: delimiter.to_string().into_bytes(),
            starts: Vec::new(),
            has_wrong_field_count: false,
        }
    }

    /// Takes a line whose XML escapes are resolved. Surrogates may be encoded one by one.
    pub fn push(&mut self, line: &[u8]) {
        if self.has_wrong_field_count {
            return;
        }
        // SAP leaves the closing delimiter on a line that holds nothing else.
        let line = if self.parts == 1 && line == self.delimiter { &[] } else { line };
        self.split(line);
        self.has_wrong_field_count = self.starts.len() - 1 != self.parts;
        for (decoder, part) in &mut self.decoders {
            if let Some(&[start, next, ..]) = self.starts.get(*part..) {
                decoder.push(&line[start..next - self.delimiter.len()]);
            }
        }
    }

    /// The columns, in the order given to `new`. `None` if a line had the wrong number of parts, as when a value
    /// holds the delimiter.
    pub fn finish(self) -> Result<Option<Vec<Decoded>>> {
        if let Some((decoder, part)) = self.decoders.iter().find(|(_, part)| *part >= self.parts) {
            return Err(Error::internal(format_args!(
                "column {} is part {part} of {}",
                decoder.name(),
                self.parts
            )));
        }
        if self.has_wrong_field_count {
            return Ok(None);
        }
        self.decoders.into_iter().map(|(decoder, _)| decoder.finish()).collect::<Result<_>>().map(Some)
    }

    fn split(&mut self, line: &[u8]) {
        let Self { starts, delimiter, parts, .. } = self;
        starts.clear();
        starts.push(0);
        if *parts > 1 {
            let candidates = memchr::memchr_iter(delimiter[0], line);
            let found = candidates.filter(|&at| delimiter.len() == 1 || line[at..].starts_with(delimiter));
            starts.extend(found.take(*parts).map(|at| at + delimiter.len()));
        }
        starts.push(line.len() + delimiter.len());
    }
}
