//! Counts the rows of a read, in the cheapest way that is sure to give the read's own number.

use std::sync::Arc;

use super::Scan;
use crate::client::{Client, database_can_count};
use crate::error::Result;
use crate::plan::{Counter, Query};
use crate::runtime::CancelToken;
use crate::scan::run::Run;
use crate::scan::{AsText, Options, RouteChoice};
use crate::schema::{Field, RowSkips, SapType, Table};

/// The number of rows that a read would return. `options` says which rows, and how hard SAP may be worked.
pub fn count(client: &Arc<Client>, table: Table, options: &Options, cancel: &CancelToken) -> Result<usize> {
    let cancel = &cancel.with_outage_retries();
    let column = Vec::from_iter(table.fields.iter().min_by_key(|it| cost(it)).map(|it| it.name.clone()));
    let options = Options {
        columns: Some(column.clone()),
        as_text: AsText::Columns(column),
        // No value matters, but for an amount that erpl must compare itself.
        invalid_as_null: !options.actual_currency,
        route: RouteChoice::Data,
        ..options.clone()
    };
    let scan = Scan::prepare(client, table, &options, cancel)?;
    let rows = match scan.count_in_database(cancel)? {
        Some(rows) => rows,
        None => scan.count_by_calls(cancel)?,
    };
    client.earlier_runs.lock().set_count(&scan.read_id(), Some(rows));
    Ok(rows)
}

/// A call must ask for some column. The best is a short text, which every route carries, of the key, which comes anyway.
fn cost(field: &Field) -> impl Ord + use<> {
    let is_text = matches!(field.sap_type, SapType::Char | SapType::Numc | SapType::Date | SapType::Time);
    let is_long =
        field.sap_type.is_string() || matches!(field.sap_type, SapType::LongChar | SapType::LongRaw);
    (is_long, !is_text, !field.key, field.length)
}

impl Scan {
    /// `None` unless the whole of a large, plain table is wanted, and SAP gives a number that can be right.
    fn count_in_database(&self, cancel: &CancelToken) -> Result<Option<usize>> {
        let (client, fetch) = (&self.plan.client, &self.plan.fetch);
        // A copy of the function may apply rules of its own to the rows.
        let is_standard = fetch.function.name == "RFC_READ_TABLE";
        let can_count = is_standard && self.plan.is_unfiltered() && database_can_count(&fetch.table);
        let page = self.plan.schedule.sizing.rows();
        let window = RowSkips::new(page - 1, 1).filter(|_| can_count && !fetch.key.refuses_skips);
        let (Some(window), [piece]) = (window, self.pieces()) else { return Ok(None) };
        // This fails as a read would if the user may not read the table, which the counting function need not check.
        let probe = self.start_probes(vec![Query::new(piece.clone(), window)])?;
        probe.drain(cancel, |_| Ok(()))?;
        if probe.reply_rows() != [Some(1)] {
            return Ok(None);
        }
        let name = fetch.table.name.as_str();
        let rows = client.count_tables(&|call| client.call(call, cancel), &[name], cancel).remove(name);
        cancel.check()?;
        Ok(rows.filter(|rows| (page..i32::MAX as usize).contains(rows)))
    }

    fn count_by_calls(&self, cancel: &CancelToken) -> Result<usize> {
        let must_see_rows = self.has_local_filter() || self.plan.assembler.client_check.is_some();
        let run = match must_see_rows || self.key().refuses_skips {
            true => self.start()?,
            false => Run::start(
                self.plan.clone(),
                Box::new(Counter::new(self.pieces.clone(), self.key().clone())),
            )?,
        };
        run.drain(cancel, |_| Ok(()))?;
        Ok(run.counted())
    }
}
