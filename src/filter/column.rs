//! The conditions on one column. They select by what erpl returns, not by what the database holds: a database
//! NULL is its type's initial value, an empty date is null, which only `None` matches, and a time stamp has
//! microseconds.

use std::collections::BTreeSet;

use super::literal::escapes_well;
use super::value::{is_digits, takes};
use super::{Condition, Context, Literal, Operator, Screen, Value};
use crate::dictionary::{Field, SapType};
use crate::error::{Error, Result};

/// A list is cut into parts of about this many characters. Databases limit the size of a statement.
const PART_SIZE: usize = 3000;
const END_OF_DAY: &str = "240000";
const LAST_SECOND: &str = "235959";

/// A stored text, or `None` for null.
pub(super) type Stored = Option<String>;

pub(super) fn stored(field: &Field, value: &Value) -> Result<String> {
    value.stored(field).ok_or_else(|| {
        let message = format!(
            "The filter compares {} ({}) with {:?}, but that column takes {}.",
            field.name,
            field.datatype,
            value.text(),
            takes(field)
        );
        Error::filter(message).on_column(&field.name)
    })
}

pub(super) fn literal(field: &Field, stored: &str, screen: Screen) -> Result<Literal> {
    Literal::new(stored, screen).map_err(|why| {
        let message = format!(
            "The value {stored:?} for {} cannot be sent to SAP: it {why}. Filter on a wider range or with LIKE, and narrow the result afterwards.",
            field.name
        );
        Error::filter(message).on_column(&field.name)
    })
}

/// A time that SAP stores, but that a strict system does not take as a literal.
pub(super) fn is_end_of_day(field: &Field, stored: &str) -> bool {
    field.sap_type == SapType::Time && stored == END_OF_DAY
}

/// The last of the ten stored time stamps that read as this one, unless this one has a seventh decimal.
fn end_of_microsecond(field: &Field, stored: &str) -> Option<String> {
    stored.strip_suffix('0').filter(|_| field.sap_type == SapType::UtcLong).map(|start| format!("{start}9"))
}

/// The least value that is not null, for the types that have a null.
fn least_value(field: &Field) -> Option<&'static str> {
    match field.sap_type {
        SapType::Date => Some("00010101"),
        SapType::Time => Some("000000"),
        SapType::UtcLong => Some("0001-01-01 00:00:00.0000000"),
        _ => None,
    }
}

/// What a database NULL reads as.
fn initial(field: &Field) -> Stored {
    match field.sap_type {
        SapType::Date | SapType::UtcLong => None,
        SapType::Time => Some("000000".to_owned()),
        SapType::Raw => Some("00".repeat(field.length)),
        SapType::Char | SapType::ShortString => Some(String::new()),
        SapType::Numc if field.datatype == "ACCP" => Some(String::new()),
        _ => Value::Number("0".to_owned()).stored(field),
    }
}

/// What a value stands for. Digits for an ALPHA column stand for themselves, and last, for their padded form.
pub(super) fn meanings(field: &Field, value: &Value) -> Result<Vec<Stored>> {
    if *value == Value::Null && least_value(field).is_some() {
        return Ok(vec![None]);
    }
    let text = stored(field, value)?;
    Ok(match field.sap_type {
        SapType::Date if text == "00000000" => vec![None],
        SapType::Char
            if field.conversion_exit == "ALPHA" && is_digits(&text) && text.len() < field.length =>
        {
            let padded = format!("{text:0>width$}", width = field.length);
            vec![Some(text), Some(padded)]
        }
        _ => vec![Some(text)],
    })
}

/// Writes the conditions on one column.
pub(super) struct Column<'a> {
    pub field: &'a Field,
    nullable: bool,
    screen: Screen,
}

impl<'a> Column<'a> {
    pub fn new(context: &'a Context<'_>, position: usize) -> Result<Self> {
        let field = context.usable(position)?;
        Ok(Self {
            field,
            nullable: !field.key || context.table.guarantee.may_be_null(),
            screen: context.screen,
        })
    }

    fn compare(&self, operator: &'static str, stored: &str) -> Result<Condition> {
        Ok(Condition::compare(&self.field.name, operator, &literal(self.field, stored, self.screen)?))
    }

    fn or_database_null(&self, condition: Condition, matches_initial: bool) -> Condition {
        if self.nullable && matches_initial {
            Condition::any([condition, Condition::is_null(&self.field.name)])
        } else {
            condition
        }
    }

    fn and_not_null(&self, condition: Condition) -> Result<Condition> {
        let floor = least_value(self.field).map(|least| self.compare(">=", least)).transpose()?;
        Ok(Condition::all([condition].into_iter().chain(floor)))
    }

    /// The condition for a value that cannot stand in a list.
    fn unlisted(&self, stored: &str) -> Result<Option<Condition>> {
        if is_end_of_day(self.field, stored) {
            return self.compare("LIKE", stored).map(Some);
        }
        match end_of_microsecond(self.field, stored) {
            Some(end) => Ok(Some(Condition::all([self.compare(">=", stored)?, self.compare("<=", &end)?]))),
            None if self.field.sap_type == SapType::UtcLong => {
                let name = &self.field.name;
                let message = format!(
                    "The filter looks for {stored} in {name}, which is read in microseconds. Leave the seventh decimal out, \
                     or write the filter as ABAP text."
                );
                Err(Error::filter(message).on_column(name))
            }
            None => Ok(None),
        }
    }

    fn listed(&self, values: &[&Stored]) -> Result<Option<Condition>> {
        let (mut literals, mut conditions) = (Vec::new(), Vec::new());
        for stored in values.iter().copied().flatten() {
            match self.unlisted(stored)? {
                Some(condition) => conditions.push(condition),
                None => literals.push(literal(self.field, stored, self.screen)?),
            }
        }
        conditions.extend((!literals.is_empty()).then(|| Condition::among(&self.field.name, &literals)));
        Ok((!conditions.is_empty()).then(|| Condition::any(conditions)))
    }

    /// `values` is not empty.
    pub fn among(&self, values: &[&Stored]) -> Result<Condition> {
        let null = least_value(self.field)
            .filter(|_| values.contains(&&None))
            .map(|least| self.compare("<", least))
            .transpose()?;
        let condition = Condition::any(self.listed(values)?.into_iter().chain(null));
        Ok(self.or_database_null(condition, values.contains(&&initial(self.field))))
    }

    /// No value comes twice, so no row is in two lists.
    pub fn lists<'v>(&self, values: impl Iterator<Item = &'v Stored>) -> Result<Vec<Condition>> {
        let size = |value: &&Stored| match (value.as_ref().map_or(0, String::len) + 4, self.field.sap_type) {
            (size, SapType::UtcLong) => 2 * (size + self.field.name.len() + 8),
            (size, _) => size,
        };
        runs(values, size).iter().map(|run| self.among(run)).collect()
    }

    pub fn not_among(&self, values: &BTreeSet<Stored>) -> Result<Condition> {
        if values.is_empty() {
            return Ok(Condition::default());
        }
        let others =
            self.listed(&values.iter().collect::<Vec<_>>())?.map(Condition::negated).unwrap_or_default();
        let initial = initial(self.field);
        Ok(self.or_database_null(self.and_not_null(others)?, initial.is_some() && !values.contains(&initial)))
    }

    pub fn like(&self, pattern: &str) -> Result<Condition> {
        let Field { name, length, sap_type, .. } = self.field;
        let is_text = matches!(sap_type, SapType::Char | SapType::ShortString);
        if !is_text || pattern.ends_with(' ') || !(1..=2 * length).contains(&pattern.encode_utf16().count()) {
            return Err(Error::filter(format!(
                "The pattern {pattern:?} does not fit column {name}. Use a shorter one."
            ))
            .on_column(name));
        }
        if !escapes_well(pattern, "#") {
            let message =
                format!("In the pattern {pattern:?} for {name}, a # must stand before %, _ or itself.");
            return Err(Error::filter(message).on_column(name));
        }
        let [written, escape] = [pattern, "#"].map(|text| literal(self.field, text, self.screen));
        Ok(self
            .or_database_null(Condition::like(name, &written?, &escape?), pattern.chars().all(|c| c == '%')))
    }

    fn beside(&self, symbol: &'static str, bound: &str) -> Result<Condition> {
        if !is_end_of_day(self.field, bound) {
            let end = end_of_microsecond(self.field, bound).filter(|_| matches!(symbol, "<=" | ">"));
            return self.compare(symbol, end.as_deref().unwrap_or(bound));
        }
        let (before, from) = (self.compare("<=", LAST_SECOND)?, self.compare(">", LAST_SECOND)?);
        let at = self.compare("LIKE", bound)?;
        Ok(match symbol {
            "<" => before,
            "<=" => Condition::any([before, at]),
            ">" => Condition::all([from, at.negated()]),
            _ => from,
        })
    }

    pub fn ordered(&self, operator: Operator, bound: &str) -> Result<Condition> {
        use std::cmp::Ordering::{Equal, Greater, Less};
        // The initial value is zero for numbers, and the least of all for the rest.
        let numeric = self.field.sap_type.is_fixed_point()
            || matches!(self.field.sap_type, SapType::Float | SapType::DecFloat);
        let initial = initial(self.field).map(|initial| match bound {
            _ if bound == initial => Equal,
            _ if numeric && bound.starts_with('-') => Greater,
            _ => Less,
        });
        let (symbol, accepted) = match operator {
            Operator::Below => ("<", [Less, Less]),
            Operator::AtMost => ("<=", [Less, Equal]),
            Operator::Above => (">", [Greater, Greater]),
            _ => (">=", [Greater, Equal]),
        };
        let mut condition = self.beside(symbol, bound)?;
        if accepted[0] == Less {
            condition = self.and_not_null(condition)?;
        }
        Ok(self.or_database_null(condition, initial.is_some_and(|order| accepted.contains(&order))))
    }
}

/// Consecutive items, in runs that each fit into one call.
pub(super) fn runs<T>(items: impl Iterator<Item = T>, size: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let (mut runs, mut used) = (Vec::<Vec<T>>::new(), 0);
    for item in items {
        let size = size(&item);
        used += size;
        match runs.last_mut() {
            Some(run) if used <= PART_SIZE => run.push(item),
            _ => {
                runs.push(vec![item]);
                used = size;
            }
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_escapes_only_wildcards_and_the_escape() {
        let field = Field::new("S", SapType::Char, 10, 0);
        let column = Column { field: &field, nullable: false, screen: Screen::STRICTEST };
        assert_eq!(column.like("#_##%").unwrap().to_string(), "S LIKE '#_##%' ESCAPE '#'");
        for pattern in ["#", "a#", "###", "#a"] {
            assert!(column.like(pattern).unwrap_err().message.contains("must stand before"), "{pattern}");
        }
    }
}
