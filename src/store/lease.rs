//! An exclusive lock between processes, which ends with its process, however that ends.
//!
//! In a local folder, the lease is the operating system's lock on a file.
//!
//! In an object store, it is an object that the holder rewrites every few seconds as a heartbeat. Another process
//! takes over once the object has not changed for [`EXPIRY`] by its own clock, so no two clocks are compared. The
//! holder also locks a temporary *liveness file*, from which a process on the same machine can tell at once whether
//! the holder is alive.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Store, Version};
use crate::error::{Error, Result};
use crate::runtime::{CancelToken, Monitor, POLL_INTERVAL};

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(3);
const EXPIRY: Duration = Duration::from_secs(20);

/// A lease that this process holds until it is dropped. In an object store it costs a thread, and a read and a write
/// for each heartbeat.
pub struct Lease {
    /// A random number that identifies this holder.
    pub token: u64,
    /// The locked file: the lease itself in a local folder, and the liveness file for an object store.
    file: File,
    remote: Option<RemoteLease>,
}

struct RemoteLease {
    object: Arc<LeaseObject>,
    /// The thread that renews the lease, and a sender whose drop ends that thread.
    heartbeat: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

struct LeaseObject {
    store: Arc<Store>,
    key: String,
    own: Monitor<Holder>,
}

/// The content of the lease object. `beat` counts the renewals, so that each one changes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Holder {
    token: u64,
    beat: u64,
}

impl Lease {
    /// Takes the lease at `key`. Returns `None` if another process holds it.
    pub fn take(store: &Arc<Store>, key: &str, cancel: &CancelToken) -> Result<Option<Self>> {
        store.path(key)?;
        let token = getrandom::u64().map_err(Error::internal)?;
        let path = store.local(key).unwrap_or_else(|| liveness_file(token));
        let Some(file) = lock(&path).map_err(|cause| store.error("lock", key, &cause))? else {
            return Ok(None);
        };
        let mut lease = Self { token, file, remote: None };
        if store.local(key).is_some() {
            return Ok(Some(lease));
        }
        let own = Monitor::new(Holder { token, beat: 0 });
        let object = Arc::new(LeaseObject { store: store.clone(), key: key.to_owned(), own });
        let remote = lease.remote.insert(RemoteLease { object: object.clone(), heartbeat: None });
        if !object.acquire(cancel)? {
            return Ok(None);
        }
        let (sender, receiver) = mpsc::channel();
        let beat = move || {
            while receiver.recv_timeout(HEARTBEAT_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                // An error can be ignored here. The next checkpoint renews the lease too, and reports it.
                let _ = object.renew();
            }
        };
        let thread = std::thread::Builder::new().name("erpl-lease".to_owned()).spawn(beat);
        remote.heartbeat = Some((sender, thread.map_err(Error::no_thread)?));
        Ok(Some(lease))
    }

    /// Waits for the lease at `key` if the store is a local folder. While all writers of a file hold it,
    /// [`Store::put_if`] is as atomic there as it is in an object store, which needs no lease.
    pub fn wait_if_local(store: &Arc<Store>, key: &str) -> Result<Option<Self>> {
        let started = Instant::now();
        while store.local(key).is_some() {
            match Self::take(store, key, &CancelToken::default())? {
                None if started.elapsed() < EXPIRY => std::thread::sleep(POLL_INTERVAL / 10),
                None => {
                    let lock = store.location(key);
                    return Err(Error::storage(format!("Another process holds {lock}. Wait for it to end.")));
                }
                lease => return Ok(lease),
            }
        }
        Ok(None)
    }

    /// Renews the lease. Returns false if this process has missed its heartbeats for so long that another took
    /// over.
    pub fn is_held(&self) -> Result<bool> {
        self.remote.as_ref().map_or(Ok(true), |remote| remote.object.renew())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(RemoteLease { object, heartbeat }) = self.remote.take() {
            let is_released = heartbeat.is_none_or(|(sender, thread)| {
                drop(sender);
                let _ = thread.join();
                object.renew().is_ok_and(|own| !own || object.store.delete(&object.key).is_ok())
            });
            if is_released {
                let _ = std::fs::remove_file(liveness_file(self.token));
            }
        }
        // Closing is not enough, since a forked child may have the file open too.
        let _ = self.file.unlock();
    }
}

impl LeaseObject {
    /// Waits until the lease is free or has expired, and claims it. Returns false if its holder is alive. A claim
    /// that fails is retried, because the last write of a killed process can still be on its way.
    fn acquire(&self, cancel: &CancelToken) -> Result<bool> {
        let (started, mut first) = (Instant::now(), None);
        loop {
            cancel.check()?;
            let Some(version) = self.store.get(&self.key)? else {
                if self.claim(None)? {
                    return Ok(true);
                }
                continue;
            };
            let holder: Holder = serde_json::from_slice(&version.content).unwrap_or_default();
            let liveness_file = liveness_file(holder.token);
            // `None` if there is no liveness file, as when the holder is on another machine.
            let has_ended = File::open(&liveness_file).ok().map(|file| file.try_lock().is_ok());
            let was_renewed = *first.get_or_insert(holder.clone()) != holder;
            if !has_ended.unwrap_or(!was_renewed) {
                return Ok(false);
            }
            if (has_ended.is_some() || started.elapsed() > EXPIRY) && self.claim(Some(version))? {
                let _ = std::fs::remove_file(liveness_file);
                return Ok(true);
            }
            std::thread::sleep(5 * POLL_INTERVAL);
        }
    }

    /// Writes this holder over the version `over`, and returns whether it now holds the lease. A renewal by this
    /// process's other thread also makes the write fail, so after a failure the stored token decides.
    fn claim(&self, over: Option<Version>) -> Result<bool> {
        let own = self.own.lock();
        let content = serde_json::to_vec(&*own).map_err(Error::internal)?;
        Ok(self.store.put_if(&self.key, content, over.as_ref())?.is_some()
            || self.version_of(own.token)?.is_some())
    }

    fn renew(&self) -> Result<bool> {
        let token = self.own.update(|own| {
            own.beat += 1;
            own.token
        });
        self.version_of(token)?.map_or(Ok(false), |version| self.claim(Some(version)))
    }

    /// The lease object, if `token` holds it.
    fn version_of(&self, token: u64) -> Result<Option<Version>> {
        let is_held =
            |content: &[u8]| serde_json::from_slice(content).is_ok_and(|held: Holder| held.token == token);
        Ok(self.store.get(&self.key)?.filter(|version| is_held(&version.content)))
    }
}

fn liveness_file(token: u64) -> PathBuf {
    std::env::temp_dir().join(format!("erpl-{token:016x}.lock"))
}

fn lock(path: &Path) -> std::io::Result<Option<File>> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let file = File::options().create(true).truncate(false).write(true).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}
