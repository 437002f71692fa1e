//! Finds the rows of old files that are not in new ones, by comparing the files themselves. That is for rows which
//! the index does not know: those marked as deleted, and all those of a copy that is made anew.

use std::collections::HashSet;

use super::digest::digests;
use super::reader::{Batch, Layout};
use super::writer::FileWriter;
use crate::error::{Error, Kind, Result};
use crate::runtime::CancelToken;
use crate::sync::folder::{Folder, unless_damaged};
use crate::sync::format::DataFile;

/// About the most old rows in memory. With more, the new files are read several times.
const MOST_IDENTITIES: usize = 1 << 21;

/// Reads the columns that tell which row a row is.
struct Identities<'a> {
    folder: &'a Folder,
    columns: &'a [usize],
    narrow: Layout,
    cancel: &'a CancelToken,
}

/// Some old files, and the identities that only they have.
struct Chunk<'f> {
    files: Vec<&'f DataFile>,
    absent: HashSet<u128>,
    /// Whether any of their rows is in a new file too.
    overlaps: bool,
}

impl<'a> Identities<'a> {
    fn new(writer: &FileWriter<'a>, columns: &'a [usize], cancel: &'a CancelToken) -> Self {
        let fields: Vec<_> = columns.iter().map(|&column| writer.layout.values()[column].clone()).collect();
        Self { folder: writer.folder, columns, narrow: Layout::new(&fields, true), cancel }
    }

    /// Calls `sink` with each row's identity, and whether the row is marked.
    fn each(&self, file: &DataFile, mut sink: impl FnMut(u128, bool)) -> Result<()> {
        for batch in self.narrow.read(self.folder, file, self.cancel)? {
            let batch = batch?;
            batch.digests().into_iter().enumerate().for_each(|(row, it)| sink(it, batch.is_marked(row)));
        }
        Ok(())
    }

    fn of(&self, batch: &Batch) -> Vec<u128> {
        digests(
            &Vec::from_iter(self.columns.iter().map(|&column| batch.values()[column].clone())),
            batch.len(),
        )
    }

    /// Takes files from `old`, and looks for their rows among the unmarked rows of `new`. A file that cannot be read
    /// adds no identity.
    fn next_chunk<'f>(
        &self,
        old: &mut impl Iterator<Item = &'f DataFile>,
        only_marked: bool,
        new: &[&DataFile],
    ) -> Result<Option<Chunk<'f>>> {
        let mut chunk = Chunk { files: Vec::new(), absent: HashSet::new(), overlaps: false };
        while chunk.absent.len() < MOST_IDENTITIES
            && let Some(file) = old.next()
        {
            let add =
                |identity, is_marked| chunk.absent.extend((is_marked || !only_marked).then_some(identity));
            unless_damaged(self.each(file, add))?;
            chunk.files.push(file);
        }
        for file in new.iter().take(if chunk.absent.is_empty() { 0 } else { usize::MAX }) {
            self.each(file, |identity, is_marked| {
                chunk.overlaps |= !is_marked && chunk.absent.remove(&identity)
            })?;
        }
        Ok(Some(chunk).filter(|chunk| !chunk.files.is_empty()))
    }
}

/// Drops each marked row whose key has come back in a file that `is_new` accepts. `identity` are the key's columns.
pub fn drop_returned(
    files: Vec<DataFile>,
    is_new: impl Fn(&DataFile) -> bool,
    identity: &[usize],
    writer: &mut FileWriter<'_>,
    cancel: &CancelToken,
) -> Result<Vec<DataFile>> {
    let identities = Identities::new(writer, identity, cancel);
    let new: Vec<_> = files.iter().filter(|file| is_new(file)).collect();
    let mut kept: Vec<_> = files.iter().filter(|file| file.marked_rows == 0).cloned().collect();
    let mut old = files.iter().filter(|file| file.marked_rows > 0);
    while let Some(Chunk { files, absent, overlaps }) = identities.next_chunk(&mut old, true, &new)? {
        for file in files {
            let mut has_returned = false;
            if overlaps {
                identities.each(file, |identity, is_marked| {
                    has_returned |= is_marked && !absent.contains(&identity)
                })?;
            }
            if !has_returned {
                kept.push(file.clone());
                continue;
            }
            for batch in writer.layout.read(writer.folder, file, cancel)? {
                let batch = batch?;
                let own = identities.of(&batch);
                let batch = batch.filter(|row| !batch.is_marked(row) || absent.contains(&own[row]))?;
                let live = batch.digests().into_iter().enumerate().filter(|(row, _)| !batch.is_marked(*row));
                writer.write(&batch, live.map(|(_, digest)| digest), &file.groups)?;
            }
            writer.close_if_full()?;
        }
    }
    Ok([kept, writer.take_files()?].concat())
}

/// What has become of the rows of a copy that was made anew.
#[derive(Default)]
pub struct CarriedOver {
    /// The unmarked rows that the old files had, and how many of them the new files lack.
    pub rows: usize,
    pub deleted: usize,
    /// The marked rows that the new files lack.
    pub marked: usize,
    /// With `deletes="mark"`, files with all those rows.
    pub files: Vec<DataFile>,
    /// Why some old files could not be read.
    pub damage: Option<Error>,
}

/// Counts the rows of `old` that are not in `new`. With `deletes="mark"` it keeps them, marked at `marked_at`.
pub fn carry_over(
    old: &[DataFile],
    new: &[DataFile],
    identity: &[usize],
    marked_at: i64,
    writer: &mut FileWriter<'_>,
    cancel: &CancelToken,
) -> Result<CarriedOver> {
    let identities = Identities::new(writer, identity, cancel);
    let (mut old, new, mut result) = (old.iter(), Vec::from_iter(new), CarriedOver::default());
    while let Some(Chunk { files, absent, .. }) = identities.next_chunk(&mut old, false, &new)? {
        for file in files {
            let before = result.deleted + result.marked;
            let mut outcome = identities.each(file, |identity, is_marked| {
                result.rows += usize::from(!is_marked);
                let count = if is_marked { &mut result.marked } else { &mut result.deleted };
                *count += usize::from(absent.contains(&identity));
            });
            if outcome.is_ok() && writer.layout.marks_deletes() && result.deleted + result.marked > before {
                outcome = writer.layout.read(writer.folder, file, cancel).and_then(|mut batches| {
                    batches.try_for_each(|batch| {
                        let batch = batch?;
                        let own = identities.of(&batch);
                        writer.write(
                            &batch.filter(|row| absent.contains(&own[row]))?.mark(marked_at)?,
                            [],
                            &[],
                        )?;
                        writer.close_if_full()
                    })
                });
            }
            match outcome {
                Err(error) if error.kind == Kind::DamagedCopy => result.damage = Some(error),
                other => other?,
            }
        }
    }
    Ok(CarriedOver { files: writer.take_files()?, ..result })
}
