//! Finds the rows whose key comes again in a later run, in bounded memory and for keys in any order.
//!
//! Keys go to a temporary file, partitioned by their hash, and each partition is then matched in memory. A Bloom
//! filter of the later runs' keys keeps most keys of the base out of the file. The result takes one bit for each
//! row.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Result, Seek, SeekFrom, Write};

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use tempfile::SpooledTempFile;

use crate::runtime::CancelToken;

/// About how many keys of later runs go into one partition.
const KEYS_PER_PARTITION: usize = 100_000;
/// What the buffers of all partitions take together, unless each would then be smaller than a disk block.
const ALL_BUFFERS_BYTES: usize = 4 << 20;
const LEAST_BUFFER_BYTES: usize = 4 << 10;
const MOST_BLOOM_BITS: usize = 1 << 26;
/// The row number of a changed key, which supersedes earlier rows but is no row itself.
const NO_ROW: u64 = u64::MAX;

/// Collects the keys of a chain's runs, from the last run to the base. [`Self::finish`] then tells which rows are
/// current.
pub struct Superseded {
    /// For each run, from the base on: whether each row is still current.
    current: Vec<BooleanBufferBuilder>,
    hasher: RandomState,
    bloom: BooleanBufferBuilder,
    partitions: Vec<Partition>,
    file: SpooledTempFile,
    replacing_duplicates: BTreeSet<usize>,
}

pub struct RowMasks {
    /// For each run, which of its rows are current.
    pub current: Vec<BooleanBuffer>,
    /// The runs that replace a key which an earlier run has more than once.
    pub replacing_duplicates: BTreeSet<usize>,
}

/// The last and the earliest run in which a key has been found so far.
struct RunsWithKey {
    last: usize,
    earliest: usize,
}

#[derive(Default, Clone)]
struct Partition {
    /// The start and the length of each of its pieces in the file.
    pieces: Vec<(u64, usize)>,
    buffer: Vec<u8>,
}

impl Superseded {
    /// `later_keys` is the number of keys that the runs after the base will bring.
    pub fn new(runs: usize, later_keys: usize) -> Self {
        let mut bloom = BooleanBufferBuilder::new(0);
        bloom.append_n(later_keys.saturating_mul(32).clamp(1, MOST_BLOOM_BITS), false);
        Self {
            current: (0..runs).map(|_| BooleanBufferBuilder::new(0)).collect(),
            hasher: RandomState::new(),
            bloom,
            partitions: vec![Partition::default(); 1 + later_keys / KEYS_PER_PARTITION],
            file: SpooledTempFile::new(0),
            replacing_duplicates: BTreeSet::new(),
        }
    }

    /// Adds the key of a run's next row. The runs must come from the last to the base, which is run 0.
    pub fn add_row(&mut self, run: usize, key: &[u8]) -> Result<()> {
        let row = self.current[run].len() as u64;
        self.current[run].append(true);
        self.add(run, row, key)
    }

    /// Adds a key whose rows in earlier runs are out of date, whether or not this run has a row for it.
    pub fn add_changed(&mut self, run: usize, key: &[u8]) -> Result<()> {
        self.add(run, NO_ROW, key)
    }

    fn add(&mut self, run: usize, row: u64, key: &[u8]) -> Result<()> {
        let hash = self.hasher.hash_one(key);
        let bit = hash as u32 as usize % self.bloom.len();
        if run > 0 {
            self.bloom.set_bit(bit, true);
        } else if !self.bloom.get_bit(bit) {
            return Ok(());
        }
        let count = self.partitions.len();
        let Partition { pieces, buffer } = &mut self.partitions[(hash >> 32) as usize % count];
        buffer.extend([(run as u64) << 32 | key.len() as u64, row].map(u64::to_le_bytes).as_flattened());
        buffer.extend(key);
        if buffer.len() > (ALL_BUFFERS_BYTES / count).max(LEAST_BUFFER_BYTES) {
            pieces.push((self.file.stream_position()?, buffer.len()));
            self.file.write_all(buffer)?;
            buffer.clear();
        }
        Ok(())
    }

    /// If `cancel` is cancelled, the result is incomplete and must not be used.
    pub fn finish(mut self, cancel: &CancelToken) -> Result<RowMasks> {
        let (mut piece, mut seen) = (Vec::new(), HashMap::new());
        for partition in
            std::mem::take(&mut self.partitions).into_iter().take_while(|_| !cancel.is_cancelled())
        {
            seen.clear();
            for (start, length) in partition.pieces {
                piece.resize(length, 0);
                self.file.seek(SeekFrom::Start(start))?;
                self.file.read_exact(&mut piece)?;
                self.mark_superseded(&piece, &mut seen);
            }
            self.mark_superseded(&partition.buffer, &mut seen);
        }
        Ok(RowMasks {
            current: self.current.iter_mut().map(BooleanBufferBuilder::finish).collect(),
            replacing_duplicates: self.replacing_duplicates,
        })
    }

    /// Clears the bit of each row whose key a later run has. A record is a header with the run and the key's
    /// length, the row number, and the key.
    fn mark_superseded(&mut self, mut records: &[u8], seen: &mut HashMap<Box<[u8]>, RunsWithKey>) {
        while let Some((header, rest)) = records.split_first_chunk()
            && let Some((row, rest)) = rest.split_first_chunk()
        {
            let (header, row) = (u64::from_le_bytes(*header), u64::from_le_bytes(*row));
            let (run, (key, rest)) = ((header >> 32) as usize, rest.split_at(header as u32 as usize));
            match seen.get_mut(key) {
                Some(RunsWithKey { last, earliest }) if *last > run && row != NO_ROW => {
                    self.current[run].set_bit(row as usize, false);
                    self.replacing_duplicates
                        .extend((std::mem::replace(earliest, run) == run).then_some(*last));
                }
                None if run > 0 => drop(seen.insert(key.into(), RunsWithKey { last: run, earliest: run })),
                _ => {}
            }
            records = rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_current_only_in_its_last_run_across_partitions_and_the_file() {
        let keys = |run: u64| (0..600_000u64).filter(move |key| key % (run + 1) == 0);
        let mut superseded = Superseded::new(3, 500_001);
        superseded.add_changed(2, &7u64.to_be_bytes()).unwrap();
        for run in (0..3).rev() {
            keys(run).for_each(|key| superseded.add_row(run as usize, &key.to_be_bytes()).unwrap());
        }
        assert!(superseded.partitions.iter().all(|partition| !partition.pieces.is_empty()));
        for (run, current) in (0..3).zip(superseded.finish(&CancelToken::default()).unwrap().current) {
            let is_current = |key: u64| key != 7 && (run + 1..3).all(|later| !key.is_multiple_of(later + 1));
            assert!(current.iter().eq(keys(run).map(is_current)), "run {run}");
        }
    }
}
