//! Which columns a read decodes, in what form, and the schema of its result.

use std::sync::Arc;

use arrow_schema::{Schema, SchemaRef};

use super::options::AsText;
use super::selection::{Selected, Selection};
use super::{Options, currency};
use crate::decode::{Column, Form};
use crate::error::Result;
use crate::schema::{Exit, Field, SapType, Table};

/// A column that a read decodes. The result's columns come first. After them come those that only serve a look-up,
/// the scaling of an amount or a filter that erpl applies itself.
#[derive(Debug, Clone)]
pub struct Output {
    /// In the table.
    pub position: usize,
    pub column: Column,
    pub conversion: Conversion,
}

/// What becomes of the decoded values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    None,
    Exit(Exit),
    /// Amounts that are scaled by the currency in this output.
    OwnCurrency(usize),
    /// Amounts that are scaled by a currency from another table.
    LookedUpCurrency(LookedUp),
    /// Codes that are replaced by their texts.
    Text(LookedUp),
}

/// One column of one of a read's look-ups.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LookedUp {
    pub lookup: usize,
    pub column: usize,
}

impl Output {
    pub fn new(table: &Table, position: usize, form: Form) -> Self {
        let column = Column { field: table.fields[position].clone(), form };
        Self { position, column, conversion: Conversion::None }
    }
}

/// The schema of a read with these options, if they have no conversion exits. It needs no call to SAP.
pub fn schema(table: &Table, options: &Options) -> Result<SchemaRef> {
    let selected = Selection::new(table, options)?.projected(None)?;
    Ok(result_schema(table, options, &selected, &outputs(table, options, &selected)?))
}

/// An output for each selected column, still without its conversion.
pub fn outputs(table: &Table, options: &Options, selected: &[Selected]) -> Result<Vec<Output>> {
    if let AsText::Columns(names) = &options.as_text {
        names.iter().try_for_each(|name| table.position(name).map(drop))?;
    }
    let form = |column: &Selected| match () {
        () if column.is_text || options.as_keys => Form::Key,
        () if options.is_as_text(&table.fields[column.position]) => Form::Text,
        () if options.time_as_text => Form::TimeAsText,
        () => Form::Typed,
    };
    Ok(selected.iter().map(|column| Output::new(table, column.position, form(column))).collect())
}

pub fn result_schema(
    table: &Table,
    options: &Options,
    selected: &[Selected],
    outputs: &[Output],
) -> SchemaRef {
    let field = |(selected, output): (&Selected, &Output)| {
        let (plain, own) = (selected.plain_name(table), &output.column.field);
        let mut field = output.column.arrow_field();
        let mut facts = Vec::new();
        if selected.is_text {
            let (datatype, description) = ("STRG".to_owned(), selected.description(table));
            let text = Field { datatype, description, ..Field::new(&plain, SapType::String, 0, 0) };
            field = Column { field: Arc::new(text), form: Form::Typed }.arrow_field();
        } else if options.scales(own) {
            field = field.with_data_type(currency::actual_type(own));
            facts.push(("sap.currency", "actual"));
        } else if matches!(output.conversion, Conversion::Exit(_)) {
            facts.push(("sap.conversion_exit", &own.conversion_exit));
        }
        if selected.name != plain {
            facts.extend([("sap.name", plain.as_str()), ("sap.alias", &selected.name)]);
        }
        for (key, value) in facts {
            field.metadata_mut().insert(key.to_owned(), value.to_owned());
        }
        field.with_name(&selected.name)
    };
    Arc::new(Schema::new(Vec::from_iter(selected.iter().zip(outputs).map(field))))
}
