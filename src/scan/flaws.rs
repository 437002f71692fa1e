//! What becomes of values that did not arrive as they are stored: an error, or a null and a warning.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;

use super::fetched::Fetched;
use super::{Scan, join};
use crate::decode::{Flaw, FlawKind, tracked};
use crate::dictionary::{Field, SapType};
use crate::error::{Error, Kind, Result};

/// The bytes of a RAW that fit into ET_DATA's buffer.
const LONGEST_RAW: usize = 127;

/// How pages differ from the stored rows.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    /// The values of each output that have this flaw.
    values: BTreeMap<(usize, FlawKind), usize>,
    /// Rows that were deleted, or left the filter, between two calls for them.
    pub vanished: usize,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.vanished += other.vanished;
        other.values.into_iter().for_each(|(what, count)| *self.values.entry(what).or_default() += count);
    }

    /// The values that became null, by the index of their column. A column may come several times.
    pub fn nulled(&self) -> impl Iterator<Item = (usize, usize)> {
        let nulled = self.values.iter().filter(|((_, kind), _)| becomes_null(*kind));
        nulled.map(|(&(output, _), &count)| (output, count))
    }

    pub fn warnings(&self, scan: &Scan) -> Vec<String> {
        let warning = |(&(output, kind), count): (&(usize, FlawKind), _)| {
            let values = if count == &1 { "value" } else { "values" };
            let what = match kind {
                FlawKind::Invalid => "invalid for the column's type, and read as null",
                FlawKind::Cut => "cut short by SAP, and read as null",
                FlawKind::Rounded => "rounded by SAP, and read as null",
                FlawKind::EndOfDay => "of 240000, read as 23:59:59.999999; time_as=\"string\" keeps it",
                FlawKind::HalfSurrogate => "with half a surrogate pair, which became U+FFFD",
            };
            format!("{}-{}: {count} {values} {what}", scan.table.name, scan.outputs[output].column.field.name)
        };
        self.values.iter().map(warning).collect()
    }
}

fn becomes_null(kind: FlawKind) -> bool {
    matches!(kind, FlawKind::Invalid | FlawKind::Cut | FlawKind::Rounded)
}

/// The first `rows` rows of a page, as the user gets them.
pub fn deliver(scan: &Scan, page: &Fetched, rows: usize) -> Result<(RecordBatch, Tally)> {
    let mut tally = Tally::default();
    let mut arrays = Vec::new();
    for (index, target) in scan.schema.fields().iter().enumerate() {
        let (output, column) = (&scan.outputs[index], &page.columns[index].1);
        let field = &output.column.field;
        for flaw in column.flaws.iter().filter(|flaw| flaw.row < rows) {
            if becomes_null(flaw.kind) && !scan.options.invalid_as_null {
                return Err(refusal(scan, page, field, flaw));
            }
            *tally.values.entry((index, flaw.kind)).or_default() += 1;
        }
        let array = column.array.slice(0, rows);
        arrays.push(match output.currency {
            Some(currency) => {
                tracked(scan.currencies.scale(&array, &page.columns[currency].1.array, target.data_type()))
            }
            None => array,
        });
    }
    Ok((RecordBatch::try_new(scan.schema.clone(), arrays).map_err(Error::internal)?, tally))
}

fn refusal(scan: &Scan, page: &Fetched, field: &Field, flaw: &Flaw) -> Error {
    let key = scan.key_of(page, flaw.row);
    let place = if key.is_empty() { String::new() } else { format!(" in the row{}", join::spelled(&key)) };
    let is_long_raw = matches!(field.sap_type, SapType::Raw | SapType::LongRaw) && field.length > LONGEST_RAW;
    let what = match flaw.kind {
        FlawKind::Rounded => rounded(scan),
        FlawKind::Cut if is_long_raw => format!(
            "was cut short by SAP. No read function delivers more than {LONGEST_RAW} bytes of a RAW or LRAW. Leave the column out, or use on_invalid=\"null\""
        ),
        FlawKind::Cut if scan.function.et_data => {
            "was cut short by SAP, and a conversion exit keeps it from coming through ET_DATA. Leave the column out, or use on_invalid=\"null\"".to_owned()
        }
        FlawKind::Cut => format!(
            "was cut short by {}, which has no ET_DATA here. Have SAP note 2246160 applied, leave the column out, or use on_invalid=\"null\"",
            scan.function.name
        ),
        _ if field.sap_type == SapType::DecFloat && scan.function.et_data && scan.decimal_mark.is_none() => format!(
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

/// Names every column that could fail in the same way, so that one change to the read is enough.
fn rounded(scan: &Scan) -> String {
    let columns = scan.outputs.iter().map(|output| &output.column);
    let floats =
        columns.filter(|column| column.is_parsed_float() && !scan.function.et_data_is_exact(&column.field));
    let names: Vec<_> = floats.map(|column| column.field.name.as_str()).collect();
    let (why, remedy) = match scan.function.et_data {
        true => ("ET_DATA would run its conversion exit".to_owned(), ""),
        false => (
            format!("{} has no ET_DATA here", scan.function.name),
            " For exact values, have SAP note 2246160 applied.",
        ),
    };
    format!(
        "was rounded by SAP, because {why}. The columns that SAP rounds in this read are {}.{remedy} You can leave \
         them out, take SAP's rounded text with as_text={names:?}, or read such values as null with on_invalid=\"null\"",
        names.join(", ")
    )
}
