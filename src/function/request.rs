//! A call that has been checked against its function's description, and can be sent.

use std::sync::Arc;
use std::time::Duration;

use super::encode::{encode, match_names};
use super::input::Input;
use crate::error::{Error, Result};
use crate::transport::{Argument, Call, Parameter};
use crate::wire::abap::{self, Direction, Interface, Kind, Type, Value};

/// The inputs of one call, by the names of their parameters.
pub type Inputs = Vec<(String, Input)>;

#[derive(Debug, Clone, Default)]
pub struct CallOptions {
    /// The outputs that the caller does not want.
    pub skip: Vec<String>,
    /// Whether tables come as Arrow.
    pub arrow: bool,
    /// Whether a failure in RETURN is an error.
    pub check: bool,
    pub invalid_as_null: bool,
    /// In place of the connection's.
    pub timeout: Option<Duration>,
    /// Whether the call may be repeated after its connection broke.
    pub idempotent: bool,
}

pub struct Request {
    pub call: Call,
    pub interface: Arc<Interface>,
    /// The indexes of the parameters that the caller gets back.
    pub outputs: Vec<usize>,
    pub options: CallOptions,
}

/// Whether a BAPI reports its messages in this output: RETURN, or one such as ET_RETURN that has the type for it.
pub fn is_return(parameter: &abap::Parameter) -> bool {
    let Type::Structure(message) = parameter.type_.row().unwrap_or(&parameter.type_) else { return false };
    let is_named = parameter.name == "RETURN"
        || (parameter.name.contains("RETURN") && message.name.starts_with("BAPIRET"));
    is_named && parameter.direction.is_output() && message.fields.iter().any(|field| field.name == "TYPE")
}

impl CallOptions {
    /// The indexes of the outputs that are not skipped.
    pub fn outputs(&self, interface: &Interface) -> Result<Vec<usize>> {
        let all = interface.parameters.iter().enumerate().filter(|(_, it)| it.direction.is_output());
        let names = all.clone().map(|(_, it)| it.name.as_str());
        let skipped = match_names(&interface.name, "output", names, self.skip.iter().map(String::as_str))?;
        let mut outputs = Vec::new();
        for (position, (index, parameter)) in all.enumerate() {
            if !skipped.contains(&position) {
                outputs.push(index);
            } else if self.check && is_return(parameter) {
                return Err(Error::config(format!(
                    "With {} skipped, a failure of {} would go unnoticed. Take it out of skip, or pass check=False.",
                    parameter.name, interface.name
                )));
            }
        }
        Ok(outputs)
    }
}

impl Request {
    pub fn new(interface: Arc<Interface>, inputs: &Inputs, options: &CallOptions) -> Result<Self> {
        let (function, outputs) = (&interface.name, options.outputs(&interface)?);
        let names = interface.parameters.iter().map(|it| it.name.as_str());
        let given = match_names(function, "parameter", names, inputs.iter().map(|(name, _)| name.as_str()))?;
        let mut call = Call { reply_limit: None, ..Call::new(function) };
        for (index, parameter) in interface.parameters.iter().enumerate() {
            let input = given.iter().position(|it| *it == index).map(|position| &inputs[position].1);
            let is_wanted = outputs.contains(&index);
            let value = value_to_send(parameter, input, is_wanted)
                .map_err(|error| error.clone().with_message(format!("{function}: {error}")))?;
            if value.is_some() || is_wanted {
                call = call.with(
                    &parameter.name,
                    Parameter::Typed(Argument::described(parameter, value, is_wanted)),
                );
            }
        }
        Ok(Self { call, interface, outputs, options: options.clone() })
    }

    pub fn function(&self) -> &str {
        &self.interface.name
    }

    /// What was sent for a parameter, or else its initial value.
    pub fn sent(&self, parameter: &abap::Parameter) -> Value {
        match self.call.parameters.iter().find(|(name, _)| *name == parameter.name) {
            Some((_, Parameter::Typed(Argument { input: Some(value), .. }))) => Value::clone(value),
            _ => Value::initial(&parameter.type_),
        }
    }
}

fn value_to_send(
    parameter: &abap::Parameter,
    input: Option<&Input>,
    is_wanted: bool,
) -> Result<Option<Value>> {
    let abap::Parameter { name, direction, type_, optional, .. } = parameter;
    // These come back as None when they are empty, so None is a value of theirs.
    let takes_null =
        matches!(type_, Type::Scalar(it) if matches!(it.kind, Kind::Date | Kind::Time | Kind::UtcLong));
    match (input.filter(|it| !matches!(it, Input::Null) || (takes_null && !optional)), direction) {
        (Some(_), Direction::Export) => Err(Error::config(format!(
            "{name} is an export, which comes back and cannot be sent. Leave it out."
        ))),
        (Some(input), _) => encode(name, type_, input).map(Some),
        (None, Direction::Import | Direction::Changing) if !optional => Err(Error::config(format!(
            "the mandatory parameter {name} is missing or None. describe_function shows its type."
        ))),
        // As SAP's SDK does, since a parameter that is not sent may not come back.
        (None, Direction::Changing) if is_wanted => Ok(Some(Value::initial(type_))),
        (None, _) => Ok(None),
    }
}
