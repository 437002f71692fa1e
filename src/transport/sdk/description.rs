//! Describes a function's interface to the SDK, from the types in the call itself.
//!
//! Asking SAP for the description would cost seven round trips and two authorizations, and would fill an SDK cache
//! whose destructor is known to abort at exit. Our own description can also declare DATA as narrow as the fields in
//! it, so that the SDK drops each row's padding as it arrives.

#![allow(unsafe_code)]

use std::ptr::null_mut;

use super::api::{self, Api, FieldDescription, Handle, ParameterDescription, SdkResult, direction, kind};
use crate::transport::{Call, Parameter};
use crate::wire::abap::{Direction, Kind, Scalar, Type};

/// The SDK's description of one call's parameters, and of their row types. Making it needs no call to SAP.
pub struct Description {
    api: &'static Api,
    pub handle: Handle,
    row_types: Vec<Handle>,
}

/// Several kinds are declared as another that travels alike, so that the SDK passes their values on unchecked.
fn kind_of(type_: &Type) -> u32 {
    match type_ {
        Type::Structure(_) => kind::STRUCTURE,
        Type::Table(_) => kind::TABLE,
        Type::Scalar(scalar) => match scalar.kind {
            Kind::Char | Kind::Numc => kind::CHAR,
            Kind::Date => kind::DATE,
            Kind::Time => kind::TIME,
            Kind::Raw => kind::BYTE,
            Kind::Packed => kind::BCD,
            Kind::Int1 => kind::INT1,
            Kind::Int2 => kind::INT2,
            Kind::Int4 => kind::INT,
            Kind::Int8 | Kind::UtcLong => kind::INT8,
            Kind::Float => kind::FLOAT,
            Kind::DecFloat16 => kind::DECF16,
            Kind::DecFloat34 => kind::DECF34,
            Kind::String => kind::STRING,
            Kind::XString => kind::XSTRING,
        },
    }
}

impl Description {
    /// The index of each parameter is its position in the call.
    pub fn new(api: &'static Api, call: &Call) -> SdkResult<Self> {
        let name = api::terminated(&call.function);
        // SAFETY: the name ends with a NUL, and outlives the call.
        let handle = api::created(|error_out| unsafe { (api.create_description)(name.as_ptr(), error_out) })?;
        let mut description = Self { api, handle, row_types: Vec::new() };
        call.parameters.iter().try_for_each(|(name, parameter)| description.add(name, parameter))?;
        Ok(description)
    }

    fn add(&mut self, name: &str, parameter: &Parameter) -> SdkResult {
        let (direction, field) = match parameter {
            Parameter::Typed(argument) => (argument.direction, self.field(name, &argument.type_, [0; 2])?),
            Parameter::Rows { characters, .. } => {
                (Direction::Tables, self.table_of_one_field(name, "WA", Kind::Char, 2 * characters.max(&1))?)
            }
            Parameter::Lines => (Direction::Export, self.table_of_one_field(name, "LINE", Kind::String, 8)?),
        };
        let parameter = ParameterDescription {
            name: field.name,
            kind: field.kind,
            direction: match direction {
                Direction::Import => direction::IMPORT,
                Direction::Export => direction::EXPORT,
                Direction::Changing => direction::CHANGING,
                Direction::Tables => direction::TABLES,
            },
            narrow_length: field.narrow_length,
            unicode_length: field.unicode_length,
            decimals: field.decimals,
            row_type: field.row_type,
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

    /// The SDK wants two of each length and offset: first for a non-Unicode system, then for a Unicode one.
    fn field(&mut self, name: &str, type_: &Type, offsets: [usize; 2]) -> SdkResult<FieldDescription> {
        let (decimals, row_type) = match type_ {
            Type::Scalar(scalar) => (scalar.decimals, null_mut()),
            Type::Structure(_) => (0, self.row_type(type_, "")?),
            Type::Table(table) => (0, self.row_type(&table.row, "")?),
        };
        Ok(FieldDescription {
            name: api::inline_name(name),
            kind: kind_of(type_),
            narrow_length: type_.width_for(1) as u32,
            narrow_offset: offsets[0] as u32,
            unicode_length: type_.width() as u32,
            unicode_offset: offsets[1] as u32,
            decimals: decimals as u32,
            row_type,
            extension: null_mut(),
        })
    }

    fn table_of_one_field(
        &mut self,
        name: &str,
        field: &str,
        kind: Kind,
        width: usize,
    ) -> SdkResult<FieldDescription> {
        let row = Type::Scalar(Scalar { kind, width, decimals: 0 });
        let row_type = self.row_type(&row, field)?;
        Ok(FieldDescription { kind: kind::TABLE, row_type, ..self.field(name, &row, [0; 2])? })
    }

    /// To the SDK, a row that is no structure is one with a single field, which is called `only_field`.
    fn row_type(&mut self, row: &Type, only_field: &str) -> SdkResult<Handle> {
        let (name, fields) = match row {
            Type::Structure(structure) => {
                let places = structure.places().zip(&structure.placement(1).offsets);
                let fields =
                    places.map(|((it, unicode), &narrow)| self.field(&it.name, &it.type_, [narrow, unicode]));
                (structure.name.as_str(), fields.collect::<SdkResult<_>>()?)
            }
            _ => ("ROW", vec![self.field(only_field, row, [0; 2])?]),
        };
        let (api, name) = (self.api, api::inline_name(name));
        // SAFETY: the name ends with a NUL, and outlives the call.
        let handle = api::created(|error_out| unsafe { (api.create_type)(name.as_ptr(), error_out) })?;
        self.row_types.push(handle);
        for field in &fields {
            // SAFETY: the handle is alive, and the SDK copies the struct.
            api::checked(|error_out| unsafe { (api.add_field)(handle, field, error_out) })?;
        }
        // SAFETY: the handle is alive.
        api::checked(|error_out| unsafe {
            (api.set_type_length)(handle, row.width_for(1) as u32, row.width() as u32, error_out)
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
            for &row_type in self.row_types.iter().rev() {
                (self.api.destroy_type)(row_type, null_mut());
            }
        }
    }
}
