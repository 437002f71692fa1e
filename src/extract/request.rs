//! The arguments of an extract, as the Python package passes them.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::state::Selection;
use super::watermark::Watermark;
use crate::dictionary::Table;
use crate::error::{Error, Result};
use crate::scan::Options;

#[derive(Debug, Deserialize)]
pub struct Request {
    pub(super) path: String,
    /// Of these, `partitions` and `fetch_size` count: they hold for all tables together.
    pub(super) limits: Value,
    pub(super) tables: Vec<TableRequest>,
    pub(super) first_checkpoint: Duration,
}

#[derive(Debug, Deserialize)]
pub struct TableRequest {
    pub run: Option<String>,
    pub read: Value,
    pub watermark: Option<Watermark>,
}

/// One table's arguments, checked as far as that is possible without SAP.
pub struct Wish {
    pub run: Option<String>,
    pub options: Options,
    pub selection: Selection,
    pub watermark: Option<Watermark>,
}

impl Request {
    pub fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str(json)
            .map_err(|cause| Error::config(format!("An argument is not valid: {cause}.")))
    }
}

impl Wish {
    pub fn new(TableRequest { run, read, watermark }: TableRequest) -> Result<Self> {
        let mut options = Options::from_json(&read.to_string())?;
        options.table = Table::normal_name(&options.table)?;
        run.as_deref().map(super::name::escape).transpose()?;
        watermark.as_ref().map(Watermark::zone).transpose()?;
        let names = |names: &Vec<String>| names.iter().map(|name| name.trim().to_uppercase()).collect();
        let selection = Selection {
            columns: options.columns.as_ref().map(names),
            filter: canonical(read["filter"].clone(), ""),
            max_rows: options.max_rows,
            as_text: canonical(read["as_text"].clone(), ""),
            time_as_text: options.time_as_text,
            actual_currency: options.actual_currency,
            watermark: watermark.as_ref().map(|watermark| names(&watermark.columns)).unwrap_or_default(),
        };
        Ok(Self { run, options, selection, watermark })
    }
}

impl Selection {
    /// A read of this selection, at the pace of `options`.
    pub fn apply(&self, options: Options) -> Result<Options> {
        let stored =
            Options::from_json(&json!({"filter": self.filter, "as_text": self.as_text}).to_string())?;
        Ok(Options {
            columns: self.columns.clone(),
            filter: stored.filter,
            max_rows: self.max_rows,
            as_text: stored.as_text,
            time_as_text: self.time_as_text,
            actual_currency: self.actual_currency,
            ..options
        })
    }

    /// The first keyword in which the two differ.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            ("columns", self.columns != other.columns),
            ("filter", self.filter != other.filter && self.plain_filter() != other.plain_filter()),
            ("max_rows", self.max_rows != other.max_rows),
            ("as_text", self.as_text != other.as_text),
            ("time_as", self.time_as_text != other.time_as_text),
            ("currency", self.actual_currency != other.actual_currency),
            ("watermark", self.watermark != other.watermark),
        ];
        differences.into_iter().find(|(_, differs)| *differs).map(|(keyword, _)| keyword)
    }

    /// The filter by which a run and a mark are recognised. The first release did not note where values came from.
    pub(super) fn plain_filter(&self) -> Value {
        canonical(without_origins(&self.filter), "")
    }
}

fn without_origins(filter: &Value) -> Value {
    match filter {
        Value::Object(members) => (members.iter().filter(|(key, it)| !(*key == "exact" && it.is_array())))
            .map(|(key, member)| (if key == "rounded" { "number" } else { key }, without_origins(member)))
            .collect(),
        Value::Array(items) => items.iter().map(without_origins).collect(),
        other => other.clone(),
    }
}

/// One spelling for filters that differ only in order, as a Python set does from one process to the next.
fn canonical(value: Value, key: &str) -> Value {
    match value {
        Value::Object(members) => {
            members.into_iter().map(|(key, member)| (key.clone(), canonical(member, &key))).collect()
        }
        Value::Array(mut items) => {
            // The cells of a row of keys, and their columns, are matched by position.
            if key != "rows" {
                items = items.into_iter().map(|item| canonical(item, key)).collect();
            }
            if key != "columns" {
                items.sort_by_cached_key(Value::to_string);
            }
            Value::Array(items)
        }
        Value::String(name) if matches!(key, "column" | "columns") => name.trim().to_uppercase().into(),
        Value::String(text) if key == "abap" => text.trim().into(),
        other => other,
    }
}
