//! Turns one comparison, such as `BUKRS IN (1, 2)`, from the user's values into a condition.

use std::collections::BTreeSet;

use super::column::Column;
use super::condition::Condition;
use super::limits::within_limit;
use super::operator::Operator;
use crate::error::{Error, Result};
use crate::filter::values::pattern::{self, ESCAPE, Like};
use crate::filter::values::value::Value;

/// The condition for one comparison. It is never cut into parts, so it must fit into one call.
pub fn condition(column: &Column<'_>, operator: Operator, values: &[Value]) -> Result<Condition> {
    let name = &column.stored.field.name;
    match (operator, values) {
        (Operator::In | Operator::NotIn, _) => {
            let (mut distinct, mut size) = (BTreeSet::new(), 0);
            for value in values {
                for stored in column.candidates(value)? {
                    size += if distinct.contains(&stored) { 0 } else { column.stored.size_in_list(&stored) };
                    distinct.insert(stored);
                }
                within_limit(size)?;
            }
            let distinct = Vec::from_iter(&distinct);
            if operator == Operator::In { column.among(&distinct) } else { column.not_among(&distinct) }
        }
        (Operator::Like, [pattern]) => like(column, pattern, Some(ESCAPE), false),
        (_, [value]) => match (column.bound(value)?, operator) {
            (Some(bound), _) => column.ordered(operator, &bound),
            (None, _) if !column.stored.mode.abap => {
                let message =
                    format!("An empty value has no order. Compare {name} with None by = or != only.");
                Err(Error::filter(message).on_column(name))
            }
            (None, Operator::Below) => Ok(column.stored.never()),
            (None, Operator::AtLeast) => Ok(Condition::default()),
            (None, Operator::Above) => column.not_among(&[&None]),
            (None, _) => column.among(&[&None]),
        },
        _ => Err(Error::filter(format!("A comparison with {name} takes one value.")).on_column(name)),
    }
}

pub fn like(column: &Column<'_>, text: &Value, escape: Option<char>, negated: bool) -> Result<Condition> {
    match pattern::interpret(column.stored.field, text, escape, column.stored.mode)? {
        Like::Value(value) => {
            condition(column, if negated { Operator::NotIn } else { Operator::In }, &[value])
        }
        Like::AnyOf(patterns) => column.stored.like(&patterns, negated),
    }
}
