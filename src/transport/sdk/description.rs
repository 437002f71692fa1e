//! Describes a function's interface to the SDK, from the types in the call itself.
//!
//! Asking SAP for the description would cost seven round trips and two authorizations, and would fill an SDK cache
//! whose destructor is known to abort at exit. Our own description can also declare DATA as narrow as the fields in
//! it, so that the SDK drops each row's padding as it arrives.

#![allow(unsafe_code)]

use std::ptr::null_mut;

use super::api::{self, Api, ErrorInfo, FieldDescription, Handle, ParameterDescription, direction, kind};
use crate::transport::{Call, Parameter};
use crate::wire::layout::{Kind, Structure};

/// The size of a reference. A string or a table takes this many bytes in a row.
const REFERENCE: usize = 8;

/// The SDK's description of one call's parameters, and of their row types. Making it needs no call to SAP.
pub struct Description {
    api: &'static Api,
    pub handle: Handle,
    row_types: Vec<Handle>,
}

/// A length or offset in bytes. The SDK wants two of each: first for a non-Unicode system, then for a Unicode one.
type Sizes = [usize; 2];

fn characters(count: usize) -> Sizes {
    [count, 2 * count]
}

fn field(name: &str, kind: u32, offset: Sizes, length: Sizes) -> FieldDescription {
    FieldDescription {
        name: api::inline_name(name),
        kind,
        narrow_length: length[0] as u32,
        narrow_offset: offset[0] as u32,
        unicode_length: length[1] as u32,
        unicode_offset: offset[1] as u32,
        ..FieldDescription::default()
    }
}

fn fields(layout: &Structure) -> Vec<FieldDescription> {
    let places = layout.places(1).zip(layout.places(2));
    let describe = |((name, member, narrow), (_, _, unicode)): (
        (_, _, std::ops::Range<_>),
        (_, _, std::ops::Range<_>),
    )| {
        // NUMC is sent just like CHAR. If it is declared as CHAR, the SDK leaves its digits alone.
        let kind = match member {
            Kind::Char(_) | Kind::Numc(_) => kind::CHAR,
            Kind::Bytes(_) => kind::BYTE,
            Kind::Int4 => kind::INT,
        };
        field(name, kind, [narrow.start, unicode.start], [narrow.len(), unicode.len()])
    };
    places.map(describe).collect()
}

impl Description {
    pub fn new(api: &'static Api, call: &Call) -> Result<Self, Box<ErrorInfo>> {
        let name = api::terminated(&call.function);
        // SAFETY: the name ends with a NUL, and outlives the call.
        let handle = api::created(|error_out| unsafe { (api.create_description)(name.as_ptr(), error_out) })?;
        let mut description = Self { api, handle, row_types: Vec::new() };
        call.parameters.iter().try_for_each(|(name, parameter)| description.add(name, parameter))?;
        Ok(description)
    }

    fn add(&mut self, name: &str, parameter: &Parameter) -> Result<(), Box<ErrorInfo>> {
        let (kind, direction, length) = match *parameter {
            Parameter::Text { width, .. } => (kind::CHAR, direction::IMPORT, characters(width)),
            Parameter::Int(_) => (kind::INT, direction::IMPORT, [4; 2]),
            Parameter::TextOut { width } => (kind::CHAR, direction::EXPORT, characters(width)),
            Parameter::Table { layout, .. } => {
                (kind::TABLE, direction::TABLES, [layout.width(1), layout.width(2)])
            }
            Parameter::Rows { characters: count, .. } => {
                (kind::TABLE, direction::TABLES, characters(count.max(1)))
            }
            Parameter::Lines => (kind::TABLE, direction::EXPORT, [REFERENCE; 2]),
        };
        let row_type = match parameter {
            Parameter::Table { layout, .. } => self.row_type(layout.name, &fields(layout), length)?,
            Parameter::Rows { .. } => {
                self.row_type(name, &[field("WA", kind::CHAR, [0; 2], length)], length)?
            }
            Parameter::Lines => {
                self.row_type(name, &[field("LINE", kind::STRING, [0; 2], length)], length)?
            }
            _ => null_mut(),
        };
        let parameter = ParameterDescription {
            name: api::inline_name(name),
            kind,
            direction,
            narrow_length: length[0] as u32,
            unicode_length: length[1] as u32,
            decimals: 0,
            row_type,
            default: [0; _],
            text: [0; _],
            optional: 0,
            extension: null_mut(),
        };
        // SAFETY: the SDK copies the struct, and the row type lives as long as the description.
        api::checked(|error_out| unsafe {
            (self.api.add_parameter)(self.handle, &raw const parameter, error_out)
        })
    }

    fn row_type(
        &mut self,
        name: &str,
        fields: &[FieldDescription],
        width: Sizes,
    ) -> Result<Handle, Box<ErrorInfo>> {
        let (api, name) = (self.api, api::terminated(name));
        // SAFETY: the name ends with a NUL, and outlives the call.
        let handle = api::created(|error_out| unsafe { (api.create_type)(name.as_ptr(), error_out) })?;
        self.row_types.push(handle);
        for field in fields {
            // SAFETY: the handle is alive, and the SDK copies the struct.
            api::checked(|error_out| unsafe { (api.add_field)(handle, field, error_out) })?;
        }
        // SAFETY: the handle is alive.
        api::checked(|error_out| unsafe {
            (api.set_type_length)(handle, width[0] as u32, width[1] as u32, error_out)
        })?;
        Ok(handle)
    }
}

impl Drop for Description {
    fn drop(&mut self) {
        // SAFETY: the one container of this description is gone, each handle is destroyed once, and the row types
        // go after what refers to them. The error pointer may be null.
        unsafe {
            (self.api.destroy_description)(self.handle, null_mut());
            for &row_type in &self.row_types {
                (self.api.destroy_type)(row_type, null_mut());
            }
        }
    }
}
