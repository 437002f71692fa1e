//! Reads a reply into the form that the caller wants, and finds in it what makes the call a failure.

use arrow_array::RecordBatch;

use super::arrow_output::TableBuilder;
use super::flaws::Flaws;
use super::path::Path;
use super::request::{Request, is_return};
use crate::transport::Results;
use crate::wire::abap::{Heap, Literal, Parameter, Type, Value, View};
use crate::wire::{Fault, FaultKind, Malformed, check_width, travels_as_rows};

#[derive(Debug, Clone)]
pub enum Output {
    Value(Value),
    Table(RecordBatch),
    /// A structure whose tables are Arrow.
    Fields(Vec<(String, Self)>),
}

#[derive(Debug, Clone, Default)]
pub struct Outputs {
    pub values: Vec<(String, Output)>,
    pub warnings: Vec<String>,
}

impl Output {
    /// The memory that it takes.
    pub fn size(&self) -> usize {
        match self {
            Self::Value(value) => value.size(),
            Self::Table(batch) => batch.get_array_memory_size(),
            Self::Fields(fields) => fields.iter().map(|(_, output)| output.size()).sum(),
        }
    }
}

/// A reply that has been read.
#[derive(Default)]
pub struct Reply {
    pub outputs: Outputs,
    pub flaws: Flaws,
    /// The messages in RETURN that report a failure.
    pub failures: Vec<Fault>,
}

impl Reply {
    pub fn read(request: &Request, results: &dyn Results) -> Result<Self, Malformed> {
        let mut reply = Self::default();
        for parameter in request.outputs.iter().map(|&index| &request.interface.parameters[index]) {
            let streamed = request.options.arrow.then(|| streamed(parameter, results)).flatten();
            let output = match streamed {
                Some(batch) => Output::Table(batch),
                None => {
                    let value = results
                        .value(&parameter.name, &parameter.type_)?
                        .unwrap_or_else(|| request.sent(parameter));
                    reply.flaws.inspect(value.view(), &Path::Parameter(&parameter.name));
                    if is_return(parameter) {
                        reply.failures.extend(value.view().rows().chain([value.view()]).filter_map(failure));
                    }
                    if request.options.arrow { with_arrow(value.view())? } else { Output::Value(value) }
                }
            };
            reply.outputs.values.push((parameter.name.clone(), output));
        }
        reply.outputs.warnings = reply.flaws.warnings(request.function());
        Ok(reply)
    }
}

/// The quick way for a flat table, whose rows are never whole in memory. `None` if anything about it is unusual, which
/// the general way then finds.
fn streamed(parameter: &Parameter, results: &dyn Results) -> Option<RecordBatch> {
    let is_plain = travels_as_rows(parameter.direction, &parameter.type_) && !is_return(parameter);
    let row = parameter.type_.row().filter(|_| is_plain)?;
    Heap::default().check_room(results.count(&parameter.name).ok()?.saturating_mul(row.width())).ok()?;
    let (mut builder, mut fits) = (TableBuilder::new(row), true);
    let read = results.blocks(&parameter.name, &mut |block| {
        fits &= block.width >= row.width() && check_width(row, block.width).is_ok();
        if fits {
            builder.extend(block.each().map(|bytes| View::flat(row, bytes)));
        }
    });
    (read.is_ok() && fits && !builder.has_flaws).then(|| builder.finish().ok())?
}

fn with_arrow(value: View<'_>) -> Result<Output, Malformed> {
    match value.type_ {
        Type::Table(table) => {
            let mut builder = TableBuilder::new(&table.row);
            builder.extend(value.rows());
            builder
                .finish()
                .map(Output::Table)
                .map_err(|cause| Malformed(format!("Arrow cannot hold a table: {cause}")))
        }
        Type::Structure(_) if !value.type_.is_flat() => {
            let fields = value.fields().map(|(field, it)| Ok((field.name.clone(), with_arrow(it)?)));
            fields.collect::<Result<_, _>>().map(Output::Fields)
        }
        _ => Literal::Copy(value).to_value(value.type_).map(Output::Value),
    }
}

/// A row of BAPIRET2 and its relatives. The oldest has the class and the number together, in CODE.
fn failure(message: View<'_>) -> Option<Fault> {
    let (severity, code) = (message.text_of("TYPE"), message.text_of("CODE"));
    let (class, number) = match code.split_at_checked(2) {
        Some((class, number)) => (class.trim().to_owned(), number.to_owned()),
        None => (message.text_of("ID"), message.text_of("NUMBER")),
    };
    matches!(&*severity, "E" | "A" | "X").then(|| Fault {
        kind: FaultKind::Message,
        key: String::new(),
        text: message.text_of("MESSAGE"),
        class,
        severity,
        number,
        variables: [1, 2, 3, 4].map(|nth| message.text_of(&format!("MESSAGE_V{nth}"))),
    })
}
