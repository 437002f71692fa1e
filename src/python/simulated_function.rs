//! A function module of the simulator whose code is Python.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use super::values::Converter;
use crate::function::{encode, match_names};
use crate::simulator::{CustomFunction, Declared, Invocation, Update, declare};
use crate::wire::Fault;
use crate::wire::abap::{Direction, MAX_DEPTH};

fn declared(type_: &Bound<'_, PyAny>, depth: usize) -> PyResult<Declared> {
    match (type_.cast::<PyDict>(), type_.cast::<PyList>()) {
        _ if depth > MAX_DEPTH => Err(PyValueError::new_err(format!("A type has at most {MAX_DEPTH} levels."))),
        (Ok(fields), _) => {
            let field = |(name, inner): (Bound<'_, PyAny>, _)| Ok((name.to_string(), declared(&inner, depth + 1)?));
            fields.iter().map(field).collect::<PyResult<_>>().map(Declared::Fields)
        }
        (_, Ok(rows)) if rows.len() == 1 => Ok(Declared::Rows(Box::new(declared(&rows.get_item(0)?, depth + 1)?))),
        _ => type_.extract().map(Declared::Named).map_err(|_| {
            PyValueError::new_err(format!(
                "A type is a text such as 'CHAR(10)', a dict of fields, or a list with the type of a row, not {type_:?}."
            ))
        }),
    }
}

/// `parameters` has each one's class, name and type. `code` takes the inputs as a dict, and returns the outputs as a
/// dict or the fields of an exception, and the callables that wait for a commit.
pub fn custom_function(
    name: &str,
    parameters: Vec<(String, String, Bound<'_, PyAny>)>,
    optional: &[String],
    code: Py<PyAny>,
) -> PyResult<CustomFunction> {
    let mut all = Vec::new();
    for (class, name, type_) in parameters {
        all.extend(
            Direction::of_class(&class).zip(Some(declared(&type_, 0)?)).map(|(it, type_)| (it, name, type_)),
        );
    }
    let interface = declare(name, &all, optional);
    let interface = interface
        .map_err(|reason| PyValueError::new_err(format!("Cannot add function {name}: {reason}.")))?;
    let code = move |call: &mut Invocation<'_>| {
        let outcome = Python::try_attach(|py| run(code.bind(py), call).map_err(|error| error.to_string()));
        let outcome = outcome.unwrap_or(Err("Python has ended".to_owned()));
        outcome.unwrap_or_else(|cause| Err(Fault::dump("UNCAUGHT_EXCEPTION", &cause).into()))
    };
    Ok(CustomFunction { interface, code: Box::new(code) })
}

/// The key, and the message's type, class, number and variables.
type Raised = (String, String, String, String, Vec<String>);

fn run(code: &Bound<'_, PyAny>, call: &mut Invocation<'_>) -> PyResult<Result<(), Box<Fault>>> {
    let (mut converter, inputs) = (Converter::new(code.py())?, PyDict::new(code.py()));
    let parameters = &call.interface.parameters;
    for (parameter, value) in parameters.iter().zip(&call.values).filter(|(it, _)| it.direction.is_input()) {
        inputs.set_item(&parameter.name, converter.object(value.view())?)?;
    }
    let (returned, updates): (Bound<'_, PyAny>, Vec<Py<PyAny>>) = code.call1((inputs,))?.extract()?;
    call.updates.extend(updates.into_iter().map(update));
    let Ok(outputs) = returned.cast::<PyDict>() else {
        let (key, severity, class, number, variables): Raised = returned.extract()?;
        let variables = Vec::from_iter(variables.iter().map(String::as_str));
        return Ok(Err(Fault { severity, ..Fault::exception(&key, &class, &number, &variables) }.into()));
    };
    let (outputs, all) = (
        converter.inputs(outputs)?,
        parameters.iter().enumerate().filter(|(_, it)| it.direction.is_output()),
    );
    let names = all.clone().map(|(_, it)| it.name.as_str());
    let positions =
        match_names(&call.interface.name, "output", names, outputs.iter().map(|(name, _)| name.as_str()))?;
    let all = Vec::from_iter(all);
    for (position, (_, output)) in positions.into_iter().zip(&outputs) {
        let (index, parameter) = all[position];
        call.values[index] = encode(&parameter.name, &parameter.type_, output)?;
    }
    Ok(Ok(()))
}

fn update(callable: Py<PyAny>) -> Update {
    Box::new(move || {
        Python::try_attach(|py| callable.call0(py).map(drop).map_err(|error| error.to_string()))
            .unwrap_or(Ok(()))
    })
}
