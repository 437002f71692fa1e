//! Our inflater against zlib: the same verdict on a DEFLATE stream, and the same bytes in rows of any width.

#![no_main]

use std::io::Write;

use erpl::wire::{Malformed, lzh};
use flate2::write::DeflateEncoder;
use flate2::{Compression, Decompress, FlushDecompress, Status};

erpl_fuzz::target!();

/// Enough for the window to move several times.
const MOST: usize = 700_000;

fn check(input: &[u8]) -> bool {
    let Some((&[filler, a, b], deflate)) = input.split_first_chunk() else { return false };
    // Zeros follow a stream in its last byte. zlib gets a whole byte of them, and must not need it.
    let (mut stock, mut plain) = (Decompress::new(false), Vec::with_capacity(MOST));
    let verdict = stock.decompress_vec(&[deflate, &[0]].concat(), &mut plain, FlushDecompress::Finish);
    let used = stock.total_in() as usize;
    let inflate = |deflate: &[u8], width, rows| ours(deflate, filler % 4, width, rows);
    match verdict {
        Ok(Status::StreamEnd) if used <= deflate.len() => {}
        Ok(Status::StreamEnd) => return false,
        _ if plain.len() == MOST => {
            assert!(inflate(deflate, 1000, 1).1.is_err());
            return false;
        }
        _ => {
            // The first try tells which length would get the stream through.
            let (delivered, verdict) = inflate(deflate, 1, MOST);
            assert!(verdict.is_err() && inflate(deflate, 1, delivered.len()).1.is_err());
            return false;
        }
    }

    let length = plain.len();
    let wanted = usize::from(u16::from_le_bytes([a, b])).max(1);
    let width = (wanted..length).take(2000).find(|width| length % width == 0).unwrap_or(length.max(1));
    for width in [1, width] {
        let (delivered, verdict) = inflate(deflate, width, length / width);
        assert!(verdict.is_ok() && delivered == plain, "{verdict:?} for rows of {width} bytes");
    }
    // Whatever comes before the error is true, and never more than was announced.
    let rows = (length / wanted + usize::from(filler & 4 > 0)).saturating_sub(usize::from(filler & 8 > 0));
    let (delivered, verdict) = inflate(deflate, wanted, rows);
    assert_eq!(verdict.is_ok(), wanted * rows == length);
    assert!(plain.starts_with(&delivered) && delivered.len() <= wanted * rows);
    if used > 2 {
        assert!(inflate(&deflate[..used - 2], 1, length).1.is_err() || deflate[used - 2] & 7 == 0);
    }
    true
}

/// Puts SAP's header and 2 + `filler` bits before the stream, and inflates it.
fn ours(deflate: &[u8], filler: u8, width: usize, rows: usize) -> (Vec<u8>, Result<(), Malformed>) {
    let mut stream = lzh::wrap(&[], width * rows)[..16].to_vec();
    let mut carry = filler;
    for &byte in deflate {
        let [low, high] = (u16::from(byte) << (2 + filler)).to_le_bytes();
        stream.push(carry | low);
        carry = high;
    }
    stream.push(carry);
    let mut delivered = Vec::new();
    let verdict = lzh::inflate_rows(&stream.into_boxed_slice(), width, rows, &mut |block| {
        assert_eq!(block.width, width);
        delivered.extend_from_slice(&block.bytes[..block.rows * width]);
    });
    (delivered, verdict)
}

fn seeds() -> Vec<Vec<u8>> {
    let row = |number: usize, width| {
        let text = format!("100{:010}DE{}", number * 7919, number.pow(3));
        erpl::wire::text::padded(&text, width)
    };
    let table = |rows, width| (0..rows).flat_map(|number| row(number, width)).collect::<Vec<_>>();
    let periods = (1..40).flat_map(|period| (0..period).cycle().take(20 * usize::from(period))).collect();
    let far = [table(20, 30), vec![0; 31_000]].concat().repeat(8);
    let plains = [Vec::new(), table(1, 30), table(40, 30), table(30, 512), table(260, 512), periods, far];
    let mut seeds = Vec::new();
    for (filler, plain) in (0..).zip(plains) {
        for level in [0, 1, 6].into_iter().filter(|&level| level > 0 || plain.len() < 3000) {
            let mut encoder = DeflateEncoder::new(vec![filler, 0, 4], Compression::new(level));
            for half in plain.chunks(plain.len() / 2 + 1) {
                encoder.write_all(half).and_then(|()| encoder.flush()).unwrap();
            }
            seeds.push(encoder.finish().unwrap());
        }
    }
    seeds
}
