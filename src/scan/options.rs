//! The keywords of a read.

use std::sync::Arc;
use std::time::Duration;

use crate::client::ReadShare;
use crate::config::Partitions;
use crate::filter::Filter;
use crate::plan::Piece;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PagingChoice {
    #[default]
    Auto,
    Keys,
    Offsets,
}

/// The route that the user prefers, where both are exact.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RouteChoice {
    #[default]
    Auto,
    Data,
    EtData,
}

/// The columns to return as SAP's text, unparsed.
#[derive(Debug, Clone, Default)]
pub enum AsText {
    #[default]
    None,
    All,
    Columns(Vec<String>),
}

/// `None` stands for all columns, all rows, or the connection's default.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub table: String,
    pub columns: Option<Vec<String>>,
    pub filter: Option<Filter>,
    pub max_rows: Option<usize>,
    pub partitions: Option<Partitions>,
    pub fetch_size: Option<usize>,
    pub package_size: Option<std::num::NonZeroUsize>,
    pub paging: PagingChoice,
    pub route: RouteChoice,
    /// A read that ends within this time does not compare the routes.
    pub short_read: Duration,
    pub invalid_as_null: bool,
    pub as_text: AsText,
    pub time_as_text: bool,
    pub actual_currency: bool,
    /// The share of the table that a split has given to this read.
    pub pieces: Option<Vec<Piece>>,
    /// The fingerprint of the scan that was split.
    pub share_of: Option<String>,
    /// Whether to stay on the server that the user logged on to, even with `server_group`.
    pub ignores_server_group: bool,
    /// Whether to use ET_DATA even where it is not exact, unlike `route`. `erpl check` compares the two routes.
    pub forces_et_data: bool,
    /// The read's place under a cap that it shares with other reads.
    pub read_share: Option<Arc<ReadShare>>,
}

impl Options {
    /// For a small read that erpl makes for itself: one call at a time, and SAP's text.
    pub fn internal(table: &str, columns: &[&str]) -> Self {
        Self {
            table: table.to_owned(),
            columns: Some(columns.iter().map(|&column| column.to_owned()).collect()),
            partitions: Some(Partitions::Fixed(1)),
            route: RouteChoice::Data,
            as_text: AsText::All,
            ignores_server_group: true,
            ..Self::default()
        }
    }
}
