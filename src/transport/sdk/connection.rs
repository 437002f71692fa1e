//! The SDK's handle of one logon.
//!
//! A handle is an address that the SDK reuses, and after some errors the SDK frees it by itself. Closing a freed
//! handle could end another worker's session, so a handle is set to null as soon as the SDK may have freed it.

#![allow(unsafe_code)]

use std::ptr::null_mut;

use super::api::{self, Api, Attributes, ConnectionParameter, ErrorInfo, Handle, attribute, code};
use super::function::Function;
use crate::wire::Secret;
use crate::wire::logon::System;
use crate::wire::text::is_double_byte;

const UTF16: [&str; 2] = ["4102", "4103"];

/// One open logon, which is closed on drop. Its calls block with no time limit, so `session` runs them on threads
/// that it can abandon.
pub struct Connection {
    api: &'static Api,
    handle: Handle,
    /// The conversation id and the local port, which tell this logon from a later one with the same handle.
    identity: (String, Option<u16>),
    process: u32,
    pub system: System,
    /// The partner's code page, if a character there takes one byte or two.
    pub double_byte: Option<String>,
}

// SAFETY: the SDK lets any thread use a connection, one at a time, and `&mut self` or ownership ensures that.
unsafe impl Send for Connection {}

impl Connection {
    /// Logs on. It can block for as long as the peer stays silent.
    pub fn open(api: &'static Api, parameters: &[(String, Secret)]) -> Result<Self, Box<ErrorInfo>> {
        let texts: Vec<_> = parameters
            .iter()
            .map(|(name, value)| (api::terminated(name), api::terminated(value.expose())))
            .collect();
        let list: Vec<_> = texts
            .iter()
            .map(|(name, value)| ConnectionParameter { name: name.as_ptr(), value: value.as_ptr() })
            .collect();
        // SAFETY: the list has this length, and its texts end with a NUL and outlive the call.
        let handle =
            api::created(|error_out| unsafe { (api.open)(list.as_ptr(), list.len() as u32, error_out) })?;
        let mut connection = Self {
            api,
            handle,
            identity: Default::default(),
            process: std::process::id(),
            system: System::default(),
            double_byte: None,
        };
        let attributes = connection.attributes()?;
        let text = |start: usize| api::string(&attributes[start..]);
        connection.identity = (text(attribute::CONVERSATION), connection.ask_local_port());
        connection.system = System {
            id: text(attribute::SYSTEM_ID),
            number: text(attribute::SYSTEM_NUMBER),
            host: text(attribute::PARTNER_HOST),
            address: text(attribute::PARTNER_ADDRESS),
            release: text(attribute::PARTNER_RELEASE),
            kernel: text(attribute::KERNEL_RELEASE),
            user: text(attribute::USER),
            client: text(attribute::CLIENT),
            language: text(attribute::LANGUAGE),
            is_single_byte: text(attribute::PARTNER_CHARACTER_BYTES) == "1",
        };
        let code_pages = [attribute::PARTNER_CODE_PAGE, attribute::PARTNER_SYSTEM_CODE_PAGE].map(text);
        // A customer's own code page cannot be recognized by its number, and for a blended code page the SDK
        // reports one byte per character. So both are checked.
        let is_wide = text(attribute::PARTNER_CHARACTER_BYTES) != "1" && !UTF16.contains(&&*code_pages[0]);
        connection.double_byte = code_pages.into_iter().find(|it| is_wide || is_double_byte(it));
        Ok(connection)
    }

    pub fn local_port(&self) -> Option<u16> {
        self.identity.1
    }

    /// Calls the function, which can block for as long as the peer stays silent. Returns the connection too, if it
    /// can take another call.
    pub fn invoke(mut self, function: &mut Function) -> (Option<Self>, Result<(), Box<ErrorInfo>>) {
        // SAFETY: both handles are alive, and this thread alone holds them.
        let result =
            api::checked(|error_out| unsafe { (self.api.invoke)(self.handle, function.handle(), error_out) });
        let freed = match result.as_ref().map_or_else(|error| error.code, |()| code::OK) {
            code::OK | code::ABAP_EXCEPTION => return (Some(self), result),
            code::COMMUNICATION_FAILURE
            | code::ABAP_MESSAGE
            | code::CLOSED
            | code::CANCELED
            | code::INVALID_HANDLE => true,
            _ => !self.is_still_ours(),
        };
        if freed {
            self.handle = null_mut();
        }
        (None, result)
    }

    /// Whether the handle still refers to this logon, and has not been freed or reused.
    fn is_still_ours(&self) -> bool {
        let conversation =
            self.attributes().map(|attributes| api::string(&attributes[attribute::CONVERSATION..]));
        // After a short dump the handle lives on without its socket.
        conversation.is_ok_and(|conversation| conversation == self.identity.0)
            && self.ask_local_port().is_none_or(|port| Some(port) == self.identity.1)
    }

    fn attributes(&self) -> Result<Attributes, Box<ErrorInfo>> {
        let mut attributes = [0; _];
        // SAFETY: the array has the struct's size. The SDK validates a handle before it dereferences it.
        api::checked(|error_out| unsafe {
            (self.api.attributes)(self.handle, &raw mut attributes, error_out)
        })?;
        Ok(attributes)
    }

    fn ask_local_port(&self) -> Option<u16> {
        let local_address = self.api.local_address?;
        let (mut address, mut port) = ([0; 128], 0);
        let mut length = address.len() as u32;
        // SAFETY: the buffer has this length. The SDK validates a handle before it dereferences it.
        let asked = api::checked(|error_out| unsafe {
            local_address(self.handle, address.as_mut_ptr(), &raw mut length, &raw mut port, error_out)
        });
        asked.ok().and(u16::try_from(port).ok()).filter(|&port| port > 0)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // In the child of a fork, closing would log the parent off.
        if !self.handle.is_null() && self.process == std::process::id() {
            // SAFETY: the handle is alive, and is not used again. The error pointer may be null.
            unsafe { (self.api.close)(self.handle, null_mut()) };
        }
    }
}
