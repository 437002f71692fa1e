//! A function's interface, built from the call's own types.
//!
//! Asking SAP would cost seven round trips and two authorizations, and would fill a cache whose destructor is
//! known to abort at exit. This way DATA can also be declared as narrow as the fields in it, and the SDK then
//! drops each row's padding as it arrives.

#![allow(unsafe_code)]

use std::ptr::null_mut;

use super::api::{self, Api, ErrorInfo, FieldDescription, Handle, ParameterDescription, direction, kind};
use crate::transport::{Call, Parameter};
use crate::wire::layout::{Kind, Structure};

/// The bytes of a reference, as which a string or a table stands in a row.
const REFERENCE: usize = 8;

pub struct Description {
    api: &'static Api,
    pub handle: Handle,
    row_types: Vec<Handle>,
}

/// Bytes in a system that is not Unicode, and in one that is.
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
        // NUMC travels as CHAR does, and as CHAR the SDK leaves its digits alone.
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
        let handle = api::created(|report| unsafe { (api.create_description)(name.as_ptr(), report) })?;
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
        // SAFETY: the SDK copies the record, and the row type lives as long as the description.
        api::checked(|report| unsafe { (self.api.add_parameter)(self.handle, &raw const parameter, report) })
    }

    fn row_type(
        &mut self,
        name: &str,
        fields: &[FieldDescription],
        width: Sizes,
    ) -> Result<Handle, Box<ErrorInfo>> {
        let (api, name) = (self.api, api::terminated(name));
        // SAFETY: the name ends with a NUL, and outlives the call.
        let handle = api::created(|report| unsafe { (api.create_type)(name.as_ptr(), report) })?;
        self.row_types.push(handle);
        for field in fields {
            // SAFETY: the handle is alive, and the SDK copies the record.
            api::checked(|report| unsafe { (api.add_field)(handle, field, report) })?;
        }
        // SAFETY: the handle is alive.
        api::checked(|report| unsafe {
            (api.set_type_length)(handle, width[0] as u32, width[1] as u32, report)
        })?;
        Ok(handle)
    }
}

impl Drop for Description {
    fn drop(&mut self) {
        // SAFETY: the one container of this description is gone, each handle is destroyed once, and the row types
        // go after what refers to them. The report may be null.
        unsafe {
            (self.api.destroy_description)(self.handle, null_mut());
            for &row_type in &self.row_types {
                (self.api.destroy_type)(row_type, null_mut());
            }
        }
    }
}
