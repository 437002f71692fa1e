//! Finds the returned values that Python and Arrow cannot hold as they are.

use std::collections::BTreeMap;

use super::item::{Item, Scratch};
use super::path::Path;
use crate::decode::FlawKind;
use crate::error::{Error, Kind};
use crate::wire::abap::{Type, View};

#[derive(Default)]
pub struct Flaws {
    /// By the path without its row numbers.
    counts: BTreeMap<(String, FlawKind), usize>,
    pub first_invalid: Option<Error>,
    scratch: Scratch,
}

impl Flaws {
    pub fn inspect(&mut self, value: View<'_>, path: &Path<'_>) {
        match value.type_ {
            Type::Structure(_) => {
                value.fields().for_each(|(field, it)| self.inspect(it, &Path::Field(path, &field.name)))
            }
            Type::Table(_) => {
                value.rows().enumerate().for_each(|(index, row)| self.inspect(row, &Path::Row(path, index)))
            }
            Type::Scalar(scalar) => {
                let Some(kind) = Item::read(*scalar, value, &mut self.scratch).1 else { return };
                *self.counts.entry((path.without_rows(), kind)).or_default() += 1;
                if kind == FlawKind::Invalid && self.first_invalid.is_none() {
                    let hex = || value.content().iter().map(|byte| format!("{byte:02X}")).collect();
                    let raw: String = value.text().unwrap_or_else(hex).chars().take(100).collect();
                    let mut error = Error::new(
                        Kind::Data,
                        format!("the value '{raw}' of {path} is no valid {}", scalar.name()),
                    );
                    error.details.raw = Some(raw);
                    self.first_invalid = Some(error.on_column(&path.without_rows()));
                }
            }
        }
    }

    pub fn warnings(&self, function: &str) -> Vec<String> {
        let warning = |((path, kind), count): (&(String, FlawKind), &usize)| {
            let what = match kind {
                FlawKind::EndOfDay => "of 240000, returned as 23:59:59.999999",
                FlawKind::HalfSurrogate => "with half a surrogate pair, which became U+FFFD",
                _ => "invalid for the type, and returned as null",
            };
            format!("{function}: {path} has {count} {} {what}", if *count == 1 { "value" } else { "values" })
        };
        self.counts.iter().map(warning).collect()
    }
}
