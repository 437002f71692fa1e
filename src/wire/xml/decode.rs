//! Reads a value of any type. The type leads the way, so the XML cannot nest deeper than the type does.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use memchr::memchr;

use super::escape::{parameter_name, unescape};
use crate::wire::Malformed;
use crate::wire::abap::{Heap, Kind, Scalar, Type, Value};
use crate::wire::text::units_of_utf8;

/// Reads the XML from `<NAME>` to `</NAME>`. A field that it lacks is initial, and one that the type lacks is an error.
pub fn decode(xml: &[u8], type_: &Type) -> Result<Value, Malformed> {
    let mut reader = Reader { rest: xml, unstored: 0 };
    let value = Value::filled(type_, |slot, heap| {
        let start = reader.start()?.ok_or_else(broken)?;
        reader.content(start, type_, slot, heap)
    })?;
    if reader.rest.trim_ascii().is_empty() { Ok(value) } else { Err(broken()) }
}

/// The bytes themselves stay out of the message: they are the user's data.
fn broken() -> Malformed {
    Malformed("its XML is broken".to_owned())
}

struct Reader<'a> {
    rest: &'a [u8],
    /// The bytes in the rows of the tables that are open, which are not yet in the heap.
    unstored: usize,
}

#[derive(Clone, Copy)]
struct Start<'a> {
    name: &'a [u8],
    is_empty: bool,
}

impl<'a> Reader<'a> {
    /// Takes the start of the next element. `None` if the end of the enclosing one comes first.
    fn start(&mut self) -> Result<Option<Start<'a>>, Malformed> {
        self.rest = self.rest.trim_ascii_start();
        if self.rest.starts_with(b"</") {
            return Ok(None);
        }
        let inside = self.rest.strip_prefix(b"<").ok_or_else(broken)?;
        let (tag, rest) = inside.split_at(memchr(b'>', inside).ok_or_else(broken)?);
        self.rest = &rest[1..];
        let name = tag.split(|byte| b"/ ".contains(byte)).next().unwrap_or_default();
        Ok(Some(Start { name, is_empty: tag.ends_with(b"/") }))
    }

    /// Takes the rest of an element, and writes it over the initial value in `slot`.
    fn content(
        &mut self,
        start: Start<'_>,
        type_: &Type,
        slot: &mut [u8],
        heap: &mut Heap,
    ) -> Result<(), Malformed> {
        if start.is_empty {
            return Ok(());
        }
        match type_ {
            Type::Scalar(scalar) => {
                let (text, rest) = self.rest.split_at(memchr(b'<', self.rest).ok_or_else(broken)?);
                self.rest = rest;
                write_scalar(*scalar, text.to_vec(), slot, heap)?;
            }
            Type::Structure(structure) => {
                while let Some(start) = self.start()? {
                    let name = parameter_name(&String::from_utf8_lossy(start.name));
                    let unknown =
                        || Malformed(format!("it has a field {name:.30}, which its description lacks"));
                    let (field, slot) = structure.slot_of(&name, slot).ok_or_else(unknown)?;
                    self.content(start, &field.type_, slot, heap)?;
                }
            }
            Type::Table(table) => {
                let mut rows = Vec::new();
                while let Some(start) = self.start()? {
                    if start.name != b"item" {
                        return Err(broken());
                    }
                    self.unstored += table.row.width();
                    heap.check_room(self.unstored)?;
                    self.content(start, &table.row, table.row.append_to(&mut rows), heap)?;
                }
                self.unstored -= rows.len();
                heap.store(rows, slot)?;
            }
        }
        let end =
            self.rest.strip_prefix(b"</").and_then(|rest| rest.strip_prefix(start.name)?.strip_prefix(b">"));
        self.rest = end.ok_or_else(broken)?;
        Ok(())
    }
}

fn write_scalar(
    scalar: Scalar,
    mut text: Vec<u8>,
    slot: &mut [u8],
    heap: &mut Heap,
) -> Result<(), Malformed> {
    let length = unescape(&mut text).ok_or_else(broken)?;
    text.truncate(length);
    match scalar.kind {
        _ if text.is_empty() => Ok(()),
        Kind::String => heap.store(text, slot),
        Kind::Raw | Kind::XString => {
            text.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'=');
            scalar.put_bytes(&BASE64_STANDARD_NO_PAD.decode(text).map_err(|_| scalar.misfit())?, slot, heap)
        }
        kind if kind.is_characters() => {
            let units = units_of_utf8(&text).ok_or_else(|| scalar.misfit())?;
            let separators: &[usize] = match (kind, units.len()) {
                (Kind::Date, 9 | 10) => &[4, 7],
                (Kind::Time, 7 | 8) => &[2, 5],
                _ => &[],
            };
            let kept = units.iter().enumerate().filter(|(index, _)| !separators.contains(index));
            scalar.put_units(kept.map(|(_, &unit)| unit), slot)
        }
        _ => scalar.parse(str::from_utf8(text.trim_ascii()).map_err(|_| scalar.misfit())?, slot, heap),
    }
}
