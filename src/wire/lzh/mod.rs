//! SAP's LZH, in which large tables travel: a 16-byte header, two to five filler bits, and raw DEFLATE.
//!
//! The inflater is our own because a reply is mostly padding. Stock inflaters either need the whole reply in
//! memory, a KiB for each row, or are slow on the matches at distance 2 in which SAP writes its blanks.
//!
//! From the outside in: `rows` cuts the output into rows, `inflate` walks the blocks, `codes` reads a block's
//! Huffman codes, and `steps` makes a look-up table of them. The hot loop in `tokens` decodes with that table into
//! the `window`.
//!
//! In these files a *word* is a Huffman codeword and its *size* is its number of bits, so that *length* always
//! means the length of a match.

mod bits;
mod codes;
mod deflate;
mod error;
mod inflate;
mod rows;
mod steps;
#[cfg(test)]
mod tests;
mod tokens;
mod vector;
mod window;

use super::{Malformed, RowBlock};
use bits::Bits;
use error::malformed;

const HEADER_LENGTH: usize = 16;
/// Opens the header. Its third byte varies, and no reader looks at any of it.
const EYECATCHER: [u8; 4] = [0x7b, 0x02, 0x00, 0xea];
/// The version in the high four bits, the algorithm in the low four.
const VERSION_AND_LZH: u8 = 0x12;
const MAGIC: [u8; 2] = [0x1f, 0x9d];
const LEVEL: u8 = 2;

/// Compresses bytes into the stream that a table's `tag::COMPRESSED` records carry, with its header and without the
/// last record's zero fill. It is as close to SAP's as zlib gets: level 6, a 16 KiB window, and never a stored
/// block.
pub fn compress(plain: &[u8]) -> Vec<u8> {
    wrap(&deflate::deflate(plain), plain.len())
}

/// Puts the LZH header and filler bits before a raw DEFLATE stream that inflates to `plain_len` bytes.
pub fn wrap(deflate: &[u8], plain_len: usize) -> Vec<u8> {
    let mut stream = Vec::with_capacity(HEADER_LENGTH + deflate.len() + 1);
    stream.extend(EYECATCHER);
    stream.extend(((8 + deflate.len() + 1) as u32).to_be_bytes());
    stream.extend((plain_len as u32).to_le_bytes());
    stream.extend([VERSION_AND_LZH, MAGIC[0], MAGIC[1], LEVEL]);
    stream.push(deflate.first().map_or(0, |first| first << 2));
    stream.extend(deflate.windows(2).map(|pair| pair[0] >> 6 | pair[1] << 2));
    stream.extend(deflate.last().map(|last| last >> 6));
    stream
}

/// Inflates a table's joined `tag::COMPRESSED` records through a small window, and hands whole rows to `sink` with
/// at least 64 bytes of slack after each block.
///
/// The stream must hold exactly `rows` rows and end properly. An error may show only after some rows have gone to
/// the sink.
pub fn inflate_rows(
    stream: &[u8],
    width: usize,
    rows: usize,
    sink: &mut dyn FnMut(RowBlock<'_>),
) -> Result<(), Malformed> {
    let Some((header, body)) = stream.split_first_chunk::<HEADER_LENGTH>() else {
        return Err(malformed("ends inside its header"));
    };
    let [.., a, b, c, d, algorithm, magic_0, magic_1, _level] = *header;
    if [magic_0, magic_1] != MAGIC {
        return Err(malformed("uses an unknown compression"));
    }
    if algorithm & 0xf != VERSION_AND_LZH & 0xf {
        return Err(malformed(format_args!("uses the unknown compression {}, not LZH", algorithm & 0xf)));
    }
    let stated = u32::from_le_bytes([a, b, c, d]);
    // The header has room for the low 32 bits only.
    if width.checked_mul(rows).is_none_or(|total| total as u32 != stated) || (width == 0 && rows > 0) {
        return Err(malformed(format_args!("states {stated} bytes for {rows} rows of {width} bytes")));
    }
    let mut bits = Bits::new(body);
    let filler = bits.take(2);
    bits.skip(filler as u8);
    rows::deliver(bits, width.max(1), rows, sink)
}
