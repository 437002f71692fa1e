//! Loads the SDK once for the process, and never unloads it: unloading crashes threads that have used it.

#![allow(unsafe_code)]

use std::env;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use libloading::Library;

use super::api::{Api, ErrorInfo, checked, terminated};
use super::locate::Files;
use crate::error::{Error, Result};

const TRACE_FOLDER: &str = "RFC_TRACE_DIR";
/// The most open connections. The SDK's default of 200 is fewer than the partitions that one read may have.
const MOST_CONVERSATIONS: u32 = 1000;
const LOGON_SECONDS: std::ops::RangeInclusive<u32> = 60..=3600;

/// The loaded SDK. A process has at most one, and its settings hold for all connections.
pub struct Sdk {
    pub api: Api,
    pub path: PathBuf,
    /// Such as "7.50 PL13".
    pub version: String,
    /// The release, the minor version and the patch level, such as 7500, 0 and 13.
    pub numbers: [u32; 3],
    /// The SDK's current time limit for a logon.
    logon_seconds: AtomicU32,
}

impl Sdk {
    /// Loads the SDK, or returns the one that is loaded. Fails if that one came from another file.
    pub fn load(files: &Files) -> Result<&'static Self> {
        static LOADED: OnceLock<Sdk> = OnceLock::new();
        static LOADING: Mutex<()> = Mutex::new(());
        if LOADED.get().is_none() {
            let _loading = LOADING.lock().unwrap_or_else(PoisonError::into_inner);
            if LOADED.get().is_none() {
                let _ = LOADED.set(Self::start(files)?);
            }
        }
        let sdk = LOADED.get().ok_or_else(|| Error::internal("the SDK vanished"))?;
        if sdk.path.canonicalize().ok() != files.sdk.canonicalize().ok() {
            return Err(Error::config(format!(
                "This process has loaded {}, and cannot load {} as well. Use one SDK, or start another process.",
                sdk.path.display(),
                files.sdk.display()
            )));
        }
        Ok(sdk)
    }

    fn start(files: &Files) -> Result<Self> {
        // The SDK asks for ICU by its bare name at the first logon, and ends the process if that fails.
        files.icu.iter().try_for_each(|part| open(part).map(drop))?;
        // SAFETY: the file has the SDK's name, in a place that the user or the system's owner chose.
        let api = unsafe { Api::bind(&open(&files.sdk)?) }.map_err(|cause| unusable(&files.sdk, &cause))?;
        let (mut release, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: the three numbers outlive the call.
        without_log_file(|| unsafe { (api.version)(&raw mut release, &raw mut minor, &raw mut patch) })?;
        let version = format!("{}.{:02} PL{patch}", release / 1000, release % 1000 / 10);
        let is_icu_50 =
            |part: &&PathBuf| part.file_name().is_some_and(|name| name.to_string_lossy().contains("50"));
        if cfg!(target_os = "linux")
            && release == 7500
            && patch < 19
            && files.icu.iter().filter(is_icu_50).count() < 3
        {
            return Err(Error::config(format!(
                "SAP's NW RFC SDK {version} at {} needs ICU 50, and the ICU beside it is another. Unpack the whole \
                 of SAP's archive into an empty folder.",
                files.sdk.display()
            )));
        }
        if let (Some(set_most_conversations), None) =
            (api.set_most_conversations, env::var_os("CPIC_MAX_CONV"))
        {
            // SAFETY: it takes no pointer but the one for the error, which may be null. A refusal leaves the limit
            // as it was.
            unsafe { set_most_conversations(MOST_CONVERSATIONS, null_mut()) };
        }
        Ok(Self {
            api,
            path: files.sdk.clone(),
            version,
            numbers: [release, minor, patch],
            logon_seconds: AtomicU32::new(*LOGON_SECONDS.start()),
        })
    }

    /// Raises the SDK's time limit for a logon to at least `limit`, up to an hour. That limit holds for the whole
    /// process.
    pub fn allow_for_logon(&self, limit: Duration) {
        let seconds = (limit.as_secs_f64().ceil() as u32).min(*LOGON_SECONDS.end());
        if let Some(set_logon_timeout) = self.api.set_logon_timeout
            && self.logon_seconds.fetch_max(seconds, Ordering::Relaxed) < seconds
        {
            // SAFETY: it takes no pointer but the one for the error, which may be null.
            unsafe { set_logon_timeout(seconds, null_mut()) };
        }
    }

    /// Points traces back at the SDK's usual folder, which [`without_log_file`] has replaced, and returns that
    /// folder.
    pub fn keep_traces(&self) -> Result<PathBuf, Box<ErrorInfo>> {
        let folder =
            env::var_os(TRACE_FOLDER).map(PathBuf::from).or(env::current_dir().ok()).unwrap_or_default();
        let text = terminated(&folder.to_string_lossy());
        // SAFETY: the text ends with a NUL, and outlives the call.
        checked(|error_out| unsafe { (self.api.set_trace_folder)(text.as_ptr(), error_out) }).map(|()| folder)
    }

    /// Loads SAP's cryptographic library, without which the SDK has no TLS.
    pub fn load_crypto_library(&self) -> Result<(), Box<ErrorInfo>> {
        let name = PathBuf::from(libloading::library_filename("sapcrypto"));
        let beside = Some(self.path.with_file_name(&name)).filter(|path| path.is_file());
        let path = beside.or(env::var_os("SNC_LIB").map(PathBuf::from)).unwrap_or(name);
        let text = terminated(&path.to_string_lossy());
        // SAFETY: the text ends with a NUL, and outlives the call.
        checked(|error_out| unsafe { (self.api.load_crypto_library)(text.as_ptr(), error_out) })
    }
}

fn open(path: &Path) -> Result<ManuallyDrop<Library>> {
    // SAFETY: loading runs the library's initializers, which is what the user installed it for.
    #[cfg(unix)]
    let library = unsafe {
        use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
        Library::open(Some(path), RTLD_NOW | RTLD_LOCAL)
    };
    // SAFETY: as above.
    #[cfg(windows)]
    let library = unsafe {
        use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
        Library::load_with_flags(path, LOAD_WITH_ALTERED_SEARCH_PATH)
    };
    Ok(ManuallyDrop::new(library.map_err(|cause| unusable(path, &cause))?.into()))
}

fn unusable(path: &Path, cause: &libloading::Error) -> Error {
    let cause = std::error::Error::source(cause).map_or_else(|| cause.to_string(), ToString::to_string);
    Error::config(format!(
        "Cannot load {}: {cause}. SAP's NW RFC SDK must be release 7.50, for {} on {}. On Linux it needs libuuid \
         and libstdc++, and on Windows the Visual C++ runtime.",
        path.display(),
        env::consts::OS,
        env::consts::ARCH
    ))
}

/// Makes the SDK's first call so that it leaves no log file behind.
///
/// That call opens `dev_rfc.log` in the working directory, unless `RFC_TRACE_DIR` names another folder. The SDK
/// keeps the file open, so a temporary folder that lasts only for this call leaves nothing behind, even after a
/// kill. If the user has set either trace variable, the SDK is left alone.
fn without_log_file<T>(first_call: impl FnOnce() -> T) -> Result<T> {
    if [TRACE_FOLDER, "RFC_TRACE"]
        .iter()
        .any(|name| env::var_os(name).is_some_and(|it| !it.is_empty() && it != "0"))
    {
        return Ok(first_call());
    }
    let folder = tempfile::tempdir().map_err(|cause| {
        Error::config(format!(
            "SAP's NW RFC SDK needs a folder for its log, and none can be made: {cause}. Set {TRACE_FOLDER} to a \
             writable folder."
        ))
    })?;
    // SAFETY: the SDK offers no other way. Rust code that reads the environment takes the same lock as `set_var`. A
    // thread inside C's `getenv` could race with it, as with any assignment to Python's `os.environ`, and this
    // happens only once in a process.
    unsafe { env::set_var(TRACE_FOLDER, folder.path()) };
    let result = first_call();
    // SAFETY: as above.
    unsafe { env::remove_var(TRACE_FOLDER) };
    Ok(result)
}
