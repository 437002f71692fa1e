//! A column of a filter, compared by the values that the read returns.

use super::amounts::{ActualAmounts, AmountTest};
use super::condition::Condition;
use super::context::{Context, Translations};
use super::operator::Operator;
use super::stored_column::StoredColumn;
use crate::error::{Error, Result};
use crate::filter::values::convert::{self, Stored, ValueMode};
use crate::filter::values::scale::unscaled;
use crate::filter::values::value::Value;
use crate::schema::{Exit, Field};

/// Converts the user's values for one column, and writes the conditions on it.
///
/// A read returns most columns as they are stored, and their conditions come from [`StoredColumn`]. The exception
/// is an amount that is read with `currency="actual"`, whose conditions come from [`ActualAmounts`].
pub struct Column<'a> {
    pub stored: StoredColumn<'a>,
    /// Present if the user's values are amounts as `currency="actual"` returns them.
    pub actual: Option<Box<ActualAmounts<'a>>>,
    translations: &'a dyn Fn(&Field) -> Result<Translations>,
}

impl<'a> Column<'a> {
    /// A column that compares stored values. Follow it with [`Self::for_values`] if it could hold amounts.
    pub fn new(context: Context<'a>, position: usize, mode: ValueMode) -> Result<Self> {
        let exit = (context.exit)(&context.table.fields[position])?;
        let stored = StoredColumn::new(context, position, ValueMode { exit, ..mode })?;
        Ok(Self { stored, actual: None, translations: context.translations })
    }

    /// Switches to actual amounts if the read scales this column. That is not needed if all of `values` are zero,
    /// since zero is the same in every currency.
    pub fn for_values<'v>(
        mut self,
        context: Context<'a>,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Self> {
        let is_zero = |value: &Value| !value.text().contains(|c| matches!(c, '1'..='9'));
        if self.stored.field.datatype == "CURR"
            && !values.into_iter().all(is_zero)
            && let Some(scale) = (context.scale)(self.stored.field)?
        {
            self.actual = Some(Box::new(ActualAmounts::new(self.stored.clone(), scale, context)?));
        }
        Ok(self)
    }

    /// Whether its conditions name only key columns, so that no update can change whether a row meets them.
    pub fn is_key(&self) -> bool {
        let is_key = |currency: &StoredColumn<'_>| currency.field.key;
        self.stored.field.key
            && self.actual.as_ref().is_none_or(|it| it.currency.as_ref().is_some_and(is_key))
    }

    /// Whether its conditions also select other rows, which an [`AmountTest`] must remove.
    pub fn needs_test(&self) -> bool {
        self.actual.as_ref().is_some_and(|actual| actual.currency.is_none())
    }

    /// The test that completes the condition for this comparison, if it needs one.
    pub fn test(&self, operator: Operator, values: &[Value]) -> Result<Option<AmountTest>> {
        if !self.needs_test() {
            return Ok(None);
        }
        let bounds = values.iter().map(|value| self.bound(value)).collect::<Result<Vec<_>>>()?;
        let mut values = Vec::from_iter(bounds.iter().flatten().filter_map(|text| unscaled(text)));
        values.sort_unstable();
        Ok(Some(AmountTest { position: self.stored.position, operator, values }))
    }

    /// For a place in the filter at which no [`AmountTest`] can stand.
    pub fn without_test(self) -> Result<Self> {
        if self.needs_test() { Err(AmountTest::refusal(&self.stored.field.name)) } else { Ok(self) }
    }

    fn returned_field(&self) -> &Field {
        self.actual.as_ref().map_or(self.stored.field, |actual| &actual.field)
    }

    /// The values that `= value` looks for. Each is checked here to be a valid literal, even if a long list will
    /// not send it, so that the length of a list never decides whether a value is accepted.
    pub fn candidates(&self, value: &Value) -> Result<Vec<Stored>> {
        let StoredColumn { field, mode, .. } = self.stored;
        let mut candidates = convert::candidates(self.returned_field(), value, mode)?;
        if !mode.exact && !field.conversion_exit.is_empty() {
            let translations = (self.translations)(field)?;
            let stored = candidates.iter().flatten().filter_map(|shown| translations.get(shown));
            candidates.extend(stored.cloned().map(Some).collect::<Vec<_>>());
            candidates.sort_unstable();
            candidates.dedup();
        }
        candidates.iter().flatten().try_for_each(|stored| self.stored.literal(stored).map(drop))?;
        Ok(candidates)
    }

    /// The one value that `< value` and `> value` compare with.
    pub fn bound(&self, value: &Value) -> Result<Stored> {
        convert::bound(self.returned_field(), value, self.stored.mode)
    }

    pub fn among(&self, values: &[&Stored]) -> Result<Condition> {
        match &self.actual {
            Some(actual) => actual.among(values),
            None => self.stored.among(values),
        }
    }

    pub fn not_among(&self, values: &[&Stored]) -> Result<Condition> {
        match &self.actual {
            Some(actual) => actual.not_among(values),
            None => self.stored.not_among(values),
        }
    }

    pub fn ordered(&self, operator: Operator, bound: &str) -> Result<Condition> {
        if self.stored.mode.exit == Some(Exit::Language) {
            let name = &self.stored.field.name;
            let message =
                format!("SAP orders {name} by its stored keys, and not by the codes. List the languages.");
            return Err(Error::filter(message).on_column(name));
        }
        match &self.actual {
            Some(actual) => actual.ordered(operator, bound),
            None => self.stored.ordered(operator, bound),
        }
    }
}
