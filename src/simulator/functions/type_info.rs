//! DDIF_FIELDINFO_GET for the structures and table types in the functions' interfaces.

use super::context::Outcome;
use super::interface::component_type;
use super::tables::table_of;
use super::typed::illegal_type;
use crate::simulator::types::{codes, collect_named, decimals, name_of, standard};
use crate::wire::Parameters;
use crate::wire::abap::{Kind, Literal, Type, Value, View};
use crate::wire::layout::Value::{Bytes, Number, Text};
use crate::wire::layout::{DFIES, X030L};

pub struct TypeInfo<'a> {
    pub name: &'a str,
    pub character_bytes: usize,
    /// As a live system has been reported to answer: a flat substructure shows only its fields, and integers have the
    /// letter of bytes.
    pub is_bare: bool,
}

impl TypeInfo<'_> {
    pub fn results(&self, type_: &Type) -> Parameters {
        let (line, mut rows) = (type_.row().unwrap_or(type_), self.rows(type_));
        let header = X030L.row(&[
            ("TABNAME", Text(self.name)),
            ("FLDCNT", Bytes(&(rows.len() as u16).to_be_bytes())),
            ("TABLEN", Bytes(&(line.width_for(self.character_bytes) as u32).to_be_bytes())),
            ("TABTYPE", Text(if type_.row().is_some() { "L" } else { "J" })),
            ("REFNAME", Text(&type_.row().map(name_of).unwrap_or_default())),
            ("UNICODELG", Number(self.character_bytes)),
        ]);
        let own = if line.fields().is_empty() { rows.remove(0) } else { DFIES.row(&[]) };
        let mut results =
            Parameters { tables: vec![table_of("DFIES_TAB", &DFIES, rows)], ..Parameters::default() };
        results.set_text("DDOBJTYPE", if type_.row().is_some() { "TTYP" } else { "INTTAB" }, 8);
        results.set("DFIES_WA", own);
        results.set("X030L_WA", header);
        results
    }

    /// LINES_DESCR: the rows of each table type inside `type_`. SAP's SDK describes no nested table without it.
    pub fn nested_tables(&self, type_: &Type) -> Outcome<Value> {
        let (mut found, list) = (Vec::new(), standard("DDTYPELIST").expect("it is a standard type"));
        collect_named(type_, &mut found);
        let tables = found.iter().skip(1).filter(|it| it.row().is_some());
        let tables =
            Vec::from_iter(tables.map(|it| (name_of(it), TypeInfo { name: &name_of(it), ..*self }.rows(it))));
        let dfies = standard(DFIES.name).expect("it is a standard type");
        let entries = tables.iter().map(|(name, rows)| {
            let fields =
                Literal::Rows(rows.iter().map(|row| Literal::Copy(View::flat(&dfies, row))).collect());
            Literal::Fields(vec![
                ("TYPENAME", Literal::text(name)),
                ("TYPEKIND", Literal::text("TTYP")),
                ("FIELDS", fields),
            ])
        });
        Literal::Rows(entries.collect()).to_value(&list).map_err(illegal_type)
    }

    /// The fields of a structure or of a table's row, or else one row without a name.
    fn rows(&self, type_: &Type) -> Vec<Vec<u8>> {
        let (line, mut rows) = (type_.row().unwrap_or(type_), Vec::new());
        self.add_fields(line, "", 0, &mut rows);
        if rows.is_empty() { vec![self.row(line, "", 0, 1)] } else { rows }
    }

    fn add_fields(&self, type_: &Type, prefix: &str, start: usize, rows: &mut Vec<Vec<u8>>) {
        let Type::Structure(structure) = type_ else { return };
        for (field, offset) in structure.fields.iter().zip(&structure.placement(self.character_bytes).offsets)
        {
            let path = format!("{prefix}{}", field.name);
            if !(self.is_bare && field.type_.is_flat() && !field.type_.fields().is_empty()) {
                rows.push(self.row(&field.type_, &path, start + offset, rows.len() + 1));
            }
            self.add_fields(&field.type_, &format!("{path}-"), start + offset, rows);
        }
    }

    fn row(&self, type_: &Type, path: &str, offset: usize, position: usize) -> Vec<u8> {
        let (datatype, letter) = codes(type_);
        let (length, letter) = match type_ {
            Type::Scalar(it) if self.is_bare && matches!(it.kind, Kind::Int1 | Kind::Int2 | Kind::Int4) => {
                (0, "X")
            }
            Type::Scalar(scalar) => (scalar.length(), letter),
            _ => (0, letter),
        };
        DFIES.row(&[
            ("TABNAME", Text(self.name)),
            ("FIELDNAME", Text(path.rsplit('-').next().unwrap_or_default())),
            ("LANGU", Text("E")),
            ("POSITION", Number(position)),
            ("OFFSET", Number(offset)),
            ("ROLLNAME", Text(&name_of(type_))),
            ("LENG", Number(length)),
            ("INTLEN", Number(type_.width_for(self.character_bytes))),
            ("DECIMALS", Number(decimals(type_))),
            ("DATATYPE", Text(datatype)),
            ("INTTYPE", Text(letter)),
            ("COMPTYPE", Text(component_type(type_))),
            ("LFIELDNAME", Text(path)),
        ])
    }
}
