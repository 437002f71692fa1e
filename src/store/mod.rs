//! A local folder, or a folder in S3, Azure or Google Cloud Storage, behind blocking calls. Whatever a call has
//! written is durable when it returns. The store knows nothing of tables or runs.

mod address;
mod cloud;
mod credentials;
mod lease;
mod location;
mod redact;
mod upload;
mod windows;

pub use address::{Address, Scheme};
pub use cloud::{is_endpoint, option_name};
pub use credentials::{Credential, CredentialSource};
pub use lease::Lease;
pub use location::Location;
pub use redact::Redactor;
pub use upload::Upload;

use std::fs::File;
use std::io::{ErrorKind, Seek, Write};
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::future::try_join_all;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};
use tokio::runtime::Runtime;

use crate::error::{Error, Result};
use crate::runtime::{CancelToken, POLL_INTERVAL};

/// The smallest part that S3 and Google Cloud Storage accept in a multipart upload.
const PART_BYTES: usize = 5 << 20;
const READS_AT_ONCE: usize = 16;
/// How long calls may still wait after a cancellation, so that the last checkpoint can be saved.
const CANCEL_GRACE: Duration = Duration::from_secs(20);
/// How long Azure may take to finish a copy in the background.
const LONGEST_COPY: Duration = Duration::from_secs(600);

type ObjectResult<T> = object_store::Result<T>;

/// Files under one root, addressed by keys. A key is relative to the root, with `/` between its segments.
///
/// `object_store` is async, so each store owns a Tokio runtime with one worker thread, on which its methods block.
pub struct Store {
    objects: Arc<dyn ObjectStore>,
    prefix: String,
    /// The root as users write it.
    root: String,
    backend: Backend,
    redactor: Redactor,
    runtime: Runtime,
    cancel: CancelToken,
    /// When a waiting call first noticed the cancellation.
    cancelled_at: OnceLock<Instant>,
}

enum Backend {
    Folder(PathBuf),
    Cloud(Scheme),
}

/// The content of a small file at one moment. [`Store::put_if`] uses it to detect that the file has changed since.
#[derive(Debug, Clone)]
pub struct Version {
    pub content: Bytes,
    tag: UpdateVersion,
}

impl Store {
    /// Opens a folder or a URL. A missing local folder is made if `create` is set.
    pub fn open(location: &Location, create: bool, cancel: &CancelToken) -> Result<Self> {
        let path = location.path.as_str();
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("erpl-store")
            .enable_all()
            .build()
            .map_err(Error::no_thread)?;
        let redactor = Redactor::new(&location.secrets);
        let (objects, prefix, backend): (Arc<dyn ObjectStore>, _, _) = match Address::parse(path)? {
            Some(address) => {
                (cloud::open(&address, location, &redactor)?, address.prefix, Backend::Cloud(address.scheme))
            }
            None => {
                let unusable = |cause: &dyn std::fmt::Display| {
                    Error::extract(format!("Cannot use the folder {path}: {cause}. Check the path."))
                };
                if create {
                    std::fs::create_dir_all(path).map_err(|cause| unusable(&cause))?;
                }
                std::fs::metadata(path).map_err(|cause| unusable(&cause))?;
                let local = LocalFileSystem::new_with_prefix(path).map_err(|cause| unusable(&cause))?;
                (Arc::new(local.with_fsync(true)), String::new(), Backend::Folder(path.into()))
            }
        };
        Ok(Self {
            objects,
            prefix,
            root: path.trim_end_matches(std::path::is_separator).to_owned(),
            backend,
            redactor,
            runtime,
            cancel: cancel.clone(),
            cancelled_at: OnceLock::new(),
        })
    }

    /// The full path or URL of a key, for users.
    pub fn location(&self, key: &str) -> String {
        format!("{}/{key}", self.root)
    }

    /// The path of a key on this machine. `None` in an object store.
    fn local(&self, key: &str) -> Option<PathBuf> {
        match &self.backend {
            Backend::Folder(folder) => Some(folder.join(key)),
            Backend::Cloud(_) => None,
        }
    }

    pub fn get(&self, key: &str) -> Result<Option<Version>> {
        self.block_on("read", key, self.fetch(&self.path(key)?))
    }

    /// Reads the named files of a folder, several at a time, and calls `sink` with the name and content of each.
    /// Missing files are skipped.
    pub fn get_each(
        &self,
        folder: &str,
        names: &[String],
        mut sink: impl FnMut(&str, &[u8]) -> Result<()>,
    ) -> Result<()> {
        for names in names.chunks(READS_AT_ONCE) {
            let paths = names
                .iter()
                .map(|name| self.path(&format!("{folder}/{name}")))
                .collect::<Result<Vec<_>>>()?;
            let found =
                self.block_on("read", folder, try_join_all(paths.iter().map(|path| self.fetch(path))))?;
            for (name, version) in names.iter().zip(found) {
                version.map_or(Ok(()), |version| sink(name, &version.content))?;
            }
        }
        Ok(())
    }

    async fn fetch(&self, path: &Path) -> ObjectResult<Option<Version>> {
        let Some(found) = if_found(self.objects.get(path).await)? else { return Ok(None) };
        let tag = UpdateVersion { e_tag: found.meta.e_tag.clone(), version: found.meta.version.clone() };
        Ok(Some(Version { content: found.bytes().await?, tag }))
    }

    /// Reads part of a file. `None` if the file is missing.
    pub fn get_range(&self, key: &str, range: std::ops::Range<u64>) -> Result<Option<Bytes>> {
        let path = self.path(key)?;
        self.block_on("read", key, async { if_found(self.objects.get_range(&path, range).await) })
    }

    /// Opens a local file, or downloads a remote one to a temporary file.
    pub fn open_file(&self, key: &str, size: u64) -> Result<File> {
        if let Some(path) = self.local(key) {
            return File::open(path).map_err(|cause| self.error("read", key, &cause));
        }
        let (path, mut copy) = (self.path(key)?, tempfile::tempfile().map_err(Error::no_temporary_file)?);
        for start in (0..size).step_by(PART_BYTES) {
            self.cancel.check()?;
            let part = self.block_on(
                "read",
                key,
                self.objects.get_range(&path, start..size.min(start + PART_BYTES as u64)),
            )?;
            copy.write_all(&part).map_err(Error::no_temporary_file)?;
        }
        copy.rewind().map(|()| copy).map_err(Error::no_temporary_file)
    }

    /// Writes a file atomically.
    pub fn put(&self, key: &str, content: Vec<u8>) -> Result<()> {
        self.block_on("write", key, self.objects.put(&self.path(key)?, content.into())).map(drop)
    }

    /// Writes only if the file is still at the `expected` version, or with `None`, if it does not exist. Returns
    /// the new version, or `None` if the write was refused.
    ///
    /// A local folder cannot compare and write atomically, so there the caller must hold a [`Lease`] to be sure.
    pub fn put_if(&self, key: &str, content: Vec<u8>, expected: Option<&Version>) -> Result<Option<Version>> {
        let (path, content) = (self.path(key)?, Bytes::from(content));
        self.block_on("write", key, async {
            use object_store::Error::{AlreadyExists, NotFound, Precondition};
            let mode = match (&self.backend, expected) {
                (Backend::Cloud(_), None) => PutMode::Create,
                (Backend::Cloud(_), Some(expected)) => PutMode::Update(expected.tag.clone()),
                (Backend::Folder(_), _)
                    if self.fetch(&path).await?.map(|it| it.content)
                        == expected.map(|it| it.content.clone()) =>
                {
                    PutMode::Overwrite
                }
                (Backend::Folder(_), _) => return Ok(None),
            };
            match self.objects.put_opts(&path, content.clone().into(), mode.into()).await {
                Ok(result) => Ok(Some(Version { content, tag: result.into() })),
                // The bucket is missing. A caller that took this for a lost race would try for ever.
                Err(missing @ NotFound { .. }) if expected.is_none() => Err(missing),
                // If the reply to a successful write is lost, its retry is refused. The content shows whether that
                // has happened.
                Err(AlreadyExists { .. } | Precondition { .. } | NotFound { .. }) => {
                    Ok(self.fetch(&path).await?.filter(|found| found.content == content))
                }
                Err(other) => Err(other),
            }
        })
    }

    /// Lists the files below a folder, at any depth, each with its key relative to the folder and its size.
    pub fn list(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        let path = self.path(folder)?;
        let files: Vec<_> = self.block_on("list", folder, self.objects.list(Some(&path)).try_collect())?;
        let start = format!("{path}/");
        Ok(files
            .iter()
            .filter_map(|file| Some((file.location.as_ref().strip_prefix(&start)?.to_owned(), file.size)))
            .collect())
    }

    pub fn delete(&self, key: &str) -> Result<()> {
        let path = self.path(key)?;
        self.block_on("delete", key, async { if_found(self.objects.delete(&path).await).map(drop) })
    }

    /// Deletes everything below a folder, except the files directly in it whose name `keep` accepts.
    pub fn delete_below(&self, key: &str, keep: impl Fn(&str) -> bool) -> Result<()> {
        let Some(folder) = self.local(key) else {
            let mut others = self.list(key)?.into_iter().filter(|(name, _)| !keep(name));
            return others.try_for_each(|(name, _)| self.delete(&format!("{key}/{name}")));
        };
        // A listing would leave out empty folders, and writes that were cut short.
        for entry in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let remove = if is_folder { std::fs::remove_dir_all } else { std::fs::remove_file };
            if !keep(&entry.file_name().to_string_lossy())
                && let Err(cause) = remove(entry.path())
                && cause.kind() != ErrorKind::NotFound
            {
                return Err(self.error("tidy", key, &cause));
            }
        }
        // Fails, as it should, if anything is left.
        let _ = std::fs::remove_dir(folder);
        Ok(())
    }

    /// Moves the named files to `to`, and deletes all others in `from`. Locally the move is one atomic rename of
    /// the folder where possible. In an object store the files move one by one.
    pub fn move_files(&self, from: &str, to: &str, names: &[&str]) -> Result<()> {
        self.delete_below(from, |name| names.contains(&name))?;
        if let (Some(source), Some(target)) = (self.local(from), self.local(to))
            && rename_durably(&source, &target).is_ok()
        {
            return Ok(());
        }
        self.list(from)?.iter().filter(|(name, _)| names.contains(&name.as_str())).try_for_each(
            |(name, _)| {
                self.cancel.check()?;
                self.rename(&format!("{from}/{name}"), &format!("{to}/{name}"))
            },
        )
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let (source, target) = (self.path(from)?, self.path(to)?);
        match self.backend {
            Backend::Cloud(Scheme::Azure) => {
                self.block_on("move a file to", to, self.rename_in_azure(&source, &target))
            }
            _ => self.block_on("move a file to", to, self.objects.rename(&source, &target)),
        }
    }

    /// Azure may answer a copy at once and finish it later. Until then the target is empty, and deleting the source,
    /// as `object_store`'s rename does next, would lose the file.
    async fn rename_in_azure(&self, source: &Path, target: &Path) -> ObjectResult<()> {
        let (size, started) = (self.objects.head(source).await?.size, Instant::now());
        self.objects.copy(source, target).await?;
        while self.objects.head(target).await?.size != size {
            if started.elapsed() > LONGEST_COPY {
                let source = "the copy has not finished".into();
                return Err(object_store::Error::Generic { store: "MicrosoftAzure", source });
            }
            tokio::time::sleep(5 * POLL_INTERVAL).await;
        }
        if_found(self.objects.delete(source).await).map(drop)
    }

    /// Makes an empty file. Unlike [`Self::put`], it puts no temporary file beside it, which readers of the folder
    /// would try to read.
    pub fn touch(&self, key: &str) -> Result<()> {
        let Some(path) = self.local(key) else { return self.put(key, Vec::new()) };
        let made = File::create(&path).and_then(|file| file.sync_all()).and_then(|()| sync_parent(&path));
        made.map_err(|cause| self.error("write", key, &cause))
    }

    /// Makes the error "Cannot `verb` `key`", with advice that fits the cause. It is a storage error if a retry may
    /// help, and an extract error if the user must act first.
    fn error(&self, verb: &str, key: &str, cause: &(dyn std::error::Error + 'static)) -> Error {
        let causes = std::iter::successors(Some(cause), |cause| cause.source());
        // The source of credentials has failed, and has given its own advice.
        if let Some(error) = causes.clone().find_map(|cause| cause.downcast_ref::<Error>()) {
            return error.clone().with_message(format!("Cannot {verb} {}. {error}", self.location(key)));
        }
        let system = causes.filter_map(|cause| cause.downcast_ref::<std::io::Error>()).last();
        let system = system.filter(|_| matches!(self.backend, Backend::Folder(_)));
        let cause_text = system.map_or_else(|| cause.to_string(), ToString::to_string);
        let is_forbidden = matches!(
            system.map(std::io::Error::kind),
            Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
        ) || matches!(
            cause.downcast_ref(),
            Some(object_store::Error::PermissionDenied { .. } | object_store::Error::Unauthenticated { .. })
        );
        let advice = match (&self.backend, system.map(std::io::Error::kind)) {
            // Without botocore, the instance's role is the last resort.
            (Backend::Cloud(Scheme::S3), _) if cause_text.contains("/latest/api/token") => {
                "Check the credentials and the network. AWS profiles need the extra `aws`"
            }
            (Backend::Cloud(Scheme::Azure), _) => "Check the container, the credentials and the network",
            (Backend::Cloud(_), _) => "Check the bucket, the credentials and the network",
            (_, Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge)) => {
                "Make room"
            }
            _ if cfg!(windows) && system.is_some_and(windows::is_in_use) => {
                "Close the program that has the file open"
            }
            _ if is_forbidden => "Give this user permission",
            _ => "Check the folder",
        };
        let cause = self.redactor.redact(&cause_text);
        let message = format!("Cannot {verb} {}: {cause}. {advice}.", self.location(key));
        let is_in_the_way =
            system.is_some_and(|it| matches!(it.kind(), ErrorKind::NotADirectory | ErrorKind::IsADirectory));
        if is_forbidden || is_in_the_way || is_refusal(&cause_text) {
            Error::extract(message)
        } else {
            Error::storage(message)
        }
    }

    fn path(&self, key: &str) -> Result<Path> {
        if cfg!(windows)
            && let (Backend::Folder(_), Some(device)) = (&self.backend, windows::device_in(key))
        {
            return Err(Error::extract(format!(
                "Cannot use {}: Windows reserves the name {device} for a device. If it names a run, choose another. \
                 A table of that name needs an object store, or another operating system.",
                self.location(key)
            )));
        }
        Path::parse(format!("{}/{key}", self.prefix)).map_err(|cause| self.error("name", key, &cause))
    }

    /// Waits for `work`, but no longer than [`CANCEL_GRACE`] after a cancellation. `verb` and `key` are for the
    /// error.
    fn block_on<T, E: std::error::Error + 'static>(
        &self,
        verb: &str,
        key: &str,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        self.runtime.block_on(async {
            let mut work = pin!(work);
            loop {
                if let Ok(outcome) = tokio::time::timeout(POLL_INTERVAL, &mut work).await {
                    return outcome.map_err(|cause| self.error(verb, key, &cause));
                }
                if self.cancel.is_cancelled()
                    && self.cancelled_at.get_or_init(Instant::now).elapsed() > CANCEL_GRACE
                {
                    return Err(self.error(verb, key, &std::io::Error::from(ErrorKind::TimedOut)));
                }
            }
        })
    }
}

/// Whether a cloud has answered 401, 403 or 404. Only the text tells: `object_store` reports every failed listing as
/// `Generic`, and the type that holds the status is private.
fn is_refusal(cause: &str) -> bool {
    let status = cause.split_once("non-2xx status code: ").and_then(|(_, rest)| rest.get(..3));
    matches!(status, Some("401" | "403" | "404"))
}

fn if_found<T>(outcome: ObjectResult<T>) -> ObjectResult<Option<T>> {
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

/// Only Unix lets a folder be opened and flushed like a file.
fn sync_parent(path: &std::path::Path) -> std::io::Result<()> {
    path.parent().filter(|_| cfg!(unix)).map_or(Ok(()), |parent| File::open(parent)?.sync_all())
}
