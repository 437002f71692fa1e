//! Which columns a read decodes, in what form, and the schema of its result.

use std::sync::Arc;

use arrow_schema::{Schema, SchemaRef};

use super::options::AsText;
use super::{Options, currency};
use crate::decode::{Column, Form};
use crate::error::{Error, Result};
use crate::schema::Table;

/// A column that a read decodes. The result's columns come first. After them come those that only serve to scale an
/// amount or to apply the local filter.
#[derive(Debug, Clone)]
pub struct Output {
    /// In the table.
    pub position: usize,
    pub column: Column,
    /// The output that holds this amount's currency, if it is to be scaled.
    pub currency: Option<usize>,
}

/// The schema of a read with these options. It needs no call to SAP.
pub fn schema(table: &Table, options: &Options) -> Result<SchemaRef> {
    outputs(table, options).map(|(_, schema)| schema)
}

pub fn outputs(table: &Table, options: &Options) -> Result<(Vec<Output>, SchemaRef)> {
    let positions =
        |names: &[String]| names.iter().map(|name| table.position(name)).collect::<Result<Vec<_>>>();
    let chosen =
        options.columns.as_deref().map_or_else(|| Ok((0..table.fields.len()).collect()), positions)?;
    if chosen.is_empty() {
        return Err(Error::config(
            "columns is empty. Name at least one column, or leave the keyword out for all.",
        ));
    }
    if let Some((_, &twice)) =
        chosen.iter().enumerate().find(|(index, position)| chosen[..*index].contains(position))
    {
        return Err(Error::config(format!(
            "columns names {} twice. Name each column once.",
            table.fields[twice].name
        )));
    }
    let as_text = match &options.as_text {
        AsText::None => Vec::new(),
        AsText::All => chosen.clone(),
        AsText::Columns(names) => positions(names)?,
    };
    let output = |position: usize, form| Output {
        position,
        column: Column { field: table.fields[position].clone(), form },
        currency: None,
    };
    let typed = if options.time_as_text { Form::TimeAsText } else { Form::Typed };
    let mut outputs: Vec<_> = chosen
        .iter()
        .map(|position| output(*position, if as_text.contains(position) { Form::Text } else { typed }))
        .collect();
    let mut fields = Vec::new();
    for index in 0..chosen.len() {
        let column = outputs[index].column.clone();
        let mut field = column.arrow_field();
        if options.actual_currency && column.field.datatype == "CURR" && column.form != Form::Text {
            let position = currency::currency_column(table, &column.field)?;
            if outputs.iter().all(|output| output.position != position) {
                outputs.push(output(position, Form::Typed));
            }
            outputs[index].currency = outputs.iter().position(|output| output.position == position);
            field = field.with_data_type(currency::actual_type(&column.field));
        }
        fields.push(field);
    }
    Ok((outputs, Arc::new(Schema::new(fields))))
}
