//! Filters made of values. They select by what erpl returns, not by what the database holds: a database NULL
//! is its type's initial value, and an empty date is null, which only `None` matches.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::value::is_digits;
use super::{Condition, Context, Literal, Screen, Value};
use crate::dictionary::{Field, SapType, TableClass};
use crate::error::{Error, Result};

/// A list is cut into parts of about this many characters. Databases limit the size of a statement.
const PART_SIZE: usize = 3000;
/// For a condition that cannot be cut.
const MAX_SIZE: usize = 30_000;
const MAX_PARTS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Operator {
    #[serde(rename = "in")]
    In,
    #[serde(rename = "not in")]
    NotIn,
    #[serde(rename = "<")]
    Below,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Above,
    #[serde(rename = ">=")]
    AtLeast,
    /// A pattern with `%` and `_`, in which `#` takes away the next character's meaning.
    #[serde(rename = "like")]
    Like,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Predicate {
    pub column: String,
    pub operator: Operator,
    /// One, unless the operator takes a list.
    pub values: Vec<Value>,
}

impl Predicate {
    pub fn of_texts(column: &str, operator: Operator, texts: impl IntoIterator<Item: Into<String>>) -> Self {
        let values = texts.into_iter().map(|text| Value::Text(text.into())).collect();
        Self { column: column.to_owned(), operator, values }
    }
}

/// A stored text, or `None` for null.
type Stored = Option<String>;

pub(super) fn stored(field: &Field, value: &Value) -> Result<String> {
    value.stored(field).map_err(|takes| {
        let message = format!(
            "The filter compares {} ({}) with {:?}, but that column takes {takes}.",
            field.name,
            field.datatype,
            value.text()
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

pub(super) fn within_limit(condition: Condition) -> Result<Condition> {
    if condition.size() <= MAX_SIZE {
        return Ok(condition);
    }
    Err(Error::filter(format!(
        "The filter needs {} characters in one call, and the limit is {MAX_SIZE}. Only a list of wanted values or a table of keys \
         can be spread over several calls.",
        condition.size()
    )))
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
        _ => Value::Number("0".to_owned()).stored(field).ok(),
    }
}

/// What a value stands for. Digits for an ALPHA column stand for themselves, and last, for their padded form.
fn meanings(field: &Field, value: &Value) -> Result<Vec<Stored>> {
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
struct Column<'a> {
    field: &'a Field,
    nullable: bool,
    screen: Screen,
}

impl<'a> Column<'a> {
    fn new(context: &'a Context<'_>, position: usize) -> Result<Self> {
        let field = context.usable(position)?;
        Ok(Self {
            field,
            nullable: !field.key || context.table.class == TableClass::View,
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

    fn listed(&self, values: &[&Stored]) -> Result<Option<Condition>> {
        let literals = values
            .iter()
            .copied()
            .flatten()
            .map(|text| literal(self.field, text, self.screen))
            .collect::<Result<Vec<_>>>()?;
        Ok((!literals.is_empty()).then(|| Condition::among(&self.field.name, &literals)))
    }

    /// `values` is not empty.
    fn among(&self, values: &[&Stored]) -> Result<Condition> {
        let null = least_value(self.field)
            .filter(|_| values.contains(&&None))
            .map(|least| self.compare("<", least))
            .transpose()?;
        let condition = Condition::any(self.listed(values)?.into_iter().chain(null));
        Ok(self.or_database_null(condition, values.contains(&&initial(self.field))))
    }

    fn lists(&self, values: &BTreeSet<Stored>) -> Result<Vec<Condition>> {
        runs(values.iter(), |value| value.as_ref().map_or(0, String::len) + 4)
            .iter()
            .map(|run| self.among(run))
            .collect()
    }

    fn not_among(&self, values: &BTreeSet<Stored>) -> Result<Condition> {
        if values.is_empty() {
            return Ok(Condition::default());
        }
        let others =
            self.listed(&values.iter().collect::<Vec<_>>())?.map(Condition::negated).unwrap_or_default();
        let initial = initial(self.field);
        Ok(self.or_database_null(self.and_not_null(others)?, initial.is_some() && !values.contains(&initial)))
    }

    fn like(&self, pattern: &str) -> Result<Condition> {
        let Field { name, length, sap_type, .. } = self.field;
        let is_text = matches!(sap_type, SapType::Char | SapType::ShortString);
        if !is_text || pattern.ends_with(' ') || !(1..=2 * length).contains(&pattern.encode_utf16().count()) {
            return Err(Error::filter(format!(
                "The pattern {pattern:?} does not fit column {name}. Use a shorter one."
            ))
            .on_column(name));
        }
        let [written, escape] = [pattern, "#"].map(|text| literal(self.field, text, self.screen));
        Ok(self
            .or_database_null(Condition::like(name, &written?, &escape?), pattern.chars().all(|c| c == '%')))
    }

    fn ordered(&self, operator: Operator, bound: &str) -> Result<Condition> {
        use std::cmp::Ordering::{Equal, Greater, Less};
        // The initial value is zero for numbers, and the least of all for the rest.
        let numeric = self.field.sap_type.is_integer()
            || matches!(self.field.sap_type, SapType::Packed | SapType::Float | SapType::DecFloat);
        let initial = initial(self.field).map(|initial| match bound {
            _ if bound == initial => Equal,
            _ if numeric && bound.starts_with('-') => Greater,
            _ => Less,
        });
        let (condition, accepted) = match operator {
            Operator::Below => (self.and_not_null(self.compare("<", bound)?)?, [Less, Less]),
            Operator::AtMost => (self.and_not_null(self.compare("<=", bound)?)?, [Less, Equal]),
            Operator::Above => (self.compare(">", bound)?, [Greater, Greater]),
            _ => (self.compare(">=", bound)?, [Greater, Equal]),
        };
        Ok(self.or_database_null(condition, initial.is_some_and(|order| accepted.contains(&order))))
    }
}

/// Consecutive items, in runs that each fit into one call.
fn runs<T>(items: impl Iterator<Item = T>, size: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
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

/// Every way to take one part from each factor.
pub(super) fn product(factors: Vec<Vec<Condition>>) -> Result<Vec<Condition>> {
    if factors.iter().fold(1usize, |count, factor| count.saturating_mul(factor.len())) > MAX_PARTS {
        return Err(Error::filter(format!(
            "The filter's lists would take more than {MAX_PARTS} calls. Keep one long list, or pass a table of keys."
        )));
    }
    let mut parts = vec![Condition::default()];
    for factor in factors {
        parts = parts
            .iter()
            .flat_map(|part| factor.iter().map(|other| Condition::all([part.clone(), other.clone()])))
            .collect();
    }
    parts.into_iter().map(within_limit).collect()
}

/// A condition that names the logon client says nothing, and SAP would refuse it.
fn only_own_client(context: &Context<'_>, values: &[Value]) -> Result<()> {
    let own = |value: &Value| format!("{:0>3}", value.text()) == context.client;
    if !values.is_empty() && values.iter().all(own) { Ok(()) } else { Err(context.client_refused()) }
}

fn predicate(predicate: &Predicate, context: &Context<'_>) -> Result<Vec<Condition>> {
    let position = context.table.position(&predicate.column)?;
    if context.is_client(position) && predicate.operator == Operator::In {
        return only_own_client(context, &predicate.values).map(|()| vec![Condition::default()]);
    }
    let column = Column::new(context, position)?;
    if let (Operator::Like, [pattern]) = (predicate.operator, &predicate.values[..]) {
        return Ok(vec![column.like(pattern.text())?]);
    }
    let mut values = Vec::new();
    for value in &predicate.values {
        values.extend(meanings(column.field, value)?);
    }
    match (predicate.operator, values.last()) {
        (Operator::In, _) => column.lists(&values.into_iter().collect()),
        (Operator::NotIn, _) => Ok(vec![column.not_among(&values.into_iter().collect())?]),
        (operator, Some(Some(bound))) => Ok(vec![column.ordered(operator, bound)?]),
        _ => {
            let name = &column.field.name;
            Err(Error::filter(format!(
                "An empty value has no order. Compare {name} with None by = or != only."
            ))
            .on_column(name))
        }
    }
}

pub(super) fn any(alternatives: &[Vec<Predicate>], context: Context<'_>) -> Result<Vec<Condition>> {
    let mut parts = Vec::new();
    for predicates in alternatives {
        parts.extend(product(predicates.iter().map(|p| predicate(p, &context)).collect::<Result<_>>()?)?);
    }
    // Alternatives can overlap, so they must share one call.
    if alternatives.len() > 1 && !parts.is_empty() {
        Ok(vec![within_limit(Condition::any(parts))?])
    } else {
        Ok(parts)
    }
}

pub(super) fn keys(names: &[String], rows: &[Vec<Value>], context: Context<'_>) -> Result<Vec<Condition>> {
    let mut columns = BTreeMap::new();
    for (index, name) in names.iter().enumerate() {
        let position = context.table.position(name)?;
        if context.is_client(position) {
            rows.iter()
                .try_for_each(|row| only_own_client(&context, row.get(index..=index).unwrap_or_default()))?;
        } else if columns.insert(position, (index, Column::new(&context, position)?)).is_some() {
            return Err(Error::filter(format!("The table of keys has column {name} twice. Keep one.")));
        }
    }
    let columns: Vec<_> = columns.into_values().collect();
    let Some(((last_index, last), leading)) = columns.split_last() else {
        return Ok(rows.iter().take(1).map(|_| Condition::default()).collect());
    };
    // Rows that differ only in the last column share one list.
    let mut lists: BTreeMap<Vec<Stored>, BTreeSet<Stored>> = BTreeMap::new();
    for row in rows {
        let cell = |index: usize, column: &Column<'_>| {
            meanings(column.field, row.get(index).unwrap_or(&Value::Null))
        };
        let mut starts = vec![Vec::new()];
        for (index, column) in leading {
            let meanings = cell(*index, column)?;
            starts = starts
                .iter()
                .flat_map(|start| meanings.iter().map(move |m| [start, std::slice::from_ref(m)].concat()))
                .collect();
        }
        for start in starts {
            lists.entry(start).or_default().extend(cell(*last_index, last)?);
        }
    }
    let mut terms = Vec::new();
    for (start, values) in &lists {
        let equal = leading
            .iter()
            .zip(start)
            .map(|((_, column), value)| column.among(&[value]))
            .collect::<Result<Vec<_>>>()?;
        terms.extend(
            last.lists(values)?.into_iter().map(|list| Condition::all(equal.iter().cloned().chain([list]))),
        );
    }
    Ok(runs(terms.into_iter(), Condition::size).into_iter().map(Condition::any).collect())
}
