//! A reply as it came, with its tables still compressed.

use crate::transport::{Argument, Call, Parameter, Results};
use crate::wire::abap::{Type, Value};
use crate::wire::{Malformed, Parameters, RowBlock};

/// For the tables that are inflated whole, such as a list of fields.
const MAX_SMALL_TABLE: usize = 64 << 20;

pub struct NativeResults {
    parameters: Parameters,
    /// The name and the number of the lines that have gone to the call's sink.
    lines: Option<(String, usize)>,
    size: usize,
}

impl NativeResults {
    /// Checks the width of each table's rows. Half as many rows of twice the width would be the same bytes, and a
    /// short reply looks like the end of the table. The rows of a described type are checked when they are read.
    pub fn checked(
        call: &Call,
        parameters: Parameters,
        lines: Option<usize>,
        size: usize,
    ) -> Result<Self, Malformed> {
        for (name, parameter) in &call.parameters {
            let Some(table) = parameters.table(name).filter(|table| table.count > 0) else { continue };
            let fits = match parameter {
                Parameter::Rows { width, .. } => table.width == 2 * width,
                Parameter::Typed(Argument { is_fixed_layout: false, .. }) => true,
                _ if table.width.saturating_mul(table.count) > MAX_SMALL_TABLE => {
                    return Err(Malformed(format!("{name} exceeds the limit of {MAX_SMALL_TABLE} bytes")));
                }
                // Structures grow and shrink a little from one release to the next.
                Parameter::Typed(Argument { type_: Type::Table(expected), .. }) => {
                    (expected.row.width() / 2 + 1..2 * expected.row.width()).contains(&table.width)
                }
                _ => false,
            };
            if !fits {
                return Err(Malformed(format!("the rows of {name} cannot be {} bytes wide", table.width)));
            }
        }
        Ok(Self { parameters, lines: call.lines().map(str::to_owned).zip(lines), size })
    }
}

/// SAP returns every output that was asked for, empty ones too. Taking a missing table for an empty one
/// would end a read early.
fn missing(name: &str) -> Malformed {
    Malformed(format!("the reply lacks {name}"))
}

impl Results for NativeResults {
    fn bytes(&self, name: &str) -> Result<Vec<u8>, Malformed> {
        self.parameters.value(name).map(<[u8]>::to_vec).ok_or_else(|| missing(name))
    }

    fn value(&self, name: &str, type_: &Type) -> Result<Option<Value>, Malformed> {
        self.parameters.get(name, type_)
    }

    fn count(&self, name: &str) -> Result<usize, Malformed> {
        match self.parameters.table(name) {
            Some(table) => Ok(table.count),
            None => {
                self.lines.as_ref().filter(|(it, _)| it == name).map(|it| it.1).ok_or_else(|| missing(name))
            }
        }
    }

    fn blocks(&self, name: &str, sink: &mut dyn FnMut(RowBlock<'_>)) -> Result<(), Malformed> {
        self.parameters.table(name).ok_or_else(|| missing(name))?.blocks(sink)
    }

    fn size(&self) -> usize {
        self.size
    }
}
