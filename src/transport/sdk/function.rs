//! The SDK's container for one call: the arguments go in, and the results stay there until they are read.
//!
//! A container is never reused, because the SDK would send the last call's rows back to SAP.

#![allow(unsafe_code)]

use std::ptr::null_mut;

use super::api::{self, Api, ErrorInfo, Handle};
use super::container::Container;
use super::description::Description;
use super::misreadings::changing_inputs;
use super::table::Table;
use super::threads::{Counted, INSIDE_SDK};
use crate::transport::{Argument, Call, Parameter, Results};
use crate::wire::abap::{Type, Value};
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

impl Function {
    pub fn new(api: &'static Api, call: Call) -> Result<Self, Box<ErrorInfo>> {
        let description = Description::new(api, &call)?;
        // SAFETY: the description is alive, and stays so for as long as the container.
        let handle =
            api::created(|error_out| unsafe { (api.create_function)(description.handle, error_out) })?;
        let function =
            Self { api, handle, call, line_units: 0, _description: description, _inside: INSIDE_SDK.add() };
        for (index, (_, parameter)) in function.call.parameters.iter().enumerate() {
            if let Parameter::Typed(Argument { input: Some(value), .. }) = parameter {
                function.container().set(index, value.view())?;
            }
        }
        Ok(function)
    }

    pub fn handle(&mut self) -> Handle {
        self.handle
    }

    /// Leaves only the reply's rows in the tables inside each CHANGING structure.
    pub fn remove_sent_rows(&mut self) -> Result<(), Malformed> {
        for (index, sent) in changing_inputs(&self.call).filter(|(_, sent)| !sent.type_.fields().is_empty()) {
            self.container().inner(index, false)?.remove_sent_rows(sent)?;
        }
        Ok(())
    }

    /// Gives the lines of the reply to the call's sink.
    pub fn deliver_lines(&mut self) -> Result<(), Malformed> {
        if let Some(name) = self.call.lines() {
            self.line_units =
                self.call.with_line_sink(|sink| Ok::<_, Malformed>(self.table(name)?.lines(sink)?))?;
        }
        Ok(())
    }

    fn container(&self) -> Container<'_> {
        // SAFETY: the container lives as long as `self`, which only one thread can use.
        unsafe { Container::new(self.api, self.handle) }
    }

    fn table(&self, name: &str) -> Result<Table<'_>, Malformed> {
        Ok(Table::new(self.container().inner(self.parameter(name)?.0, true)?)?)
    }

    fn parameter(&self, name: &str) -> Result<(usize, &Parameter), Malformed> {
        let index =
            self.call.parameters.iter().position(|(it, _)| it == name).ok_or_else(|| not_asked_for(name))?;
        Ok((index, &self.call.parameters[index].1))
    }

    fn output(&self, name: &str) -> Result<Value, Malformed> {
        let (index, Parameter::Typed(Argument { type_, .. })) = self.parameter(name)? else {
            return Err(not_asked_for(name));
        };
        Value::filled(type_, |slot, heap| {
            self.container().get(index, type_, slot, heap, &mut ErrorInfo::new())
        })
    }
}

fn not_asked_for(name: &str) -> Malformed {
    Malformed(format!("the reply lacks {name}"))
}

impl Results for Function {
    fn bytes(&self, name: &str) -> Result<Vec<u8>, Malformed> {
        Ok(self.output(name)?.view().bytes.to_vec())
    }

    fn value(&self, name: &str, _: &Type) -> Result<Option<Value>, Malformed> {
        self.output(name).map(Some)
    }

    fn count(&self, name: &str) -> Result<usize, Malformed> {
        Ok(self.table(name)?.count())
    }

    fn blocks(&self, name: &str, sink: &mut dyn FnMut(RowBlock<'_>)) -> Result<(), Malformed> {
        match self.parameter(name)?.1 {
            &Parameter::Rows { characters, .. } => {
                Ok(self.table(name)?.text_rows(characters.max(1), sink)?)
            }
            Parameter::Typed(Argument { type_: Type::Table(table), .. }) if table.row.is_flat() => {
                self.table(name)?.flat_rows(&table.row, sink)
            }
            _ => Err(not_asked_for(name)),
        }
    }

    fn size(&self) -> usize {
        let size = |(name, parameter): &(String, Parameter)| {
            let (width, strings) = match parameter {
                Parameter::Typed(argument) => (argument.type_.row()?.width(), 0),
                Parameter::Rows { characters, .. } => (2 * characters, 0),
                Parameter::Lines => (0, 2 * self.line_units),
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
