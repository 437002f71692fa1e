//! RFC_GET_FUNCTION_INTERFACE and RFC_METADATA_GET: the parameters of a function, and with the second its types too.

use super::context::Outcome;
use super::signatures::interface;
use super::tables::{table_of, texts};
use crate::simulator::System;
use crate::simulator::types::{codes, collect_named, decimals, name_of};
use crate::wire::abap::{Direction, Interface, Type};
use crate::wire::layout::Value::{Number, Text};
use crate::wire::layout::{
    RFC_FUNC_ERROR, RFC_FUNINT, RFC_METADATA_DDIC, RFC_METADATA_DDIC_INDIRECT, RFC_METADATA_PARAMS,
    RFCFUNCTIONNAME, Structure,
};
use crate::wire::{Fault, Parameters};

/// A member that `layout` lacks is left out.
fn parameter_rows(interface: &Interface, layout: &Structure, character_bytes: usize) -> Vec<Vec<u8>> {
    let function = ("FUNCNAME", Text(&interface.name));
    let parameters = interface.parameters.iter().enumerate().map(|(index, parameter)| {
        let declared = parameter.type_.row().filter(|_| parameter.direction == Direction::Tables);
        let declared = declared.unwrap_or(&parameter.type_);
        layout.row(&[
            function,
            ("PARAMCLASS", Text(parameter.direction.class())),
            ("PARAMETER", Text(&parameter.name)),
            ("TABNAME", Text(&name_of(declared))),
            ("EXID", Text(codes(declared).1)),
            ("POSITION", Number(index + 1)),
            ("INTLENGTH", Number(declared.width_for(character_bytes))),
            ("DECIMALS", Number(decimals(declared))),
            ("OPTIONAL", Text(if parameter.optional { "X" } else { "" })),
        ])
    });
    let exception =
        |name: &String| layout.row(&[function, ("PARAMCLASS", Text("X")), ("PARAMETER", Text(name))]);
    parameters.chain(interface.exceptions.iter().map(exception)).collect()
}

pub fn describe(system: &System, input: &Parameters) -> Outcome {
    let name = input.text("FUNCNAME");
    let function =
        system.function(&name).ok_or_else(|| Fault::exception("FU_NOT_FOUND", "FL", "046", &[&name]))?;
    let character_bytes = if input.text("NONE_UNICODE_LENGTH") == "X" { 1 } else { 2 };
    let rows = parameter_rows(&interface(&name, &function), &RFC_FUNINT, character_bytes);
    let mut results =
        Parameters { tables: vec![table_of("PARAMS", &RFC_FUNINT, rows)], ..Parameters::default() };
    results.set_text("REMOTE_BASXML_SUPPORTED", "", 1);
    results.set_text("REMOTE_CALL", "R", 1);
    results.set_text("UPDATE_TASK", "", 1);
    Ok(results)
}

/// An unknown function is a row of FUNC_ERRORS, and no exception.
pub fn metadata(system: &System, input: &Parameters) -> Parameters {
    let (mut found, mut errors, mut parameters, mut types) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for name in texts(input, "FUNCTIONNAMES", &RFCFUNCTIONNAME, "FUNCTIONNAME") {
        let Some(function) = system.function(&name) else {
            let text = format!("Function module {name} does not exist");
            let error = [
                ("FUNCNAME", Text(&name)),
                ("EXCEPTION", Text("FU_NOT_FOUND")),
                ("EXCEPTION_TEXT", Text(&text)),
            ];
            errors.push(RFC_FUNC_ERROR.row(&error));
            continue;
        };
        let interface = interface(&name, &function);
        found.push(RFCFUNCTIONNAME.row(&[
            ("FUNCTIONNAME", Text(&name)),
            ("UDAT", Number(20260101)),
            ("UTIME", Number(0)),
        ]));
        parameters.extend(parameter_rows(&interface, &RFC_METADATA_PARAMS, 2));
        interface.parameters.iter().for_each(|parameter| collect_named(&parameter.type_, &mut types));
    }
    let tables = vec![
        table_of("DATATYPESCONT", &RFC_METADATA_DDIC, types.iter().flat_map(type_rows)),
        table_of("FUNCTIONNAMES", &RFCFUNCTIONNAME, found),
        table_of("FUNC_ERRORS", &RFC_FUNC_ERROR, errors),
        table_of("INDIRECTTYPES", &RFC_METADATA_DDIC_INDIRECT, []),
        table_of("PARAMETERS", &RFC_METADATA_PARAMS, parameters),
    ];
    Parameters { tables, ..Parameters::default() }
}

fn type_rows(type_: &Type) -> Vec<Vec<u8>> {
    let widths = |type_: &Type| [1, 2].map(|character_bytes| type_.width_for(character_bytes));
    let row = |field: &str, of: &Type, whole: [usize; 2], offset: [usize; 2], length: [usize; 2]| {
        let (datatype, letter) = codes(of);
        RFC_METADATA_DDIC.row(&[
            ("TYPENAME", Text(&name_of(type_))),
            ("FIELDNAME", Text(field)),
            (
                "COMPTYPE",
                Text(if field.is_empty() && !of.fields().is_empty() { "T" } else { component_type(of) }),
            ),
            ("FIELDTYPE", Text(&name_of(of))),
            ("DATATYPE", Text(datatype)),
            ("TABLENGTH", Number(whole[0])),
            ("TABLENGTH_UC", Number(whole[1])),
            ("DECIMALS", Number(decimals(of))),
            ("INTTYPE", Text(letter)),
            ("OFFSET", Number(offset[0])),
            ("OFFSET_UC", Number(offset[1])),
            ("INTLEN", Number(length[0])),
            ("INTLEN_UC", Number(length[1])),
            ("TIMESTAMP", Text("20260101000000")),
        ])
    };
    match (type_, type_.row()) {
        (Type::Structure(structure), _) => {
            let places = structure.places().zip(&structure.placement(1).offsets);
            places
                .map(|((it, wide), &narrow)| {
                    row(&it.name, &it.type_, widths(type_), [narrow, wide], widths(&it.type_))
                })
                .collect()
        }
        (_, Some(line @ Type::Structure(_))) => vec![row("", line, widths(line), [0; 2], [0; 2])],
        (_, line) => Vec::from_iter(line.map(|line| row("", line, [0; 2], [0; 2], widths(line)))),
    }
}

pub fn component_type(type_: &Type) -> &'static str {
    match type_ {
        Type::Scalar(_) => "E",
        Type::Structure(_) => "S",
        Type::Table(_) => "L",
    }
}
