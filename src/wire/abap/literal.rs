//! Values as erpl's own code writes them down, by the names of their fields.

use super::{Heap, Kind, Scalar, Type, Value, View};
use crate::wire::Malformed;

#[derive(Debug, Clone)]
pub enum Literal<'a> {
    /// Any scalar but bytes, in ABAP's plain notation.
    Text(String),
    Bytes(Vec<u8>),
    /// A field that is left out is initial.
    Fields(Vec<(&'a str, Self)>),
    Rows(Vec<Self>),
    /// A value of the very same type.
    Copy(View<'a>),
}

impl<'a> Literal<'a> {
    pub fn text(value: impl ToString) -> Self {
        Self::Text(value.to_string())
    }

    /// A structure whose given fields are all texts.
    pub fn texts<T: ToString>(fields: impl IntoIterator<Item = (&'a str, T)>) -> Self {
        Self::Fields(fields.into_iter().map(|(name, value)| (name, Self::text(value))).collect())
    }

    /// Fails if the type has no such field, or no room for a value.
    pub fn to_value(&self, type_: &Type) -> Result<Value, Malformed> {
        Value::filled(type_, |slot, heap| self.write(type_, slot, heap))
    }

    fn write(&self, type_: &Type, slot: &mut [u8], heap: &mut Heap) -> Result<(), Malformed> {
        match (self, type_) {
            (Self::Text(text), Type::Scalar(scalar)) => scalar.parse(text, slot, heap),
            (Self::Bytes(bytes), Type::Scalar(scalar @ Scalar { kind: Kind::Raw | Kind::XString, .. })) => {
                scalar.put_bytes(bytes, slot, heap)
            }
            (Self::Fields(fields), Type::Structure(structure)) => {
                fields.iter().try_for_each(|(name, value)| {
                    let lacking = || Malformed(format!("{} has no field {name}", structure.name));
                    let (field, slot) = structure.slot_of(name, slot).ok_or_else(lacking)?;
                    value.write(&field.type_, slot, heap)
                })
            }
            (Self::Rows(literals), Type::Table(table)) => {
                let mut rows = Vec::new();
                literals
                    .iter()
                    .try_for_each(|row| row.write(&table.row, table.row.append_to(&mut rows), heap))?;
                heap.store(rows, slot)
            }
            (Self::Copy(view), _) if view.type_ == type_ => view.copy_to(slot, heap),
            _ => Err(Malformed("a parameter has another type than expected".to_owned())),
        }
    }
}
