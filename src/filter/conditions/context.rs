//! What a filter is checked against: the table, the system, and how the read returns each column.

use std::collections::HashMap;
use std::sync::Arc;

use super::literal::InjectionCheck;
use super::operator::Operator;
use crate::error::{Error, Result};
use crate::filter::values::convert::{ValueMode, bound};
use crate::filter::values::notation;
use crate::filter::values::scale::Scale;
use crate::filter::values::value::Value;
use crate::schema::{Exit, Field, SapType, Table};

/// Whether the values of a column arrive exactly as they are stored. The client can filter rows itself only if they
/// do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Exact,
    /// Only short numbers arrive exactly. One with more characters than the column has digits arrives with a `*` in
    /// place of its first digits.
    ShortNumbers,
    Inexact,
}

/// The stored value of each code that SAP GUI translates, such as `ST` for the unit `PC`.
pub type Translations = Arc<HashMap<String, String>>;

/// The table and the system for which a filter is written. The callbacks may call SAP, so they are used only
/// for a column that needs them.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub table: &'a Table,
    pub injection_check: InjectionCheck,
    /// The logon client.
    pub client: &'a str,
    /// How the read scales the amounts of a column, if it does.
    pub scale: &'a dyn Fn(&Field) -> Result<Option<Scale>>,
    pub visibility: &'a dyn Fn(&Field) -> Result<Visibility>,
    pub translations: &'a dyn Fn(&Field) -> Result<Translations>,
    /// The conversion exit that the read applies to a column.
    pub exit: &'a dyn Fn(&Field) -> Result<Option<Exit>>,
    /// The position of the column that has this name, in SAP or in the result.
    pub position: Option<&'a PositionByName<'a>>,
}

type PositionByName<'a> = dyn Fn(&str) -> Result<usize> + 'a;

impl<'a> Context<'a> {
    /// The context of a read that returns every value as it is stored.
    pub fn new(table: &'a Table, injection_check: InjectionCheck, client: &'a str) -> Self {
        Self {
            table,
            injection_check,
            client,
            scale: &|_| Ok(None),
            visibility: &|_| Ok(Visibility::Exact),
            translations: &|_| Ok(Translations::default()),
            exit: &|_| Ok(None),
            position: None,
        }
    }

    /// Finds a column by name. Invisible characters are ignored, since the first header of a CSV file often starts
    /// with a byte order mark.
    pub(in crate::filter) fn position(&self, name: &str) -> Result<usize> {
        let name = notation::visible(name);
        self.position.map_or_else(|| self.table.position(&name), |position| position(&name))
    }

    pub(in crate::filter) fn is_client(&self, position: usize) -> bool {
        position == 0 && self.table.has_client()
    }

    /// Checks a comparison on the client column, which SAP would refuse. A comparison that asks for the logon
    /// client is accepted and can be left out, since leaving it out never selects fewer rows.
    pub(in crate::filter) fn require_own_client<'v>(
        &self,
        operator: Operator,
        values: impl IntoIterator<Item = &'v Value>,
        mode: ValueMode,
    ) -> Result<()> {
        let is_own = |value| {
            bound(&self.table.fields[0], value, mode).is_ok_and(|it| it.as_deref() == Some(self.client))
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
    pub(in crate::filter) fn usable(&self, position: usize) -> Result<&'a Field> {
        let field = &self.table.fields[position];
        let why = match field.sap_type {
            _ if self.is_client(position) => return Err(self.client_refused()),
            SapType::String | SapType::RawString | SapType::LongChar | SapType::LongRaw => {
                "SAP cannot compare long texts and blobs"
            }
            _ if self.injection_check.objects_to(&field.name) => {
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
