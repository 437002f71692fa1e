//! The inflater against zlib, on sound and damaged streams.

use std::io::Write;

use fastrand::Rng;
use flate2::{Compression, Decompress, FlushDecompress, Status, write::DeflateEncoder};

use super::*;
use crate::runtime::cpu::Kernels;

/// Noise, skewed bytes that need long codes, padding, and repeats at short and long distances.
fn sample(rng: &mut Rng, length: usize) -> Vec<u8> {
    let mut plain = vec![rng.u8(..)];
    while plain.len() < length {
        let run = rng.usize(1..700);
        match rng.u8(..8) {
            0 => plain.extend((0..run / 8).map(|_| rng.u8(..))),
            1 | 2 => plain.extend((0..run).map(|_| rng.u32(..).trailing_zeros() as u8 * 7)),
            3 => plain.extend(b" \0".repeat(run)),
            kind => {
                let reach = if kind < 6 { 70 } else { 32768 };
                let distance = rng.usize(1..=plain.len().min(reach));
                (0..run >> rng.u8(..6)).for_each(|_| plain.push(plain[plain.len() - distance]));
            }
        }
    }
    plain.truncate(length);
    plain
}

/// Flushes bring in stored and fixed blocks.
fn stock_deflate(rng: &mut Rng, plain: &[u8]) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(rng.u32(..10)));
    for piece in plain.chunks(rng.usize(1..=plain.len() + 1).max(plain.len() / 8)) {
        encoder.write_all(piece).unwrap();
        if rng.bool() {
            encoder.flush().unwrap();
        }
    }
    encoder.finish().unwrap()
}

fn stock_inflate(deflate: &[u8], window_bits: u8) -> Option<Vec<u8>> {
    let mut plain = Vec::with_capacity(4 << 20);
    let mut stock = Decompress::new_with_window_bits(false, window_bits);
    let status = stock.decompress_vec(deflate, &mut plain, FlushDecompress::Finish);
    matches!(status, Ok(Status::StreamEnd)).then_some(plain)
}

fn our_inflate(kernels: Kernels, deflate: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    let result = inflate::inflate(kernels, Bits::new(deflate), &mut |output| {
        plain.extend(&output.bytes[output.start..output.end]);
        Ok(())
    });
    result.ok().map(|_| plain)
}

fn rows_of(stream: &[u8], width: usize, rows: usize) -> Result<Vec<u8>, Malformed> {
    let mut plain = Vec::new();
    inflate_rows(stream, width, rows, &mut |block| {
        assert_eq!(block.width, width);
        assert!(block.rows > 0 && block.bytes.len() >= block.rows * width + 64);
        plain.extend(&block.bytes[..block.rows * width]);
    })?;
    Ok(plain)
}

fn without_framing(stream: &[u8]) -> Vec<u8> {
    stream[16..].windows(2).map(|pair| pair[0] >> 2 | pair[1] << 6).collect()
}

#[test]
fn streams_of_a_stock_deflater_inflate_to_their_input() {
    let mut rng = Rng::with_seed(1);
    for round in 0..150 {
        let length = rng.usize(..if round % 10 == 0 { 900_000 } else { 9_000 });
        let plain = sample(&mut rng, length);
        let deflate = stock_deflate(&mut rng, &plain);
        assert!(rows_of(&wrap(&deflate, length), 1, length).unwrap() == plain, "round {round}");
        for kernels in [Kernels::Scalar, Kernels::fastest()] {
            assert!(our_inflate(kernels, &deflate).as_ref() == Some(&plain), "round {round}");
        }
    }
}

#[test]
fn the_farthest_matches_survive_the_moves_of_the_window() {
    let mut rng = Rng::with_seed(8);
    let plain = (0..32_767).map(|_| rng.u8(..)).collect::<Vec<_>>().repeat(30);
    // zlib never reaches back so far.
    let mut deflate = vec![0; 60_000];
    let length = libdeflater::Compressor::default().deflate_compress(&plain, &mut deflate).unwrap();
    assert!(our_inflate(Kernels::fastest(), &deflate[..length]) == Some(plain));
}

#[test]
fn damaged_streams_get_the_verdict_of_a_stock_inflater() {
    let mut rng = Rng::with_seed(2);
    let mut accepted = 0;
    for round in 0..200 {
        let length = rng.usize(..3000);
        let plain = sample(&mut rng, length);
        let sound = stock_deflate(&mut rng, &plain);
        for _ in 0..50 {
            let mut deflate = sound.clone();
            let reach = if rng.bool() { deflate.len().min(40) } else { deflate.len() };
            match rng.u8(..8) {
                0 => deflate.truncate(rng.usize(..reach)),
                1 => rng.fill(&mut deflate[reach / 2..]),
                _ => deflate[rng.usize(..reach)] ^= 1 << rng.u8(..8),
            }
            let expected = stock_inflate(&deflate, 15);
            accepted += usize::from(expected.is_some());
            for kernels in [Kernels::Scalar, Kernels::fastest()] {
                assert!(our_inflate(kernels, &deflate) == expected, "round {round}: {deflate:02x?}");
            }
        }
    }
    assert!((1000..9000).contains(&accepted), "{accepted} streams were still sound");
}

#[test]
fn rows_of_any_width_arrive_whole() {
    let plain = sample(&mut Rng::with_seed(3), 1_000_000);
    for width in [1, 7, 1024, 1350, 32_767, 32_768, 32_769, 60_000, 300_000] {
        let rows = plain.len() / width;
        let plain = &plain[..rows * width];
        assert!(rows_of(&compress(plain), width, rows).unwrap() == plain, "width {width}");
    }
    assert_eq!(rows_of(&compress(&[]), 1024, 0), Ok(vec![]));
}

#[test]
fn filler_bits_and_zero_fill_are_skipped() {
    let plain = sample(&mut Rng::with_seed(4), 5000);
    let sound = compress(&plain);
    let deflate = without_framing(&sound);
    for filler in 0..4 {
        let mut stream = sound[..16].to_vec();
        let mut carry = filler | ((1 << filler) - 1) << 2;
        for &byte in &deflate {
            carry |= u16::from(byte) << (2 + filler);
            stream.push(carry as u8);
            carry >>= 8;
        }
        stream.push(carry as u8);
        stream.extend([0; 200]);
        assert!(rows_of(&stream, 50, 100).unwrap() == plain);
    }
}

#[test]
fn compress_writes_no_stored_block_even_for_noise() {
    let mut rng = Rng::with_seed(5);
    let mut plain = vec![0; 100_000];
    rng.fill(&mut plain);
    for plain in [plain, sample(&mut rng, 100_000), vec![200]] {
        let deflate = without_framing(&compress(&plain));
        assert!(stock_inflate(&deflate, 14) == Some(plain));
        assert_eq!(inflate::inflate(Kernels::Scalar, Bits::new(&deflate), &mut |_| Ok(())), Ok(0));
    }
}

#[test]
fn compress_reaches_back_no_further_than_16_kib() {
    let mut rng = Rng::with_seed(6);
    let mut twice = |length: usize| {
        let once: Vec<u8> = (0..length).map(|_| rng.u8(..16)).collect();
        compress(&once.repeat(2)).len() as f64 / compress(&once).len() as f64
    };
    assert!(twice(15_000) < 1.2);
    assert!(twice(16_385) > 1.8);
}

#[test]
fn a_stream_that_disagrees_with_its_row_count_is_refused() {
    let deflate = without_framing(&compress(&vec![7; 1 << 20]));
    let fault = |stated, rows| rows_of(&wrap(&deflate, stated), 1024, rows).unwrap_err().0;
    assert!(fault(1 << 20, 1000).contains("states 1048576 bytes"));
    assert!(fault(1023 << 10, 1023).contains("more than its 1023 rows"));
    assert!(fault(1025 << 10, 1025).contains("after 1024 of its 1025 rows"));
    assert!(fault(0, usize::MAX).contains("states"));
    assert!(rows_of(&compress(&[]), 0, 5).is_err());
}

#[test]
fn a_stream_cut_anywhere_is_refused() {
    let stream = compress(&sample(&mut Rng::with_seed(7), 4000));
    // The last two bytes may hold nothing but filler.
    for length in 0..stream.len() - 2 {
        assert!(rows_of(&stream[..length], 40, 100).is_err(), "{length} bytes");
    }
}

#[test]
fn another_algorithm_is_refused_by_name() {
    let mut stream = compress(&[0; 100]);
    stream[12] = 0x11;
    assert!(rows_of(&stream, 10, 10).unwrap_err().0.contains("unknown compression 1"));
}
