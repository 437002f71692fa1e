//! SAP's LZH, in which large tables travel: a 16-byte header, two to five filler bits, and raw DEFLATE.
//!
//! The inflater is our own because a reply is mostly padding. Stock inflaters either need the whole reply in
//! memory, a KiB for each row, or are slow on the matches at distance 2 in which SAP writes its blanks.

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
/// The version in the high half, the algorithm in the low half.
const VERSION_AND_LZH: u8 = 0x12;
const MAGIC: [u8; 2] = [0x1f, 0x9d];
const LEVEL: u8 = 2;

/// The joined 0305 records for these plain bytes, header included and without zero fill. They are as SAP-like
/// as zlib gets: level 6, a 16 KiB window, and never a stored block.
pub fn compress(plain: &[u8]) -> Vec<u8> {
    wrap(&deflate::deflate(plain), plain.len())
}

/// The same framing around a raw DEFLATE stream that someone else made.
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

/// Inflates the joined 0305 records through a small window, and hands whole rows to `sink` with at least 64
/// bytes of slack after each block.
///
/// The stream must hold exactly `rows` rows and end properly. A fault may show only after some rows have gone
/// to the sink.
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
