//! The floor of the suite `floor`: the CPU time that libdeflate takes only to inflate some replies into a reused
//! buffer. Each line of input names a folder of LZH streams, and is answered with a line of JSON.

use std::time::Duration;
use std::{fs, io};

use cpu_time::ThreadTime;

const HEADER: usize = 16;

fn main() -> io::Result<()> {
    let (mut libdeflate, mut reused) = (libdeflater::Decompressor::new(), Vec::new());
    for folder in io::stdin().lines() {
        let mut cpu = Duration::ZERO;
        for file in fs::read_dir(folder?)? {
            let stream = fs::read(file?.path())?;
            let (deflate, length) = (raw_deflate(&stream), plain_length(&stream));
            reused.resize(reused.len().max(length), 1);
            let start = ThreadTime::now();
            let inflated = libdeflate.deflate_decompress(&deflate, &mut reused);
            cpu += start.elapsed();
            assert_eq!(inflated, Ok(length));
        }
        println!(r#"{{"cpu": {}}}"#, cpu.as_secs_f64());
    }
    Ok(())
}

fn plain_length(stream: &[u8]) -> usize {
    u32::from_le_bytes(stream.as_chunks().0[2]) as usize
}

/// Without the filler bits, which libdeflate cannot skip.
fn raw_deflate(stream: &[u8]) -> Vec<u8> {
    let filler = 2 + (stream[HEADER] & 3);
    (HEADER..stream.len())
        .map(|at| stream[at] >> filler | stream.get(at + 1).map_or(0, |next| next << (8 - filler)))
        .collect()
}
