//! Puts a whole page's column groups side by side, and leaves out the rows that the filter does not want.

use arrow_array::cast::AsArray;

use super::Scan;
use super::fetched::Fetched;
use crate::decode::Decoded;
use crate::error::{Error, Kind, Result};
use crate::plan::{Conflict, MOST_CHANGES, Page, Rows};
use crate::transport::advice;

/// A page that has rows, as one group with every output, in their order.
pub fn join(scan: &Scan, page: Page<Fetched>) -> Result<Fetched> {
    let mut groups = page.groups.into_iter().skip(usize::from(scan.preselection.is_some()));
    let mut joined = groups.next().ok_or_else(|| Error::internal("a page has no column group"))?;
    for group in groups {
        joined.columns.extend(group.columns);
        joined.reply_bytes = joined.reply_bytes.max(group.reply_bytes);
    }
    joined.columns.sort_by_key(|(output, _)| *output);
    joined.rows = page.rows;
    if let Some(column) = scan.client_to_verify {
        let own = &scan.logon_client;
        if (0..joined.rows).any(|row| joined.key_text(column, row) != own) {
            return Err(other_clients(scan));
        }
    }
    Ok(joined)
}

pub fn without_unwanted_rows(scan: &Scan, joined: Fetched) -> Result<Fetched> {
    if scan.residual.is_none() {
        return Ok(joined);
    }
    let wanted = wanted(scan, &joined.columns, joined.rows)?;
    let rows: Vec<_> = (0..joined.rows).filter(|&row| wanted[row]).map(|row| (0, row)).collect();
    Fetched::gather(&[&joined], &rows)
}

/// For each row, whether it meets the share of the filter that SAP was not given.
pub fn wanted(scan: &Scan, columns: &[(usize, Decoded)], rows: usize) -> Result<Vec<bool>> {
    let tested = columns.iter().filter(|(output, _)| scan.tested.contains(output));
    let mut texts = Vec::new();
    for (output, column) in tested {
        let (field, column) = (&scan.outputs[*output].column.field, column.array.as_string::<i32>());
        if field.sap_type.is_fixed_point() && column.value_data().contains(&b'*') {
            let message = format!(
                "SAP has cut a value of {}-{} short, so it cannot be compared with the filter's long list. Read with \
                 several shorter lists.",
                scan.table.name, field.name
            );
            return Err(Error::new(Kind::Data, message).on_column(&field.name));
        }
        texts.push(column);
    }
    let mut values = Vec::new();
    let is_wanted = |row| {
        values.clear();
        values.extend(texts.iter().map(|column| column.value(row)));
        scan.residual.as_ref().is_none_or(|residual| residual.keeps(&values))
    };
    Ok((0..rows).map(is_wanted).collect())
}

pub fn other_clients(scan: &Scan) -> Error {
    let (table, column) = (&scan.table.name, &scan.table.fields[0].name);
    let message = format!(
        "Cannot apply the filter on {column}: {table} may show the rows of all clients, and without DD02L erpl cannot \
         tell whether SAP accepts that column in a WHERE clause. Ask your Basis team for {}, or leave {column} out of \
         the filter and filter the result.",
        advice::table_authorization("DD02L")
    );
    Error::new(Kind::Authorization, message).on_column(column)
}

pub fn conflict(scan: &Scan, page: &Page<Fetched>, conflict: Conflict) -> Error {
    let is_transient = matches!(conflict, Conflict::KeepsChanging(_));
    let (row, why) = match conflict {
        Conflict::Failed(error) => return error,
        Conflict::RepeatedKey(row) => {
            (row, "cannot be joined, because other rows arrive with the same key".to_owned())
        }
        Conflict::KeepsChanging(row) => (
            row,
            format!("never held still: it changed each of the {MOST_CHANGES} times that it was read again"),
        ),
    };
    let way_out = match scan.function.et_data {
        true => "Read the columns that have a conversion exit in a read of their own",
        false => "Ask for fewer columns, so that one call carries them, or have SAP note 2246160 applied",
    };
    let key = scan.key_of(&page.groups[0], row);
    let message = format!(
        "Cannot read {}: a row takes several calls here, and the row{} {why}. {way_out}.",
        scan.table.name,
        spelled(&key)
    );
    let mut error = Error::new(Kind::Data, message);
    (error.details.key, error.details.is_transient) = (key, is_transient);
    error
}

impl Scan {
    /// The name and text of each key column.
    pub(super) fn key_of(&self, reply: &Fetched, row: usize) -> Vec<(String, String)> {
        let columns = self.layout.key.iter().enumerate();
        columns
            .map(|(at, &column)| (self.table.fields[column].name.clone(), reply.key_text(at, row).to_owned()))
            .collect()
    }
}

/// Follows "the row", with a blank before it. Empty without a key.
pub fn spelled(key: &[(String, String)]) -> String {
    let terms: Vec<_> = key.iter().map(|(name, value)| format!("{name} = '{value}'")).collect();
    if terms.is_empty() { String::new() } else { format!(" with {}", terms.join(", ")) }
}
