//! Describes a function with one call of RFC_METADATA_GET.

use std::collections::HashMap;

use super::parameters::{self, FUNCTION_NOT_FOUND, check_depth, is_composite, unusable};
use crate::dictionary::Caller;
use crate::transport::{Call, Failure};
use crate::wire::Fault;
use crate::wire::abap::{Field, Interface, Placement, Type};
use crate::wire::layout::{
    RFC_FUNC_ERROR, RFC_METADATA_DDIC as DDIC, RFC_METADATA_DDIC_INDIRECT as INDIRECT, RFC_METADATA_PARAMS,
    RFCFUNCTIONNAME, Value,
};

pub const GET_METADATA: &str = "RFC_METADATA_GET";

/// For a Unicode system. On another, the lengths of parameters are not known to count Unicode bytes.
pub fn describe_by_metadata(caller: Caller<'_>, name: &str, language: &str) -> Result<Interface, Failure> {
    let call = Call::new(GET_METADATA)
        .text("DEEP", 1, "X")
        .text("LANGUAGE", 1, language)
        .table_out("DATATYPESCONT", &DDIC)
        .table("FUNCTIONNAMES", &RFCFUNCTIONNAME, RFCFUNCTIONNAME.row(&[("FUNCTIONNAME", Value::Text(name))]))
        .table_out("FUNC_ERRORS", &RFC_FUNC_ERROR)
        .table_out("INDIRECTTYPES", &INDIRECT)
        .table_out("PARAMETERS", &RFC_METADATA_PARAMS);
    let results = caller(&call)?;
    if let Some(error) = results.rows("FUNC_ERRORS")?.first() {
        let key = RFC_FUNC_ERROR.text(error, "EXCEPTION");
        let key = if key.contains("NOT_FOUND") { FUNCTION_NOT_FOUND } else { &key };
        let words = RFC_FUNC_ERROR.text(error, "EXCEPTION_TEXT");
        return Err(Failure::Fault(Fault::exception(key, "", "000", &[&words]).into()));
    }
    let (mut types, indirect) = (Types::default(), results.rows("INDIRECTTYPES")?);
    for row in results.rows("DATATYPESCONT")? {
        types.rows.entry(DDIC.text(&row, "TYPENAME")).or_default().push(row);
    }
    parameters::interface(name, &results.rows("PARAMETERS")?, (&RFC_METADATA_PARAMS, 2), |table, field| {
        let is_meant = |row: &&Vec<u8>| {
            INDIRECT.text(row, "TABNAME") == table && INDIRECT.text(row, "FIELDNAME") == field
        };
        match indirect.iter().find(is_meant) {
            Some(row) => types.named(&INDIRECT.text(row, "FIELDTYPE"), 0),
            None => parameters::inner_type(types.named(table, 0)?, table, field),
        }
    })
}

/// The rows of DATATYPESCONT by type, and the types that have been built from them.
#[derive(Default)]
struct Types {
    rows: HashMap<String, Vec<Vec<u8>>>,
    built: HashMap<String, Type>,
}

impl Types {
    fn named(&mut self, name: &str, depth: usize) -> Result<Type, Failure> {
        if let Some(type_) = self.built.get(name) {
            return Ok(type_.clone());
        }
        check_depth(name, depth)?;
        let rows = self
            .rows
            .remove(name)
            .ok_or_else(|| unusable(format_args!("SAP does not describe the type {name}")))?;
        let type_ = match &rows[..] {
            [row] if DDIC.text(row, "FIELDNAME").is_empty() => {
                Type::table(name, self.of_row(name, row, depth)?)
            }
            _ => {
                let mut fields = Vec::new();
                for row in &rows {
                    let (name, description) = (DDIC.text(row, "FIELDNAME"), DDIC.text(row, "DESCRIPTION"));
                    fields.push(Field { type_: self.of_row(&name, row, depth)?, name, description });
                }
                let offsets = rows.iter().map(|row| number(row, "OFFSET_UC")).collect();
                let placement = Placement { offsets, width: number(&rows[0], "TABLENGTH_UC") };
                Type::placed_structure(name, fields, [None, Some(placement)])
            }
        };
        Ok(self.built.entry(name.to_owned()).or_insert(type_.map_err(unusable)?).clone())
    }

    fn of_row(&mut self, name: &str, row: &[u8], depth: usize) -> Result<Type, Failure> {
        let (datatype, letter) = (DDIC.text(row, "DATATYPE"), DDIC.text(row, "INTTYPE"));
        if is_composite(&letter) {
            return self.named(&DDIC.text(row, "FIELDTYPE"), depth + 1);
        }
        parameters::scalar(name, (&datatype, &letter), (number(row, "INTLEN_UC"), 2), number(row, "DECIMALS"))
    }
}

fn number(row: &[u8], member: &str) -> usize {
    DDIC.number(row, member).unwrap_or(0)
}
