//! Amounts as `currency="actual"` returns them. SAP compares stored amounts, so `PRICE > 500` becomes one
//! comparison for each number of decimals: `WAERS = 'JPY' AND PRICE > '5.00' OR ...`.
//!
//! If the currency is in another table, SAP gets those comparisons without the currencies. That also selects other
//! rows, which an [`AmountTest`] removes once they are scaled.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::condition::Condition;
use super::context::Context;
use super::operator::Operator;
use super::stored_column::StoredColumn;
use crate::error::{Error, Result};
use crate::filter::values::convert::{Stored, ValueMode};
use crate::filter::values::scale::{MOST_DECIMALS, STORED_DECIMALS, Scale, decimal_text, unit, unscaled};
use crate::schema::Field;

/// A comparison of actual amounts that the client must make, because their currency is in another table.
#[derive(Debug, Clone)]
pub struct AmountTest {
    /// The column's position in the table.
    pub position: usize,
    pub(super) operator: Operator,
    /// Sorted, and without their decimal point.
    pub(super) values: Vec<i128>,
}

impl AmountTest {
    pub fn keeps(&self, amount: i128) -> bool {
        let order = self.values.first().map(|bound| amount.cmp(bound));
        match self.operator {
            Operator::In => self.values.binary_search(&amount).is_ok(),
            Operator::NotIn => self.values.binary_search(&amount).is_err(),
            Operator::Below => order.is_some_and(Ordering::is_lt),
            Operator::AtMost => order.is_some_and(Ordering::is_le),
            Operator::Above => order.is_some_and(Ordering::is_gt),
            Operator::AtLeast => order.is_some_and(Ordering::is_ge),
            Operator::Like => false,
        }
    }

    /// The error for such a comparison that does not hold for every row of the result.
    pub(in crate::filter) fn refusal(name: &str) -> Error {
        let message = format!(
            "SAP cannot compare the actual amounts of {name}, because their currency is in another table. erpl does \
             that itself, but only for a condition that all rows must meet. Take {name} out of the OR or the table \
             of keys, or filter the result."
        );
        Error::filter(message).on_column(name)
    }
}

/// Writes the conditions on a column of amounts that is compared by its actual values. Each condition is repeated
/// for every number of decimals that currencies have, so it is several times as long as usual.
pub struct ActualAmounts<'a> {
    /// The field as the read returns it.
    pub field: Field,
    pub scale: Scale,
    /// The same column, compared by its stored values.
    amounts: StoredColumn<'a>,
    /// `None` if it is in another table.
    pub currency: Option<StoredColumn<'a>>,
    /// The currencies, grouped by their [`unit`], with the condition that selects each group. With a `currency`,
    /// every row meets exactly one of these conditions, and without one it meets all.
    units: Vec<(i128, Condition)>,
}

impl<'a> ActualAmounts<'a> {
    pub fn new(amounts: StoredColumn<'a>, scale: Scale, context: Context<'a>) -> Result<Self> {
        let currency =
            scale.currency.map(|at| StoredColumn::new(context, at, ValueMode::default())).transpose()?;
        let mut listed = BTreeMap::<u32, Vec<Stored>>::new();
        for (key, &decimals) in BTreeMap::from_iter(&scale.decimals) {
            if decimals != STORED_DECIMALS
                && currency.as_ref().is_none_or(|it| key.encode_utf16().count() <= it.field.length)
            {
                listed.entry(decimals).or_default().push(Some(key.clone()));
            }
        }
        let all: Vec<_> = listed.values().flatten().collect();
        let mut units = vec![(
            unit(STORED_DECIMALS),
            currency.as_ref().map(|it| it.not_among(&all)).transpose()?.unwrap_or_default(),
        )];
        for (&decimals, keys) in &listed {
            let selected = currency.as_ref().map(|it| it.among(&Vec::from_iter(keys))).transpose()?;
            units.push((unit(decimals), selected.unwrap_or_default()));
        }
        let more = MOST_DECIMALS as usize;
        let field = Field { length: amounts.field.length + more, decimals: more, ..amounts.field.clone() };
        Ok(Self { field, scale, amounts, currency, units })
    }

    pub fn among(&self, values: &[&Stored]) -> Result<Condition> {
        self.by_currency(|amounts, unit| amounts.among(&Vec::from_iter(&self.stored(values, unit))))
    }

    pub fn not_among(&self, values: &[&Stored]) -> Result<Condition> {
        if values.is_empty() {
            return Ok(Condition::default());
        }
        self.by_currency(|amounts, unit| amounts.not_among(&Vec::from_iter(&self.stored(values, unit))))
    }

    pub fn ordered(&self, operator: Operator, bound: &str) -> Result<Condition> {
        self.by_currency(|amounts, unit| {
            let (operator, bound) = self.stored_bound(operator, bound, unit);
            amounts.ordered(operator, &bound)
        })
    }

    /// An OR over the groups of currencies. `write` gives the condition on the stored amounts for one group's unit.
    fn by_currency(&self, write: impl Fn(&StoredColumn<'a>, i128) -> Result<Condition>) -> Result<Condition> {
        let mut alternatives = Vec::new();
        for (unit, currencies) in &self.units {
            let amounts = write(&self.amounts, *unit)?;
            if amounts != self.amounts.never() {
                alternatives.push(Condition::all([currencies.clone(), amounts]));
            }
        }
        Ok(if alternatives.is_empty() { self.amounts.never() } else { Condition::any(alternatives) })
    }

    fn largest_stored(&self) -> i128 {
        10i128.saturating_pow(self.amounts.field.length as u32) - 1
    }

    /// The stored amounts that a currency with this unit has for these actual ones.
    fn stored(&self, actual: &[&Stored], unit: i128) -> Vec<Stored> {
        let amounts = actual.iter().filter_map(|text| unscaled(text.as_ref()?));
        let possible = amounts.filter(|it| it % unit == 0 && (it / unit).abs() <= self.largest_stored());
        possible.map(|amount| Some(decimal_text(amount / unit, STORED_DECIMALS))).collect()
    }

    /// The stored amounts that any currency has for these actual ones, sorted as texts.
    pub fn stored_in_any_currency(&self, actual: &[&Stored]) -> Vec<Stored> {
        let mut stored: Vec<_> = self.units.iter().flat_map(|(unit, _)| self.stored(actual, *unit)).collect();
        stored.sort_unstable();
        stored.dedup();
        stored
    }

    /// Converts a comparison with an actual amount into the equivalent one with a stored amount, for a currency
    /// with this unit.
    fn stored_bound(&self, operator: Operator, actual: &str, unit: i128) -> (Operator, String) {
        let (actual, largest) = (unscaled(actual).unwrap_or_default(), self.largest_stored());
        let bound = match operator {
            Operator::Above | Operator::AtMost => actual.div_euclid(unit),
            _ => -(-actual).div_euclid(unit),
        };
        let wants_less = matches!(operator, Operator::Below | Operator::AtMost);
        let (operator, bound) = match bound {
            _ if bound > largest => (if wants_less { Operator::AtMost } else { Operator::Above }, largest),
            _ if bound < -largest => (if wants_less { Operator::Below } else { Operator::AtLeast }, -largest),
            _ => (operator, bound),
        };
        (operator, decimal_text(bound, STORED_DECIMALS))
    }
}
