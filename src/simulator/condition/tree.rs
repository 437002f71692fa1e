//! The syntax tree of a WHERE clause.

use std::cmp::Ordering;

use crate::simulator::data::{Definition, Value};

/// A parsed clause, with every NOT moved into its terms: `NOT ( A = 1 OR B = 2 )` becomes `A <> 1 AND B <> 2`. A
/// term never holds for NULL, except the test for NULL.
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
    /// `Is(Less, 5)` is `column < 5`. A negated term gives `>=`.
    Is(Ordering, Value),
    /// An IN list, with its values sorted.
    In(Vec<Value>),
    Like(Vec<Pattern>),
    Null,
}

/// One element of a LIKE pattern: a UTF-16 code unit, `_` or `%`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pattern {
    Unit(u16),
    AnyOne,
    AnyRun,
}

impl Condition {
    pub const ALWAYS: Self = Self::All(Vec::new());

    /// Narrows the condition to the rows that a user of `client` can see.
    pub fn seen_from(self, client: &str, table: &Definition) -> Self {
        if !table.is_client_dependent() {
            return self;
        }
        let test = Test::Is(Ordering::Equal, Value::text(client));
        Self::All(vec![Self::Term(Term { column: 0, test, negated: false }), self])
    }
}
