//! Takes the rows that a run has replaced or deleted out of their files.

use std::collections::{HashMap, HashSet};

use super::writer::FileWriter;
use crate::error::Result;
use crate::runtime::CancelToken;
use crate::sync::format::{DataFile, Pending, damaged};
use crate::sync::index::Blobs;

/// The most removals in memory, at 32 bytes each. A run with more goes over the files several times.
const MOST_REMOVALS: usize = 1 << 21;
/// Each run that adds rows leaves a file. Once there are this many small ones, they are joined.
const MOST_SMALL_FILES: usize = 32;
const SMALL_FILE_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Keep,
    Drop,
    Mark,
}

struct Removal {
    digest: u128,
    group: u32,
    /// `None` once its row has been found.
    fate: Option<Fate>,
}

/// Returns the files that hold the rows of `files` but for those that the run removes. With `deletes="mark"`, the
/// deleted rows go to files of their own, which later runs need not rewrite.
pub fn remove_rows(
    mut files: Vec<DataFile>,
    run: &Pending,
    blobs: &Blobs,
    writer: &mut FileWriter<'_>,
    cancel: &CancelToken,
) -> Result<Vec<DataFile>> {
    let on_delete = if writer.layout.marks_deletes() { Fate::Mark } else { Fate::Drop };
    let replaced = run.replaced.iter().map(|blob| (blob, Fate::Drop));
    let mut logs = replaced.chain(run.deleted.iter().map(|blob| (blob, on_delete)));
    let mut joins_small_files = !run.state.files.is_empty() || !run.deleted.is_empty();
    loop {
        let mut removals = Vec::new();
        while removals.len() < MOST_REMOVALS
            && let Some((blob, fate)) = logs.next()
        {
            let entries = blobs.entries(blob)?.into_iter();
            removals.extend(entries.map(|entry| Removal {
                digest: entry.digest,
                group: entry.group,
                fate: Some(fate),
            }));
        }
        joins_small_files &= files.iter().filter(|file| is_small(file)).count() > MOST_SMALL_FILES;
        if removals.is_empty() && !joins_small_files {
            return Ok(files);
        }
        removals.sort_unstable_by_key(|removal| removal.digest);
        let marked_at = run.state.marks.started.timestamp_micros();
        let pass = Pass { removals, marked: writer.another(), live: writer, marked_at, cancel };
        files = pass.run(files, std::mem::take(&mut joins_small_files))?;
    }
}

fn is_small(file: &DataFile) -> bool {
    file.bytes < SMALL_FILE_BYTES
}

struct Pass<'w, 'a> {
    /// Sorted by digest.
    removals: Vec<Removal>,
    live: &'w mut FileWriter<'a>,
    marked: FileWriter<'a>,
    marked_at: i64,
    cancel: &'w CancelToken,
}

impl Pass<'_, '_> {
    fn run(mut self, files: Vec<DataFile>, joins_small_files: bool) -> Result<Vec<DataFile>> {
        let groups: HashSet<_> = self.removals.iter().map(|removal| removal.group).collect();
        let mut holders = HashMap::<u32, usize>::new();
        files.iter().flat_map(|file| &file.groups).for_each(|&group| *holders.entry(group).or_default() += 1);
        let mut kept = Vec::new();
        for file in &files {
            let touched: Vec<_> = file.groups.iter().filter(|group| groups.contains(group)).collect();
            // After OPTIMIZE, several files share each group, and most of them may have nothing to remove.
            let is_shared = |group: &&u32| holders[group] > 1;
            if (joins_small_files && is_small(file))
                || !touched.iter().all(is_shared)
                || (!touched.is_empty() && self.has_removal(file)?)
            {
                self.rewrite(file)?;
            } else {
                kept.push(file.clone());
            }
        }
        if self.removals.iter().any(|removal| removal.fate.is_some()) {
            return Err(damaged("its files lack a row that its index has"));
        }
        Ok([kept, self.live.take_files()?, self.marked.take_files()?].concat())
    }

    /// The removal that is still open for a row of `file`.
    fn find(&mut self, file: &DataFile, digest: u128) -> Option<&mut Removal> {
        let start = self.removals.partition_point(|removal| removal.digest < digest);
        let mut equal = self.removals[start..].iter_mut().take_while(|removal| removal.digest == digest);
        equal.find(|removal| removal.fate.is_some() && file.groups.contains(&removal.group))
    }

    fn has_removal(&mut self, file: &DataFile) -> Result<bool> {
        for batch in self.live.layout.read(self.live.folder, file, self.cancel)? {
            if batch?.digests().into_iter().any(|digest| self.find(file, digest).is_some()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn rewrite(&mut self, file: &DataFile) -> Result<()> {
        let (mut rows, mut checksum) = (0, 0u64);
        for batch in self.live.layout.read(self.live.folder, file, self.cancel)? {
            let batch = batch?;
            let digests = batch.digests();
            let fate = |(row, &digest): (usize, &u128)| {
                if batch.is_marked(row) {
                    return Fate::Mark;
                }
                (rows, checksum) = (rows + 1, checksum.wrapping_add(digest as u64));
                self.find(file, digest).and_then(|removal| removal.fate.take()).unwrap_or(Fate::Keep)
            };
            let fates: Vec<_> = digests.iter().enumerate().map(fate).collect();
            let kept = digests.iter().zip(&fates).filter(|(_, fate)| **fate == Fate::Keep);
            let live = batch.filter(|row| fates[row] == Fate::Keep)?;
            self.live.write(&live, kept.map(|(digest, _)| *digest), &file.groups)?;
            if fates.contains(&Fate::Mark) {
                self.marked.write(
                    &batch.filter(|row| fates[row] == Fate::Mark)?.mark(self.marked_at)?,
                    [],
                    &[],
                )?;
                self.marked.close_if_full()?;
            }
        }
        if (rows, checksum) != (file.rows, file.checksum) {
            return Err(damaged(format!("{} no longer holds the rows that erpl wrote", file.name)));
        }
        // A file ends only here, so that no file group is spread over more files than before.
        self.live.close_if_full()
    }
}
