//! WHERE clauses: from a user's ABAP text, from typed values, and from key ranges, into lines of OPTIONS.
//!
//! Whatever SAP would answer with a short dump or an audit event is refused here, before any call.

mod abap;
mod column;
mod condition;
mod key;
mod lexer;
mod literal;
mod residual;
mod typed;
mod value;

pub use condition::Condition;
pub use key::{Bound, Key, KeyColumns, KeyRange};
pub use literal::{Literal, Screen};
pub use residual::Residual;
pub use typed::{Operator, Predicate};
pub use value::Value;

use std::sync::Arc;

use serde::Deserialize;

use crate::dictionary::{Field, SapType, Table};
use crate::error::{Error, Result};

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    Abap(String),
    /// Any of these lists of predicates, each of which must hold as a whole.
    Any(Vec<Vec<Predicate>>),
    /// Rows that equal one of these in the named columns.
    Keys {
        columns: Vec<String>,
        /// Shared, since each copy of a read's options would repeat what can be millions.
        rows: Arc<[Vec<Value>]>,
    },
    /// Each of these. At most one may be long enough to need several calls.
    All(Vec<Filter>),
}

/// What a filter is checked against.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    pub table: &'a Table,
    pub screen: Screen,
    /// The logon client.
    pub client: &'a str,
}

/// A filter as SAP gets it.
#[derive(Debug, Clone)]
pub struct Clauses {
    /// Each is read on its own, and no row is in two. A filter that nothing can match has none.
    pub parts: Vec<Condition>,
    /// Present if the parts also select rows that the filter does not.
    pub residual: Option<Residual>,
    /// Whether the filter asked for the logon client, which the parts leave to SAP.
    pub names_client: bool,
}

impl Filter {
    /// Conditions that no row satisfies twice, and that together are the filter. A long list takes several;
    /// a filter that nothing can match takes none.
    pub fn parts(&self, context: Context<'_>) -> Result<Vec<Condition>> {
        let parts = match self {
            Self::Abap(text) => abap::check(text, context).map(|condition| vec![condition]),
            Self::Any(alternatives) => typed::any(alternatives, context),
            Self::Keys { columns, rows } => typed::keys(columns, rows, context),
            Self::All(filters) => filters
                .iter()
                .map(|filter| filter.parts(context))
                .collect::<Result<_>>()
                .and_then(typed::product),
        };
        parts.map_err(|error| error.on_table(&context.table.name))
    }
}

impl Context<'_> {
    fn is_client(&self, position: usize) -> bool {
        position == 0 && self.table.has_client()
    }

    fn client_refused(&self) -> Error {
        let name = &self.table.fields[0].name;
        let message = format!(
            "The filter names {name}, the client column of {}. The logon selects the client, which is {} here: \
             leave {name} out, and connect with another client to read its rows.",
            self.table.name, self.client
        );
        Error::filter(message).on_column(name)
    }

    /// The field at `position`, if SAP accepts it in a WHERE clause.
    fn usable(&self, position: usize) -> Result<&Field> {
        let field = &self.table.fields[position];
        let why = match field.sap_type {
            _ if self.is_client(position) => return Err(self.client_refused()),
            SapType::String | SapType::RawString | SapType::LongChar | SapType::LongRaw => {
                "SAP cannot compare long texts and blobs"
            }
            _ if self.screen.objects_to(&field.name) => {
                "SAP takes its name for an attack, and writes an audit event"
            }
            _ => return Ok(field),
        };
        let message = format!(
            "Column {} of {} cannot be in a filter: {why}. Filter the result instead.",
            field.name, self.table.name
        );
        Err(Error::filter(message).on_column(&field.name))
    }
}
