//! Keys, the bounds between them, and the conditions that select a range. Nothing here compares two keys, because
//! only the database knows its collation.

use std::sync::Arc;

use super::condition::Condition;
use super::literal::{InjectionCheck, Literal};
use crate::error::{Error, Result};
use crate::filter::values::value::{is_date, is_digits, is_time};
use crate::schema::{Field, SapType};

/// The stored text of each key column, without the client.
pub type Key = Vec<String>;

/// A place in key order: just before, or just after, all keys that start with these values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bound {
    pub values: Key,
    pub after: bool,
}

impl Bound {
    pub fn before(values: Key) -> Self {
        Self { values, after: false }
    }

    pub fn after(values: Key) -> Self {
        Self { values, after: true }
    }
}

/// The keys between two bounds. Either end may be open.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct KeyRange {
    pub low: Option<Bound>,
    pub high: Option<Bound>,
}

/// The leading key columns on which ranges are cut. A stored key is "writable" if it can be sent back to SAP as
/// literals, which an invalid date or a text with `|` cannot.
#[derive(Debug, Clone, Default)]
pub struct KeyColumns {
    pub fields: Vec<Arc<Field>>,
    /// Whether these columns identify a row.
    pub unique: bool,
}

impl KeyColumns {
    /// Whether a column can stand in a key range at all.
    pub fn admits(field: &Field, injection_check: InjectionCheck) -> bool {
        let comparable = match field.sap_type {
            SapType::Char
            | SapType::ShortString
            | SapType::Date
            | SapType::Time
            | SapType::Packed
            | SapType::UtcLong => true,
            SapType::Numc => Literal::new(&"0".repeat(field.length), InjectionCheck::STRICTEST).is_ok(),
            SapType::Raw => Literal::new(&"00".repeat(field.length), InjectionCheck::STRICTEST).is_ok(),
            other => other.is_integer(),
        };
        comparable && !injection_check.objects_to(&field.name)
    }

    /// Whether every system takes these values as literals, and means the same by them.
    pub fn is_writable(&self, key: &[String]) -> bool {
        self.fields.iter().zip(key).all(|(field, value)| literal(field, value).is_some())
    }

    /// The longest writable start of a key, if it has any.
    pub fn writable_start(&self, key: &[String]) -> Option<Key> {
        let mut start = Key::new();
        for (field, value) in self.fields.iter().zip(key) {
            if literal(field, value).is_none() {
                start.extend(shortened(field, value));
                break;
            }
            start.push(value.clone());
        }
        (!start.is_empty()).then_some(start)
    }

    /// Selects the rows with one of these keys, which must be writable. With no keys it selects all rows.
    pub fn among(&self, keys: &[Key]) -> Result<Condition> {
        let equal = |key: &Key| {
            let terms = self.terms(Some(&Bound::before(key.clone())))?;
            Ok(Condition::all(terms.iter().map(|(name, value)| Condition::compare(name, "=", value))))
        };
        keys.iter().map(equal).collect::<Result<Vec<_>>>().map(Condition::any)
    }

    pub fn condition(&self, range: &KeyRange) -> Result<Condition> {
        let (mut low, mut high) = (self.terms(range.low.as_ref())?, self.terms(range.high.as_ref())?);
        // Columns in which both ends agree become equalities, which every optimizer can follow into the index.
        let shared = low
            .iter()
            .zip(&high)
            .take(low.len().min(high.len()).saturating_sub(1))
            .take_while(|(a, b)| a == b)
            .count();
        high.drain(..shared);
        let equal: Vec<_> =
            low.drain(..shared).map(|(name, value)| Condition::compare(name, "=", &value)).collect();
        let low = range.low.as_ref().map(|bound| row_comparison(&low, [">", ">="], !bound.after));
        let high = range.high.as_ref().map(|bound| row_comparison(&high, ["<", "<="], bound.after));
        Ok(Condition::all(equal.into_iter().chain(low).chain(high)))
    }

    fn terms(&self, bound: Option<&Bound>) -> Result<Vec<(&str, Literal)>> {
        let Some(Bound { values, .. }) = bound else { return Ok(Vec::new()) };
        let terms: Vec<_> = self
            .fields
            .iter()
            .zip(values)
            .map_while(|(field, value)| Some((field.name.as_str(), literal(field, value)?)))
            .collect();
        if terms.is_empty() || terms.len() != values.len() {
            return Err(Error::config(format!(
                "The bound {values:?} does not fit the table's key, which may have changed. Plan the read again."
            )));
        }
        Ok(terms)
    }
}

/// SAP has no row comparison, so `(A, B) > (a, b)` is `A >= a AND ( A > a OR B > b )`.
fn row_comparison(
    terms: &[(&str, Literal)],
    [strict, weak]: [&'static str; 2],
    inclusive: bool,
) -> Condition {
    match terms {
        [] => Condition::default(),
        [(name, value)] => Condition::compare(name, if inclusive { weak } else { strict }, value),
        [(name, value), rest @ ..] => Condition::all([
            Condition::compare(name, weak, value),
            Condition::any([
                Condition::compare(name, strict, value),
                row_comparison(rest, [strict, weak], inclusive),
            ]),
        ]),
    }
}

/// Stored values are not validated, but a strict system dumps on a literal that is not valid for its column.
fn literal(field: &Field, value: &str) -> Option<Literal> {
    let valid = match field.sap_type {
        SapType::Char | SapType::ShortString => !value.ends_with(' '),
        SapType::Numc => value.len() == field.length && is_digits(value),
        SapType::Date => value == "00000000" || is_date(value),
        SapType::Time => is_time(value),
        SapType::Raw => value.len() == 2 * field.length && value.bytes().all(|byte| byte.is_ascii_hexdigit()),
        SapType::UtcLong => value.len() == 27 && value.starts_with(|c: char| c.is_ascii_digit()),
        _ => is_digits(&value.strip_prefix('-').unwrap_or(value).replacen('.', "", 1)),
    };
    Literal::new(value, InjectionCheck::STRICTEST).ok().filter(|_| valid)
}

/// A writable value that has the same start as an unwritable one, if there is any.
fn shortened(field: &Field, value: &str) -> Option<String> {
    let candidates: Vec<String> = match field.sap_type {
        SapType::Char | SapType::ShortString => {
            value.char_indices().skip(1).take(70).map(|(end, _)| value[..end].to_owned()).collect()
        }
        // DATA shows only the first half of a RAW value, so zeros stand in for the rest.
        SapType::Raw => vec![format!("{value:0<width$}", width = 2 * field.length)],
        _ => Vec::new(),
    };
    candidates.into_iter().rfind(|candidate| literal(field, candidate).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns() -> KeyColumns {
        let fields = [("A", SapType::Char, 90), ("B", SapType::Numc, 2), ("C", SapType::Date, 8)];
        KeyColumns {
            fields: fields
                .map(|(name, sap_type, length)| Arc::new(Field::new(name, sap_type, length, 0)))
                .to_vec(),
            unique: true,
        }
    }

    fn key(values: &[&str]) -> Key {
        values.iter().map(|&value| value.to_owned()).collect()
    }

    #[test]
    fn a_range_compares_column_by_column() {
        let text = |low: &[&str], high: &[&str]| {
            let range = KeyRange { low: Some(Bound::after(key(low))), high: Some(Bound::before(key(high))) };
            columns().condition(&range).unwrap().to_string()
        };
        assert_eq!(text(&["x", "01"], &["y"]), "A >= 'x' AND ( A > 'x' OR B > '01' ) AND A < 'y'");
        assert_eq!(text(&["x", "01"], &["x", "07"]), "A = 'x' AND B > '01' AND B < '07'");
    }

    #[test]
    fn an_unwritable_key_is_cut_back_to_what_can_be_written() {
        let start = |values: &[&str]| columns().writable_start(&key(values));
        assert_eq!(start(&["AB |C", "01", "20260101"]), Some(key(&["AB"])));
        assert_eq!(start(&["A", "01", "20260231"]), Some(key(&["A", "01"])));
        assert_eq!(start(&[&"x".repeat(80), "01", "20260101"]), Some(key(&[&"x".repeat(69)])));
        assert_eq!(start(&["{", "01", "20260101"]), None);
    }
}
