//! Filters made of values: predicates and tables of keys, cut into parts that each fit one call.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::column::{Column, Stored, meanings, runs};
use super::{Condition, Context, Value};
use crate::error::{Error, Result};

/// For a condition that cannot be cut.
const MAX_SIZE: usize = 30_000;
const MAX_PARTS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Operator {
    #[serde(rename = "in")]
    In,
    #[serde(rename = "not in")]
    NotIn,
    #[serde(rename = "<")]
    Below,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Above,
    #[serde(rename = ">=")]
    AtLeast,
    /// A pattern with `%` and `_`, in which a `#` before one of those, or before another, takes away its meaning.
    #[serde(rename = "like")]
    Like,
}

#[derive(Debug, Clone, Deserialize)]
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
}

pub(super) fn within_limit(condition: Condition) -> Result<Condition> {
    if condition.size() <= MAX_SIZE {
        return Ok(condition);
    }
    Err(Error::filter(format!(
        "The filter needs {} characters in one call, and the limit is {MAX_SIZE}. Only a list of wanted values or a table of keys \
         can be spread over several calls.",
        condition.size()
    )))
}

/// Every way to take one part from each factor.
pub(super) fn product(factors: Vec<Vec<Condition>>) -> Result<Vec<Condition>> {
    if factors.iter().fold(1usize, |count, factor| count.saturating_mul(factor.len())) > MAX_PARTS {
        return Err(Error::filter(format!(
            "The filter's lists would take more than {MAX_PARTS} calls. Keep one long list, or pass a table of keys."
        )));
    }
    let mut parts = vec![Condition::default()];
    for factor in factors {
        parts = parts
            .iter()
            .flat_map(|part| factor.iter().map(|other| Condition::all([part.clone(), other.clone()])))
            .collect();
    }
    parts.into_iter().map(within_limit).collect()
}

/// A condition that names the logon client says nothing, and SAP would refuse it.
fn only_own_client(context: &Context<'_>, values: &[Value]) -> Result<()> {
    let own = |value: &Value| format!("{:0>3}", value.text()) == context.client;
    if !values.is_empty() && values.iter().all(own) { Ok(()) } else { Err(context.client_refused()) }
}

fn predicate(predicate: &Predicate, context: &Context<'_>) -> Result<Vec<Condition>> {
    let position = context.table.position(&predicate.column)?;
    if context.is_client(position) && predicate.operator == Operator::In {
        return only_own_client(context, &predicate.values).map(|()| vec![Condition::default()]);
    }
    let column = Column::new(context, position)?;
    if let (Operator::Like, [pattern]) = (predicate.operator, &predicate.values[..]) {
        return Ok(vec![column.like(pattern.text())?]);
    }
    let mut values = Vec::new();
    for value in &predicate.values {
        values.extend(meanings(column.field, value)?);
    }
    match (predicate.operator, values.last()) {
        (Operator::In, _) => column.lists(BTreeSet::from_iter(values).iter()),
        (Operator::NotIn, _) => Ok(vec![column.not_among(&values.into_iter().collect())?]),
        (operator, Some(Some(bound))) => Ok(vec![column.ordered(operator, bound)?]),
        _ => {
            let name = &column.field.name;
            Err(Error::filter(format!(
                "An empty value has no order. Compare {name} with None by = or != only."
            ))
            .on_column(name))
        }
    }
}

pub(super) fn any(alternatives: &[Vec<Predicate>], context: Context<'_>) -> Result<Vec<Condition>> {
    let mut parts = Vec::new();
    for predicates in alternatives {
        parts.extend(product(predicates.iter().map(|p| predicate(p, &context)).collect::<Result<_>>()?)?);
    }
    // Alternatives can overlap, so they must share one call.
    if alternatives.len() > 1 && !parts.is_empty() {
        Ok(vec![within_limit(Condition::any(parts))?])
    } else {
        Ok(parts)
    }
}

pub(super) fn keys(names: &[String], rows: &[Vec<Value>], context: Context<'_>) -> Result<Vec<Condition>> {
    let mut columns = BTreeMap::new();
    for (index, name) in names.iter().enumerate() {
        let position = context.table.position(name)?;
        if context.is_client(position) {
            rows.iter()
                .try_for_each(|row| only_own_client(&context, row.get(index..=index).unwrap_or_default()))?;
        } else if columns.insert(position, (index, Column::new(&context, position)?)).is_some() {
            return Err(Error::filter(format!("The table of keys has column {name} twice. Keep one.")));
        }
    }
    let columns: Vec<_> = columns.into_values().collect();
    let Some(((_, last), leading)) = columns.split_last() else {
        return Ok(rows.iter().take(1).map(|_| Condition::default()).collect());
    };
    let mut keys = Vec::with_capacity(rows.len());
    for row in rows {
        let first = keys.len();
        keys.push(Vec::with_capacity(columns.len()));
        for (index, column) in &columns {
            extend(&mut keys, first, meanings(column.field, row.get(*index).unwrap_or(&Value::Null))?);
        }
    }
    keys.sort_unstable();
    keys.dedup();
    // Keys that differ only in the last column share one list.
    let mut terms = Vec::new();
    for alike in keys.chunk_by(|one, other| one[..leading.len()] == other[..leading.len()]) {
        let equal = leading.iter().zip(&alike[0]).map(|((_, column), value)| column.among(&[value]));
        let equal = equal.collect::<Result<Vec<_>>>()?;
        let lists = last.lists(alike.iter().map(|key| &key[leading.len()]))?;
        terms.extend(lists.into_iter().map(|list| Condition::all(equal.iter().cloned().chain([list]))));
    }
    Ok(runs(terms.into_iter(), Condition::size).into_iter().map(Condition::any).collect())
}

/// Continues the keys from `first` on by one column, each in as many ways as its value has meanings.
fn extend(keys: &mut Vec<Vec<Stored>>, first: usize, mut meanings: Vec<Stored>) {
    let (starts, own) = (first..keys.len(), meanings.pop().flatten());
    for other in meanings {
        for start in starts.clone() {
            keys.push([&keys[start], std::slice::from_ref(&other)].concat());
        }
    }
    keys[starts].iter_mut().for_each(|key| key.push(own.clone()));
}
