//! Counts how many more times each row occurs on one side than on the other, in bounded memory.
//!
//! A row from the left counts +1 and one from the right −1, and a row whose count reaches zero is forgotten. If the
//! other rows outgrow the memory limit, they are spilled to temporary files by their hash. Equal rows land in the
//! same file, so at the end each file is processed on its own, in the same way.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::hash::BuildHasher;
use std::io::{BufRead, BufReader, BufWriter, Read, Result, Seek, Write};

use crate::runtime::CancelToken;

const FILES: usize = 32;
/// What the map and the allocator take for a row, beside its bytes.
const ROW_OVERHEAD: usize = 64;

pub struct MultisetDifference {
    memory_limit: usize,
    bytes: usize,
    rows: HashMap<Box<[u8]>, i64>,
    files: Vec<BufWriter<File>>,
}

impl MultisetDifference {
    pub fn new(memory_limit: usize) -> Self {
        Self { memory_limit, bytes: 0, rows: HashMap::new(), files: Vec::new() }
    }

    pub fn add(&mut self, row: Box<[u8]>, times: i64) -> Result<()> {
        let bytes = row.len() + ROW_OVERHEAD;
        match self.rows.entry(row) {
            Entry::Occupied(seen) if *seen.get() == -times => {
                seen.remove();
                self.bytes -= bytes;
            }
            Entry::Occupied(mut seen) => *seen.get_mut() += times,
            Entry::Vacant(place) => {
                place.insert(times);
                self.bytes += bytes;
            }
        }
        if self.bytes > self.memory_limit && self.rows.len() > 1 { self.spill() } else { Ok(()) }
    }

    /// Calls `sink` with each row whose count is not zero, and that count. If `cancel` is cancelled, some rows are
    /// missing.
    pub fn finish(mut self, cancel: &CancelToken, sink: &mut dyn FnMut(Box<[u8]>, i64)) -> Result<()> {
        if !self.files.is_empty() {
            self.spill()?;
        }
        self.rows.into_iter().for_each(|(row, times)| sink(row, times));
        for file in self.files.into_iter().take_while(|_| !cancel.is_cancelled()) {
            let mut file = file.into_inner()?;
            file.rewind()?;
            let (mut input, mut of_file) = (BufReader::new(file), Self::new(self.memory_limit));
            while !input.fill_buf()?.is_empty() {
                let mut header = [[0; 8]; 2];
                input.read_exact(header.as_flattened_mut())?;
                let [length, times] = header.map(i64::from_le_bytes);
                let mut row = vec![0; length as usize];
                input.read_exact(&mut row)?;
                of_file.add(row.into(), times)?;
            }
            of_file.finish(cancel, sink)?;
        }
        Ok(())
    }

    fn spill(&mut self) -> Result<()> {
        while self.files.len() < FILES {
            self.files.push(BufWriter::new(tempfile::tempfile()?));
        }
        // Each map has its own random hasher, so the rows of one file spread out again if they are spilled once
        // more.
        let hasher = self.rows.hasher().clone();
        self.bytes = 0;
        self.rows.drain().try_for_each(|(row, times)| {
            let file = &mut self.files[hasher.hash_one(&row) as usize % FILES];
            file.write_all([row.len() as i64, times].map(i64::to_le_bytes).as_flattened())?;
            file.write_all(&row)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_cancel_across_several_levels_of_files() {
        let mut difference = MultisetDifference::new(100 * ROW_OVERHEAD);
        let left = (0..5_000u32).chain([7, 7]).map(|row| (row, 1));
        for (row, times) in left.chain((1..=5_000).map(|row| (row, -1))) {
            difference.add(row.to_be_bytes().into(), times).unwrap();
            assert!(difference.rows.len() <= 100);
        }
        let mut rest = Vec::new();
        difference
            .finish(&CancelToken::default(), &mut |row, times| rest.push((row.to_vec(), times)))
            .unwrap();
        rest.sort();
        assert_eq!(
            rest,
            [(0u32, 1), (7, 2), (5_000, -1)].map(|(row, times)| (row.to_be_bytes().to_vec(), times))
        );
    }
}
