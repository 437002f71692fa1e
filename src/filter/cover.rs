//! A cover stands in for a list that is too long for one call. Every listed value meets it, whatever the
//! database's collation, and as few others as its budget allows.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::Condition;
use super::column::Column;
use super::meanings::Stored;
use super::pattern::Pattern;
use super::texts::padded_length;
use super::value::is_digits;
use crate::error::Result;
use crate::schema::SapType;

/// An OR or an AND, with parentheses.
const JOINT: usize = "AND ( ) ".len();

/// Room in a WHERE clause.
#[derive(Debug, Clone, Copy, Default)]
pub struct Budget {
    pub size: usize,
    pub literals: usize,
}

impl Budget {
    /// What is left after a condition, if it fits.
    pub fn less(self, condition: &Condition) -> Option<Self> {
        self.minus(Self::of(condition))
    }

    /// One of so many equal shares.
    pub fn share(self, count: usize) -> Self {
        Self { size: self.size / count, literals: self.literals / count }
    }

    pub fn of(condition: &Condition) -> Self {
        Self { size: condition.size() + JOINT, literals: condition.literals() }
    }

    pub fn minus(self, cost: Self) -> Option<Self> {
        Some(Self {
            size: self.size.checked_sub(cost.size)?,
            literals: self.literals.checked_sub(cost.literals)?,
        })
    }

    fn plus(self, more: Self) -> Self {
        Self { size: self.size + more.size, literals: self.literals + more.literals }
    }
}

/// `values` are sorted, differ, and are not empty.
pub fn cover(column: &Column<'_>, values: &[&Stored], budget: Budget) -> Result<Condition> {
    if let Some(actual) = &column.actual {
        let stored = actual.stored_in_any_currency(values);
        return cover(&actual.amounts, &Vec::from_iter(&stored), budget);
    }
    if values.len() <= budget.literals {
        let whole = column.among(values)?;
        if budget.less(&whole).is_some() {
            return Ok(whole);
        }
    }
    // These need conditions of their own, such as IS NULL.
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
    let Some(budget) = special.iter().try_fold(budget, Budget::less) else { return Ok(Condition::default()) };
    let wide = match column.field.sap_type {
        _ if ordinary.is_empty() => None,
        SapType::Char | SapType::ShortString | SapType::Numc => Some(by_prefixes(column, &ordinary, budget)?),
        _ => Some(by_ranges(column, ordinary, budget)?),
    };
    Ok(Condition::any(wide.into_iter().chain(special)))
}

/// A group of one value is listed. `wide` gives the condition for any other.
fn written(
    column: &Column<'_>,
    groups: &[&[&str]],
    wide: impl Fn(&[&str]) -> Result<Condition>,
) -> Result<Condition> {
    let (singles, groups): (Vec<&[&str]>, Vec<_>) = groups.iter().partition(|group| group.len() == 1);
    let singles: Vec<_> = singles.iter().map(|group| Some(group[0].to_owned())).collect();
    let listed = (!singles.is_empty()).then(|| column.among_owned(&singles, false));
    listed.into_iter().chain(groups.into_iter().map(wide)).collect::<Result<Vec<_>>>().map(Condition::any)
}

/// What all texts of a sorted group start with.
fn common_start<'v>(group: &[&'v str]) -> &'v str {
    let (first, last) = (group[0], group[group.len() - 1]);
    let common = first.chars().zip(last.chars()).take_while(|(a, b)| a == b);
    &first[..common.map(|(c, _)| c.len_utf8()).sum()]
}

/// For numbers without the zeros that their column's exit adds. Hardly any row holds one, so they get little of the
/// budget, and patterns that no padded number matches.
fn by_lengths(column: &Column<'_>, mut numbers: Vec<&str>) -> Result<Condition> {
    numbers.sort_by_key(|number| number.len());
    let groups: Vec<_> =
        numbers.chunk_by(|one, other| (one.len(), &one[..1]) == (other.len(), &other[..1])).collect();
    written(column, &groups, |group| column.matches(&Pattern::of_length(common_start(group), group[0].len())))
}

/// Starts with one prefix for all texts, and replaces the shortest prefix by longer ones while those fit.
fn by_prefixes(column: &Column<'_>, texts: &[&str], budget: Budget) -> Result<Condition> {
    // A start can be a finding for SAP's screen where the whole value is none, as that of "PUMP (OLD)".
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
    let lists = Budget { size: 2 * (column.field.name.len() + "IN ".len() + JOINT) + JOINT, literals: 0 };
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
    written(column, &groups, |group| Ok(like(group)))
}

/// Leaves out the widest gaps between the values, as many as fit.
fn by_ranges(column: &Column<'_>, values: Vec<&str>, budget: Budget) -> Result<Condition> {
    let (sap_type, shared) = (column.field.sap_type, common_start(&values).len());
    let mut placed: Vec<_> =
        values.into_iter().map(|value| (place(sap_type, value, shared), value)).collect();
    placed.sort_by(|(a, one), (b, other)| a.total_cmp(b).then_with(|| order_of_near(one, other)));
    let (places, values): (Vec<_>, Vec<_>) = placed.into_iter().unzip();
    let mut cuts: Vec<_> = (1..values.len()).collect();
    let gap = |at: usize| places[at] - places[at - 1];
    cuts.sort_by(|&one, &other| gap(other).total_cmp(&gap(one)));

    let with_cuts = |count: usize| {
        let mut ends = [&[0, values.len()], &cuts[..count]].concat();
        ends.sort_unstable();
        let groups: Vec<_> = ends.windows(2).map(|ends| &values[ends[0]..ends[1]]).collect();
        written(column, &groups, |group| column.between(group[0], group[group.len() - 1]))
    };
    let (mut best, mut counts) = (Condition::default(), 0..values.len().min(budget.literals));
    while !counts.is_empty() {
        let count = counts.start.midpoint(counts.end);
        let condition = with_cuts(count)?;
        if budget.less(&condition).is_some() {
            (best, counts.start) = (condition, count + 1);
        } else {
            counts.end = count;
        }
    }
    Ok(best)
}

/// Where a value lies, roughly. A greater value never lies before a lesser one. All start with `shared` characters.
fn place(sap_type: SapType, value: &str, shared: usize) -> f64 {
    let place = match sap_type {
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
    place.unwrap_or_default()
}

/// The order of two values that are too near for a float to tell apart.
fn order_of_near(one: &str, other: &str) -> Ordering {
    let whole = |text: &str| text.find('.').unwrap_or(text.len());
    let order = (whole(one), one).cmp(&(whole(other), other));
    if one.starts_with('-') { order.reverse() } else { order }
}
