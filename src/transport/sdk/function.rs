//! The SDK's container for one call: the arguments go in, and the results stay there until they are read.
//!
//! A container is never reused, because the SDK would send the last call's rows back to SAP.

#![allow(unsafe_code)]

use std::ptr::null_mut;

use super::api::{self, Api, ErrorInfo, Handle};
use super::description::Description;
use super::table::Table;
use super::threads::{Counted, INSIDE_SDK};
use crate::transport::{Call, Parameter, Results};
use crate::wire::text::{padded, units};
use crate::wire::{Malformed, RowBlock};

/// The memory that the SDK takes for each row, beside the row's own bytes.
pub const ROW_OVERHEAD: usize = 128;

/// One call's container. It holds the whole reply in the SDK's memory until it is dropped.
pub struct Function {
    api: &'static Api,
    handle: Handle,
    call: Call,
    /// The UTF-16 code units of the lines, once they have been delivered.
    line_units: usize,
    /// Dropped after the container, which refers to it.
    _description: Description,
    /// Counts as work inside the SDK for as long as the container lives, since reading the results calls the SDK
    /// too.
    _inside: Counted,
}

// SAFETY: the SDK lets any thread use a container, one at a time, and the type is not `Sync`.
unsafe impl Send for Function {}

impl From<Box<ErrorInfo>> for Malformed {
    fn from(error: Box<ErrorInfo>) -> Self {
        Self(format!("SAP's SDK cannot hand it over ({})", api::string(&error.key)))
    }
}

impl Function {
    pub fn new(api: &'static Api, call: Call) -> Result<Self, Box<ErrorInfo>> {
        let description = Description::new(api, &call)?;
        // SAFETY: the description is alive, and stays so for as long as the container.
        let handle =
            api::created(|error_out| unsafe { (api.create_function)(description.handle, error_out) })?;
        let function =
            Self { api, handle, call, line_units: 0, _description: description, _inside: INSIDE_SDK.add() };
        function.call.parameters.iter().try_for_each(|(name, parameter)| function.set(name, parameter))?;
        Ok(function)
    }

    pub fn handle(&mut self) -> Handle {
        self.handle
    }

    /// Gives the lines of the reply to the call's sink.
    pub fn deliver_lines(&mut self) -> Result<(), Malformed> {
        if let Some(name) = self.call.lines() {
            self.line_units = self.call.with_line_sink(|sink| self.table(name)?.lines(sink))?;
        }
        Ok(())
    }

    fn set(&self, name: &str, parameter: &Parameter) -> Result<(), Box<ErrorInfo>> {
        let key = api::terminated(name);
        match parameter {
            Parameter::Text { width, value } => {
                let value: Vec<_> = units(&padded(value, *width)).collect();
                // SAFETY: the container is alive, the name ends with a NUL, and the value has this length.
                api::checked(|error_out| unsafe {
                    (self.api.set_chars)(
                        self.handle,
                        key.as_ptr(),
                        value.as_ptr(),
                        value.len() as u32,
                        error_out,
                    )
                })
            }
            Parameter::Int(value) => {
                // SAFETY: the container is alive, and the name ends with a NUL.
                api::checked(|error_out| unsafe {
                    (self.api.set_int)(self.handle, key.as_ptr(), *value, error_out)
                })
            }
            Parameter::Table { layout, rows } => self.table(name)?.append(layout, rows),
            Parameter::TextOut { .. } | Parameter::Rows { .. } | Parameter::Lines => Ok(()),
        }
    }

    fn table(&self, name: &str) -> Result<Table<'_>, Box<ErrorInfo>> {
        let (name, mut table) = (api::terminated(name), null_mut());
        // SAFETY: the container is alive, and the name ends with a NUL.
        api::checked(|error_out| unsafe {
            (self.api.table)(self.handle, name.as_ptr(), &raw mut table, error_out)
        })?;
        // SAFETY: the container owns the table, and is borrowed for as long.
        unsafe { Table::new(self.api, table) }
    }

    fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.call.parameters.iter().find(|(it, _)| *it == name).map(|(_, parameter)| parameter)
    }
}

fn not_asked_for(name: &str) -> Malformed {
    Malformed(format!("the reply lacks {name}"))
}

impl Results for Function {
    fn text(&self, name: &str) -> Result<String, Malformed> {
        let Some(&Parameter::TextOut { width }) = self.parameter(name) else {
            return Err(not_asked_for(name));
        };
        let (name, mut value) = (api::terminated(name), vec![0; width]);
        // SAFETY: the container is alive, the name ends with a NUL, and the buffer has this length.
        api::checked(|error_out| unsafe {
            (self.api.chars)(self.handle, name.as_ptr(), value.as_mut_ptr(), width as u32, error_out)
        })?;
        Ok(api::string(&value))
    }

    fn count(&self, name: &str) -> Result<usize, Malformed> {
        Ok(self.table(name)?.count())
    }

    fn blocks(&self, name: &str, sink: &mut dyn FnMut(RowBlock<'_>)) -> Result<(), Malformed> {
        match self.parameter(name) {
            Some(&Parameter::Rows { characters, .. }) => {
                Ok(self.table(name)?.text_rows(characters.max(1), sink)?)
            }
            Some(Parameter::Table { layout, .. }) => Ok(self.table(name)?.structured_rows(layout, sink)?),
            _ => Err(not_asked_for(name)),
        }
    }

    fn size(&self) -> usize {
        let size = |(name, parameter): &(&str, Parameter)| {
            let (width, strings) = match parameter {
                Parameter::Table { layout, .. } => (layout.width(2), 0),
                Parameter::Rows { characters, .. } => (2 * characters, 0),
                Parameter::Lines => (0, 2 * self.line_units),
                _ => return None,
            };
            Some(self.count(name).ok()? * (width + ROW_OVERHEAD) + strings)
        };
        self.call.parameters.iter().filter_map(size).sum()
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: the container is alive, and is not used again. The error pointer may be null.
        unsafe { (self.api.destroy_function)(self.handle, null_mut()) };
    }
}
