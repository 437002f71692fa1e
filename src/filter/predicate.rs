//! Turns the filters that are made of values, which are predicates and tables of keys, into terms.

use super::clauses::{Conjunction, Term};
use super::conditions::column::Column;
use super::conditions::comparison;
use super::conditions::condition::Condition;
use super::conditions::context::Context;
use super::conditions::limits::collect_within_limit;
use super::conditions::operator::Operator;
use super::lists::list::List;
use super::values::convert::ValueMode;
use super::values::errors::invalid_value;
use super::values::value::{Value, is_text};
use crate::error::{Error, Result};
use crate::schema::SapType;

/// One comparison of a column with values, such as `GJAHR >= 2026`.
#[derive(Debug, Clone)]
pub struct Predicate {
    pub column: String,
    pub operator: Operator,
    /// Any number of values for `In` and `NotIn`, and exactly one for the other operators.
    pub values: Vec<Value>,
}

impl Predicate {
    pub fn of_texts(column: &str, operator: Operator, texts: impl IntoIterator<Item: Into<String>>) -> Self {
        let values = texts.into_iter().map(|text| Value::Text(text.into())).collect();
        Self { column: column.to_owned(), operator, values }
    }

    /// The column to compare. For the client column, which needs no condition, this sets `names_client` and returns
    /// `None`.
    fn column<'a>(
        &self,
        context: Context<'a>,
        mode: ValueMode,
        names_client: &mut bool,
    ) -> Result<Option<Column<'a>>> {
        let position = context.position(&self.column)?;
        if context.is_client(position) {
            context.require_own_client(self.operator, &self.values, mode)?;
            *names_client = true;
            return Ok(None);
        }
        let column = Column::new(context, position, mode)?.for_values(context, &self.values)?;
        // SAP ignores trailing blanks, and pads a NUMC with zeros. A program that compares the returned texts does
        // not, so an exact value must be written as a read returns it.
        if mode.exact
            && self.operator != Operator::Like
            && (is_text(column.stored.field) || column.stored.field.sap_type == SapType::Numc)
        {
            for value in &self.values {
                let is_shown =
                    column.stored.mode.exit.is_none_or(|exit| exit.show(value.text()) == value.text());
                if !is_shown || column.bound(value)?.as_deref() != Some(value.text()) {
                    return Err(invalid_value(
                        column.stored.field,
                        value,
                        "which no read of that column returns",
                    ));
                }
            }
        }
        Ok(Some(column))
    }

    fn selects_nothing(&self) -> bool {
        self.operator == Operator::In && self.values.is_empty()
    }
}

pub(super) fn add_alternatives<'a>(
    alternatives: &[Vec<Predicate>],
    all: &mut Conjunction<'a>,
    context: Context<'a>,
    mode: ValueMode,
) -> Result<()> {
    if let [predicates] = alternatives {
        for predicate in predicates {
            let (operator, values) = (predicate.operator, &predicate.values);
            all.terms.push(match predicate.column(context, mode, &mut all.names_client)? {
                None => Term::Whole((!predicate.selects_nothing()).then(Condition::default)),
                Some(column) if operator == Operator::In && !column.needs_test() => {
                    Term::List(List::new(vec![(column, values.iter().collect())])?)
                }
                Some(column) => {
                    let condition = comparison::condition(&column, operator, values)?;
                    all.amount_tests.extend(column.test(operator, values)?);
                    Term::Whole(Some(condition))
                }
            });
        }
        return Ok(());
    }
    // Alternatives can overlap, so they must share one call.
    let mut whole = |predicate: &Predicate| match predicate.column(context, mode, &mut all.names_client)? {
        Some(column) => comparison::condition(&column.without_test()?, predicate.operator, &predicate.values),
        None => Ok(Condition::default()),
    };
    let possible = alternatives.iter().filter_map(|predicates| {
        let each = collect_within_limit(predicates.iter().map(&mut whole)).map(Condition::all);
        (each.is_err() || !predicates.iter().any(Predicate::selects_nothing)).then_some(each)
    });
    let possible = collect_within_limit(possible)?;
    all.terms.push(Term::Whole((!possible.is_empty()).then(|| Condition::any(possible))));
    Ok(())
}

/// Adds a table of keys. `mode` gives the mode of a column by its index in `names`.
pub(super) fn add_keys<'a>(
    names: &[String],
    rows: &[Vec<Value>],
    all: &mut Conjunction<'a>,
    context: Context<'a>,
    mode: impl Fn(usize) -> ValueMode,
) -> Result<()> {
    let mut columns = Vec::<(Column<'a>, Vec<&Value>)>::new();
    for (index, name) in names.iter().enumerate() {
        let position = context.position(name)?;
        let cells = rows.iter().map(|row| row.get(index).unwrap_or(&Value::Null));
        if context.is_client(position) {
            context.require_own_client(Operator::In, cells, mode(index))?;
            all.names_client = true;
        } else if columns.iter().any(|(column, _)| column.stored.position == position) {
            return Err(Error::filter(format!("The table of keys has column {name} twice. Keep one.")));
        } else {
            let column = Column::new(context, position, mode(index))?.for_values(context, cells.clone())?;
            columns.push((column.without_test()?, cells.collect()));
        }
    }
    all.terms.push(if columns.is_empty() {
        Term::Whole((!rows.is_empty()).then(Condition::default))
    } else {
        Term::List(List::new(columns)?)
    });
    Ok(())
}
