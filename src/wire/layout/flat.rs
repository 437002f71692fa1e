//! How the members of a flat ABAP structure lie in a row, and access to them by name.

use std::ops::Range;

use crate::wire::abap::{self, Field, Type};
use crate::wire::text::{padded, trimmed};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Char(usize),
    Numc(usize),
    Bytes(usize),
    Int4,
}

use Kind::{Char, Int4, Numc};

impl Kind {
    /// Size and alignment in bytes, where a character takes `char_bytes`.
    pub fn size(self, char_bytes: usize) -> (usize, usize) {
        match self {
            Char(length) | Numc(length) => (length * char_bytes, char_bytes),
            Self::Bytes(length) => (length, 1),
            Int4 => (4, 4),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Structure {
    pub name: &'static str,
    pub members: &'static [(&'static str, Kind)],
}

impl Structure {
    /// Each member with its bytes in a row, where a character takes `char_bytes`.
    pub fn places(&self, char_bytes: usize) -> impl Iterator<Item = (&'static str, Kind, Range<usize>)> {
        self.members.iter().scan(0usize, move |end, &(name, kind)| {
            let (size, alignment) = kind.size(char_bytes);
            let start = end.next_multiple_of(alignment);
            *end = start + size;
            Some((name, kind, start..*end))
        })
    }

    /// The bytes of a row, with the padding at its end.
    pub fn width(&self, char_bytes: usize) -> usize {
        let alignment = self.members.iter().map(|(_, kind)| kind.size(char_bytes).1).max().unwrap_or(1);
        self.places(char_bytes).last().map_or(0, |(.., place)| place.end.next_multiple_of(alignment))
    }

    pub fn to_type(&self) -> Type {
        let field = |&(name, kind): &(&str, Kind)| {
            let abap_kind = match kind {
                // NUMC travels just like CHAR. If it is declared as CHAR, SAP's SDK leaves its digits alone.
                Char(_) | Numc(_) => abap::Kind::Char,
                Kind::Bytes(_) => abap::Kind::Raw,
                Int4 => abap::Kind::Int4,
            };
            let type_ = Type::scalar(abap_kind, kind.size(2).0, 0)?;
            Ok(Field { name: name.to_owned(), type_, description: String::new() })
        };
        let fields: Result<_, _> = self.members.iter().map(field).collect();
        fields.and_then(|fields| Type::structure(self.name, fields)).expect("a fixed layout is a valid type")
    }

    /// A member's bytes in a Unicode row; none if the row ends before it, as rows of older releases do.
    pub fn bytes<'a>(&self, row: &'a [u8], member: &str) -> &'a [u8] {
        debug_assert!(self.members.iter().any(|(name, _)| *name == member), "{member}");
        let place = self.places(2).find(|(name, ..)| *name == member);
        place.and_then(|(.., place)| row.get(place)).unwrap_or_default()
    }

    pub fn text(&self, row: &[u8], member: &str) -> String {
        trimmed(self.bytes(row, member))
    }

    /// A NUMC member.
    pub fn number(&self, row: &[u8], member: &str) -> Option<usize> {
        self.text(row, member).parse().ok()
    }

    pub fn int(&self, row: &[u8], member: &str) -> Option<i32> {
        Some(i32::from_le_bytes(self.bytes(row, member).try_into().ok()?))
    }

    /// A Unicode row. Members that are not given are initial.
    pub fn row(&self, values: &[(&str, Value<'_>)]) -> Vec<u8> {
        let mut row = vec![0; self.width(2)];
        for (name, kind, place) in self.places(2) {
            let bytes = match (kind, values.iter().find(|(n, _)| *n == name).map(|(_, value)| value)) {
                (Char(length) | Numc(length), Some(Value::Text(text))) => padded(text, length),
                (Char(length) | Numc(length), Some(Value::Number(n))) => {
                    padded(&format!("{n:0length$}"), length)
                }
                (_, Some(Value::Number(n))) => (*n as i32).to_le_bytes().to_vec(),
                (_, Some(Value::Bytes(bytes))) => bytes.to_vec(),
                (Char(length), _) => padded("", length),
                (Numc(length), _) => padded(&"0".repeat(length), length),
                _ => Vec::new(),
            };
            row[place].iter_mut().zip(bytes).for_each(|(to, from)| *to = from);
        }
        row
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Value<'a> {
    Text(&'a str),
    Number(usize),
    Bytes(&'a [u8]),
}
