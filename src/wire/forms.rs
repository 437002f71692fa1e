//! The form in which a typed value travels: as its bytes, as rows, or as XML.

use super::abap::{Direction, Kind, Scalar, Type, Value, View};
use super::{Malformed, Parameters, Table, xml};

/// Alignment pads the end of a structure with fewer bytes than this.
const MAX_END_PADDING: usize = 16;

/// Whether a parameter travels as rows. A table that is no TABLES parameter goes as XML, even if its rows are flat.
pub fn travels_as_rows(direction: Direction, type_: &Type) -> bool {
    direction == Direction::Tables && type_.row().is_some_and(Type::is_flat)
}

/// Fails unless a structure or a row of this many bytes has just the fields of the type. Peers differ in its padding.
pub fn check_width(type_: &Type, width: usize) -> Result<(), Malformed> {
    let least = type_.unpadded_width();
    let alignments = (0..=MAX_END_PADDING.ilog2()).map(|power| 1 << power);
    match width == type_.width() || alignments.into_iter().any(|it| least.next_multiple_of(it) == width) {
        true => Ok(()),
        false => Err(Malformed(format!("it has {width} bytes where its description says {}", type_.width()))),
    }
}

impl Parameters {
    pub fn put(&mut self, name: &str, direction: Direction, value: View<'_>) {
        let content = value.content();
        match value.type_ {
            Type::Table(table) if travels_as_rows(direction, value.type_) => {
                self.tables.push(Table::plain(name, table.row.width(), content.to_vec()));
            }
            Type::Scalar(Scalar { kind: Kind::String, .. }) if !content.is_empty() => {
                self.set(name, [content, &[0]].concat());
            }
            type_ if type_.is_flat() || matches!(type_, Type::Scalar(_)) => self.set(name, content.to_vec()),
            _ => {
                self.deep_positions.push(self.values.len());
                self.deep.push(xml::encode(name, value));
            }
        }
    }

    /// The parameter of this name, in whichever form it came. `None` if it did not.
    pub fn get(&self, name: &str, type_: &Type) -> Result<Option<Value>, Malformed> {
        let value = match (self.value(name), self.table(name), self.xml(name)) {
            (Some(bytes), ..) => from_bytes(bytes, type_),
            (_, Some(table), _) => from_rows(table, type_),
            (.., Some(xml)) => xml::decode(xml, type_),
            _ => return Ok(None),
        };
        value.map(Some).map_err(|cause| Malformed(format!("parameter {name}: {cause}")))
    }
}

fn other_form() -> Malformed {
    Malformed("it has another type than its description says".to_owned())
}

fn from_bytes(bytes: &[u8], type_: &Type) -> Result<Value, Malformed> {
    Value::filled(type_, |slot, heap| {
        match type_ {
            Type::Scalar(Scalar { kind: Kind::String, .. }) => {
                return heap.store(bytes.strip_suffix(&[0]).unwrap_or(bytes).to_vec(), slot);
            }
            Type::Scalar(Scalar { kind: Kind::XString, .. }) => return heap.store(bytes.to_vec(), slot),
            // A parameter of a generic type comes with the length of its value.
            Type::Scalar(scalar @ Scalar { kind: Kind::Char, .. }) if bytes.len().is_multiple_of(2) => {
                return scalar.put_units(super::text::units(bytes), slot);
            }
            Type::Scalar(scalar) if bytes.len() != scalar.width => return Err(scalar.misfit()),
            flat if flat.is_flat() => check_width(type_, bytes.len())?,
            _ => return Err(other_form()),
        }
        slot.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        Ok(())
    })
}

fn from_rows(table: &Table, type_: &Type) -> Result<Value, Malformed> {
    let row = type_.row().filter(|row| row.is_flat() || table.count == 0).ok_or_else(other_form)?;
    Value::filled(type_, |slot, heap| {
        if table.count > 0 {
            check_width(row, table.width)?;
        }
        heap.check_room(table.count.saturating_mul(row.width()))?;
        let (mut rows, kept) = (Vec::new(), table.width.min(row.width()));
        table.blocks(&mut |block| {
            for bytes in block.each() {
                rows.extend_from_slice(&bytes[..kept]);
                rows.resize(rows.len() + row.width() - kept, 0);
            }
        })?;
        heap.store(rows, slot)
    })
}
