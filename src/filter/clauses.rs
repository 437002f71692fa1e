//! Combines the terms of a filter, and cuts the result into parts that each fit into one call. A filter that
//! exceeds a limit is refused before its text is built.
//!
//! Parts differ only in key columns. If a list on another column were cut, an update could move a row from a part
//! that has been read to one that has not, or the other way, and the row would come twice or never.

use super::conditions::amounts::AmountTest;
use super::conditions::condition::Condition;
use super::conditions::context::Context;
use super::conditions::limits::{
    LISTS_LITERALS, LISTS_SIZE, MAX_PARTS, MAX_SIZE, too_many_calls, within_limit,
};
use super::lists::budget::Budget;
use super::lists::list::{List, Parts};
use super::lists::residual::Residual;
use crate::error::{Error, Result};

/// The most characters in all parts together, which are held in memory.
const MAX_TOTAL_SIZE: usize = 500_000_000;

/// A filter as SAP gets it. Most filters have one part. A long list on key columns has many, and each costs at
/// least one call.
#[derive(Debug, Clone)]
pub struct Clauses {
    /// The WHERE clauses, each of which is read on its own. They differ only in key columns, so no row is in two,
    /// and none can move from one to another. Empty if no row can match the filter.
    pub parts: Vec<Condition>,
    /// What the client must still check, if the parts also select rows that the filter does not.
    pub residual: Option<Residual>,
    /// What the client must check after it has scaled the amounts.
    pub amount_tests: Vec<AmountTest>,
    /// Whether the filter asked for the logon client, which the parts leave to SAP.
    pub names_client: bool,
}

pub(super) enum Term<'a> {
    /// A condition that goes unchanged into every part. `None` if no row meets it.
    Whole(Option<Condition>),
    /// A list, which may be cut into several parts or replaced by a superset.
    List(List<'a>),
}

/// Terms that must all hold.
#[derive(Default)]
pub(super) struct Conjunction<'a> {
    pub terms: Vec<Term<'a>>,
    pub amount_tests: Vec<AmountTest>,
    pub names_client: bool,
}

impl Conjunction<'_> {
    pub fn clauses(self, context: Context<'_>) -> Result<Clauses> {
        let (mut factors, mut outside_key) = (Vec::new(), Vec::new());
        for term in self.terms {
            factors.push(match term {
                Term::Whole(condition) => Vec::from_iter(condition),
                Term::List(list) if list.is_on_key() => {
                    list.parts(Budget::default(), Budget::default())?.conditions
                }
                Term::List(list) => {
                    outside_key.push((factors.len(), list));
                    Vec::new()
                }
            });
        }
        let taken: usize = factors.iter().map(|factor| largest(factor).size).sum();
        let mut budget =
            Budget { size: LISTS_SIZE.min(MAX_SIZE.saturating_sub(taken)), literals: LISTS_LITERALS };
        let mut residual = None;
        // The shortest lists get their space first, so that it is the longest that are replaced by a superset.
        outside_key.sort_by_key(|(_, list)| std::cmp::Reverse(list.rows.len()));
        while let Some((index, list)) = outside_key.pop() {
            let Parts { conditions, has_superset } =
                list.parts(budget, budget.share(outside_key.len() + 1))?;
            budget = budget.minus(largest(&conditions)).unwrap_or_default();
            factors[index] = conditions;
            if has_superset {
                residual.get_or_insert_with(Residual::default).add(list, context)?;
            }
        }
        Ok(Clauses {
            parts: product(&factors)?,
            residual,
            amount_tests: self.amount_tests,
            names_client: self.names_client,
        })
    }
}

/// The largest size and the largest number of literals among these conditions.
fn largest(conditions: &[Condition]) -> Budget {
    let larger =
        |a: Budget, b: Budget| Budget { size: a.size.max(b.size), literals: a.literals.max(b.literals) };
    conditions.iter().map(Budget::of).fold(Budget::default(), larger)
}

/// The Cartesian product: one part for each way to take a condition from every factor.
fn product(factors: &[Vec<Condition>]) -> Result<Vec<Condition>> {
    let count = factors.iter().map(Vec::len).fold(1, usize::saturating_mul);
    if count == 0 {
        return Ok(Vec::new());
    }
    if count > MAX_PARTS {
        return Err(too_many_calls());
    }
    let sizes = || factors.iter().map(|factor| factor.iter().map(Condition::size));
    within_limit(sizes().filter_map(Iterator::max).sum())?;
    if sizes().map(|sizes| count / sizes.len() * sizes.sum::<usize>()).sum::<usize>() > MAX_TOTAL_SIZE {
        return Err(Error::filter(format!(
            "The filter's {count} calls would take more than {MAX_TOTAL_SIZE} characters. Keep one long list, and \
             narrow the result afterwards."
        )));
    }
    let part = |number: usize| {
        let mut run = count;
        let part = Condition::all(factors.iter().map(|factor| {
            run /= factor.len();
            factor[number / run % factor.len()].clone()
        }));
        within_limit(part.size()).map(|()| part)
    };
    (0..count).map(part).collect()
}
