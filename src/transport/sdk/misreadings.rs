//! The replies that the SDK gets wrong without an error.
//!
//! - In a table inside a CHANGING structure, it appends the returned rows to those that it sent. `Function` undoes that.
//! - It takes a returned string without bytes for no value, so a CHANGING string that was emptied looks unchanged.
//! - In a table of tables of tables, it puts rows into the wrong table.

use super::library::Sdk;
use crate::error::{Error, Result};
use crate::transport::{Argument, Call, Parameter};
use crate::wire::abap::{Direction, Type, View};

/// The release, minor version and patch level of the SDK with which the tests run. If a later one no longer kept the
/// rows that it sent, nothing in its reply would show that.
const LAST_KNOWN_TO_KEEP_ROWS: [u32; 3] = [7500, 0, 13];

/// The index and the input of each CHANGING parameter that is to come back.
pub fn changing_inputs(call: &Call) -> impl Iterator<Item = (usize, View<'_>)> {
    call.parameters.iter().enumerate().filter_map(|(index, (_, parameter))| match parameter {
        Parameter::Typed(Argument { direction: Direction::Changing, is_wanted: true, input, .. }) => {
            Some((index, input.as_ref()?.view()))
        }
        _ => None,
    })
}

fn has_rows(value: View<'_>) -> bool {
    value.rows().len() > 0 || value.fields().any(|(_, field)| has_rows(field))
}

fn has_three_tables_in_a_row(type_: &Type) -> bool {
    let mut inner = type_.fields().iter().map(|field| &field.type_).chain(type_.row());
    type_.row().and_then(Type::row).and_then(Type::row).is_some() || inner.any(has_three_tables_in_a_row)
}

/// Fails for a call whose result the SDK could get wrong.
pub fn check(sdk: &Sdk, call: &Call) -> Result<()> {
    for (name, parameter) in &call.parameters {
        let Parameter::Typed(Argument { direction, type_, input, is_wanted: true, .. }) = parameter else {
            continue;
        };
        let sent = input.as_ref().filter(|_| *direction == Direction::Changing).map(|value| value.view());
        let why = match (type_, sent) {
            _ if has_three_tables_in_a_row(type_) => {
                "has a table of tables of tables, whose rows SAP's SDK misplaces"
            }
            (Type::Scalar(scalar), Some(sent)) if scalar.kind.is_string() && !sent.content().is_empty() => {
                "is a CHANGING string, and SAP's SDK would not notice if it came back empty"
            }
            (Type::Structure(_), Some(sent)) if sdk.numbers > LAST_KNOWN_TO_KEEP_ROWS && has_rows(sent) => {
                "is a CHANGING structure with rows in a table, which SAP's SDK can mix with those that come back"
            }
            _ => continue,
        };
        let function = &call.function;
        return Err(Error::config(format!(
            "{function}: {name} {why}. Use transport=\"native\" for this call, or skip={name:?}."
        )));
    }
    Ok(())
}
