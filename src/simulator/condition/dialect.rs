//! How strict a system is about a WHERE clause, and its reasons to reject one.

/// The rules in which systems differ when they parse a WHERE clause.
#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    /// Literals must convert without loss, and the client column may not be named.
    pub modern: bool,
    /// Lines are trimmed and joined with nothing between them.
    pub glues_lines: bool,
    /// A grouping parenthesis needs a blank on each side.
    pub strict_parentheses: bool,
    /// A date, time or NUMC literal must be a valid one.
    pub strict_literals: bool,
}

/// Why a clause cannot run.
#[derive(Debug, PartialEq, Eq)]
pub enum Rejection {
    /// A modern system reports the reason, and a classic one dumps.
    Invalid { dump: &'static str, reason: String },
    /// A literal does not fit its column.
    DataLoss,
    /// The clause names the client column, which a modern system forbids.
    ClientField(String),
}

impl Rejection {
    pub(super) fn syntax(reason: impl Into<String>) -> Self {
        Self::Invalid { dump: "SAPSQL_PARSE_ERROR", reason: reason.into() }
    }
}

impl std::fmt::Display for Rejection {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Invalid { reason, .. } => formatter.write_str(reason),
            Self::DataLoss => formatter.write_str("Data was lost while copying a value."),
            Self::ClientField(name) => write!(formatter, "The client field \"{name}\" cannot be specified"),
        }
    }
}

impl Dialect {
    /// The dialect of conditions that a test writes, as for `delete` and `access_control`.
    pub const LENIENT: Self =
        Self { modern: true, glues_lines: false, strict_parentheses: false, strict_literals: false };
}
