//! One call of the read function: its parameters, and where the fields are in its reply.

use std::collections::HashMap;

use super::Caller;
use crate::error::{Error, Kind};
use crate::schema::{ReadFunction, RowSkips};
use crate::transport::{Call, Failure, Parameter, Results};
use crate::wire::Malformed;
use crate::wire::layout::{RFC_DB_FLD, RFC_DB_OPT, Value};
use crate::wire::text::trimmed;

/// The output parameter through which a call returns its rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowOutput {
    /// DATA: compressed rows of fixed width. The fields take at most `characters` of each.
    Data { characters: usize },
    /// ET_DATA: uncompressed lines of any length.
    EtData { delimiter: char },
    /// No rows, only the list of fields.
    Nothing,
}

/// What one call of RFC_READ_TABLE asks for.
#[derive(Debug, Clone)]
pub struct ReadCall<'a> {
    pub table: &'a str,
    pub fields: Vec<&'a str>,
    /// The WHERE clause, in lines of OPTIONS.
    pub lines: Vec<String>,
    pub window: RowSkips,
    pub sorted: bool,
    pub route: RowOutput,
}

/// Where SAP put a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FieldPlace {
    /// Its index among the values of an ET_DATA line.
    pub position: usize,
    /// In characters, within a DATA row.
    pub offset: usize,
    pub length: usize,
}

impl<'a> ReadCall<'a> {
    pub fn new(table: &'a str, fields: Vec<&'a str>) -> Self {
        let route = RowOutput::Data { characters: usize::MAX };
        Self { table, fields, lines: Vec::new(), window: RowSkips::default(), sorted: false, route }
    }

    /// The call as SAP's SDK would send it: the same order of parameters, and defaults left out.
    pub fn call(&self, function: &ReadFunction) -> Call {
        let mut call = Call::new(&function.name);
        if function.et_data {
            call = call.with("ET_DATA", Parameter::Lines);
        }
        if function.outputs[0].0 != "DATA" {
            call = call.text_out("OUT_TABLE", 30);
        }
        if let RowOutput::EtData { delimiter } = self.route {
            call = call.text("DELIMITER", 1, &delimiter.to_string());
        }
        if self.sorted {
            call = call.text("GET_SORTED", 1, "X");
        }
        if self.route == RowOutput::Nothing {
            call = call.text("NO_DATA", 1, "X");
        }
        call = call.text("QUERY_TABLE", 30, self.table);
        for (name, number) in [("ROWCOUNT", self.window.count()), ("ROWSKIPS", self.window.skip())] {
            if number > 0 {
                call = call.int(name, number as i32);
            }
        }
        let needed = match self.route {
            RowOutput::Data { characters } => characters.max(1),
            RowOutput::EtData { .. } => {
                call = call.text("USE_ET_DATA_4_RETURN", 1, "X");
                1
            }
            RowOutput::Nothing => 1,
        };
        for &(name, width) in &function.outputs {
            call = call.with(name, Parameter::Rows { width, characters: needed.min(width) });
        }
        call.reply_limit = match self.route {
            RowOutput::Data { .. } if self.window.count() > 0 => {
                let rows = self.window.count().saturating_mul(2 * function.width() + 256);
                call.reply_limit.map(|rest| rows.saturating_add(rest))
            }
            _ => None,
        };
        let fields = self.fields.iter().map(|name| RFC_DB_FLD.row(&[("FIELDNAME", Value::Text(name))]));
        let lines = self.lines.iter().map(|line| RFC_DB_OPT.row(&[("TEXT", Value::Text(line))]));
        call.table("FIELDS", &RFC_DB_FLD, Vec::from_iter(fields).concat()).table(
            "OPTIONS",
            &RFC_DB_OPT,
            Vec::from_iter(lines).concat(),
        )
    }

    /// The place of each field that was asked for. SAP may reorder fields, and silently drop some.
    pub fn places(&self, results: &dyn Results) -> Result<Vec<FieldPlace>, Failure> {
        let rows = results.rows("FIELDS")?;
        if rows.len() > self.fields.len() {
            return Err(
                Malformed(format!("SAP returned {} columns for {}", rows.len(), self.fields.len())).into()
            );
        }
        let positions: HashMap<_, _> =
            rows.iter().map(|row| RFC_DB_FLD.text(row, "FIELDNAME")).zip(0..).collect();
        let place = |name: &&str| {
            let position: usize = match positions.get(*name) {
                Some(&position) => position,
                None if rows.len() < self.fields.len() => return Err(self.missing_column_error(name).into()),
                None => return Err(Malformed(format!("SAP returned another column for {name}")).into()),
            };
            let number = |member| {
                let missing = || Malformed(format!("column {name} has no {member}"));
                RFC_DB_FLD.number(&rows[position], member).ok_or_else(missing)
            };
            Ok(FieldPlace { position, offset: number("OFFSET")?, length: number("LENGTH")? })
        };
        self.fields.iter().map(place).collect()
    }

    fn missing_column_error(&self, column: &str) -> Error {
        let message = format!(
            "Cannot read table {}: SAP left out column {column}, which is gone or has changed its type since the \
             table was described. Read it again.",
            self.table
        );
        Error::new(Kind::ColumnNotFound, message).on_table(self.table).on_column(column)
    }

    /// Makes the call, and returns each cell of DATA as SAP wrote it, without trailing blanks. It allocates a
    /// string for each cell, so it is for small results.
    pub fn texts(&self, function: &ReadFunction, caller: Caller<'_>) -> Result<Vec<Vec<String>>, Failure> {
        let results = caller(&self.call(function))?;
        let places = self.places(results.as_ref())?;
        let (output, _) = self.output(function, results.as_ref())?;
        let cell = |row: &[u8], FieldPlace { offset, length, .. }: &FieldPlace| {
            let cell = row.get(2 * offset..2 * (offset + length));
            cell.map(trimmed).ok_or_else(|| Malformed("a column lies outside its row".to_owned()).into())
        };
        results
            .rows(output)?
            .iter()
            .map(|row| places.iter().map(|place| cell(row, place)).collect())
            .collect()
    }

    /// The parameter that holds the rows, and their number.
    pub fn output(
        &self,
        function: &ReadFunction,
        results: &dyn Results,
    ) -> Result<(&'static str, usize), Malformed> {
        let mut filled = Vec::new();
        let et_data = matches!(self.route, RowOutput::EtData { .. }).then_some("ET_DATA");
        for name in et_data.into_iter().chain(function.outputs.iter().map(|output| output.0)) {
            filled.push((name, results.count(name)?));
        }
        let expected = filled[0];
        filled.retain(|(_, count)| *count > 0);
        match filled[..] {
            [] => Ok(expected),
            [(name, count)] if et_data.is_none_or(|wanted| wanted == name) => {
                if self.window.count() > 0 && count > self.window.count() {
                    return Err(Malformed(format!("SAP returned {count} rows for {}", self.window.count())));
                }
                Ok((name, count))
            }
            _ => Err(Malformed("the rows are not in the parameter that was asked for".to_owned())),
        }
    }
}
