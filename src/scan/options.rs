//! The keywords of a read.

use std::sync::Arc;
use std::time::Duration;

use crate::client::ReadShare;
use crate::config::Partitions;
use crate::filter::Filter;
use crate::plan::Piece;
use crate::schema::Field;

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

/// The keywords that make a result easier for people to read.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Presentation {
    /// The new name of each item of [`Options::columns`], if any is renamed. An empty one keeps its name.
    pub aliases: Vec<String>,
    /// Whether columns without an alias are named by their descriptions.
    pub labels: bool,
    pub conversion_exits: bool,
    /// The codes whose texts are added.
    pub texts: Vec<String>,
    /// The only columns of the result that a query engine needs, by their names there.
    pub projection: Option<Vec<String>>,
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
    pub presentation: Presentation,
    /// Whether every column comes in the decoder's `Form::Key`, for a look-up.
    pub as_keys: bool,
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
    /// Whether the read returns this column as SAP's text.
    pub(super) fn is_as_text(&self, field: &Field) -> bool {
        match &self.as_text {
            AsText::None => false,
            AsText::All => true,
            AsText::Columns(names) => names.iter().any(|name| name.trim().eq_ignore_ascii_case(&field.name)),
        }
    }

    /// Whether the read would return actual amounts for this field, be it among its columns or not.
    pub(super) fn scales(&self, field: &Field) -> bool {
        self.actual_currency && field.datatype == "CURR" && !self.is_as_text(field)
    }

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
