//! Numbers, on exchange rates and units of measure. The judge is the database: a WHERE compares what is stored.

use crate::dictionary::{Field, SapType};
use crate::filter::{Filter, Value};
use crate::scan::check::trial::{Doubt, Rows, Subject, Trial, Verdict, Way, only_if, require, same};
use crate::scan::lookup;

const ROWS_READ: usize = 30;
const ROWS_CONFIRMED: usize = 8;
/// More than T006 has as a rule. Few of its floats are not zero.
const FLOATS_READ: usize = 500;
const FLOAT_DIGITS: usize = 17;

pub fn amounts(trial: &Trial<'_>) -> Verdict {
    fixed_point(&*trial.subject("TCURR")?, |field| field.sap_type == SapType::Packed)
}

pub fn integers(trial: &Trial<'_>) -> Verdict {
    fixed_point(&*trial.subject("T006")?, |field| field.sap_type.is_integer())
}

fn fixed_point(subject: &Subject<'_>, is_tested: fn(&Field) -> bool) -> Verdict {
    let table = &subject.table;
    let key: Vec<_> = table.key().into_iter().map(|column| table.fields[column].name.as_str()).collect();
    let numbers = table.fields.iter().filter(|field| !field.key && is_tested(field));
    let columns: Vec<_> = key.iter().copied().chain(numbers.map(|field| field.name.as_str())).collect();
    let rows = subject.read(&columns, None, ROWS_READ, Way::Planned)?;
    let found_again = |rows: Rows, matched: usize, way| -> Verdict<bool> {
        let value = |(index, text): (usize, &String)| {
            if index < key.len() { Value::Text(text.clone()) } else { Value::Number(text.clone()) }
        };
        let filter = Filter::Keys {
            columns: columns[..matched].iter().map(|&name| name.to_owned()).collect(),
            rows: rows.iter().map(|row| row[..matched].iter().enumerate().map(value).collect()).collect(),
            exact: (0..matched).collect(),
        };
        Ok(same(subject.read(&columns, Some(filter), 2 * ROWS_READ, way)?, rows))
    };
    if subject.function.et_data && !rows.is_empty() {
        let agree = found_again(rows.clone(), key.len(), Way::EtData)?;
        require(agree, "the same numbers differ between DATA and ET_DATA")?;
    }
    // No system has been seen to accept a negative literal. A number that has lost its minus is among the rest.
    let mut longest: Rows =
        rows.into_iter().filter(|row| !row.iter().any(|text| text.starts_with('-'))).collect();
    only_if(!longest.is_empty() && columns.len() > key.len(), "the table for this has no suitable row")?;
    longest.sort_by_key(|row| std::cmp::Reverse(row[key.len()..].concat().len()));
    longest.truncate(ROWS_CONFIRMED);
    require(
        found_again(longest, columns.len(), Way::Planned)?,
        "the database does not find rows by the numbers that were read from them",
    )
}

/// The column of T006 that is a float, and the longest text that ET_DATA has for the digits of one.
fn longest_float<'a>(subject: &'a Subject<'_>) -> Verdict<(&'a str, String)> {
    let field = subject.table.fields.iter().find(|field| field.sap_type == SapType::Float);
    let name = &field.ok_or(Doubt::Untested("T006 has no float"))?.name;
    let texts = subject.read(&[name], None, FLOATS_READ, Way::TextOfEtData)?;
    let mantissas = texts.iter().filter_map(|row| row[0].split('E').next());
    let longest = mantissas.max_by_key(|text| text.len()).filter(|text| text.contains(['.', ',']));
    Ok((name, longest.ok_or(Doubt::Untested("T006 has no float with decimals"))?.to_owned()))
}

pub fn floats(trial: &Trial<'_>) -> Verdict {
    let subject = trial.subject("T006")?;
    let (column, text) = longest_float(&subject)?;
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    require(digits >= FLOAT_DIGITS, "ET_DATA writes fewer than 17 digits, so floats may be rounded")?;
    subject.read(&[column], None, FLOATS_READ, Way::EtData).map(drop)
}

pub fn decimal_mark(trial: &Trial<'_>) -> Verdict {
    trial.subject("USR01")?;
    let (_, text) = longest_float(&*trial.subject("T006")?)?;
    let mark = lookup::decimal_mark(trial.client, &trial.client.system(trial.stop)?.user, trial.stop)?;
    let mark = mark.ok_or(Doubt::Untested("USR01 has no row for the user"))?;
    require(
        text.chars().rfind(|c| matches!(c, '.' | ',')) == Some(mark),
        "ET_DATA uses another mark, so a DECFLOAT can be wrong by a factor of 1,000. Read such columns with as_text",
    )
}
