//! Compressed bytes to fresh Arrow arrays, over the floor: libdeflate inflating the same stream into a reused
//! buffer. Times are thread CPU time, the best of interleaved rounds. The median of the rounds' own ratios stands
//! beside them, because the best round may have been lucky with its memory.
//!
//! `cargo bench --bench decode` uses zlib's streams. With `ERPL_BENCH_STREAMS` naming a directory, it writes each
//! shape's rows there as `NAME.rows`, and measures `NAME.lzh` where it finds one: those rows from another coder.

mod shapes;

use std::hint::black_box;
use std::path::PathBuf;
use std::{env, fs};

use cpu_time::ThreadTime;
use erpl::decode::RowDecoder;
use erpl::wire::lzh;
use shapes::{Shape, WIDTH};

const ROUNDS: usize = 40;

fn main() {
    println!("ns a row           coder  bytes  floor  inflate  to Arrow  best ratio  median ratio");
    for shape in [
        shapes::narrow("narrow", 32_768, 0.0),
        shapes::narrow("narrow-accents", 32_768, 0.1),
        shapes::wide("wide", 8_192, 0.0),
        shapes::wide("wide-accents", 8_192, 0.1),
    ] {
        measure(&shape, "zlib", &lzh::compress(&shape.plain));
        if let Some(directory) = env::var_os("ERPL_BENCH_STREAMS") {
            let path = PathBuf::from(directory).join(shape.name);
            fs::write(path.with_extension("rows"), &shape.plain).unwrap();
            if let Ok(stream) = fs::read(path.with_extension("lzh")) {
                measure(&shape, "given", &stream);
            }
        }
    }
}

fn measure(shape: &Shape, coder: &str, stream: &[u8]) {
    let rows = shape.rows();
    let filler = 2 + (stream[16] & 3);
    let deflate: Vec<_> = (16..stream.len())
        .map(|at| stream[at] >> filler | stream.get(at + 1).map_or(0, |next| next << (8 - filler)))
        .collect();
    let (mut libdeflate, mut reused) = (libdeflater::Decompressor::new(), vec![0; shape.plain.len()]);
    let mut inflated = Vec::<u8>::new();
    lzh::inflate_rows(stream, WIDTH, rows, &mut |block| inflated.extend(&block.bytes[..block.rows * WIDTH]))
        .unwrap();
    assert!(inflated == shape.plain, "the stream does not hold the rows of {}", shape.name);

    // Results are kept, as a read keeps them, so that each round writes to memory that is new.
    let mut kept = Vec::new();
    // A virtual machine pays several times more for pages that its host has yet to provide.
    drop(black_box(vec![1u8; 256 << 20]));
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        let runs: [&mut dyn FnMut(); 3] = [
            &mut || _ = libdeflate.deflate_decompress(&deflate, &mut reused).unwrap(),
            &mut || lzh::inflate_rows(stream, WIDTH, rows, &mut |block| _ = black_box(block)).unwrap(),
            &mut || {
                let mut decoder = RowDecoder::new(&shape.columns, rows);
                lzh::inflate_rows(stream, WIDTH, rows, &mut |block| decoder.push(block)).unwrap();
                kept.extend(decoder.finish().unwrap());
            },
        ];
        for (times, run) in times.iter_mut().zip(runs) {
            let start = ThreadTime::now();
            run();
            times.push(start.elapsed().as_nanos() as f64 / rows as f64);
        }
    }
    assert!(kept.iter().all(|column| column.array.len() == rows && column.flaws.is_empty()));
    // Freeing them would let the next measurement reuse their pages.
    std::mem::forget(kept);

    let [floor, inflate, all] = times.each_ref().map(|times| times.iter().copied().fold(f64::MAX, f64::min));
    let mut ratios: Vec<_> = times[2].iter().zip(&times[0]).map(|(all, floor)| all / floor).collect();
    ratios.sort_by(f64::total_cmp);
    let (name, bytes, best, median) =
        (shape.name, stream.len() as f64 / rows as f64, all / floor, ratios[ROUNDS / 2]);
    println!("{name:18} {coder:5} {bytes:6.1} {floor:6.0} {inflate:8.0} {all:9.0} {best:11.2} {median:13.2}");
}
