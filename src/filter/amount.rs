//! Amounts as `currency="actual"` returns them. SAP compares stored amounts, so `PRICE > 500` becomes one
//! comparison for each number of decimals: `WAERS = 'JPY' AND PRICE > '5.00' OR ...`.

use std::collections::{BTreeMap, HashMap};

use super::column::Column;
use super::meanings::{Reading, Stored};
use super::{Condition, Context, Operator};
use crate::error::Result;
use crate::schema::Field;

/// The most decimals that a currency has in SAP, and those of a scaled amount.
pub const MOST_DECIMALS: u32 = 5;
const STORED_DECIMALS: u32 = 2;

/// How a read scales the amounts of one column.
#[derive(Debug, Clone)]
pub struct Scale {
    /// The position of the column that holds the currency.
    pub currency: usize,
    /// By currency. One that is not here has two.
    pub decimals: HashMap<String, u32>,
}

impl Scale {
    /// What the read makes of a stored amount. Both are spelled as keys.
    pub(super) fn actual(&self, stored: &str, currency: &str) -> Option<String> {
        let decimals = self.decimals.get(currency).copied().unwrap_or(STORED_DECIMALS);
        Some(spelled(unscaled(stored)?.checked_mul(unit(decimals))?, MOST_DECIMALS))
    }
}

/// What the last digit of a stored amount is worth, in the last digit of a scaled one.
fn unit(decimals: u32) -> i128 {
    10i128.pow(MOST_DECIMALS - decimals)
}

fn unscaled(text: &str) -> Option<i128> {
    text.replace('.', "").parse().ok()
}

fn spelled(unscaled: i128, decimals: u32) -> String {
    let (sign, one, width) = (if unscaled < 0 { "-" } else { "" }, 10i128.pow(decimals), decimals as usize);
    format!("{sign}{}.{:0width$}", unscaled.abs() / one, unscaled.abs() % one)
}

/// A column of amounts, compared by their actual values.
#[derive(Clone)]
pub(super) struct Actual<'a> {
    /// The field as the read returns it.
    pub field: Field,
    pub scale: Scale,
    /// The same column, compared by its stored values.
    pub amounts: Column<'a>,
    pub currency: Column<'a>,
    /// The unit of some currencies, and the condition that selects them. Each row meets one.
    units: Vec<(i128, Condition)>,
}

impl<'a> Actual<'a> {
    pub fn new(amounts: Column<'a>, scale: Scale, context: Context<'a>) -> Result<Self> {
        let currency = Column::stored(context, scale.currency, Reading::default())?;
        let mut listed = BTreeMap::<u32, Vec<Stored>>::new();
        for (key, &decimals) in BTreeMap::from_iter(&scale.decimals) {
            if decimals != STORED_DECIMALS && key.encode_utf16().count() <= currency.field.length {
                listed.entry(decimals).or_default().push(Some(key.clone()));
            }
        }
        let all: Vec<_> = listed.values().flatten().collect();
        let mut units = vec![(unit(STORED_DECIMALS), currency.not_among(&all)?)];
        for (&decimals, keys) in &listed {
            units.push((unit(decimals), currency.among_owned(keys, false)?));
        }
        let more = MOST_DECIMALS as usize;
        let field = Field { length: amounts.field.length + more, decimals: more, ..amounts.field.clone() };
        Ok(Self { field, scale, amounts, currency, units })
    }

    /// `write` gives the condition on the stored amounts of the currencies with one unit.
    pub fn by_currency(&self, write: impl Fn(&Column<'a>, i128) -> Result<Condition>) -> Result<Condition> {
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
    pub fn stored(&self, actual: &[&Stored], unit: i128) -> Vec<Stored> {
        let amounts = actual.iter().filter_map(|text| unscaled(text.as_ref()?));
        let possible = amounts.filter(|it| it % unit == 0 && (it / unit).abs() <= self.largest_stored());
        possible.map(|amount| Some(spelled(amount / unit, STORED_DECIMALS))).collect()
    }

    /// The stored amounts that any currency has for these actual ones, sorted as texts.
    pub fn stored_in_any_currency(&self, actual: &[&Stored]) -> Vec<Stored> {
        let mut stored: Vec<_> = self.units.iter().flat_map(|(unit, _)| self.stored(actual, *unit)).collect();
        stored.sort_unstable();
        stored.dedup();
        stored
    }

    /// The comparison of stored amounts that says the same, for a currency with this unit.
    pub fn stored_bound(&self, operator: Operator, actual: &str, unit: i128) -> (Operator, String) {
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
        (operator, spelled(bound, STORED_DECIMALS))
    }
}
