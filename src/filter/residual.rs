//! The share of a filter that does not fit into one call, and that the client applies to the rows that come.
//!
//! It keeps just the rows that SAP would have selected by the whole list.

use std::collections::{HashMap, HashSet};

use super::column::{Column, least_value};
use super::list::{List, Listed, Row};
use super::meanings::{MICROSECOND, Stored};
use super::value::plain_decimal;
use super::{Context, Scale, Visibility};
use crate::error::{Error, Result};
use crate::schema::SapType;

/// Lists of wanted values, each for one column or for several. A row must be in all of them.
#[derive(Debug, Clone, Default)]
pub struct Residual {
    columns: Vec<usize>,
    lists: Vec<Wanted>,
}

#[derive(Debug, Clone)]
struct Wanted {
    columns: Vec<Classes>,
    /// Empty for a list on one column, where each class is wanted.
    rows: HashSet<Row>,
}

/// Finds the class of a column's value.
#[derive(Debug, Clone)]
struct Classes {
    /// An index into the residual's columns.
    input: usize,
    sap_type: SapType,
    /// For actual amounts, with the index of the currency.
    scale: Option<(Scale, usize)>,
    of_text: HashMap<String, usize>,
    of_empty: Option<usize>,
}

impl Residual {
    /// The positions in the table of the columns that it looks at.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// Whether a row is wanted, given the text of each of those columns as the decoder spells a key.
    pub fn keeps(&self, values: &[&str]) -> bool {
        self.lists.iter().all(|list| match &list.columns[..] {
            [column] => column.class(values).is_some(),
            columns => {
                let row: Option<Row> = columns.iter().map(|column| column.class(values)).collect();
                row.is_some_and(|row| list.rows.contains(&row))
            }
        })
    }

    pub(super) fn add(&mut self, list: List<'_>, context: Context<'_>) -> Result<()> {
        let rows = if list.columns.len() > 1 { list.rows.into_iter().collect() } else { HashSet::new() };
        let mut columns = Vec::new();
        for Listed { column, classes } in list.columns {
            require_visible(&column, &Vec::from_iter(classes.iter().flatten()), context)?;
            let of_empty = classes.iter().position(|class| class.contains(&None));
            let texts = classes.into_iter().enumerate();
            columns.push(Classes {
                input: self.input(column.position),
                sap_type: column.field.sap_type,
                scale: column.actual.map(|actual| (actual.scale, self.input(actual.currency.position))),
                of_text: texts
                    .flat_map(|(class, it)| it.into_iter().flatten().map(move |it| (it, class)))
                    .collect(),
                of_empty,
            });
        }
        self.lists.push(Wanted { columns, rows });
        Ok(())
    }

    fn input(&mut self, position: usize) -> usize {
        self.columns.iter().position(|&column| column == position).unwrap_or_else(|| {
            self.columns.push(position);
            self.columns.len() - 1
        })
    }
}

impl Classes {
    fn class(&self, values: &[&str]) -> Option<usize> {
        let text = values[self.input];
        let class = |text: &str| self.of_text.get(text).copied();
        match (&self.scale, self.sap_type) {
            (Some((scale, currency)), _) => class(&scale.actual(text, values[*currency])?),
            _ if least_value(self.sap_type).is_some_and(|least| text < least) => self.of_empty,
            (_, SapType::UtcLong) => class(text.get(..MICROSECOND)?),
            (_, SapType::DecFloat) if text.contains('E') => class(&plain_decimal(text)?),
            _ => class(text),
        }
    }
}

/// A number that arrives with a `*` equals no listed one. That is right unless a listed one would arrive so.
fn require_visible(column: &Column<'_>, values: &[&Stored], context: Context<'_>) -> Result<()> {
    if let Some(actual) = &column.actual {
        return require_visible(
            &actual.amounts,
            &Vec::from_iter(&actual.stored_in_any_currency(values)),
            context,
        );
    }
    let field = column.field;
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
