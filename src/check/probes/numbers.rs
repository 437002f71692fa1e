//! Numbers, tested on exchange rates and units of measure. A WHERE clause compares the stored value, so it shows
//! whether a number was read exactly.

use super::context::{
    ProbeContext, ProbeResult, ProbedTable, ReadRoute, Rows, Unconfirmed, only_if, require, same,
};
use crate::client::lookup;
use crate::filter::{Filter, Value};
use crate::schema::{Field, SapType};

const ROWS_READ: usize = 30;
const ROWS_CONFIRMED: usize = 8;
/// More than T006 has as a rule. Few of its floats are not zero.
const FLOATS_READ: usize = 500;
const FLOAT_DIGITS: usize = 17;

pub fn amounts(context: &ProbeContext<'_>) -> ProbeResult {
    fixed_point(&*context.table("TCURR")?, |field| field.sap_type == SapType::Packed)
}

pub fn integers(context: &ProbeContext<'_>) -> ProbeResult {
    fixed_point(&*context.table("T006")?, |field| field.sap_type.is_integer())
}

fn fixed_point(probed: &ProbedTable<'_>, is_tested: fn(&Field) -> bool) -> ProbeResult {
    let table = &probed.table;
    let key: Vec<_> = table.key().into_iter().map(|column| table.fields[column].name.as_str()).collect();
    let numbers = table.fields.iter().filter(|field| !field.key && is_tested(field));
    let columns: Vec<_> = key.iter().copied().chain(numbers.map(|field| field.name.as_str())).collect();
    let rows = probed.read(&columns, None, ROWS_READ, ReadRoute::Planned)?;
    let found_again = |rows: Rows, matched: usize, route| -> ProbeResult<bool> {
        let value = |(index, text): (usize, &String)| {
            if index < key.len() { Value::Text(text.clone()) } else { Value::Number(text.clone()) }
        };
        let filter = Filter::exact_keys(
            columns[..matched].iter().map(|&name| name.to_owned()).collect(),
            rows.iter().map(|row| row[..matched].iter().enumerate().map(value).collect()).collect(),
        );
        Ok(same(probed.read(&columns, Some(filter), 2 * ROWS_READ, route)?, rows))
    };
    if probed.function.et_data && !rows.is_empty() {
        let agree = found_again(rows.clone(), key.len(), ReadRoute::EtData)?;
        require(agree, "the same numbers differ between DATA and ET_DATA")?;
    }
    // No system has been seen to accept a negative literal. A number that has lost its minus is among the rest.
    let mut longest: Rows =
        rows.into_iter().filter(|row| !row.iter().any(|text| text.starts_with('-'))).collect();
    only_if(!longest.is_empty() && columns.len() > key.len(), "the table for this has no suitable row")?;
    longest.sort_by_key(|row| std::cmp::Reverse(row[key.len()..].concat().len()));
    longest.truncate(ROWS_CONFIRMED);
    require(
        found_again(longest, columns.len(), ReadRoute::Planned)?,
        "the database does not find rows by the numbers that were read from them",
    )
}

/// The column of T006 that is a float, and the longest text that ET_DATA has for the digits of one.
fn longest_float<'a>(probed: &'a ProbedTable<'_>) -> ProbeResult<(&'a str, String)> {
    let field = probed.table.fields.iter().find(|field| field.sap_type == SapType::Float);
    let name = &field.ok_or(Unconfirmed::Untested("T006 has no float"))?.name;
    let texts = probed.read(&[name], None, FLOATS_READ, ReadRoute::TextOfEtData)?;
    let mantissas = texts.iter().filter_map(|row| row[0].split('E').next());
    let longest = mantissas.max_by_key(|text| text.len()).filter(|text| text.contains(['.', ',']));
    Ok((name, longest.ok_or(Unconfirmed::Untested("T006 has no float with decimals"))?.to_owned()))
}

pub fn floats(context: &ProbeContext<'_>) -> ProbeResult {
    let probed = context.table("T006")?;
    let (column, text) = longest_float(&probed)?;
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    require(digits >= FLOAT_DIGITS, "ET_DATA writes fewer than 17 digits, so floats may be rounded")?;
    probed.read(&[column], None, FLOATS_READ, ReadRoute::EtData).map(drop)
}

pub fn decimal_mark(context: &ProbeContext<'_>) -> ProbeResult {
    context.table("USR01")?;
    let (_, text) = longest_float(&*context.table("T006")?)?;
    let mark =
        lookup::decimal_mark(context.client, &context.client.system(context.cancel)?.user, context.cancel)?;
    let mark = mark.ok_or(Unconfirmed::Untested("USR01 has no row for the user"))?;
    require(
        text.chars().rfind(|c| matches!(c, '.' | ',')) == Some(mark),
        "ET_DATA uses another mark, so a DECFLOAT can be wrong by a factor of 1,000. Read such columns with as_text",
    )
}
