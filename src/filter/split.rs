//! Splits a filter into the conditions on key columns, which a row meets for life, and the rest.

use super::lexer::{Token, tokens};
use super::{Filter, Predicate, spelling};
use crate::schema::Table;

impl Filter {
    /// Filters that name only key columns, and other filters. All of them together select what this one does.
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
            let name = spelling::visible(name);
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
