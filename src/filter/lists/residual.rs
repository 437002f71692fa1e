//! The piece of a filter that the client applies itself, because SAP got only a superset of a long list.
//!
//! It keeps exactly the rows that SAP would have selected by the whole list.

use std::collections::{HashMap, HashSet};

use super::list::{List, ListColumn, Row};
use crate::error::{Error, Result};
use crate::filter::conditions::column::Column;
use crate::filter::conditions::context::{Context, Visibility};
use crate::filter::conditions::stored_column::least_value;
use crate::filter::values::convert::{MICROSECOND_LENGTH, Stored};
use crate::filter::values::scale::Scale;
use crate::filter::values::value::plain_decimal;
use crate::schema::SapType;

/// Lists of wanted values, each for one column or for several. A row must be in all of them. The lists are held in
/// hash tables, so a row costs about one look-up for each of their columns.
#[derive(Debug, Clone, Default)]
pub struct Residual {
    columns: Vec<usize>,
    lists: Vec<WantedRows>,
}

#[derive(Debug, Clone)]
struct WantedRows {
    columns: Vec<ClassLookup>,
    /// The wanted combinations of classes. Empty for a list on one column, where every class is wanted.
    rows: HashSet<Row>,
}

/// Finds the class of a column's value.
#[derive(Debug, Clone)]
struct ClassLookup {
    /// An index into the residual's columns.
    input: usize,
    sap_type: SapType,
    /// For actual amounts: the scale, and the index of the currency among the residual's columns.
    scale: Option<(Scale, usize)>,
    of_text: HashMap<String, usize>,
    of_empty: Option<usize>,
}

impl Residual {
    /// The positions in the table of the columns that it looks at.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// Whether a row is wanted. `values` has the text of each of [`Self::columns`], in the decoder's `Form::Key`.
    pub fn keeps(&self, values: &[&str]) -> bool {
        self.lists.iter().all(|list| match &list.columns[..] {
            [column] => column.class(values).is_some(),
            columns => {
                let row: Option<Row> = columns.iter().map(|column| column.class(values)).collect();
                row.is_some_and(|row| list.rows.contains(&row))
            }
        })
    }

    pub(in crate::filter) fn add(&mut self, list: List<'_>, context: Context<'_>) -> Result<()> {
        let rows = if list.columns.len() > 1 { list.rows.into_iter().collect() } else { HashSet::new() };
        let mut columns = Vec::new();
        for ListColumn { column, classes } in list.columns {
            require_visible(&column, &Vec::from_iter(classes.iter().flatten()), context)?;
            let of_empty = classes.iter().position(|class| class.contains(&None));
            let texts = classes.into_iter().enumerate();
            columns.push(ClassLookup {
                input: self.input(column.stored.position),
                sap_type: column.stored.field.sap_type,
                scale: column
                    .actual
                    .and_then(|actual| Some((actual.scale, self.input(actual.currency?.position)))),
                of_text: texts
                    .flat_map(|(class, it)| it.into_iter().flatten().map(move |it| (it, class)))
                    .collect(),
                of_empty,
            });
        }
        self.lists.push(WantedRows { columns, rows });
        Ok(())
    }

    fn input(&mut self, position: usize) -> usize {
        self.columns.iter().position(|&column| column == position).unwrap_or_else(|| {
            self.columns.push(position);
            self.columns.len() - 1
        })
    }
}

impl ClassLookup {
    fn class(&self, values: &[&str]) -> Option<usize> {
        let text = values[self.input];
        let class = |text: &str| self.of_text.get(text).copied();
        match (&self.scale, self.sap_type) {
            (Some((scale, currency)), _) => class(&scale.actual(text, values[*currency])?),
            _ if least_value(self.sap_type).is_some_and(|least| text < least) => self.of_empty,
            (_, SapType::UtcLong) => class(text.get(..MICROSECOND_LENGTH)?),
            (_, SapType::DecFloat) if text.contains('E') => class(&plain_decimal(text)?),
            _ => class(text),
        }
    }
}

/// Fails unless the client can recognise every listed value in a reply. A number that arrives cut, with a `*`,
/// matches no listed value. Dropping its row is correct as long as no listed number is long enough to be cut.
fn require_visible(column: &Column<'_>, values: &[&Stored], context: Context<'_>) -> Result<()> {
    let amounts = column.actual.as_ref().map(|actual| actual.stored_in_any_currency(values));
    let amounts = amounts.as_ref().map(Vec::from_iter);
    let (field, values) = (column.stored.field, amounts.as_deref().unwrap_or(values));
    let is_exact = match (context.visibility)(field)? {
        Visibility::Exact => true,
        Visibility::ShortNumbers => values.iter().copied().flatten().all(|text| text.len() <= field.length),
        Visibility::Inexact => false,
    };
    if is_exact {
        return Ok(());
    }
    let message = format!(
        "The filter's list is too long for one call, so erpl would have to pick the rows itself, and this system does \
         not deliver {} ({}) exactly. Read a few hundred values at a time, or pass a table with only the key columns.",
        field.name, field.datatype
    );
    Err(Error::filter(message).on_column(&field.name))
}
