//! WHERE clauses: from a user's ABAP text, from typed values, and from key ranges, into lines of OPTIONS.
//!
//! Whatever SAP would answer with a short dump or an audit event is refused here, before any call.

mod abap;
mod amount;
mod column;
mod condition;
mod context;
mod cover;
mod key;
mod lexer;
mod list;
mod literal;
mod meanings;
mod parts;
mod pattern;
mod residual;
mod spelling;
mod split;
mod texts;
mod typed;
mod value;

pub use amount::{MOST_DECIMALS, Scale};
pub use condition::Condition;
pub use context::{Context, Translations, Visibility};
pub use key::{Bound, Key, KeyColumns, KeyRange};
pub use literal::{Literal, Screen};
pub use parts::{LISTS_LITERALS, LISTS_SIZE};
pub use residual::Residual;
pub use typed::{Operator, Predicate};
pub use value::Value;

use std::sync::Arc;

use crate::error::Result;
use meanings::Reading;
use parts::{Conjunction, Term};

#[derive(Debug, Clone)]
pub enum Filter {
    Abap(String),
    /// Any of these lists of predicates, each of which must hold as a whole.
    Any(Vec<Vec<Predicate>>),
    /// Rows that equal one of these in the named columns.
    Keys {
        columns: Vec<String>,
        /// Shared, since each copy of a read's options would repeat what can be millions.
        rows: Arc<[Vec<Value>]>,
        /// The indexes of the columns that come from a read, and whose values stand only for themselves.
        exact: Vec<usize>,
    },
    /// Each of these.
    All(Vec<Filter>),
    /// A filter that a program has written. Its values stand only for themselves.
    Exact(Box<Filter>),
}

/// A filter as SAP gets it.
#[derive(Debug, Clone)]
pub struct Clauses {
    /// Each is read on its own. They differ only in key columns, so no row is in two, and none can move from one
    /// to another. A filter that nothing can match has none.
    pub parts: Vec<Condition>,
    /// Present if the parts also select rows that the filter does not.
    pub residual: Option<Residual>,
    /// Whether the filter asked for the logon client, which the parts leave to SAP.
    pub names_client: bool,
}

impl Filter {
    /// Any of these lists of predicates, whose values stand only for themselves.
    pub fn exact(alternatives: Vec<Vec<Predicate>>) -> Self {
        Self::Exact(Box::new(Self::Any(alternatives)))
    }

    pub fn clauses(&self, context: Context<'_>) -> Result<Clauses> {
        let mut conjunction = Conjunction::default();
        self.add_to(&mut conjunction, context, Reading::default())
            .and_then(|()| conjunction.clauses(context))
            .map_err(|error| error.on_table(&context.table.name))
    }

    fn add_to<'a>(&self, all: &mut Conjunction<'a>, context: Context<'a>, reading: Reading) -> Result<()> {
        match self {
            Self::Abap(text) => {
                let condition = abap::condition(text, context, reading, &mut all.names_client)?;
                all.terms.push(Term::Whole(Some(condition)));
                Ok(())
            }
            Self::Any(alternatives) => typed::add_alternatives(alternatives, all, context, reading),
            Self::Keys { columns, rows, exact } => {
                let reading = |index| Reading { exact: reading.exact || exact.contains(&index), ..reading };
                typed::add_keys(columns, rows, all, context, reading)
            }
            Self::All(filters) => filters.iter().try_for_each(|filter| filter.add_to(all, context, reading)),
            Self::Exact(filter) => filter.add_to(all, context, Reading { exact: true, ..reading }),
        }
    }
}
