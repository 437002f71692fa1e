//! Loads a GSS-API library, and owns what it returns: buffers, names and credentials.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use super::api::{self, Api, Buffer, Handle};

/// SAP's own SNC libraries have this function. They have other names and a longer handshake.
const SAP_ADAPTER: &str = "sapsnc_init_adapter";

/// A failure, in the library's words.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{words}")]
pub struct GssError {
    pub(super) major: u32,
    pub words: String,
}

impl GssError {
    pub(super) fn new(words: impl Into<String>) -> Self {
        Self { major: api::FAILURE, words: words.into() }
    }
}

/// It is never unloaded, because Kerberos leaves destructors on each thread that has used it.
#[derive(Clone)]
pub struct Library(pub(super) Arc<Api>);

impl Library {
    /// `path` is a file, or a name for the system's loader to find.
    pub fn load(path: &str) -> Result<Self, GssError> {
        let words = |error: libloading::Error| {
            GssError::new(
                std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string),
            )
        };
        // SAFETY: the user has named this file as their GSS-API library. The first function is looked up, not called.
        unsafe {
            let library = ManuallyDrop::new(libloading::Library::new(path).map_err(words)?);
            if library.get::<*const ()>(SAP_ADAPTER).is_ok() {
                return Err(GssError::new(
                    "it is one of SAP's own SNC libraries, which only SAP's SDK can use",
                ));
            }
            Ok(Self(Arc::new(Api::bind(&library).map_err(words)?)))
        }
    }

    /// Calls one function, which must return `expected`. Even a remark, such as that a token is a duplicate, fails.
    pub(super) fn expect(
        &self,
        expected: u32,
        function: impl FnOnce(&Api, *mut u32) -> u32,
    ) -> Result<(), GssError> {
        let mut minor = 0;
        match function(&self.0, &raw mut minor) {
            major if major == expected => Ok(()),
            // The minor status is the more telling one, if there is one. MIT renumbers its 0.
            major => Err(match self.status(minor, api::MINOR_CODE) {
                words if minor != 0 && words != "Success" => GssError { major, words },
                _ => GssError { major, words: self.status(major, api::MAJOR_CODE) },
            }),
        }
    }

    /// As [`Self::expect`], for a function that fills a buffer.
    pub(super) fn output(
        &self,
        expected: u32,
        function: impl FnOnce(&Api, *mut u32, *mut Buffer<'static>) -> u32,
    ) -> Result<Vec<u8>, GssError> {
        let mut buffer = Buffer::EMPTY;
        let outcome = self.expect(expected, |api, minor| function(api, minor, &raw mut buffer));
        let bytes = self.take(buffer);
        outcome.map(|()| bytes)
    }

    /// Copies and frees a buffer that is empty, or that the library has filled.
    fn take(&self, mut buffer: Buffer<'static>) -> Vec<u8> {
        if buffer.bytes.is_null() {
            return Vec::new();
        }
        // SAFETY: the library has allocated this many bytes, and nothing uses them after the copy.
        unsafe {
            let bytes = std::slice::from_raw_parts(buffer.bytes, buffer.length).to_vec();
            (self.0.release_buffer)(&mut 0, &raw mut buffer);
            bytes
        }
    }

    fn status(&self, code: u32, kind: c_int) -> String {
        let mut text = Buffer::EMPTY;
        // SAFETY: the outputs outlive the call, and the mechanism is optional.
        unsafe { (self.0.display_status)(&mut 0, code, kind, null(), &mut 0, &raw mut text) };
        match String::from_utf8_lossy(&self.take(text)).trim_end_matches(['\0', '.']) {
            "" => format!("GSS-API status {code:#x}"),
            words => words.to_owned(),
        }
    }

    /// An empty place for a name or a credential, which `release` frees.
    fn owned(&self, release: Release) -> Owned {
        Owned { handle: null_mut(), release }
    }

    pub(super) fn no_name(&self) -> Owned {
        self.owned(self.0.release_name)
    }

    /// The principal of an SNC name such as `p:SAP/prd@EXAMPLE.COM`, with the default realm if it has none.
    pub(super) fn name(&self, snc_name: &str) -> Result<Owned, GssError> {
        let principal =
            snc_name.split_once(':').filter(|(kind, _)| kind.eq_ignore_ascii_case("p") || *kind == "p/krb5");
        let text = Buffer::of(principal.map_or(snc_name, |(_, name)| name).trim().as_bytes());
        let (mut imported, mut canonical) = (self.no_name(), self.no_name());
        // SAFETY: the text and the place for the name outlive the call.
        self.expect(api::COMPLETE, |api, minor| unsafe {
            (api.import_name)(minor, &text, api::PRINCIPAL_NAME, &raw mut imported.handle)
        })?;
        // SAFETY: the first name is live, and the place for the second outlives the call.
        self.expect(api::COMPLETE, |api, minor| unsafe {
            (api.canonicalize_name)(minor, imported.handle, api::KERBEROS, &raw mut canonical.handle)
        })?;
        Ok(canonical)
    }

    /// The ticket or the key of this name, or else the default one.
    pub(super) fn credential(&self, snc_name: Option<&str>, usage: c_int) -> Result<Owned, GssError> {
        let name = snc_name.map_or_else(|| Ok(self.no_name()), |name| self.name(name))?;
        let mut credential = self.owned(self.0.release_cred);
        // SAFETY: the name is live or null, and the place for the credential outlives the call.
        self.expect(api::COMPLETE, |api, minor| unsafe {
            let out = &raw mut credential.handle;
            (api.acquire_cred)(minor, name.handle, 0, api::ONLY_KERBEROS, usage, out, null_mut(), null_mut())
        })?;
        Ok(credential)
    }
}

type Release = unsafe extern "system" fn(*mut u32, *mut Handle) -> u32;

/// A name or a credential.
pub(super) struct Owned {
    pub handle: Handle,
    release: Release,
}

// SAFETY: GSS-API's objects may move between threads, and this one has a single owner.
unsafe impl Send for Owned {}

impl Drop for Owned {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the handle is live, is of the kind that this function frees, and is not used again.
            unsafe { (self.release)(&mut 0, &raw mut self.handle) };
        }
    }
}
