//! The syntax tree of a WHERE clause.

use std::cmp::Ordering;

use crate::simulator::data::{Definition, Value};

/// A clause with every NOT moved into its terms. A term never holds for NULL, except the test for NULL.
#[derive(Debug)]
pub enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Term(Term),
}

#[derive(Debug)]
pub struct Term {
    pub(super) column: usize,
    pub(super) test: Test,
    pub(super) negated: bool,
}

#[derive(Debug)]
pub(super) enum Test {
    /// The column compares to the value in this way.
    Is(Ordering, Value),
    /// The values are sorted.
    In(Vec<Value>),
    Like(Vec<Pattern>),
    Null,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pattern {
    Unit(u16),
    AnyOne,
    AnyRun,
}

impl Condition {
    pub const ALWAYS: Self = Self::All(Vec::new());

    /// Narrowed to the rows that a user of `client` can see.
    pub fn seen_from(self, client: &str, table: &Definition) -> Self {
        if !table.is_client_dependent() {
            return self;
        }
        let test = Test::Is(Ordering::Equal, Value::text(client));
        Self::All(vec![Self::Term(Term { column: 0, test, negated: false }), self])
    }
}
