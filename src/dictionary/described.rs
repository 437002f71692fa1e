//! erpl's own calls of a function whose types come from the system.

use super::Caller;
use crate::transport::{Argument, Call, Failure, Parameter};
use crate::wire::Malformed;
use crate::wire::abap::{Interface, Literal, Value};

/// Calls `function`, and returns the `outputs`. It asks for no others.
pub fn call_described<const N: usize>(
    caller: Caller<'_>,
    function: &Interface,
    inputs: &[(&str, Literal<'_>)],
    outputs: [&str; N],
) -> Result<[Value; N], Failure> {
    let parameter = |name: &str| {
        function
            .parameter(name)
            .ok_or_else(|| Malformed(format!("{} has no parameter {name}", function.name)))
    };
    let mut call = Call { reply_limit: None, ..Call::new(&function.name) };
    for (name, literal) in inputs {
        let input = literal.to_value(&parameter(name)?.type_)?;
        call = call.with(
            name,
            Parameter::Typed(Argument::described(parameter(name)?, Some(input), outputs.contains(name))),
        );
    }
    for name in outputs.iter().filter(|name| inputs.iter().all(|input| input.0 != **name)) {
        call = call.with(name, Parameter::Typed(Argument::described(parameter(name)?, None, true)));
    }
    let results = caller(&call)?;
    let mut values = Vec::new();
    for name in outputs {
        let value = results.value(name, &parameter(name)?.type_)?;
        values.push(value.ok_or_else(|| Malformed(format!("the reply lacks {name}")))?);
    }
    Ok(std::array::from_fn(|_| values.remove(0)))
}
