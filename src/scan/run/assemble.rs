//! From a page's decoded column groups to the record batch that the user gets.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef, RecordBatch, StringArray};
use arrow_schema::SchemaRef;

use super::flaws::{FlawCounts, FlawMessages, becomes_null, row_with};
use super::lookup::{Lookup, Reader};
use crate::decode::{Decoded, Flaw, FlawKind, tracked};
use crate::error::{Error, Kind, Result};
use crate::filter::AmountTest;
use crate::plan::{Conflict, MOST_CHANGES, Page, ReplyRows};
use crate::scan::currency::Currencies;
use crate::scan::fetch::Fetched;
use crate::scan::local_filter::LocalFilter;
use crate::scan::outputs::{Conversion, LookedUp, Output};

/// Joins, filters, checks and converts the pages of one scan. It copies a column only to filter or to convert it.
pub struct Assembler {
    pub schema: SchemaRef,
    pub outputs: Vec<Output>,
    /// The names of the columns in [`Fetched::keys`].
    pub key_names: Vec<String>,
    /// Whether a page's first group is a preselection, whose columns are not delivered.
    pub has_preselection: bool,
    pub local_filter: Option<Arc<LocalFilter>>,
    pub client_check: Option<ClientCheck>,
    pub currencies: Currencies,
    pub lookups: Vec<Lookup>,
    /// Each with the output that it tests.
    pub amount_tests: Vec<(usize, AmountTest)>,
    pub invalid_as_null: bool,
    pub messages: FlawMessages,
}

/// For a filter that names the logon client, on a table that SAP may not limit to that client.
pub struct ClientCheck {
    /// The client column's index in [`Fetched::keys`].
    pub key_column: usize,
    pub logon_client: String,
    /// The error for a row of another client.
    pub refusal: Error,
}

impl Assembler {
    /// Whether SAP sends rows that erpl then filters out.
    pub fn drops_rows(&self) -> bool {
        self.local_filter.is_some() || !self.amount_tests.is_empty()
    }

    /// Puts the groups of a page that has rows side by side, with the outputs in their order.
    pub(super) fn join(&self, page: Page<Fetched>) -> Result<Fetched> {
        let mut groups = page.groups.into_iter().skip(usize::from(self.has_preselection));
        let mut joined = groups.next().ok_or_else(|| Error::internal("a page has no column group"))?;
        for group in groups {
            joined.columns.extend(group.columns);
            joined.reply_bytes = joined.reply_bytes.max(group.reply_bytes);
        }
        joined.columns.sort_by_key(|(output, _)| *output);
        joined.rows = page.rows;
        if let Some(check) = &self.client_check
            && (0..joined.rows).any(|row| joined.key_text(check.key_column, row) != check.logon_client)
        {
            return Err(check.refusal.clone());
        }
        Ok(joined)
    }

    pub(super) fn without_unwanted_rows(&self, joined: Fetched) -> Result<Fetched> {
        let Some(filter) = &self.local_filter else { return Ok(joined) };
        let wanted = filter.wanted(&joined.columns, joined.rows)?;
        let rows: Vec<_> = (0..joined.rows).filter(|&row| wanted[row]).map(|row| (0, row)).collect();
        Fetched::gather(&[&joined], &rows)
    }

    /// Scales the amounts, applies the conversion exits, and replaces codes by their texts.
    pub(super) fn convert(&self, page: &mut Fetched, read: Reader<'_>) -> Result<()> {
        let found =
            self.lookups.iter().map(|lookup| lookup.columns(page, read)).collect::<Result<Vec<_>>>()?;
        let looked_up = |LookedUp { lookup, column }| &found[lookup][column];
        for (index, output) in self.outputs.iter().enumerate() {
            let (field, decoded) = (&output.column.field, &page.columns[index].1);
            let scale = |currencies| self.currencies.scale(field, decoded.array.as_primitive(), currencies);
            let array: ArrayRef = match output.conversion {
                Conversion::None => continue,
                Conversion::Exit(exit) => {
                    let stored = decoded.array.as_string::<i32>().iter();
                    Arc::new(StringArray::from_iter(stored.map(|text| Some(exit.show(text?)))))
                }
                Conversion::OwnCurrency(currency) => scale(page.columns[currency].1.array.as_string()),
                Conversion::LookedUpCurrency(currency) => scale(looked_up(currency)),
                Conversion::Text(text) => Arc::new(looked_up(text).clone()),
            };
            let decoded = &mut page.columns[index].1;
            if let Conversion::LookedUpCurrency(_) = output.conversion {
                flag_unscaled(decoded, &array);
            }
            decoded.array = tracked(array);
        }
        Ok(())
    }

    /// Applies the filter's comparisons of actual amounts to a converted page. An amount that became null meets none.
    pub(super) fn without_unwanted_amounts(&self, page: Fetched, counts: &mut FlawCounts) -> Result<Fetched> {
        if self.amount_tests.is_empty() || page.rows == 0 {
            return Ok(page);
        }
        let mut rows = Vec::from_iter((0..page.rows).map(|row| (0, row)));
        for (index, test) in &self.amount_tests {
            self.check_flaws(&page, *index, |row| rows.binary_search(&(0, row)).is_ok(), counts)?;
            let amounts = page.columns[*index].1.array.as_primitive::<Decimal128Type>();
            rows.retain(|&(_, row)| amounts.is_valid(row) && test.keeps(amounts.value(row)));
        }
        Fetched::gather(&[&page], &rows)
    }

    /// The first `rows` rows of a converted page.
    pub(super) fn batch(&self, page: &Fetched, rows: usize, counts: &mut FlawCounts) -> Result<RecordBatch> {
        let column = |index: usize| {
            self.check_flaws(page, index, |row| row < rows, counts)?;
            Ok(page.columns[index].1.array.slice(0, rows))
        };
        let arrays = (0..self.schema.fields().len()).map(column).collect::<Result<_>>()?;
        RecordBatch::try_new(self.schema.clone(), arrays).map_err(Error::internal)
    }

    /// A value that did not arrive as it is stored is an error, unless the user takes null for it.
    fn check_flaws(
        &self,
        page: &Fetched,
        index: usize,
        is_wanted: impl Fn(usize) -> bool,
        counts: &mut FlawCounts,
    ) -> Result<()> {
        for flaw in page.columns[index].1.flaws.iter().filter(|flaw| is_wanted(flaw.row)) {
            if becomes_null(flaw.kind) && !self.invalid_as_null {
                let origin = match self.outputs[index].conversion {
                    Conversion::LookedUpCurrency(it) => self.lookups[it.lookup].source.origin(it.column),
                    _ => String::new(),
                };
                return Err(self.messages.error(
                    &self.outputs,
                    index,
                    flaw,
                    self.key_of(page, flaw.row),
                    &origin,
                ));
            }
            counts.count(index, flaw.kind);
        }
        Ok(())
    }

    /// The error for a page whose column groups cannot be joined.
    pub(super) fn conflict(&self, page: &Page<Fetched>, conflict: Conflict) -> Error {
        let (row, why, retryable) = match conflict {
            Conflict::Failed(error) => return error,
            Conflict::RepeatedKey(row) => {
                (row, "cannot be joined, because other rows arrive with the same key".to_owned(), None)
            }
            Conflict::KeepsChanging(row) => (
                row,
                format!(
                    "never held still: it changed each of the {MOST_CHANGES} times that it was read again"
                ),
                Some(true),
            ),
        };
        let way_out = match self.messages.function.et_data {
            true => "Read the columns that have a conversion exit in a read of their own",
            false => "Ask for fewer columns, so that one call carries them, or have SAP note 2246160 applied",
        };
        let key = self.key_of(&page.groups[0], row);
        let message = format!(
            "Cannot read {}: a row takes several calls here, and {} {why}. {way_out}.",
            self.messages.table,
            row_with(&key)
        );
        let mut error = Error::new(Kind::Data, message);
        (error.details.key, error.details.retryable) = (key, retryable);
        error
    }

    /// The name and text of each key column.
    fn key_of(&self, reply: &Fetched, row: usize) -> Vec<(String, String)> {
        let names = self.key_names.iter().enumerate();
        names.map(|(column, name)| (name.clone(), reply.key_text(column, row).to_owned())).collect()
    }
}

/// Adds a flaw for each amount that is null in `scaled` alone.
fn flag_unscaled(stored: &mut Decoded, scaled: &ArrayRef) {
    let amounts = stored.array.as_primitive::<Decimal128Type>();
    let rows = (0..amounts.len()).filter(|&row| scaled.is_null(row) && amounts.is_valid(row));
    stored.flaws.extend(rows.map(|row| Flaw {
        row,
        kind: FlawKind::NoCurrency,
        text: amounts.value_as_string(row),
    }));
    stored.flaws.sort_by_key(|flaw| flaw.row);
}
