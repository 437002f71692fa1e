//! Finds the rows of old files that are not in new ones, by comparing the files themselves. That is for rows which
//! the index does not know: those marked as deleted, and all those of a copy that is made anew.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, Write};

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use arrow_schema::FieldRef;

use super::reader::Layout;
use crate::error::{Error, Kind, Result};
use crate::runtime::CancelToken;
use crate::sync::folder::Folder;
use crate::sync::format::DataFile;

/// About the most rows in memory. The rows go to temporary files by their hash, and each file is compared alone.
const ROWS_PER_BUCKET: usize = 1 << 21;
/// Stands for the number of a row in a new file.
const NEW: u64 = u64::MAX;

/// One bit for each row of an old file.
pub struct OldRows {
    pub is_marked: BooleanBuffer,
    /// Whether no unmarked row of a new file has its identity.
    pub is_absent: BooleanBuffer,
}

/// `identity` are the columns that tell which row a row is. The result for an old file is an error of the kind
/// `DamagedCopy` if it cannot be read.
pub fn absent_rows(
    folder: &Folder,
    old: &[&DataFile],
    new: &[&DataFile],
    identity: &[FieldRef],
    cancel: &CancelToken,
) -> Result<Vec<Result<OldRows>>> {
    if old.is_empty() {
        return Ok(Vec::new());
    }
    let layout = Layout::new(identity, true);
    let count = new.iter().map(|file| file.rows).sum::<usize>() / ROWS_PER_BUCKET + 1;
    let buckets = (0..count).map(|_| tempfile::tempfile().map(BufWriter::new)).collect::<Result<Vec<_>, _>>();
    let mut buckets = buckets.map_err(Error::no_temporary_file)?;
    let mut each_row = |file: &DataFile, number: &mut dyn FnMut(bool) -> Option<u64>| {
        for batch in layout.read(folder, file, cancel)? {
            let batch = batch?;
            for (row, digest) in batch.digests().into_iter().enumerate() {
                let Some(number) = number(batch.is_marked(row)) else { continue };
                let bucket = &mut buckets[(digest >> 64) as usize % count];
                let written = bucket
                    .write_all(&digest.to_le_bytes())
                    .and_then(|()| bucket.write_all(&number.to_le_bytes()));
                written.map_err(Error::no_temporary_file)?;
            }
        }
        Result::Ok(())
    };
    new.iter().try_for_each(|file| each_row(file, &mut |is_marked| (!is_marked).then_some(NEW)))?;
    let (mut is_marked, mut ranges) = (BooleanBufferBuilder::new(0), Vec::new());
    for file in old {
        let start = is_marked.len();
        let outcome = each_row(file, &mut |own| {
            is_marked.append(own);
            Some(is_marked.len() as u64 - 1)
        });
        match outcome {
            Err(error) if error.kind != Kind::DamagedCopy => return Err(error),
            outcome => ranges.push(outcome.map(|()| (start, is_marked.len() - start))),
        }
    }
    let mut is_absent = BooleanBufferBuilder::new(is_marked.len());
    is_absent.append_n(is_marked.len(), false);
    for bucket in buckets {
        cancel.check()?;
        compare(bucket, &mut is_absent).map_err(Error::no_temporary_file)?;
    }
    let (is_marked, is_absent) = (is_marked.finish(), is_absent.finish());
    let rows = |(start, rows)| OldRows {
        is_marked: is_marked.slice(start, rows),
        is_absent: is_absent.slice(start, rows),
    };
    Ok(ranges.into_iter().map(|range| range.map(rows)).collect())
}

/// The new rows come first in a bucket.
fn compare(bucket: BufWriter<File>, is_absent: &mut BooleanBufferBuilder) -> std::io::Result<()> {
    let mut file = bucket.into_inner()?;
    file.rewind()?;
    let (mut file, mut new, mut digest, mut number) = (BufReader::new(file), HashSet::new(), [0; 16], [0; 8]);
    while !file.fill_buf()?.is_empty() {
        file.read_exact(&mut digest)?;
        file.read_exact(&mut number)?;
        match u64::from_le_bytes(number) {
            NEW => _ = new.insert(digest),
            number => is_absent.set_bit(number as usize, !new.contains(&digest)),
        }
    }
    Ok(())
}
