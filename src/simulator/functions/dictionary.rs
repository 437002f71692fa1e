//! DDIF_FIELDINFO_GET for tables. Any other type goes to `type_info`.

use super::context::{Context, Outcome};
use super::tables::table_of;
use super::type_info::TypeInfo;
use crate::simulator::data::{Definition, Kind, TableClass};
use crate::wire::abap::Direction;
use crate::wire::layout::Value::{Bytes, Number, Text};
use crate::wire::layout::{DFIES, X030L};
use crate::wire::{Fault, Parameters, Request};

pub fn field_info(context: &Context, request: &Request) -> Outcome {
    let input = &request.parameters;
    let name = input.text("TABNAME").to_uppercase();
    let not_found = || Fault::exception("NOT_FOUND", "DA", "300", &[&name]);
    let character_bytes = if input.value("UCLEN") == Some(&[1]) { 1 } else { 2 };
    let Some(definition) = context.system.catalog.get(&name).map(|table| table.definition.clone()) else {
        let type_ = context.system.functions.find_type(&name).ok_or_else(not_found)?;
        let info = TypeInfo { name: &name, character_bytes, is_bare: context.config.bare_field_info };
        let mut results = info.results(&type_);
        if request.wants("LINES_DESCR") {
            results.put("LINES_DESCR", Direction::Export, info.nested_tables(&type_)?.view());
        }
        return Ok(results);
    };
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
