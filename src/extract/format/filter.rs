//! A filter in a normal form, with its values sorted. Equal filters must have equal digests, but the order of a
//! Python set changes from process to process.
//!
//! A state holds only the digest. The filter itself is stored once, compressed, for `erpl verify`.

use std::io::{BufReader, BufWriter};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::digest;
use crate::filter::{self, Filter};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredFilter {
    Abap(String),
    Any(Vec<Vec<Predicate>>),
    Keys {
        columns: Vec<String>,
        rows: Vec<Vec<Value>>,
        #[serde(default)]
        exact: Vec<usize>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        converted: Vec<(usize, String, usize)>,
    },
    All(Vec<StoredFilter>),
    Exact(Box<StoredFilter>),
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Predicate {
    column: String,
    operator: Operator,
    values: Vec<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Operator {
    #[serde(rename = "in")]
    In,
    #[serde(rename = "not in")]
    NotIn,
    #[serde(rename = "<")]
    Below,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Above,
    #[serde(rename = ">=")]
    AtLeast,
    #[serde(rename = "like")]
    Like,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Null,
    Text(String),
    Number(String),
    Rounded(String),
    Date(String),
    Time(String),
    Instant(String),
    Bytes(String),
}

impl StoredFilter {
    pub fn digest(&self) -> String {
        digest(self)
    }

    /// The digest that this filter had in format 1, which did not record whether a value came from a read (`exact`)
    /// or from a float (`Rounded`).
    pub fn digest_in_format_1(mut self) -> String {
        let values: Vec<_> = match &mut self {
            Self::Any(alternatives) => {
                alternatives.iter_mut().flatten().flat_map(|it| &mut it.values).collect()
            }
            Self::Keys { rows, exact, .. } => {
                exact.clear();
                rows.iter_mut().flatten().collect()
            }
            _ => Vec::new(),
        };
        for value in values {
            if let Value::Rounded(digits) = value {
                *value = Value::Number(std::mem::take(digits));
            }
        }
        Self::from(&Filter::from(self)).digest()
    }

    pub fn encode(&self) -> std::io::Result<Vec<u8>> {
        let mut output = BufWriter::new(GzEncoder::new(Vec::new(), Compression::default()));
        serde_json::to_writer(&mut output, self)?;
        output.into_inner()?.finish()
    }

    pub fn decode(content: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_reader(BufReader::new(GzDecoder::new(content)))
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}

impl From<&Filter> for StoredFilter {
    fn from(filter: &Filter) -> Self {
        let name = |name: &String| name.trim().to_uppercase();
        let predicate = |predicate: &filter::Predicate| Predicate {
            column: name(&predicate.column),
            operator: predicate.operator.into(),
            values: sorted(predicate.values.iter().map(Value::from)),
        };
        match filter {
            Filter::Abap(text) => Self::Abap(text.trim().to_owned()),
            Filter::Any(alternatives) => {
                Self::Any(sorted(alternatives.iter().map(|all| sorted(all.iter().map(predicate)))))
            }
            Filter::Keys { columns, rows, exact, converted } => Self::Keys {
                columns: columns.iter().map(name).collect(),
                rows: sorted(rows.iter().map(|row| row.iter().map(Value::from).collect())),
                exact: exact.clone(),
                converted: converted.clone(),
            },
            Filter::All(filters) => Self::All(sorted(filters.iter().map(Self::from))),
            Filter::Exact(filter) => Self::Exact(Box::new(Self::from(&**filter))),
        }
    }
}

impl From<StoredFilter> for Filter {
    fn from(stored: StoredFilter) -> Self {
        let values = |values: Vec<Value>| values.into_iter().map(filter::Value::from).collect();
        let predicate = |it: Predicate| filter::Predicate {
            column: it.column,
            operator: it.operator.into(),
            values: values(it.values),
        };
        match stored {
            StoredFilter::Abap(text) => Self::Abap(text),
            StoredFilter::Any(alternatives) => Self::Any(
                alternatives.into_iter().map(|all| all.into_iter().map(predicate).collect()).collect(),
            ),
            StoredFilter::Keys { columns, rows, exact, converted } => {
                Self::Keys { columns, rows: rows.into_iter().map(values).collect(), exact, converted }
            }
            StoredFilter::All(filters) => Self::All(filters.into_iter().map(Self::from).collect()),
            StoredFilter::Exact(filter) => Self::Exact(Box::new(Self::from(*filter))),
        }
    }
}

impl From<&filter::Value> for Value {
    fn from(value: &filter::Value) -> Self {
        use filter::Value as Given;
        match value.clone() {
            Given::Null => Self::Null,
            Given::Text(text) => Self::Text(text),
            Given::Number(text) => Self::Number(text),
            Given::Rounded(text) => Self::Rounded(text),
            Given::Date(text) => Self::Date(text),
            Given::Time(text) => Self::Time(text),
            Given::Instant(text) => Self::Instant(text),
            Given::Bytes(text) => Self::Bytes(text),
        }
    }
}

impl From<Value> for filter::Value {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Text(text) => Self::Text(text),
            Value::Number(text) => Self::Number(text),
            Value::Rounded(text) => Self::Rounded(text),
            Value::Date(text) => Self::Date(text),
            Value::Time(text) => Self::Time(text),
            Value::Instant(text) => Self::Instant(text),
            Value::Bytes(text) => Self::Bytes(text),
        }
    }
}

impl From<filter::Operator> for Operator {
    fn from(operator: filter::Operator) -> Self {
        match operator {
            filter::Operator::In => Self::In,
            filter::Operator::NotIn => Self::NotIn,
            filter::Operator::Below => Self::Below,
            filter::Operator::AtMost => Self::AtMost,
            filter::Operator::Above => Self::Above,
            filter::Operator::AtLeast => Self::AtLeast,
            filter::Operator::Like => Self::Like,
        }
    }
}

impl From<Operator> for filter::Operator {
    fn from(operator: Operator) -> Self {
        match operator {
            Operator::In => Self::In,
            Operator::NotIn => Self::NotIn,
            Operator::Below => Self::Below,
            Operator::AtMost => Self::AtMost,
            Operator::Above => Self::Above,
            Operator::AtLeast => Self::AtLeast,
            Operator::Like => Self::Like,
        }
    }
}
