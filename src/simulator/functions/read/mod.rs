//! RFC_READ_TABLE in its three generations, and its relatives, step by step as SAP runs them.

mod deflate;
mod numbers;
mod query;
mod render;
mod rows;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Context, Outcome, dictionary, table_of, texts};
use crate::simulator::data::{self, Class, Definition, Kind};
use crate::simulator::{Call, Generation, Settings};
use crate::wire::layout::Value::{Number, Text};
use crate::wire::layout::{RFC_DB_FLD, RFC_DB_OPT};
use crate::wire::xml::LineWriter;
use crate::wire::{Fault, Parameters, Request, Table};
use Generation::{Classic, Early, Late};
use rows::RowLayout;

/// The row widths of the output tables of the `/SAPDS/` and `/BODS/` functions that end in 2.
pub const TABLE_WIDTHS: [usize; 5] = [128, 512, 2048, 8192, 30_000];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// DATA, with rows of this many characters.
    Data(usize),
    SmallestThatFits,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReadFunction {
    generation: Generation,
    /// Has GET_SORTED.
    pub sorts: bool,
    pub et_data: bool,
    pub output: Output,
    /// Immune to the alignment dump.
    aligned: bool,
}

impl ReadFunction {
    /// RFC_READ_TABLE itself.
    pub fn standard(settings: &Settings) -> Self {
        let Settings { generation, get_sorted, et_data, .. } = *settings;
        let (sorts, et_data) = (get_sorted && generation != Classic, et_data && generation != Classic);
        Self { generation, sorts, et_data, output: Output::Data(512), aligned: false }
    }

    /// One of its relatives, which all follow the classic design.
    pub fn variant(output: Output) -> Self {
        Self { generation: Classic, sorts: false, et_data: false, output, aligned: true }
    }

    /// A function ignores the parameters that it does not have.
    pub fn note(self, request: &Request, call: &mut Call) {
        let input = &request.parameters;
        call.table = input.text("QUERY_TABLE");
        call.fields = texts(input, "FIELDS", &RFC_DB_FLD, "FIELDNAME");
        call.lines = texts(input, "OPTIONS", &RFC_DB_OPT, "TEXT");
        call.skip = input.int("ROWSKIPS").unwrap_or(0);
        call.count = input.int("ROWCOUNT").unwrap_or(0);
        call.delimiter = input.text("DELIMITER").chars().take(1).collect();
        call.no_data = !input.text("NO_DATA").is_empty();
        call.sorted = self.sorts && input.text("GET_SORTED") == "X";
        call.et_data = self.et_data && input.text("USE_ET_DATA_4_RETURN") == "X";
    }

    pub fn run(self, context: &mut Context, request: &Request) -> Outcome {
        let call = context.call.clone();
        self.check_window(&call)?;
        let table = self.open(context, &call.table.to_uppercase())?;
        let definition = &*table.definition;
        let layout = RowLayout::new(definition, &self.columns(definition, &call)?, &call, self.generation);
        if layout.slots.is_empty() {
            return Err(without_data(definition));
        }
        let (output, width) = self.output_table(layout.width);
        let too_wide = layout.width > width && !call.et_data && !call.no_data;
        if too_wide && self.generation == Classic {
            return Err(Fault::exception("DATA_BUFFER_EXCEEDED", "", "000", &[]).into());
        }
        query::screen(context, self.generation)?;

        let mut results = self.results(request, &layout, &output);
        let mut lines = LineWriter::new("ET_DATA");
        if !call.no_data {
            self.cast(context, definition)?;
            let rows = query::run(context, &table, &layout, self.generation)?;
            if too_wide && rows.count > 0 {
                let variables = [&definition.name[..], &width.to_string()];
                return Err(Fault::exception("DATA_BUFFER_EXCEEDED", "AD", "559", &variables).into());
            }
            if call.et_data {
                layout.write_lines(&table, &rows, context.user.number_format, &mut lines)?;
            } else if rows.count > 0 {
                let compression = context.compress.then_some(context.settings.compression);
                results.tables.retain(|table| table.name != output);
                results.tables.insert(0, layout.data(&table, &rows, &output, width, compression)?);
            }
            context.work.delivered = rows.count;
        }
        if self.et_data && request.wants("ET_DATA") {
            results.deep.push(lines.finish());
        }
        Ok(results)
    }

    fn check_window(self, call: &Call) -> Outcome<()> {
        if !self.sorts || call.skip <= 0 {
            Ok(())
        } else if !call.sorted {
            Err(query::option_not_valid(&["ROWSKIPS requires GET_SORTED"]))
        } else if call.skip.checked_rem(call.count) != Some(0) {
            Err(query::option_not_valid(&["RFC_READ_TABLE (ROWSKIPS MOD ROWCOUNT <> 0)"]))
        } else {
            Ok(())
        }
    }

    fn open(self, context: &Context, name: &str) -> Outcome<Arc<data::Table>> {
        let Some(table) = context.system.catalog.get(name) else {
            let (class, number) = if self.generation == Classic { ("SV", "029") } else { ("DA", "131") };
            let not_available = || Fault::exception("TABLE_NOT_AVAILABLE", class, number, &[name]).into();
            return Err(dictionary::structure(name).map_or_else(not_available, |row| without_data(&row)));
        };
        if !context.user.may_read(name) {
            let (class, number) = if self.generation == Late { ("SAIS", "099") } else { ("TB", "105") };
            return Err(Fault::exception("NOT_AUTHORIZED", class, number, &[name]).into());
        }
        if table.definition.class == Class::Structure {
            Err(without_data(&table.definition))
        } else {
            Ok(table)
        }
    }

    /// The requested columns, in the order in which they will stand.
    fn columns(self, table: &Definition, call: &Call) -> Outcome<Vec<usize>> {
        if call.fields.is_empty() {
            return Ok(table.real_columns());
        }
        let positions = call.fields.iter().map(|name| table.position(name));
        match self.generation {
            Classic => positions
                .collect::<Option<_>>()
                .ok_or_else(|| Fault::exception("FIELD_NOT_VALID", "", "000", &[]).into()),
            Early => Ok(positions.flatten().collect::<BTreeSet<_>>().into_iter().collect()),
            Late => positions.collect::<Option<_>>().ok_or_else(|| without_data(table)),
        }
    }

    /// The name and width of the table for rows of `needed` characters.
    fn output_table(self, needed: usize) -> (String, usize) {
        match self.output {
            Output::Data(width) => ("DATA".into(), width),
            Output::SmallestThatFits => {
                let width = TABLE_WIDTHS.into_iter().find(|&width| width >= needed).unwrap_or(30_000);
                (format!("TBLOUT{width}"), width)
            }
        }
    }

    /// The classic function casts a buffer of characters to the whole row, whichever fields were asked for.
    fn cast(self, context: &Context, table: &Definition) -> Outcome<()> {
        let misaligns = context.settings.alignment_dump && !self.aligned;
        let (key, text) = if self.generation != Classic {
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

    /// Everything but the rows.
    fn results(self, request: &Request, layout: &RowLayout, output: &str) -> Parameters {
        let mut results = Parameters::default();
        match self.output {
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
}

fn without_data(table: &Definition) -> Box<Fault> {
    Fault::exception("TABLE_WITHOUT_DATA", "AD", "718", &[&table.name]).into()
}
