//! Raw DEFLATE that SAP can read. Its inflater has a 16 KiB window, and knows no stored blocks.

use std::io::Write;

use flate2::{Compress, Compression, write::ZlibEncoder};

use super::bits::Bits;
use super::inflate::inflate;
use crate::runtime::cpu::Kernels;

/// Lower levels do not write padding as matches at distance 2, as SAP does.
const LEVEL: u32 = 6;
const WINDOW_BITS: u8 = 14;

pub fn deflate(plain: &[u8]) -> Vec<u8> {
    let settings = Compress::new_with_window_bits(Compression::new(LEVEL), false, WINDOW_BITS);
    let mut encoder = ZlibEncoder::new_with_compress(Vec::new(), settings);
    match encoder.write_all(plain).and_then(|()| encoder.finish()) {
        // zlib stores what it cannot compress, and cannot be told not to.
        Ok(stream) if inflate(Kernels::chosen(), Bits::new(&stream), &mut |_| Ok(())) == Ok(0) => stream,
        _ => literals(plain),
    }
}

/// One block of literals in the fixed code.
fn literals(plain: &[u8]) -> Vec<u8> {
    const LAST_FIXED_BLOCK: (u32, u32) = (0b110, 3);
    const END_OF_BLOCK: (u32, u32) = (0, 7);
    let codes = plain.iter().map(|&byte| match u32::from(byte) {
        low @ ..144 => (0x30 + low, 8),
        high => (0x100 + high, 9),
    });
    let mut stream = Vec::with_capacity(plain.len() + plain.len() / 8 + 2);
    let (mut pending, mut count) = (0, 0);
    for (code, size) in [LAST_FIXED_BLOCK].into_iter().chain(codes).chain([END_OF_BLOCK]) {
        pending |= code.reverse_bits() >> (32 - size) << count;
        count += size;
        while count >= 8 {
            stream.push(pending as u8);
            (pending, count) = (pending >> 8, count - 8);
        }
    }
    stream.push(pending as u8);
    stream
}
