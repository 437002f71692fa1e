//! Describes a function with RFC_GET_FUNCTION_INTERFACE, and each of its types with DDIF_FIELDINFO_GET.

use std::collections::HashMap;

use super::parameters::{self, check_depth, is_composite, unusable};
use crate::dictionary::Caller;
use crate::transport::{Call, Failure};
use crate::wire::abap::{Field, Interface, Placement, Type};
use crate::wire::layout::{DFIES, RFC_FUNINT, X030L};

/// The offsets on a system that `is_single_byte` take a second call for each type.
pub fn describe_by_field_info(
    caller: Caller<'_>,
    name: &str,
    is_single_byte: bool,
) -> Result<Interface, Failure> {
    let call = Call::new("RFC_GET_FUNCTION_INTERFACE")
        .text("FUNCNAME", 30, name)
        .text("NONE_UNICODE_LENGTH", 1, "X")
        .table_out("PARAMS", &RFC_FUNINT);
    let rows = caller(&call)?.rows("PARAMS")?;
    let mut types = Types { caller, is_single_byte, built: HashMap::new() };
    parameters::interface(name, &rows, (&RFC_FUNINT, 1), |table, path| {
        parameters::inner_type(types.named(table, 0)?, table, path)
    })
}

struct Types<'a> {
    caller: Caller<'a>,
    is_single_byte: bool,
    built: HashMap<String, Type>,
}

/// What one call says of a type.
struct FieldInfo {
    class: String,
    /// The type itself, or the row of a table type, if that has no fields.
    own: Vec<u8>,
    /// The fields of a structure, or of a table type's row. Those of a substructure may follow it.
    fields: Vec<Vec<u8>>,
    header: Vec<u8>,
}

impl FieldInfo {
    fn width(&self) -> usize {
        X030L.bytes(&self.header, "TABLEN").try_into().map_or(0, u32::from_be_bytes) as usize
    }
}

/// A field as SAP lists it.
struct Listed<'a> {
    row: &'a [u8],
    /// Its name, after those of the substructures that it is in.
    path: Vec<String>,
    /// From the start of the outermost structure: for one byte in a character, and for two.
    offsets: [usize; 2],
}

impl Types<'_> {
    fn ask(&self, name: &str, character_bytes: u8) -> Result<FieldInfo, Failure> {
        let call = Call::new("DDIF_FIELDINFO_GET")
            .text_out("DDOBJTYPE", 8)
            .structure_out("DFIES_WA", &DFIES)
            .structure_out("X030L_WA", &X030L)
            .text("ALL_TYPES", 1, "X")
            .text("TABNAME", 30, name)
            .byte("UCLEN", character_bytes)
            .table_out("DFIES_TAB", &DFIES);
        let results = (self.caller)(&call).map_err(|failure| match failure {
            Failure::Fault(fault) if fault.key == "NOT_FOUND" => {
                unusable(format_args!("SAP does not describe the type {name}"))
            }
            failure => failure,
        })?;
        Ok(FieldInfo {
            class: results.text("DDOBJTYPE")?,
            own: results.bytes("DFIES_WA")?,
            fields: results.rows("DFIES_TAB")?,
            header: results.bytes("X030L_WA")?,
        })
    }

    fn named(&mut self, name: &str, depth: usize) -> Result<Type, Failure> {
        if let Some(type_) = self.built.get(name) {
            return Ok(type_.clone());
        }
        check_depth(name, depth)?;
        let info = self.ask(name, 2)?;
        let is_table = info.class == "TTYP";
        let content = match info.fields.first().map(|row| DFIES.text(row, "FIELDNAME")) {
            None => self.of_row(name, &info.own, depth)?,
            Some(field) if field.is_empty() => self.of_row(name, &info.fields[0], depth)?,
            Some(_) => {
                let narrow = self.is_single_byte.then(|| self.ask(name, 1)).transpose()?;
                let narrow = narrow.as_ref().unwrap_or(&info);
                let row_name =
                    Some(X030L.text(&info.header, "REFNAME")).filter(|it| is_table && !it.is_empty());
                let widths = [narrow.width(), info.width()];
                self.structure(
                    row_name.as_deref().unwrap_or(name),
                    &listed(narrow, &info),
                    0,
                    [0; 2],
                    Some(widths),
                    depth,
                )?
            }
        };
        let type_ = if is_table { Type::table(name, content).map_err(unusable)? } else { content };
        Ok(self.built.entry(name.to_owned()).or_insert(type_).clone())
    }

    fn of_row(&mut self, name: &str, row: &[u8], depth: usize) -> Result<Type, Failure> {
        let (datatype, letter) = (DFIES.text(row, "DATATYPE"), DFIES.text(row, "INTTYPE"));
        if is_composite(&letter) || matches!(&*datatype, "STRU" | "TTYP") {
            return self.named(&DFIES.text(row, "ROLLNAME"), depth + 1);
        }
        let number = |member| DFIES.number(row, member).unwrap_or(0);
        parameters::scalar(name, (&datatype, &letter), (number("INTLEN"), 2), number("DECIMALS"))
    }

    /// Builds a structure from the fields whose paths share their first `level` names. A substructure that has no
    /// row of its own, and so no `widths`, ends with its last field.
    fn structure(
        &mut self,
        name: &str,
        listed: &[Listed<'_>],
        level: usize,
        starts: [usize; 2],
        widths: Option<[usize; 2]>,
        depth: usize,
    ) -> Result<Type, Failure> {
        check_depth(name, depth)?;
        let (mut fields, mut placements) = (Vec::new(), <[Placement; 2]>::default());
        for group in listed.chunk_by(|a, b| a.path[level] == b.path[level]) {
            let (first, name) = (&group[0], group[0].path[level].clone());
            let (type_, description) = match group.iter().find(|it| it.path.len() == level + 1) {
                Some(own) => (self.of_row(&name, own.row, depth)?, DFIES.text(own.row, "FIELDTEXT")),
                None => {
                    (self.structure(&name, group, level + 1, first.offsets, None, depth + 1)?, String::new())
                }
            };
            for (index, placement) in placements.iter_mut().enumerate() {
                let offset = first.offsets[index].saturating_sub(starts[index]);
                placement.offsets.push(offset);
                placement.width = widths.map_or(offset + type_.width_for(index + 1), |widths| widths[index]);
            }
            fields.push(Field { name, type_, description });
        }
        let [narrow, unicode] = placements;
        Type::placed_structure(name, fields, [self.is_single_byte.then_some(narrow), Some(unicode)])
            .map_err(unusable)
    }
}

fn listed<'a>(narrow: &FieldInfo, unicode: &'a FieldInfo) -> Vec<Listed<'a>> {
    let one = |(narrow, row): (&Vec<u8>, &'a Vec<u8>)| {
        let path = Some(DFIES.text(row, "LFIELDNAME")).filter(|path| !path.is_empty());
        let path = path.unwrap_or_else(|| DFIES.text(row, "FIELDNAME"));
        let offsets = [narrow, row].map(|row| DFIES.number(row, "OFFSET").unwrap_or(0));
        Listed { row, path: path.split('-').map(str::to_owned).collect(), offsets }
    };
    // A name such as `.INCLUDE` only announces the fields that follow it.
    narrow
        .fields
        .iter()
        .zip(&unicode.fields)
        .map(one)
        .filter(|it| !it.path.iter().any(|name| name.starts_with('.')))
        .collect()
}
