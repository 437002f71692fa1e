//! The ways to compare a column with values.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    In,
    NotIn,
    Below,
    AtMost,
    Above,
    AtLeast,
    /// Matches a pattern with the wildcards `%` and `_`. The plain characters are written `#%`, `#_` and `##`.
    Like,
}
