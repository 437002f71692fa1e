//! The ways to compare a column with values. The operators that users write are mapped to these in
//! `python/erpl/_arguments/filters.py`, and `extract/format/filter.rs` has their stored form.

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
