//! The keywords of a read, as the Python package passes them.

use serde::{Deserialize, Deserializer};

use crate::config::{Partitions, parse_size};
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::plan::Piece;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PagingChoice {
    #[default]
    Auto,
    Keys,
    Offsets,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AsText {
    #[default]
    None,
    All,
    Columns(Vec<String>),
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub table: String,
    pub columns: Option<Vec<String>>,
    pub filter: Option<Filter>,
    pub max_rows: Option<usize>,
    #[serde(deserialize_with = "partitions")]
    pub partitions: Option<Partitions>,
    #[serde(deserialize_with = "size")]
    pub fetch_size: Option<usize>,
    pub package_size: Option<std::num::NonZeroUsize>,
    pub paging: PagingChoice,
    pub invalid_as_null: bool,
    pub as_text: AsText,
    pub time_as_text: bool,
    pub actual_currency: bool,
    /// The share of the table that a split or a checkpoint has left for this read.
    pub pieces: Option<Vec<Piece>>,
    /// The fingerprint of the scan that was split into it.
    pub share_of: Option<String>,
    /// A read that erpl makes for itself, which stays on the server that the user logged on to.
    #[serde(skip)]
    pub is_lookup: bool,
    /// Its place under a cap that it shares with other reads.
    #[serde(skip)]
    pub seat: Option<std::sync::Arc<super::Seat>>,
}

impl Options {
    pub fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|cause| {
            let text = cause.to_string();
            Error::config(text.rsplit_once(" at line ").map_or(text.as_str(), |(message, _)| message))
        })
    }
}

fn parsed<'de, D: Deserializer<'de>, T>(
    input: D,
    parse: impl Fn(&str) -> Result<T>,
) -> Result<Option<T>, D::Error> {
    Option::<String>::deserialize(input)?
        .map(|text| parse(&text))
        .transpose()
        .map_err(serde::de::Error::custom)
}

fn partitions<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Partitions>, D::Error> {
    parsed(input, str::parse)
}

fn size<'de, D: Deserializer<'de>>(input: D) -> Result<Option<usize>, D::Error> {
    parsed(input, |text| parse_size("fetch_size", text))
}
