//! Copies values of any type into and out of the SDK's containers: a call, a structure, or a table's current row.

#![allow(unsafe_code)]

use std::ptr::null_mut;

use super::api::{self, Api, ErrorInfo, Handle, SdkResult, code};
use crate::wire::Malformed;
use crate::wire::abap::{Heap, Kind, Type, View};
use crate::wire::text::{units, units_of_utf8, utf8_of_units};

impl From<Box<ErrorInfo>> for Malformed {
    fn from(error: Box<ErrorInfo>) -> Self {
        Self(format!("SAP's SDK cannot hand it over ({})", api::string(&error.key)))
    }
}

/// Its members are named by their index. The SDK checks each index, and converts between types or fails.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub api: &'a Api,
    pub handle: Handle,
}

impl<'a> Container<'a> {
    /// # Safety
    /// `handle` is a container that lives for `'a`, and that no other thread uses.
    pub unsafe fn new(api: &'a Api, handle: Handle) -> Self {
        Self { api, handle }
    }

    /// A member that is a table or a structure, which lives as long as this container.
    pub fn inner(self, index: usize, is_table: bool) -> SdkResult<Self> {
        let (get, mut handle) = (if is_table { self.api.table } else { self.api.structure }, null_mut());
        // SAFETY: the container is alive.
        api::checked(|error_out| unsafe { get(self.handle, index as u32, &raw mut handle, error_out) })?;
        Ok(Self { handle, ..self })
    }

    pub fn row_count(self) -> SdkResult<u32> {
        let mut count = 0;
        // SAFETY: the container is alive, and the SDK checks that it is a table.
        api::checked(|error_out| unsafe { (self.api.row_count)(self.handle, &raw mut count, error_out) })?;
        Ok(count)
    }

    pub fn set(self, index: usize, value: View<'_>) -> SdkResult {
        let (api, content) = (self.api, value.content());
        let set_units = |set: unsafe extern "system" fn(_, _, _, _, _) -> _, units: Vec<u16>| {
            // SAFETY: the container is alive, and the text has this length.
            api::checked(|error_out| unsafe {
                set(self.handle, index as u32, units.as_ptr(), units.len() as u32, error_out)
            })
        };
        match value.type_ {
            Type::Structure(_) => self.inner(index, false)?.set_row(value),
            Type::Table(_) => {
                let table = self.inner(index, true)?;
                value.rows().try_for_each(|row| {
                    // SAFETY: the table is alive, and so is the row for as long.
                    let handle =
                        api::created(|error_out| unsafe { (api.append_row)(table.handle, error_out) })?;
                    Self { api, handle }.set_row(row)
                })
            }
            Type::Scalar(scalar) if scalar.kind.is_characters() => {
                set_units(api.set_chars, units(content).collect())
            }
            Type::Scalar(scalar) if scalar.kind == Kind::String => {
                set_units(api.set_string, units_of_utf8(content).unwrap_or_default())
            }
            Type::Scalar(scalar) => {
                // A number takes its bytes as they are.
                let set = if scalar.kind == Kind::XString { api.set_xstring } else { api.set_bytes };
                // SAFETY: the container is alive, and the bytes have this length.
                api::checked(|error_out| unsafe {
                    set(self.handle, index as u32, content.as_ptr(), content.len() as u32, error_out)
                })
            }
        }
    }

    fn set_row(self, row: View<'_>) -> SdkResult {
        match row.type_ {
            Type::Structure(_) => {
                row.fields().enumerate().try_for_each(|(index, (_, field))| self.set(index, field))
            }
            _ => self.set(0, row),
        }
    }

    /// The SDK has added the rows of a reply to those that it sent, in each table of the structure `sent` that lies in
    /// no other table. This removes the ones that it sent.
    pub fn remove_sent_rows(self, sent: View<'_>) -> SdkResult {
        sent.fields().enumerate().try_for_each(|(index, (_, field))| match field.type_ {
            Type::Scalar(_) => Ok(()),
            Type::Structure(_) => self.inner(index, false)?.remove_sent_rows(field),
            Type::Table(_) => {
                let table = self.inner(index, true)?.handle;
                // SAFETY: the table is alive, and the SDK checks that it has the row.
                (0..field.rows().len() as u32).rev().try_for_each(|row| unsafe {
                    api::checked(|error_out| (self.api.move_to)(table, row, error_out))?;
                    api::checked(|error_out| (self.api.delete_row)(table, error_out))
                })
            }
        })
    }

    /// Copies a member into `slot`. All members share one `error`, since making one costs more than copying a value.
    pub fn get(
        self,
        index: usize,
        type_: &Type,
        slot: &mut [u8],
        heap: &mut Heap,
        error: &mut ErrorInfo,
    ) -> Result<(), Malformed> {
        match type_ {
            Type::Structure(_) => self.inner(index, false)?.get_row(type_, slot, heap, error),
            Type::Table(table) => {
                let (inner, mut rows) = (self.inner(index, true)?, Vec::new());
                let count = inner.row_count()?;
                heap.check_room(count as usize * table.row.width())?;
                for row in 0..count {
                    inner.move_to(row, error)?;
                    inner.get_row(&table.row, table.row.append_to(&mut rows), heap, error)?;
                }
                heap.store(rows, slot)
            }
            Type::Scalar(scalar) if scalar.kind.is_string() => {
                heap.store(self.string(index, scalar.kind)?, slot)
            }
            Type::Scalar(_) => {
                // SAFETY: the container is alive, and the slot has this length.
                let code = unsafe {
                    (self.api.bytes)(self.handle, index as u32, slot.as_mut_ptr(), slot.len() as u32, error)
                };
                succeeded(code, error)
            }
        }
    }

    /// Makes a row of this table the current one.
    pub fn move_to(self, row: u32, error: &mut ErrorInfo) -> Result<(), Malformed> {
        // SAFETY: the container is alive, and the SDK checks that it is a table with this row.
        let code = unsafe { (self.api.move_to)(self.handle, row, error) };
        succeeded(code, error)
    }

    pub fn get_row(
        self,
        row: &Type,
        slot: &mut [u8],
        heap: &mut Heap,
        error: &mut ErrorInfo,
    ) -> Result<(), Malformed> {
        let Type::Structure(structure) = row else { return self.get(0, row, slot, heap, error) };
        structure.places().enumerate().try_for_each(|(index, (field, offset))| {
            self.get(index, &field.type_, &mut slot[offset..][..field.type_.width()], heap, error)
        })
    }

    fn string(self, index: usize, kind: Kind) -> SdkResult<Vec<u8>> {
        let (api, handle, index, mut length) = (self.api, self.handle, index as u32, 0);
        // SAFETY: the container is alive.
        api::checked(|error_out| unsafe { (api.string_length)(handle, index, &raw mut length, error_out) })?;
        let (mut bytes, room) = (Vec::new(), length + 1);
        if kind == Kind::XString {
            bytes.resize(room as usize, 0);
            // SAFETY: the container is alive, and the buffer has this length.
            api::checked(|error_out| unsafe {
                (api.xstring)(handle, index, bytes.as_mut_ptr(), room, &raw mut length, error_out)
            })?;
            bytes.truncate(length as usize);
        } else {
            let mut text = vec![0; room as usize];
            // SAFETY: the container is alive, and the buffer has this length.
            api::checked(|error_out| unsafe {
                (api.string)(handle, index, text.as_mut_ptr(), room, &raw mut length, error_out)
            })?;
            text.truncate(length as usize);
            utf8_of_units(&text, &mut bytes);
        }
        Ok(bytes)
    }
}

fn succeeded(code: u32, error: &ErrorInfo) -> Result<(), Malformed> {
    if code == code::OK { Ok(()) } else { Err(Box::new(error.clone()).into()) }
}
