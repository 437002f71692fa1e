//! A function's description: fetched under the name that a user has typed, and listed for people.

use std::cell::RefCell;
use std::sync::Arc;

use crate::client::Client;
use crate::dictionary::{Caller, FUNCTION_NOT_FOUND};
use crate::error::{Error, Kind, Result};
use crate::filter::notation;
use crate::runtime::CancelToken;
use crate::transport::{Call, Failure, advice};
use crate::wire::abap::{Interface, Parameter, Type};

const MAX_NAME: usize = 30;

pub fn normal_name(name: &str) -> Result<String> {
    let normal = notation::visible(name).to_uppercase();
    if !(1..=MAX_NAME).contains(&normal.len()) || !normal.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::config(format!(
            "{name:.60?} is no name of a function module, which has 1 to {MAX_NAME} characters and no blanks."
        )));
    }
    Ok(normal)
}

pub fn describe(client: &Client, name: &str, cancel: &CancelToken) -> Result<Arc<Interface>> {
    describe_through(client, &|call| client.call(call, cancel), name, cancel)
}

pub fn describe_through(
    client: &Client,
    caller: Caller<'_>,
    name: &str,
    cancel: &CancelToken,
) -> Result<Arc<Interface>> {
    let (name, last) = (normal_name(name)?, RefCell::new(String::new()));
    let noting = |call: &Call| {
        last.replace(call.function.clone());
        caller(call)
    };
    client.interface(&name, &noting, cancel).map_err(|failure| match failure {
        Failure::Fault(fault) if fault.key == FUNCTION_NOT_FOUND => {
            let message = format!(
                "This system has no function module {name}. Transaction SE37 lists those that it has."
            );
            advice::from_fault(Kind::Config, &fault, message)
        }
        Failure::Fatal(error) if error.kind == Kind::Data => {
            error.clone().with_message(format!("Cannot describe {name}: {error}."))
        }
        failure => advice::explain(failure, &last.borrow(), &format!("describe {name}")),
    })
}

/// A row of `describe_function`: a parameter, or a field inside one.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
pub struct DescribedField {
    pub name: String,
    pub direction: &'static str,
    pub optional: bool,
    pub r#type: String,
    pub default: String,
    pub description: String,
}

/// Each parameter, followed by its fields if they are wanted, and then the exceptions.
pub fn list_fields(interface: &Interface, with_fields: bool) -> Vec<DescribedField> {
    let mut rows = Vec::new();
    for Parameter { name, direction, type_, optional, default, description } in &interface.parameters {
        let (name, default, description) = (name.clone(), default.clone(), description.clone());
        rows.push(DescribedField {
            name,
            direction: direction.name(),
            optional: *optional,
            r#type: shown(type_),
            default,
            description,
        });
        if with_fields {
            add_fields(type_, &mut rows);
        }
    }
    rows.extend(interface.exceptions.iter().map(|name| {
        let (r#type, default, description) = Default::default();
        DescribedField {
            name: name.clone(),
            direction: "exception",
            optional: false,
            r#type,
            default,
            description,
        }
    }));
    rows
}

/// Adds the fields of the last row, whose type this is.
fn add_fields(type_: &Type, rows: &mut Vec<DescribedField>) {
    if let Some(row) = type_.row() {
        return add_fields(row, rows);
    }
    let Some(outer) = rows.last().cloned() else { return };
    for field in type_.fields() {
        let (name, description) = (format!("{}.{}", outer.name, field.name), field.description.clone());
        rows.push(DescribedField {
            name,
            r#type: shown(&field.type_),
            optional: true,
            default: String::new(),
            description,
            ..outer
        });
        add_fields(&field.type_, rows);
    }
}

fn shown(type_: &Type) -> String {
    match type_ {
        Type::Scalar(scalar) => scalar.to_string(),
        Type::Structure(structure) => structure.name.clone(),
        Type::Table(table) => format!("table of {}", shown(&table.row)),
    }
}
