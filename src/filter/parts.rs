//! From the terms of a filter to its parts, within the limits of a call. What is beyond one is refused before it
//! is written out.
//!
//! Parts differ only in key columns. Were a list on another column cut, an update could move a row from a part
//! that has been read to one that has not, or the other way, and the row would come twice or never.

use super::cover::Budget;
use super::list::List;
use super::{Clauses, Condition, Context, Residual};
use crate::error::{Error, Result};

/// The characters of one part.
const MAX_SIZE: usize = 30_000;
pub const MAX_PARTS: usize = 100_000;
/// The characters of all parts, which are held in memory.
const MAX_TOTAL_SIZE: usize = 500_000_000;
/// The characters that the lists on columns outside the key may take in one part.
pub const LISTS_SIZE: usize = 24_000;
/// And their literals. Some databases take about 2,000 in a statement.
pub const LISTS_LITERALS: usize = 1_800;

pub(super) enum Term<'a> {
    /// The same in every part. `None` if no row meets it.
    Whole(Option<Condition>),
    List(List<'a>),
}

/// Terms that must all hold.
#[derive(Default)]
pub(super) struct Conjunction<'a> {
    pub terms: Vec<Term<'a>>,
    pub names_client: bool,
}

impl Conjunction<'_> {
    pub fn clauses(self, context: Context<'_>) -> Result<Clauses> {
        let (mut factors, mut outside_key) = (Vec::new(), Vec::new());
        for term in self.terms {
            factors.push(match term {
                Term::Whole(condition) => Vec::from_iter(condition),
                Term::List(list) if list.is_on_key() => list.parts(Budget::default(), Budget::default())?.0,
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
        // The shortest go first, so that the longest are the ones that get a cover.
        outside_key.sort_by_key(|(_, list)| std::cmp::Reverse(list.rows.len()));
        while let Some((index, list)) = outside_key.pop() {
            let (parts, is_covered) = list.parts(budget, budget.share(outside_key.len() + 1))?;
            budget = budget.minus(largest(&parts)).unwrap_or_default();
            factors[index] = parts;
            if is_covered {
                residual.get_or_insert_with(Residual::default).add(list, context)?;
            }
        }
        Ok(Clauses { parts: product(&factors)?, residual, names_client: self.names_client })
    }
}

/// The most that one of these takes.
fn largest(conditions: &[Condition]) -> Budget {
    let larger =
        |a: Budget, b: Budget| Budget { size: a.size.max(b.size), literals: a.literals.max(b.literals) };
    conditions.iter().map(Budget::of).fold(Budget::default(), larger)
}

/// Every way to take one part from each factor.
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

/// Collects conditions for one call, and stops at the first that is too much.
pub(super) fn joined(conditions: impl Iterator<Item = Result<Condition>>) -> Result<Vec<Condition>> {
    let mut size = 0;
    let mut count = |condition: Condition| {
        size += condition.size();
        within_limit(size).map(|()| condition)
    };
    conditions.map(|condition| condition.and_then(&mut count)).collect()
}

pub(super) fn within_limit(size: usize) -> Result<()> {
    if size <= MAX_SIZE {
        return Ok(());
    }
    Err(Error::filter(format!(
        "The filter needs too many characters in one call: the limit is {MAX_SIZE}. Only a list of wanted values or \
         a table of keys may be longer, and not inside alternatives or ABAP text. A number counts once for each \
         way to pad it with zeros, so write numbers as texts, the way SAP stores them."
    )))
}

pub(super) fn too_many_calls() -> Error {
    Error::filter(format!(
        "The filter's lists would take more than {MAX_PARTS} calls. Keep one long list, or pass a table of keys."
    ))
}
