//! What becomes of values that did not arrive as they are stored: an error, or a null and a warning.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;

use super::Scan;
use super::join::Joined;
use crate::decode::{Flaw, FlawKind};
use crate::dictionary::{Field, SapType};
use crate::error::{Error, Kind, Result};

/// How many values of each output differ from the stored ones, and in what way.
#[derive(Debug, Clone, Default)]
pub struct Tally(BTreeMap<(usize, &'static str), usize>);

impl Tally {
    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(what, count)| *self.0.entry(what).or_default() += count);
    }

    pub fn warnings(&self, scan: &Scan) -> Vec<String> {
        let warning = |(&(output, what), count): (&(usize, &str), _)| {
            let values = if count == &1 { "value" } else { "values" };
            format!("{}-{}: {count} {values} {what}", scan.table.name, scan.outputs[output].column.field.name)
        };
        self.0.iter().map(warning).collect()
    }
}

/// The first `rows` rows of a page, as the user gets them.
pub fn deliver(scan: &Scan, page: &Joined, rows: usize) -> Result<(RecordBatch, Tally)> {
    let mut tally = Tally::default();
    let mut arrays = Vec::new();
    for (index, target) in scan.schema.fields().iter().enumerate() {
        let (output, column) = (&scan.outputs[index], &page.columns[index]);
        let field = &output.column.field;
        for flaw in column.flaws.iter().filter(|flaw| flaw.row < rows) {
            let what = match flaw.kind {
                FlawKind::Invalid | FlawKind::Cut if !scan.options.invalid_as_null => {
                    return Err(refusal(scan, page, field, flaw));
                }
                FlawKind::Invalid => "invalid for the column's type, and read as null",
                FlawKind::Cut => "cut short by SAP, and read as null",
                FlawKind::EndOfDay => "of 240000, read as 23:59:59.999999; time_as=\"string\" keeps it",
                FlawKind::HalfSurrogate => "with half a surrogate pair, which became U+FFFD",
            };
            *tally.0.entry((index, what)).or_default() += 1;
        }
        if matches!(field.sap_type, SapType::Float | SapType::DecFloat) && !scan.function.et_data {
            tally
                .0
                .insert((index, "that SAP may have rounded, because its read function has no ET_DATA"), rows);
        }
        let array = column.array.slice(0, rows);
        arrays.push(match output.currency {
            Some(currency) => {
                scan.currencies.scale(&array, &page.columns[currency].array, target.data_type())
            }
            None => array,
        });
    }
    Ok((RecordBatch::try_new(scan.schema.clone(), arrays).map_err(Error::internal)?, tally))
}

fn refusal(scan: &Scan, page: &Joined, field: &Field, flaw: &Flaw) -> Error {
    let names = scan.layout.key.iter().map(|&column| scan.table.fields[column].name.clone());
    let key: Vec<_> = names.zip(page.keys.iter().map(|column| column.value(flaw.row).to_owned())).collect();
    let spelled: Vec<_> = key.iter().map(|(name, value)| format!("{name} = '{value}'")).collect();
    let place =
        if key.is_empty() { String::new() } else { format!(" in the row with {}", spelled.join(", ")) };
    let what = match flaw.kind {
        FlawKind::Cut if scan.function.et_data => {
            "was cut short by SAP, which returns no more than 127 bytes of a RAW. Leave the column out, or use on_invalid=\"null\"".to_owned()
        }
        FlawKind::Cut => format!(
            "was cut short by {}, which has no ET_DATA here. Have SAP note 2246160 applied, leave the column out, or use on_invalid=\"null\"",
            scan.function.name
        ),
        _ if field.sap_type == SapType::DecFloat && scan.decimal_mark.is_none() => format!(
            "depends on the logon user's decimal mark, which erpl looks up in USR01. Ask for the right to read that table, or use as_text=[\"{}\"]",
            field.name
        ),
        _ => format!("is no valid {}. Use as_text=[\"{}\"] for SAP's text, or on_invalid=\"null\"", field.datatype, field.name),
    };
    let message = format!("The value '{}' of {}-{}{place} {what}.", flaw.text, scan.table.name, field.name);
    let mut error = Error::new(Kind::Data, message).on_table(&scan.table.name).on_column(&field.name);
    (error.details.key, error.details.raw) = (key, Some(flaw.text.clone()));
    error
}
