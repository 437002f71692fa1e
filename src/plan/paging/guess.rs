//! Guesses where a run of similar keys ends: the keys that start with `CL_A` end before `CL_B`. A guess is only
//! used to look for a row, and never becomes a bound. So a wrong guess costs one call and cannot lose a row.

use crate::filter::{Bound, KeyColumns, Value};
use crate::schema::{Field, SapType};

fn is_number(field: &Field) -> bool {
    field.sap_type.is_integer() || field.sap_type == SapType::Packed
}

/// Numbers get their leading zeros, so that near ones share a start.
fn comparable_characters(field: &Field, value: &str) -> Vec<char> {
    if is_number(field) && !value.starts_with('-') {
        format!("{:0>width$}", value.replace('.', ""), width = field.length).chars().collect()
    } else {
        value.chars().collect()
    }
}

/// Orders keys as most databases do.
pub fn sort_key(columns: &KeyColumns, key: &[String]) -> Vec<Vec<char>> {
    columns.fields.iter().zip(key).map(|(field, value)| comparable_characters(field, value)).collect()
}

/// Whether a key that SAP has not just returned, or its leading values, can be sent. It may be too long for its
/// columns, or out of their range.
pub fn fits(columns: &KeyColumns, key: &[String]) -> bool {
    let holds =
        |field: &Field, value: &String| Value::Text(value.clone()).stored(field).as_ref() == Some(value);
    !key.is_empty()
        && key.len() <= columns.fields.len()
        && columns.is_writable(key)
        && columns.fields.iter().zip(key).all(|(field, value)| holds(field, value))
}

/// How many leading characters two keys share, with one end mark after each column.
pub fn common_prefix(columns: &KeyColumns, a: &[String], b: &[String]) -> usize {
    let marked = |key: &[String]| -> Vec<Option<char>> {
        columns
            .fields
            .iter()
            .zip(key)
            .flat_map(|(field, value)| {
                comparable_characters(field, value).into_iter().map(Some).chain([None])
            })
            .collect()
    };
    marked(a).into_iter().zip(marked(b)).take_while(|(a, b)| a == b).count()
}

/// A bound after all keys that share their first `depth + 1` characters with `key`.
pub fn past(columns: &KeyColumns, key: &[String], mut depth: usize) -> Option<Bound> {
    for (index, (field, value)) in columns.fields.iter().zip(key).enumerate() {
        let characters = comparable_characters(field, value);
        if depth == characters.len() {
            return Some(Bound::after(key[..=index].to_vec()));
        }
        if depth < characters.len() {
            let values = [&key[..index], &[incremented(field, &characters[..=depth])?]].concat();
            return columns.is_writable(&values).then(|| Bound::before(values));
        }
        depth -= characters.len() + 1;
    }
    None
}

/// The smallest value of the column after all that begin with `start`: `CL_A` gives `CL_B`.
fn incremented(field: &Field, start: &[char]) -> Option<String> {
    let (&last, kept) = start.split_last()?;
    let kept: String = kept.iter().collect();
    let digits = |radix, width| {
        let next = char::from_digit(last.to_digit(radix)? + 1, radix)?.to_ascii_uppercase();
        Some(format!("{:0<width$}", format!("{kept}{next}")))
    };
    match field.sap_type {
        SapType::Char | SapType::ShortString => {
            Some(format!("{kept}{}", char::from_u32(u32::from(last) + 1)?))
        }
        SapType::Numc | SapType::Time => digits(10, field.length),
        SapType::Raw => digits(16, 2 * field.length),
        SapType::Date => {
            let date = digits(10, 8)?;
            let at_least_one = |part: &str| if part == "00" { "01".to_owned() } else { part.to_owned() };
            Some(
                [date.get(..4)?.to_owned(), at_least_one(date.get(4..6)?), at_least_one(date.get(6..)?)]
                    .concat(),
            )
        }
        _ if is_number(field) => {
            let number = digits(10, field.length)?;
            let (whole, fraction) = number.split_at_checked(number.len().checked_sub(field.decimals)?)?;
            Value::Number(format!("{whole}.{fraction}")).stored(field).filter(|_| !kept.starts_with('-'))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn guess(sap_type: SapType, length: usize, value: &str, depth: usize) -> Option<String> {
        let columns =
            KeyColumns { fields: vec![Arc::new(Field::new("K", sap_type, length, 0))], unique: true };
        past(&columns, &[value.to_owned()], depth).map(|bound| bound.values.concat())
    }

    #[test]
    fn a_guess_is_always_a_valid_value_of_its_column() {
        assert_eq!(guess(SapType::Char, 10, "CL_ABC", 3).as_deref(), Some("CL_B"));
        assert_eq!(guess(SapType::Char, 10, "az", 1), None, "a brace would be an audit event");
        assert_eq!(guess(SapType::Numc, 4, "0137", 1).as_deref(), Some("0200"));
        assert_eq!(guess(SapType::Numc, 4, "0937", 1), None);
        assert_eq!(guess(SapType::Date, 8, "20260228", 3).as_deref(), Some("20270101"));
        assert_eq!(guess(SapType::Date, 8, "20260228", 6), None, "there is no 30 February");
        assert_eq!(guess(SapType::Raw, 2, "A9FF", 1).as_deref(), Some("AA00"));
        assert_eq!(guess(SapType::Int4, 10, "4711", 6).as_deref(), Some("5000"));
        assert_eq!(guess(SapType::Int4, 10, "2000000000", 0), None, "beyond INT4");
    }
}
