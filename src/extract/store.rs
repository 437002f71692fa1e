//! A local folder or an S3 prefix behind blocking calls. Whatever a call has written is durable when it returns.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bytes::Bytes;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};
use tokio::io::AsyncWriteExt;
use tokio::runtime::Runtime;

use super::{failed, s3};
use crate::error::{Error, Result};
use crate::transport::{Patience, Stop};

/// The least that S3 takes as a part of a file.
const PART: usize = 5 << 20;
const LOCAL_PART: usize = 512 << 10;
/// After a stop, the store has this long to take the last checkpoint.
const GRACE: Duration = Duration::from_secs(20);

type Outcome<T> = object_store::Result<T>;

/// Keys are relative to the root, with `/` between their segments.
pub struct Store {
    objects: Arc<dyn ObjectStore>,
    prefix: String,
    /// The root as users write it.
    root: String,
    folder: Option<PathBuf>,
    runtime: Runtime,
    stop: Stop,
    stopped: OnceLock<Instant>,
}

pub struct Upload<'a> {
    store: &'a Store,
    key: String,
    writer: BufWriter,
}

impl Store {
    /// A local folder is made if `create` is set.
    pub fn open(path: &str, create: bool, stop: &Stop) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("erpl-store")
            .enable_all()
            .build()
            .map_err(Error::no_thread)?;
        let (objects, prefix, folder): (Arc<dyn ObjectStore>, _, _) = match path.split_once("://") {
            Some(("s3", rest)) => {
                let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                let is_name = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
                if bucket.is_empty() || !bucket.chars().all(is_name) || Path::parse(prefix).is_err() {
                    return Err(Error::config("A path in S3 is s3://bucket/folder, without `..` or `//`."));
                }
                (Arc::new(s3::open(bucket)?), prefix, None)
            }
            Some((scheme, _)) => {
                return Err(Error::config(format!("The path is a local folder or s3://, not {scheme}://.")));
            }
            None => {
                let unusable =
                    |cause: &dyn std::fmt::Display| failed(format!("Cannot use the folder {path}: {cause}."));
                if create {
                    std::fs::create_dir_all(path).map_err(|cause| unusable(&cause))?;
                }
                let local = LocalFileSystem::new_with_prefix(path).map_err(|cause| unusable(&cause))?;
                (Arc::new(local.with_fsync(true)), "", Some(PathBuf::from(path)))
            }
        };
        let (prefix, root) = (prefix.trim_matches('/').to_owned(), path.trim_end_matches('/').to_owned());
        Ok(Self { objects, prefix, root, folder, runtime, stop: stop.clone(), stopped: OnceLock::new() })
    }

    pub fn location(&self, key: &str) -> String {
        format!("{}/{key}", self.root)
    }

    /// Where the key lies on this machine, if it does.
    pub fn local(&self, key: &str) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| folder.join(key))
    }

    /// The content and its version, if the key exists.
    pub fn get(&self, key: &str) -> Result<Option<(Bytes, UpdateVersion)>> {
        let path = self.path(key)?;
        self.wait("read", key, async {
            let Some(found) = if_found(self.objects.get(&path).await)? else { return Ok(None) };
            let version = UpdateVersion { e_tag: found.meta.e_tag.clone(), version: None };
            Outcome::Ok(Some((found.bytes().await?, version)))
        })
    }

    pub fn download(&self, key: &str, size: u64, sink: &mut impl Write) -> Result<()> {
        let path = self.path(key)?;
        (0..size).step_by(PART).try_for_each(|start| {
            let part =
                self.wait("read", key, self.objects.get_range(&path, start..size.min(start + PART as u64)))?;
            sink.write_all(&part).map_err(|cause| self.trouble("make a temporary copy of", key, &cause))
        })
    }

    /// Replaces the content in one step.
    pub fn put(&self, key: &str, content: Vec<u8>) -> Result<()> {
        self.wait("write", key, self.objects.put(&self.path(key)?, content.into())).map(drop)
    }

    /// Writes only over this version, or with `None`, only where nothing is. Returns whether it did.
    pub fn swap(&self, key: &str, content: Vec<u8>, expected: Option<UpdateVersion>) -> Result<bool> {
        let (path, mode) = (self.path(key)?, expected.map_or(PutMode::Create, PutMode::Update));
        self.wait("write", key, async {
            use object_store::Error::{AlreadyExists, Precondition};
            match self.objects.put_opts(&path, content.into(), mode.into()).await {
                Err(AlreadyExists { .. } | Precondition { .. }) => Ok(false),
                other => other.map(|_| true),
            }
        })
    }

    /// A file that appears only when it is finished.
    pub fn upload(&self, key: String) -> Result<Upload<'_>> {
        let part = if self.folder.is_some() { LOCAL_PART } else { PART };
        let writer = BufWriter::with_capacity(self.objects.clone(), self.path(&key)?, part);
        Ok(Upload { store: self, key, writer: writer.with_max_concurrency(2) })
    }

    /// The names and sizes of the files directly in a folder.
    pub fn files(&self, key: &str) -> Result<Vec<(String, u64)>> {
        let listed = self.wait("list", key, self.objects.list_with_delimiter(Some(&self.path(key)?)))?;
        Ok(listed
            .objects
            .iter()
            .filter_map(|file| Some((file.location.filename()?.to_owned(), file.size)))
            .collect())
    }

    pub fn folders(&self, key: &str) -> Result<Vec<String>> {
        let listed = self.wait("list", key, self.objects.list_with_delimiter(Some(&self.path(key)?)))?;
        Ok(listed.common_prefixes.iter().filter_map(|folder| Some(folder.filename()?.to_owned())).collect())
    }

    pub fn delete(&self, key: &str) -> Result<()> {
        let path = self.path(key)?;
        self.wait("delete", key, async { if_found(self.objects.delete(&path).await).map(drop) })
    }

    /// Deletes a folder's files, except those to keep. Local writes that were cut short go too.
    pub fn sweep(&self, key: &str, keep: impl Fn(&str) -> bool) -> Result<()> {
        let Some(folder) = self.local(key) else {
            let strays = self.files(key)?.into_iter().filter(|(name, _)| !keep(name));
            return { strays }.try_for_each(|(name, _)| self.delete(&format!("{key}/{name}")));
        };
        for entry in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
            if !keep(&entry.file_name().to_string_lossy())
                && let Err(cause) = std::fs::remove_file(entry.path())
                && cause.kind() != ErrorKind::NotFound
            {
                return Err(self.trouble("tidy", key, &cause));
            }
        }
        // Fails, as it should, if anything is left.
        let _ = std::fs::remove_dir(folder);
        Ok(())
    }

    /// Moves all of a folder's files: in one step where the store has folders, and otherwise one by one.
    pub fn move_folder(&self, from: &str, to: &str) -> Result<()> {
        if let (Some(source), Some(target)) = (self.local(from), self.local(to))
            && rename_durably(&source, &target).is_ok()
        {
            return Ok(());
        }
        self.files(from)?.iter().try_for_each(|(name, _)| {
            if self.stop.is_set() {
                return Err(Error::cancelled());
            }
            let (source, target) =
                (self.path(&format!("{from}/{name}"))?, self.path(&format!("{to}/{name}"))?);
            self.wait("move files to", to, self.objects.rename(&source, &target))
        })
    }

    /// Makes an empty file. No temporary one stands beside it meanwhile, where readers would trip over it.
    pub fn touch(&self, key: &str) -> Result<()> {
        let Some(path) = self.local(key) else { return self.put(key, Vec::new()) };
        let made =
            std::fs::File::create(&path).and_then(|file| file.sync_all()).and_then(|()| sync_parent(&path));
        made.map_err(|cause| self.trouble("write", key, &cause))
    }

    pub fn trouble(&self, verb: &str, key: &str, cause: &(dyn std::error::Error + 'static)) -> Error {
        let causes = std::iter::successors(Some(cause), |cause| cause.source());
        let system = causes.filter_map(|cause| cause.downcast_ref::<std::io::Error>()).last();
        let system = system.filter(|_| self.folder.is_some());
        let advice = match system.map(std::io::Error::kind) {
            Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge) => "Make room",
            Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => "Give this user permission",
            _ if self.folder.is_some() => "Check the folder",
            _ => "Check the bucket, the AWS variables and the network",
        };
        let cause = system.map_or_else(|| s3::without_echo(&cause.to_string()), ToString::to_string);
        failed(format!("Cannot {verb} {}: {cause}. {advice}, and run it again.", self.location(key)))
    }

    fn path(&self, key: &str) -> Result<Path> {
        Path::parse(format!("{}/{key}", self.prefix)).map_err(|cause| self.trouble("name", key, &cause))
    }

    fn wait<T, E: std::error::Error + 'static>(
        &self,
        verb: &str,
        key: &str,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        self.runtime.block_on(async {
            let mut work = pin!(work);
            loop {
                if let Ok(outcome) = tokio::time::timeout(Patience::TICK, &mut work).await {
                    return outcome.map_err(|cause| self.trouble(verb, key, &cause));
                }
                if self.stop.is_set() && self.stopped.get_or_init(Instant::now).elapsed() > GRACE {
                    return Err(self.trouble(verb, key, &std::io::Error::from(ErrorKind::TimedOut)));
                }
            }
        })
    }
}

impl Upload<'_> {
    pub fn write(&mut self, bytes: Vec<u8>) -> Result<()> {
        self.store.wait("write", &self.key, self.writer.put(bytes.into()))
    }

    pub fn finish(mut self) -> Result<()> {
        self.store.wait("write", &self.key, self.writer.shutdown())
    }
}

fn if_found<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        other => other.map(Some),
    }
}

fn rename_durably(source: &std::path::Path, target: &std::path::Path) -> std::io::Result<()> {
    let parent = target.parent().unwrap_or(target);
    std::fs::create_dir_all(parent)?;
    std::fs::rename(source, target)?;
    [target, parent, source].into_iter().try_for_each(sync_parent)
}

fn sync_parent(path: &std::path::Path) -> std::io::Result<()> {
    path.parent().filter(|_| cfg!(unix)).map_or(Ok(()), |parent| std::fs::File::open(parent)?.sync_all())
}
