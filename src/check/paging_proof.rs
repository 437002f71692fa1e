//! `erpl check --table`: shows on the user's own system that paging by key returns the same rows as another way.
//!
//! Paging by key assumes that SAP's WHERE and its sort agree. Only key columns are read, and the findings hold none
//! of their values.

use std::collections::HashMap;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use super::{Finding, Status, Topic, redact};
use crate::catalog::describe;
use crate::client::Client;
use crate::error::{Error, Kind, Result};
use crate::filter::{Filter, Value};
use crate::runtime::CancelToken;
use crate::scan::{Options, PagingChoice, Scan, Stats, read_texts};
use crate::schema::Table;

/// The sample is read in this many pages, since each boundary between two pages is a test.
const PAGES: usize = 20;
/// Where SAP cannot sort, the sample is selected by a list of its keys, and one call holds only some dozens of those.
const MOST_UNSORTED_ROWS: usize = 500;
const UNSORTED_PAGE_ROWS: usize = 10;

pub fn check(client: &Arc<Client>, table: &str, rows: usize, cancel: &CancelToken) -> Result<Vec<Finding>> {
    let reader = describe(client, table, cancel).map(|table| KeyReader { client, table, cancel });
    let lines = match reader.and_then(|reader| compare_pagings(&reader, rows)) {
        Ok(lines) => lines,
        Err(error) => redact::log(client, &error).map(|()| vec![(Status::Failed, failure_text(&error))])?,
    };
    let topic = Topic::Table(table.trim().to_uppercase());
    Ok(lines.into_iter().map(|(status, text)| Finding::new(topic.clone(), status, &text, None)).collect())
}

fn failure_text(error: &Error) -> String {
    match error.kind {
        Kind::TableNotFound => "is no table or view that can be read.".to_owned(),
        Kind::Authorization => {
            "not authorized. Ask your Basis team for S_TABU_NAM with ACTVT 03 and this table.".to_owned()
        }
        kind => {
            let key = redact::sap_key(error).map(|key| format!(" {key}")).unwrap_or_default();
            format!("the read ended in {}{key}. The log has the whole error.", kind.class_name())
        }
    }
}

fn compare_pagings(reader: &KeyReader<'_>, rows: usize) -> Result<Vec<(Status, String)>> {
    let note = |text: &str| Ok(vec![(Status::Note, text.to_owned())]);
    if !reader.can_page(PagingChoice::Keys)? {
        return note("has no key that can stand in a WHERE clause, so it is not paged by key.");
    }
    let (other_way, reference_read, largest_page) = if reader.can_page(PagingChoice::Offsets)? {
        let options = reader.options(PagingChoice::Offsets, rows.div_ceil(PAGES));
        ("offsets", Options { max_rows: Some(rows), ..options }, rows)
    } else {
        // The sample is whatever one call returns, and is then asked for by its keys.
        let options = reader.options(PagingChoice::Auto, MOST_UNSORTED_ROWS);
        let sample = reader.read(&Options { max_rows: Some(rows.min(MOST_UNSORTED_ROWS)), ..options })?;
        let options = reader.options(PagingChoice::Auto, MOST_UNSORTED_ROWS + 1);
        ("single calls", Options { filter: Some(reader.filter(sample)), ..options }, UNSORTED_PAGE_ROWS)
    };
    let reference = reader.read(&reference_read)?;
    let count = reference.rows.len();
    if count < 2 {
        return note("has too few rows to show anything about paging.");
    }
    let package_size = NonZeroUsize::new(count.div_ceil(PAGES).min(largest_page));
    let by_key =
        reader.read(&Options { paging: PagingChoice::Keys, package_size, ..reference_read.clone() })?;
    let (lost, added) = (reference.rows_missing_from(&by_key), by_key.rows_missing_from(&reference));
    let count = grouped(count);
    if lost + added == 0 {
        return Ok(vec![
            (
                Status::Ok,
                format!("paging by key is exact: {count} rows are the same by key and by {other_way}."),
            ),
            (Status::Ok, format!("with one partition, by key: {by_key}. By {other_way}: {reference}.")),
        ]);
    }
    let again = reader.read(&reference_read)?;
    if again.rows_missing_from(&reference) + reference.rows_missing_from(&again) > 0 {
        return note("changed between the reads, so they cannot be compared. Try at a quiet time.");
    }
    let text = format!(
        "paging by key is NOT exact: of {count} rows it lost {}, and it added {}. Use paging=\"offsets\" on this table, \
         and please report this.",
        grouped(lost),
        grouped(added)
    );
    Ok(vec![(Status::Failed, text)])
}

/// Reads the key columns of one table as text, one call at a time.
struct KeyReader<'a> {
    client: &'a Arc<Client>,
    table: Table,
    cancel: &'a CancelToken,
}

impl KeyReader<'_> {
    /// The first column stands in for a missing key.
    fn columns(&self) -> Vec<&str> {
        let fields = &self.table.fields;
        let key: Vec<_> = fields.iter().filter(|field| field.key).map(|field| field.name.as_str()).collect();
        if key.is_empty() { vec![&fields[0].name] } else { key }
    }

    fn options(&self, paging: PagingChoice, page_rows: usize) -> Options {
        let package_size = NonZeroUsize::new(page_rows.min(i32::MAX as usize));
        Options {
            paging,
            package_size,
            ignores_server_group: false,
            ..Options::internal(&self.table.name, &self.columns())
        }
    }

    /// Selects the rows with the sample's keys.
    fn filter(&self, sample: Sample) -> Filter {
        let columns: Vec<_> = self.columns().into_iter().map(str::to_owned).collect();
        let rows = sample.rows.into_iter().map(|row| row.into_iter().map(Value::Text).collect()).collect();
        Filter::exact_keys(columns, rows)
    }

    fn prepare(&self, options: &Options) -> Result<Scan> {
        Scan::prepare(self.client, self.table.clone(), options, self.cancel)
    }

    fn can_page(&self, paging: PagingChoice) -> Result<bool> {
        match self.prepare(&self.options(paging, 1)) {
            Err(error) if error.kind == Kind::Config => Ok(false),
            scan => scan.map(|_| true),
        }
    }

    fn read(&self, options: &Options) -> Result<Sample> {
        let run = self.prepare(options)?.start()?;
        Ok(Sample { rows: read_texts(&run, self.cancel)?, stats: run.stats() })
    }
}

struct Sample {
    rows: Vec<Vec<String>>,
    stats: Stats,
}

impl Sample {
    /// A row counts as often as this sample has it more than the other.
    fn rows_missing_from(&self, other: &Self) -> usize {
        let mut counts = HashMap::<_, usize>::new();
        self.rows.iter().for_each(|row| *counts.entry(row).or_default() += 1);
        for row in &other.rows {
            counts.entry(row).and_modify(|count| *count = count.saturating_sub(1));
        }
        counts.values().sum()
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rate = (self.rows.len() as f64 / self.stats.seconds).round() as usize;
        write!(f, "{} rows a second in {} calls", grouped(rate), self.stats.calls)
    }
}

/// With a comma between thousands.
fn grouped(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}
