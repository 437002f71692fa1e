//! Between the parameters of a message and the typed values that a function works with.

use super::context::Outcome;
use crate::simulator::custom::Invocation;
use crate::wire::abap::{Direction, Interface, Literal, Value, View};
use crate::wire::{Fault, Malformed, Parameters, Request};

pub fn illegal_type(cause: Malformed) -> Box<Fault> {
    Fault::dump("CALL_FUNCTION_ILLEGAL_DATA_TYP", &format!("A value does not fit its type: {cause}.")).into()
}

impl<'a> Invocation<'a> {
    /// An input that was not sent is initial, unless it is mandatory.
    pub(super) fn of_request(interface: &'a Interface, request: &Request) -> Outcome<Self> {
        let mut values = Vec::new();
        for parameter in &interface.parameters {
            let sent = request.parameters.get(&parameter.name, &parameter.type_).map_err(illegal_type)?;
            let is_needed = matches!(parameter.direction, Direction::Import | Direction::Changing);
            if sent.is_none() && is_needed && !parameter.optional && parameter.type_.is_flat() {
                let text = format!("The call of {} lacks the parameter {}.", interface.name, parameter.name);
                return Err(Fault::dump("CALL_FUNCTION_PARM_MISSING", &text).into());
            }
            values.push(sent.unwrap_or_else(|| Value::initial(&parameter.type_)));
        }
        Ok(Self { interface, values, updates: Vec::new() })
    }

    fn index(&self, name: &str) -> usize {
        self.interface
            .parameters
            .iter()
            .position(|it| it.name == name)
            .expect("a function knows its parameters")
    }

    pub(super) fn get(&self, name: &str) -> View<'_> {
        self.values[self.index(name)].view()
    }

    pub(super) fn text(&self, name: &str) -> String {
        self.get(name).text().unwrap_or_default()
    }

    /// The results, with `outputs` in place of those parameters' values.
    pub(super) fn results(&self, request: &Request, outputs: &[(&str, Literal<'_>)]) -> Outcome {
        let mut results = Parameters::default();
        for (parameter, value) in self.interface.parameters.iter().zip(&self.values) {
            if parameter.direction.is_output() && request.wants(&parameter.name) {
                let set = outputs.iter().find(|(name, _)| *name == parameter.name);
                let set =
                    set.map(|(_, it)| it.to_value(&parameter.type_)).transpose().map_err(illegal_type)?;
                results.put(&parameter.name, parameter.direction, set.as_ref().unwrap_or(value).view());
            }
        }
        Ok(results)
    }
}

/// The outputs that a standard function sets.
pub type Outputs<'a> = Vec<(&'static str, Literal<'a>)>;

/// A row of BAPIRET2. `code` is the message's class and number, as in `V1 302`.
pub fn message(severity: &str, code: &str, text: &str, variables: &[&str]) -> Literal<'static> {
    let (class, number) = code.split_once(' ').unwrap_or_default();
    let cut = |text: &str, most| String::from_utf16_lossy(&Vec::from_iter(text.encode_utf16().take(most)));
    let head = [
        ("TYPE", severity.into()),
        ("ID", class.into()),
        ("NUMBER", number.into()),
        ("MESSAGE", cut(text, 220)),
    ];
    let names = ["MESSAGE_V1", "MESSAGE_V2", "MESSAGE_V3", "MESSAGE_V4"];
    Literal::texts(head.into_iter().chain(names.into_iter().zip(variables.iter().map(|it| cut(it, 50)))))
}
