//! Writes a short condition that selects a superset of a list that is too long for one call.
//!
//! Texts become prefixes (`NAME LIKE 'AB%'`), and other types become ranges (`DAY BETWEEN ...`). Every listed value
//! meets the condition, whatever the database's collation, and as few other values as the budget allows.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::budget::{Budget, JOIN_SIZE};
use crate::error::Result;
use crate::filter::conditions::column::Column;
use crate::filter::conditions::condition::Condition;
use crate::filter::conditions::stored_column::StoredColumn;
use crate::filter::values::convert::Stored;
use crate::filter::values::pattern::Pattern;
use crate::filter::values::texts::padded_length;
use crate::filter::values::value::is_digits;
use crate::schema::SapType;

/// `values` must be sorted and distinct, and there must be at least one.
pub fn superset(column: &Column<'_>, values: &[&Stored], budget: Budget) -> Result<Condition> {
    match &column.actual {
        Some(actual) => {
            of_stored(&column.stored, &Vec::from_iter(&actual.stored_in_any_currency(values)), budget)
        }
        None => of_stored(&column.stored, values, budget),
    }
}

fn of_stored(column: &StoredColumn<'_>, values: &[&Stored], budget: Budget) -> Result<Condition> {
    if values.len() <= budget.literals {
        let whole = column.among(values)?;
        if budget.after(&whole).is_some() {
            return Ok(whole);
        }
    }
    // Initial values, nulls and the time 240000 need conditions of their own, such as IS NULL.
    let (special, ordinary): (Vec<&Stored>, Vec<&Stored>) = values.iter().partition(|&&value| {
        *value == column.initial || value.as_deref().is_none_or(|text| column.is_end_of_day(text))
    });
    let special = (!special.is_empty()).then(|| column.among(&special));
    let is_unpadded =
        |text: &&str| is_digits(text) && Some(text.len()) < padded_length(column.field, text.len());
    let (unpadded, ordinary): (Vec<_>, Vec<_>) =
        ordinary.into_iter().filter_map(Option::as_deref).partition(is_unpadded);
    let unpadded = (!unpadded.is_empty()).then(|| by_lengths(column, unpadded));
    let special = special.into_iter().chain(unpadded).collect::<Result<Vec<_>>>()?;
    let Some(budget) = special.iter().try_fold(budget, Budget::after) else {
        return Ok(Condition::default());
    };
    let wide = match column.field.sap_type {
        _ if ordinary.is_empty() => None,
        SapType::Char | SapType::ShortString | SapType::Numc => Some(by_prefixes(column, &ordinary, budget)?),
        _ => Some(by_ranges(column, ordinary, budget)?),
    };
    Ok(Condition::any(wide.into_iter().chain(special)))
}

/// An OR over groups of values. The groups with one value share an IN list, and `wide` gives the condition for each
/// larger group.
fn any_of_groups(
    column: &StoredColumn<'_>,
    groups: &[&[&str]],
    wide: impl Fn(&[&str]) -> Result<Condition>,
) -> Result<Condition> {
    let (singles, groups): (Vec<&[&str]>, Vec<_>) = groups.iter().partition(|group| group.len() == 1);
    let singles: Vec<_> = singles.iter().map(|group| Some(group[0].to_owned())).collect();
    let listed = (!singles.is_empty()).then(|| column.among(&Vec::from_iter(&singles)));
    listed.into_iter().chain(groups.into_iter().map(wide)).collect::<Result<Vec<_>>>().map(Condition::any)
}

/// The longest common prefix of a sorted group.
fn common_start<'v>(group: &[&'v str]) -> &'v str {
    let (first, last) = (group[0], group[group.len() - 1]);
    let common = first.chars().zip(last.chars()).take_while(|(a, b)| a == b);
    &first[..common.map(|(c, _)| c.len_utf8()).sum()]
}

/// For numbers that lack the zeros which their column's conversion exit adds. Hardly any row holds such a number,
/// so they get little of the budget: one pattern for each length and first digit, such as `47__`, which no padded
/// number matches.
fn by_lengths(column: &StoredColumn<'_>, mut numbers: Vec<&str>) -> Result<Condition> {
    numbers.sort_by_key(|number| number.len());
    let groups: Vec<_> =
        numbers.chunk_by(|one, other| (one.len(), &one[..1]) == (other.len(), &other[..1])).collect();
    any_of_groups(column, &groups, |group| {
        column.matches(&Pattern::of_length(common_start(group), group[0].len()))
    })
}

/// Starts with one prefix for all texts, and replaces the shortest prefix by longer ones while those fit.
fn by_prefixes(column: &StoredColumn<'_>, texts: &[&str], budget: Budget) -> Result<Condition> {
    // SAP can take a prefix for an injection although the whole value passes: "PUMP (O" has a lone parenthesis, and
    // "PUMP (OLD)" has not. Such a prefix is shortened until it passes.
    let like = |group: &[&str]| {
        let start = common_start(group);
        let mut starts = start.char_indices().rev().map(|(at, c)| &start[..at + c.len_utf8()]);
        let sendable =
            starts.find_map(|it| column.matches(&Pattern::starting_with(it, column.may_escape)).ok());
        sendable.unwrap_or_default()
    };
    let cost = |group: &[&str]| match group {
        [single] => Budget { size: single.len() + single.matches('\'').count() + "'' , ".len(), literals: 1 },
        _ => Budget::of(&like(group)),
    };
    let lists =
        Budget { size: 2 * (column.field.name.len() + "IN ".len() + JOIN_SIZE) + JOIN_SIZE, literals: 0 };
    let Some(mut left) = budget.minus(cost(texts).plus(lists)) else { return Ok(Condition::default()) };
    let (mut open, mut groups) = (BinaryHeap::from([(Reverse(0), 0, texts.len())]), Vec::new());
    while let Some((_, mut from, to)) = open.pop() {
        let group = &texts[from..to];
        let shared = common_start(group).len();
        let children: Vec<_> = group
            .chunk_by(|one, other| one[shared..].chars().next() == other[shared..].chars().next())
            .collect();
        let rest = children.iter().try_fold(left.plus(cost(group)), |left, child| left.minus(cost(child)));
        let Some(rest) = rest.filter(|_| children.len() > 1) else {
            groups.push(group);
            continue;
        };
        left = rest;
        for child in children {
            open.push((Reverse(common_start(child).chars().count()), from, from + child.len()));
            from += child.len();
        }
    }
    groups.sort_unstable_by_key(|group| group[0]);
    any_of_groups(column, &groups, |group| Ok(like(group)))
}

/// Starts with one range for all values, and cuts it at the widest gaps, as many as fit into the budget.
fn by_ranges(column: &StoredColumn<'_>, values: Vec<&str>, budget: Budget) -> Result<Condition> {
    let (sap_type, shared) = (column.field.sap_type, common_start(&values).len());
    let mut sorted: Vec<_> =
        values.into_iter().map(|value| (magnitude(sap_type, value, shared), value)).collect();
    sorted.sort_by(|(a, one), (b, other)| a.total_cmp(b).then_with(|| exact_order(one, other)));
    let (magnitudes, values): (Vec<_>, Vec<_>) = sorted.into_iter().unzip();
    let mut cuts: Vec<_> = (1..values.len()).collect();
    let gap = |at: usize| magnitudes[at] - magnitudes[at - 1];
    cuts.sort_by(|&one, &other| gap(other).total_cmp(&gap(one)));

    let with_cuts = |count: usize| {
        let mut ends = [&[0, values.len()], &cuts[..count]].concat();
        ends.sort_unstable();
        let groups: Vec<_> = ends.windows(2).map(|ends| &values[ends[0]..ends[1]]).collect();
        any_of_groups(column, &groups, |group| column.between(group[0], group[group.len() - 1]))
    };
    let (mut best, mut counts) = (Condition::default(), 0..values.len().min(budget.literals));
    while !counts.is_empty() {
        let count = counts.start.midpoint(counts.end);
        let condition = with_cuts(count)?;
        if budget.after(&condition).is_some() {
            (best, counts.start) = (condition, count + 1);
        } else {
            counts.end = count;
        }
    }
    Ok(best)
}

/// A value as a float, to measure the gaps between values. A greater value never gets a smaller float. All values
/// have their first `shared` characters in common.
fn magnitude(sap_type: SapType, value: &str, shared: usize) -> f64 {
    let magnitude = match sap_type {
        SapType::Date => {
            NaiveDate::parse_from_str(value, "%Y%m%d").ok().map(|it| it.num_days_from_ce().into())
        }
        SapType::Time => {
            NaiveTime::parse_from_str(value, "%H%M%S").ok().map(|it| it.num_seconds_from_midnight().into())
        }
        SapType::UtcLong => NaiveDateTime::parse_from_str(value, "%Y-%m-%d %H:%M:%S%.f")
            .ok()
            .map(|it| it.and_utc().timestamp_micros() as f64),
        SapType::Raw => {
            u64::from_str_radix(&format!("{:0<16.16}", &value[shared..]), 16).ok().map(|it| it as f64)
        }
        _ => value.parse().ok(),
    };
    magnitude.unwrap_or_default()
}

/// The order of two values that are too close for a float to tell apart.
fn exact_order(one: &str, other: &str) -> Ordering {
    let whole = |text: &str| text.find('.').unwrap_or(text.len());
    let order = (whole(one), one).cmp(&(whole(other), other));
    if one.starts_with('-') { order.reverse() } else { order }
}
