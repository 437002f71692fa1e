//! The dynamic WHERE clause: its grammar, its literals, the screen in front of it, and the rows it selects.

mod literal;
mod parser;
pub mod screen;
mod select;
mod tokens;

pub use parser::parse;
pub use select::select;

use std::cmp::Ordering;

use super::data::{Definition, Value};

/// A clause with every NOT moved into its terms. A term never holds for NULL, except the test for NULL.
#[derive(Debug)]
pub enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Term(Term),
}

#[derive(Debug)]
pub struct Term {
    column: usize,
    test: Test,
    negated: bool,
}

#[derive(Debug)]
enum Test {
    /// The column compares to the value in this way.
    Is(Ordering, Value),
    /// The values are sorted.
    In(Vec<Value>),
    Like(Vec<Pattern>),
    Null,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Pattern {
    Unit(u16),
    AnyOne,
    AnyRun,
}

/// What a system lets pass.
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
    Invalid {
        dump: &'static str,
        reason: String,
    },
    /// A literal does not fit its column.
    DataLoss,
    ClientField(String),
}

impl Rejection {
    fn syntax(reason: impl Into<String>) -> Self {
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
    /// For the conditions that a test writes.
    pub const LENIENT: Self =
        Self { modern: true, glues_lines: false, strict_parentheses: false, strict_literals: false };
}

impl Condition {
    pub const ALWAYS: Self = Self::All(Vec::new());

    /// Narrowed to the rows of an entity that the user's roles allow.
    pub fn under_access_control(self, table: &Definition) -> Result<Self, Rejection> {
        if table.access_control.is_empty() {
            return Ok(self);
        }
        let allowed = parse(std::slice::from_ref(&table.access_control), table, Dialect::LENIENT)?;
        Ok(Self::All(vec![allowed, self]))
    }

    /// Narrowed to the rows that a user of `client` can see.
    pub fn seen_from(self, client: &str, table: &Definition) -> Self {
        if !table.is_client_dependent() {
            return self;
        }
        let test = Test::Is(Ordering::Equal, Value::text(client));
        Self::All(vec![Self::Term(Term { column: 0, test, negated: false }), self])
    }
}
