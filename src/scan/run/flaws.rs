//! Values that did not arrive as they are stored: their counts, and the warnings and errors about them.

use std::collections::BTreeMap;

use crate::decode::{Flaw, FlawKind};
use crate::error::{Error, Kind};
use crate::scan::outputs::Output;
use crate::schema::{ReadFunction, SapType, Table};

/// The bytes of a RAW that fit into ET_DATA's buffer.
const LONGEST_RAW: usize = 127;

/// How the delivered pages differ from the stored rows.
#[derive(Debug, Clone, Default)]
pub struct FlawCounts {
    /// The number of values for each output and kind of flaw.
    values: BTreeMap<(usize, FlawKind), usize>,
    /// Rows that were deleted, or left the filter, between two calls for them.
    pub vanished: usize,
}

impl FlawCounts {
    pub(super) fn count(&mut self, output: usize, kind: FlawKind) {
        *self.values.entry((output, kind)).or_default() += 1;
    }

    pub fn add(&mut self, other: Self) {
        self.vanished += other.vanished;
        other.values.into_iter().for_each(|(what, count)| *self.values.entry(what).or_default() += count);
    }

    /// The values that became null, by the index of their column. A column may come several times.
    pub fn nulled(&self) -> impl Iterator<Item = (usize, usize)> {
        let nulled = self.values.iter().filter(|((_, kind), _)| becomes_null(*kind));
        nulled.map(|(&(output, _), &count)| (output, count))
    }
}

pub(super) fn becomes_null(kind: FlawKind) -> bool {
    matches!(kind, FlawKind::Invalid | FlawKind::Cut | FlawKind::Rounded | FlawKind::NoCurrency)
}

/// Names a row by its key, if it has one.
pub(super) fn row_with(key: &[(String, String)]) -> String {
    let terms: Vec<_> = key.iter().map(|(name, value)| format!("{name} = '{value}'")).collect();
    if terms.is_empty() { "the row".to_owned() } else { format!("the row with {}", terms.join(", ")) }
}

/// Words the warnings and errors for flaws. The advice depends on what the system can do.
pub struct FlawMessages {
    pub table: String,
    pub function: ReadFunction,
    pub knows_decimal_mark: bool,
}

impl FlawMessages {
    pub(super) fn warnings(&self, outputs: &[Output], counts: &FlawCounts) -> Vec<String> {
        let warning = |(&(output, kind), count): (&(usize, FlawKind), _)| {
            let values = if count == &1 { "value" } else { "values" };
            let what = match kind {
                FlawKind::Invalid => "invalid for the column's type, and read as null",
                FlawKind::Cut => "cut short by SAP, and read as null",
                FlawKind::Rounded => "rounded by SAP, and read as null",
                FlawKind::NoCurrency => "whose currency was not found, and read as null",
                FlawKind::EndOfDay => "of 240000, read as 23:59:59.999999; time_as=\"string\" keeps it",
                FlawKind::HalfSurrogate => "with half a surrogate pair, which became U+FFFD",
            };
            format!("{}-{}: {count} {values} {what}", self.table, outputs[output].column.field.name)
        };
        counts.values.iter().map(warning).collect()
    }

    /// `origin` says where the currency of an amount should be.
    pub(super) fn error(
        &self,
        outputs: &[Output],
        output: usize,
        flaw: &Flaw,
        key: Vec<(String, String)>,
        origin: &str,
    ) -> Error {
        let field = &outputs[output].column.field;
        let place = if key.is_empty() { String::new() } else { format!(" in {}", row_with(&key)) };
        let is_long_raw =
            matches!(field.sap_type, SapType::Raw | SapType::LongRaw) && field.length > LONGEST_RAW;
        let what = match flaw.kind {
            FlawKind::NoCurrency => format!(
                "has no currency in {origin}, because that row is missing or its currency is blank. Use on_invalid=\"null\", or currency=\"stored\""
            ),
            FlawKind::Rounded => self.rounded(outputs),
            FlawKind::Cut if is_long_raw => format!(
                "was cut short by SAP. No read function delivers more than {LONGEST_RAW} bytes of a RAW or LRAW. Leave the column out, or use on_invalid=\"null\""
            ),
            FlawKind::Cut if self.function.et_data => {
                "was cut short by SAP, and a conversion exit keeps it from coming through ET_DATA. Leave the column out, or use on_invalid=\"null\"".to_owned()
            }
            FlawKind::Cut => format!(
                "was cut short by {}, which has no ET_DATA here. Have SAP note 2246160 applied, leave the column out, or use on_invalid=\"null\"",
                self.function.name
            ),
            _ if field.sap_type == SapType::DecFloat && self.function.et_data && !self.knows_decimal_mark => format!(
                "depends on the logon user's decimal mark, which erpl looks up in USR01. Ask for the right to read that table, or use as_text=[\"{}\"]",
                field.name
            ),
            _ => format!("is no valid {}. Use as_text=[\"{}\"] for SAP's text, or on_invalid=\"null\"", field.datatype, field.name),
        };
        let advice = Table::packed_content_advice(&self.table);
        let message =
            format!("The value '{}' of {}-{}{place} {what}.{advice}", flaw.text, self.table, field.name);
        let mut error = Error::new(Kind::Data, message).on_table(&self.table).on_column(&field.name);
        (error.details.key, error.details.raw) = (key, Some(flaw.text.clone()));
        error
    }

    /// Names every column that could fail in the same way, so that one change to the read is enough.
    fn rounded(&self, outputs: &[Output]) -> String {
        let columns = outputs.iter().map(|output| &output.column);
        let floats = columns
            .filter(|column| column.is_parsed_float() && !self.function.et_data_is_exact(&column.field));
        let names: Vec<_> = floats.map(|column| column.field.name.as_str()).collect();
        let (why, remedy) = match self.function.et_data {
            true => ("ET_DATA would run its conversion exit".to_owned(), ""),
            false => (
                format!("{} has no ET_DATA here", self.function.name),
                " For exact values, have SAP note 2246160 applied.",
            ),
        };
        format!(
            "was rounded by SAP, because {why}. The columns that SAP rounds in this read are {}.{remedy} You can leave \
         them out, take SAP's rounded text with as_text={names:?}, or read such values as null with on_invalid=\"null\"",
            names.join(", ")
        )
    }
}
