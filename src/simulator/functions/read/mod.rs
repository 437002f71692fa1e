//! RFC_READ_TABLE in its three generations, and its relatives, step by step as SAP runs them.

mod deflate;
mod numbers;
mod query;
mod render;
mod rows;
mod window;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::context::{Context, Outcome};
use super::tables::{table_of, texts};
use crate::simulator::data::{self, Definition, Kind, TableClass};
use crate::simulator::registry::{Output, ReadFunction};
use crate::simulator::types::TABLE_WIDTHS;
use crate::simulator::{Call, Generation};
use crate::wire::layout::Value::{Number, Text};
use crate::wire::layout::{RFC_DB_FLD, RFC_DB_OPT};
use crate::wire::xml::LineWriter;
use crate::wire::{Fault, Parameters, Request, Table};
use Generation::{Classic, Early, Late};
use rows::RowLayout;

/// Copies the input into `call`, ignoring the parameters that this function does not have.
pub fn record_input(function: ReadFunction, request: &Request, call: &mut Call) {
    let input = &request.parameters;
    call.table = input.text("QUERY_TABLE");
    call.fields = texts(input, "FIELDS", &RFC_DB_FLD, "FIELDNAME");
    call.where_lines = texts(input, "OPTIONS", &RFC_DB_OPT, "TEXT");
    call.skip = input.int("ROWSKIPS").unwrap_or(0);
    call.count = input.int("ROWCOUNT").unwrap_or(0);
    call.delimiter = input.text("DELIMITER").chars().take(1).collect();
    call.no_data = !input.text("NO_DATA").is_empty();
    call.sorted = function.sorts && input.text("GET_SORTED") == "X";
    call.et_data = function.et_data && input.text("USE_ET_DATA_4_RETURN") == "X";
}

pub fn run(function: ReadFunction, context: &mut Context, request: &Request) -> Outcome {
    let call = context.call.clone();
    check_window(function, &call)?;
    let table = open_table(function, context, &call.table.to_uppercase())?;
    let definition = &*table.definition;
    let layout =
        RowLayout::new(definition, &columns(function, definition, &call)?, &call, function.generation);
    if layout.slots.is_empty() {
        return Err(without_data(definition));
    }
    let (output, width) = output_table(function, layout.width);
    let too_wide = layout.width > width && !call.et_data && !call.no_data;
    if too_wide && function.generation == Classic {
        return Err(Fault::exception("DATA_BUFFER_EXCEEDED", "", "000", &[]).into());
    }
    query::screen(context, function.generation)?;

    let mut results = results_without_rows(function, request, &layout, &output);
    let mut lines = LineWriter::new("ET_DATA");
    if !call.no_data {
        check_cast(function, context, definition)?;
        let rows = query::run(context, &table, &layout, function.generation)?;
        if too_wide && rows.count > 0 {
            let variables = [&definition.name[..], &width.to_string()];
            return Err(Fault::exception("DATA_BUFFER_EXCEEDED", "AD", "559", &variables).into());
        }
        if call.et_data {
            layout.write_lines(&table, &rows, context.user.number_format, &mut lines)?;
        } else if rows.count > 0 {
            let compression = context.compress.then_some(context.config.compression);
            results.tables.retain(|table| table.name != output);
            results.tables.insert(0, layout.data(&table, &rows, &output, width, compression)?);
            let bytes = rows.count * 2 * width;
            context.work.compressed_bytes =
                if context.compress && bytes > Table::COMPRESS_ABOVE { bytes } else { 0 };
            context.work.data_cells = rows.count * layout.slots.len();
        }
        context.work.delivered = rows.count;
    }
    if function.et_data && request.wants("ET_DATA") {
        let xml = lines.finish();
        context.work.xml_bytes = xml.len();
        results.deep.push(xml);
    }
    Ok(results)
}

/// A function with GET_SORTED accepts ROWSKIPS only for a sorted read, and only as a multiple of ROWCOUNT.
fn check_window(function: ReadFunction, call: &Call) -> Outcome<()> {
    if !function.sorts || call.skip <= 0 {
        Ok(())
    } else if !call.sorted {
        Err(query::option_not_valid(&["ROWSKIPS requires GET_SORTED"]))
    } else if call.skip.checked_rem(call.count) != Some(0) {
        Err(query::option_not_valid(&["RFC_READ_TABLE (ROWSKIPS MOD ROWCOUNT <> 0)"]))
    } else {
        Ok(())
    }
}

fn open_table(function: ReadFunction, context: &Context, name: &str) -> Outcome<Arc<data::Table>> {
    let Some(table) = context.system.catalog.get(name) else {
        let (class, number) = if function.generation == Classic { ("SV", "029") } else { ("DA", "131") };
        let not_available = || Fault::exception("TABLE_NOT_AVAILABLE", class, number, &[name]).into();
        let structure =
            Definition { name: name.to_owned(), class: TableClass::Structure, ..Definition::default() };
        return Err(context
            .system
            .functions
            .find_type(name)
            .map_or_else(not_available, |_| without_data(&structure)));
    };
    if !context.user.may_read(name) {
        let (class, number) = if function.generation == Late { ("SAIS", "099") } else { ("TB", "105") };
        return Err(Fault::exception("NOT_AUTHORIZED", class, number, &[name]).into());
    }
    if table.definition.class == TableClass::Structure {
        Err(without_data(&table.definition))
    } else {
        Ok(table)
    }
}

/// The positions of the requested columns, in the order in which a row will hold them.
fn columns(function: ReadFunction, table: &Definition, call: &Call) -> Outcome<Vec<usize>> {
    if call.fields.is_empty() {
        return Ok(table.real_columns());
    }
    let positions = call.fields.iter().map(|name| table.position(name));
    match function.generation {
        Classic => positions
            .collect::<Option<_>>()
            .ok_or_else(|| Fault::exception("FIELD_NOT_VALID", "", "000", &[]).into()),
        Early => Ok(positions.flatten().collect::<BTreeSet<_>>().into_iter().collect()),
        Late => positions.collect::<Option<_>>().ok_or_else(|| without_data(table)),
    }
}

/// The name and width of the table for rows of `needed` characters.
fn output_table(function: ReadFunction, needed: usize) -> (String, usize) {
    match function.output {
        Output::Data(width) => ("DATA".into(), width),
        Output::SmallestThatFits => {
            let width = TABLE_WIDTHS.into_iter().find(|&width| width >= needed).unwrap_or(30_000);
            (format!("TBLOUT{width}"), width)
        }
    }
}

/// The classic function casts a buffer of characters to the whole row, whichever fields were asked for. That dumps
/// if the table has a string column, and on some systems if it has a float.
fn check_cast(function: ReadFunction, context: &Context, table: &Definition) -> Outcome<()> {
    let misaligns = context.config.alignment_dump && !function.aligned;
    let (key, text) = if function.generation != Classic {
        return Ok(());
    } else if table.columns.iter().any(|column| column.is_string()) {
        ("ASSIGN_CASTING_ILLEGAL_CAST", "Error with ASSIGN ... CASTING in program SAPLSDTX.")
    } else if misaligns && table.columns.iter().any(|column| column.kind == Kind::Float) {
        (
            "ASSIGN_BASE_WRONG_ALIGNMENT",
            "Error in ASSIGN: the memory area is not aligned, in program SAPLSDTX.",
        )
    } else {
        return Ok(());
    };
    Err(Fault::dump(key, text).into())
}

/// The reply before any rows are added: FIELDS, OPTIONS and the empty output tables.
fn results_without_rows(
    function: ReadFunction,
    request: &Request,
    layout: &RowLayout,
    output: &str,
) -> Parameters {
    let mut results = Parameters::default();
    match function.output {
        Output::Data(width) => results.tables.push(Table::plain("DATA", 2 * width, Vec::new())),
        Output::SmallestThatFits => {
            results.set_text("OUT_TABLE", output, 30);
            let empty = |width| Table::plain(&format!("TBLOUT{width}"), 2 * width, Vec::new());
            results.tables.extend(TABLE_WIDTHS.map(empty));
        }
    }
    let fields = layout.slots.iter().map(|slot| {
        RFC_DB_FLD.row(&[
            ("FIELDNAME", Text(&slot.column.name)),
            ("OFFSET", Number(slot.offset)),
            ("LENGTH", Number(slot.stated_length)),
            ("TYPE", Text(slot.column.letter())),
            ("FIELDTEXT", Text(&slot.column.description)),
        ])
    });
    results.tables.push(table_of("FIELDS", &RFC_DB_FLD, fields));
    let options = request.parameters.table("OPTIONS").cloned();
    results.tables.push(options.unwrap_or_else(|| table_of("OPTIONS", &RFC_DB_OPT, [])));
    results
}

fn without_data(table: &Definition) -> Box<Fault> {
    Fault::exception("TABLE_WITHOUT_DATA", "AD", "718", &[&table.name]).into()
}
