//! Filters that select the rows with some keys in few calls. They may select a few other rows too.
//!
//! Keys that differ in only one column share a list, and numbers that follow each other become a range. The items of
//! 10,000 consecutive documents therefore need one call for their headers.

use std::collections::{BTreeMap, HashSet};

use crate::filter::{Context, Filter, InjectionCheck, Key, Operator, Predicate, Value};
use crate::schema::{Field, SapType, Table};

/// The characters of one filter, roughly. Lists on other columns than the key are sent at twice this size.
const FILTER_SIZE: usize = 12_000;
/// What a comparison takes besides its values, and a value besides its characters.
const COMPARISON_SIZE: usize = 60;
const VALUE_SIZE: usize = 8;
/// A range has at least so many keys, and at most one unwanted number for so many keys.
const KEYS_PER_GAP: usize = 10;

pub struct KeyFilters<'a> {
    table: &'a Table,
    fields: Vec<&'a Field>,
    injection_check: InjectionCheck,
}

impl<'a> KeyFilters<'a> {
    /// `positions` are those of the keys' columns in `table`.
    pub fn new(table: &'a Table, positions: &[usize], injection_check: InjectionCheck) -> Self {
        Self { table, fields: positions.iter().map(|&at| &*table.fields[at]).collect(), injection_check }
    }

    /// Also returns the keys that are covered by ranges.
    pub fn with_ranges<'k>(&self, keys: Vec<&'k Key>) -> (Vec<Filter>, Vec<&'k Key>) {
        let (mut alternatives, mut in_ranges) = (Vec::new(), Vec::new());
        let Some(column) = self.varying_column(&keys) else { return (self.listing(keys), in_ranges) };
        let field = self.fields[column];
        for group in groups(keys, column) {
            let number = |key: &&Key| is_number(field, &key[column]).then(|| key[column].parse().ok())?;
            let (mut rest, mut listed) = (&group[..], Vec::new());
            while let Some(first) = rest.first() {
                let run = &rest[..dense_run(
                    rest.iter().take_while(|key| key[column].len() == first[column].len()).map_while(number),
                )
                .max(1)];
                if run.len() < KEYS_PER_GAP {
                    listed.extend(run);
                } else {
                    let ends = [(Operator::AtLeast, *first), (Operator::AtMost, run[run.len() - 1])];
                    let range = ends
                        .map(|(operator, key)| Predicate::of_texts(&field.name, operator, [&key[column]]));
                    alternatives.push(self.others(first, column).chain(range).collect());
                    in_ranges.extend(run);
                }
                rest = &rest[run.len()..];
            }
            self.add_lists(&mut alternatives, &listed, column);
        }
        (packed(alternatives), in_ranges)
    }

    /// Without ranges.
    pub fn listing(&self, keys: Vec<&Key>) -> Vec<Filter> {
        let mut alternatives = Vec::new();
        match self.varying_column(&keys) {
            Some(column) => {
                groups(keys, column).for_each(|group| self.add_lists(&mut alternatives, &group, column))
            }
            None => alternatives.extend(keys.first().map(|_| Vec::new())),
        }
        packed(alternatives)
    }

    /// The column with the most distinct values. `None` if keys have no columns.
    fn varying_column(&self, keys: &[&Key]) -> Option<usize> {
        (0..self.fields.len())
            .max_by_key(|&column| keys.iter().map(|key| &key[column]).collect::<HashSet<_>>().len())
    }

    /// `keys` differ only in `column`.
    fn add_lists(&self, alternatives: &mut Vec<Vec<Predicate>>, keys: &[&Key], column: usize) {
        let field = self.fields[column];
        let mut values = Vec::new();
        for key in keys {
            match self.matching(field, &key[column]) {
                Some(Predicate { operator: Operator::In, values: one, .. }) => values.extend(one),
                wider => alternatives.push(self.others(key, column).chain(wider).collect()),
            }
        }
        let longest = values.iter().map(|value| value.text().len()).max().unwrap_or(0);
        for values in values.chunks(FILTER_SIZE / (longest + VALUE_SIZE)) {
            let list =
                Predicate { column: field.name.clone(), operator: Operator::In, values: values.to_vec() };
            alternatives.push(self.others(keys[0], column).chain([list]).collect());
        }
    }

    /// The comparisons for all columns of a key but one.
    fn others(&self, key: &Key, except: usize) -> impl Iterator<Item = Predicate> {
        let columns = self.fields.iter().zip(key).enumerate().filter(move |(column, _)| *column != except);
        columns.filter_map(|(_, (field, text))| self.matching(field, text))
    }

    /// A comparison that this value meets. One that SAP would refuse in a WHERE clause gets a pattern, or nothing.
    fn matching(&self, field: &Field, text: &str) -> Option<Predicate> {
        let can_be_sent = |predicate: &Predicate| {
            let context = Context::new(self.table, self.injection_check, "");
            Filter::exact(vec![vec![predicate.clone()]]).clauses(context).is_ok()
        };
        let values = vec![Value::of_key(field, text.to_owned())];
        let equal = Predicate { column: field.name.clone(), operator: Operator::In, values };
        if is_number(field, text) || can_be_sent(&equal) {
            return Some(equal);
        }
        // No SQL keyword has fewer than four letters.
        let hide = |(at, c): (usize, char)| if c.is_ascii_alphanumeric() && at % 4 != 3 { c } else { '_' };
        let start = text.chars().take_while(|c| c.len_utf16() == 1).take(field.length.min(60)).enumerate();
        let pattern = String::from_iter(start.map(hide).chain(['%']));
        Some(Predicate::of_texts(&field.name, Operator::Like, [pattern])).filter(can_be_sent)
    }
}

/// Whether it is a number that the column and a `u128` can hold. Those of one length sort as numbers in any usual
/// collation.
fn is_number(field: &Field, text: &str) -> bool {
    matches!(field.sap_type, SapType::Char | SapType::Numc)
        && (1..=38).contains(&text.len())
        && (text.len() == field.length || field.sap_type == SapType::Char && text.len() < field.length)
        && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The keys that differ only in `column`, sorted by the length of that value and then by the value.
fn groups(keys: Vec<&Key>, column: usize) -> impl Iterator<Item = Vec<&Key>> {
    let mut groups = BTreeMap::<_, Vec<&Key>>::new();
    for key in keys {
        groups.entry((&key[..column], &key[column + 1..])).or_default().push(key);
    }
    groups.into_values().map(move |mut group| {
        group.sort_unstable_by_key(|key| (key[column].len(), &key[column]));
        group
    })
}

/// How many of the first of these rising numbers have few gaps between them.
fn dense_run(numbers: impl Iterator<Item = u128>) -> usize {
    let mut first = None;
    let is_dense = |&(before, number): &(usize, u128)| {
        number - *first.get_or_insert(number) <= (before + before / KEYS_PER_GAP) as u128
    };
    numbers.enumerate().take_while(is_dense).count()
}

/// Joins consecutive alternatives by OR, as many as fit into one call.
fn packed(alternatives: Vec<Vec<Predicate>>) -> Vec<Filter> {
    let size = |predicate: &Predicate| {
        COMPARISON_SIZE + predicate.values.iter().map(|value| value.text().len() + VALUE_SIZE).sum::<usize>()
    };
    let (mut filters, mut room) = (Vec::<Vec<_>>::new(), 0);
    for alternative in alternatives {
        let size: usize = alternative.iter().map(size).sum();
        match filters.last_mut() {
            Some(filter) if size <= room => filter.push(alternative),
            _ => {
                filters.push(vec![alternative]);
                room = FILTER_SIZE;
            }
        }
        room = room.saturating_sub(size);
    }
    filters.into_iter().map(Filter::exact).collect()
}
