//! From a page's decoded column groups to the record batch that the user gets.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::flaws::{FlawCounts, FlawMessages, becomes_null, row_with};
use crate::decode::tracked;
use crate::error::{Error, Kind, Result};
use crate::plan::{Conflict, MOST_CHANGES, Page, ReplyRows};
use crate::scan::currency::Currencies;
use crate::scan::fetch::Fetched;
use crate::scan::local_filter::LocalFilter;
use crate::scan::outputs::Output;

/// Joins, filters, checks and scales the pages of one scan. It copies a column only to filter or to scale it.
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

    /// The first `rows` rows of a joined page. A value that did not arrive as it is stored is an error, unless the
    /// user takes null for it.
    pub(super) fn batch(&self, page: &Fetched, rows: usize) -> Result<(RecordBatch, FlawCounts)> {
        let mut counts = FlawCounts::default();
        let mut arrays = Vec::new();
        for (index, target) in self.schema.fields().iter().enumerate() {
            let (output, column) = (&self.outputs[index], &page.columns[index].1);
            for flaw in column.flaws.iter().filter(|flaw| flaw.row < rows) {
                if becomes_null(flaw.kind) && !self.invalid_as_null {
                    return Err(self.messages.error(&self.outputs, index, flaw, self.key_of(page, flaw.row)));
                }
                counts.count(index, flaw.kind);
            }
            let array = column.array.slice(0, rows);
            arrays.push(match output.currency {
                Some(currency) => tracked(self.currencies.scale(
                    &array,
                    &page.columns[currency].1.array,
                    target.data_type(),
                )),
                None => array,
            });
        }
        Ok((RecordBatch::try_new(self.schema.clone(), arrays).map_err(Error::internal)?, counts))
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
