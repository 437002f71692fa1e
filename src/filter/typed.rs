//! Filters made of values: predicates and tables of keys.

use std::collections::BTreeSet;

use super::column::Column;
use super::list::List;
use super::meanings::{Reading, refusal};
use super::parts::{Conjunction, Term, joined, within_limit};
use super::pattern::{self, ESCAPE, Wanted};
use super::{Condition, Context, Value, texts};
use crate::error::{Error, Result};
use crate::schema::SapType;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    In,
    NotIn,
    Below,
    AtMost,
    Above,
    AtLeast,
    /// A pattern with `%` and `_`, in which a `#` before one of those, or before another, takes away its meaning.
    Like,
}

#[derive(Debug, Clone)]
pub struct Predicate {
    pub column: String,
    pub operator: Operator,
    /// One, unless the operator takes a list.
    pub values: Vec<Value>,
}

impl Predicate {
    pub fn of_texts(column: &str, operator: Operator, texts: impl IntoIterator<Item: Into<String>>) -> Self {
        let values = texts.into_iter().map(|text| Value::Text(text.into())).collect();
        Self { column: column.to_owned(), operator, values }
    }

    /// `None` for the logon client, of which `names_client` then tells.
    fn column<'a>(
        &self,
        context: Context<'a>,
        reading: Reading,
        names_client: &mut bool,
    ) -> Result<Option<Column<'a>>> {
        let position = context.position(&self.column)?;
        if context.is_client(position) {
            context.require_own_client(self.operator, &self.values, reading)?;
            *names_client = true;
            return Ok(None);
        }
        let column = Column::stored(context, position, reading)?.for_values(context, &self.values)?;
        // To SAP, a blank at the end and a zero at the start of a NUMC make no difference. To a program they do.
        if reading.exact
            && self.operator != Operator::Like
            && (texts::is_text(column.field) || column.field.sap_type == SapType::Numc)
        {
            for value in &self.values {
                if column.bound(value)?.as_deref() != Some(value.text()) {
                    return Err(refusal(column.field, value, "which no read of that column returns"));
                }
            }
        }
        Ok(Some(column))
    }

    fn selects_nothing(&self) -> bool {
        self.operator == Operator::In && self.values.is_empty()
    }
}

/// A comparison that goes into each call as a whole.
pub(super) fn condition(column: &Column<'_>, operator: Operator, values: &[Value]) -> Result<Condition> {
    let name = &column.field.name;
    match (operator, values) {
        (Operator::In | Operator::NotIn, _) => {
            let (mut distinct, mut size) = (BTreeSet::new(), 0);
            for value in values {
                for stored in column.meanings(value)? {
                    size += if distinct.contains(&stored) { 0 } else { column.size_in_list(&stored) };
                    distinct.insert(stored);
                }
                within_limit(size)?;
            }
            column.among_owned(&Vec::from_iter(distinct), operator == Operator::NotIn)
        }
        (Operator::Like, [pattern]) => like(column, pattern, Some(ESCAPE), false),
        (_, [value]) => match (column.bound(value)?, operator) {
            (Some(bound), _) => column.ordered(operator, &bound),
            (None, _) if !column.reading.abap => {
                let message =
                    format!("An empty value has no order. Compare {name} with None by = or != only.");
                Err(Error::filter(message).on_column(name))
            }
            (None, Operator::Below) => Ok(column.never()),
            (None, Operator::AtLeast) => Ok(Condition::default()),
            (None, _) => column.among_owned(&[None], operator == Operator::Above),
        },
        _ => Err(Error::filter(format!("A comparison with {name} takes one value.")).on_column(name)),
    }
}

pub(super) fn like(
    column: &Column<'_>,
    text: &Value,
    escape: Option<char>,
    negated: bool,
) -> Result<Condition> {
    match pattern::wanted(column.field, text, escape, column.reading)? {
        Wanted::Value(value) => {
            condition(column, if negated { Operator::NotIn } else { Operator::In }, &[value])
        }
        Wanted::AnyOf(patterns) => column.like(&patterns, negated),
    }
}

pub(super) fn add_alternatives<'a>(
    alternatives: &[Vec<Predicate>],
    all: &mut Conjunction<'a>,
    context: Context<'a>,
    reading: Reading,
) -> Result<()> {
    if let [predicates] = alternatives {
        for predicate in predicates {
            let (operator, values) = (predicate.operator, &predicate.values);
            all.terms.push(match predicate.column(context, reading, &mut all.names_client)? {
                None => Term::Whole((!predicate.selects_nothing()).then(Condition::default)),
                Some(column) if operator == Operator::In => {
                    Term::List(List::new(vec![(column, values.iter().collect())])?)
                }
                Some(column) => Term::Whole(Some(condition(&column, operator, values)?)),
            });
        }
        return Ok(());
    }
    // Alternatives can overlap, so they must share one call.
    let mut whole = |predicate: &Predicate| match predicate.column(context, reading, &mut all.names_client)? {
        Some(column) => condition(&column, predicate.operator, &predicate.values),
        None => Ok(Condition::default()),
    };
    let possible = alternatives.iter().filter_map(|predicates| {
        let each = joined(predicates.iter().map(&mut whole)).map(Condition::all);
        (each.is_err() || !predicates.iter().any(Predicate::selects_nothing)).then_some(each)
    });
    let possible = joined(possible)?;
    all.terms.push(Term::Whole((!possible.is_empty()).then(|| Condition::any(possible))));
    Ok(())
}

/// `reading` is for the column with this index.
pub(super) fn add_keys<'a>(
    names: &[String],
    rows: &[Vec<Value>],
    all: &mut Conjunction<'a>,
    context: Context<'a>,
    reading: impl Fn(usize) -> Reading,
) -> Result<()> {
    let mut columns = Vec::<(Column<'a>, Vec<&Value>)>::new();
    for (index, name) in names.iter().enumerate() {
        let position = context.position(name)?;
        let cells = rows.iter().map(|row| row.get(index).unwrap_or(&Value::Null));
        if context.is_client(position) {
            context.require_own_client(Operator::In, cells, reading(index))?;
            all.names_client = true;
        } else if columns.iter().any(|(column, _)| column.position == position) {
            return Err(Error::filter(format!("The table of keys has column {name} twice. Keep one.")));
        } else {
            let column =
                Column::stored(context, position, reading(index))?.for_values(context, cells.clone())?;
            columns.push((column, cells.collect()));
        }
    }
    all.terms.push(if columns.is_empty() {
        Term::Whole((!rows.is_empty()).then(Condition::default))
    } else {
        Term::List(List::new(columns)?)
    });
    Ok(())
}
