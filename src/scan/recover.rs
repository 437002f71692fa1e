//! The leading digits that classic DATA replaces with `*`.
//!
//! A WHERE clause compares the stored value, so the lost digits are found by halving their range, for all such
//! rows of a reply together. A value is accepted only from one reply that shows both: that the row has these
//! leading digits, and its others. What is not found keeps its flaw.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, DecimalType, Int16Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, StringArray};

use super::fetch::{Fetched, Fetcher, Recipe};
use super::outputs::Output;
use crate::decode::{Column, Decoded, Flaw};
use crate::dictionary::{Caller, Field, RowSkips, SapType};
use crate::error::Error;
use crate::filter::{Condition, Literal, Screen};
use crate::plan::ColumnGroup;
use crate::transport::Failure;

/// The first digits of this century's time stamps. SAP cuts every TIMESTAMPL, so these are tried first.
const CENTURY: i128 = 20;
const KEY_VALUES_A_CALL: usize = 100;

/// What tells a row with a cut value from the others: its key, and the rest of that value.
type Mark = (Vec<String>, String);

impl Fetcher {
    /// Finds the digits that classic DATA has cut, in calls that select among the same rows.
    pub(super) fn recover(
        &self,
        fetched: &mut Fetched,
        condition: &Condition,
        window: RowSkips,
        caller: Caller<'_>,
    ) -> Result<(), Failure> {
        // A full reply is any part of its range. It is thrown away unless it ends a read with `max_rows`.
        let is_whole = window.count() == 0 || fetched.rows < window.count();
        if !is_whole && self.scan.options.max_rows.is_none() {
            return Ok(());
        }
        for (output, column) in &mut fetched.columns {
            let Output { position, column: Column { field, .. }, .. } = &self.scan.outputs[*output];
            if column.flaws.is_empty() || !field.sap_type.is_fixed_point() {
                continue;
            }
            let mut rows: Vec<_> = marked(&fetched.keys, &column.flaws).into_iter().collect();
            rows.sort_by_key(|(_, row)| *row);
            let scopes = if is_whole { vec![(condition.clone(), &rows[..])] } else { self.by_key(&rows) };
            let fields: BTreeSet<_> = self.scan.layout.key.iter().chain([position]).copied().collect();
            let group = ColumnGroup { fields: fields.into_iter().collect(), et_data: false };
            let recipe = Recipe::new(&self.scan, &group, vec![*output]);
            let mut found = HashMap::new();
            for (scope, rows) in scopes {
                let select = |narrower| {
                    let reply =
                        self.select(&recipe, &Condition::all([scope.clone(), narrower]), window, caller)?;
                    Ok(marked(&reply.keys, &reply.columns[0].1.flaws))
                };
                Search { field, select: &select }.run(rows, &mut found)?;
            }
            mend(column, &found);
        }
        Ok(())
    }

    /// Conditions that each select some of the rows by their keys, and no others.
    fn by_key<'a>(&self, rows: &'a [(Mark, usize)]) -> Vec<(Condition, &'a [(Mark, usize)])> {
        let columns = &self.scan.terrain.columns;
        let scope = |rows: &'a [(Mark, usize)]| {
            let keys: Vec<_> = rows.iter().filter_map(|((key, _), _)| columns.equal_to(key)).collect();
            (!keys.is_empty()).then(|| (Condition::any(keys), rows))
        };
        rows.chunks((KEY_VALUES_A_CALL / columns.fields.len().max(1)).max(1)).filter_map(scope).collect()
    }
}

/// The rows of a column that SAP has marked with `*`. One that looks like another is left out.
fn marked(keys: &[StringArray], flaws: &[Flaw]) -> HashMap<Mark, usize> {
    let mut rows = HashMap::new();
    for flaw in flaws.iter().filter(|flaw| flaw.text.starts_with('*')) {
        let key = keys.iter().map(|column| column.value(flaw.row).to_owned()).collect();
        rows.entry((key, flaw.text.clone())).and_modify(|row| *row = None).or_insert(Some(flaw.row));
    }
    rows.into_iter().filter_map(|(mark, row)| Some((mark, row?))).collect()
}

struct Search<'a> {
    field: &'a Field,
    /// The marked rows, of those that are searched, that also meet a condition.
    select: &'a dyn Fn(Condition) -> Result<HashMap<Mark, usize>, Failure>,
}

/// Values of one sign, of which as many digits are left.
#[derive(Clone, Copy)]
struct Side {
    sign: i128,
    /// What the last of the lost digits counts.
    unit: i128,
    largest: i128,
}

impl Search<'_> {
    /// Adds the values of `rows` to `found`, without their decimal point.
    fn run(&self, rows: &[(Mark, usize)], found: &mut HashMap<usize, i128>) -> Result<(), Failure> {
        for sign in [1, -1] {
            // A slot of one character does not even show the sign.
            let has_sign = |text: &str| text == "*" || text.ends_with('-') == (sign < 0);
            let mut rows: Vec<_> =
                rows.iter().filter(|((_, text), row)| has_sign(text) && !found.contains_key(row)).collect();
            let Some(((_, text), _)) = rows.first() else { continue };
            let left = digits(text).count();
            if left > self.field.length.min(31) {
                continue;
            }
            let side = Side { sign, unit: 10i128.pow(left as u32), largest: self.largest(sign) };
            // The `*` stands for two characters at least. Left of the point, those are digits.
            let least = if left > self.field.decimals { 10 } else { 0 };
            rows.retain(|((_, text), _)| digits(text).count() == left);
            if (self.field.length, self.field.decimals) == (21, 7) {
                self.halve(side, CENTURY..=CENTURY, rows.clone(), found)?;
                rows.retain(|(_, row)| !found.contains_key(row));
            }
            self.halve(side, least..=side.largest / side.unit, rows, found)?;
        }
        Ok(())
    }

    fn largest(&self, sign: i128) -> i128 {
        let bits = match self.field.sap_type {
            SapType::Int2 => 15,
            SapType::Int4 => 31,
            SapType::Int8 => 63,
            _ => return 10i128.pow(self.field.length.min(31) as u32) - 1,
        };
        (1 << bits) - i128::from(sign > 0)
    }

    fn halve(
        &self,
        side: Side,
        lost: RangeInclusive<i128>,
        rows: Vec<&(Mark, usize)>,
        found: &mut HashMap<usize, i128>,
    ) -> Result<(), Failure> {
        if rows.is_empty() || lost.is_empty() {
            return Ok(());
        }
        let (first, last) = lost.into_inner();
        let middle = first.midpoint(last);
        let selected = (self.select)(self.between(side, first, middle)?)?;
        let (lower, upper): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| selected.contains_key(&row.0));
        if first == middle {
            for ((_, text), row) in lower {
                let value = digits(text).fold(first, |value, digit| 10 * value + i128::from(digit));
                found.insert(*row, side.sign * value);
            }
        } else {
            self.halve(side, first..=middle, lower, found)?;
        }
        self.halve(side, middle + 1..=last, upper, found)
    }

    /// Selects the values whose lost digits are from `first` to `last`.
    fn between(&self, side: Side, first: i128, last: i128) -> Result<Condition, Error> {
        let ends = [first * side.unit, ((last + 1) * side.unit - 1).min(side.largest)];
        let operators = if side.sign > 0 { [">=", "<="] } else { ["<=", ">="] };
        let compare = |(operator, end)| {
            let text = Decimal128Type::format_decimal(side.sign * end, 38, self.field.decimals as i8);
            let literal = Literal::new(&text, Screen::STRICTEST).map_err(Error::internal)?;
            Ok(Condition::compare(&self.field.name, operator, &literal))
        };
        let range =
            Condition::all(operators.into_iter().zip(ends).map(compare).collect::<Result<Vec<_>, Error>>()?);
        // The database's NULL reads as zero, and SAP cuts even that where all digits are decimals.
        let null = (first == 0).then(|| Condition::is_null(&self.field.name));
        Ok(Condition::any([range].into_iter().chain(null)))
    }
}

fn digits(text: &str) -> impl Iterator<Item = u32> {
    text.chars().filter_map(|c| c.to_digit(10))
}

/// Puts the values that were found in place of their nulls.
fn mend(column: &mut Decoded, found: &HashMap<usize, i128>) {
    let kinds = [filled::<Decimal128Type>, filled::<Int16Type>, filled::<Int32Type>, filled::<Int64Type>];
    if let Some(array) = kinds.iter().find_map(|fill| fill(&column.array, found)) {
        column.flaws.retain(|flaw| array.is_null(flaw.row));
        column.array = array;
    }
}

fn filled<T: ArrowPrimitiveType<Native: TryFrom<i128>>>(
    array: &ArrayRef,
    found: &HashMap<usize, i128>,
) -> Option<ArrayRef> {
    let values = array.as_primitive_opt::<T>()?.iter().enumerate();
    let values: PrimitiveArray<T> =
        values.map(|(row, value)| value.or_else(|| (*found.get(&row)?).try_into().ok())).collect();
    Some(Arc::new(values.with_data_type(array.data_type().clone())))
}
