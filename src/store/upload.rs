//! Streams a large file into the store.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use object_store::{MultipartUpload, ObjectStoreExt, PutPayloadMut};
use tokio::task::JoinHandle;

use super::{ObjectResult, PART_BYTES, Store, sync_parent};
use crate::error::Result;

/// Limits each wait while an upload is aborted, since the upload may have failed because the store is unreachable.
const LONGEST_ABORT: Duration = Duration::from_secs(5);

/// A file that is being written. If it is dropped before [`Self::finish`], nothing of it stays. For an object store
/// it holds up to two parts in memory.
pub struct Upload<'a> {
    store: &'a Store,
    key: String,
    target: Target,
    is_finished: bool,
}

enum Target {
    /// Written front to back, since mounted volumes refuse any other order.
    Local(File, PathBuf),
    Remote(Parts),
}

#[derive(Default)]
struct Parts {
    next: PutPayloadMut,
    /// The part that is being sent while `next` is filled.
    in_flight: Option<JoinHandle<ObjectResult<()>>>,
    upload: Option<Box<dyn MultipartUpload>>,
}

impl<'a> Upload<'a> {
    pub fn new(store: &'a Store, key: String) -> Result<Self> {
        let create = |path: PathBuf| {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            std::io::Result::Ok(Target::Local(File::create(&path)?, path))
        };
        let target = store.local(&key).map_or_else(|| Ok(Target::Remote(Parts::default())), create);
        let target = target.map_err(|cause| store.error("write", &key, &cause))?;
        Ok(Self { store, key, target, is_finished: false })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let Self { store, key, .. } = self;
        match &mut self.target {
            Target::Local(file, _) => {
                file.write_all(bytes).map_err(|cause| store.error("write", key, &cause))
            }
            Target::Remote(parts) => {
                // Some stores want all parts but the last to be of one size.
                let (fitting, rest) =
                    bytes.split_at(bytes.len().min(PART_BYTES - parts.next.content_length()));
                parts.next.extend_from_slice(fitting);
                if rest.is_empty() {
                    return Ok(());
                }
                parts.send(store, key)?;
                self.write(rest)
            }
        }
    }

    /// Completes the file, which is durable when this returns.
    pub fn finish(mut self) -> Result<()> {
        let (store, key) = (self.store, &self.key);
        match &mut self.target {
            Target::Local(file, path) => {
                let synced =
                    file.sync_all().and_then(|()| path.ancestors().take(2).try_for_each(sync_parent));
                synced.map_err(|cause| store.error("write", key, &cause))?;
            }
            Target::Remote(Parts { upload: None, next, .. }) => {
                store.block_on(
                    "write",
                    key,
                    store.objects.put(&store.path(key)?, std::mem::take(next).freeze()),
                )?;
            }
            Target::Remote(parts) => {
                parts.send(store, key)?;
                parts.wait(store, key)?;
                parts
                    .upload
                    .as_mut()
                    .map(|upload| store.block_on("write", key, upload.complete()))
                    .transpose()?;
            }
        }
        self.is_finished = true;
        Ok(())
    }
}

impl Parts {
    fn send(&mut self, store: &Store, key: &str) -> Result<()> {
        self.wait(store, key)?;
        let upload = match &mut self.upload {
            Some(upload) => upload,
            none => {
                none.insert(store.block_on("write", key, store.objects.put_multipart(&store.path(key)?))?)
            }
        };
        self.in_flight = Some(store.runtime.spawn(upload.put_part(std::mem::take(&mut self.next).freeze())));
        Ok(())
    }

    fn wait(&mut self, store: &Store, key: &str) -> Result<()> {
        self.in_flight.take().map_or(Ok(()), |part| store.block_on("write", key, async { part.await? }))
    }
}

impl Drop for Upload<'_> {
    /// Errors are ignored: at worst they leave a file or a part that no state names.
    fn drop(&mut self) {
        match &mut self.target {
            _ if self.is_finished => {}
            Target::Local(_, path) => drop(std::fs::remove_file(path)),
            Target::Remote(Parts { upload: None, .. }) => {}
            Target::Remote(Parts { upload: Some(upload), in_flight, .. }) => {
                // A part that arrived after the abort would be kept.
                let abort = async {
                    if let Some(part) = in_flight {
                        let _ = tokio::time::timeout(LONGEST_ABORT, part).await;
                    }
                    tokio::time::timeout(LONGEST_ABORT, upload.abort()).await
                };
                let _ = self.store.runtime.block_on(abort);
            }
        }
    }
}
