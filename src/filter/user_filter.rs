//! [`Filter`], a filter as the user gave it.

use std::sync::Arc;

use super::abap;
use super::clauses::{Clauses, Conjunction};
use super::conditions::context::Context;
use super::lexer::{Token, tokens};
use super::predicate::{self, Predicate};
use super::values::convert::ValueMode;
use super::values::notation;
use super::values::value::Value;
use crate::error::Result;
use crate::schema::Table;

/// Which rows a read wants. A filter knows no table and is not checked until [`Self::clauses`], so it can be built
/// and stored without a connection.
#[derive(Debug, Clone)]
pub enum Filter {
    /// A WHERE clause as text, such as `BUKRS = '1000' AND GJAHR >= '2026'`.
    Abap(String),
    /// An OR of ANDs: a row must meet all predicates of at least one list.
    Any(Vec<Vec<Predicate>>),
    /// A table of keys: in the named columns, a row must equal one of `rows`.
    Keys {
        columns: Vec<String>,
        /// Shared, because there can be millions of rows, and a read's options are cloned.
        rows: Arc<[Vec<Value>]>,
        /// The indexes of the columns whose values come from a read, and are taken as in [`Self::Exact`].
        exact: Vec<usize>,
    },
    /// An AND of filters.
    All(Vec<Filter>),
    /// A filter that a program has written. Its values are taken exactly as given: `1` does not also find `0001`.
    Exact(Box<Filter>),
}

impl Filter {
    /// [`Self::Any`], with values that are taken exactly as given.
    pub fn exact(alternatives: Vec<Vec<Predicate>>) -> Self {
        Self::Exact(Box::new(Self::Any(alternatives)))
    }

    /// Checks the filter against a table, and writes its WHERE clauses.
    pub fn clauses(&self, context: Context<'_>) -> Result<Clauses> {
        let mut conjunction = Conjunction::default();
        self.add_to(&mut conjunction, context, ValueMode::default())
            .and_then(|()| conjunction.clauses(context))
            .map_err(|error| error.on_table(&context.table.name))
    }

    fn add_to<'a>(&self, all: &mut Conjunction<'a>, context: Context<'a>, mode: ValueMode) -> Result<()> {
        match self {
            Self::Abap(text) => abap::add(text, all, context, mode),
            Self::Any(alternatives) => predicate::add_alternatives(alternatives, all, context, mode),
            Self::Keys { columns, rows, exact } => {
                let mode = |index| ValueMode { exact: mode.exact || exact.contains(&index), ..mode };
                predicate::add_keys(columns, rows, all, context, mode)
            }
            Self::All(filters) => filters.iter().try_for_each(|filter| filter.add_to(all, context, mode)),
            Self::Exact(filter) => filter.add_to(all, context, ValueMode { exact: true, ..mode }),
        }
    }

    /// Splits the filter into the filters that name only key columns, and the others. Their AND selects what this
    /// filter does. No update can change whether a row meets those of the first kind.
    pub fn split_by_key(&self, table: &Table) -> (Vec<Self>, Vec<Self>) {
        let conjuncts = match self {
            Self::Any(alternatives) if alternatives.len() == 1 => {
                alternatives[0].iter().map(|predicate| Self::Any(vec![vec![predicate.clone()]])).collect()
            }
            Self::All(filters) => filters.clone(),
            other => vec![other.clone()],
        };
        conjuncts.into_iter().partition(|filter| filter.is_on_key(table))
    }

    fn is_on_key(&self, table: &Table) -> bool {
        let is_outside_key = |name: &str| {
            let name = notation::visible(name);
            table.fields.iter().any(|field| !field.key && field.name.eq_ignore_ascii_case(&name))
        };
        match self {
            Self::Abap(text) => tokens(text).is_ok_and(|tokens| {
                !tokens.iter().any(|token| matches!(token, Token::Word(word) if is_outside_key(word)))
            }),
            Self::Any(alternatives) => {
                !alternatives.iter().flatten().any(|Predicate { column, .. }| is_outside_key(column))
            }
            Self::Keys { columns, .. } => !columns.iter().any(|column| is_outside_key(column)),
            Self::All(filters) => filters.iter().all(|filter| filter.is_on_key(table)),
            Self::Exact(filter) => filter.is_on_key(table),
        }
    }
}
