//! Writes the conditions on the stored values of one column.
//!
//! They select by what erpl returns, which is not always what the database holds:
//! - A database NULL reads as its type's initial value, such as 0 or the empty text.
//! - An empty date reads as null, which only `None` matches.
//! - A time stamp reads in microseconds, but is stored with seven decimals.

use std::cmp::Ordering;

use super::condition::Condition;
use super::context::Context;
use super::literal::{InjectionCheck, Literal};
use super::operator::Operator;
use crate::error::{Error, Result};
use crate::filter::values::convert::{MICROSECOND_LENGTH, Stored, ValueMode};
use crate::filter::values::pattern::{ESCAPE, Pattern};
use crate::filter::values::value::Value;
use crate::schema::{Field, SapType, TableClass};

const END_OF_DAY: &str = "240000";
const LAST_SECOND: &str = "235959";

/// The least value that is not null, for the types that have a null.
pub fn least_value(sap_type: SapType) -> Option<&'static str> {
    match sap_type {
        SapType::Date => Some("00010101"),
        SapType::Time => Some("000000"),
        SapType::UtcLong => Some("0001-01-01 00:00:00.0000000"),
        _ => None,
    }
}

/// A column that SAP accepts in a WHERE clause, with what is needed to write conditions on it. Its methods take
/// values that are already converted to their stored texts.
#[derive(Clone)]
pub struct StoredColumn<'a> {
    pub position: usize,
    pub field: &'a Field,
    pub mode: ValueMode,
    /// What a database NULL reads as.
    pub initial: Stored,
    /// Whether LIKE may have an ESCAPE. SAP dumps on that in a pooled table.
    pub may_escape: bool,
    nullable: bool,
    injection_check: InjectionCheck,
}

impl<'a> StoredColumn<'a> {
    /// Fails if SAP would refuse a condition on this column.
    pub fn new(context: Context<'a>, position: usize, mode: ValueMode) -> Result<Self> {
        let field = context.usable(position)?;
        let initial = match field.sap_type {
            SapType::Date | SapType::UtcLong => None,
            SapType::Time => Some("000000".to_owned()),
            SapType::Raw => Some("00".repeat(field.length)),
            SapType::Char | SapType::ShortString => Some(String::new()),
            SapType::Numc if field.datatype == "ACCP" => Some(String::new()),
            _ => Value::Number("0".to_owned()).stored(field),
        };
        Ok(Self {
            position,
            field,
            mode,
            initial,
            may_escape: context.table.class != TableClass::Pool,
            nullable: !field.key || context.table.guarantee.may_be_null(),
            injection_check: context.injection_check,
        })
    }

    pub fn literal(&self, stored: &str) -> Result<Literal> {
        Literal::new(stored, self.injection_check).map_err(|why| {
            let name = &self.field.name;
            let way_out = if stored.trim().contains(char::is_control) || !stored.contains(char::is_control) {
                "Filter on a wider range or with LIKE, and narrow the result afterwards"
            } else {
                "Remove it from the end or the start of the value, as with strip()"
            };
            let message =
                format!("The value {stored:?} for {name} cannot be sent to SAP: it {why}. {way_out}.");
            Error::filter(message).on_column(name)
        })
    }

    fn compare(&self, operator: &'static str, stored: &str) -> Result<Condition> {
        Ok(Condition::compare(&self.field.name, operator, &self.literal(stored)?))
    }

    fn or_database_null(&self, condition: Condition, matches_initial: bool) -> Condition {
        if self.nullable && matches_initial {
            Condition::any([condition, Condition::is_null(&self.field.name)])
        } else {
            condition
        }
    }

    fn and_not_empty(&self, condition: Condition) -> Result<Condition> {
        let floor = least_value(self.field.sap_type).map(|least| self.compare(">=", least)).transpose()?;
        Ok(Condition::all([condition].into_iter().chain(floor)))
    }

    /// A condition that no row meets.
    pub fn never(&self) -> Condition {
        Condition::all([Condition::is_null(&self.field.name), Condition::is_not_null(&self.field.name)])
    }

    /// Whether this is the time 240000, which a TIMS can store but a strict system does not accept as a literal.
    pub fn is_end_of_day(&self, stored: &str) -> bool {
        self.field.sap_type == SapType::Time && stored == END_OF_DAY
    }

    /// Selects the time 240000 by LIKE, which takes any text. A TIMN allows no LIKE and cannot hold that time, so
    /// it gets a comparison that finds nothing.
    fn at_end_of_day(&self) -> Result<Condition> {
        if self.field.datatype == "TIMN" {
            self.compare(">", LAST_SECOND)
        } else {
            self.compare("LIKE", END_OF_DAY)
        }
    }

    fn is_microsecond(&self, stored: &str) -> bool {
        self.field.sap_type == SapType::UtcLong && stored.len() == MICROSECOND_LENGTH
    }

    /// From the first stored value that reads as `low` to the last that reads as `high`.
    pub fn between(&self, low: &str, high: &str) -> Result<Condition> {
        let [first, last] = if self.is_microsecond(low) { ["0", "9"] } else { ["", ""] };
        let (low, high) = (self.literal(&format!("{low}{first}"))?, self.literal(&format!("{high}{last}"))?);
        Ok(Condition::between(&self.field.name, &low, &high))
    }

    fn listed(&self, values: &[&Stored]) -> Result<Option<Condition>> {
        let (mut literals, mut conditions) = (Vec::new(), Vec::new());
        for stored in values.iter().copied().flatten() {
            if self.is_end_of_day(stored) {
                conditions.push(self.at_end_of_day()?);
            } else if self.is_microsecond(stored) {
                conditions.push(self.between(stored, stored)?);
            } else {
                literals.push(self.literal(stored)?);
            }
        }
        conditions.extend((!literals.is_empty()).then(|| Condition::among(&self.field.name, &literals)));
        Ok((!conditions.is_empty()).then(|| Condition::any(conditions)))
    }

    /// Roughly how many characters a value adds to a list.
    pub fn size_in_list(&self, value: &Stored) -> usize {
        match (value.as_ref().map_or(0, String::len) + 4, self.field.sap_type) {
            (size, SapType::UtcLong) => 2 * size + self.field.name.len() + 16,
            (size, _) => size,
        }
    }

    pub fn among(&self, values: &[&Stored]) -> Result<Condition> {
        if values.is_empty() {
            return Ok(self.never());
        }
        let empty = least_value(self.field.sap_type)
            .filter(|_| values.contains(&&None))
            .map(|least| self.compare("<", least))
            .transpose()?;
        let condition = Condition::any(self.listed(values)?.into_iter().chain(empty));
        Ok(self.or_database_null(condition, values.contains(&&self.initial)))
    }

    pub fn not_among(&self, values: &[&Stored]) -> Result<Condition> {
        if values.is_empty() {
            return Ok(Condition::default());
        }
        let others = self.listed(values)?.map(Condition::negated).unwrap_or_default();
        let with_empty = self.mode.abap && !values.contains(&&None);
        let condition = if with_empty { others } else { self.and_not_empty(others)? };
        let matches_initial = (with_empty || self.initial.is_some()) && !values.contains(&&self.initial);
        Ok(self.or_database_null(condition, matches_initial))
    }

    /// Selects the rows that match a pattern. Unlike [`Self::like`], it never selects a database NULL.
    pub fn matches(&self, pattern: &Pattern) -> Result<Condition> {
        let (name, text) = (&self.field.name, pattern.text());
        if !pattern.needs_escape() {
            return self.compare("LIKE", &text);
        }
        if !self.may_escape {
            let message = format!(
                "The pattern {text:?} for {name} needs ESCAPE, which SAP does not allow for a pooled table. Leave the \
                 escape out, so that % and _ match any character, and narrow the result afterwards."
            );
            return Err(Error::filter(message).on_column(name));
        }
        Ok(Condition::like(name, &self.literal(&text)?, &self.literal(&ESCAPE.to_string())?))
    }

    /// Selects the rows that match any of `patterns`, or none of them if `negated`. There must be at least one
    /// pattern.
    pub fn like(&self, patterns: &[Pattern], negated: bool) -> Result<Condition> {
        let any = Condition::any(patterns.iter().map(|it| self.matches(it)).collect::<Result<Vec<_>>>()?);
        let zeros = self.initial.as_ref().map_or(self.field.length, String::len);
        let matches_initial = patterns.iter().any(|pattern| pattern.matches_zeros(zeros));
        Ok(self.or_database_null(if negated { any.negated() } else { any }, matches_initial != negated))
    }

    fn compare_with_bound(&self, symbol: &'static str, bound: &str) -> Result<Condition> {
        if self.is_microsecond(bound) {
            return self
                .compare(symbol, &format!("{bound}{}", if matches!(symbol, "<=" | ">") { 9 } else { 0 }));
        }
        if !self.is_end_of_day(bound) {
            return self.compare(symbol, bound);
        }
        let (before, from) = (self.compare("<=", LAST_SECOND)?, self.compare(">", LAST_SECOND)?);
        Ok(match symbol {
            "<" => before,
            "<=" => Condition::any([before, self.at_end_of_day()?]),
            ">" => Condition::all([from, self.at_end_of_day()?.negated()]),
            _ => from,
        })
    }

    /// Writes `<`, `<=`, `>` or `>=`.
    pub fn ordered(&self, operator: Operator, bound: &str) -> Result<Condition> {
        use Ordering::{Equal, Greater, Less};
        // How the initial value compares with the bound. It is zero for numbers, and the least value for other
        // types.
        let numeric = self.field.sap_type.is_fixed_point()
            || matches!(self.field.sap_type, SapType::Float | SapType::DecFloat);
        let initial = match self.initial.as_deref() {
            None => self.mode.abap.then_some(Less),
            Some(initial) if bound == initial => Some(Equal),
            Some(_) if numeric && bound.starts_with('-') => Some(Greater),
            Some(_) => Some(Less),
        };
        let (symbol, accepted) = match operator {
            Operator::Below => ("<", [Less, Less]),
            Operator::AtMost => ("<=", [Less, Equal]),
            Operator::Above => (">", [Greater, Greater]),
            _ => (">=", [Greater, Equal]),
        };
        let mut condition = self.compare_with_bound(symbol, bound)?;
        if accepted[0] == Less && !self.mode.abap {
            condition = self.and_not_empty(condition)?;
        }
        Ok(self.or_database_null(condition, initial.is_some_and(|order| accepted.contains(&order))))
    }
}
