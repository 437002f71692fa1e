//! A value of any type, and a borrowed view for walking through it.

use super::types::REFERENCE;
use super::{Field, Kind, Scalar, Type, packed};
use crate::wire::Malformed;

/// The most bytes in one parameter, with all its strings and tables.
pub const MAX_VALUE_BYTES: usize = 2 << 30;

/// The contents of a value's strings and tables: UTF-8, bytes, or rows end to end. A reference is the number of a
/// content, from 1, and 0 is an empty one.
#[derive(Debug, Clone, Default)]
pub struct Heap {
    contents: Vec<Vec<u8>>,
    bytes: usize,
}

impl Heap {
    /// Stores `content`, and writes its reference into `slot`.
    pub fn store(&mut self, content: Vec<u8>, slot: &mut [u8]) -> Result<(), Malformed> {
        self.check_room(content.len())?;
        let number = if content.is_empty() { 0 } else { self.contents.len() + 1 };
        self.bytes += content.len();
        self.contents.extend(Some(content).filter(|content| !content.is_empty()));
        slot.copy_from_slice(&(number as u64).to_le_bytes());
        Ok(())
    }

    /// Fails if this many more bytes would exceed the limit.
    pub fn check_room(&self, bytes: usize) -> Result<(), Malformed> {
        match self.bytes.saturating_add(bytes) <= MAX_VALUE_BYTES {
            true => Ok(()),
            false => {
                Err(Malformed(format!("a parameter exceeds the limit of {} GiB", MAX_VALUE_BYTES >> 30)))
            }
        }
    }
}

#[derive(Debug, Clone)]
pub struct Value {
    type_: Type,
    bytes: Vec<u8>,
    heap: Heap,
}

impl Value {
    pub fn initial(type_: &Type) -> Self {
        let mut bytes = Vec::new();
        type_.append_to(&mut bytes);
        Self { type_: type_.clone(), bytes, heap: Heap::default() }
    }

    /// An initial value, after `fill` has written to its bytes and its heap.
    pub fn filled<E>(
        type_: &Type,
        fill: impl FnOnce(&mut [u8], &mut Heap) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut value = Self::initial(type_);
        fill(&mut value.bytes, &mut value.heap).map(|()| value)
    }

    pub fn view(&self) -> View<'_> {
        View { type_: &self.type_, bytes: &self.bytes, heap: &self.heap.contents }
    }

    /// The memory that it takes.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.heap.bytes
    }
}

/// A value, or a field or a row of one.
#[derive(Debug, Clone, Copy)]
pub struct View<'a> {
    pub type_: &'a Type,
    /// Exactly the type's width.
    pub bytes: &'a [u8],
    heap: &'a [Vec<u8>],
}

impl<'a> View<'a> {
    /// A view of a flat value.
    pub fn flat(type_: &'a Type, bytes: &'a [u8]) -> Self {
        Self { type_, bytes: &bytes[..type_.width()], heap: &[] }
    }

    /// What a string or a table refers to, or else the bytes themselves.
    #[inline]
    pub fn content(self) -> &'a [u8] {
        match self.type_ {
            Type::Table(_) | Type::Scalar(Scalar { kind: Kind::String | Kind::XString, .. }) => {
                let number = <[u8; REFERENCE]>::try_from(self.bytes).map_or(0, u64::from_le_bytes) as usize;
                self.heap.get(number.wrapping_sub(1)).map_or(&[], Vec::as_slice)
            }
            _ => self.bytes,
        }
    }

    /// The rows of a table. Any other value has none.
    pub fn rows(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let (type_, content) = self.type_.row().map_or((self.type_, &[][..]), |row| (row, self.content()));
        content.chunks_exact(type_.width()).map(move |bytes| Self { type_, bytes, ..self })
    }

    /// The fields of a structure. Any other value has none.
    #[inline]
    pub fn fields(self) -> impl ExactSizeIterator<Item = (&'a Field, Self)> {
        (0..self.type_.fields().len()).map(move |index| (&self.type_.fields()[index], self.field_at(index)))
    }

    /// Panics unless this is a structure with such a field.
    #[inline]
    pub fn field_at(self, index: usize) -> Self {
        let Type::Structure(structure) = self.type_ else { unreachable!("only a structure has fields") };
        let (type_, offset) = (&structure.fields[index].type_, structure.placement(2).offsets[index]);
        Self { type_, bytes: &self.bytes[offset..][..type_.width()], ..self }
    }

    pub fn field(self, name: &str) -> Option<Self> {
        Some(self.field_at(self.type_.fields().iter().position(|field| field.name == name)?))
    }

    /// A scalar in ABAP's plain notation, without padding. `None` for bytes, and for a number that is not valid.
    pub fn text(self) -> Option<String> {
        let Type::Scalar(scalar) = self.type_ else { return None };
        scalar.format(self.content())
    }

    /// The text of a field, or an empty one if there is none.
    pub fn text_of(self, field: &str) -> String {
        self.field(field).and_then(Self::text).unwrap_or_default()
    }

    /// The value of an integer or a UTCLONG, or the digits of a packed number.
    #[inline]
    pub fn digits(self) -> Option<i128> {
        match self.type_ {
            Type::Scalar(Scalar { kind: Kind::Packed, .. }) => packed::decode(self.bytes),
            Type::Scalar(scalar) => scalar.integer(self.bytes).map(i128::from),
            _ => None,
        }
    }

    /// Writes a copy into `slot` and `heap`, which belong to another value.
    pub fn copy_to(self, slot: &mut [u8], heap: &mut Heap) -> Result<(), Malformed> {
        match self.type_ {
            flat if flat.is_flat() => slot.copy_from_slice(self.bytes),
            Type::Scalar(_) => heap.store(self.content().to_vec(), slot)?,
            Type::Structure(structure) => {
                for ((_, field), (_, offset)) in self.fields().zip(structure.places()) {
                    field.copy_to(&mut slot[offset..][..field.bytes.len()], heap)?;
                }
            }
            Type::Table(table) => {
                let mut rows = Vec::new();
                self.rows().try_for_each(|row| row.copy_to(table.row.append_to(&mut rows), heap))?;
                heap.store(rows, slot)?;
            }
        }
        Ok(())
    }
}
