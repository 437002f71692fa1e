//! Copies rows out of a table that the SDK holds, in blocks. On our side, rows have the same layout as in the native
//! transport.

#![allow(unsafe_code)]

use super::api::{self, ErrorInfo, SdkResult, code};
use super::container::Container;
use crate::wire::abap::{Field, Heap, Type};
use crate::wire::text::utf8_of_units;
use crate::wire::{LineBlock, Malformed, RowBlock};

/// The code units in one block of rows: few enough to stay in the CPU cache between the copy and the decoder.
const BLOCK_UNITS: usize = 16 << 10;
/// The bytes in one block of lines, for the same reason.
const BLOCK_OF_LINES: usize = 128 << 10;
/// The decoder's vector kernels may read this far past the last row.
const SLACK_UNITS: usize = 32;

/// A table parameter, borrowed from a call's container. The SDK gives access to one row at a time, so reading costs
/// at least two SDK calls for each row.
pub struct Table<'a> {
    /// The SDK also accepts a table's handle for the table's current row.
    rows: Container<'a>,
    count: u32,
}

impl<'a> Table<'a> {
    pub fn new(rows: Container<'a>) -> SdkResult<Self> {
        Ok(Self { rows, count: rows.row_count()? })
    }

    pub fn count(&self) -> usize {
        self.count as usize
    }

    /// Moves to each row in turn, and calls `read`. All rows share one `ErrorInfo`, since making a new one costs
    /// more than reading a row.
    fn each_row(&self, mut read: impl FnMut(*mut ErrorInfo) -> u32) -> SdkResult {
        api::checked(|error_out| {
            // SAFETY: the table is alive, and has this row.
            let move_to = |row| unsafe { (self.rows.api.move_to)(self.rows.handle, row, error_out) };
            let mut codes = (0..self.count)
                .map(move_to)
                .map(|code| if code == code::OK { read(error_out) } else { code });
            codes.find(|&code| code != code::OK).unwrap_or(code::OK)
        })
    }

    /// Reads rows that are just `width` characters, with one copy for each row. The SDK's getters for single fields
    /// would spend longer on a row's padding than this does on the whole row.
    pub fn text_rows(&self, width: usize, sink: &mut dyn FnMut(RowBlock<'_>)) -> SdkResult {
        let capacity = (BLOCK_UNITS / width).max(1);
        let (mut block, mut rows) = (vec![0u16; capacity * width + SLACK_UNITS], 0);
        let mut deliver = |block: &mut [u16], rows| {
            block.iter_mut().for_each(|unit| *unit = unit.to_le());
            // SAFETY: any u16 is two valid bytes, and the borrow of the block covers them.
            let bytes = unsafe { std::slice::from_raw_parts(block.as_ptr().cast(), 2 * block.len()) };
            sink(RowBlock { bytes, width: 2 * width, rows });
        };
        self.each_row(|error_out| {
            if rows == capacity {
                deliver(&mut block, std::mem::take(&mut rows));
            }
            let row = &mut block[rows * width..][..width];
            rows += 1;
            // SAFETY: the table is alive, and the buffer has this length.
            unsafe { (self.rows.api.whole_row)(self.rows.handle, row.as_mut_ptr(), width as u32, error_out) }
        })?;
        if rows > 0 {
            deliver(&mut block, rows);
        }
        Ok(())
    }

    /// Reads rows of any flat type.
    pub fn flat_rows(&self, row: &Type, sink: &mut dyn FnMut(RowBlock<'_>)) -> Result<(), Malformed> {
        let is_text = |field: &Field| matches!(field.type_, Type::Scalar(it) if it.kind.is_characters());
        let (fields, width) = (row.fields(), row.width());
        if fields.iter().all(is_text) && fields.iter().map(|it| it.type_.width()).sum::<usize>() == width {
            return Ok(self.text_rows(width / 2, sink)?);
        }
        let (mut bytes, mut error) = (Vec::new(), ErrorInfo::new());
        for index in 0..self.count {
            self.rows.move_to(index, &mut error)?;
            self.rows.get_row(row, row.append_to(&mut bytes), &mut Heap::default(), &mut error)?;
            if bytes.len() >= 2 * BLOCK_UNITS || index + 1 == self.count {
                sink(RowBlock { bytes: &bytes, width, rows: bytes.len() / width });
                bytes.clear();
            }
        }
        Ok(())
    }

    /// Reads rows that have one STRING field, and passes them to `sink` as UTF-8. Returns their UTF-16 code units.
    pub fn lines(&self, sink: &mut dyn FnMut(LineBlock<'_>)) -> SdkResult<usize> {
        let mut delivered = 0;
        let (mut text, mut bytes, mut lines) = (vec![0u16; 1024], Vec::new(), Vec::new());
        self.each_row(|error_out| {
            let mut length = 0;
            loop {
                // SAFETY: the table is alive, and the buffer has this length.
                let code = unsafe {
                    (self.rows.api.string)(
                        self.rows.handle,
                        0,
                        text.as_mut_ptr(),
                        text.len() as u32,
                        &raw mut length,
                        error_out,
                    )
                };
                match code {
                    code::OK => break,
                    code::BUFFER_TOO_SMALL if length as usize >= text.len() => {
                        text.resize((length as usize + 1).next_power_of_two(), 0)
                    }
                    failure => return failure,
                }
            }
            delivered += length as usize;
            let start = bytes.len();
            utf8_of_units(&text[..text.len().min(length as usize)], &mut bytes);
            lines.push(start..bytes.len());
            if bytes.len() >= BLOCK_OF_LINES {
                sink(LineBlock { bytes: &bytes, lines: &lines });
                bytes.clear();
                lines.clear();
            }
            code::OK
        })?;
        sink(LineBlock { bytes: &bytes, lines: &lines });
        Ok(delivered)
    }
}
