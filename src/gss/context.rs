//! A security context: how each side establishes it, and how it protects messages.

#![allow(unsafe_code)]

use std::io;
use std::ptr::null_mut;

use super::api::{self, Buffer, Handle};
use super::library::{GssError, Library, Owned};
use crate::wire::{WireError, snc};

pub struct Context {
    library: Library,
    handle: Handle,
}

// SAFETY: a context may move between threads, and `&mut self` keeps two from using it at once.
unsafe impl Send for Context {}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the context is live, and is not used again.
            unsafe { (self.library.0.delete_sec_context)(&mut 0, &raw mut self.handle, null_mut()) };
        }
    }
}

/// A client that has made its token, and waits for the server's.
pub struct Initiator {
    context: Context,
    credential: Owned,
    partner: Owned,
    /// The partner's name, as GSS-API exports it.
    pub exported_partner: Vec<u8>,
    pub token: Vec<u8>,
}

impl Initiator {
    /// Blocks while it asks the Kerberos server for a ticket to `partner`.
    pub fn start(library: &Library, me: Option<&str>, partner: &str) -> Result<Self, GssError> {
        let partner = library.name(partner)?;
        // SAFETY: the name is live.
        let exported_partner = library.output(api::COMPLETE, |api, minor, out| unsafe {
            (api.export_name)(minor, partner.handle, out)
        })?;
        let mut initiator = Self {
            context: Context { library: library.clone(), handle: null_mut() },
            credential: library.credential(me, api::TO_INITIATE)?,
            partner,
            exported_partner,
            token: Vec::new(),
        };
        initiator.token = initiator.step(&[], api::CONTINUE_NEEDED)?.0;
        Ok(initiator)
    }

    /// Checks that the server's token comes from the partner.
    pub fn finish(mut self, token: &[u8]) -> Result<Context, GssError> {
        match self.step(token, api::COMPLETE)?.1 & api::CONTEXT_FLAGS {
            api::CONTEXT_FLAGS => Ok(self.context),
            _ => Err(GssError::new("the context cannot encrypt messages and keep them in order")),
        }
    }

    /// The next token, and what the context can do.
    fn step(&mut self, token: &[u8], expected: u32) -> Result<(Vec<u8>, u32), GssError> {
        let (Context { library, handle }, mut flags) = (&mut self.context, 0);
        // SAFETY: the handles are live, or null for a new context. The token's copy and the outputs outlive the call.
        let next = library.output(expected, |api, minor, out| unsafe {
            (api.init_sec_context)(
                minor,
                self.credential.handle,
                handle,
                self.partner.handle,
                api::KERBEROS,
                api::CONTEXT_FLAGS,
                0,
                null_mut(),
                &Buffer::of_mut(&mut token.to_vec()),
                null_mut(),
                out,
                &raw mut flags,
                null_mut(),
            )
        })?;
        Ok((next, flags))
    }
}

/// A server, with its key from the keytab.
pub struct Acceptor {
    library: Library,
    credential: Owned,
}

impl Acceptor {
    pub fn new(library: Library, me: &str) -> Result<Self, GssError> {
        Ok(Self { credential: library.credential(Some(me), api::TO_ACCEPT)?, library })
    }

    /// Returns the context, the token for the client, and the client's SNC name.
    pub fn accept(&mut self, token: &[u8]) -> Result<(Context, Vec<u8>, String), GssError> {
        let library = &self.library;
        let (mut context, mut client) =
            (Context { library: library.clone(), handle: null_mut() }, library.no_name());
        // SAFETY: the credential is live. The token's copy and the outputs outlive the call.
        let answer = library.output(api::COMPLETE, |api, minor, out| unsafe {
            (api.accept_sec_context)(
                minor,
                &raw mut context.handle,
                self.credential.handle,
                &Buffer::of_mut(&mut token.to_vec()),
                null_mut(),
                &raw mut client.handle,
                null_mut(),
                out,
                null_mut(),
                null_mut(),
                null_mut(),
            )
        })?;
        // SAFETY: a complete context has the client's name.
        let name = library.output(api::COMPLETE, |api, minor, out| unsafe {
            (api.display_name)(minor, client.handle, out, null_mut())
        })?;
        Ok((context, answer, format!("p:{}", String::from_utf8_lossy(&name))))
    }
}

impl From<GssError> for WireError {
    fn from(error: GssError) -> Self {
        match error.major {
            // A new connection gets a new context.
            api::CONTEXT_EXPIRED => io::Error::other("its SNC context has expired").into(),
            _ => Self::Insecure(format!("SNC refuses a message ({error})")),
        }
    }
}

impl snc::Context for Context {
    fn seal(&mut self, data: &[u8]) -> Result<Vec<u8>, WireError> {
        let mut is_encrypted = 0;
        // SAFETY: the context is live. The data and the outputs outlive the call.
        let token = self.library.output(api::COMPLETE, |api, minor, out| unsafe {
            (api.wrap)(minor, self.handle, 1, 0, &Buffer::of(data), &raw mut is_encrypted, out)
        })?;
        if is_encrypted == 0 {
            Err(GssError::new("the library did not encrypt it").into())
        } else {
            Ok(token)
        }
    }

    fn unseal(&mut self, token: &[u8]) -> Result<(Vec<u8>, bool), WireError> {
        let mut was_encrypted = 0;
        // SAFETY: the context is live. The token's copy and the outputs outlive the call.
        let data = self.library.output(api::COMPLETE, |api, minor, out| unsafe {
            (api.unwrap)(
                minor,
                self.handle,
                &Buffer::of_mut(&mut token.to_vec()),
                out,
                &raw mut was_encrypted,
                null_mut(),
            )
        })?;
        Ok((data, was_encrypted != 0))
    }

    fn sign(&mut self, data: &[u8]) -> Result<Vec<u8>, WireError> {
        // SAFETY: the context is live, and the data outlives the call.
        Ok(self.library.output(api::COMPLETE, |api, minor, out| unsafe {
            (api.get_mic)(minor, self.handle, 0, &Buffer::of(data), out)
        })?)
    }

    fn verify(&mut self, data: &[u8], token: &[u8]) -> Result<(), WireError> {
        // SAFETY: the context is live, and the data and the token's copy outlive the call.
        Ok(self.library.expect(api::COMPLETE, |api, minor| unsafe {
            (api.verify_mic)(
                minor,
                self.handle,
                &Buffer::of(data),
                &Buffer::of_mut(&mut token.to_vec()),
                null_mut(),
            )
        })?)
    }
}
