//! Decodes the lines of ET_DATA: UTF-8, with the fields joined by a delimiter that SAP does not escape.

use std::ops::Range;

use super::buffers::Capacity;
use super::decoder::ColumnDecoder;
use super::strip::{Parts, STRIP, Strip};
use super::vector::{self, DELIMITER_SLACK};
use super::{Column, Decoded, TextFormat};
use crate::error::Result;
use crate::runtime::cpu::Kernels;
use crate::wire::LineBlock;

/// How the lines of one reply are written.
#[derive(Debug, Clone, Copy)]
pub struct LineFormat {
    /// The number of delimited fields, which are called a line's parts.
    pub parts: usize,
    pub delimiter: char,
    /// The logon user's, if it is known.
    pub decimal_mark: Option<char>,
}

/// Decodes the ET_DATA of one reply, block by block, straight into Arrow buffers. It finds the delimiters in a strip
/// of lines, and then gives each column's parts to its kernel. It keeps no block.
pub struct LineDecoder {
    /// The decoder of each column, with the index of its part in a line.
    decoders: Vec<(ColumnDecoder, usize)>,
    parts: usize,
    delimiter: Vec<u8>,
    kernels: Kernels,
    /// For each line of a strip, `stride` entries apart: where each part starts, and where a further part would.
    starts: Vec<usize>,
    stride: usize,
}

/// A line has more or fewer parts than it should, as when a value holds the delimiter.
#[derive(Debug, PartialEq, Eq)]
pub struct WrongPartCount;

impl LineDecoder {
    /// `rows` is how many to expect. More or fewer may come.
    pub fn new(columns: &[(Column, usize)], format: LineFormat, rows: usize) -> Self {
        Self::with_kernels(columns, format, rows, Kernels::chosen())
    }

    pub fn with_kernels(
        columns: &[(Column, usize)],
        LineFormat { parts, delimiter, decimal_mark }: LineFormat,
        rows: usize,
        kernels: Kernels,
    ) -> Self {
        assert!(columns.iter().all(|(_, part)| *part < parts), "a column lies beyond its line");
        let decimal_mark = decimal_mark.filter(|mark| matches!(mark, '.' | ',')).map(|mark| mark as u8);
        let (format, capacity) = (TextFormat::EtData { decimal_mark }, Capacity { rows, bytes: 0 });
        let decoder =
            |(column, part): &(Column, usize)| (ColumnDecoder::new(column, format, kernels, capacity), *part);
        // An odd number of cache lines, so that one column's entries do not all compete for the same set of the cache.
        let stride = (parts + 1).next_multiple_of(8) | 8;
        Self {
            decoders: columns.iter().map(decoder).collect(),
            parts,
            delimiter: delimiter.to_string().into_bytes(),
            kernels,
            starts: vec![0; STRIP * stride + DELIMITER_SLACK],
            stride,
        }
    }

    /// After an error, the columns lack some lines of this block.
    pub fn push(&mut self, LineBlock { bytes, lines }: LineBlock<'_>) -> Result<(), WrongPartCount> {
        for lines in lines.chunks(STRIP) {
            for (row, line) in lines.iter().enumerate() {
                self.split(bytes, line.clone(), row)?;
            }
            let (stride, gap, rows) = (self.stride, self.delimiter.len(), lines.len());
            for (decoder, part) in &mut self.decoders {
                decoder.push(&Strip::Parts(Parts {
                    bytes,
                    starts: &self.starts[*part..],
                    stride,
                    gap,
                    rows,
                }));
            }
        }
        Ok(())
    }

    /// The columns, in the order given to `new`.
    pub fn finish(self) -> Result<Vec<Decoded>> {
        self.decoders.into_iter().map(|(decoder, _)| decoder.finish()).collect()
    }

    /// Fills the entries of `starts` for this row of the strip.
    #[inline]
    fn split(&mut self, bytes: &[u8], mut line: Range<usize>, row: usize) -> Result<(), WrongPartCount> {
        let (parts, delimiter) = (self.parts, self.delimiter.as_slice());
        let starts = &mut self.starts[row * self.stride..][..parts + 1 + DELIMITER_SLACK];
        if parts > 1 {
            let found = match *delimiter {
                [byte] => vector::delimiters(self.kernels, bytes, line.clone(), byte, &mut starts[1..]),
                _ => None,
            };
            if found.unwrap_or_else(|| find(bytes, line.clone(), delimiter, &mut starts[1..])) != parts - 1 {
                return Err(WrongPartCount);
            }
        } else if bytes[line.clone()] == *delimiter {
            // SAP leaves the closing delimiter on a line that holds nothing else.
            line.end = line.start;
        }
        (starts[0], starts[parts]) = (line.start, line.end + delimiter.len());
        Ok(())
    }
}

/// Writes the position after each delimiter in a line, as far as `starts` has room, and returns how many it wrote.
#[inline(never)]
fn find(bytes: &[u8], line: Range<usize>, delimiter: &[u8], starts: &mut [usize]) -> usize {
    let text = &bytes[line.clone()];
    let candidates = memchr::memchr_iter(delimiter[0], text);
    let found = candidates.filter(|&at| delimiter.len() == 1 || text[at..].starts_with(delimiter));
    starts.iter_mut().zip(found).map(|(start, at)| *start = line.start + at + delimiter.len()).count()
}
