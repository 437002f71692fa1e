//! Stores the many small parts of an index in few files.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::entry::{self, Entry};
use crate::error::{Error, Result};
use crate::store::Upload;
use crate::sync::folder::Folder;
use crate::sync::format::{Blob, damaged, new_id};

/// The pack number of a blob that is still in the temporary file.
const UNSAVED: u64 = 0;

/// New blobs go to a temporary file, since a run replaces many of them again. [`Self::save`] copies those that are
/// still needed into one new pack. A pack never changes.
pub struct Blobs {
    folder: Folder,
    unsaved: File,
}

impl Blobs {
    pub fn new(folder: &Folder) -> Result<Self> {
        Ok(Self { folder: folder.clone(), unsaved: tempfile::tempfile().map_err(Error::no_temporary_file)? })
    }

    pub fn put(&self, content: &[u8]) -> Result<Blob> {
        let mut file = &self.unsaved;
        let offset = file.seek(SeekFrom::End(0)).and_then(|end| file.write_all(content).map(|()| end));
        let offset = offset.map_err(Error::no_temporary_file)?;
        Ok(Blob { pack: UNSAVED, offset, bytes: content.len() as u64, xxh3: xxh3_64(content) })
    }

    pub fn get(&self, blob: &Blob) -> Result<Bytes> {
        let content = if blob.pack == UNSAVED {
            let (mut file, mut content) = (&self.unsaved, vec![0; blob.bytes as usize]);
            let read = file.seek(SeekFrom::Start(blob.offset)).and_then(|_| file.read_exact(&mut content));
            Some(read.map(|()| content.into()).map_err(Error::no_temporary_file)?)
        } else {
            self.folder
                .store
                .get_range(&self.folder.pack_key(blob.pack), blob.offset..blob.offset + blob.bytes)?
        };
        content.filter(|content| xxh3_64(content) == blob.xxh3).ok_or_else(|| self.damage(blob))
    }

    pub fn put_entries(&self, entries: &[Entry]) -> Result<Blob> {
        self.put(&entry::encode(entries)?)
    }

    pub fn entries(&self, blob: &Blob) -> Result<Vec<Entry>> {
        entry::decode(&self.get(blob)?).ok_or_else(|| self.damage(blob))
    }

    /// Fails unless the pack of each blob exists, and is long enough.
    pub fn check(&self, blobs: Vec<&mut Blob>) -> Result<()> {
        let size = self.folder.pack_sizes()?;
        let missing = blobs.iter().find(|blob| size(blob.pack) < Some(blob.offset + blob.bytes));
        missing.map_or(Ok(()), |blob| Err(self.damage(blob)))
    }

    /// Makes `blobs` durable, and updates them. Every other unsaved blob is gone afterwards.
    pub fn save(&self, blobs: Vec<&mut Blob>) -> Result<()> {
        self.repack(blobs, |pack| pack == UNSAVED)
    }

    /// As [`Self::save`]. It also moves blobs out of the packs that are mostly unused, so that those can be deleted.
    pub fn save_compacted(&self, blobs: Vec<&mut Blob>) -> Result<()> {
        let (size, mut used) = (self.folder.pack_sizes()?, HashMap::<u64, u64>::new());
        blobs.iter().for_each(|blob| *used.entry(blob.pack).or_default() += blob.bytes);
        self.repack(blobs, |pack| size(pack).is_none_or(|size| 2 * used[&pack] < size))
    }

    fn repack(&self, mut blobs: Vec<&mut Blob>, moves: impl Fn(u64) -> bool) -> Result<()> {
        blobs.retain(|blob| moves(blob.pack));
        if !blobs.is_empty() {
            let (pack, mut offset) = (new_id()?, 0);
            let mut upload = Upload::new(&self.folder.store, self.folder.pack_key(pack))?;
            blobs.iter().try_for_each(|blob| upload.write(&self.get(blob)?))?;
            upload.finish()?;
            for blob in blobs {
                (blob.pack, blob.offset) = (pack, offset);
                offset += blob.bytes;
            }
        }
        self.unsaved.set_len(0).map_err(Error::no_temporary_file)
    }

    fn damage(&self, blob: &Blob) -> Error {
        damaged(format!(
            "{} is missing or damaged",
            self.folder.store.location(&self.folder.pack_key(blob.pack))
        ))
    }
}
