//! What a filter is checked against: the table, the system, and how the read returns each column.

use std::collections::HashMap;
use std::sync::Arc;

use super::meanings::{Reading, bound};
use super::{Operator, Scale, Screen, Value, spelling};
use crate::error::{Error, Result};
use crate::schema::{Field, SapType, Table};

/// How well the client sees the stored values of a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Exact,
    /// A number with more characters than the column has digits arrives with a `*` for its start.
    ShortNumbers,
    Inexact,
}

/// The stored value of each code that SAP's screens translate, such as `ST` for the unit `PC`.
pub type Translations = Arc<HashMap<String, String>>;

/// The functions may ask SAP, so they are called only for a column that needs them.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub table: &'a Table,
    pub screen: Screen,
    /// The logon client.
    pub client: &'a str,
    /// How the read scales the amounts of a column, if it does.
    pub scale: &'a dyn Fn(&Field) -> Result<Option<Scale>>,
    pub visibility: &'a dyn Fn(&Field) -> Result<Visibility>,
    pub translations: &'a dyn Fn(&Field) -> Result<Translations>,
}

impl<'a> Context<'a> {
    /// For a read that returns every value as it is stored.
    pub fn new(table: &'a Table, screen: Screen, client: &'a str) -> Self {
        Self {
            table,
            screen,
            client,
            scale: &|_| Ok(None),
            visibility: &|_| Ok(Visibility::Exact),
            translations: &|_| Ok(Translations::default()),
        }
    }

    /// The first header of a CSV file often starts with a byte order mark.
    pub(super) fn position(&self, name: &str) -> Result<usize> {
        self.table.position(&spelling::visible(name))
    }

    pub(super) fn is_client(&self, position: usize) -> bool {
        position == 0 && self.table.has_client()
    }

    /// SAP would refuse a condition on the client column. One that asks for the logon client can be left out,
    /// since that never selects fewer rows.
    pub(super) fn require_own_client<'v>(
        &self,
        operator: Operator,
        values: impl IntoIterator<Item = &'v Value>,
        reading: Reading,
    ) -> Result<()> {
        let is_own = |value| {
            bound(&self.table.fields[0], value, reading).is_ok_and(|it| it.as_deref() == Some(self.client))
        };
        if operator == Operator::In && values.into_iter().all(is_own) {
            Ok(())
        } else {
            Err(self.client_refused())
        }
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
    pub(super) fn usable(&self, position: usize) -> Result<&'a Field> {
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
