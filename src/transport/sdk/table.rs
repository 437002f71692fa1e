//! Copies rows into and out of a table that the SDK holds. On our side, rows have the same layout as in the native
//! transport.

#![allow(unsafe_code)]

use super::api::{self, Api, ErrorInfo, Handle, code};
use crate::wire::layout::{Kind, Structure};
use crate::wire::text::units;
use crate::wire::{LineBlock, RowBlock};

type SdkResult<T = ()> = Result<T, Box<ErrorInfo>>;

/// The code units in one block of rows: few enough to stay in the CPU cache between the copy and the decoder.
const BLOCK_UNITS: usize = 16 << 10;
/// The bytes in one block of lines, for the same reason.
const BLOCK_OF_LINES: usize = 128 << 10;
/// The decoder's vector kernels may read this far past the last row.
const SLACK_UNITS: usize = 32;

/// A table parameter, borrowed from a call's container. The SDK gives access to one row at a time, so reading costs
/// at least two SDK calls for each row.
pub struct Table<'a> {
    api: &'a Api,
    /// The SDK also accepts a table's handle for the table's current row.
    handle: Handle,
    count: u32,
}

impl<'a> Table<'a> {
    /// # Safety
    /// `handle` is a table that lives for `'a`, and that no other thread uses.
    pub unsafe fn new(api: &'a Api, handle: Handle) -> SdkResult<Self> {
        let mut count = 0;
        // SAFETY: the caller vouches for the handle.
        api::checked(|error_out| unsafe { (api.row_count)(handle, &raw mut count, error_out) })?;
        Ok(Self { api, handle, count })
    }

    pub fn count(&self) -> usize {
        self.count as usize
    }

    /// Moves to each row in turn, and calls `read`. All rows share one `ErrorInfo`, since making a new one costs
    /// more than reading a row.
    fn each_row(&self, mut read: impl FnMut(*mut ErrorInfo) -> u32) -> SdkResult {
        api::checked(|error_out| {
            // SAFETY: the table is alive, and has this row.
            let mut codes =
                (0..self.count).map(|row| match unsafe { (self.api.move_to)(self.handle, row, error_out) } {
                    code::OK => read(error_out),
                    failure => failure,
                });
            codes.find(|&code| code != code::OK).unwrap_or(code::OK)
        })
    }

    pub fn append(self, layout: &Structure, rows: &[u8]) -> SdkResult {
        let (api, members) = (self.api, members(layout));
        for row in rows.chunks_exact(layout.width(2)) {
            // SAFETY: the table is alive.
            let handle = api::created(|error_out| unsafe { (api.append_row)(self.handle, error_out) })?;
            for (name, kind, place) in &members {
                let (name, bytes) = (name.as_ptr(), &row[place.clone()]);
                let text: Vec<_> = units(bytes).collect();
                let int = bytes.try_into().map_or(0, i32::from_le_bytes);
                // SAFETY: the row is alive, the name ends with a NUL, and each value has the length given.
                api::checked(|error_out| unsafe {
                    match kind {
                        Kind::Char(_) | Kind::Numc(_) => {
                            (api.set_chars)(handle, name, text.as_ptr(), text.len() as u32, error_out)
                        }
                        Kind::Bytes(_) => {
                            (api.set_bytes)(handle, name, bytes.as_ptr(), bytes.len() as u32, error_out)
                        }
                        Kind::Int4 => (api.set_int)(handle, name, int, error_out),
                    }
                })?;
            }
        }
        Ok(())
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
            unsafe { (self.api.whole_row)(self.handle, row.as_mut_ptr(), width as u32, error_out) }
        })?;
        if rows > 0 {
            deliver(&mut block, rows);
        }
        Ok(())
    }

    pub fn structured_rows(&self, layout: &Structure, sink: &mut dyn FnMut(RowBlock<'_>)) -> SdkResult {
        let (api, members, width) = (self.api, members(layout), layout.width(2));
        if members.iter().all(|(_, kind, _)| matches!(kind, Kind::Char(_) | Kind::Numc(_))) {
            return self.text_rows(width / 2, sink);
        }
        let (mut row, mut text) = (vec![0; width], vec![0u16; width / 2]);
        self.each_row(|error_out| {
            for (name, kind, place) in &members {
                let (name, bytes, mut int) = (name.as_ptr(), &mut row[place.clone()], 0);
                // SAFETY: the table is alive, the name ends with a NUL, and each buffer has at least the length given.
                let code = unsafe {
                    match *kind {
                        Kind::Char(length) | Kind::Numc(length) => {
                            (api.chars)(self.handle, name, text.as_mut_ptr(), length as u32, error_out)
                        }
                        Kind::Bytes(length) => {
                            (api.bytes)(self.handle, name, bytes.as_mut_ptr(), length as u32, error_out)
                        }
                        Kind::Int4 => (api.int)(self.handle, name, &raw mut int, error_out),
                    }
                };
                match kind {
                    _ if code != code::OK => return code,
                    Kind::Bytes(_) => {}
                    Kind::Int4 => bytes.copy_from_slice(&int.to_le_bytes()),
                    _ => bytes
                        .as_chunks_mut()
                        .0
                        .iter_mut()
                        .zip(&text)
                        .for_each(|(to, unit)| *to = unit.to_le_bytes()),
                }
            }
            sink(RowBlock { bytes: &row, width, rows: 1 });
            code::OK
        })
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
                    (self.api.string)(
                        self.handle,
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
            encode_line(&text[..text.len().min(length as usize)], &mut bytes);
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

fn members(layout: &Structure) -> Vec<(Vec<u16>, Kind, std::ops::Range<usize>)> {
    layout.places(2).map(|(name, kind, place)| (api::terminated(name), kind, place)).collect()
}

/// Appends UTF-16 as UTF-8. An unpaired surrogate is kept as three bytes of its own, so that the decoder can warn
/// of it.
fn encode_line(text: &[u16], line: &mut Vec<u8>) {
    if text.iter().fold(0, |all, unit| all | unit) < 0x80 {
        return line.extend(text.iter().map(|&unit| unit as u8));
    }
    for decoded in char::decode_utf16(text.iter().copied()) {
        match decoded.map_err(|error| error.unpaired_surrogate()) {
            Ok(c) => line.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(half) => line.extend([
                0xe0 | (half >> 12) as u8,
                0x80 | (half >> 6) as u8 & 0x3f,
                0x80 | half as u8 & 0x3f,
            ]),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_keeps_half_a_surrogate_pair() {
        let mut line = Vec::new();
        super::encode_line(&[0x61, 0xe4, 0xd83d, 0xde00, 0xd83d, 0x62], &mut line);
        assert_eq!(line, b"a\xc3\xa4\xf0\x9f\x98\x80\xed\xa0\xbdb");
    }
}
