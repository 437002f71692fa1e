//! Turns filters and key ranges into WHERE clauses, as the lines of RFC_READ_TABLE's parameter OPTIONS.
//!
//! [`Filter::clauses`] is the way in. `abap` parses a filter that is ABAP text, and `predicate` handles one that is
//! made of values. `clauses` then combines their terms, and cuts the result into parts that each fit into one call.
//! They build on three folders, each of which uses only those before it:
//!
//! - `values`: from a value as a person typed it to the text that SAP stores.
//! - `conditions`: from stored values to conditions and literals as SAP gets them.
//! - `lists`: lists of values that are too long for one call.
//!
//! Whatever SAP would answer with a short dump (an ABAP crash) or an event in its security audit log is refused
//! here, before any call.

mod abap;
mod clauses;
mod conditions;
mod lexer;
mod lists;
mod predicate;
mod user_filter;
mod values;

pub use clauses::Clauses;
pub use conditions::amounts::AmountTest;
pub use conditions::condition::Condition;
pub use conditions::context::{Context, Translations, Visibility};
pub use conditions::key::{Bound, Key, KeyColumns, KeyRange};
pub use conditions::limits::{LISTS_LITERALS, LISTS_SIZE};
pub use conditions::literal::{InjectionCheck, Literal};
pub use conditions::operator::Operator;
pub use lists::residual::Residual;
pub use predicate::Predicate;
pub use user_filter::Filter;
pub use values::notation;
pub use values::scale::{MOST_DECIMALS, Scale};
pub use values::value::Value;
