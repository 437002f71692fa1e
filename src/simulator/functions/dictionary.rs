//! DDIF_FIELDINFO_GET, for tables and for the structures in the functions' own interfaces.

use std::sync::Arc;

use super::context::Outcome;
use super::tables::table_of;
use crate::simulator::System;
use crate::simulator::data::{Column, Definition, ET_DATA_LINE_TYPE, ET_DATA_TYPE, Kind, TableClass};
use crate::simulator::registry::TABLE_WIDTHS;
use crate::wire::layout::Value::{Bytes, Number, Text};
use crate::wire::layout::{self, DFIES, X030L};
use crate::wire::{Fault, Parameters};

/// The definition of a structure in some function's interface. For a table type, the structure of its lines.
pub fn structure(name: &str) -> Option<Definition> {
    let columns = if name == ET_DATA_TYPE || name == ET_DATA_LINE_TYPE {
        vec!["LINE STRING".to_owned()]
    } else if let Some(width) = TABLE_WIDTHS.iter().find(|width| name == format!("TAB{width}")) {
        vec![format!("WA CHAR {width}")]
    } else {
        use layout::*;
        let layouts =
            [&RFC_DB_OPT, &RFC_DB_FLD, &RFC_FUNINT, &DFIES, &X030L, &MSXXLIST, &WPINFO, &TABLE_ROWS];
        let members = layouts.into_iter().find(|layout| layout.name == name)?.members.iter();
        let columns = members.map(|(member, kind)| match kind {
            Kind::Char(length) => format!("{member} CHAR {length}"),
            Kind::Numc(length) => format!("{member} NUMC {length}"),
            Kind::Bytes(1) if name == WPINFO.name => format!("{member} INT1"),
            Kind::Bytes(length) => format!("{member} RAW {length}"),
            Kind::Int4 => format!("{member} INT4"),
        });
        columns.collect()
    };
    let columns = columns.iter().map(|column| Column::built_in(column)).collect();
    Some(Definition { name: name.into(), class: TableClass::Structure, columns, ..Definition::default() })
}

pub fn field_info(system: &System, input: &Parameters) -> Outcome {
    let name = input.text("TABNAME").to_uppercase();
    let not_found = || Fault::exception("NOT_FOUND", "DA", "300", &[&name]);
    let stored = system.catalog.get(&name).map(|table| table.definition.clone());
    let definition = stored.or_else(|| structure(&name).map(Arc::new)).ok_or_else(not_found)?;
    let character_bytes = if input.value("UCLEN") == Some(&[1]) { 1 } else { 2 };
    let (offsets, row_length) = definition.offsets(character_bytes);

    let only = input.text("FIELDNAME");
    let wanted =
        (0..offsets.len()).filter(|&index| only.is_empty() || definition.columns[index].name == only);
    let fields: Vec<_> =
        wanted.map(|index| dfies(&definition, index, offsets[index], character_bytes)).collect();
    if fields.is_empty() {
        return Err(not_found().into());
    }
    let (class, kind) = match definition.class {
        _ if name == ET_DATA_TYPE => ("TTYP", "L"),
        TableClass::Structure => ("INTTAB", "J"),
        _ => (definition.class_name(), "T"),
    };
    let mut results =
        Parameters { tables: vec![table_of("DFIES_TAB", &DFIES, fields)], ..Parameters::default() };
    results.set_text("DDOBJTYPE", class, 8);
    results.set("DFIES_WA", DFIES.row(&[]));
    let header = X030L.row(&[
        ("TABNAME", Text(&name)),
        ("FLDCNT", Bytes(&(offsets.len() as u16).to_be_bytes())),
        ("TABLEN", Bytes(&(row_length as u32).to_be_bytes())),
        ("TABTYPE", Text(kind)),
        ("REFNAME", Text(if name == ET_DATA_TYPE { ET_DATA_LINE_TYPE } else { "" })),
        ("UNICODELG", Number(character_bytes)),
    ]);
    results.set("X030L_WA", header);
    Ok(results)
}

fn dfies(table: &Definition, index: usize, offset: usize, character_bytes: usize) -> Vec<u8> {
    let column = &table.columns[index];
    let (reference_table, reference_field) = table.reference_of(column);
    let flag = |set| Text(if set { "X" } else { "" });
    let signed = matches!(column.kind, Kind::Packed | Kind::Integer(2..) | Kind::Float | Kind::DecFloat);
    let screen_width = match column.kind {
        Kind::Raw => 2 * column.length,
        Kind::Date | Kind::Time => column.length + 2,
        _ if signed => column.length + column.length / 3 + 1,
        _ => column.length,
    };
    let check_table = match column.check_table.as_str() {
        _ if index == 0 && table.is_client_dependent() => "T000",
        own if own == table.name && column.key => "",
        other => other,
    };
    DFIES.row(&[
        ("TABNAME", Text(&table.name)),
        ("FIELDNAME", Text(&column.name)),
        ("LANGU", Text("E")),
        ("POSITION", Number(index + 1)),
        ("OFFSET", Number(offset)),
        ("DOMNAME", Text(column.domain.as_ref().unwrap_or(&column.data_element))),
        ("ROLLNAME", Text(&column.data_element)),
        ("CHECKTABLE", Text(check_table)),
        ("LENG", Number(column.length)),
        ("INTLEN", Number(column.size_and_alignment(character_bytes).0)),
        ("OUTPUTLEN", Number(screen_width)),
        ("DECIMALS", Number(column.decimals)),
        ("DATATYPE", Text(column.datatype)),
        ("INTTYPE", Text(column.letter())),
        ("REFTABLE", Text(reference_table)),
        ("REFFIELD", Text(reference_field)),
        ("CONVEXIT", Text(&column.conversion_exit)),
        ("FIELDTEXT", Text(&column.description)),
        ("SCRTEXT_L", Text(&column.description)),
        ("KEYFLAG", flag(column.key)),
        ("LOWERCASE", flag(column.lowercase)),
        ("SIGN", flag(signed)),
        ("COMPTYPE", Text("E")),
        ("LFIELDNAME", Text(&column.name)),
    ])
}
